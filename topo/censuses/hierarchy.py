"""The classes of balls at every radius up to a given one, held as a tree."""

from dataclasses import dataclass

import numpy as np

from topo.censuses.forests import NEVER as NEVER
from topo.censuses.forests import forest_splits, is_forest
from topo.censuses.hashing import combined, first_equal, neighbor_sums
from topo.censuses.splitting import Splitter, chain_ends, in_larger_group
from topo.connectivity.strong import numbered_by_size
from topo.graph import Graph
from topo.runtime.arrays import Array, Int32s

_SINGLE_STEPS = 4
_SLOW_GROWTH = 8
_SMALL_FOREST = 1000  # vertices; too few to be worth compiling another method for


@dataclass(frozen=True)
class Hierarchy:
    """Nested partitions of a list of roots. A class's leader is its first member.

    Attributes:
        born: The least radius at which each root leads a class, or `NEVER`.
        parent: Its leader at the radius before that; itself if it leads from radius 0.
    """

    born: Int32s
    parent: Int32s

    def leaders(self, radius: int) -> Int32s:
        """Return the leader of each root's class."""
        own = np.arange(len(self.born), dtype=np.int32)
        return chain_ends(np.where(self.born <= min(radius, NEVER - 1), own, self.parent))

    def classes(self, radius: int) -> Int32s:
        """Return the number of each root's class, largest first."""
        return numbered_by_size(self.leaders(radius))

    def up_to(self, radius: int) -> "Hierarchy":
        """Forget the splits beyond this radius."""
        kept = self.born <= min(radius, NEVER - 1)
        parent = np.where(kept, self.parent, self.leaders(radius))
        return Hierarchy(np.where(kept, self.born, np.int32(NEVER)), parent)

    @property
    def last_split(self) -> int:
        """The radius from which the classes stay the same."""
        return int(self.born.max(initial=0, where=self.born != NEVER))

    def tallies(self, radii: list[int]) -> tuple[list[int], list[int]]:
        """Return the numbers of classes and of singletons at these radii."""
        alone = self.born.copy()
        np.maximum.at(alone, self.parent, self.born)
        bounds = [min(radius, NEVER - 1) for radius in radii]
        return (
            np.sort(self.born).searchsorted(bounds, "right").tolist(),
            np.sort(alone).searchsorted(bounds, "right").tolist(),
        )


def class_sizes(leaders: Int32s) -> tuple[Array, Array]:
    """Return the distinct leaders and how often each occurs, with no sorting."""
    counts = np.bincount(leaders)
    return np.flatnonzero(counts), counts[counts > 0]


def classify(
    graph: Graph, colors: Int32s | None, radius: int, roots: Int32s | None = None
) -> Hierarchy:
    """Sort the balls around these increasing vertex numbers, or around all, at each radius."""
    colors = np.zeros(graph.n, np.int32) if colors is None else np.array(colors, np.int32)
    own = np.arange(graph.n, dtype=np.int32)
    roots = own if roots is None else roots.astype(np.int32)
    if radius > _SINGLE_STEPS and graph.n > _SMALL_FOREST and is_forest(graph):
        return Hierarchy(*forest_splits(graph, colors, radius, roots))
    splitter = Splitter(graph, colors)
    tree = Hierarchy(np.full(graph.n, NEVER, np.int32), own.copy())
    # A vertex's proxy stands for it from now on, since an automorphism exchanges the two.
    leader, proxy = own.copy(), own.copy()
    leader[roots] = roots[first_equal(colors[roots])]
    tree.born[leader[roots]] = 0
    # A ball holds the next smaller ball around each neighbour, so `marks` is an invariant of it.
    marks: Array = colors
    active, low = roots, 0  # the roots whose classes may still split beyond the radius `low`
    while low < radius:
        proxy[active] = active[first_equal(splitter.symmetric[active])]
        proxy = proxy[proxy]
        active = active[(proxy[active] == active) & ~splitter.whole[leader[active]]]
        active = active[in_larger_group(leader[active])]
        if not len(active):
            break
        high = min(radius, _next_radius(splitter, active, low))
        marks = combined(
            marks, neighbor_sums(splitter.rows, leader if len(roots) == graph.n else marks)
        )
        finer = splitter.split(active, combined(marks[active], leader[active]), high)
        leaders = active[finer == active]
        _record_splits(splitter, tree, leaders, leader[leaders], low, high)
        leader[active] = finer
        leader, low = leader[proxy], high
    place = np.empty(graph.n, np.int32)
    place[roots] = own[: len(roots)]
    return Hierarchy(
        tree.born[roots], place[np.where(tree.born == NEVER, leader, tree.parent)[roots]]
    )


def _next_radius(splitter: Splitter, roots: Int32s, radius: int) -> int:
    """Double a large radius while balls grow slowly. `_record_splits` fills in those between."""
    if radius < _SINGLE_STEPS:
        return radius + 1
    now, doubled = (splitter.typical_work(roots, r) for r in (radius, 2 * radius))
    return 2 * radius if doubled <= _SLOW_GROWTH * now else radius + 1


def _record_splits(
    splitter: Splitter, tree: Hierarchy, roots: Int32s, leaders: Int32s, low: int, high: int
) -> None:
    """Record when each root came to lead a class, as all do at `high`, given those at `low`."""
    new = roots != leaders
    if high == low + 1:
        tree.born[roots[new]], tree.parent[roots[new]] = high, leaders[new]
    elif new.any():
        middle = (low + high) // 2
        undecided = in_larger_group(first_equal(leaders))
        roots, leaders = roots[undecided], leaders[undecided]
        between = splitter.split(roots, leaders, middle)
        _record_splits(
            splitter, tree, roots[between == roots], leaders[between == roots], low, middle
        )
        _record_splits(splitter, tree, roots, between, middle, high)
