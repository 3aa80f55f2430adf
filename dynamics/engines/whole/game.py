"""What the two kinds of signal have in common: a game that is played a round at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.model import Model
from dynamics.query.budget import Budget, Meter, OutOfBudget
from dynamics.results.probability import Probabilities
from topo.runtime import task
from topo.runtime.arrays import Floats, Int32s, Int64s

MAX_AGENTS = 30  # where each has a bit in a 32-bit word: with two levels, or a non-atomic signal
METHOD = "whole graph"


class Game(ABC):
    """All runs of the process at once, as boxes of signal vectors that share a history.

    Attributes:
        state: If it is 0 or 1, the figures are conditional on that value of S.
        round: The last round finished.
        settled: Whether it is proved that no later round differs.
        idle: Whether the last round changed no action, so that playing on is of no use. Only a
            thinned game can be idle without being settled.
        meter: The work spent, and what is allowed.
    """

    def __init__(
        self, graph: topo.Graph, model: Model, budget: Budget, state: int | None = None
    ) -> None:
        self.graph, self.n, self.model, self.state = graph, graph.n, model, state
        self.meter = Meter(budget)
        self.round, self.settled, self.idle = 0, False, False

    @cached_property
    def watch(self) -> list[int]:
        """For each agent, the bit mask of those that it observes."""
        return [sum(1 << v for v in self.graph.row(u).tolist()) for u in range(self.n)]

    def play(self, rounds: int | None) -> Iterator[int]:
        """Yield the number of each round when it is done, for as long as the budget lasts."""
        with task("Solving the whole graph", rounds) as advance:
            while self.round != rounds and not self.idle:
                try:
                    self._play_round()
                except OutOfBudget:
                    return
                self.round += 1
                advance(1)
                yield self.round

    @abstractmethod
    def _play_round(self) -> None: ...

    @abstractmethod
    def rows(self) -> Probabilities:
        """Return, for each finished round, the n errors and then the three events."""

    @abstractmethod
    def origins(self) -> Int32s:
        """Return the box of the round before in which each box lies.

        Call this first of the methods below, which describe the boxes of the last round. The
        parts of one box are in the order of their actions, read as a binary number in which
        agent 0 has the lowest bit.

        Raises:
            OutOfBudget: The round's figures fitted, but its boxes do not.
        """

    @abstractmethod
    def log_masses(self) -> Floats:
        """Return the natural logs of the boxes' chances, given each state."""

    @abstractmethod
    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        """Return what u plays in these boxes."""

    @abstractmethod
    def cells(self, u: int) -> Int32s:
        """Number the boxes alike where u has seen the same and played the same."""

    @abstractmethod
    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        """Return the ends, (low, high], of u's signal: as z, or as level numbers if finite."""

    @abstractmethod
    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        """Return the log-likelihood ratio of those intervals."""
