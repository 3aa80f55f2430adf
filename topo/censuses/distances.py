"""The metric D between many roots at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from topo.balls import ball, graph_and_root
from topo.censuses.counting import colored
from topo.censuses.extraction import extract, room_for_ball
from topo.censuses.hierarchy import NEVER, Hierarchy, classify
from topo.censuses.unions import side_by_side
from topo.colors import color_codes
from topo.errors import TooLarge, whole_number
from topo.graph import Graph, rows_of
from topo.lazy import LazyGraph
from topo.metric import Distance
from topo.runtime import as_task
from topo.runtime.arrays import Int32s

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

MAX_MATRIX_ROOTS = 10_000  # of the full matrix; the tree and single entries have no limit


@as_task("Distances")
def distance_matrix(
    graph: Any,
    roots: Iterable[Hashable] | None = None,
    *,
    max_radius: int | None = None,
    colors: Any = None,
) -> DistanceMatrix:
    """Measure D between every two roots, as `distance` does for one pair.

    D is an ultrametric, so the matrix is a tree: the classes of balls, which split as the radius
    grows. Only that tree is computed until the matrix is asked for.

    Args:
        graph: A graph; or rooted graphs as `distance` takes them, in a list or a mapping from
            names. In a list, one that has no `name` of its own is named by its position.
        roots: Labels of the graph's vertices; all of them by default.
        max_radius: Look no further. Infinite graphs need it.
        colors: As in `census`.

    >>> import topo
    >>> distance_matrix(topo.families.path(5), [0, 1, 2, 3]).values
    array([[0. , 1. , 1. , 1. ],
           [1. , 0. , 0.5, 0. ],
           [1. , 0.5, 0. , 0.5],
           [1. , 0. , 0.5, 0. ]])
    """
    if max_radius is not None:
        max_radius = min(whole_number(max_radius, "max_radius"), NEVER - 1)
    if isinstance(roots, str) or not isinstance(roots, Iterable | None):
        raise ValueError(f"roots must be a list of labels, not {roots!r}")
    labels: list[Hashable]
    listed = isinstance(graph, list | tuple)
    if listed or isinstance(graph, Mapping):
        if roots is not None:
            raise ValueError("a list of rooted graphs holds its own roots")
        labels = _names(graph) if listed else list(graph)
        graph, vertices = _joined(graph if listed else graph.values(), max_radius, colors)
    elif isinstance(graph, LazyGraph):
        labels = [graph.root] if roots is None else list(roots)
        graph, vertices = _joined([(graph, root) for root in labels], max_radius, colors)
    else:
        graph = colored(graph, colors)
        labels = list(graph.labels if roots is None else roots)
        vertices = np.array(range(graph.n) if roots is None else list(map(graph.index, labels)))
    distinct, places = np.unique(vertices.astype(np.int32), return_inverse=True)
    reach = graph.n if max_radius is None else min(max_radius, graph.n)
    hierarchy = classify(graph, color_codes(graph, None)[0], reach, distinct)
    return DistanceMatrix(graph, distinct, hierarchy, labels, places, max_radius, listed)


def _names(rooted: Iterable[Any]) -> list[Hashable]:
    """Name each graph by its own name or its position, and by both if the name is shared."""
    names = [getattr(graph_and_root(item)[0], "name", None) for item in rooted]
    names = [name if isinstance(name, str) else None for name in names]
    uses = Counter(names)
    return [
        (name if uses[name] == 1 else f"{name} [{k}]") if name else k
        for k, name in enumerate(names)
    ]


def _joined(rooted: Iterable[Any], max_radius: int | None, colors: Any) -> tuple[Graph, Any]:
    """Lay rooted graphs side by side, each one step past `max_radius` to show if it goes on."""
    balls = []
    for graph, root in map(graph_and_root, rooted):
        if max_radius is None and isinstance(graph, LazyGraph):
            raise ValueError("the distances between infinite graphs need a max_radius")
        balls.append(
            ball(graph, root, NEVER if max_radius is None else max_radius + 1, colors=colors)
        )
    if not balls:
        raise ValueError("there are no rooted graphs to compare")
    union, offsets = side_by_side(balls)
    return union, offsets + [found.root_index for found in balls]


class DistanceMatrix:
    """The distances between some roots. `matrix[u, v]` is a `Distance`. See `distance_matrix`.

    Attributes:
        labels: The roots or the graphs' names, in the order of the rows. The graphs of a list
            can be looked up by position too.
        max_radius: Where the search stopped, or `None`.
    """

    def __init__(
        self,
        graph: Graph,
        vertices: Int32s,
        hierarchy: Hierarchy,
        labels: list[Hashable],
        places: NDArray[np.intp],
        max_radius: int | None,
        by_position: bool,
    ) -> None:
        self._by_position = by_position
        self._graph, self._vertices, self._hierarchy = graph, vertices, hierarchy
        self.labels, self._places, self.max_radius = labels, places, max_radius

    @cached_property
    def radii(self) -> NDArray[np.float64]:
        """The matrix of R, the greatest radius at which two balls are known to agree."""
        self._check_size()
        rank, gaps = self._chain
        radii, ranks = np.empty((len(self.labels), len(self.labels))), rank[self._places]
        for row, at in zip(radii, ranks, strict=True):
            before, after = (np.minimum.accumulate(part) for part in (gaps[:at][::-1], gaps[at:]))
            np.concatenate([before[::-1], [np.inf], after]).take(ranks, out=row)
        radii[(radii == self.max_radius) & self._whole & self._whole[:, None]] = np.inf
        return radii

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The matrix of D = 2**-R. Where it is not `exact`, it is an upper bound."""
        return np.exp2(-self.radii)

    @property
    def exact(self) -> NDArray[np.bool_]:
        """Which entries were settled within `max_radius`."""
        return np.asarray((self.radii != self.max_radius) | self._whole | self._whole[:, None])

    def classes(self, radius: int) -> list[list[Hashable]]:
        """Group the roots whose balls of this radius are isomorphic, largest group first."""
        radius = whole_number(radius, "radius")
        if self.max_radius is not None and radius > self.max_radius:
            raise ValueError(f"the search stopped at radius {self.max_radius}")
        groups: dict[int, list[Hashable]] = {}
        leaders = self._hierarchy.leaders(radius)[self._places].tolist()
        for label, leader in zip(self.labels, leaders, strict=True):
            groups.setdefault(leader, []).append(label)
        return sorted(groups.values(), key=len, reverse=True)

    @property
    def tree(self) -> list[list[list[Hashable]]]:
        """The `classes` at each radius, from 0 to the last at which one splits."""
        return [self.classes(radius) for radius in range(self._hierarchy.last_split + 1)]

    def linkage(self) -> NDArray[np.float64]:
        """Return the tree in the form of `scipy.cluster.hierarchy`, with D as the height."""
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        return np.asarray(linkage(squareform(self.values, checks=False), "single"))

    def to_frame(self) -> pandas.DataFrame:
        """Return the matrix of D, with the roots as index and columns."""
        import pandas

        labels = pandas.Index(self.labels, tupleize_cols=False)
        return pandas.DataFrame(self.values, labels, labels)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the tree of classes: a branch forks at the radius where its balls first differ."""
        from topo.censuses.plots import plot_tree

        rank, gaps = self._chain
        names = dict(zip(rank[self._places].tolist(), self.labels, strict=True))
        splits = np.where(gaps == self.max_radius, np.inf, gaps + 1)
        return plot_tree([names[k] for k in range(len(rank))], splits, ax)

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> Distance:
        rank, gaps = self._chain
        if unknown := [label for label in pair if label not in self._place_of]:
            raise ValueError(f"{unknown[0]!r} is not one of the roots")
        places = np.array([self._place_of[label] for label in pair])
        start, stop = sorted(rank[places])
        radius, whole = gaps[start:stop].min(initial=np.inf), self._seen_whole(places)
        if radius == np.inf or (radius == self.max_radius and whole.all()):
            return Distance(np.inf, True)
        return Distance(int(radius), bool(radius != self.max_radius or whole.any()))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        classes = np.count_nonzero(self._hierarchy.born != NEVER)
        limit = "" if self.max_radius is None else f" at radius {self.max_radius}"
        return f"<DistanceMatrix: {len(self.labels):,} roots in {classes:,} classes{limit}>"

    @cached_property
    def _place_of(self) -> dict[Hashable, int]:
        places = self._places.tolist()
        positions: dict[Hashable, int] = dict(enumerate(places)) if self._by_position else {}
        return positions | dict(zip(self.labels, places, strict=True))

    @cached_property
    def _chain(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Rank the roots so that each class is a run, and give the R between neighbours.

        The R between any two roots is then the least of those between their ranks.
        """
        born, parent = self._hierarchy.born, self._hierarchy.parent.tolist()
        children: list[list[int]] = [[] for _ in parent]
        order: list[int] = []
        stack: list[int] = []
        for root in np.argsort(born, kind="stable").tolist():
            (stack if parent[root] == root else children[parent[root]]).append(root)
        while stack:  # the child that stays longest in its parent's class comes first
            order.append(stack.pop())
            stack += children[order[-1]]
        last = np.inf if self.max_radius is None else float(self.max_radius)
        agreed = np.where(born == NEVER, last, born - 1.0)
        return np.argsort(order), agreed[order[1:]]

    @cached_property
    def _whole(self) -> NDArray[np.bool_]:
        return self._seen_whole(self._places)

    def _seen_whole(self, places: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Tell which of these roots reach nothing beyond `max_radius`."""
        whole = np.ones(len(places), np.bool_)
        if self.max_radius is not None:
            rows = rows_of(self._graph)
            room = room_for_ball(rows)
            for k, root in enumerate(self._vertices[places].tolist()):
                size, _ = extract(rows, root, self.max_radius + 1, room)
                whole[k] = room.depths[size - 1] <= self.max_radius
        return whole

    def _check_size(self) -> None:
        if len(self.labels) > MAX_MATRIX_ROOTS:
            raise TooLarge(
                f"a matrix may have {MAX_MATRIX_ROOTS:,} roots, and this has {len(self.labels):,}: "
                "choose fewer, or use its classes, its tree or single entries"
            )
