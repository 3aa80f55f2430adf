"""Cut an equitably coloured graph into independent parts, and put their labellings together.

Between two cells, all arcs say as little as none, so each pair of cells keeps the sparser of its
arcs and their complement. The components of what is left can be labelled apart, and two that come
out the same can be swapped. A component is again equitable, with smaller cells, so the cut
repeats. It dissolves stars, trees, cliques, windmills and multipartite graphs entirely. A part
of several vertices that cannot be cut is a *piece*, which needs a search.
"""

from typing import NamedTuple

import numpy as np

from topo.canonical.colored import Colored, compare, relabelled, write_record
from topo.canonical.disjoint_sets import find, join
from topo.canonical.refinement import refine
from topo.canonical.sorting import LOW_HALF, sort_by_high_half
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, unsigned, wide

_ABOVE_CELLS = 1 << 30


class Parts(NamedTuple):
    """The tree of a graph's parts. Part 0 is the whole graph, and parents precede children.

    Part k holds `order[lows[k]:highs[k]]`, cell by cell. Its children are the parts from
    `children[k]` up to `children[k + 1]`. There are no parts if refinement settles the order.
    """

    order: Int32s
    place: Int32s  # the inverse of `order`
    cell: Int32s  # for each vertex, in the equitable partition
    lows: Int32s
    highs: Int32s
    children: Int32s


class _Scratch(NamedTuple):
    parent: Int32s  # the components, as disjoint sets
    begins: Int32s  # for each cell, its first place within the part
    sizes: Int32s  # for each cell, its size within the part
    tally: Int32s  # for each cell, the arcs into it from one vertex; all 0 between vertices
    seen_by: Int32s  # for each vertex, the last one that was found to observe it


