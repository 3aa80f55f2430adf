"""Cut delimited text into rows of cells, and find which delimiter it uses."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from topo.tables.layout import BLANKS
from topo.tables.table import Fault

Row = tuple[int, list[str]]  # the line number, and the cells up to the last that is not empty

DELIMITERS = "\t;,|"  # a later one is likelier to turn up inside the cells of an earlier one
TOP_ROWS = 100

_SKIPPED = ("#", "%", "sep=")
_QUOTED = r'"(?:[^"]|"")*+(?:"|\Z)'
_BARE_WORD = re.compile(r"(?<![\w.])(?!(NA|NaN|Inf|TRUE|FALSE)\b)[^\W\d]")
_NETWORKX_DATA = rb"""\{(?<=[\s,;|]\{)(?=['"}])%b\}(?=[ \t]*(?:[\r\n]|\Z))"""
_NUMBERED_PAIR = re.compile(r"[0-9]+( +|\t| +\t|\t +)[0-9]+(\s|\Z)")
_DECIMAL_COMMA = re.compile(r"[^\s,;]+ +[^\s,;]+( +-?[0-9]+(,[0-9]+)?)+")


@dataclass
class Text:
    """Delimited UTF-8 text, below `skip` lines of titles. `verbatim` text is `write_graph`'s."""

    data: bytes
    delimiter: str
    skip: int = 0
    verbatim: bool = False

    @cached_property
    def top(self) -> list[Row]:
        """The first rows, from which the header is told."""
        return list(islice(self.rows(self.skip), TOP_ROWS))

    def line(self, number: int) -> str:
        return next(islice(lines(self.data), number - 1, None))[1]

    def quotes_its_words(self, after: int) -> bool:
        """Whether the first rows below this line quote all their text, as R and Stata do."""
        top = "".join(line for _, line in islice(lines(self.data), after, after + TOP_ROWS))
        bare = re.sub(rf"{_QUOTED}|(?m:^#.*)", "", top)
        return '"' in top and not _BARE_WORD.search(bare)

    def rows(
        self,
        after: int = 0,
        headed: bool = False,
        comments: list[Row] | None = None,
        blank_na: bool = False,
    ) -> Iterator[Row]:
        """Yield the rows below line `after`, without blank rows and comments.

        Below the header of a CSV file (`headed`), `#red,#blue` is a row and `# note` a comment.
        So it is once a hashtag has turned up in a later column.
        `blank_na` empties each NA or full stop that has no quotes.
        """
        numbered, delimiter = islice(lines(self.data), after, None), self.delimiter
        blanks, mark = delimiter == BLANKS, rf"\s{re.escape(delimiter)}"
        hashtags = headed and not blanks
        bare_na = re.compile(rf"({_QUOTED})|(?<![^{mark}])(?:NA|\.)(?![^{mark}])")
        for number, line in numbered:
            bare = line.strip()
            if not bare or (number == 1 and bare[:4] == "sep="):  # Excel's hint
                continue
            if bare[0] in "#%" and not (hashtags and bare[1:2] != " " and delimiter in bare):
                if comments is not None:
                    comments.append((number, _plain_cells(bare, delimiter)))
                continue
            if blank_na:
                line = bare_na.sub(lambda match: match[1] or '""', line)
            if '"' in line:
                cells = _quoted_cells(line, numbered, delimiter, number)
            else:
                cells = line.split() if blanks else _plain_cells(line, delimiter)
            if "#" in line:
                hashtags = hashtags or (not blanks and f"{delimiter}#" in line)
                notes = [k for k in range(2, len(cells)) if blanks and cells[k][:1] == "#"]
                cells = cells[: min(notes, default=None)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells


def lines(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, lazily, whichever line ending the file has."""
    return enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), 1)


def without_networkx_data(data: bytes) -> tuple[bytes, bool]:
    """Put its weight in place of each dict that networkx wrote, and say if there were any."""
    if b"{" not in data[:4096] or not re.search(_NETWORKX_DATA % rb"[^\r\n]*", data[:4096]):
        return data, False
    weighted = rb"[^\r\n]*?'weight': (?:np\.\w+\()?(-?[0-9][-+.0-9e]*)[^\r\n]*"
    data = re.sub(_NETWORKX_DATA % weighted, rb"\1", data.replace(b" {}\n", b" 1\n"))
    return re.sub(_NETWORKX_DATA % rb"[^\r\n]*", b"1", data), True


def likely_delimiter(text: bytes, suffix: str, skip: int = 0) -> str:
    """Choose the delimiter that most of the first lines have outside quotes."""
    bare = (line.strip(" \r\n") for _, line in islice(lines(text), skip, None))
    data = islice(
        (line for line in bare if line.strip() and not line.startswith(_SKIPPED)), TOP_ROWS
    )
    shapes = [re.sub(_QUOTED, "q", line) if '"' in line else line for line in data]
    shapes = [re.sub(r"\s#\s.*", "", shape) if "#" in shape else shape for shape in shapes]
    counts = {mark: sum(mark in shape for shape in shapes) for mark in DELIMITERS}
    best = max(DELIMITERS, key=counts.__getitem__)
    marked = [shape for shape in shapes if best in shape]
    spaced = sum(" " in shape.strip() for shape in shapes if best not in shape)
    if not marked or (spaced > len(marked) and suffix not in ("csv", "tsv")):
        return BLANKS
    if best == "\t":  # people line columns up with any mixture of tabs and spaces
        ragged = any(
            " " in x and _NUMBERED_PAIR.match(x) and re.search(r"\S \S", x) for x in shapes
        )
        numbered = ragged and all(_NUMBERED_PAIR.match(shape.strip()) for shape in shapes)
        padded = spaced or all("\t\t" in shape or "\t" not in shape.strip() for shape in marked)
        unbroken = not any(" " in shape and re.search(r"\S +\S", shape) for shape in marked)
        if numbered or (padded and unbroken and suffix != "tsv"):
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
    mark = re.escape(delimiter)
    if delimiter == BLANKS:
        padding, line = r"[ \t]+(?=\s)|[ \t]+\Z|(\t)", line.lstrip()
    else:
        padding = rf" +(?=[{mark}\r\n]|\Z)"
    pattern = rf"((?<![^\s{mark}]){_QUOTED})|{padding}"
    line = re.sub(pattern, lambda match: match[1] or " " * (match.lastindex == 2), line)
    record = chain([line], (text for _, text in later))
    try:
        return next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        cause = "text follows a closing quote, or " if "expected after" in str(error) else ""
        raise Fault(f"{cause}there is an unclosed quote", number) from None
