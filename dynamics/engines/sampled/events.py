"""The chances of consensus where the errors are exact, from runs that an exact engine plays."""

import math

import numpy as np

from dynamics.engines.extrapolation.goals import EVENT_HALF_WIDTH
from dynamics.engines.protocol import Engine
from dynamics.engines.simulation.sampling import binomial_bars
from dynamics.model import Model
from dynamics.query.query import MAX_FIGURES, Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime import generator
from topo.runtime.arrays import Array

_WIDTH_OF_ONE = 2.05  # no bar is wider than this, over the root of the number of runs


def plain_signals(model: Model, n: int, states: Array, rng: np.random.Generator) -> Array:
    """Draw a row of private signals under each of these states."""
    signals, runs = (model.signals[number] for number in model.signal_numbers(n)), len(states)
    draws = (np.where(states, *(each.sample(s, runs, rng) for s in (1, 0))) for each in signals)
    return np.column_stack(list(draws))


class SampledRuns(Engine):
    """Plays random signals by the rules of `player`. Those are exact, so a bar is noise alone."""

    name, gives = "sampled runs", "estimated"

    def __init__(self, player: Engine) -> None:
        self._player = player

    def obstacle(self, query: Query) -> str | None:
        return self._player.obstacle(query)

    def run(self, query: Query, known: Curves) -> Curves:
        assert known.events is not None
        assert query.rounds
        if not known.events.is_unknown().any() or known.errors.kind[-1].any():
            return Curves.nothing()
        model, n, rng = query.model, query.graph.n, generator(query.rng)
        width = query.tolerance or 2 * EVENT_HALF_WIDTH
        runs = min(math.ceil((_WIDTH_OF_ONE / width) ** 2), MAX_FIGURES // (n * query.rounds))
        states = rng.random(runs) < float(query.weights[1])
        signals = plain_signals(model, n, states, rng)
        wrong = self._player.replay(query, signals).actions != states[:, None, None]
        some, every = wrong.any(axis=2), wrong.all(axis=2)
        counts = np.stack([~some, every, some & ~every], axis=2).sum(axis=0)
        events = binomial_bars(counts, np.zeros(counts.shape), runs)
        nobody = Probabilities.unknown((len(counts), 0))
        return Curves(nobody, events, np.zeros(0, np.int64), method=self.name)
