"""The search past the reach of proof: anneal, then solve the most promising graphs in full."""

from __future__ import annotations

import numpy as np

import topo
from dynamics.query.budget import DEFAULT_WORK
from dynamics.search import rough, scoring
from dynamics.search.annealing import PARENTS, Annealer
from dynamics.search.guides import Guide, Rough, guide_for
from dynamics.search.masks import Rows
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.pruning import enter
from dynamics.search.standings import Standings, distinct
from topo.runtime import task

_EXACT_SHARE, _COARSE_SHARE = 0.02, 0.1  # of the budget, at most, for annealing the last size
_TRIALS = {"connected": 3, "trees": 0.5, "strong": 15, "regular": 1}  # times n ** 4, by default
_SPARE_FINALISTS = 3  # a coarse score may put graphs in the wrong order
_THINNING = 3  # each finer level of rough estimate keeps one graph in so many


def search(problem: Problem, rng: np.random.Generator) -> Standings:
    guide = guide_for(problem)
    if problem.objective in EVENTS and not problem.raced and not scoring.solvable(problem):
        sizes = range(problem.n - 1, 0, -1)
        reach = next((n for n in sizes if scoring.solvable(problem.resized(n))), 1)
        raise topo.TooLarge(
            f"{problem.objective} needs each graph solved whole, which fits up to n = {reach}; "
            "the other objectives can be bounded at any size"
        )
    work = problem.budget.work
    annealer = _anneal(guide, work * (_EXACT_SHARE if guide.exact else _COARSE_SHARE), rng)
    standings = Standings(problem, repeats=True)
    if guide.exact:
        scoring.judge(standings, annealer.finalists(max(problem.k, problem.max_graphs)))
        return standings
    # The starting graphs are solved in full as well, so that the result is never below them.
    batch = np.concatenate([_finalists(annealer), problem.graphs.classics()])
    codes = distinct(map(tuple, batch.tolist()), len(batch))
    if scoring.batched(problem) and scoring.solvable(problem):
        enter(standings, np.array(codes))
        return standings
    budget = problem.budget if problem.custom else problem.query.share(1 / len(codes)).budget
    with task("Solving the finalists", len(codes)) as advance:
        for code in codes:
            scoring.enter_solved(standings, code, scoring.solved(problem, code, budget=budget))
            advance(1)
    return standings


def _anneal(guide: Guide, work: float, rng: np.random.Generator) -> Annealer:
    """Anneal each size in turn where the guide is exact, so that one starts the next."""
    problem, parents = guide.problem, None
    if guide.exact and (smaller := problem.smaller()):
        parents = _anneal(guide_for(smaller), work * 0.7, rng).leaders(problem.k + PARENTS)
    annealer = Annealer(guide, parents)
    enough = _TRIALS[problem.graphs.kind] * problem.n**4 * problem.budget.work / DEFAULT_WORK
    annealer.run(int(min(work / guide.cost, enough)), rng)
    return annealer


def _finalists(annealer: Annealer) -> Rows:
    """Return the leaders. After rough estimates, finer ones choose them from a wider field."""
    problem = annealer.guide.problem
    levels = range(1, len(rough.FLOORS) if isinstance(annealer.guide, Rough) else 1)
    batch = annealer.leaders((problem.k + _SPARE_FINALISTS) * _THINNING ** len(levels))
    for level in levels:
        merits = Rough(problem, level).merits(batch, np.full(len(batch), -np.inf))
        kept = (problem.k + _SPARE_FINALISTS) * _THINNING ** (levels[-1] - level)
        batch = batch[np.argsort(-merits, kind="stable")[:kept]]
    return batch
