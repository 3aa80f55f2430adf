"""The sampling engine as the planner sees it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from dynamics.engines.protocol import Cost, Engine, Replay
from dynamics.engines.sampled import setting
from dynamics.engines.sampled.classes import LABELLING_WORK
from dynamics.engines.sampled.figures import AGENTS, EVENTS, MEAN, Figures
from dynamics.engines.sampled.game import FIRST_LEARNED, MAX_ROUNDS, Game
from dynamics.engines.sampled.goals import Goal
from dynamics.engines.sampled.known_views import known_views
from dynamics.engines.sampled.ladder import RUNS, STEP, Ladder
from dynamics.engines.sampled.playing import play_round
from dynamics.engines.sampled.populations import Block
from dynamics.engines.sampled.runs import Run, expected_work, rough_work
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from topo.runtime import generator
from topo.runtime.arrays import Array

METHOD = "sampled signals"
MAX_LIMIT_AGENTS = 2000

_FIRST_SAMPLES, _FEWEST_VECTORS = 256, 16  # in the smallest population: for a class, and in all
_LADDER_RUNS = sum(runs * STEP**k for k, runs in enumerate(RUNS))  # in units of the smallest
_LIMIT_ROUNDS = 12  # the fewest from which a limit is estimated
_REPLAY_VECTORS = 2**16  # samples for each class, past which a single run gains little


class Sampling(Engine):
    """Estimates from sampled signals. `player` is an exact engine that plays the first rounds."""

    name, gives = METHOD, "estimated"

    def __init__(self, player: Engine) -> None:
        self._player = player

    def obstacle(self, query: Query) -> str | None:
        if query.rounds:
            return None
        if not query.scope.entire:
            return "it cannot vouch for the limit on an infinite graph; ask for a number of rounds"
        if query.model.tremble:
            return "with trembles, learning may never end; ask for a number of rounds"
        if query.graph.n > MAX_LIMIT_AGENTS:
            return f"it gives limits for at most {MAX_LIMIT_AGENTS:,} agents; ask for some rounds"
        return None

    def forecast(self, query: Query) -> Cost:
        return Cost(query.budget.work)

    def run(self, query: Query, known: Curves) -> Curves:
        goal = Goal(query, known)
        return _estimate(query, known, goal, self._player) if goal.means.any() else Curves.nothing()

    def replay(self, query: Query, signals: Array) -> Replay:
        assert query.rounds
        meter, rng, n = Meter(query.budget), generator(query.rng), query.graph.n
        rounds = _rounds_in_reach(query, min(query.rounds, MAX_ROUNDS))
        game, _ = setting.game_for(query.on(query.graph, range(n)), max(rounds, FIRST_LEARNED))
        size = int(_REPLAY_VECTORS / _sharing(game))
        while size > 1 and 2 * expected_work(game, size, rounds) > meter.left:
            size //= 2
        game.known_views, learned = known_views(query, game, self._player), []
        with suppress(OutOfBudget):
            run = Run(game, size, 1.0, rng, meter)
            learned = run.learned
            while run.rounds < rounds and size * _sharing(game) >= _FIRST_SAMPLES:
                run.learn_round()
        block, ys = Block.empty(n, len(signals)), []
        block.z[:] = (query.model.first_log_odds(signals) - query.model.log_odds).T
        for t in range(1, min(FIRST_LEARNED + len(learned), query.rounds + 1)):
            play_round(game, learned, t, block, int(rng.integers(2**62)))
            ys.append(block.y.T.copy())
        actions = block.actions.T[:, None] >> np.arange(len(ys))[:, None] & 1
        return Replay(actions.astype(np.int8), np.stack(ys, axis=1))


def _estimate(query: Query, known: Curves, goal: Goal, player: Engine) -> Curves:
    if query.rounds:
        least, most = FIRST_LEARNED, min(len(known.errors), MAX_ROUNDS)
    else:  # the last third of the rounds must let news cross half of the graph
        least, most = max(_LIMIT_ROUNDS, 3 * setting.diameter(query.graph) // 2), MAX_ROUNDS
    meter, too_long = Meter(query.budget), "the rounds that it would have to play do not fit"
    if query.rounds:
        least = max(least, int(goal.means.argmax()) + 1)
    if (most := _rounds_in_reach(query, most)) < least:
        return _declined(too_long, meter)
    game, agents = setting.game_for(query, most)
    meter.spent += game.work
    first = max(int(_FIRST_SAMPLES / _sharing(game)), _FEWEST_VECTORS)
    while most >= least and _ladder_work(game, first, most) > meter.left:
        most -= 1
    if most < least:
        return _declined(too_long, meter)
    game.known_views = known_views(query, game, player)
    ladder = Ladder(query, game, agents, most if query.rounds else least, meter)
    ladder.climb(first, goal)
    if ladder.figures is None:
        return _declined("its smallest runs do not fit the budget", meter)
    notes = _notes(query, ladder.figures, goal, ladder.vectors)
    return replace(_curves(query, ladder.figures), notes=notes, work=meter.spent)


def _rounds_in_reach(query: Query, rounds: int) -> int:
    """Return the most rounds that may fit, before any work goes into classing the agents."""
    graph, work = query.graph, query.budget.work
    classes = max(graph.n - work * setting.CLASSING_SHARE / LABELLING_WORK, 1)
    vectors = _LADDER_RUNS * max(_FIRST_SAMPLES * classes / graph.n, _FEWEST_VECTORS)
    while (
        rounds >= FIRST_LEARNED and rough_work(query, classes * sum(RUNS), vectors, rounds) > work
    ):
        rounds -= 1
    return rounds


def _sharing(game: Game) -> float:
    """Return the mean size of a class in the last round, which has the smallest."""
    last = game.classes[max(game.classes)]
    return sum(len(each.watched) for each in last) / len(last)


def _ladder_work(game: Game, first: int, rounds: int) -> float:
    each = (runs * expected_work(game, first * STEP**k, rounds) for k, runs in enumerate(RUNS))
    return sum(each)


def _declined(reason: str, meter: Meter) -> Curves:
    return Curves.nothing(f"No estimate was made by {METHOD}: {reason}.", work=meter.spent)


def _curves(query: Query, figures: Figures) -> Curves:
    table, entire = figures.probabilities(), query.scope.entire
    rounds = table[: query.rounds or -1]
    curves = Curves(
        rounds[:, AGENTS],
        rounds[:, EVENTS] if entire else None,
        vertices=query.agents,
        means=rounds[:, MEAN],
        method=METHOD,
    )
    if query.rounds:
        return curves
    limit = table[-1]
    return replace(
        curves, limit_errors=limit[AGENTS], limit_events=limit[EVENTS], limit_mean=limit.at(MEAN)
    )


def _notes(query: Query, figures: Figures, goal: Goal, vectors: int) -> tuple[str, ...]:
    """Say which figures are missing or wider than was asked, and why."""
    vouched, notes = figures.vouched[:, MEAN], []
    basis = f"With {vectors:,} signal vectors a round"
    if query.rounds is None and not vouched[-1] and vouched[-2]:
        notes.append(
            f"No limit was estimated: the errors were still falling in round {len(vouched) - 1}."
        )
    elif not vouched[-1]:
        last = np.flatnonzero(np.append(True, vouched))[-1]
        notes.append(
            f"{basis}, no bar could be vouched for from round {last + 1} on: too few "
            "errors or too few repeated views were sampled. A larger budget may give one."
        )
    elif goal.excess(figures) > 1:
        notes.append(
            f"{basis}, some bars are wider than the tolerance. A larger budget narrows them."
        )
    if len(vouched) < min(query.rounds or 0, query.scope.horizon or MAX_ROUNDS + 1):
        why = (
            "the most that are sampled" if len(vouched) == MAX_ROUNDS else "all that fit the budget"
        )
        notes.append(f"Estimates end after {len(vouched)} rounds, which are {why}.")
    return tuple(notes)
