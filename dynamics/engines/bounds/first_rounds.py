"""Rounds 1 and 2 in closed form, at any degree."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynamics.engines.protocol import Cost, Engine
from dynamics.model import Model
from dynamics.numerics.logs import log_sum
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities, Probability
from topo.runtime.arrays import Floats

_SMALL_REMAINDERS = np.array(
    [0] + [math.lgamma(k + 1) - k * math.log(k) + k for k in range(1, 64)], float
)


class _ClosedForm(Engine):
    name = "closed form"

    def forecast(self, query: Query) -> Cost:
        early = query.rounds is not None and query.rounds <= _rounds(query)
        return Cost(complete=early or bool(query.scope.done_by_round_two[query.agents].all()))

    def run(self, query: Query, known: Curves) -> Curves:
        degrees, rounds = query.graph.degrees, _rounds(query)
        errors = Probabilities.of([first_error(query.model)], (1, 1)).broadcast((1, len(degrees)))
        if rounds == 1:
            return Curves(errors, method=self.name)
        second = Probabilities.exact(round_two(query.model, degrees)[None])
        last_change = np.where(query.scope.done_by_round_two, np.minimum(degrees + 1, 2), 0)
        errors = Probabilities.concatenate([errors, second])
        return Curves(errors, last_change=last_change, method=self.name)


CLOSED_FORM = _ClosedForm()


def _rounds(query: Query) -> int:
    """With a horizon of 1, even an agent's own degree is cut short."""
    return min(query.rounds or 2, query.scope.horizon or 2, 2)


def round_two(model: Model, degrees: ArrayLike) -> Floats:
    """Return the natural log of 1 − p_u(2) for agents of these degrees. Degree 0 gives round 1.

    In round 2 an agent knows its signal and how many of those it observes played 1. The error
    is half the sum of the lesser of the two masses, so it does not depend on how a tie in this
    round is decided, and floats suffice.
    """
    distinct, which = np.unique(np.asarray(degrees, np.int64), return_inverse=True)
    return np.array([_round_two(model, degree) for degree in distinct.tolist()])[which]


@lru_cache(maxsize=2**14)
def _round_two(model: Model, degree: int) -> float:
    (zero0, one0), (zero1, one1) = first_action(model)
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
    signal = model.signal
    above, below = signal.log_mass(seen0 - seen1, np.inf), signal.log_mass(-np.inf, seen0 - seen1)
    return log_sum(np.logaddexp(seen0 + above[0], seen1 + below[1])) - math.log(2)


@lru_cache(maxsize=64)
def first_action(model: Model) -> tuple[Floats, Floats]:
    """Under each state, the logs of the chances of playing 0 and 1 in round 1."""
    if (signal := model.finite) is None:
        return model.signal.log_mass([-np.inf, 0], [0, np.inf])
    cut = model.first_one(signal)
    return signal.log_levels([0, cut], [cut, len(signal.z)])


def first_error(model: Model) -> Probability:
    """Return the error in round 1, when every rule acts on the private belief alone."""
    if signal := model.finite:
        lesser = map(min, signal.weights0, signal.weights1)
        return Probability.exact(Fraction(sum(lesser), 2 * signal.total))
    return Probabilities.exact(round_two(model, [0])).at(0)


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
