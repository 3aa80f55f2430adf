"""From a table to edges: name the vertices, select the rows, and say what was done."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from typing import Any

import numpy as np

from topo.errors import plural, warn
from topo.runtime import chunks, parallel_map, unguarded
from topo.runtime.arrays import Array, Flags, Int32s
from topo.tables.cells import as_ids, is_blank, is_code, plain, typed, whole
from topo.tables.ends import find_ends, named_ends
from topo.tables.layout import Layout, passing
from topo.tables.listings import Listing
from topo.tables.table import Table, objects
from topo.tables.ties import check_networks, check_ties

MUTUAL = {"undirected": True, "mutual": True, "directed": False}

_BLOCK = 1 << 16  # rows whose temporary arrays fit in the cache
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,.'\s][0-9]{3})+")


def table_listings(table: Table, layout: Layout) -> dict[Hashable, Listing]:
    """Return a network for each value of `layout.by`, or else the only one, under `None`."""
    places = find_ends(table, layout)
    labels, ends = _identify(table, places, layout)
    kept, kind = selected(table, layout), _kind_column(table, places)
    if not table.verbatim:
        _check_codes(table, layout, labels, ends)
    by = None if layout.by is None else table.place(layout.by)
    others = [k for k in range(len(table.columns)) if k not in (*places, kind, by)]
    source, *targets = map(table.name, places)
    taken = replace(layout, columns=(source, targets if targets[1:] else targets[0]))
    listings, dropped = {}, 0
    for name, rows in _groups(table, layout):
        ties = kept & rows
        order = _in_order_of_appearance(ends, rows if layout.isolates else ties, len(labels))
        if layout.where:
            dropped += len(_in_order_of_appearance(ends, rows, len(labels))) - len(order)
        if name is not None and not len(order):
            warn(f"left out {layout.by} {name!r}, since none of its rows gives a vertex")
            continue
        links = [ties & (ends[0] >= 0) & (target >= 0) for target in ends[1:]]
        tails, heads = _edges(ends, links, order, len(labels))
        check_ties(table, layout, others, reduce(np.logical_or, links), (tails, heads))
        mutual = None if kind is None else _mutual(table, kind, links)
        names = labels[order] if labels.dtype != object else labels[order].tolist()
        listings[name] = Listing(names, tails, heads, mutual, layout=taken)
    unused = [k for k in others if k not in map(table.place, layout.keys)]
    if by is None:
        check_networks(table, layout, unused, kept, ends[0])
    _note_columns(table, taken, places, unused, given=bool(layout.ends))
    _note_rows(ends, kept, dropped)
    if not table.verbatim and labels.dtype == object:
        _check_labels(labels.tolist(), table.na_is_name)
    return listings


def selected(table: Table, layout: Layout) -> Flags:
    """Mark the rows that pass `where`."""
    kept = np.ones(table.length, bool)
    for key, test in (layout.where or {}).items():
        column = table.columns[table.place(key)]
        kept &= passing(column, key, test)
        if table.length and not kept.any() and not layout.isolates:
            cells = ", ".join(map(repr, column.coded[0][:10].tolist()))
            raise ValueError(f"no row passes `where`; the column {key!r} has cells such as {cells}")
    return kept


def _identify(table: Table, places: list[int], layout: Layout) -> tuple[Array, list[Int32s]]:
    """Return the labels, and for each end each row's place among them. Nobody is −1."""
    codes = [code for code in layout.codes if isinstance(code, int)]
    small = parallel_map(lambda k: table.columns[k].naturals(4 * table.length), places)
    ends = [cells for cells in small if cells is not None]
    if len(ends) == len(places):  # such ids serve as their own places
        ends = [np.where(np.isin(x, codes), np.int32(-1), x) if codes else x for x in ends]
        return np.arange(max(x.max(initial=-1) for x in ends) + 1), ends
    coded = parallel_map(lambda k: table.columns[k].coded, places)
    if all(values.dtype.kind == "i" for values, _ in coded):
        labels, found = np.unique(np.concatenate([x for x, _ in coded]), return_inverse=True)
        found = np.where(np.isin(labels, codes)[found], -1, found).astype(np.int32)
    else:
        cells = list(chain.from_iterable(values.tolist() for values, _ in coded))
        if table.line_of:  # a file holds text, even where a column was read as integers
            cells = list(map(str, cells))
        spellings = list(dict.fromkeys(cells))
        ids = [unguarded(x) if isinstance(x, str) else x for x in spellings]
        if table.verbatim:
            names = iter(typed([x for x in ids if not is_code(x, layout.codes)]))
            ids = [None if is_code(x, layout.codes) else next(names) for x in ids]
        else:
            ids = as_ids(ids, layout.codes, table.na_is_name)
        number: dict[Any, int] = {None: -1}
        place = {
            a: number.setdefault(b, len(number) - 1) for a, b in zip(spellings, ids, strict=True)
        }
        labels = objects(list(number)[1:])
        found = np.fromiter(map(place.__getitem__, cells), np.int32, len(cells))
    maps = np.split(found, np.cumsum([len(values) for values, _ in coded]))
    pieces: list[tuple[Array, Array]] = [
        (np.append(maps[k], np.int32(-1)), codes) for k, (_, codes) in enumerate(coded)
    ]
    return labels, parallel_map(lambda piece: piece[0][piece[1]], pieces)


