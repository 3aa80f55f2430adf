"""The sampling engine as the planner sees it."""

from contextlib import suppress

import numpy as np

from dynamics.engines.extrapolation import LADDER_RUNS, RUNS, Estimator, Record, figures_of
from dynamics.engines.protocol import Engine, Replay
from dynamics.engines.sampled import setting
from dynamics.engines.sampled.classes import LABELLING_WORK
from dynamics.engines.sampled.game import FIRST_LEARNED, MAX_ROUNDS, Game
from dynamics.engines.sampled.known_views import known_views
from dynamics.engines.sampled.playing import play_round
from dynamics.engines.sampled.populations import LEAST_SHARES, Block
from dynamics.engines.sampled.runs import Run, expected_work, rough_work
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from topo.runtime import generator
from topo.runtime.arrays import Array

_FIRST_SAMPLES, _FEWEST_VECTORS = 256, 16  # in the smallest population: for a class, and in all
_REPLAY_VECTORS = 2**16  # samples for each class, past which a single run gains little

# One variant takes a near tie for an exact one four times as readily as the other. The first tends
# to err low where ties are common, and the second high.
_READINESS = (0.5, 2.0)


class Sampling(Estimator):
    """Estimates from sampled signals. `player` is an exact engine that plays the first rounds."""

    name, max_rounds = "sampled signals", MAX_ROUNDS
    crossings = 1.5  # so that news can cross half of the graph in the last third of the rounds

    def __init__(self, player: Engine) -> None:
        self._player = player

    def sampler(self, query: Query, rounds: int) -> "_Sampler":
        return _Sampler(query, rounds, self._player)

    def rounds_in_reach(self, query: Query, rounds: int) -> int:
        graph, work = query.graph, query.budget.work
        classes = max(graph.n - work * setting.CLASSING_SHARE / LABELLING_WORK, 1)
        vectors = LADDER_RUNS * max(_FIRST_SAMPLES * classes / graph.n, _FEWEST_VECTORS)
        fits = classes * sum(RUNS)
        while rounds >= FIRST_LEARNED and rough_work(query, fits, vectors, rounds) > work:
            rounds -= 1
        return rounds

    def replay(self, query: Query, signals: Array) -> Replay:
        assert query.rounds
        meter, rng, n = Meter(query.budget), generator(query.rng), query.graph.n
        rounds = self.rounds_in_reach(query, min(query.rounds, MAX_ROUNDS))
        game = setting.game_for(query.on(query.graph, range(n)), max(rounds, FIRST_LEARNED)).game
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


class _Sampler:
    uses_all_cores = True

    def __init__(self, query: Query, rounds: int, player: Engine) -> None:
        self._game, self._agents, self._copies = setting.game_for(query, rounds)
        self._game.known_views = known_views(query, self._game, player)
        self._weights = np.array(query.weights, float)
        self.fewest = max(int(_FIRST_SAMPLES / _sharing(self._game)), _FEWEST_VECTORS)
        self.prepared = self._game.work

    def work(self, vectors: int, rounds: int) -> float:
        return expected_work(self._game, vectors, rounds)

    def run(
        self, vectors: int, rounds: int, variant: int, rng: np.random.Generator, meter: Meter
    ) -> Record:
        run = Run(self._game, vectors, _READINESS[variant], rng, meter)
        while run.rounds < rounds:
            run.learn_round()
        run.score()
        chances = run.chances() @ self._weights
        figures = figures_of(chances[:, self._agents], chances[:, -2:])
        shortfalls = np.array([0.0] * (FIRST_LEARNED - 1) + run.shortfalls)
        trials = LEAST_SHARES[0] * run.vectors * self._copies
        return Record(run.vectors, shortfalls, figures, trials, run.held)


def _sharing(game: Game) -> float:
    """Return the mean size of a class in the last round, which has the smallest."""
    last = game.classes[max(game.classes)]
    return sum(len(each.watched) for each in last) / len(last)
