"""The product of two tables, as a sparse matrix product by Gustavson's method.

Left rows with the same share of the output key make one row of the product, and the distinct
shares of the right table are its columns.
"""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.tables import (
    ROW_BYTES,
    ROW_WORK,
    Table,
    collect,
    gather,
    remap,
    sort_groups,
)
from dynamics.numerics.masses import (
    EPSILON,
    REAL,
    Masses,
    Ring,
    is_plain,
    load,
    plus,
    store,
    times,
)
from dynamics.query.budget import OutOfBudget
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Int32s, Int64s, unsigned, wide
from topo.runtime.hashing import find_slot, group, scramble

PAIR_WORK = 0.15  # for one product of two rows
_CHUNK = 1 << 16
_ROWS_IN_PART = 1 << 11  # so that grouping a part stays in the processor's cache
_PAIRS_IN_TASK = 1 << 18
_MAX_PARTS = 1 << 11
_WAVE = 16  # tasks between two checks of memory


class Wiring(NamedTuple):
    """How a join reads keys. Each array gives what every bit of a key adds to a new key.

    Attributes:
        left: Three rows for the left table: its match key, its share of the output key, and the
            bits of that share which the right table cannot alter.
        right: The first two of those for the right table.
        offset: Added to the right match key.
        adds: Whether both tables add to some count, so that different shares may have one sum.
    """

    left: Int64s
    right: Int64s
    offset: int
    adds: bool


class Overflow(Exception):
    """A join would give about `rows` rows, which is more than it was allowed."""

    def __init__(self, rows: float) -> None:
        self.rows = rows


class _Right(NamedTuple):
    """The right table, in runs of equal match key, which `slots` and `matches` look up.

    Where both tables are plain floats, `masses` holds only the two mantissas.
    """

    slots: Int32s
    matches: Int64s
    starts: Int64s
    columns: Int32s
    shares: Int64s
    masses: Masses


class _Left(NamedTuple):
    """The left table, each chunk of it dealt into parts whose outputs cannot meet.

    Attributes:
        rows: The row of the table, and its run of right rows.
        bounds: Where each part of each chunk starts.
    """

    shares: Int64s
    rows: Int32s
    bounds: Int64s
    masses: Masses


