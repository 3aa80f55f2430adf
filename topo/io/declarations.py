"""The vertices and edges of GML, GraphML and GEXF, which declare each vertex under an id."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from topo.tables.cells import typed, whole
from topo.tables.listings import Listing
from topo.tables.table import Fault


class Declarations:
    """Collects the vertices and edges of a format that declares each vertex under an id."""

    def __init__(self) -> None:
        self.vertices: dict[str, dict[str, Any]] = {}
        self.edges: list[tuple[str, str, int]] = []

    def add_vertex(self, key: str | None, values: dict[str, Any], line: int) -> None:
        if key is None:
            raise Fault("this node has no id", line)
        if key in self.vertices:
            raise Fault(f"two nodes have the id {key!r}", line)
        self.vertices[key] = values

    def add_edge(self, source: str | None, target: str | None, line: int) -> None:
        if source is None or target is None:
            raise Fault("this edge lacks its source or its target", line)
        self.edges.append((source, target, line))

    def listing(self, mutual: ArrayLike | None, name_from: Sequence[str]) -> Listing:
        """Label the vertices by the first of these attributes that tells them apart, or by id."""
        number = {key: k for k, key in enumerate(self.vertices)}
        try:
            tails = np.array([number[edge[0]] for edge in self.edges], np.int32)
            heads = np.array([number[edge[1]] for edge in self.edges], np.int32)
        except KeyError as error:
            line = next(line for *ends, line in self.edges if error.args[0] in ends)
            raise Fault(f"this edge ends at {error}, and no node has that id", line) from None
        rows = self.vertices.values()
        names = dict.fromkeys(name for row in rows for name in row)
        attributes = {name: [row.get(name) for row in rows] for name in names}
        chosen = next((name for name in name_from if identifies(attributes.get(name, ()))), None)
        cells = attributes.pop(chosen) if chosen else list(number)
        if all(isinstance(x, int | float) and whole(x) is not None for x in cells):
            cells = list(map(whole, cells))  # igraph stores integers as doubles
        texts = list(map(str, cells))
        return Listing(typed(texts), tails, heads, mutual, attributes)


def identifies(values: Sequence[Any]) -> bool:
    """Whether every vertex has one of these values, and no two have the same."""
    return 0 < len({str(value) for value in values if value not in (None, "")}) == len(values)
