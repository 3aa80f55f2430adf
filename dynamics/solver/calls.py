"""The public calls."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import topo
from dynamics.jobs.checkpoints import FileName
from dynamics.model.model import HALF, Signals
from dynamics.numerics.rationals import Number
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.solver import resuming
from dynamics.solver.planner import event_step_for, steps_for
from dynamics.solver.plans import Plan
from dynamics.solver.solution import Solution
from topo.runtime import Seed

if TYPE_CHECKING:
    from dynamics.engines.cone import ConeCache


def solve(
    graph: Any,
    signal: Signals,
    *,
    rounds: int | None = None,
    agents: Iterable[Hashable] | None = None,
    ties: str = "own",
    prior: Number = HALF,
    tremble: Number = 0,
    state: int | None = None,
    exact: bool = False,
    estimate: bool = True,
    budget: Budget | float | None = None,
    rule: str = "bayes",
    method: str = "auto",
    tolerance: float | None = None,
    rng: Seed = None,
    cache: ConeCache | None = None,
    checkpoint: FileName | None = None,
    scheduler: Any = None,
) -> Solution:
    """Compute how likely each agent is to be wrong (Definitions 2.2 and 3.3).

    Every agent of every graph gets an answer at every round: exact where the budget allows,
    and otherwise a proved interval or an estimate.

    Args:
        graph: A finite graph in any form that `topo.as_graph` takes, or an infinite one; or a law
            from `topo.laws`, for the mean error of its root.
        signal: A `Signal` or its spec; or a mapping from every agent to one, or to `None`.
        rounds: The last round, or `None` for the limit t → ∞.
        agents: Whom to solve. By default all, or the root of an infinite graph.
        ties: What an indifferent agent plays: `"own"` (its first action), `"previous"`,
            `"zero"`, `"one"` or `"random"` (a fair coin).
        prior: P[S = 1].
        tremble: The chance that an action comes out as the opposite of the one intended.
        state: With 0 or 1, every probability is conditional on that value of S.
        exact: Raise `topo.TooLarge` rather than bound or estimate.
        estimate: With `False`, give exact values and proved bounds only.
        budget: A `Budget`, or a multiple of the default work.
        rule: `"bayes"`, or a comparison: `"majority"`, `"majority-self"`, `"degroot"` or
            `"pooled"`.
        method: `"whole"`, `"cone"` or `"sampled"` keeps to that engine.
        tolerance: How wide the bar of an estimate may be.
        rng: The seed of an estimate.
        cache: A `ConeCache`, to share solved cones between calls.
        checkpoint: A file that keeps the progress. The same call resumes from it, and gives the
            answer that it would have given without a break.
        scheduler: The address of a Dask scheduler, or a client, whose workers solve the light
            cones and make the sampled runs.

    >>> import topo
    >>> solve(topo.families.path(5), "binary:2/3").error().fraction
    Fraction(59, 243)
    """
    law = graph if isinstance(graph, topo.laws.Law) else None
    if law is not None:
        from dynamics.solver import averages

        graph = averages.stand_in(signal, agents)
    query = as_query(
        graph,
        signal,
        rounds=rounds,
        agents=agents,
        ties=ties,
        prior=prior,
        tremble=tremble,
        state=state,
        rule=rule,
        exact=exact,
        estimate=estimate,
        method=method,
        tolerance=tolerance,
        budget=budget,
        rng=rng,
        cache=checked_cache(cache, checkpoint),
    )
    facts = partial(resuming.describe, [query], rng, law)
    with resuming.long_run([query], facts, checkpoint, scheduler) as [query]:
        return Solution.of(query, "answer") if law is None else averages.solve_law(law, query)


def solve_each(
    graphs: Iterable[Any],
    signal: Signals,
    *,
    checkpoint: FileName | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Generator[Solution]:
    """Solve several graphs in turn, as `solve` does, with one checkpoint for all of them."""
    asked = [as_query(graph, signal, **options) for graph in graphs]
    facts = partial(resuming.describe, asked, options.get("rng"))
    with resuming.long_run(asked, facts, checkpoint, scheduler) as queries:
        for place, query in enumerate(queries):
            yield Solution.of(query, f"answer {place}")


def plan(graph: Any, signal: Signals, **options: Any) -> Plan:
    """Return the steps that `solve` would run with the same arguments. Nothing is solved.

    >>> import topo
    >>> [step.engine for step in plan(topo.families.path(500), "binary:2/3", rounds=4).steps][:2]
    ['closed form', 'light cones']
    """
    if isinstance(graph, topo.laws.Law):
        raise ValueError("a law has no plan: its balls are drawn as the estimate needs them")
    for name in "checkpoint", "scheduler":  # they change no step
        options.pop(name, None)
    query = as_query(graph, signal, **options)
    return Plan.of(query, filter(None, [*steps_for(query), event_step_for(query)]))


def checked_cache(cache: object, checkpoint: object) -> object:
    """Return the caller's cache, or say why it cannot be used."""
    if cache is not None:
        from dynamics.engines.cone import ConeCache

        if not isinstance(cache, ConeCache):
            raise ValueError(f"the cache must be a dynamics.ConeCache, not {cache!r}")
        if checkpoint is not None:
            raise ValueError(
                "a cache does not go with a checkpoint, since the file could not tell what the "
                "cache held: leave out one of them"
            )
    return cache
