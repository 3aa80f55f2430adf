"""The public calls."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import topo
from dynamics.engines.protocol import Engine, Replay
from dynamics.model import Model
from dynamics.model.model import Signals
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget
from dynamics.query.query import MAX_FIGURES, Query, as_query, checked_state
from dynamics.solver.planner import OPEN_ROUNDS, run_steps_for
from dynamics.studies.runs import private_signals
from dynamics.studies.runs.result import Run
from topo.errors import warn, whole_number
from topo.runtime import Seed, as_task, generator
from topo.runtime.arrays import Array, Floats

_OPTIONS = {
    "rounds",
    "ties",
    "prior",
    "tremble",
    "rule",
    "estimate",
    "budget",
    "method",
    "tolerance",
}


@as_task("Playing")
def play(
    graph: Any,
    signal: Signals,
    signals: Any = None,
    *,
    rounds: int | None = None,
    ties: str = "own",
    prior: Number = "1/2",
    tremble: Number = 0,
    rule: str = "bayes",
    state: int | None = None,
    estimate: bool = True,
    rng: Seed = None,
    budget: Budget | float | None = None,
) -> Run:
    """Play the dynamics (Definition 2.2) once.

    Every action and belief is the model's own, unless the run says that it is `estimated`. Where
    the rounds asked for do not fit the budget, the run is shorter, and warns.

    Args:
        graph: A finite graph.
        signal: A `Signal`, or its spec; or a mapping from every agent to one, or to `None`.
        signals: The private signals, by label or in vertex order. By default they are drawn.
        rounds: How many rounds to play. By default the run goes on until nothing can change,
            which needs a finite signal and a small graph; otherwise it plays up to `OPEN_ROUNDS`.
        ties: The tie rule.
        prior: P[S = 1].
        tremble: The chance that an action comes out as the opposite of the one intended.
        rule: `"bayes"`, `"majority"`, `"majority-self"` or `"degroot"`.
        state: S. By default it is drawn with the signals, or is unknown if they are given.
        estimate: With `False`, stop short rather than play estimated rules.
        rng: The seed for whatever is drawn.
        budget: A `Budget`, or a multiple of the default work.

    >>> run = play(topo.families.path(3), "binary:2/3", [1, 0, 1])
    >>> run.actions.tolist()[:2], round(run.belief(1, 2), 4)
    ([[1, 0, 1], [1, 1, 1]], 0.6667)
    """
    return play_many(
        graph,
        signal,
        1 if signals is None else [signals],
        rounds=rounds,
        ties=ties,
        prior=prior,
        tremble=tremble,
        rule=rule,
        state=state,
        estimate=estimate,
        rng=rng,
        budget=budget,
    )[0]


@as_task("Playing")
def play_many(
    graph: Any,
    signal: Signals,
    count: int | Iterable[Any] | None = None,
    *,
    signals: Iterable[Any] | None = None,
    state: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> list[Run]:
    """Play many independent runs, as `play` does, but solve the graph only once.

    Args:
        graph: A finite graph.
        signal: As in `play`.
        count: How many runs to draw. The profiles of `signals` may stand here instead.
        signals: A profile of private signals for each run, or a frame with a row for each.
        state: S, in every run.
        rng: The seed for whatever is drawn.
        **options: `rounds`, `ties`, `prior`, `tremble`, `rule`, `estimate` and `budget`.

    >>> runs = play_many(topo.families.path(5), "binary:2/3", 2000)
    >>> round(sum(run.action(0) != run.state for run in runs) / 2000, 1)
    0.2
    >>> runs = play_many(topo.families.path(3), "binary:2/3", signals=[[1, 0, 1], [0, 1, 0]])
    >>> [run.action(1) for run in runs]
    [1, 0]
    """
    random, state = generator(rng), None if state is None else checked_state(state)
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"a run takes no argument {min(unknown)!r}")
    query = as_query(_finite(graph), signal, rng=random, **options)
    if query.model.rule == "pooled":
        raise ValueError("the rule 'pooled' is a benchmark for solve, and plays no runs")
    if signals is None and isinstance(count, Iterable) and not isinstance(count, str):
        count, signals = None, count
    if signals is None:
        count = whole_number(count, "the number of runs", 1)
        _check_size(count * query.graph.n, query.rounds or (OPEN_ROUNDS if count > 1 else 2))
        return _runs(
            query, *private_signals.drawn(query.model, query.graph.n, count, state, random)
        )
    profiles = (
        [row for _, row in signals.iterrows()] if hasattr(signals, "iterrows") else list(signals)
    )
    if not profiles or count not in (None, len(profiles)):
        raise ValueError("give a number of runs, or else one profile of signals for each run")
    values = np.array([private_signals.given(query.graph, query.model, row) for row in profiles])
    return _runs(query, [state] * len(values), values)


def _finite(graph: Any) -> topo.Graph:
    if isinstance(graph, topo.LazyGraph):
        raise ValueError(
            "a run needs a finite graph: in topo.ball(G, u, t - 1), the agent u plays its "
            "first t rounds as it does in G"
        )
    return topo.as_graph(graph)


def _check_size(agents: int, rounds: int) -> None:
    if agents * whole_number(rounds, "rounds", 1) > MAX_FIGURES:
        raise topo.TooLarge(
            f"runs hold {MAX_FIGURES:,} actions, so {MAX_FIGURES // agents:,} rounds fit for "
            f"{agents:,} agents in all; ask for fewer rounds or runs"
        )


def _runs(query: Query, states: list[Any], values: Array) -> list[Run]:
    graph, model, rounds = query.graph, query.model, query.rounds
    _check_size(values.size, rounds or 2)
    private = model.first_log_odds(values)
    (actions, y, settled), engine = _longest_replay(query, _leaning(model, values, private))
    held = y.shape[1]
    if not held:
        raise topo.TooLarge("not even the first round fits the budget")
    if rounds and settled:
        rows = np.minimum(np.arange(rounds), held - 1)
        actions, y = actions[:, rows], y[:, rows]
    if model.atomic:  # ties were decided exactly, and should not show rounding in the beliefs
        y = np.where(abs(y + private[:, None]) < 1e-11 * abs(y), -private[:, None], y)
    notes: tuple[str, ...] = ()
    if not settled and held != rounds:
        wanted = f"round {rounds}" if rounds else "the limit"
        ends = rounds or (model.atomic and not model.random and model.rule == "bayes")
        cause = "does not fit the budget" if ends else "may take endless rounds"
        notes = (f"The run stops after round {held}: {wanted} {cause}.",)
        if rounds:
            warn(notes[0], UserWarning)
    estimated = model.rule == "bayes" and engine.gives == "estimated"
    if estimated:
        notes += ("The run is estimated: its agents play estimates of their Bayesian rules.",)
    return [
        Run(graph, model, *run, settled, engine.name, notes, estimated)
        for run in zip(states, values, private, actions, y, strict=True)
    ]


def _leaning(model: Model, values: Array, private: Floats) -> Array:
    """A given signal can be a tie of probability 0, which the engines would read as just below."""
    if model.ties.plays[0] != 1 or private.all():
        return values
    values, kinds = values.copy(), model.signal_numbers(values.shape[1])
    for kind, signal in enumerate(model.signals):
        if not signal.atomic and (tied := (private == 0) & (kinds == kind)).any():
            tie = values[tied][0]
            near = tie + np.array([-1e-13, 1e-13]) * (abs(tie) or 1)
            values = np.where(tied, near[signal.log_ratio(near).argmax()], values)
    return values


def _longest_replay(query: Query, values: Array) -> tuple[Replay, Engine]:
    """Try the planner's engines until one plays all that it was asked to."""
    tried = []
    for step in run_steps_for(query, len(values)):
        if step.engine.gives != "estimated" or query.model.rule != "bayes" or not step.obstacle():
            tried.append((played := step.engine.replay(step.query, values), step.engine))
            if played.settled or played.y.shape[1] == step.query.rounds:
                break
    return max(tried, key=lambda attempt: (attempt[0].settled, attempt[0].y.shape[1]))
