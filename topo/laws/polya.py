"""The Pólya point tree: the local limit of preferential attachment."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from topo.arcs import row_starts
from topo.errors import TooLarge, whole_number
from topo.laws.base import Law
from topo.laws.trees import TreeLaw, Vertex
from topo.runtime.arrays import Floats, Int64s

MAX_LINKS = 1_000

_OLDEST = 1e-15  # a vertex at this position has about 10¹⁵ children, far more than any ball holds


def polya_tree(links: int = 2) -> Law:
    """Return the local limit of `topo.families.scale_free(n, links)`.

    This is the Pólya point tree of Berger, Borgs, Chayes and Saberi. A vertex that arrived after
    a share x² of the others has the position x, so the root's is the square root of a uniform
    number. It has `links` older neighbours, at uniform positions below x. Its younger neighbours
    have uniform positions above x, and their number is that of the failures before `links`
    successes of chance x; or before one success more, if it was reached from a younger vertex.

    Only the balls of radius 1 have a closed form here.

    >>> import topo
    >>> polya_tree(2).probability((topo.families.star(3), 0), 1)
    0.5
    """
    if (links := whole_number(links, "links", 1)) > MAX_LINKS:
        raise TooLarge(f"a Pólya point tree may have at most {MAX_LINKS:,} links")
    return _Polya(links)


class _Polya(TreeLaw):
    """A vertex's traits are its position, and how many of its children, the first, are older."""

    _infinite = True

    def __init__(self, links: int) -> None:
        self.name, self._links, self._uniforms = f"polya_tree({links})", links, links + 2

    def has_closed_form(self, radius: int) -> bool:
        return radius <= 1

    def _vertex(self, parent: Vertex | None, index: int, uniforms: Sequence[float]) -> Vertex:
        level, *waits = uniforms
        if parent is None:
            position, older, successes = math.sqrt(level), self._links, self._links
        else:
            position, older, successes = self._child(
                parent.traits[0], index < parent.traits[1], level
            )
        position = min(max(position, _OLDEST), 1 - _OLDEST)
        younger = sum(int(math.log(u) / math.log1p(-position)) for u in waits[:successes])
        return Vertex(older + younger, (position, older))

    def _child(self, parent_position: Any, is_older: Any, level: Any) -> tuple[Any, Any, Any]:
        """Give one child, or an array of them, a position, older children and successes."""
        low, high = parent_position * (1 - is_older), 1 - (1 - parent_position) * is_older
        return low + level * (high - low), self._links - 1 + is_older, self._links + is_older

    def _roots(self, count: int, random: np.random.Generator) -> tuple[Int64s, Any]:
        links = np.full(count, self._links)
        return _with_younger(np.sqrt(random.random(count)), links, links, random)

    def _generation(
        self, counts: Int64s, traits: Any, random: np.random.Generator
    ) -> tuple[Int64s, Any]:
        positions, older = traits
        is_older = np.arange(counts.sum()) < (row_starts(counts)[:-1] + older).repeat(counts)
        levels = random.random(len(is_older))
        return _with_younger(*self._child(positions.repeat(counts), is_older, levels), random)

    def _log_chances(self, depth: int, counts: Int64s) -> Floats:
        links, k = self._links, np.maximum(counts, 1.0)
        chances = 2 * links * (links + 1) / (k * (k + 1) * (k + 2))
        return np.where(counts >= links, np.log(chances), -np.inf)


def _with_younger(
    positions: Floats, older: Int64s, successes: Int64s, random: np.random.Generator
) -> tuple[Int64s, Any]:
    positions = np.maximum(positions, _OLDEST)
    return older + random.negative_binomial(successes, positions), (positions, older)
