"""What happens for given private signals: in one run, or in every box at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.engines.protocol import Replay
from dynamics.engines.whole.finite import FiniteGame
from dynamics.engines.whole.forecast import least_cost
from dynamics.engines.whole.game import Game
from dynamics.engines.whole.rounds import new_game
from dynamics.model import Model
from dynamics.numerics.logs import log_sums
from dynamics.query.budget import Budget, OutOfBudget
from topo.runtime.arrays import Floats, Int64s

_ENTRY_BYTES = 30  # for one round, agent and box, while the record is put together


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes of a game, which are the last axis of every array. Row k is round k + 1.

    Attributes:
        log_mass: The natural log of each box's probability, by state.
        mass: For a finite signal, the same as integers over `signal.total ** n`.
        actions: A_u(t), by round and agent.
        cells: Numbers that are equal, for one round and agent, where the agent saw the same
            actions before that round and played the same up to and including it.
        y: Y_u(t) = Z_u(t) − Z_u(1), by round and agent.
        low: Each agent's signal lies in (low, high]: as z, or as level numbers if it is finite.
        high: The other ends.
        optimal: Each agent's optimal actions in the last round: 0, 1, or 2 for both.
        settled: Whether every later round repeats the last row.
    """

    log_mass: Floats
    mass: NDArray[np.object_] | None
    actions: NDArray[np.int8]
    cells: NDArray[np.int32]
    y: Floats
    low: Floats
    high: Floats
    optimal: NDArray[np.int8]
    settled: bool


def boxes(graph: topo.Graph, model: Model, rounds: int | None, budget: Budget) -> Boxes:
    """Return all boxes with their histories, through `rounds` or to the limit.

    Raises:
        TooLarge: They do not fit the budget.
    """
    game, agents = new_game(graph, model, rounds, budget), range(graph.n)
    records: list[tuple[NDArray[Any], ...]] = []
    work, memory = least_cost(model, graph.n, len(graph.indices), rounds)
    try:
        if work > budget.work or memory > budget.memory:
            raise OutOfBudget
        for origins in _split_rounds(game, rounds):
            if len(origins) * graph.n * (game.round + 1) * _ENTRY_BYTES > budget.memory:
                raise OutOfBudget
            every = np.arange(len(origins))
            actions = np.array([game.actions(u, every) for u in agents])
            cells = np.array([game.cells(u) for u in agents])
            records.append((origins, actions, cells, _social_ratios(game, every)))
        if len(records) != rounds and not game.settled:
            raise OutOfBudget
        mass, optimal = None, records[-1][1]
        ancestors: NDArray[Any] = np.arange(len(records[-1][0]))
        if isinstance(game, FiniteGame):
            zero, one = map(game.members, game.optimal_actions())
            mass, ancestors = game.masses(), game.origins()
            optimal = 2 - 2 * zero - one
    except OutOfBudget:
        fits = f"{len(records)} rounds fit" if records else "try fewer agents"
        raise topo.TooLarge(
            f"the histories of {graph.n} agents with {model} do not fit the budget: {fits}"
        ) from None
    every, history = np.arange(len(ancestors)), []
    while records:
        origins, *arrays = records.pop()
        history.append([array[:, ancestors] for array in arrays])
        ancestors = origins[ancestors]
    actions, cells, y = (np.array(part[::-1]) for part in zip(*history, strict=True))
    low, high = np.array([game.intervals(u, every) for u in agents]).swapaxes(0, 1)
    return Boxes(game.log_masses(), mass, actions, cells, y, low, high, optimal, game.settled)


def replay(
    graph: topo.Graph,
    model: Model,
    signals: ArrayLike,
    rounds: int | None,
    budget: Budget,
) -> Replay:
    """Follow a vector of private signals through the game, or one such vector in each row.

    There are fewer rounds than asked if the game settles first, or if the budget ends first.
    With several vectors, the results have a first axis for the runs.
    """
    places = model.coordinates(np.asarray(signals))
    runs = places.reshape(-1, graph.n)
    game, agents = new_game(graph, model, rounds, budget), range(graph.n)
    actions, y, current = [], [], np.zeros(len(runs), np.int64)
    count = 1
    for origins in _split_rounds(game, rounds):
        if len(origins) > count:
            current = _descend(game, origins, current, runs)
        count = len(origins)
        actions.append([game.actions(u, current) for u in agents])
        y.append(_social_ratios(game, current))
    shape = (*places.shape[:-1], len(y), graph.n)
    played, ratios = (
        np.reshape(x, (len(y), graph.n, len(runs))).transpose(2, 0, 1).reshape(shape)
        for x in (actions, y)
    )
    return Replay(played.astype(np.int8), ratios, game.settled)


def _split_rounds(game: Game, rounds: int | None) -> Iterator[NDArray[Any]]:
    """Play, and yield the origins of each round's boxes for as long as those fit."""
    for _ in game.play(rounds):
        try:
            yield game.origins()
        except OutOfBudget:
            game.settled = game.idle = False
            return


def _descend(game: Game, origins: NDArray[Any], current: Int64s, runs: NDArray[Any]) -> Int64s:
    """Find each run's box among the parts of its last."""
    parts = np.flatnonzero(np.isin(origins, current))
    parts = parts[np.argsort(origins[parts], kind="stable")]
    start, stop = (np.searchsorted(origins[parts], current, side) for side in ("left", "right"))
    first, last, bit = parts[start], parts[stop - 1], np.ones_like(start)
    for u in range(game.n):
        # The first part plays 0 wherever it can, so its upper ends are the thresholds.
        cuts = game.actions(u, first) != game.actions(u, last)
        start += bit * (cuts & (runs[:, u] > game.intervals(u, first)[1]))
        bit <<= cuts
    return np.asarray(parts[start], np.int64)


def _social_ratios(game: Game, boxes: Int64s) -> Floats:
    """Return each agent's Y in these boxes: its cell's log-likelihood ratio, less its own share."""
    y = np.zeros((game.n, len(boxes)))
    if game.round > 1:
        logs = game.log_masses()
        for u in np.flatnonzero(game.graph.degrees).tolist():
            cell = game.cells(u)
            wanted = np.zeros(cell.max() + 1, np.bool_)
            wanted[cell[boxes]] = True
            totals = log_sums(cell, logs, wanted)[:, cell[boxes]]
            y[u] = totals[1] - totals[0] - game.own_ratios(u, boxes)
    return y
