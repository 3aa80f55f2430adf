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
from dynamics.engines.cone.wiring import Wiring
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
INDEXED_ROW_BYTES, _PARTED_ROW_BYTES = 128, 44
_CHUNK = 1 << 15
_ROWS_IN_PART = 1 << 12  # so that grouping a part stays in the processor's cache
_PAIRS_IN_TASK = 1 << 17
_MAX_PARTS = 1 << 11
_WAVE = 32  # tasks between two checks of memory


class Overflow(Exception):
    """A join would give about `rows` rows, which is more than it was allowed."""

    def __init__(self, rows: float) -> None:
        self.rows = rows


class _Right(NamedTuple):
    """The right table, in runs of equal match key, which `slots` and `matches` look up.

    Attributes:
        starts: Where each run starts.
        columns: For each row, the place in `shares` of its share of the output key.
    """

    slots: Int32s
    matches: Int64s
    starts: Int32s
    columns: Int32s
    shares: Int64s
    masses: Masses


class _Left(NamedTuple):
    """The left rows that match, each chunk of them sorted into parts whose outputs cannot meet.

    Attributes:
        runs: The run of right rows that each row matches.
        bounds: Where each part of each chunk starts.
    """

    shares: Int64s
    runs: Int32s
    masses: Masses
    bounds: Int64s


class _Task(NamedTuple):
    """Some parts, and the most rows that their product may have."""

    first: int
    stop: int
    rows: int


class Indexed:
    """The right table of a join, made ready once for any number of left tables."""

    def __init__(self, table: Table, wiring: Wiring, ring: Ring, meter: JobMeter) -> None:
        self.table, self.wiring, self.nbytes = table, wiring, INDEXED_ROW_BYTES * len(table)
        meter.charge(2 * ROW_WORK * len(table))
        meter.reserve(self.nbytes)
        slots, matches, runs = group(remap(table.keys, wiring.right[0]) + wiring.offset)
        starts, order = sort_groups(runs, len(matches))
        _, shares, columns = group(remap(table.keys, wiring.right[1])[order])
        masses = table.masses.take(order, 0)
        self._rows = _Right(slots, matches, starts.astype(np.int32), columns, shares, masses)
        self._plain = ring == REAL and is_plain(masses)
        self._mantissas: _Right | None = None

    def rows_for(self, left: Table) -> _Right:
        """Return the rows, with only the two mantissas if both tables are plain floats."""
        if not (self._plain and is_plain(left.masses)):
            return self._rows
        self._mantissas = self._mantissas or self._rows._replace(
            masses=self._rows.masses[:, ::2].copy()
        )
        return self._mantissas


