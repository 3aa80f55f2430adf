"""Many small graphs with one finite signal, solved without returning to Python."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.engines.whole.board import Board, Desk, Weights, new_board, new_desk, weights_for
from dynamics.engines.whole.cells import ACTIONS, deal_agent, deal_boxes
from dynamics.engines.whole.finite import STEPS_PER_UNIT, finite_cost, room
from dynamics.engines.whole.turns import rest, turn, weigh, weigh_events
from dynamics.engines.whole.words import LIMB, from_limbs
from dynamics.model import Model, ties
from dynamics.query.budget import Budget
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int64s

_STEPS_PER_CALL = 200_000_000  # between chances for Ctrl-C
_DONE, _CUT = 0, 1
ZERO, ONE = ties.ZERO.code, ties.ONE.code


class Batch(NamedTuple):
    """Failure probabilities in the last round, or the limit. Graphs that were cut hold NaN.

    Attributes:
        errors: 1 − p_u, by graph and agent.
        not_all_correct: The chance that some action is not S.
        not_all_learn: The chance that some optimal action set is not {S}.
        cut: Whether the graph was dropped because an error fell below its floor.
    """

    errors: NDArray[Any]
    not_all_correct: NDArray[Any]
    not_all_learn: NDArray[Any]
    cut: NDArray[np.bool_]


class _Task(NamedTuple):
    ties: int
    rounds: int  # 0 for the limit
    agents: int
    events: bool
    scale: Floats  # the probability that a unit of each limb stands for


def batch(
    rows: ArrayLike,
    model: Model,
    rounds: int | None,
    floors: ArrayLike | None = None,
    *,
    agents: int | None = None,
    exact: bool = False,
    budget: Budget | None = None,
) -> Batch:
    """Solve graphs on the same number of agents, in the calling thread.

    Args:
        rows: For each graph and agent, the bit mask of those that it observes.
        model: The paper's model, with a finite signal.
        rounds: The last round, or `None` for the limit.
        floors: For each graph, an error below which any agent in any round ends the work on it.
        agents: Report and test only this many agents, and skip the events.
        exact: Return `Fraction`s. Otherwise they are rounded to floats, to a relative 1e-14.
        budget: Caps the memory, and the forecast work of one graph.
    """
    masks, budget = np.array(rows, np.int64, order="C"), budget or Budget()
    (count, n), signal = masks.shape, model.finite
    assert signal
    work, memory = finite_cost(n, n * (n - 1) // 2, signal, rounds)
    refusal = f"solving {n} agents exactly with {signal} does not fit the budget: try fewer agents"
    if work > budget.work or memory > budget.memory:
        raise topo.TooLarge(refusal)
    weights, whole = weights_for(model, n), 2 * signal.total**n
    scale = np.array([(1 << LIMB * k) / whole if 1 << LIMB * k <= whole else 0.0
                      for k in range(weights.exact.shape[2])])  # fmt: skip
    task = _Task(model.ties.code, rounds or 0, agents or n, agents is None, scale)
    limits = np.zeros(count) if floors is None else np.array(np.broadcast_to(floors, count), float)
    totals = np.zeros((count, n + 4, len(scale)), np.int64)
    cut, done, needed = np.zeros(count, np.bool_), 0, 2**n
    while done < count:
        if needed:
            capacity = needed if len(signal.z) == 2 else room(signal, n, needed, 0, budget)
            if not capacity or capacity * n > budget.work * STEPS_PER_UNIT:
                raise topo.TooLarge(refusal)
            tables = None  # frees the old ones first
            tables = new_board(weights, capacity), new_desk(weights, capacity)
        assert tables
        done, needed = _solve_from(done, masks, limits, task, weights, *tables, totals, cut)
    wanted = totals[:, [*range(task.agents), n, n + 2]]
    if exact:
        values = np.frompyfunc(lambda x: Fraction(x, whole), 1, 1)(from_limbs(wanted))
    else:
        values = (wanted * scale).sum(axis=2)
    values[cut] = np.nan
    if not task.events:
        values[:, -2:] = np.nan
    return Batch(values[:, :-2], values[:, -2], values[:, -1], cut)


@kernel(borrows=True)
def _solve_from(
    start: int,
    masks: Int64s,
    floors: Floats,
    task: _Task,
    weights: Weights,
    board: Board,
    desk: Desk,
    totals: Int64s,
    cut: NDArray[np.bool_],
) -> tuple[int, int]:
    """Solve graphs for a while. Return the next one, and the capacity that it lacks or 0."""
    steps = 0
    for g in range(start, len(masks)):
        if steps > _STEPS_PER_CALL:
            return g, 0
        for u in range(masks.shape[1]):
            board.watch[u], board.work[u] = masks[g, u], 0
        outcome = _solve(task, floors[g], weights, board, desk, totals[g])
        if outcome < 0:
            return g, -outcome
        cut[g] = outcome == _CUT
        for u in range(masks.shape[1]):
            steps += board.work[u] + board.count[0]
    return len(masks), 0


@kernel(inline=True)
def _solve(
    task: _Task, floor: float, weights: Weights, board: Board, desk: Desk, totals: Int64s
) -> int:
    """Play one graph, and return _DONE, _CUT, or minus the capacity needed."""
    n, t, changed = len(board.watch), 1, -1
    deal_boxes(board, weights)
    for u in range(n):
        deal_agent(board, u, 0 if task.rounds == 1 else board.watch[u])
    # Typed values, since numba would compile a callee again for each literal argument.
    no, none = n < 0, n - n - 1
    while changed:
        last, seen, changed = t == task.rounds, changed, 0
        for u in range(task.agents if last else n):
            change = 1
            if t > 1 and board.watch[u] & seen:
                change = turn(board, weights, desk, u, t & 1, task.ties, no, t > 2)
            elif t > 1:
                rest(board, u, t & 1)
                change = 0
            if change < 0:
                return change
            changed |= change << u
            if change and u < task.agents:
                weigh(board, board.bits[ACTIONS, u], board.bits[ACTIONS, u], totals[u])
                error = 0.0
                for k in range(len(task.scale)):
                    error += totals[u, k] * task.scale[k]
                if error < floor:
                    return _CUT
        t, changed = t + 1, 0 if last else changed
    if task.events:
        weigh_events(board, none, totals[n : n + 2])
        for k in range(2 * n):  # an agent is indifferent where the two constant rules differ
            change = turn(board, weights, desk, k % n, t & 1, ZERO if k < n else ONE, no, no)
            if change < 0:
                return change
        weigh_events(board, t & 1, totals[n + 2 :])
    return _DONE
