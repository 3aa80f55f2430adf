"""Late rounds and the limit for a non-atomic signal, where boxes multiply without end.

Light boxes are resampled, which leaves every expected mass unchanged but biases the agents: in
a thinly populated cell, an agent seems to know what it cannot. So the game is played in two ways
that err in opposite directions (see `Thinning`), and the bar spans both, with a margin. The
floor for resampling is lowered in steps until the bar is narrow enough.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.bounds import pooled
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.whole.nonatomic import NonAtomicGame, Thinning
from dynamics.engines.whole.rounds import run
from dynamics.model import Model
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget
from dynamics.query.query import Query
from dynamics.results.combining import inside
from dynamics.results.curves import Curves, consensus_events
from dynamics.results.probability import Probabilities
from topo.runtime import generator, reporting, task
from topo.runtime.arrays import Floats

MAX_ESTIMATED_AGENTS = 20
MIN_ESTIMATED_ERROR = 1e-30  # of all signals pooled
MAX_ESTIMATED_ROUNDS = 200
METHOD = "whole graph, light boxes resampled"

_REPLICATES, _STUDENT = 3, 2.78  # runs of each kind, and the 97.5% point on their 4 degrees
_FIRST_FLOOR, _STEP = 8e-3, 8  # floors are shares of the error from pooling
_EXACT_SHARE = 1e-3  # of the budget, for the first rounds
_DEFAULT_SHARE = 0.2  # of the budget, when no tolerance is given


class _Step(NamedTuple):
    """The runs at one floor.

    Attributes:
        eager: The mean errors of the eager runs, by round and agent. The last row is the final one.
        wary: The same for the wary runs.
        noise: Student's margin for either mean.
        unfinished: How far the errors may yet fall, in rounds that were not played.
        work: What the runs took.
    """

    eager: Floats
    wary: Floats
    noise: Floats
    unfinished: float
    work: float

    @property
    def value(self) -> Floats:
        return np.asarray(blended(self.eager, self.wary))


def blended(eager: Floats | float, wary: Floats | float) -> Floats | float:
    """Return the estimate from both kinds of run. The eager ones have by far the smaller bias."""
    return (3 * eager + wary) / 4


def default_tolerance(n: int, error: float) -> float:
    """Return a width of bar that takes seconds to reach, and is small beside the error."""
    return min(1e-3 if n <= 5 else 4e-3 if n <= 7 else 1e-2, error / 2)


class _Resampling(Engine):
    name, gives = "resampling the whole graph", "estimated"

    def obstacle(self, query: Query) -> str | None:
        if query.model.atomic or not query.scope.entire:
            return "it serves non-atomic signals on a whole finite graph"
        if query.graph.n > MAX_ESTIMATED_AGENTS or (query.rounds or 0) > MAX_ESTIMATED_ROUNDS:
            return (
                f"it takes at most {MAX_ESTIMATED_AGENTS} agents and {MAX_ESTIMATED_ROUNDS} rounds"
            )
        return super().obstacle(query)

    def forecast(self, query: Query) -> Cost:
        return Cost(query.budget.work * (1 if query.tolerance else _DEFAULT_SHARE))

    def run(self, query: Query, known: Curves) -> Curves:
        options = query.rounds, query.budget, query.tolerance, generator(query.rng)
        found, work = estimate(query.graph, query.model, *options), self.forecast(query).work
        if found is None:
            note = "No estimate was made: resampling reached no bar that it could vouch for."
            return Curves.nothing(note, work=work)
        return replace(found, work=work)


RESAMPLING = _Resampling()


def estimate(
    graph: topo.Graph,
    model: Model,
    rounds: int | None,
    budget: Budget,
    tolerance: float | None,
    rng: np.random.Generator,
) -> Curves | None:
    """Return a few exact rounds, then estimates through `rounds` or on to the limit.

    Args:
        graph: The network.
        model: The model, with a non-atomic signal.
        rounds: The last round, or `None` for the limit.
        budget: Where it ends before the tolerance is met, the bar is wider and a note says so.
        tolerance: The full width wanted of the 95% bar in the last round or the limit.
        rng: The source of the resampling.

    Returns:
        `None` where no bar can be trusted: past the limits above, or if two successive floors
        that agree do not fit the budget.
    """
    if graph.n > MAX_ESTIMATED_AGENTS or (rounds or 0) > MAX_ESTIMATED_ROUNDS:
        return None
    exact = run(graph, model, rounds, replace(budget, work=budget.work * _EXACT_SHARE))
    if exact.settled or len(exact.errors) == rounds:
        return exact
    signal = model.signal
    least = pooled(signal, [graph.n]).at(0).low
    if least < MIN_ESTIMATED_ERROR or not len(exact.errors):
        return None
    shared = rounds is None and len(topo.components(graph)) == 1
    left = budget.work * (1 - _EXACT_SHARE if tolerance else _DEFAULT_SHARE)
    floor = _FIRST_FLOOR * (_STEP if graph.n > 10 else 1)
    before, bar, trusted = None, None, None
    with task("Estimating") as advance, reporting(None):
        while not before or before.work * _STEP / 2 < left:
            negligible = min(least, 0.5 - least) * math.sqrt(floor) / 15
            each = replace(budget, work=left / (2 * _REPLICATES))
            step = _play_step(graph, signal, rounds, each, floor * least, negligible, rng, shared)
            if step is None:
                break
            if before:
                earlier, bar = bar, _bar(step, before, rounds)
                value, low, high = bar[:, -1]
                if earlier is not None:
                    agrees = ((earlier[1, -1] <= value) & (value <= earlier[2, -1])).all()
                    trusted = bar if agrees else None
                goal = tolerance or default_tolerance(graph.n, value.max())
                if trusted is not None and ((high - low).max() <= goal or floor < 1e-15):
                    break
            before, floor, left = step, floor / _STEP, left - step.work
            advance(1)
    if trusted is None:
        return None
    return _curves(exact, trusted, least, rounds, shared, tolerance)


def _play_step(
    graph: topo.Graph,
    signal: Signal,
    rounds: int | None,
    budget: Budget,
    floor: float,
    negligible: float,
    rng: np.random.Generator,
    shared: bool,
) -> _Step | None:
    """Play all the runs of one floor, or return `None` if one does not fit."""
    runs, work, unfinished = [], 0.0, 0.0
    for eager in [True] * _REPLICATES + [False] * _REPLICATES:
        game = NonAtomicGame(graph, Model((signal,)), budget, Thinning(floor, rng, eager))
        for t in game.play(rounds or MAX_ESTIMATED_ROUNDS):
            to_come = 0 if game.idle or t == rounds else _fall_to_come(game)
            if to_come < negligible:
                break
        else:
            return None
        runs.append(np.exp(game.log_errors))
        work, unfinished = work + game.meter.spent, max(unfinished, to_come)
    length = rounds or max(map(len, runs)) + 1
    errors = np.array([_extended(one, length) for one in runs]).reshape(2, -1, length, graph.n)
    if shared:
        errors[:, :, -1] = errors[:, :, -1].mean(axis=2, keepdims=True)
    eager_mean, wary_mean = errors.mean(axis=1)
    noise = _STUDENT * np.sqrt(errors.var(axis=1, ddof=1).mean(axis=0) / _REPLICATES)
    return _Step(eager_mean, wary_mean, noise, unfinished, work)


def _fall_to_come(game: NonAtomicGame) -> float:
    """Allow for the rounds not played, as if errors settled as slowly as 1/t.

    The window is long enough for news to cross the graph, since an error can pause.
    """
    window = max(game.n // 2, 3)
    if game.round <= window:
        return math.inf
    recent = np.exp(game.log_errors[-window - 1 :]).mean(axis=1)
    return float(np.ptp(recent)) * game.round / window


def _bar(step: _Step, before: _Step, rounds: int | None) -> Floats:
    """Return the value and the two ends, by round and agent.

    On the way to the limit both kinds of run learn too early, so the gap between them is not
    enough there. The margin also covers the drift from the floor before.
    """
    drift = 2 * abs(step.value - _extended(before.value, len(step.value)))
    if rounds is None:
        drift[-1] /= 2
    bias = np.maximum(abs(step.wary - step.eager) / 2, drift)
    # One agent's figures can agree by luck, so each takes the round's worst, in proportion.
    share = (bias / step.value).max(axis=1) + (step.noise / step.value).max(axis=1) + 1e-9
    margin = share[:, None] * step.value
    low, high = np.minimum(step.eager, step.wary), np.maximum(step.eager, step.wary)
    return np.array([step.value, low - margin - step.unfinished, high + margin])


def _extended(rows: Floats, length: int) -> Floats:
    """Repeat the last row up to this length. It stays last if the rows are cut short instead."""
    return rows[[*np.minimum(np.arange(length - 1), len(rows) - 1), -1]]


def _curves(
    exact: Curves,
    bar: Floats,
    least: float,
    rounds: int | None,
    shared: bool,
    tolerance: float | None,
) -> Curves:
    """Put the estimates after the exact rounds, inside the bounds that those and pooling prove."""
    most = np.tile(exact.errors.log_high[-1], (bar.shape[1], 1))
    if shared:
        most[-1] = most[-1].min()
    rows = inside(Probabilities.estimated(*bar), Probabilities.between(math.log(least), most))
    width, notes = (np.exp(rows.log_high[-1]) - np.exp(rows.log_low[-1])).max(), []
    if tolerance and width > tolerance:
        notes = [f"The budget allowed a bar {width:.2g} wide, not the {tolerance:g} asked for."]
    errors = Probabilities.concatenate([exact.errors, rows[len(exact.errors) : rounds or -1]])
    curves = replace(exact, errors=errors, method=METHOD, notes=tuple(notes))
    if rounds:
        return curves
    # By Theorem 1 all share one optimal action set, and it is almost surely not {0, 1}.
    events = consensus_events(rows.at(-1, 0)) if shared else None
    return replace(curves, limit_errors=rows[-1], limit_events=events)
