"""Runs of the dynamics, read off the messages of every agent's cone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.engines.cone.beliefs import Beliefs
from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.classing import Classifier
from dynamics.engines.cone.grouping import by_degree
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.rules import Inbox
from dynamics.engines.cone.schedule import widened
from dynamics.engines.cone.shapes import Cone
from dynamics.engines.cone.solver import Solver
from dynamics.engines.cone.tables import remap
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from topo.runtime import kernel, task
from topo.runtime.arrays import Floats, Int32s, Int64s

Actions = NDArray[np.int8]


def replay(
    graph: topo.Graph,
    model: Model,
    signals: ArrayLike,
    rounds: int,
    budget: Budget,
    *,
    cache: ConeCache | None = None,
) -> tuple[Actions, Floats]:
    """Play from private signals, for as many of the rounds as every agent's cone allows.

    Args:
        signals: One for each agent, or a row of them for each of several runs.

    Returns:
        The actions and Y = Z_u(t) − Z_u(1), each indexed by run (if there are several), round and
        agent. The first two rounds always fit.
    """
    values = model.signal.coordinates(signals) * 1.0
    private = np.atleast_2d(values).T.copy()  # an agent's runs lie side by side
    own = np.zeros(private.shape, np.int64)
    actions, ys = [], []
    cache = ConeCache() if cache is None else cache
    with cache.opened(graph, model, widened(budget, graph.n)) as parts:
        for round in range(1, rounds + 1):
            try:
                if round <= 2:
                    played, y = _early_round(graph, parts[1].beliefs, private, own, round)
                else:
                    played, y = _later_round(graph, *parts, private, own, round)
            except OutOfBudget:
                break
            own = 2 * own + played
            actions.append(played.T.astype(np.int8))
            ys.append(y.T + 0.0)
    shape = *values.shape[:-1], len(actions), graph.n
    return np.stack(actions, 1).reshape(shape), np.stack(ys, 1).reshape(shape)


def _early_round(
    graph: topo.Graph, beliefs: Beliefs, private: Floats, own: Int64s, round: int
) -> tuple[Int64s, Floats]:
    degrees = np.repeat(graph.degrees * (round - 1), own.shape[1])
    ones = _ones_seen(graph.indptr, graph.indices, own)
    y, tolerance, leads = beliefs.after_counts(degrees, ones.ravel())
    played = beliefs.play(own.ravel(), private.ravel(), y, tolerance, round, leads)
    return played.reshape(own.shape), y.reshape(own.shape)


def _later_round(
    graph: topo.Graph,
    classifier: Classifier,
    solver: Solver,
    meter: JobMeter,
    private: Floats,
    own: Int64s,
    round: int,
) -> tuple[Int64s, Floats]:
    played, y = np.empty_like(own), np.empty(own.shape)
    with task(f"Light cones, round {round}", graph.n) as advance:
        for u in by_degree(graph, np.arange(graph.n))[::-1].tolist():  # refusals come first
            meter.allow(meter.left)
            cone, ports = classifier.place(u, round)
            seen = [own[vertices] for vertices in ports]
            played[u], y[u] = _play(solver, cone, own[u], seen, private[u])
            advance(1)
    return played, y


def _play(
    solver: Solver, cone: Cone, own: Int64s, seen: list[Int64s], private: Floats
) -> tuple[Int64s, Floats]:
    """Return one agent's action and Y in each run, from its own and its ports' histories."""
    beliefs, inbox, rounds = solver.beliefs, solver.inbox(cone, cone.round), cone.round - 1
    # Symmetric messages may hold only the first action 0, so other runs are read in the mirror.
    mirrored = (own >> (rounds - 1)) * beliefs.symmetric
    flip, sign = mirrored * ((1 << rounds) - 1), 1 - 2 * mirrored
    views = _views(inbox, own ^ flip, [histories ^ flip for histories in seen])
    y = sign * inbox.table.logs[views, 1].sum(axis=1)

    def leads(runs: Int64s, levels: Int64s) -> Int64s:
        levels = np.where(mirrored[runs], len(beliefs.level_logs) - 1 - levels, levels)
        return np.asarray(sign[runs] * solver.leads(cone, inbox, views, runs, levels))

    return beliefs.play(own, private, y, inbox.tolerance(), cone.round, leads), y


def _views(inbox: Inbox, own: Int64s, seen: list[Int64s]) -> Int32s:
    """Find the row of each branch's message in each run, from the histories of its ports."""
    views, rounds = np.empty((len(own), len(seen)), np.int32), inbox.round - 1
    for slot, (start, stop, ports, heard) in enumerate(inbox.slots.tolist()):
        keys = own >> (rounds - heard) << ports * rounds
        spread = 1 << ports * np.arange(rounds)
        for port, histories in enumerate(seen[slot]):
            keys |= remap(histories, spread << port)
        views[:, slot] = rows = start + inbox.table.keys[start : stop - 1].searchsorted(keys)
        if (inbox.table.keys[rows] != keys).any():
            raise OutOfBudget  # a tie of probability 0 has led where nobody has a belief
    return views


@kernel
def _ones_seen(indptr: Int64s, indices: Int32s, actions: Int64s) -> Int64s:
    ones = np.zeros_like(actions)
    for u in range(len(actions)):
        for arc in range(indptr[u], indptr[u + 1]):
            for run in range(actions.shape[1]):
                ones[u, run] += actions[indices[arc], run]
    return ones
