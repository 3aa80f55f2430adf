"""Probabilities in plain words, each said only as surely as it is known."""

from dynamics.results.probability import Probability
from dynamics.solver.solution import Solution

DIGITS = 3


def verdict(limit: Solution) -> str:
    if limit.shares_limit:
        return f"In the long run, every agent is wrong with probability {in_words(limit.error())}."
    mean = in_words(limit.mean_error())
    return f"In the long run, an agent picked at random is wrong with probability {mean}."


def in_words(p: Probability) -> str:
    """Complete the phrase "with probability …". The ends of an interval are rounded outwards."""
    value, low, high = p.figures(DIGITS)
    if p.kind == "exact":
        return low
    if p.kind == "estimated":
        return f"about {value} (95% error bar {low} to {high})"
    # A lower bound many decades down tells a reader nothing, and the page gives it elsewhere.
    return f"at most {high}" if p.log10_low < p.log10_high - 6 else f"between {low} and {high}"


def percent(share: float) -> str:
    """Write a share so that 0% means none and 100% means all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "< 0.1%" if share < 0.5 else "> 99.9%"
    return f"{round(100 * share, 1):g}%"
