"""The exact Y of the common views of round 3, which an exact engine reads off sampled runs.

These views are the likeliest of all that are learned, so a near tie that is decided wrongly there
moves every later figure.
"""

from dataclasses import replace

import numpy as np

from dynamics.engines.protocol import Engine
from dynamics.engines.sampled.events import plain_signals
from dynamics.engines.sampled.game import FIRST_LEARNED, Game
from dynamics.engines.sampled.views import view_keys
from dynamics.query.query import Query
from topo.runtime.arrays import Floats, Int64s

_MOST_AGENTS, _RUNS = 100, 4096  # on more agents, such mistakes are many and small, like noise
_SHARE = 0.02  # of the work


def known_views(query: Query, game: Game, player: Engine) -> list[tuple[Int64s, Floats]]:
    """Return the sorted hashes of some views and their Y, for each class; or nothing."""
    graph, model, seen = game.graph, game.model, FIRST_LEARNED - 1
    asked = replace(query.on(graph, range(graph.n)).share(_SHARE), rounds=FIRST_LEARNED)
    if graph.n > _MOST_AGENTS or not model.atomic or model.random or player.obstacle(asked):
        return []
    signals = plain_signals(model, graph.n, np.arange(_RUNS) % 2, np.random.default_rng(0))
    actions, y, _ = player.replay(asked, signals)
    if y.shape[1] < FIRST_LEARNED:
        return []
    words = np.ascontiguousarray((actions[:, 0] + 2 * actions[:, 1]).T, np.int64)
    found, keys, mirror = [], np.empty(_RUNS, np.int64), game.habits.mirror
    for watched, roles in game.classes[FIRST_LEARNED]:
        u = watched[0, 0]
        view_keys(watched[0], roles, words, seen, mirror, keys)
        distinct, first = np.unique(keys, return_index=True)
        found.append((distinct, y[first, seen, u] * (1 - 2 * mirror * actions[first, 1, u])))
    return found
