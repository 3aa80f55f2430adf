"""Recognize that two thresholds are equal, which floats alone cannot tell.

They are equal by symmetry all the time: an agent whose two neighbours disagree has Y = 0, and its
interval ends at 0. So the game is also played in the integers modulo a large prime, where every
number has a *residue*. A rational number has its usual one. The chance that z lies below a
threshold is not rational, and gets a random one, tied only to that of its mirror image.

Two thresholds count as equal if their floats agree and their residues are the same. If they differ
as formulas in those chances, the residues are the same about once in 10¹⁷ times.
"""

from itertools import accumulate

import numpy as np

from dynamics.engines.whole.nonatomic.boxes import Boxes, Partitions
from dynamics.engines.whole.nonatomic.cells import CUT, HIGH, LOW, is_cut
from dynamics.model.signals import Finite
from topo.runtime import kernel
from topo.runtime.arrays import Array, Int32s, Int64s
from topo.runtime.bits import mix

PRIME = 2**61 - 1

RESIDUES = np.dtype(
    [
        ("odds", np.int64, 3),  # e^z at each end of a cell; 0 at an end of the signal's range
        ("below", np.int64, (3, 2)),  # the signal's mass below each end, by state
        ("others", np.int64, 2),  # by state, in proportion to the prior times the others' mass
    ]
)


def level_residues(signal: Finite) -> Int64s:
    """Return the residues of the weight below each level and of all levels, by level and state."""
    below = zip(*([0, *accumulate(w)] for w in (signal.weights0, signal.weights1)), strict=True)
    return np.array([[x % PRIME for x in pair] for pair in below], np.int64)


@kernel
def _times(a: int, b: int) -> int:
    """Multiply two residues by halves of 31 bits, since 2**61 is 1."""
    a1, a0, b1, b0 = a >> 31, a & 2**31 - 1, b >> 31, b & 2**31 - 1
    middle, low = a1 * b0 + a0 * b1, a0 * b0
    total = 2 * a1 * b1 + (middle >> 30) + ((middle & 2**30 - 1) << 31) + (low >> 61)
    total += low & PRIME
    return _reduced((total & PRIME) + (total >> 61))


@kernel
def _reduced(a: int) -> int:
    """Bring a sum or a difference of two residues back into range."""
    a += a >> 63 & PRIME  # without a branch, which could not be predicted
    return a - PRIME + (a - PRIME >> 63 & PRIME)


@kernel
def _inverses(values: Int64s) -> Int64s:
    """Invert many residues with one exponentiation, that of their product."""
    inverses, product = np.empty_like(values), 1
    for k in range(len(values)):
        inverses[k], product = product, _times(product, values[k])
    inverse = 1
    for bit in range(60, -1, -1):
        inverse = _times(_times(inverse, inverse), product if PRIME - 2 >> bit & 1 else 1)
    for k in range(len(values) - 1, -1, -1):
        inverses[k], inverse = _times(inverses[k], inverse), _times(inverse, values[k])
    return inverses


@kernel(borrows=True)
def weigh_boxes(
    known: Partitions, residues: Array, boxes: Boxes, masses: Int64s, start: int, stop: int
) -> None:
    """Set the residues of the `masses` of the boxes from `start` to `stop`, by state."""
    for box in range(start, stop):
        mass0 = mass1 = 1
        for u in range(len(known.cell)):
            entry = residues[known.starts[u] + known.cell[u, boxes.origin[box]]]
            action = boxes.played[box] >> u & 1
            mass0 = _times(mass0, _reduced(entry.below[action + 1, 0] - entry.below[action, 0]))
            mass1 = _times(mass1, _reduced(entry.below[action + 1, 1] - entry.below[action, 1]))
        masses[box, 0], masses[box, 1] = mass0, mass1


@kernel(borrows=True)
def describe(
    residues: Array, before: Array, cells: Array, cell: Int32s, masses: Int64s, prior: Int64s
) -> None:
    """Fill in the residues of one agent's cells, all but those of the cuts."""
    for c in range(len(cells)):
        entry, old, previous = residues[c], before[cells[c].parent], cells[c].previous
        entry.odds[LOW], entry.odds[HIGH] = old.odds[previous], old.odds[previous + 1]
        for state in range(2):
            entry.below[LOW, state] = old.below[previous, state]
            entry.below[HIGH, state] = old.below[previous + 1, state]
            entry.others[state] = 0
    for box in range(len(cell)):
        entry = residues[cell[box]]
        for state in range(2):
            entry.others[state] = _reduced(entry.others[state] + masses[box, state])
    for c in range(len(cells)):
        entry = residues[c]
        for state in range(2):  # multiply by the other state's own mass, to divide by this one's
            own = _reduced(entry.below[HIGH, 1 - state] - entry.below[LOW, 1 - state])
            entry.others[state] = _times(_times(entry.others[state], own), prior[state])


@kernel(inline=True)
def is_indifferent(entry: Array, weight0: int, weight1: int) -> bool:
    """Whether the residues say that an agent with the ratio weight1 / weight0 is indifferent."""
    zero = _times(entry["others"][0], _reduced(weight0))
    return zero != 0 and zero == _times(entry["others"][1], _reduced(weight1))


@kernel
def weigh_cuts(residues: Array, cells: Array, kind: int, mirrored: bool) -> None:
    """Give residues to the cuts of an agent whose signal is non-atomic, and has this number."""
    places = np.array([c for c in range(len(cells)) if is_cut(cells[c])], np.int64)
    products = np.empty(len(places), np.int64)
    for k, c in enumerate(places):
        products[k] = _times(residues[c].others[0], residues[c].others[1])
    for k, inverse in enumerate(_inverses(products)):
        entry = residues[places[k]]
        odds = _times(_times(entry.others[0], entry.others[0]), inverse)
        entry.odds[CUT], entry.below[CUT, 0] = odds, _random_residue(odds, 2 * kind)
        if mirrored:  # P[z ≤ x | S = 1] = 1 − P[z ≤ −x | S = 0]
            opposite = _times(_times(entry.others[1], entry.others[1]), inverse)
            entry.below[CUT, 1] = _reduced(1 - _random_residue(opposite, 2 * kind))
        else:
            entry.below[CUT, 1] = _random_residue(odds, 2 * kind + 1)
    for c in range(len(cells)):
        if not is_cut(cells[c]):
            entry, end = residues[c], LOW if cells[c].ends[CUT] == cells[c].ends[LOW] else HIGH
            entry.odds[CUT] = entry.odds[end]
            entry.below[CUT, 0], entry.below[CUT, 1] = entry.below[end, 0], entry.below[end, 1]


@kernel(inline=True)
def _random_residue(odds: int, stream: int) -> int:
    return _reduced(mix(odds ^ mix(stream)) & PRIME)
