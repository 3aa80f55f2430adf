"""Bayesian agents: the whole-graph engine where it is cheap, light cones elsewhere, then bounds."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics import bounds
from dynamics.curves import Curves
from dynamics.engines import whole
from dynamics.scope import Scope
from dynamics.signals import Finite
from dynamics.solver.ledger import Ledger
from dynamics.solver.pieces import (
    Piece,
    forecast,
    is_complete,
    most_agents,
    solve_pieces,
    solve_whole,
)
from dynamics.solver.request import Request

FIRST_ROUNDS = 10  # how many rounds are tried where the limit can only be bounded

_SIDE_SHARE = 0.05  # of the budget, for cones that only tighten a limit or replace an estimate
_CONE_ROUNDS = 64  # no cone that still grows is solved this far
_CHEAP = 1e8  # work worth spending on fractions and on the chances that all are right or wrong
_CHEAP_NON_ATOMIC = 1e7  # the same where there are no fractions, and boxes multiply fast
_CHEAP_BALL = 1e5  # the same for a ball, where those chances mean nothing


def bayesian(scope: Scope, request: Request) -> Curves:
    """Give every agent of the scope its error at every round asked for, or in the limit."""
    graph, rounds = scope.graph, request.rounds
    if request.exact and not (rounds is None and _learns_surely(scope, request)):
        scope.require(rounds)
    reach, curves = None, _try_whole(scope, request)
    if curves is not None:
        if is_complete(curves, rounds):
            return replace(curves, errors=curves.errors[:, scope.agents])
        pieces = [Piece(np.arange(graph.n), curves)]
    elif _wants_pieces(scope, request):
        reach = bounds.reach_sizes(graph, scope.component, scope.agents)
        if request.exact and rounds is None and not _someone_sees_all(scope, request):
            _refuse_large_limit(reach[~scope.done_by_round_two[scope.agents]], request)
        share = request.share(0.25 if rounds else 1)  # leave most to the cones, if they can help
        pieces = solve_pieces(scope, reach, replace(request, budget=share))
    else:
        pieces = []

    ledger = Ledger(scope, request, _rows(scope, request, pieces))
    for piece in pieces:
        ledger.record(piece)
    if _learns_surely(scope, request):
        ledger.record_sure_learning()
    if _someone_sees_all(scope, request):  # the bounds then meet, which spares the cones
        ledger.bound(reach)
    if request.exact and (rounds is None or request.method == "whole"):
        _require_exact(ledger, pieces, request)
    if request.method != "whole":
        _add_cones(ledger, scope, request)
    ledger.bound(reach)
    return ledger.curves()


def _try_whole(scope: Scope, request: Request) -> Curves | None:
    """Solve the scope whole, if that is asked for, cheap, or cheaper than its cones."""
    graph, signal, rounds = scope.graph, request.signal, request.rounds
    if request.method == "cone" or (scope.horizon or math.inf) < (rounds or math.inf):
        return None
    if (work := forecast(graph, request)) == math.inf:
        return None
    if request.method == "auto":
        cheap = (_CHEAP if signal.atomic else _CHEAP_NON_ATOMIC) if scope.entire else _CHEAP_BALL
        if work <= cheap:
            work = min(2 * cheap, request.budget.work)
            curves = whole.run(
                graph, signal, request.ties, rounds, replace(request.budget, work=work)
            )
            if is_complete(curves, rounds):
                return curves
        if _cones_are_cheaper(scope, request, work) if rounds else not scope.strongly_connected:
            return None
    return solve_whole(graph, request)


def _wants_pieces(scope: Scope, request: Request) -> bool:
    """Whether small parts of the graph, solved whole, may give what the cones cannot."""
    if not scope.entire or request.method == "cone":
        return False
    if request.rounds is None or request.method == "whole":
        return True
    small = scope.graph.n <= whole.MAX_ESTIMATED_AGENTS
    return request.rounds > 3 and not (small and _cones_are_cheaper(scope, request, math.inf))


def _cones_are_cheaper(scope: Scope, request: Request, work: float) -> bool:
    assert request.rounds
    if not 2 < request.rounds <= _CONE_ROUNDS:
        return request.rounds <= 2
    from dynamics.engines import cone

    plan = cone.plan(scope.graph, scope.agents, request.signal, request.rounds, request.budget)
    # Only for two levels is the forecast of the whole graph more than a floor.
    return plan.complete and (plan.work < work or not _has_two_levels(request))


def _someone_sees_all(scope: Scope, request: Request) -> bool:
    """Whether some agent knows every signal by round 2."""
    return _has_two_levels(request) and scope.graph.degrees.max() == scope.graph.n - 1


def _has_two_levels(request: Request) -> bool:
    return isinstance(request.signal, Finite) and len(request.signal.z) == 2


def _learns_surely(scope: Scope, request: Request) -> bool:
    """Theorem 3.41, and its extension to bounded L in Section 3.7."""
    return scope.endless and not request.signal.atomic and request.rounds is None


def _rows(scope: Scope, request: Request, pieces: list[Piece]) -> int:
    if request.rounds:
        return request.rounds
    played = max((len(piece.curves.errors) for piece in pieces), default=0)
    solved = np.isin(scope.agents, [u for piece in pieces for u in piece.vertices]).all()
    wanted = played if solved else max(played, min(FIRST_ROUNDS, scope.horizon or FIRST_ROUNDS))
    return max(3, min(wanted, 3_000_000 // scope.graph.n))


def _add_cones(ledger: Ledger, scope: Scope, request: Request) -> None:
    rounds = min(ledger.rows, scope.horizon or ledger.rows)
    agents = ledger.open_agents(rounds)
    if not len(agents):
        return
    from dynamics.engines import cone

    exact = request.exact and request.rounds is not None
    in_earnest = request.rounds is not None and not ledger.has_estimates(agents)
    ledger.record_cones(
        cone.errors(
            scope.graph,
            agents,
            request.signal,
            request.ties,
            rounds if exact else min(rounds, _CONE_ROUNDS),
            request.budget if in_earnest else request.share(_SIDE_SHARE),
            cache=request.cache,
            exact=exact,
        )
    )


def _refuse_large_limit(reach: NDArray[np.int64], request: Request) -> None:
    if not len(reach):
        return
    if not request.signal.atomic:
        raise topo.TooLarge(
            "no finite computation gives the exact limit of a non-atomic signal; "
            "ask for a number of rounds, or without exact for an estimate or bounds"
        )
    most = most_agents(request)
    if (reach < 0).any() or reach.max() > most:
        raise topo.TooLarge(
            f"the exact limit fits the budget for about {most} agents with this signal, and here "
            "an agent hears of more; ask for a number of rounds, or without exact for bounds"
        )


def _require_exact(ledger: Ledger, pieces: list[Piece], request: Request) -> None:
    if not ledger.is_exact():
        last = min(
            (len(p.curves.errors) for p in pieces if not is_complete(p.curves, request.rounds)),
            default=2,
        )
        asked = f"round {request.rounds}" if request.rounds else "the limit"
        raise topo.TooLarge(
            f"{asked} does not fit the budget; the last round known to fit is {max(last, 2)}"
        )
