"""Cut delimited text into rows of cells, and find which delimiter it uses."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from topo.io.sources import Fault, lines

Row = tuple[int, list[str]]  # the line number, and the cells up to the last that is not empty

BLANKS = " "  # as a delimiter, any run of spaces and tabs
DELIMITERS = "\t;,|"  # a later one is likelier to turn up inside the cells of an earlier one
SAMPLE_ROWS = 100
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")

_SKIPPED = ("#", "%", "sep=")
_QUOTED = r'"(?:[^"]|"")*+(?:"|\Z)'
_NETWORKX_DATA = re.compile(r"""(?<=[\s,;|])\{['"].*\}\s*\Z""")
_NUMBERED_PAIR = re.compile(r"[0-9]+( +|\t| +\t|\t +)[0-9]+(\s|\Z)")
_DECIMAL_COMMA = re.compile(r"[^\s,;]+ +[^\s,;]+( +-?[0-9]+(,[0-9]+)?)+")


def rows(
    text: bytes,
    delimiter: str,
    *,
    after: int = 0,
    headed: bool = False,
    comments: list[Row] | None = None,
) -> Iterator[Row]:
    """Yield the rows below line `after`, without blank rows and comments.

    Below the header of a CSV file (`headed`), `#red,#blue` is a row and `# note` a comment.
    """
    numbered = islice(lines(text), after, None)
    hashtags = headed and delimiter != BLANKS
    for number, line in numbered:
        bare = line.strip()
        if not bare or (number == 1 and bare[:4] == "sep="):  # Excel's hint
            continue
        if bare[0] in "#%" and not (hashtags and bare[1:2] != " " and delimiter in bare):
            if comments is not None:
                comments.append((number, _plain_cells(bare, delimiter)))
            continue
        if "{" in line:
            line = _NETWORKX_DATA.sub("{}", line)
        if '"' in line:
            cells = _quoted_cells(line, numbered, delimiter, number)
        else:
            cells = _plain_cells(line, delimiter)
        if delimiter == BLANKS and "#" in line:
            cells = cells[: next((k for k, c in enumerate(cells) if k > 1 and c[:1] == "#"), None)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def sample(text: bytes, delimiter: str, *, after: int = 0, headed: bool = False) -> list[Row]:
    return list(islice(rows(text, delimiter, after=after, headed=headed), SAMPLE_ROWS))


def likely_delimiter(text: bytes, suffix: str) -> str:
    """Choose the delimiter that most of the first lines have outside quotes."""
    bare = (line.strip(" \r\n") for _, line in lines(text))
    data = islice(
        (line for line in bare if line.strip() and not line.startswith(_SKIPPED)), SAMPLE_ROWS
    )
    shapes = [re.sub(_QUOTED, "q", _NETWORKX_DATA.sub("{}", line)) for line in data]
    shapes = [re.sub(r"\s#\s.*", "", shape) for shape in shapes]
    counts = {mark: sum(mark in shape for shape in shapes) for mark in DELIMITERS}
    best = max(DELIMITERS, key=counts.__getitem__)
    marked = [shape for shape in shapes if best in shape]
    spaced = sum(" " in shape.strip() for shape in shapes if best not in shape)
    if not marked or (spaced > len(marked) and suffix not in ("csv", "tsv")):
        return BLANKS
    if best == "\t":  # people line columns up with any mixture of tabs and spaces
        ragged = any(re.search(r"\S \S", shape) for shape in shapes if _NUMBERED_PAIR.match(shape))
        numbered = all(_NUMBERED_PAIR.match(shape.strip()) for shape in shapes)
        padded = spaced or all("\t\t" in shape or "\t" not in shape.strip() for shape in marked)
        unbroken = not any(re.search(r"\S +\S", shape) for shape in marked)
        if (numbered and ragged) or (padded and unbroken and suffix != "tsv"):
            return BLANKS
    elif all(_NUMBERED_PAIR.match(s) or _DECIMAL_COMMA.fullmatch(s) for s in marked):
        return BLANKS if suffix != "csv" else best
    return best


def _plain_cells(line: str, delimiter: str) -> list[str]:
    if delimiter == BLANKS:
        return line.split()
    line = line.rstrip("\r\n")
    padded = " " in line or not line.replace(delimiter, "").isprintable()
    return [cell.strip() for cell in line.split(delimiter)] if padded else line.split(delimiter)


def _quoted_cells(
    line: str, later: Iterator[tuple[int, str]], delimiter: str, number: int
) -> list[str]:
    """Parse one record, which takes further lines if a quoted cell holds a line break."""
    if delimiter == BLANKS:
        padding, line = r"[ \t]+(?=\s)|[ \t]+\Z|(\t)", line.lstrip()
    else:
        padding = rf" +(?=[{delimiter}\r\n]|\Z)"
    pattern = rf"((?<![^\s{delimiter}]){_QUOTED})|{padding}"
    line = re.sub(pattern, lambda match: match[1] or " " * (match.lastindex == 2), line)
    record = chain([line], (text for _, text in later))
    try:
        return next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        cause = "text follows a closing quote, or " if "expected after" in str(error) else ""
        raise Fault(f"{cause}there is an unclosed quote", number) from None
