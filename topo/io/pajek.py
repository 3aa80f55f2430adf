"""Pajek's networks and projects, with any mixture of arcs, edges, lists and matrices."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from topo.io.declarations import identifies
from topo.io.matrices import entries
from topo.io.parts import Listings, Part
from topo.runtime import chunks
from topo.runtime.arrays import Array
from topo.tables.cells import number, typed
from topo.tables.layout import BLANKS, Layout
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import Row, Text
from topo.tables.table import Fault
from topo.tables.ties import file_entries, note_zeros

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VERTEX_DATA = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


@dataclass
class _Network:
    """`first_mode` counts the rows of a two-mode matrix. `sections` go by relation and heading."""

    name: Hashable
    vertices: Listing | None = None
    first_mode: int = 0
    relations: dict[str, str] = field(default_factory=dict)
    sections: dict[tuple[str, str, int], list[Row]] = field(default_factory=dict)


def pajek_parts(text: bytes) -> list[Part]:
    """Return a part for each section of edges, tagged with its network and its relation."""
    parts = []
    for k, network in enumerate(_networks(text), 1):
        if not network.sections:
            raise ValueError("there is no *Arcs or *Edges section, so the file looks truncated")
        filled = {key: body for key, body in network.sections.items() if body}
        for (relation, section, line), body in (filled or network.sections).items():
            name = typed([network.relations.get(relation, relation)])[0]
            tags: dict[str, tuple[Hashable, ...]] = {
                "network": (network.name or k, k),
                "relation": (name, relation),
            }
            parts.append(Part(tags, partial(_read, network, section, line, body)))
    if not parts:
        raise ValueError("the file holds no network")
    return parts


def listed_ties(edges: list[tuple[int, int, str, int]], layout: Layout) -> tuple[Array, Array]:
    """Return the tails and heads of the edges, each with its weight and line, that are ties."""
    amounts = {cell: number(cell) for cell in {edge[2] for edge in edges}}
    values = np.array([1 if (x := amounts[edge[2]]) is None else x for edge in edges], float)
    present = file_entries(values, layout, lambda cause, k: Fault(cause, edges[k][3]))
    note_zeros(values)
    ends = np.array([edge[:2] for edge in edges], np.int64).reshape(-1, 2)[present]
    return ends[:, 0], ends[:, 1]


def _networks(text: bytes) -> list[_Network]:
    networks: list[_Network] = []
    describing = False  # a partition or a vector has a *Vertices section of its own
    for (line, (heading, *words)), body in _sections(text):
        section = heading.lower()
        if section == "*network" or (section == "*vertices" and not (networks or describing)):
            networks.append(_Network(" ".join(words) if section == "*network" else ""))
        describing = section in _VERTEX_DATA or (describing and section != "*network")
        if describing or section == "*network":
            continue
        if section == "*vertices" and not networks[-1].vertices:
            n, first_mode = (_natural(word, line) for word in [*(words or [""]), "0"][:2])
            networks[-1].vertices = _vertices(body, claimed_size(n))
            networks[-1].first_mode = first_mode if first_mode < n else 0
        elif section in _EDGE_SECTIONS and networks and networks[-1].vertices:
            _add_section(networks[-1], section, " ".join(words), line, body)
        else:
            raise Fault(f"{heading} is unknown or out of place in a Pajek network", line)
    return networks


def _add_section(network: _Network, section: str, title: str, line: int, body: list[Row]) -> None:
    """A relation's number follows the heading, as in `*Arcs :2 "likes"`, or starts a row: `2:`."""
    relation, _, name = title[1:].strip().partition(" ") if title[:1] == ":" else ("1", "", "")
    if name:
        network.relations[relation] = name
    network.sections[relation, section, line] = []
    for place, cells in body:
        own = cells[0].endswith(":")
        key = cells[0][:-1] if own else relation, section, line
        network.sections.setdefault(key, []).append((place, cells[own:]))


def _read(network: _Network, section: str, line: int, body: list[Row], layout: Layout) -> Listings:
    layout.allow("a Pajek file", "where", "missing", "encoding")
    assert network.vertices
    n, first_mode = len(network.vertices.labels), network.first_mode
    if section != "*matrix":
        tails, heads = listed_ties(_edges(body, n, section), layout)
        mutual = section.startswith("*edges")
        return {None: replace(network.vertices, tails=tails, heads=heads, mutual=mutual)}
    cells = [(place, cell) for place, row in body for cell in row]
    first_mode *= len(cells) != n * n
    height, width = first_mode or n, n - first_mode
    if len(cells) != height * width:
        raise Fault(f"the matrix has {len(cells):,} entries, not {height:,} by {width:,}", line)
    rows = [(cells[a][0], [x for _, x in cells[a:b]]) for a, b in chunks(len(cells), width or 1)]
    tails, heads = entries(rows, width, layout)
    heads, mutual = heads + first_mode, bool(first_mode)
    return {None: replace(network.vertices, tails=tails, heads=heads, mutual=mutual)}


def _sections(text: bytes) -> Iterator[tuple[Row, list[Row]]]:
    heading: Row | None = None
    body: list[Row] = []
    for line, cells in Text(text, BLANKS).rows():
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


def _vertices(body: list[Row], n: int) -> Listing:
    """Vertices take their names if all differ, and otherwise their numbers."""
    names: dict[int, str] = {}
    for line, cells in body:
        vertex = vertex_number(cells[0], n, line)
        if vertex in names:
            raise Fault(f"vertex {cells[0]} is listed twice; is *Arcs or *Edges missing?", line)
        if len(cells) > 1:
            names[vertex] = cells[1]
    column = [names.get(vertex) for vertex in range(n)] if names else []
    if identifies(column):
        return Listing(typed([str(name) for name in column]), [], [], None)
    return Listing(range(1, n + 1), [], [], None, {"label": column} if names else {}, named=False)


def _edges(body: list[Row], n: int, section: str) -> list[tuple[int, int, str, int]]:
    edges = []
    for line, cells in body:
        if section.endswith("list") and cells:
            vertex, *others = (vertex_number(cell.removeprefix("-"), n, line) for cell in cells)
            edges += [(vertex, other, "1", line) for other in others]
        elif len(cells) < 2:
            raise Fault("this edge has no second end, so the file may be truncated", line)
        else:
            tail, head = (vertex_number(cell, n, line) for cell in cells[:2])
            edges.append((tail, head, cells[2] if cells[2:] else "1", line))
    return edges


def vertex_number(cell: str, n: int, line: int) -> int:
    number = _natural(cell, line)
    if number > n:
        raise Fault(f"vertex {number} exceeds the declared {n}", line)
    if number == 0:
        raise Fault("there is a vertex 0, but this format numbers vertices from 1", line)
    return number - 1


def _natural(cell: str, line: int) -> int:
    if not (cell.isascii() and cell.isdigit() and len(cell) < 100):
        raise Fault(f"expected a whole number, not {cell!r}", line)
    return int(cell)
