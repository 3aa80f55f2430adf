"""The search for the limit error of a non-atomic signal, which no graph gives exactly.

All graphs enter a race, and work goes only to those that may still lead. A graph leaves for good
when its proved bounds fall behind. One whose error bar falls behind merely waits, and comes back
if the leader's own estimate sinks. Each step depends on the steps before alone, so the answer is
the same on any cores, on Dask, and on resuming.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dynamics.engines.bounds import round_two
from dynamics.jobs.checkpoints import RACE, Checkpoint, Saved
from dynamics.jobs.workers import Runner
from dynamics.results.combining import best_of
from dynamics.results.probability import Probabilities
from dynamics.search import forecast
from dynamics.search.checkpoints import read_score, score_fields
from dynamics.search.masks import Code, Rows
from dynamics.search.problem import Problem
from dynamics.search.scores import floor, kth_least, proved_span, separated, span, worth
from dynamics.search.standings import Standings, distinct
from dynamics.search.trials import FULL, Entrant, Step, Trial, proof_work, tolerances
from topo.runtime import chunks, task

_FIRST_WAVE, _WAVE_GROWTH = 64, 7
_PROOF_SHARE = 0.05  # of the budget, for one attempt on all the graphs that are left
_CHEAP_JOB = 8  # graphs, in a large step of one of the first two levels
_NO_STEP = Step("", 0)

Choice = tuple[Step, list[Code]] | None  # a step and its graphs, if there are any


@dataclass
class Race:
    """The graphs that no proof has removed, and the step in hand with those that still await it."""

    problem: Problem
    entrants: dict[Code, Entrant]
    counts: Counter[str] = field(default_factory=Counter)
    step: Step = _NO_STEP
    pending: set[Code] = field(default_factory=set)

    def record(self, found: dict[Code, Entrant]) -> None:
        for code, entrant in found.items():
            self.counts["solved"] += self.entrants[code].estimate <= FULL < entrant.estimate
        self.entrants.update(found)
        self.pending -= found.keys()

    def plan(self) -> bool:
        """Remove what is proved to be behind, and choose the next step. Say if there is one."""
        best, k, before = self.problem.best, self.problem.k, len(self.entrants)
        proved = {code: proved_span(x.score, best) for code, x in self.entrants.items()}
        reached = kth_least(proved.values(), k)
        self.entrants = {c: x for c, x in self.entrants.items() if proved[c].most >= reached}
        self.counts["rounds"] += before - len(self.entrants)

        spans = {code: span(x.score, best) for code, x in self.entrants.items()}
        lead = kth_least(spans.values(), k)
        rivals = [code for code in spans if spans[code].most >= lead]
        rivals.sort(key=lambda code: worth(self.entrants[code].score, best), reverse=True)
        chosen = self._leaders(rivals) or self._screening(rivals, float(lead))
        chosen = chosen or self._proof(rivals) or self._refinement(rivals)
        if chosen:
            self.step, self.pending = chosen[0], set(chosen[1])
        return bool(chosen)

    def _leaders(self, rivals: list[Code]) -> Choice:
        """Estimate in full those that lead roughly, which gives the others a target."""
        first = rivals[: self.problem.k]
        codes = [code for code in first if 0 < self.entrants[code].estimate < FULL]
        return (Step("leader", FULL), codes) if codes and self.step.kind != "leader" else None

    def _screening(self, rivals: list[Code], lead: float) -> Choice:
        """Estimate roughly, in growing waves; or in full, if that is the only level."""
        level, codes = self._least_advanced(rivals, "estimate")
        if level >= FULL + (not self.problem.prunes):
            return None
        done = sum(x.estimate > level for x in self.entrants.values())
        return Step("estimate", level, lead), codes[: max(_FIRST_WAVE, _WAVE_GROWTH * done)]

    def _proof(self, rivals: list[Code]) -> Choice:
        """Try harder to prove the order: first with herds for the rivals, then for the rest."""
        problem, scores = self.problem, [x.score for x in self.entrants.values()]
        level, codes = self._least_advanced(list(self.entrants), "proof")
        affordable = len(scores) * proof_work(level) <= _PROOF_SHARE * problem.budget.work
        if not affordable or separated(scores):
            return None
        if problem.best:  # here it is a lower bound that removes a graph
            return Step("herds", level), codes
        target = sorted(map(floor, scores))[-problem.k :][0]
        leading = [code for code in rivals if self.entrants[code].proof == level]
        return Step("herds" if leading else "rounds", level, target), leading or codes

    def _refinement(self, rivals: list[Code]) -> Choice:
        """Estimate the rivals in full, with ever narrower error bars."""
        level, codes = self._least_advanced(rivals, "estimate")
        more = level < FULL + len(tolerances(self.problem))
        return (Step("estimate", level), codes) if more else None

    def _least_advanced(self, codes: list[Code], what: str) -> tuple[int, list[Code]]:
        levels = [getattr(self.entrants[code], what) for code in codes]
        least = min(levels)
        return least, [code for code, level in zip(codes, levels, strict=True) if level == least]

    def standings(self) -> Standings:
        """Sum up. Graphs with only a rough estimate get a proved bound from their degrees."""
        codes, scores = list(self.entrants), [x.score for x in self.entrants.values()]
        degrees = np.bitwise_count(np.array(codes)).max(axis=1)
        ceilings = Probabilities.bounded(-np.inf, round_two(self.problem.model, degrees))
        scores = best_of(Probabilities.of(scores), ceilings)[0].tolist()
        standings = Standings(self.problem, counts=self.counts.copy())
        standings.add((score, [code]) for score, code in zip(scores, codes, strict=True))
        standings.counts["degree"] += sum(not standings.admits(score) for score in scores)
        return standings

    def to_dict(self) -> dict[str, Any]:
        entrants = [(code, score_fields(x.score), *x[1:]) for code, x in self.entrants.items()]
        pending = sorted(self.pending)
        return {"entrants": entrants, "counts": self.counts, "step": self.step, "pending": pending}

    @staticmethod
    def from_dict(saved: dict[str, Any], problem: Problem) -> Race:
        entrants = {
            tuple(code): Entrant(read_score(score), *levels)
            for code, score, *levels in saved["entrants"]
        }
        step, pending = Step(*saved["step"]), set(map(tuple, saved["pending"]))
        return Race(problem, entrants, Counter(saved["counts"]), step, pending)


def search(problem: Problem, given: Rows | None, checkpoint: Checkpoint, run: Runner) -> Standings:
    """Race the class, or the `given` graphs."""
    saved = checkpoint.load()
    if saved and saved.format == RACE:
        race = Race.from_dict(saved.state, problem)
    else:
        race = _begin(problem, given, saved)

    def finish(_: int, found: dict[Code, Entrant]) -> None:
        race.record(found)
        save()
        advance(len(found))

    with checkpoint.keeping(RACE, race.to_dict) as save:
        while race.pending or race.plan():
            codes, step = sorted(race.pending), race.step
            cheap = step.level < 2 and len(codes) > _FIRST_WAVE
            parts = chunks(len(codes), _CHEAP_JOB if cheap else 1)
            groups = [{code: race.entrants[code] for code in codes[slice(*part)]} for part in parts]
            with task("Searching", len(codes)) as advance:
                run(dict(enumerate(Trial(problem, step, group) for group in groups)), finish)
    return race.standings()


def _begin(problem: Problem, given: Rows | None, earlier: Saved | None) -> Race:
    """Enter every graph, in a shuffled order so that each wave is a sample.

    An `earlier` checkpoint in the format of the exact search gives its leaders' estimates. What
    it had set aside was not proved to be behind, and is screened again.
    """
    if given is None:
        if not earlier:
            forecast.plan(problem)
        rows = np.concatenate(list(problem.graphs.grow(problem.graphs.start, 0)))
        codes = list(map(tuple, rows.tolist()))
    else:
        codes = distinct(sorted(map(tuple, given.tolist())), len(given))
    entrant = Entrant(estimate=0 if problem.prunes else FULL)
    order = np.random.default_rng(0).permutation(len(codes))
    race = Race(problem, {codes[place]: entrant for place in order})
    for score, leaders in earlier.state["tiers"] if earlier else ():
        known = Entrant(read_score(score), FULL + len(tolerances(problem)))
        race.record({code: known for code in map(tuple, leaders) if code in race.entrants})
    return race
