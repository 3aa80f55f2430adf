"""The two engines as the planner sees them."""

import math
from abc import abstractmethod
from contextlib import suppress
from dataclasses import replace

import numpy as np

import topo
from dynamics.engines.protocol import Cost, Engine, Replay
from dynamics.engines.views import enumeration
from dynamics.engines.views.elimination import Elimination
from dynamics.engines.views.enumeration import Enumeration
from dynamics.engines.views.judging import SCORED, Judge, Reader
from dynamics.query.budget import OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime import generator, task
from topo.runtime.arrays import Array, Int64s

_ROUNDS_FOR_LIMIT = 30  # at most, where they only bound it
_LEAST_CENSUS, _MOST_CENSUS_DEGREE = 25, 16  # where sorting the balls first is worth its cost
_SAMPLED_AGENTS = 20  # whose cones a forecast looks at


class ViewEngine(Engine):
    """An engine that can also read the views of given games."""

    def obstacle(self, query: Query) -> str | None:
        return None if query.model.levels < math.inf else "it is exact for finite signals only"

    @abstractmethod
    def reader(self, query: Query) -> Reader | None:
        """Return a reader of views with the query's budget, or `None` if it would be of no use."""

    def replay(self, query: Query, signals: Array) -> Replay:
        model, reader, random = query.model, self.reader(query), generator(query.rng)
        judge = Judge(query, [reader] if reader else [], model.coordinates(signals))
        actions = np.empty((len(signals), 0, query.graph.n), np.int8)
        y, everyone = np.empty(actions.shape), np.ones(signals.shape, bool)
        for _ in range(query.rounds or _ROUNDS_FOR_LIMIT):
            judged = judge.next_round(actions, everyone)
            if (judged.status != SCORED).any():
                break
            actions = np.hstack([actions, model.drawn_actions(judged.intention, random)[:, None]])
            y = np.hstack([y, judged.y[:, None]])
            if query.rounds is None and isinstance(reader, Enumeration) and reader.settled:
                return Replay(actions, y, True)
        return Replay(actions, y)


class _Enumeration(ViewEngine):
    name = "every history"

    def obstacle(self, query: Query) -> str | None:
        if query.graph.n > enumeration.MOST_AGENTS:
            return f"it takes at most {enumeration.MOST_AGENTS} agents"
        return super().obstacle(query)

    def forecast(self, query: Query) -> Cost:
        """A tremble makes every history possible. Coins are guessed to double them every round."""
        if self.obstacle(query):
            return Cost(math.inf, math.inf)
        n, rounds = query.graph.n, query.rounds or 3
        bits = n * (rounds - 1) if query.model.tremble else (n + rounds - 2) * (rounds > 1)
        histories = 2.0 ** min(bits, 999)
        work = n * (rounds * enumeration.ROUND_WORK + 2 * histories * enumeration.HISTORY_WORK)
        memory = histories * enumeration.history_bytes(n)
        return Cost(work, memory, work <= query.budget.work and memory <= query.budget.memory)

    def reader(self, query: Query) -> Enumeration | None:
        return None if self.obstacle(query) else Enumeration(query.graph, query.model, query.budget)

    def run(self, query: Query, known: Curves) -> Curves:
        game, n = Enumeration(query.graph, query.model, query.budget), query.graph.n
        last = query.rounds or _ROUNDS_FOR_LIMIT
        with task("Listing histories", query.rounds) as advance, suppress(OutOfBudget):
            while len(game.chances) < last and not game.settled:
                game.play_round()
                advance(1)
        rows = [np.array(query.weights, object) @ by_state for by_state in game.chances]
        cells = [(*row, 1 - row[-2] - row[-1]) for row in rows]
        table = Probabilities.ratios(np.reshape(cells, (len(rows), n + 3)))
        last_change = np.full(n, len(rows) - 1) if game.settled else None
        curves = Curves(table[:, :n], table[:, n:], last_change=last_change)
        return replace(curves, method=self.name, work=game.meter.spent)


class _Elimination(ViewEngine):
    name = "dense light cones"

    def forecast(self, query: Query) -> Cost:
        engine, work, memory = self.reader(query), 0.0, 0.0
        try:
            for t in range(3, _last_round(query) + 1):
                solved = np.unique(_representatives(query, query.agents, t))
                order = solved[np.argsort(-query.graph.degrees[solved], kind="stable")]
                sample = order[:: 1 + len(order) // _SAMPLED_AGENTS].tolist()
                costs = np.array([engine.forecast(u, t) for u in sample])
                work, memory = work + costs[:, 0].mean() * len(order), costs[:, 1].max()
        except OutOfBudget:
            return Cost(min(work, query.budget.work), memory)
        fits = work <= query.budget.work and memory <= query.budget.memory
        complete = fits and _last_round(query) == query.rounds
        return Cost(min(work, query.budget.work), memory, complete)

    def reader(self, query: Query) -> Elimination:
        return Elimination(query.graph, query.model, query.budget)

    def run(self, query: Query, known: Curves) -> Curves:
        engine, weights = self.reader(query), np.array(query.weights, float)
        rows: list[Array] = []
        waiting = np.argsort(query.graph.degrees[query.agents], kind="stable")
        while len(waiting) and (t := len(rows) + 1) <= _last_round(query):
            rows.append(np.full(len(query.agents), np.nan))
            if t <= len(known.errors) and not known.errors.kind[t - 1, query.agents].any():
                continue
            alike = _representatives(query, query.agents[waiting], t).tolist()
            found = dict.fromkeys(alike, math.nan)
            with task(f"Dense light cones, round {t}", len(found)) as advance:
                for u in found:
                    with suppress(OutOfBudget):
                        found[u] = weights @ engine.errors(u, t)
                    advance(1)
            rows[-1][waiting] = [found[u] for u in alike]
            waiting = waiting[~np.isnan(rows[-1][waiting])]
        with np.errstate(divide="ignore"):
            errors = Probabilities.exact_where_known(np.log(rows))
        return Curves(errors, vertices=query.agents, method=self.name, work=engine.meter.spent)


ENUMERATION, ELIMINATION = _Enumeration(), _Elimination()


def _representatives(query: Query, agents: Int64s, t: int) -> Int64s:
    """For each agent, one with the same error in round t: the first with an isomorphic ball."""
    graph, model = query.graph, query.model
    if len(agents) < max(graph.n, _LEAST_CENSUS) or graph.degrees.max() > _MOST_CENSUS_DEGREE:
        return agents
    numbered = topo.Graph(graph.indptr, graph.indices)
    colors = dict(enumerate(model.assignment)) if model.assignment else None
    classes = topo.census(numbered, t - 1, colors=colors).classes
    return np.asarray(np.unique(classes, return_index=True)[1][classes[agents]])


def _last_round(query: Query) -> int:
    wanted = query.rounds or _ROUNDS_FOR_LIMIT
    return min(wanted, query.scope.horizon or wanted)
