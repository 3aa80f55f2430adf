"""The optimal action sets of Definition 2.6, for finite signals."""

from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.whole.finite.game import FiniteGame
from dynamics.engines.whole.forecast import graph_cost
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import Probabilities, Probability


class OptimalSets(NamedTuple):
    """Exact chances in the limit.

    Attributes:
        by_agent: That an agent's set is {S}, {1 − S} or {0, 1}, in three columns.
        pairs: That two agents' sets differ.
        differ: That some two differ.
        all_learn: That every set is {S}.
        disagreement: That the actions differ, by round until they settle.
    """

    by_agent: Probabilities
    pairs: Probabilities
    differ: Probability
    all_learn: Probability
    disagreement: Probabilities


def optimal_sets(graph: topo.Graph, model: Model, budget: Budget) -> OptimalSets:
    """Play to the limit, and weigh the agents' optimal action sets.

    Raises:
        TooLarge: The limit does not fit the budget.
    """
    game, n = FiniteGame(graph, model, None, budget), graph.n
    work, memory = graph_cost(graph, model, None)
    try:
        if work > budget.work or memory > budget.memory:
            raise OutOfBudget
        list(game.play(None))
        if not game.settled:
            raise OutOfBudget
        zero, one = game.optimal_actions()
    except OutOfBudget:
        fits = f"it ends after round {game.round}" if game.round else "try fewer agents"
        raise topo.TooLarge(
            f"the limit for {n:,} agents ({model}) does not fit the budget: {fits}"
        ) from None
    by_agent = [
        game.chance(*event)
        for low, high in zip(zero, one, strict=True)
        for event in ((low, high), (high, low), (~(low | high),) * 2)
    ]
    pairs = np.full((n, n), Probability.exact(Fraction(0)))
    for u, v in combinations(range(n), 2):
        apart = zero[u] ^ zero[v] | one[u] ^ one[v]
        pairs[u, v] = pairs[v, u] = Probability.exact(game.chance(apart, apart))
    apart = np.bitwise_or.reduce(zero ^ zero[0] | one ^ one[0])
    return OptimalSets(
        Probabilities.of(map(Probability.exact, by_agent), (n, 3)),
        Probabilities.of(pairs.flat, (n, n)),
        Probability.exact(game.chance(apart, apart)),
        Probability.exact(game.chance(np.bitwise_and.reduce(zero), np.bitwise_and.reduce(one))),
        game.rows()[:, -1],
    )
