"""Unimodular Galton–Watson trees: the limits of sparse graphs whose edges are paired at random."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from topo.degrees import DegreeLaw, Degrees, degree_law
from topo.errors import TooLarge
from topo.laws.base import Balls, Law
from topo.laws.trees import TreeLaw, Vertex
from topo.runtime.arrays import Floats, Int64s

MAX_MEAN_DEGREE = 10_000

_NAMED_DEGREES = 6


def poisson_tree(mean_degree: float) -> Law:
    """Return the tree in which each vertex has a Poisson number of children.

    It is the local limit of `topo.families.erdos_renyi(n, mean_degree / n)`.

    >>> poisson_tree(3)
    <Law: poisson_tree(3)>
    """
    is_number = isinstance(mean_degree, numbers.Real) and not isinstance(mean_degree, bool)
    if not (is_number and mean_degree >= 0):
        raise ValueError(f"the mean degree must be a number and not negative, not {mean_degree!r}")
    if mean_degree > MAX_MEAN_DEGREE:
        raise TooLarge(f"a Poisson tree may have a mean degree of at most {MAX_MEAN_DEGREE:,}")
    mean = float(mean_degree)
    degrees = np.arange(int(mean + 50 * math.sqrt(mean)) + 300)  # past this, no float is so small
    chances = np.exp(xlogy(degrees, mean) - mean - gammaln(degrees + 1))
    return _GaltonWatson(f"poisson_tree({mean:.12g})", DegreeLaw.weighted(degrees, chances))


def configuration_tree(degrees: Degrees) -> Law:
    """Return the local limit of `topo.families.configuration(n, degrees)`.

    The root's degree follows the given law. Any other vertex was reached along an edge, so its
    degree follows the size-biased law, which weighs each degree k by k.

    Args:
        degrees: A mapping from degrees to weights, or a list of degrees such as `graph.degrees`.

    >>> import topo
    >>> lone_edge = topo.families.path(2), 0
    >>> round(configuration_tree({1: 1, 3: 1}).probability(lone_edge, 2), 9)  # 1/2 × 1/4
    0.125
    """
    law = degree_law(degrees)
    shown = ", ".join(f"{k}: {p:.3g}" for k, p in zip(law.values, law.chances, strict=True))
    described = f"degrees {law.values[0]} to {law.values[-1]}"
    name = f"{{{shown}}}" if len(law.values) <= _NAMED_DEGREES else described
    tree = _GaltonWatson(f"configuration_tree({name})", law)
    tree._infinite, tree._max_degree = bool(law.values[0] >= 2) or None, int(law.values[-1])
    return tree


class _GaltonWatson(TreeLaw):
    def __init__(self, name: str, degrees: DegreeLaw) -> None:
        self.name, self._degrees, self._onward = name, degrees, degrees.onward()

    def has_closed_form(self, radius: int) -> bool:
        return True

    def _balls(
        self, radius: int, count: int, random: np.random.Generator, largest: int, total: int
    ) -> Balls:
        if len(self._degrees.values) > 1:
            return super()._balls(radius, count, random, largest, total)
        only = super()._balls(radius, 1, random, largest, total)
        only.weights = np.ones(1)
        return only

    def _vertex(self, parent: Vertex | None, index: int, uniforms: Sequence[float]) -> Vertex:
        return Vertex((self._degrees if parent is None else self._onward).quantile(uniforms[0]))

    def _roots(self, count: int, random: np.random.Generator) -> tuple[Int64s, None]:
        return self._degrees.draw(count, random), None

    def _generation(
        self, counts: Int64s, traits: Any, random: np.random.Generator
    ) -> tuple[Int64s, None]:
        return self._onward.draw(int(counts.sum()), random), None

    def _log_chances(self, depth: int, counts: Int64s) -> Floats:
        return (self._onward if depth else self._degrees).log_chances(counts)
