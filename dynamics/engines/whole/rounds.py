"""Every error and event, by round."""

import numpy as np

import topo
from dynamics.engines.whole import forecast
from dynamics.engines.whole.finite import FiniteGame
from dynamics.engines.whole.game import METHOD, Game
from dynamics.engines.whole.nonatomic import NonAtomicGame
from dynamics.engines.whole.nonatomic.precise import sharpened
from dynamics.model import Model
from dynamics.query.budget import Budget
from dynamics.results.curves import Curves

_UNDECIDED = (
    "The whole graph was solved only until round {}, in which a belief could not be told from "
    "indifference within rounding."
)


def new_game(
    graph: topo.Graph, model: Model, rounds: int | None, budget: Budget, state: int | None = None
) -> Game:
    """Set up the game for these signals. Nothing is allocated until it is played."""
    if model.levels < np.inf:
        return FiniteGame(graph, model, rounds, budget, state)
    return NonAtomicGame(graph, model, budget, state=state)


def run(
    graph: topo.Graph,
    model: Model,
    rounds: int | None,
    budget: Budget,
    state: int | None = None,
    *,
    thrifty: bool = False,
) -> Curves:
    """Return the errors and events of rounds 1 to `rounds`, or on to the limit.

    They are exact, or bounded where rounding may have cost too much. There are fewer rows if the
    game settles first, or if the budget ends first. A `thrifty` run also stops once it can see
    that the last round will not fit.
    """
    game, n = new_game(graph, model, rounds, budget, state), graph.n
    for _ in game.play(rounds):
        if thrifty and rounds and isinstance(game, NonAtomicGame) and _is_hopeless(game, rounds):
            break
    rows, undecided = game.rows(), False
    if isinstance(game, NonAtomicGame):
        rows, undecided = sharpened(game, rows), game.undecided
    return Curves(
        rows[:, :n],
        rows[:, n:],
        last_change=np.full(n, game.round - 1) if game.settled else None,
        method=METHOD,
        notes=(_UNDECIDED.format(game.round + 1),) if undecided else (),
        work=game.meter.spent,
    )


def hopeless_work(budget: float) -> float:
    """Return the work that is worth spending on rounds that will not lead to the last."""
    return min(budget / 20, 2e7)


def _is_hopeless(game: NonAtomicGame, rounds: int) -> bool:
    """Whether the next round is dear, and the last one will not fit."""
    meter = game.meter
    if game.round == rounds or game.settled:
        return False
    allowed = hopeless_work(meter.work)
    if meter.spent + game.sizes[-1].work * 2**game.n < allowed:  # even if all cut every box
        return False
    if meter.spent + forecast.still_to_come(game, game.round + 1)[0] < allowed:
        return False
    work, memory = forecast.still_to_come(game, rounds)
    return work > meter.left or memory > meter.memory
