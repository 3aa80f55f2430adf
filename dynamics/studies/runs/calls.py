"""The public calls."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.protocol import Replay
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget
from dynamics.query.query import MAX_FIGURES, Query, as_query, checked_state
from dynamics.solver.planner import OPEN_ROUNDS, run_steps_for
from dynamics.studies.runs.result import Run
from topo.errors import whole_number
from topo.runtime import Seed, generator
from topo.runtime.arrays import Floats


def play(
    graph: Any,
    signal: Signal | str,
    signals: Any = None,
    *,
    rounds: int | None = None,
    ties: str = "own",
    state: int | None = None,
    rng: Seed = None,
    budget: Budget | float | None = None,
) -> Run:
    """Play the Bayesian dynamics (Definition 2.2) once.

    Every action and belief is the model's own. Where the rounds asked for do not fit the budget,
    the run is shorter, and warns.

    Args:
        graph: A finite graph.
        signal: A `Signal`, or its spec.
        signals: The private signals, by label or in vertex order. By default they are drawn.
        rounds: How many rounds to play. By default the run goes on until nothing can change,
            which needs a finite signal and a small graph; otherwise it plays up to `OPEN_ROUNDS`.
        ties: The tie rule.
        state: S. By default it is drawn with the signals, or is unknown if they are given.
        rng: The seed for whatever is drawn.
        budget: A `Budget`, or a multiple of the default work.

    >>> run = play(topo.families.path(3), "binary:2/3", [1, 0, 1])
    >>> run.actions.tolist()[:2], round(run.belief(1, 2), 4)
    ([[1, 0, 1], [1, 1, 1]], 0.6667)
    """
    query = as_query(_finite(graph), signal, rounds=rounds, ties=ties, budget=budget)
    query.model.require_standard("play")
    if signals is None:
        states, values = _draw(query, 1, state, rng)
    else:
        states = [None if state is None else checked_state(state)]
        values = _in_vertex_order(query.graph, signals)[None]
    return _runs(query, values, states)[0]


def play_many(
    graph: Any,
    signal: Signal | str,
    count: int,
    *,
    rounds: int | None = None,
    ties: str = "own",
    state: int | None = None,
    rng: Seed = None,
    budget: Budget | float | None = None,
) -> list[Run]:
    """Play `count` independent runs, as `play` does, but solve the graph only once.

    >>> runs = play_many(topo.families.path(5), "binary:2/3", 2000)
    >>> round(sum(run.action(0) != run.state for run in runs) / 2000, 1)
    0.2
    """
    query = as_query(_finite(graph), signal, rounds=rounds, ties=ties, budget=budget)
    query.model.require_standard("play")
    count = whole_number(count, "the number of runs", 1)
    _check_size(count * query.graph.n, OPEN_ROUNDS if rounds is None else rounds)
    states, values = _draw(query, count, state, rng)
    return _runs(query, values, states)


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


def _draw(query: Query, count: int, state: int | None, rng: Seed) -> tuple[list[Any], NDArray[Any]]:
    graph, signal, random = query.graph, query.model.signal, generator(rng)
    states = (
        random.integers(2, size=count) if state is None else np.full(count, checked_state(state))
    )
    drawn = [signal.sample(s, (int(np.sum(states == s)), graph.n), random) for s in (0, 1)]
    values = np.empty((count, graph.n), drawn[0].dtype)
    values[states == 0], values[states == 1] = drawn
    return states.tolist(), values


def _in_vertex_order(graph: topo.Graph, signals: Any) -> NDArray[Any]:
    if hasattr(signals, "keys"):  # a mapping, or a pandas Series
        places = [graph.index(label) for label in signals.keys()]  # noqa: SIM118
        if missing := set(range(graph.n)).difference(places):
            raise ValueError(f"no private signal is given for {graph.labels[min(missing)]!r}")
        given = dict(signals.items())
        signals = [given[label] for label in graph.labels] if len(places) == graph.n else places
    values = np.array(signals)
    if values.shape != (graph.n,):
        raise ValueError(f"give one private signal for each of the {graph.n:,} agents")
    if values.dtype.kind not in "biuf":
        raise ValueError("the private signals must be ints or floats")
    return values.astype(np.int64) if values.dtype == bool else values


def _runs(query: Query, values: NDArray[Any], states: list[Any]) -> list[Run]:
    graph, signal, ties, rounds = (
        query.graph,
        query.model.signal,
        query.model.ties.name,
        query.rounds,
    )
    _check_size(values.size, 2 if rounds is None else rounds)
    private = signal.log_ratio(values)
    leaning = _lean_to_one(signal, values, private) if ties == "one" else values
    (actions, y, settled), method = _longest_replay(query, leaning)
    held = y.shape[1]
    if rounds and settled:
        rows = np.minimum(np.arange(rounds), held - 1)
        actions, y = actions[:, rows], y[:, rows]
    if signal.atomic:  # ties were decided exactly, and should not show rounding in the beliefs
        y = np.where(abs(y + private[:, None]) < 1e-11 * abs(y), -private[:, None], y)
    notes: tuple[str, ...] = ()
    if not settled and held != rounds:
        wanted = f"round {rounds}" if rounds else "the limit"
        cause = "does not fit the budget" if rounds or signal.atomic else "takes endless rounds"
        notes = (f"The run stops after round {held}: {wanted} {cause}.",)
        if rounds:
            warnings.warn(notes[0], stacklevel=3)
    return [
        Run(graph, signal, ties, *run, settled, method, notes)
        for run in zip(states, values, private, actions, y, strict=True)
    ]


def _lean_to_one(signal: Signal, values: NDArray[Any], private: Floats) -> NDArray[Any]:
    """A given signal can be a tie of probability 0, which the engines would read as just below."""
    if signal.atomic or private.all():
        return values
    tie = values[private == 0][0]
    near = tie + np.array([-1e-13, 1e-13]) * (abs(tie) or 1)
    return np.where(private == 0, near[signal.log_ratio(near).argmax()], values)


def _longest_replay(query: Query, values: NDArray[Any]) -> tuple[Replay, str]:
    """Try the planner's engines until one plays all that it was asked to."""
    tried = []
    for engine, asked in run_steps_for(query, len(values)):
        tried.append((played := engine.replay(asked, values), engine.name))
        if played.settled or played.y.shape[1] == asked.rounds:
            break
    return max(tried, key=lambda attempt: (attempt[0].settled, attempt[0].y.shape[1]))
