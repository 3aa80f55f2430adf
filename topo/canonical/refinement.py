"""Colour refinement, in O(m log n) steps, with the cells in an order that labels cannot affect.

The partition is `order`, which lists the vertices cell by cell, and its inverse `place`. A cell
is named by its first place: `cell[v]` is that of v, and `end[c]` is where cell c stops.
"""

import numpy as np

from topo.canonical.primitives import LOW, Ints, Longs, sort_by_high_half
from topo.runtime import kernel


@kernel
def refine(indptr: Ints, indices: Ints, colors: Ints, root: int) -> tuple[Ints, Ints, Ints]:
    """Return `order`, `place` and `cell` for the coarsest equitable partition.

    Equitable means that the vertices of a cell observe equally many in each cell, and are observed
    by equally many. The root, unless it is −1, is alone in the first cell, and colours ascend.
    """
    n = len(colors)
    back_indptr, back_indices, one_way = _transposed(indptr, indices)
    order, place, cell, end = _by_color(colors, root)
    # Work space: a tally for each vertex, and for each cell how many of its vertices have one.
    tally, hits, waiting = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(n, np.int32)
    stack, touched = np.empty(n, np.int32), np.empty(n, np.int32)
    cells, keys = np.empty(n, np.int64), np.empty(n, np.int64)
    top = 0
    for start in range(n):
        if cell[order[start]] == start:
            stack[top], waiting[start] = start, 1
            top += 1
    cell_count = top
    while top and cell_count < n:
        top -= 1
        low, high = stack[top], end[stack[top]]
        waiting[low] = 0
        for side in range(1 + one_way):
            starts, heads = (back_indptr, back_indices) if side else (indptr, indices)
            count = 0
            for k in range(low, high):
                for arc in range(starts[order[k]], starts[order[k] + 1]):
                    w = heads[arc]
                    if tally[w] == 0:
                        if end[cell[w]] - cell[w] == 1:
                            continue
                        touched[count] = w
                        count += 1
                    tally[w] += 1
            count = _gather(touched, count, order, place, cell, end, hits, cells)
            if count > 1:
                sort_by_high_half(cells, count)
            for k in range(count):
                start = cells[k] >> 32
                stop, front = end[start], end[start] - hits[start]
                hits[start] = 0
                _divide(start, front, order, place, cell, end, tally, keys)
                if end[start] < stop:
                    added = _enqueue(start, stop, end, stack, top, waiting) - top
                    top, cell_count = top + added, cell_count + added
    return order, place, cell


@kernel
def _transposed(indptr: Ints, indices: Ints) -> tuple[Ints, Ints, int]:
    """Return the reversed graph's rows, and 1 if they differ from the graph's."""
    n = len(indptr) - 1
    starts, heads, differ = np.zeros(n + 2, np.int32), np.empty(len(indices), np.int32), 0
    for w in indices:
        starts[w + 2] += 1
    for v in range(n):
        starts[v + 2] += starts[v + 1]
    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            at = starts[indices[arc] + 1]
            heads[at] = v
            starts[indices[arc] + 1] += 1
            if indices[at] != v:
                differ = 1
    return starts, heads, differ


@kernel
def _by_color(colors: Ints, root: int) -> tuple[Ints, Ints, Ints, Ints]:
    n, first = len(colors), int(root >= 0)
    order, place, cell = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    end, keys, count = np.empty(n, np.int32), np.empty(n, np.int64), 0
    for v in range(n):
        if v != root:
            keys[count] = colors[v] * (LOW + 1) + v
            count += 1
    sort_by_high_half(keys, count)
    start = 0
    for k in range(n):
        v = root if k < first else keys[k - first] & LOW
        if k <= first or colors[v] != colors[order[k - 1]]:
            start = k
        order[k], place[v], cell[v], end[start] = v, k, start, k + 1
    return order, place, cell, end


@kernel
def _gather(
    touched: Ints,
    count: int,
    order: Ints,
    place: Ints,
    cell: Ints,
    end: Ints,
    hits: Ints,
    cells: Longs,
) -> int:
    """Move the touched vertices to the backs of their cells, list those cells, and count them."""
    listed = 0
    for k in range(count):
        w = touched[k]
        start = cell[w]
        if hits[start] == 0:
            cells[listed] = start * (LOW + 1)
            listed += 1
        hits[start] += 1
        back = end[start] - hits[start]
        other = order[back]
        order[place[w]], place[other] = other, place[w]
        order[back], place[w] = w, back
    return listed


@kernel
def _divide(
    start: int,
    front: int,
    order: Ints,
    place: Ints,
    cell: Ints,
    end: Ints,
    tally: Ints,
    keys: Longs,
) -> None:
    """Cut a cell by tally. Its vertices from `front` on have one, and the others cost nothing."""
    count = end[start] - front
    uneven = False
    for k in range(count):
        w = order[front + k]
        keys[k], tally[w] = tally[w] * (LOW + 1) + w, 0
        uneven |= keys[k] >> 32 != keys[0] >> 32
    if uneven:
        sort_by_high_half(keys, count)
    end[start] = front
    for k in range(count):
        if k == 0 or keys[k] >> 32 != keys[k - 1] >> 32:
            start = front + k
        w = keys[k] & LOW
        order[front + k], place[w], cell[w], end[start] = w, front + k, start, front + k + 1


@kernel
def _enqueue(start: int, stop: int, end: Ints, stack: Ints, top: int, waiting: Ints) -> int:
    """Queue a cell's fragments. If it has served already, the largest is not needed (Hopcroft)."""
    skipped, fragment = start, start
    while fragment < stop and not waiting[start]:
        if end[fragment] - fragment > end[skipped] - skipped:
            skipped = fragment
        fragment = end[fragment]
    while start < stop:
        if start != skipped:
            stack[top], waiting[start] = start, 1
            top += 1
        start = end[start]
    return top
