"""The part of the caller's graph that a question depends on."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.query.reach import reach_sizes
from topo.balls import Reach

MAX_BALL = 200_000  # vertices taken around one agent of an infinite graph
FIRST_ROUNDS = (
    10  # for the limit, an infinite graph is read for this many rounds if MAX_BALL allows
)
_FAR, _THIN_BALL = 64, 13_000  # and on to this radius, while its ball has at most so many vertices
_FEW_AGENTS = 64  # for more, converting the whole graph beats taking their balls


@dataclass(frozen=True, eq=False)
class Scope:
    """A finite graph in which the agents act as they do in the caller's (Corollary 3.16).

    Attributes:
        graph: The caller's graph, or the union of the agents' balls in it.
        agents: The vertex numbers asked about.
        entire: Whether `graph` is all of the caller's graph.
        horizon: The last round for which it stands in for the caller's; `None` for all.
        endless: Whether the caller's graph is known to be infinite and connected, with bounded
            degrees and bounded L.
        source: The caller's graph, if it is lazy and only a part of it was read.
    """

    graph: topo.Graph
    agents: NDArray[np.intp]
    entire: bool = True
    horizon: int | None = None
    endless: bool = False
    source: topo.LazyGraph | None = field(default=None, metadata={"saved": False})

    @cached_property
    def component(self) -> NDArray[np.int32]:
        """The strongly connected component of each vertex."""
        return topo.component_numbers(self.graph)

    @cached_property
    def done_by_round_two(self) -> NDArray[np.bool_]:
        """Which vertices observe only agents that observe nobody, and so learn no more."""
        graph = self.graph
        if not self.entire:  # the rim of a ball only seems to observe nobody
            return np.zeros(graph.n, bool)
        return ~np.bincount(graph.tails, graph.degrees[graph.indices], graph.n).astype(bool)

    @cached_property
    def reach(self) -> NDArray[np.int64]:
        """How many vertices each agent can reach, itself included; −1 where too costly to count."""
        return reach_sizes(self.graph, self.component, self.agents)

    @property
    def strongly_connected(self) -> bool:
        return self.endless or (self.entire and not self.component.any())

    def require(self, rounds: int | None) -> None:
        """Refuse unless the scope stands in for the caller's graph that long."""
        if self.horizon is None:
            return
        if rounds is None:
            raise topo.TooLarge(
                "the limit depends on all of this infinite graph; ask for a number of rounds"
            )
        if rounds > self.horizon:
            raise topo.TooLarge(
                f"round {rounds} needs more than {MAX_BALL:,} vertices of this infinite graph; "
                f"its balls fit only up to round {self.horizon}"
            )


def scope_of(graph: Any, agents: Iterable[Hashable] | None, rounds: int | None) -> Scope:
    """Find the scope of a question about these rounds, or with `None` about the limit."""
    labels = None if agents is None else checked_labels(agents)
    if isinstance(graph, topo.LazyGraph):
        return _of_lazy(graph, labels or [graph.root], rounds)
    if rounds and labels and len(labels) <= _FEW_AGENTS:
        if not hasattr(graph, "neighbors"):  # a matrix, to be converted only once
            graph = topo.as_graph(graph)
        union = _union([topo.ball(graph, u, rounds - 1) for u in labels])
        if union.n < (graph.vcount() if hasattr(graph, "vcount") else len(graph)):
            return Scope(union, _numbers(union, labels), entire=False)
    graph = topo.as_graph(graph)
    if graph.n == 0:
        raise ValueError("the graph has no vertices")
    return Scope(graph, np.arange(graph.n) if labels is None else _numbers(graph, labels))


def checked_labels(agents: Iterable[Hashable]) -> list[Hashable]:
    """Return a list of distinct labels, or say why the argument is not one."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise ValueError(f"agents must be a list of labels, such as [{agents!r}]")
    labels = list(agents)
    if not labels:
        raise ValueError("the list of agents is empty")
    try:
        label, count = Counter(labels).most_common(1)[0]
    except TypeError as error:
        raise ValueError(f"agents must be labels of the graph ({error})") from None
    if count > 1:
        raise ValueError(f"the agent {label!r} is listed more than once")
    return labels


def _of_lazy(graph: topo.LazyGraph, labels: list[Hashable], rounds: int | None) -> Scope:
    found = [_lazy_ball(graph, u, (rounds or FIRST_ROUNDS) - 1, MAX_BALL) for u in labels]
    if rounds is None:
        for k, (u, near) in enumerate(zip(labels, found, strict=True)):
            if not near.whole and near.radius == FIRST_ROUNDS - 1 and near.ball.n < _THIN_BALL / 2:
                found[k] = _lazy_ball(graph, u, _FAR, _THIN_BALL)
    union = _union([reach.ball for reach in found])
    radii = [reach.radius for reach in found if not reach.whole]
    if not radii:  # the graph turned out finite
        return Scope(union, _numbers(union, labels))
    tame = graph.infinite and graph.max_degree and (graph.locality or np.inf) < np.inf
    # The declarations speak of what the root reaches, so they hold for those who reach the root.
    endless = bool(tame) and len(radii) == len(labels) and rounds is None
    endless = endless and all(_reaches_root(graph, reach.ball) for reach in found)
    return Scope(union, _numbers(union, labels), False, 1 + min(radii), endless, graph)


def _reaches_root(graph: topo.LazyGraph, ball: topo.RootedGraph) -> bool:
    return graph.root in ball or graph.root in _lazy_ball(graph, ball.root, MAX_BALL, MAX_BALL).ball


def _lazy_ball(graph: topo.LazyGraph, root: Hashable, radius: int, size: int) -> Reach:
    """Take the largest ball that fits. If its rim has too many edges to read, do without them.

    They cannot reach the root in time.
    """
    try:
        return topo.largest_ball(graph, root, radius, size)
    except topo.TooLarge as refusal:
        found = topo.largest_ball(graph, root, 0, size)
        while found.radius < radius:
            try:
                further = topo.largest_ball(
                    _cut_at(found.ball, graph), root, found.radius + 1, size
                )
            except topo.TooLarge:
                raise refusal from None
            if further.radius == found.radius:
                break
            found = further._replace(whole=False)
        return found


def _cut_at(ball: topo.RootedGraph, graph: topo.LazyGraph) -> topo.LazyGraph:
    """Return the graph in which only the ball's vertices observe anybody."""
    inside = set(ball)
    return topo.LazyGraph(lambda v: graph.neighbors(v) if v in inside else [], graph.root)


def _union(balls: list[topo.RootedGraph]) -> topo.Graph:
    if len(balls) == 1:
        return topo.Graph(balls[0].indptr, balls[0].indices, balls[0].labels)
    number = {u: k for k, u in enumerate(dict.fromkeys(chain.from_iterable(balls)))}
    ends = [np.array([number[u] for u in ball])[[ball.tails, ball.indices]] for ball in balls]
    tails, heads = np.unique(np.hstack(ends), axis=1)
    return topo.Graph.from_edges(len(number), tails, heads, labels=list(number))


def _numbers(graph: topo.Graph, labels: list[Hashable]) -> NDArray[np.intp]:
    return np.array([graph.index(u) for u in labels], np.intp)
