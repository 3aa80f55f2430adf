"""The three masses of an interval of log-likelihood ratios that a herd on boxes needs.

They are μ0, μ1 and the *overlap* ν = ∫ √(dμ0 dμ1) of Bhattacharyya. All three multiply over the
agents of a box, and together they bound ∫ min(dμ0, dμ1) from below.
"""

from functools import lru_cache

import numpy as np

from dynamics.engines.bounds import tail_start
from dynamics.model import Model
from topo.runtime import chunks, parallel_map
from topo.runtime.arrays import Floats, Int64s
from topo.runtime.hashing import group

OVERLAP = 2  # the column of ν, after those of the two states
_PIECES = 512
_INTERVALS_PER_CALL = 2**14


class Measures:
    """Weighs intervals of z. In place of ν it uses a measure that is nowhere larger.

    Where z lies between a and b, dν ≥ dμ0 / (e^(−a/2) + e^(−b/2)) + dμ1 / (e^(a/2) + e^(b/2)).
    The range of z is cut into pieces, on each of which that is close to an equality.
    """

    def __init__(self, model: Model) -> None:
        self._signal = signal = model.signal
        if model.finite:
            knots = model.finite.z[:: 1 + len(model.finite.z) // _PIECES]
        else:
            knots = np.linspace(-tail_start(signal, -1), tail_start(signal, 1), _PIECES + 1)
        self._knots = np.concatenate([[-np.inf], knots, [np.inf]])
        low, high = self._knots[:-1], self._knots[1:]
        self._log_factors = -np.logaddexp([-low / 2, low / 2], [-high / 2, high / 2])
        pieces = self._overlap(low, high, np.arange(len(low)))
        # Row i sums the pieces from i on, which spares subtracting one sum from another.
        self._sums = np.cumsum(np.triu(np.tile(np.append(0, pieces), (len(low) + 1, 1)), 1), axis=1)

    def of(self, low: Floats, high: Floats) -> Floats:
        """Return a row of three masses for each interval (low, high]."""
        lows, highs = (group(np.ascontiguousarray(end).view(np.int64))[2] for end in (low, high))
        _, distinct, which = group(lows.astype(np.int64) << 32 | highs)
        first = np.empty(len(distinct), np.int64)
        first[which] = np.arange(len(which))
        parts = [first[slice(*part)] for part in chunks(len(first), _INTERVALS_PER_CALL)]
        masses = parallel_map(lambda some: self._weigh(low[some], high[some]), parts)
        return np.concatenate([np.zeros((0, 3)), *masses])[which]

    def _weigh(self, low: Floats, high: Floats) -> Floats:
        knots = self._knots
        first = np.searchsorted(knots[:-1], low, "right") - 1
        last = np.maximum(np.searchsorted(knots, high) - 1, first)
        overlap = self._overlap(low, np.minimum(high, knots[first + 1]), first)
        wide = last > first
        overlap[wide] += self._sums[first[wide] + 1, last[wide]]
        overlap[wide] += self._overlap(knots[last[wide]], high[wide], last[wide])
        return np.column_stack([*np.exp(self._signal.log_mass(low, high)), overlap])

    def _overlap(self, low: Floats, high: Floats, piece: Int64s) -> Floats:
        logs = np.array(self._signal.log_mass(low, high)) + self._log_factors[:, piece]
        return np.asarray(np.exp(logs).sum(axis=0))


@lru_cache(maxsize=8)
def measures_for(model: Model) -> Measures:
    return Measures(model)
