"""Spending a budget on given rounds: earlier rounds first, and within a round the cheaper cones."""

import math
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.engines import whole
from dynamics.engines.cone.attempts import Attempt, Attempts
from dynamics.engines.cone.cache import ConeCache, Parts
from dynamics.engines.cone.forecast import Forecast, Steps, bytes_of, work_of
from dynamics.engines.cone.grouping import Group, by_degree, groups_of
from dynamics.engines.cone.players import UndecidedTie
from dynamics.engines.cone.shapes import Cone, LogError
from dynamics.engines.cone.shares import (
    COMPLETING_SHARE,
    FIRST_TRY,
    Experience,
    Queue,
    Share,
    fair_share,
    widened,
)
from dynamics.engines.cone.tables import MAX_ROUNDS
from dynamics.jobs.batches import Jobs
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import EXACT, EXACT_PRECISION
from topo.runtime import task
from topo.runtime.arrays import Floats, Int64s

_WORTH_A_FORECAST = 5e5  # the work spent, from which later rounds are checked before going on
_SAMPLE, _HOPELESS = 100, 1e3  # agents that are checked, and the budgets past which they refuse
_LARGEST_FIRST = 16  # cones of a round, where a single gap refuses the call
_PRECISE_AGENTS, _PRECISE_SHARE = 10, 0.25  # for a cone that floats cannot solve exactly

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
        schedule = Schedule(parts, model, state, cache.errors(model, state), Jobs())
        (schedule.solve_all if exact else schedule.solve_some)(waiting, rounds)
    logs, doubts = schedule.table(rounds)
    return np.where(doubts <= EXACT_PRECISION, logs, np.nan)


