"""Balls of graphs that are read a vertex at a time: lazy, networkx, igraph and matrices."""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import chain, filterfalse, islice
from operator import indexOf
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from topo.balls.reach import Reach, outgrown
from topo.convert import NOBODY, as_graph, igraph_label_attribute, missing_nodes
from topo.errors import TooLarge, warn
from topo.graph import Attributes, Graph, RootedGraph
from topo.lazy import LazyGraph
from topo.tables.cells import is_missing
from topo.tables.listings import ASYMMETRIC

MAX_LAZY_DEGREE = 1_000_000
MAX_LAZY_ARCS = 10_000_000  # or 20 for each vertex that max_vertices allows, if that is more

Row = Collection[Any]

_QUICK_CHECK = 2000  # so many labels or entries cost no more to check than a ball does to find
_checked: WeakValueDictionary[tuple[int, int], Any] = WeakValueDictionary()


class _Search:
    """A breadth-first search that keeps each row it reads, and stops at a radius or a size."""

    def __init__(self, root: Any) -> None:
        self.root, self.radius = root, 0
        self.depth: dict[Any, int] = {root: 0}
        self.rows: dict[Any, Row] = {}
        self.rim = [root]
        self.refused: list[Any] = []  # the part of the next layer that passed the size

    def run(self, row_of: Callable[[Any], Row], radius: int, size: int) -> Self:
        while self.rim and self.radius < radius and self._widen(row_of, size):
            pass
        return self

    def _widen(self, row_of: Callable[[Any], Row], size: int) -> bool:
        depth, rows, layer, radius = self.depth, self.rows, [], self.radius + 1
        read = map(rows.setdefault, self.rim, map(row_of, self.rim))
        unseen = filterfalse(depth.__contains__, chain.from_iterable(read))
        for w in islice(unseen, size + 1 - len(depth)):
            depth[w] = radius
            layer.append(w)
        if len(depth) > size:
            for w in layer:
                del depth[w]
            self.refused = layer
            return False
        self.rim, self.radius = layer, radius if layer else self.radius
        return True

    def finish(
        self,
        rim_row_of: Callable[[Any], Row],
        members: Sequence[Any],
        labels: Sequence[Hashable] | None = None,
        attributes: Attributes | None = None,
        *,
        mutual: bool = False,
    ) -> Reach:
        """Build the ball, with its vertices in the order of `members`."""
        rows, count = self.rows, len(members)
        place = dict(zip(members, range(count), strict=True))
        inside, whole = place.__contains__, True
        for v in self.rim:
            row = rows[v] if v in rows else rim_row_of(v)
            hub = len(row) > 4 * count and hasattr(row, "keys")
            rows[v] = list(filter(row.__contains__, members) if hub else filter(inside, row))
            whole = whole and len(rows[v]) == len(row)
        indptr, indices = _compressed([rows[v] for v in members], place, mutual)
        directed = False if mutual else None
        graph = Graph(indptr, indices, labels or members, attributes, directed=directed)
        depths = list(map(self.depth.__getitem__, members))
        return Reach(RootedGraph(graph, place[self.root]), depths, self.radius, whole)


def _compressed(rows: list[Row], place: dict[Any, int], mutual: bool) -> tuple[Any, Any]:
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    tails = np.arange(len(rows)).repeat(degrees)
    heads = np.fromiter(map(place.__getitem__, chain.from_iterable(rows)), np.int64, len(tails))
    arcs = tails << 32 | heads
    arcs.sort()
    if np.count_nonzero(tails == heads) or np.count_nonzero(arcs[1:] == arcs[:-1]):
        once = tails <= heads if mutual else slice(None)
        clean = Graph.from_edges(len(rows), tails[once], heads[once], mutual=mutual)
        return clean.indptr, clean.indices
    return tails.searchsorted(np.arange(len(rows) + 1)), arcs.astype(np.int32)


