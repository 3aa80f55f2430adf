"""The boundary at which other libraries' graphs and matrices become a `Graph`."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from topo.errors import warn
from topo.graph import Graph, Labels
from topo.matrices import frame_listings, matrix_listing
from topo.tables.cells import is_missing
from topo.tables.layout import Layout
from topo.tables.listings import build_graph

NOBODY = "dropped the nodes that are NaN or NA, and their edges: a missing id is nobody"


def as_graph(
    graph: Any,
    *,
    directed: bool | None = None,
    reverse: bool = False,
    labels: Labels | None = None,
    columns: Any = None,
    where: Mapping[Any, Any] | None = None,
    missing: Any = None,
    isolates: bool = False,
) -> Graph:
    """Convert another library's graph, an adjacency matrix or a DataFrame of edges.

    A nonzero A[i, j] means that i observes j. Labels and vertex attributes are kept. A `Graph` is
    returned as it is, and keeps any root.

    Args:
        graph: A `Graph`, a networkx or igraph graph, a scipy or numpy matrix, or a DataFrame.
            That is a matrix if its index matches its columns, and otherwise a table of edges.
        directed: `False` makes every edge mutual. `True` confirms that a matrix is directed, and
            takes the rows of a table as arcs.
        reverse: Turn the arrows round, for data in which they mean "informs".
        labels: New names for the vertices, in order. For a table of edges, all its labels in the
            order wanted, along with any isolated vertices that it leaves out.
        columns: As in `read_graph`, like `where`, `missing` and `isolates`.

    >>> as_graph(np.array([[0, 1], [1, 0]]), labels=["a", "b"]).edges()
    [('a', 'b')]
    """
    check_direction(directed)
    layout = None
    if columns is not None or where is not None or missing is not None or isolates:
        layout = Layout(columns, where, missing, isolates)
    if isinstance(graph, Graph):
        result = graph
    elif comes_from(graph, "networkx", "Graph"):
        result = _from_networkx(graph)
    elif comes_from(graph, "igraph", "Graph"):
        result = _from_igraph(graph)
    else:
        if comes_from(graph, "pandas", "DataFrame"):
            listing = frame_listings(graph, layout or Layout())[None]
        elif hasattr(graph, "tocoo") or isinstance(graph, np.ndarray):
            listing = matrix_listing(graph, layout or Layout())
        else:
            raise ValueError(_why_no_graph(graph))
        result = build_graph(replace(listing, named=not listing.matrix), directed, labels)
        layout = labels = None
    if layout:
        layout.allow(f"a {type(graph).__name__}")
    if directed is not None and not directed and result.directed:
        result = result.mutual()
    if reverse:
        result = result.reverse()
    return result if labels is None else result.with_labels(labels)


def _why_no_graph(value: object) -> str:
    if hasattr(value, "neighbors") and hasattr(value, "root"):
        return "this needs a finite graph; take a ball of the infinite one"
    if hasattr(value, "has_closed_form") and hasattr(value, "name"):
        return f"{value.name} is a law, not one graph: draw one with .sample(rng)"
    return (
        f"cannot use a {type(value).__name__} as a graph: pass a topo.Graph, a networkx or "
        "igraph graph, a matrix or a DataFrame, or read a file with topo.read_graph"
    )


def check_direction(directed: object) -> None:
    if directed not in (None, True, False):
        raise ValueError(f"directed must be True, False or None, not {directed!r}")


def missing_nodes(nodes: Collection[Any]) -> list[Any]:
    """Return the nodes that are NaN or NA, which networkx takes from a table's empty cells."""
    plain = set(map(type, nodes)) <= {int, str, tuple}
    return [] if plain else list(filter(is_missing, nodes))


def comes_from(value: object, library: str, class_name: str) -> bool:
    """Test for another library's class without paying to import that library."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], class_name))


def _from_networkx(graph: Any) -> Graph:
    labels = list(graph)
    number = dict(zip(labels, range(len(labels)), strict=True))
    rows = dict(graph.adjacency())
    degrees = np.fromiter(map(len, rows.values()), np.int64, len(rows))
    tails = np.repeat(np.fromiter(map(number.__getitem__, rows), np.int32, len(rows)), degrees)
    heads = np.fromiter(map(number.__getitem__, chain.from_iterable(rows.values())), np.int32)
    if graph.is_multigraph():
        copies = [len(keys) for row in rows.values() for keys in row.values()]
        tails, heads = np.repeat(tails, copies), np.repeat(heads, copies)
    mutual = not graph.is_directed()
    if mutual:
        tails, heads = tails[tails <= heads], heads[tails <= heads]
    data = [values for _, values in graph.nodes(data=True)]
    names = dict.fromkeys(chain.from_iterable(data))
    attributes = {name: [values.get(name) for values in data] for name in names}
    result = Graph.from_edges(
        len(labels), tails, heads, mutual=mutual, labels=labels, attributes=attributes
    )
    if nobody := [number[node] for node in missing_nodes(labels)]:
        warn(NOBODY)
        return result.subgraph(np.delete(np.arange(result.n), nobody))
    return result


def _from_igraph(graph: Any) -> Graph:
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    attributes = {name: graph.vs[name] for name in graph.vs.attributes()}
    labels = attributes.pop(igraph_label_attribute(graph), None)
    result = Graph.from_edges(
        graph.vcount(), ends[::2], ends[1::2], mutual=not graph.is_directed(), attributes=attributes
    )
    return result if labels is None else result.with_labels(labels)


def igraph_label_attribute(graph: Any) -> str | None:
    """Name the vertex attribute that holds an igraph graph's labels, if it has one."""
    return next((name for name in ("_nx_name", "name") if name in graph.vs.attributes()), None)
