"""Kernels for the chances that all are right, that all are wrong, and that the actions differ."""

import numpy as np

from dynamics.engines.whole.nonatomic.boxes import Partitions
from dynamics.engines.whole.nonatomic.rounding import LINEAR
from dynamics.numerics.logs import log_add
from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats

Mass = tuple[
    float, float
]  # the log of a mass, and its excess: how far rounding may have moved that

_RIGHT, _WRONG, _DIFFER = range(3)
_NOTHING = -np.inf, 0.0

# A running sum of masses. `total` and `gain` are in units of e^top.
_SUM = np.dtype(
    [
        ("top", np.float64),
        ("total", np.float64),
        ("gain", np.float64),  # what the terms with a small excess may lack
        ("log_gain", np.float64),  # the same for the others, as a plain log
    ]
)


@kernel
def weigh_events(known: Partitions, doubts: Array, logs: Floats, start: int, stop: int) -> Floats:
    """Weigh the three events in the boxes from `start` to `stop`, whose masses are in `logs`.

    Returns:
        The logs of the masses, and those of how far they may be off; each by event and state.
    """
    sums: Array = np.zeros((3, 2), _SUM)
    cut = np.empty(len(known.cell), np.int64)
    for event, state in np.ndindex(3, 2):
        sums[event, state]["top"] = sums[event, state]["log_gain"] = -np.inf
    for box in range(start, stop):
        count, zeros, ones, excess, uncut_excess = 0, False, False, 0.0, 0.0
        for u in range(len(known.cell)):
            c = known.starts[u] + known.cell[u, box]
            plays_zero = known.cells[c].ends[0] < known.cells[c].ends[1]
            plays_one = known.cells[c].ends[1] < known.cells[c].ends[2]
            cut[count], count = c, count + (plays_zero & plays_one)
            zeros, ones = zeros | (not plays_one), ones | (not plays_zero)
            excess += doubts[c].own_excess
            uncut_excess += doubts[c].own_excess * (plays_zero ^ plays_one)
        for state in range(2):
            if zeros and ones:  # the actions differ, whatever the other agents play
                _add_to(sums[_DIFFER, state], (logs[box, state], excess))
                continue
            mass = logs[box, state], uncut_excess
            all0, all1, differ = _NOTHING if ones else mass, _NOTHING if zeros else mass, _NOTHING
            for k in range(count):  # disagreement is a sum, so it is precise when small
                cell, doubt = known.cells[cut[k]], doubts[cut[k]]
                zero, one = (
                    (cell.share[0, state], float(doubt.excess[0])),
                    (cell.share[1, state], float(doubt.excess[1])),
                )
                if k or zeros or ones:
                    parting = _plus(_times(all0, one), _times(all1, zero))
                    differ = _plus(_times(differ, (0.0, float(doubt.own_excess))), parting)
                all0, all1 = _times(all0, zero), _times(all1, one)
            _add_to(sums[_RIGHT, state], all1 if state else all0)
            _add_to(sums[_WRONG, state], all0 if state else all1)
            _add_to(sums[_DIFFER, state], differ)
    found = np.empty((2, 3, 2))
    for event, state in np.ndindex(3, 2):
        own = sums[event, state]
        found[0, event, state] = own["top"] + np.log(own["total"])
        found[1, event, state] = log_add(own["top"] + np.log(own["gain"]), float(own["log_gain"]))
    return found


@kernel(inline=True)
def _times(a: Mass, b: Mass) -> Mass:
    return a[0] + b[0], a[1] + b[1]


@kernel
def _plus(a: Mass, b: Mass) -> Mass:
    (high, high_excess), (low, low_excess) = (a, b) if a[0] >= b[0] else (b, a)
    if low == -np.inf:
        return high, high_excess
    ratio, most = np.exp(low - high), max(high_excess, low_excess)
    growth = np.log1p(ratio)
    if most < LINEAR:
        return high + growth, (high_excess + ratio * low_excess) / (1 + ratio) * (1 + most)
    return high + growth, log_add(high_excess, low - high + low_excess) - growth


@kernel(inline=True)
def _add_to(running: Array, mass: Mass) -> None:
    log, excess = mass
    if log > running["top"]:
        shrink, running["top"] = np.exp(running["top"] - log), log
        running["total"] *= shrink
        running["gain"] *= shrink
    if log > running["top"] - 60:
        term = np.exp(log - running["top"])
        running["total"] += term
        running["gain"] += term * excess * (1 + excess) if excess < LINEAR else 0.0
    if not excess < LINEAR and log > -np.inf:
        gain = log + excess + np.log(-np.expm1(-excess))
        running["log_gain"] = log_add(float(running["log_gain"]), gain)
