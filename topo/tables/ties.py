"""Which rows and entries are ties: ask before a "no" becomes an edge or networks are united."""

import re
import shlex
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from topo.arcs import distinct, pack
from topo.errors import plural, warn
from topo.runtime.arrays import Array, Flags, Int32s
from topo.tables.cells import is_blank, number
from topo.tables.ends import KEY, NETWORK, WEIGHT, is_named, is_unnamed
from topo.tables.layout import Layout, passing
from topo.tables.listings import note_ignored
from topo.tables.table import Column, Table

_INDEX = re.compile(f"{KEY.pattern}|key|(edge|row)(id)?")


def check_ties(
    table: Table, layout: Layout, others: list[int], rows: Flags, ends: Sequence[Int32s]
) -> None:
    """Refuse if one of the `others` may say "no tie" in these rows, which run between `ends`."""
    chosen = [table.place(key) for key in layout.where or ()]
    others = [k for k in others if not is_named(table, k, NETWORK)]
    columns = [k for k in others if k not in chosen and not _is_row_index(table, k)]
    if not columns:
        return
    answered = any(_denials(table, k).any() for k in chosen if k in others)
    weights = [k for k in columns if is_named(table, k, WEIGHT)]
    settled = (
        layout.ends
        or any(not is_named(table, k, NETWORK) for k in chosen)
        or any(((table.columns[k].numbers > 0) | ~rows).all() for k in weights)
    )
    denying = [k for k in columns if (_denials(table, k) & rows).any()]
    every = _cover_every_pair(*ends)
    if every and not denying:
        denying = [k for k in columns if _is_partly_blank(table.columns[k], rows)]
    if answered or not denying or (settled and not every):
        if every and len(ends[0]) > 6:
            warn("the rows cover every pair; if some are no ties, select with `where`")
        return
    place = min(denying, key=lambda k: k not in weights)
    key, sample = table.name(place), table.sample[place]
    word = next(
        (x for x in sample if not is_blank(x) and number(x) is None and not _is_no(x)), None
    )
    shell, python = (">0", "lambda x: x > 0") if word is None else (f"={word}", repr(word))
    if every:
        cause, otherwise = "the rows cover every pair, and ", ""
    else:
        cause, otherwise = "", ", or name the ends with --columns to take every row as an edge"
    raise table.unclear(
        f'{cause}the column {key!r} holds a zero, a negative or another "no", so some rows may '
        f"not be ties; select the ties, as in --where {shlex.quote(f'{key}{shell}')} "
        f"(in Python, where={{{key!r}: {python}}}){otherwise}"
    )


def check_networks(
    table: Table, layout: Layout, unused: list[int], rows: Flags, sources: Int32s
) -> None:
    """Refuse to unite villages that use the same ids, and tell of any other union."""
    for place in sorted(unused, key=lambda k: not is_named(table, k, NETWORK)):
        if not (named := is_named(table, place, NETWORK)) and not _is_category(table, place):
            continue
        key, (values, codes) = table.name(place), table.columns[place].coded
        present = rows & (sources >= 0) & (codes >= 0)
        count = np.count_nonzero(np.bincount(codes[present]))
        pairs = distinct(pack(sources[present], codes[present]))
        shared = len(pairs) > len(distinct(sources[present]))
        if count > 1 and (named or shared):
            advice = how_to_choose(key, values[codes[present][0]])
            if named and shared and not layout.ends:
                raise table.unclear(
                    f"the column {key!r} names {count:,} networks, and they use the same ids; "
                    f"{advice}, or name the ends with --columns to unite them"
                )
            warn(f"united {count:,} values of column {key!r}; if they are networks, {advice}")
            return


def how_to_choose(key: Hashable, first: object) -> str:
    """Advise on a file of many networks."""
    return (
        f"take one with --where {shlex.quote(f'{key}={first}')} or each with --by "
        f"{shlex.quote(str(key))} (in Python, where= or topo.read_graphs(by=))"
    )


