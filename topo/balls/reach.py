"""What every search for a ball returns."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from topo.graph import RootedGraph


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
