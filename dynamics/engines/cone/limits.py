"""Spending a budget on upper bounds for the limit.

An agent ends up no worse than anyone that it can reach does in any round. So after the first
rounds of everybody, only the *leaders* are worth following: the agents that could soon lower the
bound of all who reach them.
"""

import math
from dataclasses import dataclass

import numpy as np

from dynamics.engines.bounds import least_in_reach
from dynamics.engines.cone.schedule import Schedule
from dynamics.engines.cone.shares import FIRST_TRY
from dynamics.query.budget import OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import ESTIMATED, EXACT
from topo.runtime import task
from topo.runtime.arrays import Flags, Floats

_FULL_GAIN = (
    0.03  # a fall of the log bound by this much is worth all the work, and less is pro rata
)
_ESTIMATED_WORTH = 0.02  # where the limit has an estimate, its bound is worth this much as much
_ROUNDS_AHEAD = 3  # an agent is credited with this many more rounds at its recent pace
_MOST_LEADERS = 500
_GROWTH = 4  # of the work allowed for one cone from pass to pass, and the cones' worth in a pass


@dataclass
class _Leader:
    """An agent, its log errors by round, and the work that its next round is known to need."""

    agent: int
    logs: list[float]
    need: float = 0.0

    @property
    def prospect(self) -> float:
        """The log error that it would soon have, at the pace of its last two rounds."""
        recent = self.logs[-3:]
        return recent[-1] - _ROUNDS_AHEAD * (recent[0] - recent[-1]) / max(len(recent) - 1, 1)


def follow_leaders(schedule: Schedule, query: Query, known: Curves, rows: int, last: int) -> Floats:
    """Solve later rounds of the leaders while that pays, as far as the round `last`.

    The rounds up to `rows` are recorded in the schedule.

    Returns:
        An upper bound on the log of each vertex's limit error.
    """
    graph, meter, limits = query.graph, schedule.meter, known.limit_errors
    assert limits is not None
    logs = _exact_logs(schedule, known)
    best = np.fmin(np.fmin.reduce(logs), limits.log_proved_high)
    leaders = _leaders(query, logs, best, limits.kind != EXACT)
    floor, worth = limits.log_low, np.where(limits.kind == ESTIMATED, _ESTIMATED_WORTH, 1)
    allowance = FIRST_TRY
    with task("Light cones, bounds on the limit") as advance:
        while leaders and allowance < _GROWTH * meter.left:
            bound, end = least_in_reach(graph, best), meter.spent + _GROWTH * allowance
            leaders.sort(key=lambda leader: leader.logs[-1])
            for leader in leaders:
                u = leader.agent
                while meter.spent < end and leader.need < math.inf:
                    gain = min(bound[u], best[u]) - max(leader.prospect, floor[u])
                    paid_for = min(meter.work * worth[u] * gain / _FULL_GAIN, meter.left)
                    if len(leader.logs) >= last or not leader.need < paid_for:
                        leader.need = math.inf
                    elif leader.need > allowance:
                        break
                    elif _advance(schedule, leader, min(2 * allowance, 2 * paid_for), rows):
                        best[u] = min(best[u], leader.logs[-1])
                        advance(1)
            leaders = [leader for leader in leaders if leader.need < math.inf]
            allowance *= _GROWTH
    return np.asarray(best)


def _advance(schedule: Schedule, leader: _Leader, work: float, rows: int) -> bool:
    """Try the leader's next round with this much work."""
    round = len(leader.logs) + 1
    try:
        error = schedule.error(leader.agent, round, work)
    except OutOfBudget as refusal:
        leader.need = max(refusal.need, 1.01 * work)
        return False
    leader.logs.append(error.log + error.doubt)
    leader.need = schedule.meter.owed
    if round <= rows:
        schedule.record([leader.agent], round, error)
    return True


def _exact_logs(schedule: Schedule, known: Curves) -> Floats:
    """The log errors so far by round and vertex, with NaN for what is not known."""
    logs, doubts = schedule.table(max([len(known.errors), *schedule.logs]))
    logs += doubts
    exact = known.errors.kind == EXACT
    logs[: len(exact)][exact] = known.errors.log[exact]
    return logs


def _leaders(query: Query, logs: Floats, best: Floats, is_open: Flags) -> list[_Leader]:
    """List the best agents that an agent asked about can reach, one of each set that look alike."""
    scope, rounds = query.scope, np.logical_and.accumulate(~np.isnan(logs)).sum(axis=0)
    asked = np.zeros(query.graph.n, bool)
    asked[scope.agents[is_open[scope.agents]]] = True
    if scope.entire:  # in a ball, only its centre has the cones that it has in the whole graph
        asked = least_in_reach(query.graph.reverse(), 1.0 - asked) == 0
    agents = np.flatnonzero(asked & is_open & (rounds >= 2))
    bound = least_in_reach(query.graph, best)
    agents = agents[bound[agents] > -np.inf]
    agents = agents[np.argsort(best[agents] - bound[agents], kind="stable")[: 100 * _MOST_LEADERS]]
    looks = np.column_stack([scope.component[agents], best[agents], rounds[agents]])
    firsts = np.sort(np.unique(looks, axis=0, return_index=True)[1])[:_MOST_LEADERS]
    return [_Leader(u, logs[: rounds[u], u].tolist()) for u in agents[firsts].tolist()]
