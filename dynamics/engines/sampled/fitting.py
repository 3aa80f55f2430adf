"""From the tally of one class in one round to its rule: the Y of every view."""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.sampled.regression import logistic, regress, variance
from dynamics.engines.sampled.tallies import COUNT, MASS0, MASS1, PREVIOUS, Tally
from dynamics.engines.sampled.views import SLOPE_FEATURES, all_features, layout_for
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int32s, Int64s
from topo.runtime.hashing import group

# In units of a typical belief, or of 1 if that is less:
_SPREAD = 0.3  # the prior standard deviation of a view's Y about the regression
_RESOLVED = 0.5  # a view is half resolved if its own samples give its Y this standard error
_NEGLIGIBLE = 0.05  # a view that was seen once is left to the regression if it is this close


class BeliefTable(NamedTuple):
    """A hash table from views to Y, and the regression for the views that it lacks.

    Attributes:
        slots: The table's slots.
        keys: The hashes of its views.
        y: Their Y.
        coefficients: The regression's, for each feature.
        errors: The standard error of each Y.
        views: How many distinct views were sampled, which fixes the layout of the features.
        stake: The weight of the samples, each times the squared error of the belief in it.
        shortfall: The part of that in views with too few samples to fix their own Y.
    """

    slots: Int32s
    keys: Int64s
    y: Floats
    coefficients: Floats
    errors: Floats
    views: int
    stake: float
    shortfall: float


def fit(found: Tally, roles: Int64s, seen: int, unit: float) -> BeliefTable:
    """Estimate Y in each view, by shrinking the ratio of its masses towards the regression.

    Args:
        found: The tally.
        roles: The roles of the class.
        seen: How many rounds the views hold.
        unit: The least scale of beliefs. The typical previous Y is used if that is larger.
    """
    sums, count = found.sums, len(found.keys)
    layout, scale = layout_for(len(roles) - 1, seen, count), max(_typical_y(sums), unit)
    unit, scale, y = min(scale, 1.0), min(scale, 2.0), sums[:, PREVIOUS].copy()
    features = all_features(found.views, roles, layout)
    coefficients, noise = regress(sums, features, y / scale, y, layout, _SPREAD * unit)
    coefficients[:SLOPE_FEATURES] /= scale
    errors, listed = np.empty(count), np.empty(count, bool)
    stake, shortfall = _shrink(sums, y, errors, listed, noise, unit)
    listed[0] = True  # so that no table is empty
    slots, keys, _ = group(found.keys[listed])
    return BeliefTable(
        slots, keys, y[listed], coefficients, errors[listed], count, stake, shortfall
    )


@kernel(borrows=True)
def _typical_y(sums: Floats) -> float:
    squares, total = 0.0, 1e-300
    for view in range(len(sums)):
        mass = sums[view, MASS0] + sums[view, MASS1]
        squares, total = squares + mass * sums[view, PREVIOUS] ** 2, total + mass
    return math.sqrt(squares / total)


@kernel(borrows=True)
def _shrink(
    sums: Floats, y: Floats, errors: Floats, listed: Flags, noise: float, unit: float
) -> tuple[float, float]:
    """Replace the regression's y by each view's own, and return the stake and the shortfall."""
    ridge, resolved = noise / (_SPREAD * unit) ** 2, noise / (_RESOLVED * unit) ** 2
    stake = shortfall = 0.0
    for view in range(len(y)):
        zero, one, guess = sums[view, MASS0], sums[view, MASS1], y[view]
        p = logistic(guess)
        at_stake = zero * p * p + one * (1 - p) ** 2
        stake += at_stake
        shortfall += at_stake * resolved / (resolved + (zero + one) * p * (1 - p))
        for _ in range(20):  # Newton's method, under a normal prior about the guess
            curvature = (zero + one) * p * (1 - p) + ridge
            step = (one - (zero + one) * p - ridge * (y[view] - guess)) / curvature
            y[view] += min(max(step, -1.0), 1.0)
            if abs(step) < 0.02:
                break
            p = logistic(y[view])
        errors[view] = math.sqrt(variance(sums, view, p) + noise * ridge) / curvature
        listed[view] = sums[view, COUNT] > 1 or abs(y[view] - guess) > _NEGLIGIBLE * unit
    return stake, shortfall
