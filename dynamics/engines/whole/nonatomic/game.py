"""The game in which some signal is non-atomic. Thresholds are real numbers; there is no grid."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.whole.game import MAX_AGENTS, Game
from dynamics.engines.whole.nonatomic import boxes, cells, events, identities, rounding
from dynamics.engines.whole.nonatomic.boxes import Boxes, Partitions
from dynamics.engines.whole.nonatomic.cells import CELL, CUT, Masses
from dynamics.engines.whole.nonatomic.identities import RESIDUES
from dynamics.engines.whole.nonatomic.rounding import DOUBT
from dynamics.model import Model
from dynamics.model.signals import Finite, NonAtomic, Signal
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.results.probability import EXACT_PRECISION, Probabilities
from topo.runtime import chunks, parallel_map
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

R = TypeVar("R")

MAX_BOXES = 2**25  # so that one agent's pass stays near a second
BOX_WORK, CELL_WORK, ROUND_WORK = 3, 4, 3000  # for each agent
CELL_BYTES = CELL.itemsize + DOUBT.itemsize + RESIDUES.itemsize + 40
_ROUNDING = 1e-15  # of the log of a figure, relative to that log
_PARALLEL_BOXES = 2**11
_PIECE = 2**14  # boxes or cuts for one call of a kernel


def box_bytes(n: int) -> int:
    """Return the memory that one box takes, apart from its cells."""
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


class RoundSize(NamedTuple):
    """The boxes that a round started from, the cells that it cut, and what it took."""

    boxes: int
    cuts: int
    work: float
    memory: float


class NonAtomicGame(Game):
    """The game in which some signal is non-atomic.

    A round's figures come from the boxes of the round before, so boxes are split only when
    another round needs them. With `thinning`, all signals must be non-atomic. The errors are then
    estimates, and there are neither events nor bounds on rounding.

    Attributes:
        log_errors: Each agent's error, by round.
        log_events: The chances of the three events, by round.
        sizes: The size of each round.
        undecided: Whether the game ended because floats could not place a threshold.
    """

    def __init__(
        self,
        graph: topo.Graph,
        model: Model,
        budget: Budget,
        thinning: Thinning | None = None,
        state: int | None = None,
    ) -> None:
        super().__init__(graph, model, budget, state)
        self._thinning, self._kinds = thinning, model.signal_numbers(self.n)
        self._log_weights = np.array([log_fraction(weight) for weight in model.weights(state)])
        self.log_errors: list[list[float]] = []
        self.sizes: list[RoundSize] = []
        self.undecided = False
        self.log_events: list[Floats] = []
        self._relative_doubts: list[list[float]] = []
        self._boxes = Boxes(np.zeros(1, np.int32), np.zeros(1, np.int32), np.zeros((1, 2)))
        self._is_split = True

    def _play_round(self) -> None:
        if self.round == 0:
            self._start()
        self._split()
        self._observe()
        errors, changes, doubts = zip(*self._act(), strict=True)
        self.log_errors.append(list(errors))
        if not self._thinning:
            chances, event_doubts = self._weigh_events()
            self.log_events.append(chances)
            self._relative_doubts.append([*doubts, *event_doubts])
        self._is_split = False
        self.idle = self.round > 0 and not any(changes)
        self.settled = self.idle and not self._thinning

    def _start(self) -> None:
        """Give each agent one cell, as if it had played 0 with every signal in a round 0."""
        if (n := self.n) > MAX_AGENTS:
            raise OutOfBudget
        table, self._doubts, self._residues = (np.zeros(n, x) for x in (CELL, DOUBT, RESIDUES))
        self._doubts["crossing"] = -np.inf
        for u, kind in enumerate(self._kinds):
            signal = self.model.signals[kind]
            if isinstance(signal, Finite):
                (low, high), whole = (-1, len(signal.z) - 1), signal.total % identities.PRIME
            else:
                (low, high), whole = signal.z_range, 1
            table["ends"][u], self._residues["below"][u, CUT:] = (low, high, high), whole
        self._known = Partitions(np.zeros((n, 1), np.int32), table, np.arange(n + 1))

    def _split(self) -> None:
        """Cut the boxes at the last round's thresholds."""
        if self._is_split:
            return
        known, logs, n = self._known, self._boxes.logs, self.n
        free = self.meter.memory - len(known.cells) * CELL_BYTES
        most = int(min(free / box_bytes(n), self.meter.left / (n * BOX_WORK), MAX_BOXES))
        if self._thinning:
            floor, phases = math.log(self._thinning.floor), self._thinning.rng.random(n)
            parts, finished = boxes.split(known, logs, (0, len(logs)), floor, phases, most)
            if not finished:
                raise OutOfBudget
        else:
            pieces, phases = chunks(len(logs), min(len(logs) // 16 + 64, _PIECE)), np.zeros(n)
            if sum(self._map(lambda piece: boxes.count_parts(known, *piece), pieces)) > most:
                raise OutOfBudget
            found = self._map(
                lambda piece: boxes.split(known, logs, piece, -math.inf, phases, most)[0], pieces
            )
            parts = Boxes(*map(np.concatenate, zip(*found, strict=True)))
        self._boxes, self._is_split = parts, True

    def _observe(self) -> None:
        """Refine each agent's cells by the actions that it saw, and find their thresholds."""
        n, old, (origin, played, logs) = self.n, self._known, self._boxes
        if not (count := len(origin)):
            raise OutOfBudget
        held = count * box_bytes(n) + len(old.cells) * CELL_BYTES
        self.meter.reserve(held + 8 * n * count)
        cell, masses = np.empty((n, count), np.int32), Masses(logs, np.exp(logs))

        def refine(u: int) -> Int64s:
            before, sees = old.starts[u + 1] - old.starts[u], self.watch[u] | 1 << u
            return cells.refine(old.cell[u], before, origin, played, sees, cell[u])

        keys = self._map(refine, range(n))
        starts = np.cumsum([0, *map(len, keys)])
        self.meter.reserve(held + starts[-1] * CELL_BYTES)
        self.meter.charge(n * (count * BOX_WORK + ROUND_WORK) + int(starts[-1]) * CELL_WORK)
        new = Partitions(cell, np.empty(starts[-1], CELL), starts)
        eager = self.round == 0 or bool(self._thinning and self._thinning.eager)

        def describe(u: int) -> None:
            totals = cells.log_totals(cell[u], len(keys[u]), masses)
            mine, before = new.cells[_rows(new, u)], old.cells[_rows(old, u)]
            cells.describe(mine, before, keys[u], totals, u, self.round + 1, eager)

        self._map(describe, range(n))
        if self._thinning:
            cells.snap_cuts(new.cells, self.model.log_odds)
        else:
            self._place_cuts(new, masses)
        self._known = new

    def _place_cuts(self, new: Partitions, masses: Masses) -> None:
        """Bound the rounding of each new threshold, and place the cuts accordingly."""
        old, model, (bounds, box_residues) = self._known, self.model, self._weigh_boxes()
        doubts, residues = np.empty(len(new.cells), DOUBT), np.empty(len(new.cells), RESIDUES)
        prior = np.array([weight % identities.PRIME for weight in model.whole_weights])

        def place(u: int) -> bool:
            rows, before, signal = _rows(new, u), _rows(old, u), model.signals[self._kinds[u]]
            mine, cell = new.cells[rows], new.cell[u]
            rounding.describe(doubts[rows], self._doubts[before], mine, cell, masses, bounds)
            identities.describe(
                residues[rows], self._residues[before], mine, cell, box_residues, prior
            )
            tables = mine, doubts[rows], residues[rows], model.log_odds
            if isinstance(signal, Finite):
                below = identities.level_residues(signal)
                return rounding.place_level_cuts(*tables, signal.z, below, model.ties.code)
            return rounding.place_cuts(*tables)

        if not all(self._map(place, range(self.n))):
            self.undecided = True
            raise OutOfBudget
        self._doubts, self._residues = doubts, residues

    def _weigh_boxes(self) -> tuple[Floats, Int64s]:
        """Return each box's excess and tilt, and the residues of its masses."""
        known, count = self._known, len(self._boxes.logs)
        bounds, masses = np.empty((count, 2)), np.empty((count, 2), np.int64)

        def weigh_cuts(u: int) -> None:
            signal, rows = self.model.signals[self._kinds[u]], _rows(known, u)
            if isinstance(signal, NonAtomic):
                # A symmetry that was only measured may remove a sliver, but never decide a tie.
                mirrored = signal.symmetric or (signal.looks_symmetric and not self.model.atomic)
                tables = self._residues[rows], known.cells[rows]
                identities.weigh_cuts(*tables, int(self._kinds[u]), mirrored)

        def weigh(piece: tuple[int, int]) -> None:
            rounding.weigh_boxes(known, self._doubts, self._boxes, bounds, *piece)
            identities.weigh_boxes(known, self._residues, self._boxes, masses, *piece)

        self._map(weigh_cuts, range(self.n))
        self._map(weigh, chunks(count, _PIECE))
        return bounds, masses

    def _act(self) -> list[tuple[float, bool, float]]:
        """Weigh both sides of every cut.

        Returns:
            By agent: the log of its error, whether it changed an action, and the error's doubt.
        """
        known, signals, count = self._known, self.model.signals, len(self._boxes.logs)
        places, ends = cells.cut_cells(known.cells)
        densities = np.empty(0 if self._thinning else len(known.cells))
        kinds = self._kinds[np.searchsorted(known.starts, places, "right") - 1]
        for kind, signal in enumerate(signals):  # one call of a signal serves all of its agents
            own = kinds == kind if len(signals) > 1 else slice(None)
            self._weigh_sides(signal, places[own], ends[:, own], densities)
        work = self.meter.spent - sum(size.work for size in self.sizes)
        memory = count * box_bytes(self.n) + len(known.cells) * CELL_BYTES
        self.sizes.append(RoundSize(count, len(places), work, memory))

        def act(u: int) -> tuple[float, bool, float]:
            mine = known.cells[rows := _rows(known, u)]
            error, changes = cells.log_error(mine, self._log_weights)
            if self._thinning:
                return error, changes, math.inf
            doubts, optimal = self._doubts[rows], self.state is None
            rounding.weigh_cuts(doubts, mine, densities[rows], signals[self._kinds[u]].precision)
            doubt = rounding.error_doubt(doubts, mine, self._log_weights, error, optimal)
            return error, changes, doubt

        return self._map(act, range(self.n))

    def _weigh_sides(self, signal: Signal, places: Int64s, ends: Floats, densities: Floats) -> None:
        """Set the shares of the cells at these places, and the density at their cuts if wanted."""
        self.meter.charge(len(places) * signal.mass_work)

        def weigh(piece: tuple[int, int]) -> None:
            some, (low, cut, high) = places[slice(*piece)], ends[:, slice(*piece)]
            sides = np.array([[low, cut], [cut, high]])
            if isinstance(signal, NonAtomic):
                parts = signal.log_mass(*sides)
                if len(densities):
                    densities[some] = signal.log_density(cut)
            elif isinstance(signal, Finite):
                parts, densities[some] = signal.log_levels(*sides.astype(np.int64) + 1), 0
            cells.set_shares(self._known.cells, some, np.array(parts))

        parallel_map(weigh, chunks(len(places), _PIECE))

    def _weigh_events(self) -> tuple[Floats, Floats]:
        """Return the logs of the chances of the three events, and their relative doubts."""
        pieces = self._map(
            lambda piece: events.weigh_events(self._known, self._doubts, self._boxes.logs, *piece),
            chunks(len(self._boxes.logs), _PIECE),
        )
        logs, gains = np.logaddexp.reduce(np.add(pieces, self._log_weights), axis=(0, 3))
        with np.errstate(invalid="ignore", over="ignore"):
            return logs, np.where(logs == -np.inf, 0.0, np.exp(gains - logs))

    def _map(self, function: Callable[..., R], items: range | list[tuple[int, int]]) -> list[R]:
        if len(self._boxes.logs) < _PARALLEL_BOXES:
            return [function(item) for item in items]
        return parallel_map(function, items)

    def rows(self) -> Probabilities:
        errors = np.reshape(self.log_errors, (-1, self.n))
        logs = np.hstack([errors, np.reshape(self.log_events, (-1, 3))])
        doubts, rows = np.reshape(self._relative_doubts, logs.shape), Probabilities.exact(logs)
        doubts = np.where(logs == -np.inf, 0, doubts - _ROUNDING * np.maximum(logs, -1e300))
        # No bound rests on the last column, the disagreement, so it gets all of the promised 1e-9.
        allowed = np.append(np.full(logs.shape[1] - 1, EXACT_PRECISION), 1e-9)
        if (loose := ~(doubts <= allowed)).any():
            logs, doubts = logs[loose], np.nan_to_num(doubts[loose], nan=np.inf, posinf=np.inf)
            with np.errstate(divide="ignore"):
                low, high = logs + np.log1p(-np.minimum(doubts, 1)), logs + np.log1p(doubts)
            rows[loose] = Probabilities.bounded(low, np.minimum(high, 0))
        return rows

    def origins(self) -> Int32s:
        self._split()
        return self._boxes.origin

    def log_masses(self) -> Floats:
        return np.ascontiguousarray(self._boxes.logs.T)

    def actions(self, u: int, boxes: Int64s) -> NDArray[np.int8]:
        return (self._boxes.played[boxes] >> u & 1).astype(np.int8)

    def cells(self, u: int) -> Int32s:
        origin, played, _ = self._boxes
        return np.asarray(2 * self._known.cell[u, origin] + (played >> u & 1))

    def intervals(self, u: int, boxes: Int64s) -> tuple[Floats, Floats]:
        ends, rows, side = self._known.cells["ends"], self._row(u, boxes), self.actions(u, boxes)
        return ends[rows, side], ends[rows, side + 1]

    def own_ratios(self, u: int, boxes: Int64s) -> Floats:
        table, rows = self._known.cells, self._row(u, boxes)
        own = table["own"][rows] + table["share"][rows, self.actions(u, boxes)]
        return np.asarray(own[:, 1] - own[:, 0])

    def _row(self, u: int, boxes: Int64s) -> Array:
        return np.asarray(self._known.starts[u] + self._known.cell[u, self._boxes.origin[boxes]])


def _rows(known: Partitions, u: int) -> slice:
    """Return where an agent's cells are, in the tables of all agents."""
    return slice(known.starts[u], known.starts[u + 1])
