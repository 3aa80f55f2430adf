"""Cut delimited text into a `Table`. pyarrow cuts large files, if all their rows are alike."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

from topo.errors import plural, warn
from topo.tables.rows import Row, Text
from topo.tables.table import Column, Fault, Table, objects

# Below this, importing pyarrow would take longer than reading the file without it.
LARGE_BYTES = 1 << 19


def text_table(text: Text, header: Row, comments: list[Row] | None = None) -> Table:
    """Return the rows below the header. `comments` collects those that might be rows."""
    after, names = header
    na_is_name = not text.verbatim and text.quotes_its_words(after)

    def body(comments: list[Row] | None = None) -> Iterable[Row]:
        return text.rows(after, bool(names), comments, blank_na=na_is_name)

    columns: Sequence[Column] | None = None
    if len(text.data) > LARGE_BYTES:
        from topo.tables.arrow import regular_columns

        if columns := regular_columns(text, header, na_is_name):
            next(iter(body(comments)))  # only above the first row can a comment look like one
    if columns is None:
        cells = zip_longest(*_checked(body(comments), names), fillvalue="")
        columns = [Column(objects(column)) for column in cells]
    length = len(columns[0].cells) if columns else 0
    empty = [
        Column(objects([""] * length)) for _ in range(len(columns), len(names) or 2 * text.verbatim)
    ]

    def line_of(row: int) -> int:
        return next(islice((line for line, cells in body() if cells != names), row, None), after)

    return Table([*columns, *empty], length, names, line_of, na_is_name, text.verbatim)


def _checked(rows: Iterable[Row], names: list[str]) -> list[list[str]]:
    if not names:
        return [cells for _, cells in rows]
    table, repeats = [], 0
    for line, cells in rows:
        if len(cells) > len(names):
            raise Fault(
                f"this row has {len(cells)} cells where {len(names)} are expected. Quote any name "
                "that holds the separator; for adjacency lists pass --format adjlist",
                line,
            )
        if cells == names:
            repeats += 1
        else:
            table.append(cells)
    if repeats:
        warn(f"skipped {plural(repeats, 'repeated header')}, and united the rows on either side")
    return table
