"""The cost of a call, forecast without running it."""

from __future__ import annotations

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.engines.cone.classing import Classes, Classifier
from dynamics.engines.cone.forecast import Forecast, Steps, bytes_of, work_of
from dynamics.engines.cone.grouping import by_degree, groups_of
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.shapes import Cone
from dynamics.engines.cone.shares import COMPLETING_SHARE, fair_share, widened
from dynamics.engines.cone.store import Store
from dynamics.engines.protocol import RoundPlan
from dynamics.model import Model
from dynamics.query.budget import GIB, Budget, OutOfBudget

if TYPE_CHECKING:
    import pandas

_TRIALS_SHARE = 0.01  # of the work


@dataclass(frozen=True, repr=False)
class ConePlan:
    """A forecast from round 3 to the first in which no agent fits. Earlier rounds are free.

    The classes of cones are exact. The sizes of tables come from a model, so the costs are
    orders of magnitude: the engine itself goes by the sizes that it finds.
    """

    agents: int
    rounds: int
    budget: Budget
    by_round: tuple[RoundPlan, ...]

    @property
    def complete(self) -> bool:
        """Whether every agent is forecast to fit in every round."""
        return all(row.agents == self.agents for row in self.by_round)

    @property
    def work(self) -> float:
        """The work for every agent and round, which is infinite if they do not all fit."""
        return sum(row.work for row in self.by_round) if self.complete else math.inf

    @property
    def memory(self) -> float:
        """The most bytes that one of the cones that fit will hold."""
        return max((row.memory for row in self.by_round), default=0.0)

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each round."""
        import pandas

        return pandas.DataFrame(list(self.by_round), columns=list(RoundPlan._fields))

    def __repr__(self) -> str:
        lines = [
            f"Light cones of {self.agents:,} agent{'s' * (self.agents != 1)}, forecast within "
            f"work {self.budget.work:.2g} and {self.budget.memory / GIB:.2g} GiB",
            f"{'round':>5} {'agents that fit':>16} {'cones':>9} {'work':>9} {'MiB':>7}",
        ]
        lines += [
            f"{row.round:>5} {row.agents:>16,} {row.cones:>9,} {row.work:>9.0e} "
            f"{math.ceil(row.memory / 2**20):>7,}"
            for row in self.by_round
        ]
        return "\n".join(lines)


def plan(
    graph: topo.Graph,
    agents: ArrayLike,
    model: Model,
    rounds: int,
    budget: Budget,
    *,
    quick: bool = False,
) -> ConePlan:
    """Class the agents' cones and order their joins, and forecast what `errors` would spend.

    A `quick` plan is only good for whether everything fits. It stops at the first cone that does
    not, and it makes no trials, so its work may be far too high.
    """
    waiting = by_degree(graph, agents)
    asked, budget, rows = len(waiting), widened(budget, len(waiting)), []
    meter = JobMeter(budget, Store())
    classifier = Classifier(graph, model.assignment, Classes(), meter)
    forecast = Forecast(model, meter, 1 if quick else _TRIALS_SHARE * budget.work)
    done: Steps = {}
    for round in range(3, rounds + 1):
        before, fit, cones, memory = meter.spent, [], 0, 0.0
        groups = sorted(groups_of(classifier, waiting, round, meter.left / 4, meter), reverse=quick)
        served: dict[Cone, list[int]] = defaultdict(list)
        costs: dict[Cone, float] = {}
        for _, alike in groups:
            meter.allow(fair_share(meter, len(alike), len(waiting)))
            cost = math.inf
            with suppress(OutOfBudget):
                cone = classifier.place(alike[0], round).cone
                cost = costs[cone] = costs.get(cone) or work_of(forecast.steps(cone, done))
                served[cone] += alike
            if quick and cost > meter.left:
                break
        completes = round == rounds and _completes(served, asked, forecast, done, meter)
        for cone in sorted(served, key=costs.__getitem__):
            steps = forecast.steps(cone, done)
            work, size = work_of(steps), bytes_of(steps)
            share = math.inf if completes else fair_share(meter, len(served[cone]), asked)
            if work <= min(meter.left, share) and size <= budget.memory:
                meter.spent += work
                done |= steps
                fit += served[cone]
                cones, memory = cones + 1, max(memory, size)
        rows.append(RoundPlan(round, len(fit), cones, meter.spent - before, memory))
        if not fit or (quick and len(fit) < asked):
            break
        waiting = waiting[np.isin(waiting, fit)]
    return ConePlan(asked, rounds, budget, tuple(rows))


def _completes(
    served: dict[Cone, list[int]], asked: int, forecast: Forecast, done: Steps, meter: JobMeter
) -> bool:
    """Whether the last round's shares would be lifted, since that makes the whole answer exact."""
    if sum(map(len, served.values())) < asked:
        return False
    steps = {key: step for cone in served for key, step in forecast.steps(cone, done).items()}
    return work_of(steps) <= COMPLETING_SHARE * meter.left
