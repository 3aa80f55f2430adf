"""How far apart two graphs' distributions of balls are: the Benjamini–Schramm view."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from topo.censuses.counting import Census, colored, listed_radii
from topo.censuses.hashing import Numbers
from topo.censuses.hierarchy import classify
from topo.censuses.rewiring import rewired
from topo.censuses.unions import side_by_side
from topo.colors import color_codes, color_pair
from topo.errors import whole_number
from topo.graph import Graph
from topo.runtime import Seed, generator

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class CensusComparison:
    """Total variation distances between distributions of balls. See `compare_censuses`.

    Attributes:
        rows: For each radius from 0: `distance`, `first_singletons` and `second_singletons`
            (shares), and against the null model `null_distance`.
        kind: `"estimated"` if a side is a sample of roots or of the null model, else `"exact"`.
    """

    rows: list[dict[str, Any]]
    kind: str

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
        """The distance between two samples of the null model, where that is the second side."""
        return self.rows[-1].get("null_distance")

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data."""
        return {"kind": self.kind, **self.rows[-1], "by_radius": self.rows}

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each radius."""
        import pandas

        return pandas.DataFrame(self.rows).assign(kind=self.kind)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the distances and the shares of singletons against the radius."""
        from topo.censuses.plots import plot_comparison

        return plot_comparison(self, ax)

    def __repr__(self) -> str:
        null = "" if self.null_distance is None else f" ({self.null_distance:.4g} between nulls)"
        first, second = self.singleton_shares
        return (
            f"<CensusComparison: radius {self.radius}, distance {self.distance:.4g}{null}, "
            f"singletons {first:.0%} and {second:.0%}, {self.kind}>"
        )


def compare_censuses(
    first: Any,
    second: Any = None,
    radius: int | None = None,
    *,
    colors: Any = None,
    rng: Seed = None,
) -> CensusComparison:
    """Measure the total variation distance between the balls of random vertices of two graphs.

    The distance is near 1 whenever most balls are unique, however alike the graphs are. Read it
    beside the shares of singletons, and beside the distance between two null samples.

    Args:
        first: A census or a graph.
        second: Another. Without it, `first` is compared with a random graph of the same degrees
            (`rewired`), and that graph with a second such.
        radius: The radius of the balls; by default that of the censuses.
        colors: As in `census`, for sides that are graphs; or a pair with one choice for each.
        rng: The seed of the null model.

    >>> import topo
    >>> compare_censuses(topo.families.path(10), topo.families.cycle(10), 2)
    <CensusComparison: radius 2, distance 0.4, singletons 0% and 0%, exact>
    """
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


def _side(side: Any, colors: Any) -> tuple[Graph, Numbers]:
    graph = side.graph if isinstance(side, Census) else colored(side, colors)
    if graph.n == 0:
        raise ValueError("a graph without vertices has no distribution of balls")
    return graph, side.roots if isinstance(side, Census) else np.arange(graph.n, dtype=np.int32)


def _rows(sides: list[tuple[Graph, Numbers]], radius: int) -> list[dict[str, Any]]:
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
