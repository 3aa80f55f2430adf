"""The one place where engines are chosen, ordered, and given their shares of the budget.

The steps depend on the query alone, so `dynamics.plan` prints the very steps that `solve` runs.
They are yielded one at a time, because a choice can be costly and an early step may answer all.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from dynamics.engines.bounds import BOUNDS, CLOSED_FORM, POOLING, SURE_LEARNING
from dynamics.engines.herds import BOX_HERDS, PUBLIC_HERDS
from dynamics.engines.protocol import Engine, Forecast
from dynamics.engines.whole import RESAMPLING, WHOLE, may_fit
from dynamics.query.query import MAX_FIGURES, Query
from dynamics.solver import advice
from dynamics.solver.pieces import Pieces
from dynamics.solver.steps import Step, WithWorkLeft

OPEN_ROUNDS = 10  # the most that a run plays where its limit is asked for but out of reach

# Work worth spending on the whole graph before any cone is looked at. It buys fractions and the
# three events; a non-atomic signal has no fractions, and on a ball the events mean nothing.
_CHEAP, _CHEAP_NON_ATOMIC, _CHEAP_BALL = 1e8, 1e7, 1e5
_SIDE_SHARE = 0.05  # of the budget, for cones that only tighten a limit or replace an estimate
_HERD_SHARE, _HERD_TOLERANCE = 0.0025, 5e-4  # for herds on boxes, down to this tolerance
_PIECE_SHARE = 0.25  # for small parts of a graph, before its cones
_RANDOM_SHARE = 0.005  # for a first try with random actions
_DIAGRAM_SHARE, _MANY_ROUNDS = 0.04, 32  # for limits, and for rounds past those of light cones
_SHORT_SHARE = 0.002  # for cones that are forecast to end before the round that is estimated
_OPEN_SHARE = 0.02  # for the rounds of a run whose limit is out of reach
_CONE_SHARE, _CONE_WORK = 0.15, 4e8  # for cones that will leave rounds to estimate, and their least
_CONE_ROUNDS = 4  # up to here, they get all of it
_SHARING_AGENTS, _LARGE_SHARE = 2000, 0.25  # on more, cones get all the work and sampling this much
_RESAMPLED_AGENTS = 12  # up to here, resampling serves rounds as well as limits
_EVENT_AGENTS, _EVENT_ROUNDS = 64, 8  # consensus is worth estimating for few agents and many rounds
_PLAY_SHARE = 0.25  # for the rules by which estimated runs are played
_BELIEF_COST = 4  # a run on the whole graph, beside solving it: it also reads off the beliefs
_BATCHED_WORK = 2e8  # past this for each graph, light cones reach a finite round sooner


def steps_for(query: Query) -> Iterator[Step]:
    """Plan `solve`."""
    if query.model.rule == "bayes":
        return _bayesian_plan(query)
    query.scope.require(query.rounds)
    if query.model.rule == "pooled":
        advice.require_served(POOLING, query)
        return iter([Step(POOLING, query)])
    return _rule_of_thumb_steps(query)


def run_steps_for(query: Query, runs: int) -> Iterator[Step]:
    """Plan `play`: the engines to try until one plays far enough, the likely quickest first."""
    first_rounds = max(2, min(OPEN_ROUNDS, MAX_FIGURES // (runs * query.graph.n)))
    opening, asked_rounds = replace(query.share(_OPEN_SHARE), rounds=first_rounds), query.rounds
    if query.model.rule != "bayes":
        yield Step(_simulation(query), query if query.rounds else opening)
        return
    if query.rounds is None and (query.model.levels == math.inf or query.model.tremble):
        query = opening
    if query.model.random:
        exactly = query.share(_CONE_SHARE) if asked_rounds and query.may_estimate else query
        yield from judging_steps_for(exactly if query.rounds else opening)
        if asked_rounds:
            yield Step(_sampling(), query.share(_PLAY_SHARE))
        return
    whole = query.share(1 / _BELIEF_COST)
    cost = WHOLE.forecast(whole)
    if query.rounds is None:
        if cost.complete:
            yield Step(WHOLE, whole)
        yield Step(_cones(), opening)
        return
    if cost.complete and cost.work <= _CHEAP:
        yield Step(WHOLE, whole.allowed(min(_CHEAP, whole.budget.work)))
    if cost.complete and not _cones_fit(query, math.inf):
        yield Step(WHOLE, whole)
    if asked_rounds:
        yield from _cone_steps(query)
        yield Step(_sampling(), query.share(_PLAY_SHARE))
    else:
        yield Step(_cones(), query)


def judging_steps_for(query: Query) -> Iterator[Step]:
    """Plan `score`, and runs with random actions: the engines to try on each view."""
    from dynamics.engines.views import ELIMINATION, ENUMERATION

    # Trembles make every history possible, so listing them ends long before the cones do.
    if not query.model.tremble and not ENUMERATION.obstacle(query):
        yield Step(ENUMERATION, query.share(_SIDE_SHARE))
    yield Step(ELIMINATION, query)


def solves_in_batches(query: Query, work: float, *, events: bool) -> bool:
    """Plan a search: whether its graphs, at `work` each, go to the whole-graph engine in batches.

    Otherwise each goes through `steps_for`.
    """
    if not query.model.finite or not query.standard:
        return False
    return events or query.rounds is None or work <= _BATCHED_WORK


def _bayesian_plan(query: Query) -> Iterator[Step]:
    """Exact values and proved bounds first, and then estimates where those are too wide."""
    if query.method == "sampled":
        if not query.may_estimate:
            raise ValueError('method="sampled" gives estimates, but they were turned off')
        yield Step(CLOSED_FORM, query)
        yield Step(BOUNDS, query)
        yield Step(_estimator(query), query)
        return
    if query.model.random:
        yield from _random_action_steps(query)
    else:
        yield from _round_steps(query) if query.rounds else _limit_steps(query)
    if _may_sample(query):
        shared = query.graph.n <= _SHARING_AGENTS
        yield Step(_estimator(query), query.share(1 - _CONE_SHARE if shared else _LARGE_SHARE))
        if _cones_give_way(query) and not query.model.random:
            yield Step(WithWorkLeft(_cones()), query)
            yield Step(BOUNDS, query)


def event_step_for(query: Query) -> Step | None:
    """Plan the chances of consensus, which cones do not give even where every error is exact."""
    few = query.scope.entire and len(query.agents) == query.graph.n <= _EVENT_AGENTS
    if not (few and (query.rounds or 0) >= _EVENT_ROUNDS and query.model.rule == "bayes"):
        return None
    from dynamics.engines.sampled import SampledRuns

    step = Step(SampledRuns(_cones()), query.share(_PLAY_SHARE))
    return None if query.method != "auto" or step.obstacle() else step


def _round_steps(query: Query) -> Iterator[Step]:
    """For some rounds: the whole graph or light cones, the cheaper first, and then bounds."""
    assert query.rounds
    if query.exact:
        query.scope.require(query.rounds)
    cost = WHOLE.forecast(query)
    yield from _cheap_whole_step(query, cost)
    resampled, as_one = _is_resampled(query), _is_solved_whole(query, cost)
    cones_first = query.method != "whole" and (
        query.rounds <= 2 or ((as_one or resampled) and _cones_fit(query, cost.work))
    )
    if not cones_first:
        yield from _whole_steps(query) if as_one else _piece_step(query.share(_PIECE_SHARE))
    yield from _closed_forms(query)
    if query.method != "whole":
        if query.model.atomic and query.rounds > _MANY_ROUNDS:
            yield Step(_diagrams(), query.share(_DIAGRAM_SHARE))
        if as_one and resampled and not cones_first:
            yield Step(_cones(), query.share(_SHORT_SHARE))
        else:
            yield from _cone_steps(query)
    if as_one and cones_first:
        yield from _whole_steps(query)
    yield from _bound_steps(query)


def _limit_steps(query: Query) -> Iterator[Step]:
    """For the limit: the whole graph or its pieces, diagrams, and then bounds from both sides."""
    needs_exact = query.exact and bool(SURE_LEARNING.obstacle(query))
    if needs_exact:
        query.scope.require(None)
    cost = WHOLE.forecast(query)
    yield from _cheap_whole_step(query, cost)
    herds = not (query.exact or query.model.atomic or BOX_HERDS.obstacle(query))
    as_one = query.scope.strongly_connected or query.method == "whole"
    as_one = as_one and _is_solved_whole(query, cost, herds=herds)
    if needs_exact and not (as_one or _one_sees_all(query)) and advice.limit_is_large(query):
        if query.method == "whole" or _diagrams().obstacle(query):
            raise advice.not_exact(query, 0)
        yield Step(_diagrams(), query.share(_DIAGRAM_SHARE))
        return
    yield from _whole_steps(query) if as_one else _piece_step(query)
    yield from _closed_forms(query)
    if query.method != "whole" and query.model.atomic:
        yield Step(_diagrams(), query.share(_DIAGRAM_SHARE))
    if query.method != "whole" and not needs_exact:
        yield Step(_cones(), query.share(_SIDE_SHARE))
    yield from _bound_steps(query)


def _bound_steps(query: Query) -> Iterator[Step]:
    if not query.exact:
        yield Step(PUBLIC_HERDS, query)
    yield Step(BOUNDS, query)


def _closed_forms(query: Query) -> Iterator[Step]:
    yield Step(CLOSED_FORM, query)
    yield Step(SURE_LEARNING, query)
    if _one_sees_all(query):  # the bounds then meet, which spares the cones
        yield Step(BOUNDS, query)


def _cheap_whole_step(query: Query, cost: Forecast) -> Iterator[Step]:
    cheap = _CHEAP if query.model.atomic else _CHEAP_NON_ATOMIC
    cheap = cheap if query.scope.entire else _CHEAP_BALL
    if query.method == "auto" and _whole_serves(query) and cost.complete and cost.work <= cheap:
        yield Step(WHOLE, query.allowed(min(2 * cheap, query.budget.work)))


def _piece_step(query: Query) -> Iterator[Step]:
    if _whole_serves(query) and _may_have_pieces(query):
        yield Step(Pieces(_whole_steps), query)


def _whole_serves(query: Query) -> bool:
    """Whether the scope, solved whole, would answer the query."""
    long_enough = (query.scope.horizon or math.inf) >= (query.rounds or math.inf)
    return long_enough and query.method != "cone"


def _is_resampled(query: Query) -> bool:
    served = _whole_serves(query) and not Step(RESAMPLING, query).obstacle()
    return served and not _may_sample(query)


def _is_solved_whole(query: Query, cost: Forecast, *, herds: bool = False) -> bool:
    """Whether the whole graph may give exact values, or else an estimate or herds."""
    if not _whole_serves(query):
        return False
    if cost.complete or ((query.exact or query.model.levels < math.inf) and may_fit(query)):
        return True
    return query.scope.strongly_connected and (herds or _is_resampled(query))


def _random_action_steps(query: Query) -> Iterator[Step]:
    """Bayesian agents with coins or trembles: every history of a small graph, then dense cones."""
    from dynamics.engines.views import ELIMINATION, ENUMERATION

    if query.exact:
        query.scope.require(query.rounds)
    # Once a coin is tossed the histories multiply for ever, so a limit gets little work.
    in_earnest = query.rounds is not None and not query.may_estimate
    listing = query.share(1 if query.rounds and query.method == "whole" else _RANDOM_SHARE)
    if query.method != "cone" and query.scope.horizon is None:
        if ENUMERATION.forecast(replace(listing, rounds=min(query.rounds or 3, 3))).complete:
            yield Step(ENUMERATION, listing)
        elif _may_have_pieces(query):
            yield Step(Pieces(lambda piece: [Step(ENUMERATION, piece)]), listing)
    yield Step(CLOSED_FORM, query)
    if query.method != "whole":
        share = 1 if in_earnest else 0.25 if query.rounds else _RANDOM_SHARE
        yield Step(ELIMINATION, query.share(share))
    if query.method == "auto" and in_earnest and ENUMERATION.forecast(query).complete:
        yield Step(ENUMERATION, query)
    yield Step(BOUNDS, query)


def _cone_steps(query: Query) -> Iterator[Step]:
    """Cones get all the work, unless they cannot finish and sampling needs most of it."""
    if _cones_give_way(query):
        yield Step(_cones(), query.allowed(max(_CONE_SHARE * query.budget.work, _CONE_WORK)))
        if not _cones_fit(query, math.inf):
            return
    yield Step(_cones(), query)


def _cones_give_way(query: Query) -> bool:
    late = (query.rounds or 0) > _CONE_ROUNDS and query.graph.n <= _SHARING_AGENTS
    return late and query.budget.work > _CONE_WORK and _may_sample(query)


def _whole_steps(query: Query) -> Iterator[Step]:
    """Solve a small graph exactly as far as that pays, and estimate on from there."""
    if query.exact or query.model.levels < math.inf:
        if may_fit(query):
            yield Step(WHOLE, query)
            if query.rounds is None and not query.exact:  # it may not have reached the limit
                yield herd_step(query)
        return
    # These boxes multiply for ever, so the last exact round is seldom worth its price.
    herds = query.rounds is None and not BOX_HERDS.obstacle(query)  # they play exact rounds too
    share = (
        advice.EXACT_SHARE if query.rounds else 1e-4 if query.may_estimate or herds else _SIDE_SHARE
    )
    yield Step(WHOLE, query.share(share))
    if herds:
        yield herd_step(query)
    if not _may_sample(query):
        yield Step(RESAMPLING, query)


def herd_step(query: Query) -> Step:
    """Plan herds on boxes: brief beside an estimate, and longer the smaller its tolerance is."""
    share = _HERD_SHARE * max(1, _HERD_TOLERANCE / (query.tolerance or 1))
    beside_estimate = query.may_estimate and not query.model.atomic
    return Step(BOX_HERDS, query.share(min(share, _SIDE_SHARE) if beside_estimate else _SIDE_SHARE))


def _rule_of_thumb_steps(query: Query) -> Iterator[Step]:
    """Exact methods where they take a small share of the budget, and otherwise simulation."""
    from dynamics.engines import degroot, majority, simulation

    advice.require_served(_simulation(query), query)
    simulation.check_size(query)
    voting = query.model.rule != "degroot"
    listing: Engine = majority.LISTING if voting else degroot.LISTING
    if voting and listing.obstacle(query):
        listing = majority.CHAIN
    usual = query.share(simulation.USUAL_SHARE)
    allowed = usual if query.may_estimate else query
    if cheap := listing.forecast(usual).complete:
        yield Step(listing, query)
    yield Step(CLOSED_FORM, replace(query, rounds=1))
    if voting:  # rounds that cannot complete the answer are worth little work
        hopeful = majority.TREES.forecast(allowed).complete
        yield Step(majority.TREES, allowed if hopeful else usual.share(0.25))
    if not cheap and listing.forecast(allowed).complete:
        yield Step(listing, query)
    if not voting:
        yield Step(degroot.CONSENSUS, allowed)
    yield Step(_simulation(query), query)


def _simulation(query: Query) -> Engine:
    """The engine that plays a rule of thumb on any graph."""
    from dynamics.engines import degroot, majority

    return degroot.SIMULATION if query.model.rule == "degroot" else majority.SIMULATION


def _cones() -> Engine:
    """Import the light-cone engine only when it is needed, which keeps small questions quick."""
    from dynamics.engines.cone import CONES

    return CONES


def _diagrams() -> Engine:
    from dynamics.engines.diagrams import DIAGRAMS

    return DIAGRAMS


def _may_sample(query: Query) -> bool:
    """Whether signals may be sampled. Resampling is better on small graphs, and for
    limits except on trees.
    """
    if query.model.rule != "bayes" or not query.may_estimate:
        return False
    if query.method != "auto":
        return query.method == "sampled"
    if RESAMPLING.obstacle(query):
        return True
    return query.graph.n > _RESAMPLED_AGENTS and bool(query.rounds or not _cavity().obstacle(query))


def _estimator(query: Query) -> Engine:
    return _sampling() if query.model.atomic or _cavity().obstacle(query) else _cavity()


def _cavity() -> Engine:
    from dynamics.engines.cavity import CAVITY

    return CAVITY


def _sampling() -> Engine:
    from dynamics.engines.sampled import Sampling

    return Sampling(_cones())


def _cones_fit(query: Query, rival: float) -> bool:
    """Whether cones are forecast to answer everything, and for less than the whole graph's work."""
    from dynamics.engines.cone import CONES

    if CONES.obstacle(query):
        return False
    cost = query.remembered(lambda: CONES.forecast(query, quick=True))  # it can take seconds
    # Only for two levels is the forecast of the whole graph more than a floor.
    return cost.complete and (cost.work < rival or query.model.levels > 2)


def _may_have_pieces(query: Query) -> bool:
    """Whether small parts of the graph, solved whole, may give what the cones cannot."""
    wanted = query.rounds is None or query.rounds > 3 or query.method == "whole"
    return wanted and query.scope.entire and not query.scope.strongly_connected


def _one_sees_all(query: Query) -> bool:
    """Whether some agent knows every signal by round 2."""
    graph = query.graph
    return query.standard and query.model.levels == 2 and graph.degrees.max() == graph.n - 1
