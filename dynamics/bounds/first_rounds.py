"""Rounds 1 and 2 in closed form, at any degree."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynamics.probability import log_sum
from dynamics.signals import Finite, Signal
from dynamics.signals.base import Floats
from dynamics.ties import first_one

_SMALL_REMAINDERS = np.array(
    [0] + [math.lgamma(k + 1) - k * math.log(k) + k for k in range(1, 64)], float
)


def round_two(signal: Signal, ties: int, degrees: ArrayLike) -> Floats:
    """Return the natural log of 1 − p_u(2) for agents of these degrees. Degree 0 gives round 1.

    In round 2 an agent knows its signal and how many of those it observes played 1. The error
    is half the sum of the lesser of the two masses, so it does not depend on how a tie in this
    round is decided, and floats suffice.
    """
    distinct, which = np.unique(np.asarray(degrees, np.int64), return_inverse=True)
    return np.array([_round_two(signal, ties, degree) for degree in distinct.tolist()])[which]


@lru_cache(maxsize=2**14)
def _round_two(signal: Signal, ties: int, degree: int) -> float:
    (zero0, one0), (zero1, one1) = first_action(signal, ties)
    step = (one1 - one0) - (zero1 - zero0)
    ones = np.arange(degree + 1)
    if degree > 500 and step > 0:
        # Both kinds of mistake peak where the count, give or take the signal, is balanced. That is
        # between its two means, which still holds where rounding swamps a very weak signal's step.
        balance = degree * min(max((zero0 - zero1) / step, math.exp(one0)), math.exp(one1))
        ones = ones[abs(ones - balance) < 20 * math.sqrt(degree) + 100]
    seen0, seen1 = (
        _log_binomial(degree, ones, one0, zero0),
        _log_binomial(degree, ones, one1, zero1),
    )
    above, below = signal.log_mass(seen0 - seen1, np.inf), signal.log_mass(-np.inf, seen0 - seen1)
    return log_sum(np.logaddexp(seen0 + above[0], seen1 + below[1])) - math.log(2)


@lru_cache(maxsize=64)
def first_action(signal: Signal, ties: int) -> tuple[Floats, Floats]:
    """Under each state, the logs of the chances of playing 0 and 1 in round 1."""
    if not isinstance(signal, Finite):
        return signal.log_mass([-np.inf, 0], [0, np.inf])
    cut = first_one(signal, ties)
    return signal.log_levels([0, cut], [cut, len(signal.z)])


def log_multinomial(counts: NDArray[np.int64], log_chances: Floats) -> Floats:
    """Return the log-probability of each column of counts, which all have one total.

    Taking the entropy out of the factorials first keeps the precision at a million trials.
    """
    trials = counts[:, :1].sum(axis=0)
    shares = np.log(np.maximum(counts, 1) / np.maximum(trials, 1))
    terms = counts * (log_chances[:, None] - shares) - _stirling_remainder(counts)
    return np.asarray(_stirling_remainder(trials) + terms.sum(axis=0))


def _log_binomial(trials: int, ones: NDArray[np.int64], one: float, zero: float) -> Floats:
    return log_multinomial(np.array([ones, trials - ones]), np.array([one, zero]))


def _stirling_remainder(k: NDArray[np.int64]) -> Floats:
    """log k! − (k log k − k)."""
    x = np.maximum(k, 1.0)
    series = np.log(math.tau * x) / 2 + (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    return np.where(k < len(_SMALL_REMAINDERS), _SMALL_REMAINDERS.take(k, mode="clip"), series)
