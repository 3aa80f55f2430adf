"""The light-cone engine as the planner sees it."""

import numpy as np

from dynamics.engines.cone import limits, plans, runs
from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.grouping import by_degree
from dynamics.engines.cone.schedule import IMPRECISE, UNDECIDED, Schedule
from dynamics.engines.cone.shares import widened
from dynamics.engines.cone.tables import MAX_ROUNDS
from dynamics.engines.protocol import Cost, Engine, Forecast, Replay
from dynamics.query.query import Query
from dynamics.query.scope import FIRST_ROUNDS
from dynamics.results.curves import Curves
from dynamics.results.probability import EXACT, EXACT_PRECISION, Probabilities
from topo.runtime.arrays import Array, Floats, Int64s

_FIGURES = 3_000_000  # rounds × vertices that are kept on the way to a limit
_EVERYBODY, _LARGEST_CONE = (
    0.5,
    0.02,
)  # of a limit's work: for all agents' first rounds, and for one
_DOUBT_MARGIN, _LARGEST_DOUBT = 10, 1e-4  # an interval is this many doubts wide, or is not given


class _LightCones(Engine):
    name = "light cones"

    def obstacle(self, query: Query) -> str | None:
        return "it needs actions without coins or trembles" if query.model.random else None

    def forecast(self, query: Query, *, quick: bool = False) -> Forecast:
        options = query.model, _rounds(query), query.budget
        plan = plans.plan(query.graph, query.agents, *options, quick=quick)
        if plan.rounds == query.rounds:
            return plan
        return Cost(sum(row.work for row in plan.by_round), plan.memory, False, plan.by_round)

    def run(self, query: Query, known: Curves) -> Curves:
        graph, rounds = query.graph, _rounds(query)
        agents, cache = by_degree(graph, _open_agents(query, known, rounds)), query.cache
        if query.rounds and not len(agents):
            return Curves.nothing()
        cache, highs = ConeCache() if cache is None else cache, None
        with cache.opened(graph, query.model, widened(query.budget, len(agents))) as parts:
            solved = cache.errors(query.model, query.state)
            schedule = Schedule(parts, query.model, query.state, solved, query.jobs)
            if query.rounds is None:
                highs = _bound_limit(schedule, query, known, agents)
            elif query.exact:
                schedule.solve_all(agents, query.rounds)
            else:
                schedule.solve_some(agents, rounds)
        return _curves(schedule, highs)

    def replay(self, query: Query, signals: Array) -> Replay:
        options = query.model, signals, _rounds(query), query.budget
        return Replay(*runs.replay(query.graph, *options))


CONES = _LightCones()


def _last_round(query: Query) -> int:
    return min(query.scope.horizon or MAX_ROUNDS, MAX_ROUNDS)


def _kept_rounds(query: Query) -> int:
    return min(max(3, _FIGURES // query.graph.n), _last_round(query))


def _rounds(query: Query) -> int:
    """How far all agents go: the rounds asked for, or the first few on the way to the limit."""
    return min(query.rounds or min(FIRST_ROUNDS, _kept_rounds(query)), _last_round(query))


def _open_agents(query: Query, known: Curves, rounds: int) -> Int64s:
    """The agents for whom light cones would add something."""
    agents, limits = query.agents, known.limit_errors
    assert limits is not None
    wanted = (known.errors.kind[: query.rounds or rounds, agents] != EXACT).any(axis=0)
    if query.rounds is None:
        wanted |= rounds > len(known.errors)
        wanted &= (limits.kind[agents] != EXACT) | query.scope.endless
    return agents.compress(wanted)


def _bound_limit(schedule: Schedule, query: Query, known: Curves, agents: Int64s) -> Floats | None:
    """Solve everybody's first rounds where they are cheap, and then the best agents' later ones."""
    meter, work = schedule.meter, schedule.meter.work
    meter.work = _EVERYBODY * work
    schedule.solve_some(agents, _rounds(query), _LARGEST_CONE * work)
    meter.work = work
    if query.state is not None:  # an error given the state need not fall
        return None
    return limits.follow_leaders(schedule, query, known, _kept_rounds(query), _last_round(query))


def _curves(schedule: Schedule, highs: Floats | None) -> Curves:
    logs, doubts = schedule.table(max(schedule.logs, default=0))
    errors = Probabilities.exact_where_known(np.where(doubts <= EXACT_PRECISION, logs, np.nan))
    loose = (doubts > EXACT_PRECISION) & (doubts < _LARGEST_DOUBT)
    margins = _DOUBT_MARGIN * doubts[loose]
    errors[loose] = Probabilities.bounded(logs[loose] - margins, logs[loose] + margins)
    causes = [UNDECIDED] * schedule.undecided + [IMPRECISE] * bool(doubts.any())
    return Curves(
        errors,
        limit_errors=None if highs is None else Probabilities.bounded(-np.inf, highs),
        method="light cone",
        notes=tuple(f"Some light cone has no exact value: {cause}." for cause in causes),
        work=schedule.meter.spent,
    )
