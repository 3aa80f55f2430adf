"""The rules that tell titles and a header from the rows below them."""

import re

from topo.errors import plural, warn
from topo.tables.cells import INTEGER, NUMBER, is_blank, is_word, plain
from topo.tables.ends import KEY, PERSON, named_ends
from topo.tables.layout import BLANKS, Layout
from topo.tables.rows import Row, Text
from topo.tables.table import Fault

MAX_TITLE_ROWS = 30
SAY_WHICH = "pass --header or --no-header (in Python, header=), or --skip N for N lines of titles"


def find_header(text: Text, layout: Layout, wanted: list[str]) -> Row:
    """Return the last line above the data, and the columns' names if there are any.

    A row that holds the `wanted` names is certain to be the header.
    """
    top = text.top
    if layout.header is False or not top:
        return text.skip, []
    named = next((k for k in range(len(top[:MAX_TITLE_ROWS])) if _names(top, k, wanted)), None)
    if named is None and not layout.header and (commented := _commented(text, wanted)):
        return commented
    titles = 0 if layout.skip is not None else _title_count(top) if named is None else named
    (line, first), below = top[titles], [cells for _, cells in top[titles + 1 :]]
    ids = {cell for cells in below for cell in cells[:2]}
    if any(len(cells) == len(first) and ids & {*cells[:2]} for _, cells in top[:titles]):
        raise Fault(f"this looks like a header, but there are edges above it; {SAY_WHICH}", line)
    if titles:
        warn(f"skipped {plural(titles, 'title row')} above the table")
    if not (layout.header or wanted or named == titles or _stands_out(first, below)):
        return top[titles - 1][0] if titles else text.skip, []
    # R's write.table names its rows, and leaves out the header's cell above those names.
    names = [cells[0] for cells in below]
    if below and all(len(cells) == len(first) + 1 for cells in below) and _numbers_rows(names):
        words = not any(NUMBER.fullmatch(cells[1]) for cells in below)
        if words or text.line(top[titles + 1][0]).startswith('"'):
            return line, ["", *first]
    return line, first


def _names(top: list[Row], k: int, wanted: list[str]) -> bool:
    """Whether row `k` holds the wanted names, or two that mark the ends and are no ids."""
    cells = top[k][1]
    if _holds(cells, wanted):
        return True
    names = {cells[end] for pair in named_ends(cells) for end in pair}
    elsewhere = (cell for _, row in top if row != cells for cell in row)
    if any(len(name) == 1 or name[-1].isdigit() for name in names):  # u v and node1 node2
        others = [cell for _, row in top[k + 1 :] if row != cells for cell in row[:2]]
        serial = {shape(name) for name in names if len(name) > 1} & set(map(shape, others))
        if serial or not others or any(len(row) == len(cells) for _, row in top[:k]):
            return False
    return bool(names) and names.isdisjoint(elsewhere)


def _holds(cells: list[str], wanted: list[str]) -> bool:
    return bool(wanted) and set(map(plain, wanted)) <= set(map(plain, cells))


def _commented(text: Text, wanted: list[str]) -> Row | None:
    """Use a last comment such as `# id,source,target` if it has a name for each column."""
    comments: list[Row] = []
    line, first = next(text.rows(text.skip, comments=comments))
    for _, (start, *others) in comments[-1:]:
        names = [name for name in (start.lstrip("#% "), *others) if name]
        known = named_ends(names) or _holds(names, wanted)
        listing = text.delimiter != BLANKS and names and KEY.fullmatch(plain(names[0]))
        if len(names) == len(first) and (known or listing):
            return line - 1, names
    return None


def _title_count(top: list[Row]) -> int:
    """Count the leading rows of words that cannot be edges, leaving a possible header."""
    numeric = [all(map(NUMBER.fullmatch, cells[:2])) for _, cells in top]
    start = numeric.index(True) if True in numeric else 0
    if 0 < start <= MAX_TITLE_ROWS and all(numeric[start:]):
        width = max(len(cells) for _, cells in top[start:])
        if any(len(cells) != width for _, cells in top[:start]):
            last = top[start - 1][1]
            return start - (len(last) == width > 1 or (len(last) == width - 1 > 1))
    lone = next((k for k, (_, cells) in enumerate(top) if len(cells) > 1), 0)
    return lone if _stands_out(top[lone][1], [cells for _, cells in top[lone + 1 :]]) else 0


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is words above numbers, or words that name columns of people."""
    if len(first) < 2 or not below:
        return False
    ids = {cell for cells in below for cell in cells[:2]}
    if not first[0]:  # R and pandas write the row numbers in a column without a name
        return len(first) > 2 and _numbers_rows([cells[0] for cells in below])
    if first in (["0", "1"], ["0", "1", "2"]):  # pandas' names for columns that have none
        return not any(map(NUMBER.fullmatch, ids))
    words = list(map(is_word, first))
    if not all(words[:2]) or not ids.isdisjoint(first[:2]):
        return False
    for k in (k for k, word in enumerate(words) if word):
        column = [cells[k] for cells in below if k < len(cells) and not is_blank(cells[k])]
        if column and all(map(NUMBER.fullmatch, column)):
            return True
    people = sum(bool(PERSON.fullmatch(plain(name))) for name in first) > 1
    numbered = first[0].endswith("1") and first[1] == f"{first[0][:-1]}2"
    return (people or numbered) and set(map(shape, first[:2])).isdisjoint(map(shape, ids))


def _numbers_rows(names: list[str]) -> bool:
    return len(set(names)) == len(names) and all(map(INTEGER.fullmatch, names))


def shape(label: str) -> str:
    """What serial labels have in common: a and b, or n1 and n22."""
    return "a" if len(label) == 1 and label.isalpha() else re.sub("[0-9]+", "0", label)
