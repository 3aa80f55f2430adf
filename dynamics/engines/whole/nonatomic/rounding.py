"""A running bound on what rounding costs, to the first order.

Every threshold has a *blur*, which bounds its distance from the true one. Mass within the blur may
lie on the wrong side, so the log of a box's mass may be off by its *excess*, and its log-likelihood
ratio by its *tilt*. These in turn blur the next round's thresholds.

No threshold is moved to the end of its interval unless `identities` shows that it lies there. One
that is within its blur of an end cuts off a *sliver*, whose excess says that it may be empty. A
sliver matters if it joins a cell that is far lighter than the one it left, as with strong signals.
"""

import math

import numpy as np

from dynamics.engines.whole.nonatomic.boxes import Boxes, Partitions
from dynamics.engines.whole.nonatomic.cells import (
    CUT,
    FAINT,
    HIGH,
    LOW,
    Masses,
    is_cut,
    standing_cut,
    threshold,
)
from dynamics.engines.whole.nonatomic.identities import is_indifferent
from dynamics.model.ties import action
from dynamics.numerics.logs import log_add
from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

DOUBT = np.dtype(
    [
        ("blur", np.float32, 3),  # of each end of a cell
        ("crossing", np.float32, (3, 2)),  # the log of the own mass within that blur, by state
        ("excess", np.float32, 2),  # of the agent's own interval for each action
        ("tilt", np.float32, 2),
        ("own_excess", np.float32),  # of both together
        ("own_tilt", np.float32),
        ("others", np.float32, 2),  # the excess of the other agents' mass in the cell, by state
    ]
)

# What `describe` adds up over the boxes of a cell. The scales are 1 over its mass, by state.
_SUMS = np.dtype(
    [
        (x, np.float64)
        for x in ("scale0", "scale1", "gain0", "gain1", "moved", "tilted", "spread", "count")
    ]
)

_ROUNDING = 2 * np.finfo(float).eps  # of a threshold, relative to the logs that it is made from
LINEAR = 0.01  # up to this blur, the density at a threshold gives the mass within it
_LOG_TWO = math.log(2)
_NEAR = 1e-9  # floats this close agree, where the residues are equal


@kernel(borrows=True)
def weigh_boxes(
    known: Partitions, doubts: Array, boxes: Boxes, bounds: Floats, start: int, stop: int
) -> None:
    """Set the excess and the tilt of the boxes from `start` to `stop`, in a row of `bounds`."""
    for box in range(start, stop):
        excess = tilt = 0.0
        for u in range(len(known.cell)):
            doubt = doubts[known.starts[u] + known.cell[u, boxes.origin[box]]]
            excess += doubt.excess[boxes.played[box] >> u & 1]
            tilt += doubt.tilt[boxes.played[box] >> u & 1]
        bounds[box, 0], bounds[box, 1] = excess, tilt


@kernel
def describe(
    doubts: Array, before: Array, cells: Array, cell: Int32s, masses: Masses, bounds: Floats
) -> None:
    """Fill in the doubts of one agent's cells, as far as the blur of each threshold.

    Where a box holds the shares p0 and p1 of its cell's mass in the two states, its excess moves
    the threshold by |p1 − p0| times as much, and its tilt by their mean.
    """
    for c in range(len(cells)):
        doubt, old, previous = doubts[c], before[cells[c].parent], cells[c].previous
        doubt.own_excess, doubt.own_tilt = old.excess[previous], old.tilt[previous]
        doubt.blur[LOW], doubt.blur[HIGH] = old.blur[previous], old.blur[previous + 1]
        for state in range(2):
            doubt.crossing[LOW, state] = old.crossing[previous, state]
            doubt.crossing[HIGH, state] = old.crossing[previous + 1, state]
    sums = np.zeros(len(cells), _SUMS)
    for box in range(len(cell)):
        c = cell[box]
        own, total = sums[c], cells[c].total
        log0, log1 = masses.logs[box, 0] - total[0], masses.logs[box, 1] - total[1]
        if log0 == 0 and log1 == 0:  # the cell's only box, which spares the exponentials
            p0 = p1 = 1.0
        elif min(total[0], total[1]) < FAINT:
            p0, p1 = np.exp(log0), np.exp(log1)
        else:
            if own.scale0 == 0:
                own.scale0, own.scale1 = np.exp(-total[0]), np.exp(-total[1])
            p0, p1 = masses.plain[box, 0] * own.scale0, masses.plain[box, 1] * own.scale1
        excess = max(bounds[box, 0] - doubts[c].own_excess, 0.0)
        more0, more1 = _gain(p0, log0, excess), _gain(p1, log1, excess)
        own.gain0 += more0
        own.gain1 += more1
        own.moved += abs(more1 - more0)
        own.tilted += (p0 + p1) / 2 * max(bounds[box, 1] - doubts[c].own_tilt, 0.0)
        own.spread = max(own.spread, abs(log1 - log0))
        own.count += 1
    for c in range(len(cells)):
        doubt, own = doubts[c], sums[c]
        doubt.others[0], doubt.others[1] = _log_above(own.gain0), _log_above(own.gain1)
        # Whatever the boxes weigh, the cell's ratio lies between theirs.
        lost = max(own.gain0, own.gain1)
        shift = min(own.moved / (1 - lost), own.spread) if lost < 1 else own.spread
        size = np.sqrt(own.count - 1) - cells[c].total[0] - cells[c].total[1]
        doubt.blur[CUT] = shift + own.tilted + _ROUNDING * size


