"""Write a graph as GraphML, an edge list, CSV or graph6."""

import csv
import numbers
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from xopen import xopen

from topo.convert import as_graph
from topo.graph import Graph
from topo.io.banners import OURS
from topo.io.formats import checked_format, format_named
from topo.io.graph6 import to_graph6
from topo.io.sources import suffix_of
from topo.runtime import chunks, replacing, unguarded, write_csv

_ROWS_AT_ONCE = 1 << 18
_NEEDS_QUOTES = re.compile(r'[\s"{]|\A[#%]')
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graph(graph: Any, path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Write a graph, replacing the file whole or not at all.

    GraphML keeps the vertex attributes (see `Graph.with_attributes`) and opens in Gephi. Edge
    lists keep labels, direction and isolated vertices. graph6 keeps only the shape.

    Args:
        graph: Any finite graph.
        path: The file, or "-" for standard output. A last suffix .gz, .bz2, .xz or .zst packs it.
        format: "graphml", "edgelist", "csv", "tsv" or "graph6" (digraph6 if the graph needs it).
            By default the suffix decides: .graphml, .txt or .edges, .csv, .tsv, .g6 or .d6.

    >>> write_graph(Graph.from_edges(4, [0, 1, 2], [1, 2, 3], mutual=True), "-", format="graph6")
    Ch
    """
    chosen = format_to_write(path, format)
    graph, write = as_graph(graph), _WRITERS[chosen]
    if path == "-":
        return write(graph, sys.stdout)
    with (
        replacing(path) as scratch,
        xopen(scratch, "wt", threads=0, encoding="utf-8", newline="") as file,
    ):
        write(graph, file)


def format_to_write(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Return the format that `write_graph` would use, or raise its error."""
    chosen = format_named(suffix_of(os.fspath(path))) if format is None else checked_format(format)
    if not chosen or chosen not in _WRITERS or Path(path).suffix == ".zip":
        raise ValueError(
            f"cannot write {format or path}: name a .graphml, .txt, .csv, .tsv or .g6 file, or "
            f"pass one of the formats {', '.join(_WRITERS)}"
        )
    return chosen


def _texts(graph: Graph) -> list[str]:
    """Return the labels as they print, provided that a reader could tell them apart."""
    texts = list(map(str, graph.labels))
    if len(set(texts)) < graph.n:
        repeated = Counter(texts).most_common(1)[0][0]
        raise ValueError(f"two labels would both be written as {repeated!r}")
    return texts


def _cell_texts(graph: Graph) -> list[str]:
    texts = _texts(graph)
    if "" in texts or "\0" in "".join(texts):
        raise ValueError("an edge list cannot hold an empty label or one with a null character")
    return texts


def _edge_lines(graph: Graph, starts: Sequence[str], ends: Sequence[str]) -> Iterator[str]:
    """Yield the edges in large pieces, each edge as its tail's start and its head's end."""
    tails, heads = graph.edge_numbers()
    parts = np.array([*starts, *ends], object)
    for first, last in chunks(len(tails), _ROWS_AT_ONCE):
        pairs = np.column_stack([tails[first:last], heads[first:last] + graph.n])
        yield "".join(parts[pairs.ravel()].tolist())


def _isolated(graph: Graph) -> list[int]:
    observers = np.bincount(graph.indices, minlength=graph.n)
    return list(np.flatnonzero(graph.degrees + observers == 0).tolist())


def _write_edge_list(graph: Graph, file: TextIO) -> None:
    """SNAP's layout, which networkx and igraph users already read."""
    texts = [
        '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text
        for text in (f"'{t}" if unguarded(t) != t else t for t in _cell_texts(graph))
    ]
    file.write(f"# {'Directed' if graph.directed else 'Undirected'} graph: {OURS}\n")
    file.write(f"# Nodes: {graph.n} Edges: {graph.m}\n")
    file.writelines(_edge_lines(graph, [f"{t}\t" for t in texts], [f"{t}\n" for t in texts]))
    file.writelines(f"{texts[vertex]}\t\n" for vertex in _isolated(graph))


def _write_table(graph: Graph, file: TextIO, delimiter: str) -> None:
    """Gephi's edge table. A row with no target is an isolated vertex."""
    import pandas

    texts = np.array([*_cell_texts(graph), ""], object)
    (tails, heads), lone = graph.edge_numbers(), np.array(_isolated(graph), np.int32)
    table = {
        "Source": texts[np.concatenate([tails, lone])],
        "Target": texts[np.concatenate([heads, np.full_like(lone, -1)])],
        "Type": "Directed" if graph.directed else "Undirected",
    }
    quoting = csv.QUOTE_ALL if any(map(_NEEDS_QUOTES.search, texts)) else csv.QUOTE_MINIMAL
    write_csv(pandas.DataFrame(table, dtype=object), file, sep=delimiter, quoting=quoting)


def _write_graphml(graph: Graph, file: TextIO) -> None:
    ids = [quoteattr(_xml(text)) for text in _texts(graph)]
    columns = [_graphml_column(values) for values in graph.attributes.values()]
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for k, (name, (kind, _)) in enumerate(zip(graph.attributes, columns, strict=True)):
        title = quoteattr(_xml(str(name)))
        file.write(f'<key id="d{k}" for="node" attr.name={title} attr.type="{kind}"/>\n')
    file.write(f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n')
    for vertex, key in enumerate(ids):
        cells = ((k, texts[vertex]) for k, (_, texts) in enumerate(columns))
        data = "".join(f'<data key="d{k}">{text}</data>' for k, text in cells if text is not None)
        file.write(f"<node id={key}>{data}</node>\n")
    starts, ends = [f"<edge source={key}" for key in ids], [f" target={key}/>\n" for key in ids]
    file.writelines(_edge_lines(graph, starts, ends))
    file.write("</graph>\n</graphml>\n")


def _graphml_column(column: Sequence[Any]) -> tuple[str, list[str | None]]:
    """Return an attribute's type and its values as text. A missing value or NaN is left out."""
    values = [None if isinstance(x, float | np.floating) and np.isnan(x) else x for x in column]
    given = [x for x in values if x is not None]
    spell: Callable[[Any], str]
    if all(isinstance(x, bool | np.bool_) for x in given):
        kind, spell = "boolean", lambda x: "true" if x else "false"
    elif all(isinstance(x, numbers.Integral) and abs(int(x)) < 2**63 for x in given):
        kind, spell = "long", lambda x: str(int(x))
    elif all(isinstance(x, numbers.Real) for x in given) and not all(type(x) is int for x in given):
        kind, spell = "double", lambda x: repr(float(x)).replace("inf", "Infinity")
    else:
        kind, spell = "string", lambda x: escape(_xml(str(x)), {"\r": "&#13;"})
    return kind, [None if x is None else spell(x) for x in values]


def _xml(text: str) -> str:
    if _NOT_XML.search(text):
        raise ValueError(f"XML cannot hold the control character in {text!r}")
    return text


_WRITERS: dict[str, Callable[[Graph, TextIO], None]] = {
    "graphml": _write_graphml,
    "edgelist": _write_edge_list,
    "csv": lambda graph, file: _write_table(graph, file, ","),
    "tsv": lambda graph, file: _write_table(graph, file, "\t"),
    **dict.fromkeys(["graph6", "digraph6"], lambda graph, file: print(to_graph6(graph), file=file)),
}
