"""An agent's rule: every view that it can have, with the interval behind each own history.

A view is one row of the message of each branch. Equal branches are interchangeable, so a rule
holds each multiset of their rows once, in increasing order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import masses
from dynamics.engines.cone.beliefs import Beliefs, Histories
from dynamics.engines.cone.masses import EPSILON, Masses, Ring, load, store, times
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.shapes import Cone
from dynamics.engines.cone.tables import ROW_BYTES, ROW_WORK, Table, collect, gather
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Floats, Int32s, Int64s, wide

START, STOP, PORTS, HEARD = range(4)
_PIECE = 1 << 16


class Inbox(NamedTuple):
    """The messages of a cone's branches for one round, end to end, each sorted by key.

    Attributes:
        slots: A row for each branch: its `START` and `STOP` in the table, `PORTS` and `HEARD`.
    """

    round: int
    table: Table
    slots: Int64s

    @staticmethod
    def of(cone: Cone, round: int, messages: dict[int, Table]) -> "Inbox":
        """Gather the message of each class of branches, given by its number."""
        spans, stop = {}, 0
        for number, message in messages.items():
            spans[number] = stop, (stop := stop + len(message.keys))
        slots = [(*spans[b.number], len(b.ports), b.heard_by(round)) for b in cone.branches]
        slack = sum(messages[branch.number].slack for branch in cone.branches)
        pieces = [(m.keys, m.masses) for m in messages.values()]
        table = gather(pieces or [(np.empty(0, np.int64), np.empty((0, 4)))], slack)
        return Inbox(round, table, np.array(slots, np.int64).reshape(-1, 4))

    def part(self, slots: list[int]) -> "Inbox":
        return self._replace(slots=self.slots[slots])

    def first_views(self) -> list[float]:
        """Count each slot's rows in round 3, given that the root's first action is 0."""
        keys = self.table.keys
        return [
            float(keys[a:b].searchsorted(1 << 2 * ports)) for a, b, ports, _ in self.slots.tolist()
        ]

    def tolerance(self) -> float:
        """Bound the rounding error of Y, a sum of one log-likelihood ratio for each slot."""
        largest = np.abs(self.table.logs[:, 1]).max(initial=0)
        return float(2 * self.table.slack + EPSILON * (len(self.slots) + 4) ** 2 * (1 + largest))


@dataclass(eq=False)
class Rule:
    """Cells: `rows[k]` is a view, as rows of the round's inbox, and `histories[k]` the play."""

    round: int
    rows: Int32s
    inbox_keys: Int64s
    histories: Histories

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.inbox_keys.nbytes + 24 * len(self.rows)

    @staticmethod
    def first(slots: int, beliefs: Beliefs) -> "Rule":
        """Start a rule. In a symmetric model it holds only the cells whose first action is 0."""
        cells = 1 if beliefs.symmetric else 2
        rows = np.zeros((cells, slots), np.int32)
        return Rule(1, rows, np.zeros(1, np.int64), beliefs.first.take(slice(cells)))

    def spans(self, inbox: Inbox, meter: JobMeter) -> Int32s:
        """For each cell and slot, find the run of a later inbox's rows that continue the view."""
        meter.reserve(self.nbytes + 2 * inbox.table.nbytes + 3 * self.rows.nbytes)
        meter.charge(STEP + 4 * self.rows.size)
        spans = np.empty((*self.rows.shape, 2), np.int32)
        keys, own = inbox.table.keys, self.histories.own

        def find(piece: tuple[int, int]) -> None:
            part = slice(*piece)
            _spans(
                self.rows[part], own[part], self.inbox_keys, self.round,
                keys, inbox.slots, inbox.round, spans[part],
            )  # fmt: skip

        parallel_map(find, chunks(len(own), _PIECE))
        return spans


