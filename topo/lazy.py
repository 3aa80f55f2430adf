"""Graphs that are given by a rule, and so may be infinite."""

import math
import numbers
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from topo.declarations import Declarations, RowsRead
from topo.errors import whole_number

_CHECKING = threading.Lock()


@dataclass(frozen=True, eq=False, repr=False)
class LazyGraph:
    """A graph of which only the balls that are asked for are ever built.

    The keyword arguments state facts about the whole graph, which no ball could establish;
    `None` means unknown. The graph remembers all that is read of it. A reading raises `ValueError`
    if that refutes one of the facts, or if `neighbors` changes an earlier answer.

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
    _declared: Declarations | None = field(default=None, init=False)
    _tree_degree: Callable[[Any], int] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not callable(self.neighbors):
            raise ValueError(f"neighbors must be a function, not a {type(self.neighbors).__name__}")
        try:
            hash(self.root)
        except TypeError:
            raise ValueError(f"the root must be hashable, and {self.root!r} is not") from None
        self._check_arguments()
        if self.undirected and self.locality is None:
            vars(self)["locality"] = 1
        degree, locality = (math.inf if x is None else x for x in (self.max_degree, self.locality))
        locality = min(locality, 1) if self.undirected else locality
        vars(self)["_declared"] = Declarations(
            self.root, bool(self.infinite), bool(self.undirected), degree, locality
        )

    def _check_arguments(self) -> None:
        for name in ("infinite", "undirected"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise ValueError(f"{name} must be True, False or None, not {value!r}")
        if self.max_degree is not None:
            whole_number(self.max_degree, "max_degree")
        least = 0 if self.locality is None else self.locality
        if not (isinstance(least, numbers.Real) and least >= 0):
            raise ValueError(f"locality must be a number of steps or inf, not {self.locality!r}")

    def _record(self, rows: RowsRead) -> None:
        """Take in the rows that a search has read, and raise if they refute anything."""
        if self._declared is not None:
            with _CHECKING:
                self._declared.check(rows)

    def __repr__(self) -> str:
        return f"<LazyGraph: {f'{self.name}, ' if self.name else ''}root {self.root!r}>"


def proved(graph: LazyGraph, *, tree_degree: Callable[[Any], int] | None = None) -> LazyGraph:
    """Spare one of the toolkit's own graphs the checks, and the memory that they take.

    For an undirected tree, `tree_degree` gives a vertex's degree. A ball then need not list the
    neighbours of its outermost vertices, since none of them is joined to another.
    """
    vars(graph).update(_declared=None, _tree_degree=tree_degree)
    return graph
