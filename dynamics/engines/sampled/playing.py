"""Play one round on a block of signal vectors, by the rules that have been learned."""

from typing import NamedTuple

import numpy as np

from dynamics.engines.sampled.fitting import BeliefTable
from dynamics.engines.sampled.game import FIRST_LEARNED, Game, Habits, Lineup
from dynamics.engines.sampled.populations import Block, uniform
from dynamics.engines.sampled.regression import effect
from dynamics.engines.sampled.views import (
    FIXED_FEATURES,
    Layout,
    find_features,
    layout_for,
    mirrored,
    read_view,
    view_keys,
)
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s, unsigned
from topo.runtime.hashing import find_slot, scramble

_ROUNDING = 1e-11  # log-odds this close to 0 are a tie


class RoundTables(NamedTuple):
    """The `BeliefTable` of each class of one round, end to end. Class k's begin at `starts[k]`."""

    slots: Int32s
    keys: Int64s
    y: Floats
    coefficients: Floats
    starts: Int64s
    views: Int64s

    @staticmethod
    def of(rules: list[BeliefTable]) -> "RoundTables":
        sizes = [(len(rule.slots), len(rule.keys), len(rule.coefficients)) for rule in rules]
        slots, keys, y, coefficients = (np.concatenate([r[k] for r in rules]) for k in range(4))
        views = np.array([rule.views for rule in rules])
        return RoundTables(
            slots, keys, y, coefficients, np.cumsum([(0, 0, 0), *sizes], axis=0), views
        )


def play_round(game: Game, learned: list[RoundTables], t: int, block: Block, seed: int) -> int:
    """Play round t, and return how many words were read in views that the tables lack."""
    if t < FIRST_LEARNED:
        graph = game.graph
        _play_early(graph.indptr, graph.indices, game.first_news, block, t - 1, game.habits, seed)
        return 0
    rules = learned[t - FIRST_LEARNED]
    return _play_learned(game.lineups[t], rules, block, t - 1, game.habits, seed)


@kernel(borrows=True)
def _act(u: int, block: Block, seen: int, habits: Habits, seed: int) -> None:
    """Add an agent's next action in each vector, from its z and Y."""
    z, y, actions, ties = block.z[u], block.y[u], block.actions[u], habits.ties
    last, tremble, log_odds = max(seen - 1, 0), habits.tremble, habits.log_odds
    if not habits.random:
        code = int(ties[0] + 2 * ties[1] + 4 * ties[2] + 8 * ties[3])
        for b in range(len(z)):
            odds, own = z[b] + y[b] + log_odds, actions[b]
            at_tie = (code >> (2 * (own & 1) + ((own >> last) & 1))) & 1
            actions[b] = own | ((odds > _ROUNDING) | (at_tie & (odds >= -_ROUNDING))) << seen
        return
    for b in range(len(z)):
        odds, own = z[b] + y[b] + log_odds, actions[b]
        at_tie = ties[2 * (own & 1) + ((own >> last) & 1)]
        intended = at_tie if abs(odds) <= _ROUNDING else 1.0 * (odds > 0)
        chance = tremble + (1 - 2 * tremble) * intended
        actions[b] = own | (uniform(seed + u * len(z) + b) < chance) << seen


@kernel(borrows=True)
def _play_early(
    indptr: Int64s,
    indices: Int32s,
    news: Floats,
    block: Block,
    seen: int,
    habits: Habits,
    seed: int,
) -> None:
    """First actions are independent given the state, so in round 2 their news adds up."""
    for u in range(len(news)):
        y = block.y[u]
        y[:] = 0.0
        if seen:
            for v in indices[indptr[u] : indptr[u + 1]]:
                theirs, zero, one = block.actions[v], news[v, 0], news[v, 1]
                for b in range(len(y)):
                    y[b] += one if theirs[b] & 1 else zero
        else:
            block.actions[u] = 0
        _act(u, block, seen, habits, seed)


@kernel
def _play_learned(
    lineup: Lineup, rules: RoundTables, block: Block, seen: int, habits: Habits, seed: int
) -> int:
    size, words = block.z.shape[1], 0
    keys, places = np.empty(size, np.int64), np.empty(size, np.int32)
    for k in range(len(rules.views)):
        roles = lineup.roles[lineup.starts[k, 1] : lineup.starts[k + 1, 1]]
        start, stop = rules.starts[k], rules.starts[k + 1]
        slots, listed = rules.slots[start[0] : stop[0]], rules.keys[start[1] : stop[1]]
        table, coefficients = rules.y[start[1] : stop[1]], rules.coefficients[start[2] : stop[2]]
        scratch = np.empty_like(roles), np.empty(FIXED_FEATURES + len(roles) - 1, np.int32)
        layout = layout_for(len(roles) - 1, seen, rules.views[k])
        for first in range(lineup.starts[k, 0], lineup.starts[k + 1, 0], len(roles)):
            watched = lineup.watched[first : first + len(roles)]
            view_keys(watched, roles, block.actions, seen, habits.mirror, keys)
            missed = _look_up(slots, listed, keys, places)
            _regress(watched, roles, block, missed, coefficients, layout, habits.mirror, scratch)
            _read(
                table, places, block.actions[watched[0]], seen, habits.mirror, block.y[watched[0]]
            )
            _act(watched[0], block, seen, habits, seed)
            words += len(missed) * len(scratch[1])
    return words


@kernel
def _look_up(slots: Int32s, listed: Int64s, keys: Int64s, places: Int32s) -> Int32s:
    """Find 1 + the place of each key, or 0, and return the vectors whose key is not listed.

    Most keys are in their first slot. Those are found without branches, so that reads overlap.
    """
    others, count, missed = np.empty(len(keys), np.int32), 0, 0
    for b in range(len(keys)):
        places[b] = slots[unsigned(scramble(keys[b]) & (len(slots) - 1))]
    for b in range(len(keys)):
        others[unsigned(count)] = b
        count += listed[unsigned(max(places[b] - 1, 0))] != keys[b]
    for b in others[:count]:
        places[b] = slots[find_slot(slots, listed, keys[b])]
        others[missed] = b
        missed += places[b] == 0
    return others[:missed]


@kernel(borrows=True)
def _read(table: Floats, places: Int32s, own: Int64s, seen: int, mirror: int, y: Floats) -> None:
    """Set Y in the vectors whose view is listed."""
    for b in range(len(y)):
        found = table[unsigned(max(places[b] - 1, 0))] * (1 - 2 * mirrored(own[b], seen, mirror))
        y[b] = found if places[b] else y[b]


@kernel(borrows=True)
def _regress(
    watched: Int32s,
    roles: Int64s,
    block: Block,
    vectors: Int32s,
    coefficients: Floats,
    layout: Layout,
    mirror: int,
    scratch: tuple[Int64s, Int32s],
) -> None:
    """Update Y by the regression in these vectors."""
    own, y, (view, features) = block.actions[watched[0]], block.y[watched[0]], scratch
    for b in vectors:
        flip = mirrored(own[b], layout.seen, mirror)
        read_view(watched, block.actions, b, layout.seen, flip, view)
        find_features(view, roles, layout, features)
        y[b] += (1 - 2 * flip) * effect(features, (1 - 2 * flip) * y[b], coefficients)
