"""Do the agents end by agreeing? Theorem 1, and its failure in Example A.1."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

import topo
from dynamics.engines import whole
from dynamics.model import Model
from dynamics.model.model import HALF, Signals
from dynamics.model.signals import Signal
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.results.probability import Probabilities, Probability
from dynamics.results.storage import Saved
from dynamics.solver.solution import Solution
from topo.runtime import Seed, as_task

if TYPE_CHECKING:
    import pandas

SETS = ("correct", "wrong", "indifferent")


@dataclass(frozen=True, repr=False, eq=False)
class Agreement(Saved):
    """The optimal action sets A_u (Definition 2.6), and the disagreement of actions on the way.

    A set is named for how it stands to the state: {S} is `"correct"`, {1 − S} is `"wrong"`, and
    {0, 1} is `"indifferent"`.

    Attributes:
        graph: The network.
        model: The signals, the prior and the tie rule.
        method: What gave the figures.
    """

    graph: topo.Graph
    model: Model
    method: str
    _sets: whole.OptimalSets

    @property
    def signal(self) -> Signal | dict[Hashable, Signal]:
        """The private signal, or each agent's where they differ."""
        return self.model.signal_by_label(self.graph.labels)

    @property
    def ties(self) -> str:
        """The tie rule."""
        return self.model.ties.name

    @property
    def all_learn(self) -> Probability:
        """The chance that every set is {S}, which is the event in the paper's q(n)."""
        return self._sets.all_learn

    @property
    def disagreement(self) -> list[Probability]:
        """The chance that the actions differ, in round 1, 2, ..., as far as that is known exactly.

        With a finite signal, every later round repeats the last.
        """
        by_round = self._sets.disagreement
        return [by_round.at(k) for k in range(len(by_round))]

    def sets(self, agent: Hashable) -> dict[str, Probability]:
        """Return the distribution of one agent's optimal action set."""
        u = self.graph.index(agent)
        return {name: self._sets.by_agent.at(u, k) for k, name in enumerate(SETS)}

    def differ(self, *agents: Hashable) -> Probability:
        """Return the chance that the sets of two given agents differ, or with none, of any two."""
        if not agents:
            return self._sets.differ
        if len(agents) != 2:
            raise ValueError(f"differ takes two agents or none, not {len(agents)}")
        u, v = map(self.graph.index, agents)
        return self._sets.pairs.at(u, v) if self.model.atomic else self._sets.differ

    def to_frame(self, rows: str = "sets") -> pandas.DataFrame:
        """Return a row for each agent and set, or with `"rounds"` for each round's disagreement."""
        import pandas

        if rows == "sets":
            agents = pandas.Series(list(self.graph.labels)).repeat(3).to_numpy()
            columns = {"agent": agents, "set": SETS * self.graph.n}
            columns |= self._sets.by_agent.columns("probability")
        elif rows == "rounds":
            by_round = self._sets.disagreement
            columns = {"round": np.arange(len(by_round)) + 1, **by_round.columns("disagreement")}
        else:
            raise ValueError(f"unknown rows {rows!r}: choose from sets, rounds")
        frame = pandas.DataFrame(columns)
        frame.attrs = {k: v for k, v in self.model.to_dict().items() if k != "rule"}
        frame.attrs["method"] = self.method
        return frame

    def __repr__(self) -> str:
        return (
            f"<Agreement: optimal action sets differ with probability {self.differ()}, "
            f"all are {{S}} with {self.all_learn}; "
            f"{self.model}, by {self.method}>"
        )


@as_task("Agreement")
def agreement(
    graph: Any,
    signal: Signals,
    *,
    ties: str = "own",
    prior: Number = HALF,
    tremble: Number = 0,
    budget: Budget | float | None = None,
    tolerance: float | None = None,
    rng: Seed = None,
) -> Agreement:
    """Find the distribution of the optimal action sets, and the chance that they differ.

    With finite signals all figures are exact fractions, on any digraph that can be solved whole,
    with any prior. With a non-atomic signal the model must be the paper's, and the graph strongly
    connected. The sets then never differ (Theorem 1) and are never {0, 1}, and their chance of
    being wrong is 1 − p(G) from `solve`.

    Args:
        graph: A finite graph in any form that `topo.as_graph` takes.
        signal: A `Signal` or its spec, or a mapping with each agent's, as in `solve`.
        ties: The tie rule, as in `solve`.
        prior: P[S = 1].
        tremble: As in `solve`. Only 0 can be served.
        budget: A `Budget`, or a multiple of the default work.
        tolerance: How wide the bar of an estimate may be.
        rng: The seed of an estimate.

    Raises:
        TooLarge: The signal is finite, and the limit does not fit the budget.
        ValueError: No finite computation gives the sets, as with coins or trembles.

    >>> agreement(topo.families.path(5), "binary:2/3").differ().fraction
    Fraction(16, 81)
    >>> agreement(topo.families.path(3), "gaussian:2").differ().value
    0.0
    """
    options: dict[str, Any] = {"ties": ties, "budget": budget, "tolerance": tolerance, "rng": rng}
    if not (network := topo.as_graph(graph)).n:
        raise ValueError("the graph has no agents")
    query = as_query(network, signal, prior=prior, tremble=tremble, **options)
    if (model := query.model).random:
        raise ValueError(
            "agreement is about the limit, and with coins or trembles beliefs can move for ever: "
            "use another tie rule and no tremble, or solve(..., rounds=t).disagreement()"
        )
    if model.levels < np.inf:
        sets = whole.optimal_sets(network, model, query.budget)
        return Agreement(network, model, whole.METHOD, sets)
    if not model.standard:
        raise ValueError(
            "with a non-atomic signal, agreement rests on Theorem 1, which needs one signal for "
            "all agents and an even prior: solve(..., rounds=t).disagreement() needs neither"
        )
    if not query.scope.strongly_connected:
        raise ValueError(
            "with a non-atomic signal, agreement rests on Theorem 1, which needs a strongly "
            "connected graph: try topo.largest_component(G)"
        )
    solution = Solution.of(query)
    wrong, never = solution.error(), Probability.exact(0.0)
    by_round = takewhile(
        lambda events: bool(events) and events["disagreement"].kind == "exact",
        map(solution.events, range(1, solution.rounds_computed + 1)),
    )
    shared = Probabilities.of([wrong.complement(), wrong, never], (1, 3))
    sets = whole.OptimalSets(
        shared[np.zeros(network.n, int)],
        Probabilities.of([]),
        never,
        wrong.complement(),
        Probabilities.of(events["disagreement"] for events in by_round),
    )
    return Agreement(network, model, f"Theorem 1 + {solution.method}", sets)
