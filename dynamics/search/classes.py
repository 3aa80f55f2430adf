"""The classes of graphs that can be searched, and their members one by one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.search import orderly
from dynamics.search.masks import MAX_AGENTS, Rows, may_return, reaching, to_graphs
from topo.errors import whole_number
from topo.runtime import kernel

KINDS = ("connected", "trees", "strong", "regular")
BATCH = 2048

Screen = Callable[[Rows, int], Rows]


@dataclass(frozen=True)
class GraphClass:
    """The (strongly) connected graphs on n vertices of one of `KINDS`, within optional bounds.

    `degree` picks one degree among the regular graphs.
    """

    n: int
    kind: str
    locality: int | None = None
    max_degree: int | None = None
    degree: int | None = None

    @staticmethod
    def checked(
        n: int, kind: str, locality: int | None, max_degree: int | None, degree: int | None = None
    ) -> GraphClass:
        """Read a caller's arguments, and refuse a class with no members."""
        n = whole_number(n, "n", 1)
        if not isinstance(kind, str) or kind not in KINDS:
            raise ValueError(f"unknown class of graphs {kind!r}: choose from {', '.join(KINDS)}")
        if locality is not None:
            if kind != "strong":
                raise ValueError(
                    f"locality applies to the class 'strong': {kind!r} is undirected, "
                    "so every edge has a way back of length 1"
                )
            locality = whole_number(locality, "locality")
        if max_degree is not None:
            max_degree = whole_number(max_degree, "max_degree")
        if degree is not None:
            if kind != "regular":
                raise ValueError("degree applies to the class 'regular': otherwise use max_degree")
            degree = whole_number(degree, "degree")
        if n > MAX_AGENTS:
            raise topo.TooLarge(f"a search may have at most {MAX_AGENTS} agents, not {n:,}")
        graphs = GraphClass(n, kind, locality, max_degree, degree)
        if not len(graphs.classics()):
            needs = f"max_degree of at least {min(n - 1, 2)}"
            if degree is not None:
                needs = (
                    f"a degree from {min(n - 1, 2)} to {graphs.degree_cap}, with n × degree even"
                )
            if kind == "strong":
                needs += " and locality of at least 1"
                needs += f", or max_degree 1 and locality of at least {n - 1}" * (n > 2)
            raise ValueError(f"there are no {graphs}: the class needs {needs}")
        return graphs

    @property
    def directed(self) -> bool:
        return self.kind == "strong"

    @property
    def degree_cap(self) -> int:
        return self.n - 1 if self.max_degree is None else min(self.max_degree, self.n - 1)

    @property
    def return_cap(self) -> int:
        return self.n if self.locality is None else min(self.locality, self.n)

    @property
    def start(self) -> Rows:
        """The batch of the one partial graph with no rows."""
        return np.zeros((1, self.n), np.int64)

    def children(self, parents: Rows, done: int) -> Iterator[Rows]:
        """Yield, in batches, the partial graphs with one more complete row than these."""
        cursor, parents = np.array([0, -1]), np.ascontiguousarray(parents)
        bounds = orderly.Bounds(KINDS.index(self.kind), self.degree_cap, self.return_cap)
        while cursor[0] < len(parents):
            out = np.empty((BATCH, self.n), np.int64)
            out = out[: orderly.extend(parents, done, bounds, cursor, out)]
            yield out if self.degree is None else out[np.bitwise_count(out[:, 0]) == self.degree]

    def grow(self, parents: Rows, done: int, screen: Screen | None = None) -> Iterator[Rows]:
        """Yield the complete graphs under these partial ones. `screen` may thin each batch."""
        if done == self.n:
            yield parents
            return
        for batch in self.children(parents, done):
            yield from self.grow(screen(batch, done + 1) if screen else batch, done + 1, screen)

    def contains(self, batch: Rows) -> NDArray[np.bool_]:
        """Tell which of these graphs belong, given that they are symmetric if the class is."""
        degrees = np.bitwise_count(batch)
        inside = _strongly_connected(np.ascontiguousarray(batch), self.return_cap)
        if self.kind == "trees":
            inside &= degrees.sum(axis=1) == 2 * (self.n - 1)
        if self.kind == "regular":
            wanted = degrees[:, :1] if self.degree is None else self.degree
            inside &= (degrees == wanted).all(axis=1)
        return np.asarray(inside & (degrees.max(axis=1) <= self.degree_cap))

    def classics(self) -> Rows:
        """Return those of the directed cycle, cycle, path, star and clique that belong.

        The regular graphs have instead a ring of each degree, in which agents see the nearest.
        """
        bits = 1 << np.arange(self.n)
        everybody = bits.sum()
        shapes = [
            np.roll(bits, -1),
            np.roll(bits, -1) | np.roll(bits, 1),
            (bits << 1 | bits >> 1) & everybody,
            np.where(bits == 1, everybody, 1),
            np.full(self.n, everybody),
        ]
        if self.kind == "regular":
            shapes[1:] = [_ring(bits, degree) for degree in range(self.n)]
        batch = np.array(shapes[0 if self.directed else 1 :]) & ~bits
        return np.asarray(batch[self.contains(batch)])

    def __str__(self) -> str:
        name = {"connected": "connected graphs", "strong": "strongly connected digraphs"}
        name["regular"] = f"connected {f'{self.degree}-' * (self.degree is not None)}regular graphs"
        text = f"{name.get(self.kind, self.kind)} on {self.n} agent{'s' * (self.n > 1)}"
        bounds = {"locality": self.locality, "degree": self.max_degree}
        limits = [f"{what} at most {most}" for what, most in bounds.items() if most is not None]
        return f"{text} with {' and '.join(limits)}" if limits else text


def generate(
    n: int,
    graphs: str = "connected",
    *,
    locality: int | None = None,
    max_degree: int | None = None,
    degree: int | None = None,
) -> Iterator[topo.Graph]:
    """Yield one graph on the vertices 0 to n − 1 from each isomorphism class, lazily.

    Args:
        n: The number of vertices.
        graphs: `"connected"`, `"trees"`, `"regular"`, or `"strong"` (strongly connected digraphs).
        locality: Keep the digraphs that are L-locally strongly connected (Definition 3.48).
        max_degree: Keep the graphs in which nobody observes more than this many.
        degree: Keep the regular graphs of this degree.

    >>> [sum(1 for _ in generate(n)) for n in range(1, 7)]
    [1, 1, 2, 6, 21, 112]
    """
    members = GraphClass.checked(n, graphs, locality, max_degree, degree)
    return (graph for batch in members.grow(members.start, 0) for graph in to_graphs(batch))


def _ring(bits: Rows, degree: int) -> Rows:
    """Join each agent to the nearest on both sides, and for an odd degree to the one opposite."""
    steps = list(range(1, degree // 2 + 1)) + [len(bits) // 2] * (degree % 2)
    rows = np.zeros_like(bits)
    for step in steps:
        rows |= np.roll(bits, step) | np.roll(bits, -step)
    return rows


@kernel
def _strongly_connected(batch: Rows, locality: int) -> NDArray[np.bool_]:
    n = batch.shape[1]
    found = np.zeros(len(batch), np.bool_)
    for g in range(len(batch)):
        rows = batch[g]
        found[g] = reaching(rows, n, 1, n) == (1 << n) - 1 and may_return(rows, n, locality)
    return found
