"""Delimited text: decide whether it is an edge list or a matrix, and where its rows start."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from topo.errors import warn
from topo.io.banners import Banner, read_banner
from topo.io.edgelists import read_edges
from topo.io.headers import Header, counts_rows, guessed_header, sure_header
from topo.io.listings import Listing, counted
from topo.io.matrices import looks_like_matrix, read_matrix
from topo.io.rows import DELIMITERS, Row, likely_delimiter, rows, sample
from topo.io.sources import Fault, lines


def read_table(text: bytes, suffix: str, format: str | None) -> Listing:
    """Parse an edge list or a matrix. `format` settles which, or else the contents do."""
    banner = read_banner(text)
    if banner.ours:
        return read_edges(text, "\t", Header(), banner, doubt=False)
    delimiter = likely_delimiter(text, format if format in ("csv", "tsv") else suffix)
    top = sample(text, delimiter)
    if format == "matrix":
        return read_matrix(text, delimiter, top)
    header = sure_header(top) or _commented_header(text, delimiter, top)
    if header is None:
        delimiter, header = _other_delimiter(text, delimiter)
    known = format == "edgelist" or banner != Banner()
    if header is None and top and not known and looks_like_matrix(top):
        return read_matrix(text, delimiter, top)
    if header is None:
        header = guessed_header(top, delimiter) if top else Header()
    if titles := sum(line < header.line + (not header.names) for line, _ in top):
        warn(f"skipped {counted(titles, 'title row')} above the edges")
    return read_edges(text, delimiter, _past_row_names(text, delimiter, header), banner, not known)


def _commented_header(text: bytes, delimiter: str, top: list[Row]) -> Header | None:
    """Use a last comment such as `# id,source,target` if it has a name for each column."""
    comments: list[Row] = []
    next(rows(text, delimiter, comments=comments), None)
    if not comments or not top:
        return None
    line, (first, *others) = comments[-1]
    names = [name for name in (first.lstrip("#% "), *others) if name]
    header = sure_header([(line, names)]) if len(names) == len(top[0][1]) else None
    return header if header and (header.source, header.target) != (0, 1) else None


def _other_delimiter(text: bytes, likely: str) -> tuple[str, Header | None]:
    """A header shows the delimiter even where another mark is commoner in the cells."""
    for delimiter in DELIMITERS.replace(likely, ""):
        with suppress(Fault):
            if header := sure_header(list(islice(rows(text, delimiter), 5))):
                return delimiter, header
    return likely, None


def _past_row_names(text: bytes, delimiter: str, header: Header) -> Header:
    """R's write.table starts each row with a quoted row number that the header does not name."""
    below = sample(text, delimiter, after=header.line) if header.names else []
    if not below or any(len(cells) != len(header.names) + 1 for _, cells in below):
        return header
    _, first = next(islice(lines(text), below[0][0] - 1, None))
    if not (first.startswith('"') and counts_rows([cells[0] for _, cells in below])):
        return header
    names = ("", *header.names)
    return replace(header, names=names, source=header.source + 1, target=header.target + 1)
