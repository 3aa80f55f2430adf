"""The proved search: cut the class into units, run them in waves, and keep a checkpoint.

A wave's units all start from the bar that the earlier waves left. Nothing depends on which unit
ends first, so the answer and its counts are the same on any cores, on Dask, and after a resume.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator

import numpy as np

from dynamics.results.probability import Probability
from dynamics.search import forecast, scoring
from dynamics.search.checkpoints import Checkpoint, State
from dynamics.search.masks import Rows
from dynamics.search.problem import Problem
from dynamics.search.pruning import screen
from dynamics.search.standings import Standings, span
from dynamics.search.workers import Runner, Unit
from topo.runtime import chunks, parallel_map, task

UNIT_WORK = 1e7
MAX_UNITS = 8192
_PARTIALS_PER_UNIT = 8  # subtrees differ widely in size, and several even each other out
_WAVE_GROWTH = 8


def search(problem: Problem, given: Rows | None, checkpoint: Checkpoint, run: Runner) -> Standings:
    """Search the class, or the `given` graphs."""
    state = checkpoint.load() or _begin(problem, given)
    checkpoint.save(state, now=True)
    cutting = Standings(problem, state.bars[0])
    partials, done = _split(cutting, state.units) if given is None else (given, problem.n)
    split = hashlib.sha256(partials.data).hexdigest()
    if state.split not in (None, split):
        raise ValueError(
            f"the checkpoint {checkpoint.path} was made by a release that divides the work "
            "differently: resume with that release, or name a new file"
        )
    state.split, count = split, min(state.units, len(partials))

    def finish(number: int, outcome: Standings) -> None:
        state.standings.merge(outcome)
        state.finished.add(number)
        checkpoint.save(state)
        advance(1)

    with task("Searching", count) as advance:
        advance(len(state.finished))
        for wave, numbers in enumerate(_waves(count)):
            if wave == len(state.bars):
                state.bars.append(_higher(problem, state.bars[-1], state.standings.bar))
            bar, waiting = state.bars[wave], (k for k in numbers if k not in state.finished)
            run({k: Unit(problem, partials[k::count], done, bar) for k in waiting}, finish)
    checkpoint.save(state, now=True)
    state.standings.merge(cutting)
    return state.standings


def _begin(problem: Problem, given: Rows | None) -> State:
    if given is None:
        bar, work = forecast.plan(problem)
    else:
        bar, work = None, len(given) * scoring.cost(problem)
    units = math.ceil(min(work / UNIT_WORK, MAX_UNITS))
    return State(Standings(problem, repeats=given is not None), units, [bar])


def _split(standings: Standings, units: int) -> tuple[Rows, int]:
    """Grow the class, level by level, until there are enough partial graphs to share out."""
    graphs = standings.problem.graphs
    partials, done = graphs.start, 0

    def step(part: tuple[int, int]) -> tuple[Rows, Standings]:
        own = Standings(standings.problem, standings.bar)
        batches = graphs.children(partials[slice(*part)], done)
        return np.concatenate([screen(own, batch, done + 1) for batch in batches]), own

    while done < graphs.n and len(partials) < _PARTIALS_PER_UNIT * units:
        batches, outcomes = zip(*parallel_map(step, chunks(len(partials), 64)), strict=True)
        for outcome in outcomes:
            standings.merge(outcome)
        partials, done = np.concatenate(batches), done + 1
    return partials, done


def _waves(count: int) -> Iterator[range]:
    start, stop = 0, _WAVE_GROWTH
    while start < count:
        yield range(start, min(stop, count))
        start, stop = stop, stop * _WAVE_GROWTH


def _higher(problem: Problem, *bars: Probability | None) -> Probability | None:
    known = [bar for bar in bars if bar is not None]
    return max(known, key=lambda bar: span(bar, problem.best), default=None)
