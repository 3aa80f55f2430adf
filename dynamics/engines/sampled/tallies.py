"""The weights of a population, summed over each distinct view of one class of agents."""

from typing import NamedTuple

import numpy as np

from dynamics.engines.sampled.populations import Block, uniform
from dynamics.engines.sampled.views import mirrored, read_view, view_keys
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s
from topo.runtime.hashing import group

# The columns of `Tally.sums`: the weights under each state, their three products, the number of
# samples, and the agent's previous Y.
MASS0, MASS1, SQUARE0, PRODUCT, SQUARE1, COUNT, PREVIOUS = range(7)
_CLEAR_LEAD, _THINNING, _LEAST_KEPT = 4, 0.85, 0.25


class Tally(NamedTuple):
    """One row for each distinct view: its hash, its words and its sums."""

    keys: Int64s
    views: Int64s
    sums: Floats

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.views.nbytes + self.sums.nbytes


def merged(tallies: list[Tally]) -> Tally:
    """Add up tallies of one class."""
    if len(tallies) == 1:
        return tallies[0]
    return _merged(*map(np.concatenate, zip(*tallies, strict=True)))


@kernel
def tally(
    watched: Int32s, roles: Int64s, blocks: tuple[Block, ...], seen: int, mirror: int, seed: int
) -> Tally:
    """Sum over the views of these agents in these blocks, with each agent's own ratio taken out.

    The two masses of a view are then in the ratio e^Y, whatever the agent's own signal.
    """
    size, width = blocks[0].z.shape[1], len(roles)
    most = len(blocks) * len(watched) * size
    keys, kept, chances = np.empty(most, np.int64), np.empty(most, np.int32), np.empty(most)
    ends = np.zeros(len(blocks) * len(watched) + 1, np.int64)
    all_keys, all_chances, count = np.empty(size, np.int64), np.empty(size), 0
    for part in range(len(ends) - 1):
        block, row = blocks[part // len(watched)], watched[part % len(watched)]
        view_keys(row, roles, block.actions, seen, mirror, all_keys)
        _chances_kept(row, block, seen, all_chances)
        all_chances[0] = 1.0  # so that no tally is empty
        for b in range(size):
            keys[count], kept[count], chances[count] = all_keys[b], b, all_chances[b]
            count += uniform(seed + part * size + b) < all_chances[b]
        ends[part + 1] = count
    _, distinct, numbers = group(keys[:count])
    views, sums = np.empty((len(distinct), width), np.int64), np.zeros((len(distinct), 7))
    for part in range(len(ends) - 1):
        block, row = blocks[part // len(watched)], watched[part % len(watched)]
        actions, weights = block.actions, block.weights
        own, beliefs, y = actions[row[0]], block.beliefs[row[0]], block.y[row[0]]
        for k in range(ends[part], ends[part + 1]):
            b, view, scale = kept[k], numbers[k], 1 / chances[k]
            flip = mirrored(own[b], seen, mirror)
            if not sums[view, COUNT]:
                read_view(row, actions, b, seen, flip, views[view])
                sums[view, PREVIOUS] = y[b] * (1 - 2 * flip)
            zero, one = (
                weights[0, b] * beliefs[b] * scale,
                weights[-1, b] * (1 - beliefs[b]) * scale,
            )
            sums[view, MASS0 + flip] += zero
            sums[view, MASS1 - flip] += one
            sums[view, SQUARE0 + 2 * flip] += zero * zero
            sums[view, SQUARE1 - 2 * flip] += one * one
            sums[view, PRODUCT] += zero * one
            sums[view, COUNT] += 1
    return Tally(distinct.copy(), views, sums)


@kernel
def _chances_kept(watched: Int32s, block: Block, seen: int, chances: Floats) -> None:
    """Where a clear majority of the neighbours is right, a sample teaches little.

    Only some of those are kept, with their weights raised to match, which biases nothing.
    """
    degree = len(watched) - 1
    if degree <= _CLEAR_LEAD:
        chances[:] = 1.0
        return
    leads = 2.0 * np.arange(degree + 1) - degree
    by_right = np.maximum(_THINNING ** np.maximum(leads - _CLEAR_LEAD, 0), _LEAST_KEPT)
    ones, weights = np.zeros(len(chances), np.int64), block.weights
    for j in range(1, degree + 1):
        theirs = block.actions[watched[j]]
        for b in range(len(ones)):
            ones[b] += (theirs[b] >> (seen - 1)) & 1
    for b in range(len(ones)):
        one = weights[-1, b] / (weights[0, b] + weights[-1, b] + 1e-300)
        chances[b] = one * by_right[ones[b]] + (1 - one) * by_right[degree - ones[b]]


@kernel
def _merged(keys: Int64s, views: Int64s, sums: Floats) -> Tally:
    _, distinct, numbers = group(keys)
    kept = np.empty((len(distinct), views.shape[1]), np.int64)
    totals = np.zeros((len(distinct), sums.shape[1]))
    for row in range(len(keys)):
        view = numbers[row]
        if not totals[view, COUNT]:
            for j in range(views.shape[1]):
                kept[view, j] = views[row, j]
            totals[view, PREVIOUS] = sums[row, PREVIOUS]
        for column in range(PREVIOUS):
            totals[view, column] += sums[row, column]
    return Tally(distinct.copy(), kept, totals)
