"""What every parser gives, and the rules on labels that all formats share."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from topo.errors import TooLarge, warn
from topo.graph import MAX_VERTICES, Attributes, Labels
from topo.io.sources import Fault

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")


@dataclass
class Listing:
    """The vertices and edges as a file lists them, before any cleaning.

    Attributes:
        labels: A label for each vertex.
        tails: The vertex number at which each edge starts.
        heads: The vertex number at which it ends.
        mutual: Whether the edges run both ways: one answer, one for each edge, or `None` if the
            file does not say.
        attributes: Vertex attributes.
        named: False if the labels are only row numbers.
        default_mutual: The format's own answer, if it has one, where the file does not say.
        matrix: Whether only the entries' asymmetry would make the graph directed.
    """

    labels: Labels
    tails: ArrayLike
    heads: ArrayLike
    mutual: ArrayLike | None
    attributes: Attributes = field(default_factory=dict)
    named: bool = True
    default_mutual: bool | None = None
    matrix: bool = False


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
        texts = [str(value) for value in attributes.pop(chosen)] if chosen else list(number)
        return Listing(typed(texts), tails, heads, mutual, attributes)


def identifies(values: Sequence[Any]) -> bool:
    """Whether every vertex has one of these values, and no two have the same."""
    return 0 < len({str(value) for value in values if value not in (None, "")}) == len(values)


def typed(texts: Sequence[str]) -> list[Hashable]:
    """Return ints if every text is exactly how an int prints, so that 007 and 7 stay apart."""
    return list(map(int, texts)) if all(map(INTEGER.fullmatch, texts)) else list(texts)


def claimed_size(n: int) -> int:
    """Check the number of vertices in a header, before anything of that size is allocated."""
    if n > MAX_VERTICES:
        raise TooLarge(f"a graph may have {MAX_VERTICES:,} vertices, and the header claims {n:,}")
    return n


def note_ignored(what: str) -> None:
    warn(f"ignored {what}: each listed edge counts once, whatever its weight")