def _check_codes(table: Table, layout: Layout, labels: Array, ends: list[Int32s]) -> None:
    """A negative id that names nobody in turn is most likely a survey's code for no answer."""
    if layout.missing is not None and not layout.codes - {""}:
        return
    if labels.dtype == object:
        signed = (k for k, x in enumerate(labels.tolist()) if str(x)[:1] == "-")
        negative = np.array([k for k in signed if whole(labels[k])], int)
    else:
        negative = np.flatnonzero(labels < 0)
    if len(negative) and not np.isin(ends[0], negative).any():
        for code in labels[negative[np.isin(negative, ends[1:])]][:1]:
            raise table.unclear(
                f"the target {code} may be a code for nobody; if so pass --missing={code} (in "
                f"Python, missing=[{code}]), and if it is a vertex, --missing '' (missing=[])"
            )
    if len(ends) > 2:
        named = np.sort(np.column_stack(ends[1:]))
        twice = named[:, 1:][(named[:, 1:] == named[:, :-1]) & (named[:, 1:] >= 0)]
        for code in labels[np.setdiff1d(twice, ends[0])[:1]].tolist():
            warn(f"{code!r} has no row and is named twice in one; if it is nobody, pass `missing`")


def _groups(table: Table, layout: Layout) -> Iterator[tuple[Hashable, Flags]]:
    """Mark the rows of each network that `by` and its own condition in `where` ask for."""
    if layout.by is None:
        yield None, np.ones(table.length, bool)
        return
    place = table.place(layout.by)
    own = {key: test for key, test in (layout.where or {}).items() if table.place(key) == place}
    names, (codes,) = _identify(table, [place], Layout())
    rows = selected(table, Layout(where=own))
    for row in np.flatnonzero(rows & (codes < 0))[:1]:
        raise table.fault(f"the {layout.by} is missing; leave such rows out with `where`", row)
    order = _in_order_of_appearance([codes], rows, len(names))
    for code, name in zip(order, names[order].tolist(), strict=True):
        yield name, codes == code


def _in_order_of_appearance(ends: list[Int32s], rows: Flags, count: int) -> Array:
    """Return the places of the labels that these rows name, reading each row from its source."""
    never = np.iinfo(np.int32).max

    def first_mentions(k: int) -> Array:
        places = ends[k] if rows.all() else ends[k][rows]
        first, unseen = np.full(count + 1, never, np.int32), np.ones(count + 1, bool)
        for start, stop in chunks(len(places), _BLOCK):
            fresh = start + np.flatnonzero(unseen.take(places[start:stop])).astype(np.int32)
            np.minimum.at(first, places[fresh], fresh)
            unseen[places[fresh]] = False
        return first[:-1].astype(np.int64) * len(ends) + k

    first = reduce(np.minimum, parallel_map(first_mentions, range(len(ends))))
    named = np.flatnonzero(first < never * len(ends))
    return np.sort(first[named] << 31 | named) & never


