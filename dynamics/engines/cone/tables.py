"""Sparse tables of masses, and the grouping of their rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from dynamics.numerics import masses
from dynamics.numerics.masses import Masses, Ring, load, plus, store
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Floats, Int32s, Int64s, wide
from topo.runtime.hashing import group

KEY_BITS = 62
MAX_ROUNDS = KEY_BITS // 2 + 1  # a key holds the history of the root and of one neighbour
ROW_BYTES = 40
ROW_WORK = 2.5  # for a row that enters or leaves an operation
_COPIED_ROWS = 1 << 16  # by one thread at a time


@dataclass(eq=False)
class Table:
    """A mass for each key, which packs actions and counts into bits. Absent keys have mass 0.

    Attributes:
        slack: A bound on the relative rounding error of each real mass.
    """

    keys: Int64s
    masses: Masses
    slack: float

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return ROW_BYTES * len(self.keys)

    @cached_property
    def logs(self) -> Floats:
        return masses.to_logs(self.masses)

    def with_mirror(self, bits: int) -> "Table":
        """Append the rows in which every action and the state are reversed. Order is kept."""
        size = len(self)
        both = np.empty((2 * size, 4))
        both[:size] = self.masses
        both[size:, :2], both[size:, 2:] = self.masses[::-1, 2:], self.masses[::-1, :2]
        keys = np.concatenate([self.keys, (1 << bits) - 1 - self.keys[::-1]])
        return Table(keys, both, self.slack)


def gather(pieces: list[tuple[Int64s, Masses]], slack: float) -> Table:
    if len(pieces) == 1:
        return Table(*pieces[0], slack)
    keys, sums = zip(*pieces, strict=True)
    ends = [0, *accumulate(map(len, keys))]
    if ends[-1] < 2 * _COPIED_ROWS:
        return Table(np.concatenate(keys), np.concatenate(sums), slack)
    table = Table(np.empty(ends[-1], np.int64), np.empty((ends[-1], 4)), slack)

    def copy(run: tuple[int, int]) -> None:
        part, rows = slice(*run), slice(ends[run[0]], ends[run[1]])
        np.concatenate(keys[part], out=table.keys[rows])
        np.concatenate(sums[part], out=table.masses[rows])

    parallel_map(copy, chunks(len(pieces), 1 + len(pieces) * _COPIED_ROWS // ends[-1]))
    return table


def collect(keys: Int64s, terms: Masses, ring: Ring) -> tuple[Int64s, Masses]:
    """Sum the rows that share a key."""
    _, distinct, groups = group(keys)
    return distinct.copy(), _sum_groups(terms, groups, len(distinct), ring)


def ranges(starts: Int64s, stops: Int64s) -> tuple[Int64s, Int64s]:
    """Lay ranges end to end: which range each entry is from, and the entry."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (stops - np.cumsum(lengths))[which]


@kernel
def remap(keys: Int64s, wires: Int64s) -> Int64s:
    """Return, for each key, the sum of the wires of its set bits."""
    mapped = np.zeros(len(keys), np.int64)
    sums = np.zeros(256, np.int64)
    for low in range(0, len(wires), 8):
        for bit in range(min(8, len(wires) - low)):
            for byte in range(1 << bit):
                sums[byte + (1 << bit)] = sums[byte] + wires[low + bit]
        for row in range(len(keys)):
            mapped[row] += sums[(keys[row] >> low) & 255]
    return mapped


@kernel
def sort_groups(groups: Int32s, count: int) -> tuple[Int64s, Int32s]:
    """Return where each group starts, and the rows in order of group."""
    starts, order = np.zeros(count + 2, np.int64), np.empty(len(groups), np.int32)
    for number in groups:
        starts[number + 2] += 1
    for number in range(count):
        starts[number + 2] += starts[number + 1]
    for row in range(len(groups)):
        order[starts[groups[row] + 1]] = row
        starts[groups[row] + 1] += 1
    return starts[: count + 1], order


@kernel
def _sum_groups(terms: Masses, groups: Int32s, count: int, ring: Ring) -> Masses:
    sums, seen = np.empty((count, 4)), 0
    for row in range(len(groups)):
        mass, number = load(terms, row), wide(groups[row])
        store(sums, number, mass if number == seen else plus(load(sums, number), mass, ring))
        seen += number == seen
    return sums
