"""Adjacency matrices as delimited text, with or without the names of their rows and columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from topo.errors import plural, warn
from topo.io.entries import is_zero, read_entries
from topo.runtime import unguarded
from topo.tables.cells import INTEGER, as_ids, is_blank, number
from topo.tables.ends import named_ends
from topo.tables.layout import Layout
from topo.tables.listings import Listing, Listings
from topo.tables.rows import TOP_ROWS, Row, Text
from topo.tables.table import Fault

MAX_ROWS_ABOVE = 10


@dataclass
class Margins:
    """What surrounds the entries in a matrix's first rows.

    Attributes:
        body: The rows below the titles and the columns' names.
        column_names: Empty if there are none.
        named_rows: Whether each row starts with its name.
        matched: Whether the rows and the columns have the same names.
    """

    titles: int
    body: list[Row]
    column_names: list[str]
    named_rows: bool
    matched: bool


def is_matrix(text: Text, layout: Layout) -> bool:
    """Judge from a table's first rows. A table that reads well both ways is refused."""
    margins = _margins(_names_first(text.top), layout)
    if margins.matched:
        return True
    if any(named_ends(cells) for _, cells in text.top[: margins.titles + 1]):
        return False
    rows = [cells[margins.named_rows :] for _, cells in margins.body]
    if len(rows) < 2 or 2 * sum(all(map(_is_entry, set(cells))) for cells in rows) <= len(rows):
        return False
    width = max(len(margins.column_names), *map(len, rows))
    amounts = {cell: number(cell) or 0 for cell in set().union(*rows)}
    block = np.array([[amounts[x] for x in cells] + [0] * (width - len(cells)) for cells in rows])
    square = len(rows) == width or width > len(rows) >= TOP_ROWS - MAX_ROWS_ABOVE
    if np.isin(block, (-1, 0, 1)).all():
        bare = not margins.named_rows and not margins.column_names
        return width > 2 or (square and (bare or not _is_entry(margins.body[0][1][0])))
    ends = block[:, :2]
    if width < 3 or not square:
        return bool(width > 4 and (ends != ends.round()).any() and not margins.column_names)
    corner = block[:, : len(block)]
    symmetric, hollow = np.array_equal(corner, corner.T), not corner.diagonal().any()
    if hollow and (symmetric or width > 3 or margins.named_rows or margins.column_names):
        # The corner of a matrix with labels may hold 0, which makes it look like one without.
        if len(set(block[0])) < width or width < 4 or not np.isin(block[1:, 1:], (0, 1)).all():
            return True
    elif (ends != ends.round()).any() or width > 8:
        return True
    elif margins.column_names or margins.named_rows or (block[:, 2:].all() and not symmetric):
        return False
    raise Fault(
        "this square table could be a matrix or a list of weighted edges; pass --format matrix or "
        "--format edgelist, or for adjacency lists --format adjlist",
        margins.body[0][0],
    )


def read_matrix(text: Text, layout: Layout) -> Listings:
    """Parse a matrix, in which an empty cell is no tie only if no cell holds 0."""
    rows = _names_first(list(text.rows(text.skip)))
    margins = _margins(rows[:TOP_ROWS], layout)
    if margins.titles:
        warn(f"skipped {plural(margins.titles, 'title row')} above the matrix")
    column_names, skip = list(map(unguarded, margins.column_names)), int(margins.named_rows)
    rows = rows[margins.titles + bool(column_names) :]
    row_names = [unguarded(cells[0]) for _, cells in rows] if skip else []
    rows = [(line, cells[1:]) for line, cells in rows] if skip else rows
    zeros = set(filter(is_zero, set().union(*(cells for _, cells in rows))))
    # Without zeros, the last columns may be all blank.
    n = len(column_names) or max(0 if zeros else len(rows), *(len(cells) for _, cells in rows))
    for line, cells in (row for row in rows if len(row[1]) > n):
        raise Fault(f"this row of the matrix has {len(cells):,} entries, not {n:,}", line)
    if len(rows) != n:
        differ = row_names and column_names and set(row_names) != set(column_names)
        raise ValueError(
            f"the matrix is {len(rows):,} by {n:,}, not square"
            + (", and its row and column labels differ" if differ else ", or is truncated")
            + "; if this is a list of edges, pass --format edgelist"
        )
    names = as_ids(row_names or column_names, (), na_is_name=True)
    if None in names:
        raise ValueError("a row or a column of the matrix lacks its label")
    if len(set(names)) < len(names):
        raise ValueError(f"the label {Counter(names).most_common(1)[0][0]!r} names two vertices")
    heads, no_tie = _column_vertices(row_names, column_names, rows[0][0] - 1), zeros or {""}
    entries = [
        (tail, head, cell, line)
        for tail, (line, cells) in enumerate(rows)
        for head, cell in zip(heads or range(n), cells + [""] * (n - len(cells)), strict=True)
        if cell not in no_tie
    ]
    vertices = Listing(names or range(n), [], [], False, named=bool(names), matrix=True)
    return read_entries(vertices, entries, replace(layout, header=None, skip=None, delimiter=None))


