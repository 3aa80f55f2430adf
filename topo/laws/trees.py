"""Laws of trees that grow from the root, one generation after another."""

from __future__ import annotations

import hashlib
import struct
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from topo.balls.foreign import MAX_LAZY_DEGREE
from topo.errors import TooLarge
from topo.graph import Graph
from topo.laws.base import Balls, Classes, Law, checked_radius
from topo.laws.forests import Forest, forest_around
from topo.lazy import LazyGraph, proved
from topo.runtime import Seed, generator
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

Path = tuple[int, ...]

_FIRST_BATCH = 8  # trees; later batches are sized by what these held
_MOST_COMMON, _COMMON_VERTICES = 500, 300_000  # limits on what `commonest` returns
_SCOUTS = 30_000  # balls that are drawn to find the commonest
_NEGLIGIBLE = 1e-18  # the chance of the greatest degrees, which `commonest` leaves out


class Vertex(NamedTuple):
    """A vertex's number of children, and the traits on which their law depends."""

    children: int
    traits: Any = None


class TreeLaw(Law):
    """A branching process, which draws one vertex for a lazy sample or a generation for many."""

    _uniforms = 1  # the random numbers that `_vertex` takes
    _infinite: bool | None = None
    _max_degree: int | None = None

    def sample(self, rng: Seed = None) -> LazyGraph:
        """Draw a tree. A vertex is the tuple of the children's numbers that lead to it from ()."""
        tree = _Sample(self, generator(rng).bytes(16))
        graph = LazyGraph(
            tree.neighbors,
            (),
            name=f"a sample of {self.name}",
            infinite=self._infinite,
            undirected=True,
            max_degree=self._max_degree,
        )
        return proved(graph, tree_degree=tree.degree)

    def commonest(self, radius: int, *, rng: Seed = None) -> Balls | None:
        if not self.has_closed_form(radius := checked_radius(radius)):
            return None
        if radius == 1:
            return self._stars()
        drawn = self._draw(radius, _SCOUTS, generator(rng), _COMMON_VERTICES, 10 * _COMMON_VERTICES)
        _, classes, chances = _TreeBalls(self, drawn).classes()
        assert chances is not None
        _, firsts, times = np.unique(classes, return_index=True, return_counts=True)
        # Where most balls are met only once, those would cost more to solve than they are worth.
        firsts = firsts[drawn.complete[firsts] & ((times > 1) | (len(firsts) <= _MOST_COMMON))]
        firsts = firsts[np.argsort(-chances[classes[firsts]], kind="stable")][:_MOST_COMMON]
        kept = np.sort(firsts[drawn.sizes()[firsts].cumsum() <= _COMMON_VERTICES])
        return _TreeBalls(self, drawn.select(kept), chances[classes[kept]]) if len(kept) else None

    def _stars(self) -> Balls | None:
        degrees = np.arange(_COMMON_VERTICES)
        chances = np.exp(self._log_chances(0, degrees))
        degrees = degrees[(chances > 0) & (chances[::-1].cumsum()[::-1] > _NEGLIGIBLE)]
        degrees = degrees[degrees.cumsum() <= _COMMON_VERTICES]
        stars = Forest([degrees], np.ones(len(degrees), np.int64))
        return _TreeBalls(self, stars, chances[degrees]) if len(degrees) else None

    @abstractmethod
    def _vertex(self, parent: Vertex | None, index: int, uniforms: Sequence[float]) -> Vertex:
        """Draw the root, or a parent's child of this index."""

    @abstractmethod
    def _roots(self, count: int, random: np.random.Generator) -> tuple[Int64s, Any]:
        """Draw some roots' numbers of children, and their traits."""

    @abstractmethod
    def _generation(
        self, counts: Int64s, traits: Any, random: np.random.Generator
    ) -> tuple[Int64s, Any]:
        """Draw the same for the children of a generation."""

    @abstractmethod
    def _log_chances(self, depth: int, counts: Int64s) -> Floats:
        """Give the log chance of each number of children, at the depths of a closed form."""

    def _balls(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Balls:
        return _TreeBalls(self, self._draw(radius, count, random, largest, total))

    def _draw(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Forest:
        batches, drawn, held = [self._forest(radius, 0, random, largest)], 0, 0
        while drawn < count and held < total:
            room = min(3 * drawn, 1 + (total - held) * drawn // held) if drawn else _FIRST_BATCH
            batches.append(self._forest(radius, min(room, count - drawn), random, largest))
            drawn += len(batches[-1].depths)
            held += max(1, sum(map(len, batches[-1].children)))
        return Forest.joined(batches)

    def _forest(self, radius: int, count: int, random: np.random.Generator, largest: int) -> Forest:
        children, depths = [], np.full(count, radius)
        owners, sizes = np.arange(count), np.ones(count)
        counts, traits = self._roots(count, random)
        for depth in range(radius):
            if depth:
                owners = owners.repeat(counts)
                counts, traits = self._generation(counts, traits, random)
            sizes += np.bincount(owners, counts, count)
            outgrown = sizes > largest
            depths[outgrown] = np.minimum(depths[outgrown], depth)
            counts[outgrown[owners]] = 0
            children.append(counts)
        return Forest(children, depths)


class _TreeBalls(Balls):
    def __init__(self, law: TreeLaw, forest: Forest, weights: Floats | None = None) -> None:
        self._law, self._forest, self.weights = law, forest, weights
        self.radius, self.radii = len(forest.children), forest.depths

    def side_by_side(self, which: Array | None = None) -> tuple[Graph, Int32s]:
        forest = self._forest if which is None else self._forest.select(which)
        return forest.to_graph(), np.arange(len(forest.depths), dtype=np.int32)

    def pieces(self, which: Array, max_vertices: int) -> Iterator[tuple[Graph, Int32s]]:
        numbers = self._forest.sizes()[which].cumsum() // max_vertices
        return map(self.side_by_side, np.split(which, 1 + np.flatnonzero(np.diff(numbers))))

    def classes(self, graph: Graph | None = None, vertices: Int32s | None = None) -> Classes:
        forest = self._forest
        if graph is not None and vertices is not None:
            forest = Forest.joined([forest_around(graph, vertices, self.radius), forest])
        shapes, logs = forest.shapes()
        of_graph, of_law = np.split(shapes, [len(shapes) - len(self)])
        if not self._law.has_closed_form(self.radius):
            return Classes(of_graph, of_law, None)
        for depth, owners in enumerate(forest.owners()):
            terms = self._law._log_chances(depth, forest.children[depth])
            logs += np.bincount(owners, terms, len(shapes))
        chances = np.zeros(len(shapes))
        chances[shapes] = np.where(forest.complete, np.exp(np.minimum(logs, 0)), 0)
        return Classes(of_graph, of_law, chances)


class _Sample:
    """One tree. Each vertex has a seed of its own, so the order of reading does not matter."""

    def __init__(self, law: TreeLaw, seed: bytes) -> None:
        self._law = law
        self._known: dict[Path, tuple[bytes, Vertex]] = {(): self._draw(seed, None, 0)}

    def neighbors(self, path: Path) -> list[Path]:
        if (children := self._vertex(path).children) > MAX_LAZY_DEGREE:
            raise TooLarge(
                f"the vertex {path} has {children:,} children, and a ball may list "
                f"{MAX_LAZY_DEGREE:,}; take a smaller radius"
            )
        return [path[:-1]] * bool(path) + [(*path, k) for k in range(children)]

    def degree(self, path: Path) -> int:
        return self._vertex(path).children + bool(path)

    def _vertex(self, path: Path) -> Vertex:
        if not isinstance(path, tuple):
            raise ValueError(f"unknown vertex {path!r}")
        depth = len(path)
        while path[:depth] not in self._known:
            depth -= 1
        for step in range(depth, len(path)):
            seed, parent = self._known[path[:step]]
            if path[step] not in range(parent.children):
                raise ValueError(f"unknown vertex {path!r}")
            self._known[path[: step + 1]] = self._draw(seed, parent, int(path[step]))
        return self._known[path][1]

    def _draw(self, seed: bytes, parent: Vertex | None, index: int) -> tuple[bytes, Vertex]:
        count = self._law._uniforms
        bits = hashlib.shake_128(seed + index.to_bytes(8, "little")).digest(16 + 8 * count)
        uniforms = [((word >> 12) + 0.5) / 2**52 for word in struct.unpack(f"<{count}Q", bits[16:])]
        return bits[:16], self._law._vertex(parent, index, uniforms)
