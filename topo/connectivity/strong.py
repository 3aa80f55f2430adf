"""Strongly connected components."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np

from topo.connectivity.searches import distances_from
from topo.convert import as_graph
from topo.graph import Graph, rows_of
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Rows

_SMALL = 1000  # vertices
_PEELED_ARCS = 20_000  # that cost as much as a call of scipy


def component_numbers(graph: Any) -> Int32s:
    """Return the number of each vertex's strong component, in vertex order.

    The largest component is number 0. Those of equal size go by their first vertex.

    >>> component_numbers(Graph.from_edges(3, [0, 1, 2], [1, 2, 1])).tolist()
    [1, 0, 0]
    """
    graph = as_graph(graph)
    first = np.full(graph.n, -1, np.int32)
    # A small graph need not wait for scipy to load, and to check its input.
    if graph.n <= _SMALL and _peel(rows_of(graph), rows_of(graph.reverse()), first):
        return numbered_by_size(first) if first.any() else first
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    arrays = np.ones(len(graph.indices)), graph.indices.copy(), graph.indptr.astype(np.int32)
    count, labels = connected_components(csr_array(arrays, (graph.n,) * 2), connection="strong")
    first[:count] = graph.n
    np.minimum.at(first, labels, np.arange(graph.n, dtype=np.int32))
    return numbered_by_size(first[labels])


@kernel
def _peel(forward: Rows, backward: Rows, first: Int32s) -> bool:
    """Give each vertex the first of its component: of those that it reaches and is reached by.

    That takes two searches for each component, so it gives up where there are many.
    """
    searches = _PEELED_ARCS // (len(forward[1]) + len(first) + 1)
    for root in range(len(first)):
        if forward[0][root] == forward[0][root + 1] or backward[0][root] == backward[0][root + 1]:
            first[root] = root
        elif first[root] < 0:
            if (searches := searches - 1) < 0 < root:
                return False
            ahead, behind = distances_from(forward, root), distances_from(backward, root)
            for v in range(root, len(first)):
                if ahead[v] >= 0 and behind[v] >= 0:
                    first[v] = root
    return True


def numbered_by_size(first: Int32s) -> Int32s:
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