def _names_first(rows: list[Row]) -> list[Row]:
    """Move the rows' names from the last column to the first, if that is where they are."""
    (line, names), *below = rows
    last = {cells[-1] for _, cells in below if len(cells) == len(names) + 1}
    fewest = 3 if all(map(_is_entry, names)) else 2  # two numbers may as well be entries or ends
    if len(last) < max(len(below), fewest) or not last <= set(names):
        return rows
    return [(line, ["", *names]), *((line, cells[-1:] + cells[:-1]) for line, cells in below)]


def _margins(top: list[Row], layout: Layout) -> Margins:
    """A matrix starts at its first row of entries, or at the columns' names just above that."""
    starts = (k for k, (_, cells) in enumerate(top) if all(map(_is_entry, set(cells[1:] or cells))))
    start = next(starts, len(top))
    if start > MAX_ROWS_ABOVE or start == len(top):
        return Margins(0, top, [], False, False)
    for k in [] if layout.header is False else range(max(start - 2, 0), start + 1):
        first, below = top[k][1], top[k + 1 :]
        sides = [cells[0] for _, cells in below]
        if below and (names := _matching_names(first, sides, below)):
            return Margins(k, below, names, True, True)
    first, body = top[start][1], top[start:]
    width = max(len(cells) for _, cells in body)
    above = top[start - 1][1] if start else []
    if layout.header is not False and len(above) >= max(width - 1, 2):
        titles, names = start - 1, above
    elif layout.header or (layout.header is None and _numbers_columns(first, body[1:])):
        titles, names, body = start, first, body[1:]
    else:
        titles, names = start, []
    named_rows = all(not _is_entry(cells[0]) for _, cells in body) or (
        bool(names) and (not names[0] or len(names) < width)
    )
    return Margins(titles, body, names[named_rows and len(names) >= width :], named_rows, False)


def _matching_names(first: list[str], sides: list[str], below: list[Row]) -> list[str]:
    """Return the columns' names if the rows start with the same ones, and go on with entries."""
    whole = len(below) < TOP_ROWS - MAX_ROWS_ABOVE
    width = max(len(cells) for _, cells in below)
    names = first if len(first) < width or (whole and len(first) == len(below)) else first[1:]
    known = set(as_ids(names, ()))
    if len(known) < max(len(names), 2) or len(set(sides)) < len(sides) or width > len(names) + 1:
        return []
    if not set(as_ids(sides, ())) <= known or (whole and len(sides) < len(names)):
        return []
    if not any(all(map(_is_entry, set(cells[1:]))) for _, cells in below):
        return []
    if not all(map(_is_entry, first)):
        return names
    # Numbers need an empty corner or none. Two of them may also be a row with a blank diagonal.
    if len(names) > 2:
        return names if names == first or not first[0] else []
    hollow = all(cells[k : k + 1] == ["0"] for k, (_, cells) in enumerate(below, 1))
    return names if hollow and not first[0] else []


def _numbers_columns(first: list[str], below: list[Row]) -> bool:
    """Whether the first row is distinct integers, above one row for each."""
    names = first[not first[0] :]
    square = len(below) == len(names) or len(names) > len(below) >= TOP_ROWS - MAX_ROWS_ABOVE
    return square and len(set(names)) == len(names) > 2 and all(map(INTEGER.fullmatch, names))


def _column_vertices(row_names: list[str], column_names: list[str], line: int) -> list[int]:
    """Match the columns to the rows by name. Give nothing if they stand in the same order."""
    place = {name: k for k, name in enumerate(as_ids(row_names, (), na_is_name=True))}
    names = as_ids(column_names, (), na_is_name=True)
    if set(names) == set(place):
        return [place[name] for name in names]
    mangled = [re.sub(r"[^\w.]", ".", re.sub(r"^(?=[\W\d_])", "X", name)) for name in row_names]
    invented = [[f"{letter}{k + 1}" for k in range(len(row_names))] for letter in "VX"]
    if not row_names or column_names in ([], mangled, *invented):
        return []
    stray = next((name for name in names if name not in place), names[0])
    raise Fault(f"the matrix's row and column labels differ: see the column {stray!r}", line)


@lru_cache(maxsize=1024)
def _is_entry(cell: str) -> bool:
    return number(cell) is not None or is_blank(cell)
