"""Everything that a report says."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.herds import Herd
from dynamics.query.budget import DEFAULT_WORK, Budget
from dynamics.reports import wording
from dynamics.reports.groups import Group
from dynamics.reports.verdict import Verdict, judge
from dynamics.solver.solution import Solution
from dynamics.studies.theorems import Hypotheses

TREE_ROOTS = 2000  # in a larger network, this many random agents tell how tree-like it is


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """A network's structure and how well it learns.

    Attributes:
        graph: The network.
        name: The page's title.
        hypotheses: Which conditions of the theorems hold.
        limit: The Bayesian agents as t → ∞.
        tightened: Whether the first rounds narrowed `limit` beyond what `solve` gives.
        by_round: The first rounds, under the keys `"bayes"`, `"majority"` and, in the paper's
            model, `"degroot"`.
        by_state: Where only the tie rule makes the states differ, the Bayesian first rounds and
            limit given each state.
        pooled: In the paper's model, the limit of agents who see every signal that they hear of.
        component: Each vertex's strongly connected component; 0 is the largest.
        radius: The radius of the balls in `census`.
        groups: Groups that many observe and that observe few in return.
        herds: Where there are such groups, the herds that are proved to follow leaders.
        budget: The budget of which each solution had its share.
        multiples: The `budget` argument with which `solve` repeats each solution, `"limit"` too.
        seed: The seed of the estimates, if it was given as a number.
        arguments: How a command line names the graph.
        signal_arguments: How it names the signals; empty if it cannot.
    """

    graph: topo.Graph
    name: str
    hypotheses: Hypotheses
    limit: Solution
    tightened: bool
    by_round: dict[str, Solution]
    by_state: dict[int, tuple[Solution, Solution]]
    pooled: Solution | None
    component: NDArray[np.int32]
    radius: int
    groups: list[Group]
    herds: list[Herd]
    budget: Budget
    multiples: dict[str, float]
    seed: int | None
    arguments: tuple[str, ...]
    signal_arguments: tuple[str, ...]

    @cached_property
    def census(self) -> topo.Census:
        """The classes of balls."""
        return topo.census(self.graph, self.radius)

    @cached_property
    def tree_likeness(self) -> topo.TreeLikeness:
        """How tree-like the network is, and to what radius."""
        return topo.tree_likeness(self.graph, samples=TREE_ROOTS)

    @property
    def multiple(self) -> float:
        """The report's own `budget` argument."""
        return self.budget.work / DEFAULT_WORK

    @cached_property
    def judgement(self) -> Verdict:
        """The plain `answer`, which is yes, partly or no, and its `reason`."""
        return judge(self.limit, self.pooled, self.groups)

    @property
    def verdict(self) -> str:
        """What is known of the limit, in one sentence."""
        return wording.verdict(self.limit)
