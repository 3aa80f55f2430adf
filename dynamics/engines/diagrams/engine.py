"""Play until the agents settle, and give up early on those whose histories multiply.

An agent has *settled* if there is a round in which nobody that it can reach changes its action, in
any history. None of them then learns anything, so every later round is the same.
"""

import numpy as np

import topo
from dynamics.engines.bounds import least_in_reach
from dynamics.engines.diagrams.game import ARC_WORK, TURN_WORK, Game
from dynamics.engines.protocol import Engine
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import MAX_FIGURES, Query
from dynamics.results.curves import Curves
from dynamics.results.probability import EXACT, Probabilities
from topo.runtime import task
from topo.runtime.arrays import Flags, Int64s

_TRIAL_ROUNDS = 24  # that the agent of highest degree plays before the others start
_PASSES = 100  # the work must pay for this many passes over a diagram of each agent
_MOST_ARCS = 1 << 19  # so that Ctrl-C need not wait


class _Diagrams(Engine):
    name = "decision diagrams"

    def obstacle(self, query: Query) -> str | None:
        if query.model.random or query.model.levels == np.inf:
            return "it needs finite signals, and no coins or trembles"
        if not (query.scope.entire or query.rounds):
            return "a limit needs the whole graph"
        return None

    def run(self, query: Query, known: Curves) -> Curves:
        assert known.limit_errors is not None
        finals = known.errors.kind[-1] if query.rounds else known.limit_errors.kind
        agents = query.agents[finals[query.agents] != EXACT]
        if not len(agents):
            return Curves.nothing()
        play = _Play(query, agents)
        play.try_hubs()
        play.finish()
        return play.curves()


DIAGRAMS = _Diagrams()


class _Play:
    """One call. `_playing` marks the agents that some asked agent still needs."""

    def __init__(self, query: Query, agents: Int64s) -> None:
        self._query, self._graph, self._agents = query, query.graph, agents
        self._meter, self._observers = Meter(query.budget), query.graph.reverse()
        self._game, horizon = Game(query, self._meter), query.scope.horizon or MAX_FIGURES
        self._last_round = min(query.rounds or max(MAX_FIGURES // query.graph.n // 5, 3), horizon)
        self._hopeful = np.isin(np.arange(query.graph.n), agents)
        self._playing = _reaching(self._observers, self._hopeful)
        self._settled = np.zeros(query.graph.n, bool)

    def try_hubs(self) -> None:
        """Solve the cone of the agent of highest degree alone, which finds most failures soon."""
        graph = self._graph
        while self._playing.any():
            hub = int(np.where(self._playing, graph.degrees, -1).argmax())
            layers, seen, most = [[hub]], {hub}, self._most_arcs()
            for round in range(1, min(_TRIAL_ROUNDS, self._last_round) + 1):
                turns = ((u, round - depth) for depth in range(round)[::-1] for u in layers[depth])
                if not all(self._turn(u, own_round, most) for u, own_round in turns):
                    break
                layers.append(sorted({w for u in layers[-1] for w in graph.row(u).tolist()} - seen))
                seen.update(layers[-1])
            else:
                return

    def finish(self) -> None:
        """Play round by round, until everybody has settled or dropped out."""
        with task("Decision diagrams") as advance:
            for round in range(1, self._last_round + 1):
                if not self._playing.any():
                    break
                changed, most = np.zeros(self._graph.n, bool), self._most_arcs()
                for u in np.flatnonzero(self._playing).tolist():
                    if self._playing[u] and self._turn(u, round, most):
                        changed[u] = self._game.agents[u].last_change >= round
                if not changed.any():
                    self._settled = self._playing
                    break
                advance(1)
            else:
                self._settled = self._playing & ~_reaching(self._graph, changed)

    def curves(self) -> Curves:
        game, agents = self._game, self._agents
        if self._query.rounds is None:  # the light cones give the first rounds of the others
            agents = agents[self._settled[agents]]
        agents = agents[np.isin(agents, list(game.agents))]
        if not len(agents):
            return Curves.nothing(work=self._meter.spent)
        played = [game.agents[u] for u in agents.tolist()]
        settled = self._settled[agents]
        last_change = settled * np.array([agent.last_change for agent in played])
        rounds = self._last_round if self._query.rounds else int(last_change.max())
        logs = np.full((rounds, len(agents)), np.nan)
        for column, agent in enumerate(played):
            logs[: len(agent.errors), column] = agent.errors[:rounds]
            if settled[column]:
                logs[agent.last_change :, column] = agent.errors[-1]
        return Curves(
            Probabilities.exact_where_known(logs),
            vertices=agents,
            last_change=last_change if self._query.scope.entire else None,
            method=_Diagrams.name,
            work=self._meter.spent,
        )

    def _most_arcs(self) -> int:
        """The size of diagram that all playing agents can afford; 0 if they are too many."""
        share = self._meter.work / np.count_nonzero(self._playing)
        if share < 3 * TURN_WORK:
            return 0
        return int(min(share / _PASSES / ARC_WORK, self._meter.memory / 1000, _MOST_ARCS))

    def _turn(self, u: int, round: int, most_arcs: int) -> bool:
        """Let an agent play this round, or else give up on all who can reach it."""
        try:
            if not most_arcs:
                raise OutOfBudget
            if self._game.rounds(u) < round:
                self._game.play(u, most_arcs)
        except OutOfBudget:
            self._meter.spent += TURN_WORK + 10 * (self._graph.n + len(self._graph.indices))
            self._hopeful &= ~_reaching(self._graph, np.arange(self._graph.n) == u)
            self._hopeful &= self._meter.left > TURN_WORK and most_arcs > 0
            self._playing = _reaching(self._observers, self._hopeful)
            return False
        return True


def _reaching(graph: topo.Graph, targets: Flags) -> Flags:
    """Mark the vertices that can reach one of the targets."""
    return np.asarray(least_in_reach(graph, np.where(targets, 0.0, 1.0)) == 0)
