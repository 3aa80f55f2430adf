"""The table that every file of rows and every DataFrame becomes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from topo.errors import plural
from topo.runtime import parallel_map
from topo.runtime.arrays import Array, Floats, Int32s
from topo.tables.cells import is_missing, number, plain

SAMPLE_ROWS = 20_000


class Fault(ValueError):
    """Something wrong at one line of a file. `naming` adds the file's name."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause, line)
        self.cause, self.line = cause, line

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


class Column:
    """The cells of one column: an array of numbers or of objects."""

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def at(self, rows: Sequence[int]) -> list[Any]:
        """Return the cells of a few increasing rows, with `None` for an empty one."""
        cells = (x if isinstance(x, Hashable) else str(x) for x in self.cells[rows].tolist())
        return [x if _is_filled(x) else None for x in cells]

    @cached_property
    def coded(self) -> tuple[Array, Int32s]:
        """The distinct cells, and each row's place among them, which is −1 for an empty cell."""
        if self.cells.dtype.kind in "if":
            values, codes = np.unique(self.cells, return_inverse=True)
            codes[np.isnan(self.cells)] = -1
            return values[~np.isnan(values)], codes.astype(np.int32)
        try:
            cells, places = distinct_items(self.cells.tolist())
        except TypeError:
            raise ValueError("a cell holds a list; give each entry a row with `explode`") from None
        filled = np.fromiter(map(_is_filled, cells), bool, len(cells))
        return objects(cells)[filled], np.where(filled, filled.cumsum(dtype="i4") - 1, -1)[places]

    def coded_with(self, others: Sequence["Column"]) -> tuple[Array, list[Int32s]]:
        """Return the distinct cells of this column and the others, and the places for each."""
        coded = parallel_map(lambda column: column.coded, [self, *others])
        kind = np.int64 if all(values.dtype.kind == "i" for values, _ in coded) else object
        cells, places = Column(np.concatenate([values for values, _ in coded], dtype=kind)).coded
        return cells, renumbered(coded, places)

    @cached_property
    def numbers(self) -> Floats:
        """Each row's number, or NaN."""
        if isinstance(self.cells, np.ndarray) and self.cells.dtype.kind in "if":
            return self.cells
        return self.apply(lambda cells: [number(cell) for cell in cells], float, None)

    def naturals(self, bound: int) -> Int32s | None:
        """Return the cells, with −1 for an empty one, if all are integers from 0 below `bound`."""
        fits = self.cells.dtype.kind == "i" and ((self.cells >= 0) & (self.cells < bound)).all()
        return self.cells.astype(np.int32) if fits else None

    @property
    def has_gaps(self) -> bool:
        return bool((self.coded[1] < 0).any())

    def apply(self, convert: Callable[[list[Any]], list[Any]], dtype: type, empty: Any) -> Array:
        """Convert the distinct cells, and return the result for each row."""
        values, codes = self.coded
        return np.fromiter([*convert(values.tolist()), empty], dtype)[codes]


@dataclass
class Table:
    """Columns of equal length.

    Attributes:
        names: The columns' names, or nothing if there is no header.
        line_of: The line of the file that holds a row. A DataFrame has none.
        na_is_name: Whether a bare NA has become an empty cell already, so that any other is text.
        verbatim: Whether `write_graph` wrote the ids, which are then taken as they stand.
        declared: Whether something besides their look says that the first two columns are edges.
    """

    columns: list[Column]
    length: int
    names: Sequence[Hashable] = ()
    line_of: Callable[[int], int] | None = None
    na_is_name: bool = False
    verbatim: bool = False
    declared: bool = False

    def place(self, key: Hashable) -> int:
        """Find a column by its name, or else by its position from 0."""
        places = [k for k, name in enumerate(self.names) if name == key]
        if not places and isinstance(key, str) and plain(key):
            places = [k for k, name in enumerate(self.names) if plain(name) == plain(key)]
        if len(places) > 1:
            raise ValueError(f"several columns are named {key!r}; give a position from 0")
        if places:
            return places[0]
        if str(key).isdecimal() and int(str(key)) < len(self.columns):
            return int(str(key))
        known = ", ".join(repr(self.name(k)) for k in range(len(self.columns))[:30])
        raise ValueError(f"there is no column {key!r}; the columns are {known}")

    def name(self, place: int) -> Hashable:
        """Return what `columns` and `where` may call a column."""
        named = self.names and self.names[place] != "" and self.names.count(self.names[place]) == 1
        return self.names[place] if named else place

    @cached_property
    def sample(self) -> list[list[Any]]:
        """Each column's cells in all rows of a small table, and in random ones of a large one."""
        random = np.random.default_rng(0) if self.length > SAMPLE_ROWS else None
        rows = random.choice(self.length, SAMPLE_ROWS, replace=False) if random else None
        chosen = list(range(self.length)) if rows is None else np.sort(rows).tolist()
        return [column.at(chosen) for column in self.columns]

    def fault(self, cause: str, row: int) -> ValueError:
        """Return the error for one row."""
        return (
            Fault(cause, self.line_of(row)) if self.line_of else ValueError(f"row {row}: {cause}")
        )

    def unclear(self, cause: str) -> ValueError:
        """Return a refusal that shows the first rows."""
        shown = list(range(min(self.length, 4)))
        columns = [
            [
                str(self.name(k)),
                *("" if x is None else repr(str(x))[1:-1] for x in column.at(shown)),
            ]
            for k, column in enumerate(self.columns[:12])
        ]
        padded = [[x[:20].ljust(min(max(map(len, cells)), 20)) for x in cells] for cells in columns]
        lines = "".join(f"\n    {'  '.join(row).rstrip()}" for row in zip(*padded, strict=True))
        return ValueError(
            f"{cause}. The table has {plural(self.length, 'row')}, and starts:{lines}"
        )


def frame_table(frame: Any) -> Table:
    """Take a DataFrame's columns, after any levels of its index that have names."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    columns = []
    for _, series in frame.items():
        numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "if"
        columns.append(Column(series.to_numpy() if numeric else series.astype(object).to_numpy()))
    names = frame.columns.tolist()
    return Table(columns, len(frame), () if names == list(range(len(names))) else names)


def objects(cells: Sequence[Any]) -> Array:
    """Make an array of these objects, even if they are tuples."""
    return np.fromiter(cells, object, len(cells))


def renumbered(coded: Sequence[tuple[Any, Int32s]], places: Int32s) -> list[Int32s]:
    """Translate some columns' codes, given new places for all their distinct cells, end to end."""
    tables = np.split(places, np.cumsum([len(values) for values, _ in coded]))
    return parallel_map(lambda k: translated(coded[k][1], tables[k]), range(len(coded)))


def translated(codes: Int32s, places: Int32s) -> Int32s:
    """Replace each code by its entry of `places`. An empty cell's −1 stays."""
    with_empty: Int32s = np.append(places, np.int32(-1))
    return with_empty[codes]


def distinct_items(items: list[Any]) -> tuple[list[Any], Int32s]:
    """Return the distinct items in order, and each item's place among those."""
    places: dict[Any, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, items), np.int32, len(items))
    return list(places), found


def _is_filled(cell: Any) -> bool:
    return bool(cell) if isinstance(cell, str) else not is_missing(cell)
