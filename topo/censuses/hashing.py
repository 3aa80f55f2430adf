"""Hashes that tell balls apart. Nothing is ever merged because of one."""

import numpy as np

from topo.graph import Graph
from topo.runtime import kernel
from topo.runtime.arrays import Array, Int32s, Int64s, Rows, unsigned, wide
from topo.runtime.bits import mix
from topo.runtime.hashing import find_slot, new_slots


def first_equal(keys: Array) -> Int32s:
    """Return for each key the first position that holds an equal one."""
    first = np.empty(len(keys), np.int32)
    _first_equal(keys.astype(np.int64), new_slots(len(keys)), first)
    return first


def neighbor_sums(rows: Rows, marks: Array) -> Int64s:
    """Sum the hashed marks of those whom each vertex observes."""
    sums = np.empty(len(marks), np.int64)
    _neighbor_sums(rows, _mixed(marks.astype(np.int64)), sums)
    return sums


def combined(first: Array, second: Array) -> Int64s:
    """Hash two keys into one."""
    return first.astype(np.int64) * 0x2545F4914F6CDD1D + second


def refined_colors(graph: Graph, colors: Array) -> Int64s:
    """Take one step of colour refinement. After r steps, isomorphic r-balls have equal colours."""
    return combined(
        neighbor_sums((graph.indptr, graph.indices), colors), _mixed(colors.astype(np.int64))
    )


def find_twins(forward: Rows, backward: Rows, colors: Int32s, mask: int) -> Int32s:
    """Give each vertex an earlier one with which it can swap places, or else itself."""
    n = len(colors)
    numbers = np.arange(n, dtype=np.int32)
    around = neighbor_sums(forward, numbers)
    around = combined(around, around if backward is forward else neighbor_sums(backward, numbers))
    itself = _mixed(numbers.astype(np.int64))
    found = numbers.copy()
    for keys in (around, around + combined(itself, itself)):
        _confirm_twins(forward, backward, colors, first_equal(combined(keys, colors) & mask), found)
    return found


@kernel
def _mixed(values: Int64s) -> Int64s:
    for k in range(len(values)):
        values[k] = mix(values[k])
    return values


@kernel(borrows=True)
def _first_equal(keys: Int64s, slots: Int32s, first: Int32s) -> None:
    for k in range(len(keys)):
        slot = find_slot(slots, keys, keys[k])
        if not slots[slot]:
            slots[slot] = k + 1
        first[k] = slots[slot] - 1


@kernel
def _neighbor_sums(rows: Rows, marks: Int64s, sums: Int64s) -> None:
    indptr, indices = rows
    for u in range(len(marks)):
        total = 0
        for arc in range(indptr[u], indptr[u + 1]):
            total += marks[unsigned(indices[np.uint64(arc)])]
        sums[u] = total


@kernel
def _confirm_twins(
    forward: Rows, backward: Rows, colors: Int32s, candidates: Int32s, found: Int32s
) -> None:
    for u in range(len(colors)):
        v = wide(candidates[u])
        if (
            v != u
            and colors[u] == colors[v]
            and _can_swap(forward, u, v)
            and _can_swap(backward, u, v)
        ):
            found[u] = v


@kernel
def _can_swap(rows: Rows, u: int, v: int) -> bool:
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
