"""The boundary at which other libraries' graphs and matrices become a `Graph`."""

import sys
from itertools import chain
from typing import Any

import numpy as np

from topo.errors import warn
from topo.graph import Graph, Labels


def as_graph(
    graph: Any, *, directed: bool | None = None, reverse: bool = False, labels: Labels | None = None
) -> Graph:
    """Convert a networkx or igraph graph or an adjacency matrix, keeping labels and attributes.

    A nonzero A[i, j] means that i observes j. A `Graph` is returned as it is, and keeps any root.

    Args:
        graph: A `Graph`, a networkx or igraph graph, a scipy or numpy matrix, or a DataFrame
            whose index matches its columns.
        directed: `False` makes every edge mutual. `True` confirms that a matrix is directed.
        reverse: Turn the arrows round, for data in which they mean "informs".
        labels: New names for the vertices, in order.

    >>> as_graph(np.array([[0, 1], [1, 0]]), labels=["a", "b"]).edges()
    [('a', 'b')]
    """
    if directed not in (None, True, False):
        raise ValueError(f"directed must be True, False or None, not {directed!r}")
    if isinstance(graph, Graph):
        result = graph
    elif comes_from(graph, "networkx", "Graph"):
        result = _from_networkx(graph)
    elif comes_from(graph, "igraph", "Graph"):
        result = _from_igraph(graph)
    else:
        result = _from_frame(graph) if comes_from(graph, "pandas", "DataFrame") else _matrix(graph)
        if directed is None and result.directed:
            warn("the matrix is asymmetric, so it is directed: A[i, j] means that i observes j")
    if directed is not None and not directed and result.directed:
        result = result.mutual()
    if reverse:
        result = result.reverse()
    return result if labels is None else result.with_labels(labels)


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
    return Graph.from_edges(
        len(labels), tails, heads, mutual=mutual, labels=labels, attributes=attributes
    )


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


def _from_frame(frame: Any) -> Graph:
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    # read_csv(index_col=0) gives numbers in the index and their text in the columns.
    names = rows if set(rows) == set(columns) else [str(row) for row in rows]
    if len(rows) != len(columns) or set(names) != set(columns):
        raise ValueError(
            "a DataFrame is read as an adjacency matrix, so its index must match its columns; "
            "for a table of edges use networkx.from_pandas_edgelist"
        )
    place = {name: k for k, name in enumerate(columns)}
    if frame.isna().to_numpy().any():
        raise ValueError("the adjacency matrix has a NaN entry")
    return _matrix(frame.iloc[:, [place[name] for name in names]].to_numpy()).with_labels(rows)


def _matrix(matrix: Any) -> Graph:
    sparse = hasattr(matrix, "tocoo")
    if not sparse and not isinstance(matrix, np.ndarray):
        if hasattr(matrix, "neighbors") and hasattr(matrix, "root"):
            raise ValueError("this needs a finite graph; take a ball of the infinite one")
        raise ValueError(
            f"cannot use a {type(matrix).__name__} as a graph: pass a topo.Graph, a networkx or "
            "igraph graph or an adjacency matrix, or read a file with topo.read_graph"
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, and this has shape {matrix.shape}")
    if np.any(getattr(matrix, "mask", False)):
        raise ValueError("the adjacency matrix has a masked entry")
    entries = matrix.tocoo() if sparse else None
    values = np.asarray(matrix if entries is None else entries.data)
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(float, casting="unsafe" if values.dtype == object else "safe")
        except (TypeError, ValueError):
            raise ValueError("an adjacency matrix must hold real numbers") from None
    if np.isnan(values).any():
        raise ValueError("the adjacency matrix has a NaN entry")
    if (values < 0).any():
        raise ValueError("the adjacency matrix has a negative entry")
    if entries is None:
        tails, heads = np.nonzero(values)
    else:
        tails, heads = entries.row[values != 0], entries.col[values != 0]
    return Graph.from_edges(matrix.shape[0], tails, heads)
