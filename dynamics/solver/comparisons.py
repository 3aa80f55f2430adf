"""What Bayesian agents are compared with: rules of thumb, and all signals pooled."""

import numpy as np

import topo
from dynamics import bounds
from dynamics.curves import Curves
from dynamics.probability import EXACT, Probabilities
from dynamics.scope import Scope
from dynamics.solver.request import Request


def by_rule_of_thumb(rule: str, scope: Scope, request: Request) -> Curves:
    """Majority dynamics or DeGroot averaging."""
    from dynamics import rules

    scope.require(request.rounds)
    return rules.run(
        rule,
        scope.graph,
        scope.agents,
        request.signal,
        request.ties,
        request.rounds,
        request.budget,
        exact=request.exact,
        tolerance=request.tolerance,
        rng=request.rng,
    )


def by_pooling(scope: Scope, request: Request) -> Curves:
    """The best guess from all the signals within distance t − 1, or in the limit within reach."""
    scope.require(request.rounds)
    graph, agents = scope.graph, scope.agents
    counts = bounds.ball_sizes(graph, agents, request.rounds or 3)
    if request.rounds is None:
        counts = np.vstack([counts, bounds.reach_sizes(graph, scope.component, agents)])
    errors = bounds.pooled(request.signal, np.where(counts < 0, graph.n, counts).ravel())
    errors = errors[np.arange(counts.size).reshape(counts.shape)]
    if (uncounted := counts < 0).any():
        high = np.minimum.accumulate(np.where(uncounted, 0, errors.log_high))
        errors[uncounted] = Probabilities.bounded(errors.log_low[uncounted], high[uncounted])
    if request.exact and (errors.kind != EXACT).any():
        raise topo.TooLarge("the pooled error can only be bounded here; ask without exact")
    if request.rounds:
        return Curves(errors, method="pooled signals")
    return Curves(errors[:-1], limit_errors=errors[-1], method="pooled signals")
