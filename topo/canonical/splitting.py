"""Cut an equitably coloured graph into independent parts, and put their labellings together.

Between two cells, all arcs say as little as none, so each pair of cells keeps the sparser of its
arcs and their complement. The components of what is left can be labelled apart, and two that come
out the same can be swapped. A component is again equitable, with smaller cells, so the cut
repeats. It dissolves stars, trees, cliques, windmills and multipartite graphs entirely. A part
of several vertices that cannot be cut is a *piece*, which needs a search.

The parts form a tree. Part k holds `order[lows[k]:highs[k]]`, and its children are the parts from
`firsts[k]` up to `firsts[k + 1]`. Those three arrays are the rows of `parts`.
"""

import numpy as np

from topo.canonical.primitives import (
    LOW,
    Ints,
    Longs,
    find,
    join,
    sort_by_high_half,
)
from topo.runtime import kernel

_ABOVE_CELLS = 1 << 30


@kernel
def split(
    indptr: Ints, indices: Ints, order: Ints, place: Ints, cell: Ints
) -> tuple[Ints, Ints, Ints]:
    """Rearrange `order` part by part. Return the parts, the pieces' records and their ends."""
    n = len(order)
    parts = np.empty((3, 2 * n + 2), np.int32)
    lows, highs, firsts = parts[0], parts[1], parts[2]
    records, ends = np.empty(3 * n + len(indices), np.int32), np.zeros(n // 2 + 1, np.int32)
    parent, work = np.empty(n, np.int32), np.empty((4, n), np.int32)
    for v in range(n):
        work[2, v], work[3, v] = 0, -1
    lows[0], highs[0] = 0, n
    part, count, pieces = 0, 1, 0
    while part < count:
        low, high, firsts[part] = lows[part], highs[part], count
        if high - low > 1:
            if _connect(indptr, indices, order, place, cell, low, high, parent, work) > 1:
                count = _regroup(order, place, low, high, parent, work, parts, count)
            else:
                ends[pieces + 1] = record(
                    indptr, indices, cell, order, place, low, high, records, ends[pieces]
                )
                pieces += 1
        part += 1
    firsts[count], lows[count] = count, -1
    return parts, records[: ends[pieces]], ends[: pieces + 1]


@kernel(borrows=True)
def _connect(
    indptr: Ints,
    indices: Ints,
    order: Ints,
    place: Ints,
    cell: Ints,
    low: int,
    high: int,
    parent: Ints,
    work: Ints,
) -> int:
    """Find the components of a part, which is in cell order, and count them."""
    begins, sizes, tally, seen_by = work[0], work[1], work[2], work[3]
    for k in range(low, high):
        v = parent[order[k]] = order[k]
        if k == low or cell[v] != cell[order[k - 1]]:
            begins[cell[v]], sizes[cell[v]] = k, 0
        sizes[cell[v]] += 1
    for k in range(low, high):
        v = order[k]
        if sizes[cell[v]] == 1:
            continue
        for arc in range(indptr[v], indptr[v + 1]):
            w = indices[arc]
            if low <= place[w] < high:
                tally[cell[w]] += 1
                seen_by[w] = v
        for arc in range(indptr[v], indptr[v + 1]):
            w = indices[arc]
            if low <= place[w] < high and tally[cell[w]]:
                c = cell[w]
                if 2 * tally[c] <= sizes[c] - (c == cell[v]):
                    join(parent, v, w)
                    tally[c] -= 1
                else:
                    tally[c] = 0
                    for other in range(begins[c], begins[c] + sizes[c]):
                        if seen_by[order[other]] != v:
                            join(parent, v, order[other])
    components = 0
    for k in range(low, high):
        components += parent[order[k]] == order[k]
    return components


@kernel(borrows=True)
def _regroup(
    order: Ints, place: Ints, low: int, high: int, parent: Ints, work: Ints, parts: Ints, count: int
) -> int:
    """Make a new part of each component, still in cell order. Return the number of parts."""
    before, cursor = work[0], work[1]
    for k in range(low, high):
        before[k], cursor[order[k]] = order[k], 0
    for k in range(low, high):
        cursor[find(parent, before[k])] += 1
    start = low
    for k in range(low, high):
        v = before[k]
        if parent[v] == v:
            stop = start + cursor[v]
            parts[0, count], parts[1, count], cursor[v] = start, stop, start
            start, count = stop, count + 1
    for k in range(low, high):
        v, leader = before[k], find(parent, before[k])
        order[cursor[leader]], place[v] = v, cursor[leader]
        cursor[leader] += 1
    return count


@kernel(borrows=True)
def record(
    indptr: Ints,
    indices: Ints,
    colors: Ints,
    order: Ints,
    place: Ints,
    low: int,
    high: int,
    out: Ints,
    at: int,
) -> int:
    """Write the graph on `order[low:high]` to `out` from `at` on, and return where it ends.

    A record is the size, the colours, the row starts and the rows. A row lists a vertex's
    *observers*, because those come out in order with no sorting.
    """
    size = high - low
    starts, rows = at + 1 + size, at + 2 + 2 * size
    out[at], out[starts] = size, 0
    for k in range(size):
        out[at + 1 + k], out[starts + 1 + k] = colors[order[low + k]], 0
    for k in range(low, high):
        for arc in range(indptr[order[k]], indptr[order[k] + 1]):
            if low <= place[indices[arc]] < high:
                out[starts + 1 + place[indices[arc]] - low] += 1
    arcs = 0
    for k in range(starts + 1, rows):
        out[k], arcs = arcs, arcs + out[k]
    for k in range(low, high):
        for arc in range(indptr[order[k]], indptr[order[k] + 1]):
            if low <= place[indices[arc]] < high:
                cursor = starts + 1 + place[indices[arc]] - low
                out[rows + out[cursor]] = k - low
                out[cursor] += 1
    return rows + arcs


@kernel
def assemble(
    indptr: Ints,
    indices: Ints,
    colors: Ints,
    order: Ints,
    place: Ints,
    cell: Ints,
    parts: Ints,
    solved: Ints,
) -> tuple[Ints, Ints]:
    """Make `order` canonical, given each piece's order and orbits, one after another in `solved`.

    Returns the whole graph's record and each vertex's orbit.
    """
    n, lows, highs, firsts = len(order), parts[0], parts[1], parts[2]
    orbit, before = np.empty(n, np.int32), np.empty(n, np.int32)
    records = np.empty(4 * n + len(indices) + 2, np.int32)
    for v in range(n):
        orbit[v] = v
    count, unread = 0, len(solved)
    while lows[count] >= 0:
        count += 1
    for part in range(count - 1, -1, -1):
        low, size = lows[part], highs[part] - lows[part]
        for k in range(low, low + size):
            before[k] = order[k]
        if firsts[part] < firsts[part + 1]:
            ranked = _rank(indptr, indices, cell, order, place, parts, part, records, orbit)
            for key in ranked:
                child = firsts[part] + (key & LOW)
                for k in range(lows[child], highs[child]):
                    order[low], place[before[k]] = before[k], low
                    low += 1
        elif size > 1:
            unread -= 2 * size
            for k in range(size):
                v = before[low + solved[unread + k]]
                order[low + k], place[v] = v, low + k
                join(orbit, before[low + k], before[low + solved[unread + size + k]])
    _sort_by_cell(order, place, cell)
    for v in range(n):
        orbit[v] = orbit[orbit[v]]
    end = record(indptr, indices, colors, order, place, lows[0], highs[0], records, lows[0])
    return records[:end], orbit


@kernel
def _rank(
    indptr: Ints,
    indices: Ints,
    cell: Ints,
    order: Ints,
    place: Ints,
    parts: Ints,
    part: int,
    records: Ints,
    orbit: Ints,
) -> Longs:
    """Order a part's children by their records, and join the orbits of equal ones."""
    lows, highs, first = parts[0], parts[1], parts[2, part]
    count = parts[2, part + 1] - first
    keys, ends = np.empty(count, np.int64), np.zeros(count + 1, np.int32)
    for k in range(count):
        low, high = lows[first + k], highs[first + k]
        digest, ends[k + 1] = cell[order[low]], ends[k]  # a lone vertex needs no record
        if high - low > 1:
            ends[k + 1] = record(indptr, indices, cell, order, place, low, high, records, ends[k])
            for at in range(ends[k], ends[k + 1]):
                digest = (digest * 1_000_003 + records[at]) & (LOW >> 1) | _ABOVE_CELLS
        keys[k] = digest * (LOW + 1) + k
    sort_by_high_half(keys, count)
    # The digests only save time: where they agree, the records themselves decide.
    for k in range(1, count):
        at = k
        while at and keys[at - 1] >> 32 == keys[at] >> 32:
            a, b = keys[at - 1] & LOW, keys[at] & LOW
            excess = _compare(records, ends, a, b)
            for offset in range(highs[first + a] - lows[first + a] if excess == 0 else 0):
                join(orbit, order[lows[first + a] + offset], order[lows[first + b] + offset])
            if excess <= 0:
                break
            keys[at - 1], keys[at] = keys[at], keys[at - 1]
            at -= 1
    return keys


@kernel(borrows=True)
def _compare(records: Ints, ends: Ints, a: int, b: int) -> int:
    """Compare two records. Each states its own length, so neither can be a prefix of the other."""
    for k in range(ends[a + 1] - ends[a]):
        if records[ends[a] + k] != records[ends[b] + k]:
            return int(records[ends[a] + k] - records[ends[b] + k])
    return 0


@kernel
def _sort_by_cell(order: Ints, place: Ints, cell: Ints) -> None:
    taken = np.zeros(len(order), np.int32)
    for v in order:
        place[v] = cell[v] + taken[cell[v]]
        taken[cell[v]] += 1
    for v in range(len(order)):
        order[place[v]] = v
