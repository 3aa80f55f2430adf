"""Local properties (Definition 3.10), and their disjoint witnesses (Lemma 3.13)."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topo.breadth_first import Found, arcs_from, begin, forget, next_sphere, room_to_search
from topo.censuses.counting import Census, census
from topo.errors import whole_number
from topo.graph import RootedGraph, rows_of
from topo.runtime import kernel, task
from topo.runtime.arrays import Flags, Int32s, Rows, wide
from topo.runtime.sweeps import STINT

if TYPE_CHECKING:
    import pandas


def local_property(
    graph: Any, predicate: Callable[[RootedGraph], object], radius: int, *, colors: Any = None
) -> LocalProperty:
    """Find the vertices whose ball has a property, asking once for each class of balls.

    Args:
        graph: Any finite graph.
        predicate: Tells whether a ball has the property. It must give isomorphic balls the same
            answer, so it may use `colors` but no label and no other attribute.
        radius: The radius of the balls that it is shown.
        colors: As in `census`.

    >>> import topo
    >>> inner = local_property(topo.families.path(12), lambda B: B.degrees[B.root_index] == 2, 2)
    >>> len(inner.vertices), inner.deciding_radius, inner.witnesses
    (10, 1, [1, 6])
    """
    if not callable(predicate):
        raise ValueError(f"the predicate must be a function of a ball, not {predicate!r}")
    classes, answers = census(graph, radius, colors=colors), []
    with task("Testing balls", len(classes.sizes)) as advance:
        for k in range(len(classes.sizes)):
            answers.append(bool(predicate(classes.representative(k))))
            advance(1)
    return LocalProperty(classes, np.array(answers, np.bool_)[classes.classes])


class LocalProperty:
    """Where a property of balls holds. See `local_property`.

    Attributes:
        census: The classes on which the predicate was evaluated.
        holds: Whether each vertex has the property, in vertex order.
    """

    def __init__(self, classes: Census, holds: Flags) -> None:
        self.census, self.holds = classes, holds

    @cached_property
    def vertices(self) -> list[Hashable]:
        """The labels of the vertices that have the property."""
        return self.census.graph.labels_at(np.flatnonzero(self.holds))

    @property
    def deciding_radius(self) -> int:
        """The least radius at which, in this graph, isomorphic balls get the same answer."""
        tree = self.census.hierarchy
        return int(tree.born.max(initial=0, where=self.holds != self.holds[tree.parent]))

    @cached_property
    def witnesses(self) -> list[Hashable]:
        """Vertices with the property whose balls, as the predicate saw them, are disjoint."""
        return self.witnesses_at(self.census.radius)

    def witnesses_at(self, radius: int) -> list[Hashable]:
        """Return vertices with the property whose balls of this radius are disjoint.

        They are taken greedily, lowest degree first. None can be added, but a larger set may exist.
        """
        graph = self.census.graph
        radius = min(whole_number(radius, "radius"), graph.n)
        roots = np.flatnonzero(self.holds).astype(np.int32)
        roots = roots[np.argsort(graph.degrees[roots], kind="stable")]
        chosen, taken = np.zeros((2, graph.n), np.bool_)
        rows, found, done = rows_of(graph), room_to_search(graph.n), 0
        while done < len(roots):
            done += _choose_disjoint(rows, found, roots[done:], radius, taken, chosen)
        return graph.labels_at(np.flatnonzero(chosen))

    def to_frame(self) -> pandas.DataFrame:
        """Return each vertex's class, whether it has the property, and whether it is a witness."""
        witnesses = set(self.witnesses)
        chosen = [label in witnesses for label in self.census.graph.labels]
        return self.census.to_frame().assign(holds=self.holds, witness=chosen)

    def __repr__(self) -> str:
        return (
            f"<LocalProperty: {np.count_nonzero(self.holds):,} of {len(self.holds):,} vertices, "
            f"decided at radius {self.deciding_radius}>"
        )


@kernel(borrows=True)
def _choose_disjoint(
    rows: Rows, found: Found, roots: Int32s, radius: int, taken: Flags, chosen: Flags
) -> int:
    """Choose each root whose ball has no vertex that is taken, and take that ball.

    Returns how many roots were tried in one stint.
    """
    work = 0
    for k, root in enumerate(roots):
        if work > STINT:
            return k
        (start, stop), depth, free = begin(rows, found, wide(root)), 0, not taken[root]
        while free and depth < radius and start < stop:
            work += arcs_from(rows, found.members[start:stop])
            start, stop, depth = stop, next_sphere(rows, found, start, stop), depth + 1
            for v in found.members[start:stop]:
                free &= not taken[v]
        chosen[root] = free
        for v in found.members[:stop]:
            taken[v] |= free
        forget(found, stop)
    return len(roots)
