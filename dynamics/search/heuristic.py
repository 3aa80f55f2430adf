"""The search past the reach of proof: anneal, then solve or bound the most promising graphs."""

from __future__ import annotations

import numpy as np

import topo
from dynamics.query.budget import DEFAULT_WORK, Budget
from dynamics.search import scoring
from dynamics.search.annealing import PARENTS, Annealer
from dynamics.search.guides import Guide, guide_for
from dynamics.search.masks import to_graph
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.pruning import enter
from dynamics.search.standings import Standings

_EXACT_SHARE, _BOUND_SHARE = 0.02, 0.1  # of the budget, at most, for annealing the last size
_TRIALS = {"connected": 3, "trees": 0.5, "strong": 15}  # times n ** 4, under the default budget
_SPARE_FINALISTS = 7  # a bound may put graphs in the wrong order


def search(problem: Problem, rng: np.random.Generator) -> Standings:
    guide, solvable = guide_for(problem), scoring.solvable(problem)
    if not solvable and problem.objective in EVENTS:
        sizes = range(problem.n - 1, 0, -1)
        reach = next((n for n in sizes if scoring.solvable(problem.resized(n))), 1)
        raise topo.TooLarge(
            f"{problem.objective} needs each graph solved whole, which fits up to n = {reach}; "
            "the other objectives can be bounded at any size"
        )
    work = problem.budget.work
    annealer = _anneal(guide, work * (_EXACT_SHARE if guide.exact else _BOUND_SHARE), rng)
    standings = Standings(problem, repeats=True)
    if guide.exact:
        scoring.judge(standings, annealer.finalists(max(problem.k, problem.max_graphs)))
        return standings
    finalists = annealer.leaders(problem.k + _SPARE_FINALISTS)
    if solvable and problem.rounds is None:
        enter(standings, finalists)
    else:
        share = Budget(work / len(finalists), problem.budget.memory)
        for code in map(tuple, finalists.tolist()):
            standings.add([(scoring.solved(problem, to_graph(code), budget=share), [code])])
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
