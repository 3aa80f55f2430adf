"""The factor of a hub of horizon 3, without its strategy, which has a cell for every view.

The hub's branches are split into two groups. The views of one group are *listed*. The other is
*summed*: its branches are all private, so only their count of first actions and their likelihood
ratio matter. Sorted by those, they meet each listed view in two running sums, one for each third
action. This needs a hub with a finite signal, and neighbours of one kind.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import strategies
from dynamics.engines.cone.counts import FirstActions
from dynamics.engines.cone.inbox import Inbox, Views, sum_rows
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Players
from dynamics.engines.cone.shapes import Branch, Marginal
from dynamics.engines.cone.strategies import Cells, Strategy
from dynamics.engines.cone.tables import Table, collect, gather, ranges
from dynamics.numerics import masses
from dynamics.numerics.masses import EPSILON, Masses, Ring
from topo.runtime.arrays import Floats, Int32s, Int64s

_LEAST_VIEWS, _LEAST_SUMMED = 20_000, 50  # below these, listing every view is as quick
_MOST_VIEWS, _MOST_BRANCHES = 1 << 22, 100
_ROW_WORK, _ROW_BYTES = 15, 300


class Split(NamedTuple):
    """The places of the branches of each group, and about how much work it takes to meet them."""

    listed: list[int]
    summed: list[int]
    work: float


class _GroupViews(NamedTuple):
    """Views of some branches: the own first action, the rows, the ones in round 1, and Y."""

    first: Int64s
    rows: Int32s
    ones: Int64s
    y: Floats


def split_of(factor: Marginal, sizes: dict[Branch, float]) -> Split | None:
    """Balance the two groups, given how many views each branch has, unless that would not pay."""
    branches = factor.cone.branches

    def views(group: set[int]) -> float:
        counts = Counter(branches[k] for k in group).items()
        return math.exp(min(sum(strategies.log_multisets(n, sizes[b]) for b, n in counts), 600))

    listed, summed = set(range(len(branches))), set[int]()
    if (
        len(branches) > _MOST_BRANCHES
        or len(factor.cone.observed) > 1
        or views(listed) < _LEAST_VIEWS
    ):
        return None
    for k in sorted(listed, key=lambda k: -sizes[branches[k]]):
        # A listed view costs more, since it meets each count of the summed ones.
        if not factor.exposed[k] and views(summed | {k}) < min(10 * views(listed), _MOST_VIEWS):
            listed, summed = listed - {k}, summed | {k}
    if views(summed) < _LEAST_SUMMED or views(listed) > _MOST_VIEWS:
        return None
    counts = 1 + sum(len(branches[k].ports) for k in summed)
    work = counts * (20 * STEP + 3 * _ROW_WORK * views(listed)) + _ROW_WORK * views(summed)
    return Split(sorted(listed), sorted(summed), work)


class Hub:
    """One hub's two groups. Decisions are read from the real inbox, and masses from any ring's."""

    def __init__(
        self,
        factor: Marginal,
        split: Split,
        inbox: Inbox,
        players: Players,
        exact_signs: Callable[[Int32s, Int64s], Int64s],
        meter: JobMeter,
    ) -> None:
        meter.expect(split.work)
        player = players.finite(factor.cone.kind)
        assert player
        self._factor, self._split, self._inbox, self._meter = factor, split, inbox, meter
        self._players, self._player, self._exact_signs = players, player, exact_signs
        self._listed, self._summed = self._views(split.listed), self._views(split.summed)

    def marginal(self, inbox: Inbox, ring: Ring) -> Table:
        """Return what `strategies.marginal` would."""
        summed, meter, size = self._summed, self._meter, len(self._summed.y)
        self._afford(size)
        cells, nothing = Cells(summed.rows, summed.first, masses.ones(size, ring)), summed.first[:0]
        _, weights = strategies.terms(cells, inbox.part(self._split.summed), nothing, size, ring)
        listed = inbox.part(self._split.listed)
        shown = np.flatnonzero(np.take(self._factor.exposed, self._split.listed))
        order, pieces, terms = np.lexsort((summed.y, summed.ones, summed.first)), [], size
        ends = np.flatnonzero(np.diff((2 * summed.ones + summed.first)[order])) + 1
        for alike in np.split(order, ends):
            cells = self._meet(alike, weights[alike], ring)
            most = int(strategies.count_choices(cells.rows, listed.layout.start, shown).sum())
            self._afford(most)
            pieces.append(collect(*strategies.terms(cells, listed, shown, most, ring), ring))
            meter.held += 3 * pieces[-1][1].nbytes
            terms = max(terms, most)
        meter.held -= sum(3 * sums.nbytes for _, sums in pieces)
        whole = gather(pieces, 0)
        slack = self._player.slack + inbox.table.slack + (2 * terms + 8 * inbox.branches) * EPSILON
        return Table(*collect(whole.keys, whole.masses, ring), slack)

    def _views(self, branches: list[int]) -> _GroupViews:
        """List the views of these branches, after each first action of the hub."""
        inbox = self._inbox.part(branches)
        start = Strategy.first(len(branches), self._player, self._players.symmetric)
        cells, rows = strategies.next_views(start, inbox, self._meter)
        ports = inbox.layout.ports
        first_actions = inbox.table.keys[rows] >> ports & (1 << ports) - 1
        ones = np.bitwise_count(first_actions).sum(axis=1, dtype=np.int64)
        y = sum_rows(inbox.table.logs[:, 1], rows)
        return _GroupViews(start.histories.own[cells], rows, ones, y)

    def _meet(self, alike: Int64s, weights: Masses, ring: Ring) -> Cells:
        """Meet summed views of one first action and count, sorted by Y, with every listed view.

        Each cell is a listed view and three own actions, with the mass of the hub's signal and
        of the summed branches.
        """
        player, summed, y = self._player, self._summed, self._summed.y[alike]
        views, own, levels = self._second_round(summed.first[alike[0]], summed.ones[alike[0]])
        target = -player.level_logs[levels, 1] - self._listed.y[views]
        margin = self._inbox.tolerance() + player.slack
        below, above = y.searchsorted(target - margin), y.searchsorted(target + margin, "right")
        self._afford(2 * len(views) + 3 * int((above - below).sum()))
        zeros, ones = np.flatnonzero(below), np.flatnonzero(above < len(y))

        # Pairs of views that come close to a tie are decided one by one.
        close, partners = ranges(below, above)
        pairs = np.empty((len(close), self._inbox.branches), np.int32)
        pairs[:, self._split.listed] = self._listed.rows[views[close]]
        pairs[:, self._split.summed] = summed.rows[alike[partners]]
        evidence = Views(self._inbox, pairs, self._exact_signs)
        played = player.play(own[close], levels[close].astype(float), evidence, 3)

        cells = np.concatenate([zeros, ones, close])
        actions = np.concatenate([np.zeros_like(zeros), np.ones_like(ones), played])
        up_to = masses.running_sum(weights, ring)
        down_to = masses.running_sum(weights[::-1].copy(), ring)[::-1]
        others = np.concatenate([up_to[below[zeros] - 1], down_to[above[ones]], weights[partners]])
        products = masses.multiply(player.level_masses(levels, ring).take(cells, 0), others, ring)
        return Cells(self._listed.rows.take(views[cells], 0), 2 * own[cells] + actions, products)

    def _second_round(self, first: int, ones: int) -> tuple[Int64s, Int64s, Int64s]:
        """Pair each listed view with each level that plays `first`. Return its two actions too."""
        cone, matching = self._factor.cone, np.flatnonzero(self._listed.first == first)
        history = self._player.first.take(np.flatnonzero(self._player.first.own == first))
        own_levels = np.arange(int(history.low[0]), int(history.high[0]))
        self._afford(len(matching) * len(own_levels))
        views, levels = np.repeat(matching, len(own_levels)), np.tile(own_levels, len(matching))
        seen = self._listed.ones[views, None] + ones
        evidence = FirstActions(self._players, cone.kind, cone.observed, seen)
        own = np.full(len(views), first)
        return views, 2 * own + self._player.play(own, levels.astype(float), evidence, 2), levels

    def _afford(self, rows: int) -> None:
        self._meter.reserve(rows * (_ROW_BYTES + 8 * self._inbox.branches))
        self._meter.charge(4 * STEP + rows * _ROW_WORK / 2)
