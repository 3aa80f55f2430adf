"""Large delimited files, through pyarrow. They give the cells that `Text.rows` would."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from topo.runtime import chunks, cores, kernel, parallel_map
from topo.runtime.arrays import Array, Floats, Int32s
from topo.tables.cells import INTEGER, is_word
from topo.tables.layout import BLANKS
from topo.tables.rows import Row, Text, lines
from topo.tables.table import Column, objects, renumbered

_BLOCK = 1 << 18  # bytes
_SPACE, _QUOTE, _PLUS, _MINUS, _POINT, _ZERO = np.frombuffer(b' "+-.0', np.uint8)


class ArrowColumn(Column):
    """A column of integers or of text, which is converted only when it is asked for."""

    def at(self, rows: Sequence[int]) -> list[Any]:
        found: list[Any] = []
        first = 0
        for chunk in self.cells.chunks:  # one `take` would first join them all
            own = (
                np.array(rows[len(found) : bisect_left(rows, first + len(chunk))], np.int64) - first
            )
            if len(own):
                places = pa.Array.from_buffers(pa.int64(), len(own), [None, pa.py_buffer(own)])
                found += chunk.take(places).cast(pa.string()).to_pylist()
            first += len(chunk)
        return found

    @cached_property
    def coded(self) -> tuple[Array, Int32s]:
        values, codes = _encoded(self)
        found = objects(values.to_pylist()) if values.type == "string" else _to_numpy([values], 0)
        return found, codes

    def coded_with(self, others: Sequence[Column]) -> tuple[Array, list[Int32s]]:
        if not all(isinstance(x, ArrowColumn) and x.cells.type == self.cells.type for x in others):
            return super().coded_with(others)
        coded = parallel_map(_encoded, [self, *others])
        cells, places = ArrowColumn(pa.chunked_array([values for values, _ in coded])).coded
        return cells, renumbered(coded, places)

    @cached_property
    def numbers(self) -> Floats:
        if self.cells.type != "string" and not self.has_gaps:
            return _to_numpy(self.cells.chunks, 0)
        with suppress(ValueError):
            return _to_numpy(self.cells.chunks, np.nan, "float64")
        return super().numbers

    def naturals(self, bound: int) -> Int32s | None:
        extremes = pc.min_max(self.cells).as_py() if self.cells.type == "int32" else {"min": -1}
        fits = (extremes["min"] or 0) >= 0 and (extremes["max"] or 0) < bound
        return _to_numpy(self.cells.chunks, -1) if fits else None

    @property
    def has_gaps(self) -> bool:
        return bool(self.cells.null_count)


def _encoded(column: Column) -> tuple[Any, Int32s]:
    """Return `coded`, with the distinct cells still in pyarrow's array."""
    parts = column.cells.dictionary_encode().chunks
    values = parts[-1].dictionary if parts else pa.array([], column.cells.type)
    return values, _to_numpy([part.indices for part in parts], -1, "int32")


def regular_columns(text: Text, header: Row, blank_na: bool) -> list[ArrowColumn] | None:
    """Return the columns below the header, or `None` if some row needs a closer look."""
    (after, names), data, blanks = header, text.data, text.delimiter == BLANKS
    if not (top := list(islice(text.rows(after, bool(names), blank_na=blank_na), 100))):
        return None
    start = sum(len(line.encode()) for _, line in islice(lines(data), top[0][0] - 1))
    marks = _marks(data, start)
    if marks & {"#", "%"}:
        data, start = re.sub(rb"\n[#%] [^\r\n]*", b"", data[start:]), 0
        if re.search(rb"\s[#%]", data):
            return None
    trusted = not (text.verbatim and '"' in marks)  # pyarrow would take "7 " for 7
    kinds = [[trusted and (not x or bool(INTEGER.fullmatch(x))) for x in row] for _, row in top]
    delimiter = (" " if " " in marks else "\t") if blanks else text.delimiter
    cut = partial(_cut, kinds=kinds, quoted='"' in marks, blank_na=blank_na)
    columns = None if blanks and marks >= {" ", "\t"} else cut(data, start, delimiter)
    if blanks and (columns is None or any(column.null_count for column in columns)):
        columns = None if '"' in marks else cut(_squeezed(data[start:]), 0, " ")
    if not columns or (names and len(columns) > len(names)):
        return None
    texts = {k: column for k, column in enumerate(columns) if column.type == "string"}
    could_repeat = names and all(k in texts or not is_word(names[k]) for k in range(len(columns)))
    if could_repeat and texts and data.find(text.line(after).strip().encode(), start) >= 0:
        return None  # a repeated header
    if '"' in marks:  # pyarrow does not say which cells had quotes, and only the others lose blanks
        odd = (pc.match_substring_regex(x, r'^[\s\pZ]|[\s\pZ]$|["\r\n]') for x in texts.values())
        if any(pc.any(found).as_py() for found in odd) or data.count(b'"', start) % 2:
            return None
    elif texts and (marks & {" ", "\t"} - {delimiter} or not data.isascii()):
        for k, column in texts.items():
            trimmed = pc.utf8_trim_whitespace(column)
            columns[k] = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
    return list(map(ArrowColumn, _filled(columns)))


