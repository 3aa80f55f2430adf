"""Delimited text: an edge list, adjacency lists or a matrix."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from topo.errors import warn
from topo.io.banners import Banner, as_promised, read_banner
from topo.io.matrices import is_matrix, read_matrix
from topo.tables.cells import INTEGER, NUMBER
from topo.tables.edges import table_listings
from topo.tables.headers import SAY_WHICH, find_header, shape
from topo.tables.layout import Layout
from topo.tables.listings import Listing, Listings
from topo.tables.rows import Row, Text, likely_delimiter, without_networkx_data
from topo.tables.table import Column, Fault, Table, objects
from topo.tables.text import text_table

_OUR_HEADER = re.compile(rb'("?)Source\1([,\t])\1Target\1\2\1Type\1[\r\n]')
_UNCLOSED = re.compile(r"[(\[][^)\]]*")
_FOOTER = re.compile(r"(notes?|source): .*|(grand )?(totals?|sum):?|`{3}", re.I)


def read_delimited(data: bytes, suffix: str, format: str | None, layout: Layout) -> Listings:
    """Parse text that holds rows. `format` says of what kind, or else the contents do."""
    banner, ours = read_banner(data), _OUR_HEADER.match(data)
    declared = banner != Banner()
    if banner.ours or ours:
        text = Text(data, ours[2].decode() if ours else "\t", verbatim=True)
        layout = replace(layout, header=bool(ours))
    else:
        data, from_networkx = without_networkx_data(data)
        text = open_text(data, format if format in ("csv", "tsv") else suffix, layout)
        declared = declared or from_networkx
        if from_networkx and format == "adjlist":
            raise ValueError("a multiline adjacency list is not supported; save an edge list")
    if not text.top:
        return {None: Listing([], [], [], None)}
    selects = set(layout.keys) - {"value", "weight"}
    unknown = not (declared or selects or format in ("edgelist", "adjlist") or text.verbatim)
    if format == "matrix" or (unknown and is_matrix(text, layout)):
        return read_matrix(text, layout)
    header = find_header(text, layout, wanted_names(layout.keys))
    comments: list[Row] = []
    if format == "adjlist":
        layout.allow("adjacency lists", "missing", "header", "skip", "delimiter", "encoding")
        table, unknown = _adjacency_table(text, header), False
    else:
        table = text_table(text, header, comments)
        table.declared = declared or (format == "edgelist" and _is_ragged(text))
    if not table.length:
        return {None: Listing([], [], [], None)}
    if not text.verbatim:
        _check_last_row(table)
    if not (table.names or text.verbatim) and _UNCLOSED.fullmatch(text.top[0][1][0]):
        raise table.fault("the first label is cut at a separator; put labels in quotes", 0)
    if unknown and not table.names:
        _check_stray_rows(table, comments)
    taken = replace(layout, header=bool(header[1]), delimiter=text.delimiter)
    listings = table_listings(table, taken)
    if not table.names and layout.header is None and not declared and format != "adjlist":
        _check_first_row(text, header[0], table, listings.get(None))
    if layout.where or layout.by is not None or layout.codes:
        banner = replace(banner, edges=None, vertices=None)
    return {name: as_promised(listing, banner) for name, listing in listings.items()}


def open_text(data: bytes, suffix: str, layout: Layout) -> Text:
    skip = layout.skip or 0
    return Text(data, layout.delimiter or likely_delimiter(data, suffix, skip), skip)


def wanted_names(keys: list[Hashable]) -> list[str]:
    return [key for key in keys if isinstance(key, str) and not key.isdecimal()]


def _is_ragged(text: Text) -> bool:
    return len({len(cells) for _, cells in text.top} - {1}) > 1


def _adjacency_table(text: Text, header: Row) -> Table:
    """Give each neighbour a row of its own. A vertex that lists nobody gets an empty target."""
    (after, names), pairs = header, []
    quoted = text.quotes_its_words(after)
    for line, (vertex, *others) in text.rows(after, bool(names), blank_na=quoted):
        pairs += [(vertex, other, line) for other in [x for x in others if x] or [""]]
    columns = [Column(objects([pair[k] for pair in pairs])) for k in range(2)]
    return Table(columns, len(pairs), (), lambda row: pairs[row][2], quoted, declared=True)


def _check_last_row(table: Table) -> None:
    """A spreadsheet's row of totals would pass as a vertex."""
    last = table.length - 1
    cell = next(filter(None, (column.at([last])[0] for column in table.columns)), "")
    if _FOOTER.fullmatch(cell) and sum(cells.count(cell) for cells in table.sample) < 2:
        cause = "this looks like a row of totals or a footer, not a vertex; remove it"
        raise table.fault(cause, last)


def _check_stray_rows(table: Table, comments: list[Row]) -> None:
    """Without a header, a row of one cell may be a note, and a hashtag may start an edge."""
    if len(table.columns) < 2:
        return
    first, second = table.columns[:2]
    known = {*table.sample[0], *table.sample[1]} if comments else set()
    for line, (tag, *others) in comments:
        hashtag = len(others) == len(table.columns) - 1 and tag[1:2].isalpha()
        if hashtag and tag[1:] not in known and (others[0] in known or others[0][:1] == "#"):
            raise Fault(f"this could be a comment or an edge from {tag!r}; quote it", line)
    if str(first.at([0])[0]).endswith(":"):
        advice = "for adjacency lists, drop the colons and pass --format adjlist"
        raise table.fault(f"start a note with #; {advice}", 0)
    if second.has_gaps:
        targets = [str(cell) for cell in second.coded[0].tolist()]
        numeric, marks = all(map(NUMBER.fullmatch, targets)), set(" \t,;:=") - set("".join(targets))
        lone = np.flatnonzero(second.coded[1] < 0).tolist()
        for row, name in zip(lone, first.at(lone), strict=True):
            if name and ((numeric and not NUMBER.fullmatch(name)) or not marks.isdisjoint(name)):
                cause = f"{name!r} could be a vertex, a note or a row with another separator"
                raise table.fault(f"{cause}; start a note with #, or pass --skip or --format", row)


def _check_first_row(text: Text, after: int, table: Table, listing: Listing | None) -> None:
    """Refuse a first row that could as well be a header, a title or the counts n and m."""
    (line, first), *below = [row for row in text.top if row[0] > after]
    if listing is None or not below:
        return

    def recurs(cell: str) -> bool:
        found = (
            column.apply(lambda xs: [str(x) == cell for x in xs], bool, False)
            for column in table.columns
        )
        return sum(map(np.count_nonzero, found)) > 1

    if all(map(INTEGER.fullmatch, first)):
        n, m = len(listing.labels), table.length - 1
        counts = int(first[-1]) == m and int(first[0]) >= n - 2
        if m > 2 and (counts or first == [str(n - 1)]) and not all(map(recurs, first)):
            raise Fault(f"this looks like counts and not an edge; {SAY_WHICH}", line)
        if first == ["0", "1"] and text.delimiter == "," and not recurs("0"):
            warn(f"read line {line} as an edge; pass --header if it is the header pandas writes")
        return
    shapes = {shape(cell) for _, cells in below for cell in cells[:2]}
    words = [x for x in first[:2] if not NUMBER.fullmatch(x)]
    if words and shapes.isdisjoint(map(shape, words)) and not any(map(recurs, first[:2])):
        what = "a header or an edge" if first[1:] else "a title or a vertex"
        raise Fault(f"{text.line(line).strip()!r} could be {what}; {SAY_WHICH}", line)
