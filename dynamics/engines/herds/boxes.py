"""Herds on the boxes of the whole-graph engine, for a small graph.

Start from the boxes in which all agents play alike. If nobody in the herd has changed so far, then
all that an agent considers possible lies between the herd's part of its cell and the whole cell.
That gives a signal beyond which the agent stays. Move the end of its interval there, which shrinks
the herd for the others, and repeat until a pass finds that every agent stays.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from dynamics.engines.bounds import pooled
from dynamics.engines.herds.herd import Herd
from dynamics.engines.herds.measures import OVERLAP, Measures, measures_for
from dynamics.engines.whole.game import Game
from dynamics.model import Model
from dynamics.results.curves import EVENTS
from dynamics.results.probability import Probabilities
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int32s, Int64s

_MARGIN = 1e-9  # for the rounding of a mass, relative to it, and of a threshold
_FINAL_MARGIN = 1e-8  # relative to the bound
_UNDERFLOW = 1e-290
_OVERSHOOT = 3.0  # each time that an end moves, it goes this many times further past its demand
_NEGLIGIBLE = 0.1  # the boxes left out weigh at most this share of those in which agents differ
_MOST_PASSES = 500


@dataclass
class Cells:
    """The cells of all agents, in one numbering: what an agent has seen and played so far.

    Attributes:
        action: What the agent plays there.
        low: Its signal lies in (low, high], as z.
        high: The other ends.
        masses: The three masses of that interval.
    """

    action: Flags
    low: Floats
    high: Floats
    masses: Floats

    def __getitem__(self, which: Int64s) -> Cells:
        return Cells(self.action[which], self.low[which], self.high[which], self.masses[which])


@dataclass(frozen=True)
class Certificate:
    """The checked herds of one round.

    Attributes:
        round: The round of the boxes.
        error: A proved lower bound on every agent's limit error.
        cells: The herds' part of each cell that they meet.
        boxes: The herds' boxes, each as the cell of every agent.
    """

    round: int
    error: float
    cells: Cells
    boxes: Int32s

    def herds(self, model: Model, agents: tuple[Hashable, ...]) -> list[Herd]:
        """Return the herd of each action that has one."""
        masses, found = _box_masses(self.boxes, self.cells.masses), []
        for action in (0, 1):
            own = np.flatnonzero(self.cells.action[self.boxes[:, 0]] == action)
            wrong = masses[own, 1 - action]
            if wrong.sum() > 0:
                boxes = self.boxes[own[np.argsort(-wrong, kind="stable")]]
                logs = np.log(wrong.sum()) + _FINAL_MARGIN * np.array([[-1], [1]])
                chance = Probabilities.bounded(*logs).at(0)
                low, high = self.cells.low[boxes], self.cells.high[boxes]
                found.append(Herd(action, self.round, agents, chance, model, low=low, high=high))
        return found


def certify(game: Game, model: Model, count: int) -> Certificate:
    """Find the herds among the `count` boxes of the game's last round."""
    measures, everybody = measures_for(model), (1 << game.n) - 1
    cells, boxes, played = _read(game, model, count)
    # An agent's cell in the next round holds the boxes in which it sees the same actions too.
    calm = np.zeros(count, np.int64)
    for u, observed in enumerate(game.watch):
        seen = played & (observed | 1 << u)
        calm |= ((seen == 0) | (seen == observed | 1 << u)).astype(np.int64) << u
    possible = _others_masses(boxes, cells.masses, calm)

    rest = _box_masses(boxes, cells.masses)
    agreed = (played == 0) | (played == everybody)
    negligible = _NEGLIGIBLE * rest[~agreed, OVERLAP].sum() / count
    unanimous = np.flatnonzero(agreed & (rest[:, 0] + rest[:, 1] > negligible))
    met, herd = _renumbered(boxes[unanimous], len(cells.low))
    kept = cells[met]
    alive = _shrink(kept, herd, possible[met], measures)
    herd, inside = herd[alive], unanimous[alive]

    masses = _box_masses(herd, kept.masses)
    ones = played[inside] != 0
    wrong, right = (np.where(ones, masses[:, s], masses[:, 1 - s]) for s in (0, 1))
    rest = rest * [1 + _MARGIN, 1 + _MARGIN, 1 - _MARGIN] + [_UNDERFLOW, _UNDERFLOW, 0]
    rest[inside] -= masses
    by_boxes = (wrong.sum() + _least_pooled_mass(rest).sum()) / 2
    excess = np.maximum(wrong - right * (1 + _MARGIN), 0).sum() / 2
    by_pooling = pooled(model.signal, [game.n]).at(0).low + excess
    margin = _FINAL_MARGIN + _rounding_of_boxes(game)
    return Certificate(game.round, max(by_boxes, by_pooling) * max(1 - margin, 0), kept, herd)


