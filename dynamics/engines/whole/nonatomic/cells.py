"""Kernels for one agent's cells: what it knows in each, and where it changes its action."""

from typing import NamedTuple

import numpy as np

from dynamics.numerics.logs import add_scaled, log_sums
from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats, Int32s, Int64s, wide
from topo.runtime.hashing import find_slot

# Places in `ends`. Action a is played on (ends[a], ends[a + 1]], which may be empty.
LOW, CUT, HIGH = 0, 1, 2

CELL = np.dtype(
    [
        ("ends", np.float64, 3),  # of the agent's own z; of its level, if its signal is finite
        ("total", np.float64, 2),  # the log of the cell's mass, by state
        ("own", np.float64, 2),  # the same for the agent's own interval
        ("share", np.float64, (2, 2)),  # the log of the part of that, by action and state
        ("parent", np.int32),  # the cell of the round before
        ("first", np.int8),  # the agent's first action
        ("previous", np.int8),  # and its last
        ("news", np.bool_),  # whether what it saw in the last round may have told it anything
    ],
    align=True,
)


FAINT = -600.0  # a cell whose log mass is below this is weighed in logs, lest its boxes underflow
_SEVERAL = -1


class Masses(NamedTuple):
    """The boxes' masses, by box and state: as logs, and as plain floats, which may underflow."""

    logs: Floats
    plain: Floats


@kernel
def refine(
    before: Int32s, count: int, origin: Int32s, played: Int32s, sees: int, cell: Int32s
) -> Int64s:
    """Number the boxes by an agent's cell `before`, of `count`, and by the actions that it sees.

    Returns:
        The key of each new cell: the old one in the upper half, and the actions in the lower.
    """
    size = 2
    while size < 2 * len(played):
        size *= 2
    slots, latest = np.zeros(size, np.int32), np.full(count, -1, np.int32)
    keys, used = np.empty(len(played), np.int64), 0
    for box in range(len(played)):
        old = before[origin[box]]
        key = wide(old) << 32 | played[box] & sees
        if latest[old] < 0 or keys[latest[old]] != key:
            slot = find_slot(slots, keys, key)
            if not slots[slot]:
                keys[used] = key
                used += 1
                slots[slot] = used
            latest[old] = slots[slot] - 1
        cell[box] = latest[old]
    return keys[:used].copy()


@kernel
def log_totals(cell: Int32s, count: int, masses: Masses) -> Floats:
    """Return the log of the mass of each of `count` cells, by state and cell."""
    totals, members = np.zeros((2, count)), np.zeros(count, np.int32)
    for box, c in enumerate(cell):
        totals[0, c] += masses.plain[box, 0]
        totals[1, c] += masses.plain[box, 1]
        members[c] = _SEVERAL if members[c] else box + 1
    faint = np.zeros(count, np.bool_)
    for c, member in enumerate(members):
        for state in range(2):  # a single box gives its log without any rounding
            several = member == _SEVERAL
            totals[state, c] = (
                np.log(totals[state, c]) if several else masses.logs[member - 1, state]
            )
            faint[c] |= several and totals[state, c] < FAINT
    if faint.any():
        return np.where(faint, log_sums(cell, masses.logs.T, faint), totals)
    return totals


@kernel
def describe(
    cells: Array, before: Array, keys: Int64s, totals: Floats, u: int, t: int, eager: bool
) -> None:
    """Fill in u's cells for round t from those `before`, all but the cuts and the shares.

    A cell holds news if the others' actions have divided its parent, or if the agent is `eager`.
    """
    seen, news = np.full(len(before), -1, np.int64), np.full(len(before), eager)
    for key in keys:
        parent, others = key >> 32, key & ~(1 << u)
        news[parent] |= seen[parent] >= 0 and seen[parent] != others
        seen[parent] = others
    for c, key in enumerate(keys):
        parent, previous = key >> 32, key >> u & 1
        cell, old = cells[c], before[parent]
        cell.parent, cell.previous, cell.news = parent, previous, news[parent]
        cell.first = previous if t == 2 else old.first
        cell.ends[LOW], cell.ends[HIGH] = old.ends[previous], old.ends[previous + 1]
        for state in range(2):
            cell.total[state] = totals[state, c]
            cell.own[state] = old.own[state] + old.share[previous, state]


@kernel(inline=True)
def threshold(cell: Array, log_odds: float) -> float:
    """Return the z at which the agent is indifferent, which is −Y less the prior's log-odds."""
    others0, others1 = cell["total"][0] - cell["own"][0], cell["total"][1] - cell["own"][1]
    return float(others0 - others1 - log_odds)


@kernel(inline=True)
def is_cut(cell: Array) -> bool:
    """Whether the agent plays both actions in this cell."""
    return bool(cell["ends"][LOW] < cell["ends"][CUT] < cell["ends"][HIGH])


@kernel(inline=True)
def standing_cut(cell: Array) -> float:
    """Return the cut with which the agent repeats its last action."""
    return float(cell["ends"][LOW] if cell["previous"] else cell["ends"][HIGH])


@kernel(borrows=True)
def snap_cuts(cells: Array, log_odds: float) -> None:
    """Set the cuts of a thinned game, which moves a threshold to an end within rounding of it."""
    for c in range(len(cells)):
        cell = cells[c]
        low, high = cell.ends[LOW], cell.ends[HIGH]
        cut = threshold(cell, log_odds) if cell.news else standing_cut(cell)
        noise = 1e-12 - 2e-14 * (cell.total[0] + cell.total[1])
        if cell.news and not low + noise < cut < high - noise:
            cut = low if cut <= low + noise else high
        cell.ends[CUT] = cut


@kernel
def cut_cells(cells: Array) -> tuple[Int64s, Floats]:
    """Set the shares of the cells that are not cut. Return the others, and their three ends."""
    places, count = np.empty(len(cells), np.int64), 0
    for c in range(len(cells)):
        cell = cells[c]
        for action in range(2):
            empty = cell.ends[action] == cell.ends[action + 1]
            cell.share[action, 0] = cell.share[action, 1] = -np.inf if empty else 0.0
        places[count] = c
        count += is_cut(cell)
    ends = np.empty((3, count))
    for k in range(count):
        for end in range(3):
            ends[end, k] = cells[places[k]].ends[end]
    return places[:count].copy(), ends


@kernel(borrows=True)
def set_shares(cells: Array, places: Int64s, parts: Floats) -> None:
    """Enter the log masses `parts[state, action, k]` on both sides of the cut of `places[k]`."""
    for k, c in enumerate(places):
        cell = cells[c]
        for action in range(2):
            for state in range(2):
                cell.share[action, state] = parts[state, action, k] - cell.own[state]
        for action in range(2):
            if parts[0, action, k] == -np.inf:  # beyond the reach of the signal's own functions
                cell.ends[CUT] = cell.ends[2 * action]


@kernel(borrows=True)
def log_error(cells: Array, log_weights: Floats) -> tuple[float, bool]:
    """Return the log of the agent's error, and whether it changed its action anywhere."""
    top, error, changes = -np.inf, 0.0, False
    for c in range(len(cells)):
        cell = cells[c]
        changes |= cell.ends[CUT] != standing_cut(cell)
        for state in range(2):
            wrong = log_weights[state] + cell.total[state] + cell.share[1 - state, state]
            top, error = add_scaled(top, error, wrong)
    return top + np.log(error), changes
