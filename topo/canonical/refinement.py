"""Colour refinement, in O(m log n) steps, with the cells in an order that labels cannot affect.

A partition is *equitable* if the vertices of a cell observe equally many in each cell, and are
observed by equally many. To get there, we take one cell after another as the *splitter*, and cut
every cell by how many arcs its vertices have from the splitter, and then by how many to it.
"""

from typing import NamedTuple

import numpy as np

from topo.canonical.colored import Colored
from topo.canonical.sorting import LOW_HALF, sort_by_high_half
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, flag, unsigned, wide
from topo.runtime.hashing import scramble


class BothWays(NamedTuple):
    """A graph's n compressed rows, followed by those of its reverse if they differ."""

    starts: Int32s
    heads: Int32s


class Partition(NamedTuple):
    """An ordered partition of the vertices. A cell is named by the place at which it starts."""

    order: Int32s  # the vertices, cell by cell
    place: Int32s  # the inverse of `order`
    cell: Int32s  # for each vertex
    end: Int32s  # for each cell, the place at which it stops


class Scratch(NamedTuple):
    """The working arrays of `propagate`."""

    splitters: Int32s  # a stack of the cells that are waiting for their turn
    waiting: Int32s  # for each cell, whether it is on that stack
    tally: Int32s  # for each vertex, its arcs from the splitter; all 0 between turns
    touched: Int32s  # the vertices that have a tally
    hits: Int32s  # for each cell, how many of its vertices have a tally; all 0 between turns
    hit_cells: Int64s  # the cells that have hits, as sort keys
    keys: Int64s


class Progress(NamedTuple):
    """How far a refinement has come."""

    cells: int
    waiting: int  # splitters on the stack
    steps: int  # turns in which a splitter has cut something
    work: int  # arcs read


class History(NamedTuple):
    """What a search needs in order to compare two refinements, to repeat one and to undo one."""

    splitters: Int32s  # for each step
    trace: Int64s  # for each step, the number of cells in the high half, and a hash of the cuts
    cuts: Int32s  # row c − 1, for the cut that led to c cells: cell, old end, cells before


@kernel
def refine(graph: Colored, root: int) -> Partition:
    """Return the coarsest equitable partition. The root, unless −1, is first and colours ascend."""
    n = len(graph.colors)
    partition, scratch = by_color(graph.colors, root), new_scratch(n)
    cells = _queue_all(partition.end, scratch)
    progress = Progress(cells, cells, wide(0), wide(0))
    propagate(both_ways(graph), partition, scratch, progress, n, flag(True), None)
    return partition


@kernel
def refine_in_rounds(graph: BothWays, colors: Int32s, rounds: int, since: Int32s) -> Partition:
    """Cut the cells by their arcs from the cells of the round before, for this many rounds.

    Only the first n rows are read. For each place at which a cell starts, `since` gets the round
    from which one does.
    """
    partition, scratch = by_color(colors, wide(-1)), new_scratch(len(colors))
    end, hits, due = partition.end, scratch.hits, np.empty((len(colors), 2), np.int64)
    waiting = _queue_all(end, scratch)
    for start in scratch.splitters[:waiting]:
        since[start] = 0
    for round in range(1, rounds + 1):
        turns, waiting = waiting, wide(0)
        for turn, low in enumerate(scratch.splitters[:turns]):
            due[turn, 0], due[turn, 1], scratch.waiting[low] = low, end[low], 0
        for turn in range(turns):
            count, _ = _count_arcs(graph, partition, scratch, 0, due[turn, 0], due[turn, 1])
            for key in scratch.hit_cells[:count]:
                start = key >> 32
                stop, front = end[start], end[start] - hits[start]
                hits[start] = 0
                if _divide(partition, start, front, scratch.tally, scratch.keys)[0]:
                    waiting = _queue(end, start, stop, scratch, waiting)
                    while end[start] < stop:
                        start = end[start]
                        since[start] = round
    return partition


