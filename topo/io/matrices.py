"""Adjacency matrices as delimited text, with or without the names of their rows and columns."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from topo.errors import plural, warn
from topo.io.headers import PANDAS_NAMES
from topo.io.listings import INTEGER, Listing, note_ignored, typed
from topo.io.rows import NUMBER, SAMPLE_ROWS, Row, rows
from topo.io.sources import Fault
from topo.runtime import unguarded

_WORDS = {"true": 1.0, "false": 0.0, **dict.fromkeys(["", "na", "nan", "n/a", "-", "."], np.nan)}


def looks_like_matrix(top: list[Row]) -> bool:
    """Judge from a table's first rows. A table that reads well both ways is refused."""
    top = _below_titles(top)
    (line, first), below = top[0], [cells for _, cells in top[1:]]
    width = _usual_width(top)
    if (
        not first[0]
        and first[1:] == [cells[0] for cells in below]
        and first[1:] not in PANDAS_NAMES
    ):
        return True
    full = [cells for cells in below if len(cells) == width and _numeric(cells[1:])]
    if width < 3 or 2 * len(full) < len(below) or not full:
        return False
    names = [cells[0] for cells in full]
    if not first[0]:  # R and pandas also write an edge list with an unnamed column of row numbers
        block = [cells[1:] for cells in full]
        numbered = all(map(INTEGER.fullmatch, names)) and width < 5
        return not numbered or _hollow(block) or _binary(block)
    if _names_both_sides(first, names, width) or (_hollow(below) and _names_columns(first, below)):
        return True
    block = [first, *full] if len(first) == width and not _names_columns(first, full) else full
    if not _numeric(names):
        block = [cells[1:] for cells in block if _numeric(cells[1:])]
    return _is_adjacency(np.array([[_value(cell) for cell in row] for row in block], float), line)


def read_matrix(text: bytes, delimiter: str, top: list[Row]) -> Listing:
    """Parse a matrix in which a nonzero entry in row i and column j means that i observes j."""
    if not top:
        return Listing([], [], [], False)
    body = _below_titles(top)
    if len(body) < len(top):
        warn(f"skipped {plural(len(top) - len(body), 'title row')} above the matrix")
    (line, first), below, width = body[0], [cells for _, cells in body[1:]], _usual_width(body)
    sides = [cells[0] for cells in below]
    both = not first[0] or _names_both_sides(first, sides, width)
    headed = both or _names_columns(first, below)
    skip = int(both or (bool(sides) and not any(_numeric([side]) for side in sides)))
    if both:
        width = len(first) + (len(first) == width - 1 and bool(first[0]))
    table = rows(text, delimiter, after=line - (not headed), headed=headed)
    row_names, observed = _entries(table, width, skip)
    n, column_names = width - skip, [unguarded(name) for name in first[skip - width :]]
    if len(observed) != n:
        differ = both and set(row_names) != set(column_names)
        raise ValueError(
            f"the matrix is {len(observed):,} by {n:,}, not square"
            + (", and its row and column labels differ" if differ else "")
            + "; if this is a list of edges, pass --format edgelist"
        )
    tails = np.repeat(np.arange(n), [len(row) for row in observed])
    heads = np.fromiter(chain.from_iterable(observed), np.int64)
    names = row_names if skip else column_names if headed else []
    if len(set(names)) < len(names):
        raise ValueError(f"the label {Counter(names).most_common(1)[0][0]!r} names two vertices")
    if both:
        heads = _column_vertices(row_names, column_names, line)[heads]
    labels = typed(names) if names else range(n)
    return Listing(labels, tails, heads, False, named=bool(names), matrix=True)


def entry(cell: str, line: int) -> float:
    """Return the value of an adjacency matrix's entry."""
    value = _value(cell)
    if value is None or np.isnan(value):
        what = f"{cell!r} is not a number" if cell else "an entry is empty"
        raise Fault(f"{what}; a matrix has 0 where there is no edge", line)
    if value < 0:
        raise Fault(f"the matrix has the negative entry {cell}", line)
    return value


def _entries(table: Iterable[Row], width: int, skip: int) -> tuple[list[str], list[list[int]]]:
    names, observed, values = [], [], {"0": 0.0}
    for line, cells in table:
        if len(cells) != width:
            raise Fault(
                f"this row of the matrix has {len(cells):,} cells and not {width:,}; "
                "an entry is missing or empty, or the file is truncated",
                line,
            )
        names.append(unguarded(cells[0]))
        cells = cells[skip:]
        values.update({cell: entry(cell, line) for cell in set(cells).difference(values)})
        observed.append([j for j, cell in enumerate(cells) if cell != "0" and values[cell]])
    if not {0.0, 1.0}.issuperset(values.values()):
        note_ignored("the sizes of the nonzero entries")
    return names, observed


