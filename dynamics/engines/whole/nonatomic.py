"""The game with a non-atomic signal. Thresholds are real numbers; there is no grid."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.whole import thresholds as kernels
from dynamics.engines.whole.game import MAX_AGENTS, MAX_BOXES, Game, log_sums
from dynamics.engines.whole.thresholds import COLUMNS, CUT, HIGH, LOW, OWN, SHARE
from dynamics.model.signals import Signal
from dynamics.numerics.logs import log_sum
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import Probabilities
from topo.runtime import chunks, parallel_map
from topo.runtime.arrays import Floats, Int64s

MAX_NONATOMIC_BOXES = min(2**25, MAX_BOXES)  # so that one agent's pass stays near a second
_BOX_WORK, _CELL_WORK, _ROUND_WORK = 3, 4, 3000  # for each agent
_CELL_BYTES = 8 * COLUMNS + 80
_PARALLEL_BOXES = 2**13
_CUTS_PER_CALL = 2**15
_LOG_HALF = -math.log(2)


def nonatomic_cost(n: int, observers: int, rounds: int | None) -> tuple[float, float]:
    """Forecast the work and the memory, supposing that boxes multiply slowly and soon stop."""
    if n > MAX_AGENTS:
        return math.inf, math.inf
    growth = 1.1 ** (observers * min(max((rounds or 3) - 2, 0), 3))
    boxes = 1 if rounds == 1 else 2**n * growth
    if boxes > MAX_NONATOMIC_BOXES:
        return math.inf, math.inf
    return n * (boxes * _BOX_WORK + _ROUND_WORK), boxes * _box_bytes(n)


def _box_bytes(n: int) -> int:
    return 8 * n + 130


class Thinning(NamedTuple):
    """How to resample light boxes.

    Attributes:
        floor: The mass under which a box is light.
        rng: The source of the draws.
        eager: Whether an agent thinks again when only resampling has changed its cell. If so it
            learns what the surviving boxes happen to share, which tends to be too much. If not
            it is *wary*: it misses news that the lost boxes would have brought, and stops early.
    """

    floor: float
    rng: np.random.Generator
    eager: bool


class NonAtomicGame(Game):
    """The game with a non-atomic signal.

    A round's figures come from the boxes of the round before, so boxes are split only when
    another round needs them. With `thinning` the errors are estimates, and there are no events.

    Attributes:
        log_errors: Each agent's error, by round.
        events: The logs of the three events' chances, by round.
    """

    def __init__(
        self,
        graph: topo.Graph,
        signal: Signal,
        budget: Budget,
        thinning: Thinning | None = None,
    ) -> None:
        super().__init__(graph, budget)
        self.signal, self._thinning = signal, thinning
        self.log_errors: list[list[float]] = []
        self.events: list[list[float]] = []
        self._moved = self._is_split = False
        self._origin = self._played = np.zeros(1, np.int32)
        self._logs = np.zeros((1, 2))

    def _play_round(self) -> None:
        if self.round == 0:
            self._deal()
        else:
            self._split()
            self._observe()
        errors, changes = zip(*self._fill_shares(), strict=True)
        if not self._thinning:
            self.events.append(self._weigh_events())
        self.log_errors.append(list(errors))
        self._is_split, self.idle = False, not any(changes)
        self.settled = self.idle and (not self._moved or self._is_acyclic())

    def _is_acyclic(self) -> bool:
        """Whether nobody hears back from itself, so that the game ends whatever was rounded."""
        starts = -1
        for _ in range(self.n):
            starts = sum(bool(seen & starts) << u for u, seen in enumerate(self.watch))
        return not starts

    def _deal(self) -> None:
        if self.n > MAX_AGENTS:
            raise OutOfBudget
        table = np.zeros((1, COLUMNS))
        table[0, [LOW, HIGH]] = self.signal.z_range
        self._tables = [table.copy() for _ in range(self.n)]
        self._cell = np.zeros((self.n, 1), np.int32)

    def _split(self) -> None:
        if self._is_split:
            return
        count, held = len(self._logs), sum(table.nbytes for table in self._tables)
        boxes = np.arange(count, dtype=np.int32), np.zeros(count, np.int32), self._logs
        for u in reversed(range(self.n)):
            table, cell = self._tables[u], self._cell[u]
            room = kernels.count_parts(table, cell, boxes[0])
            self._afford(room * self.n * _BOX_WORK, held + room * _box_bytes(self.n))
            if room > MAX_NONATOMIC_BOXES:
                raise OutOfBudget
            floor, phase = -math.inf, 0.0
            if self._thinning:
                floor, phase = math.log(self._thinning.floor), self._thinning.rng.random()
            boxes = kernels.split(table, cell, u, boxes, room, floor, phase)
        self._origin, self._played, self._logs = boxes
        self._is_split = True

    def _observe(self) -> None:
        n, count, before = self.n, len(self._logs), self._tables
        if not count:
            raise OutOfBudget
        eager = bool(self._thinning and self._thinning.eager)
        cell, logs = np.empty((n, count), np.int32), self.log_masses()
        held = count * _box_bytes(n) + sum(table.nbytes for table in before)
        self._afford(0, held + 8 * n * count)

        def refine(u: int) -> Int64s:
            sees = self.watch[u] | 1 << u
            old = self._cell[u], len(before[u])
            return kernels.refine(*old, self._origin, self._played, sees, cell[u])

        def tabulate(u: int) -> tuple[Floats, bool]:
            totals = log_sums(cell[u], logs, np.ones(len(keys[u]), np.bool_))
            return kernels.tabulate(before[u], keys[u], totals, u, eager)

        keys = self._for_agents(refine)
        cells = sum(map(len, keys))
        self._spend(n * (count * _BOX_WORK + _ROUND_WORK) + cells * _CELL_WORK)
        self._afford(0, held + cells * _CELL_BYTES)
        tables, moved = zip(*self._for_agents(tabulate), strict=True)
        self._cell, self._tables, self._moved = cell, list(tables), self._moved or any(moved)

    def _fill_shares(self) -> list[tuple[float, bool]]:
        """Ask the signal for the masses on both sides of every agent's cuts, in few calls."""
        tables = self._tables
        cut = [np.flatnonzero((x[:, LOW] < x[:, CUT]) & (x[:, CUT] < x[:, HIGH])) for x in tables]
        ends = np.concatenate([x[cells, : HIGH + 1] for x, cells in zip(tables, cut, strict=True)])
        self._spend(len(ends) * self.signal.mass_work)
        parts = np.empty((2, 2, len(ends)))

        def weigh(piece: tuple[int, int]) -> None:
            some = ends[slice(*piece)].T
            parts[:, :, slice(*piece)] = self.signal.log_mass(some[:2], some[1:])

        parallel_map(weigh, chunks(len(ends), _CUTS_PER_CALL))
        starts = np.cumsum([0, *map(len, cut)]).tolist()
        return self._for_agents(
            lambda u: kernels.fill_shares(
                tables[u], cut[u], parts[:, :, starts[u] : starts[u + 1]].copy()
            )
        )

    def _weigh_events(self) -> list[float]:
        def weigh(piece: tuple[int, int]) -> list[float]:
            boxes = slice(*piece)
            events = np.full((2, 3, piece[1] - piece[0]), -np.inf)
            events[:, :2] = self._logs[boxes].T[:, None]
            for u, table in enumerate(self._tables):
                kernels.tally_events(table, self._cell[u, boxes], u == 0, events)
            parts = events[[0, 1], [0, 1]], events[[0, 1], [1, 0]], events[:, 2]
            return [log_sum(part) + _LOG_HALF for part in parts]

        pieces = parallel_map(weigh, chunks(len(self._logs), 2**15))
        return list(np.logaddexp.reduce(pieces, axis=0))

    def _spend(self, work: float) -> None:
        self._afford(work)
        self.meter.spent += work

    def _for_agents(self, function: Any) -> list[Any]:
        if len(self._logs) < _PARALLEL_BOXES:
            return [function(u) for u in range(self.n)]
        return parallel_map(function, range(self.n))

    def rows(self) -> Probabilities:
        errors = np.reshape(self.log_errors, (-1, self.n))
        events = np.reshape(self.events, (-1, 3))
        rows = Probabilities.exact(np.hstack([errors, events]))
        if self.round > 1:
            # Rounding a threshold moves an error in the second order, but an event in the first.
            # That shows once disagreement is rarer than errors by many powers of ten.
            below, above = self.signal.log_mass(0, np.inf)
            blur = np.arange(self.round) * 1e-16 / min(1, float(above - below))
            blur = np.exp(errors.max(axis=1)) * blur
            rare = np.exp(events[:, 2])
            vague = (blur > 1e-9 * rare) & (self.n > 1)
            if vague.any():
                rare, bar = rare[vague], 1e4 * blur[vague]
                rows[vague, -1] = Probabilities.estimated(rare, rare - bar, rare + bar)
        return rows

    def origins(self) -> NDArray[Any]:
        self._split()
        return self._origin

    def log_masses(self) -> Floats:
        return np.ascontiguousarray(self._logs.T)

    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        return (self._played[boxes] >> u & 1).astype(np.int8)

    def cells(self, u: int) -> NDArray[np.int32]:
        return np.asarray(2 * self._cell[u, self._origin] + (self._played >> u & 1))

    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        cells, side = self._cell[u, self._origin[boxes]], self.actions(u, boxes)
        return self._tables[u][cells, LOW + side], self._tables[u][cells, CUT + side]

    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        table, cells = self._tables[u], self._cell[u, self._origin[boxes]]
        share = SHARE + 2 * self.actions(u, boxes)
        own0, own1 = (table[cells, OWN + s] + table[cells, share + s] for s in (0, 1))
        return np.asarray(own1 - own0)