@kernel(borrows=True)
def propagate(
    graph: BothWays,
    partition: Partition,
    scratch: Scratch,
    progress: Progress,
    last_step: int,
    queue_new_cells: bool,
    history: History | None,
) -> Progress:
    """Give the splitters their turns, until none is left, no cell can be cut or at `last_step`.

    New cells become splitters too, unless the stack was filled from an earlier history.
    """
    end, hits, n = partition.end, scratch.hits, len(partition.end)
    cells, waiting, steps, work = progress
    while waiting and cells < n and steps < last_step:
        waiting -= 1
        low = scratch.splitters[waiting]
        high, cells_at_start, digest, scratch.waiting[low] = end[low], cells, 0, 0
        for side in range(0, len(graph.starts) - 1, n):
            count, arcs = _count_arcs(graph, partition, scratch, side, low, high)
            work += arcs
            if count > 1 and queue_new_cells:
                sort_by_high_half(scratch.hit_cells, count)
            for k in range(count):
                start = scratch.hit_cells[k] >> 32
                stop, front = end[start], end[start] - hits[start]
                hits[start] = 0
                added, tallies = _divide(partition, start, front, scratch.tally, scratch.keys)
                if added:
                    if history is not None:
                        _note_cut(history.cuts, start, stop, cells, cells + added)
                        digest += scramble(tallies + start)
                    if queue_new_cells:
                        waiting = _queue(end, start, stop, scratch, waiting)
                    cells += added
        if history is not None and cells > cells_at_start:
            history.splitters[steps] = low
            history.trace[steps] = cells << 32 | digest & LOW_HALF
            steps += 1
    return Progress(cells, waiting, steps, work)


@kernel(borrows=True)
def single_out(partition: Partition, history: History, cells: int, v: int) -> int:
    """Make a new cell of v, at the back of its old one, and return it. `cells` is their number."""
    order, place, cell, end = partition
    back: int = wide(end[cell[v]] - 1)
    _note_cut(history.cuts, wide(cell[v]), end[cell[v]], cells, cells + 1)
    order[place[v]], place[order[back]] = order[back], place[v]
    end[cell[v]], end[back] = back, back + 1
    order[back], place[v], cell[v] = v, back, back
    return back


@kernel(borrows=True)
def undo(partition: Partition, history: History, cells: int, wanted: int) -> None:
    """Join what was cut last, until the number of cells is down from `cells` to `wanted`."""
    (order, _, cell, end), cuts = partition, history.cuts
    while cells > wanted:
        start, stop, cells = cuts[cells - 1, 0], cuts[cells - 1, 1], cuts[cells - 1, 2]
        for k in range(end[start], stop):
            cell[unsigned(order[unsigned(k)])] = start
        end[start] = stop


@kernel
def new_scratch(n: int) -> Scratch:
    counts, lists = np.zeros((3, n), np.int32), np.empty((2, n), np.int32)
    keys = np.empty((2, n), np.int64)
    return Scratch(lists[0], counts[0], counts[1], lists[1], counts[2], keys[0], keys[1])


@kernel
def both_ways(graph: Colored) -> BothWays:
    indptr, indices, _ = graph
    n, arcs, differ = len(indptr) - 1, len(indices), False
    starts, heads = np.zeros(2 * n + 2, np.int32), np.empty(2 * arcs, np.int32)
    for w in indices:
        starts[unsigned(n + w + 2)] += 1
    starts[n + 1] = arcs
    for v in range(n):
        starts[v + 1] = indptr[v + 1]
        starts[n + v + 2] += starts[n + v + 1]
    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            w = indices[unsigned(arc)]
            cursor = unsigned(n + w + 1)
            at = starts[cursor]
            heads[unsigned(arc)], heads[unsigned(at)], starts[cursor] = w, v, at + 1
            differ |= indices[unsigned(at - arcs)] != v
    return BothWays(starts[: 2 * n + 1 if differ else n + 1], heads)


@kernel
def by_color(colors: Int32s, root: int) -> Partition:
    """Return the partition into the root, unless it is −1, and the colours."""
    n, first = len(colors), int(root >= 0)
    arrays, keys, count = np.zeros((4, n), np.int32), np.empty(n, np.int64), wide(0)
    order, place, cell, end = arrays[0], arrays[1], arrays[2], arrays[3]
    for v in range(n):
        if v != root:
            keys[count] = wide(colors[v]) << 32 | v
            count += 1
    sort_by_high_half(keys, count)
    start = 0
    for k in range(n):
        v = root if k < first else keys[k - first] & LOW_HALF
        if k <= first or colors[v] != colors[order[k - 1]]:
            start = k
        order[k], place[v], cell[v], end[start] = v, k, start, k + 1
    return Partition(order, place, cell, end)


