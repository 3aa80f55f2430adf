"""`pessimal`: read the request, and run the search that suits it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import topo
from dynamics.jobs import workers
from dynamics.jobs.checkpoints import Checkpoint
from dynamics.model.signals import Signal
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.search import exhaustive, heuristic, race, verdict
from dynamics.search.checkpoints import describe
from dynamics.search.classes import GraphClass
from dynamics.search.problem import Function, Problem, read_objective
from dynamics.search.results import SearchResult
from dynamics.search.streams import read_stream
from topo.runtime import Seed, as_task, generator

METHODS = ("pruned", "exhaustion", "heuristic")


@as_task("Search")
def pessimal(
    n: int,
    signal: Signal | str,
    *,
    graphs: str | Iterable[Any] | os.PathLike[str] = "connected",
    locality: int | None = None,
    max_degree: int | None = None,
    degree: int | None = None,
    objective: str | Function = "limit",
    rounds: int | None = None,
    ties: str = "own",
    prior: Number = "1/2",
    tremble: Number = 0,
    max_graphs: int = 1000,
    best: bool = False,
    k: int = 1,
    method: str = "pruned",
    rng: Seed = None,
    budget: Budget | float | None = None,
    tolerance: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
) -> SearchResult:
    """Find the graphs on n agents that learn worst: those that set q(n) in Theorem 2.

    Args:
        n: The number of agents.
        signal: The private signal, or its spec.
        graphs: `"connected"`, `"trees"`, `"regular"` or `"strong"` (strongly connected
            digraphs); or your own strongly connected graphs, as an iterable of graphs or graph6
            texts, an open graph6 stream, or a `Path` to one.
        locality: Keep the digraphs that are L-locally strongly connected (Definition 3.48).
        max_degree: Keep the graphs in which nobody observes more than this many.
        degree: Keep the regular graphs of this degree.
        objective: The failure probability to maximise. `"limit"` is 1 − p(G). `"all_correct"`
            fails unless every last action is S, and `"all_learn"` unless every optimal action
            set is {S}. `"worst_agent"` and `"mean_agent"` are errors in round `rounds`.
            Or a function from a graph's `Solution` to a probability or a number.
        rounds: The last round, or `None` for the limit.
        ties: The tie rule. The search keeps to the paper's model, so it refuses coins.
        prior: P[S = 1], which must be 1/2.
        tremble: The chance of a slip, which must be 0.
        max_graphs: How many of the graphs that tie to return.
        best: Minimise the failure probability instead.
        k: Rank this many graphs, in `ranking`.
        method: `"pruned"`; `"exhaustion"`, which solves every graph and gives the same answer;
            or `"heuristic"`, which anneals and proves nothing.
        rng: The seed of the heuristic.
        budget: A `Budget`, or a multiple of the default work.
        tolerance: How wide an error bar may be, in the limit of a non-atomic signal.
        checkpoint: A file that keeps the progress. The same call resumes from it.
        scheduler: The address of a Dask scheduler, or a client, whose workers do the search.

    Raises:
        TooLarge: The search is out of reach. The message says what would fit.

    >>> pessimal(5, "binary:2/3")
    <SearchResult: n = 5, limit 59/243 ≈ 0.242798 (exact), 2 graphs, proved>
    """
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    named, random = isinstance(graphs, str), generator(rng)
    kind = str(graphs) if named else "strong"
    members = GraphClass.checked(n, kind, locality, max_degree, degree)
    if hasattr(signal, "keys"):
        raise ValueError("a search needs one signal for all agents: give one, not a mapping")
    query = as_query(
        topo.families.path(1),  # each graph takes its place in turn
        signal,
        rounds=rounds,
        ties=ties,
        prior=prior,
        tremble=tremble,
        budget=budget,
        tolerance=tolerance,
    )
    query.model.require_standard("pessimal")
    long_run = checkpoint is not None or scheduler is not None
    name, function = read_objective(objective)
    options = name, bool(best), k, max_graphs, method != "exhaustion", long_run
    problem = Problem(members, query, *options, function=function)
    if method == "heuristic":
        if long_run or not named:
            raise ValueError("the heuristic takes a named class, and no checkpoint or scheduler")
        return verdict.result(heuristic.search(problem, random), method, {})
    if problem.custom and checkpoint is not None:
        raise ValueError(
            "a function as the objective takes no checkpoint, "
            "since the file could not tell whether the function had changed"
        )
    stream = None if named else read_stream(graphs, members)
    problem = replace(problem, stream=stream.digest if stream else None)
    file = Checkpoint.at(checkpoint, "search", lambda: describe(problem))
    search = race.search if problem.raced else exhaustive.search
    with workers.runner(scheduler, file) as run:
        standings = search(problem, stream.rows if stream else None, file, run)
    method = "pruned" if problem.prunes else "exhaustion"
    return verdict.result(standings, method, stream.labelled if stream else {})
