"""Spending a budget on given rounds: earlier rounds first, and within a round the cheaper cones."""

import heapq
import math
from collections import Counter
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.engines import whole
from dynamics.engines.cone.cache import ConeCache, Parts
from dynamics.engines.cone.forecast import Forecast, Steps, bytes_of, work_of
from dynamics.engines.cone.grouping import by_degree, groups_of
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.players import UndecidedTie
from dynamics.engines.cone.shapes import Cone, LogError
from dynamics.engines.cone.tables import MAX_ROUNDS
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import EXACT, EXACT_PRECISION
from topo.runtime import task
from topo.runtime.arrays import Floats, Int64s

AGENT_SHARE = 1e-6  # of the budget's work, added for each agent
CONE_SHARE = 1 / 1000  # of the work, which a cone may take however few of the agents have it
HARD_CONE_SHARE, HARD_CONES_UNTIL = 1 / 100, 0.16  # or that share, until this one is spent
FIRST_TRY = 1e6
_OVERRUN = 2  # and this many times its share, rather than waste what it has done
_WORTH_A_FORECAST, _SAMPLE = 5e5, 100
_HOPELESS = 1e3
_PATIENCE = 8  # a job may take this many times what it is known to need, before it queues again
_PRECISE_AGENTS, _PRECISE_SHARE = 10, 0.25  # for a cone that floats cannot solve exactly
_COMPLETING_SHARE = 0.3  # of the work left: needs are known only from below

_Jobs = list[tuple[float, list[int]]]  # the work that each needs, and the agents that it serves

UNDECIDED = (
    "an agent with a finite signal may be exactly indifferent between masses of a continuous one"
)
IMPRECISE = "floats cannot hold its thresholds precisely enough"


def errors(
    graph: topo.Graph,
    agents: ArrayLike,
    model: Model,
    rounds: int,
    budget: Budget,
    *,
    state: int | None = None,
    cache: ConeCache | None = None,
    exact: bool = False,
) -> Floats:
    """Compute log(1 − p_u(t)) from round 3 on, as far as the budget goes (Corollary 3.16).

    Returns:
        An array of shape (rounds, graph.n), with NaN wherever no exact value was found.

    Raises:
        topo.TooLarge: If `exact` is set and some agent's round does not fit.
    """
    waiting, cache = by_degree(graph, agents), ConeCache() if cache is None else cache
    with cache.opened(graph, model, widened(budget, len(waiting))) as parts:
        schedule = Schedule(parts, model, state, cache.errors(model, state))
        (schedule.solve_all if exact else schedule.solve_some)(waiting, rounds)
    logs, doubts = schedule.table(rounds)
    return np.where(doubts <= EXACT_PRECISION, logs, np.nan)


def widened(budget: Budget, agents: int) -> Budget:
    return Budget(budget.work * (1 + AGENT_SHARE * agents), budget.memory)


def fair_share(meter: JobMeter, served: int, agents: int) -> float:
    """The most that a cone may need, so that a few hard agents do not burn the budget."""
    spare = min(HARD_CONE_SHARE * meter.work, HARD_CONES_UNTIL * meter.work - meter.spent)
    return max(meter.work * max(served / agents, CONE_SHARE), spare)


