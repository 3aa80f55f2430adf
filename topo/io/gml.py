"""GML. networkx refuses repeated edges and UTF-8, and igraph fills in missing values."""

import html
import re
from collections.abc import Iterator
from typing import Any

from topo.io.declarations import Edge, Node, declared_listing
from topo.tables.listings import Listing, note_ignored
from topo.tables.table import Fault

_GAP = r"(?:\s|#[^\r\n]*+)*+"
_ITEM = re.compile(
    _GAP + rf'(?:(\])|([^\W\d][\w.-]*+){_GAP}(?:(\[)|"([^"]*+)"|([^\s\[\]"#]++))|(\Z)|(.))', re.S
)
_ENTITY = re.compile(r"&#?\w{1,30};")

Block = dict[str, Any]


def read_gml(data: bytes) -> Listing:
    """Parse GML. Vertices take their `label` or `name` if those differ, and otherwise their id."""
    graphs: list[tuple[Block, int]] = []
    nodes: list[Node] = []
    edges: list[Edge] = []
    arcs, weighted = [], False
    for path, block, line in _blocks(data.decode().replace("\r\n", "\n").replace("\r", "\n")):
        if path == ["graph", "edge"]:
            edges.append((block.get("source"), block.get("target"), line))
            arcs.append(_directed(block, line))  # Gephi says it of each edge
            weighted = weighted or "weight" in block or "value" in block
        elif path == ["graph", "node"]:
            nodes.append((block.pop("id", None), block, line))
        elif path == ["graph"]:
            graphs.append((block, line))
    if not graphs:
        raise ValueError("there is no `graph [ … ]` block, so this is not GML")
    if graphs[1:]:
        raise Fault("a second graph starts here; a file must hold one", graphs[1][1])
    directed = _directed(*graphs[0])
    if weighted:
        note_ignored("the edges' weights")
    listing = declared_listing(nodes, edges, ("label", "name"))
    arcs = [directed if arc is None else arc for arc in arcs]
    listing.mutual = [not arc for arc in arcs] if arcs.count(None) < len(arcs) else None
    listing.default_mutual = True
    return listing


def _directed(block: Block, line: int) -> Any:
    if (directed := block.get("directed")) not in (None, 0, 1):
        raise Fault(f"`directed` must be 0 or 1, not {directed!r}", line)
    return directed


def _blocks(text: str) -> Iterator[tuple[list[str], Block, int]]:
    """Yield each block as it closes: the keys that lead to it, its plain values and its line."""
    path: list[str] = []
    stack: list[tuple[Block, int]] = [({}, 1)]
    line, counted_to = 1, 0
    for item in _ITEM.finditer(text):
        close, key, opens, string, word, end, stray = item.groups()
        if key and not opens:
            if key in ("id", "source", "target") and key in stack[-1][0] and path[1:] == ["edge"]:
                raise Fault(f"this edge has its {key} twice", stack[-1][1])
            stack[-1][0][key] = _number(word) if string is None else _unescaped(string)
            continue
        line, counted_to = line + text.count("\n", counted_to, item.end()), item.end()
        if opens:
            if key in ("node", "edge") and path[-1:] in (["node"], ["edge"]):
                raise Fault(f"this {key} starts inside another block; a ] is missing", line)
            path.append(key)
            stack.append(({}, line))
        elif close and path:
            yield path, *stack.pop()
            path.pop()
        elif path and (end is not None or "]" not in text[item.end() :]):
            raise Fault("the file ends inside a block, so it is truncated", line)
        elif end is None:
            raise Fault(f"expected a key and its value at {close or stray!r}", line)


def _number(word: str) -> Any:
    try:
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    except ValueError:
        return word


def _unescaped(string: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), string) if "&" in string else string
