"""The sizes of many balls, without the balls."""

import numpy as np
from numpy.typing import ArrayLike

from topo.arcs import vertex_numbers
from topo.graph import Graph, rows_of
from topo.runtime.arrays import Int64s
from topo.runtime.sweeps import STINT, sweep


def ball_sizes(
    graph: Graph, roots: ArrayLike, radii: ArrayLike, max_arcs: int | None = None
) -> Int64s:
    """Count the vertices of each ball, in a row for each root and a column for each radius.

    Args:
        graph: The graph.
        roots: Vertex numbers.
        radii: The radii, in increasing order.
        max_arcs: A size is −1 if the search from its root would follow more arcs than this.

    >>> import topo
    >>> ball_sizes(topo.families.path(9), [0, 4], [1, 2, 9], max_arcs=10).tolist()
    [[2, 3, -1], [3, 5, -1]]
    """
    # Imported here, so that a foreign graph's ball need not wait for numba.
    from topo.balls.compiled import count_balls
    from topo.breadth_first import room_to_search

    numbers, steps = vertex_numbers(roots, graph.n).astype(np.int64), np.array(radii, np.int64)
    if (np.diff(steps, prepend=0) < 0).any():
        raise ValueError("the radii must increase from 0")
    rows, sizes = rows_of(graph), np.empty((len(numbers), len(steps)), np.int64)
    limit = len(graph.indices) if max_arcs is None else max_arcs

    def step(start: int, stop: int) -> int:
        room, part = room_to_search(graph.n), slice(start, stop)
        return start + count_balls(rows, room, numbers[part], steps, limit, STINT, sizes[part])

    sweep(step, len(numbers), "Sizes of balls")
    return sizes
