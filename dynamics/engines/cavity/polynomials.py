"""Ridge regression on polynomials of a few features, with the same result on any number of cores.

Arrays hold one row for each feature, term or target, and one column for each case.
"""

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel
from topo.runtime.arrays import Floats

Singles = NDArray[np.float32]

_CASES_PER_TERM = 20  # a degree is used only with this many cases for each of its terms
_RIDGE, _LEAST_SPREAD, _FURTHEST = 1.0, 0.03, 4.0  # the last is in standard deviations
_NEWTON_STEPS = 2
_FEWEST_FITTED, _THINNING, _MOST_FITTED = 2800, 6, 20_000
_BLOCK, _LANES = 256, 32  # cases in hand at once, and floats in one pass of a vectorised loop


def predict(features: Singles, targets: Floats, weights: Floats, guesses: Floats) -> Floats:
    """Improve on guesses at the targets. `features` is overwritten.

    The first target lies between 0 and 1, and a polynomial is added to its log-odds. The degree is
    2 if there are enough cases. At most half of them are fitted, and as many others then decide
    how far to trust the fit. Otherwise each round would add noise to guesses that are already good.
    """
    cases = len(weights)
    step = max(min(cases // _FEWEST_FITTED, _THINNING), cases // _MOST_FITTED, 2)
    some, others = slice(0, cases, step), slice(1, cases, step)
    features -= features[:, some].mean(axis=1, keepdims=True)
    features /= features[:, some].std(axis=1, keepdims=True) + _LEAST_SPREAD
    features.clip(-_FURTHEST, _FURTHEST, out=features)
    coefficients = _fit(features[:, some], targets[:, some], weights[some], guesses[:, some])
    moves = _evaluate(features, coefficients.astype(np.float32)).astype(float)
    moves[0] = _chances(_log_odds(guesses[0]) + moves[0]) - guesses[0]
    tried, misses = moves[:, others], targets[:, others] - guesses[:, others]
    gains, sizes = (tried * misses * weights[others]).sum(1), (tried**2 * weights[others]).sum(1)
    return np.asarray(guesses + (gains / (sizes + 1e-300)).clip(0, 1)[:, None] * moves)


def _fit(features: Singles, targets: Floats, weights: Floats, guesses: Floats) -> Floats:
    counts = (len(features) + 1) * (len(features) + 2) // 2, len(features) + 1
    count = next((k for k in counts if _CASES_PER_TERM * k <= len(weights)), 1)
    terms, offsets = np.empty((count, len(weights)), np.float32), _log_odds(guesses[0])
    _expand(np.ascontiguousarray(features), 0, terms)
    moves, weights = targets - guesses, weights / weights.mean()
    moves[0] = _log_odds(np.maximum(targets[0], np.median(targets[0]) / 10)) - offsets
    coefficients = _solve(_products(terms, moves, weights))
    for _ in range(_NEWTON_STEPS):
        move = np.einsum("tc,t->c", terms, coefficients[:, 0].astype(np.float32))
        chances = _chances(offsets + move)
        misses = targets[0] - chances
        # A large miss is given more curvature than it has, or the step would overshoot.
        curvatures = np.maximum(chances * (1 - chances), abs(misses) / 2)
        aims, stakes = move + misses / curvatures, weights * curvatures
        coefficients[:, :1] = _solve(_products(terms, aims[None], stakes / stakes.mean()))
    return coefficients


def _log_odds(chances: Floats) -> Floats:
    chances = chances.clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(chances / (1 - chances)))


def _chances(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-20, 20))))


@kernel
def _solve(products: Floats) -> Floats:
    """Solve the normal equations by elimination. LAPACK's rounding would depend on its threads."""
    count = len(products)
    for j in range(count):
        products[j, j] = max(products[j, j], 0.0) + (_RIDGE if j else 1e-9)
        for k in range(j + 1, count):
            factor, pivot, row = products[j, k] / products[j, j], products[j, k:], products[k, k:]
            for column in range(len(row)):
                row[column] -= factor * pivot[column]
    solution = products[:, count:].copy()
    for j in range(count - 1, -1, -1):
        for target in range(solution.shape[1]):
            for k in range(j + 1, count):
                solution[j, target] -= products[j, k] * solution[k, target]
            solution[j, target] /= products[j, j]
    return solution


@kernel(borrows=True)
def _expand(features: Singles, start: int, terms: Singles) -> None:
    """Write as many terms as there is room for, of the cases from `start` on."""
    size, count = min(terms.shape[1], features.shape[1] - start), len(features)
    terms[0] = 1
    for j in range(min(count, len(terms) - 1)):
        source, copy = features[j, start:], terms[1 + j]
        for case in range(size):
            copy[case] = source[case]
    term = 1 + count
    for j in range(count if len(terms) > term else 0):
        for k in range(j, count):
            left, right, product = terms[1 + j], terms[1 + k], terms[term]
            for case in range(size):
                product[case] = left[case] * right[case]
            term += 1


@kernel
def _evaluate(features: Singles, coefficients: Singles) -> Singles:
    cases = features.shape[1]
    fitted = np.zeros((coefficients.shape[1], cases), np.float32)
    terms = np.empty((len(coefficients), _BLOCK), np.float32)
    for start in range(0, cases, _BLOCK):
        _expand(features, start, terms)
        for target in range(len(fitted)):
            total = fitted[target, start : start + _BLOCK]
            for term in range(len(terms)):
                factor, values = coefficients[term, target], terms[term]
                for case in range(len(total)):
                    total[case] += factor * values[case]
    return fitted


@kernel
def _products(terms: Singles, targets: Floats, weights: Floats) -> Floats:
    """Sum each term times each target, and times each term from itself on, with these weights."""
    count, width = len(terms), len(terms) + len(targets)
    padded = (width + _LANES - 1) & -_LANES
    totals, part = np.zeros((count, padded)), np.empty(padded, np.float32)
    rows = np.zeros((_BLOCK, padded), np.float32)
    for start in range(0, len(weights), _BLOCK):
        size = min(_BLOCK, len(weights) - start)
        rows[size:] = 0
        for case in range(size):
            root = np.sqrt(weights[start + case])
            for j in range(count):
                rows[case, j] = root * terms[j, start + case]
            for j in range(count, width):
                rows[case, j] = root * targets[j - count, start + case]
        _add_products(rows, size, part, totals)
    return totals[:, :width].copy()


@kernel(borrows=True)
def _add_products(rows: Singles, size: int, part: Singles, totals: Floats) -> None:
    """Rows are taken four at a time and in whole passes, which suits vector instructions."""
    for j in range(len(totals)):
        first = j & -_LANES
        sums, total = part[first:], totals[j, first:]
        sums[:] = 0
        for case in range(0, size, 4):
            a, b = rows[case, first:], rows[case + 1, first:]
            c, d = rows[case + 2, first:], rows[case + 3, first:]
            p, q, r, s = rows[case, j], rows[case + 1, j], rows[case + 2, j], rows[case + 3, j]
            for k in range(len(sums)):
                sums[k] += (p * a[k] + q * b[k]) + (r * c[k] + s * d[k])
        for k in range(len(sums)):
            total[k] += sums[k]
