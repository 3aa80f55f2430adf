"""From runs of several sizes to a value and its 95% bar.

A run's rules are imperfect, so its figures are biased. It also measures its *doubt*: the share of
the stakes that lay in views with too few samples. Doubt and bias both vanish as the population
grows, so each figure is regressed on the doubt, and read off where that is 0.
"""

from typing import NamedTuple

import numpy as np

from topo.runtime.arrays import Flags, Floats

_LEAST_FALL = 0.85  # the doubt must fall to this share from the smallest size to the largest
_SURE = 0.99  # the level of the test for a bend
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


def bends(records: list[Record], column: int) -> Flags:
    """Say by round whether the runs' means lie off any line, by the F test for lack of fit."""
    from scipy.special import fdtri

    sizes, weights, doubts = _design(records)
    figures = np.array([record.figures[:, column] for record in records])
    means = np.array([figures[sizes == size].mean(axis=0) for size in sizes])
    freedom = len(records) - len(np.unique(sizes))
    scatter = weights @ (figures - means) ** 2 / freedom
    x, y = (each - np.average(each, axis=0, weights=weights) for each in (doubts, means))
    misfit = weights @ y**2 - (weights @ (x * y)) ** 2 / (weights @ x**2 + 1e-300)
    return np.asarray(misfit > fdtri(1, freedom, _SURE) * scatter)


def _design(records: list[Record]) -> tuple[Floats, Floats, Floats]:
    """Return each run's size and weight, and by round the doubt of the runs of its size."""
    sizes = np.array([record.vectors for record in records], float)
    # A round inherits the mistakes of all before it. The closed forms have noise alone.
    doubts = np.array([record.doubts for record in records]).cumsum(axis=1) + 1e-6 / sizes[:, None]
    for size in np.unique(sizes):
        doubts[sizes == size] = doubts[sizes == size].mean(axis=0)
    return sizes, (sizes / sizes.max()) ** _NOISE_POWER, doubts


def extrapolate(records: list[Record], *, ties: bool) -> Bars:
    """Fit a line to each figure by weighted least squares.

    Where agents can tie, runs also differ by the near ties that they decide wrongly, and such
    mistakes do not average out. The true game is then taken as one more of the largest runs.
    """
    from scipy.special import stdtrit

    sizes, weights, doubts = _design(records)
    figures = np.array([record.figures for record in records])
    least, most = doubts[sizes.argmax()], doubts[sizes.argmin()]
    centre = np.average(doubts, axis=0, weights=weights)
    level = np.average(figures, axis=0, weights=weights)
    offsets = doubts - centre
    spread = weights @ offsets**2 + 1e-300
    slope = np.einsum("r,rt,rtc->tc", weights, offsets, figures) / spread[:, None]
    residuals = figures - level - offsets[:, :, None] * slope
    freedom = len(records) - 2
    variance = np.tensordot(weights, residuals**2, 1) / freedom
    leverage = 1 / weights.sum() + centre**2 / spread + ties
    return Bars(
        level - slope * centre[:, None],
        abs(slope) * least[:, None],
        stdtrit(freedom, 0.975) * np.sqrt(variance * leverage[:, None]),
        least <= _LEAST_FALL * most,
    )
