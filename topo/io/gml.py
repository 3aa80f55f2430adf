"""GML. networkx refuses repeated edges and UTF-8, and igraph fills in missing values."""

import html
import re
from collections.abc import Iterator
from typing import Any

from topo.io.declarations import declared_listing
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
    found: dict[str, list[tuple[Block, int]]] = {"graph": [], "graph node": [], "graph edge": []}
    for path, block, line in _blocks(data.decode().replace("\r\n", "\n").replace("\r", "\n")):
        found.get(" ".join(path[:3]), []).append((block, line))
    graphs, nodes, edges = found.values()
    if not graphs:
        raise ValueError("there is no `graph [ … ]` block, so this is not GML")
    if graphs[1:]:
        raise Fault("a second graph starts here; a file must hold one", graphs[1][1])
    for block, line in graphs + edges:
        if block.get("directed") not in (None, 0, 1):
            raise Fault(f"`directed` must be 0 or 1, not {block['directed']!r}", line)
    if any("weight" in edge or "value" in edge for edge, _ in edges):
        note_ignored("the edges' weights")
    listing = declared_listing(
        [(node.pop("id", None), node, line) for node, line in nodes],
        [(edge.get("source"), edge.get("target"), line) for edge, line in edges],
        ("label", "name"),
    )
    # Gephi says of each edge whether it is directed.
    arcs = [edge.get("directed", graphs[0][0].get("directed")) for edge, _ in edges]
    listing.mutual = [not arc for arc in arcs] if arcs.count(None) < len(arcs) else None
    listing.default_mutual = True
    return listing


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