@kernel(inline=True)
def _log_above(gain: float) -> float:
    """Bound log(1 + gain) from above, closely."""
    return gain if gain < LINEAR else float(np.log1p(gain))


@kernel(inline=True)
def _gain(share: float, log_share: float, excess: float) -> float:
    """Return how much a share can grow. Both can be far outside the range of floats."""
    if excess < LINEAR:
        return share * excess * (1 + excess)
    return float(np.exp(min(log_share + excess, 700.0)) - share)


@kernel(borrows=True)
def place_cuts(cells: Array, doubts: Array, residues: Array, log_odds: float) -> bool:
    """Set the cuts of an agent whose signal is non-atomic. Return whether floats can hold them."""
    for c in range(len(cells)):
        cell, doubt = cells[c], doubts[c]
        low, high, cut = cell.ends[LOW], cell.ends[HIGH], threshold(cell, log_odds)
        doubt.blur[CUT] += _ROUNDING * abs(log_odds)
        blur = float(doubt.blur[CUT])
        if not cell.news:
            cut = standing_cut(cell)
        elif cut < low - blur - doubt.blur[LOW] or _is_at(LOW, cut, blur, cell, residues[c]):
            cut = low
        elif cut > high + blur + doubt.blur[HIGH] or _is_at(HIGH, cut, blur, cell, residues[c]):
            cut = high
        else:
            sliver = min(blur, 1e-12 * max(1, abs(cut)), (high - low) / 2)
            inside = min(max(cut, low + sliver), high - sliver)
            if not low < inside < high:
                return False
            cut, doubt.blur[CUT] = inside, blur + abs(inside - cut)
        cell.ends[CUT] = cut
    return True


@kernel(inline=True)
def _is_at(end: int, cut: float, blur: float, cell: Array, residues: Array) -> bool:
    near = abs(cut - cell["ends"][end]) <= _NEAR + blur
    return bool(near and is_indifferent(residues, 1, residues["odds"][end]))


@kernel(borrows=True)
def place_level_cuts(
    cells: Array,
    doubts: Array,
    residues: Array,
    log_odds: float,
    z: Floats,
    below: Int64s,
    ties: int,
) -> bool:
    """Set the cuts of an agent whose signal is finite. Return whether each of them is certain.

    Its levels have the ratios `z`, and `below` holds their `level_residues`.
    """
    for c in range(len(cells)):
        cell, entry, last_zero = cells[c], residues[c], int(standing_cut(cells[c]))
        if cell.news:
            cut, last_zero = threshold(cell, log_odds), int(cell.ends[LOW])
            for level in range(last_zero + 1, int(cell.ends[HIGH]) + 1):
                lead = z[level] - cut
                blur = doubts[c].blur[CUT] + _ROUNDING * (abs(log_odds) + abs(z[level]))
                weight0 = below[level + 1, 0] - below[level, 0]
                weight1 = below[level + 1, 1] - below[level, 1]
                if abs(lead) <= _NEAR + blur and is_indifferent(entry, weight0, weight1):
                    lead = 0.0
                elif abs(lead) <= 4 * blur:
                    return False
                if action(lead, ties, cell.first, cell.previous):
                    break
                last_zero = level
        cell.ends[CUT], doubts[c].blur[CUT] = last_zero, 0
        entry.below[CUT, 0], entry.below[CUT, 1] = below[last_zero + 1, 0], below[last_zero + 1, 1]
    return True


