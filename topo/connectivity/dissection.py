"""The return length of every arc: by a search for each, or by cutting long cycles open.

Two full searches from a vertex give every arc its shortest way back through that vertex, which
can then be deleted. Where the cycles are long, a few such deletions leave no cycle at all.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from topo.arcs import row_starts
from topo.connectivity.searches import distances_from, search_arcs
from topo.connectivity.strong import component_numbers
from topo.graph import Graph, rows_of
from topo.runtime import cores, parallel_map
from topo.runtime.arrays import Flags, Int32s, Int64s
from topo.runtime.sweeps import STINT, sweep

NO_WAY = np.iinfo(np.int32).max

_SMALL_COMPONENT = 256  # vertices; these are searched together, and never cut
_PROBES = 8
_HUBS = 4
_FIRST_TRIED = 64
_CUT_COST = 8  # steps of a search that one deleted vertex is worth, for each arc


def measure(
    graph: Graph, limit: int = NO_WAY - 1, *, until_failure: bool = False, longest: bool = False
) -> Int32s:
    """Return each arc's return length, or `limit + 1` where it is more than `limit`.

    With `until_failure`, stop at the first such arc, and leave the unmeasured ones like it.
    With `longest`, only the largest length is sure to be right, and the others may be too large.
    """
    limit = min(limit, NO_WAY - 1)
    if not graph.directed:
        return np.ones(len(graph.indices), np.int32)
    lengths = np.full(len(graph.indices), limit + 1, np.int32)
    component = component_numbers(graph)
    if until_failure and (component[graph.tails] != component[graph.indices]).any():
        return lengths
    pending = list(_pieces(graph, np.arange(len(lengths)), component))
    while pending:
        piece, arcs, may_cut = pending.pop()
        search = _Search(piece, np.arange(len(arcs)), lengths[arcs])
        cut = _cheap_cut(search) if may_cut else []
        if cut:
            lengths[arcs] = np.minimum(lengths[arcs], _lengths_through(search, cut))
            kept = ~(np.isin(piece.tails, cut) | np.isin(piece.indices, cut))
            rest = with_arcs(piece, kept)
            pending += _pieces(rest, arcs[kept], component_numbers(rest))
        else:
            if longest and may_cut:
                lengths[arcs], search = _contenders(search, lengths[arcs])
            failed = search.run(limit if until_failure else NO_WAY)
            lengths[arcs[search.arcs]] = search.lengths
            if failed:
                break
    return lengths


def trace(graph: Graph, arcs: Int64s, lengths: Int32s) -> list[Int32s]:
    """Return a shortest way back, as vertex numbers, for arcs with these finite return lengths."""
    search = _Search(graph, arcs, lengths + 1)
    search.way_starts = row_starts(search.lengths)
    search.ways = np.empty(search.way_starts[-1], np.int32)
    search.run()
    ways = [search.ways[start:stop] for start, stop in pairwise(search.way_starts.tolist())]
    return [ways[k] for k in np.argsort(search.arcs).tolist()]


def with_arcs(graph: Graph, kept: Flags) -> Graph:
    """Return the unlabelled graph on the same vertices with only these arcs."""
    return Graph(row_starts(kept)[graph.indptr], graph.indices[kept])


class _Search:
    """Increasing arc numbers of a graph and bounds on their return lengths, regrouped by head."""

    def __init__(self, graph: Graph, arcs: Int64s, lengths: Int32s) -> None:
        self.graph, self.forward, self.backward = graph, rows_of(graph), rows_of(graph.reverse())
        order = np.sort(graph.indices[arcs].astype(np.int64) << 32 | np.arange(len(arcs)))
        order &= 2**32 - 1
        self.arcs, self.lengths = arcs[order], lengths[order]
        self.tails = np.searchsorted(graph.indptr, arcs, "right").astype(np.int32)[order] - 1
        self.heads = graph.indices[self.arcs]
        self.ways, self.way_starts = np.empty(0, np.int32), np.empty(0, np.int64)

    def settle(self, start: int, stop: int, stint: int) -> tuple[int, int]:
        """Search from arc `start` on. Return how many arcs were settled, and the work."""
        arcs = self.tails[start:stop], self.heads[start:stop], self.lengths[start:stop]
        ways = self.ways, self.way_starts[start:stop]
        return search_arcs(self.forward, self.backward, *arcs, *ways, stint)

    def run(self, tolerated: int = NO_WAY) -> bool:
        """Settle every arc, unless a length above `tolerated` turns up. Tell whether one did."""
        failed = False
        stint = STINT if tolerated == NO_WAY else 4 * self.graph.n

        def step(start: int, stop: int) -> int:
            nonlocal failed
            if failed:
                return stop
            reached = start + self.settle(start, stop, stint)[0]
            if self.lengths[start:reached].max() > tolerated:
                failed = True
            return reached

        sweep(step, len(self.arcs), "Return lengths")
        return failed


def _pieces(graph: Graph, arcs: Int64s, component: Int32s) -> Iterator[tuple[Graph, Int64s, bool]]:
    """Yield each large component and then all the small ones, with their arcs' numbers."""
    large = int(np.count_nonzero(np.bincount(component) > _SMALL_COMPONENT))
    if not component.any():
        yield graph, arcs, bool(large)
        return
    piece_of = np.minimum(component, large)
    sizes = np.bincount(piece_of)
    place = np.empty(graph.n, np.int32)
    place[np.argsort(piece_of, kind="stable")] = np.arange(graph.n)
    place -= (np.cumsum(sizes) - sizes)[piece_of]
    tails, heads = graph.tails, graph.indices
    inside = np.flatnonzero(component[tails] == component[heads])
    inside = inside[np.argsort(piece_of[tails[inside]], kind="stable")]
    ends = np.cumsum(np.bincount(piece_of[tails[inside]]))
    for number, own in enumerate(np.split(inside, ends[:-1])):
        if len(own):
            indptr = np.searchsorted(place[tails[own]], np.arange(sizes[number] + 1))
            yield Graph(indptr, place[heads[own]]), arcs[own], number < large


