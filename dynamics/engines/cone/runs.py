"""One run of the dynamics, read off the messages of every agent's cone."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.budget import Budget
from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.classing import Placed
from dynamics.engines.cone.masses import Floats, Integers
from dynamics.engines.cone.meter import Refused
from dynamics.engines.cone.schedule import by_degree, widened
from dynamics.engines.cone.solver import Solver
from dynamics.signals import Finite, Signal
from topo.runtime import task

Actions = NDArray[np.int8]


def replay(
    graph: topo.Graph, signal: Signal, ties: int, signals: ArrayLike, rounds: int, budget: Budget
) -> tuple[Actions, Floats]:
    """Play from these private signals, for as many of the rounds as every agent's cone allows.

    Returns:
        The actions and Y = Z_u(t) − Z_u(1), each with a row for a round and a column for an
        agent. The first two rounds always fit.
    """
    private = (
        signal.level(signals) * 1.0 if isinstance(signal, Finite) else signal.log_ratio(signals)
    )
    actions: list[Actions] = []
    ys: list[Floats] = []
    own, ones = np.zeros(graph.n, np.int64), np.zeros(graph.n, np.int64)
    opened = ConeCache().opened(graph, signal, ties, widened(budget, graph.n))
    with opened as (classifier, solver, meter):
        for round in range(1, rounds + 1):
            if round <= 2:
                y, tolerance, leads = solver.beliefs.after_counts(graph.degrees * (round - 1), ones)
                played = solver.beliefs.play(own, private, y, tolerance, round, leads)
                ones = np.bincount(graph.tails[played[graph.indices] == 1], minlength=graph.n)
            else:
                played, y = np.empty(graph.n, np.int64), np.empty(graph.n)
                try:
                    with task(f"Light cones, round {round}", graph.n) as advance:
                        for u in by_degree(graph, np.arange(graph.n))[::-1].tolist():
                            meter.allow(meter.left)
                            placed = classifier.place(u, round)
                            played[u], y[u] = _play(solver, placed, own, u, private[u : u + 1])
                            advance(1)
                except Refused:
                    break
            own = 2 * own + played
            actions.append(played.astype(np.int8))
            ys.append(y + 0.0)
    return np.array(actions), np.array(ys)


def _play(
    solver: Solver, placed: Placed, own: Integers, u: int, private: Floats
) -> tuple[int, float]:
    """Look up what one agent has seen, where `own` holds everyone's earlier actions."""
    cone, round = placed.cone, placed.cone.round
    inbox = solver.inbox(cone, round)
    view = np.empty((1, len(cone.branches)), np.int32)
    for slot, (start, stop, _, heard) in enumerate(inbox.slots.tolist()):
        key, histories = int(own[u]) >> (round - 1 - heard), own[placed.ports[slot][::-1]].tolist()
        for age in reversed(range(round - 1)):
            for history in histories:
                key = key << 1 | history >> age & 1
        view[0, slot] = row = start + inbox.table.keys[start:stop].searchsorted(key)
        if row == stop or inbox.table.keys[row] != key:
            raise Refused  # a tie of probability 0 has left the histories that anyone expects
    y = inbox.table.logs[view, 1].sum(axis=1)
    leads = partial(solver.leads, cone, inbox, view)
    played = solver.beliefs.play(own[u : u + 1], private, y, inbox.tolerance(), round, leads)
    return int(played[0]), float(y[0])
