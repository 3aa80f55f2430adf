"""Kernels for the exact mass of a set of boxes, as limbs that have not been carried."""

import numpy as np

from dynamics.engines.whole.finite.tables import PLAYS_ONE, BoxTable
from topo.runtime import kernel
from topo.runtime.arrays import Int64s, unsigned
from topo.runtime.bits import lowest_bit, popcount

# The places in a word whose numbers have k ones.
_PLACES = np.array(
    [sum(1 << place for place in range(64) if place.bit_count() == k) for k in range(7)], np.uint64
).view(np.int64)


@kernel
def weigh(boxes: BoxTable, if_zero: Int64s, unless_one: Int64s, masses: Int64s) -> None:
    """Set `masses[0]` to that inside `if_zero` if S = 0, and `masses[1]` outside `unless_one` if 1.

    Where both sets are those in which an agent plays 1, that is the mass of its errors.
    """
    count, exact, two_levels = boxes.size[0], boxes.exact, boxes.two_levels
    by_ones = np.zeros(len(boxes.cell) + 7, np.int64)
    for state in range(2):
        for k in range(masses.shape[1]):
            masses[state, k] = 0
        for word in range(count + 63 >> 6):
            left = ~unless_one[word] if state else if_zero[word]
            if word == count >> 6:
                left &= (1 << (count & 63)) - 1
            if two_levels:
                for k in range(7):
                    by_ones[popcount(word) + k] += popcount(left & _PLACES[k])
                continue
            while left:
                box = word << 6 | lowest_bit(left)
                left &= left - 1
                for k in range(masses.shape[1]):
                    masses[state, k] += exact[unsigned(box), state, k]
        for row in range(len(exact) if two_levels else 0):
            for k in range(masses.shape[1]):
                masses[state, k] += by_ones[row] * exact[row, state, k]
            by_ones[row] = 0


@kernel
def update_errors(boxes: BoxTable, agents: Int64s, parity: int, masses: Int64s) -> None:
    """Bring the masses of these agents' errors up to date with their changes in this round."""
    for u in agents:
        _update_error(boxes, u, parity, masses[u])
        boxes.steps[u] += 0 if boxes.two_levels else boxes.size[0] // 4


@kernel(inline=True)
def _update_error(boxes: BoxTable, u: int, parity: int, masses: Int64s) -> None:
    ones, changed = boxes.sets[PLAYS_ONE, u], boxes.sets[parity, u]
    if boxes.two_levels:  # whole words are weighed at once
        weigh(boxes, ones, ones, masses)
        return
    for word in range(boxes.size[0] + 63 >> 6):
        left = changed[word]
        while left:
            place = lowest_bit(left)
            left, sign = left & left - 1, 2 * (ones[word] >> place & 1) - 1
            for k in range(masses.shape[1]):
                masses[0, k] += sign * boxes.exact[unsigned(word << 6 | place), 0, k]
                masses[1, k] -= sign * boxes.exact[unsigned(word << 6 | place), 1, k]


@kernel
def weigh_events(boxes: BoxTable, strictly: bool, parity: int, masses: Int64s) -> None:
    """Set two rows of `masses` by state: where all are wrong, and where the actions differ.

    If `strictly`, an agent whose action changed in the round of this parity counts as differing.
    """
    words, sets = boxes.size[0] + 63 >> 6, boxes.sets
    some, every = np.zeros(words, np.int64), np.full(words, -1, np.int64)
    for u in range(len(boxes.cell)):
        for word in range(words):
            some[word] |= sets[PLAYS_ONE, u, word]
            every[word] &= sets[PLAYS_ONE, u, word] & ~(sets[parity, u, word] if strictly else 0)
    weigh(boxes, every, some, masses[0])
    for word in range(words):
        some[word], every[word] = some[word] & ~every[word], ~some[word] | every[word]
    weigh(boxes, some, every, masses[1])
