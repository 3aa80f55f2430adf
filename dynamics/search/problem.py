"""What a search is asked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from dynamics.model import Model
from dynamics.model.signals import Signal
from dynamics.query.budget import Budget
from dynamics.query.query import Query
from dynamics.search.classes import GraphClass
from dynamics.solver.solution import Solution
from topo.errors import whole_number

OBJECTIVES = {
    "limit": "limit error",
    "all_correct": "chance that some agent is wrong",
    "all_learn": "chance that some agent is wrong or indifferent",
    "worst_agent": "error of the worst agent",
    "mean_agent": "mean error",
}
EVENTS = ("all_correct", "all_learn")

Function = Callable[[Solution], Any]

SEARCH_BUDGETS = 10  # a search may do the work of this many calls of `solve`
LONG_RUN_BUDGETS = 1000  # or of this many, with a checkpoint or a cluster


def read_objective(objective: str | Function) -> tuple[str, Function | None]:
    """Return the objective's name, and the caller's function if it is one."""
    if callable(objective):
        return f"{getattr(objective, '__name__', 'objective')}(solution)", objective
    if objective not in tuple(OBJECTIVES):
        raise ValueError(
            f"unknown objective {objective!r}: choose from {', '.join(OBJECTIVES)}, "
            "or give a function of a solution"
        )
    return objective, None


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `pessimal`.

    `query` is what is asked of each graph, which `Query.on` puts in the place of its own.
    `stream` is the digest of the caller's own graphs, if those are searched. `function` is the
    caller's own objective, if `objective` is only its name.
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
    function: Function | None = field(default=None, metadata={"saved": False})

    def __post_init__(self) -> None:
        for name in ("k", "max_graphs"):
            object.__setattr__(self, name, whole_number(getattr(self, name), name, 1))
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
        return self.prune and not self.best and not self.custom

    @property
    def custom(self) -> bool:
        """Whether the objective is the caller's own function."""
        return self.objective not in OBJECTIVES

    @property
    def raced(self) -> bool:
        """Whether this is about the limit error of a non-atomic signal, which is never exact."""
        return self.rounds is None and not self.model.atomic and not self.custom

    @property
    def quantity(self) -> str:
        """What is ranked, in words."""
        when = f" in round {self.rounds}" if self.rounds else " in the limit"
        name = f"value of {self.objective}" if self.custom else OBJECTIVES[self.objective]
        return name + when * (self.objective != "limit")

    def resized(self, n: int) -> Problem:
        return replace(self, graphs=replace(self.graphs, n=n))

    def smaller(self) -> Problem | None:
        """The same problem on one agent fewer, unless that is trivial or tells nothing."""
        return self.resized(self.n - 1) if self.n > 4 and self.graphs.kind != "regular" else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "class": "given" if self.stream else self.graphs.kind,
            "locality": self.graphs.locality,
            "max_degree": self.graphs.max_degree,
            "degree": self.graphs.degree,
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
