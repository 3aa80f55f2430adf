"""Runs side by side: bit k of a word is an agent's action in run k."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dynamics.memory import aligned
from dynamics.ties import action
from topo.runtime import kernel

Words = NDArray[np.uint64]
Counts = NDArray[np.int64]

ALL, NONE = np.uint64(2**64 - 1), np.uint64(0)
STATES = np.uint64(0xAAAA_AAAA_AAAA_AAAA)  # in a simulation, S = 1 in every other run
_ONE = np.uint64(1)


@cache
def tie_table(ties: int) -> Words:
    """Return a tie rule's action, as whole words, indexed by 2·first + previous."""
    plays = [action(0, ties, first, previous) for first in (0, 1) for previous in (0, 1)]
    return np.where(plays, ALL, NONE)


@kernel(inline=True)
def tie_word(table: tuple[np.uint64, ...], first: np.uint64, previous: np.uint64) -> np.uint64:
    """Return what an indifferent agent plays in each run."""
    after_zero = (table[0] & ~previous) | (table[1] & previous)
    after_one = (table[2] & ~previous) | (table[3] & previous)
    return (after_zero & ~first) | (after_one & first)


@kernel(inline=True)
def _bit_count(word: np.uint64) -> np.int64:
    # The compiler knows this idiom, and emits one instruction for it.
    word = word - ((word >> _ONE) & np.uint64(0x5555_5555_5555_5555))
    pairs = np.uint64(0x3333_3333_3333_3333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F_0F0F_0F0F_0F0F)
    return np.int64((word * np.uint64(0x0101_0101_0101_0101)) >> np.uint64(56))


def tally(
    actions: Words, target: np.uint64, runs: Words, agents: NDArray[np.intp], groups: Counts
) -> tuple[Counts, Counts]:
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
    groups: Counts,
    counts: Counts,
    totals: Counts,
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
                differences = _bit_count((actions[u, w] ^ target) & runs[w])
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


@kernel(inline=True)
def random_word(seed: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next seed and 64 random bits, by SplitMix64."""
    following = seed + np.uint64(0x9E37_79B9_7F4A_7C15)
    bits = (following ^ (following >> np.uint64(30))) * np.uint64(0xBF58_476D_1CE4_E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D0_49BB_1331_11EB)
    return following, bits ^ (bits >> np.uint64(31))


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
