"""Spending a budget: earlier rounds first, and within a round the cheaper cones."""

import heapq
import math
from collections import Counter

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.classing import MAX_ROUNDS, Classifier
from dynamics.engines.cone.forecast import Forecast, bytes_of, work_of
from dynamics.engines.cone.grouping import by_degree, groups_of
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.shapes import Cone
from dynamics.engines.cone.solver import Solver
from dynamics.model import Model
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget, OutOfBudget
from topo.runtime import task
from topo.runtime.arrays import Floats, Int64s

AGENT_SHARE = 1e-6  # of the budget's work, added for each agent
CONE_SHARE = 1 / 1000  # of the work, which a cone may take however few of the agents have it
HARD_CONE_SHARE, HARD_CONES_UNTIL = 1 / 100, 0.16  # or that share, until this one is spent
_FIRST_TRY = 1e6
_OVERRUN = 2  # and this many times its share, rather than waste what it has done
_WORTH_A_FORECAST, _SAMPLE = 5e5, 100
_HOPELESS = 1e3
_PATIENCE = 8  # a job may take this many times what it is known to need, before it queues again


def errors(
    graph: topo.Graph,
    agents: ArrayLike,
    model: Model,
    rounds: int,
    budget: Budget,
    *,
    cache: ConeCache | None = None,
    exact: bool = False,
) -> Floats:
    """Compute log(1 − p_u(t)) from round 3 on, as far as the budget goes (Corollary 3.16).

    Returns:
        An array of shape (rounds, graph.n), with NaN wherever nothing was computed.

    Raises:
        topo.TooLarge: If `exact` is set and some agent's round does not fit.
    """
    waiting = by_degree(graph, agents)
    asked, budget = len(waiting), widened(budget, len(waiting))
    if exact and asked and rounds > MAX_ROUNDS:
        # OutOfBudget below, by the forecast, and before an array of that many rounds is made.
        rounds = MAX_ROUNDS + 1
    logs = np.full((rounds, graph.n), np.nan)
    with (ConeCache() if cache is None else cache).opened(graph, model, budget) as parts:
        classifier, _, meter = parts
        unchecked = exact
        for round in range(3, rounds + 1):
            if not len(waiting):
                break
            if unchecked and (
                rounds > MAX_ROUNDS or (round < rounds and meter.spent > _WORTH_A_FORECAST)
            ):
                unchecked = False
                _refuse_hopeless(classifier, model.signal, meter, graph, waiting, round, rounds)
            if exact:
                _solve_all(*parts, graph, waiting, round, logs[round - 1])
            else:
                _solve_some(*parts, waiting, asked, round, logs[round - 1])
            waiting = waiting[~np.isnan(logs[round - 1, waiting])]
    return logs


def widened(budget: Budget, agents: int) -> Budget:
    return Budget(budget.work * (1 + AGENT_SHARE * agents), budget.memory)


def fair_share(meter: JobMeter, served: int, agents: int) -> float:
    """The most that a cone may need, so that a few hard agents do not burn the budget."""
    spare = min(HARD_CONE_SHARE * meter.work, HARD_CONES_UNTIL * meter.work - meter.spent)
    return max(meter.work * max(served / agents, CONE_SHARE), spare)


def _solve_some(
    classifier: Classifier, solver: Solver, meter: JobMeter,
    agents: Int64s, asked: int, round: int, logs: Floats,
) -> None:  # fmt: skip
    groups = groups_of(classifier.graph, agents, round, meter.left / 4, meter)
    queue = [(float(group.edges), k) for k, group in enumerate(groups)]
    heapq.heapify(queue)
    served: Counter[Cone] = Counter()  # several groups may turn out to share a class
    cones: dict[int, Cone] = {}
    with task(f"Light cones, round {round}", len(agents)) as advance:
        while queue and queue[0][0] < meter.left:
            need, k = heapq.heappop(queue)
            alike = groups[k].agents
            share = fair_share(meter, served[cones[k]] if k in cones else len(alike), asked)
            meter.allow(max(min(_PATIENCE * need, _OVERRUN * share), _FIRST_TRY))
            try:
                if need <= share:
                    if k not in cones:
                        cones[k] = classifier.place(alike[0], round).cone
                        served[cones[k]] += len(alike)
                    logs[alike] = solver.error(cones[k])
            except OutOfBudget as refusal:
                if need < refusal.need:
                    heapq.heappush(queue, (refusal.need, k))
                    continue
            advance(len(alike))


def _solve_all(
    classifier: Classifier, solver: Solver, meter: JobMeter,
    graph: topo.Graph, agents: Int64s, round: int, logs: Floats,
) -> None:  # fmt: skip
    groups = groups_of(graph, agents, round, meter.left, meter)
    if sum(len(group.agents) for group in groups) < len(agents):
        raise _too_large(graph, int(agents[-1]), round, OutOfBudget(meter.work))
    with task(f"Light cones, round {round}", len(agents)) as advance:
        for group in sorted(groups, reverse=True):  # the likeliest refusals first
            meter.allow(meter.left)
            try:
                logs[group.agents] = solver.error(classifier.place(group.agents[0], round).cone)
            except OutOfBudget as refusal:
                raise _too_large(graph, group.agents[0], round, refusal) from None
            advance(len(group.agents))


def _refuse_hopeless(
    classifier: Classifier,
    signal: Signal,
    meter: JobMeter,
    graph: topo.Graph,
    agents: Int64s,
    first: int,
    last: int,
) -> None:
    """Raise now if the largest cone of a sample is further out than the forecast could err."""
    forecast, fits = Forecast(signal, meter), first - 1
    sample = agents[:: -1 - len(agents) // _SAMPLE].copy()  # from the highest degree down
    for round in range(first, last + 1):
        groups = groups_of(graph, sample, round, meter.left / 1000, meter)
        agent = max(groups).agents[0] if groups else int(sample[0])
        meter.allow(meter.left)
        try:
            steps = forecast.steps(classifier.place(agent, round).cone, {})
            if work_of(steps) > _HOPELESS * meter.work:
                raise OutOfBudget(work_of(steps))
        except OutOfBudget as refusal:
            raise _too_large(
                graph,
                agent,
                round,
                refusal,
                f"for that agent are forecast to fit up to round {fits}",
            ) from None
        if fits == round - 1 and work_of(steps) < meter.left and bytes_of(steps) < meter.memory:
            fits = round


def _too_large(
    graph: topo.Graph, agent: int, round: int, refusal: OutOfBudget, fit: str = ""
) -> topo.TooLarge:
    [label] = graph.labels_at([agent])
    cause = "needs more work than the budget allows"
    if refusal.need == math.inf:
        cause = "is too large to hold"
    return topo.TooLarge(
        f"the light cone of agent {label!r} in round {round} {cause}; "
        f"exact values {fit or f'fit up to round {round - 1}'}"
    )
