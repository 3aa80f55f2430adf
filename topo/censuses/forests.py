"""The classes of a forest's balls at every radius, in O(n log n) steps and with no ball read.

After r rounds of colour refinement, two vertices have one colour exactly when the trees of their
walks of length r are isomorphic. In a forest, that tree and the ball determine each other.
"""

import numpy as np

from topo.canonical.disjoint_sets import find, join
from topo.canonical.refinement import BothWays, refine_in_rounds
from topo.connectivity import component_numbers
from topo.graph import Graph
from topo.runtime import kernel
from topo.runtime.arrays import Int32s

NEVER = np.iinfo(np.int32).max  # a radius that is not reached


def is_forest(graph: Graph) -> bool:
    """Tell whether this is an undirected forest, or one whose edges are all one-way."""
    if graph.m >= graph.n:
        return False
    mutual = graph.mutual() if graph.directed else graph
    return graph.m + int(component_numbers(mutual).max()) + 1 == graph.n


def forest_splits(
    graph: Graph, colors: Int32s, radius: int, roots: Int32s
) -> tuple[Int32s, Int32s]:
    """Return the fields of the `Hierarchy` of these increasing roots."""
    back = graph.reverse()
    observers = BothWays(back.indptr.astype(np.int32), back.indices.copy())
    apart_from = np.full(graph.n + 1, NEVER, np.int32)
    place = refine_in_rounds(observers, colors, min(radius, graph.n), apart_from).place[roots]
    # In this order each class is a run, and a gap is the radius at which two neighbours part.
    order = place.argsort().astype(np.int32)
    gaps = np.minimum.reduceat(apart_from, place[order] + 1)[:-1]
    widest_first = np.argsort(-gaps)[: np.count_nonzero(gaps)]
    return _merge_runs(order[widest_first], order[widest_first + 1], gaps[widest_first], len(roots))


@kernel
def _merge_runs(left: Int32s, right: Int32s, gaps: Int32s, count: int) -> tuple[Int32s, Int32s]:
    """Close the gaps from the greatest radius down, and note where each root ceases to lead."""
    born, parent = np.zeros(count, np.int32), np.empty(count, np.int32)
    leader, displaced, settled = np.empty(count, np.int32), np.empty(len(gaps), np.int32), 0
    for root in range(count):
        leader[root] = parent[root] = root
    for k in range(len(gaps)):
        displaced[k] = max(find(leader, left[k]), find(leader, right[k]))
        join(leader, left[k], right[k])
        if k + 1 == len(gaps) or gaps[k + 1] != gaps[k]:
            for root in displaced[settled : k + 1]:
                born[root], parent[root] = gaps[k], find(leader, root)
            settled = k + 1
    return born, parent
