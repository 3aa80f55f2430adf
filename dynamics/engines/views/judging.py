"""What a Bayesian would believe and intend on the views of given games, round by round."""

from typing import NamedTuple, Protocol

import numpy as np

from dynamics.engines.views.own_past import own_pasts
from dynamics.query.budget import OutOfBudget
from dynamics.query.query import Query
from topo.runtime.arrays import Array, Flags, Floats

SCORED, IMPOSSIBLE, MISSING, OUT_OF_REACH = range(4)


class Reading(NamedTuple):
    """Y and the threshold of one agent's view of each game. Y is NaN if it cannot happen."""

    y: Floats
    thresholds: Floats


class Reader(Protocol):
    """Whatever can read views. It raises `OutOfBudget` where it cannot."""

    def read(self, u: int, history: Array) -> Reading: ...


class Judgement(NamedTuple):
    """One round, by game and agent. `y` and `intention` are NaN unless the status is `SCORED`.

    Attributes:
        y: What the view adds to the log-odds.
        intention: The chance that the agent intends 1.
        status: Why there is no judgement, if there is none.
    """

    y: Floats
    intention: Floats
    status: Array


class Judge:
    """Follows some games, with the first of its readers that can read each view."""

    def __init__(self, query: Query, readers: list[Reader], coordinates: Floats) -> None:
        """`coordinates` places each game's signals as `Signal.coordinates` does."""
        self._graph, self._model, self._readers = query.graph, query.model, readers
        self._coordinates, self._pasts = coordinates, own_pasts(query.model)
        self._kinds = query.model.signal_numbers(query.graph.n)
        self._thresholds: list[Floats] = []
        self._status = np.full(coordinates.shape, SCORED, np.int8)

    def next_round(self, history: Array, wanted: Flags) -> Judgement:
        """Judge the round after these actions, which are by game, round and agent.

        Only the views that are `wanted` are read, and those lack no action. A view that could not
        be judged leaves the agent's later ones unjudged, for the same reason.
        """
        status = self._status = np.where(wanted, self._status, MISSING).astype(np.int8)
        y, thresholds = np.full(status.shape, np.nan), np.zeros(status.shape)
        for u in np.argsort(self._graph.degrees, kind="stable").tolist():
            games = np.flatnonzero(status[:, u] == SCORED)
            if len(games) and history.shape[1] and not self._model.tremble:
                faced = [earlier[games, u] for earlier in self._thresholds]
                own = self._pasts[self._kinds[u]].masses(faced, list(history[games, :, u].T))
                status[games, u] = np.where(own.any(axis=(1, 2)), SCORED, IMPOSSIBLE)
                games = games[status[games, u] == SCORED]
            if len(games) and (reading := self._read(u, history[games])):
                y[games, u], thresholds[games, u] = reading
                status[games[np.isnan(reading.y)], u] = IMPOSSIBLE
            else:
                status[games, u] = OUT_OF_REACH
        self._thresholds.append(thresholds)
        intention = self._model.ties.intentions(self._coordinates - thresholds, history)
        return Judgement(y, np.where(status == SCORED, intention, np.nan), status)

    def _read(self, u: int, history: Array) -> Reading | None:
        for reader in self._readers:
            try:
                return reader.read(u, history)
            except OutOfBudget:
                continue
        return None
