"""What a game will cost: foreseen from the graph, or from the rounds already played.

Where boxes split, their number cannot be known in advance. Each agent is taken to multiply it by a
factor that grows with its degree and the rounds, up to a share of its signal's levels. The
constants were fitted to paths, cycles, trees, cliques and random graphs of 3 to 16 agents.
"""

import math
from functools import lru_cache
from itertools import compress

import numpy as np

import topo
from dynamics.engines.whole.finite import game as finite
from dynamics.engines.whole.finite import tables
from dynamics.engines.whole.game import MAX_AGENTS
from dynamics.engines.whole.nonatomic import game as nonatomic
from dynamics.model import Model
from dynamics.model.signals import Finite
from topo.runtime.arrays import Floats, Int64s

Need = tuple[float, float]  # work and bytes

_HOPELESS = math.inf, math.inf
_LONGEST = 64  # rounds that are told apart; no forecast changes much after so many
_SURE_MARGIN = 10  # covers the forecast's own error, for a non-atomic signal


def graph_cost(graph: topo.Graph, model: Model, rounds: int | None) -> Need:
    """Forecast the work and the memory of `run`. Both are infinite if it is hopeless."""
    if first_boxes(model, graph.n) > tables.MAX_BOXES:
        return _HOPELESS
    return cost(model, graph.degrees, _depths(graph), rounds)


def least_cost(model: Model, n: int, arcs: int, rounds: int | None) -> Need:
    """Forecast the same for any graph of this size, supposing that no box splits after round 1."""
    if first_boxes(model, n) > tables.MAX_BOXES:
        return _HOPELESS
    degrees = np.full(n, arcs / n)
    if tables.has_two_levels(model):
        return cost(model, degrees, np.full(n, _LONGEST), rounds)
    return cost(model, degrees, np.zeros(n, np.int64), min(rounds or 2, 2))


def cost(model: Model, degrees: Int64s | Floats, depths: Int64s, rounds: int | None) -> Need:
    """Forecast the same for agents with these degrees, who can hear news for so many rounds."""
    last = min(rounds or _LONGEST, int(depths.max()) + 2, _LONGEST)
    if model.levels < math.inf:
        return _finite_cost(model, degrees, depths, last)
    return _nonatomic_cost(model, degrees, depths, last)


def sure_cost(model: Model, n: int, rounds: int | None) -> Need:
    """Return work and memory that suffice on any graph of n agents who share one signal.

    For a finite signal it counts a box for every profile, held twice while its table grows, and
    allows several times as many rounds as any graph that we know takes to settle.
    """
    everyone, always = np.full(n, n - 1), np.full(n, _LONGEST)
    work, memory = cost(model, everyone, always, rounds)
    if model.levels == math.inf:
        return (work * _SURE_MARGIN, memory * _SURE_MARGIN) if rounds else _HOPELESS
    if work == math.inf or (boxes := model.levels**n) > tables.MAX_BOXES:
        return _HOPELESS
    played = min(rounds or math.inf, 4 * n * (model.levels - 1) ** 2)
    limbs = tables.limb_count(model, n)
    steps = n * played * (4 + limbs / 4) + n * n * 6 * min(played, 3) + n * (32 + 4 * limbs)
    held = 1 if tables.has_two_levels(model) else 2
    work = max(work, finite.starting_cost(model, n)[0] + boxes * steps / finite.STEPS_PER_UNIT)
    return work, max(memory, held * boxes * tables.box_bytes(model, n))


def still_to_come(game: nonatomic.NonAtomicGame, rounds: int) -> Need:
    """Forecast the rest of a game's work and its memory, from the growth of its last rounds."""
    last, played = min(rounds, int(_depths(game.graph).max()) + 2), game.round
    if played < 4:
        work, memory = graph_cost(game.graph, game.model, min(rounds, 5))
        return work / _SURE_MARGIN, memory / _SURE_MARGIN
    # Growth tends to slow down, and stopping too early is the worse mistake.
    growth = (game.sizes[-1].boxes / game.sizes[-3].boxes) ** 0.4
    factors = growth ** np.arange(min(max(last - played, 0), _LONGEST) + 1)
    if game.sizes[-1].boxes * factors[-1] > nonatomic.MAX_BOXES:
        return _HOPELESS
    return game.sizes[-1].work * factors[1:].sum(), game.sizes[-1].memory * factors[-1]


def first_boxes(model: Model, n: int) -> float:
    """Return how many boxes there are after round 1."""
    counts = tables.signal_counts(model, n)
    return float(2 ** min(sum(compress(counts, _reveals(model))), 1000))


