"""The steps of a plan, and the one loop that runs them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.protocol import Engine
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.solver.ledger import Ledger


class Step(NamedTuple):
    """An engine, and the query that it is given, which holds its share of the budget."""

    engine: Engine
    query: Query

    def obstacle(self) -> str | None:
        """Say why the step is passed over, or return `None`."""
        if self.engine.gives == "estimated" and not self.query.may_estimate:
            return "estimates were turned off"
        return self.engine.obstacle(self.query)

    def run(self, known: Curves) -> Curves | str:
        """Return what the engine finds, or why it refuses. A resumed call does not ask it again."""

        def attempt() -> Curves | str:
            try:
                return self.engine.run(self.query, known)
            except topo.TooLarge as refusal:
                return str(refusal)

        query = self.query
        asked = f"rounds {query.rounds}, state {query.state}, work {query.budget.work:.6g}"
        return query.remembered(attempt, f"{self.engine.name}, {asked}")


class WithWorkLeft(Engine):
    """Another engine, which gets what earlier steps left of the budget, if that is most of it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.name, self.gives = engine, engine.name, engine.gives

    def obstacle(self, query: Query) -> str | None:
        return self._engine.obstacle(query)

    def run(self, query: Query, known: Curves) -> Curves:
        left = query.budget.work - known.work
        return (
            self._engine.run(query.allowed(left), known) if left > known.work else Curves.nothing()
        )


class Outcome(NamedTuple):
    """What the steps found, and how far that is exact for the agents asked about.

    Attributes:
        curves: The figures of every vertex of the scope, or of those agents at least.
        exact: Whether the rounds asked for, or the limit, are all exact.
        exact_rounds: How many of the first rounds are.
    """

    curves: Curves
    exact: bool
    exact_rounds: int


def run_steps(query: Query, steps: Iterable[Step], events: Step | None = None) -> Outcome:
    """Run the steps in turn, until nothing is left open. Later steps are then never planned.

    The step for `events` follows in any case.
    """
    ledger, refusal, passed_over = Ledger(query), None, []
    for step in steps:
        if reason := step.obstacle():
            if step.engine.gives == "estimated" and query.may_estimate:
                passed_over.append(f"No estimate was made by {step.engine.name}: {reason}.")
            continue
        if isinstance(found := step.run(ledger.known()), str):
            refusal = refusal or found
            continue
        if ledger.is_empty and _settles(query, found) and not (events and found.events is None):
            return Outcome(found, True, len(found.errors))
        ledger.record(found)
        if ledger.has_nothing_open():
            break
    if refusal and not ledger.answers_exactly():
        raise topo.TooLarge(refusal)
    if events and isinstance(found := events.run(ledger.known()), Curves):
        ledger.record(found)
    curves = ledger.known()
    if ledger.has_bounded_answer():
        curves = replace(curves, notes=(*curves.notes, *dict.fromkeys(passed_over)))
    return Outcome(curves, ledger.answers_exactly(), ledger.exact_rounds())


def _settles(query: Query, found: Curves) -> bool:
    """Whether one result answers everything exactly, which spares copying it into the ledger."""
    has_everyone = found.vertices is None or np.array_equal(found.vertices, query.agents)
    reaches = found.settled or len(found.errors) == query.rounds
    return has_everyone and reaches and not found.errors.kind.any()
