"""How tree-like a network is, and to what radius."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from topo.censuses import census, sampled_census
from topo.censuses.hierarchy import class_sizes
from topo.convergence.against_law import Measured
from topo.convergence.comparison import check_not_empty, is_telling, is_within_noise
from topo.convert import as_graph
from topo.errors import TooLarge, whole_number
from topo.laws import Law, configuration_tree
from topo.laws.base import checked_radius
from topo.laws.forests import are_trees
from topo.laws.rooted import bare
from topo.runtime import Seed, as_task, generator

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

TREE_LIKE = 0.9  # the share of balls that must be trees

_FEW_TREES = 0.1  # with a smaller share, no larger radius is worth its cost


@as_task("Tree-likeness")
def tree_likeness(
    graph: Any, radius: int = 4, *, samples: int | None = None, rng: Seed = None
) -> TreeLikeness:
    """Compare a network with the configuration tree that has its degrees, radius by radius.

    The comparison stops early once few balls are trees, or the tree's balls grow too large.

    Args:
        graph: A finite graph. One-way edges count as mutual.
        radius: The greatest radius to compare.
        samples: Look at only this many random roots.
        rng: The seed of those, and of the distance that a true sample would show.

    >>> import topo
    >>> found = tree_likeness(topo.families.random_regular(2000, 3), 6)
    >>> found.radius, found.fit_radius
    (3, 2)
    """
    radius, graph = checked_radius(whole_number(radius, "the radius", 1)), as_graph(graph)
    check_not_empty(graph)
    directed = graph.directed
    graph = bare(graph).mutual() if directed else bare(graph)
    law, random = configuration_tree(graph.degrees), generator(rng)
    seed = int(random.integers(2**63))  # the same roots at every radius
    rows: list[dict[str, Any]] = []
    for r in range(1, radius + 1):
        found = census(graph, r) if samples is None else sampled_census(graph, r, samples, rng=seed)
        try:
            figures = Measured(found, law, r, None, random).figures
        except TooLarge:
            if not rows:
                raise
            break
        leaders, sizes = class_sizes(found.hierarchy.leaders(r))
        trees = int(sizes @ are_trees(graph, found.roots[leaders], r)) / len(found.roots)
        named = {name: figures[name] for name in ("distance", "null_distance", "noise")}
        rows.append({"radius": r, "trees": trees, **named})
        if trees < _FEW_TREES:
            break
    return TreeLikeness(law, rows, found.kind, directed)


@dataclass(frozen=True, repr=False, eq=False)
class TreeLikeness:
    """A network beside the configuration tree fitted to its degrees. See `tree_likeness`.

    Attributes:
        law: The fitted tree.
        rows: For each radius from 1: `trees`, the share of balls that are trees; and `distance`,
            `null_distance` and `noise`, as in `CensusComparison`.
        kind: `"estimated"` if only some roots were looked at, else `"exact"`.
        directed: Whether one-way edges were made mutual.
    """

    law: Law
    rows: list[dict[str, Any]]
    kind: str
    directed: bool

    @property
    def radius(self) -> int:
        """The greatest radius at which at least 90% of the balls are trees."""
        return sum(row["trees"] >= TREE_LIKE for row in self.rows)

    @property
    def fit_radius(self) -> int:
        """The greatest radius, within `radius`, up to which the fitted tree is shown to fit.

        There the distance is within noise of a true sample's, and the balls repeat often enough
        for that to mean something.
        """
        fitting = takewhile(lambda row: is_within_noise(row) and is_telling(row), self.rows)
        return min(self.radius, len(list(fitting)))

    def sentences(self) -> list[str]:
        """Say in plain language what the rows show."""
        lines = ["One-way edges count as mutual here."] * self.directed
        shares = [
            f"{row['trees']:.1%} at radius {row['radius']}"
            for row in self.rows[max(self.radius - 1, 0) : self.radius + 1]
        ]
        trees = f"the share of balls that are trees is {' and '.join(shares)}."
        if self.radius == 0:
            return [*lines, f"The network is not tree-like: {trees}"]
        at_least = " at least" * (self.radius == len(self.rows))
        lines.append(f"The network is tree-like to radius {self.radius}{at_least}: {trees}")
        if self.fit_radius:
            lines.append(
                f"Up to radius {self.fit_radius} its balls are within noise of those of a random "
                "tree with the same degrees."
            )
        if self.fit_radius < self.radius:
            row = self.rows[self.fit_radius]
            lines.append(
                f"At radius {row['radius']} too few balls repeat to compare it with a random tree."
                if is_within_noise(row)
                else f"At radius {row['radius']} it differs from a random tree with the same "
                f"degrees: the distance is {row['distance']:.3g}, where a true sample would show "
                f"{row['null_distance']:.3g}."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data."""
        names = ("kind", "radius", "fit_radius", "directed")
        return {name: getattr(self, name) for name in names} | {"by_radius": self.rows}

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each radius."""
        import pandas

        return pandas.DataFrame(self.rows).assign(kind=self.kind)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the share of trees and the two distances against the radius."""
        from topo.convergence.plots import plot_by_radius

        title = f"The network beside a random tree with its degrees ({self.kind})"
        return plot_by_radius(self.rows, title, ax)

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def __repr__(self) -> str:
        return (
            f"<TreeLikeness: trees to radius {self.radius}, "
            f"like a random tree to radius {self.fit_radius}, {self.kind}>"
        )
