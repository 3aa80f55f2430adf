"""Tell an edge list's header from its first edge, and find the columns that hold the ends."""

import re
from dataclasses import dataclass
from itertools import permutations

from topo.errors import warn
from topo.io.listings import INTEGER
from topo.io.rows import BLANKS, NUMBER, Row
from topo.io.sources import Fault

MAX_TITLE_ROWS = 30
HOW_TO_HEAD = "put a header that names the columns source and target above the edges"
PANDAS_NAMES = ["0", "1"], ["0", "1", "2"]  # of columns that nobody has named


def _pairs(text: str) -> set[tuple[str, ...]]:
    return {tuple(pair.split("/")) for pair in text.split()}


# Words that mark the two ends. The second kind could also be the names of vertices.
_SURE = _pairs(
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient ego/alter "
    "observer/observed follower/followee follower/followed citing/cited"
)
_LIKELY = _pairs(
    "1/2 0/1 a/b i/j u/v x/y one/two start/end tail/head parent/child left/right row/col"
)
_NOMINEES = {"alter", "friend", "neighbor", "neighbour", "contact", "partner", "choice"}
_COLUMN_WORDS = _NOMINEES | {
    *("id", "name", "label", "node", "vertex", "agent", "actor", "user", "person", "member"),
    *("author", "respondent", "household", "hh", "hhid", "pid"),
}
_WEIGHT_WORDS = {"weight", "weights", "w", "value", "count", "strength", "n", "type"}


@dataclass(frozen=True)
class Header:
    """A header row. `line` is the last line above the edges; `names` is empty under a title."""

    line: int = 0
    names: tuple[str, ...] = ()
    source: int = 0
    target: int = 1
    guessed: bool = False


def sure_header(top: list[Row]) -> Header | None:
    """Find a row, perhaps below titles, whose words can only be the names of the two ends."""
    for k, (line, cells) in enumerate(top[:MAX_TITLE_ROWS]):
        if not (ends := _named_ends(cells, _SURE)):
            continue
        below = [row for _, row in top[k + 1 :] if row != cells]
        if k and any(cells[ends[0]] in row or cells[ends[1]] in row for _, row in top[:k]):
            return None
        if words(cells[ends[0]]) != ["source"]:  # in u,v,valid_from,valid_to the ends are u and v
            ends = min(ends, _named_ends(cells, _LIKELY) or ends, key=min)
        vertices = {row[end] for row in below for end in ends if end < len(row)}
        for _, title in top[:k]:
            if len(title) == len(cells) and not vertices.isdisjoint(title[end] for end in ends):
                raise Fault("this looks like a header, but there are edges above it", line)
        return Header(line, tuple(cells), *ends)
    return None


def guessed_header(top: list[Row], delimiter: str) -> Header:
    """Find titles and a header by how they differ from the rows below them."""
    titles = _title_count(top)
    above = Header(top[titles - 1][0] if titles else 0)
    (line, first), below = top[titles], [cells for _, cells in top[titles + 1 :]]
    if len(first) < 2 or not below or not _stands_out(first, below):
        return above
    if delimiter == BLANKS and all(len(cells) != len(first) for cells in below):
        return Header(line)
    ends = _named_ends(first, _LIKELY)
    if ends is None:
        start = int(not first[0])  # R and pandas write an unnamed column of row numbers
        ends = start, start + 1
        _check_unnamed_ends(first[start:], [cells[start:] for cells in below], line)
    elif any(first[: min(ends)]) and _NOMINEES.intersection(words(first[ends[0]])):
        raise Fault("these rows seem to list several edges each; give each edge a row", line)
    values = {cells[end] for cells in below for end in ends if end < len(cells)}
    if len(first) > 2 < len(below) and values <= {"0", "1"}:
        raise Fault("this looks like a matrix whose labels are out of place", line)
    warn(f"read line {line} as a header, with edges from {first[ends[0]]!r} to {first[ends[1]]!r}")
    return Header(line, tuple(first), *ends, guessed=True)


