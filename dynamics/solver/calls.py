"""The public calls."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import topo
from dynamics.budget import Budget, as_budget
from dynamics.curves import Curves
from dynamics.scope import Scope, scope_of
from dynamics.signals import Signal, as_signal
from dynamics.solution import Solution
from dynamics.solver.bayesian import FIRST_ROUNDS, bayesian
from dynamics.solver.comparisons import by_pooling, by_rule_of_thumb
from dynamics.solver.request import Request
from dynamics.ties import tie_code
from topo.errors import whole_number
from topo.runtime import Seed, generator

if TYPE_CHECKING:
    from dynamics.engines.cone import ConeCache, ConePlan

MAX_ROUNDS = 10_000
MAX_FIGURES = 20_000_000  # rounds × vertices in one solution

RULES = ("bayes", "majority", "degroot", "pooled")
METHODS = ("auto", "whole", "cone")


def solve(
    graph: Any,
    signal: Signal | str,
    *,
    rounds: int | None = None,
    agents: Iterable[Hashable] | None = None,
    ties: str = "own",
    exact: bool = False,
    budget: Budget | float | None = None,
    rule: str = "bayes",
    method: str = "auto",
    tolerance: float | None = None,
    rng: Seed = None,
    cache: ConeCache | None = None,
) -> Solution:
    """Compute how likely each agent is to be wrong (Definitions 2.2 and 3.3).

    Every agent of every graph gets an answer at every round: exact where the budget allows,
    and otherwise a proved interval or, for a non-atomic signal on a small graph, an estimate.

    Args:
        graph: A finite graph in any form that `topo.as_graph` takes, or an infinite one.
        signal: A `Signal`, or its spec.
        rounds: The last round, or `None` for the limit t → ∞.
        agents: Whom to solve. By default all, or the root of an infinite graph.
        ties: What an indifferent agent plays: `"own"` (its first action), `"previous"`,
            `"zero"` or `"one"`.
        exact: Raise `topo.TooLarge` rather than bound or estimate.
        budget: A `Budget`, or a multiple of the default work.
        rule: `"bayes"`, or a comparison: `"majority"`, `"degroot"` or `"pooled"`.
        method: `"whole"` or `"cone"` keeps to that engine.
        tolerance: How wide the bar of an estimate may be.
        rng: The seed of an estimate.
        cache: A `ConeCache`, to share solved cones between calls.

    >>> solve(topo.families.path(5), "binary:2/3").error().fraction
    Fraction(59, 243)
    """
    signal, code, rounds = as_signal(signal), tie_code(ties), _checked_rounds(rounds)
    for name, value, choices in (("rule", rule, RULES), ("method", method, METHODS)):
        if value not in choices:
            raise ValueError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
    if tolerance is not None and not (isinstance(tolerance, numbers.Real) and 0 < tolerance < 1):
        raise ValueError(f"the tolerance must lie between 0 and 1, not {tolerance!r}")
    if cache is not None:
        from dynamics.engines import cone

        if not isinstance(cache, cone.ConeCache):
            raise ValueError(f"the cache must be a dynamics.ConeCache, not {cache!r}")
    request = Request(
        signal, code, rounds, exact, as_budget(budget), method, tolerance, generator(rng), cache
    )
    scope = _checked_scope(graph, agents, rounds)
    return Solution(signal, ties, rule, rounds, scope, _curves(rule, scope, request))


def plan(
    graph: Any,
    signal: Signal | str,
    *,
    rounds: int,
    agents: Iterable[Hashable] | None = None,
    budget: Budget | float | None = None,
) -> ConePlan:
    """Forecast, round by round, what the light-cone engine would spend. Nothing is solved."""
    from dynamics.engines import cone

    signal, rounds = as_signal(signal), whole_number(rounds, "rounds", 1)
    scope = _checked_scope(graph, agents, _checked_rounds(rounds))
    scope.require(rounds)
    return cone.plan(scope.graph, scope.agents, signal, rounds, as_budget(budget))


def _curves(rule: str, scope: Scope, request: Request) -> Curves:
    if rule == "bayes":
        return bayesian(scope, request)
    return (
        by_pooling(scope, request) if rule == "pooled" else by_rule_of_thumb(rule, scope, request)
    )


def _checked_rounds(rounds: int | None) -> int | None:
    if rounds is not None and (rounds := whole_number(rounds, "rounds", 1)) > MAX_ROUNDS:
        raise topo.TooLarge(f"at most {MAX_ROUNDS:,} rounds fit; leave out rounds for the limit")
    return rounds


def _checked_scope(graph: Any, agents: Iterable[Hashable] | None, rounds: int | None) -> Scope:
    scope = scope_of(graph, agents, rounds, FIRST_ROUNDS)
    if (n := scope.graph.n) * min(rounds or 3, scope.horizon or MAX_ROUNDS) > MAX_FIGURES:
        raise topo.TooLarge(
            f"a solution holds {MAX_FIGURES:,} figures, so {MAX_FIGURES // n} rounds fit for "
            f"{n:,} vertices; ask for fewer rounds or a few agents"
        )
    return scope
