"""Machine words put to two uses: as sets of boxes, and as the limbs of long integers."""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from topo.runtime import kernel
from topo.runtime.arrays import Int64s

index: Any = np.uint32  # an index of this type is not tested for counting from the end
LIMB = 30  # a product of two limbs, or a sum of 2**31 of them, fits in a signed word


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    """Count the set bits."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel(inline=True)
def lowest(word: int) -> int:
    """Return the place of the lowest set bit."""
    return int(popcount(~word & (word - 1)))


def to_limbs(numbers: list[int], width: int) -> Int64s:
    """Write integers as rows of limbs, least first."""
    places = range(0, width * LIMB, LIMB)
    return np.array([[x >> place & (1 << LIMB) - 1 for place in places] for x in numbers], np.int64)


def from_limbs(limbs: NDArray[Any]) -> NDArray[np.object_]:
    """Read the last axis as Python integers. The limbs need not have been carried."""
    powers = np.array([1 << LIMB * k for k in range(limbs.shape[-1])], object)
    return np.asarray(limbs.astype(object) @ powers)


@kernel(inline=True)
def carry(numbers: Int64s, row: int) -> None:
    """Bring the limbs of one row back into range, after additions."""
    excess = 0
    for k in range(numbers.shape[1]):
        excess += numbers[row, k]
        numbers[row, k] = excess & (1 << LIMB) - 1
        excess >>= LIMB


@kernel(borrows=True)
def multiply(
    numbers: Int64s, row: int, width: int, below: Int64s, state: int, low: int, high: int
) -> None:
    """Multiply a row by the weight of the levels `low` to `high` − 1. The last row is spare.

    The factor's limbs are differences, and may be negative, which the carries absorb.
    """
    spare = len(numbers) - 1
    for k in range(width):
        numbers[spare, k] = numbers[row, k]
        numbers[row, k] = 0
    for j in range(min(width, below.shape[2])):
        factor, excess = below[state, high, j] - below[state, low, j], 0
        for k in range(j, width):
            excess += numbers[row, k] + numbers[spare, k - j] * factor
            numbers[row, k] = excess & (1 << LIMB) - 1
            excess >>= LIMB


@kernel(inline=True)
def compare(numbers: Int64s, row: int, other: int) -> int:
    """Return a number with the sign of one carried row less another."""
    k = numbers.shape[1] - 1
    while k and numbers[row, k] == numbers[other, k]:
        k -= 1
    return int(numbers[row, k] - numbers[other, k])


@kernel(inline=True)
def leading(numbers: Int64s, row: int, width: int, shift: int) -> int:
    """Return a carried row without its last `shift` bits. That must fit in a word."""
    first, value = shift // LIMB, 0
    for k in range(width - 1, first, -1):
        value = value << LIMB | numbers[row, k]
    return int(value << LIMB - shift % LIMB | numbers[row, first] >> shift % LIMB)
