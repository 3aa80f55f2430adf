"""Runs side by side: bit k of a word is an agent's action in run k."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynamics.model.ties import TieRule
from dynamics.numerics.memory import aligned
from topo.runtime import kernel
from topo.runtime.arrays import Int64s, Words, wide
from topo.runtime.bits import popcount, random_word

ALL, NONE = np.uint64(2**64 - 1), np.uint64(0)
STATES = np.uint64(0xAAAA_AAAA_AAAA_AAAA)  # at even odds, S = 1 in every other run


@cache
def tie_table(ties: TieRule) -> Words:
    """Return a tie rule's action, as whole words, indexed by 2·first + previous."""
    return np.where(np.array(ties.plays, bool), ALL, NONE)


@kernel(inline=True)
def tie_word(table: tuple[np.uint64, ...], first: np.uint64, previous: np.uint64) -> np.uint64:
    """Return what an indifferent agent plays in each run."""
    after_zero = (table[0] & ~previous) | (table[1] & previous)
    after_one = (table[2] & ~previous) | (table[3] & previous)
    return (after_zero & ~first) | (after_one & first)


def tally(
    actions: Words, target: Words, runs: Words, agents: NDArray[np.intp], groups: Int64s
) -> tuple[Int64s, Int64s]:
    """Count the actions that differ from `target`.

    Args:
        actions: A row of words for each vertex.
        target: The row to compare with.
        runs: The bits of each word that hold a run.
        agents: The vertices to count for.
        groups: Where each group of words starts, and where the last one ends.

    Returns:
        For each group, the runs in which each agent differs, no vertex does, all do, and only
        some do; and for each word, the number of differences among the agents.
    """
    counts = np.empty((len(groups) - 1, len(agents) + 3), np.int64)
    totals = np.zeros(len(runs), np.int64)
    unanimous = np.array([runs, runs])
    _tally(actions, target, runs, agents, groups, counts, totals, unanimous)
    events = np.bitwise_count([*unanimous, runs ^ unanimous[0] ^ unanimous[1]])
    counts[:, -3:] = np.add.reduceat(events, groups[:-1], axis=1, dtype=np.int64).T
    return counts, totals


@kernel
def _tally(
    actions: Words,
    target: Words,
    runs: Words,
    agents: NDArray[np.intp],
    groups: Int64s,
    counts: Int64s,
    totals: Int64s,
    unanimous: Words,
) -> None:
    for u in range(len(actions)):
        for w in range(len(runs)):
            unanimous[0, w] &= ~(actions[u, w] ^ target[w])
            unanimous[1, w] &= actions[u, w] ^ target[w]
    for k in range(len(agents)):
        u = agents[k]
        for group in range(len(groups) - 1):
            count = np.int64(0)
            for w in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
                differences = wide(popcount((actions[u, w] ^ target[w]) & runs[w]))
                count += differences
                totals[w] += differences
            counts[group, k] = count


def random_words(
    chances: ArrayLike,
    shape: tuple[int, ...],
    rng: np.random.Generator,
    states: Words | None = None,
) -> Words:
    """Draw independent bits that are 1 with a chance.

    That is one number; or one for each row and state, where `states` gives each column's.
    """
    thresholds = np.minimum(np.multiply(chances, 2.0**64), np.nextafter(2.0**64, 0))
    thresholds = np.array(np.broadcast_to(thresholds.astype(np.uint64), (shape[0], 2)), order="C")
    words, seed = aligned(shape, np.uint64), rng.integers(2**64, dtype=np.uint64)
    _draw(thresholds, np.zeros(shape[1], np.uint64) if states is None else states, seed, words)
    return words


@kernel
def _draw(thresholds: Words, states: Words, seed: np.uint64, words: Words) -> None:
    """Compare 64 uniform numbers with their thresholds, a binary digit at a time.

    About eight digits settle them all.
    """
    zero, flip = np.empty(64, np.uint64), np.empty(64, np.uint64)  # each digit, as a whole word
    for row in range(len(words)):
        under_zero, under_one = wide(thresholds[row, 0]), wide(thresholds[row, 1])
        before = thresholds[max(row - 1, 0)]
        if row == 0 or thresholds[row, 0] != before[0] or thresholds[row, 1] != before[1]:
            for place in range(64):
                zero[place] = under_zero << place >> 63
                flip[place] = (under_zero ^ under_one) << place >> 63
        for w in range(len(states)):
            below, equal, place = NONE, ALL, 0
            while place < 8 or (equal and place < 64):
                digit = zero[place] ^ (flip[place] & states[w])
                seed, bits = random_word(seed)
                below |= equal & digit & ~bits
                equal &= ~(digit ^ bits)
                place += 1
            words[row, w] = below