def search_lazy(graph: LazyGraph, root: Hashable, radius: int, size: int, *, settle: bool) -> Reach:
    """Search a lazy graph, whose `neighbors` may be endless or return anything.

    Unless it may `settle` for a smaller radius, it refuses without the cost of building that ball.
    """
    neighbors, allowed = graph.neighbors, max(MAX_LAZY_ARCS, 20 * size)
    left, search = allowed, _Search(_hashable(root))
    read: dict[Hashable, Row] = {}

    def row_of(v: Hashable) -> Row:
        nonlocal left
        row: Any = neighbors(v)
        if type(row) is not list:
            if isinstance(row, str) or not np.iterable(row):
                raise ValueError(f"neighbors({v!r}) must list vertices, but it returned {row!r}")
            row = list(islice(row, MAX_LAZY_DEGREE + 1))
        if len(row) > MAX_LAZY_DEGREE:
            raise TooLarge(
                f"neighbors({v!r}) lists more than {MAX_LAZY_DEGREE:,} vertices, and may never end"
            )
        if (left := left - len(row)) < 0:
            raise TooLarge(
                f"this ball needs more than {allowed:,} edges to be read; "
                f"radius {max(search.radius - 1, 0):,} fits"
            )
        listed = tuple(row)  # a copy, since the function may reuse its list
        try:
            hash(listed)
        except TypeError:
            raise ValueError(f"neighbors({v!r}) lists a vertex that is not hashable") from None
        read[v] = listed
        return listed

    search.run(row_of, radius, size)
    if search.rim and search.radius < radius and not settle:
        raise outgrown(radius, size, search.radius)
    rim_row_of = _rim_of_tree(search, graph._tree_degree) if graph._tree_degree else row_of
    found = search.finish(rim_row_of, list(search.depth))
    graph._record(read)
    return found


def _rim_of_tree(search: _Search, degree: Callable[[Any], int]) -> Callable[[Any], Row]:
    """Give each outermost vertex of a tree its parent, and `None` for any further neighbours."""
    inner = (v for v in search.rows if search.depth[v] == search.radius - 1)
    parent = {w: [v] for v in inner for w in search.rows[v]}

    def rim_row_of(v: Any) -> Row:
        inside = parent.get(v, [])
        return [*inside, None] if degree(v) > len(inside) else inside

    return rim_row_of


def search_networkx(graph: Any, root: Hashable, radius: int, size: int, colors: Any) -> Reach:
    """Search a networkx graph or view."""
    if root not in graph or is_missing(root):
        raise ValueError(f"unknown vertex {root!r}")
    # The public views wrap each row in an object, which would double the cost.
    adjacency, nodes = graph._adj, graph._node
    row_of = adjacency.__getitem__
    search = _Search(root).run(row_of, radius, size)
    if missing_nodes([*search.depth, *search.refused]):
        warn(NOBODY)
        present = graph.copy()
        present.remove_nodes_from(missing_nodes(graph))
        return search_networkx(present, root, radius, size, colors)
    # networkx can tell its order only by listing every vertex.
    affordable = isinstance(nodes, dict) and len(nodes) <= 16 * len(search.depth) + 256
    members = list(filter(search.depth.__contains__, nodes) if affordable else search.depth)
    data = list(map(nodes.__getitem__, members))
    names = dict.fromkeys(chain.from_iterable(data))
    if isinstance(colors, str) and colors not in names and any(colors in d for d in nodes.values()):
        names[colors] = None
    attributes = {name: [values.get(name) for values in data] for name in names}
    found = search.finish(row_of, members, None, attributes, mutual=not graph.is_directed())
    if graph.is_multigraph() and any(len(adjacency[u][w]) > 1 for u, w in found.ball.edges()):
        warn("merged repeated edges")
    return found


def search_igraph(graph: Any, root: Hashable, radius: int, size: int) -> Reach:
    """Search an igraph graph. Its own `neighborhood` and subgraphs cost as much as the graph."""
    label_name = igraph_label_attribute(graph)
    if label_name:
        _check_whole(graph, graph.vcount(), lambda: _are_distinct(graph.vs[label_name]))
    start = _igraph_number(graph, root)

    def row_of(v: int) -> Any:
        return graph.neighbors(v, "out", "once")  # by default a loop is listed twice

    search = _Search(start).run(row_of, radius, size)
    members = sorted(search.depth)

    def rim_row_of(v: int) -> Row:
        if graph.degree(v, "out") <= 64 * len(members):
            return list(row_of(v))
        return [-1, *(w for w in members if graph.are_adjacent(v, w))]  # -1: the rest of a hub

    names = graph.vertex_attributes()
    chosen = graph.vs.select(members) if names else None
    attributes = {name: chosen[name] for name in names} if chosen else {}
    labels = attributes.pop(label_name, None)
    found = search.finish(rim_row_of, members, labels, attributes, mutual=not graph.is_directed())
    if labels and len(set(labels)) < len(labels):
        found.ball.with_labels(labels)  # raises, naming the label
    return found


