"""The rows of an edge list, and the checks that keep other tables from passing as one."""

import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, filterfalse

import numpy as np
from numpy.typing import NDArray

from topo.errors import plural, warn
from topo.graph import Labels
from topo.io import doubts
from topo.io.banners import Banner
from topo.io.headers import HOW_TO_HEAD, Header, words
from topo.io.listings import INTEGER, Listing, note_ignored, typed
from topo.io.rows import BLANKS, Row, rows, sample
from topo.io.sources import Fault
from topo.runtime import unguarded

# Below this, importing numba would take longer than reading the file without it.
BULK_BYTES = 1 << 19

MUTUAL = {"undirected": True, "mutual": True, "directed": False}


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
    only_values = all(doubts.VALUE.fullmatch(cell) for _, cells in top for cell in cells[2:])
    doubt = doubt and not header.names
    columns = Columns(delimiter, header, width, _kind_column(header, top), only_values, doubt)
    if doubt:
        doubts.check_cells(top, delimiter)
    ends = None
    if len(text) > BULK_BYTES and top:
        from topo.io.bulk import scan_regular

        ends = scan_regular(text, columns)
    ends = ends or scan(text, columns)
    if doubt and top:
        doubts.check_first_row(top, delimiter, len(ends.labels), ends.tails, ends.heads)
    if not banner.ours:
        doubts.check_last_line(text)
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
    lists = []
    for line, cells in rows(text, BLANKS):
        if cells[-1] == "{}":
            raise Fault("a multiline adjacency list is not supported; save an edge list", line)
        lists.append([number[cell] for cell in cells])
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
        doubts.check_lone_rows(lone, number, len(numbers) // 2)
        doubts.check_comments(comments, number, columns.width)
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
        values = columns.only_values and all(map(doubts.VALUE.fullmatch, cells[2:]))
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
        warn(f"read {plural(ends.lone, 'row')} without a target as a vertex and no edge")
    if any(map(str.isdigit, _texts(ends.labels))):
        odd = next(filterfalse(INTEGER.fullmatch, _texts(ends.labels)))
        warn(f"the labels stay text, because {odd!r} is not a plain integer")
    if not "".join(_texts(ends.labels)).isascii():
        looks = Counter(unicodedata.normalize("NFKC", label) for label in _texts(ends.labels))
        for look in [look for look, copies in looks.items() if copies > 1][:1]:
            warn(f"several labels look like {look!r} but differ in Unicode, so they stay apart")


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
