"""Large edge lists in which every row has the same shape, which pyarrow reads on all cores."""

import re
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from topo.io.edgelists import MUTUAL, Columns, Ends
from topo.io.listings import typed
from topo.io.rows import BLANKS
from topo.io.sources import lines
from topo.runtime import parallel_map, unguarded

_PLAIN_CELL = re.compile(r' *(?:"([^"]+)"|([^\s"#%](?:[^"]*[^\s"])?)) *')


def scan_regular(text: bytes, columns: Columns, first_line: int) -> Ends | None:
    """Give what `edgelists.scan` would, or `None` if some row needs its closer look."""
    table = _table(text, columns, first_line)
    if table is None and columns.delimiter == BLANKS and b'"' not in text:
        table = _table(_single_spaced(text), columns, first_line)
    if table is None:
        return None
    tails, heads = table[str(columns.header.source)], table[str(columns.header.target)]
    lone = _to_numpy(pc.binary_length(heads), np.int32) == 0
    if lone.any():
        if columns.doubt or columns.delimiter == BLANKS:
            return None
        heads = pc.if_else(pc.equal(pc.binary_length(heads), 0), tails, heads)
    found = _numbered_integers(tails, heads) or _numbered_texts(tails, heads, columns)
    if found is None:
        return None
    labels, numbers = found
    edges = ~lone if lone.any() else slice(None)
    mutual = None
    if columns.kind is not None:
        kinds, codes = _distinct(table[str(columns.kind)])
        answers = np.array([MUTUAL.get(kind.strip('" ').lower(), -1) for kind in kinds])
        if (answers[codes[edges]] < 0).any():
            return None
        mutual = (answers == 1)[codes[edges]]
    return Ends(labels, numbers[0][edges], numbers[1][edges], mutual, int(lone.sum()))


def _table(text: bytes, columns: Columns, first_line: int) -> Any:
    """Read the needed columns as raw text, quotes and all."""
    above = [line for _, line in islice(lines(text), first_line)]
    first, delimiter = above.pop().rstrip("\r\n"), columns.delimiter
    if delimiter == BLANKS and (first.split() != first.rstrip(" ").split(" ") or b"\t" in text):
        return None
    names = [str(k) for k in range(first.count(delimiter) + 1)]
    needed = [columns.header.source, columns.header.target, columns.kind]
    spare = names[columns.width :]
    wanted = [str(k) for k in needed if k is not None] + spare
    if len(names) < columns.width or (delimiter == BLANKS and len(names) > 2 and b"  " in text):
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[len("".join(above).encode()) :]),
            csv.ReadOptions(column_names=names, block_size=1 << 20),
            csv.ParseOptions(delimiter=delimiter, quote_char=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                check_utf8=False,
            ),
        )
    except pa.ArrowException:
        return None
    return None if any(pc.max(pc.binary_length(table[k])).as_py() for k in spare) else table


def _single_spaced(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _numbered_integers(tails: Any, heads: Any) -> tuple[Any, NDArray[np.int32]] | None:
    """Number small natural numbers by first appearance, with a table in place of hashing."""
    count = len(tails)
    try:
        pieces = parallel_map(_naturals, [*tails.chunks, *heads.chunks])
    except ValueError:
        return None
    size = max(int(piece.max(initial=0)) for piece in pieces) + 1
    if size > 4 * count + 1_000_000:
        return None
    values = np.concatenate(pieces).reshape(2, count)

    def first_places(side: int) -> NDArray[np.int32]:
        places = np.full(size, 2 * count, np.int32)
        np.minimum.at(places, values[side], np.arange(side, 2 * count, 2, dtype=np.int32))
        return places

    first = np.minimum(*parallel_map(first_places, range(2)))
    labels = np.flatnonzero(first < 2 * count)
    labels = labels[np.argsort(first[labels])]
    number = np.empty(size, np.int32)
    number[labels] = np.arange(len(labels))
    parallel_map(lambda side: number.take(side, out=side, mode="clip"), values)
    return labels, values


def _naturals(cells: Any) -> NDArray[np.int32]:
    """Convert cells that are exactly how a natural number prints, unlike 007, +7 and 0x7."""
    values = _to_numpy(pc.cast(cells, pa.int32()), np.int32)
    starts = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]
    if len(cells):
        leading = np.frombuffer(cells.buffers()[2], np.uint8).take(starts[:-1])
        odd = np.flatnonzero(leading <= ord("0"))
        if (starts[odd + 1] - starts[odd] != 1).any():
            raise ValueError("not plain")
    return values


def _numbered_texts(tails: Any, heads: Any, columns: Columns) -> tuple[Any, Any] | None:
    cells, codes = _distinct(pa.chunked_array([*tails.chunks, *heads.chunks]))
    matches = [_PLAIN_CELL.fullmatch(cell) for cell in cells]
    texts = [unguarded(match[1] or match[2]) for match in matches if match]
    if len(texts) < len(cells) or not set(columns.header.names).isdisjoint(texts):
        return None
    first = np.full(len(cells), len(codes))
    np.minimum.at(first, codes.reshape(2, -1).T.ravel(), np.arange(len(codes)))
    order = np.argsort(first)
    number: dict[str, int] = {}  # "a" and a are one vertex
    renumber = np.empty(len(cells), np.int32)
    renumber[order] = [number.setdefault(texts[k], len(number)) for k in order.tolist()]
    return typed(list(number)), renumber[codes].reshape(2, -1)


def _distinct(column: Any) -> tuple[list[str], NDArray[np.int32]]:
    encoded = column.dictionary_encode()
    codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks])
    return encoded.chunks[-1].dictionary.to_pylist(), _to_numpy(codes, np.int32)


def _to_numpy(values: Any, dtype: type) -> NDArray[Any]:
    # pyarrow's own to_numpy imports pandas, which takes longer than reading most files.
    if isinstance(values, pa.ChunkedArray):
        return np.concatenate([_to_numpy(chunk, dtype) for chunk in values.chunks])
    return np.frombuffer(values.buffers()[1] or b"", dtype)[values.offset :][: len(values)]
