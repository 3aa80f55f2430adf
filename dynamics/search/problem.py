"""What a search is asked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from dynamics.model import Model
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget
from dynamics.query.query import Query
from dynamics.search.classes import GraphClass
from topo.errors import whole_number

OBJECTIVES = {
    "limit": "limit error",
    "all_correct": "chance that some agent is wrong",
    "all_learn": "chance that some agent is wrong or indifferent",
    "worst_agent": "error of the worst agent",
    "mean_agent": "mean error",
}
EVENTS = ("all_correct", "all_learn")

SEARCH_BUDGETS = 10  # a search may do the work of this many calls of `solve`
LONG_RUN_BUDGETS = 1000  # or of this many, with a checkpoint or a cluster


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `pessimal`.

    `query` is what is asked of each graph, which `Query.on` puts in the place of its own.
    `stream` is the digest of the caller's own graphs, if those are searched.
    """

    graphs: GraphClass
    query: Query
    objective: str
    best: bool
    k: int
    max_graphs: int
    prune: bool
    long_run: bool = False
    stream: str | None = None

    def __post_init__(self) -> None:
        for name in ("k", "max_graphs"):
            object.__setattr__(self, name, whole_number(getattr(self, name), name, 1))
        if not isinstance(self.objective, str) or self.objective not in OBJECTIVES:
            raise ValueError(
                f"unknown objective {self.objective!r}: choose from {', '.join(OBJECTIVES)}"
            )
        if self.objective == "limit" and self.rounds is not None:
            raise ValueError(
                "the objective 'limit' takes no rounds: "
                "for a finite round choose worst_agent, mean_agent, all_correct or all_learn"
            )
        if self.objective in ("worst_agent", "mean_agent") and self.rounds is None:
            raise ValueError(f"the objective {self.objective!r} needs rounds")

    @property
    def model(self) -> Model:
        return self.query.model

    @property
    def signal(self) -> Signal:
        return self.model.signal

    @property
    def rounds(self) -> int | None:
        return self.query.rounds

    @property
    def budget(self) -> Budget:
        return self.query.budget

    @property
    def n(self) -> int:
        return self.graphs.n

    @property
    def allowance(self) -> float:
        """The most work that the search may be forecast to take."""
        return (LONG_RUN_BUDGETS if self.long_run else SEARCH_BUDGETS) * self.budget.work

    @property
    def prunes(self) -> bool:
        """The rules bound errors from above, which says nothing about the best graph."""
        return self.prune and not self.best

    @property
    def quantity(self) -> str:
        """The failure probability that is ranked, in words."""
        when = f" in round {self.rounds}" if self.rounds else " in the limit"
        return OBJECTIVES[self.objective] + when * (self.objective != "limit")

    def resized(self, n: int) -> Problem:
        return replace(self, graphs=replace(self.graphs, n=n))

    def smaller(self) -> Problem | None:
        """The same problem on one agent fewer, unless that is trivial."""
        return self.resized(self.n - 1) if self.n > 4 else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "class": "given" if self.stream else self.graphs.kind,
            "locality": self.graphs.locality,
            "max_degree": self.graphs.max_degree,
            "signal": str(self.signal),
            "ties": self.model.ties.name,
            "objective": self.objective,
            "rounds": self.rounds,
            "best": self.best,
            "k": self.k,
            "max_graphs": self.max_graphs,
            "prune": self.prune,
            "stream": self.stream,
        }
