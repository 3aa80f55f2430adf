"""What the checkpoint of a search holds: its problem, and scores."""

from fractions import Fraction
from typing import Any

from dynamics.engines.bounds import round_two
from dynamics.results.probability import Probability
from dynamics.search.problem import Problem
from dynamics.search.scores import Score


def describe(problem: Problem) -> dict[str, Any]:
    """Return all that sets the answer of a search."""
    facts, budget = problem.to_dict(), problem.budget
    if not problem.model.atomic:
        facts["budget"] = [budget.work, budget.memory]  # it sets the error bars
        facts["tolerance"] = problem.query.tolerance
        # Two distributions of a user's own can print alike.
        facts["signal's error in round 2"] = f"{round_two(problem.model, [2])[0]:.8g}"
    return facts


def score_fields(score: Score) -> list[Any]:
    """Fractions are in hexadecimal, because Python limits the length of a decimal integer."""
    assert isinstance(score, Probability)  # a search for plain numbers keeps no checkpoint
    ratio = None if score.fraction is None else list(map(hex, score.fraction.as_integer_ratio()))
    proved = score.log_proved if score.kind == "estimated" else ()
    return [score.kind, score.log, score.log_low, score.log_high, ratio, *proved]


def read_score(fields: list[Any]) -> Probability:
    """Undo `score_fields`. Of an estimate that has no proved ends, nothing is proved."""
    kind, log, low, high, ratio, *proved = fields
    fraction = ratio and Fraction(*(int(x, 16) for x in ratio))
    return Probability(kind, log, low, high, fraction, tuple(proved) or Probability.log_proved)
