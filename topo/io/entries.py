"""The cells of a matrix and the weights of Pajek and UCINET: one rule says which are ties."""

import shlex
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from topo.tables.cells import is_blank, is_code, number
from topo.tables.layout import Layout
from topo.tables.listings import Listing
from topo.tables.table import Fault
from topo.tables.ties import file_entries, note_zeros

Entry = tuple[int, int, str, int]  # the tail, the head, the cell and its line


def read_entries(
    vertices: Listing, entries: list[Entry], layout: Layout
) -> dict[Hashable, Listing]:
    """Give the vertices those entries that are ties. The diagonal may hold nothing."""
    layout.allow("a matrix, Pajek or UCINET file", "where", "missing", "encoding")
    codes, cells = layout.codes, {entry[2] for entry in entries}
    amounts = {cell: number(cell) for cell in cells if not is_code(cell, codes)}
    entries = [x for x in entries if x[2] in amounts and not (x[0] == x[1] and is_blank(x[2]))]
    for _, _, cell, line in (entry for entry in entries if amounts[entry[2]] is None):
        empty = "an entry is empty though others hold 0, so the file may be truncated"
        advice = f"pass --missing {shlex.quote(cell)} (in Python, missing=[{cell!r}])"
        cause = f"{cell!r} is not a number" if cell else empty
        raise Fault(f"{cause}; if it is no tie, {advice}", line)
    values = np.array([amounts[entry[2]] for entry in entries], float)
    present = file_entries(values, layout, lambda cause, k: Fault(cause, entries[k][3]))
    note_zeros(values)
    tails, heads = (np.array([entry[k] for entry in entries], np.int64)[present] for k in range(2))
    return {None: replace(vertices, tails=tails, heads=heads)}


@lru_cache
def is_zero(cell: str) -> bool:
    return number(cell) == 0


def listed_entry(rest: list[str]) -> str:
    """Return the weight that follows an edge's ends, or 1 if nothing or a colour does."""
    return rest[0] if rest and number(rest[0]) is not None else "1"


def vertex_number(cell: str, n: int, line: int) -> int:
    """Number from 0 a vertex that the file numbers from 1."""
    vertex = natural(cell, line)
    if vertex > n:
        raise Fault(f"vertex {vertex} exceeds the declared {n}", line)
    if vertex == 0:
        raise Fault("there is a vertex 0, but this format numbers vertices from 1", line)
    return vertex - 1


def natural(cell: str, line: int) -> int:
    if not (cell.isascii() and cell.isdigit() and len(cell) < 100):
        raise Fault(f"expected a whole number, not {cell!r}", line)
    return int(cell)
