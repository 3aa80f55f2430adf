"""Strongly connected components."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.convert import as_graph
from topo.graph import Graph
from topo.runtime import kernel


def component_numbers(graph: Any) -> NDArray[np.int32]:
    """Return the number of each vertex's strong component, in vertex order.

    The largest component is number 0. Those of equal size go by their first vertex.

    >>> component_numbers(Graph.from_edges(3, [0, 1, 2], [1, 2, 1])).tolist()
    [1, 0, 0]
    """
    graph = as_graph(graph)
    first = np.full(graph.n, -1, np.int32)
    _tarjan(graph.indptr, graph.indices, first, np.zeros((5, graph.n), np.int32))
    return numbered_by_size(first)


def numbered_by_size(first: NDArray[np.int32]) -> NDArray[np.int32]:
    """Number the parts of a partition, largest first, given the first vertex of each one's part."""
    sizes = np.bincount(first)
    leaders = np.flatnonzero(sizes)
    numbers = np.empty(len(sizes), np.int32)
    numbers[leaders[np.argsort(-sizes[leaders], kind="stable")]] = np.arange(len(leaders))
    return numbers[first]


def components(graph: Any) -> list[list[Hashable]]:
    """Return the labels in each strongly connected component, largest first.

    >>> components(Graph.from_edges(3, [0, 1, 2], [1, 2, 1]))
    [[1, 2], [0]]
    """
    graph = as_graph(graph)
    numbers = component_numbers(graph)
    labels = graph.labels_at(np.argsort(numbers, kind="stable"))
    ends = np.cumsum(np.bincount(numbers)).tolist()
    return [labels[start:stop] for start, stop in pairwise([0, *ends])]


def largest_component(graph: Any) -> Graph:
    """Return the subgraph induced on the largest strongly connected component.

    >>> largest_component(Graph.from_edges(3, [0, 1, 2], [1, 2, 1])).edges()
    [(1, 2)]
    """
    whole = as_graph(graph)
    inside = component_numbers(whole) == 0
    return whole if inside.all() else whole.subgraph(np.flatnonzero(inside))


def is_strongly_connected(graph: Any) -> bool:
    """Tell whether there are vertices, and a directed path from each to every other.

    >>> is_strongly_connected(Graph.from_edges(2, [0], [1]))
    False
    """
    numbers = component_numbers(graph)
    return len(numbers) > 0 and not numbers.any()


@kernel
def _tarjan(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    first: NDArray[np.int32],
    scratch: NDArray[np.int32],
) -> None:
    """Write the least vertex of each vertex's component into `first`, which starts at -1."""
    entered, low, followed, path, stack = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    clock = height = 0
    for start in range(len(first)):
        depth = -1 if entered[start] else 0
        path[0] = start
        while depth >= 0:
            u = path[depth]
            if not entered[u]:
                clock += 1
                entered[u] = low[u] = clock
                stack[height] = u
                height += 1
            arc, end = indptr[u] + followed[u], indptr[u + 1]
            while arc < end and entered[indices[arc]]:
                if first[indices[arc]] < 0:
                    low[u] = min(low[u], low[indices[arc]])
                arc += 1
            if arc < end:
                followed[u] = arc - indptr[u]
                depth += 1
                path[depth] = indices[arc]
                continue
            depth -= 1
            if low[u] == entered[u]:
                top, least = height, u
                while stack[height - 1] != u:
                    height -= 1
                    least = min(least, stack[height])
                height -= 1
                for k in range(height, top):
                    first[stack[k]] = least
