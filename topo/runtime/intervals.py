"""The confidence interval for a share that was counted."""

import numpy as np
from numpy.typing import ArrayLike

from topo.runtime.arrays import Floats


def clopper_pearson(
    hits: ArrayLike, trials: float, confidence: float = 0.95
) -> tuple[Floats, Floats]:
    """Return the lower and upper ends for each number of hits. Counts may be fractional.

    >>> low, high = clopper_pearson([0, 5], 10)
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.0, 0.187], [0.308, 0.813])
    """
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    counts = np.unique(hits)  # the inverse is slow, and a large table holds few different counts
    low = np.where(counts > 0, betaincinv(counts, trials - counts + 1, tail), 0.0)
    high = np.where(counts < trials, betaincinv(counts + 1, trials - counts, 1 - tail), 1.0)
    places = counts.searchsorted(hits)
    return low[places], high[places]
