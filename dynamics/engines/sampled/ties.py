"""Decide which near ties are exact ones.

Noise would break an exact tie as a coin does, and coins help agents to learn. So a view is set to
a tie if that is likelier than not. The prior on Y is flat, with a spike at each tie, whose *weight*
is the length of an interval that is as likely. Paths are full of ties and random graphs have few,
so the weight is learned from the views whose Y is known well.
"""

import math

import numpy as np

from topo.runtime.arrays import Floats, Int64s

# In units of a telling first action:
_WEIGHTS = 2.0 ** np.arange(-7, 5)  # the candidates
_WINDOW, _KNOWN_WELL = 0.4, 0.08  # the distance from a tie, and the error, of the views that vote
_MOST_IF_ROUGH = 0.5  # rare views hold more news than the common ones, and so tie less often
_PRIOR_STEPS = 5


def snapped(
    y: Floats, errors: Floats, classes: Int64s, ties: Floats, unit: float, readiness: float
) -> Floats:
    """Return y, with the likely ties made exact.

    Args:
        y: The estimate of Y in each view.
        errors: Its standard error.
        classes: The class of agents that has the view.
        ties: The values of Y at which these agents can be indifferent, in increasing order.
        unit: The scale of beliefs.
        readiness: A factor on the weight of a tie.
    """
    nearest = ties[np.searchsorted((ties[1:] + ties[:-1]) / 2, y)]
    near = np.flatnonzero(abs(y - nearest) < _WINDOW * unit)
    if not len(near):
        return y
    distance, error = abs(y - nearest)[near] / unit, np.maximum(errors[near] / unit, 1e-12)
    density = np.exp(-((distance / error) ** 2) / 2) / (error * math.sqrt(math.tau))
    well, classes = error < _KNOWN_WELL, classes[near]
    weight = _weights(density[well], classes[well], classes.max() + 1)[classes]
    weight = np.where(well, weight, np.minimum(weight, _MOST_IF_ROUGH))
    tied, result = near[readiness * weight * density > 1], y.copy()
    result[tied] = nearest[tied]
    return result


def _weights(density: Floats, classes: Int64s, count: int) -> Floats:
    """Estimate each class's weight, under a prior that is fitted to all of the classes."""
    by_view = (np.log1p(weight * density) - math.log(weight + 2 * _WINDOW) for weight in _WEIGHTS)
    logs = np.column_stack([np.bincount(classes, terms, count) for terms in by_view])
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    prior = np.ones(len(_WEIGHTS))
    for _ in range(_PRIOR_STEPS):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = posterior.sum(axis=0) + 2 / len(_WEIGHTS)
    return np.asarray(np.exp(posterior @ np.log(_WEIGHTS)))
