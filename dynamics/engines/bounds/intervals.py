"""Proved intervals from the exact values around an agent.

An agent can repeat its own last action or copy one that it saw, so 1 − p_u(t + 1) is at most
1 − p_u(t) and 1 − p_w(t) for each w that it observes (Claims 3.27 and 3.28). Read forwards, that
bounds errors from above; read backwards, from below. So does pooling all the signals in reach.
"""

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.bounds.pooling import pooled
from dynamics.engines.protocol import Cost, Engine
from dynamics.model.signals import Signal
from dynamics.query.query import Query
from dynamics.query.reach import ball_sizes
from dynamics.results.curves import Curves
from dynamics.results.probability import EXACT, Probabilities
from topo.runtime import kernel
from topo.runtime.arrays import Floats

_EVERY_COUNT = 128  # larger numbers of signals are rounded up by a few per cent


class _Bounds(Engine):
    name, gives = "bounds", "bounded"

    def run(self, query: Query, known: Curves) -> Curves:
        assert known.limit_errors is not None
        by_round = _round_intervals(query, known.errors, known.limit_errors)
        limits = None
        if query.rounds is None and known.limit_errors.kind[query.agents].any():
            limits = _limit_intervals(query, known.errors, known.limit_errors)
        return Curves(by_round, vertices=query.agents, limit_errors=limits, method=self.name)


class _SureLearning(Engine):
    """The limit error is 0 by Theorem 3.41, and its extension to bounded L in Section 3.7."""

    name = "Theorem 3.41"

    def obstacle(self, query: Query) -> str | None:
        if query.rounds or query.model.atomic or not query.scope.endless:
            return "it is about the limit of a non-atomic signal on an infinite graph"
        return super().obstacle(query)

    def forecast(self, query: Query) -> Cost:
        return Cost(complete=True)

    def run(self, query: Query, known: Curves) -> Curves:
        zeros = Probabilities.exact(np.full(len(query.agents), -np.inf))
        no_rounds = Probabilities.unknown((0, len(zeros)))
        return Curves(no_rounds, vertices=query.agents, limit_errors=zeros, method=self.name)


BOUNDS, SURE_LEARNING = _Bounds(), _SureLearning()


def _round_intervals(query: Query, known: Probabilities, limits: Probabilities) -> Probabilities:
    """Bound the agents' errors that are not exact, given what is known of every vertex."""
    graph, agents = query.graph, query.agents
    gaps = known.kind[:, agents] != EXACT
    result = Probabilities.unknown(gaps.shape)
    if gaps.any():
        high = known.log_proved_high.copy()
        low = np.maximum(known.log_proved_low, limits.log_proved_low)
        _spread(graph.indptr, graph.indices, high, low)
        open_agents = gaps.any(axis=0)
        heard = np.ones(gaps.shape, np.int64)
        heard[:, open_agents] = ball_sizes(graph, agents[open_agents], len(known))
        pooling = _pooled_floor(query.model.signal, heard[gaps], graph.n)
        floor = np.maximum(low[:, agents][gaps], pooling)
        result[gaps] = Probabilities.bounded(floor, high[:, agents][gaps])
    return result


def _limit_intervals(query: Query, known: Probabilities, limits: Probabilities) -> Probabilities:
    """An agent ends up no worse than anyone that it can reach does in any round."""
    scope, graph = query.scope, query.graph
    if not scope.entire:  # near its rim, a ball says nothing of the graph around it
        high, low = known.log_proved_high.copy(), known.log_proved_low.copy()
        _spread(graph.indptr, graph.indices, high, low)
        last = high[-1, scope.agents]
        return Probabilities.bounded(
            -np.inf, np.full_like(last, last.min()) if scope.endless else last
        )
    best = np.minimum(known.log_proved_high.min(axis=0), limits.log_proved_high)
    low = _pooled_floor(query.model.signal, scope.reach, graph.n)
    return Probabilities.bounded(low, least_in_reach(graph, best)[scope.agents])


def least_in_reach(graph: topo.Graph, values: Floats) -> Floats:
    """Give each vertex the least of the values of those that it can reach, itself included."""
    observers = graph.reverse()
    return _least_in_reach(observers.indptr, observers.indices, values, np.argsort(values))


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
    """Lower `high` forwards in time, and raise `low` backwards."""
    rounds, n = high.shape
    for t in range(1, rounds):
        for u in range(n):
            if low[t, u] < high[t, u]:
                high[t, u] = min(high[t, u], high[t - 1, u])
                for arc in range(indptr[u], indptr[u + 1]):
                    high[t, u] = min(high[t, u], high[t - 1, indices[arc]])
    for t in range(rounds - 1, 0, -1):
        for u in range(n):
            if low[t, u] > -np.inf:
                low[t - 1, u] = max(low[t - 1, u], low[t, u])
                for arc in range(indptr[u], indptr[u + 1]):
                    low[t - 1, indices[arc]] = max(low[t - 1, indices[arc]], low[t, u])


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
