"""What annealing climbs: the objective itself, exactly where that is cheap, or else coarsely."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

import topo
from dynamics.engines.whole import MAX_ESTIMATED_AGENTS
from dynamics.results.differences import Difference
from dynamics.search import rough, scoring
from dynamics.search.masks import Code, Rows
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.scores import Score
from dynamics.search.standings import form_of
from topo.runtime import chunks, parallel_map, reporting
from topo.runtime.arrays import Floats

_EXACT_SHARE = 0.025  # of the budget, for one graph: by default 24 agents with two levels
_PIECE_WORK = 1e5
_COARSE_WORK = 2e7
_LEAST_LOG = -1e9  # stands for the log of 0


class Guide(ABC):
    """Gives graphs a *merit*: the log of the failure probability, negated if the best is sought.

    Attributes:
        cost: Roughly the steps that one graph takes.
        exact: Whether the merit is that of the objective's exact value.
        heat: A factor on the temperatures, below 1 where all graphs have similar merits.
    """

    exact, heat = False, 1.0

    def __init__(self, problem: Problem, cost: float) -> None:
        self.problem, self.cost = problem, cost

    @abstractmethod
    def merits(self, batch: Rows, needed: Floats) -> Floats:
        """Return each graph's merit, or −inf if it was seen to be below the one `needed`."""

    def _signed(self, logs: Floats) -> Floats:
        return np.where(np.isnan(logs), -np.inf, -logs if self.problem.best else logs)


def guide_for(problem: Problem) -> Guide:
    """Choose the exact value if it is cheap enough, or if there is no coarser one."""
    cost = scoring.cost(problem)
    cheap = cost <= _EXACT_SHARE * problem.budget.work
    if scoring.batched(problem) and (cheap or problem.objective in EVENTS):
        return _Exact(problem, cost)
    if problem.raced and problem.n <= MAX_ESTIMATED_AGENTS:
        return Rough(problem, 0)
    return _Coarse(problem, cost if problem.custom else min(cost, _COARSE_WORK))


class _Exact(Guide):
    exact = True

    def merits(self, batch: Rows, needed: Floats) -> Floats:
        floors = np.zeros(len(batch))
        if self.problem.prunes and self.problem.rounds is None:
            floors = np.exp(needed) / scoring.spread(self.problem)
        with reporting(None):
            found = parallel_map(
                lambda part: scoring.values(
                    self.problem, batch[slice(*part)], floors[slice(*part)]
                ),
                chunks(len(batch), math.ceil(_PIECE_WORK / self.cost)),
            )
        return self._signed(np.log(np.maximum(np.concatenate([[], *found]), 1e-300)))


class _Remembering(Guide):
    """A guide whose graphs cost enough to be worth scoring only once for each isomorphism class."""

    def __init__(self, problem: Problem, cost: float) -> None:
        super().__init__(problem, cost)
        self._logs: dict[topo.CanonicalForm, float] = {}

    def merits(self, batch: Rows, needed: Floats) -> Floats:
        codes = list(map(tuple, batch.tolist()))
        new = {form: code for code in codes if (form := form_of(code)) not in self._logs}
        with reporting(None):
            self._logs.update(zip(new, self._score(list(new.values())), strict=True))
        return self._signed(np.array([self._logs[form_of(code)] for code in codes], float))

    @abstractmethod
    def _score(self, codes: list[Code]) -> list[float]: ...


class Rough(_Remembering):
    """The limit error of a non-atomic signal, by a rough estimate of this level."""

    heat = 0.15

    def __init__(self, problem: Problem, level: int) -> None:
        super().__init__(problem, rough.cost(problem, level))
        self._level = level

    def _score(self, codes: list[Code]) -> list[float]:
        def score(code: Code) -> float:
            if found := rough.rough_limit(self.problem, code, self._level):
                return math.log(found.value)
            budget = self.problem.query.allowed(self.cost).budget
            return _log_of(scoring.solved(self.problem, code, budget=budget), self.problem.best)

        return parallel_map(score, codes)


class _Coarse(_Remembering):
    """What `solve` gives on a small budget. The caller's own objective gets the whole budget."""

    def _score(self, codes: list[Code]) -> list[float]:
        problem = self.problem
        work = problem.budget.work if problem.custom else min(_COARSE_WORK, problem.budget.work)
        options = {"budget": problem.query.allowed(work).budget, "cache": self._cones}
        return [_log_of(scoring.solved(problem, code, **options), problem.best) for code in codes]

    @cached_property
    def _cones(self) -> object:
        from dynamics.engines.cone import ConeCache

        return ConeCache()


def _log_of(score: Score, best: bool) -> float:
    """The log of the value. A bounded score counts for the end that it is sure to reach, since
    the other end would favour the graphs of which least is known; that one only breaks ties."""
    if isinstance(score, Difference):
        value = (score.high if best else score.low) if score.value is None else score.value
        return math.asinh(1e3 * value)  # like a log, but for numbers of either sign
    if score.log is not None:
        return max(score.log, _LEAST_LOG)
    low, high = max(score.log_low, _LEAST_LOG), max(score.log_high, _LEAST_LOG)
    sure, other = (high, low) if best else (low, high)
    return sure + 1e-3 * (other - sure)
