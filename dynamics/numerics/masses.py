"""Arithmetic on masses, either as floats that cannot underflow or as exact residues.

A row of `Masses` holds two numbers for S = 0 and two for S = 1. In the ring `REAL`, the pair
(m, e) stands for m·2^(−480e). In any other ring, which is a pair of primes, it is an integer's
two residues. The same kernels run in both, and give their rows in the same order.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dynamics.numerics.residues import primes_below, signs_from_residues
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int64s, wide

Masses = NDArray[np.float64]
Ring = tuple[float, float]
Pair = tuple[float, float]
Mass = tuple[float, float, float, float]


REAL: Ring = (0.0, 0.0)
EPSILON = 2.0**-52
_UNIT = 2.0**480
_LOG_UNIT = 480 * math.log(2)
_PRIMES_BELOW = 1_061_803_398_874_989  # under 2^50, and near no number that a weight would be


@cache
def residue_ring(index: int) -> Ring:
    """Return one of an endless sequence of pairs of distinct primes."""
    first, second = islice(primes_below(_PRIMES_BELOW), 2 * index, 2 * index + 2)
    return float(first), float(second)


def exact_signs(
    masses_of: Callable[[Int64s, Ring], Masses], count: int, bits: float, tolerance: float
) -> Int64s:
    """Return the sign of μ1 − μ0 for `count` events, whose log-odds floats cannot tell from 0.

    A difference counts as 0 if it vanishes modulo two primes: see `signs_from_residues`.

    Args:
        masses_of: Gives the integer masses of some of the events, in a ring of residues.
        bits: Those integers are below 2^bits.
        tolerance: The log-odds are within this of 0.
    """
    if bits + math.log2(tolerance) < -3:
        return np.zeros(count, np.int64)  # a difference of 1 would have shown in the floats

    def differences(events: Int64s, primes: tuple[int, ...]) -> Int64s:
        both = masses_of(events, (float(primes[0]), float(primes[1])))
        return (both[:, 2:] - both[:, :2]).astype(np.int64)

    return signs_from_residues(differences, count, bits, primes_below(_PRIMES_BELOW), 2)


def from_logs(log0: Floats, log1: Floats) -> Masses:
    """Return the real masses with these finite natural logs."""
    masses = np.empty((len(log0), 4))
    for column, logs in ((0, log0), (2, log1)):
        masses[:, column + 1] = exponents = np.floor(np.abs(logs) / _LOG_UNIT)
        masses[:, column] = np.exp(logs + exponents * _LOG_UNIT)
    return masses


def to_logs(masses: Masses) -> Floats:
    """Return two columns: the log of the mass under S = 0, and the log-likelihood ratio."""
    logs = np.empty((len(masses), 2))
    logs[:, 0] = np.log(masses[:, 0]) - masses[:, 1] * _LOG_UNIT
    logs[:, 1] = np.log(masses[:, 2] / masses[:, 0]) + (masses[:, 1] - masses[:, 3]) * _LOG_UNIT
    return logs


def residues(weights: Iterable[tuple[int, int]], ring: Ring) -> Masses:
    """Return the residues of integer weights, one pair of weights for each row."""
    rows = [[weight % int(p) for weight in pair for p in ring] for pair in weights]
    return np.array(rows, float).reshape(-1, 4)


def ones(count: int, ring: Ring) -> Masses:
    masses = np.ones((count, 4))
    if ring == REAL:
        masses[:, 1::2] = 0
    return masses


def naturals(count: int, ring: Ring) -> tuple[Masses, Masses]:
    """Return the numbers from 1 to `count`, and their inverses."""
    numbers, inverses = ones(count, ring), ones(count, ring)
    if ring == REAL:
        numbers[:, ::2] = np.arange(1, count + 1)[:, None]
        inverses[:, ::2] = 1 / numbers[:, ::2]
    else:
        numbers[:] = np.arange(1, count + 1)[:, None]
        for column, prime in enumerate(ring):
            inverses[:, column::2] = _inverses(count, int(prime))[:, None]
    return numbers, inverses


@kernel
def _inverses(count: int, prime: int) -> Floats:
    """With prime = q·k + r, the inverse of k is −q times that of r, which is smaller."""
    inverses = np.ones(count + 1)
    for k in range(2, count + 1):
        inverses[k] = _times_modulo(float(prime - prime // k), inverses[prime % k], float(prime))
    return inverses[1:]


def binomial(count: int, chances: Masses, ring: Ring) -> Masses:
    """Return the mass of k ones among `count` bits, where one bit has the two `chances`."""
    numbers, inverses = naturals(count, ring)
    zero, one = (np.repeat(chances[bit : bit + 1], count, axis=0) for bit in (0, 1))
    steps = multiply(multiply(numbers[::-1].copy(), inverses, ring), one, ring)
    return multiply(_running_product(steps, ring), _running_product(zero, ring)[::-1].copy(), ring)


@kernel
def is_plain(masses: Masses) -> bool:
    """Whether these real masses are ordinary floats, and so is the product of any two."""
    for row in range(len(masses)):
        zero, zero_exponent, one, one_exponent = load(masses, row)
        if zero_exponent or one_exponent or min(zero, one) < _UNIT**-0.5 or max(zero, one) > 2:
            return False
    return True


@kernel
def multiply(left: Masses, right: Masses, ring: Ring) -> Masses:
    product = np.empty_like(left)
    for row in range(len(left)):
        store(product, row, times(load(left, row), load(right, row), ring))
    return product


@kernel
def running_sum(terms: Masses, ring: Ring) -> Masses:
    sums = terms.copy()
    for row in range(1, len(terms)):
        store(sums, row, plus(load(sums, row - 1), load(terms, row), ring))
    return sums


@kernel
def _running_product(steps: Masses, ring: Ring) -> Masses:
    products = np.empty((len(steps) + 1, 4))
    mass = unit(ring)
    store(products, wide(0), mass)
    for row in range(len(steps)):
        mass = times(mass, load(steps, row), ring)
        store(products, row + 1, mass)
    return products


@kernel
def load(masses: Masses, row: int) -> Mass:
    return masses[row, 0], masses[row, 1], masses[row, 2], masses[row, 3]


@kernel
def store(masses: Masses, row: int, mass: Mass) -> None:
    masses[row, 0], masses[row, 1], masses[row, 2], masses[row, 3] = mass


@kernel
def unit(ring: Ring) -> Mass:
    second = 1.0 if ring[0] else 0.0
    return 1.0, second, 1.0, second


@kernel
def times(a: Mass, b: Mass, ring: Ring) -> Mass:
    zero, one = a[0] * b[0], a[2] * b[2]
    if ring[0] == 0 and min(zero, one) > 1 / _UNIT and max(zero, one) < _UNIT:
        return zero, a[1] + b[1], one, a[3] + b[3]
    return _times(a[0], a[1], b[0], b[1], ring) + _times(a[2], a[3], b[2], b[3], ring)


@kernel
def plus(a: Mass, b: Mass, ring: Ring) -> Mass:
    if ring[0] == 0 and a[1] == b[1] and a[3] == b[3]:
        return a[0] + b[0], a[1], a[2] + b[2], a[3]
    return _plus(a[0], a[1], b[0], b[1], ring) + _plus(a[2], a[3], b[2], b[3], ring)


@kernel
def _times(a: float, a_second: float, b: float, b_second: float, ring: Ring) -> Pair:
    if ring[0]:
        return _times_modulo(a, b, ring[0]), _times_modulo(a_second, b_second, ring[1])
    mantissa, exponent = a * b, a_second + b_second
    if mantissa < 1 / _UNIT:
        return mantissa * _UNIT, exponent + 1
    if mantissa > _UNIT:
        return mantissa / _UNIT, exponent - 1
    return mantissa, exponent


@kernel
def _plus(a: float, a_second: float, b: float, b_second: float, ring: Ring) -> Pair:
    if ring[0]:
        first, second = a + b, a_second + b_second
        return first - ring[0] * (first >= ring[0]), second - ring[1] * (second >= ring[1])
    if a_second < b_second:
        return a + b * _UNIT ** (a_second - b_second), a_second
    return b + a * _UNIT ** (b_second - a_second), b_second


@kernel
def _times_modulo(a: float, b: float, p: float) -> float:
    # The float quotient is off by at most one, so the wrapped difference is the true one.
    rest = float(int(a) * int(b) - int(a * b / p) * int(p))
    return rest + p if rest < 0 else rest - p if rest >= p else rest
