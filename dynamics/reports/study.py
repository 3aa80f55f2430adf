"""Everything that a report says, computed once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.bounds import least_in_reach
from dynamics.engines.whole import MAX_ESTIMATED_AGENTS
from dynamics.model.signals import Signal, as_signal
from dynamics.query.budget import DEFAULT_WORK, Budget, as_budget
from dynamics.reports.groups import Group, watched_groups
from dynamics.results.combining import best_of
from dynamics.results.probability import BOUNDED, Probabilities
from dynamics.solver.calls import solve
from dynamics.solver.solution import Solution
from dynamics.studies.theorems import Hypotheses, hypotheses
from topo.errors import whole_number
from topo.runtime import Seed, replacing

if TYPE_CHECKING:
    import pandas

DEFAULT_ROUNDS = 6

# A report should come back while its reader waits, so each solution gets a share of the budget.
SHARE = 0.05
# Light cones take all that they are given, so their share grows with the network.
CONE_SHARE_PER_AGENT, LEAST_CONE_SHARE, MOST_CONE_SHARE = 2e-5, 0.01, 0.1
# A non-atomic limit can be estimated only on a small graph, and only with more work.
ESTIMATE_SHARE = 0.25


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A network's structure and how well it learns. `save` writes the page.

    Attributes:
        graph: The network.
        name: The page's title.
        hypotheses: Which conditions of the theorems hold.
        limit: The Bayesian agents as t → ∞.
        by_round: The first rounds, under the keys `"bayes"`, `"majority"` and `"degroot"`.
        component: Each vertex's strongly connected component; 0 is the largest.
        census: The classes of balls.
        groups: Groups that many observe and that observe few in return.
        budget: The budget of which each solution had its share.
        multiples: The `budget` argument with which `solve` repeats each solution, `"limit"` too.
        seed: The seed of the estimates, if it was given as a number.
        arguments: How a command line names the graph.
    """

    graph: topo.Graph
    name: str
    hypotheses: Hypotheses
    limit: Solution
    by_round: dict[str, Solution]
    component: NDArray[np.int32]
    census: topo.Census
    groups: list[Group]
    budget: Budget
    multiples: dict[str, float]
    seed: int | None
    arguments: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """What is known of the limit, in one sentence."""
        from dynamics.reports.wording import verdict

        return verdict(self.limit)

    @cached_property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        from dynamics.reports.page import render

        return render(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, replacing the file whole or not at all."""
        with replacing(path) as scratch:
            scratch.write_text(self.html, "utf-8", errors="backslashreplace")

    def to_frame(self) -> pandas.DataFrame:
        """Return every agent's Bayesian error in every round, as `Solution.to_frame` does."""
        return self.by_round["bayes"].to_frame()

    def _repr_html_(self) -> str:
        from markupsafe import escape

        style = "width:100%;height:40em;border:0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report on {self.name}: {self.verdict}>"


def report(
    graph: Any,
    signal: Signal | str,
    *,
    rounds: int | None = None,
    ties: str = "own",
    radius: int = 1,
    budget: Budget | float | None = None,
    rng: Seed = None,
    name: str = "A network",
    arguments: Sequence[str] = ("GRAPH",),
) -> Report:
    """Find whether a network learns, and who in it learns badly.

    Rounds 1 and 2 are exact for every agent. Later rounds and the limit are exact as far as the
    budget allows, and otherwise bounded or estimated; the page labels each figure.

    Args:
        graph: A finite graph in any form that `topo.as_graph` takes.
        signal: A `Signal`, or its spec.
        rounds: How many rounds the curves show; 6 by default. The limit is always included.
        ties: The tie rule, as in `solve`.
        radius: The radius of the neighbourhoods that are counted and drawn.
        budget: A `Budget`, or a multiple of the default work. A report spends under half.
        rng: The seed of any estimate.
        name: The page's title.
        arguments: What stands for the graph in the commands that the page quotes.

    >>> report(topo.families.path(5), "binary:2/3").verdict
    'In the long run, every agent is wrong with probability 0.243.'
    """
    graph, signal, allowed = topo.as_graph(graph), as_signal(signal), as_budget(budget)
    rounds = whole_number(DEFAULT_ROUNDS if rounds is None else rounds, "rounds", 1)
    radius = whole_number(radius, "the radius")
    multiples = _multiples(allowed, graph.n, signal)

    def solved(part: str, rounds: int | None, rule: str) -> Solution:
        share = Budget(DEFAULT_WORK * multiples[part], allowed.memory)
        return solve(graph, signal, rounds=rounds, ties=ties, budget=share, rule=rule, rng=rng)

    by_round = {rule: solved(rule, rounds, rule) for rule in ("bayes", "majority", "degroot")}
    return Report(
        graph,
        str(name),
        hypotheses(graph, signal),
        _tightened(solved("limit", None, "bayes"), by_round["bayes"]),
        by_round,
        topo.component_numbers(graph),
        topo.census(graph, radius),
        watched_groups(graph),
        allowed,
        multiples,
        None if rng is None or isinstance(rng, np.random.Generator) else int(rng),
        tuple(arguments),
    )


def _tightened(limit: Solution, early: Solution) -> Solution:
    """In the limit, an agent does as well as any whom it hears of does in any round."""
    errors = limit.errors()
    if not (errors.kind == BOUNDED).any():
        return limit
    attained = least_in_reach(limit.scope.graph, early.errors().log_proved_high)
    errors, _ = best_of(errors, Probabilities.bounded(-np.inf, attained))
    return replace(limit, curves=replace(limit.curves, limit_errors=errors))


def _multiples(budget: Budget, n: int, signal: Signal) -> dict[str, float]:
    """Rounded, so that a command can quote them and get the very same figures."""
    shares = dict.fromkeys(["bayes", "limit", "majority", "degroot"], SHARE)
    if n <= MAX_ESTIMATED_AGENTS and not signal.atomic:
        shares["limit"] = ESTIMATE_SHARE
    else:
        shares["bayes"] = min(max(n * CONE_SHARE_PER_AGENT, LEAST_CONE_SHARE), MOST_CONE_SHARE)
    return {part: float(f"{budget.work / DEFAULT_WORK * x:.3g}") for part, x in shares.items()}
