"""Sorting and disjoint sets for the kernels. numba's own sort takes seconds to compile."""

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

LOW = 0xFFFFFFFF  # a sort key holds a value in its high half and an item in its low half


@kernel(borrows=True)
def sort_by_high_half(keys: Longs, count: int) -> None:
    """Sort the first `count` keys: a Shell sort, after a check that spares most calls."""
    k = 1
    while k < count and keys[k - 1] >> 32 <= keys[k] >> 32:
        k += 1
    gap = count if k < count else 0
    while gap > 1:
        gap = 1 if gap < 16 else gap * 4 // 11 | 1
        for k in range(gap, count):
            key, at = keys[k], k
            while at >= gap and keys[at - gap] >> 32 > key >> 32:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key


@kernel(borrows=True)
def find(parent: Ints, v: int) -> int:
    """Return the least member of the set that holds v."""
    while parent[v] != v:
        parent[v] = parent[parent[v]]
        v = parent[v]
    return v


@kernel(borrows=True)
def join(parent: Ints, u: int, v: int) -> None:
    u, v = find(parent, u), find(parent, v)
    parent[max(u, v)] = min(u, v)


@kernel(borrows=True)
def join_all(parent: Ints, first: Ints, second: Ints) -> None:
    """Join the two arrays' members in pairs, then point each vertex at its set's least member."""
    for k in range(len(first)):
        join(parent, first[k], second[k])
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]