@lru_cache(maxsize=64)
def _reveals(model: Model) -> list[bool]:
    """For each signal, whether both actions are played in round 1."""
    return [
        0 < model.first_one(signal) < signal.levels
        if isinstance(signal, Finite)
        else signal.z_range[0] < -model.log_odds < signal.z_range[1]
        for signal in model.signals
    ]


def _depths(graph: topo.Graph) -> Int64s:
    """Return the length of the longest walk from each agent, or `_LONGEST` if that is more."""
    if graph.degrees.all():
        return np.full(graph.n, _LONGEST)
    depths, walking = np.zeros(graph.n, np.int64), graph.degrees > 0
    for depth in range(1, _LONGEST):
        depths[walking] = depth
        further = np.zeros(graph.n, np.bool_)
        further[graph.tails[walking[graph.indices]]] = True
        if np.array_equal(further, walking):
            break
        walking = further
    depths[walking] = _LONGEST
    return depths


def _boxes_by_round(model: Model, degrees: Int64s | Floats, depths: Int64s, last: int) -> Floats:
    """Forecast the number of boxes after each of the rounds from 1 to `last`."""
    if tables.has_two_levels(model):
        return np.full(last, 2.0 ** len(degrees))
    kinds = model.signal_numbers(len(degrees))
    levels = np.array([signal.levels for signal in model.signals])[kinds]
    first = math.log(2) * np.array(_reveals(model))[kinds]
    if not (cutting := np.log(levels) > first + 1e-9).any():
        return np.full(last, math.exp(first.sum()))
    # Growth slows down sooner in a small group and on a sparse graph, above all if beliefs are
    # bounded.
    bounded = np.array([s.bounded and not s.atomic for s in model.signals])[kinds[cutting]]
    sparse = 1 - degrees[cutting] / max(len(degrees) - 1, 1)
    power = 0.98 - 0.27 / max(int(np.count_nonzero(levels > 1)), 2) - 0.25 * sparse * bounded
    power += 0.09 * (1 - sparse.mean()) ** 3
    rate = (0.29 + 0.084 * np.log(np.maximum(degrees[cutting], 1))) * (1 - 1.3 / levels[cutting])
    growth = rate * np.minimum(np.arange(last)[:, None], depths[cutting]) ** power
    most = np.minimum(0.67 * (np.log(levels) - first)[cutting], 1e3)
    logs = first.sum() + (most * np.tanh(growth / most)).sum(axis=1)
    return np.asarray(np.exp(np.minimum(logs, 100)))


def _finite_cost(model: Model, degrees: Int64s | Floats, depths: Int64s, last: int) -> Need:
    n, arcs = len(degrees), float(degrees.sum())
    work, memory = finite.starting_cost(model, n)
    if work == math.inf:
        return _HOPELESS
    boxes, limbs = _boxes_by_round(model, degrees, depths, last)[-1], tables.limb_count(model, n)
    if boxes > tables.MAX_BOXES:
        return _HOPELESS
    played = min(last - 1, 3.1 * n * n / max(arcs, 1))  # dense graphs settle sooner
    steps = 0.6 * n * played * (1 + limbs / 12) + 0.95 * arcs * min(last - 1, 3)
    if not tables.has_two_levels(model):
        steps = 1.5 * steps + n * (16 + limbs) + 0.3 * arcs * model.levels * min(last - 1, 4)
        memory = boxes * tables.box_bytes(model, n) * 1.5  # the table is copied as it grows
    calls = finite.TURN_STEPS * n * last if n > MAX_AGENTS else 0
    return float(work + (boxes * steps + calls) / finite.STEPS_PER_UNIT), float(memory)


def _nonatomic_cost(model: Model, degrees: Int64s | Floats, depths: Int64s, last: int) -> Need:
    if (n := len(degrees)) > MAX_AGENTS:
        return _HOPELESS
    boxes = np.append(1, _boxes_by_round(model, degrees, depths, last)[:-1])
    if boxes[-1] > nonatomic.MAX_BOXES:
        return _HOPELESS
    cells = (boxes[:, None] ** np.minimum((degrees + 1) / n, 1) ** 0.59).sum(axis=1)
    each = nonatomic.CELL_WORK + 0.54 * max(signal.mass_work for signal in model.signals)
    work = n * (boxes * nonatomic.BOX_WORK + nonatomic.ROUND_WORK) + cells * each
    memory = boxes[-1] * nonatomic.box_bytes(n) + cells[-2:].sum() * nonatomic.CELL_BYTES
    return float(work.sum()), float(memory)
