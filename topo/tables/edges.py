"""From a table to edges: name the vertices, select the rows, and say what was done."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from topo.errors import plural, warn
from topo.runtime.arrays import Array, Flags, Int32s
from topo.tables.cells import plain
from topo.tables.ends import find_ends, named_ends
from topo.tables.ids import check_codes, check_labels, identify
from topo.tables.layout import Layout, passing
from topo.tables.listings import MUTUAL, Listing, Listings
from topo.tables.table import Table
from topo.tables.ties import check_networks, check_ties


def table_listings(table: Table, layout: Layout) -> Listings:
    """Return a network for each value of `layout.by`, or else the only one, under `None`."""
    from topo.tables.numbering import numbered_edges  # only tables need wait for numba

    places = find_ends(table, layout)
    labels, ends = identify(table, places, layout)
    kept, kind = selected(table, layout), _kind_column(table, places)
    if not table.verbatim:
        check_codes(table, layout, labels, ends)
    by = None if layout.by is None else table.place(layout.by)
    others = [k for k in range(len(table.columns)) if k not in (*places, kind, by)]
    source, *targets = map(table.name, places)
    taken = replace(layout, columns=(source, targets if targets[1:] else targets[0]))
    has_source, has_target = ends[0] >= 0, reduce(np.logical_or, (x >= 0 for x in ends[1:]))
    linked, listings, dropped = has_source & has_target, {}, 0
    for name, rows in _groups(table, layout):
        ties = kept & rows
        named = rows if layout.isolates else ties
        order, tails, heads = numbered_edges(ends, len(labels), named, ties)
        if layout.where:
            dropped += len(numbered_edges(ends, len(labels), rows, ties)[0]) - len(order)
        if name is not None and not len(order):
            warn(f"left out {layout.by} {name!r}, since none of its rows gives a vertex")
            continue
        check_ties(table, layout, others, ties & linked, (tails, heads))
        mutual = None if kind is None else _mutual(table, kind, ties & linked, ends[1:])
        names = labels[order] if labels.dtype != object else labels[order].tolist()
        listings[name] = Listing(names, tails, heads, mutual, layout=taken)
    unused = [k for k in others if k not in map(table.place, layout.keys)]
    if by is None:
        check_networks(table, layout, unused, kept, ends[0])
    _note_columns(table, taken, places, unused, given=bool(layout.ends))
    _note_rows(np.flatnonzero(kept & ~linked), has_source, has_target, dropped)
    if not table.verbatim and labels.dtype == object:
        check_labels(labels.tolist(), table.na_is_name)
    return listings


def selected(table: Table, layout: Layout) -> Flags:
    """Mark the rows that pass `where`."""
    kept = np.ones(table.length, bool)
    for key, test in (layout.where or {}).items():
        column = table.columns[table.place(key)]
        kept &= passing(column, key, test)
        if table.length and not kept.any() and not layout.isolates:
            cells = ", ".join(map(repr, column.coded[0][:10].tolist()))
            holds = f"has cells such as {cells}" if cells else "is empty"
            raise ValueError(f"no row passes `where`; the column {key!r} {holds}")
    return kept


def _groups(table: Table, layout: Layout) -> Iterator[tuple[Hashable, Flags]]:
    """Mark the rows of each network that `by` and its own condition in `where` ask for."""
    if layout.by is None:
        yield None, np.ones(table.length, bool)
        return
    place = table.place(layout.by)
    own = {key: test for key, test in (layout.where or {}).items() if table.place(key) == place}
    names, (codes,) = identify(table, [place], Layout())
    rows = selected(table, Layout(where=own))
    for row in np.flatnonzero(rows & (codes < 0))[:1]:
        raise table.fault(f"the {layout.by} is missing; leave such rows out with `where`", row)
    chosen = codes[rows]
    order = chosen[np.sort(np.unique(chosen, return_index=True)[1])]
    for code, name in zip(order, names[order].tolist(), strict=True):
        yield name, codes == code


def _kind_column(table: Table, places: list[int]) -> int | None:
    """Find Gephi's column of Directed and Undirected."""
    for k, name in enumerate(table.names):
        if k not in places and plain(name).endswith(("type", "direction")):
            cells = table.columns[k].at(range(min(table.length, 100)))
            if any(str(cell).lower() in MUTUAL for cell in cells):
                return k
    return None


def _mutual(table: Table, kind: int, rows: Flags, targets: list[Int32s]) -> Flags:
    """Say of each edge in these rows whether it is undirected."""
    column = table.columns[kind]
    answers = column.apply(lambda cells: [MUTUAL.get(str(x).lower(), -1) for x in cells], int, -1)
    for row in np.flatnonzero((answers < 0) & rows)[:1]:
        cell = column.at([row])[0] or ""
        raise table.fault(f"the type {cell!r} is neither Directed nor Undirected", row)
    return (answers[rows] > 0).repeat(sum(target[rows] >= 0 for target in targets))


def _note_columns(
    table: Table, taken: Layout, places: list[int], unused: list[int], given: bool
) -> None:
    """Say which columns were taken, unless there was nothing else to take."""
    message = f"took the {Layout(taken.columns)}"
    if unused and table.names:
        names = ", ".join(repr(table.name(k)) for k in unused)
        hint = "; `where` or `by` can select rows"
        warn(f"{message}, and ignored the column{'s' * (len(unused) > 1)} {names}{hint}")
    elif unused:
        warn(f"{message}, and ignored the weights or other values; `where` selects by them")
    elif not given and (places != [0, 1] or (table.names and not named_ends(table.names))):
        warn(message)


def _note_rows(edgeless: Array, has_source: Flags, has_target: Flags, dropped: int) -> None:
    for lacking, rows in (("target", has_source), ("source", has_target)):
        if count := int(np.count_nonzero(rows[edgeless])):
            warn(f"read {plural(count, 'row')} without a {lacking} as a vertex and no edge")
    if dropped:
        warn(
            f"dropped {plural(dropped, 'id')} seen only in rows that fail `where`; "
            "--isolates (in Python, isolates=True) keeps them"
        )
