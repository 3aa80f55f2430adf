"""Binomial and multinomial probabilities as logs, to full precision at a million trials."""

import math

import numpy as np

from topo.runtime.arrays import Floats, Int64s

_SMALL_REMAINDERS = np.array(
    [0] + [math.lgamma(k + 1) - k * math.log(k) + k for k in range(1, 64)], float
)


def log_multinomial(counts: Int64s, log_chances: Floats) -> Floats:
    """Return the log-probability of each column of counts, which all have one total.

    Taking the entropy out of the factorials first keeps the precision at a million trials.
    """
    trials = counts[:, :1].sum(axis=0)
    shares = np.log(np.maximum(counts, 1) / np.maximum(trials, 1))
    terms = counts * (np.where(counts, log_chances[:, None], 0) - shares)
    terms -= _stirling_remainder(counts)
    return np.asarray(_stirling_remainder(trials) + terms.sum(axis=0))


def log_binomial(trials: int, ones: Int64s, log_chances: Floats) -> Floats:
    """Return the log-probability of these counts of ones, given those of a 0 and of a 1."""
    return log_multinomial(np.array([ones, trials - ones]), log_chances[::-1])


def _stirling_remainder(k: Int64s) -> Floats:
    """log k! − (k log k − k)."""
    x = np.maximum(k, 1.0)
    series = np.log(math.tau * x) / 2 + (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    return np.where(k < len(_SMALL_REMAINDERS), _SMALL_REMAINDERS.take(k, mode="clip"), series)
