"""The search over exact values: cut the class into units, run them in waves, keep a checkpoint.

A wave's units all start from the incumbent that the earlier waves left. Nothing depends on which
unit ends first, so the answer and its counts are the same on any cores, on Dask, and on resuming.
"""

from __future__ import annotations

import hashlib
import math
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dynamics.jobs.checkpoints import SEARCH, Checkpoint
from dynamics.jobs.workers import Runner
from dynamics.search import forecast, scoring
from dynamics.search.checkpoints import read_score, score_fields
from dynamics.search.masks import Rows
from dynamics.search.problem import Problem
from dynamics.search.pruning import screen
from dynamics.search.scores import Score
from dynamics.search.standings import Standings, higher
from topo.runtime import chunks, parallel_map, task

UNIT_WORK = 1e7
MAX_UNITS = 8192
_PARTIALS_PER_UNIT = 8  # subtrees differ widely in size, and several even each other out
_WAVE_GROWTH = 8


@dataclass(frozen=True)
class Unit:
    """Everything that grows from some partial graphs, which have `done` complete rows."""

    problem: Problem
    partials: Rows
    done: int
    incumbent: Score | None

    def run(self, stop: threading.Event) -> Standings:
        problem, given = self.problem, bool(self.problem.stream)
        standings = Standings(problem, self.incumbent, repeats=given)

        def thin(batch: Rows, done: int) -> Rows:
            return batch[:0] if stop.is_set() else screen(standings, batch, done)

        size = scoring.batch_size(problem)
        for batch in problem.graphs.grow(self.partials, self.done, thin):
            for start in range(0, len(batch), size):
                if stop.is_set():
                    return standings
                piece = batch[start : start + size]
                if given:
                    piece = screen(standings, piece, problem.n, fresh=True)
                scoring.judge(standings, piece)
        return standings


@dataclass
class State:
    """How far the search has come.

    Attributes:
        standings: The outcome of the finished units.
        units: How many units of work there are.
        incumbents: The one with which the units were cut, then one for each wave that has begun.
        split: A digest of the units, which shows that a resumed search cut the same ones.
        finished: The numbers of the units that are done.
    """

    standings: Standings
    units: int
    incumbents: list[Score | None]
    split: str | None = None
    finished: set[int] = field(default_factory=set)

    def to_dict(self) -> dict[str, Any]:
        """Return the state as a checkpoint holds it, where the incumbents are called bars."""
        tiers = self.standings.tiers.items()
        return {
            "units": self.units,
            "split": self.split,
            "bars": [score and score_fields(score) for score in self.incumbents],
            "finished": sorted(self.finished),
            "counts": self.standings.counts,
            "tiers": [(score_fields(score), codes) for score, codes in tiers],
        }

    @staticmethod
    def from_dict(saved: dict[str, Any], problem: Problem) -> State:
        standings = Standings(
            problem, repeats=bool(problem.stream), counts=Counter(saved["counts"])
        )
        standings.add((read_score(x), list(map(tuple, codes))) for x, codes in saved["tiers"])
        incumbents = [fields and read_score(fields) for fields in saved["bars"]]
        return State(standings, saved["units"], incumbents, saved["split"], set(saved["finished"]))


def search(problem: Problem, given: Rows | None, checkpoint: Checkpoint, run: Runner) -> Standings:
    """Search the class, or the `given` graphs."""
    saved = checkpoint.load()
    state = State.from_dict(saved.state, problem) if saved else _begin(problem, given)
    cutting = Standings(problem, state.incumbents[0])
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
        save()
        advance(1)

    with checkpoint.keeping(SEARCH, state.to_dict) as save, task("Searching", count) as advance:
        advance(len(state.finished))
        for wave, numbers in enumerate(_waves(count)):
            if wave == len(state.incumbents):
                reached = state.incumbents[-1], state.standings.incumbent
                state.incumbents.append(higher(problem, *reached))
            incumbent = state.incumbents[wave]
            waiting = (k for k in numbers if k not in state.finished)
            run({k: Unit(problem, partials[k::count], done, incumbent) for k in waiting}, finish)
    state.standings.merge(cutting)
    return state.standings


def _begin(problem: Problem, given: Rows | None) -> State:
    if given is None:
        incumbent, work = forecast.plan(problem)
    else:
        incumbent, work = None, len(given) * scoring.cost(problem)
    units = math.ceil(min(work / UNIT_WORK, MAX_UNITS))
    return State(Standings(problem, repeats=given is not None), units, [incumbent])


def _split(standings: Standings, units: int) -> tuple[Rows, int]:
    """Grow the class, level by level, until there are enough partial graphs to share out."""
    graphs = standings.problem.graphs
    partials, done = graphs.start, 0

    def step(part: tuple[int, int]) -> tuple[Rows, Standings]:
        own = Standings(standings.problem, standings.incumbent)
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
