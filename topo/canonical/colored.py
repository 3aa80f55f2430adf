"""A coloured digraph in plain arrays, and its *record*: the same graph as one run of integers.

A record is the number of vertices, the colours, the row starts and the rows. Two labelled graphs
are equal exactly when their records are. A record's row lists a vertex's *observers*, because those
come out in order with no sorting.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topo.runtime import kernel
from topo.runtime.arrays import Array, Int32s, unsigned, wide


class Colored(NamedTuple):
    """A digraph in compressed rows with a colour for each vertex, all as writable int32."""

    indptr: Int32s
    indices: Int32s
    colors: Int32s

    @staticmethod
    def of(indptr: Array, indices: Array, colors: Array | None = None) -> Colored:
        """Copy any integer arrays, so that the kernels meet one type and compile once."""
        codes = np.zeros(len(indptr) - 1, np.int32) if colors is None else colors.astype(np.int32)
        return Colored(indptr.astype(np.int32), indices.astype(np.int32), codes)

    @staticmethod
    def from_record(record: bytes) -> Colored:
        """Read a record. The arrows come out reversed."""
        data = np.frombuffer(bytearray(record), np.int32)
        n = int(data[0])
        indptr = data[n + 1 : 2 * n + 2]
        return Colored(indptr, data[2 * n + 2 :][: indptr[-1]], data[1 : n + 1])

    @property
    def n(self) -> int:
        return len(self.colors)

    @property
    def tails(self) -> Int32s:
        return np.arange(self.n, dtype=np.int32).repeat(np.diff(self.indptr))

    def smallest_cell(self) -> NDArray[np.intp]:
        """Return the vertices of the first of the rarest colours."""
        colors, sizes = np.unique(self.colors, return_counts=True)
        return np.flatnonzero(self.colors == colors[sizes.argmin()])

    def rows(self) -> list[list[int]]:
        heads = self.indices.tolist()
        return [heads[low:high] for low, high in pairwise(self.indptr.tolist())]


@kernel
def relabelled(graph: Colored, order: Int32s) -> Int32s:
    """Return the record of the graph in which `order[k]` has the number k."""
    n = len(order)
    place, record = np.empty(n, np.int32), np.empty(2 * n + 2 + len(graph.indices), np.int32)
    for k in range(n):
        place[order[k]] = k
    write_record(graph, order, place, wide(0), n, record)
    return record


@kernel(borrows=True)
def write_record(
    graph: Colored, order: Int32s, place: Int32s, low: int, high: int, out: Int32s
) -> int:
    """Write the record of the subgraph on `order[low:high]` to `out`, and return its length.

    `place` is the inverse of `order`.
    """
    indptr, indices, colors = graph
    size = high - low
    cursors, rows = out[size + 2 :], out[2 * size + 2 :]  # each cursor ends at its row's end
    out[0], out[size + 1] = size, 0
    for k in range(size):
        out[1 + k], cursors[k] = colors[order[low + k]], 0
    for v in order[low:high]:
        for arc in range(indptr[v], indptr[v + 1]):
            head = unsigned(place[unsigned(indices[unsigned(arc)])] - low)
            if head < size:
                cursors[head] += 1
    arcs = 0
    for k in range(size):
        cursors[k], arcs = arcs, arcs + cursors[k]
    for k, v in enumerate(order[low:high]):
        for arc in range(indptr[v], indptr[v + 1]):
            head = unsigned(place[unsigned(indices[unsigned(arc)])] - low)
            if head < size:
                rows[unsigned(cursors[head])] = k
                cursors[head] += 1
    return 2 * size + 2 + arcs


@kernel(borrows=True)
def compare(ours: Array, theirs: Array) -> int:
    """Return the sign of the first difference, or 0 if `theirs` begins with `ours`.

    `theirs` must not end first. That holds of any two records, since each states its own length.
    """
    for k in range(len(ours)):
        if ours[k] != theirs[k]:
            return 1 if ours[k] > theirs[k] else -1
    return 0
