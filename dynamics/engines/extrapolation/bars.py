"""From runs of several sizes to a value and its 95% bar.

A run's rules are imperfect, so its figures are biased. It also measures its *shortfall*: how far
its agents' beliefs are from Bayesian ones, by a yardstick of the engine's. Shortfall and bias both
vanish as the population grows, so each figure is regressed on the shortfall, and read off at 0.
"""

from typing import NamedTuple

import numpy as np

from topo.runtime.arrays import Flags, Floats, Int64s

_LEAST_FALL = 0.85  # the shortfall must fall to this share from the worst runs to the best
_SURE = 0.99  # the level of the test for a bend
_NOISE_POWER = 2 / 3  # a run's variance is taken to fall as this power of its size, not the first


class Record(NamedTuple):
    """One run.

    Attributes:
        vectors: The size of its population.
        shortfalls: Its shortfall in each round.
        figures: Its figures by round and column.
        trials: One over the most that a single sample can add to a figure.
        held: The most bytes that it held.
        kind: Where an engine has simpler and richer rules, 0 or 1 for those. Runs of one size and
            kind are expected to have one shortfall.
    """

    vectors: int
    shortfalls: Floats
    figures: Floats
    trials: float = 1.0
    held: int = 0
    kind: int = 0


class Bars(NamedTuple):
    """Figures by round and column.

    Attributes:
        value: The figure at no shortfall.
        correction: How far that lies from the figure of the best runs.
        noise: Student's 95% half-width for the value, from the scatter of the runs about the line.
        sound: By round, whether the shortfall fell far enough to draw that line.
    """

    value: Floats
    correction: Floats
    noise: Floats
    sound: Flags


def bends(records: list[Record], column: int) -> Flags:
    """Say by round whether the runs' means lie off any line, by the F test for lack of fit."""
    from scipy.special import fdtri

    groups, weights, shortfalls = _design(records)
    figures = np.array([record.figures[:, column] for record in records])
    means = np.array([figures[groups == group].mean(axis=0) for group in groups])
    count = len(np.unique(groups))
    freedom = len(records) - count
    scatter = weights @ (figures - means) ** 2 / freedom
    x, y = (each - np.average(each, axis=0, weights=weights) for each in (shortfalls, means))
    misfit = weights @ y**2 - (weights @ (x * y)) ** 2 / (weights @ x**2 + 1e-300)
    return np.asarray(misfit / (count - 2) > fdtri(count - 2, freedom, _SURE) * scatter)


def _design(records: list[Record]) -> tuple[Int64s, Floats, Floats]:
    """Return each run's group of equal size and kind, its weight, and its group's shortfalls."""
    sizes = np.array([record.vectors for record in records], float)
    # A round inherits the mistakes of all before it. The closed forms have noise alone.
    shortfalls = (
        np.array([record.shortfalls for record in records]).cumsum(axis=1) + 1e-6 / sizes[:, None]
    )
    groups = np.array([2 * record.vectors + record.kind for record in records])
    for group in np.unique(groups):
        shortfalls[groups == group] = shortfalls[groups == group].mean(axis=0)
    return groups, (sizes / sizes.max()) ** _NOISE_POWER, shortfalls


def extrapolate(records: list[Record], *, ties: bool) -> Bars:
    """Fit a line to each figure by weighted least squares.

    Where agents can tie, runs also differ by the near ties that they decide wrongly, and such
    mistakes do not average out. The true game is then taken as one more of the largest runs.
    """
    from scipy.special import stdtrit

    _, weights, shortfalls = _design(records)
    figures = np.array([record.figures for record in records])
    least, most = shortfalls.min(axis=0), shortfalls.max(axis=0)
    centre = np.average(shortfalls, axis=0, weights=weights)
    level = np.average(figures, axis=0, weights=weights)
    offsets = shortfalls - centre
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
