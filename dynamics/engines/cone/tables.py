"""Sparse tables of masses, and the one operation on them: multiply two and sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cone import masses
from dynamics.engines.cone.masses import Floats, Integers, Masses, Ring, load, plus, store, times
from dynamics.engines.cone.meter import STEP, Meter, Refused
from topo.runtime import chunks, kernel, parallel_map

KEY_BITS = 62
ROW_BYTES = 40
ROW_WORK, PAIR_WORK = 2.5, 0.6  # for a row that enters or leaves a join, and for a product
_CHUNK = 1 << 16
_PAIRS_IN_PART = 1 << 13  # so that the sums of a part stay in the processor's cache
_PAIRS_IN_TASK = 1 << 18
_MAX_PARTS = 1 << 12
_WAVE = 16  # tasks between two checks of memory
_MIX = 0x2545F4914F6CDD1D

Indices = NDArray[np.int32]


@dataclass(eq=False)
class Table:
    """A mass for each key, which packs actions and counts into bits. Absent keys have mass 0.

    Attributes:
        slack: A bound on the relative rounding error of each real mass.
    """

    keys: Integers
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


class Wiring(NamedTuple):
    """How a join reads keys. Each array gives what every bit of a key adds to a new key.

    Attributes:
        left: Three rows for the left table: its match key, its share of the output key, and the
            bits of that share which the right table cannot alter.
        right: The first two of those for the right table.
        offset: Added to the right match key.
        bits: The width of the output key.
    """

    left: Integers
    right: Integers
    offset: int
    bits: int


def join(left: Table, right: Table, wiring: Wiring, ring: Ring, meter: Meter) -> Table:
    """Multiply the rows whose match keys agree, and sum the products by output key."""
    meter.charge(STEP + ROW_WORK * (len(left) + len(right)))
    held = left.nbytes + right.nbytes + 16 * len(left) + 96 * len(right)
    meter.reserve(held)
    index = _index(remap(right.keys, wiring.right[0]) + wiring.offset)
    _, matches, starts, order = index
    right_keys, right_masses = (
        remap(right.keys, wiring.right[1])[order],
        right.masses.take(order, 0),
    )
    expected = len(left) * len(right) // max(len(matches), 1)
    parts = min(1 << (expected // _PAIRS_IN_PART).bit_length(), _MAX_PARTS)
    shares, rows, bounds, pairs = _partition(left.keys, wiring.left, index, parts)
    meter.charge(PAIR_WORK * int(pairs.sum()))

    def run(task: tuple[int, int, int]) -> tuple[Integers, Masses]:
        first, last, capacity = task
        keys, sums = np.empty(capacity, np.int64), np.empty((capacity, 4))
        size = _accumulate(
            shares, rows, bounds, first, last, left.masses,
            starts, right_keys, right_masses, ring, keys, sums,
        )  # fmt: skip
        if size < 0:
            raise Refused
        return (keys, sums) if size == capacity else (keys[:size].copy(), sums[:size].copy())

    tasks, pieces = _tasks(pairs, 1 << wiring.bits), []
    for start, stop in chunks(len(tasks), _WAVE):
        # A row is held twice: as it is summed, and as the pieces are gathered.
        room = int(meter.room - held) // (2 * ROW_BYTES * (stop - start))
        wave = [(first, last, min(most, room)) for first, last, most in tasks[start:stop]]
        meter.reserve(held + 2 * ROW_BYTES * sum(task[2] for task in wave))
        pieces += parallel_map(run, wave)
        size = sum(len(keys) for keys, _ in pieces[start:])
        held += 2 * ROW_BYTES * size
        meter.charge(ROW_WORK * size)
    terms = min(len(left), len(right))
    return gather(pieces, left.slack + right.slack + (terms + 1) * masses.EPSILON)


def gather(pieces: list[tuple[Integers, Masses]], slack: float) -> Table:
    if len(pieces) == 1:
        return Table(*pieces[0], slack)
    keys, sums = zip(*pieces, strict=True)
    return Table(np.concatenate(keys), np.concatenate(sums), slack)


def collect(keys: Integers, terms: Masses, ring: Ring) -> tuple[Integers, Masses]:
    """Sum the rows that share a key."""
    _, distinct, starts, order = _index(keys)
    return distinct, _sum_runs(terms, starts, order, ring)


def distinct_keys(keys: Integers) -> tuple[Integers, Integers]:
    """Return the distinct keys, and each key's place among them."""
    _, distinct, starts, order = _index(keys)
    places = np.empty(len(keys), np.int64)
    places[order] = np.repeat(np.arange(len(distinct)), starts[1:] - starts[:-1])
    return distinct, places


def _partition(
    keys: Integers, wires: Integers, index: tuple[Indices, Integers, Integers, Indices], parts: int
) -> tuple[Integers, Indices, Integers, Integers]:
    """Deal the left rows into parts whose outputs cannot meet, within each chunk of rows."""
    pieces = chunks(len(keys), _CHUNK)
    shares, rows = np.empty(len(keys), np.int64), np.empty((len(keys), 2), np.int32)
    bounds = np.zeros((len(pieces), parts + 1), np.int64)

    def deal(k: int) -> Integers:
        start, stop = pieces[k]
        return _deal(keys[start:stop], start, wires, *index[:3], shares, rows, bounds[k])

    pairs = sum(parallel_map(deal, range(len(pieces))), np.zeros(parts, np.int64))
    return shares, rows, bounds, pairs


