"""How many signals an agent can have heard of."""

import numpy as np
from numpy.typing import NDArray

import topo
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Int64s

_SEARCH_STEPS = 1_000_000_000  # edges followed in all; past its share, a search gives up
_LEAST_SHARE = 1000


def ball_sizes(graph: topo.Graph, agents: NDArray[np.intp], rounds: int) -> Int64s:
    """Count the vertices within distance t − 1 of each agent, in row t − 1; −1 where too costly."""
    return _search(graph, agents, np.arange(rounds)).T


def reach_sizes(
    graph: topo.Graph, component: NDArray[np.integer], agents: NDArray[np.intp]
) -> Int64s:
    """Count the vertices that each agent can reach, itself included; −1 where too costly."""
    if not graph.directed or not component.any():
        return np.bincount(component).take(component.take(agents))
    _, first, which = np.unique(component[agents], return_index=True, return_inverse=True)
    return _search(graph, agents[first], np.array([graph.n])).take(which)


def _search(graph: topo.Graph, roots: NDArray[np.intp], radii: Int64s) -> Int64s:
    searching = max(1, int(np.count_nonzero(graph.degrees[roots])))
    share = max(_LEAST_SHARE, _SEARCH_STEPS // searching)
    sizes = np.full((len(roots), len(radii)), -1, np.int64)

    def search(piece: tuple[int, int]) -> None:
        part = slice(*piece)
        _count_balls(graph.indptr, graph.indices, roots[part].copy(), radii, share, sizes[part])

    parallel_map(search, chunks(len(roots), max(1, len(roots) // 32, 64)))
    return sizes


@kernel
def _count_balls(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    roots: NDArray[np.intp],
    radii: Int64s,
    share: int,
    sizes: Int64s,
) -> None:
    seen = np.zeros(len(indptr), np.int32)
    queue = np.empty(len(indptr), np.int32)
    for k in range(len(roots)):
        queue[0], seen[roots[k]] = roots[k], k + 1
        done, size, depth, steps = 0, 1, 0, 0
        for column in range(len(radii)):
            while depth < radii[column] and done < size and steps <= share:
                for place in range(done, size):
                    u = queue[place]
                    steps += indptr[u + 1] - indptr[u]
                    if steps > share:
                        break
                    for arc in range(indptr[u], indptr[u + 1]):
                        if seen[indices[arc]] != k + 1:
                            seen[indices[arc]], queue[size] = k + 1, indices[arc]
                            size += 1
                    done += 1
                depth += 1
            if steps <= share:
                sizes[k, column] = size
