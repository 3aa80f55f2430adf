"""The result of `pessimal`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import topo
from dynamics.model.signals import Signal
from dynamics.results.probability import Probabilities, Probability
from dynamics.results.storage import Saved
from dynamics.results.words import model_phrases, sentence
from dynamics.search.drawing import MAX_PLOTTED, draw_side_by_side
from dynamics.search.problem import Problem
from dynamics.search.scores import Score

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SearchResult(Saved):
    """The worst graphs of a class, or the best.

    Attributes:
        error: The largest failure probability in the class, or with `best` the smallest.
            Where it is an estimate, `error.proved` is what is proved of it.
        graphs: One graph for each isomorphism class that attains it. Unless `proved`, these
            are candidates.
        complete: Whether `max_graphs` held them all. Never true of the heuristic.
        proved: Whether exact values or proved bounds establish `graphs` and `ranking`.
        ranking: The first k graphs and those that tie with the last, each with its own value.
        method: `"pruned"`, `"exhaustion"` or `"heuristic"`.
        removed: How many candidates each rule removed. For `"degree"` and `"cone"` most are
            partial graphs, each of which stands for all the graphs that would grow from it.
            All are proofs but `"estimate"`, which is there only if estimates were used.
        solved: How many graphs were solved to the end.
        notes: What a reader of the figures should know.
        problem: What was asked.
    """

    error: Score
    graphs: list[topo.Graph]
    complete: bool
    proved: bool
    ranking: list[tuple[topo.Graph, Score]]
    method: str
    removed: dict[str, int]
    solved: int
    notes: tuple[str, ...]
    problem: Problem

    @property
    def n(self) -> int:
        return self.problem.n

    @property
    def signal(self) -> Signal:
        return self.problem.signal

    @property
    def ties(self) -> str:
        return self.problem.model.ties.name

    @property
    def objective(self) -> str:
        return self.problem.objective

    @property
    def removed_by_estimate(self) -> int:
        """How many graphs only an estimate put behind those listed."""
        return self.removed.get("estimate", 0)

    @property
    def removed_by_proof(self) -> int:
        """How many candidates a proof removed."""
        return sum(self.removed.values()) - self.removed_by_estimate

    @property
    def rounds(self) -> int | None:
        return self.problem.rounds

    @property
    def headline(self) -> str:
        """What was sought, and where."""
        problem = self.problem
        among = f"given graphs on {self.n} agents" if problem.stream else problem.graphs
        end = "Smallest" if problem.best else "Largest"
        return f"{end} {problem.quantity}{' found' * (not self.proved)} among {among}"

    def rows(self) -> list[dict[str, Any]]:
        """Describe each graph of `ranking`. Equal values share a rank."""
        ranks: dict[Score, int] = {}
        return [
            {
                "rank": ranks.setdefault(error, place),
                "graph6": topo.to_graph6(graph),
                "edges": graph.m,
                "max_degree": int(graph.degrees.max()),
                "error": error,
            }
            for place, (graph, error) in enumerate(self.ranking, 1)
        ]

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each graph of `ranking`."""
        import pandas

        frame = pandas.DataFrame(self.rows())
        scores = frame.pop("error").tolist()
        if all(isinstance(score, Probability) for score in scores):
            errors = Probabilities.of(scores).columns("error")
        else:
            cells = pandas.DataFrame([score.signed().to_dict() for score in scores])
            errors = dict(cells.rename(columns={"value": "error"}))
        facts = {"n": self.n, "signal": str(self.signal), "ties": self.ties}
        facts |= {"objective": self.objective, "rounds": self.rounds, "method": self.method}
        return frame.assign(**errors, proved=self.proved, **facts)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON can hold it, with graphs as graph6 or digraph6."""
        return {
            **self.problem.to_dict(),
            "method": self.method,
            "error": self.error.to_dict(),
            "graphs": [topo.to_graph6(graph) for graph in self.graphs],
            "complete": self.complete,
            "proved": self.proved,
            "ranking": [{**row, "error": row["error"].to_dict()} for row in self.rows()],
            "removed": self.removed,
            "solved": self.solved,
            "notes": list(self.notes),
        }

    def to_latex(self, path: str | os.PathLike[str] | None = None, **options: Any) -> str:
        """Write a row for each graph of `ranking`. The options are those of `dynamics.to_latex`."""
        from dynamics.results.latex import to_latex

        rows = self.rows()
        names = {"rank": "rank", "edges": "edges", "error": self.problem.quantity}
        columns = {name: {row["graph6"]: row[key] for row in rows} for key, name in names.items()}
        return to_latex(columns, path, **{"index": "graph6", **options})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the graphs of `ranking` side by side, each above its value."""
        shown = self.ranking[:MAX_PLOTTED]
        captioned = [(graph, error.text(5).replace(" [", "\n[")) for graph, error in shown]
        part = f", first {len(shown)} of {len(self.ranking)}" * (len(shown) < len(self.ranking))
        status = "proved" if self.proved else "candidates"
        model = sentence(model_phrases(self.problem.model)[1:])
        return draw_side_by_side(captioned, ax, self.headline, f"{model} ({status}{part})")

    def __repr__(self) -> str:
        count = f"{len(self.graphs):,}{'' if self.complete else ' or more'}"
        graphs = f"{count} graph{'' if count == '1' else 's'}"
        status = "proved" if self.proved else "not proved"
        return f"<SearchResult: n = {self.n}, {self.objective} {self.error}, {graphs}, {status}>"
