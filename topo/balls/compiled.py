"""Balls of a graph in compressed rows: one in full, or the sizes of many."""

import numpy as np

from topo.breadth_first import (
    Found,
    arcs_from,
    begin,
    forget,
    next_sphere,
    slot_of,
    write_induced,
)
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, Rows, wide

_FIRST_ROOM = 64


@kernel
def search(
    indptr: Int64s, indices: Int32s, root: int, radius: int, size: int
) -> tuple[Int32s, Int32s, Int64s, Int32s, int, int, bool]:
    """Find the largest ball within `radius` and `size`, at a cost that depends only on the ball.

    Returns its vertices in order, their depths, its rows, the root's place, its radius, and
    whether no arc leaves it.
    """
    rows, n = (indptr, indices), len(indptr) - 1
    unordered, ends = _spheres(rows, root, radius, size)
    count, room = len(unordered), 1
    members, depths = np.empty(count, np.int32), np.empty(count, np.int32)
    by_number, depth_found = _radix_order(unordered, n), np.empty(count, np.int32)
    for depth in range(len(ends) - 1):
        for k in range(ends[depth], ends[depth + 1]):
            depth_found[k] = depth
    for k in range(count):
        v = members[k] = unordered[by_number[k]]
        depths[k] = depth_found[by_number[k]]
        room += min(indptr[v + 1] - indptr[v], count)
    found = _with_room(members, count, n)
    starts, heads = np.empty(count + 1, np.int64), np.empty(room, np.int32)
    write_induced(rows, found, count, starts, heads)
    place, whole = found.slots[slot_of(found, n, root)] - 1, starts[-1] == arcs_from(rows, members)
    return members, depths, starts, heads[: starts[-1]], place, len(ends) - 2, whole


@kernel(borrows=True)
def count_balls(
    rows: Rows, found: Found, roots: Int64s, radii: Int64s, max_arcs: int, stint: int, sizes: Int64s
) -> int:
    """Fill in what `ball_sizes` returns, until the work passes `stint`. Count the roots done."""
    work = 0
    for k, root in enumerate(roots):
        if work > stint:
            return k
        (start, stop), depth, arcs = begin(rows, found, root), 0, 0
        for column, radius in enumerate(radii):
            while depth < radius and start < stop and arcs <= max_arcs:
                arcs += arcs_from(rows, found.members[start:stop])
                if arcs <= max_arcs:
                    start, stop, depth = stop, next_sphere(rows, found, start, stop), depth + 1
            sizes[k, column] = stop if arcs <= max_arcs else -1
        forget(found, stop)
        work += stop + min(arcs, max_arcs)
    return len(roots)


@kernel
def _spheres(rows: Rows, root: int, radius: int, size: int) -> tuple[Int32s, list[int]]:
    """Return the vertices of the spheres that fit, and the bounds between the spheres."""
    n = len(rows[0]) - 1
    found = _with_room(np.empty(0, np.int32), min(_FIRST_ROOM, size), n)
    start, stop = begin(rows, found, root)
    ends = [start, stop]
    while len(ends) - 2 < radius:
        end = next_sphere(rows, found, start, stop)
        if end > stop:
            start, stop = stop, end
            ends.append(end)
        elif end == stop or len(found.members) == size:
            break
        else:
            found = _with_room(found.members[:stop], min(4 * len(found.members), size), n)
    return found.members[:stop], ends


@kernel
def _with_room(members: Int32s, room: int, n: int) -> Found:
    """Return these vertices as found, with room for this many in all."""
    slots = 16
    while slots < 4 * room:
        slots *= 2
    found = Found(np.empty(room, np.int32), np.zeros(n if n <= 8 * slots else slots, np.int32))
    for place, v in enumerate(members):
        found.slots[slot_of(found, n, wide(v))], found.members[place] = place + 1, v
    return found


@kernel
def _radix_order(values: Int32s, n: int) -> Int32s:
    """Return the order that sorts these values, which are below n."""
    count = len(values)
    bits = 6 if count < 500 else 11
    order, spare = np.empty(count, np.int32), np.empty(count, np.int32)
    starts, mask, shift = np.empty((1 << bits) + 1, np.int32), (1 << bits) - 1, 0
    for k in range(count):
        order[k] = k
    while n >> shift:
        for digit in range(len(starts)):
            starts[digit] = 0
        for k in range(count):
            starts[(values[k] >> shift & mask) + 1] += 1
        for digit in range(mask):
            starts[digit + 1] += starts[digit]
        for item in order:
            digit = values[item] >> shift & mask
            spare[starts[digit]] = item
            starts[digit] += 1
        order, spare, shift = spare, order, shift + bits
    return order