def _tasks(pairs: Integers, most: int) -> list[tuple[int, int, int]]:
    """Cut the parts into runs, each with a bound on the rows that it gives."""
    tasks, first, total = [], 0, 0
    for part, count in enumerate(pairs.tolist(), 1):
        total += count
        if total >= _PAIRS_IN_TASK or part == len(pairs):
            tasks.append((first, part, min(total, most)))
            first, total = part, 0
    return tasks


@kernel
def remap(keys: Integers, wires: Integers) -> Integers:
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
def _scramble(key: int) -> int:
    key *= _MIX
    return ((key ^ (key >> 32)) * _MIX) >> 24


@kernel
def _slot(slots: Indices, keys: Integers, key: int) -> int:
    """Return the slot of a hash table that holds 1 + the key's row, or else is free for it."""
    mask = len(slots) - 1
    slot = _scramble(key) & mask
    while slots[slot] and keys[slots[slot] - 1] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _rehash(keys: Integers, first: int, last: int, size: int) -> Indices:
    slots = np.zeros(size, np.int32)
    for row in range(first, last):
        slots[_slot(slots, keys, keys[row])] = row + 1
    return slots


@kernel
def _index(keys: Integers) -> tuple[Indices, Integers, Integers, Indices]:
    """Group rows by key: a hash table, the distinct keys, each one's start, and the rows."""
    slots, distinct = np.zeros(64, np.int32), np.empty(len(keys), np.int64)
    groups, order = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    count = np.int64(0)
    for row in range(len(keys)):
        slot = _slot(slots, distinct, keys[row])
        if not slots[slot]:
            distinct[count] = keys[row]
            count += 1
            slots[slot] = count
        groups[row] = slots[slot]
        if 3 * count > len(slots):
            slots = _rehash(distinct, count * 0, count, 4 * len(slots))
    starts = np.zeros(count + 2, np.int64)
    for group in groups:
        starts[group + 1] += 1
    for group in range(count + 1):
        starts[group + 1] += starts[group]
    for row in range(len(keys)):
        order[starts[groups[row]]] = row
        starts[groups[row]] += 1
    return slots, distinct[:count].copy(), starts[: count + 1], order


@kernel
def _sum_runs(terms: Masses, starts: Integers, order: Indices, ring: Ring) -> Masses:
    sums = np.empty((len(starts) - 1, 4))
    for group in range(len(sums)):
        total = load(terms, np.int64(order[starts[group]]))
        for k in range(starts[group] + 1, starts[group + 1]):
            total = plus(total, load(terms, np.int64(order[k])), ring)
        store(sums, group, total)
    return sums


@kernel
def _deal(
    keys: Integers, offset: int, wires: Integers, slots: Indices, matches: Integers,
    starts: Integers, shares: Integers, rows: Indices, bounds: Integers,
) -> Integers:  # fmt: skip
    """Sort one chunk by part, dropping the rows that match nothing. Return each part's pairs."""
    groups, share, parts = remap(keys, wires[0]), remap(keys, wires[1]), remap(keys, wires[2])
    pairs, places = np.zeros(len(bounds) - 1, np.int64), np.zeros(len(bounds) - 1, np.int64)
    for row in range(len(keys)):
        groups[row] = group = slots[_slot(slots, matches, groups[row])] - 1
        if group >= 0:
            parts[row] = part = (_scramble(parts[row]) >> 26) & (len(pairs) - 1)
            bounds[part + 1] += 1
            pairs[part] += starts[group + 1] - starts[group]
    bounds[0] = offset
    for part in range(len(pairs)):
        places[part] = bounds[part]
        bounds[part + 1] += bounds[part]
    for row in range(len(keys)):
        if groups[row] >= 0:
            place = places[parts[row]]
            places[parts[row]] += 1
            shares[place], rows[place, 0], rows[place, 1] = share[row], offset + row, groups[row]
    return pairs


@kernel
def _accumulate(
    shares: Integers, rows: Indices, bounds: Integers, first: int, last: int, left: Masses,
    starts: Integers, right_keys: Integers, right: Masses, ring: Ring, keys: Integers, sums: Masses,
) -> int:  # fmt: skip
    """Sum the products of some parts into `keys` and `sums`. Return their number, or −1."""
    size, width = np.int64(0), 256
    for part in range(first, last):
        slots, base = np.zeros(width, np.int32), size
        for chunk in range(len(bounds)):
            for k in range(bounds[chunk, part], bounds[chunk, part + 1]):
                mass, group = load(left, np.int64(rows[k, 0])), rows[k, 1]
                while 3 * (size - base + starts[group + 1] - starts[group]) > width:
                    width *= 2
                if width > len(slots):
                    slots = _rehash(keys, base, size, width)
                for other in range(starts[group], starts[group + 1]):
                    key, product = (
                        shares[k] + right_keys[other],
                        times(mass, load(right, other), ring),
                    )
                    slot = _slot(slots, keys, key)
                    row = np.int64(slots[slot]) - 1
                    if row >= 0:
                        store(sums, row, plus(load(sums, row), product, ring))
                    elif size == len(keys):
                        return -1
                    else:
                        keys[size], slots[slot] = key, size + 1
                        store(sums, size, product)
                        size += 1
    return size
