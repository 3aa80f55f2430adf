"""graph6, digraph6 and sparse6: nauty's formats, with one graph on each line."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from topo.convert import as_graph
from topo.errors import TooLarge
from topo.graph import Graph
from topo.io.sources import Source, naming, opened
from topo.runtime.arrays import Array
from topo.tables.listings import Listing, claimed_size
from topo.tables.table import Fault

MAX_GRAPH6_VERTICES = 30_000

_BATCH_BYTES = 1 << 16
_HEADER = re.compile(rb"\A(\xef\xbb\xbf)?(>>(graph6|digraph6|sparse6)<<)?")
_ALPHABET = bytes(range(63, 127))
_SIZE = re.compile(rb"[&:]?(?:~~(.{6})|~([^~].{2})|([^~]))")


def to_graph6(graph: Any) -> str:
    """Return the graph as graph6, or as digraph6 if some edge is one-way. Labels are not kept.

    >>> to_graph6(Graph.from_edges(4, [0, 1, 2], [1, 2, 3], mutual=True))
    'Ch'
    """
    graph = as_graph(graph)
    n = graph.n
    if n > MAX_GRAPH6_VERTICES:
        raise TooLarge(
            f"graph6 grows with n², so it is written for at most {MAX_GRAPH6_VERTICES:,} "
            f"vertices, not {n:,}; write an edge list"
        )
    tails, heads = (ends.astype(np.int64) for ends in graph.edge_numbers())
    places = tails * n + heads if graph.directed else heads * (heads - 1) // 2 + tails
    body = np.full(_body_length(n, graph.directed), 63, np.uint8)
    np.add.at(body, places // 6, (32 >> places % 6).astype(np.uint8))
    size = [n] if n < 63 else [63, n >> 12, n >> 6 & 63, n & 63]
    start = bytes(63 + digit for digit in size)
    return ("&" if graph.directed else "") + (start + body.tobytes()).decode()


def from_graph6(text: str | bytes) -> Graph:
    """Return the graph on 0 to n − 1 that one line of graph6, digraph6 or sparse6 describes.

    >>> from_graph6("&BP_").edges()
    [(0, 1), (1, 2), (2, 0)]
    """
    if not isinstance(text, str | bytes):
        raise ValueError(f"graph6 is text, not a {type(text).__name__}")
    line = _bare(text)
    return _decode(_checked_start(line, 1), [line])[0]


def graph6_stream(source: Source) -> Iterator[Graph]:
    """Yield each graph of a graph6, digraph6 or sparse6 stream, such as the output of `geng`."""
    with naming(source), opened(source) as stream:
        done = 0
        while batch := stream.readlines(_BATCH_BYTES):
            lines = [(line, done + k) for k, raw in enumerate(batch, 1) if (line := _bare(raw))]
            for start, alike in groupby(lines, lambda entry: _checked_start(*entry)):
                yield from _decode(start, [line for line, _ in alike])
            done += len(batch)


def read_graph6(text: bytes) -> Listing:
    """Parse a file that should hold a single graph."""
    found = [(line, k) for k, raw in enumerate(text.splitlines(), 1) if (line := _bare(raw))]
    starts = [_checked_start(*entry) for entry in found]
    if len(found) != 1:
        raise ValueError(
            f"the file holds {len(found):,} graphs; choose one, or read all with topo.read_graphs"
        )
    graph = _decode(starts[0], [found[0][0]])[0]
    return Listing(range(graph.n), *graph.edge_numbers(), not graph.directed, named=False)


def _bare(text: str | bytes) -> bytes:
    line = (text.encode() if isinstance(text, str) else text).strip()
    return _HEADER.sub(b"", line) if line.startswith((b">", b"\xef")) else line


def _checked_start(line: bytes, number: int) -> bytes:
    """Check a line, and return the part that gives its format and size."""
    if stray := line[line.startswith((b"&", b":")) :].translate(None, _ALPHABET):
        raise Fault(f"the character {chr(stray[0])!r} is outside the graph6 range, ? to ~", number)
    if not (size := _SIZE.match(line)):
        raise Fault("too few bytes to give the number of vertices", number)
    n, found = claimed_size(_order(size)), len(line) - size.end()
    if not line.startswith(b":") and found != (needed := _body_length(n, line.startswith(b"&"))):
        amount = "few" if found < needed else "many"
        raise Fault(f"too {amount} bytes for {n:,} vertices: {found:,} and not {needed:,}", number)
    return size[0]


def _order(size: Any) -> int:
    n = 0
    for digit in size[size.lastindex]:
        n = n * 64 + digit - 63
    return n


def _body_length(n: int, directed: bool) -> int:
    return ((n * n if directed else n * (n - 1) // 2) + 5) // 6


def _decode(start: bytes, lines: list[bytes]) -> list[Graph]:
    """Decode lines of one format and size as a single disjoint union, and then cut it up."""
    n, directed = _order(_SIZE.match(start)), start.startswith(b"&")
    bodies = [line[len(start) :] for line in lines]
    if start.startswith(b":"):
        return [_sparse6(n, body) for body in bodies]
    digits = np.frombuffer(b"".join(bodies), np.uint8)
    used = np.flatnonzero(digits != 63)
    row, bit = np.nonzero(_bits(digits[used]))
    which, places = np.divmod(used[row] * 6 + bit, 6 * len(bodies[0]) or 1)
    if directed:
        tails, heads = np.divmod(places, n or 1)
    else:
        columns = np.cumsum(np.arange(n + 1))
        heads = np.searchsorted(columns, places, side="right")
        tails = places - columns[heads - 1]
    real = np.maximum(tails, heads) < n  # the rest is padding
    tails, heads = (tails + which * n)[real], (heads + which * n)[real]
    union = Graph.from_edges(n * len(lines), tails, heads, mutual=not directed)
    rows = union.indptr[np.arange(len(lines))[:, None] * n + np.arange(n + 1)]
    indices, known = union.indices % (n or 1), None if directed else False
    return [
        Graph(indptr, indices[first:last], directed=known)
        for indptr, (first, last) in zip(rows - rows[:, :1], rows[:, [0, n]].tolist(), strict=True)
    ]


def _bits(digits: Array) -> Array:
    return np.unpackbits((digits - 63)[:, None], axis=1)[:, 2:]


def _sparse6(n: int, body: bytes) -> Graph:
    """Each record (b, x) adds b to the current vertex v, then jumps to x > v or joins x to v."""
    width = max(n - 1, 1).bit_length() + 1
    bits = _bits(np.frombuffer(body, np.uint8)).ravel()
    records = bits[: len(bits) // width * width].reshape(-1, width)
    steps = np.cumsum(records[:, 0], dtype=np.int64)
    others = records[:, 1:] @ (1 << np.arange(width - 1)[::-1])
    current = steps + np.maximum.accumulate(np.concatenate([[0], others - steps]))[:-1]
    edges = (others <= current) & (current < n)
    return Graph.from_edges(n, others[edges], current[edges], mutual=True)
