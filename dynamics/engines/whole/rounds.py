"""Every error and event by round, and a forecast of what they cost."""

import numpy as np

import topo
from dynamics.budget import Budget
from dynamics.curves import Curves
from dynamics.engines.whole.finite import FiniteGame, finite_cost
from dynamics.engines.whole.game import METHOD, Game
from dynamics.engines.whole.nonatomic import NonAtomicGame, nonatomic_cost
from dynamics.signals import Finite, NonAtomic, Signal


def cost(graph: topo.Graph, signal: Signal, rounds: int | None) -> tuple[float, float]:
    """Forecast the work and the memory of `run`, at once. Both are infinite if it is hopeless.

    Where boxes split, with more than two levels or a non-atomic signal, their number is not
    known in advance. The forecast then errs low, and `run` may still stop early.
    """
    if isinstance(signal, Finite):
        return finite_cost(graph.n, len(graph.indices), signal, rounds)
    return nonatomic_cost(graph, rounds)


def new_game(
    graph: topo.Graph, signal: Signal, ties: int, rounds: int | None, budget: Budget
) -> Game:
    """Set up the game for this kind of signal. Nothing is allocated until it is played."""
    if isinstance(signal, Finite):
        return FiniteGame(graph, signal, ties, rounds, budget)
    assert isinstance(signal, NonAtomic)
    return NonAtomicGame(graph, signal, budget)


def run(graph: topo.Graph, signal: Signal, ties: int, rounds: int | None, budget: Budget) -> Curves:
    """Return the exact errors and events of rounds 1 to `rounds`, or on to the limit.

    There are fewer rows if the game settles first, or if the budget ends first.
    """
    game = new_game(graph, signal, ties, rounds, budget)
    for _ in game.play(rounds):
        pass
    rows = game.rows()
    if rounds and game.idle and not game.settled:  # all that is left to happen is below rounding
        rows = rows[np.minimum(np.arange(rounds), game.round - 1)]
    return Curves(rows[:, : graph.n], rows[:, graph.n :], game.settled, method=METHOD)
