"""Many rooted trees at once, held as the numbers of children in each generation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from topo.arcs import neighbors_of
from topo.censuses.extraction import Ball, extract, room_for_ball
from topo.errors import TooLarge
from topo.graph import Graph, rows_of
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Array, Floats, Int32s, Int64s, Rows, wide
from topo.runtime.hashing import find_slot

MAX_INNER_VERTICES = 60_000_000  # in the trees read from one graph, without their last generation


@dataclass(frozen=True)
class Forest:
    """Rooted trees of one depth. The last generation is only counted, and takes no memory.

    Attributes:
        children: `children[d]` counts the children of each vertex at depth d, tree by tree and
            parent by parent.
        depths: The depth to which each tree is known. From there on it is listed as childless.
    """

    children: list[Int64s]
    depths: Int64s

    @staticmethod
    def joined(forests: Sequence[Forest]) -> Forest:
        """Put forests of one depth end to end."""
        generations = zip(*(forest.children for forest in forests), strict=True)
        depths = np.concatenate([forest.depths for forest in forests])
        return Forest(list(map(np.concatenate, generations)), depths)

    @property
    def complete(self) -> Array:
        """Which trees are known to the full depth."""
        return np.asarray(self.depths == len(self.children))

    def owners(self) -> list[Array]:
        """Give, for each generation but the last, the tree of each vertex."""
        owners = [np.arange(len(self.depths), dtype=np.int32)]
        for counts in self.children[:-1]:
            owners.append(owners[-1].repeat(counts))
        return owners[: len(self.children)]

    def sizes(self) -> Int64s:
        """Count each tree's vertices."""
        sizes = np.ones(len(self.depths))
        for counts, owners in zip(self.children, self.owners(), strict=True):
            sizes += np.bincount(owners, counts, len(sizes))
        return sizes.astype(np.int64)

    def select(self, trees: Array) -> Forest:
        """Keep the trees at these increasing places."""
        kept = np.zeros(len(self.depths), bool)
        kept[trees] = True
        generations = zip(self.children, self.owners(), strict=True)
        return Forest([counts[kept[owner]] for counts, owner in generations], self.depths[trees])

    def to_graph(self) -> Graph:
        """Number the vertices generation by generation, so that the roots come first."""
        counts = np.concatenate([np.empty(0, np.int64), *self.children])
        parents, roots = np.arange(len(counts)).repeat(counts), len(self.depths)
        n = roots + len(parents)
        return Graph.from_edges(n, parents, np.arange(roots, n), mutual=True)

    def shapes(self) -> tuple[Array, Floats]:
        """Number the trees by their exact isomorphism class; an incomplete one is like no other.

        Also return, for each tree, the log of the number of ordered trees that have its shape.
        """
        shape = self.children[-1] if self.children else np.zeros(len(self.depths), np.int64)
        orderings: Array = np.zeros(len(shape))
        for counts in reversed(self.children[:-1]):
            # A vertex's shape is the sorted list of its children's shapes.
            parents = np.arange(len(counts)).repeat(counts)
            keys = np.sort(parents << 32 | shape)
            shape = _number_lists(counts, keys & 0xFFFF_FFFF)
            starts = np.flatnonzero(np.diff(keys, prepend=-1))
            alike = gammaln(np.diff(starts, append=len(keys)) + 1)
            orderings = gammaln(counts + 1) + np.bincount(parents, orderings, len(counts))
            orderings -= np.bincount(parents[starts], alike, len(counts))
        shape = np.where(self.complete, shape, -1 - np.arange(len(shape)))
        return np.unique(shape, return_inverse=True)[1], orderings


def forest_around(graph: Graph, vertices: Int32s, radius: int) -> Forest:
    """Read the balls around these vertices. One that is no undirected tree gets depth −1."""
    is_tree = are_trees(graph, vertices, radius)
    counts = np.where(is_tree, graph.degrees[vertices], 0)
    children, held = [counts], len(counts)
    layer, parents = vertices[is_tree], np.full(np.count_nonzero(is_tree), -1, np.int32)
    for depth in range(1, radius):
        if (held := held + int(counts.sum())) > MAX_INNER_VERTICES:
            raise TooLarge(
                f"the balls of radius {radius} are too large to compare with a law; radius "
                f"{depth} fits, or take a sampled census"
            )
        reached, degrees = neighbors_of(graph.indptr, graph.indices, layer), graph.degrees[layer]
        onward = reached != parents.repeat(degrees)
        layer, parents = reached[onward], layer.repeat(degrees)[onward]
        children.append(counts := graph.degrees[layer] - 1)
    return Forest(children[:radius], np.where(is_tree, radius, -1))


def are_trees(graph: Graph, vertices: Int32s, radius: int) -> Array:
    """Tell which of the balls around these vertices are undirected trees."""
    rows, found = rows_of(graph), np.empty(len(vertices), bool)

    def test(piece: tuple[int, int]) -> None:
        part = slice(*piece)
        _test_trees(rows, vertices[part].copy(), radius, room_for_ball(rows), found[part])

    parallel_map(test, chunks(len(vertices), max(2048, len(vertices) // 64)))
    return found


@kernel
def _test_trees(rows: Rows, roots: Int32s, radius: int, ball: Ball, found: Array) -> None:
    starts, heads, depths = ball.starts, ball.heads, ball.depths
    parent = np.empty(len(depths), np.int32)
    for place in range(len(roots)):
        size, _ = extract(rows, wide(roots[place]), radius, ball)
        found[place] = starts[size] == 2 * (size - 1)
        # With that many arcs, it is a tree if each vertex observes the one that it was reached by.
        for u in range(size if found[place] else 0):
            observes_parent = u == 0
            for w in heads[starts[u] : starts[u + 1]]:
                if depths[w] > depths[u]:
                    parent[w] = u
                elif u and w == parent[u]:
                    observes_parent = True
            found[place] &= observes_parent


@kernel
def _number_lists(lengths: Int64s, items: Int64s) -> Int64s:
    """Number lists that lie end to end, so that equal lists, and only they, share a number."""
    size = 2
    while size < 2 * len(items):
        size *= 2
    slots, keys = np.zeros(size, np.int32), np.empty(len(items), np.int64)
    numbers, start, count = np.zeros(len(lengths), np.int64), 0, 0
    for k in range(len(lengths)):
        for item in items[start : start + lengths[k]]:
            key = numbers[k] << 32 | item  # a list is a shorter list and one more item
            slot = find_slot(slots, keys, key)
            if not slots[slot]:
                keys[count] = key
                count += 1
                slots[slot] = count
            numbers[k] = slots[slot]
        start += lengths[k]
    return numbers
