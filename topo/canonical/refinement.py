"""Colour refinement, in O(m log n) steps, with the cells in an order that labels cannot affect.

A partition has four rows. `order` lists the vertices cell by cell, and `place` is its inverse. A
cell is named by its first place: `cell[v]` is that of v, and `end[c]` is where cell c stops.
"""

from typing import Any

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
    starts, heads = both_ways(indptr, indices)
    partition, (work, sorting) = by_color(colors, root), work_space(n)
    stack, start, top = np.empty(n, np.int32), 0, np.int64(0)
    while start < n:
        stack[top], work[2, start] = start, 1
        start, top = partition[3, start], top + 1
    propagate(starts, heads, partition, work, sorting, stack, top, top, np.empty(n, np.int32))
    return partition[0], partition[1], partition[2]


@kernel
def work_space(n: int) -> tuple[Ints, Longs]:
    """Allocate what `propagate` needs."""
    return np.zeros((4, n), np.int32), np.empty((2, n), np.int64)


@kernel(borrows=True)
def propagate(
    starts: Ints,
    heads: Ints,
    partition: Ints,
    work: Ints,
    sorting: Longs,
    stack: Ints,
    top: Any,
    cell_count: Any,
    log: Ints,
) -> tuple[int, int]:
    """Cut the cells by their arcs to each cell on the stack. Count the cells and the log's entries.

    New cells join the stack, and those that cut something go in the log. With an empty log this
    replays an earlier one, given as the stack, and adds nothing to it.
    """
    order, place, cell, end = partition[0], partition[1], partition[2], partition[3]
    # A tally for each vertex; for each cell, how many of its vertices have one, and if it is due.
    tally, hits, waiting, touched = work[0], work[1], work[2], work[3]
    cells, keys, n, logged = sorting[0], sorting[1], len(order), 0
    while top and cell_count < n:
        top -= 1
        low, high, before = stack[top], end[stack[top]], cell_count
        waiting[low] = 0
        for side in range(0, len(starts) - 1, n):
            count = 0
            for k in range(low, high):
                for arc in range(starts[side + order[k]], starts[side + order[k] + 1]):
                    w = heads[arc]
                    if tally[w] == 0:
                        if end[cell[w]] - cell[w] == 1:
                            continue
                        touched[count] = w
                        count += 1
                    tally[w] += 1
            count = _gather(touched, count, order, place, cell, end, hits, cells)
            if count > 1 and len(log):
                sort_by_high_half(cells, count)
            for k in range(count):
                start = cells[k] >> 32
                stop, front = end[start], end[start] - hits[start]
                hits[start] = 0
                cell_count += _divide(start, front, order, place, cell, end, tally, keys)
                if end[start] < stop and len(log):
                    top = _enqueue(start, stop, end, stack, top, waiting)
        if cell_count > before and len(log):
            log[logged] = low
            logged += 1
    return cell_count, logged


@kernel
def both_ways(indptr: Ints, indices: Ints) -> tuple[Ints, Ints]:
    """Return the graph's n rows, followed by the reversed graph's if they differ."""
    n, arcs, differ = len(indptr) - 1, len(indices), False
    starts, heads = np.zeros(2 * n + 2, np.int32), np.empty(2 * arcs, np.int32)
    for w in indices:
        starts[n + w + 2] += 1
    starts[n + 1] = arcs
    for v in range(n):
        starts[v + 1] = indptr[v + 1]
        starts[n + v + 2] += starts[n + v + 1]
    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            at = starts[n + indices[arc] + 1]
            heads[arc], heads[at] = indices[arc], v
            starts[n + indices[arc] + 1] += 1
            differ |= indices[at - arcs] != v
    return starts[: 2 * n + 1 if differ else n + 1], heads


@kernel
def by_color(colors: Ints, root: int) -> Ints:
    """Return the partition into the root, if there is one, and the colours."""
    n, first = len(colors), int(root >= 0)
    partition, keys, count = np.zeros((4, n), np.int32), np.empty(n, np.int64), 0
    order, place, cell, end = partition[0], partition[1], partition[2], partition[3]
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
    return partition


@kernel(borrows=True)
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


@kernel(borrows=True)
def _divide(
    start: int,
    front: int,
    order: Ints,
    place: Ints,
    cell: Ints,
    end: Ints,
    tally: Ints,
    keys: Longs,
) -> int:
    """Cut a cell by tally, and count the new cells. Only vertices from `front` on have a tally."""
    count, added = end[start] - front, -int(front == start)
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
            start, added = front + k, added + 1
        w = keys[k] & LOW
        order[front + k], place[w], cell[w], end[start] = w, front + k, start, front + k + 1
    return added


@kernel(borrows=True)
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
