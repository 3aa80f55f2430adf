"""Pajek's networks and projects, with any mixture of arcs, edges, lists and matrices."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from topo.io.declarations import identifies
from topo.io.entries import Entry, is_zero, listed_entry, natural, read_entries, vertex_number
from topo.io.parts import Part
from topo.tables.cells import typed
from topo.tables.layout import BLANKS
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import Row, Text
from topo.tables.table import Fault

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VERTEX_DATA = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")

Section = list[Row]  # a heading such as *Arcs, and the rows below it


def pajek_parts(text: bytes) -> list[Part]:
    """Return a part for each section of edges, tagged with its network and its relation."""
    networks: list[tuple[str, list[Section]]] = []
    section: Section = []
    describing = False  # a partition or a vector has a *Vertices section of its own
    for row in Text(text, BLANKS).rows():
        line, cells = row
        if cells[0].startswith("*"):
            heading, section = cells[0].lower(), []
            describing = heading in _VERTEX_DATA or (describing and heading != "*network")
            if heading == "*network" or not (networks or describing):
                networks.append((" ".join(cells[1:]) if heading == "*network" else "", []))
            if not describing and heading != "*network":
                networks[-1][1].append(section)
        elif not section:
            raise Fault("a Pajek file starts with *Vertices", line)
        section.append(row)
    if not networks:
        raise ValueError("the file holds no network")
    return [x for k, (name, body) in enumerate(networks, 1) for x in _parts((name or k, k), body)]


def _parts(network: tuple[Hashable, int], sections: list[Section]) -> Iterator[Part]:
    """A relation's number follows the heading, as in `*Arcs :2 "likes"`, or starts a row: `2:`."""
    for k, (line, (heading, *_)) in enumerate(section[0] for section in sections):
        if heading.lower() not in (_EDGE_SECTIONS if k else ("*vertices",)):
            raise Fault(f"{heading} is unknown or out of place in a Pajek network", line)
    if len(sections) < 2:
        raise ValueError("there is no *Arcs or *Edges section, so the file looks truncated")
    (line, (_, *sizes)), *rows = sections[0]
    n, first_mode = (natural(word, line) for word in [*(sizes or [""]), "0"][:2])
    vertices = _vertices(rows, claimed_size(n))
    names: dict[str, str] = {}
    bodies: dict[tuple[str, str, int], list[Row]] = {}
    for (line, (heading, *words)), *rows in sections[1:]:
        title = " ".join(words)
        relation, _, name = title[1:].strip().partition(" ") if title[:1] == ":" else ("1", "", "")
        names |= {relation: name} if name else {}
        plain = bodies[relation, heading.lower(), line] = []
        for row in rows:
            place, cells = row
            if cells[0].endswith(":"):
                bodies.setdefault((cells[0][:-1], heading.lower(), line), []).append(
                    (place, cells[1:])
                )
            else:
                plain.append(row)
    for relation, heading, line in list(filter(bodies.get, bodies)) or bodies:
        rows = bodies[relation, heading, line]
        if heading == "*matrix":
            entries, mutual = _matrix(rows, n, first_mode if first_mode < n else 0, line)
        else:
            entries, mutual = list(_edges(rows, n, heading)), heading.startswith("*edges")
        aliases = typed([names.get(relation, relation)])[0], relation
        read = partial(read_entries, replace(vertices, mutual=mutual), entries)
        yield Part({"network": network, "relation": aliases}, read)


def _vertices(rows: list[Row], n: int) -> Listing:
    """Vertices take their names if all differ, and otherwise their numbers."""
    names: dict[int, str] = {}
    for line, cells in rows:
        vertex = vertex_number(cells[0], n, line)
        if vertex in names:
            raise Fault(f"vertex {cells[0]} is listed twice; is *Arcs or *Edges missing?", line)
        if len(cells) > 1:
            names[vertex] = cells[1]
    column = [names.get(vertex) for vertex in range(n)] if names else []
    if identifies(column):
        return Listing(typed([str(name) for name in column]), [], [], None)
    return Listing(range(1, n + 1), [], [], None, {"label": column} if names else {}, named=False)


def _edges(rows: list[Row], n: int, heading: str) -> Iterator[Entry]:
    listed = heading.endswith("list")
    for line, cells in rows:
        if listed and cells:
            vertex, *others = (vertex_number(cell.removeprefix("-"), n, line) for cell in cells)
            yield from ((vertex, other, "1", line) for other in others)
        elif len(cells) < 2:
            raise Fault("this edge has no second end, so the file may be truncated", line)
        else:
            tail, head = vertex_number(cells[0], n, line), vertex_number(cells[1], n, line)
            yield tail, head, listed_entry(cells[2:]), line


def _matrix(rows: list[Row], n: int, first_mode: int, line: int) -> tuple[list[Entry], bool]:
    """Return the entries, and whether they join the first mode's vertices to the second's."""
    cells = [(cell, place) for place, row in rows for cell in row]
    first_mode *= len(cells) != n * n
    height, width = first_mode or n, n - first_mode
    if len(cells) != height * width:
        raise Fault(f"the matrix has {len(cells):,} entries, not {height:,} by {width:,}", line)
    filled = ((k, cell) for k, cell in enumerate(cells) if not is_zero(cell[0]))
    return [(k // width, first_mode + k % width, *cell) for k, cell in filled], bool(first_mode)
