"""The cavity engine as the planner sees it, and its runs."""

import numpy as np

from dynamics.engines.cavity import histories, population
from dynamics.engines.cavity.tree import cones_are_trees, tree_for
from dynamics.engines.extrapolation import Estimator, Record, figures_of
from dynamics.model.first_actions import belief_unit
from dynamics.query.budget import Meter
from dynamics.query.query import Query
from topo.runtime.arrays import Floats

# One variant predicts only the speaker's confidence, and the other all that is tallied. The first
# falls further short, which shows what a shortfall does to the figures.
_PREDICTED = (1, histories.PREDICTED)
_FIRST_SAMPLES, _FEWEST_VECTORS = 8000, 8  # in the smallest population: of arcs, and of vectors
_MOST_BRANCHING = 8  # a ball may have this many vertices for each round

# Steps of work and bytes, as measured: for an arc in a vector, a history and a round.
_SAMPLE, _HISTORY, _HISTORY_PREDICTION, _ROUND = 4.0, 15.0, 8.0, 6e5
_SAMPLE_BYTES, _HISTORY_BYTES = 24, 400
_RARE_SHARE = 0.25  # histories for each sample, in a forecast


class _Cavity(Estimator):
    name, max_rounds = "sampled signals on a tree", 600
    crossings = 8  # on a long path, news needs many rounds for each step

    def obstacle(self, query: Query) -> str | None:
        if query.model.atomic or query.model.tremble:
            return "it needs non-atomic signals, and no trembles"
        if not cones_are_trees(query):
            return "it needs an undirected graph whose cones are trees"
        if not query.scope.entire and query.graph.n > _MOST_BRANCHING * (query.rounds or 0):
            return "most of this ball is its rim, which would be played for nothing"
        return super().obstacle(query)

    def rounds_in_reach(self, query: Query, rounds: int) -> int:
        each = _FEWEST_VECTORS * _SAMPLE * (query.graph.n + len(query.graph.indices))
        return min(rounds, int(query.budget.work / each))

    def sampler(self, query: Query, rounds: int) -> "_Sampler":
        return _Sampler(query, rounds)


CAVITY = _Cavity()


class _Sampler:
    uses_all_cores = False

    def __init__(self, query: Query, rounds: int) -> None:
        self._tree, self._agents = tree_for(query, rounds)
        self._weights, self._copies = np.array(query.weights, float), 1.0
        graph = self._tree.graph
        self._samples = max(len(graph.indices), graph.n)  # in one vector
        if graph.n > query.graph.n:  # of the agent's cone, side by side
            self._copies = float(self._class_sizes()[0]) / query.graph.n
        self.fewest = max(_FIRST_SAMPLES // self._samples, _FEWEST_VECTORS)
        self.prepared = float(rounds * self._samples)

    def work(self, vectors: int, rounds: int) -> float:
        rare = _RARE_SHARE * (_HISTORY + _HISTORY_PREDICTION * sum(_PREDICTED) / 2)
        return rounds * (_ROUND + vectors * self._samples * (_SAMPLE + rare))

    def run(
        self, vectors: int, rounds: int, variant: int, rng: np.random.Generator, meter: Meter
    ) -> Record:
        tree, predicted, unit = self._tree, _PREDICTED[variant], belief_unit(self._tree.model)
        meter.reserve(held := _SAMPLE_BYTES * vectors * self._samples)
        meter.charge(_SAMPLE * vectors * self._samples / population.LEAST_CHANCE / 4)
        drawn = population.draw(tree, vectors, rng)
        samples, prior = len(drawn.weights) * self._samples, np.array(tree.model.weights(), float)
        known, sources = histories.first_histories(tree, drawn, predicted), tree.sources()
        wrong, shortfalls = [population.first_errors(drawn)], [0.0, 0.0]
        for t in range(2, rounds + 1):
            most = min(2 * len(known.news), samples)  # new histories, as a rule
            meter.reserve(held := max(held, _SAMPLE_BYTES * samples + _HISTORY_BYTES * most // 2))
            meter.charge(_SAMPLE * samples)
            played = population.play(tree.arcs, drawn, known.news, prior)
            wrong.append(played.wrong)
            if t < rounds:
                each = _HISTORY + _HISTORY_PREDICTION * predicted
                meter.charge(_ROUND + each * len(played.origins))
                found, shortfall = histories.predictions_for(known, played, next(sources), unit)
                known = histories.next_histories(
                    known, played, found, symmetric=tree.model.symmetric
                )
                shortfalls.append(shortfall)
        trials = self._copies * len(drawn.weights) / drawn.weights.max()
        figures = self._figures(np.array(wrong) @ self._weights / len(drawn.weights))
        return Record(vectors, np.array(shortfalls), figures, trials, held, variant)

    def _class_sizes(self) -> Floats:
        classes = self._tree.agent_classes
        return np.asarray(np.bincount(classes)[classes[self._agents]], float)

    def _figures(self, chances: Floats) -> Floats:
        """An agent has the mean error of its class."""
        classes = self._tree.agent_classes
        sums = [np.bincount(classes, row[:-2])[classes[self._agents]] for row in chances]
        return figures_of(sums / self._class_sizes(), chances[:, -2:])
