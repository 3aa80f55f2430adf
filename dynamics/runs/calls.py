"""The public calls, and their choice of engine."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.budget import Budget, as_budget
from dynamics.engines import whole
from dynamics.proof.variables import checked_state
from dynamics.runs.result import Run
from dynamics.scope import scope_of
from dynamics.signals import Signal, as_signal
from dynamics.signals.base import Floats
from dynamics.solver.calls import MAX_FIGURES
from dynamics.ties import tie_code
from topo.errors import whole_number
from topo.runtime import Seed, generator

OPEN_ROUNDS = 10  # the most that are played where the limit is asked for but out of reach
_OPEN_SHARE = 0.02  # of the budget's work, for those rounds
_CHEAP = 1e8  # work worth trying on the whole graph before any cone is looked at
_BELIEF_COST = 4  # reading off beliefs, which the whole-graph engine does not count, times its work
_CONE_ROUNDS = 60  # a history of actions must fit in a word


class _Played(NamedTuple):
    """Actions and Y by run, round and agent."""

    actions: NDArray[np.int8]
    y: Floats
    settled: bool
    method: str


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
    signal, graph = as_signal(signal), _finite(graph)
    if signals is None:
        states, values = _draw(graph, signal, 1, state, rng)
    else:
        states = [None if state is None else checked_state(state)]
        values = _in_vertex_order(graph, signals)[None]
    return _runs(graph, signal, values, states, rounds, ties, as_budget(budget))[0]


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
    signal, graph = as_signal(signal), _finite(graph)
    count = whole_number(count, "the number of runs", 1)
    _check_size(count * graph.n, OPEN_ROUNDS if rounds is None else rounds)
    states, values = _draw(graph, signal, count, state, rng)
    return _runs(graph, signal, values, states, rounds, ties, as_budget(budget))


def _finite(graph: Any) -> topo.Graph:
    if isinstance(graph, topo.LazyGraph):
        raise ValueError(
            "a run needs a finite graph: in topo.ball(G, u, t - 1), the agent u plays its "
            "first t rounds as it does in G"
        )
    return scope_of(graph, None, None, 1).graph


def _check_size(agents: int, rounds: int) -> None:
    if agents * whole_number(rounds, "rounds", 1) > MAX_FIGURES:
        raise topo.TooLarge(
            f"runs hold {MAX_FIGURES:,} actions, so {MAX_FIGURES // agents:,} rounds fit for "
            f"{agents:,} agents in all; ask for fewer rounds or runs"
        )


def _draw(
    graph: topo.Graph, signal: Signal, count: int, state: int | None, rng: Seed
) -> tuple[list[Any], NDArray[Any]]:
    random = generator(rng)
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


def _runs(
    graph: topo.Graph,
    signal: Signal,
    values: NDArray[Any],
    states: list[Any],
    rounds: int | None,
    ties: str,
    budget: Budget,
) -> list[Run]:
    _check_size(values.size, 2 if rounds is None else rounds)
    private, best = signal.log_ratio(values), None
    leaning = _lean_to_one(signal, values, private) if ties == "one" else values
    for played in _attempts(graph, signal, tie_code(ties), leaning, rounds, budget):
        if best is None or played.settled or played.y.shape[1] > best.y.shape[1]:
            best = played
        if best.settled or best.y.shape[1] == (rounds or (not signal.atomic and OPEN_ROUNDS)):
            break
    assert best is not None
    actions, y, settled, method = best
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


def _attempts(
    graph: topo.Graph,
    signal: Signal,
    ties: int,
    values: NDArray[Any],
    rounds: int | None,
    budget: Budget,
) -> Iterator[_Played]:
    """Try the engines in turn, the likeliest to be quick first."""
    open_budget = replace(budget, work=budget.work * _OPEN_SHARE)
    open_rounds = max(2, min(OPEN_ROUNDS, MAX_FIGURES // values.size))
    if rounds is None and not signal.atomic:
        rounds, budget = open_rounds, open_budget
    work, memory = whole.cost(graph, signal, rounds)
    fits = _BELIEF_COST * work <= budget.work and memory <= budget.memory

    def on_whole(most: float) -> _Played:
        allowed = replace(budget, work=min(most, budget.work / _BELIEF_COST))
        return _Played(*whole.replay(graph, signal, ties, values, rounds, allowed), "whole graph")

    if fits and (rounds is None or work <= _CHEAP):
        yield on_whole(_CHEAP if rounds else budget.work)
    from dynamics.engines import cone

    if rounds is None:
        rounds, budget, fits = open_rounds, open_budget, False
    depth, everyone = min(rounds, _CONE_ROUNDS), np.arange(graph.n)
    if fits and (depth < rounds or not cone.plan(graph, everyone, signal, depth, budget).complete):
        yield on_whole(budget.work)
    yield _Played(*cone.replay(graph, signal, ties, values, depth, budget), False, "light cones")
