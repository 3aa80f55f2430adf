"""An agent's strategy: every view that it can have, with the interval behind each own history.

Equal branches are interchangeable, so a strategy holds each multiset of their rows once, in
increasing order. A view together with an own history is a *cell*.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.inbox import Inbox, Layout
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Histories, Player
from dynamics.engines.cone.tables import ROW_BYTES, ROW_WORK, Table, collect, gather
from dynamics.numerics import masses
from dynamics.numerics.masses import EPSILON, Masses, Ring, load, store, times
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Floats, Int32s, Int64s, wide

_PIECE = 1 << 16


class Cells(NamedTuple):
    """For each cell: its view as a row of each branch's message, its own actions, and a mass."""

    rows: Int32s
    own: Int64s
    weights: Masses


class _Keys(NamedTuple):
    """The keys of the inbox of some round."""

    round: int
    keys: Int64s


@dataclass(eq=False)
class Strategy:
    """Cells: `rows[k]` is a view, as rows of the round's inbox, and `histories[k]` the play."""

    round: int
    rows: Int32s
    inbox_keys: Int64s
    histories: Histories

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.inbox_keys.nbytes + self.histories.nbytes

    @staticmethod
    def first(branches: int, player: Player, symmetric: bool) -> "Strategy":
        """Start a strategy. In a symmetric model it holds only the first action 0."""
        histories = player.first.take(slice(1 if symmetric else 2))
        rows = np.zeros((len(histories.own), branches), np.int32)
        return Strategy(1, rows, np.zeros(1, np.int64), histories)

    def spans(self, inbox: Inbox, meter: JobMeter) -> Int32s:
        """For each cell and branch, find the run of a later inbox's rows that continue the view."""
        meter.reserve(self.nbytes + 2 * inbox.table.nbytes + 3 * self.rows.nbytes)
        meter.charge(STEP + 4 * self.rows.size)
        spans, own = np.empty((*self.rows.shape, 2), np.int32), self.histories.own
        old, new = _Keys(self.round, self.inbox_keys), _Keys(inbox.round, inbox.table.keys)

        def find(piece: tuple[int, int]) -> None:
            part = slice(*piece)
            _spans(self.rows[part], own[part], old, new, inbox.layout, spans[part])

        parallel_map(find, chunks(len(own), _PIECE))
        return spans


def log_multisets(copies: int, rows: float) -> float:
    """Return the log of the number of views of equal branches, if each has so many rows."""
    if rows > 1e9:  # the difference below would be lost in rounding
        return copies * math.log(rows) - math.lgamma(copies + 1)
    rows = max(rows, 1)  # under an uneven prior, the root may never play 0 first
    return math.lgamma(rows + copies) - math.lgamma(rows) - math.lgamma(copies + 1)


