"""The cells of a matrix and the weights of Pajek and UCINET: one rule says which are ties."""

import shlex
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

import numpy as np

from topo.tables.cells import is_blank, is_code, number
from topo.tables.layout import Layout
from topo.tables.listings import Listing, Listings
from topo.tables.table import Fault, distinct_items
from topo.tables.ties import file_entries, note_zeros

Entry = tuple[int, int, str, int]  # the tail, the head, the cell and its line

_number = lru_cache(number)  # entries repeat


def read_entries(vertices: Listing, entries: list[Entry], layout: Layout) -> Listings:
    """Give the vertices those entries that are ties. The diagonal may hold nothing."""
    layout.allow("a matrix, Pajek or UCINET file", "where", "missing", "encoding")
    tails, heads = (np.fromiter(map(itemgetter(k), entries), np.int64) for k in range(2))
    (cells, places), codes = distinct_items(list(map(itemgetter(2), entries))), layout.codes
    coded = np.array([is_code(cell, codes) for cell in cells], bool)[places]
    blank = np.array(list(map(is_blank, cells)), bool)[places]
    kept = np.flatnonzero(~coded & ~(blank & (tails == heads)))
    values = np.array(list(map(number, cells)), float)[places[kept]]
    for place in kept[np.isnan(values)][:1]:
        _, _, cell, line = entries[place]
        empty = "an entry is empty though others hold 0, so the file may be truncated"
        advice = f"pass --missing {shlex.quote(cell)} (in Python, missing=[{cell!r}])"
        cause = f"{cell!r} is not a number" if cell else empty
        raise Fault(f"{cause}; if it is no tie, {advice}", line)
    kept = kept[file_entries(values, layout, lambda cause, k: Fault(cause, entries[kept[k]][3]))]
    note_zeros(values)
    return {None: replace(vertices, tails=tails[kept], heads=heads[kept])}


def is_zero(cell: str) -> bool:
    return _number(cell) == 0


def listed_entry(rest: list[str]) -> str:
    """Return the weight that follows an edge's ends, or 1 if nothing or a colour does."""
    return rest[0] if rest and _number(rest[0]) is not None else "1"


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
