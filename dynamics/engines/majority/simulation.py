"""Majority dynamics simulated on many runs at once."""

import numpy as np

from dynamics.engines.majority import ballots
from dynamics.engines.majority.voting import Election, oscillation_notes, round_work, vote
from dynamics.engines.protocol import Replay
from dynamics.engines.simulation.sampling import Sample, Simulation, Simulator, Spend
from dynamics.engines.simulation.words import ALL, STATES, random_words
from dynamics.model.first_actions import first_action
from dynamics.query.query import Query
from topo.runtime.arrays import Array

_BLOCK_WORDS = 2**16  # over all the agents of a block, so that it stays in the cache


def simulator(query: Query) -> Simulator:
    """Play 64 runs to a word."""
    n = query.graph.n
    words = min(max(_BLOCK_WORDS // n // 16 * 16, 16), 1024)
    model, (_, one) = query.model, query.weights
    by_kind = [first_action(alone)[:, 1] for alone in model.each_alone()]
    chances = np.exp(by_kind)[model.signal_numbers(n)]
    election = Election.of(query, np.full(words, ALL), np.array([0, words]))

    def play(rng: np.random.Generator, spend: Spend) -> Sample:
        spend(1.5 * n * words)
        states = np.full(words, ALL if one == 1 else STATES)
        if one not in (0.5, 1):
            states = random_words(float(one), (1, words), rng)[0]
        first = random_words(chances, (n, words), rng, states)
        votes = vote(election, first, states, spend, rng)
        counts, totals = np.vstack(votes.counts, dtype=float), np.array(votes.totals, float)
        if query.rounds is None:
            counts[-1] /= votes.period
            totals[-1] /= votes.period
        return Sample(counts, totals, restless=int(np.bitwise_count(votes.restless).sum()))

    def notes(share: float) -> tuple[str, ...]:
        return oscillation_notes(query, f"in {100 * share:.3g}% of the runs" if share else None)

    work = 1.5 * n * words + (query.rounds or 2) * round_work(query, words)
    return Simulator(play, words, 64, work, 56 * n * words, notes)


class _Simulation(Simulation):
    def obstacle(self, query: Query) -> str | None:
        if query.model.random and query.rounds is None:
            return "with coins or trembles no finite run shows the limit: give a number of rounds"
        return None

    def replay(self, query: Query, signals: Array) -> Replay:
        return ballots.replay(query, signals)


SIMULATION = _Simulation(simulator)
