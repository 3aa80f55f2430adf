"""`pessimal`: read the request, run a search, and say what its outcome establishes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import topo
from dynamics.model.signals import Signal, as_signal
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.results.probability import Probability
from dynamics.search import exhaustive, heuristic, workers
from dynamics.search.checkpoints import Checkpoint
from dynamics.search.classes import GraphClass
from dynamics.search.masks import Code, to_graph
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.results import SearchResult
from dynamics.search.standings import Standings, span
from dynamics.search.streams import read_stream
from topo.runtime import Seed, generator

METHODS = ("pruned", "exhaustion", "heuristic")
RULES = ("degree", "cone", "rounds")


def pessimal(
    n: int,
    signal: Signal | str,
    *,
    graphs: str | Iterable[Any] | os.PathLike[str] = "connected",
    locality: int | None = None,
    max_degree: int | None = None,
    objective: str = "limit",
    rounds: int | None = None,
    ties: str = "own",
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
        graphs: `"connected"`, `"trees"` or `"strong"` (strongly connected digraphs); or your own
            strongly connected graphs, as an iterable of graphs or graph6 texts, an open graph6
            stream, or a `Path` to one.
        locality: Keep the digraphs that are L-locally strongly connected (Definition 3.48).
        max_degree: Keep the graphs in which nobody observes more than this many.
        objective: The failure probability to maximise. `"limit"` is 1 − p(G). `"all_correct"`
            fails unless every last action is S, and `"all_learn"` unless every optimal action
            set is {S}. `"worst_agent"` and `"mean_agent"` are errors in round `rounds`.
        rounds: The last round, or `None` for the limit.
        ties: The tie rule.
        max_graphs: How many of the graphs that tie to return.
        best: Minimise the failure probability instead.
        k: Rank this many graphs, in `ranking`.
        method: `"pruned"`; `"exhaustion"`, which solves every graph and gives the same answer;
            or `"heuristic"`, which anneals and proves nothing.
        rng: The seed of the heuristic.
        budget: A `Budget`, or a multiple of the default work.
        tolerance: How wide the bar of an estimate may be, in the limit of a non-atomic signal.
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
    members = GraphClass.checked(n, str(graphs) if named else "strong", locality, max_degree)
    options = objective, bool(best), k, max_graphs, method != "exhaustion"
    any_graph = topo.families.path(1)
    query = as_query(
        any_graph, as_signal(signal), rounds=rounds, ties=ties, budget=budget, tolerance=tolerance
    )
    query.model.require_standard("pessimal")
    long_run = checkpoint is not None or scheduler is not None
    problem = Problem(members, query, *options, long_run)
    if method == "heuristic":
        if long_run or not named:
            raise ValueError("the heuristic takes a named class, and no checkpoint or scheduler")
        return _result(heuristic.search(problem, random), method, {})
    stream = None if named else read_stream(graphs, members)
    problem = replace(problem, stream=stream.digest if stream else None)
    file = Checkpoint(None if checkpoint is None else Path(checkpoint), problem)
    with workers.runner(scheduler) as run:
        standings = exhaustive.search(problem, stream.rows if stream else None, file, run)
    method = "pruned" if problem.prunes else "exhaustion"
    return _result(standings, method, stream.labelled if stream else {})


def _result(standings: Standings, method: str, labelled: dict[Code, topo.Graph]) -> SearchResult:
    problem, entries = standings.problem, standings.ranking()
    lead = max(span(score, problem.best)[0] for score, _ in entries)
    leaders = [(score, code) for score, code in entries if span(score, problem.best)[1] >= lead]
    notes = _doubts(problem, method, [score for score, _ in entries])

    def graph(code: Code) -> topo.Graph:
        return labelled.get(code) or to_graph(code)

    return SearchResult(
        error=_extreme([score for score, _ in leaders], problem.best),
        graphs=[graph(code) for _, code in leaders[: problem.max_graphs]],
        complete=method != "heuristic" and len(leaders) <= problem.max_graphs,
        proved=not notes,
        ranking=[(graph(c), score) for score, c in entries[: max(problem.k, problem.max_graphs)]],
        method=method,
        removed={rule: standings.counts[rule] for rule in RULES},
        solved=standings.counts["solved"],
        notes=notes,
        problem=problem,
    )


def _extreme(scores: list[Probability], best: bool) -> Probability:
    """The leader's score, with ends that hold whichever candidate is truly first."""
    if all(score.kind == "exact" for score in scores):
        return scores[0]
    pick = min if best else max
    low, high = pick(s.log_low for s in scores), pick(s.log_high for s in scores)
    if any(score.kind == "bounded" for score in scores):
        return Probability("bounded", None, low, high)
    return Probability("estimated", scores[0].log, low, high)


def _doubts(problem: Problem, method: str, scores: list[Probability]) -> tuple[str, ...]:
    """Every reason why the answer is not proved."""
    doubts = []
    if method == "heuristic":
        doubts.append("The heuristic saw only part of the class, so the graphs are candidates.")
    if any(score.kind == "bounded" for score in scores):
        doubts.append("The values are proved bounds, and the graphs are ordered by the upper one.")
    if any(score.kind == "estimated" for score in scores):
        doubts.append("The values are estimates; graphs whose bars overlap are listed together.")
    if not problem.signal.atomic and problem.objective in EVENTS and problem.rounds is None:
        doubts.append("Agents with non-atomic beliefs agree (Theorem 1): this is the limit error.")
    if not doubts and scores[0].fraction is None:
        spans = sorted(span(score, False) for score in scores)
        if any(below[1] >= above[0] for below, above in pairwise(spans)):
            doubts.append("Some values agree to their precision, which cannot prove them equal.")
    return tuple(doubts)
