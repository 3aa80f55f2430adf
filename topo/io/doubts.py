"""Refuse the tables that would read as an edge list but may well mean something else."""

import re

import numpy as np
from numpy.typing import NDArray

from topo.errors import warn
from topo.io.headers import HOW_TO_HEAD, PANDAS_NAMES, serial
from topo.io.listings import INTEGER
from topo.io.rows import BLANKS, NUMBER, Row
from topo.io.sources import Fault

_UNCLOSED = re.compile(r"[(\[][^)\]]*")
_ARROW = re.compile("[-<=>→]+")
VALUE = re.compile(r"[+\-.]?[0-9].*|\{\}|na|nan|true|false|", re.I)
_FOOTER = re.compile(
    rb'[\r\n]"?((notes?|source): [^\r\n,;\t]*|(grand )?(totals?|sum):?"?([,;\t]{2,}[^a-z\r\n]*)?)'
    rb"[\s,;]*\Z",
    re.I,
)


def check_cells(top: list[Row], delimiter: str) -> None:
    """Without a header, further columns must not be vertices or pieces of their names."""
    vertices = {cell for _, cells in top for cell in cells[:2]}
    for line, cells in top:
        if len(cells) > 1 and _UNCLOSED.fullmatch(cells[0]):
            raise Fault(f"the label {cells[0]!r} is cut at a separator; put labels in quotes", line)
        if cells[0].endswith(":") and delimiter == BLANKS:
            advice = "for adjacency lists, drop the colons and pass --format adjlist"
            raise Fault(f"start a note with #; {advice}", line)
        if all(map(NUMBER.fullmatch, cells[:2])):
            continue
        for cell in cells[2:]:
            word = not VALUE.fullmatch(cell) and (delimiter == BLANKS or cell in vertices)
            numbered = cell in vertices and any(map(str.isdigit, cells[:2]))  # as in `e 1 2`
            if word or numbered or _ARROW.fullmatch(cells[1]):
                raise Fault(
                    f"{cell!r} follows the first two cells, so it is unclear which are the ends. "
                    f"Quote names that hold spaces, or {HOW_TO_HEAD}",
                    line,
                )


def check_lone_rows(lone: list[Row], number: dict[str, int], edges: int) -> None:
    """A row of one cell is an isolated vertex, unless it looks like a note or an uncut row."""
    if lone and not edges:
        raise Fault("no row has two cells, so this is not an edge list", lone[0][0])
    names = {cells[0] for _, cells in lone}
    others = [label for label in number if label not in names] if lone else []
    numeric = bool(others) and all(map(INTEGER.fullmatch, others))
    marks = {mark for mark in " \t,;:=" if len(lone) >= edges or not any(mark in x for x in others)}
    for line, (name,) in lone:
        if (numeric and not INTEGER.fullmatch(name)) or not marks.isdisjoint(name):
            raise Fault(
                f"{name!r} could be a vertex, a note or a row with another separator; "
                f"start a note with #, or {HOW_TO_HEAD}",
                line,
            )


def check_comments(comments: list[Row], number: dict[str, int], width: int) -> None:
    """A line that starts with a hashtag may be an edge."""
    for line, cells in comments:
        tag = cells[0][1:]
        hashtag = len(cells) == width and tag[:1].isalpha() and tag not in number
        if hashtag and (cells[1] in number or cells[1].startswith("#")):
            raise Fault(f"this could be a comment or an edge from {cells[0]!r}; quote it", line)


def check_first_row(
    top: list[Row], delimiter: str, n: int, tails: NDArray[np.int32], heads: NDArray[np.int32]
) -> None:
    """Refuse a first row that could as well be a header, or the counts of vertices and edges."""
    line, first = top[0]
    m = len(tails)

    def degree(vertex: int) -> int:
        return int(np.count_nonzero(tails == vertex) + np.count_nonzero(heads == vertex))

    if first in PANDAS_NAMES and delimiter == "," and degree(0) == 1 < m:
        warn(f"read line {line} as an edge; remove it if it is the header that pandas writes")
    if all(map(INTEGER.fullmatch, first)):
        size, edges = int(first[0]), int(first[-1])
        if len(first) == 1 and not degree(0) and size in (n - 1, m) and m > 2:
            raise Fault(f"{size} looks like a count and not a vertex; start it with #", line)
        if len(first) > 1 and edges == m - 1 > 2 and size >= n - 2:
            if min(degree(0), degree(1)) == 1:
                raise Fault("this looks like counts and not an edge; start the line with #", line)
            warn(f"read line {line} as an edge; start it with # if it counts vertices and edges")
    elif all(_shape(first[0]) != _shape(cell) for _, cells in top[1:] for cell in cells[:2]):
        if len(first) == 1 and not degree(0):
            raise Fault(
                f"this could be a title or a vertex; start it with #, or {HOW_TO_HEAD}", line
            )
        apart = len(first) > 1 and m > 1 and heads[0] == 1 and degree(0) == degree(1) == 1
        if apart and not any(map(NUMBER.fullmatch, first)):
            degrees = np.bincount(np.concatenate([tails, heads]))
            if np.count_nonzero(degrees[tails] + degrees[heads] == 2) == 1:
                raise Fault(f"this could be a header or an edge; {HOW_TO_HEAD}", line)
            warn(f"read line {line} as an edge; if it is a header, name the ends source and target")


def _shape(label: str) -> str:
    """What serial labels have in common: a and b, or n1 and n22."""
    return "a" if len(label) == 1 else serial(label)


def check_last_line(text: bytes) -> None:
    """A spreadsheet's row of totals would pass as an isolated vertex."""
    if footer := _FOOTER.search(text, max(len(text) - 1000, 0)):
        line = text.count(b"\n", 0, footer.start() + 1) + 1
        raise Fault("this looks like a row of totals or a footer, not a vertex; remove it", line)
