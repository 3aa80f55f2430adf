"""Runs side by side: bit k of a word is an agent's action in run k."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.simulation.memory import aligned
from dynamics.model.ties import TieRule
from topo.runtime import kernel
from topo.runtime.arrays import Int64s, Words, wide
from topo.runtime.bits import popcount, random_word

ALL, NONE = np.uint64(2**64 - 1), np.uint64(0)
STATES = np.uint64(0xAAAA_AAAA_AAAA_AAAA)  # in a simulation, S = 1 in every other run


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
    actions: Words, target: np.uint64, runs: Words, agents: NDArray[np.intp], groups: Int64s
) -> tuple[Int64s, Int64s]:
    """Count the actions that differ from `target`.

    Args:
        actions: A row of words for each vertex.
        target: The word to compare with.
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
    target: np.uint64,
    runs: Words,
    agents: NDArray[np.intp],
    groups: Int64s,
    counts: Int64s,
    totals: Int64s,
    unanimous: Words,
) -> None:
    for u in range(len(actions)):
        for w in range(len(runs)):
            unanimous[0, w] &= ~(actions[u, w] ^ target)
            unanimous[1, w] &= actions[u, w] ^ target
    for k in range(len(agents)):
        u = agents[k]
        for group in range(len(groups) - 1):
            count = np.int64(0)
            for w in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
                differences = wide(popcount((actions[u, w] ^ target) & runs[w]))
                count += differences
                totals[w] += differences
            counts[group, k] = count


def random_words(
    chances: tuple[float, float], shape: tuple[int, int], rng: np.random.Generator
) -> Words:
    """Draw independent bits that are 1 with `chances[S]`, where `STATES` gives S."""
    zero, one = (min(int(chance * 2.0**64), 2**64 - 1) for chance in chances)
    digits = [
        (~STATES if zero >> place & 1 else NONE) | (STATES if one >> place & 1 else NONE)
        for place in reversed(range(64))
    ]
    words = aligned(shape, np.uint64)
    _draw(np.array(digits), rng.integers(2**64, dtype=np.uint64), words.reshape(-1))
    return words


@kernel
def _draw(digits: Words, seed: np.uint64, words: Words) -> None:
    """Compare 64 uniform numbers with their chances, a binary digit at a time.

    About eight digits settle them all.
    """
    for k in range(len(words)):
        below, equal, place = NONE, ALL, 0
        while place < 8 or (equal and place < 64):
            seed, bits = random_word(seed)
            below |= equal & digits[place] & ~bits
            equal &= ~(digits[place] ^ bits)
            place += 1
        words[k] = below
