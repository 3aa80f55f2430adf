"""Balls of any shape, held as the neighbourhoods of some roots in one graph."""

from collections.abc import Sequence

import numpy as np

from topo.arcs import neighbors_of
from topo.censuses.hierarchy import classify
from topo.censuses.unions import side_by_side
from topo.graph import Graph, RootedGraph
from topo.laws.base import Balls, Classes
from topo.runtime.arrays import Array, Floats, Int32s, Int64s


class RootedBalls(Balls):
    """The balls around some increasing vertex numbers of a graph."""

    def __init__(
        self, graph: Graph, roots: Int32s, radius: int, radii: Int64s, weights: Floats | None
    ) -> None:
        self._graph, self._roots = graph, roots
        self.radius, self.radii, self.weights = radius, radii, weights

    def side_by_side(self, which: Array | None = None) -> tuple[Graph, Int32s]:
        return self._graph, self._roots if which is None else self._roots[which]

    def classes(self, graph: Graph | None = None, vertices: Int32s | None = None) -> Classes:
        parts = [] if graph is None or vertices is None else [_near(graph, vertices, self.radius)]
        parts.append((self._graph, self._roots))
        union, offsets = side_by_side([part for part, _ in parts])
        roots = np.concatenate([own + at for (_, own), at in zip(parts, offsets, strict=True)])
        numbers = classify(union, None, self.radius, roots).leaders(self.radius).astype(np.intp)
        of_graph, of_law = np.split(numbers, [len(numbers) - len(self)])
        cut_short = np.flatnonzero(self.radii < self.radius)
        of_law[cut_short] = len(numbers) + np.arange(len(cut_short))
        if self.weights is None:
            return Classes(of_graph, of_law, None)
        chances = np.bincount(of_law, self.weights, len(numbers))
        return Classes(of_graph, of_law, np.minimum(chances, 1.0))


def laid_out(balls: Sequence[RootedGraph]) -> tuple[Graph, Int32s]:
    """Put rooted graphs side by side, and give the numbers of their roots."""
    union, offsets = side_by_side([bare(ball) for ball in balls])
    return union, (offsets + [ball.root_index for ball in balls]).astype(np.int32)


def _near(graph: Graph, vertices: Int32s, radius: int) -> tuple[Graph, Int32s]:
    """Cut out what lies within `radius` of these vertices, so that a few cost little."""
    kept, layer = np.zeros(graph.n, bool), vertices
    kept[layer] = True
    for _ in range(radius):
        if 16 * len(layer) > graph.n > 1000:  # most of the graph will be kept anyway
            return bare(graph), vertices
        reached = neighbors_of(graph.indptr, graph.indices, layer)
        layer = np.unique(reached[~kept[reached]])
        kept[layer] = True
    members = np.flatnonzero(kept)
    return bare(graph).subgraph(members), members.searchsorted(vertices).astype(np.int32)


def bare(graph: Graph) -> Graph:
    """Leave out the labels and attributes."""
    return Graph(graph.indptr, graph.indices, directed=graph.directed)
