"""The distance from a census to a law at one radius, and what a true sample would show."""

import math
from typing import Any, NamedTuple

import numpy as np

from topo.balls import MAX_LAZY_VERTICES, ball
from topo.censuses import Census
from topo.censuses.hierarchy import class_sizes
from topo.errors import TooLarge
from topo.graph import RootedGraph
from topo.laws.base import Balls, Law
from topo.laws.rooted import bare
from topo.runtime.arrays import Array, Floats, Int32s

DIFFERENCES = 10  # how many of the balls that differ most are kept

# By McDiarmid's inequality, n independent roots pass their mean distance by _NOISE / √n with a
# chance below 1 in 1,000.
_NOISE = math.sqrt(math.log(1000) / 2)
_NULL_DRAWS = (2_000, 20_000)  # the least and most balls that stand for a true sample's
_NULL_VERTICES = 1_000_000


class Difference(NamedTuple):
    """A ball, with its share of the graph's vertices and its probability under the law."""

    ball: RootedGraph
    share: float
    probability: float


class Measured:
    """The classes of a census and of a law, with each one's share and chance.

    Attributes:
        figures: The row of a `CensusComparison`.
    """

    def __init__(
        self,
        census: Census,
        law: Law,
        radius: int,
        samples: int | None,
        random: np.random.Generator,
    ) -> None:
        exact, n = law.has_closed_form(radius), len(census.roots)
        self._graph, self._balls = census.graph, _draw(law, radius, n, samples, random)
        leaders = census.hierarchy.leaders(radius)
        if not exact and n > len(self._balls) // 2:  # the true sample must be as large as ours
            n = len(self._balls) // 2
            leaders = random.choice(leaders, n, replace=False)
        places, sizes = class_sizes(leaders)
        self._vertices: Int32s = census.roots[places]
        self._classes = of_graph, of_law, chances = self._balls.classes(self._graph, self._vertices)
        count = 1 + max(of_graph.max(), of_law.max())
        self._shares = np.bincount(of_graph, sizes, count) / n
        if chances is not None:
            self._chances = chances[:count]
            null = _expected_of_true_sample(chances[of_law], self._balls.weights, n)
        else:
            reference = of_law[n:]
            self._chances = np.bincount(reference, minlength=count) / len(reference)
            null = _seen_in_true_sample(np.bincount(of_law[:n], minlength=count), self._chances)
        self.figures: dict[str, Any] = {
            "radius": radius,
            "distance": _distance(self._shares, self._chances),
            **null,
            "first_singletons": np.count_nonzero(sizes == 1) / n,
            "roots": n,
            "law_samples": 0 if exact else len(of_law) - n,
            "kind": census.kind if exact else "estimated",
        }

    def differences(self) -> list[Difference]:
        """Return the balls whose share is furthest from their chance, the furthest first."""
        gaps = abs(self._shares - self._chances)
        gaps[self._classes.of_law[self._balls.radii < self._balls.radius]] = 0
        widest = np.argpartition(-gaps, min(DIFFERENCES, len(gaps)) - 1)[:DIFFERENCES]
        return [
            Difference(self._ball(k), float(self._shares[k]), float(self._chances[k]))
            for k in sorted(widest[gaps[widest] > 1e-15].tolist(), key=lambda k: (-gaps[k], k))
        ]

    def _ball(self, number: int) -> RootedGraph:
        if self._shares[number]:
            graph, roots = bare(self._graph), self._vertices[self._classes.of_graph == number]
        else:
            places = np.flatnonzero(self._classes.of_law == number)
            graph, roots = self._balls.side_by_side(places[:1])
        return ball(graph, int(roots[0]), self._balls.radius)


def _draw(law: Law, radius: int, n: int, samples: int | None, random: np.random.Generator) -> Balls:
    """Draw enough balls to describe a true sample, and to stand for the law if they must."""
    if law.has_closed_form(radius):
        count = int(np.clip(n // 50, *_NULL_DRAWS))
        balls = law.balls(radius, count, rng=random, max_total=_NULL_VERTICES)
    else:
        reference = samples or int(np.clip(n, *law._draws))
        balls = law.balls(radius, reference + min(n, reference), rng=random)
    if (typical := int(np.median(balls.radii))) < radius:
        raise TooLarge(
            f"most balls of {law.name} have more than {MAX_LAZY_VERTICES:,} vertices at radius "
            f"{radius}; radius {typical} fits"
        )
    return balls


def _distance(shares: Array, chances: Array) -> float:
    """Total variation. The classes that the shares miss need not be listed."""
    return min(1.0, float(np.maximum(shares - chances, 0).sum()))


def _expected_of_true_sample(chances: Floats, weights: Floats | None, n: int) -> dict[str, float]:
    """Average over the law's balls what n independent draws would show, given each one's chance.

    For a count X ~ Binomial(n, p), de Moivre's formula gives E(X/n − p)⁺ = p (1 − p) P[Y = ⌊np⌋]
    with Y ~ Binomial(n − 1, p). The expected distance is the sum of that over the classes.
    """
    from scipy.special import gammaln, xlog1py, xlogy

    k = np.minimum(np.floor(n * chances), n - 1)
    ways = gammaln(n) - gammaln(k + 1) - gammaln(n - k)
    excess = np.exp(ways + xlogy(k, chances) + xlog1py(n - k, -chances))
    error = 0.0 if weights is not None else 2 * float(excess.std()) / math.sqrt(len(excess))
    return {
        "null_distance": float(np.average(excess, weights=weights)),
        "noise": _NOISE / math.sqrt(n) + error,
        "second_singletons": float(np.average((1 - chances) ** (n - 1), weights=weights)),
    }


def _seen_in_true_sample(counts: Array, chances: Floats) -> dict[str, float]:
    n = int(counts.sum())
    return {
        "null_distance": _distance(counts / n, chances),
        "noise": _NOISE * math.sqrt(2 / n),
        "second_singletons": np.count_nonzero(counts == 1) / n,
    }
