"""Return lengths, and the questions about L-locality that they answer."""

from __future__ import annotations

import math
from collections.abc import Hashable, ItemsView, Iterator, Mapping, ValuesView
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from topo.connectivity.dissection import NO_WAY, measure, trace, with_arcs
from topo.connectivity.strong import component_numbers
from topo.convert import as_graph
from topo.errors import TooLarge, whole_number
from topo.graph import Graph

if TYPE_CHECKING:
    import pandas

MAX_WAY_VERTICES = 20_000_000  # on all the ways back that one call lists

Edge = tuple[Hashable, Hashable]
Way = list[Hashable] | None
V = TypeVar("V")


def return_lengths(graph: Any) -> ReturnLengths:
    """Map each arc (u, w) to the length of the shortest path from w to u, or to infinity.

    A mutual edge is two arcs, each of return length 1.

    >>> lengths = return_lengths(Graph.from_edges(4, [0, 1, 2, 2], [1, 2, 0, 3]))
    >>> lengths[0, 1], lengths[2, 3], lengths.histogram()
    (2, inf, {2: 3, inf: 1})
    """
    graph = as_graph(graph)
    return ReturnLengths(graph, np.arange(len(graph.indices)), measure(graph))


def locality(graph: Any) -> int | float:
    """Return the largest return length: the least L of Definition 3.48, and 0 with no edges.

    >>> locality(Graph.from_edges(3, [0, 1, 2], [1, 2, 0]))
    2
    """
    graph = as_graph(graph)
    if graph.directed:
        component = component_numbers(graph)
        if (component[graph.tails] != component[graph.indices]).any():
            return math.inf
    return int(measure(graph, longest=True).max(initial=0))


def is_locally_strongly_connected(graph: Any, L: int) -> bool:
    """Tell whether every edge has a way back of length at most L (Definition 3.48).

    This does not imply that the graph is connected. The search for a way back goes no deeper
    than L, and the first failure ends the check.

    >>> triangle = Graph.from_edges(3, [0, 1, 2], [1, 2, 0])
    >>> is_locally_strongly_connected(triangle, 1), is_locally_strongly_connected(triangle, 2)
    (False, True)
    """
    graph = as_graph(graph)
    limit = _limit(graph, L)
    return int(measure(graph, limit, until_failure=True).max(initial=0)) <= limit


def breaking_edges(graph: Any, L: int) -> BreakingEdges:
    """Map each arc whose return length is more than L to a shortest way back, or to `None`.

    >>> dict(breaking_edges(Graph.from_edges(4, [0, 1, 1, 2, 2], [1, 0, 2, 0, 3]), 1))
    {(1, 2): [2, 0, 1], (2, 0): [0, 1, 2], (2, 3): None}
    """
    graph = as_graph(graph)
    limit = _limit(graph, L)
    lengths = measure(graph)
    arcs = np.flatnonzero(lengths > limit)
    return BreakingEdges(graph, arcs, lengths[arcs])


def local_core(graph: Any, L: int) -> Graph:
    """Return the L-core: all the vertices, and the edges whose return length is at most L.

    It is the largest L-locally strongly connected subgraph, and may be disconnected.

    >>> local_core(Graph.from_edges(3, [0, 1, 1, 2], [1, 0, 2, 0]), 1).edges()
    [(0, 1)]
    """
    graph = as_graph(graph)
    limit = _limit(graph, L)
    core = with_arcs(graph, measure(graph, limit) <= limit)
    return Graph(core.indptr, core.indices, graph.labels, graph.attributes)


def _limit(graph: Graph, L: int) -> int:
    return min(whole_number(L, "L"), graph.n)


