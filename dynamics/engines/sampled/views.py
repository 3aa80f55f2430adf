"""An agent's *view*: its own actions so far and those of the agents that it observes.

A view is a row of words, the agent's own first. Where the model is symmetric, a view in which the
agent last played 1 is held as its mirror image.

A regression describes a view by the *features* that it has, each of which is a number with
a coefficient. Those below `SLOPE_FEATURES` multiply the agent's previous Y, and the others add
a constant.
"""

from typing import NamedTuple

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, unsigned
from topo.runtime.bits import mix

SLOPES = 2  # the first features of a view multiply the previous Y
FIXED_FEATURES = 6  # a view has these, and then one for each neighbour
SLOPE_FEATURES, _PAIRS_START = 33, 97
_OWN_DEPTH, _SEEN_DEPTH = 3, 5  # the rounds of the two agents that make a neighbour's feature
_MULTIPLIER = 0x2545F4914F6CDD1D


class Layout(NamedTuple):
    """Where one class keeps its features in one round.

    Attributes:
        seen: How many rounds the views hold.
        pair_bits: Each neighbour has 2 ** this many features.
        joint_start: The first of the features that describe all neighbours together.
        joint_size: How many of those there are for each of the last 1, 2 and 4 rounds.
        depth: The deepest of these three that is in use, or 0.
    """

    seen: int
    pair_bits: int
    joint_start: int
    joint_size: int
    depth: int


@kernel
def layout_for(degree: int, seen: int, views: int) -> Layout:
    """Lay out the features of a regression on this many distinct views."""
    pair_bits = min(seen, _OWN_DEPTH) + min(seen, _SEEN_DEPTH)
    room, depth = int(np.log2(views + 1)) + 1, 0
    for rounds in (1, 2, 4):
        if rounds < seen and (degree + 1) * rounds <= room + 6:
            depth = rounds
    size = 1 << min(room, (degree + 1) * depth + 3) if depth else 1
    return Layout(seen, pair_bits, _PAIRS_START + (degree << pair_bits), size, depth)


@kernel(inline=True)
def feature_count(layout: Layout) -> int:
    return layout.joint_start + 3 * layout.joint_size


@kernel(inline=True)
def _hashed(word: int, role: int) -> int:
    """Hash a word. Sums of these do not depend on the order of the words of one role."""
    product = (word + role) * _MULTIPLIER
    return product ^ (product >> 29)


@kernel(inline=True)
def mirrored(own: int, seen: int, mirror: int) -> int:
    """Return 1 if the view of an agent with these actions is held as its mirror image."""
    return (own >> (seen - 1)) & mirror


@kernel(borrows=True)
def view_keys(
    watched: Int32s, roles: Int64s, actions: Int64s, seen: int, mirror: int, keys: Int64s
) -> None:
    """Hash one agent's view in each vector of a block."""
    mask, own = (1 << seen) - 1, actions[watched[0]]
    keys[:] = 0
    for j in range(len(watched)):
        theirs, role = actions[watched[j]], mix(roles[j])
        for b in range(len(keys)):
            keys[b] += _hashed((theirs[b] ^ -mirrored(own[b], seen, mirror)) & mask, role)


@kernel(inline=True)
def read_view(watched: Int32s, actions: Int64s, b: int, seen: int, flip: int, view: Int64s) -> None:
    for j in range(len(watched)):
        view[j] = (actions[unsigned(watched[j]), unsigned(b)] ^ -flip) & ((1 << seen) - 1)


@kernel(borrows=True)
def find_features(view: Int64s, roles: Int64s, layout: Layout, features: Int32s) -> None:
    """List the features of a view."""
    seen, degree = layout.seen, len(view) - 1
    own, ones = view[0] >> max(seen - _OWN_DEPTH, 0), 0
    pairs, older = _PAIRS_START + (own << min(seen, _SEEN_DEPTH)), max(seen - _SEEN_DEPTH, 0)
    for j in range(1, degree + 1):
        features[FIXED_FEATURES + j - 1] = (
            pairs + ((roles[j] - 1) << layout.pair_bits) + (view[j] >> older)
        )
        ones += view[j] >> (seen - 1)
    features[0] = 0
    features[1] = 1 + 8 * (view[0] >> (seen - 2)) + int(8 * ones / (degree + 1))
    features[2] = SLOPE_FEATURES + (view[0] >> max(seen - 6, 0))
    for k in range(3):
        key = 0
        if 1 << k <= layout.depth:
            for j in range(degree + 1):
                key += _hashed(view[j] >> (seen - (1 << k)), (roles[j] + 1) << 8)
        place = (key * _MULTIPLIER >> 32) & (layout.joint_size - 1)
        features[3 + k] = layout.joint_start + k * layout.joint_size + place


@kernel
def all_features(views: Int64s, roles: Int64s, layout: Layout) -> Int32s:
    """List the features of each view."""
    features = np.empty((len(views), FIXED_FEATURES + len(roles) - 1), np.int32)
    for k in range(len(views)):
        find_features(views[k], roles, layout, features[k])
    return features


@kernel
def coarser_features(layout: Layout) -> tuple[Int32s, int]:
    """Give each neighbour's feature two parents, through which it borrows from similar features.

    One holds the neighbour's last 3 actions and the agent's last 2, and the other the neighbour's
    last action alone. Return them for the features that end at `joint_start`, and the new total.
    """
    own_bits, bits = min(layout.seen, _OWN_DEPTH), min(layout.seen, _SEEN_DEPTH)
    count, first = layout.joint_start - _PAIRS_START, feature_count(layout)
    parents = np.empty((count, 2), np.int32)
    for k in range(count):
        start = first + 34 * (k >> layout.pair_bits)
        own, theirs = (k >> bits) & ((1 << own_bits) - 1), k & ((1 << bits) - 1)
        parents[k, 0] = start + 8 * (own >> (own_bits - 2)) + (theirs >> max(bits - 3, 0))
        parents[k, 1] = start + 32 + (theirs >> (bits - 1))
    return parents, first + 34 * (count >> layout.pair_bits)