class Schedule:
    """Decides which cones one call tries, and keeps their errors.

    Attributes:
        logs: For each round that was reached, every vertex's log error, or NaN.
        undecided: Whether some cone was given up at a tie that cannot be decided.
    """

    def __init__(
        self, parts: Parts, model: Model, state: int | None, known: dict[Cone, LogError]
    ) -> None:
        self._known = known
        self.classifier, self._solver, self.meter = parts
        self._model, self._state, self._graph = model, state, parts.classifier.graph
        self._sharpened: dict[Cone, LogError] = {}
        self.logs: dict[int, Floats] = {}
        self._doubts: dict[int, Floats] = {}
        self.undecided = False

    def table(self, rounds: int) -> tuple[Floats, Floats]:
        """Return the log errors by round and vertex, and how far rounding may have moved them."""
        shape = rounds, self._graph.n
        logs, doubts = np.full(shape, np.nan), np.zeros(shape)
        for round in self.logs:
            logs[round - 1] = self.logs[round]
            doubts[round - 1] = self._doubts.get(round, 0)
        return logs, doubts

    def error(self, agent: int, round: int) -> LogError:
        """Solve one cone, as part of the job in hand."""
        cone = self.classifier.place(agent, round).cone
        try:
            if cone not in self._known:
                self._known[cone] = self._solver.error(cone, self._state)
            error = self._known[cone]
        except UndecidedTie:
            self.undecided = True
            raise
        if error.doubt <= EXACT_PRECISION or cone.agents > _PRECISE_AGENTS:
            return error
        if cone not in self._sharpened:
            self._sharpened[cone] = self._in_more_digits(agent, round) or error
        return self._sharpened[cone]

    def _in_more_digits(self, agent: int, round: int) -> LogError | None:
        """Solve a small cone as a whole graph, which can be done in arbitrary precision."""
        meter = self.meter
        if meter.left < FIRST_TRY:
            return None
        ball = topo.ball(topo.Graph(self._graph.indptr, self._graph.indices), agent, round - 1)
        budget = Budget(_PRECISE_SHARE * meter.left, meter.memory)
        found = whole.run(
            ball, self._model.restricted(np.array(ball.labels)), round, budget, self._state
        )
        meter.spent += found.work
        if len(found.errors) < round or found.errors.kind[-1, ball.root_index] != EXACT:
            return None
        return LogError(float(found.errors.log[-1, ball.root_index]))

    def record(self, agents: list[int], round: int, error: LogError) -> None:
        if round not in self.logs:
            self.logs[round] = np.full(self._graph.n, np.nan)
        self.logs[round][agents] = error.log
        if error.doubt > EXACT_PRECISION:
            self._doubts.setdefault(round, np.zeros(self._graph.n))[agents] = error.doubt

    def solve_some(self, agents: Int64s, rounds: int, largest_job: float = math.inf) -> None:
        """Solve the cones that fit their shares. An agent stops at its first gap."""
        asked = len(agents)
        for round in range(3, min(rounds, MAX_ROUNDS) + 1):
            left_out = self._some_of_round(
                agents, asked, round, largest_job if round > 3 else math.inf
            )
            if round == rounds and len(agents) == asked and largest_job == math.inf:
                self._complete(left_out, round)
            if round not in self.logs:
                break
            agents = agents[~np.isnan(self.logs[round][agents])]

    def solve_all(self, agents: Int64s, rounds: int) -> None:
        """Solve every cone, or raise `topo.TooLarge` as early as possible."""
        unchecked = True
        for round in range(3, rounds + 1 if len(agents) else 0):
            costly = round < rounds and self.meter.spent > _WORTH_A_FORECAST
            if unchecked and (costly or rounds > MAX_ROUNDS):
                unchecked = False
                self._refuse_hopeless(agents, round, rounds)
            self._all_of_round(agents, round)

    def _some_of_round(self, agents: Int64s, asked: int, round: int, largest_job: float) -> _Jobs:
        """Try the cheapest job first, and queue it again when it proves to need more.

        Returns:
            The jobs that were given up.
        """
        meter, left_out = self.meter, []
        groups = groups_of(self.classifier, agents, round, meter.left / 4, meter)
        queue = [(float(group.edges), k) for k, group in enumerate(groups)]
        heapq.heapify(queue)
        served: Counter[Cone] = Counter()  # several groups may turn out to share a class
        cones: dict[int, Cone] = {}
        with task(f"Light cones, round {round}", len(agents)) as advance:
            while queue:
                need, k = heapq.heappop(queue)
                alike = groups[k].agents
                share = fair_share(meter, served[cones[k]] if k in cones else len(alike), asked)
                share = min(share, largest_job, meter.left)
                meter.allow(max(min(_PATIENCE * need, _OVERRUN * share), FIRST_TRY))
                try:
                    if need > share:
                        left_out.append((need, alike))
                    else:
                        if k not in cones:
                            cones[k] = self.classifier.place(alike[0], round).cone
                            served[cones[k]] += len(alike)
                        self.record(alike, round, self.error(alike[0], round))
                except OutOfBudget as refusal:
                    heapq.heappush(queue, (refusal.need if need < refusal.need else math.inf, k))
                    continue
                advance(len(alike))
        return left_out

    def _complete(self, jobs: _Jobs, round: int) -> None:
        """Lift the shares if the last few jobs, the hardest first, could make the answer exact."""
        meter, needed = self.meter, sum(need for need, _ in jobs)
        with suppress(OutOfBudget), task(f"Light cones, round {round}", len(jobs)) as advance:
            for need, alike in sorted(jobs, reverse=True):
                if needed > _COMPLETING_SHARE * meter.left:
                    break
                needed -= need
                meter.allow(meter.left - needed)
                self.record(alike, round, self.error(alike[0], round))
                advance(1)

    def _all_of_round(self, agents: Int64s, round: int) -> None:
        meter = self.meter
        groups = groups_of(self.classifier, agents, round, meter.left, meter)
        if sum(len(group.agents) for group in groups) < len(agents):
            raise self._too_large(int(agents[-1]), round, _cause(OutOfBudget(meter.work)))
        with task(f"Light cones, round {round}", len(agents)) as advance:
            for _, alike in sorted(groups, reverse=True):  # the likeliest refusals first
                meter.allow(meter.left)
                try:
                    error = self.error(alike[0], round)
                except OutOfBudget as refusal:
                    raise self._too_large(alike[0], round, _cause(refusal)) from None
                if error.doubt > EXACT_PRECISION:
                    raise self._too_large(alike[0], round, f"has no exact value: {IMPRECISE}")
                self.record(alike, round, error)
                advance(len(alike))

    def _refuse_hopeless(self, agents: Int64s, first: int, last: int) -> None:
        """Raise now if the largest cone of a sample is further out than the forecast could err."""
        meter, fits = self.meter, first - 1
        forecast = Forecast(self._model, meter)
        sample = agents[:: -1 - len(agents) // _SAMPLE].copy()  # from the highest degree down
        done: Steps = {}
        for round in range(first, last + 1):
            groups = groups_of(self.classifier, sample, round, meter.left / 1000, meter)
            agent = max(groups).agents[0] if groups else int(sample[0])
            meter.allow(meter.left)
            try:
                steps = forecast.steps(self.classifier.place(agent, round).cone, done)
                if work_of(steps) > _HOPELESS * meter.work:
                    raise OutOfBudget(work_of(steps))
            except OutOfBudget as refusal:
                fit = f"for that agent are forecast to fit up to round {fits}"
                raise self._too_large(agent, round, _cause(refusal), fit) from None
            done |= steps
            if fits == round - 1 and work_of(done) < meter.left and bytes_of(steps) < meter.memory:
                fits = round

    def _too_large(self, agent: int, round: int, cause: str, fit: str = "") -> topo.TooLarge:
        [label] = self._graph.labels_at([agent])
        return topo.TooLarge(
            f"the light cone of agent {label!r} in round {round} {cause}; "
            f"exact values {fit or f'fit up to round {round - 1}'}"
        )


def _cause(refusal: OutOfBudget) -> str:
    if isinstance(refusal, UndecidedTie):
        return f"has no exact value: {UNDECIDED}"
    if refusal.need == math.inf:
        return "is too large to hold"
    return "needs more work than the budget allows"
