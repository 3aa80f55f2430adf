"""Rules that exclude a graph, or all that grow from a partial one, without solving it.

Each bounds the objective from above, and removes only what falls below the incumbent's proved
value by a margin that covers rounding. The manual's page on the search method has the proofs.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.bounds import pooled, round_two
from dynamics.model import Model
from dynamics.search import scoring
from dynamics.search.masks import Rows, to_matrices
from dynamics.search.problem import Problem
from dynamics.search.scores import floor
from dynamics.search.standings import Standings
from topo.runtime import kernel
from topo.runtime.arrays import Floats
from topo.runtime.bits import lowest_bit, popcount

CONE_PROFILES = 2**13  # the most signal profiles of a cone; a larger one is solved in part
MAX_REMEMBERED = 500_000


def screen(standings: Standings, batch: Rows, done: int, *, fresh: bool = False) -> Rows:
    """Return the partial graphs that no rule excludes, and count the others.

    Unless they are `fresh`, they passed before their last row was added.
    """
    problem = standings.problem
    if not problem.prunes or standings.incumbent is None or not len(batch):
        return batch
    kept = batch
    if problem.rounds or done == 1 or fresh:  # otherwise vertex 0 has the largest degree
        kept = batch[_degree_ceilings(problem, batch) >= floor(standings.incumbent)]
        standings.counts["degree"] += len(batch) - len(kept)
    if problem.rounds is None:
        batch, least = kept, scoring.agent_floor(problem, standings.incumbent)
        changed = (1 << done) - 1 if fresh else 1 << (done - 1)
        attainable = pooled(problem.signal, [min(problem.n, _cone_size(problem.model))]).at(0)
        for agent in range(done if least > attainable.low else 0):
            kept = kept[cone_errors(problem.model, kept, agent, changed) >= least]
        standings.counts["cone"] += len(batch) - len(kept)
    return kept


def enter(standings: Standings, batch: Rows) -> None:
    """Screen and judge complete graphs in turn, so that each may help to remove the next."""
    for rows in batch:
        scoring.judge(standings, screen(standings, rows[None], len(rows), fresh=True))


def _degree_ceilings(problem: Problem, batch: Rows) -> Floats:
    """Bound the objective by round 2 of the best-connected agent that each agent hears of."""
    errors = np.exp(round_two(problem.model, np.arange(problem.n)))
    if problem.rounds is None:
        return np.asarray(errors[np.bitwise_count(batch).max(axis=1)] * scoring.spread(problem))
    observes = to_matrices(batch)
    if not problem.graphs.directed:
        observes = observes | observes.transpose(0, 2, 1)
    degrees = np.maximum(observes.sum(axis=2, dtype=np.int8), min(problem.n - 1, 1))
    for _ in range(min(problem.rounds - 2, problem.n)):
        degrees = np.maximum(degrees, (observes * degrees[:, None, :]).max(axis=2))
    bounds = errors[degrees * (problem.rounds > 1)]
    if problem.objective == "worst_agent":
        return np.asarray(bounds.max(axis=1))
    weight = {"mean_agent": 1 / problem.n, "all_correct": 1, "all_learn": 2}[problem.objective]
    return np.asarray(bounds.sum(axis=1) * weight)


def cone_errors(model: Model, batch: Rows, agent: int, changed: int) -> Floats:
    """Bound an agent's error in round 3, or give 1 where its cone has no `changed` row."""
    cones = np.zeros((len(batch), _cone_size(model)), np.int64)
    sizes = _cut_cones(np.ascontiguousarray(batch), agent, changed, cones)
    errors = np.ones(len(batch))
    for size in np.unique(sizes[sizes > 0]).tolist():
        which = sizes == size
        errors[which] = _round_three(model, cones[which, :size])
    return errors


def _cone_size(model: Model) -> int:
    """A signal with many levels splits its boxes far less often than it could."""
    return int(math.log(CONE_PROFILES + 0.5, min(model.levels, 4)))


def _round_three(model: Model, cones: Rows) -> list[float]:
    """The error of agent 0 in each of these small digraphs, each solved only once."""
    keys = np.ascontiguousarray(cones).view(f"V{cones[0].nbytes}").ravel().tolist()
    remembered = _memory(model)
    errors = {key: remembered.get(key, -1.0) for key in keys}
    if new := [key for key, error in errors.items() if error < 0]:
        rows = np.frombuffer(bytearray().join(new), np.int64).reshape(len(new), -1)
        solved = dict(zip(new, scoring.root_errors(rows, model, 3).tolist(), strict=True))
        errors.update(solved)
        if len(remembered) > MAX_REMEMBERED:
            remembered.clear()
        remembered.update(solved)
    return [errors[key] for key in keys]


@lru_cache(maxsize=1)
def _memory(model: Model) -> dict[bytes, float]:
    return {}


@kernel
def _cut_cones(batch: Rows, agent: int, changed: int, cones: Rows) -> NDArray[np.int64]:
    """Write the agent's cone in each graph where it holds a changed row, and return the sizes.

    The agent becomes vertex 0. Those it observes keep their rows for as long as they fit.
    """
    sizes, place = np.zeros(len(batch), np.int64), np.zeros(batch.shape[1], np.int64)
    for g in range(len(batch)):
        seen, with_rows = 1 << agent, 0
        waiting = batch[g, agent] | seen
        if not waiting & changed or popcount(waiting) > cones.shape[1]:
            continue
        place[agent], size, u = 0, 1, agent
        while True:
            waiting &= ~(1 << u)
            row = batch[g, u]
            if row and popcount(seen | row) <= cones.shape[1]:
                with_rows |= 1 << u
                while row:
                    w = lowest_bit(row)
                    if not seen >> w & 1:
                        place[w], size, seen = size, size + 1, seen | 1 << w
                    cones[g, place[u]] |= 1 << place[w]
                    row &= row - 1
            if not waiting:
                break
            u = lowest_bit(waiting)
        sizes[g] = size if popcount(with_rows) > 1 and with_rows & changed else 0
    return sizes
