"""Hold a lazy graph to its earlier answers, and to the facts that it declares."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NoReturn

import numpy as np

from topo.errors import plural
from topo.graph import Graph

RowsRead = Mapping[Hashable, Collection[Hashable]]


@dataclass
class Declarations:
    """A lazy graph's declared facts, and every row that has been read from it.

    Once a row refutes something, every later reading raises the same error.
    """

    root: Hashable
    infinite: bool
    undirected: bool
    max_degree: float
    locality: float
    _rows: dict[Hashable, Collection[Hashable]] = field(default_factory=dict)
    _observers: dict[Hashable, list[Hashable]] = field(default_factory=dict)
    _refutation: str | None = None

    def __post_init__(self) -> None:
        self._reached, self._unexplored = {self.root}, [self.root]

    def check(self, rows: RowsRead) -> None:
        """Raise a `ValueError` if these rows, with the earlier ones, show a contradiction."""
        if self._refutation:
            raise ValueError(self._refutation)
        for v, row in rows.items():
            if v in self._rows:
                self._check_repeated(v, row)
            else:
                self._check_new(v, row)
        if self.infinite:
            self._check_infinite()
        if self.locality < (1 if self.undirected else np.inf):
            self._check_locality(rows)

    def _refute(self, message: str) -> NoReturn:
        self._refutation = message
        raise ValueError(message)

    def _check_repeated(self, v: Hashable, row: Collection[Hashable]) -> None:
        if set(row) != set(self._rows[v]):
            self._refute(
                f"neighbors({v!r}) gave different vertices at two readings: a function that draws "
                "at random must keep its answers, as functools.cache makes it do"
            )

    def _check_new(self, v: Hashable, row: Collection[Hashable]) -> None:
        others = dict.fromkeys(row)
        others.pop(v, None)
        if len(others) > self.max_degree:
            self._refute(
                f"the graph is declared with max_degree={self.max_degree}, but {v!r} observes "
                f"{len(others):,} vertices"
            )
        if self.undirected:
            observers = set(self._observers.get(v, ()))
            for w in observers ^ (others.keys() & self._rows.keys()):
                tail, head = (w, v) if w in observers else (v, w)
                self._refute(
                    f"the graph is declared undirected, but {tail!r} observes {head!r}, "
                    f"which does not observe {tail!r}"
                )
        if self.locality < np.inf:
            for w in others:
                self._observers.setdefault(w, []).append(v)
        self._rows[v] = tuple(others) + (v,) * (v in row)

    def _check_infinite(self) -> None:
        """Carry on a search from the root, until it meets a vertex that was never read."""
        while self._unexplored and self._unexplored[-1] in self._rows:
            new = set(self._rows[self._unexplored[-1]]) - self._reached
            self._unexplored[-1:] = new
            self._reached |= new
        if not self._unexplored:
            others = plural(len(self._reached) - 1, "other")
            self._refute(f"the graph is declared infinite, but its root reaches only {others}")

    def _check_locality(self, latest: Iterable[Hashable]) -> None:
        """Look for an arc whose way back is too long, wherever the unread vertices may lead."""
        from scipy.sparse.csgraph import dijkstra

        from topo.connectivity.dissection import measure

        steps = int(self.locality)
        # Only the arcs whose search for a way back passes the latest rows can have changed.
        near = _within(self._rows, _within(self._observers, latest, steps), steps)
        read = [v for v in near if v in self._rows]
        graph, unread = _with_the_rest_merged(self._rows, read), len(read)
        to_unread = dijkstra(graph.reverse().to_scipy(), indices=unread, unweighted=True)
        too_long = measure(graph, steps) > steps
        for arc in np.flatnonzero(too_long & (to_unread[graph.indices] >= steps)):
            self._refute(
                f"the graph is declared with locality={self.locality}, but "
                f"{read[graph.tails[arc]]!r} observes a vertex that has no way back within "
                f"{plural(steps, 'step')}"
            )


def _within(rows: RowsRead, starts: Iterable[Hashable], steps: int) -> dict[Hashable, None]:
    """Return the vertices that the known rows reach from `starts` in this many steps."""
    found = dict.fromkeys(starts)
    layer = list(found)
    while layer and steps:
        following = dict.fromkeys(chain.from_iterable(rows.get(v, ()) for v in layer))
        layer, steps = [w for w in following if w not in found], steps - 1
        found.update(following)
    return found


def _with_the_rest_merged(rows: RowsRead, vertices: list[Hashable]) -> Graph:
    """Number these vertices in order, and let one more vertex stand for all the others."""
    rest = len(vertices)
    number = dict(zip(vertices, range(rest), strict=True))
    heads = [{number.get(w, rest) for w in rows[v]} - {k} for k, v in enumerate(vertices)]
    tails = np.arange(rest).repeat(list(map(len, heads)))
    return Graph.from_edges(rest + 1, tails, list(chain.from_iterable(heads)))
