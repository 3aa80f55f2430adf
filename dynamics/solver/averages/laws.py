"""The mean error of the root of a random rooted graph, round by round.

Round t depends on the ball of radius t − 1 alone (Corollary 3.16). The commonest balls are summed
with their exact probabilities. The others are drawn, and since their errors in round t − 1 have a
known mean, only the change from that round needs to be estimated.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

import topo
from dynamics.numerics.logs import log_sum
from dynamics.query.query import Query
from dynamics.query.scope import MAX_BALL, Scope
from dynamics.results.combining import best_of
from dynamics.results.probability import BOUNDED, EXACT, Probabilities, Probability
from dynamics.solver.averages.estimates import Estimate, Terms
from dynamics.solver.averages.solution import MeanSolution, asked_of, never_worsens
from dynamics.solver.solution import Solution
from topo.laws import Balls, Law
from topo.runtime import generator, task
from topo.runtime.arrays import Array, Floats

TOLERANCE = 0.002
MAX_ROUNDS = 1_000

_FIRST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWS = 300, 30, 200_000  # balls in one batch
_BATCHES = 6
_PIECE = 300_000  # vertices that are solved at once
_VERTEX_WORK = 500  # steps that a vertex of a ball costs at the least
_COMMON_SHARE, _FIRST_SHARE = 0.2, 0.3  # of what a round has left
_RUNS_TOLERANCE = 0.04  # for one simulated ball, whose noise averages out
_ROUNDING = 1e-15  # in a sum of probabilities


def solve_law(law: Law, query: Query) -> MeanSolution:
    """Answer a query on a law. Of the query's graph, only round 1 is used."""
    again = partial(solve_law, law)
    if law.graph is not None:
        whole = Solution.of(asked_of(law.graph, query), "answer on the law's graph")
        means = [whole.mean_error(t) for t in whole.times()]
        return MeanSolution.from_means(query, means, law.name, whole.method, whole.notes, again)
    if query.rounds is None:
        raise ValueError(f"the limit depends on all of {law.name}; ask for a number of rounds")
    if query.rounds > MAX_ROUNDS:
        raise topo.TooLarge(f"at most {MAX_ROUNDS:,} rounds fit on a law")
    means, method, notes = query.remembered(partial(_study, law, query, query.rounds), "law")
    return MeanSolution.from_means(query, means, law.name, method, notes, again)


def _study(law: Law, query: Query, rounds: int) -> tuple[list[Probability], str, list[str]]:
    study = _Study(law, query)
    return study.means(rounds), study.method(), study.notes


class _Common(NamedTuple):
    """The balls that are summed exactly, and the chance that is left for the others."""

    balls: Balls | None
    errors: Probabilities
    weights: Floats
    rest: float


