"""Strongly connected components."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np

from topo.connectivity.searches import distances_from
from topo.convert import as_graph
from topo.graph import Graph
from topo.runtime.arrays import Int32s

_SMALL = 1000  # vertices


def component_numbers(graph: Any) -> Int32s:
    """Return the number of each vertex's strong component, in vertex order.

    The largest component is number 0. Those of equal size go by their first vertex.

    >>> component_numbers(Graph.from_edges(3, [0, 1, 2], [1, 2, 1])).tolist()
    [1, 0, 0]
    """
    graph = as_graph(graph)
    if graph.n <= _SMALL and _reaches_all(graph) and _reaches_all(graph.reverse()):
        return np.zeros(graph.n, np.int32)  # a small command need not wait for scipy to load
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    arrays = np.ones(len(graph.indices)), graph.indices.copy(), graph.indptr.astype(np.int32)
    count, labels = connected_components(csr_array(arrays, (graph.n,) * 2), connection="strong")
    first = np.full(count, graph.n, np.int32)
    np.minimum.at(first, labels, np.arange(graph.n, dtype=np.int32))
    return numbered_by_size(first[labels])


def _reaches_all(graph: Graph) -> bool:
    return graph.n < 2 or distances_from((graph.indptr, graph.indices), 0).min() >= 0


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
