"""The parts of a graph that observe nobody outside, and are small enough to solve on their own."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

import topo
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.whole import WHOLE
from dynamics.model import Model
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.solver.ledger import Ledger
from dynamics.solver.steps import Step, run_steps
from topo.canonical import canonize
from topo.runtime import task
from topo.runtime.arrays import Int64s

_LARGEST = 64
_OVERHEAD = 20_000  # the work of finding a piece and recording it


class Pieces(Engine):
    """Solves the reach of each agent that reaches few others, smallest first.

    Isomorphic pieces are solved once, by the steps that `plan` gives for them.
    """

    name = "small components"

    def __init__(self, plan: Callable[[Query], Iterable[Step]]) -> None:
        self._plan = plan

    def obstacle(self, query: Query) -> str | None:
        return None

    def forecast(self, query: Query) -> Cost:
        pieces = _pieces(query)
        costs = [WHOLE.forecast(piece) for piece, _ in pieces]
        served = query.done_by_round_two.copy()
        for (_, copies), cost in zip(pieces, costs, strict=True):
            served[np.concatenate(copies)] |= cost.complete
        work = sum(cost.work for cost in costs if cost.complete)
        memory = max((cost.memory for cost in costs if cost.complete), default=0.0)
        complete = bool(served[query.agents].all()) and work <= query.budget.work
        return Cost(min(work, query.budget.work), memory, complete)

    def run(self, query: Query, known: Curves) -> Curves:
        pieces, left = _pieces(query), query.budget.work
        if not pieces:
            return Curves.nothing()
        ledger = Ledger(query)
        with task("Small components", len(pieces)) as advance:
            for done, (piece, copies) in enumerate(pieces):
                # A piece gets an even share of what is left, or more if that lets it finish.
                least = WHOLE.forecast(piece)
                needed = min(left, 2 * least.work) if least.complete and least.work <= left else 0
                piece = piece.allowed(max(left / (len(pieces) - done), needed, 1))
                found = run_steps(piece, self._plan(piece)).curves
                ledger.record(_on_copies(found, copies, query.graph.n))
                left -= found.work
                advance(1)
        return ledger.known()


def _pieces(query: Query) -> list[tuple[Query, list[Int64s]]]:
    """Return a query for each distinct piece, with the vertices of each copy in its order."""
    scope = query.scope
    small = (scope.reach > 0) & (scope.reach <= _LARGEST) & ~query.done_by_round_two[scope.agents]
    places = np.flatnonzero(small)
    places = places[np.unique(scope.component[scope.agents[places]], return_index=True)[1]]
    places = places[np.argsort(scope.reach[places], kind="stable")]
    numbered = topo.Graph(scope.graph.indptr, scope.graph.indices)
    queries: dict[tuple[bytes, Model], Query] = {}
    copies = defaultdict(list)
    for agent in scope.agents[places[: int(query.budget.work / _OVERHEAD) + 1]].tolist():
        part = topo.ball(numbered, agent, _LARGEST)
        order, form, _ = canonize(part.indptr, part.indices)
        vertices = np.array(part.labels)[order]
        if (key := (form, query.model.restricted(vertices))) not in queries:
            place = np.argsort(order)
            graph = topo.Graph.from_edges(part.n, place[part.tails], place[part.indices])
            queries[key] = query.on(graph, vertices)
        copies[key].append(vertices)
    return [(piece, copies[key]) for key, piece in queries.items()]


def _on_copies(found: Curves, copies: list[Int64s], n: int) -> Curves:
    """Carry a piece's figures over to the graph. Events and means hold only if it is all of it."""
    size = len(copies[0])
    spread = found.columns(np.tile(np.arange(size), len(copies)))
    spread = replace(spread, vertices=np.concatenate(copies), means=None, limit_mean=None)
    return spread if size == n else replace(spread, events=None, limit_events=None)
