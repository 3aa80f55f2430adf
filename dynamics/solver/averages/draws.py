"""The mean error over all agents and over several draws of a random graph."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import block_diag

import topo
from dynamics.query.query import Query
from dynamics.query.scope import Scope
from dynamics.results.probability import Probabilities, Probability
from dynamics.solver.averages.estimates import Estimate, Terms
from dynamics.solver.averages.laws import TOLERANCE
from dynamics.solver.averages.solution import MeanSolution, asked_of, never_worsens
from dynamics.solver.solution import Solution
from topo.runtime import generator, task

MAX_AGENTS = 5_000  # of one graph; past round 2, that many drawn at random stand for more


@dataclass(frozen=True)
class Draws:
    """Independent graphs of one size. They are drawn again from their seeds, and not held."""

    family: Callable[..., Any]
    size: int
    seeds: list[int]

    def __iter__(self) -> Iterator[topo.Graph]:
        for seed in self.seeds:
            term = self.family(self.size, rng=generator(seed))
            yield topo.as_graph(term[0] if isinstance(term, tuple) and len(term) == 2 else term)

    def side_by_side(self, count: int) -> topo.Graph:
        """Return the disjoint union of the first few."""
        matrices = [graph.to_scipy() for graph in islice(self, count)]
        union = block_diag(matrices, "csr").sorted_indices()
        return topo.Graph(union.indptr, union.indices)


def solve_draws(draws: Draws, query: Query) -> MeanSolution:
    """Answer a query on each of some independent graphs, and average with a bar for the draws."""
    random, rows, methods, notes = generator(query.rng), [], [], []
    with task("Draws", len(draws.seeds)) as advance:
        for graph in draws:
            asked = replace(asked_of(graph, query), rng=random)
            if graph.n > MAX_AGENTS and (query.rounds or 0) > 2:
                agents = np.sort(random.choice(graph.n, MAX_AGENTS, replace=False))
                asked = replace(asked, scope=Scope(graph, agents))
                notes.append(f"In a larger graph, {MAX_AGENTS:,} random agents stand for all.")
            name = f"draw of size {draws.size}"
            row_of_means, method, its_notes = asked.remembered(partial(_means, asked), name)
            rows.append(row_of_means)
            methods.append(method)
            notes += its_notes
            advance(1)
    times: list[int | None] = [*range(1, (query.rounds or min(map(len, rows)) - 1) + 1)]
    times += [] if query.rounds else [None]
    table = [row[t - 1 if t else -1] for t in times for row in rows]
    # An estimate for a Bayesian may share its bias with the other draws.
    simulated = query.model.rule not in ("bayes", "pooled")
    terms = Terms.of(Probabilities.of(table, (len(times), -1)), simulated=simulated)
    first = rows[0][0]  # round 1 does not depend on the graph
    proved = Probabilities.bounded([-np.inf], first.log_high if never_worsens(query) else 0)
    means: list[Probability] = [first]
    for row, t in enumerate(times[1:], 1):
        estimate = Estimate.of_sample(terms.value[row], terms.below[row], terms.above[row])
        has_value = estimate.has_value(query.tolerance or TOLERANCE)
        means.append(estimate.inside(proved) if has_value else proved.at(0))
        notes += [] if has_value else [estimate.as_note(t)]
    about = f"{len(rows):,} graphs of size {draws.size}"
    method = f"the mean of {len(rows):,} graphs: {max(methods, key=methods.count)}"
    return MeanSolution.from_means(query, means, about, method, notes, partial(solve_draws, draws))


def _means(query: Query) -> tuple[list[Probability], str, tuple[str, ...]]:
    solution = Solution.of(query)
    return [solution.mean_error(t) for t in solution.times()], solution.method, solution.notes
