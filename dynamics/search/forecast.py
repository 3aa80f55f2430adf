"""What a full search will cost, and the incumbent from which it starts."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

import topo
from dynamics.search import scoring
from dynamics.search.annealing import PARENTS, Annealer
from dynamics.search.guides import guide_for
from dynamics.search.masks import Rows
from dynamics.search.problem import Problem
from dynamics.search.pruning import enter, screen
from dynamics.search.scores import Score
from dynamics.search.standings import Standings

_SAMPLE = 96
_NODE_WORK = 400  # generating and screening one partial graph
_CHEAP_GRAPH = 2e5  # the work of a graph that a forecast can afford to solve
_QUICK_ANNEALING, _LONG_ANNEALING = 3e6, 3e8
_ANNEALING_SHARE = 0.03  # of the search's work


def plan(problem: Problem) -> tuple[Score | None, float]:
    """Return a score that k graphs reach, if one is of use, and the work that remains.

    Raises:
        TooLarge: The search is out of reach. The message names the largest n that is not.
    """
    reach = _reach(problem)
    if reach == problem.n:
        incumbent, work = _start(problem)
        if work <= problem.allowance:
            effort = min(work * _ANNEALING_SHARE, _LONG_ANNEALING)
            if effort > _QUICK_ANNEALING and _worth_annealing(problem, work):
                incumbent = _raised(problem, incumbent, _annealed(problem, effort))
                work = min(work, _work(problem, incumbent))
            return incumbent, work
    reach = min(reach, problem.n - 1)
    while reach > 1 and not _has_members(problem.resized(reach)):
        reach -= 1
    about = "about " * (scoring.cost(problem.resized(reach)) > _CHEAP_GRAPH)
    raise topo.TooLarge(
        f"a full search of the {problem.graphs} is out of reach for {problem.signal}: "
        f"{about}n = {reach} would fit. Or narrow the class (trees, max_degree), "
        "allow more work (a larger budget, or a checkpoint for a long run), "
        "or use the heuristic, which proves nothing"
    )


def _reach(problem: Problem) -> int:
    """Step up through the sizes, and return the last that seems to fit, solving no large graph.

    The worst error seldom grows with n, so one size's incumbent is a hopeful guess at the next.
    """
    incumbent = None
    for n in range(min(problem.n, 4), problem.n + 1):
        smaller = problem.resized(n)
        if not _has_members(smaller):
            continue
        if not scoring.solvable(smaller):
            return n - 1
        if scoring.cost(smaller) <= _CHEAP_GRAPH:
            incumbent, work = _start(smaller)
        else:
            work = _work(smaller, incumbent)
        if work > problem.allowance:
            return n - 1
    return problem.n


def _has_members(problem: Problem) -> bool:
    return len(problem.graphs.classics()) > 0


@lru_cache(maxsize=64)
def _start(problem: Problem) -> tuple[Score | None, float]:
    """Take the incumbent from the classic graphs, or from a short run of annealing."""
    if problem.raced or not problem.prunes:
        return None, _work(problem, None)
    incumbent = _raised(problem, None, problem.graphs.classics())
    work = _work(problem, incumbent)
    if _worth_annealing(problem, work):
        incumbent = _raised(problem, incumbent, _quickly_annealed(problem))
        work = _work(problem, incumbent)
    return incumbent, work


def _worth_annealing(problem: Problem, work: float) -> bool:
    sharp = problem.prunes and problem.rounds is None and scoring.spread(problem) == 1
    long = work > max(_QUICK_ANNEALING, 100 * problem.n * scoring.cost(problem))
    return sharp and long and guide_for(problem).exact


@lru_cache(maxsize=64)
def _quickly_annealed(problem: Problem) -> Rows:
    return _annealed(problem, min(_QUICK_ANNEALING, problem.n**2 * scoring.cost(problem)))


def _annealed(problem: Problem, effort: float) -> Rows:
    guide, smaller = guide_for(problem), problem.smaller()
    annealer = Annealer(guide, _quickly_annealed(smaller) if smaller else None)
    annealer.run(int(effort / guide.cost), np.random.default_rng(0))
    return annealer.leaders(problem.k + PARENTS)


def _raised(problem: Problem, incumbent: Score | None, batch: Rows) -> Score | None:
    standings = Standings(problem, incumbent, repeats=True)
    enter(standings, batch)
    return standings.incumbent


def _work(problem: Problem, incumbent: Score | None) -> float:
    """Estimate the steps of a search by following a sample of each level (Knuth's method).

    It gives infinity as soon as the estimate passes the allowance.
    """
    rng = np.random.default_rng(0)
    sample, count, work = problem.graphs.start, 1.0, 0.0
    for done in range(problem.n):
        children, fertility = _some_children(problem, rng.permutation(sample), done)
        count *= fertility
        work += count * _NODE_WORK
        if work > problem.allowance:
            return math.inf
        children = rng.permutation(children)[:_SAMPLE]
        sample = screen(Standings(problem, incumbent), children, done + 1)
        if not len(sample):
            break
        count *= len(sample) / len(children)
    return work + (count if len(sample) else 1) * scoring.cost(problem)


def _some_children(problem: Problem, parents: Rows, done: int) -> tuple[Rows, float]:
    """Return the children of enough of these parents, and how many each had on average."""
    batches: list[Rows] = []
    used, total = 0, 0
    while used < len(parents) and total < 100 * _SAMPLE:
        some = parents[used : 2 * used + 4]
        used += len(some)
        for calls, batch in enumerate(problem.graphs.children(some, done)):
            batches.append(batch)
            total += len(batch)
            if calls > 20:  # so broad a tree is out of reach anyway
                break
    return np.concatenate(batches), total / used
