"""UCINET's DL: matrices, half matrices, edge lists and node lists, of one mode or two."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from topo.errors import warn
from topo.io.entries import Entry, is_zero, listed_entry, read_entries, vertex_number
from topo.io.parts import Part
from topo.tables.cells import typed
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import lines
from topo.tables.table import Fault

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_SECTION = re.compile(r"\b((?:(?:row|col|column|level|matrix)\s+)?labels|data)\s*:", re.I)
_EMBEDDED = re.compile(r"\b(?:(row|col)\w*\s+)?labels[\s=]+embedded\b:?", re.I)
_SETTING = re.compile(r"\b(n|nr|nc|nm|format|diagonal)(?:\s*=\s*|\s+)(\w{1,30})", re.I)
_SIZE = re.compile("0*[1-9][0-9]*")
_FORMATS = {
    "fullmatrix": "fm",
    "upperhalf": "uh",
    "lowerhalf": "lh",
    "edgelist1": "el1",
    "edgelist2": "el2",
    "nodelist1": "nl1",
    "nodelist2": "nl2",
}


def ucinet_parts(data: bytes) -> list[Part]:
    """Return a part for each matrix. They are relations on the same vertices."""
    file = _File(data)
    found = list(file.matrices() if file.format in ("fm", "uh", "lh") else file.lists())
    if len(found) != file.count:
        raise ValueError(f"the header promises {file.count} relations, and {len(found)} follow")
    names = file.relations if len(file.relations) == file.count else range(1, file.count + 1)
    read = partial(read_entries, file.vertices())
    return [Part({"relation": (x, k + 1)}, partial(read, found[k])) for k, x in enumerate(names)]


class _File:
    """The header's settings, and the rows of data. With two modes, the columns follow the rows."""

    def __init__(self, data: bytes) -> None:
        text = "".join(line.rstrip("\r\n") + "\n" for _, line in lines(data))
        if not (start := re.search(r"\bdata\s*:", text, re.I)):
            raise ValueError("there is no DATA: line, so the file looks truncated")
        head, line = text[: start.start()], text.count("\n", 0, start.end()) + 1
        rows = enumerate(map(_words, text[start.end() :].split("\n")), line)
        self.rows = [row for row in rows if row[1]]
        sides = {side.lower() for side in _EMBEDDED.findall(head)}
        self.embedded = [bool(sides & {"", side}) for side in ("row", "col")]
        head = _EMBEDDED.sub("", head)
        keyed = re.compile(r"\b(n|nr|nc|nm|format|diagonal)\s*=\s*(\w{1,30})", re.I)
        first, *sections = _SECTION.split(head)
        pairs = [*_SETTING.findall(first), *keyed.findall(head)]
        settings = {key.lower(): value.lower() for key, value in pairs}
        labels = {
            name[:3].lower(): _words(keyed.sub("", body))
            for name, body in zip(sections[::2], sections[1::2], strict=True)
        }
        format = settings.get("format", "fm")
        self.format = _FORMATS.get(format, format)
        sizes = [settings.get(key, settings.get("n", "")) for key in ("nr", "nc")]
        sizes.append(settings.get("nm", "1"))
        if self.format not in _FORMATS.values() or not all(map(_SIZE.fullmatch, sizes)):
            raise Fault(f"DL needs N, or NR and NC, and a format among {', '.join(_FORMATS)}", 1)
        *self.sizes, self.count = (claimed_size(int(size)) for size in sizes)
        self.has_diagonal = settings.get("diagonal") != "absent"
        self.relations = labels.get("lev", labels.get("mat", []))
        names = [labels.get(side, labels.get("lab", [])) for side in ("row", "col")]
        same = self.sizes[0] == self.sizes[1] and names[0] and set(names[0]) == set(names[1])
        self.two_mode = self.format.endswith("2") or ("n" not in settings and not same)
        self.names = [{name: k for k, name in enumerate(side)} for side in names]
        if any(
            side and len(found) != size
            for side, found, size in zip(names, self.names, self.sizes, strict=True)
        ):
            raise ValueError("the header does not give one distinct label for each row and column")
        self.columns: Sequence[int] = range(self.sizes[0] * self.two_mode, sum(self.sizes))
        if not self.two_mode:
            self.columns = [self.names[0][name] for name in names[1]] if same else self.columns
            self.names = [self.names[0] or self.names[1]] * 2

    def vertex(self, side: int, cell: str, line: int) -> int:
        """Number a row or a column, from its label if the labels are embedded."""
        first = self.sizes[0] * self.two_mode * side
        if not self.embedded[side]:
            return first + vertex_number(cell, self.sizes[side], line)
        if (found := self.names[side].setdefault(cell, len(self.names[side]))) >= self.sizes[side]:
            raise Fault(f"{cell!r} is one label more than the header's {self.sizes[side]}", line)
        return first + found

    def matrices(self) -> Iterator[list[Entry]]:
        """Cut the entries into rows by counting, since a row may take several lines."""
        cells = ((cell, line) for line, row in self.rows for cell in row if cell != "!")
        height, width = self.sizes

        def take() -> tuple[str, int]:
            if (cell := next(cells, None)) is None:
                raise ValueError("the data ends before the matrix does, so the file is truncated")
            return cell

        for _ in range(self.count):
            heads, entries = self.columns, []
            if self.embedded[1]:
                heads = [self.vertex(1, *take()) for _ in range(width)]
            for i in range(height):
                tail = self.vertex(0, *take()) if self.embedded[0] else i
                half = {"fm": slice(None), "uh": slice(i, None), "lh": slice(i + 1)}[self.format]
                span = (j for j in range(width)[half] if j != i or self.has_diagonal)
                row = [(tail, heads[j], *take()) for j in span]
                entries += [entry for entry in row if not is_zero(entry[2])]
            yield entries
        for _, line in cells:
            raise Fault("the data goes on after the last row that the header promises", line)

    def lists(self) -> Iterator[list[Entry]]:
        """Read edge lists or node lists. A line with ! parts one relation from the next."""
        listed = self.format.startswith("nl")
        for is_mark, rows in groupby(self.rows, lambda row: row[1] == ["!"]):
            if not is_mark:
                entries = []
                for line, (source, *others) in rows:
                    tail = self.vertex(0, source, line)
                    cell = "1" if listed else listed_entry(others[1:])
                    heads = others if listed else others[:1]
                    entries += [(tail, self.vertex(1, head, line), cell, line) for head in heads]
                yield entries

    def vertices(self) -> Listing:
        """List the vertices, once the data has given any embedded labels."""
        sides = 1 + self.two_mode
        n, names = sum(self.sizes[:sides]), [x for side in self.names[:sides] for x in side]
        if self.two_mode and len(set(names)) < n:  # the two sides may use the same numbers
            lists = [self.names[k] or range(1, self.sizes[k] + 1) for k in range(2)]
            names = [f"{'LR'[k]}{name}" for k in range(2) for name in lists[k]]
        if names and len(names) < n:
            cause = f"the header counts {n:,} vertices and {len(names):,} appear"
            if self.two_mode and 0 < len(self.names[0]) < self.sizes[0]:
                raise ValueError(f"{cause}; correct NR")  # which numbers the columns
            warn(cause)
        mutual = self.two_mode or self.format in ("uh", "lh")
        labels = typed(names) if names else range(1, n + 1)
        return Listing(labels, [], [], mutual, named=bool(names), matrix=True)


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]
