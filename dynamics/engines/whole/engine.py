"""The whole-graph engine as the planner sees it."""

import math
from collections.abc import Callable

import numpy as np

from dynamics.engines.protocol import Cost, Engine, Replay
from dynamics.engines.whole import forecast, histories, rounds
from dynamics.engines.whole.game import METHOD
from dynamics.model import Model
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from topo.runtime.arrays import Array

_MOST_COUNTED = 64  # agents; only those who tell nothing in round 1 could be more
_BYTES_PER_STEP = 12  # in the last round of a non-atomic game
_OPTIMISM = 3  # a forecast can be too high by about this factor


class _WholeGraph(Engine):
    name = METHOD

    def obstacle(self, query: Query) -> str | None:
        return "it needs actions without coins or trembles" if query.model.random else None

    def forecast(self, query: Query) -> Cost:
        if self.obstacle(query):
            return Cost(math.inf, math.inf)
        need = forecast.graph_cost(query.graph, query.model, query.rounds)
        if query.model.levels < math.inf or (query.rounds and _fits(query, need)):
            return Cost(*need, _fits(query, need))
        # The boxes multiply until the run stops, early if it was asked for a certain round.
        work = rounds.hopeless_work(query.budget.work) if query.rounds else query.budget.work
        memory = min(need[1], query.budget.memory, work * _BYTES_PER_STEP)
        return Cost(min(need[0], work), memory)

    def run(self, query: Query, known: Curves) -> Curves:
        graph, model = query.graph, query.model
        return rounds.run(graph, model, query.rounds, query.budget, query.state, thrifty=True)

    def replay(self, query: Query, signals: Array) -> Replay:
        return histories.replay(query.graph, query.model, signals, query.rounds, query.budget)


WHOLE = _WholeGraph()


def may_fit(query: Query) -> bool:
    """Whether an exact answer is worth trying for, since the forecast may well be too high.

    With a non-atomic signal a try costs little, because the run stops once it sees its own growth.
    """
    graph, model = query.graph, query.model
    if WHOLE.obstacle(query):
        return False
    if model.levels == math.inf:
        least = forecast.least_cost(model, graph.n, len(graph.indices), query.rounds)
        return query.rounds is not None and _fits(query, least)
    return _fits(query, _hopeful(model, forecast.graph_cost(graph, model, query.rounds)))


def most_agents(query: Query) -> int:
    """Return the most agents for which some connected graph may fit this query's budget."""

    def need(model: Model, n: int) -> forecast.Need:
        return _hopeful(model, forecast.cost(model, np.ones(n), np.arange(n), query.rounds))

    return max(_largest_fitting(query, need))


def sure_agents(query: Query) -> int:
    """Return a number of agents for which every graph fits, as advice to the user."""
    if WHOLE.obstacle(query):
        return 0
    return min(_largest_fitting(query, lambda m, n: forecast.sure_cost(m, n, query.rounds)))


def _largest_fitting(query: Query, need: Callable[[Model, int], forecast.Need]) -> list[int]:
    """For each signal, return how many agents who all have it fit the budget."""
    sizes = range(1, _MOST_COUNTED + 1)
    return [
        next((n - 1 for n in sizes if not _fits(query, need(model, n))), _MOST_COUNTED)
        for model in query.model.each_alone()
    ]


def _hopeful(model: Model, need: forecast.Need) -> forecast.Need:
    """Lower a forecast by its usual error. With two levels the memory is certain."""
    return need[0] / _OPTIMISM, need[1] / (1 if model.levels == 2 else _OPTIMISM)


def _fits(query: Query, need: forecast.Need) -> bool:
    return need[0] <= query.budget.work and need[1] <= query.budget.memory
