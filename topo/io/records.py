"""Tables that are not graphs: rows of any kind, and files of labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topo.convert import comes_from
from topo.io.binary import excel_sheets, read_frame
from topo.io.delimited import open_text, wanted_names
from topo.io.formats import binary_format
from topo.io.sources import Source, as_utf8, contents, naming, suffix_of
from topo.runtime import unguarded
from topo.tables.cells import INTEGER, as_ids, as_values, is_code, plain
from topo.tables.edges import selected
from topo.tables.ends import KEY, PERSON
from topo.tables.headers import find_header
from topo.tables.layout import BLANKS, Layout
from topo.tables.rows import Text, likely_delimiter
from topo.tables.table import Table, frame_table
from topo.tables.text import text_table


def read_rows(
    source: Any,
    columns: Sequence[Hashable] | None = None,
    *,
    ids: Sequence[Hashable] = (),
    where: Mapping[Any, Any] | None = None,
    missing: Any = None,
    header: bool = True,
    skip: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> list[dict[Hashable, Any]]:
    """Read CSV, Excel, Stata, Parquet or a DataFrame as one dict for each row.

    A column of numbers gives ints and floats, and a missing cell is `None`. The options that are
    not listed here are those of `topo.read_graph`.

    Args:
        source: A DataFrame, a file that may be compressed, "-" or an open file.
        columns: The columns wanted, by name or by position from 0. By default all.
        ids: The columns that hold vertices. They read as labels do, so "007" stays text.

    >>> import io
    >>> read_rows(io.StringIO("agent;action\\n007;1.0\\n8;NA\\n"), ids=["agent"])
    [{'agent': '007', 'action': 1}, {'agent': '8', 'action': None}]
    """
    layout = Layout(None, where, missing, False, None, header, skip, delimiter, encoding)
    if comes_from(source, "pandas", "DataFrame"):
        return _records(frame_table(source), columns, ids, layout)
    with naming(source) as name:
        data, suffix = contents(source, encoding), suffix_of(name)
        if (binary := binary_format(data)) in ("stata", "parquet"):
            return _records(frame_table(read_frame(data, binary)), columns, ids, layout)
        if binary == "excel":
            sheets, rest = excel_sheets(data), dict(where or {})
            sheet = rest.pop("sheet", next(iter(sheets)) if len(sheets) == 1 else None)
            if sheet not in sheets:
                raise ValueError(f"choose among the sheets {list(sheets)}: where={{'sheet': …}}")
            data, layout = sheets[sheet], replace(layout, where=rest, delimiter=",", encoding=None)
        text = open_text(as_utf8(data, layout.encoding), suffix, layout)
        wanted = wanted_names([*(columns or ()), *layout.keys])
        return _records(text_table(text, find_header(text, layout, wanted)), columns, ids, layout)


def _records(
    table: Table, columns: Sequence[Hashable] | None, ids: Sequence[Hashable], layout: Layout
) -> list[dict[Hashable, Any]]:
    keys = list(columns or map(table.name, range(len(table.columns))))
    places, labelled, codes = list(map(table.place, keys)), set(map(table.place, ids)), layout.codes
    kept = selected(table, layout)

    def read(place: int) -> list[Any]:
        def convert(cells: list[Any]) -> list[Any]:
            cells = [None if is_code(x, codes) else x for x in cells]
            cells = [unguarded(x) if isinstance(x, str) else x for x in cells]
            return as_ids(cells, (), table.na_is_name) if place in labelled else as_values(cells)

        return list(table.columns[place].apply(convert, object, None)[kept].tolist())

    rows = zip(*map(read, places), strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows if row.count(None) < len(row)]


def read_labels(path: Source, *, encoding: str | None = None) -> list[Hashable]:
    """Read labels for `read_graph`: one on each line, or the first column of a table.

    A first row such as `id` or `name` is a header, and so is a word above numbers.

    >>> import io
    >>> read_labels(io.StringIO("id\\n1001\\n1002\\n"))
    [1001, 1002]
    """
    with naming(path) as name:
        data, suffix = contents(path, encoding), suffix_of(name)
        if (binary := binary_format(data)) in ("stata", "parquet"):
            table = frame_table(read_frame(data, binary))
            cells = table.columns[0].at(range(table.length)) if table.columns else []
        else:
            data = next(iter(excel_sheets(data).values())) if binary else as_utf8(data, encoding)
            mark = likely_delimiter(data, suffix) if suffix in ("csv", "tsv") else BLANKS
            rows = Text(data, "," if binary else mark.replace(BLANKS, "\t")).rows(headed=True)
            cells = _label_column([list(map(unguarded, row)) for _, row in rows] or [[""]])
        labels = as_ids(cells, (), na_is_name=True)
        if not labels or None in labels:
            raise ValueError("a label is empty" if labels else "the file holds no labels")
        return labels if len(set(labels)) == len(set(cells)) else list(cells)


def _label_column(table: list[list[str]]) -> list[str]:
    def is_column_name(name: str) -> bool:
        return bool(PERSON.fullmatch(plain(name)) or KEY.fullmatch(plain(name))) and name[-1] > "9"

    (first, *names), below = table[0], [cells[0] for cells in table[1:]]
    named = bool(names) and (is_column_name(names[0]) or names[0] in ("x", "0"))
    counting = below[:1] in (["0"], ["1"]) and all(map(INTEGER.fullmatch, below))
    if not first and named and counting and (np.diff(list(map(int, below))) == 1).all():
        return ["".join(cells[1:2]) for cells in table[1:]]  # R and pandas number the rows
    kinds = {bool(INTEGER.fullmatch(text)) for text in below}
    stands_out = (
        kinds == {False} if first == "0" else kinds == {True} and not INTEGER.fullmatch(first)
    )
    return below if not first or is_column_name(first) or stands_out else [first, *below]