class _ArcMapping(Mapping[Edge, V]):
    """A mapping from some arcs of a graph, held as increasing arc numbers with return lengths."""

    def __init__(self, graph: Graph, arcs: NDArray[np.int64], lengths: NDArray[np.int32]) -> None:
        self._graph, self._arcs, self._lengths = graph, arcs, lengths

    @property
    def lengths(self) -> NDArray[np.float64]:
        """The return lengths, in the order of the keys."""
        return np.where(self._lengths == NO_WAY, np.inf, self._lengths)

    def histogram(self) -> dict[int | float, int]:
        """Count the arcs of each return length, shortest first."""
        lengths, counts = np.unique(self._lengths, return_counts=True)
        return dict(zip(_numbers(lengths), counts.tolist(), strict=True))

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def items(self) -> ItemsView[Edge, V]:
        return _Items(self)

    def _values(self, rows: slice) -> list[V]:
        raise NotImplementedError

    def _ends(self, rows: slice) -> tuple[list[Hashable], list[Hashable]]:
        graph, arcs = self._graph, self._arcs[rows]
        return graph.labels_at(graph.tails[arcs]), graph.labels_at(graph.indices[arcs])

    def _frame(self, rows: slice) -> pandas.DataFrame:
        import pandas

        sources, targets = self._ends(rows)
        lengths = self._lengths[rows]
        column = self.lengths[rows] if NO_WAY in lengths else lengths.astype(np.int64)
        return pandas.DataFrame({"source": sources, "target": targets, "return_length": column})

    def _place(self, edge: Any) -> int:
        """Return the position of this key, or -1."""
        graph = self._graph
        try:
            u, w = map(graph.index, edge)
        except (TypeError, ValueError):
            return -1
        arc = graph.indptr[u] + graph.row(u).searchsorted(np.int32(w))
        if arc == graph.indptr[u + 1] or graph.indices[arc] != w:
            return -1
        place = int(self._arcs.searchsorted(arc))
        return place if place < len(self) and self._arcs[place] == arc else -1

    def __getitem__(self, edge: Edge) -> V:
        if (place := self._place(edge)) < 0:
            raise KeyError(edge)
        return self._values(slice(place, place + 1))[0]

    def __contains__(self, edge: object) -> bool:
        return self._place(edge) >= 0

    def __iter__(self) -> Iterator[Edge]:
        return zip(*self._ends(slice(None)), strict=True)

    def __len__(self) -> int:
        return len(self._arcs)

    def __repr__(self) -> str:
        longest = _numbers(self._lengths.max(initial=0, keepdims=True))[0]
        return f"<{type(self).__name__}: {len(self):,} arcs, longest way back {longest}>"


class _Values(ValuesView[V]):
    _mapping: _ArcMapping[V]

    def __iter__(self) -> Iterator[V]:
        return iter(self._mapping._values(slice(None)))


class _Items(ItemsView[Edge, V]):
    _mapping: _ArcMapping[V]

    def __iter__(self) -> Iterator[tuple[Edge, V]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class ReturnLengths(_ArcMapping[int | float]):
    """A mapping from each arc (u, w) to its return length. See `return_lengths`."""

    def to_frame(self) -> pandas.DataFrame:
        """Return the columns `source`, `target` and `return_length`, with a row for each arc."""
        return self._frame(slice(None))

    def _values(self, rows: slice) -> list[int | float]:
        return _numbers(self._lengths[rows])


class BreakingEdges(_ArcMapping[Way]):
    """A mapping from each arc (u, w) that breaks L to a way back [w, ..., u], found on request."""

    def to_frame(self, limit: int | None = None) -> pandas.DataFrame:
        """Return `source`, `target`, `return_length` and `way_back` for the first `limit` arcs."""
        rows = slice(None if limit is None else whole_number(limit, "limit"))
        ways = self._values(rows)
        return self._frame(rows).assign(way_back=np.fromiter(ways, object, len(ways)))

    def _values(self, rows: slice) -> list[Way]:
        lengths = self._lengths[rows]
        finite = lengths != NO_WAY
        totals = np.cumsum(np.where(finite, lengths, -1) + 1, dtype=np.int64)
        if (fitting := np.count_nonzero(totals <= MAX_WAY_VERTICES)) < len(totals):
            raise TooLarge(
                f"these ways back hold {totals[-1]:,} vertices, and the limit is "
                f"{MAX_WAY_VERTICES:,}: the first {fitting:,} would fit, or take a larger L"
            )
        ways = iter(trace(self._graph, self._arcs[rows][finite], lengths[finite]))
        return [self._graph.labels_at(next(ways)) if found else None for found in finite.tolist()]


def _numbers(lengths: NDArray[np.int32]) -> list[int | float]:
    return [math.inf if length == NO_WAY else length for length in lengths.tolist()]
