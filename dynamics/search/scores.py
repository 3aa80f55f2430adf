"""The value of the objective on one graph, and what may be concluded from it."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from dynamics.results.differences import Difference
from dynamics.results.probability import Probability

MARGIN = 1e-8  # ten times the rounding of any float that is compared with a score
TINY = 1e-250  # near underflow that margin fails, so plain floats decide nothing below this
_PRECISION = 2e-9  # an exact float is right to a relative 1e-9

Real = Fraction | float


Score = Probability | Difference  # the latter only from the caller's own objective


class Span(NamedTuple):
    """The least and the most that a score may be worth, on a scale on which more leads."""

    least: Real
    most: Real


def proved_span(score: Score, best: bool) -> Span:
    """What is proved of a score. Only this may remove a graph by proof."""
    return span(score.proved, best)


def span(score: Score, best: bool) -> Span:
    """The same, but trusting the error bar of an estimate."""
    low: Real
    high: Real
    if score.fraction is not None:
        low = high = score.fraction
    elif isinstance(score, Difference):
        low, high = (Fraction(end) if end.is_finite() else float(end) for end in score.ends)
    else:
        low = _exp(score.log_low * (1 + 1e-14) - _PRECISION)
        high = _exp(score.log_high * (1 - 1e-14) + _PRECISION)
    return Span(-high, -low) if best else Span(low, high)


def worth(score: Score, best: bool) -> tuple[Real, Real]:
    """The key that orders scores: the value, or else what a bounded score is sure to reach."""
    ends = span(score, best)
    if score.fraction is not None or score.kind == "bounded":
        return ends
    value = float(score) if isinstance(score, Difference) or score.log is None else _exp(score.log)
    return -value if best else value, ends.most


def kth_least(spans: Iterable[Span], k: int) -> Real:
    """The most that k of these reach for sure; or all of them, if there are fewer."""
    return heapq.nlargest(k, (ends.least for ends in spans))[-1]


def separated(scores: Iterable[Score]) -> bool:
    """Whether the order of these scores is proved: any two differ, or are the same fraction."""
    spans = sorted(proved_span(score, False) for score in scores)
    return all(
        below.most < above.least or below.least == above.most for below, above in pairwise(spans)
    )


def floor(score: Score | None) -> float:
    """A float such that any computed value below it is proved to be below the score."""
    low = 0.0 if score is None else score.proved.low
    return low * (1 - MARGIN) if low > TINY else 0.0


def _exp(log: float) -> Real:
    """A float, or a fraction where a float would underflow."""
    if log > -700 or log == -math.inf:
        return math.exp(log)
    halvings = math.floor(-log / math.log(2))
    return Fraction(math.exp(log + halvings * math.log(2))) / (1 << halvings)
