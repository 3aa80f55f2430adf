"""Kernels for a non-atomic signal, whose masses are natural logs.

An agent's *table* has a row for each of its cells, with the columns named below.
"""

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s

LOW, CUT, HIGH = 0, 1, 2  # the agent's own z lies in (LOW, HIGH], and it plays 1 above CUT
PREVIOUS = 3  # its last action
TOTAL = 4  # the cell's mass, by state
OWN = 6  # the mass of (LOW, HIGH], by state
SHARE = 8  # at SHARE + 2 * action + state, the share of that mass which plays the action
COLUMNS = 12

_NOISE = 2e-14  # of a threshold, relative to the logs that it is made from


@kernel
def refine(
    before: Int32s, count: int, origin: Int32s, played: Int32s, sees: int, cell: Int32s
) -> Int64s:
    """Number the boxes by an agent's cell `before`, of `count`, and by the actions that it sees.

    Returns:
        The key of each new cell: the old one in the upper half, and the actions in the lower.
    """
    bits = 1
    while 1 << bits < 2 * len(played):
        bits += 1
    slots, latest = np.full(1 << bits, -1, np.int32), np.full(count, -1, np.int32)
    keys, used = np.empty(len(played), np.int64), 0
    for box in range(len(played)):
        old = before[origin[box]]
        key = np.int64(old) << 32 | played[box] & sees
        if latest[old] < 0 or keys[latest[old]] != key:
            slot = key * -0x61C8864680B583EB >> 64 - bits & len(slots) - 1
            while slots[slot] >= 0 and keys[slots[slot]] != key:
                slot = slot + 1 & len(slots) - 1
            if slots[slot] < 0:
                slots[slot], keys[used], used = used, key, used + 1
            latest[old] = slots[slot]
        cell[box] = latest[old]
    return keys[:used].copy()


@kernel
def tabulate(
    before: Floats, keys: Int64s, totals: Floats, u: int, eager: bool
) -> tuple[Floats, bool]:
    """Make u's table from its last, with the shares of the cells that are cut left to fill in.

    A threshold within rounding of an end of its interval is moved there, since it would cut off
    a sliver that only noise had made. Unless `eager`, an action stands in a cell that the last
    round left whole.

    Returns:
        The table, and whether some threshold was so moved.
    """
    seen, news = np.full(len(before), -1, np.int64), np.full(len(before), eager)
    for key in keys:
        old, others = key >> 32, key & ~(1 << u)
        news[old] |= seen[old] >= 0 and seen[old] != others
        seen[old] = others
    table, moved = np.empty((len(keys), COLUMNS)), False
    for c, key in enumerate(keys):
        old, previous = key >> 32, key >> u & 1
        low, high = before[old, LOW + previous], before[old, CUT + previous]
        cut, noise = 0.0, 50 * _NOISE
        for state in range(2):
            own = before[old, OWN + state] + before[old, SHARE + 2 * previous + state]
            table[c, OWN + state], table[c, TOTAL + state] = own, totals[state, c]
            cut = totals[state, c] - own if state == 0 else cut - (totals[state, c] - own)
            noise -= _NOISE * min(totals[state, c], own)
        if not news[old]:
            cut = low if previous else high
        elif not low + noise < cut < high - noise:
            moved |= low - noise < cut < high + noise
            cut = low if cut <= low + noise else high
        table[c, LOW], table[c, CUT], table[c, HIGH], table[c, PREVIOUS] = low, cut, high, previous
        for state in range(2):
            table[c, SHARE + state] = -np.inf if cut == low else 0.0
            table[c, SHARE + 2 + state] = -np.inf if cut == high else 0.0
    return table, moved


@kernel
def fill_shares(table: Floats, cells: Int64s, parts: Floats) -> tuple[float, bool]:
    """Enter the masses `parts[state, action, k]` on the two sides of the cut of `cells[k]`.

    Returns:
        The log of the agent's error, and whether any action changed.
    """
    for k, c in enumerate(cells):
        for side in range(2):
            for state in range(2):
                table[c, SHARE + 2 * side + state] = parts[state, side, k] - table[c, OWN + state]
        for side in range(2):
            if parts[0, side, k] == -np.inf:  # too thin for the signal to tell from nothing
                table[c, CUT] = table[c, LOW + 2 * side]
    top, error, changes = -np.inf, 0.0, False
    for c in range(len(table)):
        for state in range(2):
            wrong = table[c, TOTAL + state] + table[c, SHARE + 2 * (1 - state) + state]
            if wrong > top:
                top, error = wrong, error * np.exp(top - wrong) + 1
            elif wrong > top - 60:
                error += np.exp(wrong - top)
        changes |= table[c, CUT] != table[c, LOW if table[c, PREVIOUS] else HIGH]
    return top + np.log(error / 2), changes


@kernel
def tally_events(table: Floats, cell: Int32s, first: bool, events: Floats) -> None:
    """Take in one more agent.

    `events[state, k, box]` is the mass of the part of a box in which the agents so far all play
    0, all play 1, or differ, for k = 0, 1, 2. The third is a sum, so it is precise when small.
    """
    for state in range(2):
        for box, c in enumerate(cell):
            zero, one = table[c, SHARE + state], table[c, SHARE + 2 + state]
            if not first:
                parting = _log_add(events[state, 0, box] + one, events[state, 1, box] + zero)
                events[state, 2, box] = _log_add(events[state, 2, box], parting)
            events[state, 0, box] += zero
            events[state, 1, box] += one


@kernel(inline=True)
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return float(high + np.log1p(np.exp(low - high))) if low > high - 40 else high


@kernel
def count_parts(table: Floats, cell: Int32s, origin: Int32s) -> int:
    """Return how many boxes there are once an agent has cut these."""
    count = len(origin)
    for box in origin:
        count += table[cell[box], LOW] < table[cell[box], CUT] < table[cell[box], HIGH]
    return count


@kernel
def split(
    table: Floats,
    cell: Int32s,
    u: int,
    boxes: tuple[Int32s, Int32s, Floats],
    room: int,
    floor: float,
    phase: float,
) -> tuple[Int32s, Int32s, Floats]:
    """Add u's action to the boxes (origins, actions so far, masses), cutting some in two.

    A part whose log masses are both under `floor` is kept with a chance in proportion, and is
    then scaled up to the floor, so that every expected mass is unchanged. The draw is systematic,
    from one uniform `phase`, which keeps the weight of each run of related boxes steady.
    """
    origin, played, logs = boxes
    new_origin, new_played = np.empty(room, np.int32), np.empty(room, np.int32)
    new_logs, count = np.empty((room, 2)), 0
    for box in range(len(origin)):
        c = cell[origin[box]]
        for side in range(2):
            if table[c, LOW + side] == table[c, CUT + side]:
                continue
            log0 = logs[box, 0] + table[c, SHARE + 2 * side]
            log1 = logs[box, 1] + table[c, SHARE + 2 * side + 1]
            lack = floor - max(log0, log1)
            if lack > 1e-9:
                phase += np.exp(-lack)
                if phase < 1:
                    continue
                phase, log0, log1 = phase - 1, log0 + lack, log1 + lack
            new_origin[count], new_played[count] = origin[box], played[box] | side << u
            new_logs[count, 0], new_logs[count, 1] = log0, log1
            count += 1
    return new_origin[:count], new_played[:count], new_logs[:count]