def _cheap_cut(search: _Search) -> list[int]:
    """Return the middle level of a search, if deleting it costs less than searching each arc."""
    count = len(search.arcs)
    work = 0.0
    for arc in range(count // (2 * _PROBES), count, count // _PROBES + 1):
        start, stop = np.searchsorted(search.heads, search.heads[arc] + np.arange(2, dtype="i4"))
        work += search.settle(start, stop, STINT)[1] / (stop - start) * count / _PROBES
    affordable = work / (_CUT_COST * count)
    if affordable < 8:
        return []
    distances = distances_from(search.forward, 0)
    level = np.flatnonzero(distances == int(np.median(distances)))
    return level.tolist() if len(level) <= affordable else []


def _contenders(search: _Search, lengths: Int32s) -> tuple[Int32s, _Search]:
    """Bound each arc by its way back through a hub, and keep those that may still be longest."""
    graph = search.graph
    hubs = np.argsort(-graph.degrees * np.diff(search.backward[0]))[:_HUBS]
    lengths = np.minimum(lengths, _lengths_through(search, hubs.tolist()))
    likeliest = np.sort(np.argsort(-lengths)[:_FIRST_TRIED])
    trial = _Search(graph, likeliest, lengths[likeliest])
    trial.run()
    contenders = np.flatnonzero(lengths > trial.lengths.max())
    return lengths, _Search(graph, contenders, lengths[contenders])


def _lengths_through(search: _Search, cut: list[int]) -> Int32s:
    """Return each arc's shortest way back among those that touch the cut."""
    tails, heads = search.graph.tails.astype(np.intp), search.graph.indices.astype(np.intp)

    def through(vertex: int) -> Int32s:
        to_cut = distances_from(search.backward, vertex)
        return to_cut.take(heads) + distances_from(search.forward, vertex).take(tails)

    lengths = np.full(len(tails), NO_WAY, np.int32)
    for start in range(0, len(cut), cores()):
        for found in parallel_map(through, cut[start : start + cores()]):
            np.minimum(lengths, found, out=lengths)
    return lengths
