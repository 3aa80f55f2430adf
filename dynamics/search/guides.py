"""What annealing climbs: the objective itself where that is cheap, and otherwise a bound on it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

import topo
from dynamics.search import scoring
from dynamics.search.masks import Rows, to_graphs
from dynamics.search.problem import EVENTS, Problem
from dynamics.solver.solution import Solution
from topo.runtime import chunks, parallel_map, reporting
from topo.runtime.arrays import Floats

_EXACT_SHARE = 1.5e-3  # of the budget, for one graph: by default 20 agents with two levels
_PIECE_WORK = 1e5
_BOUND_ROUNDS, _BOUND_WORK = 4, 1e7


class Guide(ABC):
    """Gives graphs a *merit*: the log of the failure probability, negated if the best is sought.

    Attributes:
        cost: Roughly the steps that one graph takes.
        exact: Whether the merit is that of the objective, and not of an upper bound on it.
    """

    exact = False

    def __init__(self, problem: Problem, cost: float) -> None:
        self.problem, self.cost = problem, cost

    def merits(self, batch: Rows, needed: Floats) -> Floats:
        """Return each graph's merit, or −inf if it was seen to be below the one `needed`."""
        if not len(batch):
            return needed
        with reporting(None):
            logs = np.log(np.maximum(self._errors(batch, needed), 1e-300))
        return np.where(np.isnan(logs), -np.inf, -logs if self.problem.best else logs)

    @abstractmethod
    def _errors(self, batch: Rows, needed: Floats) -> Floats: ...


def guide_for(problem: Problem) -> Guide:
    """Choose the objective itself if it is cheap enough, or has no bound."""
    cost = scoring.cost(problem)
    cheap = cost <= _EXACT_SHARE * problem.budget.work
    if scoring.batched(problem) and (cheap or problem.objective in EVENTS):
        return _ByValue(problem, cost)
    return _ByRounds(problem, scoring.CALL_WORK * problem.n)


class _ByValue(Guide):
    exact = True

    def _errors(self, batch: Rows, needed: Floats) -> Floats:
        floors = np.zeros(len(batch))
        if self.problem.prunes and self.problem.rounds is None:
            floors = np.exp(needed) / scoring.spread(self.problem)
        found = parallel_map(
            lambda part: scoring.values(self.problem, batch[slice(*part)], floors[slice(*part)]),
            chunks(len(batch), math.ceil(_PIECE_WORK / self.cost)),
        )
        return np.concatenate(found)


class _ByRounds(Guide):
    def _errors(self, batch: Rows, needed: Floats) -> Floats:
        problem, graphs = self.problem, to_graphs(batch)
        if problem.objective in EVENTS and problem.rounds:
            return np.array([scoring.solved(problem, graph).high for graph in graphs])
        errors = np.array([self._agents(graph) for graph in graphs])
        if problem.rounds is None:
            # Every agent's error bounds the limit. The mean breaks up the plateaus of the least.
            return np.asarray(0.8 * errors.min(axis=1) + 0.2 * errors.mean(axis=1))
        return np.asarray((np.max if problem.objective == "worst_agent" else np.mean)(errors, 1))

    def _agents(self, graph: topo.Graph) -> Floats:
        query = self.problem.query.on(graph).allowed(_BOUND_WORK)
        query = replace(
            query, rounds=query.rounds or _BOUND_ROUNDS, method="cone", cache=self._cones
        )
        return np.exp(Solution.of(query).errors().log_high)

    @cached_property
    def _cones(self) -> object:
        from dynamics.engines.cone import ConeCache

        return ConeCache()
