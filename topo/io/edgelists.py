"""The rows of an edge list, and the checks that keep other tables from passing as one."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, filterfalse

import numpy as np
from numpy.typing import NDArray

from topo.errors import warn
from topo.graph import Labels
from topo.io.banners import Banner
from topo.io.headers import HOW_TO_HEAD, Header, words
from topo.io.listings import INTEGER, Listing, counted, note_ignored, typed
from topo.io.rows import BLANKS, NUMBER, Row, rows, sample
from topo.io.sources import Fault
from topo.runtime import unguarded

# Below this, importing numba would take longer than reading the file without it.
BULK_BYTES = 1 << 19

MUTUAL = {"undirected": True, "mutual": True, "directed": False}

_ARROW = re.compile("[-<=>→]+")
_VALUE = re.compile(r"[+\-.]?[0-9].*|\{\}|na|nan|true|false|", re.I)


@dataclass(frozen=True)
class Columns:
    """The shape of the first rows.

    Attributes:
        kind: Gephi's column of Directed and Undirected, if there is one.
        only_values: Whether the cells after the first two are numbers and the like, not words.
        doubt: Whether nothing but their look says that the rows are edges.
    """

    delimiter: str
    header: Header
    width: int
    kind: int | None
    only_values: bool
    doubt: bool


@dataclass
class Ends:
    """The edges, with vertices numbered as they first appear, and the rows that had one end."""

    labels: Labels
    tails: NDArray[np.int32]
    heads: NDArray[np.int32]
    mutual: NDArray[np.bool_] | None
    lone: int


def read_edges(text: bytes, delimiter: str, header: Header, banner: Banner, doubt: bool) -> Listing:
    """Parse the rows below the header. With `doubt`, nobody has said that they are edges."""
    top = sample(text, delimiter, after=header.line, headed=bool(header.names))
    width = len(header.names) or max([2, *(len(cells) for _, cells in top[:1])])
    if not header.names and (not doubt or not top or len(top[0][1]) == 1):
        width = max([2, *(len(cells) for _, cells in top)])
    only_values = all(_VALUE.fullmatch(cell) for _, cells in top for cell in cells[2:])
    doubt = doubt and not header.names
    columns = Columns(delimiter, header, width, _kind_column(header, top), only_values, doubt)
    if doubt:
        _check_cells(top, delimiter)
    ends = None
    if len(text) > BULK_BYTES and top:
        from topo.io.bulk import scan_regular

        ends = scan_regular(text, columns)
    ends = ends or scan(text, columns)
    if doubt and top:
        _check_first_row(top, ends)
    if header.guessed and header.names[header.source] in _texts(ends.labels):
        raise Fault(f"this could be a header or an edge; {HOW_TO_HEAD}", header.line)
    _note(columns, ends)
    mutual = banner.mutual if ends.mutual is None else ends.mutual
    return _as_promised(
        Listing(ends.labels, ends.tails, ends.heads, mutual), len(ends.tails), banner
    )


def read_adjacency_lists(text: bytes) -> Listing:
    """Parse networkx's adjlist: a vertex, then those that it observes."""
    number: dict[str, int] = defaultdict(count().__next__)
    lists = [[number[cell] for cell in cells] for _, cells in rows(text, BLANKS)]
    tails = [vertex for vertex, *others in lists for _ in others]
    return Listing(typed(list(number)), tails, [w for row in lists for w in row[1:]], None)


def scan(text: bytes, columns: Columns) -> Ends:
    """Read row by row, which copes with any irregularity and knows each line's number."""
    header, names = columns.header, list(columns.header.names)
    source, target, kind = header.source, header.target, columns.kind
    number: dict[str, int] = defaultdict(count().__next__)
    numbers, mutual = array("i"), []
    lone: list[Row] = []
    comments: list[Row] = []
    body = rows(text, columns.delimiter, after=header.line, headed=bool(names), comments=comments)
    for line, cells in body:
        if len(cells) != columns.width:
            cells = _padded(cells, columns, line)
        if cells == names:  # files that were joined end to end repeat their header
            continue
        if not cells[source]:
            raise Fault("the source is empty", line)
        tail = number[unguarded(cells[source])]
        if not cells[target]:
            lone.append((line, [cells[source]]))
            continue
        numbers.append(tail)
        numbers.append(number[unguarded(cells[target])])
        if kind is not None:
            if cells[kind].lower() not in MUTUAL:
                raise Fault(f"the type {cells[kind]!r} is neither Directed nor Undirected", line)
            mutual.append(MUTUAL[cells[kind].lower()])
    if columns.doubt:
        _check_lone_rows(lone, number, bool(numbers))
        _check_comments(comments, number, columns.width)
    pairs = np.frombuffer(numbers, np.int32)
    kinds = None if kind is None else np.array(mutual, bool)
    return Ends(typed(list(number)), pairs[::2], pairs[1::2], kinds, len(lone))


