"""Breadth-first searches that find the shortest way back along an arc."""

import numpy as np

from topo.breadth_first import Found, begin, next_sphere
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, Rows, flag, wide


@kernel
def search_arcs(
    forward: Rows,
    backward: Rows,
    tails: Int32s,
    heads: Int32s,
    lengths: Int32s,
    ways: Int32s,
    way_starts: Int64s,
    stint: int,
) -> tuple[int, int]:
    """Lower each of `lengths` to its arc's return length, by searching from both ends.

    No search goes as deep as the length that it starts with. Consecutive arcs into one head share
    the search from that head. If `ways` is not empty, arc k's way back goes in at `way_starts[k]`.

    Returns:
        How many arcs were settled before the work passed `stint`, and that work.
    """
    n = len(forward[0]) - 1
    # A mark is 1 + the distance from the head (ahead) or to the tail (behind), and 0 if unseen.
    ahead, behind = np.zeros(n, np.int32), np.zeros(n, np.int32)
    ahead_queue, behind_queue = np.zeros(n, np.int32), np.zeros(n, np.int32)
    ahead_start = ahead_end = ahead_depth = ahead_cost = lead = work = wide(0)
    for k in range(len(tails)):
        if k == 0 or heads[k] != heads[k - 1]:
            if work > stint:
                return k, work
            for place in range(ahead_end):
                ahead[ahead_queue[place]] = 0
            ahead_queue[0], ahead[heads[k]] = heads[k], 1
            ahead_start, ahead_end, ahead_depth, lead = 0, 1, 0, 0
            ahead_cost = forward[0][heads[k] + 1] - forward[0][heads[k]]
        behind_queue[0], behind[tails[k]] = tails[k], 1
        start, end, depth = wide(0), wide(1), 0
        cost = backward[0][tails[k] + 1] - backward[0][tails[k]]
        met = tails[k] if ahead[tails[k]] else -1
        while met < 0 and ahead_depth + depth + 1 < lengths[k] and ahead_cost and cost:
            # The shared search may do as much work as all the searches from the tails together.
            if lead + ahead_cost <= 2 * cost:
                stop, lead, work = ahead_end, lead + ahead_cost, work + ahead_cost
                ahead_end, ahead_cost, met = _grow(
                    forward, ahead, behind, ahead_queue, ahead_start, stop, flag(False)
                )
                ahead_start, ahead_depth = stop, ahead_depth + 1
            else:
                stop, lead, work = end, lead - cost, work + cost
                end, cost, met = _grow(
                    backward, behind, ahead, behind_queue, start, stop, flag(True)
                )
                start, depth = stop, depth + 1
        if met >= 0 and ahead[met] + behind[met] - 2 < lengths[k]:
            lengths[k] = ahead[met] + behind[met] - 2
            if len(ways):
                middle = way_starts[k] + ahead[met] - 1
                _write_way(backward, ahead, met, ways, middle, wide(-1))
                _write_way(forward, behind, met, ways, middle, wide(1))
        for place in range(end):
            behind[behind_queue[place]] = 0
    return len(tails), work


@kernel(borrows=True)
def _grow(
    rows: Rows,
    marks: Int32s,
    others: Int32s,
    queue: Int32s,
    start: int,
    stop: int,
    stop_on_meeting: bool,
) -> tuple[int, int, int]:
    """Add the level after `queue[start:stop]`, or only as far as it meets the other search.

    Returns:
        The queue's new end, the number of arcs that leave the new level, and a vertex that both
        searches have reached, or -1.
    """
    indptr, indices = rows
    mark, end, cost, met = marks[queue[start]] + 1, stop, 0, -1
    for place in range(start, stop):
        u = np.uint32(queue[place])
        for arc in range(indptr[u], indptr[u + np.uint32(1)]):
            w = np.uint32(indices[np.uint64(arc)])
            if not marks[w]:
                marks[w], queue[np.uint64(end)] = mark, w
                end += 1
                cost += indptr[w + np.uint32(1)] - indptr[w]
                if others[w]:
                    met = wide(w)
                    if stop_on_meeting:
                        return end, cost, met
    return end, cost, met


@kernel(borrows=True)
def _write_way(rows: Rows, marks: Int32s, vertex: int, way: Int32s, place: int, step: int) -> None:
    """Write the vertices from `vertex` down to the source of a search, `step` places apart."""
    indptr, indices = rows
    way[place] = vertex
    while marks[vertex] > 1:
        arc = indptr[vertex]
        while marks[indices[arc]] != marks[vertex] - 1:
            arc += 1
        vertex, place = indices[arc], place + step
        way[place] = vertex


@kernel
def distances_from(rows: Rows, source: int) -> Int32s:
    """Return each vertex's distance from `source`, or −1 if there is no way."""
    n = len(rows[0]) - 1
    found, distances = Found(np.empty(n, np.int32), np.zeros(n, np.int32)), np.empty(n, np.int32)
    for v in range(n):
        distances[v] = -1
    (start, stop), depth = begin(rows, found, source), 0
    while start < stop:
        for place in range(start, stop):
            distances[found.members[place]] = depth
        start, stop, depth = stop, next_sphere(rows, found, start, stop), depth + 1
    return distances