def _cut(
    data: bytes, start: int, delimiter: str, kinds: list[list[bool]], quoted: bool, blank_na: bool
) -> list[Any] | None:
    """Read as integers the columns whose first rows are; failing that two of them, or none."""
    width = data[start : start + (1 << 16)].splitlines()[0].count(ord(delimiter)) + 1
    whole = [k for k in range(width) if all(row[k : k + 1] != [False] for row in kinds)]
    whole = whole if whole and not _has_padded_number(data, start, ord(delimiter)) else []
    attempts = [(ks, kind) for ks in (whole, whole[:2], []) for kind in ("int32", "int64")]
    schemas = (tuple(kind if k in ks else "string" for k in range(width)) for ks, kind in attempts)
    for schema in dict.fromkeys(schemas):
        with suppress(ValueError):
            table = csv.read_csv(
                pa.py_buffer(data)[start:],
                csv.ReadOptions(autogenerate_column_names=True, use_threads=cores() > 1),
                csv.ParseOptions(delimiter=delimiter, quote_char=quoted and '"'),
                csv.ConvertOptions(
                    column_types={f"f{k}": kind for k, kind in enumerate(schema)},
                    null_values=["", "NA", "."] if blank_na else [""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=not blank_na,
                    check_utf8=False,
                ),
            )
            return _filled(table.columns) if table.num_columns <= width else None
    return None


def _filled(columns: list[Any]) -> list[Any]:
    """Drop the empty columns that delimiters at the ends of lines make."""
    return columns[: max((k for k, x in enumerate(columns, 1) if x.null_count < len(x)), default=0)]


def _marks(data: bytes, start: int) -> set[str]:
    """Return the blanks, quotes and comment signs that occur. Each block is searched in cache."""
    found: set[str] = set()
    for first in range(start, len(data), _BLOCK):
        absent = set(' \t"#%') - found
        found |= {mark for mark in absent if data.find(ord(mark), first, first + _BLOCK) >= 0}
    return found


def _has_padded_number(data: bytes, start: int, delimiter: int) -> bool:
    """Look for a cell such as 007, +7 or 0x7, which pyarrow would take for the integer 7."""
    codes = np.frombuffer(data, np.uint8)[start:]
    blocks = [codes[first : last + 3] for first, last in chunks(len(codes), 16 * _BLOCK)]
    for edge in (b"\n\n" + codes[:3].tobytes(), codes[-3:].tobytes() + b"\n"):
        blocks.append(np.frombuffer(edge, np.uint8))
    return any(parallel_map(lambda block: _find_padded(block, np.uint8(delimiter)), blocks))


@kernel(borrows=True)
def _find_padded(codes: Array, delimiter: np.uint8) -> bool:
    """Test each byte with the two before it and the one after. No branch keeps it from SIMD."""
    found = False
    for k in range(len(codes) - 3):
        earlier, before, byte, after = codes[k], codes[k + 1], codes[k + 2], codes[k + 3]
        prefix = (before == _SPACE) | (before == _QUOTE) | (before == _MINUS)
        opened = (earlier <= _SPACE) | (earlier == delimiter) | (earlier == _QUOTE)
        first = (before < _SPACE) | (before == delimiter) | (prefix & opened)
        more = ((after >= _ZERO) & (after != delimiter)) | ((before == _MINUS) & (after != _POINT))
        found |= first & ((byte == _PLUS) | ((byte == _ZERO) & more))
    return found


def _squeezed(data: bytes) -> bytes:
    """Leave one space between cells, and none at either end of a line."""
    codes = np.frombuffer(data.replace(b"\t", b" ") + b"\n", np.uint8)
    kept: bytes = codes[np.append((codes[:-1] != 32) | (codes[1:] > 32), True)].tobytes()
    return kept.replace(b"\n ", b"\n").replace(b"\r ", b"\r").lstrip()


def _to_numpy(parts: Sequence[Any], empty: float, kind: str | None = None) -> Array:
    """pyarrow's own `to_numpy` imports pandas, which takes longer than reading a million rows."""
    starts = np.cumsum([0, *map(len, parts)])
    joined = np.empty(starts[-1], kind or str(parts[0].type))

    def copy(k: int) -> None:
        part = parts[k].cast(kind) if kind else parts[k]
        filled = part.fill_null(empty) if part.null_count else part
        joined[starts[k] : starts[k + 1]] = np.from_dlpack(filled)

    parallel_map(copy, range(len(parts)))
    return joined
