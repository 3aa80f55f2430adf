"""From runs of several sizes to a value and its 95% bar.

A run's rules are imperfect, so its figures are biased. It also measures its *doubt*: the share of
the stakes that lay in views with too few samples. Doubt and bias both vanish as the population
grows, so each figure is regressed on the doubt, and read off where that is 0.
"""

from typing import NamedTuple

import numpy as np

from topo.runtime.arrays import Flags, Floats

_LEAST_FALL = 0.85  # the doubt must fall to this share from the smallest size to the largest
_NOISE_POWER = 2 / 3  # a run's variance is taken to fall as this power of its size, not the first


class Record(NamedTuple):
    """One run: its population's size, its doubt by round, and its figures by round and column."""

    vectors: int
    doubts: Floats
    figures: Floats


class Bars(NamedTuple):
    """Figures by round and column.

    Attributes:
        value: The figure at no doubt.
        correction: How far that lies from the figure at the largest size.
        noise: Student's 95% half-width for the value, from the scatter of the runs about the line.
        sound: By round, whether the doubt fell far enough to draw that line.
    """

    value: Floats
    correction: Floats
    noise: Floats
    sound: Flags


def extrapolate(records: list[Record]) -> Bars:
    """Fit a line to each figure by weighted least squares."""
    from scipy.special import stdtrit

    sizes = np.array([record.vectors for record in records], float)
    weights = (sizes / sizes.max()) ** _NOISE_POWER
    figures = np.array([record.figures for record in records])
    # A round inherits the mistakes of all before it. The closed forms have noise alone.
    doubts = np.array([record.doubts for record in records]).cumsum(axis=1) + 1e-6 / sizes[:, None]
    for size in np.unique(sizes):
        doubts[sizes == size] = doubts[sizes == size].mean(axis=0)
    least, most = doubts[sizes.argmax()], doubts[sizes.argmin()]
    centre = np.average(doubts, axis=0, weights=weights)
    level = np.average(figures, axis=0, weights=weights)
    offsets = doubts - centre
    spread = weights @ offsets**2 + 1e-300
    slope = np.einsum("r,rt,rtc->tc", weights, offsets, figures) / spread[:, None]
    residuals = figures - level - offsets[:, :, None] * slope
    freedom = len(records) - 2
    variance = np.tensordot(weights, residuals**2, 1) / freedom
    leverage = 1 / weights.sum() + centre**2 / spread
    return Bars(
        level - slope * centre[:, None],
        abs(slope) * least[:, None],
        stdtrit(freedom, 0.975) * np.sqrt(variance * leverage[:, None]),
        least <= _LEAST_FALL * most,
    )
