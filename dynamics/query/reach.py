"""How many signals an agent can have heard of."""

import numpy as np

import topo
from dynamics.query.budget import DEFAULT_WORK
from topo.balls import ball_sizes
from topo.runtime.arrays import Int32s, Int64s

_SEARCH_SHARE = 0.05  # of the work, in arcs followed; past its part of that, a search gives up
_LEAST_ARCS = 200


def heard_by_round(graph: topo.Graph, agents: Int64s, rounds: int, work: float) -> Int64s:
    """Count the vertices within distance t − 1 of each agent, in row t − 1; −1 where too costly."""
    return _sizes(graph, agents, np.arange(rounds), work).T


def reach_sizes(graph: topo.Graph, component: Int32s, agents: Int64s) -> Int64s:
    """Count the vertices that each agent can reach, itself included; −1 where too costly."""
    if not graph.directed or not component.any():
        return np.bincount(component).take(component.take(agents))
    _, first, which = np.unique(component[agents], return_index=True, return_inverse=True)
    return _sizes(graph, agents[first], np.array([graph.n]), DEFAULT_WORK).take(which)


def _sizes(graph: topo.Graph, roots: Int64s, radii: Int64s, work: float) -> Int64s:
    searching = max(1, int(np.count_nonzero(graph.degrees[roots])))
    arcs = max(_LEAST_ARCS, int(min(work, DEFAULT_WORK) * _SEARCH_SHARE / searching))
    return ball_sizes(graph, roots, radii, arcs)
