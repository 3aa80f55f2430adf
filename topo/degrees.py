"""Laws of degrees, as the configuration model and its tree take them."""

from __future__ import annotations

import math
import numbers
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topo.errors import TooLarge, whole_number
from topo.runtime.arrays import Floats, Int64s

MAX_DEGREE = 100_000_000

Degrees = Mapping[int, float] | Iterable[int]


@dataclass(frozen=True, eq=False)
class DegreeLaw:
    """Increasing whole numbers, each with a positive chance."""

    values: Int64s
    chances: Floats

    @staticmethod
    def weighted(values: Any, weights: Any) -> DegreeLaw:
        """Normalise the weights of some increasing values, and drop those without weight."""
        weights = np.asarray(weights, float) / max(weights)
        kept = weights > 0
        return DegreeLaw(np.asarray(values, np.int64)[kept], weights[kept] / math.fsum(weights))

    def onward(self) -> DegreeLaw:
        """Return the law of a neighbour's number of other neighbours: size-biased, less one."""
        if not self.values[-1]:  # nobody has a neighbour
            return self
        return DegreeLaw.weighted(self.values - 1, self.values * self.chances)

    def draw(self, count: int, random: np.random.Generator) -> Int64s:
        """Draw this many values independently."""
        return random.choice(self.values, count, p=self.chances)

    def draw_even(self, count: int, random: np.random.Generator) -> Int64s:
        """Draw values with an even sum if there are such, by drawing one of them again."""
        drawn = self.draw(count, random)
        place = random.integers(count)
        others = self.values % 2 != drawn[place] % 2
        if drawn.sum() % 2 and others.any():
            drawn[place] = DegreeLaw.weighted(self.values, self.chances * others).draw(1, random)[0]
        return drawn

    def quantile(self, level: float) -> int:
        """Turn a uniform number into a draw."""
        return int(self.values[bisect_right(self._cumulative, level)])

    def log_chances(self, values: Int64s) -> Floats:
        """Return the log of each value's chance."""
        places = np.minimum(self.values.searchsorted(values), len(self.values) - 1)
        return np.where(self.values[places] == values, np.log(self.chances)[places], -np.inf)

    @cached_property
    def _cumulative(self) -> list[float]:
        return list(self.chances.cumsum()[:-1].tolist())


def degree_law(degrees: Any) -> DegreeLaw:
    """Read a mapping from degrees to weights, or a list of degrees that count once each."""
    if not hasattr(degrees, "items"):
        degrees = dict(zip(*np.unique(degree_list(degrees), return_counts=True), strict=True))
    weights = {whole_number(k, "a degree"): _weight(k, w) for k, w in degrees.items()}
    if not any(weights.values()):
        raise ValueError("the degree law is empty: give some degree a weight, as in {1: 1, 3: 2}")
    if max(weights) > MAX_DEGREE:
        raise TooLarge(f"a degree may be at most {MAX_DEGREE:,}")
    return DegreeLaw.weighted(*zip(*sorted(weights.items()), strict=True))


def degree_list(degrees: Any) -> Int64s:
    """Read one degree for each of some vertices."""
    if isinstance(degrees, np.ndarray) and degrees.ndim == 1 and degrees.dtype.kind == "i":
        whole_number(int(degrees.min(initial=0)), "a degree")
        return degrees.astype(np.int64)
    if isinstance(degrees, str) or not np.iterable(degrees):
        raise ValueError(
            f"degrees must map each degree to its weight, as in {{1: 1, 3: 2}}, not be {degrees!r}"
        )
    return np.array([min(whole_number(k, "a degree"), MAX_DEGREE + 1) for k in degrees], np.int64)


def _weight(degree: int, weight: Any) -> float:
    if not isinstance(weight, numbers.Real) or not 0 <= float(weight) < math.inf:
        raise ValueError(
            f"the weight of degree {degree} must be finite and not negative, but it is {weight!r}"
        )
    return float(weight)
