"""The metric D on rooted graphs."""

import math
from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from topo.balls import MAX_LAZY_VERTICES, Reach, ball, graph_and_root, largest_ball
from topo.canonical import canonical_form
from topo.colors import color_pair
from topo.errors import whole_number
from topo.lazy import LazyGraph

MAX_UNBOUNDED_VERTICES = 50_000  # in each of two lazy graphs, when no radius ends the search


@dataclass(frozen=True, repr=False)
class Distance:
    """D = 2**-R, where R is the greatest radius at which two balls are isomorphic.

    Attributes:
        radius: R. It is `inf` if the roots reach isomorphic graphs, and −1 if even the roots'
            colours differ.
        exact: False if the search stopped while the balls still agreed. R is then at least
            `radius`, and D at most `value`.
    """

    radius: float
    exact: bool

    @property
    def value(self) -> float:
        """D. A float cannot hold it past R = 1074, so test `radius` for isomorphism."""
        return float(2.0**-self.radius)

    def to_dict(self) -> dict[str, Any]:
        """Return the value, the radius and whether they are exact."""
        return {"value": self.value, "radius": self.radius, "exact": self.exact}

    def __repr__(self) -> str:
        if self.radius == math.inf:
            return "<Distance: 0, isomorphic>"
        power, agree = f"2**{-self.radius}", f"the balls agree up to radius {self.radius}"
        if self.radius < 0:
            return "<Distance: 2, the roots differ in colour>"
        if self.exact:
            return f"<Distance: {power}, {agree}>"
        return f"<Distance: at most {power}, {agree}, where the search stopped>"


def distance(
    first: Any,
    second: Any,
    *,
    max_radius: int | None = None,
    colors: Any = None,
    max_vertices: int | None = None,
) -> Distance:
    """Return the distance D of section 3.2 between two rooted graphs.

    D compares what the roots can reach. The balls grow only until they differ, so the cost is
    about that of the last balls that agree.

    Args:
        first: A pair (graph, root), a `RootedGraph` or a `LazyGraph`.
        second: The same.
        max_radius: Look no further. If the balls still agree there, the result is not exact.
        colors: As in `ball`, for both graphs; or a pair that holds one choice for each.
        max_vertices: Stop in the same way before the balls pass this size. There is a default
            only for two lazy graphs: `MAX_LAZY_VERTICES` with a `max_radius`, and without one
            `MAX_UNBOUNDED_VERTICES`.

    >>> import topo
    >>> distance((topo.families.cycle(10), 0), topo.infinite.line())
    <Distance: 2**-4, the balls agree up to radius 4>
    """
    sides = graph_and_root(first), graph_and_root(second)
    if max_radius is not None:
        max_radius = whole_number(max_radius, "max_radius")
    limit = _size_limit(sides, max_radius, max_vertices)
    shades, size, agreed = color_pair(colors), min(32, limit), -1
    while True:
        ours, theirs = (
            largest_ball(graph, root, max_radius, int(size), shade)
            for (graph, root), shade in zip(sides, shades, strict=True)
        )
        if sides[0][0] is sides[1][0] and sides[0][1] in {sides[1][1]} and shades[0] is shades[1]:
            return Distance(math.inf, True)
        agreed = _last_agreement(ours, theirs, agreed)
        # A search that stopped short of the other met a ball that was larger, or none at all.
        if agreed < max(ours.radius, theirs.radius):
            return Distance(agreed, True)
        if ours.whole and theirs.whole:
            return Distance(math.inf, True)
        if ours.whole or theirs.whole:
            return Distance(agreed, True)
        if agreed == max_radius or size == limit:
            return Distance(agreed, False)
        size = min(4 * size, limit)


def _size_limit(
    sides: tuple[tuple[Any, Hashable], ...], max_radius: int | None, max_vertices: int | None
) -> float:
    if max_vertices is not None:
        return whole_number(max_vertices, "max_vertices", 1)
    if not all(isinstance(graph, LazyGraph) for graph, _ in sides):
        return math.inf
    return MAX_UNBOUNDED_VERTICES if max_radius is None else MAX_LAZY_VERTICES


def _last_agreement(ours: Reach, theirs: Reach, agreed: int) -> int:
    """Return the last radius, of those both reached, at which the balls agree. `agreed` does."""

    def differ(radius: int) -> bool:
        first, second = (
            side.ball if side.radius == radius else ball(side.ball, side.ball.root, radius)
            for side in (ours, theirs)
        )
        return canonical_form(first) != canonical_form(second)

    top = min(ours.radius, theirs.radius)
    unequal = np.flatnonzero((ours.growth()[: top + 1] != theirs.growth()[: top + 1]).any(axis=1))
    if len(unequal):
        top = int(unequal[0]) - 1
    # The counts usually find the answer, so that one comparison confirms it.
    if top <= agreed or not differ(top):
        return top
    return agreed + bisect_left(range(agreed + 1, top), True, key=differ)
