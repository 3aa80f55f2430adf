"""Proved intervals from the exact values around an agent.

An agent can repeat its own last action or copy one that it saw, so 1 − p_u(t + 1) is at most
1 − p_u(t) and 1 − p_w(t) for each w that it observes (Claims 3.27 and 3.28). Read forwards, that
bounds errors from above; read backwards, from below. So does pooling all the signals in reach.
"""

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.bounds.pooling import pooled
from dynamics.bounds.reach import ball_sizes
from dynamics.probability import Probabilities
from dynamics.signals import Signal
from dynamics.signals.base import Floats
from topo.runtime import kernel

_EVERY_COUNT = 128  # larger numbers of signals are rounded up by a few per cent


def round_intervals(
    graph: topo.Graph, agents: NDArray[np.intp], signal: Signal, known: Floats, limits: Floats
) -> Probabilities:
    """Return the agents' errors by round: exact where known, and otherwise bounded.

    Args:
        graph: The network.
        agents: The vertices to report.
        signal: The private signal.
        known: Logs of exact errors by round and vertex, NaN where unknown. Row 0 is full.
        limits: The same for each vertex's limit.
    """
    result = Probabilities.exact(known[:, agents])
    gaps = np.isnan(result.log)
    if gaps.any():
        high, low = known.copy(), np.fmax(known, limits)
        _spread(graph.indptr, graph.indices, high, low)
        open_agents = gaps.any(axis=0)
        heard = np.ones(gaps.shape, np.int64)
        heard[:, open_agents] = ball_sizes(graph, agents[open_agents], len(known))
        floor = np.fmax(low[:, agents][gaps], _pooled_floor(signal, heard[gaps], graph.n))
        result[gaps] = Probabilities.bounded(floor, high[:, agents][gaps])
    return result


def limit_intervals(
    graph: topo.Graph,
    agents: NDArray[np.intp],
    signal: Signal,
    best: Floats,
    reach: NDArray[np.int64],
) -> Probabilities:
    """Bound the agents' limits, given the log of an error that each vertex is known to attain."""
    observers = graph.reverse()
    high = _least_in_reach(observers.indptr, observers.indices, best, np.argsort(best))
    low = _pooled_floor(signal, reach, graph.n)
    return Probabilities.bounded(low, high[agents])


def _pooled_floor(signal: Signal, counts: NDArray[np.int64], n: int) -> Floats:
    counts = np.where(counts < 0, n, counts)
    if len(np.unique(counts)) > _EVERY_COUNT:
        step = 2 ** np.maximum(np.log2(counts).astype(np.int64) - 4, 0)
        counts = np.where(
            counts > _EVERY_COUNT, np.minimum(-(-counts // step) * step, counts.max()), counts
        )
    return pooled(signal, counts).log_low


@kernel
def _spread(
    indptr: NDArray[np.int64], indices: NDArray[np.int32], high: Floats, low: Floats
) -> None:
    """Fill the gaps of `high` forwards in time, and raise `low` backwards. NaN compares false."""
    rounds, n = high.shape
    for t in range(1, rounds):
        for u in range(n):
            if np.isnan(high[t, u]):
                high[t, u] = high[t - 1, u]
                for arc in range(indptr[u], indptr[u + 1]):
                    high[t, u] = min(high[t, u], high[t - 1, indices[arc]])
    for t in range(rounds - 1, 0, -1):
        for u in range(n):
            if not np.isnan(low[t, u]):
                low[t - 1, u] = np.fmax(low[t - 1, u], low[t, u])
                for arc in range(indptr[u], indptr[u + 1]):
                    low[t - 1, indices[arc]] = np.fmax(low[t - 1, indices[arc]], low[t, u])


@kernel
def _least_in_reach(
    indptr: NDArray[np.int64], observers: NDArray[np.int32], values: Floats, order: NDArray[np.intp]
) -> Floats:
    """Give each vertex the least value that it can reach, flooding from the least upwards."""
    least = np.full(len(values), np.nan)
    stack = np.empty(len(values), np.int32)
    for source in order:
        if np.isnan(least[source]):
            least[source], stack[0], size = values[source], source, 1
            while size:
                size -= 1
                w = stack[size]
                for arc in range(indptr[w], indptr[w + 1]):
                    if np.isnan(least[observers[arc]]):
                        least[observers[arc]], stack[size] = values[source], observers[arc]
                        size += 1
    return least
