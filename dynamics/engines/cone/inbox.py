"""The messages that reach an agent, and the evidence that its views of them give.

A *view* is one row of the message of each branch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.shapes import Cone
from dynamics.engines.cone.tables import Table, gather
from dynamics.numerics.logs import log_add
from dynamics.numerics.masses import EPSILON
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s

_LEAST_CHANCE = 1e-290  # below this a float no longer holds a move of a threshold


class Layout(NamedTuple):
    """For each branch of a cone: where its message lies in a table, and how its keys read.

    Equal branches are side by side, and share one message.

    Attributes:
        ports: How many agents of the branch the root observes.
        heard: How many of the root's own actions the key starts with.
    """

    start: Int64s
    stop: Int64s
    ports: Int64s
    heard: Int64s


class Inbox(NamedTuple):
    """The messages of a cone's branches for one round, end to end, each sorted by key."""

    round: int
    table: Table
    layout: Layout

    @staticmethod
    def of(cone: Cone, round: int, messages: dict[int, Table]) -> "Inbox":
        """Gather the message of each class of branches, given by its number."""
        spans, stop = {}, 0
        for number, message in messages.items():
            spans[number] = stop, (stop := stop + len(message.keys))
        rows = [(*spans[b.number], len(b.ports), b.heard_by(round)) for b in cone.branches]
        slack = sum(messages[branch.number].slack for branch in cone.branches)
        pieces = [(m.keys, m.masses) for m in messages.values()]
        table = gather(pieces or [(np.empty(0, np.int64), np.empty((0, 4)))], slack)
        return Inbox(round, table, Layout(*np.array(rows, np.int64).reshape(-1, 4).T.copy()))

    @property
    def branches(self) -> int:
        return len(self.layout.start)

    def part(self, branches: list[int]) -> "Inbox":
        return self._replace(layout=Layout(*(column[branches] for column in self.layout)))

    def first_views(self) -> list[float]:
        """Count each branch's rows in round 3, given that the root's first action is 0."""
        keys, (starts, stops, ports, _) = self.table.keys, (c.tolist() for c in self.layout)
        spans = zip(starts, stops, ports, strict=True)
        return [float(keys[a:b].searchsorted(1 << 2 * count)) for a, b, count in spans]

    def tolerance(self) -> float:
        """Bound the rounding error of Y, a sum of one log-likelihood ratio for each branch."""
        largest = np.abs(self.table.logs[:, 1]).max(initial=0)
        return float(2 * self.table.slack + EPSILON * (self.branches + 4) ** 2 * (1 + largest))


@dataclass(frozen=True)
class Views:
    """The `Evidence` of views of an inbox.

    Attributes:
        exact_signs: Given views and a level for each, returns the exact signs of the log-odds.
    """

    inbox: Inbox
    rows: Int32s
    exact_signs: Callable[[Int32s, Int64s], Int64s]

    def total(self) -> tuple[Floats, float]:
        return sum_rows(self.inbox.table.logs[:, 1], self.rows), self.inbox.tolerance()

    def change(self) -> tuple[Floats, Floats]:
        changes, errors = _changes(self.inbox.table.keys, self.inbox.table.logs, self.inbox.layout)
        return sum_rows(changes, self.rows), sum_rows(errors, self.rows)

    def signs(self, cases: Int64s, levels: Int64s) -> Int64s:
        return self.exact_signs(self.rows[cases], levels)


@kernel
def sum_rows(values: Floats, views: Int32s) -> Floats:
    """Add up the values of each view's rows."""
    sums = np.zeros(len(views))
    for view in range(len(views)):
        for branch in range(views.shape[1]):
            sums[view] += values[views[view, branch]]
    return sums


@kernel
def _changes(keys: Int64s, logs: Floats, layout: Layout) -> tuple[Floats, Floats]:
    """Return the log-likelihood ratio of each row's last actions given the rest, and its error.

    The chance of those actions is 1 / (1 + others / own), where the others are the rows that
    differ only in the last round. Nothing is subtracted, so a nearly certain action still gives
    its tiny ratio to full precision, and a certain one gives 0.
    """
    changes, errors, others = np.zeros(len(keys)), np.zeros(len(keys)), np.empty(len(keys))
    for branch in range(len(layout.start)):
        if branch and layout.start[branch] == layout.start[branch - 1]:
            continue
        first, ports = layout.start[branch], layout.ports[branch]
        while first < layout.stop[branch]:
            stop = first + 1
            while stop < layout.stop[branch] and keys[stop] >> ports == keys[first] >> ports:
                stop += 1
            for state in range(2 * (stop > first + 1)):
                total = -np.inf
                for row in range(first, stop):
                    others[row], total = total, log_add(total, logs[row, 0] + state * logs[row, 1])
                total = -np.inf
                for row in range(stop - 1, first - 1, -1):
                    own = logs[row, 0] + state * logs[row, 1]
                    rest, total = log_add(others[row], total), log_add(total, own)
                    surprise = max(rest - own, 0) + np.log1p(np.exp(-abs(rest - own)))
                    changes[row] += (1 - 2 * state) * surprise
                    size = 32 + 2 * (abs(own) + abs(rest))
                    errors[row] += EPSILON * size * min(surprise, 0.5) + _LEAST_CHANCE
            first = stop
    return changes, errors
