"""The private signals of runs, drawn or given, as a row for each run in vertex order."""

from typing import Any

import numpy as np

import topo
from dynamics.model import Model
from topo.runtime.arrays import Array


def drawn(
    model: Model, n: int, count: int, state: int | None, random: np.random.Generator
) -> tuple[list[int], Array]:
    """Draw the state of each run, unless it is given, and the signals under it."""
    if state is not None:
        states = np.full(count, state)
    elif model.prior == 0.5:
        states = random.integers(2, size=count)
    else:
        states = (random.random(count) < float(model.prior)).astype(np.int64)
    values = np.empty((count, n), np.int64 if model.levels < np.inf else float)
    kinds = model.signal_numbers(n)
    for kind, signal in enumerate(model.signals):
        for s in (0, 1):
            shape = int(np.sum(states == s)), int(np.sum(kinds == kind))
            values[np.outer(states == s, kinds == kind)] = signal.sample(s, shape, random).ravel()
    return states.tolist(), values


def given(graph: topo.Graph, model: Model, signals: Any) -> Array:
    """Read one run's signals, by label or in vertex order. The uninformed need none."""
    uninformed = np.array([s.levels == 1 for s in model.signals])[model.signal_numbers(graph.n)]
    if hasattr(signals, "keys"):  # a mapping, or a pandas Series
        by_vertex = {graph.index(label): value for label, value in signals.items()}
        if missing := set(np.flatnonzero(~uninformed).tolist()).difference(by_vertex):
            raise ValueError(f"no private signal is given for {graph.labels[min(missing)]!r}")
        twice = len(by_vertex) != len(signals)
        signals = [] if twice else [by_vertex.get(u) for u in range(graph.n)]
    if np.shape(signals) != (graph.n,):
        raise ValueError(f"give one private signal for each of the {graph.n:,} agents")
    if uninformed.any():
        signals = [0 if none else value for none, value in zip(uninformed, signals, strict=True)]
    values = np.array(signals)
    if values.dtype.kind not in "biuf":
        raise ValueError("the private signals must be ints or floats")
    return values.astype(np.int64) if values.dtype == bool else values