def igraph_part(graph: Any, root: Hashable, radius: int) -> Graph:
    """Cut out a ball with igraph's own routines, which pay off if it is large."""
    members = sorted(
        graph.neighborhood(_igraph_number(graph, root), min(radius, len(graph.vs)), "out")
    )
    part = as_graph(graph.induced_subgraph(members, "create_from_scratch"))
    if igraph_label_attribute(graph):
        return part
    return Graph(part.indptr, part.indices, members, part.attributes)


def _igraph_number(graph: Any, label: Any) -> int:
    label_name = igraph_label_attribute(graph)
    numeric = isinstance(label, int | np.integer) and 0 <= label < graph.vcount()
    if numeric and (label_name is None or graph.vs[label][label_name] in {label}):
        return int(label)
    try:
        if label_name == "name" and isinstance(label, str):  # igraph keeps an index of these
            return int(graph.vs.find(label).index)
        # Compare as a dict would: == between a numpy integer and a tuple gives an array.
        return indexOf(map({label}.__contains__, graph.vs[label_name] if label_name else []), True)
    except (TypeError, ValueError):
        raise ValueError(f"unknown vertex {label!r}") from None


def has_rows(matrix: Any) -> bool:
    """Whether this is a square numeric matrix whose rows can be read one at a time."""
    readable = isinstance(matrix, np.ndarray) or getattr(matrix, "format", None) == "csr"
    readable = readable and not hasattr(matrix, "mask")
    return readable and matrix.shape == matrix.shape[:1] * 2 and matrix.dtype.kind in "biuf"


def search_matrix(matrix: Any, root: Any, radius: int, size: int) -> Reach:
    """Search a dense matrix or one in compressed rows."""
    stored = matrix if isinstance(matrix, np.ndarray) else matrix.data
    _check_whole(matrix, stored.size, lambda: np.asarray(stored).min(initial=0) >= 0)
    if not isinstance(root, int | np.integer) or not 0 <= root < matrix.shape[0]:
        raise ValueError(f"unknown vertex {root!r}")

    def row_of(v: int) -> Row:
        if isinstance(matrix, np.ndarray):
            row = np.asarray(matrix[v]).ravel()
            columns = row.nonzero()[0]
            values = row[columns]
        else:
            span = slice(matrix.indptr[v], matrix.indptr[v + 1])
            columns, values = matrix.indices[span], matrix.data[span]
        positive = columns[values > 0].tolist()
        if len(positive) < len(values) and ((values < 0) | np.isnan(values) & (columns != v)).any():
            as_graph(matrix)  # raises, naming the bad entry
        return list(positive)

    search = _Search(int(root)).run(row_of, radius, size)
    found = search.finish(row_of, sorted(search.depth))
    if found.ball.directed:
        warn(ASYMMETRIC)
    return found


def _check_whole(graph: Any, size: int, is_sound: Callable[[], Any]) -> None:
    """Refuse what `as_graph` would, even far from the root.

    A large graph is checked only for its first ball. Later ones check just the part they read.
    """
    if size > _QUICK_CHECK and _checked.get((id(graph), size)) is graph:
        return
    if not is_sound():
        as_graph(graph, directed=True)  # raises, unless it was only NaN on the diagonal
    if size > _QUICK_CHECK:
        _checked[id(graph), size] = graph


def _are_distinct(labels: list[Any]) -> bool:
    try:
        return len(set(labels)) == len(labels)
    except TypeError:
        return False


def _hashable(root: Any) -> Any:
    try:
        hash(root)
    except TypeError:
        raise ValueError(f"unknown vertex {root!r}") from None
    return root
