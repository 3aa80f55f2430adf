"""The classes of balls at every radius up to a given one, held as a tree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from topo.censuses.hashing import Numbers, combined, first_equal, spread
from topo.censuses.splitting import Splitter, followed, shared
from topo.connectivity.strong import numbered_by_size
from topo.graph import Graph

NEVER = np.iinfo(np.int32).max

_SINGLE_STEPS = 4
_SLOW_GROWTH = 8


@dataclass(frozen=True)
class Hierarchy:
    """Nested partitions of a list of roots. A class's leader is its first member.

    Attributes:
        born: The least radius at which each root leads a class, or `NEVER`.
        parent: Its leader at the radius before that; itself if it leads from radius 0.
    """

    born: Numbers
    parent: Numbers

    def leaders(self, radius: int) -> Numbers:
        """Return the leader of each root's class."""
        own = np.arange(len(self.born), dtype=np.int32)
        return followed(np.where(self.born <= min(radius, NEVER - 1), own, self.parent))

    def classes(self, radius: int) -> Numbers:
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


def classify(
    graph: Graph, colors: Numbers | None, radius: int, roots: Numbers | None = None
) -> Hierarchy:
    """Sort the balls around these increasing vertex numbers, or around all, at each radius."""
    colors = np.zeros(graph.n, np.int32) if colors is None else np.array(colors, np.int32)
    own = np.arange(graph.n, dtype=np.int32)
    roots = own if roots is None else roots.astype(np.int32)
    splitter, tree = (
        Splitter(graph, colors),
        Hierarchy(np.full(graph.n, NEVER, np.int32), own.copy()),
    )
    leader, proxy = own.copy(), own.copy()
    leader[roots] = roots[first_equal(colors[roots])]
    tree.born[leader[roots]] = 0
    # A ball holds the next smaller ball around each neighbour, so `marks` is an invariant of it.
    marks: NDArray[np.integer] = colors
    active, low = roots, 0
    while low < radius:
        proxy[active] = active[first_equal(splitter.symmetric[active])]
        proxy = proxy[proxy]
        active = active[(proxy[active] == active) & ~splitter.whole[leader[active]]]
        active = active[shared(leader[active])]
        if not len(active):
            break
        high = min(radius, _next_radius(splitter, active, low))
        marks = combined(marks, spread(splitter.rows, leader if len(roots) == graph.n else marks))
        finer = splitter.split(active, combined(marks[active], leader[active]), high)
        leaders = active[finer == active]
        _date(splitter, tree, leaders, leader[leaders], low, high)
        leader[active] = finer
        leader, low = leader[proxy], high
    place = np.empty(graph.n, np.int32)
    place[roots] = own[: len(roots)]
    return Hierarchy(
        tree.born[roots], place[np.where(tree.born == NEVER, leader, tree.parent)[roots]]
    )


def _next_radius(splitter: Splitter, roots: Numbers, radius: int) -> int:
    """Double a large radius while the balls grow slowly. `_date` fills in the radii between."""
    if radius < _SINGLE_STEPS:
        return radius + 1
    now, doubled = (splitter.typical_work(roots, r) for r in (radius, 2 * radius))
    return 2 * radius if doubled <= _SLOW_GROWTH * now else radius + 1


def _date(
    splitter: Splitter, tree: Hierarchy, roots: Numbers, leaders: Numbers, low: int, high: int
) -> None:
    """Record when each root came to lead a class, as all do at `high`, given those at `low`."""
    new = roots != leaders
    if high == low + 1:
        tree.born[roots[new]], tree.parent[roots[new]] = high, leaders[new]
    elif new.any():
        middle = (low + high) // 2
        company = shared(first_equal(leaders))
        roots, leaders = roots[company], leaders[company]
        between = splitter.split(roots, leaders, middle)
        _date(splitter, tree, roots[between == roots], leaders[between == roots], low, middle)
        _date(splitter, tree, roots, between, middle, high)