class _Study:
    """One call's draws and its budget, and what it has to tell."""

    def __init__(self, law: Law, query: Query) -> None:
        from dynamics.engines.cone import ConeCache

        cache = ConeCache() if query.cache is None else query.cache
        self.law, self.random, self.asked = law, generator(query.rng), query
        # An estimate for a Bayesian has a bias that does not average out, so bounds serve better.
        self.simulated = query.model.rule not in ("bayes", "pooled")
        estimate = query.may_estimate and (self.simulated or query.method == "sampled")
        self.query = replace(query, exact=False, estimate=estimate, cache=cache, rng=self.random)
        self.tolerance = query.tolerance or TOLERANCE
        first = Solution.of(replace(self.query, rounds=1, method="auto"))
        self.first, self.notes = first.mean_error(), list(first.notes)
        self.left, self.drawn = 0.0, 0

    def method(self) -> str:
        if not self.drawn:
            return "sums over the law's balls"
        return "exact sums and " * self.law.has_closed_form(1) + f"{self.drawn:,} sampled balls"

    def means(self, rounds: int) -> list[Probability]:
        listed = self.law.balls(rounds - 1, 1, max_vertices=MAX_BALL)
        if listed.weights is not None:
            return self._listed_means(listed)
        means, estimate = [self.first], Estimate(float(self.first))
        with task("Rounds", rounds - 1) as advance:
            for t in range(2, rounds + 1):
                self.left = max(self.left, 0) + self.asked.budget.work * _share(t, rounds)
                if means[-1].kind == "bounded" and self.asked.may_estimate:
                    means.append(self._ceiling(means[-1]).at(0))
                else:  # the next round builds on this one, which must then be the finer
                    width = self.tolerance * (1 if t == rounds else 0.5)
                    mean, estimate = self._round(t, means[-1], estimate, width)
                    means.append(self._accepted(t, mean))
                advance(1)
        return means

    def _listed_means(self, balls: Balls) -> list[Probability]:
        """Sum all rounds of a law that lists its balls."""
        assert balls.weights is not None
        self.left = self.asked.budget.work
        self.query = replace(self.query, estimate=self.asked.may_estimate)
        errors = self._solve(balls, np.arange(len(balls)), 1, self.asked.tolerance)
        terms, means = Terms.of(errors, simulated=self.simulated), []
        for row in range(len(errors)):
            proved = _proved_sum(errors[row], balls.weights, 0.0)
            has_value = proved.kind[0] != EXACT and BOUNDED not in errors.kind[row]
            mean = terms.weighted(row, balls.weights).inside(proved) if has_value else proved.at(0)
            means.append(self._accepted(row + 1, mean))
        return means

    def _accepted(self, t: int, mean: Probability) -> Probability:
        if self.asked.exact and mean.kind != "exact":
            raise topo.TooLarge(
                f"the mean error on {self.law.name} is exact only up to round {t - 1}; ask for "
                "those rounds, or without exact for an estimate"
            )
        if mean.kind == "estimated" and (width := mean.high - mean.low) > 1.001 * self.tolerance:
            self.notes.append(f"The bar of round {t} is {width:.2g} wide, over the tolerance.")
        return mean

    def _ceiling(self, before: Probability) -> Probabilities:
        """Return what the round before proves of this one."""
        return Probabilities.bounded(
            [-np.inf], before.proved.log_high if never_worsens(self.query) else 0
        )

    def _round(
        self, t: int, before: Probability, previous: Estimate, width: float
    ) -> tuple[Probability, Estimate]:
        common = self._common(t, width)
        worst = 1.0  # the most that the error can be at a ball that is not a common one
        if never_worsens(self.query):  # at radius 1, such a ball has a greater degree
            largest_star = t == 2 and common.balls is not None
            worst = common.errors.at(1, -1).proved.high if largest_star else self.first.high
        proved = _proved_sum(common.errors[-1], common.weights, common.rest * worst)
        if proved.kind[0] == EXACT:
            return proved.at(0), Estimate(float(proved.at(0)))
        proved = best_of(self._ceiling(before), proved)[0]
        if not self.asked.may_estimate:
            return proved.at(0), previous
        terms = Terms.of(common.errors, simulated=self.simulated)
        known, earlier = terms.weighted(-1, common.weights), terms.weighted(-2, common.weights)
        estimate = None
        if common.rest * worst > width / 10:
            estimate = self._sampled(
                t, common, _Split(known, earlier, previous, common.rest), width
            )
        if estimate is None:  # the rest is taken to be like the common balls, and may be anything
            guess = min(known.value / max(1 - common.rest, _ROUNDING), worst)
            estimate = known.plus(Estimate(guess, guess, worst - guess), common.rest)
        if not estimate.has_value(self.tolerance):
            self.notes.append(estimate.as_note(t))
            return proved.at(0), estimate
        return estimate.inside(proved), estimate

    def _common(self, t: int, width: float) -> _Common:
        balls = self.law.commonest(t - 1, rng=self.random)
        if balls is None or balls.weights is None:
            return _Common(None, Probabilities.unknown((t, 0)), np.zeros(0), 1.0)
        rest = max(1 - math.fsum(balls.weights), 0) + _ROUNDING
        share = 1 if not self.asked.may_estimate else max(_COMMON_SHARE, 0.8 * (1 - rest))
        tolerance = min(width / 2 / math.hypot(*balls.weights), _RUNS_TOLERANCE)
        errors = self._solve(balls, np.arange(len(balls)), share, tolerance)
        return _Common(balls, errors, balls.weights, rest)

    def _sampled(self, t: int, common: _Common, split: _Split, width: float) -> Estimate | None:
        """Draw batches of the other balls, until the bar is narrow or the work is spent."""
        batches: list[Probabilities] = []
        count, estimate, start = _FIRST_DRAWS, None, self.left
        for _ in range(_BATCHES):
            balls, which = self._draw_others(t - 1, common, count)
            if len(which) < _FEWEST_DRAWS:
                break
            batches.append(self._solve(balls, which, 0.9 if batches else _FIRST_SHARE))
            estimate = split.estimate(self._terms(batches), float(self.first))
            if len(batches) == 1 and estimate.room > max(width / 2, estimate.noise):
                batches[0] = self._solve(balls, which, 1)  # larger cones help more than more balls
                estimate = split.estimate(self._terms(batches), float(self.first))
            self.drawn += len(which)
            wanted_noise = max(width - estimate.room, estimate.room) / 2
            if estimate.noise <= wanted_noise:
                break
            drawn = sum(batch.shape[1] for batch in batches)
            needed = drawn * (1.1 * (estimate.noise / wanted_noise) ** 2 - 1)
            affordable = 0.7 * drawn * self.left / (start - self.left)
            count = int(min(max(needed, 2 * _FEWEST_DRAWS), 20 * drawn, affordable))
            if count < _FEWEST_DRAWS:
                break
        unsolved = sum(np.count_nonzero(batch.kind[-1] == BOUNDED) for batch in batches)
        if unsolved and estimate is not None:
            self.notes.append(
                f"In round {t}, {unsolved:,} of {estimate.draws:,} sampled balls were too large to "
                "solve, and count by their bounds."
            )
        return estimate

    def _terms(self, batches: list[Probabilities]) -> Terms:
        parts = [Terms.of(batch, simulated=self.simulated) for batch in batches]
        return Terms(*(np.hstack(column) for column in zip(*parts, strict=True)))

    def _draw_others(self, radius: int, common: _Common, count: int) -> tuple[Balls, Array]:
        """Draw about this many balls that are not common ones, and give their places."""
        most = int(np.clip(self.left / _VERTEX_WORK / 4, _PIECE / 10, 10 * _PIECE))
        draws = min(math.ceil(count / common.rest), _MOST_DRAWS)
        largest = min(MAX_BALL, most // _FEWEST_DRAWS)
        balls = self.law.balls(radius, draws, rng=self.random, max_vertices=largest, max_total=most)
        if common.balls is None:
            return balls, np.arange(len(balls))
        classes = balls.classes(*common.balls.side_by_side())
        return balls, np.flatnonzero(~np.isin(classes.of_law, classes.of_graph))

    def _solve(
        self, balls: Balls, which: Array, share: float, tolerance: float | None = _RUNS_TOLERANCE
    ) -> Probabilities:
        """Solve some balls' roots with a share of the work that is left: rounds × balls."""
        rounds, allowed, done = balls.radius + 1, share * max(self.left, 1), 0
        errors = Probabilities.unknown((rounds, len(which)))
        for graph, roots in balls.pieces(which, _PIECE):
            scope = Scope(graph, roots.astype(np.intp), entire=False)
            query = replace(self.query, scope=scope, rounds=rounds, tolerance=tolerance)
            with suppress(topo.TooLarge):  # these balls then count as wholly unknown
                solution = Solution.of(query.allowed(allowed * len(roots) / len(which)))
                for row in range(rounds):
                    errors[row, done : done + len(roots)] = solution.errors(row + 1)
                self.left -= solution.curves.work
            self.left -= _VERTEX_WORK * graph.n
            done += len(roots)
        errors[0] = Probabilities.of([self.first])
        radii = balls.radii[which]
        for row in range(radii.min() + 1, rounds):  # a ball that was cut short tells no more
            cut = np.flatnonzero(radii < row)
            high = errors.log_proved_high[row - 1, cut] if never_worsens(self.query) else 0.0
            errors[row, cut] = Probabilities.between(np.full(len(cut), -np.inf), high)
        return errors


class _Split(NamedTuple):
    """What is known before the other balls are drawn.

    Attributes:
        known: The common balls' part of this round's mean.
        earlier: Their part of the mean of the round before.
        previous: All of that mean.
        rest: The chance of the other balls.
    """

    known: Estimate
    earlier: Estimate
    previous: Estimate
    rest: float

    def estimate(self, terms: Terms, first: float) -> Estimate:
        """Complete the mean, with the round before as a control variate if that narrows the bar."""
        now, before = terms.value[-1], terms.value[-2]
        doubt = len(now) * (self.previous.variance + self.earlier.variance) / self.rest**2
        spread = before.var() + doubt
        slope = max(np.cov(now, before)[0, 1], 0) / spread if spread > 1e-24 else 0.0
        # A kind of ball that is too rare to have been drawn leaves no trace in the variance.
        unseen = Estimate(0, variance=(max(first, now.max()) / len(now)) ** 2)
        found = [
            self._controlled(terms, beta).plus(unseen, self.rest) for beta in (0.0, float(slope))
        ]
        return min(found, key=lambda estimate: estimate.width)._replace(draws=len(now))

    def _controlled(self, terms: Terms, slope: float) -> Estimate:
        change = Estimate.of_sample(
            terms.value[-1] - slope * terms.value[-2],
            terms.below[-1] + slope * terms.above[-2],
            terms.above[-1] + slope * terms.below[-2],
        )
        value, below, above, variance, _ = self.earlier
        others_before = self.previous.plus(Estimate(-value, above, below, variance))
        return self.known.plus(change, self.rest).plus(others_before, slope)


def _share(t: int, rounds: int) -> float:
    """Give each round twice the work of the one before, but early rounds enough to be solved."""
    return 0.8 * 2.0 ** (t - rounds - 1) + 0.2 / (rounds - 1)


def _proved_sum(errors: Probabilities, weights: Floats, beyond: float) -> Probabilities:
    """Sum errors by their weights, where up to `beyond` more may be missing."""
    with np.errstate(divide="ignore"):
        logs, extra = np.append(np.log(weights), 0), np.log(beyond)
    low = log_sum(logs + np.append(errors.log_proved_low, -np.inf))
    high = log_sum(logs + np.append(errors.log_proved_high, extra))
    if not errors.kind.any() and high <= low + 1e-10:
        return Probabilities.exact([low])
    return Probabilities.bounded([low], [high])
