"""DeGroot averaging simulated on many runs at once.

Each belief less 1/2 is a float with a bound on its rounding error and, for a finite signal, its
exact residue modulo a prime. A tie is a float within that bound of 0 whose residue is 0. Within the
bound but with another residue, the action is in doubt, and the bars widen to cover both.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.rules.degroot import leads, tie_note
from dynamics.rules.memory import AHEAD, aligned, prefetch
from dynamics.rules.problem import Problem
from dynamics.rules.sampling import Sample, Simulator, Spend
from dynamics.rules.stationary import PRIME, SOLVER_NOISE, Stationary, inverses
from dynamics.rules.words import ALL, NONE, STATES, Words, tally, tie_table, tie_word
from dynamics.signals import Finite
from dynamics.signals.base import Floats
from topo.runtime import kernel

_LANES = 16  # runs to a word: with more, a block of a million agents would take gigabytes
_BLOCK_BELIEFS = 2**16
_TRUSTED_NOISE = 1e-6
_MODULUS, _MODULUS_BITS = np.uint64(PRIME), np.uint64(31)


class Beliefs(NamedTuple):
    """Beliefs less 1/2 by vertex and run. For a continuous signal, `residues` has no columns."""

    values: Floats
    residues: NDArray[np.uint32]
    noise: Floats


class Actions(NamedTuple):
    """Words of actions by vertex, with those that are in doubt and those that were ties."""

    played: Words
    doubtful: Words
    tied: Words


def simulator(problem: Problem) -> Simulator:
    """Play `_LANES` runs to a word."""
    averaging = _Averaging(problem)
    cells = problem.graph.n * averaging.words * _LANES

    def notes(share: float) -> tuple[str, ...]:
        return (tie_note(f"in {100 * share:.3g}% of the runs"),) if share else ()

    work = averaging.draw_work + problem.rows * averaging.round_work
    memory = cells * (32 if problem.rounds else 56)
    return Simulator(averaging.play, averaging.words, _LANES, work, memory, notes)


class _Averaging:
    def __init__(self, problem: Problem) -> None:
        graph, finite = problem.graph, isinstance(problem.signal, Finite)
        self.problem, self.table = problem, tuple(tie_table(problem.ties))
        self.words = min(max(_BLOCK_BELIEFS // _LANES // graph.n, 1), 256)
        self.runs = np.full(self.words, 2**_LANES - 1, np.uint64)
        self.everyone, self.inverses = np.arange(graph.n), inverses(graph.degrees + 1)
        lanes = self.words * _LANES
        per_lane = (0.015 if graph.n * lanes < 2**18 else 0.04) * (1 + finite)
        self.round_work = 6000 + (len(graph.indices) + 6 * graph.n) * (0.5 + per_lane * lanes)
        self.draw_work = (0.5 if finite else 3) * graph.n * lanes
        self.ends = None if problem.rounds else Stationary(graph, problem.budget.work / 4)
        if self.ends:
            self.other_inverses = inverses(graph.degrees)

    def play(self, rng: np.random.Generator, spend: Spend) -> Sample:
        problem, graph = self.problem, self.problem.graph
        spend(self.draw_work)
        beliefs, spare = self._allocate(), self._allocate()
        self._draw(rng, beliefs)
        nothing = np.zeros((graph.n, self.words), np.uint64)
        first = actions = self._act(beliefs, nothing, Actions(nothing, nothing, nothing))
        rows = problem.rows + (problem.rounds is None)
        sample = Sample(np.empty((rows, len(problem.agents) + 3)), np.empty((rows, self.words)))
        self._record(sample, 0, first)
        if self.ends:
            limit = self._limit(self.ends, beliefs, spare, first, spend)
            self._record(sample, -1, limit)
            sample.restless = int(np.bitwise_count(np.bitwise_or.reduce(limit.tied)).sum())
        for row in range(1, problem.rows):
            spend(self.round_work)
            _average(graph.indptr, graph.indices, self.everyone, 1, self.inverses, beliefs, spare)
            beliefs, spare = spare, beliefs
            actions = self._act(beliefs, first.played, actions)
            self._record(sample, row, actions)
        return sample

    def _allocate(self) -> Beliefs:
        n, lanes = self.problem.graph.n, self.words * _LANES
        residues = aligned((n, lanes if self.problem.signal.atomic else 0), np.uint32)
        return Beliefs(aligned((n, lanes), float), residues, np.zeros(n))

    def _draw(self, rng: np.random.Generator, beliefs: Beliefs) -> None:
        signal, n, lanes = self.problem.signal, self.problem.graph.n, self.words * _LANES
        if not isinstance(signal, Finite):
            for state in (0, 1):
                z = signal.log_ratio(signal.sample(state, (n, lanes // 2), rng))
                beliefs.values[:, state::2] = np.tanh(z / 2)
            return
        whole = leads(signal)
        top = max(map(abs, whole))
        weights = np.array([signal.weights0, signal.weights1], object)
        cuts = (weights.cumsum(axis=1) / signal.total).astype(float)
        rng.random(out=beliefs.values)
        values = np.array([Fraction(lead, top) for lead in whole], float)
        _draw_levels(cuts, values, np.array([lead % PRIME for lead in whole], np.uint32), beliefs)

    def _act(self, beliefs: Beliefs, first: Words, previous: Actions) -> Actions:
        actions = Actions(*(np.zeros(first.shape, np.uint64) for _ in Actions._fields))
        _act(beliefs, self.table, first, previous, actions)
        return actions

    def _limit(
        self, ends: Stationary, start: Beliefs, limit: Beliefs, first: Actions, spend: Spend
    ) -> Actions:
        """Fix the closed groups, then sweep over the others until every sign is plain.

        The others start with a noise of 1, of which the part not yet averaged away remains.
        Their residues come right in one sweep, except behind a cycle, where they stay scattered.
        """
        graph = self.problem.graph
        limit.values[ends.closed] = means = ends.means(start.values)[ends.group]
        limit.residues[ends.closed] = ends.residues(start.residues)[ends.group]
        limit.noise[ends.closed] = ends.noise[ends.group]
        limit.values[ends.others] = ends.solve(means) if ends.solver else 0
        limit.residues[ends.others] = self.inverses[ends.others, None]
        limit.noise[ends.others] = ends.noise.max() + SOLVER_NOISE if ends.solver else 1
        while True:
            spend(self.round_work)
            _average(graph.indptr, graph.indices, ends.others, 0, self.other_inverses, limit, limit)
            actions = self._act(limit, first.played, first)
            if limit.noise.max() < _TRUSTED_NOISE or not actions.doubtful.any():
                return actions

    def _record(self, sample: Sample, row: int, actions: Actions) -> None:
        where = self.runs, self.problem.agents, np.array([0, self.words])
        (sample.counts[row],), sample.totals[row] = tally(actions.played, STATES, *where)
        if actions.doubtful.any():
            if sample.doubts is None:
                sample.doubts = np.zeros_like(sample.counts)
            (sample.doubts[row],), _ = tally(actions.doubtful, NONE, *where)
            sample.doubts[row, -3:] = sample.doubts[row, -2:].sum()


@kernel
def _draw_levels(cuts: Floats, values: Floats, residues: NDArray[np.uint32], out: Beliefs) -> None:
    """Turn the uniform numbers in `out.values` into private beliefs, by binary search."""
    out_values, out_residues, _ = out
    for u in range(len(out_values)):
        for lane in range(out_values.shape[1]):
            level, size = 0, len(values)
            while size > 1:
                half = size // 2
                level += half * (cuts[lane & 1, level + half - 1] <= out_values[u, lane])
                size -= half
            out_values[u, lane], out_residues[u, lane] = values[level], residues[level]


@kernel(inline=True)
def _fold(number: np.uint64) -> np.uint64:
    return (number & _MODULUS) + (number >> _MODULUS_BITS)


@kernel
def _average(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    vertices: NDArray[np.intp],
    own: int,
    inverses: NDArray[np.int64],
    before: Beliefs,
    after: Beliefs,
) -> None:
    """Give each vertex in turn the mean of those it observes and `own` copies of itself."""
    values, residues, noise = before
    new_values, new_residues, new_noise = after
    sums, exact = np.empty(values.shape[1]), np.empty(residues.shape[1], np.uint64)
    for u in vertices:
        for lane in range(len(sums)):
            sums[lane] = own * values[u, lane]
        for lane in range(len(exact)):
            exact[lane] = np.uint64(own) * residues[u, lane]
        size, inherited = own + indptr[u + 1] - indptr[u], own * noise[u]
        for arc in range(indptr[u], indptr[u + 1]):
            if len(sums) == _LANES and arc + AHEAD < len(indices):
                soon = indices[arc + AHEAD]
                prefetch(values, soon * _LANES)
                prefetch(values, soon * _LANES + _LANES // 2)
                prefetch(residues, soon * len(exact))
                prefetch(noise, soon)
            v = np.uint32(indices[arc])
            inherited += noise[v]
            for lane in range(len(sums)):
                sums[lane] += values[v, lane]
            for lane in range(len(exact)):
                exact[lane] += residues[v, lane]
        share, inverse = 1 / size, np.uint64(inverses[u])
        for lane in range(len(sums)):
            new_values[u, lane] = sums[lane] * share
        for lane in range(len(exact)):
            new_residues[u, lane] = _fold(_fold(_fold(exact[lane]) * inverse))
        new_noise[u] = inherited * share + (size + 4) * 2.0**-52


@kernel
def _act(
    beliefs: Beliefs, table: tuple[np.uint64, ...], first: Words, previous: Actions, out: Actions
) -> None:
    values, residues, noise = beliefs
    played, doubtful, tied = out
    last, last_doubtful, _ = previous
    for u in range(len(first)):
        margin = noise[u]
        for w in range(first.shape[1]):
            above, near, ties = NONE, NONE, NONE
            for lane in range(_LANES):
                value = values[u, np.uint64(w * _LANES + lane)]
                above |= np.uint64(value > 0) << np.uint64(lane)
                near |= np.uint64(abs(value) <= margin) << np.uint64(lane)
            if near:
                if residues.shape[1] and margin < _TRUSTED_NOISE:
                    for lane in range(_LANES):
                        zero = residues[u, np.uint64(w * _LANES + lane)] % _MODULUS == 0
                        ties |= near & (np.uint64(zero) << np.uint64(lane))
                remembers = tie_word(table, first[u, w], ALL) ^ tie_word(table, first[u, w], NONE)
                above = (above & ~ties) | (ties & tie_word(table, first[u, w], last[u, w]))
                doubtful[u, w] = (near & ~ties) | (ties & remembers & last_doubtful[u, w])
                tied[u, w] = ties
            played[u, w] = above
