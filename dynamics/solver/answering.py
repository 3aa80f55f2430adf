"""From a checked query to its figures."""

from dataclasses import replace

from dynamics.engines.bounds import first_error
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.solver import advice
from dynamics.solver.planner import event_step_for, steps_for
from dynamics.solver.steps import run_steps


def answer(query: Query) -> Curves:
    """Run the plan, and return the columns of the agents asked about.

    Raises:
        topo.TooLarge: The query asks for exact values, and they are out of reach.
    """
    if query.model.symmetric:  # then the state makes no difference
        query = replace(query, state=None)
    curves, exact, exact_rounds = run_steps(query, steps_for(query), event_step_for(query))
    if query.exact and not exact:
        raise advice.not_exact(query, exact_rounds, curves.notes)
    if curves.vertices is None:
        curves = curves.columns(query.agents)
    if not query.may_estimate and curves.events is not None:
        curves = replace(curves, events=curves.events.proved)
    return replace(curves, notes=(*curves.notes, *_asymmetry_notes(query)))


def _asymmetry_notes(query: Query) -> list[str]:
    """Say so where only the tie rule makes the errors differ between the states."""
    model = query.model
    if query.state is not None or model.rule == "pooled" or not model.ties_break_symmetry:
        return []
    cause, firsts = f"the tie rule {model.ties.name!r} favours one action", ""
    for alone in map(model.alone, range(len(model.signals))):
        zero, one = first_error(alone, 0), first_error(alone, 1)
        if zero.fraction != one.fraction:
            cause = f"an agent whose signal says nothing plays {model.ties.plays[0]} in round 1"
            firsts = f" Round 1 has the error {zero.text(3)} if S = 0 and {one.text(3)} if S = 1."
    advised = "" if model.rule == "degroot" else " Ask for state 0 or 1 to see each."
    return [
        f"The signal is symmetric, but {cause}, so the tie rule alone can make the errors differ "
        f"between the states.{firsts}{advised}"
    ]
