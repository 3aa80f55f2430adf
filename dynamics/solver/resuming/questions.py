"""All that sets the answer of a call, as its checkpoint records it. Labels set nothing."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.model.signals import Signal
from dynamics.query.query import Query
from topo.runtime import Seed

_CHOSEN_SEEDS = 2**64  # a larger seed is taken to come from the system, and to differ in each run
_CUTS = np.array([-np.inf, -2, -0.5, -0.1, 0.1, 0.5, 2, np.inf])
_SAMPLED_BALLS = 200


def describe(
    queries: Sequence[Query], rng: Seed, law: topo.laws.Law | None = None
) -> dict[str, Any]:
    """Describe queries that differ in their graphs alone, with the caller's `rng` and any law."""
    first, model = queries[0], queries[0].model
    signals = dict.fromkeys(signal for query in queries for signal in query.model.signals)
    return {
        "number of rounds": first.rounds,
        "law": None if law is None else _law(law),
        "graph": graphs_digest(query.graph for query in queries),
        "choice of agents": _digest(query.agents for query in queries),
        "part of the graph": _digest(
            [scope.entire, scope.horizon or 0, scope.endless]
            for scope in (query.scope for query in queries)
        ),
        "signal": " | ".join(map(str, signals)),
        "signal's distribution": _digest(map(_masses, signals)),
        "assignment of signals": _digest(query.model.assignment for query in queries),
        "tie rule": model.ties.name,
        "prior": str(model.prior),
        "tremble": str(model.tremble),
        "rule": model.rule,
        "state": first.state,
        "option exact": first.exact,
        "option estimate": first.estimate,
        "method": first.method,
        "tolerance": first.tolerance and float(first.tolerance),
        "budget": [float(first.budget.work), float(first.budget.memory)],
        "seed": _seed(rng),
    }


def _law(law: topo.laws.Law) -> str:
    """Two laws can have one name, so some balls are drawn as well."""
    if law.graph is not None:
        return graphs_digest([law.graph])
    balls = law.balls(2, _SAMPLED_BALLS, max_total=100 * _SAMPLED_BALLS)
    graph, roots = balls.side_by_side()
    weights = () if balls.weights is None else balls.weights
    return f"{law.name}, {_digest([graph.indptr, graph.indices, roots, weights])}"


def graphs_digest(graphs: Iterable[topo.Graph]) -> str:
    """Digest the arcs of some graphs, as their vertices are numbered."""
    vertices = 0
    arrays: list[ArrayLike] = []
    for graph in graphs:
        vertices += graph.n
        arrays += graph.indptr, graph.indices
    return f"{vertices:,} vertices, {_digest(arrays)}"


def _masses(signal: Signal) -> ArrayLike:
    """Two distributions of a user's own can print alike."""
    return () if signal.atomic else np.round(signal.log_mass(_CUTS[:-1], _CUTS[1:]), 9) + 0.0


def _seed(rng: Seed) -> int | str:
    """A generator may have moved on since the first run, whose draws the checkpoint holds."""
    if not isinstance(rng, np.random.Generator):
        return int(rng or 0)
    seed = getattr(rng.bit_generator.seed_seq, "entropy", None)
    chosen = isinstance(seed, int | np.integer) and seed < _CHOSEN_SEEDS
    return f"a {type(rng.bit_generator).__name__} generator" + f" from {seed}" * bool(chosen)


def _digest(arrays: Iterable[ArrayLike]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.append(np.size(array), array).astype("<f8").tobytes())
    return digest.hexdigest()[:16]
