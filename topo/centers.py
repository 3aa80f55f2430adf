"""A root for a graph that comes without one."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from topo.convert import as_graph

_SWEEPS = 8


def center(graph: Any) -> Hashable:
    """Return a vertex far from the boundary: the middle of a path or a grid, the hub of a star.

    Directions are ignored. A few searches find the vertex nearest to the graph's extremities,
    which need not have the least eccentricity where there are many extremities. A graph in
    several parts has the centre of its largest.

    >>> import topo
    >>> center(topo.families.path(7))
    3
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    mutual = as_graph(graph, directed=False)
    if mutual.n == 0:
        raise ValueError("the graph has no vertices")
    matrix, reach = mutual.to_scipy().astype(float), np.zeros(mutual.n)
    part = connected_components(matrix, connection="strong")[1]
    best = int(np.bincount(part)[part].argmax())
    for _ in range(_SWEEPS):
        distances = dijkstra(matrix, indices=best)
        farthest = np.argmax(np.where(np.isinf(distances), -1, distances))
        if distances[farthest] <= reach[best]:
            break
        reach = np.maximum(reach, dijkstra(matrix, indices=farthest))
        best = int(np.argmin(reach))
    return mutual.labels_at([best])[0]
