"""A mean over random graphs, as the solution for one agent: the random root."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

import topo
from dynamics.query.query import MAX_FIGURES, Query, checked_state
from dynamics.query.scope import Scope
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities, Probability
from dynamics.solver.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROOT = "root"


def stand_in(signal: object, agents: object = None) -> topo.Graph:
    """Return the graph of the root alone, on which the other arguments can be checked."""
    if hasattr(signal, "keys"):
        raise ValueError("on random graphs all agents must have the same signal, not a mapping")
    if agents is not None:
        raise ValueError("a law has no agents to choose from: its root is a random one")
    return topo.families.empty(1).with_labels([ROOT])


def asked_of(graph: topo.Graph, query: Query) -> Query:
    """Ask the query of all agents of a graph, if a solution can hold their figures."""
    if graph.n == 0:
        raise ValueError("the graph has no vertices")
    if graph.n * (query.rounds or 3) > MAX_FIGURES:
        raise topo.TooLarge(f"{MAX_FIGURES // graph.n} rounds fit for {graph.n:,} vertices")
    return query.on(graph)


def never_worsens(query: Query) -> bool:
    """Whether an agent's error can only fall with more rounds, or with more neighbours."""
    averaged = query.state is None or query.model.symmetric
    return averaged and query.model.rule in ("bayes", "pooled")


@dataclass(frozen=True, repr=False, eq=False)
class MeanSolution(Solution):
    """The error of a random agent in a random graph, which the agents know. See `solve`.

    Its one agent is called `"root"`, and `mean_error(t)` is that agent's error.

    Attributes:
        about: The law, or the graphs that were drawn.
    """

    about: str = ""
    _again: Callable[[Query], Solution] | None = field(default=None, metadata={"saved": False})

    @staticmethod
    def from_means(
        query: Query,
        means: list[Probability],
        about: str,
        method: str,
        notes: Iterable[str],
        again: Callable[[Query], Solution],
    ) -> MeanSolution:
        """Hold a mean for each round, followed by the limit if the query asks for that."""
        table = Probabilities.of(means, (-1, 1))
        errors, limit = (table, None) if query.rounds else (table[:-1], table[-1])
        curves = Curves(
            errors, limit_errors=limit, method=method, notes=tuple(dict.fromkeys(notes))
        )
        scope = Scope(stand_in(None), np.arange(1), entire=False)
        return MeanSolution(replace(query, scope=scope), curves, about, again)

    def given(self, state: int) -> Solution:
        """Return the same mean conditional on S = `state`, estimated anew unless symmetric."""
        query = replace(self.query, state=checked_state(state))
        if query.model.symmetric:
            return replace(self, query=query)
        if self._again is None:
            raise ValueError(f"a saved mean no longer has {self.about}: solve with state={state}")
        if state not in self._given:
            self._given[state] = self._again(query)
        return self._given[state]

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the mean error by round on a log scale, with its bars as a band."""
        from dynamics.results.plots import Curve, plot_errors

        rounds = range(1, self.rounds_computed + 1)
        curve = Curve(label or self.about, rounds, list(map(self.mean_error, rounds)))
        query, compared = self.query, label is not None
        return plot_errors([curve], ax, "round", query.model, compared=compared, state=query.state)

    def __repr__(self) -> str:
        when = f"round {self.rounds}" if self.rounds else "limit"
        return (
            f"<Solution: {when} mean error on {self.about} {self.mean_error()}; "
            f"{self.caption()}, by {self.method}>"
        )
