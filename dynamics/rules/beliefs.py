"""The kernels of DeGroot's simulation: draw beliefs, average them, and act on them.

Each belief less 1/2 is a float with a bound on its rounding error and, for a finite signal, its
exact residue modulo a prime. A tie is a float within that bound of 0 whose residue is 0. Within the
bound but with another residue, the action is in doubt, and the bars widen to cover both.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.memory import AHEAD, prefetch
from dynamics.rules.lanes import (
    LANES,
    above,
    below,
    equal,
    load,
    masked,
    plus,
    shifted,
    store,
    times,
)
from dynamics.rules.stationary import PRIME
from dynamics.rules.words import ALL, NONE, Words, random_word, tie_word
from dynamics.signals.base import Floats
from topo.runtime import kernel

TRUSTED_NOISE = 1e-6
GUIDE_BITS = 10
_CACHED = 2**14  # vertices whose beliefs need no prefetching
_RUNS = np.uint64(2**LANES - 1)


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
def _fold(numbers: Any) -> Any:
    """Shorten numbers by 31 bits and keep their residues."""
    return plus(masked(numbers, PRIME), shifted(numbers, 31))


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
    width, finite = values.shape[1], residues.shape[1] > 0
    fetched = np.uint64(max(len(indices) - AHEAD, 0) if len(values) > _CACHED else 0)
    for k in range(len(vertices)):
        u = np.uint32(vertices[k])
        start, stop = np.uint64(indptr[u]), np.uint64(indptr[np.uint32(u + 1)])
        size, inherited = own + np.int64(stop - start), own * noise[u]
        for arc in range(start, stop):
            inherited += noise[np.uint32(indices[arc])]
            if arc < fetched:
                soon = indices[arc + np.uint64(AHEAD)]
                prefetch(values, soon * width)
                prefetch(values, soon * width + LANES // 2)
                prefetch(residues, soon * residues.shape[1])
                prefetch(noise, soon)
        share = 1 / size
        new_noise[u] = inherited * share + (size + 4) * 2.0**-52
        for word in range(width // LANES):
            lane = word * LANES
            place = u * width + lane
            sums = times(load(values, place), own)
            if finite:
                exact = masked(load(residues, place), ALL if own else NONE)
                for arc in range(start, stop):
                    sums = plus(sums, load(values, indices[arc] * width + lane))
                    exact = plus(exact, load(residues, indices[arc] * width + lane))
                short = masked(_fold(exact), 2**32 - 1)  # so that one instruction multiplies
                store(new_residues, place, _fold(_fold(times(short, np.uint32(inverses[u])))))
            else:
                for arc in range(start, stop):
                    sums = plus(sums, load(values, indices[arc] * width + lane))
            store(new_values, place, times(sums, share))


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
            place = u * values.shape[1] + w * LANES
            leads = load(values, place)
            near, ties = _RUNS & ~(above(leads, margin) | below(leads, -margin)), NONE
            if near and trusted:
                exact = load(residues, place)
                ties = near & (equal(exact, 0) | equal(exact, PRIME))
            at_tie = tie_word(table, first[u, w], last[u, w])
            remembers = tie_word(table, first[u, w], ALL) ^ tie_word(table, first[u, w], NONE)
            played[u, w] = (above(leads, 0.0) & ~ties) | (ties & at_tie)
            doubtful[u, w] = (near & ~ties) | (ties & remembers & last_doubtful[u, w])
            tied[u, w] = ties
