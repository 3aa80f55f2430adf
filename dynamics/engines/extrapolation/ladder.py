"""Runs with ever larger populations, until the bars are narrow enough or the budget ends."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from dynamics.engines.extrapolation import figures as columns
from dynamics.engines.extrapolation.bars import Record
from dynamics.engines.extrapolation.figures import MEAN, Figures
from dynamics.engines.extrapolation.goals import Goal
from dynamics.query.budget import Budget, Meter, OutOfBudget
from dynamics.query.query import Query
from topo.runtime import generator, task

RUNS = (4, 4, 2)  # at each of the three largest sizes
_STEP, _LEAST_STEP = 4, 1.8  # from one size to the next
LADDER_RUNS = sum(runs * _STEP**k for k, runs in enumerate(RUNS))  # in units of the smallest
_TRIAL_SHARE = 0.1  # of the work, before a limit is given up
_LEEWAY = 1.25  # a run may take this many times its share of the work that is left


class Sampler(Protocol):
    """Makes runs of two variants, 0 and 1, whose agents fall short of Bayesians in different ways.

    Attributes:
        fewest: The vectors in its smallest population.
        prepared: The work that went into preparing it.
        uses_all_cores: Whether one run does. Otherwise runs are made side by side.
    """

    fewest: int
    prepared: float
    uses_all_cores: bool

    def work(self, vectors: int, rounds: int) -> float:
        """Foresee the work of a run."""

    def run(
        self, vectors: int, rounds: int, variant: int, rng: np.random.Generator, meter: Meter
    ) -> Record:
        """Make a run, or raise `OutOfBudget`."""


def first_work(sampler: Sampler, rounds: int) -> float:
    """Foresee the work of the fewest runs that give a bar."""
    sizes = zip(RUNS, _first_sizes(sampler), strict=True)
    return sum(runs * sampler.work(size, rounds) for runs, size in sizes)


def _first_sizes(sampler: Sampler) -> list[int]:
    return [sampler.fewest * _STEP**k for k in range(len(RUNS))]


class _StoppableMeter(Meter):
    def __init__(self, budget: Budget, stop: threading.Event) -> None:
        super().__init__(budget)
        self._stop = stop

    def expect(self, work: float) -> None:
        super().expect(np.inf if self._stop.is_set() else work)


class _RunJob(NamedTuple):
    """One run, with a seed and a budget of its own."""

    sampler: Sampler
    rounds: int
    size: int
    variant: int
    seed: int
    budget: Budget

    def run(self, stop: threading.Event) -> tuple[Record | None, float]:
        """Return the record, if the run fits, and the work that it took."""
        meter, rng, record = _StoppableMeter(self.budget, stop), generator(self.seed), None
        with suppress(OutOfBudget):
            record = self.sampler.run(self.size, self.rounds, self.variant, rng, meter)
        return record, meter.spent


class Ladder:
    """The runs made so far.

    Args:
        query: The question.
        sampler: What makes the runs.
        rounds: The rounds to play. For a limit they are raised as long as the errors still fall.
        most_rounds: How far they can be raised.
        meter: Counts the work and the memory.

    Attributes:
        figures: The best figures so far, if there are any.
        vectors: The size of the largest population behind them.
    """

    def __init__(
        self, query: Query, sampler: Sampler, rounds: int, most_rounds: int, meter: Meter
    ) -> None:
        self._query, self._sampler, self._meter = query, sampler, meter
        self._rounds, self._most_rounds, self._rng = rounds, most_rounds, generator(query.rng)
        self._sizes = _first_sizes(sampler)  # the three in use, in increasing order
        self._records: dict[int, list[Record]] = {}
        self._work = 0.0  # of one run of the largest size
        self.figures: Figures | None = None
        self.vectors = 0

    def climb(self, goal: Goal) -> None:
        """Go on until the goal is met."""
        with suppress(OutOfBudget), task("Estimating", self._meter.left) as advance:
            while True:
                self._make_missing_runs(advance)
                latest = [each for size in self._sizes for each in self._records[size]]
                found = columns.by_round(latest, goal.floors, ties=self._query.model.atomic)
                limit = self._query.rounds is None
                self.figures = columns.with_limit(found, agree=self._agree()) if limit else found
                self.vectors = self._sizes[-1]
                if goal.excess(self.figures) <= 1 or (limit and self._is_hopeless(self.figures)):
                    return
                if not (limit and self._lengthen(found)):
                    self._sizes = [*self._sizes[1:], self._next_size()]

    def _is_hopeless(self, limit: Figures) -> bool:
        """Whether the last round is still known to no digit, after a fair trial."""
        tried = self._meter.spent > _TRIAL_SHARE * self._meter.work
        return tried and bool(limit.half_width[-2, MEAN] > max(2 * limit.value[-2, MEAN], 1e-3))

    def _agree(self) -> bool:
        """Whether all agents share one limit action, by Theorem 1."""
        return self._query.scope.strongly_connected and not self._query.model.atomic

    def _make_missing_runs(self, advance: Callable[[float], None]) -> None:
        """Bring the three sizes up to their numbers of runs, in one batch, the largest first."""
        meter, sampler = self._meter, self._sampler
        missing = [
            (size, k % 2)
            for size, runs in zip(self._sizes, RUNS, strict=True)
            for k in range(len(self._records.setdefault(size, [])), runs)
        ][::-1]
        meter.expect(1)
        costs = np.array([sampler.work(size, self._rounds) for size, _ in missing])
        seeds, batch = self._rng.integers(2**63, size=len(missing)).tolist(), []
        for (size, variant), seed, share in zip(missing, seeds, costs / sum(costs), strict=True):
            memory = meter.memory * (1 if sampler.uses_all_cores else share)
            budget = Budget(_LEEWAY * meter.left * share, memory)
            batch.append(_RunJob(sampler, self._rounds, size, variant, seed, budget))
        outcomes = self._query.jobs.run(
            batch, lambda _, outcome: advance(outcome[1]), one_at_a_time=sampler.uses_all_cores
        )
        meter.spent += sum(work for _, work in outcomes)
        self._work = sum(work for _, work in outcomes[: RUNS[-1]]) / RUNS[-1]
        for (size, _), (record, _) in zip(missing, outcomes, strict=True):
            if record is None:
                raise OutOfBudget
            self._records[size].append(record)

    def _lengthen(self, found: Figures) -> bool:
        """Start again with more rounds, if those not played make up much of the limit's bar."""
        rounds, work = min(self._rounds * 3 // 2, self._most_rounds), self._sampler.work
        to_come = columns.still_to_come(found)[MEAN]
        value, width = found.value[-1, MEAN], found.half_width[-1, MEAN]
        # Where the bar is still very wide, that fall is mostly noise.
        matters = to_come > (min(width, 0.1 * value) if width < value / 4 else 2 * width)
        cost = 4 * self._work * work(self.vectors, rounds) / work(self.vectors, self._rounds)
        if rounds == self._rounds or not matters or cost > self._meter.left / 4:
            return False
        self._rounds, self._records = rounds, {}
        return True

    def _next_size(self) -> int:
        """Choose the step from which a whole number of equal ones use up the budget."""
        steps = np.geomspace(_LEAST_STEP, _STEP, 24)
        work, growth = np.zeros(len(steps)), np.ones(len(steps))
        batch = RUNS[-1] * steps + RUNS[-2] - RUNS[-1]  # in runs of the size before
        held = max(record.held for record in self._records[self.vectors])
        held_at_once = held * (steps if self._sampler.uses_all_cores else batch)
        best, reach = 0.0, 0.0
        while True:
            work += self._work * growth * batch
            fits = (work <= self._meter.left) & (held_at_once * growth <= 0.8 * self._meter.memory)
            growth *= steps
            if not fits.any():
                break
            if growth[fits][-1] > reach:
                best, reach = steps[fits][-1], growth[fits][-1]
        if not best:
            raise OutOfBudget
        return int(self.vectors * best)
