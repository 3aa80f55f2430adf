"""A sort for kernels. numba's own takes seconds to compile, and is slow on a few items.

A *sort key* is one integer, with a value in its high half and an item's number in its low half.
"""

from topo.runtime import kernel
from topo.runtime.arrays import Int64s

LOW_HALF = 0xFFFF_FFFF


@kernel(borrows=True)
def sort_by_high_half(keys: Int64s, count: int) -> None:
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
