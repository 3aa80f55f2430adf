"""Orderly generation (Read, Faradžev): one graph of each isomorphism class, a row at a time.

The graph that stands for a class is the one whose adjacency matrix, read row by row, is
greatest. Its vertex 0 has the largest degree, its order is breadth-first, and its first rows are
already the greatest that they can be, so a partial graph that fails that test is dropped whole.

A *cell* is a set of vertices that the rows so far do not tell apart.
"""

from typing import NamedTuple

import numpy as np

from dynamics.search.masks import Rows, may_return, reaching
from topo.runtime import kernel
from topo.runtime.arrays import wide
from topo.runtime.bits import lowest_bit, popcount

CONNECTED, TREES, STRONG, REGULAR = range(4)
_TRIES = 50_000  # rows tried in one call, so that Ctrl-C is heard
_CHOSEN, _WAITING, _CELLS, _FIXED, _LOWERED, _KNOWN, _PARTITIONS = range(7)  # rows of the scratch


class Bounds(NamedTuple):
    """The class of graphs: one of the four kinds, its largest degree, and its largest L."""

    kind: int
    max_degree: int
    locality: int


@kernel
def extend(parents: Rows, done: int, bounds: Bounds, cursor: Rows, out: Rows) -> int:
    """Fill `out` with the ways to complete vertex `done` of each parent, and return how many.

    `cursor` holds the next parent and its next row, or −1 for its first; a later call goes on
    from there.
    """
    kind, max_degree, locality = bounds
    n, count, tries = parents.shape[1], 0, 0
    rows, cells = np.zeros(n, np.int64), np.zeros(n, np.int64)
    scratch = np.zeros((_PARTITIONS + n + 1, n + 1), np.int64)
    while cursor[0] < len(parents):
        for u in range(n):
            rows[u] = parents[cursor[0], u]
        cap = popcount(rows[0]) if done else max_degree
        cell_count = _free_cells(rows, done, kind, cap, cells)
        row = cursor[1]
        if row < 0:
            row = 0 if kind == STRONG else _observers(rows, done, done)
        while row >= 0:
            if count == len(out) or tries == _TRIES:
                cursor[1] = row
                return count
            rows[done] = row
            if _viable(rows, done + 1, kind, locality) and _greatest(rows, done + 1, kind, scratch):
                for u in range(n):
                    out[count, u] = rows[u]
                count += 1
            row = _next_row(row, cells, cell_count, cap)
            tries += 1
        cursor[0] += 1
        cursor[1] = -1
    return count


@kernel(borrows=True)
def _observers(rows: Rows, done: int, vertex: int) -> int:
    mask = 0
    for u in range(done):
        mask |= (rows[u] >> vertex & 1) << u
    return mask


@kernel(borrows=True)
def _free_cells(rows: Rows, done: int, kind: int, cap: int, cells: Rows) -> int:
    """List the cells in which vertex `done` may choose whom to observe, and return how many."""
    count, before = 0, -1
    if kind == STRONG:
        for u in range(done):
            cells[u] = 1 << u
        count = done
    for w in range(done + 1, len(rows)):
        seen_by = _observers(rows, done, w)
        if kind == STRONG or seen_by == 0 or (kind != TREES and popcount(seen_by) < cap):
            if seen_by != before:
                cells[count] = 0
                count += 1
            cells[count - 1] |= 1 << w
        before = seen_by
    return count


@kernel(borrows=True)
def _next_row(row: int, cells: Rows, cell_count: int, cap: int) -> int:
    """Count like an odometer whose digits say how many of each cell's first members are taken."""
    for k in range(cell_count):
        free = cells[k] & ~row
        if free and popcount(row) < cap:
            return int(row | (free & -free))
        row &= ~cells[k]
    return -1


@kernel(borrows=True)
def _viable(rows: Rows, done: int, kind: int, locality: int) -> bool:
    """Whether the partial graph can still become (strongly) connected, and regular or local."""
    n = len(rows)
    if done < n and not _observers(rows, done, done):
        return False
    if kind == REGULAR:
        degree = popcount(rows[0])
        return bool(popcount(rows[done - 1]) == degree and n * degree % 2 == 0)
    if kind != STRONG:
        return True
    if reaching(rows, done, 1 << (done if done < n else 0), n) != (1 << n) - 1:
        return False
    return locality >= n - 1 or may_return(rows, done, locality)