def tied_entries(values: Array, layout: Layout, fault: Callable[[str, int], ValueError]) -> Flags:
    """Say which entries of a matrix, or weights of listed edges, are ties. Zeros never are."""
    present: Flags = (values != 0) & ~np.isin(values, [number(x) or 0 for x in layout.codes])
    for key, test in (layout.where or {}).items():
        if key not in ("value", "weight"):
            raise ValueError(f"`where` calls the entries of this file 'value', not {key!r}")
        present &= passing(Column(values), key, test)
    wrong = present & (np.isnan(values) | (values < 0) & (not layout.where))
    for place in np.flatnonzero(wrong)[:1].tolist():
        if np.isnan(values[place]):
            raise fault("an entry is NaN; pass --where 'value>0' to read it as no tie", place)
        raise fault(
            f"there is the negative entry {values[place]:g}; keep the positive ties with --where "
            "'value>0' or all with --where 'value!=0' (in Python, "
            "where={'value': lambda x: x > 0})",
            place,
        )
    return present


def file_entries(values: Array, layout: Layout, fault: Callable[[str, int], ValueError]) -> Flags:
    """Say which of a file's entries are ties, with a notice if their sizes differ."""
    present = tied_entries(values, layout, fault)
    if (values[present] != 1).any():
        note_ignored("the sizes of the nonzero entries")
    return present


def note_zeros(values: Array) -> None:
    """Count the listed edges that `tied_entries` drops for their weight of zero."""
    if zeros := int(np.count_nonzero(values == 0)):
        warn(f"dropped {plural(zeros, 'stored zero')}: a zero is no edge")


def _is_category(table: Table, place: int) -> bool:
    """Whether a column repeats a few values that are no weights."""
    cells = [cell for cell in table.sample[place] if cell is not None]
    if is_named(table, place, WEIGHT) or not 1 < len(set(cells)) < min(len(cells), 100):
        return False
    return bool(table.names) or place < 2 or number(cells[0]) is None


def _is_no(cell: Hashable) -> bool:
    amount = number(cell)
    return str(cell).lower() in ("no", "n", "-") if amount is None else amount <= 0


def _denials(table: Table, place: int) -> Flags:
    """Mark the rows that hold a zero, a negative, false or no."""
    column, sample = table.columns[place], set(table.sample[place])
    words = {str(cell).lower() for cell in sample if isinstance(cell, str) and number(cell) is None}
    if words & {"yes", "no", "y", "+"}:
        return column.apply(lambda cells: list(map(_is_no, cells)), bool, False)
    if len(words) < len(sample - {None}):
        return column.numbers <= 0
    return np.zeros(table.length, bool)


def _is_partly_blank(column: Column, rows: Flags) -> bool:
    blank = column.apply(lambda cells: list(map(is_blank, cells)), bool, True)[rows]
    return bool(blank.any() and not blank.all())


def _is_row_index(table: Table, place: int) -> bool:
    cells = table.sample[place]
    if is_unnamed(table, place) or is_named(table, place, _INDEX):
        return len(set(cells)) == len(cells)
    if is_named(table, place, WEIGHT) or table.length < 3 or len(set(cells)) < len(cells):
        return False
    counts = number(table.columns[place].at([0])[0]) == 0
    return counts and np.array_equal(table.columns[place].numbers, np.arange(table.length))


def _cover_every_pair(tails: Int32s, heads: Int32s) -> bool:
    """Whether the rows pair each source with each target, or everybody within each group."""
    if not len(tails):
        return False
    # If u → v, w → v and w → x are rows, then so is u with x. That rules out most tables at once.
    u, x = tails[0], heads[tails == tails[heads == heads[0]][-1]][-1]
    if u != x and x not in heads[tails == u] and x not in tails[heads == u]:
        return False
    n = int(max(tails.max(initial=0), heads.max(initial=0))) + 1
    sources, targets = (np.bincount(ends, minlength=n) > 0 for ends in (tails, heads))
    apart = tails != heads
    grid = int(sources.sum()) * int(targets.sum()) - int((sources & targets).sum())
    full = min(sources.sum(), targets.sum()) > 1 and grid <= len(tails)
    if full and len(distinct(pack(tails[apart], heads[apart]))) == grid:
        return True
    # In a group where all are paired, each vertex has the same least vertex beside it.
    low, high, least = np.minimum(tails, heads), np.maximum(tails, heads), np.arange(n, dtype="i4")
    np.minimum.at(least, high, low)
    if not np.array_equal(least[low], least[high]):
        return False
    sizes = np.bincount(least)
    pairs = len(distinct(pack(low[apart], high[apart])))
    cycle = len(tails) == sources.sum() == 3  # three rows round a triangle are a list of edges
    return bool(sizes.max() > 2 and pairs == (sizes * (sizes - 1) // 2).sum() and not cycle)