def _kind_column(header: Header, top: list[Row]) -> int | None:
    for k, name in enumerate(header.names):
        values = [cells[k].lower() for _, cells in top if k < len(cells)]
        if {"type", "direction"} & set(words(name)) and not MUTUAL.keys().isdisjoint(values):
            return k
    return None


def _padded(cells: list[str], columns: Columns, line: int) -> list[str]:
    """Fill a short row. An uneven row could be an adjacency list, or hold an unquoted name."""
    if columns.header.names:
        unclear = len(cells) > columns.width
    else:
        values = columns.only_values and all(map(_VALUE.fullmatch, cells[2:]))
        listlike = all(map(INTEGER.fullmatch, cells))
        unclear = columns.doubt and len(cells) > 1 and (listlike or not values)
    if unclear:
        raise Fault(
            f"this row has {len(cells)} cells where {columns.width} are expected. Quote any name "
            "that holds the separator; for adjacency lists pass --format adjlist, and to read "
            "just the first two columns of a file without a header, --format edgelist",
            line,
        )
    return cells + [""] * (columns.width - len(cells))


def _check_cells(top: list[Row], delimiter: str) -> None:
    """Without a header, further columns must not be vertices or pieces of their names."""
    vertices = {cell for _, cells in top for cell in cells[:2]}
    for line, cells in top:
        if len(cells) > 1 and cells[0][:1] in ("(", "[") and cells[0][-1] not in ")]":
            raise Fault(f"the label {cells[0]!r} is cut at a separator; put labels in quotes", line)
        if all(map(NUMBER.fullmatch, cells[:2])):
            continue
        for cell in cells[2:]:
            word = not _VALUE.fullmatch(cell) and (delimiter == BLANKS or cell in vertices)
            if word or _ARROW.fullmatch(cells[1]) or (cell in vertices and cells[0].isdigit()):
                raise Fault(
                    f"{cell!r} follows the first two cells, so it is unclear which are the ends. "
                    f"Quote names that hold spaces, or {HOW_TO_HEAD}",
                    line,
                )


def _check_lone_rows(lone: list[Row], number: dict[str, int], has_edges: bool) -> None:
    """A row of one cell is an isolated vertex, unless it looks like a note or an uncut row."""
    if lone and not has_edges:
        raise Fault("no row has two cells, so this is not an edge list", lone[0][0])
    names = {cells[0] for _, cells in lone}
    others = [label for label in number if label not in names] if lone else []
    numeric = bool(others) and all(map(INTEGER.fullmatch, others))
    marks = {mark for mark in " \t,;:=" if not any(mark in label for label in others)}
    for line, (name,) in lone:
        if (numeric and not INTEGER.fullmatch(name)) or not marks.isdisjoint(name):
            raise Fault(
                f"{name!r} could be a vertex, a note or a row with another separator; "
                f"start a note with #, or {HOW_TO_HEAD}",
                line,
            )


def _check_comments(comments: list[Row], number: dict[str, int], width: int) -> None:
    for line, cells in comments:
        tag = cells[0][1:]
        hashtag = len(cells) == width and tag[:1].isalpha() and tag not in number
        if hashtag and (cells[1] in number or cells[1].startswith("#")):
            raise Fault(f"this could be a comment or an edge from {cells[0]!r}; quote it", line)


