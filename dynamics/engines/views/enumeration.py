"""Every possible history of a small graph with finite signals, in exact integers."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.views.judging import Reading
from dynamics.engines.views.own_past import FinitePast, denominator
from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.query.budget import Budget, Meter
from topo.runtime.arrays import Array, Floats, Int64s

MOST_AGENTS = 22
HISTORY_WORK, ROUND_WORK = 50, 25_000  # for each agent in each round


def history_bytes(n: int) -> int:
    """The memory that one history takes, with its long integers."""
    return 40 * n + 700


class _Views(NamedTuple):
    """One agent's possible views in one round, in the order of their keys.

    A key holds the number of the view before and, in its low bits, the actions then seen.
    """

    keys: Int64s
    y: Floats
    thresholds: Floats


class Enumeration:
    """Plays a round at a time. Each history has, for each agent, the number of its view.

    Attributes:
        chances: For each round played and each state, every agent's error and then the chances
            that all are right and that all are wrong.
        settled: Whether the last round changed no action in any history. It then tossed no coin
            and showed nobody anything new, so all later rounds repeat it.
    """

    def __init__(self, graph: topo.Graph, model: Model, budget: Budget) -> None:
        self.meter, self._model, self._n = Meter(budget), model, graph.n
        alone = model.each_alone()
        pasts, kinds = list(map(FinitePast, alone)), model.signal_numbers(graph.n).tolist()
        self._pasts = [pasts[kind] for kind in kinds]
        self._signals = [signal for kind in kinds if (signal := alone[kind].finite)]
        self._sees = [sum(1 << v for v in [u, *graph.row(u).tolist()]) for u in range(graph.n)]
        self.chances: list[Array] = []
        self.settled = False
        self._views: list[list[_Views]] = []
        # The histories before round 1: there is one, and it is empty.
        self._view_of = np.zeros((graph.n, 1), np.int64)
        self._keys = self._records = [np.zeros(1, np.int64)] * graph.n
        self._next_records: list[Int64s] = []

    def play_round(self) -> None:
        """Add a round to `chances`, or raise `OutOfBudget` and change nothing."""
        if self.chances:
            self._branch()
        else:
            self.meter.charge(self._n * ROUND_WORK)
        agents = range(self._n)
        own = [self._pasts[u].integers()[self._records[u]] for u in agents]
        masses = math.prod(own[u][self._view_of[u]] for u in agents)
        views, later, errors, unanimous, changes = [], [], [], 1, not self.chances
        for u in agents:
            sums = np.zeros(own[u].shape, object)
            np.add.at(sums, self._view_of[u], masses)
            message = sums // own[u]
            thresholds = _thresholds(self._model, self._signals[u], message)
            logs = np.frompyfunc(math.log, 1, 1)(message).astype(float)
            views.append(_Views(self._keys[u], logs[:, 1] - logs[:, 0], thresholds))
            past = self._pasts[u]
            later.append(np.array([past.extended(self._records[u], thresholds, a) for a in (0, 1)]))
            factors = past.integers()[later[u]]  # by action, view and state
            errors.append([(message[:, s] * factors[1 - s, :, s]).sum() for s in (0, 1)])
            unanimous = unanimous * factors[:, self._view_of[u]]
            previous = self._keys[u] >> u & 1
            changes = changes or factors[1 - previous, np.arange(len(previous)), 0].any()
        step = denominator(self._model)
        scale = math.prod(s.total for s in self._signals) * step ** (self._n * len(self.chances))
        (zeros0, zeros1), (ones0, ones1) = np.sum(unanimous, axis=1)
        events = np.array([[zeros0, ones1], [ones0, zeros1]], object)
        events = events * Fraction(1, scale * step**self._n)
        wrong = np.array(errors, object) * Fraction(1, scale * step)
        self.chances.append(np.vstack([wrong, events]).T)
        self._views.append(views)
        self._next_records, self.settled = later, not changes

    def _branch(self) -> None:
        """Continue each history by every profile of actions that can follow it."""
        n = self._n
        can_play = [(self._pasts[u].integers()[:, 0] > 0)[self._next_records[u]] for u in range(n)]
        splits = sum(can_play[u].all(axis=0)[self._view_of[u]].astype(np.int64) for u in range(n))
        histories = float(np.sum(2.0**splits))
        self.meter.reserve(histories * history_bytes(n))
        self.meter.charge(n * (ROUND_WORK + histories * HISTORY_WORK))
        parents = np.arange(self._view_of.shape[1])
        played = np.zeros(len(parents), np.int64)
        for u in range(n):
            actions, places = np.nonzero(can_play[u][:, self._view_of[u, parents]])
            parents, played = parents[places], played[places] | actions << u
        view_of, self._keys, self._records = np.empty((n, len(parents)), np.int64), [], []
        for u in range(n):
            keys = self._view_of[u, parents] << n | played & self._sees[u]
            keys, view_of[u] = np.unique(keys, return_inverse=True)
            self._keys.append(keys)
            self._records.append(self._next_records[u][keys >> u & 1, keys >> n])
        self._view_of = view_of

    def read(self, u: int, history: Array) -> Reading:
        """Read u's view of each game, from the actions by game, round and agent."""
        while len(self.chances) <= history.shape[1]:
            self.play_round()
        seen = (history.astype(np.int64) & 1) @ (1 << np.arange(self._n)) & self._sees[u]
        numbers, possible = np.zeros(len(history), np.int64), np.ones(len(history), bool)
        for k in range(history.shape[1]):
            known, keys = self._views[k + 1][u].keys, numbers << self._n | seen[:, k]
            numbers = np.minimum(known.searchsorted(keys), len(known) - 1)
            possible &= known[numbers] == keys
        views = self._views[history.shape[1]][u]
        return Reading(np.where(possible, views.y[numbers], np.nan), views.thresholds[numbers])


def _thresholds(model: Model, signal: Finite, message: Array) -> Floats:
    """Each level that intends 0 raises the threshold by one, and a tie by a half."""
    zero, one = model.whole_weights
    thresholds = np.full(len(message), -0.5)
    for weight0, weight1 in zip(signal.weights0, signal.weights1, strict=True):
        lead = one * weight1 * message[:, 1] - zero * weight0 * message[:, 0]
        thresholds += (lead < 0) + (lead == 0) / 2
    return thresholds
