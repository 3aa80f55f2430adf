"""From a file to graphs: choose the parser, and turn what it lists into a `Graph`."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, overload

from topo.convert import check_direction
from topo.graph import Graph, Labels
from topo.io.binary import excel_sheets, matlab_parts, read_frame
from topo.io.delimited import read_delimited
from topo.io.formats import binary_format, checked_format, recognise
from topo.io.gml import read_gml
from topo.io.graph6 import graph6_stream, read_graph6
from topo.io.market import read_market
from topo.io.pajek import pajek_parts
from topo.io.parts import Part, read_parts
from topo.io.sources import Source, as_utf8, contents, naming, suffix_of
from topo.io.ucinet import ucinet_parts
from topo.io.xmlgraphs import read_xml
from topo.matrices import frame_listings
from topo.tables.layout import Layout
from topo.tables.listings import Listing, Listings, build_graph

__all__ = ["Layout", "Network", "read_graph", "read_graphs", "read_networks"]

_ONE_NETWORK: dict[str, Callable[[bytes], Listing]] = {
    "gml": read_gml,
    **dict.fromkeys(["graphml", "gexf"], lambda text: read_xml(text.decode())),
    **dict.fromkeys(["graph6", "sparse6", "digraph6"], read_graph6),
}
_TABLES = (None, "edgelist", "csv", "tsv", "adjlist", "matrix")


class Network(NamedTuple):
    """A graph, and a few words on how its file was read: which columns, or which numbering."""

    graph: Graph
    remark: str


def read_graph(
    path: Source,
    *,
    directed: bool | None = None,
    reverse: bool = False,
    labels: Labels | None = None,
    format: str | None = None,
    columns: Any = None,
    where: Mapping[Any, Any] | None = None,
    missing: Any = None,
    isolates: bool = False,
    header: bool | None = None,
    skip: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> Graph:
    """Read a table of edges, a survey, an adjacency matrix or a file in a graph format.

    An edge from u to w means that u observes w. The vertices keep the file's order, labels and
    attributes. Whatever is cleaned or ignored gives a `GraphWarning`.

    Args:
        path: A file, which may be compressed; "-" for standard input; or an open file.
        directed: `False` makes every edge mutual, and `True` takes the edges as arcs. One of
            them is needed for an edge list that is not symmetric and does not state its direction.
        reverse: Turn the arrows round, for files in which they mean "informs".
        labels: For a file without labels, the names of its rows. For any other, all its labels
            in the order wanted, along with any isolated vertices that it leaves out.
        format: Where the contents leave it open: "edgelist", "adjlist", "matrix", "gml",
            "graphml", "gexf", "pajek", "dl", "mtx" or "graph6".
        columns: `(source, target)`, by name or by position from 0. `target` may be a list, as in
            a survey with one column for each nomination.
        where: Maps a column to a value, a list of values or a predicate. Rows that fail give no
            edge. It also selects a "network", "relation", "sheet" or "variable" of a file that
            has several, and the entries of a matrix by their "value".
        missing: Further codes that mean "nobody", such as -99.
        isolates: Keep the ids that appear only in rows that fail `where`.
        header: Whether the first row names the columns.
        skip: How many lines of titles come before the table.
        delimiter: The character between cells. A space stands for any run of blanks.
        encoding: That of a file that is neither UTF-8 nor UTF-16 with a byte-order mark.

    Raises:
        ValueError: The file is malformed, truncated or ambiguous. The message names the file,
            the cause and the option that settles it.

    >>> import io
    >>> read_graph(io.StringIO("source,target\\nann,bo\\nbo,cy\\n"), directed=True).edges()
    [('ann', 'bo'), ('bo', 'cy')]
    """
    layout = Layout(columns, where, missing, isolates, None, header, skip, delimiter, encoding)
    return read_networks(path, layout, directed, reverse, labels, format)[None].graph


@overload
def read_graphs(source: Source) -> Iterator[Graph]: ...
@overload
def read_graphs(source: Source, *, by: Hashable, **options: Any) -> dict[Hashable, Graph]: ...
def read_graphs(
    source: Source, *, by: Hashable = None, **options: Any
) -> Iterator[Graph] | dict[Hashable, Graph]:
    """Read a file of many graphs: a dict with one for each value of `by`, or a stream of graph6.

    Args:
        source: A path (the file may be compressed), "-" for standard input, or an open file.
        by: A table's column, or else "network", "relation", "sheet" or "variable". Without it,
            the result is an iterator over graph6, digraph6 or sparse6, such as `geng` writes.
        **options: With `by`, those of `read_graph`.

    >>> import io
    >>> [graph.m for graph in read_graphs(io.StringIO("Ch\\nC~\\n"))]
    [3, 6]
    >>> table = io.StringIO("village,ego,alter\\nA,1,2\\nB,1,2\\nB,2,3\\n")
    >>> read_graphs(table, by="village", directed=True)
    {'A': <Graph: 2 vertices, 1 arc>, 'B': <Graph: 3 vertices, 2 arcs>}
    """
    if by is None:
        if options:
            raise ValueError("say which column tells the networks apart, as in by='village'")
        return graph6_stream(source)
    how = {x: options.pop(x) for x in ("directed", "reverse", "labels", "format") if x in options}
    networks = read_networks(source, Layout(by=by, **options), **how)
    return {name: network.graph for name, network in networks.items()}


def read_networks(
    path: Source,
    layout: Layout,
    directed: bool | None = None,
    reverse: bool = False,
    labels: Labels | None = None,
    format: str | None = None,
) -> dict[Hashable, Network]:
    """Return a network for each value of `layout.by`, or else the only one, under `None`."""
    check_direction(directed)
    if isinstance(labels, str | os.PathLike):
        raise ValueError("labels must be a sequence; read a file of them with topo.read_labels")
    format = None if format is None else checked_format(format)
    with naming(path) as name:
        listings = _parse(contents(path, layout.encoding), suffix_of(name), format, layout)
        if not any(len(listing.labels) for listing in listings.values()):
            raise ValueError("the file holds no vertices or edges")
        networks = {}
        for key, listing in listings.items():
            graph = build_graph(listing, directed, labels)
            numbered = not listing.named and labels is None and graph.n
            remark = f"no labels, so numbered from {listing.labels[0]}" if numbered else ""
            remark = str(listing.layout or remark)
            networks[key] = Network(graph.reverse() if reverse else graph, remark)
    return networks


def _parse(data: bytes, suffix: str, format: str | None, layout: Layout) -> Listings:
    binary = binary_format(data)
    if binary == "excel":
        layout = replace(layout, delimiter=",")
        read = {x: partial(read_delimited, y, "csv", format) for x, y in excel_sheets(data).items()}
        return read_parts([Part({"sheet": (name,)}, read[name]) for name in read], layout)
    if binary == "matlab":
        return read_parts(matlab_parts(data), layout)
    if binary:
        return frame_listings(read_frame(data, binary), layout)
    if data.startswith(b"<?xml") and format in (None, "graphml", "gexf") and not layout.encoding:
        layout.allow("XML")
        return {None: read_xml(data)}  # which names its own encoding
    text = as_utf8(data, layout.encoding)
    if not text or text.isspace():
        return {}
    if format in _TABLES:
        recognised = recognise(text[:4096], suffix if format is None else "csv")
        format = format or recognised
    if format in _TABLES:
        return read_delimited(text, suffix, format, layout)
    if format in ("pajek", "dl"):
        return read_parts(pajek_parts(text) if format == "pajek" else ucinet_parts(text), layout)
    if format == "mtx":
        return {None: read_market(text, layout)}
    if format not in _ONE_NETWORK:
        raise ValueError(f"this is no {format} file, or it is damaged")
    layout.allow(f"a {format} file", "encoding")
    return {None: _ONE_NETWORK[format](text)}
