"""The error of the best guess from k private signals, which no agent that hears of only k beats."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from dynamics.engines.bounds.first_rounds import round_two
from dynamics.engines.protocol import Cost, Engine
from dynamics.model import Model
from dynamics.model.signals import Finite, Signal
from dynamics.numerics.binomial import log_multinomial
from dynamics.numerics.logs import log_sum
from dynamics.query.query import Query
from dynamics.query.reach import heard_by_round
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Floats

_MAX_TYPES = 300_000
_CELLS = 512
_MAX_CONVOLVED = 1024
_LOG_HALF = -math.log(2)


class _Pooling(Engine):
    """The best guess from all the signals within distance t − 1, or in the limit within reach."""

    name = "pooled signals"

    def forecast(self, query: Query) -> Cost:
        return Cost(complete=not pooled(query.model.signal, [query.graph.n]).kind.any())

    def run(self, query: Query, known: Curves) -> Curves:
        counts = heard_by_round(query.graph, query.agents, query.rounds or 3, query.budget.work)
        if query.rounds is None:
            counts = np.vstack([counts, query.scope.reach])
        errors = pooled(query.model.signal, np.where(counts < 0, query.graph.n, counts).ravel())
        errors = errors[np.arange(counts.size).reshape(counts.shape)]
        if (uncounted := counts < 0).any():
            high = np.minimum.accumulate(np.where(uncounted, 0, errors.log_high))
            errors[uncounted] = Probabilities.bounded(errors.log_low[uncounted], high[uncounted])
        if query.rounds:
            return Curves(errors, vertices=query.agents, method=self.name)
        return Curves(errors[:-1], vertices=query.agents, limit_errors=errors[-1], method=self.name)


POOLING = _Pooling()


def pooled(signal: Signal, counts: ArrayLike) -> Probabilities:
    """Return the error from pooling each of these numbers of signals.

    It is exact for one signal, for Gaussian and two-level signals, and for other finite ones
    while their counts can be listed. Otherwise it is a proved interval.
    """
    distinct, which = np.unique(np.asarray(counts, np.int64), return_inverse=True)
    low, high = np.reshape([_pooled(signal, k) for k in distinct.tolist()], (-1, 2)).T
    result = Probabilities.bounded(low, high)
    result[low == high] = Probabilities.exact(low[low == high])
    return result[which]


@lru_cache(maxsize=2**14)
def _pooled(signal: Signal, k: int) -> tuple[float, float]:
    """The logs of the two ends, which are equal where the value is exact."""
    levels = signal.levels
    if k == 1 or levels == 2:  # a first action then gives the signal away
        exact = float(round_two(Model((signal,)), [k - 1])[0])
    elif (formula := signal.exact_pooled_error(k)) is not None:
        exact = formula
    elif isinstance(signal, Finite) and math.comb(k + len(signal.z) - 1, k) * levels <= _MAX_TYPES:
        exact = _by_types(signal, k)
    else:
        finer, coarser = _neighbours(signal)
        return _lattice_error(*finer, k)[0], min(_lattice_error(*coarser, k)[1], _LOG_HALF)
    return exact, exact


def _by_types(signal: Finite, k: int) -> float:
    """Sum over the ways of sharing k signals among the levels."""
    counts = np.array([[k]])
    for _ in signal.z[1:]:
        ways = counts[-1] + 1
        counts = np.repeat(counts, ways, axis=1)
        taken = np.arange(counts.shape[1]) - np.repeat(np.cumsum(ways) - ways, ways)
        counts = np.vstack([counts[:-1], taken, counts[-1] - taken])
    levels = np.arange(len(signal.z))
    chances = signal.log_levels(levels, levels + 1)
    return log_sum(np.minimum(*(log_multinomial(counts, mu) for mu in chances))) + _LOG_HALF


Lattice = tuple[Floats, Floats, Floats]  # evenly spaced z, and the logs of μ0 and μ1 at each


@lru_cache(maxsize=16)
def _neighbours(signal: Signal) -> tuple[Lattice, Lattice]:
    """Two signals on a lattice, one more and one less informative than this one (Blackwell).

    The finer moves the mass of each cell of z to the cell's two ends, and leaves out far tails,
    as if they gave the state away. The coarser tells only the cell.
    """
    z = np.linspace(-tail_start(signal, -1), tail_start(signal, 1), _CELLS + 1)
    step = z[1] - z[0]
    mass0, mass1 = signal.log_mass(z[:-1], z[1:])
    with np.errstate(all="ignore"):
        rise = np.clip(np.nan_to_num(mass1 - mass0 - z[:-1]), 0, step)
        upper = np.exp(rise - step) * np.expm1(-rise) / np.expm1(-step)
        lower = np.expm1(rise - step) / np.expm1(-step)
        down, up = mass0 + np.log(lower), mass0 + np.log(upper)
    finer0 = np.logaddexp(np.append(down, -np.inf), np.append(-np.inf, up))
    cuts = np.concatenate([[-np.inf], z[1:-1], [np.inf]])
    return (z, finer0, finer0 + z), (z[:-1] + step / 2, *signal.log_mass(cuts[:-1], cuts[1:]))


def tail_start(signal: Signal, way: int) -> float:
    """How far z reaches in one direction, but for a negligible tail."""
    end = way * signal.z_range[way > 0]
    if math.isfinite(end):
        return end * (1 + 1e-9)
    ends = 1.2 ** np.arange(-60.0, 60)
    tails = signal.log_mass(ends, np.inf) if way > 0 else signal.log_mass(-np.inf, -ends)
    negligible = tails[0] + tails[1] < 2 * round_two(Model((signal,)), [0])[0] - 40
    return float(ends[np.argmax(negligible | (ends == ends[-1]))])


def _lattice_error(z: Floats, mass0: Floats, mass1: Floats, k: int) -> tuple[float, float]:
    """Bound the error from the sum of k lattice signals: below if mass1 is mass0 + z, and above.

    Tilting to Chernoff's point s puts the sums that matter, those near 0, in the bulk, where
    floats hold them.
    """
    exponents = np.linspace(0.01, 0.99, 99)
    with np.errstate(invalid="ignore"):
        moments = [log_sum((1 - s) * mass0 + s * mass1) for s in exponents]
    s, moment = exponents[np.argmin(moments)], min(moments)
    tilted = _tilted(z, mass0, s)[0]
    mean = tilted @ z
    spread = math.sqrt(k * (tilted @ (z - mean) ** 2) + (k * mean) ** 2)
    low, high = k * moment - max(s, 1 - s) * spread, k * moment  # Jensen, and Chernoff
    if k <= _MAX_CONVOLVED and (z[1] - z[0]) * k < 100:
        least, most = np.logaddexp(_wrong_side(z, mass0, s, k), _wrong_side(z, mass1, s - 1, k))
        low, high = max(low, least), min(high, most)
    slack = k * 1e-10
    return low + _LOG_HALF - slack, high + _LOG_HALF + slack


def _tilted(z: Floats, mass: Floats, rate: float) -> tuple[Floats, float]:
    """The law in proportion to exp(mass + rate·z), and the log of that total."""
    moment = log_sum(mass + rate * z)
    return np.exp(mass + rate * z - moment), moment


def _wrong_side(z: Floats, mass: Floats, rate: float, k: int) -> Floats:
    """Bound the log of the chance that a sum of k is above 0 if `rate` is, and otherwise not."""
    law, moment = _tilted(z, mass, rate)
    # By Hoeffding's inequality, what lies outside these places and wraps around is under the noise.
    cells, middle = len(z) - 1, round(k * float(law @ np.arange(len(z))))
    reach = math.ceil(cells * math.sqrt(17 * k))
    places = np.arange(max(middle - reach, 0), min(middle + reach, k * cells) + 1)
    size = 1 << len(places).bit_length()
    spectrum = np.fft.rfft(law, size)
    spectrum = np.power(spectrum, k, out=0 * spectrum, where=abs(spectrum) > 1e-20 ** (1 / k))
    sums = k * z[0] + (z[1] - z[0]) * places
    wrong = (sums > 0) == (rate > 0)
    weights = np.exp(-rate * sums[wrong])
    total = (np.fft.irfft(spectrum, size)[places[wrong] % size] * weights).sum()
    noise = 1e-14 * k * (1 + math.sqrt(np.square(weights).sum()))
    with np.errstate(divide="ignore"):
        return k * moment + np.log([max(total - noise, 0), total + noise])
