"""Benjamini–Schramm convergence: the distance to a law along a sequence of graphs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from topo import laws
from topo.censuses import Census, census
from topo.convergence.against_law import Difference
from topo.convergence.comparison import CensusComparison, check_not_empty, compare_censuses
from topo.convergence.limits import check_terms, named_graphs_like
from topo.convergence.result import CAVEAT
from topo.errors import TooLarge, plural, whole_number
from topo.graph import Graph
from topo.laws.base import checked_radius
from topo.laws.rooted import bare
from topo.lazy import LazyGraph
from topo.metric import distance
from topo.runtime import Seed, generator, task

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

_PROBES = 7  # roots that choose between infinite graphs with the same ball


def weak_limit(
    graphs: Iterable[Any],
    radius: int,
    law: Any = None,
    *,
    samples: int | None = None,
    rng: Seed = None,
) -> WeakLimit:
    """Measure how far the ball around a uniform vertex is from a law, along a sequence of graphs.

    The sequence converges to the law, in the sense of Benjamini and Schramm, if that distance
    tends to 0 at every radius. Finitely many terms are evidence of this, never proof.

    Args:
        graphs: Finite graphs or their censuses, in growing order.
        radius: The greatest radius to compare.
        law: A law or an infinite graph. By default, the known law that fits the last graph best.
        samples: As in `compare_censuses`.
        rng: The seed of all draws from laws.

    >>> import topo
    >>> limit = weak_limit([topo.families.balanced_tree(2, h) for h in (4, 8, 12)], 2)
    >>> limit.law, [round(distance, 4) for distance in limit.distances]
    (<Law: canopy_tree(2)>, [0.121, 0.0073, 0.0005])
    """
    radius = checked_radius(whole_number(radius, "the radius", 1))
    law = None if law is None else laws.as_law(law)
    seed = int(generator(rng).integers(2**63))
    censuses = _censuses(graphs, radius)
    known = _KnownLaws(censuses[-1], samples, seed)
    law = known.best.law if law is None else law
    comparisons = []
    with task("Comparisons", len(censuses)) as advance:
        for found in censuses:
            comparisons.append(compare_censuses(found, law, samples=samples, rng=seed))
            advance(1)
    return WeakLimit(law, [found.graph.n for found in censuses], comparisons, known)


def _censuses(graphs: Any, radius: int) -> list[Census]:
    single = isinstance(graphs, Graph | str) or hasattr(graphs, "neighbors")
    if single or not isinstance(graphs, Iterable):
        raise ValueError("the sequence must list graphs; for one graph, use compare_censuses")
    found: list[Census] = []
    with task("Censuses", len(graphs) if isinstance(graphs, Sized) else None) as advance:
        for graph in graphs:
            check_terms(len(found) + 1)
            is_census = isinstance(graph, Census)
            found.append(graph.at_radius(radius) if is_census else census(graph, radius))
            check_not_empty(found[-1].graph)
            advance(1)
    if not found:
        raise ValueError("the sequence has no terms")
    return found


@dataclass(frozen=True, eq=False)
class _KnownLaws:
    """The known laws, fitted to one census and compared with it when first asked for."""

    census: Census
    samples: int | None
    seed: int

    @cached_property
    def comparisons(self) -> list[CensusComparison]:
        found, compare = [], partial(compare_censuses, samples=self.samples, rng=self.seed)
        for law in _fitted(self.census):
            with suppress(TooLarge):
                found.append(compare(self.census, law))
        if not found:
            raise TooLarge("the known laws' balls are too large at this radius; take a smaller one")
        return found

    @property
    def best(self) -> CensusComparison:
        """The first, and so the simplest, that is within noise of the closest."""
        least = min(found.excess for found in self.comparisons)
        noise = min(found.noise or 0 for found in self.comparisons)
        return next(found for found in self.comparisons if found.excess <= least + noise)


def _fitted(found: Census) -> Iterator[laws.Law]:
    """List the known laws with the parameters that this graph suggests, the simplest first."""
    graph = found.graph
    yield from map(laws.as_law, _infinite_graphs(found))
    degrees, mean = graph.degrees, float(graph.degrees.mean())
    with suppress(TooLarge):
        if (commonest := np.bincount(degrees)[3:]).any() and 2 * np.sum(degrees == 1) >= graph.n:
            yield laws.canopy_tree(int(commonest.argmax()) + 2)
    with suppress(TooLarge):
        yield laws.poisson_tree(_roundest(mean, 3 * np.sqrt(2 * mean / graph.n)))
    with suppress(TooLarge):
        yield laws.polya_tree(max(1, round(mean / 2)))
    yield laws.configuration_tree(degrees)


def _infinite_graphs(found: Census) -> list[LazyGraph]:
    """List the named graphs that may have the commonest ball, by how far they go on to agree."""
    commonest = found.roots[found.classes == 0]
    roots = commonest[np.linspace(0, len(commonest) - 1, _PROBES, dtype=int)].tolist()
    graph, limits = bare(found.graph), {"max_radius": found.radius + 2, "max_vertices": 1000}

    def agreement(named: LazyGraph) -> float:
        return sum(distance((graph, root), named, **limits).radius for root in roots)

    named = named_graphs_like(found.representative(0), found.radius)
    return sorted(named, key=agreement, reverse=True)


def _roundest(value: float, error: float) -> float:
    """Round to the fewest decimals that keep within the error."""
    return next((x for k in range(12) if abs((x := round(value, k)) - value) <= error), value)


@dataclass(frozen=True, eq=False, repr=False)
class WeakLimit:
    """The distances from the graphs of a sequence to a law. See `weak_limit`.

    Attributes:
        law: The law that was given, or else `best_match`.
        sizes: Each graph's number of vertices.
        comparisons: Each graph's `CensusComparison` with the law.
    """

    law: laws.Law
    sizes: list[int]
    comparisons: list[CensusComparison]
    _known: _KnownLaws

    @property
    def radius(self) -> int:
        """The greatest radius compared."""
        return self.comparisons[-1].radius

    @property
    def distances(self) -> list[float]:
        """Each graph's distance from the law, at the greatest radius."""
        return [found.distance for found in self.comparisons]

    @property
    def within_noise(self) -> bool:
        """Whether the last graph is, at every radius, as close to the law as a true sample."""
        return bool(self.comparisons[-1].within_noise)

    @property
    def differences(self) -> list[Difference]:
        """The last graph's balls that differ most from the law."""
        return self.comparisons[-1].differences

    @property
    def best_match(self) -> laws.Law:
        """The known law that fits the last graph best; of several that fit alike, the simplest."""
        assert self._known.best.law is not None
        return self._known.best.law

    @property
    def candidates(self) -> list[CensusComparison]:
        """The last graph's comparison with each known law that was tried, the simplest first."""
        return self._known.comparisons

    def sentences(self) -> list[str]:
        """Say in plain language what the terms show."""
        first, last = self.comparisons[0], self.comparisons[-1]
        start = f"{first.distance:.3g} at n = {self.sizes[0]:,} and " * (len(self.sizes) > 1)
        return [
            f"At radius {self.radius}, the distance to {self.law.name} is {start}"
            f"{last.distance:.3g} at n = {self.sizes[-1]:,} ({last.kind}).",
            *last.verdict(),
            f"The best match among the known laws is {self.best_match.name}.",
            CAVEAT,
        ]

    def records(self) -> list[dict[str, Any]]:
        """Return one row for each graph and each radius from 1."""
        return [
            {"n": n, **row}
            for n, found in zip(self.sizes, self.comparisons, strict=True)
            for row in found.rows[1:]
        ]

    def to_frame(self) -> pandas.DataFrame:
        """Return `records` as a table."""
        import pandas

        return pandas.DataFrame(self.records())

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data, with balls as stored canonical forms."""
        names = ("law", "kind", "distance", "null_distance", "within_noise")
        tried = [found.to_dict() for found in self.candidates]
        return {
            "law": self.law.name,
            "radius": self.radius,
            "within_noise": self.within_noise,
            "best_match": self.best_match.name,
            "candidates": [{name: found[name] for name in names} for found in tried],
            "differences": self.comparisons[-1].to_dict()["differences"],
            "terms": self.records(),
            "caveat": CAVEAT,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the distance against n at each radius, beside what a true sample would show."""
        from topo.convergence.plots import plot_by_size

        return plot_by_size(self.records(), f"Distance to {self.law.name}", ax)

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def __repr__(self) -> str:
        last = self.comparisons[-1]
        return (
            f"<WeakLimit of {plural(len(self.sizes), 'term')}: distance {last.distance:.4g} to "
            f"{self.law.name} at radius {self.radius}, {last.null_distance:.4g} for a true sample>"
        )
