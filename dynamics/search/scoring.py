"""The objective's value on complete graphs, from the engines."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines import whole
from dynamics.model import Model
from dynamics.query.budget import Budget
from dynamics.results.probability import Probability
from dynamics.search.masks import Code, Rows
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.standings import Standings, form_of
from dynamics.solver.planner import solves_in_batches
from dynamics.solver.solution import Solution
from topo.runtime.arrays import Floats

MARGIN = 1e-8  # ten times the rounding of any float that is compared with a bar
_TINY = 1e-250  # near underflow that margin fails, so floats decide nothing below this
_BATCH_WORK = 5e6
CALL_WORK, _EARLY_WORK, _ESTIMATE_WORK = 1e5, 1e7, 5e7


def batched(problem: Problem) -> bool:
    """Whether graphs go to the whole-graph engine in batches, and get fractions."""
    events = problem.objective in EVENTS
    return solves_in_batches(problem.query, _profile_work(problem), events=events)


def cost(problem: Problem) -> float:
    """Roughly the steps that one graph takes."""
    if batched(problem):
        return _profile_work(problem)
    return CALL_WORK * problem.n if problem.rounds else _ESTIMATE_WORK


def batch_size(problem: Problem) -> int:
    return math.ceil(_BATCH_WORK / cost(problem))


def solvable(problem: Problem) -> bool:
    """Whether the budget may be enough for one graph."""
    if not _needs_whole_graph(problem):
        return True
    rounds = problem.rounds if problem.signal.atomic else problem.rounds or 3
    work, memory = whole.graph_cost(topo.families.complete(problem.n), problem.model, rounds)
    return work <= problem.budget.work and memory <= problem.budget.memory


def floor(bar: Probability | None) -> float:
    """A float such that any computed value below it is truly below the bar."""
    return bar.low * (1 - MARGIN) if bar is not None and bar.low > _TINY else 0.0


def spread(problem: Problem) -> int:
    """In the limit, the objective is at most this many times any agent's error in any round."""
    if problem.objective == "limit" or not problem.signal.atomic:
        return 1
    if problem.objective == "all_correct":
        return 1 if problem.model.ties.constant else problem.n
    return 2 * problem.n


def agent_floor(problem: Problem, bar: Probability | None) -> float:
    """An agent whose error in any round is below this excludes its graph."""
    return floor(bar) / spread(problem) if problem.prunes and problem.rounds is None else 0.0


def judge(standings: Standings, batch: Rows) -> None:
    """Solve these complete graphs, and enter those that reach the bar."""
    problem, bar = standings.problem, standings.bar
    if not batched(problem):
        for code in map(tuple, batch.tolist()):
            score = _contender(standings, code)
            standings.counts["solved" if score else "rounds"] += 1
            standings.add([(score, [code])] if score else [])
        return
    found = values(problem, batch, np.full(len(batch), agent_floor(problem, bar)))
    cut = np.isnan(found)
    standings.counts.update(solved=int((~cut).sum()), rounds=int(cut.sum()))
    batch, found = batch[~cut], found[~cut]
    contenders = batch[_may_lead(problem, found, bar, distinct=not standings.repeats)]
    tiers = defaultdict(list)
    for value, code in zip(values(problem, contenders, None), contenders.tolist(), strict=True):
        tiers[value].append(tuple(code))
    standings.add((Probability.exact(value), codes) for value, codes in tiers.items())


def values(problem: Problem, batch: Rows, floors: Floats | None) -> NDArray[Any]:
    """Return the objective as floats, NaN where an agent fell below the graph's floor; or with
    no floors, as fractions."""
    if not len(batch):
        return np.zeros(0)
    model = problem.model, problem.rounds
    found = whole.batch(batch, *model, floors, exact=floors is None, budget=problem.budget)
    if problem.objective in EVENTS:
        return found.not_all_correct if problem.objective == "all_correct" else found.not_all_learn
    if problem.objective == "mean_agent":
        return np.asarray(found.errors.sum(axis=1) / problem.n)
    return np.asarray(found.errors.max(axis=1))


def root_errors(cones: Rows, model: Model, rounds: int) -> Floats:
    """Return the error of agent 0 in each of these digraphs."""
    return np.asarray(whole.batch(cones, model, rounds, agents=1).errors[:, 0])


def _needs_whole_graph(problem: Problem) -> bool:
    return problem.rounds is None or problem.objective in EVENTS


def _profile_work(problem: Problem) -> float:
    return 100 + problem.n * float(min(problem.model.levels, 8)) ** problem.n


def _may_lead(
    problem: Problem, found: Floats, bar: Probability | None, distinct: bool
) -> NDArray[np.bool_]:
    """Which floats neither the bar nor k others of the batch beat by the margin."""
    rivals = np.sort(found) if distinct or problem.k == 1 else found[:0]
    if problem.best:
        most = min([bar.high if bar else 1.0, *rivals[problem.k - 1 : problem.k]])
        return found <= max(most * (1 + MARGIN), _TINY)
    least = max([floor(bar), *rivals[::-1][problem.k - 1 : problem.k] * (1 - MARGIN)])
    return found >= (least if least > _TINY else 0)


def _contender(standings: Standings, code: Code) -> Probability | None:
    """Solve one graph, or return `None` if its exact first rounds put it out of the race."""
    problem, bar = standings.problem, standings.bar
    graph = form_of(code).to_graph()  # an estimate must not depend on the labelling
    if problem.rounds:
        return solved(problem, graph, exact=True)
    if least := agent_floor(problem, bar):
        model = problem.model, None
        early = whole.run(graph, *model, Budget(_EARLY_WORK, problem.budget.memory)).errors
        if len(early) and math.exp(early.log_high.min()) < least:
            return None
    return solved(problem, graph)


def solved(problem: Problem, graph: topo.Graph, **options: Any) -> Probability:
    """Return the objective as `solve` gives it, but with no fraction, since only some have one."""
    event = problem.objective in EVENTS and problem.rounds
    solution = Solution.of(
        replace(problem.query.on(graph), method="whole" if event else "auto", **options)
    )
    if problem.objective == "mean_agent":
        score = solution.mean_error()
    elif problem.objective == "worst_agent":
        score = solution.errors().largest()
    elif event:  # ties have probability 0 here, so the two events are one
        score = solution.all_correct().complement()
    else:
        score = solution.error()
    return replace(score, fraction=None)
