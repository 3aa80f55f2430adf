"""The plain answer to "will this network learn?", and its reason for this network.

An agent *learns* if its limit error is at most a tenth of the mean error on one's own signal.
Trembles are errors that nobody can avoid, so they are left out of both.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dynamics.numerics.rationals import log_fraction
from dynamics.reports.groups import Group
from dynamics.reports.wording import in_words
from dynamics.results.names import names
from dynamics.results.probability import Probabilities
from dynamics.solver.solution import Solution
from topo.errors import plural
from topo.runtime.arrays import Flags

LEARNED, UNCHANGED = 0.1, 0.9  # shares of the error on one's own signal
FEW = 20  # an agent that hears of no more agents than this is said to be cut off
_FAR_ABOVE = math.log(10)
_ROUNDING = 1e-6


class Verdict(NamedTuple):
    """An answer and its reason.

    Attributes:
        answer: `"yes"`, `"partly"`, `"no"`, or `"not known"` if the bounds show no gain at all.
        reason: One or two sentences about this network.
        final: Whether narrower intervals could not change the answer.
        caveat: What the figures leave open, and whether they are estimates; or nothing.
        goal: The error at or below which an agent is said to learn, in words.
    """

    answer: str
    reason: str
    final: bool
    caveat: str
    goal: str


def judge(limit: Solution, pooled: Solution | None, groups: list[Group]) -> Verdict:
    """Judge the Bayesian limit. A claim rests on the end of each interval that favours it least."""
    errors, mean, n = limit.errors(), limit.mean_error(), len(limit.agents)
    goal, unchanged = _level(limit, LEARNED), _level(limit, UNCHANGED)
    learns, fails = errors.log_high <= goal, errors.log_low > goal
    best = None if pooled is None else pooled.mean_error()
    enough_signals = best is not None and best.log_high <= goal
    royals = next((group for group in groups if group.is_royal_family(n)), None)
    held_back = fails.all() or (best is not None and mean.log_low >= best.log_high + _FAR_ABOVE)

    if learns.all():
        answer = "partly" if royals else "yes"
    elif mean.log_low >= unchanged or (fails.all() and enough_signals) or (royals and held_back):
        answer = "no"
    else:
        answer = (
            "partly" if mean.log_high < limit.mean_error(1).log_high - _ROUNDING else "not known"
        )

    if royals:
        reason = (
            f"{_royal_family(royals, n)} {_floor(limit) if held_back else _gain(limit, answer)}"
        )
    elif learns.any() and not learns.all():
        reason = _some_learn(limit, learns, fails)
    elif fails.all():
        reason = _why_none_learn(limit, pooled, enough_signals, answer)
    else:
        cut_off = _cut_off(limit, fails)
        reason = _gain(limit, answer)
        reason += f" Of the {n:,} agents, {_fate(limit, cut_off)}." if cut_off.any() else ""
    caveats = []
    undecided = int(np.count_nonzero(~learns & ~fails))
    if undecided and royals and answer == "no":
        caveats.append(
            "Even if these agents do, their error stays far above that of pooled signals."
        )
    elif undecided:
        whom = "the agents" if undecided == n else plural(undecided, "agent")
        caveats.append(f"The figures leave open whether {whom} will get that far.")
    if (learns & (errors.log_proved_high > goal) | fails & (errors.log_proved_low <= goal)).any():
        caveats.append("The answer rests on estimates with 95% error bars, and is not proved.")
    mixed = learns.any() and fails.any()
    final = answer != "partly" or mixed or (not undecided and mean.log_high < unchanged)
    return Verdict(
        answer, reason, bool(final), " ".join(caveats), in_words(Probabilities.exact(goal).at())
    )


def _level(limit: Solution, share: float) -> float:
    """The log of the error that keeps this share of what one's own signal leaves to learn."""
    slips = log_fraction(limit.query.model.tremble) + math.log(1 - share)
    return float(np.logaddexp(slips, limit.mean_error(1).log_high + math.log(share)))


def _royal_family(group: Group, n: int) -> str:
    size = len(group.members)
    return (
        f"A royal family of {size} ({names(group.members)}) is observed one-way by "
        f"{group.audience:,} of the {n - size:,} others and observes "
        f"{f'only {group.observed:,}' if group.observed else 'none'} of them, "
        "so its early mistakes can mislead them all."
    )


def _floor(limit: Solution) -> str:
    mean = limit.mean_error()
    falls = "is estimated never to fall" if mean.kind == "estimated" else "never falls"
    return f"The mean error {falls} below {mean.figures(2)[1]}, however long they watch."


def _some_learn(limit: Solution, learns: Flags, fails: Flags) -> str:
    n, count = len(learns), int(np.count_nonzero(learns))
    text = f"{count:,} of the {n:,} agents learn{'s' * (count == 1)}."
    if not (cut_off := _cut_off(limit, ~learns)).any():
        return f"{text} The others {'do not' if (learns | fails).all() else 'may not'}."
    who = "The other" if (learns | cut_off).all() else "Of the others,"
    return f"{text} {who} {_fate(limit, cut_off)}."


def _cut_off(limit: Solution, among: Flags) -> Flags:
    """Which of these agents hear of only a few of the others."""
    reach = limit.scope.reach
    return among & (reach > 0) & (reach <= FEW) & (reach < len(reach))


def _fate(limit: Solution, cut_off: Flags) -> str:
    """Say how many agents are cut off, and how."""
    most, many = int(limit.scope.reach[cut_off].max()), int(np.count_nonzero(cut_off))
    if most == 1:
        return f"{many:,} observe{'s' * (many == 1)} nobody"
    if limit.scope.graph.directed:
        return f"{many:,} hear{'s' * (many == 1)} of at most {plural(most - 1, 'other')}"
    return f"{many:,} are cut off, on islands of at most {most}"


def _why_none_learn(
    limit: Solution, pooled: Solution | None, enough_signals: bool, answer: str
) -> str:
    graph = limit.scope.graph
    if not graph.m:
        return "Nobody observes anybody."
    gain = _gain(limit, answer)
    if pooled is None:
        return gain
    best = in_words(pooled.mean_error())
    if enough_signals:
        return (
            f"{gain} The guesses hide what the agents know: with the signals themselves, the "
            f"error would be {best}."
        )
    signals = f"all {graph.n:,} signals" if limit.shares_limit else "all the signals in reach"
    return f"{gain} There is little to learn from: even with {signals}, it would be {best}."


def _gain(limit: Solution, answer: str) -> str:
    if answer == "not known":
        return "Within this budget, the bounds cannot tell whether watching others helps."
    alone, mean = in_words(limit.mean_error(1)), in_words(limit.mean_error())
    if answer != "yes":
        at = "at " * (limit.mean_error().kind == "exact")
        return f"The mean error starts at {alone} and ends {at}{mean}."
    if limit.scope.strongly_connected:
        start = f"News can travel between any two of the {len(limit.agents):,} agents"
    else:
        start = "Every agent hears of enough others"
    return f"{start}, and watching removes at least nine tenths of the error that can be avoided."
