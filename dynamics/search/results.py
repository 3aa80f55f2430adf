"""The result of `pessimal`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import topo
from dynamics.model.signals import Signal
from dynamics.results.probability import Probabilities, Probability
from dynamics.results.storage import Saved
from dynamics.search.problem import Problem

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

MAX_PLOTTED = 24


@dataclass(frozen=True, repr=False, eq=False)
class SearchResult(Saved):
    """The worst graphs of a class, or the best.

    Attributes:
        error: The largest failure probability in the class, or with `best` the smallest.
        graphs: One graph for each isomorphism class that attains it. Unless `proved`, these
            are candidates.
        complete: Whether `max_graphs` held them all. Never true of the heuristic.
        proved: Whether exact values or proved bounds establish `error`, `graphs` and `ranking`.
        ranking: The first k graphs and those that tie with the last, each with its own value.
        method: `"pruned"`, `"exhaustion"` or `"heuristic"`.
        removed: How many candidates each rule removed. For `"degree"` and `"cone"` most are
            partial graphs, each of which stands for all the graphs that would grow from it.
        solved: How many graphs were solved to the end.
        notes: What a reader of the figures should know.
        problem: What was asked.
    """

    error: Probability
    graphs: list[topo.Graph]
    complete: bool
    proved: bool
    ranking: list[tuple[topo.Graph, Probability]]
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
        ranks: dict[Probability, int] = {}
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
        errors = Probabilities.of(frame.pop("error")).columns("error")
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

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the graphs of `ranking` side by side, each above its value."""
        shown = self.ranking[:MAX_PLOTTED]
        ax = draw_side_by_side([(graph, error.text(5)) for graph, error in shown], ax)
        part = f", first {len(shown)} of {len(self.ranking)}" * (len(shown) < len(self.ranking))
        status = "proved" if self.proved else "candidates"
        title = f"{self.headline}\n{self.signal}, ties {self.ties} ({status}{part})"
        ax.set_title(title, parse_math=False, fontsize=10)
        return ax

    def __repr__(self) -> str:
        count = f"{len(self.graphs):,}{'' if self.complete else ' or more'}"
        graphs = f"{count} graph{'' if count == '1' else 's'}"
        status = "proved" if self.proved else "not proved"
        return f"<SearchResult: n = {self.n}, {self.objective} {self.error}, {graphs}, {status}>"


def draw_side_by_side(captioned: list[tuple[topo.Graph, str]], ax: Axes | None) -> Axes:
    """Draw small graphs in a grid on one pair of axes."""
    from matplotlib import pyplot

    columns = len(captioned) if len(captioned) <= 4 else math.ceil(math.sqrt(1.5 * len(captioned)))
    size = max(2.2 * columns, 6), 2.4 * math.ceil(len(captioned) / columns) + 0.6
    ax = ax or pyplot.subplots(figsize=size, layout="constrained")[1]
    tails, heads, positions, total = [], [], [], 0
    for place, (graph, caption) in enumerate(captioned):
        x, y = 1.4 * (place % columns), -1.5 * (place // columns)
        points = topo.drawing.layout(graph)
        points = points - (points.min(axis=0) + points.max(axis=0)) / 2
        positions.append(points / (np.ptp(points, axis=0).max() or 1) + (x, y))
        tails.append(graph.tails + total)
        heads.append(graph.indices + total)
        total += graph.n
        ax.text(x, y - 0.62, caption, ha="center", va="top", fontsize=8, parse_math=False)
        ax.update_datalim([(x - 0.6, y - 0.75), (x + 0.6, y + 0.55)])
    union = topo.Graph.from_edges(total, np.concatenate(tails), np.concatenate(heads))
    return topo.draw(union, ax, positions=np.concatenate(positions), labels=False, size=40)
