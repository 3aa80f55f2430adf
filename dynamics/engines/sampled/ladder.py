"""Runs with ever larger populations, until the bars are narrow enough or the budget ends."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynamics.engines.sampled import figures as columns
from dynamics.engines.sampled.bars import Record
from dynamics.engines.sampled.figures import MEAN, Figures
from dynamics.engines.sampled.game import Game
from dynamics.engines.sampled.goals import Goal
from dynamics.engines.sampled.runs import Run, expected_work
from dynamics.query.budget import Budget, Meter, OutOfBudget
from dynamics.query.query import Query
from topo.runtime import generator, task
from topo.runtime.arrays import Int64s

# Half of the runs take a near tie for an exact one four times as readily as the others. The first
# kind tends to err low where ties are common, and the second high.
READINESS = (0.5, 2.0)
RUNS = (4, 4, 2)  # at each of the three largest sizes
_TRIAL_SHARE = 0.1  # of the work, before a limit is given up
STEP, _LEAST_STEP = 4, 1.8  # from one size to the next
_LEEWAY = 1.25  # a run may take this many times its share of the work that is left


class _Outcome(NamedTuple):
    """A run's record, or `None` if it did not fit; and the work and the bytes that it took."""

    record: Record | None
    work: float
    held: int


@dataclass(frozen=True)
class _RunJob:
    """One run, with a seed and a budget of its own."""

    query: Query
    game: Game
    agents: Int64s
    rounds: int
    size: int
    readiness: float
    seed: int
    budget: Budget

    def run(self, stop: threading.Event) -> _Outcome:
        meter = Meter(self.budget)
        try:
            run = Run(self.game, self.size, self.readiness, generator(self.seed), meter)
            while run.rounds < self.rounds:
                run.learn_round()
            run.score()
        except OutOfBudget:
            return _Outcome(None, meter.spent, 0)
        return _Outcome(columns.record_of(run, self.query, self.agents), meter.spent, run.held)


class Ladder:
    """The runs made so far.

    Args:
        query: The question.
        game: Its game.
        agents: The vertices of the game that are asked about.
        rounds: The rounds to play. For a limit they are raised as long as the errors still fall.
        meter: Counts the work and the memory.

    Attributes:
        sizes: The sizes of population, in increasing order.
        figures: The best figures so far, if there are any.
        vectors: The size of the largest population behind them.
    """

    def __init__(self, query: Query, game: Game, agents: Int64s, rounds: int, meter: Meter) -> None:
        self._query, self._game, self._agents, self._rounds = query, game, agents, rounds
        self._meter, self._rng = meter, generator(query.rng)
        self._records: dict[int, list[Record]] = {}
        self._work = self._bytes = 0.0  # of one run of the largest size
        self.sizes: list[int] = []
        self.figures: Figures | None = None
        self.vectors = 0

    def climb(self, first: int, goal: Goal) -> None:
        """Start from populations of this size, and go on until the goal is met."""
        self.sizes = [first * STEP**k for k in range(len(RUNS))]
        with suppress(OutOfBudget), task("Estimating", self._meter.left) as advance:
            while True:
                self._make_missing_runs(advance)
                latest = [each for size in self.sizes[-len(RUNS) :] for each in self._records[size]]
                found = columns.by_round(latest, goal.floors, ties=self._query.model.atomic)
                limit = self._query.rounds is None
                self.figures = columns.with_limit(found, agree=self._agree()) if limit else found
                self.vectors = self.sizes[-1]
                if goal.excess(self.figures) <= 1 or (limit and self._is_hopeless(self.figures)):
                    return
                if not (limit and self._lengthen(found)):
                    self.sizes.append(self._next_size())

    def _is_hopeless(self, limit: Figures) -> bool:
        """Whether the last round is still known to no digit, after a fair trial."""
        tried = self._meter.spent > _TRIAL_SHARE * self._meter.work
        return tried and bool(limit.half_width[-2, MEAN] > max(limit.value[-2, MEAN], 1e-3))

    def _agree(self) -> bool:
        """Whether all agents share one limit action, by Theorem 1."""
        return self._query.scope.strongly_connected and not self._query.model.atomic

    def _make_missing_runs(self, advance: Callable[[float], None]) -> None:
        """Bring the three largest sizes up to their numbers of runs, as one batch of jobs."""
        meter, game, rounds = self._meter, self._game, self._rounds
        missing = [
            (size, READINESS[k % 2])
            for size, runs in zip(self.sizes[-len(RUNS) :], RUNS, strict=True)
            for k in range(len(self._records.setdefault(size, [])), runs)
        ]
        meter.expect(1)
        costs = np.array([expected_work(game, size, rounds) for size, _ in missing])
        budgets = [Budget(work, meter.memory) for work in _LEEWAY * meter.left * costs / sum(costs)]
        seeds = self._rng.integers(2**63, size=len(missing)).tolist()
        batch = [
            _RunJob(self._query, game, self._agents, rounds, size, readiness, seed, budget)
            for (size, readiness), seed, budget in zip(missing, seeds, budgets, strict=True)
        ]
        outcomes = self._query.jobs.run(batch, lambda _, run: advance(run.work), one_at_a_time=True)
        meter.spent += sum(outcome.work for outcome in outcomes)
        for (size, _), (record, work, held) in zip(missing, outcomes, strict=True):
            if record is None:
                raise OutOfBudget
            self._records[size].append(record)
            if size == self.sizes[-1]:
                self._work, self._bytes = work, held

    def _lengthen(self, found: Figures) -> bool:
        """Start again with more rounds, if those not played make up much of the limit's bar."""
        rounds = min(self._rounds * 3 // 2, int(self._game.horizons.max()))
        to_come = columns.still_to_come(found)[MEAN]
        matters = to_come > min(found.half_width[-1, MEAN], 0.1 * found.value[-1, MEAN])
        cost = 4 * self._work * (rounds / self._rounds) ** 2
        if rounds == self._rounds or not matters or cost > self._meter.left / 4:
            return False
        self._rounds, self._records = rounds, {}
        return True

    def _next_size(self) -> int:
        """Choose the step from which a whole number of equal ones use up the budget."""
        steps = np.geomspace(_LEAST_STEP, STEP, 24)
        work, growth = np.zeros(len(steps)), np.ones(len(steps))
        best, reach = 0.0, 0.0
        while True:
            work += self._work * growth * (RUNS[-1] * steps + RUNS[-2] - RUNS[-1])
            growth *= steps
            fits = (work <= self._meter.left) & (self._bytes * growth <= 0.8 * self._meter.memory)
            if not fits.any():
                break
            if growth[fits][-1] > reach:
                best, reach = steps[fits][-1], growth[fits][-1]
        if not best:
            raise OutOfBudget
        return int(self.sizes[-1] * best)