def pieces(sizes: Floats, size: float) -> list[slice]:
    """Cut a sequence of jobs into runs of about this total size."""
    if sizes.sum() <= size:
        return [slice(0, len(sizes))]
    ends = [*np.flatnonzero(np.diff(np.cumsum(sizes) // size)) + 1, len(sizes)]
    return [slice(start, stop) for start, stop in zip([0, *ends], ends, strict=False)]


def next_views(strategy: Strategy, inbox: Inbox, meter: JobMeter) -> tuple[Int64s, Int32s]:
    """List the views of the next round: the cell that each continues, and its rows."""
    spans, branches = strategy.spans(inbox, meter), inbox.branches
    counts = _count_views(spans)
    total, held = counts.sum(), strategy.nbytes + spans.nbytes + 2 * inbox.table.nbytes
    meter.reserve(held + total * (10 * branches + (250 if strategy.histories.margins else 130)))
    meter.charge(5 * STEP + total * (6 + branches / 2))
    lengths = counts.round().astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    rows = np.empty((starts[-1], branches), np.int32)

    def fill(piece: slice) -> None:
        _list_views(spans[piece], lengths[piece], rows[starts[piece.start] : starts[piece.stop]])

    parallel_map(fill, pieces(counts, _PIECE))
    return np.repeat(np.arange(len(lengths)), lengths), rows


def marginal(
    strategy: Strategy,
    inbox: Inbox,
    exposed: tuple[bool, ...],
    player: Player,
    ring: Ring,
    meter: JobMeter,
) -> Table:
    """Sum out the private branches. Key: each exposed view from the lowest bits, then own play.

    Like the strategy, the table of a symmetric model holds only the first action 0.
    """
    shown = np.flatnonzero(exposed)
    bounds = count_choices(strategy.rows, inbox.layout.start, shown)
    held = strategy.nbytes + bounds.nbytes + inbox.table.nbytes
    meter.reserve(held + 3 * ROW_BYTES * (bounds.max() + _PIECE * (bounds.sum() > _PIECE)))
    work = bounds.sum() * (ROW_WORK + inbox.branches / 3) + player.mass_work(len(bounds))
    meter.charge(3 * STEP + work)

    def expose(piece: slice) -> tuple[Int64s, Masses]:
        histories, most = strategy.histories.take(piece), int(bounds[piece].sum())
        cells = Cells(strategy.rows[piece], histories.own, player.masses(histories, ring))
        return collect(*terms(cells, inbox, shown, most, ring), ring)

    found: list[tuple[Int64s, Masses]] = []
    runs, size, merged = pieces(bounds, _PIECE), 0, 0
    for start, stop in chunks(len(runs), 16):
        wave = parallel_map(expose, runs[start:stop])
        found, size = found + wave, size + sum(len(keys) for keys, _ in wave)
        meter.reserve(held + 4 * ROW_BYTES * size)
        if len(found) > 1 and (stop == len(runs) or size > 4 * merged):
            meter.charge(2 * ROW_WORK * size)
            whole = gather(found, 0)
            found = [collect(whole.keys, whole.masses, ring)]
            size = merged = len(found[0][0])
    longest = min(bounds.sum(), _PIECE + bounds.max()) + len(runs) + 4 * inbox.branches
    return gather(found, player.slack + inbox.table.slack + longest * EPSILON)


def terms(
    cells: Cells, inbox: Inbox, shown: Int64s, most: int, ring: Ring
) -> tuple[Int64s, Masses]:
    """Multiply each cell's weight by its private messages, for each way to expose the others."""
    messages = _Messages(inbox.round, inbox.table.keys, inbox.table.masses, inbox.layout)
    return _expose(cells, messages, shown, masses.naturals(inbox.branches, ring), most, ring)


class _Messages(NamedTuple):
    """An `Inbox` as a kernel can take it."""

    round: int
    keys: Int64s
    masses: Masses
    layout: Layout


@kernel
def _spans(
    rows: Int32s, own: Int64s, old: _Keys, new: _Keys, layout: Layout, spans: Int32s
) -> None:
    keys, old_keys = new.keys, old.keys
    for cell in range(len(rows)):
        for branch in range(rows.shape[1]):
            seen = layout.ports[branch] * (old.round - 1)
            unseen = layout.ports[branch] * (new.round - old.round)
            heard = own[cell] >> (old.round - layout.heard[branch])
            prefix = heard << seen | old_keys[rows[cell, branch]] & ((1 << seen) - 1)
            first, stop = layout.start[branch], layout.stop[branch]
            for end in range(2):
                key, last = (prefix + end) << unseen, stop
                while first < last:
                    middle = (first + last) // 2
                    first, last = (middle + 1, last) if keys[middle] < key else (first, middle)
                spans[cell, branch, end], stop = first, min(stop, first + (1 << unseen))


@kernel
def _count_views(spans: Int32s) -> Floats:
    counts = np.ones(len(spans))
    for cell in range(len(spans)):
        run = 0
        for branch in range(spans.shape[1]):
            run = run + 1 if branch and spans[cell, branch, 0] == spans[cell, branch - 1, 0] else 1
            size = spans[cell, branch, 1] - spans[cell, branch, 0]
            counts[cell] = counts[cell] * (size + run - 1) / run if size else 0.0
    return counts


@kernel
def _list_views(spans: Int32s, counts: Int64s, rows: Int32s) -> None:
    """Count through each cell's multisets like an odometer."""
    view, branches = 0, spans.shape[1]
    for cell in range(len(spans)):
        for k in range(counts[cell]):
            turned = branches - 1 if k else -1
            while turned >= 0 and rows[view - 1, turned] + 1 == spans[cell, turned, 1]:
                turned -= 1
            for branch in range(branches):
                if branch <= turned:
                    rows[view, branch] = rows[view - 1, branch] + (branch == turned)
                elif branch and spans[cell, branch, 0] == spans[cell, branch - 1, 0]:
                    rows[view, branch] = rows[view, branch - 1]
                else:
                    rows[view, branch] = spans[cell, branch, 0]
            view += 1


@kernel
def count_choices(rows: Int32s, starts: Int64s, shown: Int64s) -> Floats:
    """Bound the ways to give a cell's rows to the exposed branches, which lead their classes."""
    bounds = np.ones(len(rows))
    for branch in shown:
        first, last = _class_of(starts, branch)
        for cell in range(len(rows)):
            distinct = 1
            for other in range(first + 1, last):
                distinct += rows[cell, other] != rows[cell, other - 1]
            bounds[cell] *= min(distinct, last - branch)
    return bounds


@kernel
def _class_of(starts: Int64s, branch: int) -> tuple[int, int]:
    """Return the range of the branches that equal this one."""
    first, last = branch, branch + 1
    while first and starts[first - 1] == starts[branch]:
        first -= 1
    while last < len(starts) and starts[last] == starts[branch]:
        last += 1
    return first, last


@kernel
def _expose(
    cells: Cells,
    messages: _Messages,
    shown: Int64s,
    naturals: tuple[Masses, Masses],
    most: int,
    ring: Ring,
) -> tuple[Int64s, Masses]:
    """List a term for each cell and each distinct way to give its rows to the exposed branches.

    The ways are found by backtracking: `picks[k]` is the place in the view of the row that the
    k-th exposed branch gets.
    """
    (rows, own, weights), (numbers, inverses) = cells, naturals
    round, message_keys, message_masses, (starts, _, ports, _) = messages
    keys, products, size = np.empty(most, np.int64), np.empty((most, 4)), wide(0)
    classes, picks = np.zeros((len(shown) + 1, 2), np.int64), np.empty(len(shown), np.int64)
    for k in range(len(shown)):
        classes[k, 0], classes[k, 1] = _class_of(starts, shown[k])
    taken = np.zeros(len(starts), np.bool_)
    for cell in range(len(rows)):
        depth, pick = 0, classes[0, 0]
        while depth >= 0:
            if pick < classes[depth, 1]:
                repeat = pick > classes[depth, 0] and rows[cell, pick - 1] == rows[cell, pick]
                if taken[pick] or (repeat and not taken[pick - 1]):
                    pick += 1
                else:
                    taken[pick], picks[depth] = True, pick
                    depth += 1
                    pick = classes[depth, 0]
                continue
            if depth == len(shown):
                key = own[cell]
                for k in range(depth - 1, -1, -1):
                    bits = ports[shown[k]] * (round - 1)
                    key = key << bits | message_keys[rows[cell, picks[k]]] & ((1 << bits) - 1)
                mass, before, alike, run = load(weights, cell), -1, wide(0), wide(0)
                for branch in range(len(starts)):
                    if not taken[branch]:  # private: its message, and the multinomial coefficient
                        row = wide(rows[cell, branch])
                        alike = (alike + 1) * (before >= starts[branch])
                        run, before = (run + 1) * (row == before), row
                        mass = times(mass, load(message_masses, row), ring)
                        if alike > run:
                            ratio = times(load(numbers, alike), load(inverses, run), ring)
                            mass = times(mass, ratio, ring)
                keys[size] = key
                store(products, size, mass)
                size += 1
            depth -= 1
            if depth >= 0:
                taken[picks[depth]], pick = False, picks[depth] + 1
    return keys[:size], products[:size]
