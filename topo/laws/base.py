"""What every law of a random rooted graph offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from topo.balls import MAX_LAZY_VERTICES, ball, graph_and_root
from topo.canonical import CanonicalForm
from topo.errors import TooLarge, whole_number
from topo.graph import Graph, RootedGraph
from topo.lazy import LazyGraph
from topo.runtime import Seed, generator
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

MAX_RADIUS = 1_000
MAX_DRAWN_VERTICES = 30_000_000  # held by the balls of one call


class Classes(NamedTuple):
    """One numbering of isomorphism classes, for balls of a graph and balls of a law.

    Attributes:
        of_graph: The class of each of the graph's balls.
        of_law: The class of each of the law's balls. One that was cut short is like no other.
        chances: Each class's exact probability, or `None` without a closed form.
    """

    of_graph: Array
    of_law: Array
    chances: Floats | None


class Balls(ABC):
    """Balls of one radius from a law. See `Law.balls`.

    Attributes:
        radius: The radius that was asked for.
        radii: Each ball's own radius, which is smaller if it was cut short for its size.
        weights: Each ball's probability if they are distinct balls that the law lists, and `None`
            if they are independent draws.
    """

    radius: int
    radii: Int64s
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.radii)

    @abstractmethod
    def side_by_side(self, which: Array | None = None) -> tuple[Graph, Int32s]:
        """Return a graph that holds the balls at these increasing places, or all, and the roots."""

    def pieces(self, which: Array, max_vertices: int) -> Iterator[tuple[Graph, Int32s]]:
        """Yield `side_by_side` in order, in graphs of about this size where that is possible."""
        yield self.side_by_side(which)

    @abstractmethod
    def classes(self, graph: Graph | None = None, vertices: Int32s | None = None) -> Classes:
        """Class these balls, with those around some increasing vertex numbers of a graph."""


class Law(ABC):
    """The law of a random rooted graph. `from_sampler` makes one of your own.

    Attributes:
        name: What to call the law in results.
        graph: For `uniform_root`, its graph; otherwise `None`.
    """

    name: str
    graph: Graph | None = None

    # How many balls to draw for an estimate: the first by default, the second at most by default.
    _draws = (100_000, 1_000_000)

    @abstractmethod
    def sample(self, rng: Seed = None) -> RootedGraph | LazyGraph:
        """Draw a rooted graph. It is the same at every reading, in any order."""

    @abstractmethod
    def has_closed_form(self, radius: int) -> bool:
        """Whether the balls of this radius have exact probabilities."""

    def probability(self, ball: Any, radius: int) -> float:
        """Return the chance that the law's ball of this radius is isomorphic to the one given.

        Args:
            ball: A `RootedGraph`, a pair (graph, root), a `LazyGraph` or a rooted
                `CanonicalForm`. Colours, and whatever lies beyond the radius, do not count.
            radius: The radius.

        Raises:
            ValueError: If there is no closed form.

        >>> import topo
        >>> round(topo.laws.poisson_tree(3).probability((topo.families.star(3), 0), 1), 6)
        0.224042
        """
        radius = checked_radius(radius)
        found = _ball_of(ball, radius)
        if not self.has_closed_form(radius):
            raise ValueError(
                f"{self.name} has no closed form for balls of radius {radius}; "
                "compare_censuses estimates from its samples"
            )
        none = self._balls(radius, 0, generator(None), MAX_LAZY_VERTICES, MAX_DRAWN_VERTICES)
        classes = none.classes(found, np.array([found.root_index], np.int32))
        assert classes.chances is not None
        return float(classes.chances[classes.of_graph[0]])

    def balls(
        self,
        radius: int,
        count: int,
        *,
        rng: Seed = None,
        max_vertices: int = MAX_LAZY_VERTICES,
        max_total: int = MAX_DRAWN_VERTICES,
    ) -> Balls:
        """Draw many balls at once; or list them all with their weights, if the law can.

        Args:
            radius: The radius of the balls.
            count: How many to draw.
            rng: The seed.
            max_vertices: A drawn ball is cut short at the last radius that keeps within this.
            max_total: Drawing stops early once the balls hold about this many vertices.

        >>> import topo
        >>> graph, roots = topo.laws.poisson_tree(3).balls(2, 1000).side_by_side()
        >>> len(roots), round(graph.n / 1000)
        (1000, 13)
        """
        return self._balls(
            checked_radius(radius),
            whole_number(count, "count", 1),
            generator(rng),
            whole_number(max_vertices, "max_vertices", 1),
            whole_number(max_total, "max_total", 1),
        )

    def commonest(self, radius: int, *, rng: Seed = None) -> Balls | None:
        """Return some distinct likely balls with their exact `weights`, or `None` if none is known.

        At radius 1 they are the stars of the least degrees, in order. Further out they are the
        likeliest of those met in many draws.

        >>> import topo
        >>> topo.laws.configuration_tree({1: 1, 3: 3}).commonest(1).weights.round(9).tolist()
        [0.25, 0.75]
        """
        return self.balls(radius, 1) if self.has_closed_form(radius) else None

    @abstractmethod
    def _balls(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Balls:
        """Do the work of `balls`, also for a count of 0."""

    def __repr__(self) -> str:
        return f"<Law: {self.name}>"


def checked_radius(radius: int) -> int:
    """Refuse what is no radius, or too large a one for a law."""
    if (radius := whole_number(radius, "the radius")) > MAX_RADIUS:
        raise TooLarge(f"the balls of a law may have a radius of at most {MAX_RADIUS:,}")
    return radius


def _ball_of(rooted: Any, radius: int) -> RootedGraph:
    rooted = rooted.to_graph() if isinstance(rooted, CanonicalForm) else rooted
    return ball(*graph_and_root(rooted), radius)
