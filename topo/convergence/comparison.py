"""How far apart two distributions of balls are: the Benjamini–Schramm view."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from topo.canonical import canonical_form
from topo.censuses.counting import Census, census, colored, listed_radii
from topo.censuses.hierarchy import classify
from topo.censuses.rewiring import rewired
from topo.censuses.unions import side_by_side
from topo.colors import BALL_COLOR, color_codes, color_pair
from topo.errors import whole_number
from topo.graph import Graph
from topo.laws.base import Law, checked_radius
from topo.lazy import LazyGraph
from topo.runtime import Seed, as_task, generator
from topo.runtime.arrays import Int32s

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from topo.convergence.against_law import Difference

_TELLING = 0.9  # a true sample's distance with its noise; past this, any graph would pass


@dataclass(frozen=True, repr=False)
class CensusComparison:
    """Total variation distances between distributions of balls. See `compare_censuses`.

    Attributes:
        rows: For each radius from 0: `distance`, `first_singletons` and `second_singletons`
            (shares), and against the null model or a law `null_distance`. Against a law also
            `noise`, `kind`, and the `roots` and `law_samples` that were used.
        kind: `"estimated"` if a side is a sample of roots, of the null model or of a law, and
            otherwise `"exact"`.
        law: The law, if a side is one.
        differences: Against a law, the balls that differ most at the largest radius, each with
            `ball`, `share` and `probability`.
    """

    rows: list[dict[str, Any]]
    kind: str
    law: Law | None = None
    differences: list[Difference] = field(default_factory=list)

    @property
    def radius(self) -> int:
        """The largest radius, which the other properties describe."""
        return int(self.rows[-1]["radius"])

    @property
    def distance(self) -> float:
        """The total variation distance: 0 for the same distribution, 1 for no ball in common."""
        return float(self.rows[-1]["distance"])

    @property
    def singleton_shares(self) -> tuple[float, float]:
        """Each side's share of vertices whose ball is like no other on that side."""
        return self.rows[-1]["first_singletons"], self.rows[-1]["second_singletons"]

    @property
    def null_distance(self) -> float | None:
        """The distance that chance alone gives, or `None` between two graphs.

        Against a law it is that of a true sample: as many independent draws as there are roots.
        Against the null model it is that between two of its samples. Both are estimates.
        """
        return self.rows[-1].get("null_distance")

    @property
    def noise(self) -> float | None:
        """Against a law, how far a true sample may pass `null_distance`: once in 1,000 at most."""
        return self.rows[-1].get("noise")

    @property
    def excess(self) -> float:
        """The most by which a distance passes the null distance."""
        return float(max(row["distance"] - row.get("null_distance", 0) for row in self.rows))

    @property
    def within_noise(self) -> bool | None:
        """Against a law, whether the distance is that of a true sample at every radius."""
        return None if self.law is None else all(map(is_within_noise, self.rows))

    def verdict(self) -> list[str]:
        """Say in plain language how the distance to a law compares with a true sample's."""
        if self.law is None:
            return []
        last = self.rows[-1]
        lines = [f"A true sample of that size would show about {last['null_distance']:.3g}."]
        if last["law_samples"]:
            lines.append(
                f"The law has no closed form there, so {last['law_samples']:,} of its balls stand "
                f"for it, against {last['roots']:,} of the graph's."
            )
        if beyond := [row["radius"] for row in self.rows if not is_within_noise(row)]:
            return [*lines, f"The difference is more than noise, first at radius {beyond[0]}."]
        lines.append("The difference is within noise at every radius.")
        if blind := [row["radius"] for row in self.rows[1:] if not is_telling(row)]:
            lines.append(f"From radius {blind[0]} that says little, since too few balls repeat.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, with balls as stored canonical forms."""
        data = {"kind": self.kind, **self.rows[-1], "by_radius": self.rows}
        if self.law is None:
            return data
        balls = [
            found._asdict() | {"ball": str(canonical_form(found.ball))}
            for found in self.differences
        ]
        return {
            "law": self.law.name,
            "within_noise": self.within_noise,
            **data,
            "differences": balls,
        }

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each radius."""
        import pandas

        return pandas.DataFrame([row | {"kind": row.get("kind", self.kind)} for row in self.rows])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the distances and the shares of singletons against the radius."""
        from topo.convergence.plots import plot_by_radius

        sides = "between distributions of balls" if self.law is None else f"to {self.law.name}"
        return plot_by_radius(self.rows, f"Distance {sides} ({self.kind})", ax)

    def __repr__(self) -> str:
        if self.law is not None:
            return (
                f"<CensusComparison: radius {self.radius}, distance {self.distance:.4g} to "
                f"{self.law.name} ({self.null_distance:.2g} for a true sample), {self.kind}>"
            )
        null = "" if self.null_distance is None else f" ({self.null_distance:.4g} between nulls)"
        first, second = self.singleton_shares
        return (
            f"<CensusComparison: radius {self.radius}, distance {self.distance:.4g}{null}, "
            f"singletons {first:.0%} and {second:.0%}, {self.kind}>"
        )


def is_within_noise(row: dict[str, Any]) -> bool:
    """Whether a true sample of the law could show this row's distance."""
    return bool(row["distance"] <= _tolerated(row))


def is_telling(row: dict[str, Any]) -> bool:
    """Whether a graph that is unlike the law could be told from a true sample in this row."""
    return _tolerated(row) < _TELLING


def _tolerated(row: dict[str, Any]) -> float:
    return float(row["null_distance"] + row["noise"])


@as_task("Comparing censuses")
def compare_censuses(
    first: Any,
    second: Any = None,
    radius: int | None = None,
    *,
    colors: Any = None,
    samples: int | None = None,
    rng: Seed = None,
) -> CensusComparison:
    """Measure the total variation distance from a graph's balls to another's, or to a law.

    The distance is near 1 whenever most balls are unique, however alike the graphs are. Read it
    beside the shares of singletons, and beside `null_distance`.

    Args:
        first: A census or a graph.
        second: Another, a law from `topo.laws`, or an infinite graph. Without it, `first` is
            compared with a random graph of the same degrees (`rewired`), and that graph with a
            second such.
        radius: The radius of the balls; by default that of the censuses.
        colors: As in `census`, for sides that are graphs; or a pair with one choice for each.
        samples: How many balls stand for a law that has no closed form. A graph with more
            vertices than that is sampled too.
        rng: The seed of the null model, and of draws from a law.

    >>> import topo
    >>> compare_censuses(topo.families.path(10), topo.families.cycle(10), 2)
    <CensusComparison: radius 2, distance 0.4, singletons 0% and 0%, exact>
    >>> compare_censuses(topo.families.path(10), topo.infinite.line(), 2).distance
    0.4
    """
    if isinstance(first, Law | LazyGraph):
        first, second = second, first
    if isinstance(second, Law | LazyGraph):
        return _with_law(first, second, radius, colors, samples, generator(rng))
    if samples is not None:
        raise ValueError("samples counts draws from a law; for a graph, use sampled_census")
    given = [first] if second is None else [first, second]
    radius = _common_radius(given, radius)
    if colors is not None and all(isinstance(side, Census) for side in given):
        raise ValueError("a census keeps the colours that it was taken with")
    shades = (colors,) if second is None else color_pair(colors)
    sides = [_side(side, shade) for side, shade in zip(given, shades, strict=True)]
    if second is None:
        graph, roots, random = *sides[0], generator(rng)
        for _ in range(2):
            drawn = np.sort(random.choice(graph.n, len(roots), replace=False)).astype(np.int32)
            sides.append((rewired(graph, rng=random), drawn))
    exact = second is not None and all(graph.n == len(roots) for graph, roots in sides)
    return CensusComparison(_rows(sides, radius), "exact" if exact else "estimated")


def _with_law(
    side: Any,
    law: Law | LazyGraph,
    radius: int | None,
    colors: Any,
    samples: int | None,
    random: np.random.Generator,
) -> CensusComparison:
    from topo.convergence.against_law import Measured
    from topo.laws import as_law

    if side is None or isinstance(side, Law | LazyGraph):
        raise ValueError("a law is compared with a finite graph or a census")
    law, radius = as_law(law), checked_radius(_common_radius([side], radius))
    samples = None if samples is None else whole_number(samples, "samples", 1)
    graph, roots = _side(side, colors)
    if colors is not None or BALL_COLOR in graph.attributes:
        raise ValueError("a law has no colours: compare it with a census that has none")
    if not isinstance(side, Census):
        side = census(graph, radius)
    elif side.radius < radius:
        side = Census(graph, radius, roots, classify(graph, None, radius, roots))
    largest = Measured(side, law, radius, samples, random)  # first, since it may be refused
    rows = [Measured(side, law, r, samples, random).figures for r in range(radius)]
    rows.append(largest.figures)
    return CensusComparison(rows, rows[-1]["kind"], law, largest.differences())


def _common_radius(sides: list[Any], radius: int | None) -> int:
    if radius is not None:
        return whole_number(radius, "radius")
    radii = sorted({side.radius for side in sides if isinstance(side, Census)})
    if len(radii) != 1:
        cause = (
            f"the censuses have radii {radii[0]} and {radii[1]}" if radii else "no side is a census"
        )
        raise ValueError(f"give a radius: {cause}")
    return radii[0]


def check_not_empty(graph: Graph) -> None:
    if graph.n == 0:
        raise ValueError("a graph without vertices has no distribution of balls")


def _side(side: Any, colors: Any) -> tuple[Graph, Int32s]:
    graph = side.graph if isinstance(side, Census) else colored(side, colors)
    check_not_empty(graph)
    return graph, side.roots if isinstance(side, Census) else np.arange(graph.n, dtype=np.int32)


def _rows(sides: list[tuple[Graph, Int32s]], radius: int) -> list[dict[str, Any]]:
    union, offsets = side_by_side([graph for graph, _ in sides])
    roots = [own + offset for (_, own), offset in zip(sides, offsets, strict=True)]
    hierarchy = classify(union, color_codes(union, None)[0], radius, np.concatenate(roots))
    ends = np.cumsum([len(own) for own in roots])
    rows: list[dict[str, Any]] = []
    last_split = hierarchy.last_split
    for r in listed_radii(radius, max(graph.n for graph, _ in sides)):
        if r <= last_split:
            parts = np.split(hierarchy.leaders(r), ends[:-1])
            figures = _figures([np.bincount(part, minlength=ends[-1]) for part in parts])
        rows.append({"radius": r, **figures})
    return rows


def _figures(counts: list[Any]) -> dict[str, float]:
    figures = {
        "distance": _total_variation(counts[0], counts[1]),
        "first_singletons": float(np.count_nonzero(counts[0] == 1) / counts[0].sum()),
        "second_singletons": float(np.count_nonzero(counts[1] == 1) / counts[1].sum()),
    }
    if len(counts) == 3:
        figures["null_distance"] = _total_variation(counts[1], counts[2])
    return figures


def _total_variation(ours: Any, theirs: Any) -> float:
    our_total, their_total = int(ours.sum()), int(theirs.sum())
    return int(abs(ours * their_total - theirs * our_total).sum()) / (2 * our_total * their_total)
