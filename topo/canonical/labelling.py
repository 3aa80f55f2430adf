"""The canonical labelling of a graph in arrays: which method solves which piece.

Every choice here depends only on a piece's isomorphism class. Otherwise two copies of one graph
could take different routes and get different forms.
"""

import sys
from functools import partial

import numpy as np

from topo.canonical.answers import NO_ROOT, Labelling, answer
from topo.canonical.colored import Colored
from topo.canonical.contraction import without_branches, without_copies, without_twins
from topo.canonical.disjoint_sets import join_all
from topo.canonical.pieces import label
from topo.canonical.search import Outcome, Search
from topo.canonical.small import MAX_SMALL, by_descents, small_orbits
from topo.canonical.solvers import MAX_NAUTY_VERTICES, by_bliss, by_nauty
from topo.canonical.surroundings import by_cliques, by_spheres
from topo.runtime.arrays import Array, Int32s

_MAX_PINS = 5  # vertices that may be pinned before the piece must fall in half
_MAX_ORBITS = 4  # in the cell from which a pin is taken
_TRIAL_PASSES = 32  # of backtracking over all the arcs, before other methods get their turn


def canonize(
    indptr: Array,
    indices: Array,
    colors: Array | None = None,
    root: int = NO_ROOT,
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
    return label(Colored.of(indptr, indices, colors), _Solver(orbits).solve, int(root))


def find_orbits(
    indptr: Array, indices: Array, colors: Array | None = None, root: int = NO_ROOT
) -> Int32s:
    """Return the orbits that `canonize` would, without the cost of a key."""
    graph = Colored.of(indptr, indices, colors)
    if len(indptr) + len(indices) <= MAX_SMALL and len(orbits := small_orbits(*graph, root)):
        return orbits
    return label(graph, _Solver(orbits=True).solve, root, with_key=False).orbits


class _NoShortcut(Exception):
    """Pinning vertices does not break this piece up quickly."""


class _Solver:
    """Solves the pieces of one graph. Their orbits are complete only if that is asked."""

    def __init__(self, orbits: bool) -> None:
        self.orbits = orbits
        self.known: dict[bytes, bytes] = {}

    def solve(self, record: bytes) -> bytes:
        if _size(record) <= MAX_NAUTY_VERTICES:
            return by_nauty(record, self.orbits)
        if record not in self.known:
            self.known[record] = self._by_search(record)
        return self.known[record]

    def _by_search(self, record: bytes) -> bytes:
        """Search a piece whose descents agree, or which looks the same from every vertex.

        Backtracking through any other can take exponential time, if it has many independent parts.
        """
        numbers = np.frombuffer(bytearray(record), np.int32)
        if len(numbers) <= MAX_SMALL and len(solved := by_descents(numbers)):
            return solved.tobytes()  # what the loop below would give, without its calls from Python
        piece = Colored.from_record(record)
        for largest in (True, False):
            search = Search(piece, largest=largest)
            if (outcome := search.run()) != Outcome.DESCENTS_DISAGREE:
                return search.answer() if outcome == Outcome.SOLVED else self._by_structure(record)
        if piece.colors[0] != piece.colors[-1]:
            return self._by_structure(record)
        outcome = search.run(_TRIAL_PASSES * len(piece.indices))
        if outcome == Outcome.SOLVED and _is_one_orbit(search.answer()):
            return search.answer()
        # How far a trial gets depends on the labels, so only the orbits may decide what follows.
        other = _Solver(orbits=True)._by_structure(record)
        if outcome == Outcome.PAUSED and _is_one_orbit(other) and search.run() == Outcome.SOLVED:
            return search.answer()
        return other

    def _by_structure(self, record: bytes) -> bytes:
        """Try to tell a piece's vertices apart, to break it up and to shrink it, and then BLISS."""
        piece, label_rest = Colored.from_record(record), partial(label, solve=self.solve)
        if found := by_spheres(piece, label_rest) or by_cliques(piece, label_rest):
            return found
        try:
            return self._pin(piece, _MAX_PINS, piece.n // 2)
        except _NoShortcut:
            label_with_orbits = partial(label, solve=_Solver(orbits=True).solve)
            return (
                without_branches(piece, label_rest, label_with_orbits)
                or without_copies(piece, label_rest, label_with_orbits)
                or without_twins(piece, label_rest)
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
            search = Search(rest, largest=True)
            solved = search.run() == Outcome.SOLVED
            return search.answer() if solved else self._pin(rest, pins - 1, half)

        untried, vertices = piece.smallest_cell(), np.arange(piece.n, dtype=np.int32)
        orbit, orders, tried = vertices.copy(), dict[bytes, Int32s](), []
        while len(untried):
            tried.append(int(untried[0]))
            found = label(piece, solve, tried[-1])
            join_all(orbit, vertices, found.orbits)
            join_all(orbit, orders.setdefault(found.key, found.order), found.order)
            if len(orders) > _MAX_ORBITS:
                raise _NoShortcut
            untried = untried[~np.isin(orbit[untried], orbit[tried])]
        return answer(orders[min(orders)], orbit)


def _is_one_orbit(solved: bytes) -> bool:
    """Tell whether an `answer` gives every vertex the orbit of vertex 0."""
    return solved.endswith(bytes(len(solved) // 2))


def _size(record: bytes) -> int:
    return int.from_bytes(record[:4], sys.byteorder)