def _rounding_of_boxes(game: Game) -> float:
    """The game's own bound on what rounding has cost, relative to the chance that all are wrong."""
    all_wrong = game.rows().at(-1, game.n + EVENTS.index("all_wrong")).proved
    return all_wrong.log_high - all_wrong.log_low if all_wrong.log_high > -np.inf else 0.0


def _read(game: Game, model: Model, count: int) -> tuple[Cells, Int32s, Int64s]:
    """Return the cells, each box's cell for every agent, and its actions as a bit mask."""
    every, parts, first = np.arange(count), [], 0
    boxes, played = np.empty((count, game.n), np.int32), np.zeros(count, np.int64)
    for u in range(game.n):
        cell, actions = game.cells(u), game.actions(u, every)
        used, cell = _renumbered(cell, int(cell.max()) + 1)
        sample = np.empty(len(used), np.int64)
        sample[cell] = every
        parts.append((actions[sample] != 0, *game.intervals(u, sample)))
        boxes[:, u], first = cell + first, first + len(used)
        played |= actions.astype(np.int64) << u
    action, low, high = map(np.concatenate, zip(*parts, strict=True))
    if model.finite:  # its intervals come as level numbers
        z = np.append(model.finite.z, -np.inf)
        low, high = z[low.astype(int)], z[high.astype(int)]
    return Cells(action, low, high, measures_for(model).of(low, high)), boxes, played


def _renumbered(numbers: Int32s, count: int) -> tuple[Int64s, Int32s]:
    """Return which of `count` numbers occur, and the place of each entry among those."""
    occurs = np.zeros(count, bool)
    occurs[numbers] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[numbers]


def _shrink(cells: Cells, boxes: Int32s, possible: Floats, measures: Measures) -> Int64s:
    """Narrow the cells until every agent stays, and return which of the boxes are left.

    An end moves a little further than it must, and further each time, so that the passes end.
    A pass looks only at the cells that the one before may have upset, except for the last: that
    looks at all and moves nothing, which is the check that what is left is a herd.
    """
    upset, overshoot = np.ones(len(cells.low), bool), np.full(len(cells.low), _MARGIN)
    for _ in range(_MOST_PASSES):
        herd = _others_masses(boxes, cells.masses, _agents_in(boxes, upset))
        ends = np.where(cells.action, cells.low, -cells.high)
        looked_at = np.flatnonzero(upset & (cells.low < cells.high))
        moving, demands = _demands(looked_at, cells.action, ends, herd, possible)
        if not len(moving):
            if upset.all():
                return np.flatnonzero(_agents_in(boxes, cells.low >= cells.high) == 0)
            upset[:] = True
            continue
        overshoot[moving] *= _OVERSHOOT
        demands += overshoot[moving]
        ones, low, high = cells.action[moving], cells.low[moving], cells.high[moving]
        cells.low[moving] = np.where(ones, np.minimum(demands, high), low)
        cells.high[moving] = np.where(ones, high, np.maximum(-demands, low))
        cells.masses[moving] = measures.of(cells.low[moving], cells.high[moving])
        emptied = moving[~cells.masses[moving].any(axis=1)]
        cells.low[emptied] = cells.high[emptied]
        moved, upset = np.zeros((2, len(upset)), bool)
        moved[moving] = True
        upset[boxes[_agents_in(boxes, moved) != 0]] = True
    return np.zeros(0, np.int64)


