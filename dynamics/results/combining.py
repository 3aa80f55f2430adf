"""Two accounts of the same probabilities, combined into the best that they show together."""

import numpy as np

from dynamics.results.probability import BOUNDED, ESTIMATED, EXACT, Probabilities
from topo.runtime.arrays import Flags, Floats

_EXACT_WIDTH = 1e-9  # a proved interval this narrow gives the value to the promised precision


def best_of(old: Probabilities, new: Probabilities) -> tuple[Probabilities, bool]:
    """Return the combination, and whether `new` added anything. `new` is broadcast.

    An exact value stands. Otherwise the proved intervals are intersected, and the estimate with
    the narrower bar is kept inside them. Where they meet, the value is exact.
    """
    new = new.broadcast(old.shape)
    if old.is_unknown().all() and not _meet(new.log_low, new.log_high)[new.kind == BOUNDED].any():
        return new, not new.is_unknown().all()
    if not old.kind.any() and new.kind.all():
        return old, False
    exact = (new.kind == EXACT) & (old.kind != EXACT)
    if (both := (new.kind == EXACT) & (old.kind == EXACT)).any():
        exact[both] = new[both].has_fraction() & ~old[both].has_fraction()
    loose = (old.kind != EXACT) & ~exact & ~new.is_unknown()
    if not (exact.any() or loose.any()):
        return old, False
    best, narrowed = old.copy(), False
    best[exact] = new[exact]
    if loose.any():
        best[loose], narrowed = _narrowed(old[loose], new[loose])
    return best, narrowed or bool(exact.any())


def _narrowed(old: Probabilities, new: Probabilities) -> tuple[Probabilities, bool]:
    low = np.maximum(old.log_proved_low, new.log_proved_low)
    high = np.minimum(old.log_proved_high, new.log_proved_high)
    better = (new.kind == ESTIMATED) & ((old.kind == BOUNDED) | (_width(new) < _width(old)))
    gained = better | (low > old.log_proved_low) | (high < old.log_proved_high)
    old[better] = new[better]
    best = Probabilities.between(low, high)
    if (estimated := old.kind == ESTIMATED).any():
        best[estimated] = inside(old[estimated], best[estimated])
    met = _meet(low, high)
    best[met] = Probabilities.exact((low[met] + high[met]) / 2)
    best.log_proved_low[met], best.log_proved_high[met] = low[met], high[met]  # for later bounds
    return best, bool(gained.any())


def _meet(log_low: Floats, log_high: Floats) -> Flags:
    return np.asarray(log_high <= log_low + _EXACT_WIDTH)


def _width(probabilities: Probabilities) -> Floats:
    return np.asarray(np.exp(probabilities.log_high) - np.exp(probabilities.log_low))


def inside(estimates: Probabilities, proved: Probabilities) -> Probabilities:
    """Keep estimates within proved bounds.

    A value that lies outside takes its margins along, so that clipping fakes no precision.
    """
    log = np.clip(estimates.log, proved.log_low, proved.log_high)
    value, low, high = np.exp([estimates.log, estimates.log_low, estimates.log_high])
    shift = np.exp(log) - value
    with np.errstate(divide="ignore"):
        ends = np.log([np.maximum(low + np.minimum(shift, 0), 0), high + np.maximum(shift, 0)])
    ends = np.clip(ends, proved.log_low, proved.log_high)
    return Probabilities(
        estimates.kind,
        log,
        np.minimum(ends[0], log),
        np.maximum(ends[1], log),
        estimates.fraction,
        proved.log_low,
        proved.log_high,
    )
