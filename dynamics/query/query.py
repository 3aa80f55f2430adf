"""The one checked form of a question, which the planner and every engine take."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

import topo
from dynamics.jobs.batches import Jobs
from dynamics.model import Model, as_model
from dynamics.model.model import HALF, Signals
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget, as_budget
from dynamics.query.scope import Scope, scope_of
from topo.errors import whole_number
from topo.runtime import Seed
from topo.runtime.arrays import Flags, Int64s

T = TypeVar("T")

METHODS = ("auto", "whole", "cone", "sampled")
MAX_ROUNDS = 10_000
MAX_FIGURES = 20_000_000  # rounds × vertices in one solution


@dataclass(frozen=True, eq=False)
class Query:
    """A model on a graph, and what is wanted of it. The fields are the arguments of `solve`.

    Attributes:
        scope: The part of the caller's graph that matters, and the agents asked about.
        model: The model, on the vertices of that part.
        rounds: The last round, or `None` for the limit.
        state: If it is 0 or 1, every probability is conditional on that value of S.
        cache: A `ConeCache`, which only the light-cone engine looks into.
        jobs: Runs an engine's independent jobs, and keeps them in any checkpoint.
    """

    scope: Scope
    model: Model
    rounds: int | None = None
    state: int | None = None
    exact: bool = False
    estimate: bool = True
    method: str = "auto"
    tolerance: float | None = None
    budget: Budget = field(default_factory=Budget)
    rng: Seed = None
    cache: Any = field(default=None, metadata={"saved": False})
    jobs: Jobs = field(default_factory=Jobs, metadata={"saved": False})

    @property
    def graph(self) -> topo.Graph:
        """The scope's graph."""
        return self.scope.graph

    @property
    def agents(self) -> Int64s:
        """The vertex numbers asked about."""
        return self.scope.agents

    @property
    def weights(self) -> tuple[Fraction, Fraction]:
        """The weights of S = 0 and S = 1 in the probabilities that are asked for."""
        return self.model.weights(self.state)

    @property
    def done_by_round_two(self) -> Flags:
        """Which vertices learn no more after round 2. Random actions go on revealing something."""
        return self.scope.done_by_round_two & (not self.model.random)

    @property
    def standard(self) -> bool:
        """Whether this asks for the errors of the paper's model, averaged over the states."""
        return self.model.standard and self.state is None

    @property
    def may_estimate(self) -> bool:
        """Whether the caller accepts estimates."""
        return self.estimate and not self.exact

    def on(self, graph: topo.Graph, vertices: Iterable[int] = ()) -> Query:
        """Ask the same of all agents of another graph, such as the subgraph on `vertices`."""
        scope = Scope(graph, np.arange(graph.n))
        return replace(self, scope=scope, model=self.model.restricted(vertices))

    def allowed(self, work: float) -> Query:
        """Ask the same with this much work, and all the memory."""
        return replace(self, budget=Budget(work, self.budget.memory))

    def share(self, fraction: float) -> Query:
        """Ask the same with this part of the budget's work."""
        return self.allowed(self.budget.work * fraction)

    def remembered(self, compute: Callable[[], T], name: str = "") -> T:
        """Compute plain data as a stage of `jobs`, which a resumed call skips if it was finished.

        A generator in `rng` is then moved on as the work moved it. Work that used the cache is gone
        through again, so that the cache fills as it did.
        """
        bits = self.rng.bit_generator if isinstance(self.rng, np.random.Generator) else None
        uses = getattr(self.cache, "uses", 0)
        found, state = self.jobs.stage(
            lambda: (compute(), bits and bits.state),
            name,
            replays=lambda: getattr(self.cache, "uses", 0) != uses,
        )
        if bits and state:
            bits.state = state
        return found


def as_query(
    graph: Any,
    signal: Signals,
    *,
    rounds: int | None = None,
    agents: Iterable[Hashable] | None = None,
    ties: str = "own",
    prior: Number = HALF,
    tremble: Number = 0,
    rule: str = "bayes",
    state: int | None = None,
    exact: bool = False,
    estimate: bool = True,
    method: str = "auto",
    tolerance: float | None = None,
    budget: Budget | float | None = None,
    rng: Seed = None,
    cache: Any = None,
) -> Query:
    """Check a caller's arguments, and cut out the part of the graph that they are about."""
    if rounds is not None and (rounds := whole_number(rounds, "rounds", 1)) > MAX_ROUNDS:
        raise topo.TooLarge(f"at most {MAX_ROUNDS:,} rounds fit; leave out rounds for the limit")
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if tolerance is not None and not (isinstance(tolerance, numbers.Real) and 0 < tolerance < 1):
        raise ValueError(f"the tolerance must lie between 0 and 1, not {tolerance!r}")
    if rng is not None and not isinstance(rng, np.random.Generator):
        whole_number(rng, "the seed")
    state, budget = None if state is None else checked_state(state), as_budget(budget)
    scope = scope_of(graph, agents, rounds)
    if (n := scope.graph.n) * min(rounds or 3, scope.horizon or MAX_ROUNDS) > MAX_FIGURES:
        raise topo.TooLarge(
            f"a solution holds {MAX_FIGURES:,} figures, so {MAX_FIGURES // n} rounds fit for "
            f"{n:,} vertices; ask for fewer rounds or a few agents"
        )
    model = as_model(signal, ties, prior=prior, tremble=tremble, rule=rule, labels=scope.graph)
    if hasattr(signal, "keys") and scope.entire and not isinstance(graph, topo.LazyGraph):
        for label in signal.keys():  # noqa: SIM118
            scope.graph.index(label)  # refuses a label that is not the graph's
    options = bool(exact), bool(estimate), method, tolerance, budget, rng, cache
    return Query(scope, model, rounds, state, *options)


def checked_state(state: object) -> int:
    """Return a value of S, or say why it is not one."""
    if not isinstance(state, numbers.Integral) or state not in (0, 1):
        raise ValueError(f"the state must be 0 or 1, not {state!r}")
    return int(state)