def join(left: Table, right: Indexed, most: float, ring: Ring, meter: JobMeter) -> Table:
    """Multiply the rows whose match keys agree, and sum the products by output key."""
    meter.charge(STEP + ROW_WORK * len(left))
    held, wiring = _PARTED_ROW_BYTES * len(left) + right.nbytes, right.wiring
    meter.reserve(held)
    indexed = right.rows_for(left)
    parted, pairs = _partition(left, wiring, indexed)
    total, width = int(pairs.sum()), len(indexed.shares)
    meter.expect(PAIR_WORK * total)

    def run(task: _Task) -> tuple[Int64s, Masses]:
        keys, sums = _multiply(parted, indexed, ring, task)
        if len(keys) > task.rows:
            raise Overflow(2 * most) if most < math.inf else OutOfBudget
        return collect(keys, sums, ring) if wiring.adds else (keys, sums)

    pieces: list[tuple[Int64s, Masses]] = []
    tasks, size, done = _tasks(pairs, max(_PAIRS_IN_TASK, width)), 0, 0
    while len(pieces) < len(tasks):
        wave = tasks[len(pieces) : len(pieces) + (_WAVE if pieces or total <= most else 2)]
        count = sum(task.rows for task in wave)
        meter.charge(PAIR_WORK * count)
        # A row is held twice: as it is summed, and as the pieces are gathered.
        room = max(int((meter.room - held) / (2 * ROW_BYTES) - size) // len(wave), 0)
        wave = [task._replace(rows=min(task.rows, room)) for task in wave]
        meter.reserve(held + 2 * ROW_BYTES * (size + sum(task.rows for task in wave)))
        pieces += parallel_map(run, wave)
        made = sum(len(keys) for keys, _ in pieces[-len(wave) :])
        meter.charge(ROW_WORK * made * (1 + wiring.adds))
        size, done = size + made, done + count
        if done < total and size * total > most * done:  # the parts are a fair sample
            raise Overflow(size * total / done)
    terms = min(len(left), len(right.table))
    return gather(pieces, left.slack + right.table.slack + (terms + 1) * EPSILON)


def _partition(left: Table, wiring: Wiring, right: _Right) -> tuple[_Left, Int64s]:
    """Sort the left rows into parts, and count the products of each part."""
    pieces, size = chunks(len(left), _CHUNK), len(left)
    expected = size * len(right.columns) // max(len(right.matches), 1)
    parts = min(
        1 << max(size // _ROWS_IN_PART, 2 * expected // _PAIRS_IN_TASK).bit_length(), _MAX_PARTS
    )
    bounds = np.zeros((len(pieces), parts + 1), np.int64)
    masses = np.empty((size, right.masses.shape[1]))
    parted = _Left(np.empty(size, np.int64), np.empty(size, np.int32), masses, bounds)

    def sort(chunk: int) -> Int64s:
        rows = slice(*pieces[chunk])
        bounds[chunk, 0] = rows.start
        return _sort_chunk(left.keys[rows], left.masses[rows], wiring, right, parted, chunk)

    return parted, sum(parallel_map(sort, range(len(pieces))), np.zeros(parts, np.int64))


def _tasks(pairs: Int64s, size: int) -> list[_Task]:
    """Cut the parts into runs. A run has at most as many rows as products."""
    tasks, first, total = [], 0, 0
    for part, count in enumerate(pairs.tolist(), 1):
        total += count
        if total >= size or part == len(pairs):
            tasks.append(_Task(first, part, total))
            first, total = part, 0
    return tasks


@kernel
def _sort_chunk(
    keys: Int64s, masses: Masses, wiring: Wiring, right: _Right, left: _Left, chunk: int
) -> Int64s:
    """Sort one chunk by part, dropping the rows that match nothing. Return each part's pairs."""
    slots, matches, starts = right.slots, right.matches, right.starts
    (new_shares, new_runs, new_masses, _), bounds = left, left.bounds[chunk]
    runs, shares = remap(keys, wiring.left[0]), remap(keys, wiring.left[1])
    pairs, places = np.zeros(len(bounds) - 1, np.int64), np.zeros(len(bounds) - 1, np.int64)
    parts = np.empty(len(keys), np.uint16)
    for row in range(len(keys)):
        runs[row] = run = slots[find_slot(slots, matches, runs[row])] - 1
        parts[row] = part = unsigned(
            (scramble(shares[row] & wiring.own_bits) >> 26) & (len(pairs) - 1)
        )
        if run >= 0:
            places[part] += 1
            pairs[part] += starts[unsigned(run + 1)] - starts[unsigned(run)]
    for part in range(len(pairs)):
        bounds[part + 1], places[part] = bounds[part] + places[part], bounds[part]
    for row in range(len(keys)):
        if runs[row] >= 0:
            place = unsigned(places[parts[row]])
            places[parts[row]] += 1
            new_shares[place], new_runs[place] = shares[row], runs[row]
            if new_masses.shape[1] == 2:
                new_masses[place, 0], new_masses[place, 1] = masses[row, 0], masses[row, 2]
            else:
                store(new_masses, wide(place), load(masses, row))
    return pairs


@kernel
def _multiply(left: _Left, right: _Right, ring: Ring, task: _Task) -> tuple[Int64s, Masses]:
    """Return the product of some parts, or stop soon after it has too many rows.

    Unsigned indices spare the hottest loops numba's test for negative ones.
    """
    _, _, starts, columns, column_shares, factors = right
    width, plain = len(column_shares), factors.shape[1] == 2
    capacity, size = min(task.rows, 2 * _PAIRS_IN_TASK) + width, wide(0)
    keys, sums = np.empty(capacity, np.int64), np.empty((capacity, 4))
    # One row of the product is summed by column. `touched` lists the columns that it has.
    totals, touched = np.zeros((width, factors.shape[1])), np.empty(width + 1, np.uint32)
    seen = np.zeros(width, np.bool_)
    for part in range(task.first, task.stop):
        shares, runs, masses = _grouped_part(left, part)
        count = unsigned(0)
        for k in range(len(shares)):
            run = unsigned(runs[k])
            others = range(unsigned(starts[run]), unsigned(starts[run + 1]))
            if plain:
                zero, one = masses[k, 0], masses[k, 1]
                for other in others:
                    touched[count] = column = unsigned(columns[other])
                    count, seen[column] = unsigned(count + (not seen[column])), True
                    totals[column, 0] += zero * factors[other, 0]
                    totals[column, 1] += one * factors[other, 1]
            else:
                mass = load(masses, k)
                for other in others:
                    term = times(mass, load(factors, wide(other)), ring)
                    touched[count] = column = unsigned(columns[other])
                    if seen[column]:
                        term = plus(load(totals, wide(column)), term, ring)
                    count, seen[column] = unsigned(count + (not seen[column])), True
                    store(totals, wide(column), term)
            if k + 1 < len(shares) and shares[k + 1] == shares[k]:
                continue
            if size + count > len(keys):
                keys, sums = _resized(keys, sums, size, min(4 * size, task.rows) + width)
            for place in range(count):
                column, row = touched[place], unsigned(size + place)
                keys[row], seen[column] = shares[k] + column_shares[column], False
                if plain:
                    sums[row, 0], sums[row, 2] = totals[column, 0], totals[column, 1]
                    sums[row, 1] = sums[row, 3] = totals[column, 0] = totals[column, 1] = 0.0
                else:
                    store(sums, wide(row), load(totals, wide(column)))
            size, count = size + count, unsigned(0)
            if size > task.rows:
                return keys[:size], sums[:size]
    return keys[:size], sums[:size]


@kernel
def _grouped_part(left: _Left, part: int) -> tuple[Int64s, Int32s, Masses]:
    """Gather a part from all chunks, with equal shares side by side."""
    all_shares, all_runs, all_masses, bounds = left
    size, width = wide(0), all_masses.shape[1]
    for chunk in range(len(bounds)):
        size += bounds[chunk, part + 1] - bounds[chunk, part]
    slots = np.zeros(4 << int(math.log2(size + 1)), np.int32)
    distinct, groups = np.empty(size + 1, np.int64), np.empty(size, np.uint32)
    places, count, k = np.zeros(size + 1, np.uint32), 0, 0
    for chunk in range(len(bounds)):
        for row in range(unsigned(bounds[chunk, part]), unsigned(bounds[chunk, part + 1])):
            distinct[count] = all_shares[row]
            slot = unsigned(find_slot(slots, distinct, all_shares[row]))
            count += slots[slot] == 0
            slots[slot] = number = slots[slot] if slots[slot] else count
            groups[k], k = number - 1, k + 1
            places[unsigned(number)] += 1
    for number in range(count):
        places[number + 1] += places[number]
    shares, runs = np.empty(size, np.int64), np.empty(size, np.int32)
    masses, k = np.empty((size, width)), 0
    for chunk in range(len(bounds)):
        for row in range(unsigned(bounds[chunk, part]), unsigned(bounds[chunk, part + 1])):
            place = places[groups[k]]
            places[groups[k]], k = place + 1, k + 1
            shares[place], runs[place] = all_shares[row], all_runs[row]
            masses[place, 0], masses[place, 1] = all_masses[row, 0], all_masses[row, 1]
            if width == 4:
                masses[place, 2], masses[place, 3] = all_masses[row, 2], all_masses[row, 3]
    return shares, runs, masses


@kernel
def _resized(keys: Int64s, sums: Masses, size: int, capacity: int) -> tuple[Int64s, Masses]:
    new_keys, new_sums = np.empty(capacity, np.int64), np.empty((capacity, 4))
    for row in range(size):
        new_keys[row] = keys[row]
        store(new_sums, row, load(sums, row))
    return new_keys, new_sums