def join(
    left: Table, right: Table, wiring: Wiring, most: float, ring: Ring, meter: JobMeter
) -> Table:
    """Multiply the rows whose match keys agree, and sum the products by output key."""
    meter.charge(STEP + ROW_WORK * (len(left) + 2 * len(right)))
    held = 16 * len(left) + 128 * len(right)
    meter.reserve(held)
    indexed = _index(right, wiring)
    dealt, pairs = _partition(left, wiring, indexed)
    total, width = int(pairs.sum()), len(indexed.shares)
    meter.expect(PAIR_WORK * total)
    if total > 8 * len(left) and ring == REAL and is_plain(left.masses) and is_plain(right.masses):
        indexed = indexed._replace(masses=indexed.masses[:, ::2].copy())

    def run(task: tuple[int, int, int]) -> tuple[Int64s, Masses]:
        keys, sums = _multiply(dealt, indexed, ring, *task)
        if len(keys) > task[2]:
            raise Overflow(2 * most) if most < math.inf else OutOfBudget
        return collect(keys, sums, ring) if wiring.adds else (keys, sums)

    pieces: list[tuple[Int64s, Masses]] = []
    tasks, size, done = _tasks(pairs, max(_PAIRS_IN_TASK, width)), 0, 0
    while len(pieces) < len(tasks):
        wave = tasks[len(pieces) : len(pieces) + (_WAVE if pieces or total <= most else 2)]
        count = sum(task[2] for task in wave)
        meter.charge(PAIR_WORK * count)
        # A row is held twice: as it is summed, and as the pieces are gathered.
        room = max(int((meter.room - held) / (2 * ROW_BYTES) - size) // len(wave), 0)
        wave = [(first, last, min(products, room)) for first, last, products in wave]
        meter.reserve(held + 2 * ROW_BYTES * (size + sum(task[2] for task in wave)))
        pieces += parallel_map(run, wave)
        made = sum(len(keys) for keys, _ in pieces[-len(wave) :])
        meter.charge(ROW_WORK * made * (1 + wiring.adds))
        size, done = size + made, done + count
        if done < total and size * total > most * done:  # the parts are a fair sample
            raise Overflow(size * total / done)
    terms = min(len(left), len(right))
    return gather(pieces, left.slack + right.slack + (terms + 1) * EPSILON)


def _index(right: Table, wiring: Wiring) -> _Right:
    slots, matches, runs = group(remap(right.keys, wiring.right[0]) + wiring.offset)
    starts, order = sort_groups(runs, len(matches))
    _, shares, columns = group(remap(right.keys, wiring.right[1])[order])
    return _Right(slots, matches, starts, columns, shares, right.masses.take(order, 0))


def _partition(left: Table, wiring: Wiring, right: _Right) -> tuple[_Left, Int64s]:
    """Deal the left rows, and count the products of each part."""
    pieces, size = chunks(len(left), _CHUNK), len(left)
    expected = size * len(right.columns) // max(len(right.matches), 1)
    parts = min(
        1 << max(size // _ROWS_IN_PART, 2 * expected // _PAIRS_IN_TASK).bit_length(), _MAX_PARTS
    )
    bounds = np.zeros((len(pieces), parts + 1), np.int64)
    dealt = _Left(np.empty(size, np.int64), np.empty((size, 2), np.int32), bounds, left.masses)

    def deal(k: int) -> Int64s:
        start, stop = pieces[k]
        return _deal(left.keys[start:stop], start, wiring.left, right, dealt, bounds[k])

    return dealt, sum(parallel_map(deal, range(len(pieces))), np.zeros(parts, np.int64))


def _tasks(pairs: Int64s, size: int) -> list[tuple[int, int, int]]:
    """Cut the parts into runs, each with its number of products."""
    tasks, first, total = [], 0, 0
    for part, count in enumerate(pairs.tolist(), 1):
        total += count
        if total >= size or part == len(pairs):
            tasks.append((first, part, total))
            first, total = part, 0
    return tasks


@kernel
def _deal(
    keys: Int64s, offset: int, wires: Int64s, right: _Right, left: _Left, bounds: Int64s
) -> Int64s:
    """Sort one chunk by part, dropping the rows that match nothing. Return each part's pairs."""
    slots, matches, starts, shares, rows = (
        right.slots,
        right.matches,
        right.starts,
        left.shares,
        left.rows,
    )
    runs, share, parts = remap(keys, wires[0]), remap(keys, wires[1]), remap(keys, wires[2])
    pairs, places = np.zeros(len(bounds) - 1, np.int64), np.zeros(len(bounds) - 1, np.int64)
    for row in range(len(keys)):
        runs[row] = run = slots[find_slot(slots, matches, runs[row])] - 1
        if run >= 0:
            parts[row] = part = (scramble(parts[row]) >> 26) & (len(pairs) - 1)
            bounds[part + 1] += 1
            pairs[part] += starts[run + 1] - starts[run]
    bounds[0] = offset
    for part in range(len(pairs)):
        places[part] = bounds[part]
        bounds[part + 1] += bounds[part]
    for row in range(len(keys)):
        if runs[row] >= 0:
            place = places[parts[row]]
            places[parts[row]] += 1
            shares[place], rows[place, 0], rows[place, 1] = share[row], offset + row, runs[row]
    return pairs


@kernel
def _multiply(
    left: _Left, right: _Right, ring: Ring, first: int, last: int, most: int
) -> tuple[Int64s, Masses]:
    """Return the product of some parts, or stop soon after it has `most` rows."""
    _, _, starts, columns, column_shares, factors = right
    capacity, plain = min(most, _PAIRS_IN_TASK) + len(column_shares), factors.shape[1] == 2
    keys, sums = np.empty(capacity, np.int64), np.empty((capacity, 4))
    places, size = np.zeros(len(column_shares), np.int32), wide(0)  # 1 + each column's latest row
    for part in range(first, last):
        shares, runs, masses = _part(left, part)
        _, distinct, groups = group(shares)
        group_starts, order = sort_groups(groups, len(distinct))
        for number in range(len(distinct)):
            if size > most:
                return keys[:size], sums[:size]
            if size + len(places) > len(keys):
                keys, sums = _resized(keys, sums, size, min(4 * size, most) + len(places))
            base = size
            for k in range(group_starts[number], group_starts[number + 1]):
                mass, run = load(masses, wide(order[k])), runs[order[k]]
                # Unsigned indices spare the hottest loop numba's test for negative ones.
                for other in range(unsigned(starts[run]), unsigned(starts[run + 1])):
                    column = unsigned(columns[other])
                    place = unsigned(places[column] - 1)
                    if plain:
                        term = mass[0] * factors[other, 0], 0.0, mass[2] * factors[other, 1], 0.0
                    else:
                        term = times(mass, load(factors, wide(other)), ring)
                    if places[column] <= base:
                        keys[size], places[column] = (
                            distinct[number] + column_shares[column],
                            size + 1,
                        )
                        store(sums, size, term)
                        size += 1
                    elif plain:
                        sums[place, 0] += term[0]
                        sums[place, 2] += term[2]
                    else:
                        store(sums, wide(place), plus(load(sums, wide(place)), term, ring))
    return _resized(keys, sums, size, size)


@kernel
def _part(left: _Left, part: int) -> tuple[Int64s, Int32s, Masses]:
    """Gather a part from all chunks: its shares, runs of right rows, and masses."""
    all_shares, rows, bounds, all_masses = left
    size = wide(0)
    for chunk in range(len(bounds)):
        size += bounds[chunk, part + 1] - bounds[chunk, part]
    shares, runs, masses = np.empty(size, np.int64), np.empty(size, np.int32), np.empty((size, 4))
    size = wide(0)
    for chunk in range(len(bounds)):
        for k in range(bounds[chunk, part], bounds[chunk, part + 1]):
            shares[size], runs[size] = all_shares[k], rows[k, 1]
            store(masses, size, load(all_masses, wide(rows[k, 0])))
            size += 1
    return shares, runs, masses


@kernel
def _resized(keys: Int64s, sums: Masses, size: int, capacity: int) -> tuple[Int64s, Masses]:
    new_keys, new_sums = np.empty(capacity, np.int64), np.empty((capacity, 4))
    for row in range(size):
        new_keys[row] = keys[row]
        store(new_sums, row, load(sums, row))
    return new_keys, new_sums
