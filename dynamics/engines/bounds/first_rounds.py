"""Rounds 1 and 2 in closed form, at any degree."""

import math
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, reduce

import numpy as np
from numpy.typing import ArrayLike

from dynamics.engines.protocol import Cost, Engine
from dynamics.model import Model
from dynamics.model.first_actions import as_played, first_action, first_fractions
from dynamics.numerics.binomial import log_binomial
from dynamics.numerics.logs import log_sum
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities, Probability
from topo.runtime.arrays import Floats, Int64s

_MOST_COUNTS = 2**21  # combinations of counts, where those observed have different signals
_MOST_FRACTIONS = 64  # agents; for more, fractions would slow down every mean and frame
_CASE_WORK = 30_000

# Those whom an agent observes: for each of their signals, that signal's model and how many have it.
Observed = tuple[tuple[Model, int], ...]


class _ClosedForm(Engine):
    name = "closed form"

    def obstacle(self, query: Query) -> str | None:
        return None

    def forecast(self, query: Query) -> Cost:
        early = query.rounds is not None and query.rounds <= _rounds(query)
        return Cost(complete=early or bool(query.done_by_round_two[query.agents].all()))

    def run(self, query: Query, known: Curves) -> Curves:
        model, degrees = query.model, query.graph.degrees
        firsts = Probabilities.of(first_error(alone, query.state) for alone in model.each_alone())
        if len(degrees) > _MOST_FRACTIONS:
            firsts.fraction[:] = None
        errors = firsts[model.signal_numbers(len(degrees))[None]]
        if _rounds(query) == 1:
            return Curves(errors, method=self.name)
        if model.assignment:
            logs = _round_two_of_each(query)
        else:
            logs = round_two(model, degrees, query.state)
        errors = Probabilities.concatenate([errors, Probabilities.exact_where_known(logs[None])])
        done = query.done_by_round_two | (degrees == 0)
        last_change = np.where(done, np.minimum(degrees + 1, 2), 0)
        return Curves(errors, last_change=last_change, method=self.name)


CLOSED_FORM = _ClosedForm()


def _rounds(query: Query) -> int:
    """With a horizon of 1, even an agent's own degree is cut short."""
    return min(query.rounds or 2, query.scope.horizon or 2, 2)


@lru_cache(maxsize=1024)
def first_error(model: Model, state: int | None = None) -> Probability:
    """Return the error in round 1 where all share a signal, given the state if there is one."""
    weights = model.weights(state)
    if ones := first_fractions(model):
        return Probability.exact(weights[0] * ones[0] + weights[1] * (1 - ones[1]))
    return Probabilities.exact([_averaged(first_action(model)[[0, 1], [1, 0]], weights)]).at(0)


def round_two(model: Model, degrees: ArrayLike, state: int | None = None) -> Floats:
    """Return the log of 1 − p_u(2) at these degrees, where all share a signal.

    In round 2 an agent knows its signal and how many of those it observes played 1. Degree 0
    gives round 1.
    """
    distinct, which = np.unique(np.asarray(degrees, np.int64), return_inverse=True)
    return np.array([_round_two(model, ((model, d),), state) for d in distinct.tolist()])[which]


def _round_two_of_each(query: Query) -> Floats:
    """The same for each vertex where signals differ; NaN where the counts are too many."""
    graph, kinds = query.graph, query.model.signal_numbers(query.graph.n)
    models = query.model.each_alone()
    meter, seen = Meter(query.budget), kinds[graph.indices].tolist()

    @cache
    def error(own: int, *others: int) -> float:
        observed = tuple((models[kind], count) for kind, count in Counter(others).items())
        if (size := math.prod(count + 1 for _, count in observed)) <= _MOST_COUNTS:
            with suppress(OutOfBudget):
                meter.charge(_CASE_WORK + size * 2 * models[own].signal.mass_work)
                return _round_two(models[own], observed, query.state)
        return math.nan

    rows = zip(kinds.tolist(), graph.indptr.tolist(), graph.indptr[1:].tolist(), strict=False)
    return np.array([error(own, *sorted(seen[start:stop])) for own, start, stop in rows])


