"""The arrays that hold a game with finite signals, and the memory that they take."""

import math
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.whole.finite.limbs import LIMB, to_limbs
from dynamics.model import Model
from dynamics.model.signals import Finite
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

MAX_BOXES = 2**31 - 2  # their numbers have 32 bits

# Rows of `BoxTable.sets`. Rows 0 and 1 hold the changes of action in even and in odd rounds.
PLAYS_ONE, STRADDLES = 2, 3
# Columns of `BoxTable.levels`.
LOW, HIGH, CUT = 0, 1, 2

CELL = np.dtype(
    [
        ("mass0", np.int64),  # sums of the rough masses of its boxes
        ("mass1", np.int64),
        ("boxes", np.int32),
        ("sample", np.int32),  # a box that is in the cell, or has been
        ("news", np.int32),  # 0 while its decision stands; else −1, or 1 + who last divided it
        ("link", np.int32),  # the cell that its boxes leave for, or the head of a list of them
    ]
)
CELL_BYTES = CELL.itemsize + 1
WORKSPACE_BYTES = CELL_BYTES + 8  # for each box


class Weights(NamedTuple):
    """The signals and the prior, as the kernels need them.

    A *mass* is an integer: a weight of the state, times one weight from each agent's signal.

    Attributes:
        two_levels: Whether all share a signal with two levels, which their first actions reveal.
            No box ever splits then, and a box's mass follows from its number of ones.
        kinds: The number of each agent's signal.
        levels: How many levels each signal has.
        first_one: For each signal, the least level that plays 1 in round 1.
        below: Limbs of the weight below each level, by signal and state.
        chances: Each level's probability, likewise; NaN if floats cannot hold them all.
        prior: Limbs of each state's weight.
        shift: How many bits a *rough* mass drops to fit in a word. With none, it is exact.
        exact: Limbs of the first boxes' masses, by state. With `two_levels` there is a row for
            each number of ones, and otherwise a single one, for the box of all profiles.
        rough: The same as rough masses.
    """

    two_levels: bool
    kinds: Int32s
    levels: Int64s
    first_one: Int64s
    below: Int64s
    chances: Floats
    prior: Int64s
    shift: int
    exact: Int32s
    rough: Int64s


class BoxTable(NamedTuple):
    """The graph, and the boxes of signal profiles that share a history.

    With `two_levels`, box b is the profile whose first actions are the bits of b. Then `levels`
    and `origin` are empty, and `exact` and `rough` are those of the `Weights`.

    Attributes:
        two_levels: As in the `Weights`.
        size: The number of boxes, in an array so that kernels can change it.
        indptr: Where each agent's row of `observed` starts.
        observed: Those whom each agent observes.
        cell: By agent and box, the agent's cell.
        cell_count: How many cells each agent has.
        sets: Sets of boxes, with a bit for each, by row and agent: where the agent has just
            changed its action, where it plays 1, and where its threshold cuts the box.
        levels: By agent and cell, its least level, one more than its greatest, and the least
            that plays 1 if the cell is about to be cut there, or else 0.
        origin: The box from which each was cut.
        exact: Limbs of each box's mass by state.
        rough: The same as rough masses.
        steps: The work done for each agent, in steps of about a nanosecond.
    """

    two_levels: bool
    size: Int64s
    indptr: Int64s
    observed: Int32s
    cell: Int32s
    cell_count: Int64s
    sets: Int64s
    levels: NDArray[np.int16]
    origin: Int32s
    exact: Int32s
    rough: Int64s
    steps: Int64s


class CellTable(NamedTuple):
    """One agent's cells: a `CELL` record for each, and what the agent plays there."""

    records: Array
    choice: NDArray[np.uint8]


class Scratch(NamedTuple):
    """One thread's room to work in.

    Attributes:
        boxes: Room for a number for each box.
        leaving: How many boxes are about to leave each cell; zeros between uses.
        numbers: Rows of limbs to calculate in.
    """

    boxes: Int32s
    leaving: Int32s
    numbers: Int64s


def finite_signals(model: Model) -> list[Finite]:
    """Return those of the model's signals that are finite."""
    return [signal for signal in model.signals if isinstance(signal, Finite)]


@lru_cache(maxsize=64)
def has_two_levels(model: Model) -> bool:
    """Whether the game has `Weights.two_levels`."""
    signal = model.finite
    return signal is not None and signal.levels == 2 and model.first_one(signal) == 1


def signal_counts(model: Model, n: int) -> list[int]:
    """Return how many of the n agents have each signal."""
    return np.bincount(model.assignment).tolist() if model.assignment else [n]


def signal_total(model: Model, n: int) -> int:
    """Return the weight of all signal profiles, which is the same in both states."""
    pairs = zip(finite_signals(model), signal_counts(model, n), strict=True)
    return math.prod(signal.total**count for signal, count in pairs)


