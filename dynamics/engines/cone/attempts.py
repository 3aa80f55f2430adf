"""Tries at solving cones, dealt into independent jobs.

Each job works on its own draft of the store, and the drafts are merged in a fixed order. So what a
job finds and what it is charged depend on no other job of its batch, nor on the number of cores.
"""

import math
import sys
import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.cone.meter import STORE_SHARE, Cramped, JobMeter
from dynamics.engines.cone.players import UndecidedTie, players_of
from dynamics.engines.cone.shapes import Cone, LogError, Marginal, Message
from dynamics.engines.cone.solver import Solver
from dynamics.engines.cone.store import Changes, Store
from dynamics.jobs.batches import Jobs
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from topo.runtime.arrays import Floats

_MOST_JOBS = 16  # in a batch. The number is fixed, so that cores change no result.
_LEAST_WORK = 1e6  # needed by a job; smaller ones would only wait for the interpreter's lock
_MOST_WORK = 4e8  # allowed to a job of several cones, which a break would lose
_LARGE = 1.5e7  # cones that need this much take turns, each with all the cores and all the memory
_WAITING_SHARE = 0.1  # of the memory, for the new tables of the jobs that have had their turn

_SOLVED, _REFUSED, _UNDECIDED, _CRAMPED = range(4)


class Attempt(NamedTuple):
    """A cone, the work that it is known to need, and the most that it may take."""

    cone: Cone
    need: float
    allowance: float


class _Outcome(NamedTuple):
    """A job's changes to the store, and a row for each of its attempts.

    A row says how the attempt ended and what it spent; then the log error and its doubt, or else
    the work that is needed.
    """

    rows: Floats
    changes: Changes


@dataclass(frozen=True)
class _Job:
    """Attempts in turn, which share their tables.

    Attributes:
        part: The job's part of the memory, if others run beside it.
        kept: The part that its new tables may take when it ends, until the others have ended.
    """

    attempts: list[Attempt]
    model: Model
    state: int | None
    store: Store
    memory: float
    part: float
    kept: float

    def run(self, stop: threading.Event) -> _Outcome:
        budget = Budget(sys.float_info.max, self.memory)  # the allowances are the limits
        meter, rows = JobMeter(budget, Store(self.store), self.part, stop), []
        solver = Solver(players_of(self.model), meter)
        for cone, _, allowance in self.attempts:
            meter.allow(allowance)
            try:
                end, figures = _SOLVED, tuple(solver.error(cone, self.state))
            except OutOfBudget as refusal:
                end = _UNDECIDED if isinstance(refusal, UndecidedTie) else _REFUSED
                figures = refusal.need, 0.0
            except Cramped:
                end, figures = _CRAMPED, (0.0, 0.0)
            rows.append((end, meter.owed, *figures))
        meter.store.shrink_added(self.kept * self.memory)
        return _Outcome(np.array(rows), meter.store.changes())


class Attempts:
    """Makes one call's attempts, and charges them to its meter, which holds the store.

    Attributes:
        spent: The work that has gone into each cone.
    """

    def __init__(self, solver: Solver, meter: JobMeter, state: int | None, jobs: Jobs) -> None:
        self._solver, self._meter, self._state, self._jobs = solver, meter, state, jobs
        self.spent: dict[Cone, float] = defaultdict(float)

    def make(self, attempts: list[Attempt]) -> dict[Cone, LogError | OutOfBudget]:
        """Return how the first attempt ended, and any others that can go with it."""
        if not attempts:
            return {}
        lists, meter = self._dealt(attempts), self._meter
        alone = len(lists) == 1 or max(attempt.need for attempt in attempts) >= _LARGE
        part = math.inf if alone else (1 - meter.store.bytes / meter.memory) / len(lists)
        kept = _WAITING_SHARE / len(lists) if alone and len(lists) > 1 else math.inf
        common = self._solver.players.model, self._state, meter.store, meter.memory, part, kept
        batch = [_Job(some, *common) for some in lists]
        if len(batch) == 1:  # it stays here, where the tables are
            outcomes = [self._jobs.stage(partial(batch[0].run, threading.Event()))]
        else:
            outcomes = self._jobs.run(batch, one_at_a_time=alone)
        ends: dict[Cone, LogError | OutOfBudget] = {}
        cramped = []
        for some, (rows, changes) in zip(lists, outcomes, strict=True):
            meter.store.merge(changes)
            for attempt, (end, work, figure, doubt) in zip(some, rows.tolist(), strict=True):
                meter.spent += work
                self.spent[attempt.cone] += work
                if end == _CRAMPED:
                    cramped.append(attempt._replace(allowance=attempt.allowance - work))
                elif end == _SOLVED:
                    ends[attempt.cone] = LogError(figure, doubt)
                else:
                    ends[attempt.cone] = (OutOfBudget if end == _REFUSED else UndecidedTie)(figure)
        meter.store.shrink(STORE_SHARE * meter.memory)
        for attempt in cramped:
            ends |= self.make([attempt])
        return ends

    def _dealt(self, attempts: list[Attempt]) -> list[list[Attempt]]:
        """Deal the attempts evenly into jobs. Those that would make a job long are left out."""
        count = min(int(sum(attempt.need for attempt in attempts) / _LEAST_WORK), _MOST_JOBS)
        sharing = self._sharing(attempts) if min(count, len(attempts)) > 1 else [attempts]
        lists: list[list[Attempt]] = [[] for _ in range(max(count, 1))]
        needs, allowances = np.zeros((2, len(lists)))
        for together in sharing:
            k = int(needs.argmin())
            for attempt in together:
                if lists[k] and allowances[k] + attempt.allowance > _MOST_WORK:
                    break
                lists[k].append(attempt)
                needs[k] += attempt.need
                allowances[k] += attempt.allowance
        return [lists[k] for k in np.argsort(-needs, kind="stable").tolist() if lists[k]]

    def _sharing(self, attempts: list[Attempt]) -> list[list[Attempt]]:
        """Keep together the attempts that lack a common table, so that it is made only once."""
        first: dict[Message | Cone, int] = {}
        links = set()
        for k, attempt in enumerate(attempts):
            for factor in self._solver.unpaid(attempt.cone):
                if isinstance(factor, Message | Marginal):  # a cone's marginals share its strategy
                    common = factor.cone if isinstance(factor, Marginal) else factor
                    if (other := first.setdefault(common, k)) != k:
                        links.add((other, k))
        ends = np.array(sorted(links), np.int64).reshape(-1, 2).T
        parts = topo.component_numbers(topo.Graph.from_edges(len(attempts), *ends, mutual=True))
        together = defaultdict(list)
        for part, attempt in zip(parts.tolist(), attempts, strict=True):
            together[part].append(attempt)
        return list(together.values())