def _column_vertices(row_names: list[str], column_names: list[str], line: int) -> NDArray[np.intp]:
    """Match the columns to the rows by name, allowing for the names that R invents."""
    number = {name: k for k, name in enumerate(row_names)}
    if set(column_names) == set(row_names):
        return np.array([number[name] for name in column_names])
    mangled = [re.sub(r"[^\w.]", ".", re.sub(r"^(?=[\W\d_])", "X", name)) for name in row_names]
    invented = [[f"{letter}{k + 1}" for k in range(len(row_names))] for letter in "VX"]
    if column_names in (mangled, *invented):
        return np.arange(len(row_names))
    stray = next((name for name in column_names if name not in number), column_names[0])
    raise Fault(f"the matrix's row and column labels differ: see the column {stray!r}", line)


@lru_cache(1024)
def _value(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else _WORDS.get(cell.lower())


def _numeric(cells: list[str]) -> bool:
    return all(_value(cell) is not None for cell in set(cells))


def _binary(block: list[list[str]]) -> bool:
    return all(_value(cell) in (0, 1) for cell in set(chain.from_iterable(block)))


def _hollow(block: list[list[str]]) -> bool:
    """Whether the block is square, with zeros down its diagonal."""
    return all(len(row) == len(block) and _value(row[k]) == 0 for k, row in enumerate(block))


def _usual_width(top: list[Row]) -> int:
    widths = Counter(len(cells) for _, cells in top)
    return max(widths, key=lambda width: (widths[width], width))


def _below_titles(top: list[Row]) -> list[Row]:
    width = _usual_width(top)
    for k, (_, cells) in enumerate(top[:-1]):
        heading = _names_both_sides(cells, [top[k + 1][1][0]], width)
        if len(cells) == width or heading or _numeric(cells) or not cells[0]:
            return top[k:]
    return top


def _names_both_sides(first: list[str], sides: list[str], width: int) -> bool:
    """Whether the first row and the first column list the same names."""
    if len(first) not in (width, width - 1) or len(set(sides)) < len(sides) or not sides:
        return False
    names = first[len(first) + 1 - width :]
    if first[0] == "V1" and len(first) < width:
        return True
    if len(set(names)) < len(names) or not set(sides) <= set(names):
        return False
    return not _numeric(first) if len(first) == width else width > 3 or not _numeric(first)


def _names_columns(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is a header: words, or 0, 1, 2, … above as many rows as columns."""
    square = len(below) == len(first) or len(first) >= len(below) >= SAMPLE_ROWS - 1
    numbered = len(set(first)) == len(first) and (all(map(str.isdigit, first)) or _binary(below))
    spare = square and numbered and (len(first) > 4 or _binary(below) or _hollow(below))
    worded = [not _numeric([cell]) for cell in first[1:]]
    return spare or all(worded) or (square and any(worded))


def _is_adjacency(block: NDArray[np.float64], line: int) -> bool:
    """Tell a block of entries from edges with weights, times and so on after them."""
    count, width = block.shape
    known = np.nan_to_num(block)
    if np.isin(known, (-1, 0, 1)).all() and count > 1 and (width > 2 or count == 2):
        return True
    ends = known[:, :2]
    fractions, loops = (ends != abs(ends).round()).any(), ends[:, 0] == ends[:, 1]
    if count != width or width < 3:
        return bool(width > 4 and (count <= width + 1 or fractions or loops.mean() > 0.1))
    symmetric, hollow = np.array_equal(known, known.T), not known.diagonal().any()
    ambiguous = (
        symmetric and len(set(known[0])) == width > 3 and np.isin(known[1:, 1:], (0, 1)).all()
    )
    if not ambiguous and (fractions or (hollow and (symmetric or width > 3))):
        return True
    simple = len(np.unique(ends, axis=0)) == count and not loops.any()
    if not ambiguous and width > (8 if simple else 4):
        return True
    if simple and width < 5 and not symmetric and known[:, 2:].all():
        warn("read the square table as a list of edges; pass --format matrix if it is a matrix")
        return False
    raise Fault(
        "this square table could be a matrix or a list of weighted edges; pass --format matrix or "
        "--format edgelist (and leave the corner empty if the matrix has labels)",
        line,
    )
