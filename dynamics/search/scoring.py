"""The objective's value on complete graphs, from the engines."""

from __future__ import annotations

import math
import numbers
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines import whole
from dynamics.model import Model
from dynamics.results.differences import Comparison, Difference, Ends
from dynamics.results.probability import Probability
from dynamics.search.masks import Code, Rows, to_graph
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.scores import MARGIN, TINY, Score, floor
from dynamics.search.standings import Standings, form_of
from dynamics.solver.planner import solves_in_batches
from dynamics.solver.solution import Solution
from topo.runtime.arrays import Floats

_BATCH_WORK = 5e6
_ROUNDED = 1e-3  # a proved interval of this relative width owes it to rounding, not to the budget
CALL_WORK, _ESTIMATE_WORK = 1e5, 1e8
_RACE_WORK = 8e5  # for each agent of each graph, on average, up to 8 agents


def batched(problem: Problem) -> bool:
    """Whether graphs go to the whole-graph engine in batches, and get fractions."""
    work, events = _profile_work(problem), problem.objective in EVENTS
    return not problem.custom and solves_in_batches(problem.query, work, events=events)


def cost(problem: Problem) -> float:
    """Roughly the steps that one graph takes."""
    if batched(problem):
        return _profile_work(problem)
    if problem.rounds:
        return CALL_WORK * problem.n
    if problem.model.atomic:
        return CALL_WORK * problem.n + _profile_work(problem)
    each = _RACE_WORK * problem.n if problem.prunes else _ESTIMATE_WORK
    return each * 2.0 ** max(problem.n - 8, 0)


def batch_size(problem: Problem) -> int:
    return math.ceil(_BATCH_WORK / cost(problem))


def solvable(problem: Problem) -> bool:
    """Whether the budget may be enough for one graph."""
    if not _needs_whole_graph(problem):
        return True
    rounds = problem.rounds if problem.model.atomic else problem.rounds or 3
    work, memory = whole.graph_cost(topo.families.complete(problem.n), problem.model, rounds)
    return work <= problem.budget.work and memory <= problem.budget.memory


def spread(problem: Problem) -> int:
    """In the limit, the objective is at most this many times any agent's error in any round."""
    if problem.objective == "limit":
        return 1
    if problem.objective == "all_correct":
        return 1 if problem.model.ties.constant else problem.n
    return 2 * problem.n


def agent_floor(problem: Problem, incumbent: Score | None) -> float:
    """An agent whose error in any round is below this excludes its graph."""
    return floor(incumbent) / spread(problem) if problem.prunes and problem.rounds is None else 0.0


def judge(standings: Standings, batch: Rows) -> None:
    """Solve these complete graphs, and enter those that reach the incumbent."""
    problem, incumbent = standings.problem, standings.incumbent
    if not batched(problem):
        for code in map(tuple, batch.tolist()):
            score = solved(problem, code) if problem.custom else _precisely(problem, code)
            enter_solved(standings, code, score)
        return
    found = values(problem, batch, np.full(len(batch), agent_floor(problem, incumbent)))
    cut = np.isnan(found)
    standings.counts.update(solved=int((~cut).sum()), rounds=int(cut.sum()))
    batch, found = batch[~cut], found[~cut]
    contenders = batch[_may_lead(problem, found, incumbent, distinct=not standings.repeats)]
    tiers = defaultdict(list)
    for value, code in zip(values(problem, contenders, None), contenders.tolist(), strict=True):
        tiers[value].append(tuple(code))
    standings.add((Probability.exact(value), codes) for value, codes in tiers.items())


def enter_solved(standings: Standings, code: Code, score: Score) -> None:
    standings.counts["solved"] += 1
    standings.add([(score, [code])])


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
    problem: Problem, found: Floats, incumbent: Score | None, distinct: bool
) -> NDArray[np.bool_]:
    """Which floats neither the incumbent nor k others of the batch beat by the margin."""
    rivals = np.sort(found) if distinct or problem.k == 1 else found[:0]
    if problem.best:
        most = min([incumbent.high if incumbent else 1.0, *rivals[problem.k - 1 : problem.k]])
        return found <= max(most * (1 + MARGIN), TINY)
    least = max([floor(incumbent), *rivals[::-1][problem.k - 1 : problem.k] * (1 - MARGIN)])
    return found >= (least if least > TINY else 0)


def solved(problem: Problem, code: Code, **options: Any) -> Score:
    """Return the objective as `solve` gives it, with these fields of the query changed."""
    if problem.function:
        solution = Solution.of(replace(problem.query.on(to_graph(code)), **options))
        return _checked(problem.function(solution), solution)
    return probability(problem, code, **options)


def probability(problem: Problem, code: Code, **options: Any) -> Probability:
    """The same, for an objective that has a name."""
    event = problem.objective in EVENTS and not problem.raced
    query = problem.query.on(canonical_graph(code))
    solution = Solution.of(replace(query, method="whole" if event else "auto", **options))
    if problem.objective == "mean_agent":
        return solution.mean_error()
    if problem.objective == "worst_agent":
        return solution.errors().largest()
    # Finite signals take their events from batches. With no ties, the two events are one.
    return solution.all_correct().complement() if event else solution.error()


def _precisely(problem: Problem, code: Code) -> Probability:
    """Solve a finite round exactly, or to within the bounds that rounding leaves."""
    score = probability(problem, code, exact=problem.model.atomic, estimate=False)
    if score.kind != "exact" and not score.log_high - score.log_low <= _ROUNDED:
        raise topo.TooLarge(
            f"round {problem.rounds} does not fit the budget for the graph "
            f"{topo.to_graph6(to_graph(code))}: ask for fewer rounds, or allow a larger budget"
        )
    return score


def canonical_graph(code: Code) -> topo.Graph:
    """An estimate must not depend on how the graph is labelled."""
    return form_of(code).to_graph()


def _checked(value: object, solution: Solution) -> Score:
    """Read what the caller's objective gave. A plain number is as sure as its solution."""
    if isinstance(value, Probability | Difference):
        return value
    value = bool(value) if isinstance(value, Comparison) else value
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(
            f"the objective must return a probability, a difference or a finite number, but gave "
            f"{value!r} for the graph {topo.to_graph6(solution.scope.graph)}"
        )
    number = Difference.exact(
        Fraction(value) if isinstance(value, numbers.Rational) else Decimal(float(value))
    )
    if solution.exact_share() == 1:
        return number
    anywhere = Ends(Decimal("-inf"), Decimal("inf"))
    return Difference("estimated", number.middle, number.ends, anywhere)
