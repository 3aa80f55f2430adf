"""A coloured digraph in plain arrays, and its labelling from those of its pieces."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topo.canonical.primitives import Ints
from topo.canonical.refinement import refine
from topo.canonical.splitting import assemble, split

ROOTED = b"\xff" * 4  # ends the key of a rooted graph; no record can end in −1

Solver = Callable[[bytes], bytes]  # from a piece's record to its canonical order and its orbits


class Labelling(NamedTuple):
    """A canonical order of a graph's vertices.

    Attributes:
        order: `order[new] = old`. The root comes first, and then the colours ascend.
        key: The relabelled graph. Keys are equal exactly when the graphs are isomorphic. They
            may differ between machines and releases; store a `CanonicalForm` instead.
        orbits: For each vertex, the least vertex to which an automorphism is known to take it.
    """

    order: Ints
    key: bytes
    orbits: Ints


class Colored(NamedTuple):
    """A digraph in compressed rows with a colour for each vertex, all as writable int32."""

    indptr: Ints
    indices: Ints
    colors: Ints

    @staticmethod
    def of(indptr: NDArray[Any], indices: NDArray[Any], colors: Any = None) -> Colored:
        """Copy any integer arrays, so that the kernels meet one type and compile once."""
        shades = np.zeros(len(indptr) - 1, np.int32) if colors is None else colors.astype(np.int32)
        return Colored(indptr.astype(np.int32), indices.astype(np.int32), shades)

    @staticmethod
    def from_record(record: bytes) -> Colored:
        """Read what `splitting.record` wrote. The arrows come out reversed."""
        data = np.frombuffer(bytearray(record), np.int32)
        n = int(data[0])
        indptr = data[n + 1 : 2 * n + 2]
        return Colored(indptr, data[2 * n + 2 :][: indptr[-1]], data[1 : n + 1])

    @property
    def n(self) -> int:
        return len(self.colors)

    @property
    def tails(self) -> Ints:
        return np.arange(self.n, dtype=np.int32).repeat(np.diff(self.indptr))

    def smallest_cell(self) -> NDArray[np.intp]:
        """Return the vertices of the first of the rarest colours."""
        colors, sizes = np.unique(self.colors, return_counts=True)
        return np.flatnonzero(self.colors == colors[sizes.argmin()])

    def rows(self) -> list[list[int]]:
        heads = self.indices.tolist()
        return [heads[low:high] for low, high in pairwise(self.indptr.tolist())]

    def label(self, root: int, solve: Solver) -> Labelling:
        """Label the graph, leaving to `solve` the pieces that refinement and splitting cannot."""
        indptr, indices, colors = self
        order, place, cell = refine(indptr, indices, colors, root)
        parts, records, ends = split(indptr, indices, order, place, cell)
        solved = _NO_PIECES
        if len(records):
            answers = [solve(records[low:high].tobytes()) for low, high in pairwise(ends.tolist())]
            solved = np.frombuffer(bytearray().join(answers), np.int32)
        record, orbits = assemble(indptr, indices, colors, order, place, cell, parts, solved)
        return Labelling(order, record.tobytes() + (b"" if root < 0 else ROOTED), orbits)


def answer(order: ArrayLike, orbits: ArrayLike) -> bytes:
    """Pack what a `Solver` returns."""
    return np.array([order, orbits], np.int32).tobytes()


Label = Callable[[Colored], Labelling]

_NO_PIECES = np.empty(0, np.int32)