@lru_cache(maxsize=64)
def limb_count(model: Model, n: int) -> int:
    """Return how many limbs hold any mass, or sum of masses."""
    pairs = zip(finite_signals(model), signal_counts(model, n), strict=True)
    bits = sum(count * math.log2(signal.total) for signal, count in pairs)
    return int(bits + math.log2(model.prior.denominator) + 1) // LIMB + 1


@lru_cache(maxsize=64)
def weights_for(model: Model, n: int) -> Weights:
    """Tabulate the signals and the prior of n agents."""
    signals, states, total = finite_signals(model), model.whole_weights, signal_total(model, n)
    most, width = max(len(signal.z) for signal in signals), limb_count(model, n)
    own_width = max(signal.total.bit_length() for signal in signals) // LIMB + 1
    below = np.zeros((len(signals), 2, most + 1, own_width), np.int64)
    chances = np.ones((len(signals), 2, most))
    for kind, signal in enumerate(signals):
        for state, weights in enumerate((signal.weights0, signal.weights1)):
            below[kind, state, : len(weights) + 1] = to_limbs([0, *accumulate(weights)], own_width)
            chances[kind, state, : len(weights)] = [weight / signal.total for weight in weights]
    masses = [weight * total for weight in states]
    if has_two_levels(model):
        by_state = list(zip(states, (signals[0].weights0, signals[0].weights1), strict=True))
        masses = [p * w[0] ** (n - k) * w[1] ** k for k in range(n + 1) for p, w in by_state]
    shift = max((max(states) * total).bit_length() - 62, 0)
    return Weights(
        has_two_levels(model),
        model.signal_numbers(n),
        np.array([len(signal.z) for signal in signals]),
        np.array([model.first_one(signal) for signal in signals]),
        below,
        chances if chances.min() > 1e-290 else chances * np.nan,
        to_limbs(list(states), width),
        shift,
        to_limbs(masses, width).astype(np.int32).reshape(-1, 2, width),
        np.array([mass >> shift for mass in masses], np.int64).reshape(-1, 2),
    )


def new_boxes(weights: Weights, arcs: int, capacity: int) -> BoxTable:
    """Allocate room for this many boxes, on a graph with this many arcs."""
    n, fixed = len(weights.kinds), weights.two_levels
    own = 0 if fixed else capacity
    return BoxTable(
        fixed,
        np.zeros(1, np.int64),
        np.zeros(n + 1, np.int64),
        np.zeros(arcs, np.int32),
        np.empty((n, capacity), np.int32),
        np.zeros(n, np.int64),
        np.zeros((3 if fixed else 4, n, -(-capacity // 64)), np.int64),
        np.empty((0 if fixed else n, own, 3), np.int16),
        np.empty(own, np.int32),
        weights.exact if fixed else np.empty((own, *weights.exact.shape[1:]), np.int32),
        weights.rough if fixed else np.empty((own, 2), np.int64),
        np.zeros(n, np.int64),
    )


def grown(boxes: BoxTable, weights: Weights, capacity: int) -> BoxTable:
    """Copy the boxes to a larger table."""
    larger = new_boxes(weights, len(boxes.observed), capacity)
    used = boxes._replace(levels=boxes.levels[:, : boxes.cell_count.max()])
    for old, new in zip(used[1:], larger[1:], strict=True):
        np.asarray(new)[tuple(map(slice, np.asarray(old).shape))] = old
    return larger


def new_cells(capacity: int) -> CellTable:
    """Allocate room for this many cells."""
    return CellTable(np.empty(capacity, CELL), np.empty(capacity, np.uint8))


def copy_cells(source: CellTable, target: CellTable, count: int) -> CellTable:
    """Copy the first cells of one table to another, and return that."""
    np.copyto(target.records[:count].view(np.int64), source.records[:count].view(np.int64))
    target.choice[:count] = source.choice[:count]
    return target


def new_scratch(weights: Weights, capacity: int) -> Scratch:
    """Allocate room to work on this many boxes."""
    width = weights.exact.shape[2] + 2 * weights.below.shape[3]
    numbers = np.empty((5, width), np.int64)
    return Scratch(np.empty(capacity, np.int32), np.zeros(capacity, np.int32), numbers)


def box_bytes(model: Model, n: int) -> float:
    """Return the memory that one box takes, with one thread's cells and scratch."""
    own = 0 if has_two_levels(model) else 6.125 * n + 20 + 8 * limb_count(model, n)
    return 4 * n + (3 * n + 2) / 8 + own + WORKSPACE_BYTES


def capacity_for(needed: int, held: int, each: float, memory: float) -> int:
    """Choose the capacity of a table that replaces one of `held` boxes; 0 if none will do."""
    fitting = min(int(memory / each) - held, MAX_BOXES)
    return min(max(3 * needed, 1024), fitting) if needed <= fitting else 0
