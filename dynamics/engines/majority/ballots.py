"""Whose votes an agent counts, and what it then intends in given runs."""

import numpy as np

import topo
from dynamics.engines.protocol import Replay
from dynamics.model import Model
from dynamics.query.query import Query
from topo.runtime import generator
from topo.runtime.arrays import Array, Floats, Int32s, Int64s


def counts_itself(model: Model) -> bool:
    """Whether an agent's own last action is among its votes."""
    return model.rule == "majority-self"


def voters(graph: topo.Graph, model: Model) -> tuple[Int64s, Int32s]:
    """Return where each agent's voters start, and the voters."""
    if not counts_itself(model):
        return graph.indptr, graph.indices
    indices = np.insert(graph.indices, graph.indptr[:-1], np.arange(graph.n))
    return graph.indptr + np.arange(graph.n + 1), indices


def intentions(graph: topo.Graph, model: Model, history: Array) -> Floats:
    """Return the chance of intending 1 after these actions, which are by run, round and agent."""
    starts, indices = voters(graph, model)
    votes = np.zeros((len(history), len(indices) + 1), np.int32)
    np.cumsum(2 * history[:, -1, indices] - 1, axis=1, out=votes[:, 1:])
    return model.ties.intentions(np.diff(votes[:, starts], axis=1), history)


def replay(query: Query, signals: Array) -> Replay:
    """Play from private signals. These agents have no beliefs after round 1."""
    assert query.rounds
    model, random = query.model, generator(query.rng)
    actions = np.zeros((len(signals), query.rounds, query.graph.n), np.int8)
    y = np.full(actions.shape, np.nan)
    y[:, 0] = 0
    intended = model.ties.intentions(model.first_leads(signals), actions[:, :0])
    actions[:, 0] = model.drawn_actions(intended, random)
    for t in range(1, query.rounds):
        actions[:, t] = model.drawn_actions(intentions(query.graph, model, actions[:, :t]), random)
        if not model.random and np.array_equal(actions[:, t], actions[:, t - 1]):
            return Replay(actions[:, : t + 1], y[:, : t + 1], True)
    return Replay(actions, y)
