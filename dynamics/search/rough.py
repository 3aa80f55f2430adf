"""A quick, rough estimate of the limit error for a non-atomic signal, to sort many graphs by.

It plays one eager and one wary run of the resampled game (see `Thinning`), where `solve` plays
eighteen or more. No rough estimate is ever reported.
"""

import math
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from dynamics.engines.bounds import pooled
from dynamics.engines.whole.estimates import MIN_ESTIMATED_ERROR, blended
from dynamics.engines.whole.nonatomic import NonAtomicGame, Thinning
from dynamics.search.masks import Code
from dynamics.search.problem import Problem
from dynamics.search.scoring import canonical_graph

FLOORS = (8e-3, 1e-3, 1.25e-4)  # the mass of a light box at each level, over the pooled error
_ALLOWANCE = 0.5  # for noise and bias, as a share of the error, times the root of the floor
_WORK = 2e6  # at the first level, for 8 agents
_WORK_SHARE = 0.01  # of the budget, for one run
_ROUNDS_PER_AGENT = 5


class Rough(NamedTuple):
    """A guess at the limit error, and a value that the error seldom exceeds."""

    value: float
    high: float


def cost(problem: Problem, level: int) -> float:
    """Roughly the steps that an estimate takes. They double with every second agent."""
    return _WORK * 3.5**level * 2 ** ((problem.n - 8) / 2)


def rough_limit(problem: Problem, code: Code, level: int, target: float = 0.0) -> Rough | None:
    """Estimate the limit error, or return `None` where the runs do not fit the budget.

    Errors only fall, so the runs stop as soon as `high` is below the `target`.
    """
    query, graph = problem.query, canonical_graph(code)
    least = pooled(query.model.signal, [graph.n]).at(0).low
    if least < MIN_ESTIMATED_ERROR:
        return None
    floor, budget = FLOORS[level], query.share(_WORK_SHARE).budget
    rng = np.random.default_rng(level)
    games = [
        NonAtomicGame(graph, query.model, budget, Thinning(floor * least, rng, eager))
        for eager in (True, False)
    ]
    values: list[float] = []
    found = None
    for _ in zip_longest(*(game.play(_ROUNDS_PER_AGENT * graph.n) for game in games)):
        if any(game.round <= len(values) and not game.idle for game in games):
            return None
        eager, wary = (float(np.exp(game.log_errors[-1]).mean()) for game in games)
        values.append(middle := (eager + wary) / 2)
        allowance = _ALLOWANCE * math.sqrt(floor) * middle * (1 - 2 * least)
        found = Rough(float(blended(eager, wary)), middle + max(allowance, abs(wary - eager) / 2))
        levelled = len(values) > 3 and values[-4] - middle < allowance / 2
        if levelled or found.high < target:
            break
    return found
