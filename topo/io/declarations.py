"""The vertices and edges of GML, GraphML and GEXF, which declare each vertex under an id."""

from collections.abc import Sequence
from typing import Any

from topo.tables.cells import typed, whole
from topo.tables.listings import Listing
from topo.tables.table import Fault

Node = tuple[Any, dict[str, Any], int]  # the id, the attributes and the line
Edge = tuple[Any, Any, int]  # the ids of the source and the target, and the line


def declared_listing(nodes: list[Node], edges: list[Edge], name_from: Sequence[str]) -> Listing:
    """Label the vertices by the first of these attributes that tells them apart, or by id."""
    number: dict[str, int] = {}
    for key, _, line in nodes:
        if key is None:
            raise Fault("this node has no id", line)
        if str(key) in number:
            raise Fault(f"two nodes have the id {str(key)!r}", line)
        number[str(key)] = len(number)

    def vertex(key: Any, line: int) -> int:
        if key is None:
            raise Fault("this edge lacks its source or its target", line)
        if (found := number.get(str(key))) is None:
            raise Fault(f"this edge ends at {str(key)!r}, and no node has that id", line)
        return found

    ends = [vertex(key, line) for source, target, line in edges for key in (source, target)]
    names = dict.fromkeys(name for _, values, _ in nodes for name in values)
    attributes = {name: [values.get(name) for _, values, _ in nodes] for name in names}
    chosen = next((name for name in name_from if identifies(attributes.get(name, ()))), None)
    cells = attributes.pop(chosen) if chosen else list(number)
    if all(isinstance(x, int | float) and whole(x) is not None for x in cells):
        cells = list(map(whole, cells))  # igraph stores integers as doubles
    return Listing(typed(list(map(str, cells))), ends[::2], ends[1::2], None, attributes)


def identifies(values: Sequence[Any]) -> bool:
    """Whether every vertex has one of these values, and no two have the same."""
    return 0 < len({str(value) for value in values if value not in (None, "")}) == len(values)
