"""Majority dynamics on a small graph as a Markov chain, for any signals, coins and trembles.

A state holds the last actions and, where the tie rule needs them, the first. Its key has a digit
for each agent's last action, and above those a digit for each first action.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np

from dynamics.engines.majority.ballots import intentions
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.tables import to_curves
from dynamics.model import Model
from dynamics.model.first_actions import first_action, first_fractions
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Array, Int64s

_MOST_AGENTS = 18
_STATE_WORK, _STATE_BYTES, _STEP_WORK = 25, 600, 5000


class _Chain(Engine):
    name = "the chain of all profiles of actions"

    def obstacle(self, query: Query) -> str | None:
        if query.rounds is None or query.graph.n > _MOST_AGENTS:
            return f"it plays a given number of rounds, with at most {_MOST_AGENTS} agents"
        return None

    def forecast(self, query: Query) -> Cost:
        if self.obstacle(query):
            return Cost(math.inf)
        model, n = query.model, query.graph.n
        states = 2.0**n * (2**n if model.tremble and _remembers(model) else 1 + 3 * model.random)
        work = (query.rounds or 0) * n * (states * _STATE_WORK + _STEP_WORK)
        memory = states * _STATE_BYTES
        return Cost(work, memory, work <= query.budget.work and memory <= query.budget.memory)

    def run(self, query: Query, known: Curves) -> Curves:
        rows = []
        with suppress(OutOfBudget):
            for actions, masses in _rounds(query):
                rows.append(_figures(query, actions, masses))
        table = Probabilities.ratios(np.reshape(rows, (len(rows), len(query.agents) + 3)))
        if query.model.levels == math.inf:  # the chances of the first actions were rounded
            table.fraction[:] = None
        return to_curves(query, table, self.name, ())


CHAIN = _Chain()


def _remembers(model: Model) -> bool:
    """Whether the tie rule depends on the first action."""
    return model.ties.plays[:2] != model.ties.plays[2:]


def _rounds(query: Query) -> Iterator[tuple[Array, Array]]:
    """Yield each round's profiles of actions, and their masses by state as integers."""
    model, n, meter = query.model, query.graph.n, Meter(query.budget)
    chances = sorted({0, 1, *model.ties.plays})  # of intending 1: a digit's values before a draw
    places = len(chances) ** np.arange(n + 1)
    channel = _whole([[[1 - one, one]] * 2 for one in map(model.played, chances)])
    keys, masses = np.zeros(1, np.int64), np.ones((1, 2), object)
    for u, kind in enumerate(model.signal_numbers(n)):
        first = _whole([_first_chances(model.alone(kind))])
        keys, masses = _drawn(keys, masses, places[u], first, meter)
    actions = keys[:, None] // places[:n] % len(chances)
    keys = keys + (actions @ (1 << np.arange(n))) * places[n] * _remembers(model)
    for _ in range(query.rounds or 0):
        actions = (keys[:, None] // places[:n] % len(chances)).astype(np.int8)
        yield actions, masses
        firsts = keys // places[n]
        history = np.stack([firsts[:, None] >> np.arange(n) & 1, actions], axis=1)
        digits = np.searchsorted(np.array(chances, float), intentions(query.graph, model, history))
        keys, masses = _merged(firsts * places[n] + digits @ places[:n], masses)
        for u in range(n if len(chances) > 2 or model.tremble else 0):
            keys, masses = _drawn(keys, masses, places[u], channel, meter)


def _first_chances(model: Model) -> list[list[Fraction]]:
    """The chances of playing 0 and 1 in round 1, by state."""
    if ones := first_fractions(model):
        return [[1 - one, one] for one in ones]
    return [[Fraction(Decimal(log).exp()) for log in logs] for logs in first_action(model)]


def _whole(chances: list[list[list[Fraction]]]) -> Array:
    """Scale chances by digit, state and action to integers."""
    table = np.array(chances, object)
    return np.asarray(table * math.lcm(*(x.denominator for x in table.flat)) // 1)


def _drawn(
    keys: Int64s, masses: Array, place: int, channel: Array, meter: Meter
) -> tuple[Int64s, Array]:
    """Replace one agent's digit by its action, which is drawn with the chances of `channel`."""
    meter.reserve(2 * len(keys) * _STATE_BYTES)
    meter.charge(_STEP_WORK + len(keys) * _STATE_WORK)
    digits = keys // place % len(channel)
    rows, actions = np.nonzero((channel[:, 0] != 0)[digits])
    keys = keys[rows] + (actions - digits[rows]) * place
    return _merged(keys, masses[rows] * channel[digits[rows], :, actions])


def _merged(keys: Int64s, masses: Array) -> tuple[Int64s, Array]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return distinct, np.add.reduceat(masses[order], starts)


def _figures(query: Query, actions: Array, masses: Array) -> Array:
    """The agents' errors, and the three events."""
    figures = np.zeros(len(query.agents) + 3, object)
    for state, weight in enumerate(query.weights):
        wrong = actions != state
        none, every = ~wrong.any(axis=1), wrong.all(axis=1)
        events = *wrong[:, query.agents].T, none, every, ~(none | every)
        scale = weight / masses[:, state].sum()
        figures += [scale * masses[event, state].sum() for event in events]
    return figures
