"""Two ways to order a ball's vertices so that isomorphic balls are likely to come out equal.

Every hash here depends only on the ball's isomorphism class. Neither order is
canonical: equal relabellings prove isomorphism, and unequal ones prove nothing.
"""

from typing import NamedTuple

import numpy as np

from topo.censuses.extraction import Ball, Places
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Int32s, Int64s, wide
from topo.runtime.bits import mix

_REVERSE_WEIGHT = 0x9E3779B1  # one count serves both directions; a clash only loses a split


class Ordering(NamedTuple):
    """An order of a ball's vertices, and the scratch for finding it."""

    order: Places  # order[new] = old
    place: Places  # place[old] = new
    shapes: Int64s  # of what hangs below each vertex
    keys: Int64s


class Cells(NamedTuple):
    """A partition of an order into runs, each named by its first place."""

    cell: Int32s  # of each vertex
    end: Int32s  # of each cell
    waiting: Flags  # whether a cell is on the stack
    stack: Int32s  # cells that the others have still to be split against
    counts: Int64s  # arcs to and from the splitting cell; all 0 between splits
    touched: Places
    in_starts: Int64s
    in_tails: Places


def room_for_ordering(n: int) -> Ordering:
    order, place = np.empty((2, n), np.uint32)
    shapes, keys = np.empty((2, n), np.int64)
    return Ordering(order, place, shapes, keys)


def room_for_cells(n: int, arcs: int) -> Cells:
    cell, end, stack = np.empty((3, n), np.int32)
    waiting, counts, touched = np.zeros(n, np.bool_), np.zeros(n, np.int64), np.empty(n, np.uint32)
    reverse = np.empty(n + 2, np.int64), np.empty(arcs, np.uint32)
    return Cells(cell, end, waiting, stack, counts, touched, *reverse)


@kernel(borrows=True)
def hash_shapes(ball: Ball, size: int, colors: Int32s, ordering: Ordering, mask: int) -> int:
    """Hash each vertex with all that lies below it, and the degrees of its other neighbours."""
    members, depths, starts, heads, _ = ball
    shapes, fresh = ordering.shapes, ordering.keys
    total, level_end = 0, size
    for v in range(size):
        seed = (wide(colors[members[v]]) << 40) + (wide(depths[v]) << 24)
        shapes[v] = mix(seed + starts[v + 1] - starts[v])
    while level_end:
        # A level's new hashes are held back, so that none depends on the vertex order.
        level_start = level_end
        while level_start and depths[level_start - 1] == depths[level_end - 1]:
            level_start -= 1
            below = 3 * shapes[level_start]
            for arc in range(starts[level_start], starts[level_start + 1]):
                below += shapes[heads[np.uint64(arc)]]
            fresh[level_start] = mix(below) & mask
        for v in range(level_start, level_end):
            shapes[v] = fresh[v]
            total += shapes[v]
        level_end = level_start
    return total


@kernel(borrows=True)
def order_by_search(ball: Ball, size: int, ordering: Ordering) -> None:
    """Search breadth first, taking children in order of shape. On a tree that is canonical."""
    starts, heads = ball.starts, ball.heads
    order, place, shapes, keys = ordering
    for v in range(size):
        place[v] = 0
    order[0], place[0], end = 0, 1, wide(1)
    for k in range(size):
        first, ordered = end, True
        if first == size:
            break
        for arc in range(starts[order[k]], starts[order[k] + 1]):
            w = heads[np.uint64(arc)]
            if not place[w]:
                order[end], keys[end], place[w] = w, shapes[w], 1
                ordered &= end == first or keys[end - 1] <= keys[end]
                end += 1
        if not ordered:
            _sort(keys, order, first, end)
    for k in range(size):
        place[order[k]] = k


