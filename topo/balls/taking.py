"""The choice of a search for each kind of graph, and the colours that a ball keeps."""

import sys
from collections.abc import Hashable
from typing import Any

from topo.balls import foreign
from topo.balls.reach import Reach, outgrown
from topo.colors import BALL_COLOR, color_values, colors_at, in_vertex_order
from topo.convert import as_graph, comes_from
from topo.errors import whole_number
from topo.graph import Graph, RootedGraph
from topo.lazy import LazyGraph

MAX_LAZY_VERTICES = 500_000

_UNLIMITED = sys.maxsize // 64


def ball(
    graph: Any, root: Hashable, radius: int, *, colors: Any = None, max_vertices: int | None = None
) -> RootedGraph:
    """Return the subgraph induced on the vertices within `radius` steps of `root`.

    This is Definition 3.7: steps follow the arrows, and edges between two outermost vertices are
    kept. The cost depends on the ball, not on the graph around it. Labels and vertex attributes
    are kept, and so is the vertices' order, except that a lazy graph, a networkx subgraph view and
    a small part of a large networkx graph are listed outwards from the root.

    Args:
        graph: Any finite graph, or a `LazyGraph`.
        root: A vertex's label.
        radius: The greatest distance from the root.
        colors: A mapping or function on the labels, or the name of a vertex attribute. The ball
            keeps them, and `canonical_form` and `isomorphism` then respect them.
        max_vertices: Raise `TooLarge` past this size. By default a lazy graph's ball may have
            `MAX_LAZY_VERTICES`, and a finite graph's has no limit.

    >>> import topo
    >>> ball(topo.families.cycle(10), 0, 2)
    <RootedGraph: 5 vertices, 4 edges, root 0>
    """
    radius, size = whole_number(radius, "the radius"), _size_limit(graph, max_vertices)
    if isinstance(graph, LazyGraph):
        return _search_lazy(graph, root, radius, size, colors, settle=False).ball
    if size == _UNLIMITED and comes_from(graph, "igraph", "Graph") and not in_vertex_order(colors):
        found = _search_finite(graph, root, radius, 100 + graph.vcount() // 1000, colors)
        if found.radius == radius or found.whole:
            return found.ball
        graph = foreign.igraph_part(graph, root, radius)
    found = _search_finite(graph, root, radius, size, colors)
    if found.radius < radius and not found.whole:
        raise outgrown(radius, size, found.radius)
    return found.ball


def largest_ball(
    graph: Any, root: Hashable, radius: int | None, max_vertices: int | None, colors: Any = None
) -> Reach:
    """Return the largest ball within `radius`, which may be `None`, and `max_vertices`.

    Where `ball` would refuse, this settles for a smaller radius.

    >>> import topo
    >>> found = largest_ball(topo.infinite.line(), 0, None, 10)
    >>> found.ball.n, found.radius, found.whole
    (9, 4, False)
    """
    radius = _UNLIMITED if radius is None else whole_number(radius, "the radius")
    size = _size_limit(graph, max_vertices)
    if isinstance(graph, LazyGraph):
        return _search_lazy(graph, root, radius, size, colors, settle=True)
    return _search_finite(graph, root, radius, size, colors)


def graph_and_root(rooted: Any) -> tuple[Any, Hashable]:
    """Read a pair (graph, root), a `RootedGraph` or a `LazyGraph`."""
    if isinstance(rooted, RootedGraph | LazyGraph):
        return rooted, rooted.root
    if isinstance(rooted, tuple | list) and len(rooted) == 2:
        return rooted[0], rooted[1]
    raise ValueError(
        f"this {type(rooted).__name__} has no root: pass a pair (graph, root), a RootedGraph or a "
        "LazyGraph"
    )


def _size_limit(graph: Any, max_vertices: int | None) -> int:
    if max_vertices is None:
        return MAX_LAZY_VERTICES if isinstance(graph, LazyGraph) else _UNLIMITED
    return min(whole_number(max_vertices, "max_vertices", 1), _UNLIMITED)


def _search_finite(graph: Any, root: Hashable, radius: int, size: int, colors: Any) -> Reach:
    if isinstance(graph, Graph) or in_vertex_order(colors):
        return _search_arrays(as_graph(graph), root, radius, size, colors)
    if comes_from(graph, "networkx", "Graph"):
        found = foreign.search_networkx(graph, root, radius, size, colors)
    elif comes_from(graph, "igraph", "Graph"):
        found = foreign.search_igraph(graph, root, radius, size)
    elif foreign.has_rows(graph):
        found = foreign.search_matrix(graph, root, radius, size)
    else:
        return _search_arrays(as_graph(graph), root, radius, size, colors)
    return _colored(found, colors)


def _search_lazy(
    graph: LazyGraph, root: Hashable, radius: int, size: int, colors: Any, *, settle: bool
) -> Reach:
    if in_vertex_order(colors):
        raise ValueError("the colours of a lazy graph must be a mapping or a function")
    return _colored(foreign.search_lazy(graph, root, radius, size, settle=settle), colors)


def _search_arrays(graph: Graph, root: Hashable, radius: int, size: int, colors: Any) -> Reach:
    from topo.balls.compiled import search  # a foreign graph's ball need not wait for numba

    start = graph.index(root)
    members, depths, indptr, indices, root_index, reached, whole = search(
        graph.indptr, graph.indices, start, min(radius, graph.n), size
    )
    attributes = {}
    if graph.attributes:
        numbers = members.tolist()
        attributes = {name: [row[v] for v in numbers] for name, row in graph.attributes.items()}
    # Looking up many labels would cost more than the search, so integers stay in an array.
    labels = members if graph._numbered else graph.labels_at(members)
    directed = False if vars(graph).get("directed") is False else None
    induced = Graph(indptr, indices, labels, attributes, directed=directed)
    found = Reach(RootedGraph(induced, root_index), depths, reached, whole)
    if in_vertex_order(colors):
        colors = colors_at(colors, graph.n, members.tolist())
    return _colored(found, colors)


def _colored(found: Reach, colors: Any) -> Reach:
    if colors is None:
        return found
    values = color_values(found.ball, colors) or ()
    return found._replace(ball=found.ball.with_attributes({BALL_COLOR: values}))
