"""Laws that are given by a function that draws from them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from topo.balls import graph_and_root, largest_ball
from topo.balls.foreign import MAX_LAZY_DEGREE
from topo.convert import as_graph
from topo.families import empty
from topo.graph import RootedGraph
from topo.laws.base import Balls, Law
from topo.laws.rooted import RootedBalls, bare, laid_out
from topo.lazy import LazyGraph
from topo.runtime import Seed, generator, takes, task


def from_sampler(sampler: Callable[..., Any], name: str | None = None) -> Law:
    """Return the law of what `sampler(rng)` draws.

    Args:
        sampler: Takes a numpy generator, and gives a `RootedGraph`, a pair (graph, root) or a
            `LazyGraph`. The generator is that sample's own, so `neighbors` may go on drawing
            from it: each of its answers is kept.
        name: What to call the law in results; by default the sampler's name.

    >>> import topo
    >>> def segment(rng):
    ...     return topo.families.path(int(rng.integers(1, 4))), 0
    >>> from_sampler(segment).sample(1)
    <RootedGraph: 3 vertices, 2 edges, root 0>
    """
    if not callable(sampler) or not (takes(sampler, None) or takes(sampler, rng=None)):
        raise ValueError("a sampler must be a function of one argument, rng, a numpy generator")
    return _Sampled(sampler, name or str(getattr(sampler, "__name__", "a sampler")))


class _Sampled(Law):
    _draws = (5_000, 5_000)

    def __init__(self, sampler: Callable[..., Any], name: str) -> None:
        self._sampler, self._by_position, self.name = sampler, takes(sampler, None), name

    def has_closed_form(self, radius: int) -> bool:
        return radius == 0

    def sample(self, rng: Seed = None) -> RootedGraph | LazyGraph:
        own = np.random.default_rng(generator(rng).integers(2**63))
        drawn = self._sampler(own) if self._by_position else self._sampler(rng=own)
        graph, root = graph_and_root(drawn)
        if drawn is graph and isinstance(graph, LazyGraph) and graph._declared is None:
            return graph  # one of the toolkit's own, which draws nothing as it is read
        if isinstance(graph, LazyGraph):
            return replace(graph, neighbors=_remembering(graph.neighbors), root=root)
        return as_graph(graph).rooted(root)

    def _balls(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Balls:
        if radius == 0:
            return RootedBalls(empty(1), np.zeros(1, np.int32), 0, np.zeros(1, int), np.ones(1))
        balls: list[RootedGraph] = []
        radii = []
        with task("Samples", count) as advance:
            while len(balls) < count and total > 0:
                sample = self.sample(random)
                found = largest_ball(sample, sample.root, radius, largest)
                balls.append(RootedGraph(bare(found.ball), found.ball.root_index))
                radii.append(radius if found.whole else found.radius)
                total -= found.ball.n
                advance(1)
        return RootedBalls(*laid_out(balls), radius, np.array(radii), None)


def _remembering(neighbors: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @cache
    def remembered(vertex: Any) -> Any:
        row = neighbors(vertex)
        return list(islice(row, MAX_LAZY_DEGREE + 1)) if isinstance(row, Iterator | list) else row

    return remembered
