"""The game with a finite signal, in exact integers."""

import math
from fractions import Fraction
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.whole import board as boards
from dynamics.engines.whole.cells import ACTIONS, deal_agent, deal_boxes
from dynamics.engines.whole.game import MAX_AGENTS, MAX_BOXES, Game
from dynamics.engines.whole.turns import rest, turn, weigh, weigh_events
from dynamics.engines.whole.words import LIMB, from_limbs
from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.model.ties import ONE, ZERO
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import Probabilities, Probability
from topo.runtime import cores, parallel_map
from topo.runtime.arrays import Floats, Int64s

MAX_LEVELS = 2**15 - 1
STEPS_PER_UNIT = 10  # the kernels count steps of about a nanosecond
_PARALLEL_BOXES = 2**15
_KEPT_SHARE = 8  # an agent's cells are kept between rounds if boxes outnumber them by this


def finite_cost(n: int, arcs: int, signal: Finite, rounds: int | None) -> tuple[float, float]:
    """Forecast the work and the memory, supposing that no box splits."""
    if n > MAX_AGENTS or len(signal.z) > MAX_LEVELS:
        return math.inf, math.inf
    played, limbs = min(rounds or 2 * n, 2 * n) - 1, boards.limb_count(signal, n)
    steps = n * (1 + played * (1 + limbs / 24)) + 3 * arcs * min(played / 4, 1)
    tables = (n + len(signal.z)) * limbs**2
    return (2**n * steps + tables) / STEPS_PER_UNIT, 2**n * boards.box_bytes(signal, n)


def room(signal: Finite, n: int, needed: int, held: int, budget: Budget) -> int:
    """Choose the capacity of a board that replaces one of `held` boxes; 0 if none will do."""
    fitting = min(int(budget.memory / boards.box_bytes(signal, n)) - held, MAX_BOXES)
    return min(max(3 * needed, 1024), fitting) if needed <= fitting else 0