@kernel
def _demands(
    looked_at: Int64s, action: Flags, ends: Floats, herd: Floats, possible: Floats
) -> tuple[Int64s, Floats]:
    """Return the cells in which some signal may change the agent's action, and for each the
    log-odds in favour of that action which a signal must pass to be safe.

    `ends` holds those log-odds for each cell's weakest signal. `herd` and `possible` are the
    masses of the other agents' signals: in the herd's part of the cell, and in all of it.
    The manual derives the quadratic.
    """
    cells, demands, count = np.empty_like(looked_at), np.empty(len(looked_at)), 0
    for c in looked_at:
        right = int(action[c])
        all_wrong, all_right = possible[c, 1 - right] + _UNDERFLOW, possible[c, right] + _UNDERFLOW
        wrong = herd[c, 1 - right] / all_wrong * (1 - _MARGIN)
        kept = herd[c, right] / all_right * (1 - _MARGIN)
        overlap = max(possible[c, OVERLAP] * (1 - _MARGIN) - herd[c, OVERLAP], 0.0)
        middle = (1 + wrong * kept - (overlap / all_wrong) * (overlap / all_right)) / 2
        root = (middle + np.sqrt(max(middle**2 - wrong * kept, 0.0))) / kept
        demand = np.log(all_wrong / all_right * root) + _MARGIN
        if not ends[c] >= demand:
            cells[count], demands[count] = c, demand if demand < np.inf else np.inf
            count += 1
    return cells[:count], demands[:count]


@kernel
def _others_masses(boxes: Int32s, masses: Floats, counted: Int64s) -> Floats:
    """Sum for each cell, over its boxes, the masses of the other agents' intervals.

    A box adds to the cells of the agents in its bit mask `counted`.
    """
    n, sums = boxes.shape[1], np.zeros_like(masses)
    before = np.ones((n + 1, 3))
    for box in range(len(boxes)):
        if not counted[box]:
            continue
        for u in range(n):
            for k in range(3):
                before[u + 1, k] = before[u, k] * masses[boxes[box, u], k]
        for k in range(3):
            after = 1.0
            for u in range(n - 1, -1, -1):
                if counted[box] >> u & 1:
                    sums[boxes[box, u], k] += before[u, k] * after
                after *= masses[boxes[box, u], k]
    return sums


@kernel
def _agents_in(boxes: Int32s, cells: Flags) -> Int64s:
    """Return for each box the bit mask of the agents whose cell is among these."""
    masks = np.zeros(len(boxes), np.int64)
    for box in range(len(boxes)):
        for u in range(boxes.shape[1]):
            masks[box] |= np.int64(cells[boxes[box, u]]) << u
    return masks


@kernel
def _box_masses(boxes: Int32s, masses: Floats) -> Floats:
    products = np.ones((len(boxes), 3))
    for box in range(len(boxes)):
        for u in range(boxes.shape[1]):
            for k in range(3):
                products[box, k] *= masses[boxes[box, u], k]
    return products


def _least_pooled_mass(masses: Floats) -> Floats:
    """Bound ∫ min(dμ0, dμ1) from below on sets with these masses, by Cauchy and Schwarz."""
    mean, overlap = (masses[:, 0] + masses[:, 1]) / 2, np.maximum(masses[:, OVERLAP], 0)
    share = np.minimum(overlap / mean, 1)
    return np.asarray(overlap * share / (1 + np.sqrt(1 - share**2)))
