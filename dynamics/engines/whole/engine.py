"""The whole-graph engine as the planner sees it."""

import math
from itertools import count

from dynamics.engines.protocol import Cost, Engine, Replay
from dynamics.engines.whole import histories, rounds
from dynamics.engines.whole.game import METHOD
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from topo.runtime.arrays import Array


class _WholeGraph(Engine):
    name = METHOD

    def forecast(self, query: Query) -> Cost:
        if self.obstacle(query):
            return Cost(math.inf, math.inf)
        return _within_budget(query, *rounds.graph_cost(query.graph, query.model, query.rounds))

    def run(self, query: Query, known: Curves) -> Curves:
        return rounds.run(query.graph, query.model, query.rounds, query.budget)

    def replay(self, query: Query, signals: Array) -> Replay:
        return histories.replay(query.graph, query.model, signals, query.rounds, query.budget)


WHOLE = _WholeGraph()


def most_agents(query: Query) -> int:
    """Return the most agents for which any connected graph may fit this query's budget."""

    def fits(n: int) -> bool:
        cost = rounds.cost(n, n - 1, n - 1, query.model, query.rounds)
        return _within_budget(query, *cost).complete

    return next(n for n in count(2) if not fits(n)) - 1


def sure_agents(query: Query) -> int:
    """Return a number of agents for which every graph fits, as advice to the user."""
    return most_agents(query)


def _within_budget(query: Query, work: float, memory: float) -> Cost:
    ends = query.rounds is not None or query.model.atomic
    return Cost(work, memory, ends and work <= query.budget.work and memory <= query.budget.memory)
