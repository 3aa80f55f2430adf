"""Pajek's .net files, with any mixture of arcs, edges, lists and matrices."""

from collections.abc import Iterator

from topo.io.listings import Listing, claimed_size, identifies, note_ignored, typed
from topo.io.matrices import entry
from topo.io.rows import BLANKS, NUMBER, Row, rows
from topo.io.sources import Fault

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(text: bytes) -> Listing:
    """Parse a network. Vertices take their names if all differ, and otherwise their numbers."""
    n, names, listed = None, {}, False
    edges: list[tuple[int, int]] = []
    mutual: list[bool] = []
    for (line, heading), body in _sections(text):
        section = heading[0].lower()
        if (
            section in ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
            and listed
        ):
            break  # the rest of a project file describes the vertices
        if section == "*vertices" and n is None:
            n = claimed_size(_natural(heading[1] if len(heading) > 1 else "", line))
            names = _names(body, n)
        elif section in _EDGE_SECTIONS and n is not None:
            found = _matrix(body, n, line) if section == "*matrix" else _edges(body, n, section)
            edges += found
            mutual += [section.startswith("*edges")] * len(found)
            listed = True
        elif section != "*network" or n is not None:
            raise Fault(f"{heading[0]} is unknown or out of place in a Pajek network", line)
    if n is None or not listed:
        raise ValueError("there is no *Arcs or *Edges section, so the file looks truncated")
    tails, heads = [u for u, _ in edges], [w for _, w in edges]
    column = [names.get(vertex) for vertex in range(n)] if names else []
    if identifies(column):
        return Listing(typed([str(name) for name in column]), tails, heads, mutual)
    attributes = {"label": column} if names else {}
    return Listing(range(1, n + 1), tails, heads, mutual, attributes, named=False)


def _sections(text: bytes) -> Iterator[tuple[Row, list[Row]]]:
    heading: Row | None = None
    body: list[Row] = []
    for line, cells in rows(text, BLANKS):
        if cells[0].startswith("*"):
            if heading:
                yield heading, body
            heading, body = (line, cells), []
        elif heading is None:
            raise Fault("a Pajek file starts with *Vertices", line)
        else:
            body.append((line, cells))
    if heading:
        yield heading, body


def _names(body: list[Row], n: int) -> dict[int, str]:
    names: dict[int, str] = {}
    for line, cells in body:
        vertex = _vertex(cells[0], n, line)
        if vertex in names:
            raise Fault(f"vertex {cells[0]} is listed twice; is *Arcs or *Edges missing?", line)
        if len(cells) > 1:
            names[vertex] = cells[1]
    return names


def _edges(body: list[Row], n: int, section: str) -> list[tuple[int, int]]:
    edges, weighted = [], False
    for line, cells in body:
        if cells[0].endswith(":"):  # the number of a relation
            cells = cells[1:]
        if section.endswith("list") and cells:
            vertex, *others = (_vertex(cell.removeprefix("-"), n, line) for cell in cells)
            edges += [(vertex, other) for other in others]
        elif len(cells) < 2:
            raise Fault("this edge has no second end, so the file may be truncated", line)
        else:
            edges.append((_vertex(cells[0], n, line), _vertex(cells[1], n, line)))
            if len(cells) > 2 and NUMBER.fullmatch(cells[2]):
                weighted = weighted or cells[2] not in ("1", "1.0")
    if weighted:
        note_ignored("the edges' weights")
    return edges


def _matrix(body: list[Row], n: int, line: int) -> list[tuple[int, int]]:
    values = [entry(cell, number) for number, cells in body for cell in cells]
    if len(values) != n * n:
        raise Fault(f"the matrix has {len(values):,} entries and not {n:,} by {n:,}", line)
    if not {0, 1}.issuperset(values):
        note_ignored("the sizes of the nonzero entries")
    return [divmod(place, n) for place, value in enumerate(values) if value]


def _vertex(cell: str, n: int, line: int) -> int:
    number = _natural(cell, line)
    if number > n:
        raise Fault(f"vertex {number} exceeds the declared {n}", line)
    if number == 0:
        raise Fault("there is a vertex 0, but Pajek numbers vertices from 1", line)
    return number - 1


def _natural(cell: str, line: int) -> int:
    if not (cell.isascii() and cell.isdigit() and len(cell) < 100):
        raise Fault(f"expected a whole number, not {cell!r}", line)
    return int(cell)
