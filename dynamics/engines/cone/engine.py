"""The light-cone engine as the planner sees it."""

import numpy as np

from dynamics.engines.cone import plans, runs, schedule
from dynamics.engines.cone.classing import MAX_ROUNDS
from dynamics.engines.protocol import Cost, Engine, Forecast, Replay
from dynamics.query.query import Query
from dynamics.query.scope import FIRST_ROUNDS
from dynamics.results.curves import Curves
from dynamics.results.probability import BOUNDED, EXACT, Probabilities
from topo.runtime.arrays import Array, Int64s


class _LightCones(Engine):
    name = "light cones"

    def forecast(self, query: Query) -> Forecast:
        plan = plans.plan(query.graph, query.agents, query.model, _rounds(query), query.budget)
        if plan.rounds == query.rounds:
            return plan
        return Cost(sum(row.work for row in plan.by_round), plan.memory, False, plan.by_round)

    def run(self, query: Query, known: Curves) -> Curves:
        exact = query.exact and query.rounds is not None
        rounds = query.rounds if exact and query.rounds else _rounds(query)
        agents = _open_agents(query, known, rounds)
        if not len(agents):
            return Curves.nothing()
        options = query.model, rounds, query.budget
        logs = schedule.errors(query.graph, agents, *options, cache=query.cache, exact=exact)
        logs = logs[:, agents]
        errors, found = Probabilities.unknown(logs.shape), ~np.isnan(logs)
        errors[found] = Probabilities.exact(logs[found])
        return Curves(errors, vertices=agents, method="light cone")

    def replay(self, query: Query, signals: Array) -> Replay:
        options = query.model, signals, _rounds(query), query.budget
        return Replay(*runs.replay(query.graph, *options, cache=query.cache))


CONES = _LightCones()


def _rounds(query: Query) -> int:
    """How far to go: the rounds asked for, or a few that bound the limit."""
    wanted = query.rounds or min(FIRST_ROUNDS, max(3, 3_000_000 // query.graph.n))
    return min(wanted, query.scope.horizon or wanted, MAX_ROUNDS)


def _open_agents(query: Query, known: Curves, rounds: int) -> Int64s:
    """The agents for whom light cones would add something."""
    agents, limits = query.agents, known.limit_errors
    assert limits is not None
    wanted = (known.errors.kind[:rounds, agents] != EXACT).any(axis=0)
    if query.rounds is None:
        wanted |= rounds > len(known.errors)
        wanted &= (limits.kind[agents] == BOUNDED) | query.scope.endless
    return agents.compress(wanted)