class Schedule:
    """Decides which cones one call tries, and keeps their errors.

    Attributes:
        logs: For each round that was reached, every vertex's log error, or NaN.
        undecided: Whether some cone was given up at a tie that cannot be decided.
    """

    def __init__(
        self,
        parts: Parts,
        model: Model,
        state: int | None,
        solved: dict[Cone, LogError],
        jobs: Jobs,
    ) -> None:
        self.classifier, solver, self.meter = parts
        self._model, self._state, self._graph = model, state, parts.classifier.graph
        self._attempts = Attempts(solver, self.meter, state, jobs)
        self._forecast = Forecast(model, self.meter)
        self._experience = Experience(
            self._forecast, self.meter, solver.unpaid, self._attempts.spent
        )
        self._solved, self._jobs = solved, jobs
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

    def error(self, agent: int, round: int, work: float) -> LogError:
        """Solve one cone with this much work, or raise `OutOfBudget`."""
        meter = self.meter
        meter.allow(work)
        cone = self.classifier.place(agent, round).cone
        if cone not in self._solved:
            classing = meter.owed
            if refusal := self._try([Attempt(cone, 0, meter.allowance - classing)]).get(cone):
                refusal.need += classing
                raise refusal
        return self._precise_error(agent, cone)

    def _try(self, attempts: list[Attempt]) -> dict[Cone, OutOfBudget]:
        """Make the first attempt and perhaps the others. Keep the errors, and return the rest."""
        refusals = {}
        for cone, end in self._attempts.make(attempts).items():
            if isinstance(end, LogError):
                self._solved[cone] = end
            else:
                refusals[cone] = end
                self.undecided |= isinstance(end, UndecidedTie)
        return refusals

    def _precise_error(self, agent: int, cone: Cone) -> LogError:
        """Return a solved cone's error. If floats leave a doubt, a small one is solved again."""
        error = self._solved[cone]
        if error.doubt <= EXACT_PRECISION or cone.agents > _PRECISE_AGENTS:
            return error
        if cone not in self._sharpened:
            precise, work = self._jobs.stage(lambda: self._in_more_digits(agent, cone.round))
            self.meter.spent += work
            self._sharpened[cone] = precise or error
        return self._sharpened[cone]

    def _in_more_digits(self, agent: int, round: int) -> tuple[LogError | None, float]:
        """Solve a cone as a whole graph, which can take more digits. Return the work as well."""
        meter = self.meter
        if meter.left < FIRST_TRY:
            return None, 0.0
        ball = topo.ball(topo.Graph(self._graph.indptr, self._graph.indices), agent, round - 1)
        budget = Budget(_PRECISE_SHARE * meter.left, meter.memory)
        found = whole.run(
            ball, self._model.restricted(np.array(ball.labels)), round, budget, self._state
        )
        if len(found.errors) < round or found.errors.kind[-1, ball.root_index] != EXACT:
            return None, found.work
        return LogError(float(found.errors.log[-1, ball.root_index])), found.work

    def record(self, agents: list[int], round: int, error: LogError) -> None:
        if round not in self.logs:
            self.logs[round] = np.full(self._graph.n, np.nan)
        self.logs[round][agents] = error.log
        if error.doubt > EXACT_PRECISION:
            self._doubts.setdefault(round, np.zeros(self._graph.n))[agents] = error.doubt

    def solve_some(self, agents: Int64s, rounds: int, largest: float = math.inf) -> None:
        """Solve the cones that fit their shares. An agent stops at its first gap.

        After round 3, no cone may need more work than `largest`.
        """
        meter, asked = self.meter, len(agents)

        def share(round: int, served: int, planned: float) -> float:
            fair = fair_share(meter, served, asked, planned)
            return min(fair, largest) if round > 3 else fair

        for round in range(3, min(rounds, MAX_ROUNDS) + 1):
            with task(f"Light cones, round {round}", len(agents)) as advance:
                groups = groups_of(self.classifier, agents, round, meter.left / 4, meter)
                queue = self._queue(groups, round, partial(share, round))
                while queue:
                    given_up = len(queue.left_out)
                    for alike, error in self._next_batch(queue):
                        self.record(alike, round, error)
                        advance(len(alike))
                    advance(sum(len(alike) for _, alike in queue.left_out[given_up:]))
            if round == rounds and len(agents) == asked and largest == math.inf:
                self._complete(queue.left_out, round)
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

    def _queue(self, groups: list[Group], round: int, share: Share) -> Queue:
        return Queue(groups, round, self.classifier, self.meter, share, self._experience)

    def _next_batch(self, queue: Queue) -> list[tuple[list[int], LogError]]:
        """Try the queue's cheapest cones, and return the agents and the error of each solved."""
        done = queue.settle(self._solved, self._try(queue.take(self._solved)))
        return [(alike, self._precise_error(alike[0], cone)) for cone, alike in done]

    def _complete(self, left_out: list[tuple[float, list[int]]], round: int) -> None:
        """Lift the shares if the last few cones, the hardest first, could make the answer exact."""
        meter, needed = self.meter, sum(need for need, _ in left_out)
        with suppress(OutOfBudget), task(f"Hardest cones, round {round}", len(left_out)) as advance:
            for need, alike in sorted(left_out, reverse=True):
                if needed > COMPLETING_SHARE * meter.left:
                    break
                needed -= need
                self.record(alike, round, self.error(alike[0], round, meter.left - needed))
                advance(1)

    def _all_of_round(self, agents: Int64s, round: int) -> None:
        """Solve the largest cones, which are the likeliest refusals, and then the rest."""
        meter = self.meter

        def accept(alike: list[int], error: LogError) -> None:
            if error.doubt > EXACT_PRECISION:
                raise self._too_large(alike[0], round, f"has no exact value: {IMPRECISE}")
            self.record(alike, round, error)
            advance(len(alike))

        with task(f"Light cones, round {round}", len(agents)) as advance:
            groups = sorted(groups_of(self.classifier, agents, round, meter.left, meter))
            if sum(len(group.agents) for group in groups) < len(agents):
                raise self._too_large(int(agents[-1]), round, self._cause(meter.work))
            for _, alike in reversed(groups[-_LARGEST_FIRST:]):
                try:
                    accept(alike, self.error(alike[0], round, meter.left))
                except OutOfBudget as refusal:
                    raise self._too_large(alike[0], round, self._cause(refusal.need)) from None
            rest = groups[:-_LARGEST_FIRST]
            queue = self._queue(rest, round, lambda served, planned: math.inf)
            while queue:
                for alike, error in self._next_batch(queue):
                    accept(alike, error)
                for need, alike in queue.left_out:
                    raise self._too_large(alike[0], round, self._cause(need))

    def _refuse_hopeless(self, agents: Int64s, first: int, last: int) -> None:
        """Raise now if the largest cone of a sample is further out than the forecast could err."""
        meter, fits = self.meter, first - 1
        sample = agents[:: -1 - len(agents) // _SAMPLE].copy()  # from the highest degree down
        done: Steps = {}
        for round in range(first, last + 1):
            groups = groups_of(self.classifier, sample, round, meter.left / 1000, meter)
            agent = max(groups).agents[0] if groups else int(sample[0])
            meter.allow(meter.left)
            try:
                steps = self._forecast.steps(self.classifier.place(agent, round).cone, done)
                if work_of(steps) > _HOPELESS * meter.work:
                    raise OutOfBudget(work_of(steps))
            except OutOfBudget as refusal:
                fit = f"for that agent are forecast to fit up to round {fits}"
                raise self._too_large(agent, round, self._cause(refusal.need), fit) from None
            done |= steps
            if fits == round - 1 and work_of(done) < meter.left and bytes_of(steps) < meter.memory:
                fits = round

    def _too_large(self, agent: int, round: int, cause: str, fit: str = "") -> topo.TooLarge:
        [label] = self._graph.labels_at([agent])
        return topo.TooLarge(
            f"the light cone of agent {label!r} in round {round} {cause}; "
            f"exact values {fit or f'fit up to round {round - 1}'}"
        )

    def _cause(self, need: float) -> str:
        if self.undecided:
            return f"has no exact value: {UNDECIDED}"
        if need == math.inf:
            return "is too large to hold"
        return "needs more work than the budget allows"
