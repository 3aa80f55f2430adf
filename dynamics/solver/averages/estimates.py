"""Means of errors of which some are exact, some estimated and some only bounded."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from dynamics.results.combining import best_of
from dynamics.results.probability import BOUNDED, ESTIMATED, Probabilities, Probability
from topo.runtime.arrays import Floats


class Terms(NamedTuple):
    """Errors by round and term, with room for what each leaves open.

    Attributes:
        value: The error. If it is only bounded, it falls at its last rate, within the bounds.
        below: How far below that it may lie.
        above: How far above.
        variance: Of a simulated term, whose error is noise alone and so averages out.
    """

    value: Floats
    below: Floats
    above: Floats
    variance: Floats

    @staticmethod
    def of(errors: Probabilities, *, simulated: bool) -> Terms:
        """Read a table whose first round is known."""
        value, low, high = np.exp([errors.log, errors.log_low, errors.log_high])
        for t in range(1, len(value)):
            rate = value[t - 1] / np.maximum(value[max(t - 2, 0)], 1e-300)
            carried = np.clip(value[t - 1] * np.minimum(rate, 1), low[t], high[t])
            value[t] = np.where(errors.kind[t] == BOUNDED, carried, value[t])
        below, above, noisy = value - low, high - value, (errors.kind == ESTIMATED) & simulated
        variance = noisy * (np.maximum(below, above) / 1.96) ** 2
        return Terms(value, below * ~noisy, above * ~noisy, variance)

    def weighted(self, row: int, weights: Floats) -> Estimate:
        """Sum one round with known weights."""
        value, below, above = (float(weights @ column[row]) for column in self[:3])
        return Estimate(value, below, above, float(weights**2 @ self.variance[row]))


class Estimate(NamedTuple):
    """A value, the room that bounded terms leave on each side, and the variance of the draws."""

    value: float
    below: float = 0.0
    above: float = 0.0
    variance: float = 0.0
    draws: float = math.inf

    @staticmethod
    def of_sample(value: Floats, below: Floats, above: Floats) -> Estimate:
        """Average independent draws. Their lower or upper ends may vary more than their values."""
        spread = max(float(x.var(ddof=1)) for x in (value, value - below, value + above))
        means = (float(x.mean()) for x in (value, below, above))
        return Estimate(next(means), next(means), next(means), spread / len(value), len(value))

    def plus(self, other: Estimate, times: float = 1.0) -> Estimate:
        """Add a multiple of an independent estimate. The multiple is not negative."""
        return Estimate(
            self.value + times * other.value,
            self.below + times * other.below,
            self.above + times * other.above,
            self.variance + times**2 * other.variance,
            min(self.draws, other.draws) if times else self.draws,
        )

    @property
    def noise(self) -> float:
        """The half-width of Student's 95% interval."""
        return float(stdtrit(self.draws - 1, 0.975)) * math.sqrt(self.variance)

    @property
    def room(self) -> float:
        """The width that more draws would not take away."""
        return self.below + self.above

    @property
    def width(self) -> float:
        """The width of the bar."""
        return self.room + 2 * self.noise

    @property
    def ends(self) -> tuple[float, float]:
        """The ends of the bar."""
        low, high = self.value - self.below - self.noise, self.value + self.above + self.noise
        return max(low, 0.0), min(high, 1.0)

    def has_value(self, tolerance: float) -> bool:
        """Whether bounded terms leave so little open that the value means something."""
        return self.room <= max(self.value / 2, tolerance)

    def inside(self, proved: Probabilities) -> Probability:
        """Label the estimate, within one proved interval."""
        low, high = self.ends
        return best_of(proved, Probabilities.estimated([self.value], [low], [high]))[0].at(0)

    def as_note(self, t: int | None) -> str:
        """Give the bar of a mean that has no value."""
        low, high = self.ends
        return (
            f"{f'Round {t}' if t else 'The limit'} is only bounded, since too much of the sample "
            f"was too large to solve. By its bounds, the mean lies in [{low:.3g}, {high:.3g}] with "
            "95% confidence. A larger budget may give a value."
        )