def pieces(sizes: Floats, size: float) -> list[slice]:
    """Cut a sequence of jobs into runs of about this total size."""
    if sizes.sum() <= size:
        return [slice(0, len(sizes))]
    ends = [*np.flatnonzero(np.diff(np.cumsum(sizes) // size)) + 1, len(sizes)]
    return [slice(start, stop) for start, stop in zip([0, *ends], ends, strict=False)]


def next_views(rule: Rule, inbox: Inbox, meter: JobMeter) -> tuple[Int64s, Int32s, Floats]:
    """List the views of the next round: the cell that each continues, its rows, and Y."""
    spans, slots = rule.spans(inbox, meter), len(inbox.slots)
    counts = _count_views(spans)
    total = counts.sum()
    meter.reserve(rule.nbytes + spans.nbytes + 2 * inbox.table.nbytes + total * (10 * slots + 130))
    meter.charge(5 * STEP + total * (6 + slots / 2))
    lengths = counts.round().astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    rows, y = np.empty((starts[-1], slots), np.int32), np.empty(starts[-1])
    logs = inbox.table.logs

    def fill(piece: slice) -> None:
        part = slice(starts[piece.start], starts[piece.stop])
        _list_views(spans[piece], lengths[piece], logs, rows[part], y[part])

    parallel_map(fill, pieces(counts, _PIECE))
    return np.repeat(np.arange(len(lengths)), lengths), rows, y


def marginal(
    rule: Rule,
    inbox: Inbox,
    exposed: tuple[bool, ...],
    beliefs: Beliefs,
    ring: Ring,
    meter: JobMeter,
) -> Table:
    """Sum out the private branches. Key: each exposed view from the lowest bits, then own play.

    Like the rule, the table of a symmetric model holds only the first action 0.
    """
    shown, slots = np.flatnonzero(exposed), inbox.slots
    bounds = count_choices(rule.rows, slots, shown)
    held = rule.nbytes + bounds.nbytes + inbox.table.nbytes
    meter.reserve(held + 3 * ROW_BYTES * (bounds.max() + _PIECE * (bounds.sum() > _PIECE)))
    work = bounds.sum() * (ROW_WORK + len(slots) / 3) + beliefs.mass_work(len(bounds))
    meter.charge(3 * STEP + work)

    def expose(piece: slice) -> tuple[Int64s, Masses]:
        histories, most = rule.histories.take(piece), int(bounds[piece].sum())
        weights = beliefs.masses(histories, ring)
        return collect(
            *terms(rule.rows[piece], histories.own, weights, inbox, shown, most, ring), ring
        )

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
    longest = min(bounds.sum(), _PIECE + bounds.max()) + len(runs) + 4 * len(slots)
    return gather(found, beliefs.slack + inbox.table.slack + longest * EPSILON)


def terms(
    rows: Int32s,
    own: Int64s,
    weights: Masses,
    inbox: Inbox,
    shown: Int64s,
    most: int,
    ring: Ring,
) -> tuple[Int64s, Masses]:
    """Multiply each cell's weight by its private messages, for each way to expose the others."""
    keys, products = np.empty(most, np.int64), np.empty((most, 4))
    numbers, inverses = masses.naturals(len(inbox.slots), ring)
    size = _expose(
        rows, own, weights, inbox.round, shown, inbox.slots, inbox.table.keys, inbox.table.masses,
        numbers, inverses, ring, keys, products,
    )  # fmt: skip
    return keys[:size], products[:size]


@kernel
def _spans(
    rows: Int32s, own: Int64s, old_keys: Int64s, old_round: int,
    keys: Int64s, slots: Int64s, round: int, spans: Int32s,
) -> None:  # fmt: skip
    for cell in range(len(rows)):
        for slot in range(len(slots)):
            seen, unseen = (
                slots[slot, PORTS] * (old_round - 1),
                slots[slot, PORTS] * (round - old_round),
            )
            heard = own[cell] >> (old_round - slots[slot, HEARD])
            prefix = heard << seen | old_keys[rows[cell, slot]] & ((1 << seen) - 1)
            first, stop = slots[slot, START], slots[slot, STOP]
            for end in range(2):
                key, last = (prefix + end) << unseen, stop
                while first < last:
                    middle = (first + last) // 2
                    first, last = (middle + 1, last) if keys[middle] < key else (first, middle)
                spans[cell, slot, end], stop = first, min(stop, first + (1 << unseen))


@kernel
def _count_views(spans: Int32s) -> Floats:
    counts = np.ones(len(spans))
    for cell in range(len(spans)):
        run = 0
        for slot in range(spans.shape[1]):
            run = run + 1 if slot and spans[cell, slot, 0] == spans[cell, slot - 1, 0] else 1
            size = spans[cell, slot, 1] - spans[cell, slot, 0]
            counts[cell] = counts[cell] * (size + run - 1) / run if size else 0.0
    return counts


@kernel
def _list_views(spans: Int32s, counts: Int64s, logs: Floats, rows: Int32s, y: Floats) -> None:
    """Count through each cell's multisets like an odometer."""
    view, slots = 0, spans.shape[1]
    for cell in range(len(spans)):
        for k in range(counts[cell]):
            turned = slots - 1 if k else -1
            while turned >= 0 and rows[view - 1, turned] + 1 == spans[cell, turned, 1]:
                turned -= 1
            total = 0.0
            for slot in range(slots):
                if slot <= turned:
                    rows[view, slot] = rows[view - 1, slot] + (slot == turned)
                elif slot and spans[cell, slot, 0] == spans[cell, slot - 1, 0]:
                    rows[view, slot] = rows[view, slot - 1]
                else:
                    rows[view, slot] = spans[cell, slot, 0]
                total += logs[rows[view, slot], 1]
            y[view] = total
            view += 1


@kernel
def count_choices(rows: Int32s, slots: Int64s, shown: Int64s) -> Floats:
    """Bound the ways to deal each cell's rows to the exposed slots, which lead their classes."""
    bounds = np.ones(len(rows))
    for slot in shown:
        first, last = _class_of(slots, slot)
        for cell in range(len(rows)):
            distinct = 1
            for other in range(first + 1, last):
                distinct += rows[cell, other] != rows[cell, other - 1]
            bounds[cell] *= min(distinct, last - slot)
    return bounds


@kernel
def _class_of(slots: Int64s, slot: int) -> tuple[int, int]:
    first, last = slot, slot + 1
    while first and slots[first - 1, START] == slots[slot, START]:
        first -= 1
    while last < len(slots) and slots[last, START] == slots[slot, START]:
        last += 1
    return first, last


@kernel
def _expose(
    rows: Int32s, own: Int64s, intervals: Masses, round: int, shown: Int64s, slots: Int64s,
    inbox_keys: Int64s, inbox: Masses, numbers: Masses, inverses: Masses, ring: Ring,
    keys: Int64s, terms: Masses,
) -> int:  # fmt: skip
    """Write a term for each cell and each distinct way to deal its rows to the exposed slots."""
    classes, picks = np.zeros((len(shown) + 1, 2), np.int64), np.empty(len(shown), np.int64)
    for k in range(len(shown)):
        classes[k, 0], classes[k, 1] = _class_of(slots, shown[k])
    taken, size = np.zeros(len(slots), np.bool_), wide(0)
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
                    bits = slots[shown[k], PORTS] * (round - 1)
                    key = key << bits | inbox_keys[rows[cell, picks[k]]] & ((1 << bits) - 1)
                mass, before, alike, run = load(intervals, cell), -1, wide(0), wide(0)
                for slot in range(len(slots)):
                    if not taken[slot]:  # private: its message, and the multinomial coefficient
                        row = wide(rows[cell, slot])
                        alike = (alike + 1) * (before >= slots[slot, START])
                        run, before = (run + 1) * (row == before), row
                        mass = times(mass, load(inbox, row), ring)
                        if alike > run:
                            ratio = times(load(numbers, alike), load(inverses, run), ring)
                            mass = times(mass, ratio, ring)
                keys[size] = key
                store(terms, size, mass)
                size += 1
            depth -= 1
            if depth >= 0:
                taken[picks[depth]], pick = False, picks[depth] + 1
    return int(size)
