"""The census of a graph's balls, in full or from a sample."""

from __future__ import annotations

import numbers
import os
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topo.balls import ball
from topo.canonical import CanonicalForm, canonical_form
from topo.censuses import storage
from topo.censuses.hierarchy import Hierarchy, classify
from topo.colors import BALL_COLOR, color_codes, color_values
from topo.convert import as_graph
from topo.errors import whole_number
from topo.graph import Graph, RootedGraph
from topo.runtime import Seed, as_task, clopper_pearson, generator, task
from topo.runtime.arrays import Floats, Int32s

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@as_task("Census")
def census(graph: Any, radius: int, *, colors: Any = None) -> Census:
    """Sort every vertex by the rooted isomorphism class of its ball (Definition 3.7).

    The classes are exact: hashes only tell balls apart, and two balls share a class only once an
    isomorphism between them is known.

    Args:
        graph: Any finite graph or digraph. Balls follow out-edges.
        radius: The radius of the balls.
        colors: Vertex colours that an isomorphism must keep: a mapping or an attribute's name.

    >>> import topo
    >>> c = census(topo.families.path(7), 2)
    >>> c.sizes, c.class_of[3], c.representative(1)
    ([3, 2, 2], 0, <RootedGraph: 3 vertices, 2 edges, root 0>)
    """
    radius, graph = whole_number(radius, "radius"), colored(graph, colors)
    hierarchy = classify(graph, color_codes(graph, None)[0], radius)
    return Census(graph, radius, np.arange(graph.n, dtype=np.int32), hierarchy)


def sampled_census(
    graph: Any,
    radius: int,
    samples: int = 10_000,
    *,
    colors: Any = None,
    confidence: float = 0.95,
    rng: Seed = None,
) -> SampledCensus:
    """Estimate the share of each class of balls from roots drawn without replacement.

    The sampled balls are classified exactly. Each share gets a Clopper–Pearson interval, which
    holds for that class alone and not for all at once.

    >>> import topo
    >>> sample = sampled_census(topo.families.grid(100, 100), 1, samples=500)
    >>> sample.kind, bool(sample.low[0] < 0.9604 < sample.high[0])
    ('estimated', True)
    """
    radius, samples = whole_number(radius, "radius"), whole_number(samples, "samples", 1)
    if not isinstance(confidence, numbers.Real) or not 0 < confidence < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    graph = colored(graph, colors)
    drawn = generator(rng).choice(graph.n, min(samples, graph.n), replace=False)
    roots = np.sort(drawn).astype(np.int32)
    hierarchy = classify(graph, color_codes(graph, None)[0], radius, roots)
    return SampledCensus(graph, radius, roots, hierarchy, float(confidence))


def colored(graph: Any, colors: Any) -> Graph:
    """Convert a graph, and put its colours where its balls and their forms will find them."""
    plain: Graph = as_graph(graph)
    values = None if colors is None else color_values(plain, colors)
    return plain if values is None else plain.with_attributes({BALL_COLOR: values})