@kernel
def split(graph: Colored, root: int) -> tuple[Parts, Int32s, Int32s]:
    """Refine and cut a graph. Return its parts, its pieces' records in a row, and their bounds."""
    n, (order, place, cell, _) = len(graph.colors), refine(graph, root)
    by_cell, tree = Colored(graph.indptr, graph.indices, cell), np.empty((3, 2 * n + 2), np.int32)
    parts, rows = Parts(order, place, cell, tree[0], tree[1], tree[2]), np.zeros((5, n), np.int32)
    scratch = _Scratch(rows[0], rows[1], rows[2], rows[3], rows[4])
    records, ends = np.empty(3 * n + len(graph.indices), np.int32), np.zeros(n // 2 + 1, np.int32)
    symmetric = False
    for v in range(n):
        scratch.seen_by[v] = -1
        symmetric |= place[v] != cell[v]
    parts.lows[0], parts.highs[0] = 0, n
    part, count, pieces = 0, wide(symmetric), 0
    while part < count:
        low, high, parts.children[part] = wide(parts.lows[part]), wide(parts.highs[part]), count
        if high - low > 1:
            if _connect(by_cell, parts, low, high, scratch) > 1:
                count = _add_children(parts, count, low, high, scratch)
            else:
                length = write_record(by_cell, order, place, low, high, records[ends[pieces] :])
                ends[pieces + 1] = ends[pieces] + length
                pieces += 1
        part += 1
    parts.children[count] = count
    parts = Parts(order, place, cell, parts.lows[:count], parts.highs, parts.children)
    return parts, records[: ends[pieces]], ends[: pieces + 1]


@kernel(borrows=True)
def _connect(graph: Colored, parts: Parts, low: int, high: int, scratch: _Scratch) -> int:
    """Find the components of the part from `low` to `high`, and count them."""
    (indptr, indices, cell), order, place = graph, parts.order, parts.place
    parent, begins, sizes, tally, seen_by = scratch
    for k in range(low, high):
        v = parent[order[k]] = order[k]
        if k == low or cell[v] != cell[order[k - 1]]:
            begins[cell[v]], sizes[cell[v]] = k, 0
        sizes[cell[v]] += 1
    components = high - low
    for v in order[low:high]:
        if components == 1:
            break
        if sizes[cell[v]] == 1:
            continue
        for arc in range(indptr[v], indptr[v + 1]):
            w = unsigned(indices[unsigned(arc)])
            if low <= place[w] < high:
                tally[unsigned(cell[w])] += 1
                seen_by[w] = v
        for arc in range(indptr[v], indptr[v + 1]):
            w = indices[arc]
            if low <= place[w] < high and tally[cell[w]]:
                c = cell[w]
                if 2 * tally[c] <= sizes[c] - (c == cell[v]):
                    components -= join(parent, v, w)
                    tally[c] -= 1
                else:
                    tally[c] = 0
                    for other in order[begins[c] : begins[c] + sizes[c]]:
                        if seen_by[other] != v:
                            components -= join(parent, v, other)
    return components


@kernel(borrows=True)
def _add_children(parts: Parts, count: int, low: int, high: int, scratch: _Scratch) -> int:
    """Make a new part of each component that `_connect` found. Return the number of parts."""
    order, parent, before, cursor = parts.order, scratch.parent, scratch.begins, scratch.sizes
    for k in range(low, high):
        before[k], cursor[order[k]] = order[k], 0
    for v in before[low:high]:
        cursor[find(parent, v)] += 1
    start = low
    for v in before[low:high]:
        if parent[v] == v:
            stop = start + cursor[v]
            parts.lows[count], parts.highs[count], cursor[v] = start, stop, start
            start, count = stop, count + 1
    for v in before[low:high]:
        leader = find(parent, v)
        order[cursor[leader]], parts.place[v] = v, cursor[leader]
        cursor[leader] += 1
    return count


@kernel
def assemble(
    graph: Colored, parts: Parts, solved: Int32s, with_record: bool
) -> tuple[Int32s, Int32s]:
    """Make `parts.order` canonical, given each piece's order and then its orbits in `solved`.

    Returns:
        The whole graph's record if it is wanted, and each vertex's orbit.
    """
    order, place, cell, lows, highs, children = parts
    n, by_cell, unread = len(order), Colored(graph.indptr, graph.indices, cell), len(solved)
    orbit, before = np.empty(n, np.int32), np.empty(n, np.int32)
    records = np.empty(4 * n + len(graph.indices) + 2, np.int32)
    for v in range(n):
        orbit[v] = v
    for part in range(len(lows) - 1, -1, -1):
        low, size = lows[part], highs[part] - lows[part]
        if size < 2:
            continue
        for k in range(low, low + size):
            before[k] = order[k]
        if children[part] < children[part + 1]:
            for key in _rank_children(by_cell, parts, part, records, orbit):
                child = children[part] + (key & LOW_HALF)
                for k in range(lows[child], highs[child]):
                    order[low], place[before[k]] = before[k], low
                    low += 1
        else:
            unread -= 2 * size
            for k in range(size):
                v = before[low + solved[unread + k]]
                order[low + k], place[v] = v, low + k
                join(orbit, before[low + k], before[low + solved[unread + size + k]])
    _sort_by_cell(order, place, cell)
    for v in range(n):
        orbit[v] = orbit[orbit[v]]
    return relabelled(graph, order) if with_record else records[:0], orbit


@kernel
def _rank_children(
    graph: Colored, parts: Parts, part: int, records: Int32s, orbit: Int32s
) -> Int64s:
    """Return sort keys that order a part's children. Join the orbits of children that are equal."""
    order, first = parts.order, parts.children[part]
    lows, highs, count = parts.lows[first:], parts.highs[first:], parts.children[part + 1] - first
    keys, ends = np.empty(count, np.int64), np.zeros(count + 1, np.int32)
    for k in range(count):
        low, high = wide(lows[k]), wide(highs[k])
        digest, ends[k + 1] = wide(parts.cell[order[low]]), ends[k]  # a lone vertex needs no record
        if high - low > 1:
            ends[k + 1] += write_record(graph, order, parts.place, low, high, records[ends[k] :])
            for number in records[ends[k] : ends[k + 1]]:
                digest = (digest * 1_000_003 + number) & (LOW_HALF >> 1) | _ABOVE_CELLS
        keys[k] = digest << 32 | k
    sort_by_high_half(keys, count)
    # The digests only save time: where they agree, the records themselves decide.
    for k in range(1, count):
        at = k
        while at and keys[at - 1] >> 32 == keys[at] >> 32:
            a, b = keys[at - 1] & LOW_HALF, keys[at] & LOW_HALF
            excess = compare(records[ends[a] : ends[a + 1]], records[ends[b] :])
            if excess == 0:
                for offset in range(highs[a] - lows[a]):
                    join(orbit, order[lows[a] + offset], order[lows[b] + offset])
            if excess <= 0:
                break
            keys[at - 1], keys[at] = keys[at], keys[at - 1]
            at -= 1
    return keys


@kernel
def _sort_by_cell(order: Int32s, place: Int32s, cell: Int32s) -> None:
    taken = np.zeros(len(order), np.int32)
    for v in order:
        place[v] = cell[v] + taken[cell[v]]
        taken[cell[v]] += 1
    for v in range(len(order)):
        order[place[v]] = v
