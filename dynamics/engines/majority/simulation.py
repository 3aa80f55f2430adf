"""Majority dynamics simulated on many runs at once."""

import math

import numpy as np

from dynamics.engines.majority.voting import oscillation_notes, round_work, vote
from dynamics.engines.simulation.sampling import Sample, Simulation, Simulator, Spend
from dynamics.engines.simulation.words import ALL, STATES, random_words
from dynamics.model.first_actions import first_action
from dynamics.query.query import Query

_BLOCK_WORDS = 2**16  # over all the agents of a block, so that it stays in the cache


def simulator(query: Query) -> Simulator:
    """Play 64 runs to a word."""
    n = query.graph.n
    words = min(max(_BLOCK_WORDS // n // 16 * 16, 16), 1024)
    zero, one = (math.exp(logs[1]) for logs in first_action(query.model))
    runs, groups = np.full(words, ALL), np.array([0, words])

    def play(rng: np.random.Generator, spend: Spend) -> Sample:
        spend(1.5 * n * words)
        votes = vote(query, random_words((zero, one), (n, words), rng), STATES, runs, groups, spend)
        counts, totals = np.vstack(votes.counts, dtype=float), np.array(votes.totals, float)
        if query.rounds is None:
            counts[-1] /= votes.period
            totals[-1] /= votes.period
        return Sample(counts, totals, restless=int(np.bitwise_count(votes.restless).sum()))

    def notes(share: float) -> tuple[str, ...]:
        return oscillation_notes(query, f"in {100 * share:.3g}% of the runs" if share else None)

    work = 1.5 * n * words + (query.rounds or 2) * round_work(query, words)
    return Simulator(play, words, 64, work, 56 * n * words, notes)


SIMULATION = Simulation(simulator)