def _check_first_row(top: list[Row], ends: Ends) -> None:
    """Refuse a first row that could as well be a header, or the counts of vertices and edges."""
    line, first = top[0]
    n, m = len(ends.labels), len(ends.tails)

    def degree(vertex: int) -> int:
        return int(np.count_nonzero(ends.tails == vertex) + np.count_nonzero(ends.heads == vertex))

    if all(map(INTEGER.fullmatch, first)):
        size, edges = int(first[0]), int(first[-1])
        if len(first) == 1 and not degree(0) and size in (n - 1, m) and m > 2:
            raise Fault(f"{size} looks like a count and not a vertex; start it with #", line)
        if len(first) > 1 and edges == m - 1 > 2 and size >= n - 2:
            if min(degree(0), degree(1)) == 1:
                raise Fault("this looks like counts and not an edge; start the line with #", line)
            warn(f"read line {line} as an edge; start it with # if it counts vertices and edges")
    elif len(first) > 1 and m > 1 and ends.heads[0] == 1 and degree(0) == degree(1) == 1:
        shapes = {_shape(cell) for _, cells in top[1:] for cell in cells[:2]}
        if _shape(first[0]) not in shapes and not any(map(NUMBER.fullmatch, first)):
            degrees = np.bincount(np.concatenate([ends.tails, ends.heads]))
            if np.count_nonzero(degrees[ends.tails] + degrees[ends.heads] == 2) == 1:
                raise Fault(f"this could be a header or an edge; {HOW_TO_HEAD}", line)
            warn(f"read line {line} as an edge; if it is a header, name the ends source and target")


def _shape(label: str) -> str:
    """What serial labels have in common: a and b, or n1 and n22."""
    return "a" if len(label) == 1 else re.sub("[0-9]+", "0", label)


def _texts(labels: Labels) -> Iterable[str]:
    return labels if len(labels) and isinstance(labels[0], str) else ()  # type: ignore[return-value]


def _note(columns: Columns, ends: Ends) -> None:
    header = columns.header
    used = (header.source, header.target, columns.kind)
    if unused := [repr(name) for k, name in enumerate(header.names) if name and k not in used]:
        note_ignored(f"the column{'s' * (len(unused) > 1)} {', '.join(unused)}")
    elif not header.names and columns.width > 2:
        note_ignored("the weights or other values after the first two columns")
    if ends.lone:
        warn(f"read {counted(ends.lone, 'row')} without a target as a vertex and no edge")
    if any(map(str.isdigit, _texts(ends.labels))):
        odd = next(filterfalse(INTEGER.fullmatch, _texts(ends.labels)))
        warn(f"the labels stay text, because {odd!r} is not a plain integer")


def _as_promised(listing: Listing, m: int, banner: Banner) -> Listing:
    if banner.edges is not None and m < banner.edges:
        raise ValueError(
            f"the banner promises {banner.edges:,} edges and the file has {m:,}, so it looks "
            "truncated; if the edges were removed on purpose, remove the banner's counts too"
        )
    if banner.vertices is not None and len(listing.labels) < banner.vertices:
        warn(f"the banner counts {banner.vertices:,} vertices and {len(listing.labels):,} appear")
    if banner.bipartite:
        return _two_sides(listing, banner.numbered or (0, 0))
    if banner.numbered and len(listing.labels) < banner.numbered[0] and not _texts(listing.labels):
        absent = np.setdiff1d(np.arange(1, banner.numbered[0] + 1), np.asarray(listing.labels))
        return replace(listing, labels=np.concatenate([listing.labels, absent]).astype(int))
    return listing


def _two_sides(listing: Listing, sizes: tuple[int, ...]) -> Listing:
    """KONECT numbers each side of a bipartite graph from 1."""
    warn("the graph is bipartite, so its two columns' vertices are kept apart as L1, … and R1, …")
    names = np.array([str(label) for label in listing.labels], object)
    number: dict[str, int] = defaultdict(count().__next__)
    for side, size in zip("LR", sizes, strict=True):
        number.update({f"{side}{k + 1}": number[f"{side}{k + 1}"] for k in range(size)})
    tails = [number[f"L{name}"] for name in names[np.asarray(listing.tails)]]
    heads = [number[f"R{name}"] for name in names[np.asarray(listing.heads)]]
    return Listing(list(number), tails, heads, True)
