"""The error in round 3 of a hub with many equal branches: a *crowd* of them.

Of n equal branches only the *type* matters: how many show each row of their message. For any s
between 0 and 1, the smaller of two masses is at most μ0^(1 − s)·μ1^s (Chernoff's bound), which
factorises over branches and makes the type a multinomial. So the types in its tails, and those
whose likelihood ratio is far from 1, can be left out at a cost that is proved to be negligible.
"""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from operator import is_, mul
from typing import Any, NamedTuple

import numpy as np

from dynamics.engines.cone import last_round
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Histories, Players
from dynamics.engines.cone.shapes import Branch, Cone, Leaves, Threshold
from dynamics.engines.cone.tables import Table, ranges
from dynamics.numerics.logs import log_sum
from dynamics.numerics.masses import EPSILON
from topo.runtime.arrays import Floats

_COPIES = 5  # times 2^rows: fewer copies of a branch are as quickly multiplied one by one
_FIRST_DEPTH, _NEGLIGIBLE = 40, math.log(1e-12)  # logs of shares of the bound, and of the error
_WHOLE_BELOW = 2**36  # a mass with a smaller denominator can be told exactly from its float
_TYPE_WORK, _TYPE_BYTES, _PRECISE_WORK = 6, 100, 30 * STEP
SETUP_WORK = 150 * STEP  # about, for each class

Real = Any  # an mpmath number


class _Class(NamedTuple):
    """Equal branches: the items of one of them, given the root's first action, and their number.

    Attributes:
        denominator: Of each of their masses, or 0 if it is not known.
    """

    items: Floats
    copies: int
    denominator: int

    @property
    def crowded(self) -> bool:
        return is_crowd(self.copies, len(self.items))

    def tilted(self, s: float) -> tuple[Floats, float]:
        """Return the law of an item in proportion to its bound, and the log of one total."""
        logs = self.items[:, 0] + s * self.items[:, 1]
        return np.exp(logs - (total := log_sum(logs))), total


class _Cell(NamedTuple):
    """A first action of the root, with the s that gives the least bound, and that bound's log."""

    history: Histories
    classes: list[_Class]
    s: float
    bound: float


def is_crowd(copies: int, rows: float) -> bool:
    """Whether it pays to list the types of so many equal branches, with so many rows each."""
    return rows < 60 and copies >= _COPIES * 2**rows


def log_error(
    cone: Cone, messages: Callable[[list[Branch]], list[Table]], players: Players, meter: JobMeter
) -> float | None:
    """Return what `last_round.log_error` would, if this is round 3 and some class is a crowd."""
    if not may_have_crowd(cone):
        return None
    tables, cells = messages(list(counts := Counter(cone.branches))), []
    for k in range(1 if players.symmetric else len(players[cone.kind].first.own)):
        history, classes = players[cone.kind].first.take(slice(k, k + 1)), []
        for (branch, copies), table in zip(counts.items(), tables, strict=True):
            rows = table.keys >> 2 * len(branch.ports) == history.own[0] * branch.heard
            classes.append(_Class(table.logs[rows], copies, _denominator(branch, players)))
        if not any(alike.crowded for alike in classes):
            return None
        cells.append(_cell(history, classes, meter))
    largest, depth = max(cell.bound for cell in cells), _FIRST_DEPTH
    cuts = sum(2 * len(alike.items) for cell in cells for alike in cell.classes if alike.crowded)
    while True:  # each cut leaves out at most exp(floor)
        floor = largest - depth
        logs = [_cell_log_error(cell, floor, cone.kind, players, meter) for cell in cells]
        if floor + math.log(cuts) <= (log := log_sum(np.array(logs))) + _NEGLIGIBLE:
            return log
        depth *= 2


def doubt(cone: Cone, players: Players) -> float:
    """Return how far the rounding of masses, raised to high powers, may have moved a log error."""
    if not may_have_crowd(cone):
        return 0.0
    crowds = [(branch, n) for branch, n in Counter(cone.branches).items() if is_crowd(n, 1)]
    rounded = [n * _agents(b).total() for b, n in crowds if not _denominator(b, players)]
    return 4 * EPSILON * sum(rounded)


def types(copies: int, rows: float) -> float:
    """Forecast how many types of a crowd matter."""
    window = min(copies / 2, math.sqrt(2 * _FIRST_DEPTH * copies))
    return float(window ** max(rows - 2, 0) * min(window, 4 * _FIRST_DEPTH))


def may_have_crowd(cone: Cone) -> bool:
    """Tell at a glance whether the cone may have one. Equal branches are side by side."""
    branches = cone.branches
    return cone.round == 3 and any(map(is_, branches, branches[2 * _COPIES - 1 :]))


def _agents(branch: Branch) -> Counter[int]:
    """Count a branch's agents by kind."""
    agents: Counter[int] = Counter()
    for factor, _ in branch.factors:
        if isinstance(factor, Threshold):
            agents.update(dict(factor.private))
            agents[factor.kind] += 1
        elif isinstance(factor, Leaves):
            agents[factor.kind] += factor.count
    return +agents


def _denominator(branch: Branch, players: Players) -> int:
    """Return that of the branch's masses, or 0 if it is too large or there is none."""
    whole = 1
    for kind, count in _agents(branch).items():
        player = players.finite(kind)
        whole *= player.total ** min(count, _WHOLE_BELOW.bit_length()) if player else 0
    return whole if whole < _WHOLE_BELOW else 0


