"""What a search is asked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from dynamics.budget import Budget
from dynamics.search.classes import GraphClass
from dynamics.signals import Signal
from dynamics.ties import tie_code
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

    `stream` is the digest of the caller's own graphs, if those are searched.
    """

    graphs: GraphClass
    signal: Signal
    objective: str
    rounds: int | None
    ties: str
    best: bool
    k: int
    max_graphs: int
    prune: bool
    budget: Budget
    tolerance: float | None = None
    long_run: bool = False
    stream: str | None = None

    def __post_init__(self) -> None:
        tie_code(self.ties)
        for name in ("k", "max_graphs") + ("rounds",) * (self.rounds is not None):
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
        if self.tolerance is not None and not (
            isinstance(self.tolerance, float) and 0 < self.tolerance < 1
        ):
            raise ValueError(f"the tolerance must lie between 0 and 1, not {self.tolerance!r}")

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
            "ties": self.ties,
            "objective": self.objective,
            "rounds": self.rounds,
            "best": self.best,
            "k": self.k,
            "max_graphs": self.max_graphs,
            "prune": self.prune,
            "stream": self.stream,
        }