@kernel(borrows=True)
def weigh_cuts(doubts: Array, cells: Array, densities: Floats, precision: float) -> None:
    """Find the excess and the tilt of each part of one agent's cells.

    `densities` holds the log density of z under S = 0 at the cut, for each cell that is cut.
    The signal's masses have the relative error `precision`.
    """
    for c in range(len(cells)):
        cell, doubt = cells[c], doubts[c]
        if not is_cut(cell):
            end = LOW if cell.ends[CUT] == cell.ends[LOW] else HIGH
            doubt.blur[CUT] = doubt.blur[end]
            doubt.crossing[CUT, 0] = doubt.crossing[end, 0]
            doubt.crossing[CUT, 1] = doubt.crossing[end, 1]
            doubt.excess[0] = doubt.excess[1] = doubt.own_excess
            doubt.tilt[0] = doubt.tilt[1] = doubt.own_tilt
            continue
        near = np.log(doubt.blur[CUT] * (1 + LINEAR)) + densities[c]
        for state in range(2):
            whole = cell.own[state] + doubt.own_excess
            linear = doubt.blur[CUT] < LINEAR
            doubt.crossing[CUT, state] = (
                min(near + state * cell.ends[CUT], whole) if linear else whole
            )
        for side in range(2):
            ratio = cell.own[1] + cell.share[side, 1] - cell.own[0] - cell.share[side, 0]
            both, tilt = 0.0, 0.0
            for end in range(side, side + 2):
                crossing, blur = _crossing(cell, doubt, end, side), doubt.blur[end]
                share = np.exp(min(crossing, 0.0))
                # Mass that crosses an end pulls the ratio of the whole side towards that end's.
                pull = share * min(abs(cell.ends[end] - ratio), 1.0)
                tilt += pull if blur < LINEAR and share < LINEAR else blur
                both += share
            if both >= LINEAR:  # that is no longer log(1 + both), and a share may be above 1
                lower, upper = (
                    _crossing(cell, doubt, side, side),
                    _crossing(cell, doubt, side + 1, side),
                )
                both = log_add(0.0, log_add(lower, upper))
            # At the most, a side is all of the interval that it was cut from.
            most = doubt.own_excess - min(cell.share[side, 0], cell.share[side, 1])
            excess = min(both, max(most, _LOG_TWO))
            doubt.excess[side] = excess + precision
            doubt.tilt[side] = min(tilt, 2 * excess) + precision


@kernel(inline=True)
def _crossing(cell: Array, doubt: Array, end: int, side: int) -> float:
    """Return the log of the mass within an end's blur over that of one side, in the worse state."""
    zero = doubt["crossing"][end, 0] - cell["own"][0] - cell["share"][side, 0]
    one = doubt["crossing"][end, 1] - cell["own"][1] - cell["share"][side, 1]
    return float(max(zero, one))


@kernel(borrows=True)
def error_doubt(
    doubts: Array, cells: Array, log_weights: Floats, log_error: float, optimal: bool
) -> float:
    """Return a bound on the relative error of an agent's error, whose log is `log_error`.

    If its cuts are `optimal` for these weights of the states, moving one costs in the second order.
    """
    total = 0.0
    for c in range(len(cells)):
        cell, doubt = cells[c], doubts[c]
        for state in range(2):
            side = 1 - state
            wrong = log_weights[state] + cell.total[state] + cell.share[side, state] - log_error
            if wrong == -np.inf:
                continue
            excess = float(doubt.excess[side])
            if optimal and is_cut(cell) and excess > 1e-13:
                blur, inner = doubt.blur[CUT], _crossing(cell, doubt, CUT, side)
                regret = np.exp(inner) * blur if blur < LINEAR else 1.0
                outer = np.exp(_crossing(cell, doubt, 2 * side, side))
                excess = min(excess, _log_above(outer + regret) + 1e-13)
            total += _gain(np.exp(wrong), wrong, excess + doubt.others[state])
    return total
