"""From a file to a `Graph`: parse it, settle the direction, and apply the caller's labels."""

import os
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from topo.errors import warn
from topo.graph import Graph, Labels
from topo.io.edgelists import read_adjacency_lists
from topo.io.formats import checked_format, recognise
from topo.io.gml import read_gml
from topo.io.graph6 import read_graph6
from topo.io.headers import counts_rows, is_column_name
from topo.io.listings import INTEGER, Listing, typed
from topo.io.market import read_market
from topo.io.pajek import read_pajek
from topo.io.rows import BLANKS, likely_delimiter, rows
from topo.io.sources import Source, as_utf8, contents, naming, suffix_of
from topo.io.tables import read_table
from topo.io.xmlgraphs import read_xml
from topo.runtime import unguarded

_PARSERS: dict[str, Callable[[bytes], Listing]] = {
    "adjlist": read_adjacency_lists,
    "gml": read_gml,
    **dict.fromkeys(["graphml", "gexf"], lambda text: read_xml(text.decode())),
    "pajek": read_pajek,
    "mtx": read_market,
    **dict.fromkeys(["graph6", "sparse6", "digraph6"], read_graph6),
}


def read_graph(
    path: Source,
    *,
    directed: bool | None = None,
    reverse: bool = False,
    labels: Labels | None = None,
    format: str | None = None,
) -> Graph:
    """Read an edge list, CSV, adjacency matrix, GML, GraphML, GEXF, Pajek, Matrix Market or graph6.

    An edge from u to w means that u observes w. The vertices keep the file's order, labels and
    attributes. Labels are ints if every one is written as an int prints, and text otherwise.
    Whatever is cleaned or ignored gives a `GraphWarning`.

    Args:
        path: A file, which may be compressed; "-" for standard input; or an open file.
        directed: `False` makes every edge mutual, and `True` takes the edges as arcs. One of
            them is needed for an edge list that is not symmetric and does not state its direction.
        reverse: Turn the arrows round, for files in which they mean "informs".
        labels: For a file without labels, the names of its rows. For any other, all its labels
            in the order wanted, along with any isolated vertices that it leaves out.
        format: Where the contents leave it open: "edgelist", "adjlist", "matrix", "gml",
            "graphml", "gexf", "pajek", "mtx" or "graph6".

    Raises:
        ValueError: The file is malformed, truncated or ambiguous. The message names the file,
            the line and the cause.

    >>> import io
    >>> read_graph(io.StringIO("source,target\\nann,bo\\nbo,cy\\n"), directed=True).edges()
    [('ann', 'bo'), ('bo', 'cy')]
    """
    if directed not in (None, True, False):
        raise ValueError(f"directed must be True, False or None, not {directed!r}")
    if isinstance(labels, str | os.PathLike):
        raise ValueError("labels must be a sequence; read a file of them with topo.read_labels")
    format = None if format is None else checked_format(format)
    with naming(path) as name:
        listing = _parse(contents(path), suffix_of(name), format)
        if not len(listing.labels):
            raise ValueError("the file holds no vertices or edges")
        if labels is not None and listing.named:
            listing = _in_order(listing, list(labels))
        graph = _graph(listing, None if directed is None else bool(directed))
        if labels is not None:
            graph = graph.with_labels(labels)
    return graph.reverse() if reverse else graph


def read_labels(path: Source) -> list[Hashable]:
    """Read labels for `read_graph`: one on each line, or the first column of a CSV or TSV file.

    A first row such as `id` or `name` is a header, and so is a word above numbers.

    >>> import io
    >>> read_labels(io.StringIO("id\\n1001\\n1002\\n"))
    [1001, 1002]
    """
    with naming(path) as name:
        text, suffix = as_utf8(contents(path)), suffix_of(name)
        delimiter = likely_delimiter(text, suffix) if suffix in ("csv", "tsv") else BLANKS
        table = rows(text, "\t" if delimiter == BLANKS else delimiter, headed=True)
        texts = _label_column([list(map(unguarded, cells)) for _, cells in table] or [[""]])
        if not texts or not all(texts):
            raise ValueError("a label is empty" if texts else "the file holds no labels")
        return typed(texts)


def _label_column(table: list[list[str]]) -> list[str]:
    (first, *names), below = table[0], [cells[0] for cells in table[1:]]
    named = bool(names) and (is_column_name(names[0]) or names[0] in ("x", "0"))
    if not first and named and counts_rows(below):  # R and pandas number the rows
        return ["".join(cells[1:2]) for cells in table[1:]]
    kinds = {bool(INTEGER.fullmatch(text)) for text in below}
    stands_out = (
        kinds == {False} if first == "0" else kinds == {True} and not INTEGER.fullmatch(first)
    )
    return below if not first or is_column_name(first) or stands_out else [first, *below]


def _parse(data: bytes, suffix: str, format: str | None) -> Listing:
    if data.startswith(b"<?xml") and format in (None, "graphml", "gexf"):
        return read_xml(data)  # which names its own encoding
    text = as_utf8(data)
    if not text or text.isspace():
        return Listing([], [], [], None)
    if format in (None, "edgelist", "csv", "tsv", "matrix"):
        recognised = recognise(text[:4096], suffix if format is None else "csv")
        format = format or recognised
    return _PARSERS[format](text) if format in _PARSERS else read_table(text, suffix, format)


def _graph(listing: Listing, directed: bool | None) -> Graph:
    tails, heads = np.asarray(listing.tails), np.asarray(listing.heads)
    stated = listing.mutual
    if stated is None and directed is None:
        stated = listing.default_mutual
    mutual = np.asarray(False if stated is None else stated, bool)
    if directed and mutual.all() and len(tails):
        warn("the file says that its edges are undirected, so they stay mutual")
    if directed is not False and mutual.any() and not mutual.all():
        warn("the file mixes arcs and undirected edges; each of the latter counts as two arcs")
        back = mutual & (tails != heads)
        tails, heads = np.concatenate([tails, heads[back]]), np.concatenate([heads, tails[back]])
    graph = Graph.from_edges(
        len(listing.labels),
        tails,
        heads,
        mutual=directed is False or bool(mutual.all()),
        labels=listing.labels,
        attributes=listing.attributes,
    )
    if directed is None and stated is None and graph.directed:
        raise ValueError(
            "the file does not say whether its edges are directed, and some have no reverse; "
            "pass --directed or --undirected (in Python, directed=True or directed=False)"
        )
    if directed is None and listing.matrix and graph.directed:
        warn("the matrix is asymmetric, so it is directed: A[i, j] means that i observes j")
    return graph


def _in_order(listing: Listing, labels: list[Hashable]) -> Listing:
    """Renumber the vertices as `labels` has them. A file cannot tell 7 from "7", so nor do we."""
    place = {str(label): k for k, label in enumerate(labels)}
    try:
        places = np.array([place[str(label)] for label in listing.labels], np.int32)
    except KeyError as error:
        raise ValueError(f"the vertex {error} is not among the labels given") from None
    old = dict(zip(places.tolist(), range(len(places)), strict=True))
    attributes = {
        name: [values[old[k]] if k in old else None for k in range(len(labels))]
        for name, values in listing.attributes.items()
    }
    tails, heads = (places[np.asarray(ends, np.intp)] for ends in (listing.tails, listing.heads))
    return replace(listing, labels=labels, tails=tails, heads=heads, attributes=attributes)
