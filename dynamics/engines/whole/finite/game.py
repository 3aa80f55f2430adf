"""The game with finite signals on one graph, played on all cores."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.whole.finite import splitting, tables
from dynamics.engines.whole.finite.cells import start_with_one_box, start_with_two_levels
from dynamics.engines.whole.finite.limbs import LIMB, from_limbs
from dynamics.engines.whole.finite.tables import (
    CELL_BYTES,
    HIGH,
    LOW,
    PLAYS_ONE,
    WORKSPACE_BYTES,
    CellTable,
    Scratch,
)
from dynamics.engines.whole.finite.turns import Turn, keep_actions, take_turn, take_turns
from dynamics.engines.whole.finite.weighing import update_errors, weigh, weigh_events
from dynamics.engines.whole.game import MAX_AGENTS, Game
from dynamics.model import Model
from dynamics.model.ties import ONE, ZERO
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import Probabilities
from topo.runtime import chunks, cores, parallel_map
from topo.runtime.arrays import Flags, Floats, Int32s, Int64s

R = TypeVar("R")

MAX_LEVELS = 2**15 - 1
STEPS_PER_UNIT = 10  # the kernels count steps of about a nanosecond
TURN_STEPS = 2000  # for calling the kernels of a turn, where there are more than MAX_AGENTS
_FEW_BOXES = 2**11  # below this, one call of a kernel serves all the agents
_PARALLEL_BOXES, _PARALLEL_WEIGHING = 2**15, 2**18  # from here on, threads pay
_PIECE = 256  # words of boxes for one call of a kernel that cuts them
_KEPT_SHARE = 8  # with two levels, cells are worth keeping if boxes outnumber them by this


def starting_cost(model: Model, n: int) -> tuple[float, float]:
    """Return the work and the memory that it takes to set up the game."""
    if model.levels > MAX_LEVELS or (tables.has_two_levels(model) and n > MAX_AGENTS):
        return math.inf, math.inf
    boxes = 2**n if tables.has_two_levels(model) else 1
    steps = boxes * n + (n + model.levels) * tables.limb_count(model, n) ** 2
    return steps / STEPS_PER_UNIT, boxes * tables.box_bytes(model, n)


class FiniteGame(Game):
    """The game with finite signals. If `rounds` is 1, nobody is made ready to observe.

    Weighing an agent's cells takes a pass over all boxes, so they are kept between its turns as
    far as memory allows.
    """

    def __init__(
        self,
        graph: topo.Graph,
        model: Model,
        rounds: int | None,
        budget: Budget,
        state: int | None = None,
    ) -> None:
        super().__init__(graph, model, budget, state)
        self._observing = rounds != 1
        self._masses: list[Int64s] = []  # by round: the n errors, all wrong, and disagreement
        self._kept: dict[int, CellTable] = {}
        self._changed, self._tails = np.ones(self.n, np.bool_), graph.tails
        self._boxes_before, self._last_work = 0, 0.0

    def _play_round(self) -> None:
        if self.round == 0:
            self._start()
        if self.round == 0 and self._weights.two_levels:
            masses = self._first_errors()
        else:
            self.meter.expect(self._last_work)
            before, parity = self.meter.spent, (self.round + 1) % 2
            masses = (self._masses[-1] if self.round else self._first_errors()).copy()
            self._boxes_before = self._count
            observing = self.round > (1 if self._weights.two_levels else 0)
            turn = Turn(0, parity, self.model.ties.code, False, observing)
            self._changed = self._take_turns(turn, self._may_have_news())
            changers = np.flatnonzero(self._changed)
            groups = list(changers[:, None]) if self._count >= _PARALLEL_WEIGHING else [changers]
            self._map(lambda agents: update_errors(self._boxes, agents, parity, masses), groups)
            self.settled = self.idle = self.round > 0 and not len(changers)
            if self.n > MAX_AGENTS:
                self._boxes.steps[:] += TURN_STEPS
            self._count_work()
            self._last_work = self.meter.spent - before
        weigh_events(self._boxes, False, 0, masses[self.n :])
        self._masses.append(masses)

    def _start(self) -> None:
        n, graph = self.n, self.graph
        work, memory = starting_cost(self.model, n)
        self.meter.reserve(memory)
        self.meter.charge(work)
        self._starting_work, self._box_bytes = work, tables.box_bytes(self.model, n)
        self._weights = weights = tables.weights_for(self.model, n)
        capacity = 2**n if weights.two_levels else self._capacity_for(1, 0)
        self._boxes = boxes = tables.new_boxes(weights, len(graph.indices), capacity)
        boxes.indptr[:], boxes.observed[:] = graph.indptr, graph.indices
        self._share_spare_memory()
        if weights.two_levels:
            boxes.size[0], self._last_work = capacity, work
            self._map(lambda u: start_with_two_levels(boxes, u, self._observing), range(n))
        else:
            start_with_one_box(boxes, weights)

    def _first_errors(self) -> Int64s:
        """Weigh the errors of the boxes that the game starts with, which are alike for all."""
        masses = np.empty((self.n + 2, 2, self._weights.exact.shape[2]), np.int64)
        ones = self._boxes.sets[PLAYS_ONE, 0]
        weigh(self._boxes, ones, ones, masses[0])
        masses[1:] = masses[0]
        return masses

    def _share_spare_memory(self) -> None:
        """Give a second thread its workspace, then keep cells, and only then add more threads.

        In that order, the work that is counted does not depend on the machine.
        """
        capacity = self._boxes.cell.shape[1]
        spare, each = self.meter.memory - capacity * self._box_bytes, capacity * WORKSPACE_BYTES
        second = spare >= each
        useful = capacity / _KEPT_SHARE if self._weights.two_levels else capacity
        self._most_kept = int(min(useful, (spare - second * each) / (self.n * CELL_BYTES)))
        self._kept = {u: x for u, x in self._kept.items() if len(x.choice) <= self._most_kept}
        more = (spare - second * each - self._most_kept * self.n * CELL_BYTES) // each
        wanted = min(cores(), self.n) if capacity >= _PARALLEL_BOXES else 1
        self._workspaces: SimpleQueue[tuple[CellTable, Scratch]] = SimpleQueue()
        for _ in range(min(wanted, 1 + second + max(int(more), 0))):
            scratch = tables.new_scratch(self._weights, capacity)
            self._workspaces.put((tables.new_cells(capacity), scratch))

    @contextmanager
    def _workspace(self) -> Iterator[tuple[CellTable, Scratch]]:
        """Borrow room for any agent's cells and a scratch, waiting until they are free."""
        workspace = self._workspaces.get()
        try:
            yield workspace
        finally:
            self._workspaces.put(workspace)

    def _may_have_news(self) -> Flags:
        """Return who observes an agent that has just changed its action; in round 1, everybody."""
        news = np.full(self.n, self.round == 0)
        news[self._tails[self._changed[self.graph.indices]]] = True
        return news

    def _take_turns(self, turn: Turn, active: Flags) -> Flags:
        """Give the active agents a turn like this, split the boxes, and return who changed."""
        if self._count < _FEW_BOXES:  # one call for all, which keeps no cells
            with self._workspace() as workspace:
                any_cut = take_turns(self._boxes, self._weights, *workspace, turn, active)
        else:
            for u in np.flatnonzero(~active).tolist():
                keep_actions(self._boxes, u, turn.parity)
            agents = np.flatnonzero(active).tolist()
            most, (_, parity, ties, _, observing) = self._most_cells(turn.parity), turn
            turns = [Turn(u, parity, ties, u in self._kept, observing) for u in agents]
            found = self._map(lambda own: self._take_turn(own, most[own.agent]), turns)
            active[agents] = [changes for changes, _ in found]
            any_cut = any(cuts for _, cuts in found)
        if any_cut:
            self._split(turn.parity)
        return active

    def _take_turn(self, turn: Turn, most_cells: float) -> tuple[bool, int]:
        boxes, u, kept = self._boxes, turn.agent, self._kept.pop(turn.agent, None)
        with self._workspace() as (cells, scratch):
            if kept and len(kept.choice) >= most_cells:
                cells = kept
            elif kept:
                tables.copy_cells(kept, cells, boxes.cell_count[u])
                kept = None
            changes, cuts = take_turn(boxes, self._weights, cells, scratch, turn)
            used = int(boxes.cell_count[u])
            if kept and used + cuts <= len(kept.choice):
                self._kept[u] = kept
            elif used + cuts <= self._most_kept:
                room = tables.new_cells(min(max(2 * used, 64), self._most_kept))
                self._kept[u] = tables.copy_cells(cells, room, used)
        return changes, cuts

    def _most_cells(self, parity: int) -> list[float]:
        """Bound how many cells each agent has after observing: each change can make one more."""
        words = self._boxes.sets[1 - parity, :, : -(-self._count // 64)].view(np.uint64)
        changes = np.bitwise_count(words).sum(axis=1)
        added = np.bincount(self._tails, changes[self.graph.indices], self.n)
        return list(np.minimum(self._boxes.cell_count + added, self._count).tolist())

    def _split(self, parity: int) -> None:
        count, weights = self._count, self._weights
        pieces = chunks(-(-count // 64), _PIECE)
        added = self._map(lambda piece: splitting.count_new_boxes(self._boxes, *piece), pieces)
        self._count_work()
        self.meter.expect(sum(added) * self.n * 16 / STEPS_PER_UNIT)
        if count + sum(added) > self._boxes.cell.shape[1]:
            self._grow(count + sum(added))
        if count < _FEW_BOXES:
            with self._workspace() as workspace:
                splitting.split(self._boxes, weights, *workspace, parity)
            return
        boxes, firsts = self._boxes, np.cumsum([count, *added]).tolist()
        boxes.size[0], none = firsts[-1], tables.new_cells(0)

        def cut(k: int) -> None:
            numbers = tables.new_scratch(weights, 0).numbers
            splitting.cut_boxes(boxes, weights, numbers, *pieces[k], firsts[k])

        def adopt(u: int) -> None:
            with self._workspace() as (_, scratch):
                splitting.adopt_parts(boxes, self._kept.get(u, none), scratch, u, parity, count)

        self._map(cut, np.flatnonzero(added).tolist())
        self._map(adopt, range(self.n))

    def _grow(self, needed: int) -> None:
        held = self._boxes.cell.shape[1]
        capacity = self._capacity_for(needed, held)
        kept = sum(len(cells.choice) for cells in self._kept.values()) * CELL_BYTES
        if (held + capacity) * self._box_bytes + kept > self.meter.memory:
            self._kept.clear()
        del self._workspaces
        self._boxes = tables.grown(self._boxes, self._weights, capacity)
        self._share_spare_memory()

    def _capacity_for(self, needed: int, held: int) -> int:
        if not (capacity := tables.capacity_for(needed, held, self._box_bytes, self.meter.memory)):
            raise OutOfBudget
        return capacity

    @property
    def _count(self) -> int:
        return int(self._boxes.size[0])

    def _map(self, function: Callable[[Any], R], items: Sequence[Any]) -> list[R]:
        if self._count < _PARALLEL_BOXES:
            return [function(item) for item in items]
        return parallel_map(function, items)

    def _count_work(self) -> None:
        self.meter.spent = self._starting_work + int(self._boxes.steps.sum()) / STEPS_PER_UNIT

    def _counted(self, masses: Int64s) -> tuple[Any, int]:
        """Add up limbs by state over the states asked about. Return that, and its denominator."""
        states = [0, 1] if self.state is None else [self.state]
        weight = sum(self.model.whole_weights[state] for state in states)
        total = tables.signal_total(self.model, self.n)
        return from_limbs(masses[..., states, :].sum(axis=-2)), weight * total

    def rows(self) -> Probabilities:
        if not self.round:
            return Probabilities.exact(np.empty((0, self.n + 3)))
        masses, whole = self._counted(np.array(self._masses))
        table = [[*row[:-2], whole - sum(row[-2:]), *row[-2:]] for row in masses.tolist()]
        return Probabilities.ratios(table, whole)

    def optimal_actions(self) -> tuple[Int64s, Int64s]:
        """End the game. Return by agent the sets of boxes where only 0 is optimal, and only 1.

        An agent is indifferent where the two constant tie rules differ. Boxes may split.
        """
        self._boxes_before = self._count
        for rule in (ZERO, ONE):
            self._kept.clear()
            self._take_turns(Turn(0, 0, rule.code, False, False), np.ones(self.n, np.bool_))
        ones, indifferent = self._boxes.sets[PLAYS_ONE], self._boxes.sets[0]
        return ~ones, ones & ~indifferent

    def chance(self, if_zero: Int64s, if_one: Int64s) -> Fraction:
        """Return the chance of the first set of boxes and S = 0, or the second and S = 1."""
        masses = np.empty(self._boxes.exact.shape[1:], np.int64)
        weigh(self._boxes, if_zero, ~if_one, masses)
        mass, whole = self._counted(masses)
        return Fraction(mass.item(), whole)

    def members(self, sets: Int64s) -> NDArray[np.int8]:
        """Spell out sets of boxes as a 0 or a 1 for each box."""
        octets = sets.astype("<i8").view(np.uint8)
        return np.asarray(np.unpackbits(octets, -1, self._count, "little"), np.int8)

    def masses(self) -> NDArray[np.object_]:
        """Return the boxes' masses by state, as integers over `tables.signal_total`."""
        limbs, rows = self._limbs()
        return np.asarray((from_limbs(limbs) // self.model.whole_weights)[rows].T)

    def log_masses(self) -> Floats:
        (limbs, rows), total = self._limbs(), tables.signal_total(self.model, self.n)
        with np.errstate(divide="ignore"):
            terms = np.log(limbs) + np.arange(limbs.shape[2]) * LIMB * math.log(2)
        wholes = [math.log(weight * total) for weight in self.model.whole_weights]
        logs = np.ascontiguousarray((np.logaddexp.reduce(terms, axis=2) - wholes).T)
        return logs.take(rows, axis=1) if self._weights.two_levels else logs

    def _limbs(self) -> tuple[Int32s, Any]:
        """Return a table of masses, and an index of it with each box's row."""
        if self._weights.two_levels:
            return self._boxes.exact, np.bitwise_count(np.arange(self._count, dtype=np.int32))
        return self._boxes.exact[: self._count], slice(None)

    def origins(self) -> Int32s:
        if not self._boxes_before:
            return np.zeros(self._count, np.int32)
        origins = np.arange(self._count, dtype=np.int32)
        new = origins[self._boxes_before :]
        while len(late := np.flatnonzero(new >= self._boxes_before)):
            new[late] = self._boxes.origin[new[late]]
        return origins

    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        words = self._boxes.sets[PLAYS_ONE, u, boxes >> 6]
        return np.asarray(words >> (boxes & 63) & 1, np.int8)

    def cells(self, u: int) -> Int32s:
        if self.round == 1:  # with two levels, the table already allows for seeing this round
            return self.members(self._boxes.sets[PLAYS_ONE, u]).astype(np.int32)
        return self._boxes.cell[u, : self._count]

    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        if self._weights.two_levels:
            return (boxes >> u & 1) - 1.0, (boxes >> u & 1) - 0.0
        levels = self._boxes.levels[u, self._boxes.cell[u, boxes]]
        return levels[:, LOW] - 1.0, levels[:, HIGH] - 1.0

    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        signal = tables.finite_signals(self.model)[self._weights.kinds[u]]
        low, high = (end.astype(np.int64) + 1 for end in self.intervals(u, boxes))
        mass0, mass1 = signal.log_levels(low, high)
        return np.asarray(mass1 - mass0)