def words(name: str) -> list[str]:
    """Split FromNodeId, from_node_id and node1 into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", name)]


def serial(label: str) -> str:
    """What labels such as n1 and n22 have in common."""
    return re.sub("[0-9]+", "0", label)


def counts_rows(column: list[str]) -> bool:
    """Whether a column runs 0, 1, 2, … or 1, 2, 3, …"""
    return any(column == [str(k + start) for k in range(len(column))] for start in (0, 1))


def is_column_name(name: str) -> bool:
    return bool(name) and all(word in _COLUMN_WORDS for word in words(name) or [""])


def _named_ends(cells: list[str], marks: set[tuple[str, ...]]) -> tuple[int, int] | None:
    """Find two names that differ in one word, such as from_id and to_id. Bare ones come first."""
    known = {word for pair in marks for word in pair}
    split = [(k, name) for k, name in enumerate(map(words, cells[:100])) if known & set(name)]
    found = []
    for (i, one), (j, other) in permutations(split, 2):
        changes = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
        if len(one) == len(other) and len(changes) == 1 and changes[0] in marks:
            found.append((one != ["source"], len(one) > 1, i, j))
    return min(found)[2:] if found else None


def _title_count(top: list[Row]) -> int:
    """Count the leading rows of words that cannot be edges, leaving a possible header."""
    numeric = [all(map(NUMBER.fullmatch, cells[:2])) for _, cells in top]
    start = numeric.index(True) if True in numeric else 0
    if 0 < start <= MAX_TITLE_ROWS and all(numeric[start:]):
        width = len(top[start][1])
        if start == 1 or any(len(cells) != width for _, cells in top[:start]):
            return start - (len(top[start - 1][1]) == width > 1)
    lone = next((k for k, (_, cells) in enumerate(top) if len(cells) > 1), 0)
    if lone and len(top) > lone + 1 and _stands_out(top[lone][1], [c for _, c in top[lone + 1 :]]):
        return lone
    return 0


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    if not first[0]:
        return len(first) > 2 and all(cells[0].isdigit() for cells in below)
    values = {cell for cells in below for cell in cells[:2]}
    if first in PANDAS_NAMES:
        return not any(map(INTEGER.fullmatch, values))
    if any(map(NUMBER.fullmatch, first)) or not values.isdisjoint(first[:2]):
        return False
    columns = [[cells[k] for cells in below if k < len(cells)] for k in range(len(first))]
    numeric = [bool(column) and all(map(NUMBER.fullmatch, column)) for column in columns]
    if all(numeric[:2]) or any(
        is_numeric and name.lower() not in ("na", "nan", "") and (k > 1 or len(below) > 1)
        for k, (name, is_numeric) in enumerate(zip(first, numeric, strict=True))
    ):
        return True
    if not {*map(serial, first[:2])}.isdisjoint(map(serial, values)):
        return False  # node1 and node2 above node3 are vertices
    if all(len(name) == 1 for name in first[:2]):
        return len(below) > 1 and "".join(first[:2]).lower() in ("uv", "ij")
    general = all(_COLUMN_WORDS.intersection(words(name)) for name in first[:2])
    return general or _named_ends(first, _LIKELY) is not None


def _check_unnamed_ends(names: list[str], below: list[list[str]], line: int) -> None:
    """Refuse to take the first two columns as the ends unless they look like it."""
    sources = [cells[0] for cells in below if cells]
    overlap = not set(sources).isdisjoint(cells[1] for cells in below if len(cells) > 1)
    keyed = words(names[0]) in (["id"], ["node"], ["name"], ["label"], ["vertex"])
    keys = len(set(sources)) == len(sources) and not (overlap and is_column_name(names[1]))
    if keyed and (names[1].lower() in ("label", "name") or keys):
        raise Fault("this looks like a node table: it has no source and target columns", line)
    weights = [name.lower() in _WEIGHT_WORDS for name in names]
    numbered = len(below) > 3 and counts_rows(sources)  # the rows' own numbers, or a path
    if (not overlap and weights[1]) or ((numbered or not overlap) and not all(weights[2:])):
        raise Fault("there are no source and target columns; give two columns those names", line)