class Census:
    """The classes of a graph's balls, numbered from 0, largest first. See `census`.

    Classes of equal size go by their first vertex. The numbers belong to this census; `counts`
    can be compared between graphs.

    Attributes:
        graph: The graph, with its colours.
        radius: The radius of the balls.
        roots: The numbers of the vertices that were classified, increasing.
        classes: The class of each of those, as an array.
        hierarchy: Their classes at every smaller radius.
    """

    def __init__(self, graph: Graph, radius: int, roots: Int32s, hierarchy: Hierarchy) -> None:
        self.graph, self.radius, self.roots, self.hierarchy = graph, radius, roots, hierarchy
        self.classes = hierarchy.classes(radius)
        self.classes.flags.writeable = False

    @property
    def kind(self) -> str:
        """`"exact"` if every vertex was classified, and otherwise `"estimated"`."""
        return "exact" if len(self.roots) == self.graph.n else "estimated"

    @cached_property
    def class_of(self) -> dict[Hashable, int]:
        """Each vertex's class, by label."""
        return dict(zip(self.graph.labels_at(self.roots), self.classes.tolist(), strict=True))

    @cached_property
    def sizes(self) -> list[int]:
        """The number of vertices in each class."""
        return list(np.bincount(self.classes).tolist())

    @cached_property
    def shares(self) -> Floats:
        """The fraction of the vertices in each class."""
        return np.bincount(self.classes) / len(self.roots)

    @property
    def singletons(self) -> int:
        """The number of vertices whose ball is like no other."""
        return self.sizes.count(1)

    @cached_property
    def counts(self) -> dict[CanonicalForm, int]:
        """The size of each class, by canonical form. The forms are computed on first use."""
        counts = {}
        with task("Canonical forms", len(self.sizes)) as advance:
            for k, size in enumerate(self.sizes):
                counts[canonical_form(self.representative(k))] = size
                advance(1)
        return counts

    def members(self, k: int) -> list[Hashable]:
        """Return the labels of the vertices in class `k`."""
        return self.graph.labels_at(self.roots[self.classes == self._checked(k)])

    def representative(self, k: int) -> RootedGraph:
        """Return the ball around the first vertex of class `k`."""
        root = self.graph.labels_at([self._leaders[self._checked(k)]])[0]
        return ball(self.graph, root, self.radius)

    def at_radius(self, radius: int) -> Census:
        """Return the census at a radius no larger than this one's, without sorting any ball."""
        if whole_number(radius, "radius") > self.radius:
            raise ValueError(f"this census reaches radius {self.radius}, not {radius}")
        return self._with(int(radius), self.hierarchy.up_to(radius))

    def by_radius(self) -> list[dict[str, int]]:
        """Return the numbers of classes and of singletons at each radius from 0.

        Radii between the number of vertices and the last are left out: nothing changes there.
        """
        radii = listed_radii(self.radius, self.graph.n)
        classes, singletons = self.hierarchy.tallies(radii)
        return [
            {"radius": radius, "classes": count, "singletons": alone}
            for radius, count, alone in zip(radii, classes, singletons, strict=True)
        ]

    def commonest(self, top: int = 10) -> list[dict[str, Any]]:
        """Describe the largest classes, with the vertices and edges in each one's ball."""
        rows = slice(whole_number(top, "top"))
        columns = self._class_columns(rows)
        records = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        balls = map(self.representative, range(len(records)))
        return [
            record | {"ball_vertices": found.n, "ball_edges": found.m}
            for record, found in zip(records, balls, strict=True)
        ]

    def to_frame(self, by: str = "vertex") -> pandas.DataFrame:
        """Return a table with a row for each `"vertex"`, `"class"` or `"radius"`."""
        import pandas

        if by == "vertex":
            sizes = np.bincount(self.classes)[self.classes]
            labels = self.graph.labels_at(self.roots)
            frame = pandas.DataFrame({"vertex": labels, "class": self.classes, "size": sizes})
        elif by == "class":
            frame = pandas.DataFrame(self._class_columns(slice(None)))
        elif by == "radius":
            frame = pandas.DataFrame(self.by_radius())
        else:
            raise ValueError(f"by must be 'vertex', 'class' or 'radius', not {by!r}")
        return frame if self.kind == "exact" else frame.assign(kind=self.kind)

    def to_dict(self, top: int = 10) -> dict[str, Any]:
        """Return the whole result as plain data, with the `top` classes described."""
        return {
            "kind": self.kind,
            "n": self.graph.n,
            "m": self.graph.m,
            "directed": self.graph.directed,
            "radius": self.radius,
            "classes": len(self.sizes),
            "singletons": self.singletons,
            "by_radius": self.by_radius(),
            "commonest": self.commonest(top),
            "sizes": self.sizes,
            "class_of": self.class_of,
        }

    def plot(self, ax: Axes | None = None, *, top: int = 8) -> Axes:
        """Draw the commonest balls above bars of their shares."""
        from topo.censuses.plots import plot_census

        return plot_census(self, ax, whole_number(top, "top", 1))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the census with its graph, labels and colours, in a format without pickle."""
        confidence = getattr(self, "confidence", None)
        storage.write(
            path, storage.Stored(self.graph, self.radius, self.roots, self.hierarchy, confidence)
        )

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Census:
        """Read what `save` wrote."""
        graph, radius, roots, hierarchy, confidence = storage.read(path)
        if confidence is None:
            return Census(graph, radius, roots, hierarchy)
        return SampledCensus(graph, radius, roots, hierarchy, confidence)

    @cached_property
    def _leaders(self) -> Int32s:
        leads = self.hierarchy.leaders(self.radius) == np.arange(len(self.roots))
        return np.asarray(self.roots[leads][np.argsort(self.classes[leads])])

    def _with(self, radius: int, hierarchy: Hierarchy) -> Census:
        return Census(self.graph, radius, self.roots, hierarchy)

    def _checked(self, k: int) -> int:
        if whole_number(k, "a class number") >= len(self.sizes):
            raise ValueError(f"there is no class {k}: this census has {len(self.sizes):,}, from 0")
        return int(k)

    def _class_columns(self, rows: slice) -> dict[str, Any]:
        return {
            "class": range(len(self.sizes))[rows],
            "size": self.sizes[rows],
            "share": self.shares[rows].tolist(),
            "representative": self.graph.labels_at(self._leaders[rows]),
        }

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: radius {self.radius}, {len(self.roots):,} vertices, "
            f"{len(self.sizes):,} classes, {self.singletons:,} singletons, {self.kind}>"
        )


class SampledCensus(Census):
    """A census of some vertices drawn at random. See `sampled_census`.

    Sizes, classes and singletons are counted within the sample; `shares` estimates the graph's.

    Attributes:
        confidence: The level of the intervals from `low` to `high`.
    """

    def __init__(
        self, graph: Graph, radius: int, roots: Int32s, hierarchy: Hierarchy, confidence: float
    ) -> None:
        super().__init__(graph, radius, roots, hierarchy)
        self.confidence = confidence

    @property
    def low(self) -> Floats:
        """The lower end of each share's interval."""
        return self._intervals[0]

    @property
    def high(self) -> Floats:
        """The upper end of each share's interval."""
        return self._intervals[1]

    @property
    def unseen_share(self) -> float:
        """The Good–Turing estimate of the share of vertices in classes that the sample missed."""
        if self.kind == "exact":
            return 0.0
        return self.singletons * (1 / len(self.roots) - 1 / self.graph.n)

    def to_dict(self, top: int = 10) -> dict[str, Any]:
        """Return the whole result as plain data, with the `top` classes described."""
        return super().to_dict(top) | {
            "samples": len(self.roots),
            "confidence": self.confidence,
            "unseen_share": self.unseen_share,
        }

    @cached_property
    def _intervals(self) -> tuple[Floats, Floats]:
        if self.kind == "exact":
            return self.shares, self.shares
        return clopper_pearson(np.bincount(self.classes), len(self.roots), self.confidence)

    def _with(self, radius: int, hierarchy: Hierarchy) -> Census:
        return SampledCensus(self.graph, radius, self.roots, hierarchy, self.confidence)

    def _class_columns(self, rows: slice) -> dict[str, Any]:
        ends = {"low": self.low[rows].tolist(), "high": self.high[rows].tolist()}
        return super()._class_columns(rows) | ends


def listed_radii(radius: int, n: int) -> list[int]:
    """Return the radii up to `radius` that a table lists. Past n, no ball grows."""
    return [*range(min(radius, n + 1)), radius]
