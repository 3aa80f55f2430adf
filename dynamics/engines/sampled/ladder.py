"""Runs with ever larger populations, until the bars are narrow enough or the budget ends."""

from contextlib import suppress

import numpy as np

from dynamics.engines.sampled import figures as columns
from dynamics.engines.sampled.bars import Record
from dynamics.engines.sampled.figures import MEAN, Figures
from dynamics.engines.sampled.game import Game
from dynamics.engines.sampled.goals import Goal
from dynamics.engines.sampled.runs import Run
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from topo.runtime import generator, task
from topo.runtime.arrays import Int64s

# Half of the runs take a near tie for an exact one four times as readily as the others. The first
# kind tends to err low where ties are common, and the second high.
READINESS = (0.5, 2.0)
RUNS = (4, 4, 2)  # at each of the three largest sizes
_TRIAL_SHARE = 0.1  # of the work, before a limit is given up
STEP, _LEAST_STEP = 4, 1.8  # from one size to the next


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
                for size, runs in zip(self.sizes[-len(RUNS) :], RUNS, strict=True):
                    while len(records := self._records.setdefault(size, [])) < runs:
                        before = self._meter.spent
                        records.append(self._run(size, READINESS[len(records) % 2]))
                        advance(self._meter.spent - before)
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

    def _run(self, size: int, readiness: float) -> Record:
        before = self._meter.spent
        run = Run(self._game, size, readiness, self._rng, self._meter)
        while run.rounds < self._rounds:
            run.learn_round()
        run.score()
        if size == self.sizes[-1]:
            self._work, self._bytes = self._meter.spent - before, run.held
        return columns.record_of(run, self._query, self._agents)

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
