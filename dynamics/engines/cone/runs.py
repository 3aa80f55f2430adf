"""Runs of the dynamics, read off the messages of every agent's cone."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.engines.cone.cache import ConeCache, Parts
from dynamics.engines.cone.classing import Classifier
from dynamics.engines.cone.counts import FirstActions
from dynamics.engines.cone.extraction import Search
from dynamics.engines.cone.grouping import by_degree
from dynamics.engines.cone.inbox import Inbox, Views
from dynamics.engines.cone.shapes import Cone, Crowd
from dynamics.engines.cone.shares import widened
from dynamics.engines.cone.solver import Solver
from dynamics.engines.cone.tables import remap, sort_groups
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
        agent. The first two rounds fit any budget.
    """
    values = model.coordinates(np.asarray(signals))
    private = np.atleast_2d(values).T.copy()  # an agent's runs lie side by side
    own = np.zeros(private.shape, np.int64)
    actions, ys = [], []
    cache = ConeCache() if cache is None else cache
    with cache.opened(graph, model, widened(budget, graph.n)) as parts:
        for round in range(1, rounds + 1):
            try:
                play = _early_round if round <= 2 else _later_round
                played, y = play(parts, private, own, round)
            except OutOfBudget:
                break
            own = 2 * own + played
            actions.append(played.T.astype(np.int8))
            ys.append(y.T + 0.0)
    shape = *values.shape[:-1], len(actions), graph.n
    return np.stack(actions, 1).reshape(shape), np.stack(ys, 1).reshape(shape)


def _early_round(parts: Parts, private: Floats, own: Int64s, round: int) -> tuple[Int64s, Floats]:
    players = parts.solver.players
    played, y, runs = np.empty_like(own), np.empty(own.shape), own.shape[1]
    seen = own.astype(np.int8)  # these are read in scattered order, so small is quick
    search, totals = parts.classifier.search, None
    if round == 2 and not len(search.kinds):  # one pass over the edges in order is quickest
        everybody = np.arange(len(own), dtype=np.int32)
        totals = _ones_seen(search, np.zeros(1, np.int32), everybody, seen).reshape(own.shape)
    for (kind, observed), agents in _alike(parts.classifier, round).items():
        if totals is not None and observed:
            ones = totals.take(agents, 0).reshape(-1, 1)
        else:
            ones = _ones_seen(search, np.array([k for k, _ in observed], np.int32), agents, seen)
        evidence = FirstActions(players, kind, observed, ones)
        before, signals = own.take(agents, 0).ravel(), private.take(agents, 0).ravel()
        actions = players[kind].play(before, signals, evidence, round)
        played[agents], y[agents] = actions.reshape(-1, runs), evidence.total()[0].reshape(-1, runs)
    return played, y


def _alike(classifier: Classifier, round: int) -> dict[tuple[int, Crowd], Int32s]:
    """Group the agents by their kind and by the crowd that they have seen before this round."""
    graph = classifier.graph
    if not len(classifier.search.kinds):
        degrees = (graph.degrees * (round - 1)).astype(np.int32)
        starts, order = sort_groups(degrees, int(degrees.max()) + 1)
        return {
            (0, ((0, degree),) if degree else ()): order[starts[degree] : starts[degree + 1]]
            for degree in np.flatnonzero(np.diff(starts)).tolist()
        }
    found = defaultdict(list)
    for u in range(graph.n):
        found[classifier.kind(u), classifier.observed(u) if round == 2 else ()].append(u)
    return {key: np.array(agents, np.int32) for key, agents in found.items()}


def _later_round(parts: Parts, private: Floats, own: Int64s, round: int) -> tuple[Int64s, Floats]:
    (classifier, solver, meter), graph = parts, parts.classifier.graph
    played, y = np.empty_like(own), np.empty(own.shape)
    with task(f"Light cones, round {round}", graph.n) as advance:
        for u in by_degree(graph, np.arange(graph.n))[::-1].tolist():  # refusals come first
            meter.allow(meter.left)
            cone, ports = classifier.place(u, round)
            evidence = _evidence(solver, cone, own[u], [own.take(seen, 0) for seen in ports])
            played[u] = solver.players[cone.kind].play(own[u], private[u], evidence, round)
            y[u] = evidence.total()[0]
            advance(1)
    return played, y


@dataclass(frozen=True)
class _MirroredViews(Views):
    """Views of which some were read with the state and every action reversed.

    Attributes:
        sign: −1 for those, and otherwise 1.
        levels: How many levels the agent's signal has.
    """

    sign: Int64s
    levels: float

    def total(self) -> tuple[Floats, float]:
        y, tolerance = super().total()
        return self.sign * y, tolerance

    def signs(self, cases: Int64s, levels: Int64s) -> Int64s:
        levels = np.where(self.sign[cases] < 0, int(self.levels) - 1 - levels, levels)
        return self.sign[cases] * super().signs(cases, levels)


def _evidence(solver: Solver, cone: Cone, own: Int64s, seen: list[Int64s]) -> Views:
    """Return one agent's view in each run, from its own and its ports' histories."""
    inbox, rounds = solver.inbox(cone, cone.round), cone.round - 1
    # Symmetric messages may hold only the first action 0, so other runs are read in the mirror.
    mirrored = (own >> (rounds - 1)) * solver.players.symmetric
    flip, levels = mirrored * ((1 << rounds) - 1), solver.players[cone.kind].signal.levels
    rows = _views(inbox, own ^ flip, [histories ^ flip for histories in seen])
    signs = partial(solver.exact_signs, cone, inbox)
    return _MirroredViews(inbox, rows, signs, 1 - 2 * mirrored, levels)


def _views(inbox: Inbox, own: Int64s, seen: list[Int64s]) -> Int32s:
    """Find the row of each branch's message in each run, from the histories of its ports."""
    views, rounds = np.empty((len(own), len(seen)), np.int32), inbox.round - 1
    for branch, (start, stop, ports, heard) in enumerate(np.transpose(inbox.layout).tolist()):
        keys = own >> (rounds - heard) << ports * rounds
        spread = 1 << ports * np.arange(rounds)
        for port, histories in enumerate(seen[branch]):
            keys |= remap(histories, spread << port)
        views[:, branch] = rows = start + inbox.table.keys[start : stop - 1].searchsorted(keys)
        if (inbox.table.keys[rows] != keys).any():
            raise OutOfBudget  # a tie of probability 0 has led where nobody has a belief
    return views


@kernel
def _ones_seen(search: Search, columns: Int32s, agents: Int32s, actions: Actions) -> Int64s:
    """Count the ones among the observed of each kind in `columns`, for each agent and then run."""
    indptr, indices, kinds, runs = search.indptr, search.indices, search.kinds, actions.shape[1]
    ones = np.zeros((len(agents) * runs, len(columns)), np.int64)
    for k in range(len(agents) if len(columns) else 0):
        for w in indices[indptr[agents[k]] : indptr[agents[k] + 1]]:
            column = 0
            while column + 1 < len(columns) and columns[column] != kinds[w]:
                column += 1
            for run in range(runs):
                ones[k * runs + run, column] += actions[w, run]
    return ones
