"""Hashes that tell balls apart. Nothing is ever merged because of one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel

Hashes = NDArray[np.int64]
Numbers = NDArray[np.int32]
Rows = tuple[NDArray[np.int64], NDArray[np.uint32]]

wide: Any = np.int64  # numba would compile a callee again for each literal and each integer width


@kernel
def mix(value: int) -> int:
    """Scramble 64 bits, by the SplitMix64 generator's step."""
    x = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: int = wide(x ^ (x >> np.uint64(31)))
    return mixed


def first_equal(keys: NDArray[np.integer[Any]]) -> Numbers:
    """Return for each key the first position that holds an equal one."""
    first = np.empty(len(keys), np.int32)
    table = np.full(2 << len(keys).bit_length(), -1, np.int32)
    _first_equal(keys.astype(np.int64), table, first)
    return first


def spread(rows: Rows, marks: NDArray[np.integer[Any]]) -> Hashes:
    """Sum the hashed marks of those whom each vertex observes."""
    sums = np.empty(len(marks), np.int64)
    _spread(rows, _mixed(marks.astype(np.int64)), sums)
    return sums


def combined(first: NDArray[np.integer[Any]], second: NDArray[np.integer[Any]]) -> Hashes:
    """Hash two keys into one."""
    return first.astype(np.int64) * 0x2545F4914F6CDD1D + second


def find_twins(forward: Rows, backward: Rows, colors: Numbers, mask: int) -> Numbers:
    """Give each vertex an earlier one with which it can swap places, or else itself."""
    n = len(colors)
    numbers = np.arange(n, dtype=np.int32)
    around = spread(forward, numbers)
    around = combined(around, around if backward is forward else spread(backward, numbers))
    itself = _mixed(numbers.astype(np.int64))
    found = numbers.copy()
    for keys in (around, around + combined(itself, itself)):
        _confirm_twins(forward, backward, colors, first_equal(combined(keys, colors) & mask), found)
    return found


@kernel
def _mixed(values: Hashes) -> Hashes:
    for k in range(len(values)):
        values[k] = mix(values[k])
    return values


@kernel
def _first_equal(keys: Hashes, table: Numbers, first: Numbers) -> None:
    last = len(table) - 1
    for k in range(len(keys)):
        slot = mix(keys[k]) & last
        while table[slot] >= 0 and keys[table[slot]] != keys[k]:
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot] = k
        first[k] = table[slot]


@kernel
def _spread(rows: Rows, marks: Hashes, sums: Hashes) -> None:
    indptr, indices = rows
    for u in range(len(marks)):
        total = 0
        for arc in range(indptr[u], indptr[u + 1]):
            total += marks[indices[arc]]
        sums[u] = total


@kernel
def _confirm_twins(
    forward: Rows, backward: Rows, colors: Numbers, candidates: Numbers, found: Numbers
) -> None:
    for u in range(len(colors)):
        v = wide(candidates[u])
        if v != u and colors[u] == colors[v] and _swap(forward, u, v) and _swap(backward, u, v):
            found[u] = v


@kernel
def _swap(rows: Rows, u: int, v: int) -> bool:
    """Tell whether exchanging u and v turns the row of one into that of the other."""
    indptr, indices = rows
    if indptr[u + 1] - indptr[u] != indptr[v + 1] - indptr[v]:
        return False
    ours, theirs, balance = indptr[u], indptr[v], 0
    while ours < indptr[u + 1] or theirs < indptr[v + 1]:
        if ours < indptr[u + 1] and indices[ours] == v:
            ours, balance = ours + 1, balance + 1
        elif theirs < indptr[v + 1] and indices[theirs] == u:
            theirs, balance = theirs + 1, balance - 1
        elif ours < indptr[u + 1] and theirs < indptr[v + 1] and indices[ours] == indices[theirs]:
            ours, theirs = ours + 1, theirs + 1
        else:
            return False
    return balance == 0
