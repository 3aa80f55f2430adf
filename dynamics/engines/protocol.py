"""What every engine offers the planner."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dynamics.query.query import Query
from dynamics.results.curves import Curves
from topo.runtime.arrays import Array, Floats


class RoundPlan(NamedTuple):
    """One round: how many agents fit, and the distinct cones, work and bytes that serve them."""

    round: int
    agents: int
    cones: int
    work: float
    memory: float


class Forecast(Protocol):
    """What an engine expects to spend on a query. Most engines give a plain `Cost`."""

    @property
    def work(self) -> float: ...
    @property
    def memory(self) -> float: ...
    @property
    def complete(self) -> bool: ...
    @property
    def by_round(self) -> tuple[RoundPlan, ...]: ...


class Cost(NamedTuple):
    """Work and bytes, and whether they are expected to buy an exact answer to the whole query."""

    work: float = 0.0
    memory: float = 0.0
    complete: bool = False
    by_round: tuple[RoundPlan, ...] = ()


class Replay(NamedTuple):
    """A_u(t) and Y_u(t) by run, round and agent, and whether every later round repeats the last."""

    actions: NDArray[np.int8]
    y: Floats
    settled: bool = False


class Engine(ABC):
    """One way to answer a `Query`, within that query's budget.

    Attributes:
        name: What plans call it.
        gives: The best kind of probability that it returns.
    """

    name: str
    gives = "exact"

    def obstacle(self, query: Query) -> str | None:
        """Say why no budget would let the engine serve this query, or return `None`.

        By default an engine serves the paper's model alone.
        """
        if not query.model.standard:
            return "it needs one signal for all agents, an even prior, and no coins or trembles"
        return None if query.state is None else "it gives no probabilities for one state"

    def forecast(self, query: Query) -> Forecast:
        """Foresee the cost of `run`, without solving anything. By default it is negligible."""
        return Cost()

    @abstractmethod
    def run(self, query: Query, known: Curves) -> Curves:
        """Answer as much of the query as fits.

        Args:
            query: The question, with this engine's share of the budget.
            known: What earlier engines found, for every vertex of the scope. It is only read.

        Raises:
            topo.TooLarge: The query must be refused, unless a later engine answers it.
        """

    def replay(self, query: Query, signals: Array) -> Replay:
        """Play a run from each row of private signals, for as many of the rounds as fit."""
        raise NotImplementedError(f"{self.name} plays no single runs")
