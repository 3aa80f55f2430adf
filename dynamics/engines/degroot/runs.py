"""Single runs of DeGroot averaging, in whole numbers wherever beliefs can tie."""

import math
from fractions import Fraction

import numpy as np

from dynamics.engines.protocol import Replay
from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.query.query import Query
from topo.runtime import generator
from topo.runtime.arrays import Array


def replay(query: Query, signals: Array) -> Replay:
    """Play from private signals. Each agent holds 2·belief − 1, times a common `scale`."""
    assert query.rounds
    graph, model, random = query.graph, query.model, generator(query.rng)
    first = model.first_log_odds(signals)
    held, scale, step, shares = np.tanh(first / 2), 1, 1, 1 / (graph.degrees + 1)
    if model.levels < math.inf:
        held, scale = _whole_leads(model, signals)
        step = math.lcm(*set((graph.degrees + 1).tolist()))
        shares = step // (graph.degrees + 1).astype(object)
    actions = np.zeros((len(signals), query.rounds, graph.n), np.int8)
    y = np.zeros(actions.shape)
    for t in range(query.rounds):
        if t:
            sums = held.copy()
            np.add.at(sums.T, graph.tails, held.T[graph.indices])
            held, scale = sums * shares, scale * step
            with np.errstate(divide="ignore"):
                y[:, t] = 2 * np.arctanh((held / scale).astype(float)) - first
        actions[:, t] = model.drawn_actions(model.ties.intentions(held, actions[:, :t]), random)
    return Replay(actions, y)


def _whole_leads(model: Model, signals: Array) -> tuple[Array, int]:
    by_kind = [exact_leads(model, s) for s in model.signals if isinstance(s, Finite)]
    scale = math.lcm(*(lead.denominator for leads in by_kind for lead in leads))
    whole = np.array([int(lead * scale) for leads in by_kind for lead in leads], object)
    starts = np.cumsum([0, *map(len, by_kind)])[model.signal_numbers(signals.shape[1])]
    return whole[starts + model.coordinates(signals).astype(np.int64)], scale


def exact_leads(model: Model, signal: Finite) -> list[Fraction]:
    """Return 2·belief − 1 for each level of a private signal."""
    zero, one = model.weights()
    pairs = zip(signal.weights0, signal.weights1, strict=True)
    return [(one * w1 - zero * w0) / (one * w1 + zero * w0) for w0, w1 in pairs]
