"""The work of a race on single graphs: estimates and proofs, at rising levels of effort."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass
from typing import NamedTuple

from dynamics.engines import herds
from dynamics.query.budget import Budget
from dynamics.results.combining import best_of
from dynamics.results.probability import Probabilities, Probability
from dynamics.search import rough, scoring
from dynamics.search.masks import Code
from dynamics.search.problem import Problem

FULL = len(rough.FLOORS)  # the first level of estimate that is made by `solve`
_WIDEST_TOLERANCE, _TOLERANCE_STEP = 4e-3, 3
_FIRST_PROOF, _PROOF_STEP = 1e6, 6
_UNKNOWN = Probability("bounded", None, -math.inf, 0.0)


class Entrant(NamedTuple):
    """What is known of a graph, the level of its next estimate, and that of its next proof."""

    score: Probability = _UNKNOWN
    estimate: int = 0
    proof: int = 0


class Step(NamedTuple):
    """What is done next to some graphs.

    Attributes:
        kind: `"estimate"`; `"leader"`, a full estimate out of turn; `"rounds"`, which bounds the
            error from above; or `"herds"`, which bounds it from both sides.
        level: How much work that is given.
        target: An error below which a graph has fallen behind, so that the work can stop.
    """

    kind: str
    level: int
    target: float = 0.0


@dataclass(frozen=True)
class Trial:
    """One step, for a few graphs."""

    problem: Problem
    step: Step
    entrants: dict[Code, Entrant]

    def run(self, stop: threading.Event) -> dict[Code, Entrant]:
        advance = self._estimate if self.step.kind in ("estimate", "leader") else self._prove
        return {
            code: advance(code, old) for code, old in self.entrants.items() if not stop.is_set()
        }

    def _estimate(self, code: Code, old: Entrant) -> Entrant:
        problem, level = self.problem, self.step.level
        if level >= FULL:
            new = scoring.probability(problem, code, tolerance=tolerances(problem)[level - FULL])
        elif found := rough.rough_limit(problem, code, level, self.step.target):
            new = Probabilities.estimated([found.value], [0], [found.high]).at(0)
        else:
            return old._replace(estimate=FULL)
        kept = old.score if old.estimate > FULL else old.score.proved  # a rough estimate goes
        return old._replace(score=_combined(kept, new), estimate=level + 1)

    def _prove(self, code: Code, old: Entrant) -> Entrant:
        problem, (kind, level, target) = self.problem, self.step
        budget = Budget(proof_work(level), problem.budget.memory / 2)  # others run beside it
        graph = scoring.canonical_graph(code)
        new = herds.bound_limit(graph, problem.model, budget, target=target, herds=kind == "herds")
        return old._replace(score=_combined(old.score, new), proof=level + 1)


def tolerances(problem: Problem) -> list[float | None]:
    """The widths of the full estimates' error bars, which narrow to the one asked for."""
    if (tolerance := problem.query.tolerance) is None:
        return [None]
    steps = max(math.floor(math.log(_WIDEST_TOLERANCE / tolerance, _TOLERANCE_STEP)), 0)
    return [tolerance * _TOLERANCE_STEP**step for step in range(steps, -1, -1)]


def proof_work(level: int) -> float:
    """The work that one graph gets in an attempt at a proof."""
    return _FIRST_PROOF * float(_PROOF_STEP) ** level


def _combined(old: Probability, new: Probability) -> Probability:
    return best_of(Probabilities.of([old]), Probabilities.of([new]))[0].at(0)
