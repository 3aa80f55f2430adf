"""A ridge logistic regression of the state on the features of a view. It serves the rare views."""

import math

import numpy as np

from dynamics.engines.sampled.tallies import COUNT, MASS0, MASS1, PRODUCT, SQUARE0, SQUARE1
from dynamics.engines.sampled.views import SLOPES, Layout, coarser_features, feature_count
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, unsigned

_STEPS, _RESTART = 8, 3  # of conjugate gradients; the noise is measured again at the restart
_OWN_MEAN_FROM = 8  # samples of a view, from which its noise is taken about its own mean


@kernel(inline=True)
def logistic(y: float) -> float:
    return 1 / (1 + math.exp(-y))


@kernel(inline=True)
def variance(sums: Floats, view: int, p: float) -> float:
    """Return the sampling variance of (1 − p)·mass1 − p·mass0, if the view's belief is p."""
    cross = 2 * sums[view, PRODUCT] * p * (1 - p)
    return max(float(sums[view, SQUARE0] * p * p - cross + sums[view, SQUARE1] * (1 - p) ** 2), 0.0)


@kernel(inline=True)
def effect(features: Int32s, slope: float, coefficients: Floats) -> float:
    """Add up the coefficients of a view's features. The first ones are multiplied by `slope`."""
    total = (coefficients[features[0]] + coefficients[features[1]]) * slope
    for k in range(SLOPES, len(features)):
        total += coefficients[unsigned(features[k])]
    return float(total)


@kernel
def regress(
    sums: Floats, features: Int32s, slopes: Floats, y: Floats, layout: Layout, spread: float
) -> tuple[Floats, float]:
    """Move `y` to the regression's log-odds, by preconditioned conjugate gradients.

    Args:
        sums: The tally of each view.
        features: The features of each view.
        slopes: What its first features multiply.
        y: The log-odds that the regression corrects.
        layout: Where the features are.
        spread: The prior standard deviation of a coefficient, and of a view about the regression.

    Returns:
        The coefficient of each feature, and the noise: the weight of one sample of a plain coin.
    """
    parents, total = coarser_features(layout)
    first = layout.joint_start - len(parents)
    coefficients, direction, before = np.zeros(total), np.zeros(total), np.zeros(total)
    mass0, mass1 = sums[:, MASS0].copy(), sums[:, MASS1].copy()
    p, change = 1 / (1 + np.exp(-y)), np.empty(len(y))
    noise = ridge = norm = 1.0
    for step in range(_STEPS):
        restart = step % _RESTART == 0 and step <= _RESTART
        if restart:
            noise = _noise(sums, p)
            ridge = noise / spread**2
            for view in range(len(y)):  # however heavy, a view is one draw about the regression
                zero, one = sums[view, MASS0], sums[view, MASS1]
                share = ridge / (ridge + zero * one / (zero + one + 1e-300))
                mass0[view], mass1[view] = share * zero, share * one
        moments = _moments(mass0, mass1, p, features, slopes, total)
        for k in range(len(parents)):
            for parent in parents[k]:
                moments[parent, 0] += moments[first + k, 0]
                moments[parent, 1] += moments[first + k, 1]
        gradient = moments[:, 0] - ridge * coefficients
        scaled = gradient / (moments[:, 1] + ridge)
        earlier, norm = norm, _dot(scaled, gradient)
        if norm < 1e-4 * noise:
            break
        carried = 0.0 if restart else max((norm - _dot(scaled, before)) / earlier, 0.0)
        direction, before = scaled + carried * direction, gradient
        folded = _folded(direction, parents, first)
        for view in range(len(y)):
            change[view] = effect(features[view], slopes[view], folded)
        penalty = ridge * _dot(direction, coefficients), ridge * _dot(direction, direction)
        coefficients += _line_search(mass0, mass1, y, p, change, penalty) * direction
    return _folded(coefficients, parents, first)[: feature_count(layout)], noise


@kernel(borrows=True)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@kernel
def _folded(coefficients: Floats, parents: Int32s, first: int) -> Floats:
    """Add to each feature's coefficient those of its parents."""
    folded = coefficients.copy()
    for k in range(len(parents)):
        folded[first + k] += coefficients[parents[k, 0]] + coefficients[parents[k, 1]]
    return folded


@kernel(borrows=True)
def _noise(sums: Floats, p: Floats) -> float:
    found = expected = mass = count = 1e-300
    for view in range(len(p)):
        zero, one, samples, q = sums[view, MASS0], sums[view, MASS1], sums[view, COUNT], p[view]
        if samples >= _OWN_MEAN_FROM:
            q = (samples * one / (zero + one + 1e-300) + q) / (samples + 1)
        found += variance(sums, view, q)
        expected += zero * q * q + one * (1 - q) ** 2
        mass, count = mass + zero + one, count + samples
    return max(found / expected, 1e-18 * mass / count)


@kernel
def _moments(
    mass0: Floats, mass1: Floats, p: Floats, features: Int32s, slopes: Floats, total: int
) -> Floats:
    """Return the slope and the curvature of the log-likelihood in each coefficient."""
    moments = np.zeros((total, 2))
    for view in range(len(p)):
        mass, q = mass0[view] + mass1[view], p[view]
        slope, curvature = mass1[view] - mass * q, mass * q * (1 - q)
        for k in range(features.shape[1]):
            x = slopes[view] if k < SLOPES else 1.0
            feature = unsigned(features[view, k])
            moments[feature, 0] += slope * x
            moments[feature, 1] += curvature * x * x
    return moments


@kernel(borrows=True)
def _line_search(
    mass0: Floats, mass1: Floats, y: Floats, p: Floats, change: Floats, penalty: tuple[float, float]
) -> float:
    """Move y and p along `change` by a few Newton steps, and return how far."""
    length = 0.0
    for attempt in range(4):
        slope, curvature = -penalty[0] - length * penalty[1], penalty[1]
        for view in range(len(y)):
            mass, q = mass0[view] + mass1[view], p[view]
            slope += (mass1[view] - mass * q) * change[view]
            curvature += mass * q * (1 - q) * change[view] ** 2
        step = slope / curvature
        if attempt:
            if abs(step) < 0.2 * abs(length):
                break
            step = min(max(step, -abs(length) / 2), abs(length))
        length += step
        for view in range(len(y)):
            y[view] += step * change[view]
            p[view] = logistic(y[view])
    return length
