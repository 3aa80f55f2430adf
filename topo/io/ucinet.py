"""UCINET's DL: matrices, half matrices, edge lists and node lists, of one mode or two."""

import re
from functools import partial
from itertools import groupby

import numpy as np

from topo.errors import warn
from topo.io.matrices import entries
from topo.io.pajek import listed_ties, vertex_number
from topo.io.parts import Listings, Part
from topo.runtime.arrays import Array
from topo.tables.cells import typed
from topo.tables.layout import Layout
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import Row, lines
from topo.tables.table import Fault

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_SECTION = re.compile(r"\b((?:(?:row|col|column|level|matrix)\s+)?labels|data)\s*:", re.I)
_EMBEDDED = re.compile(r"\b(?:(row|col)\w*\s+)?labels[\s=]+embedded\b:?", re.I)
_SETTING = re.compile(r"\b(n|nr|nc|nm|format|diagonal)(?:\s*=\s*|\s+)(\w{1,30})", re.I)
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
    if file.format in ("fm", "uh", "lh"):
        found = file.matrices()
    else:
        runs = groupby(file.rows, lambda row: row[1] == ["!"])
        found = [partial(file.lists, list(rows)) for is_mark, rows in runs if not is_mark]
    if len(found) != file.count:
        raise ValueError(f"the header promises {file.count} relations, and {len(found)} follow")
    names = file.relations if len(file.relations) == file.count else range(1, file.count + 1)
    return [Part({"relation": (name, k + 1)}, found[k]) for k, name in enumerate(names)]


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
        if self.format not in _FORMATS.values() or not all(map(str.isdecimal, sizes)):
            raise Fault(f"DL needs N, or NR and NC, and a format among {', '.join(_FORMATS)}", 1)
        *self.sizes, self.count = (claimed_size(int(size)) for size in sizes)
        self.diagonal = settings.get("diagonal") != "absent"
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
        self.columns = [self.names[0][name] for name in names[1]] if same else []
        if not self.two_mode:
            self.names = [self.names[0] or self.names[1]] * 2

    def vertex(self, cell: str, side: int, line: int) -> int:
        """Number a row or a column, from its label if the labels are embedded."""
        if not self.embedded[side]:
            return vertex_number(cell, self.sizes[side], line)
        if (found := self.names[side].setdefault(cell, len(self.names[side]))) >= self.sizes[side]:
            raise Fault(f"{cell!r} is one label more than the header's {self.sizes[side]}", line)
        return found

    def matrices(self) -> list[partial[Listings]]:
        """Cut the entries into rows by counting, since a row may take several lines."""
        cells = ((line, cell) for line, row in self.rows for cell in row if cell != "!")
        (height, width), found = self.sizes, []

        def take() -> tuple[int, str]:
            if (cell := next(cells, None)) is None:
                raise ValueError("the data ends before the matrix does, so the file is truncated")
            return cell

        for _ in range(self.count):
            columns, tails, rows = self.columns, [], []
            if self.embedded[1]:
                columns = [
                    self.vertex(cell, 1, line) for line, cell in (take() for _ in range(width))
                ]
            for i in range(height):
                tails.append(self.vertex(take()[1], 0, self.rows[0][0]) if self.embedded[0] else i)
                span = {"fm": range(width), "uh": range(i, width), "lh": range(i + 1)}[self.format]
                row = {j: take() for j in span if self.diagonal or j != i}
                line = next((line for line, _ in row.values()), 0)
                rows.append((line, [row[j][1] if j in row else "0" for j in range(width)]))
            found.append(partial(self.matrix, rows, tails, columns or list(range(width))))
        for line, _ in cells:
            raise Fault("the data goes on after the last row that the header promises", line)
        return found

    def matrix(self, rows: list[Row], tails: list[int], heads: list[int], how: Layout) -> Listings:
        i, j = entries(rows, self.sizes[1], how)
        return self.listing(np.array(tails)[i], np.array(heads)[j], how)

    def lists(self, rows: list[Row], layout: Layout) -> Listings:
        edges = []
        for line, (source, *others) in rows:
            tail, listed = self.vertex(source, 0, line), self.format.startswith("nl")
            weight = "1" if listed or len(others) < 2 else others[1]
            heads = others if listed else others[:1]
            edges += [(tail, self.vertex(head, 1, line), weight, line) for head in heads]
        return self.listing(*listed_ties(edges, layout), layout)

    def listing(self, tails: Array, heads: Array, layout: Layout) -> Listings:
        layout.allow("a DL file", "where", "missing", "encoding")
        sides = 1 + self.two_mode
        n, names = sum(self.sizes[:sides]), [x for side in self.names[:sides] for x in side]
        if self.two_mode and len(set(names)) < n:  # the two sides may use the same numbers
            lists = [self.names[k] or range(1, self.sizes[k] + 1) for k in range(2)]
            names = [f"{'LR'[k]}{name}" for k in range(2) for name in lists[k]]
        if names and len(names) < n:
            warn(f"the header counts {n:,} vertices and {len(names):,} appear")
        mutual = self.two_mode or self.format in ("uh", "lh")
        labels = typed(names) if names else range(1, n + 1)
        heads = heads + self.sizes[0] * self.two_mode
        return {None: Listing(labels, tails, heads, mutual, named=bool(names), matrix=True)}


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]
