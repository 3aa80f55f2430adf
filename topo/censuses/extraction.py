"""Copy one ball after another out of a graph, into arrays that are used again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topo.breadth_first import (
    Found,
    begin,
    forget,
    next_sphere,
    room_to_search,
    write_induced,
)
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, Rows

Places = NDArray[np.uint32]  # unsigned, so that numba indexes by them without a test of the sign


class Ball(NamedTuple):
    """Room for any ball of a graph, numbered breadth first from its root, 0."""

    members: Int32s  # the graph's number for each vertex of the ball
    depths: Int32s
    starts: Int64s
    heads: Places
    slots: Int32s  # for the search; all 0 between balls


def room_for_ball(rows: Rows) -> Ball:
    """Reserve the arrays. Memory is only used as far as the balls reach."""
    n, arcs = len(rows[0]) - 1, len(rows[1])
    members, slots = room_to_search(n)
    starts, heads = np.empty(n + 1, np.int64), np.empty(arcs + 1, np.uint32)
    return Ball(members, np.empty(n, np.int32), starts, heads, slots)


@kernel(borrows=True)
def extract(rows: Rows, root: int, radius: int, ball: Ball) -> tuple[int, int]:
    """Write the ball around `root`. Return its number of vertices, and the work that it took."""
    found = Found(ball.members, ball.slots)
    (start, stop), depth, ball.depths[0] = begin(rows, found, root), 0, 0
    while depth < radius and start < stop:
        start, stop, depth = stop, next_sphere(rows, found, start, stop), depth + 1
        for place in range(start, stop):
            ball.depths[np.uint64(place)] = depth
    work = write_induced(rows, found, stop, ball.starts, ball.heads)
    forget(found, stop)
    return stop, work
