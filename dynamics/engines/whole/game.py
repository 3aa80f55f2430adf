"""What the two kinds of signal have in common: a game that is played a round at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.query.budget import Budget, Meter, OutOfBudget
from dynamics.results.probability import Probabilities
from topo.runtime import kernel, task
from topo.runtime.arrays import Floats, Int64s

MAX_AGENTS = 30  # box numbers are 32-bit, and round 1 has 2**n boxes
MAX_BOXES = 2**31 - 2
METHOD = "whole graph"


class Game(ABC):
    """All runs of the process at once, as boxes of signal vectors that share a history.

    In round 1, box b holds the signals whose first actions are the bits of b.

    Attributes:
        round: The last round finished.
        settled: Whether it is proved that no later round differs.
        idle: Whether the last round changed no action, so that playing on is of no use.
        meter: The work spent, and what is allowed.
    """

    def __init__(self, graph: topo.Graph, budget: Budget) -> None:
        self.graph, self.n, self.budget, self.meter = graph, graph.n, budget, Meter(budget)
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

    def _afford(self, work: float, memory: float = 0) -> None:
        self.meter.expect(work)
        self.meter.reserve(memory)

    @abstractmethod
    def _play_round(self) -> None: ...

    @abstractmethod
    def rows(self) -> Probabilities:
        """Return, for each finished round, the n errors and then the three events."""

    @abstractmethod
    def origins(self) -> NDArray[Any]:
        """Return the box of the round before in which each box lies.

        Call this first of the methods below, which describe the boxes of the last round.

        Raises:
            OutOfBudget: The round's figures fitted, but its boxes do not.
        """

    @abstractmethod
    def log_masses(self) -> Floats:
        """Return the natural logs of the boxes' masses, by state."""

    @abstractmethod
    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        """Return what u plays in these boxes."""

    @abstractmethod
    def cells(self, u: int) -> NDArray[np.int32]:
        """Number the boxes alike where u has seen the same and played the same."""

    @abstractmethod
    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        """Return the ends, (low, high], of u's signal: as z, or as level numbers if finite."""

    @abstractmethod
    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        """Return the log-likelihood ratio of those intervals."""


@kernel
def log_sums(cell: NDArray[np.int32], logs: Floats, wanted: NDArray[np.bool_]) -> Floats:
    """Return the log masses, by state, of the wanted cells, from those of their boxes."""
    tops, sums = np.full((2, len(wanted)), -np.inf), np.zeros((2, len(wanted)))
    for box, c in enumerate(cell):
        if wanted[c]:
            for state in range(2):
                gap = logs[state, box] - tops[state, c]
                if gap <= 0:
                    sums[state, c] += np.exp(gap)
                else:
                    sums[state, c] = sums[state, c] * np.exp(-gap) + 1 if gap < np.inf else 1.0
                    tops[state, c] = logs[state, box]
    for state in range(2):
        for c in range(len(wanted)):
            if sums[state, c] > 1:
                tops[state, c] += np.log(sums[state, c])
    return tops
