"""Graphs that are given by a rule, and so may be infinite."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class LazyGraph:
    """A graph of which only the balls that are asked for are ever built.

    The keyword arguments state facts about the whole graph, which no ball could establish. They
    are taken on trust, and `None` means unknown.

    Attributes:
        neighbors: Lists the vertices that a vertex observes. Vertices are any hashable values.
        root: The vertex from which questions start by default.
        name: What to call the graph in results.
        infinite: Whether the root reaches infinitely many vertices.
        undirected: Whether every edge is mutual.
        max_degree: A bound on the degrees.
        locality: The least L of Definition 3.48, or `inf`. It is 1 for an undirected graph.

    >>> import topo
    >>> doubling = LazyGraph(lambda v: [v + 1, 2 * v + 2], 0)
    >>> topo.ball(doubling, 0, 2).labels
    (0, 1, 2, 4, 3, 6)
    """

    neighbors: Callable[[Any], Iterable[Hashable]]
    root: Hashable
    _: KW_ONLY
    name: str | None = None
    infinite: bool | None = None
    undirected: bool | None = None
    max_degree: int | None = None
    locality: float | None = None

    def __post_init__(self) -> None:
        if not callable(self.neighbors):
            raise ValueError(f"neighbors must be a function, not a {type(self.neighbors).__name__}")
        try:
            hash(self.root)
        except TypeError:
            raise ValueError(f"the root must be hashable, and {self.root!r} is not") from None
        if self.undirected and self.locality is None:
            object.__setattr__(self, "locality", 1)

    def __repr__(self) -> str:
        return f"<LazyGraph: {f'{self.name}, ' if self.name else ''}root {self.root!r}>"
