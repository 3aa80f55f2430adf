"""The kernels of DeGroot's simulation: draw beliefs, average them, and act on them.

Each belief less 1/2 is a float with a bound on its rounding error and, for a finite signal, its
exact residue modulo a prime. A tie is a float within that bound of 0 whose residue is 0. Within the
bound but with another residue, the action is in doubt, and the bars widen to cover both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.degroot.stationary import PRIME
from dynamics.engines.simulation.words import ALL, NONE, tie_word
from dynamics.numerics.memory import AHEAD, prefetch
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Words, unsigned
from topo.runtime.bits import random_word

TRUSTED_NOISE = 1e-6
LANES = 16  # runs in one word
GUIDE_BITS = 10
_CACHED = 2**14  # vertices whose beliefs need no prefetching


class Beliefs(NamedTuple):
    """Beliefs less 1/2 by vertex and run. For a continuous signal, `residues` has no columns."""

    values: Floats
    residues: NDArray[np.uint32]
    noise: Floats


class Actions(NamedTuple):
    """Words of actions by vertex, with those that are in doubt and those that were ties."""

    played: Words
    doubtful: Words
    tied: Words


@kernel
def draw_levels(
    ends: Words,
    guide: NDArray[np.uint32],
    values: Floats,
    residues: NDArray[np.uint32],
    seed: np.uint64,
    out: Beliefs,
) -> None:
    """Draw private beliefs. A random word's level is the first whose end it does not pass.

    The guide gives a level to start from, by the word's leading bits.
    """
    out_values, out_residues = out.values.reshape(-1), out.residues.reshape(-1)
    for place in range(len(out_values)):
        seed, word = random_word(seed)
        state = np.uint32(place & 1)
        level = guide[state, word >> np.uint64(64 - GUIDE_BITS)]
        while word > ends[state, level]:
            level = np.uint32(level + 1)
        out_values[place], out_residues[place] = values[level], residues[level]


@kernel(inline=True)
def _fold(number: np.uint64) -> np.uint64:
    """Shorten a number by 31 bits and keep its residue."""
    return (number & np.uint64(PRIME)) + (number >> np.uint64(31))


@kernel
def average(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    vertices: NDArray[np.intp],
    own: int,
    inverses: NDArray[np.int64],
    before: Beliefs,
    after: Beliefs,
) -> None:
    """Give each vertex in turn the mean of those it observes and, if `own` is 1, of itself."""
    values, residues, noise = before
    new_values, new_residues, new_noise = after
    sums, exact = np.empty(values.shape[1]), np.empty(residues.shape[1], np.uint64)
    fetched = len(indices) - AHEAD if len(values) > _CACHED else 0
    for k in range(len(vertices)):
        u = unsigned(vertices[k])
        size, inherited = own + indptr[u + 1] - indptr[u], own * noise[u]
        for run in range(len(sums)):
            sums[run] = own * values[u, run]
        for run in range(len(exact)):
            exact[run] = residues[u, run] if own else 0
        for arc in range(indptr[u], indptr[u + 1]):
            v = unsigned(indices[arc])
            if arc < fetched:
                soon = indices[arc + AHEAD]
                prefetch(values, soon * len(sums))
                prefetch(values, soon * len(sums) + LANES // 2)
                prefetch(residues, soon * len(exact))
                prefetch(noise, soon)
            inherited += noise[v]
            for run in range(len(sums)):
                sums[run] += values[v, run]
            for run in range(len(exact)):
                exact[run] += residues[v, run]
        share, inverse = 1 / size, np.uint64(np.uint32(inverses[u]))
        new_noise[u] = inherited * share + (size + 4) * 2.0**-52
        for run in range(len(sums)):
            new_values[u, run] = sums[run] * share
        for run in range(len(exact)):
            short = np.uint64(np.uint32(_fold(exact[run])))  # so that one instruction multiplies
            new_residues[u, run] = _fold(_fold(short * inverse))


@kernel
def act(
    beliefs: Beliefs, table: tuple[np.uint64, ...], first: Words, previous: Actions, out: Actions
) -> None:
    """Play 1 above 1/2, and the tie rule's action at it."""
    values, residues, noise = beliefs
    played, doubtful, tied = out
    last, last_doubtful, _ = previous
    for u in range(len(first)):
        margin = noise[u]
        trusted = residues.shape[1] > 0 and margin < TRUSTED_NOISE
        for w in range(first.shape[1]):
            positive, near, ties = NONE, NONE, NONE
            for lane in range(LANES):
                lead = values[u, unsigned(w * LANES + lane)]
                positive |= np.uint64(lead > 0) << np.uint64(lane)
                near |= np.uint64(abs(lead) <= margin) << np.uint64(lane)
            for lane in range(LANES if near and trusted else 0):
                residue = residues[u, unsigned(w * LANES + lane)]
                ties |= near & np.uint64((residue == 0) | (residue == PRIME)) << np.uint64(lane)
            at_tie = tie_word(table, first[u, w], last[u, w])
            remembers = tie_word(table, first[u, w], ALL) ^ tie_word(table, first[u, w], NONE)
            played[u, w] = (positive & ~ties) | (ties & at_tie)
            doubtful[u, w] = (near & ~ties) | (ties & remembers & last_doubtful[u, w])
            tied[u, w] = ties