class FiniteGame(Game):
    """The game with a finite signal. Agents take their turns in parallel where no box can split."""

    def __init__(self, graph: topo.Graph, model: Model, rounds: int | None, budget: Budget) -> None:
        super().__init__(graph, budget)
        assert model.finite
        self.model, self.signal, self._blind = model, model.finite, rounds == 1
        self._arcs = len(graph.indices)
        self._totals: list[Int64s] = []
        self._kept: dict[int, tuple[NDArray[Any], NDArray[np.uint8]]] = {}
        self._changed, self._boxes_before, self._forecast = -1, 0, 0.0

    def _play_round(self) -> None:
        if self.round == 0:
            self._deal()
            totals = np.empty((self.n + 2, self._weights.exact.shape[2]), np.int64)
            self._weigh(0, totals)
            totals[1 : self.n] = totals[0]
        else:
            self._afford(self._forecast)
            before, totals = self.meter.spent, self._totals[-1].copy()
            self._boxes_before = int(self._board.count[0])
            changes = self._for_agents(lambda u: self._play_agent(u, totals))
            self._changed = sum(change << u for u, change in enumerate(changes))
            self.settled = self.idle = not self._changed
            self._count_work()
            self._forecast = self.meter.spent - before
        weigh_events(self._board, -1, totals[self.n :])
        self._totals.append(totals)

    def _deal(self) -> None:
        n, signal = self.n, self.signal
        work, memory = finite_cost(n, self._arcs, signal, 1)
        self._afford(work, memory)
        self._forecast = finite_cost(n, self._arcs, signal, 2)[0] - work
        self._weights = boards.weights_for(self.model, n)
        self._board = board = boards.new_board(self._weights, 2**n)
        # Spare memory goes to a second desk, then to kept cells, and only then to more desks,
        # so that the work counted does not depend on the machine.
        spare, desk = self.budget.memory - memory, 2**n * boards.DESK_BYTES
        second = desk if spare >= desk else 0
        kept = min(2**n / _KEPT_SHARE, (spare - second) / (n * boards.DESK_BYTES))
        self._most_kept = kept if len(signal.z) == 2 else 0
        self._threads = 1
        if len(signal.z) == 2 and 2**n >= _PARALLEL_BOXES:
            more = (spare - second - kept * n * boards.DESK_BYTES) // desk
            self._threads = min(cores(), n, 1 + bool(second) + max(int(more), 0))
        self._furnish()
        board.watch[:] = self.watch
        deal_boxes(board, self._weights)
        self._for_agents(lambda u: deal_agent(board, u, 0 if self._blind else self.watch[u]))
        self.meter.spent = self._dealing = work

    def _furnish(self) -> None:
        self._desks: SimpleQueue[boards.Desk] = SimpleQueue()
        for _ in range(self._threads):
            self._desks.put(boards.new_desk(self._weights, self._board.cell.shape[1]))

    def _for_agents(self, function: Any) -> list[Any]:
        agents = range(self.n)
        return parallel_map(function, agents) if self._threads > 1 else list(map(function, agents))

    def _play_agent(self, u: int, totals: Int64s) -> int:
        parity = (self.round + 1) % 2
        if not self.watch[u] & self._changed:
            rest(self._board, u, parity)
            return 0
        if change := self._turn(u, parity, self.model.ties.code, self.round > 1):
            self._weigh(u, totals)
        return change

    def _turn(self, u: int, parity: int, ties: int, observing: bool) -> int:
        board, desk, kept = self._board, self._desks.get(), self._kept.pop(u, None)
        try:
            if kept:
                np.copyto(desk.cells[: len(kept[1])].view(np.int64), kept[0])
                desk.verdict[: len(kept[1])] = kept[1]
            result = turn(board, self._weights, desk, u, parity, ties, bool(kept), observing)
            if (used := board.cell_count[u]) <= self._most_kept:
                self._kept[u] = desk.cells[:used].view(np.int64).copy(), desk.verdict[:used].copy()
        finally:
            self._desks.put(desk)
        if result >= 0:
            return result
        self._count_work()
        self._afford(-result * self.n / STEPS_PER_UNIT)
        if not (capacity := room(self.signal, self.n, -result, board.cell.shape[1], self.budget)):
            raise OutOfBudget
        self._board = boards.grown(board, self._weights, capacity)
        del board, desk
        self._furnish()
        return self._turn(u, parity, ties, False)

    def _weigh(self, u: int, totals: Int64s) -> None:
        ones = self._board.bits[ACTIONS, u]
        weigh(self._board, ones, ones, totals[u])
        self._board.work[u] += len(self._board.span) * totals.shape[1]

    def _count_work(self) -> None:
        self.meter.spent = self._dealing + int(self._board.work.sum()) / STEPS_PER_UNIT

    def rows(self) -> Probabilities:
        if not self.round:
            return Probabilities.exact(np.empty((0, self.n + 3)))
        whole, n = 2 * self.signal.total**self.n, self.n
        table = [
            [*row[:n], whole - row[n], row[n + 1], row[n] - row[n + 1]]
            for row in from_limbs(np.array(self._totals)).tolist()
        ]
        places: dict[int, int] = {}
        which = [[places.setdefault(x, len(places)) for x in row] for row in table]
        distinct = Probabilities.of(Probability.exact(Fraction(x, whole)) for x in places)
        return distinct[np.array(which)]

    def poll(self) -> tuple[Int64s, Int64s]:
        """End the game. Return by agent the sets of boxes where only 0 is optimal, and only 1.

        An agent is indifferent where the two constant tie rules differ. Boxes may split.
        """
        self._boxes_before = int(self._board.count[0])
        for ties in (ZERO.code, ONE.code):
            self._kept.clear()
            self._for_agents(lambda u, ties=ties: self._turn(u, 0, ties, False))
        bits = self._board.bits
        return ~bits[ACTIONS], bits[ACTIONS] & ~bits[0]

    def chance(self, if_zero: Int64s, if_one: Int64s) -> Fraction:
        """Return the chance of the first set of boxes and S = 0, or the second and S = 1."""
        total = np.empty(self._board.exact.shape[2], np.int64)
        weigh(self._board, if_zero, ~if_one, total)
        return Fraction(from_limbs(total).item(), 2 * self.signal.total**self.n)

    def masses(self) -> tuple[NDArray[np.object_], Int64s]:
        """Return a table of masses by state, over total**n, and each box's row in it."""
        board, boxes = self._board, np.arange(self._board.count[0])
        if len(board.span):
            return from_limbs(board.exact[: len(boxes)]), boxes
        return from_limbs(board.exact), np.bitwise_count(boxes).astype(np.int64)

    def origins(self) -> NDArray[Any]:
        origins = np.arange(self._board.count[0], dtype=np.int32)
        new = origins[self._boxes_before or len(origins) :]
        while len(late := np.flatnonzero(new >= self._boxes_before)):
            new[late] = self._board.origin[new[late]]
        return origins

    def log_masses(self) -> Floats:
        board, count = self._board, self._board.count[0]
        limbs = board.exact[:count] if len(board.span) else board.exact
        with np.errstate(divide="ignore"):
            terms = np.log(limbs) + np.arange(limbs.shape[2]) * LIMB * math.log(2)
        logs = np.logaddexp.reduce(terms, axis=2).T - self.n * math.log(self.signal.total)
        if not len(board.span):
            logs = logs.take(np.bitwise_count(np.arange(count, dtype=np.int32)), axis=1)
        return np.ascontiguousarray(logs)

    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        words = self._board.bits[ACTIONS, u, boxes >> 6]
        return np.asarray(words >> (boxes & 63) & 1, np.int8)

    def cells(self, u: int) -> NDArray[np.int32]:
        if self.round == 1:  # the board's cells already allow for seeing this round
            return self.members(self._board.bits[ACTIONS, u]).astype(np.int32)
        return self._board.cell[u, : self._board.count[0]]

    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        if len(self._board.span):
            low, high = self._board.span[boxes, u].T - 1.0
            return low, high
        return (boxes >> u & 1) - 1.0, (boxes >> u & 1) - 0.0

    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        low, high = (end.astype(np.int64) + 1 for end in self.intervals(u, boxes))
        base, signal = len(self.signal.z) + 1, self.signal
        spans, which = np.unique(low * base + high, return_inverse=True)
        parts = [slice(*divmod(span, base)) for span in spans.tolist()]
        logs = [
            math.log(sum(signal.weights1[part])) - math.log(sum(signal.weights0[part]))
            for part in parts
        ]
        return np.array(logs)[which]

    def members(self, sets: Int64s) -> NDArray[np.int8]:
        """Spell out sets of boxes as a 0 or a 1 for each box."""
        octets = sets.astype("<i8").view(np.uint8)
        count = int(self._board.count[0])
        return np.asarray(np.unpackbits(octets, -1, count, "little"), np.int8)
