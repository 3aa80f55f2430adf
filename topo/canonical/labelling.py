"""The canonical labelling of a graph in arrays: which method solves which piece.

Every choice here depends only on a piece's isomorphism class. Otherwise two copies of one graph
could take different routes and get different forms.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.canonical.contraction import without_branches, without_copies, without_twins
from topo.canonical.descent import by_descent
from topo.canonical.pieces import Colored, Labelling, answer
from topo.canonical.primitives import join_all
from topo.canonical.solvers import MAX_NAUTY_VERTICES, by_bliss, by_nauty
from topo.canonical.surroundings import by_surroundings

_MAX_PINS = 5  # vertices that may be pinned before the piece must fall in half
_MAX_ORBITS = 4  # in the cell from which a pin is taken


def canonize(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    colors: NDArray[Any] | None = None,
    root: int = -1,
    *,
    orbits: bool = False,
) -> Labelling:
    """Label a simple digraph in compressed rows canonically. The arrays are taken on trust.

    This is the level below `canonical_form`, for code that has no `Graph` at hand.

    Args:
        indptr: Row starts, as in `Graph`.
        indices: Row contents, in any order, with no loops or repeats.
        colors: An integer for each vertex, within the range of int32.
        root: The root's number, or −1.
        orbits: Find the complete orbits, at up to twice the cost.

    >>> canonize(np.array([0, 1, 3, 4]), np.array([1, 0, 2, 1]), orbits=True).orbits
    array([0, 1, 0], dtype=int32)
    """
    return Colored.of(indptr, indices, colors).label(int(root), _Solver(orbits).solve)


class _NoShortcut(Exception):
    """Pinning vertices does not break this piece up quickly."""


class _Solver:
    def __init__(self, orbits: bool) -> None:
        self.orbits = orbits
        self.known: dict[bytes, bytes] = {}

    def solve(self, record: bytes) -> bytes:
        if _size(record) <= MAX_NAUTY_VERTICES:
            return by_nauty(record, self.orbits)
        if record not in self.known:
            self.known[record] = self._solve_large(Colored.from_record(record))
        return self.known[record]

    def _solve_large(self, piece: Colored) -> bytes:
        label = partial(Colored.label, root=-1, solve=self.solve)
        try:
            return (
                by_descent(piece)
                or by_surroundings(piece, label)
                or self._pin(piece, _MAX_PINS, piece.n // 2)
            )
        except _NoShortcut:
            label_with_orbits = partial(label, solve=_Solver(orbits=True).solve)
            return (
                without_branches(piece, label, label_with_orbits)
                or without_copies(piece, label, label_with_orbits)
                or without_twins(piece, label)
                or by_bliss(piece, self.orbits)
            )

    def _pin(self, piece: Colored, pins: int, half: int) -> bytes:
        """Root the piece at a vertex from each orbit of its smallest cell, and keep the least key.

        A book, or a ring of many gadgets, falls apart once a vertex or two are fixed. A general
        search would find its thousands of local symmetries one by one.
        """

        def solve(record: bytes) -> bytes:
            if _size(record) <= max(half, MAX_NAUTY_VERTICES):
                return self.solve(record)
            if pins == 1:
                raise _NoShortcut
            rest = Colored.from_record(record)
            return by_descent(rest) or self._pin(rest, pins - 1, half)

        untried, vertices = piece.smallest_cell(), np.arange(piece.n, dtype=np.int32)
        orbit, orders, tried = vertices.copy(), dict[bytes, NDArray[np.int32]](), []
        while len(untried):
            tried.append(int(untried[0]))
            found = piece.label(tried[-1], solve)
            join_all(orbit, vertices, found.orbits)
            join_all(orbit, orders.setdefault(found.key, found.order), found.order)
            if len(orders) > _MAX_ORBITS:
                raise _NoShortcut
            untried = untried[~np.isin(orbit[untried], orbit[tried])]
        return answer(orders[min(orders)], orbit)


def _size(record: bytes) -> int:
    return int.from_bytes(record[:4], sys.byteorder)
