"""Learning along a sequence of growing graphs (Theorem 3, Lemma 3.33)."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import topo
from dynamics.jobs.checkpoints import FileName
from dynamics.model.model import Signals
from dynamics.query.budget import Budget, as_budget
from dynamics.query.query import Query, as_query
from dynamics.query.scope import scope_of
from dynamics.results.probability import Probability
from dynamics.results.storage import Saved
from dynamics.results.tables import as_html
from dynamics.solver import resuming
from dynamics.solver.averages import ROOT, Draws, MeanSolution, solve_draws, solve_law, stand_in
from dynamics.solver.calls import checked_cache
from dynamics.solver.solution import Solution
from dynamics.studies.theorems import Hypotheses, conditions
from topo.errors import whole_number
from topo.runtime import Seed, as_task, generator, takes, task

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

_LIMIT_ROUNDS = 8  # how far the local limit is followed when no round was asked for
_LAW_ROUNDS = 4  # the same for a law
_LIMIT_SHARE = 0.05  # of the budget
_FITTED_VERTICES = 100_000  # of random graphs, that a law is fitted to
_FAR = 0.3  # a law is not drawn if its balls of radius 1 are this much further than a true sample's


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

    _error_name, _terms_name = "error of the root", "graphs"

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
        query, radius = self.solutions[0].query, self.convergence.settled_radius
        if radius < 1 or any(solution.query.model.assignment for solution in self.solutions):
            return None
        ball = self.convergence.last_ball
        scope = scope_of(ball, [ball.root], radius + 1)
        asked = replace(query, scope=scope, rounds=radius + 1, exact=False, method="auto")
        return Solution.of(asked.allowed(self.budget.work * _LIMIT_SHARE))

    @property
    def limit_name(self) -> str | None:
        """The name of the local limit, if it is a known graph or law."""
        return self.convergence.match

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """Which hypotheses of Theorems 3 and 3.49 the family and the model appear to meet."""
        models = (solution.query.model for solution in self.solutions)
        terms = list(map(conditions, self.graphs, models))
        undirected = all(term.undirected for term in terms)
        return Hypotheses(
            non_atomic=all(term.non_atomic for term in terms),
            bounded_beliefs=all(term.bounded_beliefs for term in terms),
            strongly_connected=all(term.strongly_connected for term in terms),
            undirected=undirected,
            locality=max(term.locality for term in terms),
            bounded_locality=undirected or self.convergence.locality_bounded,
            papers_model=all(term.papers_model for term in terms),
        )

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of `to_frame`."""
        terms = zip(self.sizes, self.graphs, self.roots, self.solutions, strict=True)
        return [
            {
                "size": size,
                "n": graph.n,
                "root": root,
                "round": t or "limit",
                **solution.error(root, t).columns("error", prefix=""),
                **(
                    wrong.columns("all_wrong")
                    if (wrong := solution.events(t).get("all_wrong"))
                    else {}
                ),
                **solution.model(),
            }
            for size, graph, root, solution in terms
            for t in solution.times()
        ]

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each size and round: the root's error, and the chance of all wrong."""
        import pandas

        return pandas.DataFrame(self.records())

    def to_latex(self, path: str | os.PathLike[str] | None = None, **options: Any) -> str:
        """Write a row for each size. The options are those of `dynamics.to_latex`."""
        from dynamics.results.latex import to_latex

        when = f"round {self.rounds}" if self.rounds else "limit"
        columns: dict[str, list[Any]] = {
            f"{when} {self._error_name}": self.errors(),
            "all wrong": self.all_wrong(),
        }
        cells = {
            name: dict(zip(self.sizes, ps, strict=True)) for name, ps in columns.items() if any(ps)
        }
        return to_latex(cells, path, **{"index": "size", **options})

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the root's error against n, beside the chance of all wrong and the local limit.

        With a `label`, only the error is drawn, to compare sequences on the same axes.
        """
        from dynamics.results.plots import Curve, plot_errors

        when = f"round {self.rounds}" if self.rounds else "limit"
        curves = [Curve(label or f"{when} {self._error_name}", self.sizes, self.errors())]
        if label is None:
            known = {n: p for n, p in zip(self.sizes, self.all_wrong(), strict=True) if p}
            if known:
                curves.append(Curve("all wrong", list(known), [*known.values()], {"marker": "s"}))
            if limit := self.local_limit:
                known_as = f" ({self.limit_name})" if self.limit_name else ""
                name = f"local limit{known_as}, round {limit.rounds}"
                ends = [min(self.sizes), max(self.sizes)]
                curves.append(Curve.level(name, ends, limit.mean_error()))
        query = self.solutions[0].query
        compared = label is not None
        return plot_errors(curves, ax, "n", query.model, compared=compared, state=query.state)

    def _repr_html_(self) -> str:
        terms = zip(self.sizes, self.roots, self.errors(), strict=True)
        return as_html(self, [{"size": n, "root": u, "error": str(p)} for n, u, p in terms])

    def __repr__(self) -> str:
        first, when = self.solutions[0], f"round {self.rounds}" if self.rounds else "limit"
        return (
            f"<Sequence of {len(self.sizes)} {self._terms_name}: {when} error {self.errors()[-1]} "
            f"at size {self.sizes[-1]}; {first.caption()}>"
        )


@dataclass(frozen=True, repr=False, eq=False)
class RandomSequence(Sequence):
    """The mean error over all agents and several random graphs of each size. See `sequence`.

    Each of `solutions` is a `MeanSolution`, and `graphs` holds the first draw of each size.

    Attributes:
        samples: How many graphs were drawn of each size.
        largest: Some graphs of the largest size side by side, to which a law can be fitted.
        on_law: The solution on the law that the caller named, if any.
    """

    samples: int
    largest: topo.Graph
    on_law: MeanSolution | None

    _error_name, _terms_name = "mean error", "means over random graphs"

    @property
    def roots(self) -> list[Hashable]:
        """For each size, the name of the random agent."""
        return [ROOT] * len(self.sizes)

    @cached_property
    def local_limit(self) -> MeanSolution | None:
        """The curve on the caller's law, or on the known law that best fits the largest graphs.

        It is `None` if they are far from all known laws. For the limit, it has four rounds.
        """
        if self.on_law is not None:
            return self.on_law
        with suppress(topo.TooLarge):
            found = topo.weak_limit([self.largest], 2)
            row = found.comparisons[0].rows[1]
            if row["distance"] - row["null_distance"] < _FAR:
                return _on_law(found.law, self.solutions[0].query)
        return None

    @property
    def limit_name(self) -> str | None:
        """The name of the law, which says so if it was fitted."""
        if self.local_limit is None:
            return None
        return self.local_limit.about + ", the best match" * (self.on_law is None)


@as_task("Sequence")
def sequence(
    family: Callable[..., Any],
    sizes: Iterable[int],
    signal: Signals,
    *,
    rounds: int | None = None,
    ties: str = "own",
    samples: int | None = None,
    law: Any = None,
    root_only: bool = False,
    budget: Budget | float | None = None,
    rng: Seed = None,
    checkpoint: FileName | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Sequence:
    """Solve `family(n)` for each n in `sizes`. Isomorphic light cones are solved once.

    Args:
        family: Gives a graph, which is rooted at `topo.center`, or a pair (graph, root).
        sizes: The values of n, in order.
        signal: A `Signal`, or its spec.
        rounds: The last round, or `None` for the limit.
        ties: The tie rule.
        samples: Call `family(n, rng=...)` this many times for each n, and average over those
            graphs and all their agents, with a bar for the draws. The result is a `RandomSequence`.
        law: With `samples`, the law or infinite graph to compare with; by default the best match.
        root_only: Solve each root alone, which is quicker on large graphs.
        budget: The budget for each graph.
        rng: The seed of any draws and estimates.
        checkpoint: A file that keeps the progress of all sizes. The same call resumes from it.
        scheduler: The address of a Dask scheduler, or a client, as in `solve`.
        **options: The others of `solve`, such as `rule`, `prior`, `tremble`, `exact`, `estimate`
            and `tolerance`.

    >>> q = sequence(topo.families.path, [3, 5], "binary:2/3")
    >>> q.roots, [str(p.fraction) for p in q.errors()]
    ([1, 2], ['7/27', '59/243'])
    """
    from dynamics.engines.cone import ConeCache

    if not callable(family):
        raise ValueError("the family must be a function of n, such as topo.families.path")
    if not isinstance(sizes, Iterable) or not (sizes := list(sizes)):
        raise ValueError("the sizes must be a list with at least one size")
    budget = as_budget(budget)
    cache = checked_cache(options.pop("cache", None), checkpoint)
    options |= {"rounds": rounds, "ties": ties, "budget": budget, "rng": generator(rng)}
    options["cache"] = ConeCache() if cache is None else cache
    if samples is not None:
        if root_only:
            raise ValueError("samples averages over all agents, so it does not go with root_only")
        query = as_query(stand_in(signal), signal, **options)
        samples = _checked_samples(samples, family, sizes[0])
        law = None if law is None else topo.laws.as_law(law)

        def facts() -> dict[str, Any]:
            graphs = (graph for size in sizes for graph in Draws(family, size, [0]))
            drawn = {"family": resuming.graphs_digest(graphs), "number of samples": samples}
            return {"list of sizes": str(sizes), **drawn, **resuming.describe([query], rng, law)}

        with resuming.long_run([query], facts, checkpoint, scheduler) as [kept]:
            return _averaged(family, sizes, samples, law, kept)
    if law is not None:
        raise ValueError("a law is the limit of a mean over graphs and agents: give samples too")
    if takes(family, sizes[0], rng=None) and not takes(family, sizes[0]):
        raise ValueError("this family needs an rng: give samples, the graphs to draw of each size")
    graphs, asked = [_rooted(family(size)) for size in sizes], []
    for size, graph in zip(sizes, graphs, strict=True):
        with _naming(size):
            agents = [graph.root] if root_only else None
            asked.append(as_query(graph, signal, agents=agents, **options))
    order = _order(graphs, asked[0].exact)
    with resuming.long_run(
        asked,
        lambda: {"list of sizes": str(sizes), **resuming.describe(asked, rng)},
        checkpoint,
        scheduler,
    ) as queries:
        solutions = _each_size(sizes, order, lambda k: Solution.of(queries[k], f"answer {k}"))
    return Sequence(sizes, graphs, solutions, budget)


def _checked_samples(samples: int, family: Callable[..., Any], size: int) -> int:
    samples = whole_number(samples, "samples, to give a bar for the draws,", 2)
    if not takes(family, size, rng=None):
        raise ValueError(
            "with samples, the family is called as family(n, rng=...), and this one takes no rng "
            "or needs more: write lambda n, rng: topo.families.erdos_renyi(n, 3 / n, rng=rng)"
        )
    return samples


def _each_size(
    sizes: list[int], order: list[int], solve: Callable[[int], Solution]
) -> list[Solution]:
    """Solve the terms at these places in turn, and return them in the order of the sizes."""
    solutions = {}
    with task("Sizes", len(sizes)) as advance:
        for k in order:
            with _naming(sizes[k]):
                solutions[k] = solve(k)
            advance(1)
    return [solutions[k] for k in range(len(sizes))]


def _averaged(
    family: Callable[..., Any],
    sizes: list[int],
    samples: int,
    law: topo.laws.Law | None,
    query: Query,
) -> RandomSequence:
    # The graphs have seeds of their own, so that one seed gives the same ones under every rule.
    seeds = generator(query.rng).integers(2**63, size=(len(sizes), samples)).tolist()
    draws = [Draws(family, size, own) for size, own in zip(sizes, seeds, strict=True)]
    firsts = [next(iter(graphs)) for graphs in draws]
    order = _order(firsts, query.exact)
    solutions = _each_size(sizes, order, lambda k: solve_draws(draws[k], query))
    top = _order(firsts, True)[0]
    largest = draws[top].side_by_side(1 + _FITTED_VERTICES // firsts[top].n)
    return RandomSequence(
        sizes,
        [topo.RootedGraph(graph, 0) for graph in firsts],
        solutions,
        query.budget,
        samples,
        largest,
        None if law is None else _on_law(law, query),
    )


def _on_law(law: topo.laws.Law, query: Query) -> MeanSolution:
    rounds = query.rounds or _LAW_ROUNDS
    return solve_law(law, replace(query, rounds=rounds, exact=False, estimate=True, method="auto"))


def _order(graphs: Collection[topo.Graph], exact: bool) -> list[int]:
    """Where a graph may be refused, take the largest first, so that no work is lost."""
    sizes = [(graph.n, graph.m) for graph in graphs]
    places = range(len(sizes))
    return sorted(places, key=sizes.__getitem__, reverse=True) if exact else list(places)


@contextmanager
def _naming(size: int) -> Iterator[None]:
    try:
        yield
    except topo.TooLarge as refusal:
        raise topo.TooLarge(f"at size {size}: {refusal}") from None


def _rooted(term: Any) -> topo.RootedGraph:
    if isinstance(term, topo.RootedGraph):
        return term
    if isinstance(term, tuple) and len(term) == 2:
        return topo.as_graph(term[0]).rooted(term[1])
    graph = topo.as_graph(term)
    return graph.rooted(topo.center(graph))