def _cell(history: Histories, classes: list[_Class], meter: JobMeter) -> _Cell:
    """Find the least bound by bisection: there the tilted log-likelihood ratio has mean 0."""
    halvings = 4 + sum(alike.copies for alike in classes).bit_length()
    meter.charge(halvings * sum(STEP + len(alike.items) for alike in classes))
    s = 0.5
    for k in range(halvings):
        mean = sum(alike.copies * alike.tilted(s)[0] @ alike.items[:, 1] for alike in classes)
        s -= math.copysign(0.25 / 2**k, mean)
    return _Cell(history, classes, s, sum(alike.copies * alike.tilted(s)[1] for alike in classes))


def _cell_log_error(
    cell: _Cell, floor: float, kind: int, players: Players, meter: JobMeter
) -> float:
    if cell.bound <= floor:
        return -math.inf
    factors, scale, held = [], 0.0, meter.held
    for alike in cell.classes:
        items, copies = alike.items, alike.copies
        if alike.crowded:
            (items, log), copies = _likely_types(alike, cell, floor, meter), 1
            scale, meter.held = scale + log, meter.held + 2 * items.nbytes
        factors.append((items, copies))
    log = -math.inf
    if all(len(items) for items, _ in factors):
        log = last_round.cell_log_error(factors, cell.history, players[kind], meter)
    meter.held = held
    return scale + log


def _likely_types(
    alike: _Class, cell: _Cell, floor: float, meter: JobMeter
) -> tuple[Floats, float]:
    """Return an item for each type that matters, and the log of a factor that all of them lack.

    The counts are drawn one by one. Each is binomial in the tilted law, and keeps to the range
    outside which Bernstein's inequality leaves at most exp(floor) on either side.
    """
    n, s, depth = alike.copies, cell.s, cell.bound - floor
    meter.charge(len(alike.items) * (_PRECISE_WORK + n))
    meter.reserve(_TYPE_BYTES * n)
    digits = _digits()
    logs = _precise_logs(alike, digits)
    items = np.array([[zero, one - zero] for zero, one in logs], float)
    law, total = alike._replace(items=items).tilted(s)
    # Types are measured from the likeliest, so that the rounding does not grow with n.
    centre = np.diff(np.round(n * law.cumsum()), prepend=0).astype(np.int64)
    scale, centre_z = _precise_item(logs, centre.tolist(), digits)
    # A type adds at most its own smaller mass, so a high or low ratio leaves at most exp(floor).
    least, most = (floor - n * total) / (1 - s), (n * total - floor) / s
    left, log0, z = np.full(1, n), np.zeros(1), np.full(1, centre_z)
    tilted, last = items[:, 0] + s * items[:, 1], len(items) - 1
    for row, (log_mass, ratio) in enumerate(items.tolist()):
        low = high = left
        if row < last:
            chance = math.exp(min(tilted[row] - log_sum(tilted[row:]), 0))
            reach = np.sqrt(2 * depth * left * chance * (1 - chance)) + 2 * depth / 3
            low, high = left * chance - reach, left * chance + reach
        if row == last - 1 and (gap := ratio - items[last, 1]) > 0:
            start = z - centre[row] * ratio + (left - centre[last]) * items[last, 1]
            low, high = (
                np.maximum(low, (least - start) / gap),
                np.minimum(high, (most - start) / gap),
            )
        low = np.ceil(low).clip(0, left + 1).astype(np.int64)
        stop = np.floor(high + 1).clip(low, left + 1).astype(np.int64)
        meter.reserve(_TYPE_BYTES * (types := float((stop - low).sum())))
        meter.charge(STEP + _TYPE_WORK * types)
        which, counts = ranges(low, stop)
        log0 = log0[which] + _log_weights(n, log_mass, centre[row])[counts]
        left, z = left[which] - counts, z[which] + (counts - centre[row]) * ratio
    return np.column_stack([log0, z]), scale


def _log_weights(n: int, log_mass: float, centre: int) -> Floats:
    """Return the log of (n·mass)^c / c! for each c up to n, less its value at the centre."""
    steps = log_mass + np.log(n / np.arange(1, n + 1))
    return np.concatenate([-steps[:centre][::-1].cumsum()[::-1], [0], steps[centre:].cumsum()])


def _precise_logs(alike: _Class, digits: Any) -> list[tuple[Real, Real]]:
    """Return the logs of each row's two masses, with the highest and the lowest ratio last.

    Where the denominator is known, the masses are exact, and rows of equal ratio are pooled.
    """
    if whole := alike.denominator:
        pooled: Counter[Fraction] = Counter()
        for zero, one in np.rint(whole * np.exp(alike.items.cumsum(axis=1))).astype(int).tolist():
            pooled[Fraction(one, zero)] += zero
        exact = [(zero, int(zero * ratio)) for ratio, zero in pooled.items()]
        logs = [tuple(digits.log(digits.mpf(mass) / whole) for mass in row) for row in exact]
    else:
        logs = [(digits.mpf(log0), digits.mpf(log0) + z) for log0, z in alike.items.tolist()]
    logs.sort(key=lambda row: row[1] - row[0])
    return logs[1:] + logs[:1]


def _precise_item(
    logs: list[tuple[Real, Real]], counts: list[int], digits: Any
) -> tuple[float, float]:
    """Return the item of one type."""
    ways = digits.loggamma(sum(counts) + 1) - sum(digits.loggamma(count + 1) for count in counts)
    zero, one = (sum(map(mul, counts, column)) for column in zip(*logs, strict=True))
    return float(ways + zero), float(one - zero)


def _digits() -> Any:
    """Return arithmetic in 30 digits. Threads must not share it."""
    import mpmath

    digits = mpmath.mp.clone()
    digits.dps = 30
    return digits
