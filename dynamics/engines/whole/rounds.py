"""Every error and event by round, and a forecast of what they cost."""

import numpy as np

import topo
from dynamics.engines.whole.finite import FiniteGame, finite_cost
from dynamics.engines.whole.game import METHOD, Game
from dynamics.engines.whole.nonatomic import NonAtomicGame, nonatomic_cost
from dynamics.model import Model
from dynamics.query.budget import Budget
from dynamics.results.curves import Curves


def cost(
    n: int, arcs: int, observers: int, model: Model, rounds: int | None
) -> tuple[float, float]:
    """Forecast the work and the memory of `run`, at once. Both are infinite if it is hopeless.

    The graph has n vertices and so many arcs, and so many of its vertices observe somebody.
    Where boxes split, with more than two levels or a non-atomic signal, their number is not
    known in advance. The forecast then errs low, and `run` may still stop early.
    """
    if model.finite:
        return finite_cost(n, arcs, model.finite, rounds)
    return nonatomic_cost(n, observers, rounds)


def graph_cost(graph: topo.Graph, model: Model, rounds: int | None) -> tuple[float, float]:
    """Return `cost` for this graph."""
    return cost(graph.n, len(graph.indices), int(np.count_nonzero(graph.degrees)), model, rounds)


def new_game(graph: topo.Graph, model: Model, rounds: int | None, budget: Budget) -> Game:
    """Set up the game for this kind of signal. Nothing is allocated until it is played."""
    if model.finite:
        return FiniteGame(graph, model, rounds, budget)
    return NonAtomicGame(graph, model.signal, budget)


def run(graph: topo.Graph, model: Model, rounds: int | None, budget: Budget) -> Curves:
    """Return the exact errors and events of rounds 1 to `rounds`, or on to the limit.

    There are fewer rows if the game settles first, or if the budget ends first.
    """
    game = new_game(graph, model, rounds, budget)
    for _ in game.play(rounds):
        pass
    rows, n = game.rows(), graph.n
    if rounds and game.idle and not game.settled:  # all that is left to happen is below rounding
        rows = rows[np.minimum(np.arange(rounds), game.round - 1)]
    last_change = np.full(n, game.round - 1) if game.settled else None
    return Curves(
        rows[:, :n], rows[:, n:], last_change=last_change, method=METHOD, work=game.meter.spent
    )
