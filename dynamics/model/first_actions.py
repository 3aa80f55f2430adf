"""Round 1, in which every rule acts on the private belief alone."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from dynamics.model.model import Model
from dynamics.numerics.rationals import log_fraction
from topo.runtime.arrays import Floats


@lru_cache(maxsize=1024)
def first_action(model: Model) -> Floats:
    """Return the logs of the chances of playing 0 and 1, by state, where all share a signal."""
    if chances := first_fractions(model):
        return np.array([[log_fraction(1 - one), log_fraction(one)] for one in chances])
    cut = -model.log_odds
    return as_played(model, np.array(model.signal.log_mass([-np.inf, cut], [cut, np.inf])))


def first_news(model: Model) -> Floats:
    """Return log P[action | S = 1] / P[action | S = 0] in round 1, by signal and action."""
    logs = np.array([first_action(alone) for alone in model.each_alone()])
    logs[np.isinf(logs)] = 0  # an action that is never played tells nothing
    return np.asarray(logs[:, 1] - logs[:, 0])


def belief_unit(model: Model) -> float:
    """Return the size of the most telling first action, up to 1. It is the scale of beliefs."""
    return min(float(abs(first_news(model)).max()), 1.0) or 1.0


def first_fractions(model: Model) -> tuple[Fraction, Fraction] | None:
    """Return the chance of playing 1 under each state, if the shared signal is finite."""
    if (signal := model.finite) is None:
        return None
    plays = [model.played(intention) for intention in model.first_intentions(signal)]
    zero, one = (
        sum((w * p for w, p in zip(weights, plays, strict=True)), Fraction(0)) / signal.total
        for weights in (signal.weights0, signal.weights1)
    )
    return zero, one


def as_played(model: Model, logs: Floats) -> Floats:
    """Turn the logs of the chances of intending an action into those of playing it."""
    if not model.tremble:
        return logs
    kept = log_fraction(1 - 2 * model.tremble)
    return np.asarray(np.logaddexp(log_fraction(model.tremble), kept + logs))
