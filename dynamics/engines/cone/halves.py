"""The factor of a hub of horizon 3, without its rule, which has a cell for every view.

The branches are parted in two. The *back* ones are all private, so only their count of first
actions and their likelihood ratio matter. Sorted by those, they meet each view of the *front*
ones in two running sums: one for each third action. This needs a finite signal.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import masses, rules
from dynamics.engines.cone.beliefs import Beliefs, Histories
from dynamics.engines.cone.masses import EPSILON, Masses, Ring
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.rules import PORTS, Inbox, Rule
from dynamics.engines.cone.shapes import Branch, Marginal
from dynamics.engines.cone.tables import Table, collect, gather, ranges
from topo.runtime.arrays import Floats, Int32s, Int64s

_LEAST_VIEWS, _LEAST_BACK = 20_000, 50  # below these, listing every view is as quick
_MOST_VIEWS, _MOST_SLOTS = 1 << 22, 100
_ROW_WORK, _ROW_BYTES = 15, 300

# Given views, some of their rows, and a level for each of those: the exact signs of z + Y.
ViewLeads = Callable[[Int32s, Int64s, Int64s], Int64s]


class Parting(NamedTuple):
    """The slots of each half, and about how much work it takes to meet them."""

    front: list[int]
    back: list[int]
    work: float


class _Half(NamedTuple):
    """Views of some slots: the own first action, the rows, the ones in round 1, and Y."""

    first: Int64s
    rows: Int32s
    ones: Int64s
    y: Floats


def parting(factor: Marginal, sizes: dict[Branch, float]) -> Parting | None:
    """Balance the halves, given how many views each branch has, unless that would not pay."""
    branches = factor.cone.branches

    def views(slots: set[int]) -> float:
        counts = Counter(branches[slot] for slot in slots).items()
        return math.prod((sizes[b] + k) / (k + 1) for b, count in counts for k in range(count))

    front, back = set(range(len(branches))), set[int]()
    if len(branches) > _MOST_SLOTS or views(front) < _LEAST_VIEWS:
        return None
    for slot in sorted(front, key=lambda slot: -sizes[branches[slot]]):
        # A front view costs more, since it meets each count of the back ones.
        if not factor.exposed[slot] and views(back | {slot}) < min(10 * views(front), _MOST_VIEWS):
            front, back = front - {slot}, back | {slot}
    if views(back) < _LEAST_BACK or views(front) > _MOST_VIEWS:
        return None
    counts = 1 + sum(len(branches[slot].ports) for slot in back)
    work = counts * (20 * STEP + 3 * _ROW_WORK * views(front)) + _ROW_WORK * views(back)
    return Parting(sorted(front), sorted(back), work)


class Meeting:
    """One hub's two halves. Decisions are read from the real inbox, and masses from the ring's."""

    def __init__(
        self, parts: Parting, inbox: Inbox, beliefs: Beliefs, leads: ViewLeads, meter: JobMeter
    ) -> None:
        meter.expect(parts.work)
        self._parts, self._inbox, self._beliefs = parts, inbox, beliefs
        self._leads, self._meter = leads, meter
        self._front, self._back = self._half(parts.front), self._half(parts.back)

    def marginal(self, exposed: tuple[bool, ...], inbox: Inbox, ring: Ring) -> Table:
        """Return what `rules.marginal` would."""
        back, beliefs, meter = self._back, self._beliefs, self._meter
        size, nothing = len(back.y), np.zeros(0, np.int64)
        self._afford(size)
        _, weights = rules.terms(
            back.rows,
            back.first,
            masses.ones(size, ring),
            inbox.part(self._parts.back),
            nothing,
            size,
            ring,
        )
        front_inbox, shown = (
            inbox.part(self._parts.front),
            np.flatnonzero(np.take(exposed, self._parts.front)),
        )
        order, pieces, terms = np.lexsort((back.y, back.ones, back.first)), [], size
        for alike in np.split(
            order, np.flatnonzero(np.diff((2 * back.ones + back.first)[order])) + 1
        ):
            views, own, cell_masses = self._meet(alike, weights[alike], ring)
            rows = self._front.rows.take(views, 0)
            most = int(rules.count_choices(rows, front_inbox.slots, shown).sum())
            self._afford(most)
            pieces.append(
                collect(*rules.terms(rows, own, cell_masses, front_inbox, shown, most, ring), ring)
            )
            meter.held += 3 * pieces[-1][1].nbytes
            terms = max(terms, most)
        meter.held -= sum(3 * sums.nbytes for _, sums in pieces)
        whole = gather(pieces, 0)
        slack = beliefs.slack + inbox.table.slack + (2 * terms + 8 * len(inbox.slots)) * EPSILON
        return Table(*collect(whole.keys, whole.masses, ring), slack)

    def _half(self, slots: list[int]) -> _Half:
        inbox = self._inbox.part(slots)
        first, rows, y = rules.next_views(Rule.first(len(slots), self._beliefs), inbox, self._meter)
        ports = inbox.slots[:, PORTS]
        ones = np.bitwise_count(inbox.table.keys[rows] >> ports & (1 << ports) - 1).sum(
            axis=1, dtype=np.int64
        )
        return _Half(first, rows, ones, y)

    def _meet(self, alike: Int64s, weights: Masses, ring: Ring) -> tuple[Int64s, Int64s, Masses]:
        """Meet back views of one first action and count, sorted by Y, with every front view.

        Returns:
            Cells: a front view, the three own actions, and the mass of the signal and the back.
        """
        beliefs, y = self._beliefs, self._back.y[alike]
        views, own, levels = self._second_round(
            self._back.first[alike[0]], self._back.ones[alike[0]]
        )
        tolerance = self._inbox.tolerance()
        target = -beliefs.level_logs[levels, 1] - self._front.y[views]
        margin = tolerance + beliefs.slack
        below, above = y.searchsorted(target - margin), y.searchsorted(target + margin, "right")
        self._afford(2 * len(views) + 3 * int((above - below).sum()))
        zeros, ones = np.flatnonzero(below), np.flatnonzero(above < len(y))
        close, partners = ranges(below, above)

        pairs = np.empty((len(close), len(self._inbox.slots)), np.int32)
        pairs[:, self._parts.front] = self._front.rows[views[close]]
        pairs[:, self._parts.back] = self._back.rows[alike[partners]]
        sums, private = self._front.y[views[close]] + y[partners], levels.astype(float)
        played = beliefs.play(
            own[close], private[close], sums, tolerance, 3, partial(self._leads, pairs)
        )

        cells = np.concatenate([zeros, ones, close])
        actions = np.concatenate([0 * zeros, 0 * ones + 1, played])
        before, after = (
            masses.running_sum(weights, ring),
            masses.running_sum(weights[::-1].copy(), ring),
        )
        behind = np.concatenate(
            [before[below[zeros] - 1], after[len(y) - 1 - above[ones]], weights[partners]]
        )
        signal = beliefs.masses(Histories(own, private, private + 1), ring).take(cells, 0)
        return views[cells], 2 * own[cells] + actions, masses.multiply(signal, behind, ring)

    def _second_round(self, first: int, ones: int) -> tuple[Int64s, Int64s, Int64s]:
        """Pair each front view with each level that plays `first`. Return its two actions too."""
        beliefs, matching = self._beliefs, np.flatnonzero(self._front.first == first)
        own_levels = np.arange(int(beliefs.first.low[first]), int(beliefs.first.high[first]))
        self._afford(len(matching) * len(own_levels))
        views, levels = np.repeat(matching, len(own_levels)), np.tile(own_levels, len(matching))
        degrees = np.full(len(views), self._inbox.slots[:, PORTS].sum())
        y, tolerance, leads = beliefs.after_counts(degrees, self._front.ones[views] + ones)
        own = np.full(len(views), first)
        return (
            views,
            2 * own + beliefs.play(own, levels.astype(float), y, tolerance, 2, leads),
            levels,
        )

    def _afford(self, rows: int) -> None:
        self._meter.reserve(rows * (_ROW_BYTES + 8 * len(self._inbox.slots)))
        self._meter.charge(4 * STEP + rows * _ROW_WORK / 2)
