"""Where a view of the branch meets the *items*: all that the root can know beside it."""

import math
from typing import NamedTuple

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s, unsigned

_FEW_ITEMS = 32  # that are quicker tried one by one than searched
_ITEM_WORK, _SEARCH_WORK = 0.015, 0.5  # for one view
_BUCKETS_PER_ITEM, _MOST_BUCKETS = 16, 1 << 20


class Outside(NamedTuple):
    """The items, in increasing order of their odds on S = 1.

    Attributes:
        odds: Those odds, and then infinity.
        wrong: For each place among them, the mass of S = 0 from it on, and of S = 1 before it.
        buckets: Floats are ordered as their bits are. This is the first place whose odds, read as
            an integer and shifted down by `shift`, reach `lowest` plus the index.
    """

    masses: Floats
    odds: Floats
    wrong: Floats
    buckets: Int32s
    lowest: int
    shift: int


class Sums(NamedTuple):
    """The `errors` so far, by column, and room for the columns' odds, as floats and as `bits`."""

    errors: Floats
    odds: Floats
    bits: Int64s

    @staticmethod
    def of(columns: int) -> "Sums":
        odds = np.empty(columns)
        return Sums(np.zeros(columns), odds, odds.view(np.int64))


def outside_of(items: Floats) -> Outside:
    """Index sorted items, which are rows (log of the mass under S = 0, log-likelihood ratio)."""
    masses, odds = np.exp(items.cumsum(axis=1)), np.exp(items[:, 1].clip(-700, 700))
    wrong = np.zeros((len(items) + 1, 2))
    wrong[:-1, 0], wrong[1:, 1] = masses[::-1, 0].cumsum()[::-1], masses[:, 1].cumsum()
    bits, count = odds.view(np.int64), min(_BUCKETS_PER_ITEM * len(items), _MOST_BUCKETS)
    shift = (int(bits[-1] - bits[0]) // count).bit_length()
    lowest, highest = (int(end) >> shift for end in bits[[0, -1]])
    buckets = (bits >> shift).searchsorted(np.arange(lowest, highest + 2)).astype(np.int32)
    return Outside(masses, np.append(odds, np.inf), wrong, buckets, lowest, shift)


def meeting_work(items: float) -> float:
    """Return the work of meeting one view with so many items."""
    if items <= _FEW_ITEMS:
        return _ITEM_WORK * items
    return _SEARCH_WORK * max(1, math.log2(items) / 12) ** 3


@kernel(inline=True)
def meet(zeros: Floats, ones: Floats, case: Floats, outside: Outside, sums: Sums) -> None:
    """Add the smaller mass of each item with each view, whose masses are multiplied by `case`."""
    (masses, odds, wrong, buckets, lowest, shift), (errors, against, bits) = outside, sums
    if len(masses) <= _FEW_ITEMS:
        for item in range(len(masses)):
            zero, one = case[0] * masses[item, 0], case[1] * masses[item, 1]
            for k in range(len(zeros)):
                a, b = zero * zeros[k], one * ones[k]
                errors[k] += a if a < b else b
        return
    zero, one = case[0], case[1]
    for k in range(len(zeros)):
        against[k] = zero * zeros[k] / (one * ones[k])
    for k in range(len(zeros)):
        bucket = unsigned(min(max((bits[k] >> shift) - lowest, 0), len(buckets) - 2))
        low, high = buckets[bucket], buckets[unsigned(bucket + 1)]
        while high - low > 1:
            middle = unsigned((low + high) >> 1)
            low, high = (middle, high) if odds[middle] < against[k] else (low, middle)
        cut = unsigned(low + (odds[unsigned(low)] < against[k]))
        errors[k] += zero * zeros[k] * wrong[cut, 0] + one * ones[k] * wrong[cut, 1]
