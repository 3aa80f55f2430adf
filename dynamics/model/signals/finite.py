"""Signals with finitely many values and rational weights."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynamics.model.signals.base import Signal
from dynamics.numerics.rationals import Number, log_fraction, rational
from topo.runtime.arrays import Floats
from topo.runtime.hashing import group


class Finite(Signal):
    """A signal with values 0, 1, ..., given by their weights when S = 0 and when S = 1.

    Values with the same likelihood ratio tell an agent the same thing, so the engines work with
    *levels*: the distinct ratios, in increasing order.

    Attributes:
        mu0: The probability of each value when S = 0.
        mu1: The same when S = 1.
        weights0: The probability of each level when S = 0, times `total`, as Python integers.
        weights1: The same when S = 1.
        total: The sum of either tuple of weights.
        z: The log-likelihood ratio of each level.

    >>> Finite([7, 3], [2, 3]).weights1
    (4, 6)
    """

    atomic = True
    bounded = True
    mass_work = 2.0
    _least_levels = 2

    def __init__(self, mu0: Iterable[Number], mu1: Iterable[Number]) -> None:
        self.mu0, self.mu1 = _distribution(mu0, "mu0"), _distribution(mu1, "mu1")
        if len(self.mu0) != len(self.mu1):
            raise ValueError(f"mu0 has {len(self.mu0)} weights and mu1 has {len(self.mu1)}")
        by_ratio = defaultdict(list)
        for value, (p0, p1) in enumerate(zip(self.mu0, self.mu1, strict=True)):
            if (p0 == 0) != (p1 == 0):
                raise ValueError(
                    "the two measures are not mutually absolutely continuous: "
                    f"the signal value {value} is possible under one state only"
                )
            if p0:
                by_ratio[p1 / p0].append(value)
        if len(by_ratio) < self._least_levels:
            raise ValueError("the signal is uninformative: its two measures are the same")
        ratios = sorted(by_ratio)
        masses = [[sum(mu[v] for v in by_ratio[r]) for r in ratios] for mu in (self.mu0, self.mu1)]
        self.total = math.lcm(*(p.denominator for mu in masses for p in mu))
        self.weights0, self.weights1 = (tuple(int(p * self.total) for p in mu) for mu in masses)
        self.z: Floats = np.array([log_fraction(ratio) for ratio in ratios])
        self.z_range = (float(self.z[0]), float(self.z[-1]))
        self.levels, self.symmetric = len(ratios), self.weights0 == self.weights1[::-1]
        self._level_of = np.full(len(self.mu0), -1)
        for level, ratio in enumerate(ratios):
            self._level_of[by_ratio[ratio]] = level

    def level(self, values: ArrayLike) -> NDArray[np.int64]:
        """Return the level of each signal value."""
        signals, possible = np.asarray(values), np.flatnonzero(self._level_of >= 0)
        if not (valid := np.isin(signals, possible)).all():
            value = signals[~valid].tolist()[0]
            raise ValueError(f"a private signal must be one of {possible.tolist()}, not {value!r}")
        return np.asarray(self._level_of[signals.astype(np.intp)])

    def coordinates(self, values: ArrayLike) -> NDArray[np.int64]:
        return self.level(values)

    def log_mass(self, low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
        return self.log_levels(
            *(np.searchsorted(self.z, np.asarray(z), "right") for z in (low, high))
        )

    def log_levels(self, start: ArrayLike, stop: ArrayLike) -> tuple[Floats, Floats]:
        """As `log_mass`, of the levels start ≤ k < stop. Two levels' z can round to one float."""
        base = len(self.z) + 1
        keys = np.asarray(np.multiply(start, base) + stop, np.int64)
        _, spans, which = group(keys.ravel())
        logs = np.array([self._log_span(*divmod(span, base)) for span in spans.tolist()])
        mass0, mass1 = logs.reshape(-1, 2).T.take(which.reshape(keys.shape), axis=1)
        return mass0, mass1

    def _log_span(self, start: int, stop: int) -> tuple[float, float]:
        mass0, mass1 = sum(self.weights0[start:stop]), sum(self.weights1[start:stop])
        return log_fraction(Fraction(mass0, self.total)), log_fraction(Fraction(mass1, self.total))

    def log_ratio(self, values: ArrayLike) -> Floats:
        return self.z[self.level(values)]

    def sample(
        self, state: int, size: int | tuple[int, ...], rng: np.random.Generator
    ) -> NDArray[np.int64]:
        return rng.choice(len(self.mu0), size, p=np.array(self.mu1 if state else self.mu0, float))

    def _key(self) -> Hashable:
        return self.mu0, self.mu1

    def __str__(self) -> str:
        scale = math.lcm(*(p.denominator for p in self.mu0 + self.mu1))
        return "finite:" + ":".join(
            ",".join(str(p * scale) for p in mu) for mu in (self.mu0, self.mu1)
        )


class Binary(Finite):
    """A bit that equals S with probability `accuracy`, as in Example A.1.

    >>> Binary(2 / 3)
    <Signal binary:2/3>
    """

    def __init__(self, accuracy: Number) -> None:
        self.accuracy = p = rational(accuracy, "the accuracy of a binary signal")
        if not 0 <= p <= 1:
            raise ValueError(f"the accuracy of a binary signal must lie between 0 and 1, not {p}")
        super().__init__([p, 1 - p], [1 - p, p])

    def __str__(self) -> str:
        return f"binary:{self.accuracy}"


class NoSignal(Finite):
    """What an uninformed agent gets: the value 0, in both states."""

    _least_levels = 1

    def __init__(self) -> None:
        super().__init__([1], [1])

    def __str__(self) -> str:
        return "none"


def _distribution(weights: Iterable[Number], name: str) -> tuple[Fraction, ...]:
    if isinstance(weights, str | Mapping | Set) or not isinstance(weights, Iterable):
        raise ValueError(f"{name} must be a list of weights, not {weights!r}")
    exact = [rational(weight, f"each weight of {name}") for weight in weights]
    if any(weight < 0 for weight in exact):
        raise ValueError(f"{name} has a negative weight")
    if not (total := sum(exact)):
        raise ValueError(f"{name} has no positive weight")
    return tuple(weight / total for weight in exact)