@kernel(borrows=True)
def _greatest(rows: Rows, done: int, kind: int, scratch: Rows) -> bool:
    """Whether no other order of the vertices is known to give greater first rows.

    It tries the orders that tie so far, depth first and the given order first. An open vertex's
    row can only grow, so it may win already, but it cannot be followed.
    """
    n = len(rows)
    depth = symmetries = wide(0)
    for u in range(n):
        scratch[_KNOWN, u] = rows[u] if u < done or kind == STRONG else _observers(rows, done, u)
    scratch[_PARTITIONS, 0] = scratch[_WAITING, 0] = (1 << n) - 1
    scratch[_CELLS, 0] = 1
    while depth >= 0:
        waiting = scratch[_WAITING, depth]
        if not waiting:
            depth -= 1
            continue
        vertex = lowest_bit(waiting)
        scratch[_WAITING, depth] = waiting & (waiting - 1)
        lead = _compare(scratch[_KNOWN, vertex], rows[depth], depth, kind, scratch)
        if lead > 0:
            return False
        if lead < 0 or vertex >= done or _repeats(vertex, depth, symmetries, scratch):
            continue
        scratch[_CHOSEN, depth] = vertex
        if depth + 1 < done:
            _refine(vertex, depth, scratch)
            depth += 1
            continue
        moved = _note_symmetry(done, symmetries, scratch)
        if moved < done:
            symmetries = min(symmetries + 1, n)
            depth = moved  # all below that choice mirrors what the given order has been through
    return True


@kernel(borrows=True)
def _compare(row: int, given: int, depth: int, kind: int, scratch: Rows) -> int:
    """Compare a row, written in the best order that the cells allow, with the given row."""
    if kind == STRONG:
        for place in range(depth):
            lead = (row >> scratch[_CHOSEN, place] & 1) - (given >> place & 1)
            if lead:
                return int(lead)
    given >>= depth
    for k in range(scratch[_CELLS, depth]):
        cell = scratch[_PARTITIONS + depth, k]
        size = popcount(cell)
        lead = popcount(row & cell) - popcount(given & ((1 << size) - 1))
        if lead:
            return int(lead)
        given >>= size
    return 0


@kernel(borrows=True)
def _refine(vertex: int, depth: int, scratch: Rows) -> None:
    """Take the vertex out, and split each cell into those it observes and then the others."""
    row, count, below = scratch[_KNOWN, vertex], 0, _PARTITIONS + depth + 1
    for k in range(scratch[_CELLS, depth]):
        cell = scratch[_PARTITIONS + depth, k] & ~(1 << vertex)
        scratch[below, count] = cell & row
        count += (cell & row) != 0
        scratch[below, count] = cell & ~row
        count += (cell & ~row) != 0
    scratch[_CELLS, depth + 1] = count
    scratch[_WAITING, depth + 1] = scratch[below, 0]


@kernel(borrows=True)
def _note_symmetry(done: int, slot: int, scratch: Rows) -> int:
    """Record the automorphism that the chosen order is, and return the first vertex it moves."""
    fixed, lowered = 0, 0
    for place in range(done):
        vertex = scratch[_CHOSEN, place]
        if vertex == place:
            fixed |= 1 << place
        else:
            lowered |= 1 << max(vertex, place)
    scratch[_FIXED, slot], scratch[_LOWERED, slot] = fixed, lowered
    return lowest_bit(~fixed)


@kernel(borrows=True)
def _repeats(vertex: int, depth: int, symmetries: int, scratch: Rows) -> bool:
    """Whether a known automorphism fixes the choices so far and pairs this with a lower vertex."""
    taken = 0
    for place in range(depth if symmetries else 0):
        taken |= 1 << scratch[_CHOSEN, place]
    for k in range(symmetries):
        if scratch[_LOWERED, k] >> vertex & 1 and not taken & ~scratch[_FIXED, k]:
            return True
    return False
