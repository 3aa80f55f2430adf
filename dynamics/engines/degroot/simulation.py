"""DeGroot averaging simulated on many runs at once."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.degroot import runs
from dynamics.engines.degroot.beliefs import (
    GUIDE_BITS,
    LANES,
    TRUSTED_NOISE,
    Actions,
    Beliefs,
    act,
    average,
    draw_levels,
)
from dynamics.engines.degroot.listing import leads, tie_note
from dynamics.engines.degroot.stationary import PRIME, SOLVER_NOISE, Stationary, inverses
from dynamics.engines.protocol import Replay
from dynamics.engines.simulation.sampling import Sample, Simulation, Simulator, Spend
from dynamics.engines.simulation.tables import reported_rounds
from dynamics.engines.simulation.words import NONE, STATES, tally, tie_table
from dynamics.model.signals import Finite
from dynamics.numerics.memory import aligned
from dynamics.query.query import Query
from topo.runtime.arrays import Array, Floats, Words

_BLOCK_BELIEFS = 2**16


def simulator(query: Query) -> Simulator:
    """Play `LANES` runs to a word."""
    averaging = _Averaging(query)
    cells = query.graph.n * averaging.words * LANES

    def notes(share: float) -> tuple[str, ...]:
        return (tie_note(f"in {100 * share:.3g}% of the runs"),) if share else ()

    work = averaging.draw_work + reported_rounds(query) * averaging.round_work
    memory = cells * (32 if query.rounds else 56)
    return Simulator(averaging.play, averaging.words, LANES, work, memory, notes)


class _Simulation(Simulation):
    def replay(self, query: Query, signals: Array) -> Replay:
        return runs.replay(query, signals)


SIMULATION = _Simulation(simulator)


class _Averaging:
    def __init__(self, query: Query) -> None:
        graph, finite = query.graph, query.model.atomic
        self.query, self.table = query, tuple(tie_table(query.model.ties))
        self.words = min(max(_BLOCK_BELIEFS // LANES // graph.n, 1), 256)
        self.runs = np.full(self.words, 2**LANES - 1, np.uint64)
        self.everyone, self.inverses = np.arange(graph.n), inverses(graph.degrees + 1)
        lanes = self.words * LANES
        per_lane = (0.008 if graph.n * lanes < 2**18 else 0.03) * (1 + finite)
        self.round_work = 6000 + (len(graph.indices) + 6 * graph.n) * (0.5 + per_lane * lanes)
        self.draw_work = (0.1 if finite else 2) * graph.n * lanes
        if query.model.finite:
            self.levels = _level_tables(query.model.finite)
        self.ends = None if query.rounds else Stationary(graph, query.budget.work / 4)
        if self.ends:
            self.other_inverses = inverses(graph.degrees)

    def play(self, rng: np.random.Generator, spend: Spend) -> Sample:
        query, graph = self.query, self.query.graph
        spend(self.draw_work)
        beliefs, spare = self._allocate(), self._allocate()
        self._draw(rng, beliefs)
        nothing = np.zeros((graph.n, self.words), np.uint64)
        first = actions = self._act(beliefs, nothing, Actions(nothing, nothing, nothing))
        rows = reported_rounds(query) + (query.rounds is None)
        sample = Sample(np.empty((rows, len(query.agents) + 3)), np.empty((rows, self.words)))
        self._record(sample, 0, first)
        if self.ends:
            limit = self._limit(self.ends, beliefs, spare, first, spend)
            self._record(sample, -1, limit)
            sample.restless = int(np.bitwise_count(np.bitwise_or.reduce(limit.tied)).sum())
        for row in range(1, reported_rounds(query)):
            spend(self.round_work)
            average(graph.indptr, graph.indices, self.everyone, 1, self.inverses, beliefs, spare)
            beliefs, spare = spare, beliefs
            actions = self._act(beliefs, first.played, actions)
            self._record(sample, row, actions)
        return sample

    def _allocate(self) -> Beliefs:
        n, lanes = self.query.graph.n, self.words * LANES
        residues = aligned((n, lanes if self.query.model.signal.atomic else 0), np.uint32)
        return Beliefs(aligned((n, lanes), float), residues, np.zeros(n))

    def _draw(self, rng: np.random.Generator, beliefs: Beliefs) -> None:
        signal, n, lanes = self.query.model.signal, self.query.graph.n, self.words * LANES
        if not signal.atomic:
            for state in (0, 1):
                z = signal.log_ratio(signal.sample(state, (n, lanes // 2), rng))
                beliefs.values[:, state::2] = np.tanh(z / 2)
            return
        draw_levels(*self.levels, rng.integers(2**64, dtype=np.uint64), beliefs)

    def _act(self, beliefs: Beliefs, first: Words, previous: Actions) -> Actions:
        actions = Actions(*(np.empty_like(first) for _ in Actions._fields))
        act(beliefs, self.table, first, previous, actions)
        return actions

    def _limit(
        self, ends: Stationary, start: Beliefs, limit: Beliefs, first: Actions, spend: Spend
    ) -> Actions:
        """Fix the closed groups, then sweep over the others until every sign is plain.

        The others start with a noise of 1, of which the part not yet averaged away remains.
        Their residues come right in one sweep, except behind a cycle, where they stay scattered.
        """
        graph = self.query.graph
        limit.values[ends.closed] = means = ends.means(start.values)[ends.group]
        limit.residues[ends.closed] = ends.residues(start.residues)[ends.group]
        limit.noise[ends.closed] = ends.noise[ends.group]
        limit.values[ends.others] = ends.solve(means) if ends.solver else 0
        limit.residues[ends.others] = self.inverses[ends.others, None]
        limit.noise[ends.others] = ends.noise.max() + SOLVER_NOISE if ends.solver else 1
        while True:
            spend(self.round_work)
            average(graph.indptr, graph.indices, ends.others, 0, self.other_inverses, limit, limit)
            actions = self._act(limit, first.played, first)
            if limit.noise.max() < TRUSTED_NOISE or not actions.doubtful.any():
                return actions

    def _record(self, sample: Sample, row: int, actions: Actions) -> None:
        where = self.runs, self.query.agents, np.array([0, self.words])
        (sample.counts[row],), sample.totals[row] = tally(
            actions.played, np.full(self.words, STATES), *where
        )
        if actions.doubtful.any():
            if sample.doubts is None:
                sample.doubts = np.zeros_like(sample.counts)
            (sample.doubts[row],), _ = tally(actions.doubtful, np.full(self.words, NONE), *where)
            sample.doubts[row, -3:] = sample.doubts[row, -2:].sum()


def _level_tables(signal: Finite) -> tuple[Words, NDArray[np.uint32], Floats, NDArray[np.uint32]]:
    """The arguments of `draw_levels` that describe the signal."""
    whole = leads(signal)
    top, weights = max(map(abs, whole)), np.array([signal.weights0, signal.weights1], object)
    ends = np.maximum(weights.cumsum(axis=1) * 2**64 // signal.total - 1, 0).astype(np.uint64)
    starts = np.arange(2**GUIDE_BITS, dtype=np.uint64) << np.uint64(64 - GUIDE_BITS)
    guide = np.array([np.searchsorted(row, starts) for row in ends], np.uint32)
    values = np.array([Fraction(lead, top) for lead in whole], float)
    return ends, guide, values, np.array([lead % PRIME for lead in whole], np.uint32)
