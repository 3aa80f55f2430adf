"""Choose the graph and the rounds on which a query is played."""

from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.sampled.classes import LABELLING_WORK, VERTEX_WORK
from dynamics.engines.sampled.game import Game
from dynamics.query.query import Query
from topo.runtime.arrays import Int64s

CLASSING_SHARE = 0.1  # of the work, for finding agents that can share a rule
_WIDER, _WIDEST = 12, 4000  # times the vertices of an agent's own ball, and vertices in all


class Setting(NamedTuple):
    """A game, its vertices that are asked about, and how many copies of their cones it holds."""

    game: Game
    agents: Int64s
    copies: float = 1.0


def game_for(query: Query, rounds: int) -> Setting:
    """Choose the game.

    On an infinite graph, the balls of the agents around the one asked about are often the same as
    its own. A wider ball then gives many samples of its view for the price of a few.
    """
    scope, graph, work = query.scope, query.graph, query.budget.work * CLASSING_SHARE
    if scope.entire:
        return Setting(Game(graph, query.model, np.full(graph.n, rounds), work), query.agents)
    game = Game(graph, query.model, rounds - _distances(graph, query.agents), work)
    alone = len(query.agents) == len(query.model.signals) == 1
    classable = int(work / 2 / (LABELLING_WORK + VERTEX_WORK * graph.n))
    widest = min(_WIDER * graph.n, _WIDEST, classable)
    if scope.source is None or not alone or 2 * graph.n > widest or not _shares_rules(game):
        return Setting(game, query.agents)
    label = graph.labels[query.agents[0]]
    reach = topo.largest_ball(scope.source, label, None, widest)
    ball, root = reach.ball, np.array([reach.ball.index(label)])
    horizons = np.full(ball.n, rounds)
    if not reach.whole:
        horizons = np.minimum(horizons, reach.radius + 1 - _distances(ball, root))
    wide = Game(ball, query.model, horizons, work)
    wide.work += game.work
    twins = next(len(each.watched) for each in wide.classes[rounds] if root in each.watched[:, 0])
    if twins * graph.n < 2 * ball.n:
        game.work = wide.work
        return Setting(game, query.agents)
    return Setting(wide, root, twins / graph.n)


def _distances(graph: topo.Graph, sources: Int64s) -> Int64s:
    from scipy.sparse.csgraph import dijkstra

    found = dijkstra(graph.to_scipy(), indices=sources, unweighted=True, min_only=True)
    return np.asarray(found.astype(np.int64))


def _shares_rules(game: Game) -> bool:
    return any(len(each.watched) > 1 for classes in game.classes.values() for each in classes)
