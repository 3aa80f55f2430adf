"""The choice between listing every profile, passing messages on trees, and simulating."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.budget import Budget
from dynamics.curves import Curves
from dynamics.probability import Probabilities
from dynamics.rules import averaging, consensus, degroot, majority, trees
from dynamics.rules.problem import USUAL_SHARE, Problem, first_error
from dynamics.rules.sampling import simulate
from dynamics.signals import Finite, Signal
from topo.runtime import Seed

NAMES = ("majority", "degroot")


def run(
    rule: str,
    graph: topo.Graph,
    agents: NDArray[np.intp],
    signal: Signal,
    ties: int,
    rounds: int | None,
    budget: Budget,
    *,
    exact: bool,
    tolerance: float | None,
    rng: Seed,
) -> Curves:
    """Return the errors of these agents when everybody follows a rule of thumb.

    Both rules start from the action that the private signal suggests. Under `"majority"` an agent
    then plays what most of those it observes played last, not counting itself; where that never
    settles, the limit is the long-run average. Under `"degroot"` it averages its own belief with
    theirs and plays 1 above 1/2; the limit is the action on the limiting belief.

    The answer is exact where that takes a small share of the budget, and is otherwise simulated,
    with bars as narrow as `tolerance` if the budget allows.

    Raises:
        topo.TooLarge: If `exact` is set and no exact method fits, or if not even a simulation does.
    """
    if rule not in NAMES:
        raise ValueError(f"unknown rule {rule!r}: choose from {', '.join(NAMES)}")
    problem = Problem(graph, np.array(agents, np.intp), signal, ties, rounds, budget)
    usual, voting = budget.work * USUAL_SHARE, rule == "majority"
    allowed = budget.work if exact else usual
    listing = (majority if voting else degroot).listing_work(problem)
    if listing <= usual:
        return _listed(problem, voting)
    known = Probabilities.of([first_error(signal)])[np.zeros((1, len(agents)), np.intp)]
    if voting:
        # Rounds that cannot complete the answer are worth little work.
        hopeful = rounds is not None and trees.least_work(problem) <= allowed
        later = trees.exact_rounds(problem, allowed if hopeful else usual / 4)
        known = Probabilities.concatenate([known, Probabilities.exact(later)])
    if len(known) == rounds:
        method = "messages on tree-shaped cones" if rounds > 2 else "closed form"
        return Curves(known, method=method)
    if listing <= allowed:
        return _listed(problem, voting)
    limit = None if voting or rounds else consensus.limit(problem, allowed)
    if exact and not limit:
        raise topo.TooLarge(_refusal(problem, rule, listing, len(known)))
    curves = Curves(known)
    if not exact:
        simulated = dataclasses.replace(problem, rounds=problem.rows) if limit else problem
        simulator = (majority if voting else averaging).simulator(simulated)
        curves = _with_known(simulate(simulated, simulator, tolerance, rng), known)
    return _with_limit(curves, *limit) if limit else curves


def _listed(problem: Problem, voting: bool) -> Curves:
    if not voting and isinstance(problem.signal, Finite):
        return degroot.list_profiles(problem, problem.signal)
    return majority.list_profiles(problem)


def _with_known(curves: Curves, known: Probabilities) -> Curves:
    """Put the exact first rounds in the place of their estimates."""
    curves.errors[: len(known)] = known
    if curves.means is not None:
        later = (known[row].mean() for row in range(1, len(known)))
        curves.means[: len(known)] = Probabilities.of([known.at(0, 0), *later])
    return dataclasses.replace(curves, method=f"exact to round {len(known)}, then {curves.method}")


def _with_limit(curves: Curves, row: Probabilities, notes: tuple[str, ...]) -> Curves:
    return dataclasses.replace(
        curves,
        limit_errors=row[:-3],
        limit_events=row[-3:],
        method="; ".join(filter(None, [curves.method, "the limit from the stationary weights"])),
        notes=notes + curves.notes,
    )


def _refusal(problem: Problem, rule: str, listing: float, rounds: int) -> str:
    if rule == "degroot" and not isinstance(problem.signal, Finite):
        cause = "a continuous signal has no list of profiles"
    elif math.isfinite(listing):
        cause = f"listing the profiles needs {listing / problem.budget.work:.2g} times the budget"
    else:
        cause = f"the profiles of {problem.graph.n:,} agents are too many to list"
    return (
        f"the {rule} rule cannot be solved exactly here: {cause}. "
        f"With rounds={rounds} it can; without exact=True it is simulated"
    )
