"""From the final standings to the result: which graphs to list, and what is proved of them."""

from __future__ import annotations

import math

import topo
from dynamics.results.differences import Difference, Ends
from dynamics.results.probability import Probability
from dynamics.search.masks import Code, to_graph
from dynamics.search.problem import EVENTS, Problem
from dynamics.search.results import SearchResult
from dynamics.search.scores import Score, kth_least, proved_span, separated, span
from dynamics.search.standings import Standings

RULES = ("degree", "cone", "rounds")  # those that remove a graph by proof

Entries = list[tuple[Score, Code]]


def result(standings: Standings, method: str, labelled: dict[Code, topo.Graph]) -> SearchResult:
    """Build the result. `labelled` has the caller's own form of some graphs."""
    problem, left = standings.problem, standings.ranking()
    ranked, leaders = _first(problem, left, problem.k), _first(problem, left, 1)
    scores = [score for score, _ in left]
    error = _extreme([score for score, _ in leaders], scores, problem.best)
    doubts = _doubts(method, scores)
    removed = {rule: standings.counts[rule] for rule in RULES}
    if problem.raced or len(ranked) < len(left):
        removed["estimate"] = len(left) - len(ranked)

    def graph(code: Code) -> topo.Graph:
        return labelled.get(code) or to_graph(code)

    return SearchResult(
        error=error,
        graphs=[graph(code) for _, code in leaders[: problem.max_graphs]],
        complete=method != "heuristic" and len(leaders) <= problem.max_graphs,
        proved=not doubts,
        ranking=[(graph(c), score) for score, c in ranked[: max(problem.k, problem.max_graphs)]],
        method=method,
        removed=removed,
        solved=standings.counts["solved"],
        notes=(*doubts, *_remarks(problem, error)),
        problem=problem,
    )


def _first(problem: Problem, entries: Entries, count: int) -> Entries:
    """Keep the graphs that may be among the first few, trusting error bars."""
    spans = [span(score, problem.best) for score, _ in entries]
    reached = kth_least(spans, count)
    return [entry for entry, ends in zip(entries, spans, strict=True) if ends.most >= reached]


def _extreme(leaders: list[Score], left: list[Score], best: bool) -> Score:
    """The leader's score, with ends that hold whichever graph is truly first.

    The proved ends take in all the graphs `left` by the proofs, whatever their estimates say.
    """
    first = leaders[0]
    behind = [proved_span(score, best).most for score in left if score.kind != "exact"]
    if first.kind == "exact" and all(most < span(first, best).least for most in behind):
        return first
    pick = min if best else max
    bounded = any(score.kind == "bounded" for score in leaders)
    if chances := _probabilities(left):
        proved = pick(p.proved.log_low for p in chances), pick(p.proved.log_high for p in chances)
        if bounded:
            return Probability("bounded", None, *proved)
        leading = _probabilities(leaders)
        low, high = pick(p.log_low for p in leading), pick(p.log_high for p in leading)
        return Probability("estimated", leading[0].log, low, high, None, proved)
    sure = Ends(*map(pick, zip(*(score.signed().proved_ends for score in left), strict=True)))
    if bounded:
        return Difference("bounded", None, sure, sure)
    ends = Ends(*map(pick, zip(*(score.signed().ends for score in leaders), strict=True)))
    return Difference("estimated", first.signed().middle, ends, sure)


def _probabilities(scores: list[Score]) -> list[Probability]:
    """Return the scores if all are probabilities, and otherwise none."""
    chances = [score for score in scores if isinstance(score, Probability)]
    return chances if len(chances) == len(scores) else []


def _doubts(method: str, scores: list[Score]) -> list[str]:
    """Every reason why the answer is not proved."""
    doubts, kinds = [], {score.kind for score in scores}
    if method == "heuristic":
        doubts.append("The heuristic saw only part of the class, so the graphs are candidates.")
    if separated(scores):
        return doubts
    if "estimated" in kinds:
        return [*doubts, "No proof closed. Graphs whose error bars overlap are listed together."]
    if "bounded" in kinds:
        return [
            *doubts,
            "The values are proved bounds, and those that overlap are listed together.",
        ]
    return [*doubts, "Some values agree to their precision, which cannot prove them equal."]


def _remarks(problem: Problem, error: Score) -> list[str]:
    remarks = []
    if math.isinf(error.proved.high):
        remarks.append(
            "The objective gave plain numbers for solutions that are not exact, so they have no "
            "error bars: return a probability, or a difference of probabilities, to keep those."
        )
    elif error.kind == "estimated":
        remarks.append(f"The value is an estimate. It is proved to lie in {error.proved.text()}.")
    if problem.raced and problem.objective in EVENTS:
        remarks.append("Agents with non-atomic beliefs agree (Theorem 1): this is the limit error.")
    return remarks
