"""The exact classes of some vertices' balls, at one radius."""

from typing import Any

import numpy as np

from topo.arcs import pack, unpack
from topo.canonical import canonize, find_orbits
from topo.censuses.extraction import extract, room_for_ball
from topo.censuses.hashing import combined, find_twins, first_equal
from topo.censuses.matching import match
from topo.convert import as_graph
from topo.graph import Graph, rows_of
from topo.runtime import task
from topo.runtime.arrays import Array, Flags, Int32s, Int64s

HASH_MASK = -1  # the bits of each hash that are used; the classes are right with none at all

_PROBES = 8
_ORBITS_COST = 500  # steps of extraction, for each vertex and arc, that the orbits are worth
_ORBITS_OVERHEAD = 20_000_000


def twins(graph: Any) -> Int32s:
    """Give each vertex the number of an earlier twin, or else its own.

    Two vertices are twins if exchanging them, and no others, maps the graph to itself. Each twin
    is confirmed exactly. It is the first of its kind unless two 64-bit hashes collide.

    >>> import topo
    >>> twins(topo.families.star(4)).tolist()
    [0, 1, 1, 1]
    """
    graph = as_graph(graph)
    return _twins(graph, np.zeros(graph.n, np.int32))


def _twins(graph: Graph, colors: Int32s) -> Int32s:
    forward = rows_of(graph)
    backward = rows_of(graph.reverse()) if graph.directed else forward
    return find_twins(forward, backward, colors, HASH_MASK)


def in_larger_group(first: Int32s) -> Flags:
    """Tell which positions are not alone in their group, given each group's first position."""
    return np.asarray(np.bincount(first)[first] > 1)


def chain_ends(links: Int32s) -> Int32s:
    """Follow each link to the end of its chain."""
    while not np.array_equal(further := links[links], links):
        links = further
    return links


class Splitter:
    """Sorts the balls of one coloured graph, each step taking only what the last left open.

    Attributes:
        symmetric: A number for each vertex, shared only by vertices that an automorphism
            exchanges. They have the same class at every radius.
        whole: Whether each vertex is known to have reached all that it can.
    """

    def __init__(self, graph: Graph, colors: Int32s) -> None:
        self.graph, self.colors, self.rows = graph, colors, rows_of(graph)
        self.symmetric = _twins(graph, colors)
        self.whole = np.zeros(graph.n, np.bool_)
        self._has_orbits = False

    def split(self, roots: Int32s, keys: Array, radius: int) -> Int32s:
        """Return for each of the increasing roots the first one with an isomorphic ball.

        `keys` may be anything that is equal on isomorphic balls.
        """
        same = np.arange(len(roots), dtype=np.int32)
        keys = keys.astype(np.int64) & HASH_MASK
        pending, buckets = _undecided(same, same, keys)
        if self._orbits_are_cheaper(roots[pending], radius):
            self._find_orbits()
        if self._has_orbits:
            same = first_equal(self.symmetric[roots])
            pending, buckets = _undecided(pending, same, keys)
        # The second refinement merges what the first kept apart in separate stretches.
        for refine in (False, True, True):
            if len(pending):
                found = match(
                    *(self.rows, self.colors, roots[pending], buckets, radius),
                    directed=self.graph.directed,
                    refine=refine,
                    mask=HASH_MASK,
                )
                same[pending], keys[pending] = pending[found.same], combined(buckets, found.hashes)
                self.whole[roots[pending]] = found.whole
                keys &= HASH_MASK
                pending, buckets = _undecided(pending, same, keys)
        if len(pending):
            same[pending] = pending[self._by_canonical_form(roots[pending], buckets, radius)]
        return roots[chain_ends(same)]

    def typical_work(self, roots: Int32s, radius: int) -> float:
        """Estimate the steps that it takes to extract one of these balls."""
        ball, probes = room_for_ball(self.rows), roots[:: len(roots) // _PROBES + 1].tolist()
        return sum(extract(self.rows, root, radius, ball)[1] for root in probes) / len(probes)

    def _by_canonical_form(self, roots: Int32s, buckets: Int32s, radius: int) -> list[int]:
        ball, same = room_for_ball(self.rows), []
        first: dict[bytes, int] = {}
        with task("Canonical forms", len(roots)) as advance:
            for k, root in enumerate(roots.tolist()):
                if buckets[k] != buckets[k - 1]:
                    first.clear()
                size, _ = extract(self.rows, root, radius, ball)
                rows = ball.starts[: size + 1], ball.heads[: ball.starts[size]]
                form = canonize(*rows, self.colors[ball.members[:size]], 0)
                same.append(first.setdefault(form.key, k))
                advance(1)
        return same

    def _orbits_are_cheaper(self, roots: Int32s, radius: int) -> bool:
        """Tell whether these balls cover the graph so many times that its symmetries are a help."""
        if self._has_orbits or len(roots) < _ORBITS_COST:
            return False
        size = self.graph.n + len(self.graph.indices)
        return (
            self.typical_work(roots, radius) * len(roots) > _ORBITS_OVERHEAD + _ORBITS_COST * size
        )

    def _find_orbits(self) -> None:
        self.symmetric, self._has_orbits = find_orbits(*self.rows, self.colors), True


def _undecided(positions: Int32s, same: Int32s, keys: Int64s) -> tuple[Int32s, Int32s]:
    """Return the unmerged positions that share a key, in order within buckets, and the buckets."""
    positions = positions[same[positions] == positions]
    first = first_equal(keys[positions])
    buckets, positions = unpack(np.sort(pack(first, positions)[in_larger_group(first)]))
    return positions, buckets
