"""Gather what the engines find, keeping the best that is known of each figure."""

from itertools import pairwise

import numpy as np

from dynamics.query.query import Query
from dynamics.results.combining import best_of
from dynamics.results.curves import EVENTS, Curves, as_index
from dynamics.results.probability import BOUNDED, Probabilities
from topo.runtime.arrays import Int64s

_FIGURES_BEFORE_LIMIT = 4_000_000  # rounds × vertices that are kept on the way to a limit


class Ledger:
    """One table. Its rows are the rounds and then the limit, and its columns are the vertices,
    the three events and the agents' mean.
    """

    def __init__(self, query: Query) -> None:
        self._query, self._n, self._agents = query, query.graph.n, as_index(query.agents)
        most = query.rounds or max(3, _FIGURES_BEFORE_LIMIT // self._n)
        self._most_rounds = min(most, query.scope.horizon or most)
        # A limit comes with the rounds that were played on the way, and Bayes with three at least.
        rounds = min(query.rounds or (3 if query.model.rule == "bayes" else 1), self._most_rounds)
        self._table = Probabilities.unknown((rounds + 1, self._n + len(EVENTS) + 1))
        self._last_change = np.zeros(self._table.shape[1], np.int64)
        self._methods: list[str] = []
        self._notes: list[str] = []
        self._work = 0.0

    @property
    def _rounds(self) -> int:
        return len(self._table) - 1

    def known(self) -> Curves:
        """Return all that is known of every vertex. The arrays are the ledger's own."""
        table, n = self._table, self._n
        return Curves(
            table[:-1, :n],
            table[:-1, n:-1],
            last_change=self._last_change[:n],
            limit_errors=table[-1, :n],
            limit_events=table[-1, n:-1],
            means=table[:-1, -1],
            limit_mean=table.at(-1, -1),
            method=self._method(),
            notes=tuple(dict.fromkeys(self._notes)),
            work=self._work,
        )

    @property
    def is_empty(self) -> bool:
        """Whether no engine has added a figure yet."""
        return not self._methods

    def exact_rounds(self) -> int:
        """Count the first rounds in which every agent asked about is exact."""
        loose = self._table.kind[:-1, self._agents].any(axis=1)
        return int(np.append(loose, True).argmax())

    def answers_exactly(self) -> bool:
        """Whether the rounds asked for, or the limit, are exact for every agent asked about."""
        if self._query.rounds:
            return self.exact_rounds() == self._query.rounds
        return not self._table.kind[-1, self._agents].any()

    def has_nothing_open(self) -> bool:
        """Whether the rounds on the way to a limit are exact too."""
        return self.answers_exactly() and self.exact_rounds() == self._rounds

    def has_bounded_answer(self) -> bool:
        """Whether the mean error in the last round asked for, or the limit, is only bounded."""
        if (self._query.rounds or 0) > self._rounds:
            return True
        kinds = self._table.kind[-2 if self._query.rounds else -1]
        return kinds[-1] == BOUNDED and BOUNDED in kinds[self._agents]

    def record(self, found: Curves) -> None:
        """Take in an engine's result."""
        n = self._n
        self._notes += found.notes
        self._work += found.work
        self._hold(len(found.errors))
        vertices = np.arange(n) if found.vertices is None else found.vertices
        events, mean = np.arange(n, n + len(EVENTS)), np.array([-1])
        gains = [self._enter(vertices, found.errors, found.limit_errors, found.last_change)]
        if found.events is not None or found.limit_events is not None:
            settled = np.full(len(EVENTS), len(found.errors)) if found.settled else None
            gains.append(self._enter(events, found.events, found.limit_events, settled))
        if found.means is not None or found.limit_mean is not None:
            means = None if found.means is None else found.means[:, None]
            limit = None if found.limit_mean is None else Probabilities.of([found.limit_mean])
            gains.append(self._enter(mean, means, limit, None))
        if any(gains):
            self._methods += found.method.split(" + ")

    def _enter(
        self,
        columns: Int64s,
        by_round: Probabilities | None,
        limit: Probabilities | None,
        last_change: Int64s | None,
    ) -> bool:
        """Merge some columns, and return whether any figure became better known."""
        gained = False
        if by_round is not None:
            held = min(len(by_round), self._rounds)
            gained |= self._merge(slice(held), columns, by_round[:held])
            if last_change is not None and last_change.any():
                settled = np.flatnonzero(last_change)
                final = by_round[last_change[settled] - 1, settled]
                gained |= self._merge(slice(held, None), columns[settled], final[None])
                before = self._last_change[columns[settled]]
                earliest = np.minimum(last_change[settled], np.where(before, before, 2**62))
                self._last_change[columns[settled]] = earliest
        if limit is not None:
            gained |= self._merge(slice(-1, None), columns, limit[None])
        return gained

    def _merge(self, rows: slice, columns: Int64s, found: Probabilities) -> bool:
        """Rows that hold nothing yet are copied, which is most of a large result."""
        start, stop, _ = rows.indices(len(self._table))
        found, place, gained = (
            found.broadcast((stop - start, len(columns))),
            as_index(columns),
            False,
        )
        blank = np.asarray(self._table[start:stop, place].is_unknown().all(axis=1))
        changes = (np.flatnonzero(blank[1:] != blank[:-1]) + 1).tolist()
        for first, last in pairwise([0, *changes, stop - start]):
            block = slice(start + first, start + last), place
            best, better = best_of(self._table[block], found[first:last])
            if better:
                self._table[block], gained = best, True
        return gained

    def _hold(self, rounds: int) -> None:
        """Make room for more rounds on the way to a limit. Settled columns repeat theirs."""
        if (more := min(rounds, self._most_rounds) - self._rounds) > 0:
            table, settled = self._table, np.flatnonzero(self._last_change)
            added = Probabilities.unknown((more, table.shape[1]))
            added[:, settled] = table[-1:, settled]
            self._table = Probabilities.concatenate([table[:-1], added, table[-1:]])

    def _method(self) -> str:
        """Name the engines that added something. Closed forms go without saying beside others."""
        methods = dict.fromkeys(self._methods)
        if methods.keys() - {"closed form", "bounds"}:
            methods.pop("closed form", None)
        return " + ".join(sorted(methods, key=lambda method: method == "bounds"))
