"""The result of `plan`: the steps that `solve` would run, with their forecasts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from dynamics.engines.protocol import Cost, Forecast, RoundPlan
from dynamics.query.budget import GIB, Budget
from dynamics.query.query import Query
from dynamics.solver.steps import Step
from topo.errors import plural

if TYPE_CHECKING:
    import pandas


class PlannedStep(NamedTuple):
    """One step of a `Plan`.

    Attributes:
        engine: The engine's name.
        gives: The best kind of probability that it returns.
        allowed: The most work that it may spend.
        forecast: Its `work` and `memory`, and whether it is expected to be `complete`. Light cones
            give a `ConePlan`. It is `None` if an earlier step is expected to answer everything.
    """

    engine: str
    gives: str
    allowed: float
    forecast: Forecast | None


@dataclass(frozen=True, repr=False)
class Plan:
    """The steps that `solve` runs in turn, until nothing is left open.

    Attributes:
        agents: How many agents are asked about.
        rounds: The last round, or `None` for the limit.
        budget: The budget of the call.
        steps: Each step, with its share of that budget and its forecast.
    """

    agents: int
    rounds: int | None
    budget: Budget
    steps: tuple[PlannedStep, ...]

    @staticmethod
    def of(query: Query, steps: Iterable[Step]) -> Plan:
        """Forecast the steps, as far as the first that is expected to answer everything."""
        planned, answered = [], False
        for step in steps:
            if not step.obstacle():
                engine = step.engine
                forecast = None if answered else engine.forecast(step.query)
                if forecast and step.query.rounds != query.rounds:  # it is asked for less
                    forecast = Cost(forecast.work, forecast.memory, False, forecast.by_round)
                planned.append(
                    PlannedStep(engine.name, engine.gives, step.query.budget.work, forecast)
                )
                answered = not forecast or forecast.complete
        return Plan(len(query.agents), query.rounds, query.budget, tuple(planned))

    @property
    def complete(self) -> bool:
        """Whether the answer is forecast to be exact for every agent."""
        expected = [step.forecast for step in self.steps if step.forecast]
        return bool(expected) and expected[-1].complete

    @property
    def work(self) -> float:
        """The work of that exact answer, which is infinite if it does not fit."""
        return sum(row["work"] for row in self._rows()) if self.complete else math.inf

    @property
    def memory(self) -> float:
        """The most bytes that a step will hold."""
        return max((row["memory"] for row in self._rows()), default=0.0)

    @property
    def by_round(self) -> tuple[RoundPlan, ...]:
        """The light cones' forecast for each round."""
        return tuple(row for step in self.steps if step.forecast for row in step.forecast.by_round)

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each step that is expected to cost work; for cones, each round."""
        import pandas

        return pandas.DataFrame(self._rows(), columns=[*RoundPlan._fields, "engine"])

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        for engine, _, allowed, forecast in self.steps:
            if forecast and forecast.by_round:
                rows += [{**row._asdict(), "engine": engine} for row in forecast.by_round]
            elif forecast and forecast.work:
                memory = min(forecast.memory, self.budget.memory)
                cost = {"work": min(forecast.work, allowed), "memory": memory, "engine": engine}
                rows.append({"round": self.rounds or "limit", "agents": self.agents, **cost})
        return rows

    def __repr__(self) -> str:
        when = f"to round {self.rounds}" if self.rounds else "in the limit"
        lines = [
            f"Plan for {plural(self.agents, 'agent')} {when}, within work "
            f"{self.budget.work:.2g} and {self.budget.memory / GIB:.2g} GiB"
        ]
        for number, step in enumerate(self.steps, 1):
            lines.append(f"{number}. {step.engine} ({step.gives}): {_outlook(step)}")
            lines += [
                f"     round {row.round}: {plural(row.agents, 'agent')} in "
                f"{plural(row.cones, 'cone')}, {_cost(row.work, row.memory)}"
                for row in (step.forecast.by_round if step.forecast else ())
            ]
        return "\n".join(lines)


def _outlook(step: PlannedStep) -> str:
    if (forecast := step.forecast) is None:
        return "only if something is left open"
    outcome = "answers everything" if forecast.complete else "answers what it can"
    if not forecast.work:
        return outcome
    known = not forecast.by_round and max(forecast.work, forecast.memory) < math.inf
    cost = f", {_cost(forecast.work, forecast.memory)}" if known else ""
    return f"{outcome} within work {step.allowed:.2g}{cost}"


def _cost(work: float, memory: float) -> str:
    return f"forecast {work:.1e} and {math.ceil(memory / 2**20):,} MiB"
