"""Many small graphs with one finite signal, solved without returning to Python."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import topo
from dynamics.engines.whole import forecast
from dynamics.engines.whole.finite import splitting, tables
from dynamics.engines.whole.finite.cells import start_with_one_box, start_with_two_levels
from dynamics.engines.whole.finite.game import STEPS_PER_UNIT
from dynamics.engines.whole.finite.limbs import LIMB, from_limbs
from dynamics.engines.whole.finite.tables import PLAYS_ONE, BoxTable, CellTable, Scratch, Weights
from dynamics.engines.whole.finite.turns import Turn, keep_actions, take_turn
from dynamics.engines.whole.finite.weighing import weigh, weigh_events
from dynamics.model import Model, ties
from dynamics.query.budget import Budget
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int64s, flag, wide
from topo.runtime.bits import lowest_bit

_STEPS_PER_CALL = 200_000_000  # between chances for Ctrl-C
_ZERO, _ONE = ties.ZERO.code, ties.ONE.code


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


class _Job(NamedTuple):
    """What is asked of all the graphs, and the arrays for their answers."""

    masks: Int64s
    floors: Floats
    ties: int
    rounds: int  # 0 for the limit
    agents: int
    events: bool
    scale: Floats  # the probability that a unit of each limb stands for
    masses: Int64s  # by graph: the n errors, and two `weigh_events`; each by state, in limbs
    cut: Flags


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
        model: A model with finite signals, and no coins or trembles.
        rounds: The last round, or `None` for the limit.
        floors: For each graph, an error below which any agent in any round ends the work on it.
        agents: Report and test only this many agents, and skip the events.
        exact: Return `Fraction`s. Otherwise they are rounded to floats, to a relative 1e-14.
        budget: Caps the memory, and the forecast work of one graph.
    """
    masks, budget = np.array(rows, np.int64, order="C"), budget or Budget()
    count, n = masks.shape
    work, memory = forecast.least_cost(model, n, n * (n - 1) // 2, rounds)
    signal = model.to_dict()["signal"]
    refusal = f"solving {n} agents exactly with {signal} does not fit the budget: try fewer agents"
    if work > budget.work or memory > budget.memory:
        raise topo.TooLarge(refusal)
    weights = tables.weights_for(model, n)
    whole, width = model.prior.denominator * tables.signal_total(model, n), weights.exact.shape[2]
    scale = np.array(
        [(1 << LIMB * k) / whole if 1 << LIMB * k <= whole else 0.0 for k in range(width)]
    )
    limits = np.zeros(count) if floors is None else np.array(np.broadcast_to(floors, count), float)
    answers = np.zeros((count, n + 4, 2, width), np.int64), np.zeros(count, np.bool_)
    job = _Job(
        masks, limits, model.ties.code, rounds or 0, agents or n, agents is None, scale, *answers
    )
    done, needed, room = 0, 2**n, None
    while done < count:
        if needed:
            if not weights.two_levels:
                needed = tables.capacity_for(needed, 0, tables.box_bytes(model, n), budget.memory)
            if not needed or needed * n > budget.work * STEPS_PER_UNIT:
                raise topo.TooLarge(refusal)
            room = None  # frees the old tables first
            room = (
                tables.new_boxes(weights, n * n, needed),
                tables.new_cells(needed),
                tables.new_scratch(weights, needed),
            )
        assert room
        done, needed = _solve_from(done, job, weights, *room)
    masses = job.masses[:, :, 0] + job.masses[:, :, 1]
    masses = np.hstack([masses[:, : job.agents], masses[:, n::2] + masses[:, n + 1 :: 2]])
    if exact:
        values = np.frompyfunc(lambda x: Fraction(x, whole), 1, 1)(from_limbs(masses))
    else:
        values = (masses * scale).sum(axis=2)
    values[job.cut] = np.nan
    if not job.events:
        values[:, -2:] = np.nan
    return Batch(values[:, :-2], values[:, -2], values[:, -1], job.cut)


@kernel(borrows=True)
def _solve_from(
    start: int, job: _Job, weights: Weights, boxes: BoxTable, cells: CellTable, scratch: Scratch
) -> tuple[int, int]:
    """Solve graphs for a while. Return the next one, and the capacity that it lacks or 0."""
    n, steps = job.masks.shape[1], 0
    for g in range(start, len(job.masks)):
        if steps > _STEPS_PER_CALL:
            return g, 0
        arcs = 0
        for u in range(n):
            left = job.masks[g, u] & (1 << n) - 1
            while left:
                boxes.observed[arcs], arcs, left = lowest_bit(left), arcs + 1, left & left - 1
            boxes.indptr[u + 1], boxes.steps[u] = arcs, 0
        needed = _solve(job, g, weights, boxes, cells, scratch)
        if needed:
            return g, needed
        for u in range(n):
            steps += boxes.steps[u] + boxes.size[0]
    return len(job.masks), 0


@kernel(inline=True)
def _solve(
    job: _Job, g: int, weights: Weights, boxes: BoxTable, cells: CellTable, scratch: Scratch
) -> int:
    """Play one graph, whose arcs are in the table. Return the capacity that it lacks, or 0."""
    n, t, changed, masses = len(boxes.cell), 1, -1, job.masses[g]
    if weights.two_levels:
        for u in range(n):
            start_with_two_levels(boxes, u, job.rounds != 1)
        if _falls_below_floor(job, g, boxes, wide(0)):
            return 0
        for u in range(1, n):  # all make the same errors in round 1
            for k in range(masses.shape[2]):
                masses[u, 0, k], masses[u, 1, k] = masses[0, 0, k], masses[0, 1, k]
        t, changed = 2, 0 if job.rounds == 1 else -1
    else:
        start_with_one_box(boxes, weights)
    while changed:
        last, seen, changed, unweighed = t == job.rounds, changed, 0, 0
        for u in range(job.agents if last else n):
            changes, cuts = False, 0
            if t == 1 or job.masks[g, u] & seen:
                turn = Turn(u, t & 1, job.ties, flag(False), t > 1 + weights.two_levels)
                changes, cuts = take_turn(boxes, weights, cells, scratch, turn)
            else:
                keep_actions(boxes, u, t & 1)
            changed |= (wide(changes) | wide(t == 1)) << u
            unweighed |= wide(cuts > 0) << u
            if changed >> u & 1 and not cuts and _falls_below_floor(job, g, boxes, u):
                return 0
        needed = splitting.split(boxes, weights, cells, scratch, t & 1) if unweighed else 0
        if needed:
            return needed
        for u in range(n):
            if unweighed >> u & 1 and _falls_below_floor(job, g, boxes, u):
                return 0
        t, changed = t + 1, 0 if last else changed
    if job.events:
        weigh_events(boxes, flag(False), t & 1, masses[n : n + 2])
        for rule in (_ZERO, _ONE):  # an agent is indifferent where these two differ
            any_cut = False
            for u in range(n):
                turn = Turn(u, t & 1, wide(rule), flag(False), flag(False))
                any_cut |= take_turn(boxes, weights, cells, scratch, turn)[1] > 0
            needed = splitting.split(boxes, weights, cells, scratch, t & 1) if any_cut else 0
            if needed:
                return needed
        weigh_events(boxes, flag(True), t & 1, masses[n + 2 :])
    return 0


@kernel(borrows=True)
def _falls_below_floor(job: _Job, g: int, boxes: BoxTable, u: int) -> bool:
    """Weigh u's error if it is asked for, and drop the graph if that is below its floor."""
    if u >= job.agents:
        return False
    masses, error = job.masses[g, u], 0.0
    weigh(boxes, boxes.sets[PLAYS_ONE, u], boxes.sets[PLAYS_ONE, u], masses)
    for k in range(len(job.scale)):
        error += (masses[0, k] + masses[1, k]) * job.scale[k]
    job.cut[g] = error < job.floors[g]
    return bool(job.cut[g])
