"""What outlives a call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import topo
from dynamics.engines.cone.classing import Classes, Classifier
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.players import Players, players_of
from dynamics.engines.cone.shapes import Cone, LogError
from dynamics.engines.cone.solver import Solver
from dynamics.engines.cone.store import Store
from dynamics.model import Model
from dynamics.query.budget import Budget

KEPT_BYTES = 2**27


class Parts(NamedTuple):
    """The engine's parts for one call."""

    classifier: Classifier
    solver: Solver
    meter: JobMeter


class ConeCache:
    """Shares solved light cones between calls, such as those for the graphs of a sequence.

    It keeps every cone's class and error, for any signals and tie rules, and the most useful
    tables behind them. Work that the cache saves goes to other agents, so a call with a cache
    may be exact for more of them. Calls that share one take turns, and a copy starts empty.
    """

    def __init__(self) -> None:
        self._classes, self._store = Classes(), Store()
        self._errors: dict[tuple[Players, int | None], dict[Cone, LogError]] = {}
        self._lock = threading.Lock()
        self.uses = 0  # how many calls have opened it

    def errors(self, model: Model, state: int | None) -> dict[Cone, LogError]:
        """Return the errors that are known in this model, for the caller to add to."""
        return self._errors.setdefault((players_of(model), None if model.symmetric else state), {})

    @contextmanager
    def opened(self, graph: topo.Graph, model: Model, budget: Budget) -> Iterator[Parts]:
        """Yield the engine's parts for one call."""
        with self._lock:
            self.uses += 1
            meter = JobMeter(budget, self._store)
            try:
                classifier = Classifier(graph, model.assignment, self._classes, meter)
                yield Parts(classifier, Solver(players_of(model), meter), meter)
            finally:
                self._store.end_call(KEPT_BYTES)

    def __len__(self) -> int:
        """The number of errors known."""
        return sum(map(len, self._errors.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return ConeCache, ()

    def __repr__(self) -> str:
        return f"<ConeCache: {len(self):,} cones solved>"
