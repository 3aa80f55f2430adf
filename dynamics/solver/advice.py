"""Refusals that say what would work instead."""

import math
from dataclasses import replace

import topo
from dynamics.engines import whole
from dynamics.engines.protocol import Engine
from dynamics.query.query import Query

EXACT_SHARE = 0.1  # of the budget, for the rounds of a whole graph whose boxes multiply for ever


def limit_is_large(query: Query) -> bool:
    """Whether some agent hears of more others than can be solved whole, for an exact limit."""
    scope = query.scope
    reach = scope.reach[~query.done_by_round_two[scope.agents]]
    return bool(len(reach)) and bool(
        query.model.levels == math.inf
        or (reach < 0).any()
        or reach.max() > whole.most_agents(query)
    )


def require_served(engine: Engine, query: Query) -> None:
    """Refuse a query that the last resort of its rule cannot serve."""
    if reason := engine.obstacle(query):
        raise ValueError(f"the rule {query.model.rule!r} cannot be solved here: {reason}")


def not_exact(query: Query, exact_rounds: int, notes: tuple[str, ...] = ()) -> topo.TooLarge:
    """Say why the exact answer is out of reach, given how many rounds were found exactly."""
    asked = f"round {query.rounds}" if query.rounds else "the limit"
    if query.model.rule != "bayes":
        asked = f"under the rule {query.model.rule}, {asked}"
    fewer = f"With rounds={exact_rounds} it can; without" if exact_rounds else "Without"
    if not exact_rounds and not query.rounds:
        fewer = "Ask for the first few rounds; without"
    # An engine that stops for any cause but the budget says so in a note.
    cause = notes[0][0].lower() + notes[0][1:-1] if notes and query.rounds else _cause(query)
    return topo.TooLarge(
        f"{asked} cannot be solved exactly here: {cause}. "
        f"{fewer} exact=True it is bounded or estimated"
    )


def missing_events(query: Query, held: int) -> str:
    """Say how to get the three events, given for how many rounds a solution has them."""
    if not query.scope.entire:
        return "only the agents' balls were; on a finite graph, solve without `agents`"
    # With a non-atomic signal, the planner gives exact rounds only a share of the budget.
    sure = whole.sure_agents(query if query.model.levels < math.inf else query.share(EXACT_SHARE))
    if query.method != "whole" and query.model.rule == "bayes" and query.graph.n <= sure:
        return "it was not: solve with method='whole'"
    if held:
        return f"the budget reached round {held}: ask for that round or an earlier one"
    if sure < 2 or query.model.rule != "bayes":
        return "it does not fit the budget: ask for fewer rounds, on fewer agents"
    cause = f"it does not fit the budget, which holds {sure} agents for sure"
    untried = query.rounds and query.may_estimate and query.method != "sampled"
    return f"{cause}; method='sampled' may estimate it" if untried else cause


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
    if model.random:
        return "with coins or trembles, no round was proved to be the last that matters"
    if model.levels == math.inf:
        return "no finite computation gives the limit of a non-atomic signal"
    if (sure := whole.sure_agents(replace(query, rounds=None))) < 2:
        return "it does not fit the budget"
    return f"it does not fit the budget, which holds {sure} agents for sure with this signal"
