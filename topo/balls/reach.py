"""What a search for a ball returns or raises."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topo.errors import TooLarge
from topo.graph import RootedGraph


def outgrown(radius: int, size: int, fits: int) -> TooLarge:
    """Return the refusal of a ball that has too many vertices."""
    return TooLarge(
        f"the ball of radius {radius:,} has more than {size:,} vertices; radius {fits:,} is the "
        "last that fits, unless you raise max_vertices"
    )


class Reach(NamedTuple):
    """A ball, and how far its search went.

    Attributes:
        ball: The ball.
        depths: Each vertex's distance from the root.
        radius: The greatest of those distances.
        whole: Whether the ball holds all that the root can reach.
    """

    ball: RootedGraph
    depths: ArrayLike
    radius: int
    whole: bool

    def growth(self) -> NDArray[np.int64]:
        """Return a row for each radius: how many vertices and how many arcs it adds."""
        depths = np.asarray(self.depths)
        arcs = np.maximum(depths.repeat(self.ball.degrees), depths[self.ball.indices])
        return np.array([np.bincount(depths), np.bincount(arcs, minlength=self.radius + 1)]).T
