"""Copy one ball after another out of a graph, into arrays that are used again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topo.censuses.hashing import Numbers, Rows, wide
from topo.runtime import kernel

Places = NDArray[np.uint32]  # unsigned, so that numba indexes by them without a test of the sign

_HUB = 16  # a row this many times longer than the ball is searched, not read


class Ball(NamedTuple):
    """Room for any ball of a graph, numbered breadth first from its root, 0."""

    members: Places  # the graph's number for each vertex of the ball
    depths: Numbers
    starts: NDArray[np.int64]
    heads: Places
    local: Places  # 1 + the ball's number for each vertex of the graph; all 0 between balls


def room_for_ball(rows: Rows) -> Ball:
    """Reserve the arrays. Memory is only used as far as the balls reach."""
    n, arcs = len(rows[0]) - 1, len(rows[1])
    return Ball(
        np.empty(n, np.uint32),
        np.empty(n, np.int32),
        np.empty(n + 1, np.int64),
        np.empty(arcs + 1, np.uint32),
        np.zeros(n, np.uint32),
    )


@kernel
def extract(rows: Rows, root: int, radius: int, ball: Ball) -> tuple[int, int]:
    """Write the ball around `root`. Return its number of vertices, and the work that it took."""
    indptr, indices = rows
    members, depths, starts, heads, local = ball
    members[0], depths[0], starts[0], local[root] = root, 0, 0, 1
    size, arcs, work, k = 1, 0, 0, 0
    while k < size:
        first, last = indptr[members[k]], indptr[members[k] + 1]
        if depths[k] < radius:
            for arc in range(first, last):
                w = indices[np.uint64(arc)]
                if not local[w]:
                    members[size], depths[size] = w, depths[k] + 1
                    size += 1
                    local[w] = size
                heads[np.uint64(arcs)] = local[w] - 1
                arcs += 1
        elif last - first > _HUB * size:
            for j in range(size):
                low, high = first, last - 1
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (
                        (middle + 1, high) if indices[middle] < members[j] else (low, middle)
                    )
                heads[arcs] = j
                arcs += indices[low] == members[j]
        else:
            for arc in range(first, last):
                number = local[indices[np.uint64(arc)]]
                heads[np.uint64(arcs)] = number - 1
                arcs += number != 0
        work += 1 + min(last - first, _HUB * size)
        k += 1
        starts[k] = arcs
    for k in range(size):
        local[members[k]] = 0
    return wide(size), work
