"""Learning along a sequence of growing graphs (Theorem 3, Lemma 3.33)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import topo
from dynamics.model.signals import Signal, as_signal
from dynamics.query.budget import Budget, as_budget
from dynamics.results.probability import Probability
from dynamics.results.storage import Saved
from dynamics.results.tables import as_html
from dynamics.solver.calls import solve
from dynamics.solver.solution import Solution
from dynamics.studies.theorems import Hypotheses, hypotheses
from topo.runtime import Seed, generator, task

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

_LIMIT_ROUNDS = 8  # how far the local limit is followed when no round was asked for
_LIMIT_SHARE = 0.05  # of the budget


@dataclass(frozen=True, repr=False, eq=False)
class Sequence(Saved):
    """One `Solution` for each graph of a sequence.

    Attributes:
        sizes: The arguments given to the family.
        graphs: Each graph, with the root that was used.
        solutions: Each graph's solution.
    """

    sizes: list[int]
    graphs: list[topo.RootedGraph]
    solutions: list[Solution]
    budget: Budget

    @property
    def roots(self) -> list[Hashable]:
        """The root of each graph."""
        return [graph.root for graph in self.graphs]

    @property
    def rounds(self) -> int | None:
        """The last round asked for, or `None` for the limit."""
        return self.solutions[0].rounds

    def errors(self, t: int | None = None) -> list[Probability]:
        """Return each root's error. In the limit on a connected graph, that is 1 − p(G_n)."""
        return [s.error(root, t) for s, root in zip(self.solutions, self.roots, strict=True)]

    def all_wrong(self, t: int | None = None) -> list[Probability | None]:
        """Return the chance that all are wrong, for each graph that was solved whole."""
        return [solution.events(t).get("all_wrong") for solution in self.solutions]

    @cached_property
    def convergence(self) -> topo.LocalLimit:
        """What the terms show of the local limit."""
        return topo.local_limit(self.graphs, min(self.rounds or _LIMIT_ROUNDS, 64) - 1)

    @cached_property
    def local_limit(self) -> Solution | None:
        """The root's curve in the local limit, for as many rounds as its balls have settled.

        By Lemma 3.33, the limit errors of the terms end up at or below every point of it.
        Finitely many terms are evidence of that limit, not proof.
        """
        first, radius = self.solutions[0], self.convergence.settled_radius
        if radius < 1:
            return None
        ball = self.convergence.last_ball
        return solve(
            ball,
            first.query.model.signal,
            rounds=radius + 1,
            agents=[ball.root],
            ties=first.ties,
            rule=first.rule,
            budget=Budget(self.budget.work * _LIMIT_SHARE, self.budget.memory),
        )

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """Which hypotheses of Theorems 3 and 3.49 the family and the signal appear to meet."""
        terms = [hypotheses(graph, self.solutions[0].query.model.signal) for graph in self.graphs]
        undirected = all(term.undirected for term in terms)
        return Hypotheses(
            non_atomic=terms[0].non_atomic,
            bounded_beliefs=terms[0].bounded_beliefs,
            strongly_connected=all(term.strongly_connected for term in terms),
            undirected=undirected,
            locality=max(term.locality for term in terms),
            bounded_locality=undirected or self.convergence.locality_bounded,
        )

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of `to_frame`."""
        return [
            {
                "size": size,
                "n": graph.n,
                "root": graph.root,
                "round": t or "limit",
                **solution.error(graph.root, t).columns("error", prefix=""),
                **(
                    wrong.columns("all_wrong")
                    if (wrong := solution.events(t).get("all_wrong"))
                    else {}
                ),
                **solution.model(),
            }
            for size, graph, solution in zip(self.sizes, self.graphs, self.solutions, strict=True)
            for t in solution.times()
        ]

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each size and round: the root's error, and the chance of all wrong."""
        import pandas

        return pandas.DataFrame(self.records())

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the root's error against n, beside the chance of all wrong and the local limit.

        With a `label`, only the error is drawn, to compare sequences on the same axes.
        """
        from dynamics.results.plots import Curve, plot_errors

        when = f"round {self.rounds}" if self.rounds else "limit"
        curves = [Curve(label or f"{when} error of the root", self.sizes, self.errors())]
        if label is None:
            known = {n: p for n, p in zip(self.sizes, self.all_wrong(), strict=True) if p}
            if known:
                curves.append(Curve("all wrong", list(known), [*known.values()], {"marker": "s"}))
            if limit := self.local_limit:
                name, ends = (
                    f"local limit, round {limit.rounds}",
                    [min(self.sizes), max(self.sizes)],
                )
                curves.append(Curve.level(name, ends, limit.mean_error()))
        model = self.solutions[0].query.model
        return plot_errors(curves, ax, "n", model, compared=label is not None)

    def _repr_html_(self) -> str:
        terms = zip(self.sizes, self.roots, self.errors(), strict=True)
        return as_html(self, [{"size": n, "root": u, "error": str(p)} for n, u, p in terms])

    def __repr__(self) -> str:
        first, when = self.solutions[0], f"round {self.rounds}" if self.rounds else "limit"
        return (
            f"<Sequence of {len(self.sizes)} graphs: {when} error {self.errors()[-1]} "
            f"at size {self.sizes[-1]}; {first.caption()}>"
        )


def sequence(
    family: Callable[[int], Any],
    sizes: Iterable[int],
    signal: Signal | str,
    *,
    rounds: int | None = None,
    ties: str = "own",
    root_only: bool = False,
    budget: Budget | float | None = None,
    rng: Seed = None,
    **options: Any,
) -> Sequence:
    """Solve `family(n)` for each n in `sizes`. Isomorphic light cones are solved once.

    Args:
        family: Gives a graph, which is rooted at `topo.center`, or a pair (graph, root).
        sizes: The values of n, in order.
        signal: A `Signal`, or its spec.
        rounds: The last round, or `None` for the limit.
        ties: The tie rule.
        root_only: Solve each root alone, which is quicker on large graphs.
        budget: The budget for each graph.
        rng: The seed of any estimates.
        **options: `exact`, `rule`, `method` and `tolerance`, as in `solve`.

    >>> q = sequence(topo.families.path, [3, 5], "binary:2/3")
    >>> q.roots, [str(p.fraction) for p in q.errors()]
    ([1, 2], ['7/27', '59/243'])
    """
    from dynamics.engines.cone import ConeCache

    if not callable(family):
        raise ValueError("the family must be a function of n, such as topo.families.path")
    if not isinstance(sizes, Iterable) or not (sizes := list(sizes)):
        raise ValueError("the sizes must be a list with at least one size")
    graphs = [_rooted(family(size)) for size in sizes]
    signal, budget = as_signal(signal), as_budget(budget)
    options = {"cache": ConeCache(), **options, "rounds": rounds, "ties": ties, "budget": budget}
    solutions, rng = [], generator(rng)
    with task("Graphs", len(graphs)) as advance:
        for graph in graphs:
            agents = [graph.root] if root_only else None
            solutions.append(solve(graph, signal, agents=agents, rng=rng, **options))
            advance(1)
    return Sequence(sizes, graphs, solutions, budget)


def _rooted(term: Any) -> topo.RootedGraph:
    if isinstance(term, topo.RootedGraph):
        return term
    if isinstance(term, tuple) and len(term) == 2:
        return topo.as_graph(term[0]).rooted(term[1])
    graph = topo.as_graph(term)
    return graph.rooted(topo.center(graph))
