"""The arrays that hold a game with a finite signal, and what they cost."""

from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.whole.words import LIMB, to_limbs
from dynamics.model import Model
from dynamics.model.signals import Finite
from topo.runtime.arrays import Floats, Int64s

CELL = np.dtype(
    [
        ("mass0", np.int64),  # sums of the rough masses of its boxes
        ("mass1", np.int64),
        ("boxes", np.int32),
        ("sample", np.int32),  # a box that shows the agent's own interval
        ("stamp", np.int32),  # nonzero when the cell awaits a new decision
        ("mark", np.int32),  # by turns: the cell that it sheds into, a list's head, a threshold
    ]
)


class Weights(NamedTuple):
    """A signal's weights, as the kernels need them for n agents.

    Attributes:
        below: Limbs of the weight below each level, by state.
        chances: Each level's probability by state, or NaN if floats cannot hold them all.
        first_one: The least level that plays 1 in round 1.
        shift: How many bits a rough mass drops. With none, rough masses are exact.
        exact: Limbs of the mass of a first-round box, by its number of ones and the state.
        rough: The same masses, shifted to fit in a word.
    """

    below: Int64s
    chances: Floats
    first_one: int
    shift: int
    exact: NDArray[np.int32]
    rough: Int64s


class Board(NamedTuple):
    """The boxes. Box b < 2**n starts as the profiles whose first actions are the bits of b.

    With two levels no box ever splits, so `span` and `origin` are empty, and masses are
    looked up by the number of ones in b.

    Attributes:
        count: The number of boxes, in an array so that kernels can change it.
        watch: For each agent, the mask of those that it observes.
        cell: Each agent's information cell in each box.
        cell_count: How many cells each agent has.
        bits: Sets of boxes, by agent: where its action changed in the last even round, where
            in the last odd round, and where it plays 1.
        span: For each box and agent, its least level and one more than its greatest.
        origin: The box from which each was split, or itself.
        exact: Limbs of each box's mass by state.
        rough: The same, shifted to fit in a word.
        work: Steps taken for each agent, of about a nanosecond.
    """

    count: Int64s  # type: ignore[assignment]
    watch: Int64s
    cell: NDArray[np.int32]
    cell_count: Int64s
    bits: Int64s
    span: NDArray[np.int16]
    origin: NDArray[np.int32]
    exact: NDArray[np.int32]
    rough: Int64s
    work: Int64s


class Desk(NamedTuple):
    """One thread's room for the cells of the agent whose turn it is.

    Attributes:
        cells: A `CELL` record for each.
        verdict: What the agent plays in each.
        link: Room for a list of boxes.
        leaving: How many boxes are about to leave each cell; zeros between uses.
        numbers: Rows of limbs to calculate in.
    """

    cells: NDArray[Any]
    verdict: NDArray[np.uint8]
    link: NDArray[np.int32]
    leaving: NDArray[np.int32]
    numbers: Int64s


def limb_count(signal: Finite, n: int) -> int:
    """Return how many limbs hold any mass of n signals."""
    return n * signal.total.bit_length() // LIMB + 1


@lru_cache(maxsize=64)
def weights_for(model: Model, n: int) -> Weights:
    """Tabulate a signal for n agents."""
    signal = model.finite
    assert signal
    both, total, cut = (signal.weights0, signal.weights1), signal.total, model.first_one(signal)
    below = [to_limbs([0, *accumulate(w)], limb_count(signal, 1)) for w in both]
    chances = np.array([[weight / total for weight in w] for w in both])
    masses = [sum(w[:cut]) ** (n - k) * sum(w[cut:]) ** k for k in range(n + 1) for w in both]
    shift = max((total**n).bit_length() - 62, 0)
    return Weights(
        np.array(below),
        chances if chances.min() > 1e-290 else chances * np.nan,
        cut,
        shift,
        to_limbs(masses, limb_count(signal, n)).astype(np.int32).reshape(n + 1, 2, -1),
        np.array([mass >> shift for mass in masses], np.int64).reshape(n + 1, 2),
    )


def new_board(weights: Weights, capacity: int) -> Board:
    """Allocate room for this many boxes."""
    n, fixed = len(weights.rough) - 1, weights.chances.shape[1] == 2
    own = 0 if fixed else capacity
    return Board(
        np.zeros(1, np.int64),
        np.zeros(n, np.int64),
        np.empty((n, capacity), np.int32),
        np.zeros(n, np.int64),
        np.zeros((3, n, -(-capacity // 64)), np.int64),
        np.empty((own, n, 2), np.int16),
        np.empty(own, np.int32),
        weights.exact if fixed else np.empty((own, *weights.exact.shape[1:]), np.int32),
        weights.rough if fixed else np.empty((own, 2), np.int64),
        np.zeros(n, np.int64),
    )


def grown(board: Board, weights: Weights, capacity: int) -> Board:
    """Copy the boxes to a larger board."""
    larger = new_board(weights, capacity)
    for old, new in zip(board, larger, strict=True):
        np.asarray(new)[tuple(map(slice, np.asarray(old).shape))] = old
    return larger


def new_desk(weights: Weights, capacity: int) -> Desk:
    """Allocate a desk for a board of this capacity."""
    width = weights.exact.shape[2] + 2 * weights.below.shape[2]
    return Desk(
        np.empty(capacity, CELL),
        np.empty(capacity, np.uint8),
        np.empty(capacity, np.int32),
        np.zeros(capacity, np.int32),
        np.empty((5, width), np.int64),
    )


DESK_BYTES = CELL.itemsize + 9


def box_bytes(signal: Finite, n: int) -> float:
    """Return the memory that one box takes, on the board and on one desk."""
    own = 0 if len(signal.z) == 2 else 4 * n + 20 + 8 * limb_count(signal, n)
    return 4 * n + (3 * n + 2) / 8 + own + DESK_BYTES
