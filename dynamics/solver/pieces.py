"""The parts of a graph that observe nobody outside, and are small enough to solve whole."""

import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.budget import Budget
from dynamics.curves import Curves
from dynamics.engines import whole
from dynamics.scope import Scope
from dynamics.signals import NonAtomic
from dynamics.solver.request import Request
from topo.canonical import canonize
from topo.runtime import task

_LARGEST = 64
_OVERHEAD = 20_000  # the work of finding a piece and recording it


@dataclass(frozen=True)
class Piece:
    """Some vertices of the scope, and their curves in that order."""

    vertices: NDArray[np.intp]
    curves: Curves


def forecast(graph: topo.Graph, request: Request) -> float:
    """The least work of solving this graph whole and exactly; infinite if that cannot fit."""
    if request.rounds is None and not request.signal.atomic:
        return math.inf
    work, memory = whole.cost(graph, request.signal, request.rounds)
    return work if work <= request.budget.work and memory <= request.budget.memory else math.inf


def is_complete(curves: Curves, rounds: int | None) -> bool:
    """Whether these curves answer the question exactly."""
    reached = rounds is not None and len(curves.errors) >= rounds
    return (curves.settled or reached) and not curves.errors.kind.any()


def solve_whole(graph: topo.Graph, request: Request) -> Curves:
    """Run the whole-graph engine as far as it goes, and estimate on from there if possible."""
    signal, rounds, budget = request.signal, request.rounds, request.budget
    if request.exact or not isinstance(signal, NonAtomic):
        return whole.run(graph, signal, request.ties, rounds, budget)
    # These boxes multiply for ever, so the last exact round is seldom worth its price.
    curves = whole.run(graph, signal, request.ties, rounds, request.share(0.1 if rounds else 1e-4))
    if is_complete(curves, rounds) or graph.n > whole.MAX_ESTIMATED_AGENTS:
        return curves
    estimate = whole.estimate(graph, signal, rounds, budget, request.tolerance, request.rng)
    if estimate is None:
        return curves
    estimate.errors[: len(curves.errors)] = curves.errors[: len(estimate.errors)]
    return estimate


def solve_pieces(scope: Scope, reach: NDArray[np.int64], request: Request) -> list[Piece]:
    """Solve the reach of each agent that reaches few others, smallest first, within the budget."""
    small = np.flatnonzero(
        (reach > 0) & (reach <= _LARGEST) & ~scope.done_by_round_two[scope.agents]
    )
    small = small[np.unique(scope.component[scope.agents[small]], return_index=True)[1]]
    small = small[np.argsort(reach[small], kind="stable")]
    shapes: dict[bytes, tuple[topo.Graph, list[NDArray[np.intp]]]] = {}
    numbered = topo.Graph(scope.graph.indptr, scope.graph.indices)
    for agent in scope.agents[small[: int(request.budget.work / _OVERHEAD) + 1]].tolist():
        part = topo.ball(numbered, agent, _LARGEST)
        order, key, _ = canonize(part.indptr, part.indices)
        if key not in shapes:
            place = np.argsort(order)
            shapes[key] = topo.Graph.from_edges(part.n, place[part.tails], place[part.indices]), []
        shapes[key][1].append(np.array(part.labels)[order])

    pieces, left = [], request.budget.work
    with task("Small components", len(shapes)) as advance:
        for done, (graph, copies) in enumerate(shapes.values()):
            least, fair = forecast(graph, request), left / (len(shapes) - done)
            if least <= left or (
                not request.signal.atomic and graph.n <= whole.MAX_ESTIMATED_AGENTS
            ):
                allowed = max(fair, min(left, 2 * least) if least <= left else 0, 1)
                budget = Budget(allowed, request.budget.memory)
                curves = solve_whole(graph, replace(request, budget=budget))
                pieces += [Piece(vertices, curves) for vertices in copies]
                left -= min(least, allowed) if is_complete(curves, request.rounds) else allowed
            advance(1)
    return pieces


def most_agents(request: Request) -> int:
    """About how many agents the whole-graph engine can take for this request."""
    return next(n for n in count(2) if forecast(topo.families.path(n), request) == math.inf) - 1
