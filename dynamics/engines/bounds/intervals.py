"""Proved intervals from the exact values around an agent.

An agent can repeat its own last action or copy one that it saw, so 1 − p_u(t + 1) is at most
1 − p_u(t) and 1 − p_w(t) for each w that it observes (Claims 3.27 and 3.28). Read forwards, that
bounds errors from above; read backwards, from below. So does pooling all the signals in reach.
With trembles a copy can slip too, and only what an agent intends is the best guess.
"""

import math

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.bounds.pooling import pooled
from dynamics.engines.protocol import Cost, Engine
from dynamics.model.first_actions import as_played
from dynamics.numerics.logs import log_add
from dynamics.numerics.rationals import log_fraction
from dynamics.query.query import Query
from dynamics.query.reach import heard_by_round
from dynamics.results.curves import Curves
from dynamics.results.probability import EXACT, Probabilities
from topo.runtime import kernel
from topo.runtime.arrays import Floats

_SHARE_BEFORE_LIMIT = 0.1  # of the work, for rounds that were not asked for
_EVERY_COUNT = 128  # larger numbers of signals are rounded up by a few per cent


class _Bounds(Engine):
    name, gives = "bounds", "bounded"

    def obstacle(self, query: Query) -> str | None:
        return None if query.state is None else "an error given the state need not fall"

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
        low, high = _spread_ends(query, known, limits)
        open_agents = gaps.any(axis=0)
        heard = np.ones(gaps.shape, np.int64)
        work = query.budget.work * (1 if query.rounds else _SHARE_BEFORE_LIMIT)
        heard[:, open_agents] = heard_by_round(graph, agents[open_agents], len(known), work)
        pooling = _pooled_floor(query, heard[gaps])
        floor = np.maximum(low[:, agents][gaps], pooling)
        result[gaps] = Probabilities.bounded(floor, high[:, agents][gaps])
    return result


def _limit_intervals(query: Query, known: Probabilities, limits: Probabilities) -> Probabilities:
    """An agent ends up no worse than anyone that it can reach does in any round."""
    scope, graph = query.scope, query.graph
    if query.model.tremble:
        low = (
            _pooled_floor(query, scope.reach) if scope.entire else log_fraction(query.model.tremble)
        )
        return Probabilities.bounded(low, _spread_ends(query, known, limits)[1][-1, scope.agents])
    if not scope.entire:  # near its rim, a ball says nothing of the graph around it
        last = _spread_ends(query, known, limits)[1][-1, scope.agents]
        return Probabilities.bounded(
            -np.inf, np.full_like(last, last.min()) if scope.endless else last
        )
    best = np.minimum(known.log_proved_high.min(axis=0), limits.log_proved_high)
    low = _pooled_floor(query, scope.reach)
    return Probabilities.bounded(low, least_in_reach(graph, best)[scope.agents])


def least_in_reach(graph: topo.Graph, values: Floats) -> Floats:
    """Give each vertex the least of the values of those that it can reach, itself included."""
    observers = graph.reverse()
    return _least_in_reach(observers.indptr, observers.indices, values, np.argsort(values))


def _spread_ends(
    query: Query, known: Probabilities, limits: Probabilities
) -> tuple[Floats, Floats]:
    """The lower and upper ends of every vertex's errors, tightened by one another."""
    low = np.maximum(known.log_proved_low, limits.log_proved_low)
    high, tremble = known.log_proved_high.copy(), query.model.tremble
    slip = log_fraction(tremble), log_fraction(1 - 2 * tremble)
    _spread(query.graph.indptr, query.graph.indices, slip, high, low)
    return low, high


def _pooled_floor(query: Query, counts: NDArray[np.int64]) -> Floats:
    """Bound the error of an agent that hears of so many agents, or of any number if it is −1.

    Twice the pooled error at even odds is the overlap of the two measures. The overlap of
    independent signals is at least the product of their overlaps.
    """
    model, n = query.model, query.graph.n
    counts = np.where(counts < 0, n, counts)
    if len(np.unique(counts)) > _EVERY_COUNT:
        step = 2 ** np.maximum(np.log2(counts).astype(np.int64) - 4, 0)
        counts = np.where(
            counts > _EVERY_COUNT, np.minimum(-(-counts // step) * step, counts.max()), counts
        )
    floor = np.full(len(counts), log_fraction(min(model.weights())))
    for signal, holders in zip(model.signals, np.bincount(model.signal_numbers(n)), strict=True):
        if signal.levels > 1:
            floor += pooled(signal, np.minimum(counts, holders)).log_low + math.log(2)
    return as_played(model, floor)


@kernel
def _spread(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    slip: tuple[float, float],
    high: Floats,
    low: Floats,
) -> None:
    """Lower `high` forwards in time, and raise `low` backwards.

    `slip` holds the logs of the tremble ε and of 1 − 2ε. A copy of an error e has ε + (1 − 2ε)e.
    """
    (rounds, n), trembles = high.shape, slip[0] > -np.inf
    for t in range(1, rounds):
        for u in range(n):
            if low[t, u] < high[t, u]:
                copied = 0.0
                for arc in range(indptr[u], indptr[u + 1]):
                    copied = min(copied, high[t - 1, indices[arc]])
                if trembles and indptr[u] < indptr[u + 1]:
                    copied = log_add(slip[0], slip[1] + copied)
                high[t, u] = min(high[t, u], high[t - 1, u], copied)
    for t in range(rounds - 1, 0, -1):
        for u in range(n):
            if low[t, u] > -np.inf:
                low[t - 1, u] = max(low[t - 1, u], low[t, u])
                for arc in range(indptr[u], indptr[u] if trembles else indptr[u + 1]):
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
