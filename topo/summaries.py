"""The first facts to know about a graph."""

from typing import Any

import numpy as np

from topo.connectivity import component_numbers, locality
from topo.convert import as_graph


def summary(graph: Any) -> dict[str, Any]:
    """Return a graph's size, degrees, strongly connected components and L, as one table row.

    >>> import topo
    >>> summary(topo.families.directed_cycle(5))["locality"]
    4
    """
    graph = as_graph(graph)
    component = component_numbers(graph)
    sizes = np.bincount(component)
    largest = graph if len(sizes) <= 1 else graph.subgraph(np.flatnonzero(component == 0))
    whole = locality(graph)
    return {
        "n": graph.n,
        "m": graph.m,
        "directed": graph.directed,
        "max_degree": int(graph.degrees.max(initial=0)),
        "strongly_connected": len(sizes) == 1,
        "components": len(sizes),
        "locality": whole,
        "largest_component": largest.n,
        "largest_component_locality": whole if largest is graph else locality(largest),
    }