@kernel(inline=True)
def _count_arcs(
    graph: BothWays, partition: Partition, scratch: Scratch, side: int, low: int, high: int
) -> tuple[int, int]:
    """Tally the arcs from `order[low:high]`, in the rows from `side` on, and `_gather` their heads.

    Returns the numbers of cells hit and of arcs.
    """
    (starts, heads), (order, _, cell, end) = graph, partition
    tally, touched, count, arcs = scratch.tally, scratch.touched, 0, 0
    for k in range(low, high):
        row = unsigned(side + order[unsigned(k)])
        first, last = starts[row], starts[unsigned(row + 1)]
        arcs += last - first
        for arc in range(first, last):
            w = unsigned(heads[unsigned(arc)])
            if tally[w] == 0:
                if end[unsigned(cell[w])] - cell[w] == 1:
                    continue
                touched[unsigned(count)] = w
                count += 1
            tally[w] += 1
    return _gather(partition, touched[:count], scratch.hits, scratch.hit_cells), arcs


@kernel(borrows=True)
def _gather(partition: Partition, touched: Int32s, hits: Int32s, hit_cells: Int64s) -> int:
    """Move the touched vertices to the backs of their cells, list those cells, and count them."""
    order, place, cell, end = partition
    listed = 0
    for k in range(len(touched)):
        w = unsigned(touched[k])
        start = unsigned(cell[w])
        if hits[start] == 0:
            hit_cells[unsigned(listed)] = wide(start) << 32
            listed += 1
        hits[start] += 1
        back = unsigned(end[start] - hits[start])
        other = unsigned(order[back])
        order[unsigned(place[w])], place[other] = other, place[w]
        order[back], place[w] = w, back
    return listed


@kernel(borrows=True)
def _divide(
    partition: Partition, start: int, front: int, tally: Int32s, keys: Int64s
) -> tuple[int, int]:
    """Cut a cell by tally. Only its vertices from the place `front` on have one.

    Returns:
        The number of new cells, and a hash of their tallies and places.
    """
    order, place, cell, end = partition
    count, uneven = end[start] - front, False
    for k in range(count):
        w = unsigned(order[unsigned(front + k)])
        keys[k], tally[w] = wide(tally[w]) << 32 | wide(w), 0
        uneven |= keys[k] >> 32 != keys[0] >> 32
    if uneven:
        sort_by_high_half(keys, count)
    elif front == start:
        return 0, 0
    added, digest, previous, end[start] = -int(front == start), 0, 0, front
    for k in range(count):
        w, at = unsigned(keys[k]), front + k
        if keys[k] >> 32 != previous:
            start, previous, added = at, keys[k] >> 32, added + 1
            digest = digest * 1_000_003 + (previous << 32 | at)
        order[unsigned(at)], place[w], cell[w], end[unsigned(start)] = w, at, start, at + 1
    return added, digest


@kernel(borrows=True)
def _queue_all(end: Int32s, scratch: Scratch) -> int:
    """Stack every cell, and count them."""
    start, cells = 0, 0
    while start < len(end):
        scratch.splitters[cells], scratch.waiting[start] = start, 1
        start, cells = end[start], cells + 1
    return cells


@kernel(borrows=True)
def _queue(end: Int32s, start: int, stop: int, scratch: Scratch, waiting: int) -> int:
    """Stack the fragments of a cell, and return the stack's height.

    If the cell has had its turn, the largest fragment needs none (Hopcroft).
    """
    skipped, fragment = start, start
    while fragment < stop and not scratch.waiting[start]:
        if end[fragment] - fragment > end[skipped] - skipped:
            skipped = fragment
        fragment = end[fragment]
    while start < stop:
        if start != skipped:
            scratch.splitters[waiting], scratch.waiting[start] = start, 1
            waiting += 1
        start = end[start]
    return waiting


@kernel(borrows=True)
def _note_cut(cuts: Int32s, start: int, stop: int, before: int, after: int) -> None:
    cuts[after - 1, 0], cuts[after - 1, 1], cuts[after - 1, 2] = start, stop, before
