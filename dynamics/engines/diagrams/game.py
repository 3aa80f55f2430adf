"""Rounds of play, in which each agent's cell and action are functions of all the signals.

A *cell* is what an agent knows: the level of its signal and all the actions that it has seen.
"""

from dataclasses import dataclass

import numpy as np

import topo
from dynamics.engines.cone.players import FinitePlayer, actions, players_of
from dynamics.engines.diagrams.diagram import Diagram, Signals, own_level, pair, relabelled, weigh
from dynamics.numerics import masses
from dynamics.numerics.logs import log_sum
from dynamics.numerics.masses import EPSILON, REAL, Masses, Ring
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s

TURN_WORK = 10_000  # for the interpreter's part of one agent's round
ARC_WORK = 1.2  # for one pass over one arc
_AS_ROUND = 3  # `Agent.own` has two bits, as a history has in this round
_PASS_WORK, _LAYER_WORK, _ARC_BYTES = 500, 20, 64


@dataclass
class Agent:
    """One agent after the rounds that it has played.

    Attributes:
        own: For each cell, twice its first action plus its latest.
        news: By round, its action if that shows something new, and otherwise `None`.
        errors: By round, the log of its error.
        last_change: The last round so far in which its action changed in some history.
    """

    cells: Diagram
    own: Int64s
    news: list[Diagram | None]
    errors: list[float]
    last_change: int = 1


class Game:
    """Lets each agent play its rounds, in any order in which those that it observes are ready."""

    def __init__(self, query: Query, meter: Meter) -> None:
        graph, model = query.graph, query.model
        self._graph, self._meter, self._players = graph, meter, players_of(model)
        self._log_weights = np.array([log_fraction(weight) for weight in query.weights])
        self._kinds, self._places = model.signal_numbers(graph.n), _depth_first_places(graph)
        levels = np.array([signal.levels for signal in model.signals], np.int64)
        kinds = self._kinds[np.argsort(self._places)]
        self._signals = Signals(levels[kinds], (np.cumsum(levels) - levels)[kinds])
        self._slack = max(self._player(kind).slack for kind in range(len(levels)))
        self._chances: dict[Ring, Masses] = {}
        self._bytes = 0
        self.agents: dict[int, Agent] = {}

    def rounds(self, u: int) -> int:
        """Count the rounds that the agent has played."""
        return len(self.agents[u].errors) if u in self.agents else 0

    def play(self, u: int, most_arcs: int) -> None:
        """Play an agent's next round. Raise `OutOfBudget` if its cells need too many arcs."""
        if u not in self.agents:
            self.agents[u] = self._first_round(u)
            return
        agent, round = self.agents[u], self.rounds(u) + 1
        cells, parents = agent.cells, np.arange(agent.cells.values)
        self._meter.charge(_PASS_WORK)
        for w in self._graph.row(u).tolist():
            if news := self.agents[w].news[round - 2]:
                self._meter.reserve(self._bytes + _ARC_BYTES * most_arcs)
                cells, before = pair(cells, news, self._signals.levels, most_arcs)
                if not cells.values:
                    self._meter.charge(ARC_WORK * most_arcs)
                    raise OutOfBudget
                self._charge(cells)
                parents = parents[before]
        if len(parents) == agent.cells.values:  # it has learnt nothing, so it plays as before
            agent.news.append(None)
            agent.errors.append(agent.errors[-1])
            return
        self._meter.charge(TURN_WORK)
        logs, own = masses.to_logs(self._weigh(cells, REAL)), agent.own[parents]
        split = np.flatnonzero(np.bincount(parents)[parents] > 1)
        played, signs = own & 1, self._signs(u, cells, split, logs[split, 1])
        played[split] = actions(signs, self._players.model.ties.code, own[split], _AS_ROUND)
        changed = bool((played != own & 1).any())
        self._bytes += 2 * (cells.arcs.nbytes - agent.cells.arcs.nbytes)
        agent.news.append(self._news(cells, played) if changed else None)
        agent.errors.append(self._log_error(logs, played))
        agent.cells, agent.own = cells, own & 2 | played
        agent.last_change = round if changed else agent.last_change

    def _first_round(self, u: int) -> Agent:
        self._meter.charge(TURN_WORK)
        player = self._player(self._kinds[u])
        cells = own_level(self._places[u], len(player.level_logs))
        first = player.first
        played = first.own.repeat((first.high - first.low).astype(np.int64))
        error = self._log_error(masses.to_logs(self._weigh(cells, REAL)), played)
        return Agent(cells, 3 * played, [self._news(cells, played)], [error])

    def _news(self, cells: Diagram, played: Int64s) -> Diagram | None:
        if played.min() == played.max():
            return None
        self._charge(cells)
        news = relabelled(cells, played.astype(np.int32), self._signals.levels)
        self._bytes += news.arcs.nbytes + 2 * news.reads.nbytes + 500
        return news

    def _signs(self, u: int, cells: Diagram, chosen: Int64s, z: Floats) -> Int64s:
        """Return the exact signs of the log-odds in some cells, which have these log ratios."""
        player, odds = self._player(self._kinds[u]), z + self._players.model.log_odds
        tolerance = 2 * len(cells.reads) * self._slack + 2 * EPSILON * (len(cells.arcs) + 8)
        tolerance += 8 * EPSILON * abs(player.model.log_odds)
        signs, close = np.sign(odds).astype(np.int64), np.flatnonzero(np.abs(odds) <= tolerance)

        def residues(cases: Int64s, ring: Ring) -> Masses:
            return player.with_prior(self._weigh(cells, ring)[chosen[close[cases]]], ring)

        if len(close):
            bits = self._players.bits(len(cells.reads))
            signs[close] = masses.exact_signs(residues, len(close), bits, tolerance)
        return signs

    def _log_error(self, logs: Floats, played: Int64s) -> float:
        return log_sum(logs[:, 0] + (1 - played) * logs[:, 1] + self._log_weights[1 - played])

    def _weigh(self, cells: Diagram, ring: Ring) -> Masses:
        if ring not in self._chances:
            players = map(self._player, range(len(self._players.model.signals)))
            rows = [p.level_masses(np.arange(len(p.level_logs)), ring) for p in players]
            self._chances[ring] = np.concatenate(rows)
        self._charge(cells)
        return weigh(cells, self._signals, self._chances[ring], ring)

    def _charge(self, cells: Diagram) -> None:
        self._meter.charge(_PASS_WORK + _LAYER_WORK * len(cells.reads) + ARC_WORK * len(cells.arcs))

    def _player(self, kind: int) -> FinitePlayer:
        player = self._players.finite(kind)
        assert player
        return player


def _depth_first_places(graph: topo.Graph) -> Int64s:
    """Order the signals depth first, from the thin ends, so that neighbours are read together."""
    links = graph
    if graph.directed:
        links = topo.Graph.from_edges(graph.n, graph.tails, graph.indices, mutual=True)
    return _preorder(links.indptr, links.indices, np.argsort(links.degrees, kind="stable"))


@kernel
def _preorder(indptr: Int64s, indices: Int32s, roots: Int64s) -> Int64s:
    places, stack, count = np.full(len(roots), -1), np.empty(len(indices) + 1, np.int64), 0
    for root in roots:
        stack[0], size = root, 1
        while size:
            size -= 1
            u = stack[size]
            if places[u] < 0:
                places[u], count = count, count + 1
                for arc in range(indptr[u], indptr[u + 1]):
                    stack[size], size = indices[arc], size + 1
    return places