@kernel(borrows=True)
def order_by_refinement(
    ball: Ball, size: int, directed: bool, ordering: Ordering, cells: Cells
) -> int:
    """Refine colours until they are stable; then single out a vertex, refine again, and so on."""
    order, place, shapes, keys = ordering
    cell, end, waiting, stack, _, _, _, _ = cells
    if directed:
        _transpose(ball, size, cells)
    for v in range(size):
        order[v], keys[v] = v, shapes[v]
    _sort(keys, order, wide(0), size)
    height = wide(0)
    for k in range(size):
        if k == 0 or keys[k] != keys[k - 1]:
            stack[height], waiting[k] = k, True
            height += 1
        place[order[k]], cell[order[k]], end[stack[height - 1]] = k, stack[height - 1], k + 1
    trace = _refine(ball, directed, ordering, cells, height)
    for first in range(size):
        while end[first] > first + 1:
            last = end[first] - 1
            end[first], end[last], cell[order[last]], stack[0] = last, last + 1, last, last
            _refine(ball, directed, ordering, cells, wide(1))
    return trace


@kernel(borrows=True)
def _refine(ball: Ball, directed: bool, ordering: Ordering, cells: Cells, height: int) -> int:
    """Split cells by their arcs to and from each cell on the stack. Return a hash of the splits."""
    order, place, _, keys = ordering
    cell, end, waiting, stack, counts, touched, in_starts, in_tails = cells
    trace = 0
    while height:
        height -= 1
        splitter, found = stack[height], wide(0)
        waiting[splitter] = False
        for direction in range(1 + directed):
            starts, ends = (in_starts, in_tails) if direction else (ball.starts, ball.heads)
            for k in range(splitter, end[splitter]):
                for arc in range(starts[order[k]], starts[order[k] + 1]):
                    w = ends[np.uint64(arc)]
                    if end[np.uint32(cell[w])] > cell[w] + 1:
                        if not counts[w]:
                            touched[found] = w
                            found += 1
                        counts[w] += _REVERSE_WEIGHT if direction else 1
        for k in range(found):
            keys[k] = (wide(cell[touched[k]]) << 32) + (counts[touched[k]] & 0xFFFFFFFF)
            counts[touched[k]] = 0
        _sort(keys, touched, wide(0), found)
        while found:
            # Move one cell's touched vertices to its end, where each count starts a new cell.
            first = keys[found - 1] >> 32
            k = stop = end[first]
            largest, widest, pushed = first, 0, height
            while found and keys[found - 1] >> 32 == first:
                found, k = found - 1, k - 1
                w, displaced = touched[found], order[k]
                order[place[w]], place[displaced] = displaced, place[w]
                order[k], place[w] = w, k
                if k > first and (found == 0 or keys[found - 1] != keys[found]):
                    for j in range(k, stop):
                        cell[order[j]] = k
                    if stop - k > widest:
                        largest, widest = height, stop - k
                    end[k], end[first], stop, stack[height], waiting[k] = stop, k, k, k, True
                    height += 1
                    trace = mix(trace + keys[found]) + k
            # Counts into one part follow from those into the others, so the largest is left out.
            if height > pushed and not waiting[first] and widest > stop - first:
                waiting[stack[largest]], waiting[first], stack[largest] = False, True, first
    return trace


@kernel(borrows=True)
def _transpose(ball: Ball, size: int, cells: Cells) -> None:
    starts, heads, in_starts, in_tails = ball.starts, ball.heads, cells.in_starts, cells.in_tails
    for v in range(size + 2):
        in_starts[v] = 0
    for arc in range(starts[size]):
        in_starts[heads[arc] + 2] += 1
    for v in range(size):
        in_starts[v + 2] += in_starts[v + 1]
    for v in range(size):
        for arc in range(starts[v], starts[v + 1]):
            in_tails[in_starts[heads[arc] + 1]] = v
            in_starts[heads[arc] + 1] += 1


@kernel(borrows=True)
def _sort(keys: Int64s, items: Places, start: int, stop: int) -> None:
    """Shell-sort a stretch of both arrays by key."""
    gap = 1
    while 9 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for k in range(start + gap, stop):
            key, item, j = keys[k], items[k], k
            while j - gap >= start and keys[j - gap] > key:
                keys[j], items[j] = keys[j - gap], items[j - gap]
                j -= gap
            keys[j], items[j] = key, item
        gap //= 3