@lru_cache(maxsize=2**14)
def _round_two(own: Model, observed: Observed, state: int | None) -> float:
    """Sum over the counts of ones. NaN if a tie matters and cannot be decided."""
    counts = [_likely_counts(own, observed, state, degree) for _, degree in observed]
    seen = np.array([_log_chances(observed, counts, s) for s in (0, 1)])
    possible = np.flatnonzero(seen[0] > -np.inf)
    seen = seen[:, possible]
    cuts = seen[0] - seen[1] - own.log_odds
    if state is None or not own.finite:
        # Either action is as wrong as the other at a tie, so floats may decide it.
        wrong = own.signal.log_mass(cuts, np.inf)[0], own.signal.log_mass(-np.inf, cuts)[1]
        by_state = np.array([log_sum(seen[s] + wrong[s]) for s in (0, 1)])
        return float(as_played(own, np.array(_averaged(by_state, own.weights(state)))))
    levels = np.arange(len(own.finite.z))
    leads = own.finite.z - cuts[:, None]
    ones = (leads > 0).astype(float)
    shape = [len(values) for values in counts]
    for row, level in np.argwhere(abs(leads) < 1e-11 * (1 + abs(seen).sum(axis=0))[:, None]):
        places = np.unravel_index(possible[row], shape) if shape else ()
        played = [int(values[k]) for values, k in zip(counts, places, strict=True)]
        ones[row, level] = _exact_intention(own, observed, played, level)
    if np.isnan(ones).any():
        return math.nan
    with np.errstate(divide="ignore"):
        terms = own.finite.log_levels(levels, levels + 1)[state] + np.log(abs(state - ones))
    return float(as_played(own, np.array(log_sum(seen[state, :, None] + terms))))


def _likely_counts(own: Model, observed: Observed, state: int | None, degree: int) -> Int64s:
    """The counts of ones that matter. At a high degree in the paper's model, most do not."""
    ones = np.arange(degree + 1)
    if degree <= 500 or observed != ((own, degree),) or not own.standard or state is not None:
        return ones
    (zero0, one0), (zero1, one1) = first_action(own)
    if (step := (one1 - one0) - (zero1 - zero0)) <= 0:
        return ones
    # Both kinds of mistake peak where the count, give or take the signal, is balanced. That is
    # between its two means, which still holds where rounding swamps a very weak signal's step.
    balance = degree * min(max((zero0 - zero1) / step, math.exp(one0)), math.exp(one1))
    return ones[abs(ones - balance) < 20 * math.sqrt(degree) + 100]


def _log_chances(observed: Observed, counts: list[Int64s], state: int) -> Floats:
    """The chance of each combination of the counts, flattened."""
    each = (
        log_binomial(degree, ones, first_action(model)[state])
        for (model, degree), ones in zip(observed, counts, strict=True)
    )
    return np.ravel(reduce(np.add.outer, each, np.zeros(1)))


def _exact_intention(own: Model, observed: Observed, ones: list[int], level: int) -> float:
    """The chance of intending 1 in round 2, in fractions; NaN if those are not to be had."""
    assert own.finite
    odds = own.prior * own.finite.weights1[level] / ((1 - own.prior) * own.finite.weights0[level])
    for (model, degree), count in zip(observed, ones, strict=True):
        if chances := first_fractions(model):
            if chances[0] != chances[1]:
                odds *= (chances[1] / chances[0]) ** count
                odds *= ((1 - chances[1]) / (1 - chances[0])) ** (degree - count)
        elif not (model.symmetric and 2 * count == degree):  # such actions cancel exactly
            return math.nan
    if odds != 1:
        return float(odds > 1)
    first = own.played(own.first_intentions(own.finite)[level])
    return float(first * own.ties.plays[3] + (1 - first) * own.ties.plays[0])


def _averaged(logs: Floats, weights: tuple[Fraction, Fraction]) -> float:
    return log_sum(logs + [log_fraction(weight) for weight in weights])
