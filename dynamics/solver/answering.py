"""From a checked query to its figures."""

from dataclasses import replace

from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.solver import advice
from dynamics.solver.planner import steps_for
from dynamics.solver.steps import run_steps


def answer(query: Query) -> Curves:
    """Run the plan, and return the columns of the agents asked about.

    Raises:
        topo.TooLarge: The query asks for exact values, and they are out of reach.
    """
    curves, exact, exact_rounds = run_steps(query, steps_for(query))
    if query.exact and not exact:
        raise advice.not_exact(query, exact_rounds)
    if curves.vertices is not query.agents:
        curves = curves.columns(query.agents)
    if not query.may_estimate and curves.events is not None:
        curves = replace(curves, events=curves.events.proved)
    return curves
