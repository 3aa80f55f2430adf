"""Long integers for kernels, as rows of *limbs*: digits of 30 bits, the least first."""

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel
from topo.runtime.arrays import Array, Int64s

LIMB = 30  # a product of two limbs, or a sum of 2**31 of them, fits in a signed word


def to_limbs(numbers: list[int], width: int) -> Int64s:
    """Write integers as rows of `width` limbs."""
    places = range(0, width * LIMB, LIMB)
    return np.array([[x >> place & (1 << LIMB) - 1 for place in places] for x in numbers], np.int64)


def from_limbs(limbs: Array) -> NDArray[np.object_]:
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


@kernel(inline=True)
def multiply_by_limb(numbers: Int64s, row: int, width: int, factor: int) -> None:
    """Multiply the first `width` limbs of a row by a number of one limb."""
    excess = 0
    for k in range(width):
        excess += numbers[row, k] * factor
        numbers[row, k] = excess & (1 << LIMB) - 1
        excess >>= LIMB


@kernel(borrows=True)
def multiply(numbers: Int64s, row: int, width: int, below: Int64s, low: int, high: int) -> None:
    """Multiply a row by `below[high] − below[low]`, using the last row as a spare.

    The factor's limbs are differences, and may be negative, which the carries absorb.
    """
    spare = len(numbers) - 1
    for k in range(width):
        numbers[spare, k] = numbers[row, k]
        numbers[row, k] = 0
    for j in range(min(width, below.shape[1])):
        factor, excess = below[high, j] - below[low, j], 0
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
def leading(numbers: Array, row: int, width: int, shift: int) -> int:
    """Return a carried row without its last `shift` bits. That must fit in a word."""
    first, value = shift // LIMB, 0
    for k in range(width - 1, first, -1):
        value = value << LIMB | numbers[row, k]
    return int(value << LIMB - shift % LIMB | numbers[row, first] >> shift % LIMB)
