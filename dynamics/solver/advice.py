"""Refusals that say what would work instead."""

import math
from dataclasses import replace

import topo
from dynamics.engines import whole
from dynamics.engines.protocol import Engine
from dynamics.query.query import Query


def limit_is_large(query: Query) -> bool:
    """Whether some agent hears of more others than can be solved whole, for an exact limit."""
    scope = query.scope
    reach = scope.reach[~query.done_by_round_two[scope.agents]]
    return bool(len(reach)) and bool(
        not query.model.atomic or (reach < 0).any() or reach.max() > whole.most_agents(query)
    )


def require_served(engine: Engine, query: Query) -> None:
    """Refuse a query that the last resort of its rule cannot serve."""
    if reason := engine.obstacle(query):
        raise ValueError(f"the rule {query.model.rule!r} cannot be solved here: {reason}")


def not_exact(query: Query, exact_rounds: int) -> topo.TooLarge:
    """Say why the exact answer is out of reach, given how many rounds were found exactly."""
    asked = f"round {query.rounds}" if query.rounds else "the limit"
    if query.model.rule != "bayes":
        asked = f"under the rule {query.model.rule}, {asked}"
    fewer = f"With rounds={exact_rounds} it can" if exact_rounds else "Ask for a number of rounds"
    return topo.TooLarge(
        f"{asked} cannot be solved exactly here: {_cause(query)}. "
        f"{fewer}; without exact=True it is bounded or estimated"
    )


def missing_events(query: Query, held: int) -> str:
    """Say how to get the three events, given for how many rounds a solution has them."""
    if not query.scope.entire:
        return "only the agents' balls were; on a finite graph, solve without `agents`"
    tried = query.method == "whole" or query.model.rule != "bayes"
    if not tried and query.graph.n <= whole.sure_agents(query):
        return "it was not: solve with method='whole'"
    if held:
        return f"the budget reached round {held}: ask for that round or an earlier one"
    return f"it does not fit the budget, which holds {whole.sure_agents(query)} agents for sure"


def _cause(query: Query) -> str:
    model = query.model
    if model.rule == "pooled":
        return "the pooled error can only be bounded for this signal"
    if model.rule == "degroot" and model.levels == math.inf:
        return "a continuous signal has no list of profiles"
    if model.rule != "bayes":
        return f"the profiles of {query.graph.n:,} agents are too many to list within the budget"
    if query.rounds:
        return "it does not fit the budget"
    if not model.atomic:
        return "no finite computation gives the limit of a non-atomic signal"
    most = whole.sure_agents(replace(query, rounds=None))
    return f"the budget holds about {most} agents with this signal, and an agent hears of more"