def _edges(ends: list[Int32s], links: list[Flags], order: Array, count: int) -> list[Int32s]:
    """Return the tails and the heads as vertex numbers, one column of targets after another."""
    vertex = np.empty(count, np.int32)
    vertex[order] = np.arange(len(order))

    def numbers(columns: Sequence[Int32s]) -> Int32s:
        parts = [x if rows.all() else x[rows] for x, rows in zip(columns, links, strict=True)]
        places = np.concatenate(parts) if parts[1:] else parts[0]
        found = np.empty_like(places)
        for start, stop in chunks(len(places), _BLOCK):
            vertex.take(places[start:stop], out=found[start:stop], mode="clip")
        return found

    return parallel_map(numbers, [ends[:1] * len(links), ends[1:]])


def _kind_column(table: Table, places: list[int]) -> int | None:
    """Find Gephi's column of Directed and Undirected."""
    for k, name in enumerate(table.names):
        if k not in places and plain(name).endswith(("type", "direction")):
            cells = table.columns[k].at(range(min(table.length, 100)))
            if any(str(cell).lower() in MUTUAL for cell in cells):
                return k
    return None


def _mutual(table: Table, kind: int, links: list[Flags]) -> Flags:
    column = table.columns[kind]
    answers = column.apply(lambda cells: [MUTUAL.get(str(x).lower(), -1) for x in cells], int, -1)
    for row in np.flatnonzero((answers < 0) & reduce(np.logical_or, links))[:1]:
        cell = column.at([row])[0] or ""
        raise table.fault(f"the type {cell!r} is neither Directed nor Undirected", row)
    return np.concatenate([answers[rows] for rows in links]) > 0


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


def _note_rows(ends: list[Int32s], kept: Flags, dropped: int) -> None:
    if any(end.min(initial=0) < 0 for end in ends):
        source, target = ends[0] >= 0, reduce(np.logical_or, (end >= 0 for end in ends[1:]))
        for lacking, rows in (("target", source & ~target), ("source", target & ~source)):
            if count := int(np.count_nonzero(rows & kept)):
                warn(f"read {plural(count, 'row')} without a {lacking} as a vertex and no edge")
    if dropped:
        warn(
            f"dropped {plural(dropped, 'id')} seen only in rows that fail `where`; "
            "--isolates (in Python, isolates=True) keeps them"
        )


def _check_labels(labels: list[Any], na_is_name: bool) -> None:
    """Tell of text that may have been meant as a number, as nobody, or as another label."""
    texts = [label for label in labels if isinstance(label, str)]
    if digits := set(filter(str.isdigit, texts)):
        for text in filter(_THOUSANDS.fullmatch, texts):
            if plain(text) in digits:
                raise ValueError(f"the id {plain(text)} is also written {text!r}; use one spelling")
        for odd in islice((x for x in texts if whole(x) is None), 1):
            warn(f"the labels stay text, because {odd!r} is not a plain integer")
    for code in [x for x in texts if len(x) < 5 and is_blank(x) and not na_is_name][:1]:
        warn(f"read {code!r} as a name; if it is nobody, pass --missing (in Python, missing=)")
    looks = [unicodedata.normalize("NFKC", text).casefold().strip(". ") for text in texts]
    if len(set(looks)) < len(looks):
        look = Counter(looks).most_common(1)[0][0]
        first, second, *_ = (text for text, own in zip(texts, looks, strict=True) if own == look)
        warn(f"several labels look like {first!r} but stay apart, such as {second!r}")
