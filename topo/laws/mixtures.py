"""Laws that have finitely many balls of each radius, and so can list them."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from topo.balls import ball
from topo.censuses import census
from topo.censuses.hierarchy import class_sizes
from topo.convert import as_graph
from topo.errors import TooLarge, whole_number
from topo.graph import Graph, RootedGraph
from topo.infinite import MAX_TREE_DEGREE
from topo.laws.base import Balls, Law
from topo.laws.rooted import RootedBalls, bare, laid_out
from topo.lazy import LazyGraph, proved
from topo.runtime import Seed, generator
from topo.runtime.arrays import Floats, Int32s

Listing = tuple[Graph, Int32s, Floats]  # a graph, increasing roots in it, and their chances


def uniform_root(graph: Any) -> Law:
    """Return the law of a finite graph, rooted at a uniformly random vertex.

    >>> import topo
    >>> uniform_root(topo.families.path(10)).probability(topo.infinite.line(), 2)
    0.6
    """
    if (graph := as_graph(graph)).n == 0:
        raise ValueError("a graph without vertices has no root to draw")
    return _UniformRoot(graph)


def canopy_tree(branching: int = 2) -> Law:
    """Return the local limit of `topo.families.balanced_tree(branching, height)`.

    It is the tree seen from near its leaves: the root is k steps above them with a chance in
    proportion to branching**−k. A sample's vertices are pairs (height, number).

    >>> import topo
    >>> canopy_tree(2).probability((topo.families.path(2), 0), 1)
    0.5
    """
    if (branching := whole_number(branching, "branching", 2)) >= MAX_TREE_DEGREE:
        raise TooLarge(f"a canopy tree may have a branching of less than {MAX_TREE_DEGREE:,}")
    return _Canopy(branching)


def as_law(law: Any) -> Law:
    """Return a law itself, and for a `LazyGraph` the law that always gives it."""
    if isinstance(law, LazyGraph):
        return _Certain(law)
    if not isinstance(law, Law):
        raise ValueError(
            f"a {type(law).__name__} is no law: give one from topo.laws, such as poisson_tree(3) "
            "or uniform_root(graph), or an infinite graph"
        )
    return law


class _Mixture(Law):
    def __init__(self, name: str) -> None:
        self.name = name
        self._listings: dict[int, Listing] = {}

    def has_closed_form(self, radius: int) -> bool:
        return True

    @abstractmethod
    def _list(self, radius: int) -> Listing:
        """List every ball of this radius."""

    def _balls(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Balls:
        if radius not in self._listings:
            self._listings[radius] = self._list(radius)
        graph, roots, weights = self._listings[radius]
        return RootedBalls(graph, roots, radius, np.full(len(roots), radius), weights)


class _UniformRoot(_Mixture):
    def __init__(self, graph: Graph) -> None:
        super().__init__(f"uniform_root(a graph of size {graph.n:,})")
        self.graph = self._graph = graph

    def sample(self, rng: Seed = None) -> RootedGraph:
        return RootedGraph(self._graph, int(generator(rng).integers(self._graph.n)))

    def _list(self, radius: int) -> Listing:
        graph = bare(self._graph)
        roots, sizes = class_sizes(census(graph, radius).hierarchy.leaders(radius))
        return graph, roots.astype(np.int32), sizes / graph.n


class _Certain(_Mixture):
    def __init__(self, graph: LazyGraph) -> None:
        super().__init__(graph.name or repr(graph))
        self._graph = graph

    def sample(self, rng: Seed = None) -> LazyGraph:
        return self._graph

    def _list(self, radius: int) -> Listing:
        return *laid_out([ball(self._graph, self._graph.root, radius)]), np.ones(1)


class _Canopy(_Mixture):
    def __init__(self, branching: int) -> None:
        super().__init__(f"canopy_tree({branching})")
        self._branching = branching

    def sample(self, rng: Seed = None) -> LazyGraph:
        return self._rooted_at(int(generator(rng).geometric(1 - 1 / self._branching)) - 1)

    def _list(self, radius: int) -> Listing:
        trees = map(self._rooted_at, range(radius, -1, -1))  # the largest first, to refuse soon
        weights = np.power(self._branching, np.arange(-radius, 1), dtype=np.float64)
        weights[1:] *= 1 - 1 / self._branching  # the first stands for all the greater heights too
        return *laid_out([ball(tree, tree.root, radius) for tree in trees]), weights

    def _rooted_at(self, height: int) -> LazyGraph:
        tree = LazyGraph(
            partial(_canopy_neighbors, self._branching),
            (height, 0),
            name=f"a sample of {self.name}",
            infinite=True,
            undirected=True,
            max_degree=self._branching + 1,
        )
        return proved(tree, tree_degree=partial(_canopy_degree, self._branching))


def _canopy_neighbors(branching: int, vertex: tuple[int, int]) -> list[tuple[int, int]]:
    children = range(_canopy_degree(branching, vertex) - 1)
    height, number = map(int, vertex)
    below = [(height - 1, number * branching + k) for k in children]
    return [(height + 1, number // branching), *below]


def _canopy_degree(branching: int, vertex: Any) -> int:
    pair = isinstance(vertex, tuple) and len(vertex) == 2
    if not (pair and all(isinstance(x, int | np.integer) and x >= 0 for x in vertex)):
        raise ValueError(f"unknown vertex {vertex!r}")
    return branching + 1 if vertex[0] else 1
