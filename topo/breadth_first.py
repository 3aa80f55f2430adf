"""The breadth-first search behind every ball in compressed rows, one sphere at a time."""

from typing import NamedTuple

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Array, Int32s, Int64s, Rows, unsigned, wide
from topo.runtime.hashing import find_slot

_HUB = 16  # a row this many times longer than the ball is searched, not read


class Found(NamedTuple):
    """The vertices that a search has found.

    Attributes:
        members: The vertices, sphere after sphere.
        slots: Holds 1 + the place of each in `members`, and otherwise 0. With a slot for every
            vertex of the graph it is indexed directly. A shorter one is a hash table.
    """

    members: Int32s
    slots: Int32s


def room_to_search(n: int) -> Found:
    """Reserve room for any search of n vertices. Memory is used only as far as searches reach."""
    return Found(np.empty(n, np.int32), np.zeros(n, np.int32))


@kernel(borrows=True)
def slot_of(found: Found, n: int, vertex: int) -> int:
    """Return the slot for a vertex of a graph with n vertices."""
    slot: int = unsigned(
        vertex if len(found.slots) == n else find_slot(found.slots, found.members, vertex)
    )
    return slot


@kernel(borrows=True)
def begin(rows: Rows, found: Found, root: int) -> tuple[int, int]:
    """Start a search in an empty `found`. Return the two ends of the root's sphere."""
    found.members[0], found.slots[slot_of(found, len(rows[0]) - 1, root)] = root, 1
    return wide(0), wide(1)


@kernel(borrows=True)
def next_sphere(rows: Rows, found: Found, start: int, stop: int) -> int:
    """Add the sphere after `members[start:stop]` and return its end, or −1 if there is no room."""
    (indptr, indices), (members, slots) = rows, found
    n, end = len(indptr) - 1, stop
    for place in range(start, stop):
        u = unsigned(members[unsigned(place)])
        for arc in range(indptr[u], indptr[unsigned(u + 1)]):
            w = indices[np.uint64(arc)]
            slot = slot_of(found, n, wide(w))
            if not slots[slot]:
                if end == len(members):
                    return -1
                members[unsigned(end)], slots[slot] = w, end + 1
                end += 1
    return end


@kernel(borrows=True)
def forget(found: Found, count: int) -> None:
    """Empty a `found` from `room_to_search`, which holds this many vertices."""
    for place in range(count):
        found.slots[unsigned(found.members[place])] = 0


@kernel(borrows=True)
def arcs_from(rows: Rows, vertices: Int32s) -> int:
    """Count the arcs that leave these vertices."""
    arcs = 0
    for u in vertices:
        arcs += rows[0][u + 1] - rows[0][u]
    return arcs


@kernel(borrows=True)
def write_induced(rows: Rows, found: Found, count: int, starts: Int64s, heads: Array) -> int:
    """Write the rows of the subgraph on the first `count` members, and return the work it took.

    The members are numbered by their places. `heads` needs room for one more than the arcs.
    """
    (indptr, indices), (members, slots) = rows, found
    n, arcs, work, starts[0] = len(indptr) - 1, 0, 0, 0
    for k in range(count):
        u = unsigned(members[k])
        first, last = indptr[u], indptr[unsigned(u + 1)]
        if last - first > _HUB * count:
            for place in range(count):
                heads[arcs] = place
                arcs += _holds(indices[first:last], members[place])
        else:
            for arc in range(first, last):
                number = slots[slot_of(found, n, wide(indices[np.uint64(arc)]))]
                heads[np.uint64(arcs)] = number - 1
                arcs += number != 0
        work += 1 + min(last - first, _HUB * count)
        starts[k + 1] = arcs
    return work


@kernel(borrows=True)
def _holds(row: Int32s, vertex: int) -> bool:
    low, high = 0, len(row)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if row[middle] <= vertex else (low, middle)
    return bool(row[low] == vertex)
