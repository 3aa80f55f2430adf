"""The ball of a graph in compressed rows, with no work or memory in proportion to the graph."""

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


@kernel
def search(
    indptr: Longs, indices: Ints, root: int, radius: int, size: int
) -> tuple[Ints, Ints, Longs, Ints, int, int, bool]:
    """Find the largest ball within `radius` and `size`.

    Returns its vertices in order, their depths, its rows, the root's place, its radius, and
    whether no arc leaves it.
    """
    n = len(indptr) - 1
    found, depth_found, count = _breadth_first(indptr, indices, root, radius, size)
    members, depths = np.empty(count, np.int32), np.empty(count, np.int32)
    by_number = _radix_order(found, count, n)
    for k in range(count):
        members[k], depths[k] = found[by_number[k]], depth_found[by_number[k]]
    table = _table(members, count, n)
    starts, heads, whole = _induced(indptr, indices, members, table)
    place = table[_slot(table, members, root, n)] - 1
    return members, depths, starts, heads, place, depth_found[count - 1], whole


@kernel
def _breadth_first(
    indptr: Longs, indices: Ints, root: int, radius: int, size: int
) -> tuple[Ints, Ints, int]:
    found, depths = np.empty(64, np.int32), np.empty(64, np.int32)
    found[0], depths[0] = root, 0
    head, count = 0, 1
    while True:
        head, count = _advance(indptr, indices, found, depths, head, count, radius, size)
        if count > size or head == count or depths[head] >= radius:
            break
        found, depths = _grown(found), _grown(depths)
    if count > size:
        last = depths[count - 1]
        while depths[count - 1] == last:
            count -= 1
    return found, depths, count


@kernel
def _advance(
    indptr: Longs,
    indices: Ints,
    found: Ints,
    depths: Ints,
    head: int,
    count: int,
    radius: int,
    size: int,
) -> tuple[int, int]:
    """Search on until the radius is reached, the size is passed or the arrays are full."""
    n = len(indptr) - 1
    table = _table(found, count, n)
    while head < count and depths[head] < radius:
        for arc in range(indptr[found[head]], indptr[found[head] + 1]):
            slot = _slot(table, found, indices[arc], n)
            if table[slot] == 0:
                if count == len(found) or count > size:
                    return head, count
                found[count], depths[count] = indices[arc], depths[head] + 1
                count += 1
                table[slot] = count
        head += 1
    return head, count


@kernel
def _induced(indptr: Longs, indices: Ints, members: Ints, table: Ints) -> tuple[Longs, Ints, bool]:
    n, count, room = len(indptr) - 1, len(members), 0
    for v in members:
        room += min(indptr[v + 1] - indptr[v], count)
    starts, heads = np.empty(count + 1, np.int64), np.empty(room, np.int32)
    filled, whole, starts[0] = 0, True, 0
    for k in range(count):
        low, high = indptr[members[k]], indptr[members[k] + 1]
        if high - low > 16 * count:  # a hub on the rim: look the ball up in its row
            for place in range(count):
                if _holds(indices, low, high, members[place]):
                    heads[filled] = place
                    filled += 1
        else:
            for arc in range(low, high):
                entry = table[_slot(table, members, indices[arc], n)]
                if entry:
                    heads[filled] = entry - 1
                    filled += 1
        starts[k + 1] = filled
        whole &= filled - starts[k] == high - low
    return starts, heads[:filled], whole


@kernel
def _table(members: Ints, count: int, n: int) -> Ints:
    """Make a hash table of 1 + the place of each vertex, with room for all of `members`."""
    slots = 16
    while slots < 4 * len(members):
        slots *= 2
    table = np.empty(n if n <= 8 * slots else slots, np.int32)
    for slot in range(len(table)):
        table[slot] = 0
    for k in range(count):
        table[_slot(table, members, members[k], n)] = k + 1
    return table


@kernel
def _slot(table: Ints, members: Ints, vertex: int, n: int) -> int:
    if len(table) == n:
        return vertex
    slot = (vertex * 0x9E3779B1 >> 12) & (len(table) - 1)
    while table[slot] and members[table[slot] - 1] != vertex:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _holds(row: Ints, low: int, high: int, vertex: int) -> bool:
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if row[middle] <= vertex else (low, middle)
    return bool(row[low] == vertex)


@kernel
def _grown(values: Ints) -> Ints:
    longer = np.empty(4 * len(values), np.int32)
    for k in range(len(values)):
        longer[k] = values[k]
    return longer


@kernel
def _radix_order(values: Ints, count: int, n: int) -> Ints:
    """Return the order that sorts the first `count` values, which are below n."""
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
