"""Delimited text: decide whether it is an edge list or a matrix, and where its rows start."""

from contextlib import suppress
from itertools import islice

from topo.errors import plural, warn
from topo.io.banners import Banner, read_banner
from topo.io.edgelists import read_edges
from topo.io.headers import Header, counts_rows, guessed_header, sure_header
from topo.io.listings import INTEGER, Listing
from topo.io.matrices import looks_like_matrix, read_matrix
from topo.io.rows import DELIMITERS, NUMBER, Row, likely_delimiter, rows, sample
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
    top = _with_corner(text, delimiter, top)
    header = sure_header(top) or _commented_header(text, delimiter, top)
    if header is None:
        delimiter, header = _other_delimiter(text, delimiter)
    known = format == "edgelist" or banner != Banner()
    if header is None and top and not known and looks_like_matrix(top):
        return read_matrix(text, delimiter, top)
    if header is None:
        header = guessed_header(top, delimiter) if top else Header()
    if titles := sum(line < header.line + (not header.names) for line, _ in top):
        warn(f"skipped {plural(titles, 'title row')} above the edges")
    return read_edges(text, delimiter, header, banner, not known)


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


def _with_corner(text: bytes, delimiter: str, top: list[Row]) -> list[Row]:
    """R's write.table names its rows, and leaves out the header's cell above those names."""
    if len(top) < 2 or len(top[0][1]) < 2 or any(map(NUMBER.fullmatch, top[0][1])):
        return top
    (line, first), below = top[0], [cells for _, cells in top[1:]]
    names = [cells[0] for cells in below]
    if any(len(cells) != len(first) + 1 for cells in below) or len(set(names)) < len(names):
        return top
    # Otherwise the header may just lack a name for the weights.
    quoted = next(islice(lines(text), top[1][0] - 1, None))[1].startswith('"')
    numbers = all(map(INTEGER.fullmatch, names))
    unlike = not any(NUMBER.fullmatch(cell) for cells in below for cell in cells[1:3])
    by_r = numbers and (quoted or unlike or (counts_rows(names) and len(names) > 9))
    return [(line, ["", *first]), *top[1:]] if by_r else top
