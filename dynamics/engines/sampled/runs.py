"""One run: learn the rules round by round, each from a fresh population, and score them."""

from functools import partial

import numpy as np

from dynamics.engines.sampled import populations
from dynamics.engines.sampled.classes import AgentClass
from dynamics.engines.sampled.fitting import BeliefTable, fit
from dynamics.engines.sampled.game import FIRST_LEARNED, Game
from dynamics.engines.sampled.playing import RoundTables, play_round
from dynamics.engines.sampled.populations import TILTS, Block
from dynamics.engines.sampled.scores import score
from dynamics.engines.sampled.tallies import Tally, merged, tally
from dynamics.engines.sampled.ties import snapped
from dynamics.query.budget import Meter
from dynamics.query.query import Query
from topo.runtime import parallel_map
from topo.runtime.arrays import Floats
from topo.runtime.threads import chunks

BLOCKS = 8  # are played side by side. The number is fixed, so that cores change no result.
_BLOCK_FIGURES, _LARGEST_BLOCK = 2**20, 2**13  # vertices × vectors, and vectors
_TALLIED = 2**18  # agents × vectors in one call

# Steps of work, as measured:
_DRAW, _DRAW_NON_ATOMIC = 1.28, 6.4  # for an agent in a vector
_PLAY, _PLAY_WORD, _MISSED_WORD = (
    0.8,
    0.096,
    0.48,
)  # for an agent in a round, and a word of its view
_TALLY, _FIT, _FIT_WORD, _CALL = 3.2, 64.0, 4.8, 6.4e3  # for a sample, a view, a word, and a call


def block_size(n: int, vectors: int) -> int:
    """Return the vectors in each block of a population of about this many."""
    largest = min(max(_BLOCK_FIGURES // n, 16), _LARGEST_BLOCK)
    waves = -(-vectors // (BLOCKS * largest))
    return -(-vectors // (BLOCKS * waves))


def expected_work(game: Game, vectors: int, rounds: int) -> float:
    """Foresee the work of a small run, in which rare views cost about twice as much as the rest."""
    played = range(FIRST_LEARNED - 1, rounds + 1)
    return sum(_population_work(game, vectors, t, factor=3) for t in played)


def rough_work(query: Query, fits: float, vectors: float, rounds: int) -> float:
    """The same for several runs, with this many rules a round and vectors between them.

    On a ball, most vertices play few rounds, and only the drawing is counted.
    """
    graph, learned = query.graph, rounds - FIRST_LEARNED + 1
    if not query.scope.entire:
        return _DRAW * graph.n * vectors * learned
    played = (_PLAY * graph.n + _PLAY_WORD * len(graph.indices)) * learned * (learned + 5) / 2
    return vectors * played + (_TALLY * graph.n * vectors + 5 * _CALL * fits) * learned


def _population_work(game: Game, vectors: int, played: int, factor: int = 1) -> float:
    graph, finite = game.graph, game.model.levels < np.inf
    each = graph.n * (_DRAW if finite else _DRAW_NON_ATOMIC) + _PLAY_WORD * len(graph.indices)
    for t in range(FIRST_LEARNED, played + 1):
        agents = np.count_nonzero(game.horizons >= t)
        each += _PLAY * agents + _PLAY_WORD * len(game.lineups[t].watched)
    each += _TALLY * np.count_nonzero(game.horizons > played)
    waves = vectors / (BLOCKS * block_size(graph.n, vectors))
    calls = waves * BLOCKS * (played + 8) + (waves + 4) * len(game.classes.get(played + 1, ()))
    return float(factor * each * vectors + _CALL * calls)


class Run:
    """A strategy for every agent, learned from populations of one size, and its record.

    No vector is played by a rule that it helped to learn. Otherwise an agent that is alone in its
    view would act on everybody's signals, and its neighbours would learn to trust it.

    Args:
        game: The game.
        vectors: The size of each population.
        readiness: How readily a near tie is taken for an exact one; see `ties.snapped`.
        rng: The source of the populations.
        meter: Counts the work and the memory.

    Attributes:
        learned: The rules of each round from the third.
        shortfalls: For each of those rounds, the share of the stakes in views with too few samples.
        held: The most bytes that the tallies and the rules have taken.
    """

    def __init__(
        self, game: Game, vectors: int, readiness: float, rng: np.random.Generator, meter: Meter
    ) -> None:
        self._game, self._readiness, self._rng, self._meter = game, readiness, rng, meter
        n, size = game.graph.n, block_size(game.graph.n, vectors)
        self._waves = -(-vectors // (BLOCKS * size))
        self.vectors = self._waves * BLOCKS * size
        self._block_bytes = 32 * BLOCKS * n * size
        meter.reserve(self._block_bytes)
        self._blocks = tuple(Block.empty(n, size) for _ in range(BLOCKS))
        self._shares = populations.shares_for(np.zeros(len(TILTS)))
        rounds = int(game.horizons.max())
        self._sums, self._scored = np.zeros((rounds, n + 2, 2)), np.zeros(rounds)
        self.learned: list[RoundTables] = []
        self.shortfalls: list[float] = []
        self.held = 0
        self._wave(FIRST_LEARNED - 1)  # only to choose the first shares of the tilts

    @property
    def rounds(self) -> int:
        """The last round whose rules are known."""
        return FIRST_LEARNED - 1 + len(self.learned)

    def learn_round(self) -> None:
        """Learn the next round's rules."""
        game, seen = self._game, self.rounds
        classes = game.classes[seen + 1]
        self._meter.charge(_population_work(game, self.vectors, seen))
        members = max(_TALLIED * self._waves // self.vectors, 1)
        parts = [(k, *c) for k, of in enumerate(classes) for c in chunks(len(of.watched), members)]
        tallies: list[list[Tally]] = [[] for _ in classes]

        def count(seed: int, part: tuple[int, int, int]) -> Tally:
            (watched, roles), seed = classes[part[0]], seed + (hash(part) >> 2)
            return tally(
                watched[part[1] : part[2]], roles, self._blocks, seen, game.habits.mirror, seed
            )

        def rule(k: int) -> BeliefTable:
            return fit(merged(tallies[k]), classes[k].roles, seen, game.unit)

        for _ in range(self._waves):
            self._wave(seen)
            counted = parallel_map(partial(count, int(self._rng.integers(2**61))), parts)
            for (k, _, _), found in zip(parts, counted, strict=True):
                tallies[k].append(found)
            self._hold([sum(found.nbytes for found in kept) for kept in tallies])
            due = [kept for kept in tallies if _worth_merging(kept)]
            parallel_map(_merge, due)
        rules = parallel_map(rule, range(len(classes)))
        sizes = zip(rules, classes, strict=True)
        self._meter.charge(sum(r.views * (_FIT + _FIT_WORD * len(c.roles)) for r, c in sizes))
        self.learned.append(self._with_ties(rules, classes))
        self.shortfalls.append(sum(r.shortfall for r in rules) / (sum(r.stake for r in rules) or 1))

    def score(self) -> None:
        """Play one more population, which is the first to try the last rules."""
        self._meter.charge(_population_work(self._game, self.vectors, self.rounds))
        for _ in range(self._waves):
            self._wave(self.rounds)

    def chances(self) -> Floats:
        """Return, by round, column and state, each vertex's error, and the chances that all are
        wrong and that they disagree. An agent has the mean error of its class.
        """
        rounds = np.count_nonzero(self._scored)
        chances = self._sums[:rounds] / self._scored[:rounds, None, None]
        for t in range(FIRST_LEARNED, rounds + 1):
            for watched, _ in self._game.classes[t]:
                if len(watched) > 1:
                    chances[t - 1, watched[:, 0]] = chances[t - 1, watched[:, 0]].mean(axis=0)
        if self._game.habits.mirror:
            chances[:] = chances.mean(axis=2, keepdims=True)
        return np.asarray(chances)

    def _with_ties(self, tables: list[BeliefTable], classes: list[AgentClass]) -> RoundTables:
        """Join the tables, make the likely ties exact, and put in what is known exactly."""
        game, joined = self._game, RoundTables.of(tables)
        if not game.model.atomic:
            return joined
        owners = np.repeat(np.arange(len(tables)), np.diff(joined.starts[:, 1]))
        errors = np.concatenate([table.errors for table in tables])
        signals = game.signal_numbers[[each.watched[0, 0] for each in classes]][owners]
        for number in range(len(game.model.signals)):
            if len(ties := game.tie_points(number)):
                own = signals == number
                views = joined.y[own], errors[own], owners[own]
                joined.y[own] = snapped(*views, ties, game.unit, self._readiness)
        for k, (keys, exact) in enumerate(game.known_views if not self.learned else []):
            start = joined.starts[k, 1]
            _, ours, theirs = np.intersect1d(tables[k].keys, keys, True, return_indices=True)
            joined.y[start + ours] = exact[theirs]
        return joined

    def _hold(self, tallied: list[int]) -> None:
        """Merging and fitting need two copies of a tally. Eight are taken to be in hand at once."""
        rules = sum(array.nbytes for rules in self.learned for array in rules)
        self.held = max(self.held, sum(tallied) + 2 * sum(sorted(tallied)[-8:]) + rules)
        self._meter.reserve(self._block_bytes + self.held)

    def _wave(self, rounds: int) -> None:
        """Fill the blocks with new vectors, play these rounds on them, and score those."""
        game, shares = self._game, self._shares
        playing = game.horizons >= rounds

        def play(job: tuple[Block, np.random.Generator]) -> tuple[int, Floats, Floats]:
            block, rng = job
            populations.draw(game, shares, rng, block)
            seeds = enumerate(rng.integers(2**62, size=rounds).tolist(), 1)
            missed = sum(play_round(game, self.learned, t, block, seed) for t, seed in seeds)
            return missed, *score(block.actions, block.weights, rounds, playing)

        jobs = zip(self._blocks, self._rng.spawn(BLOCKS), strict=True)
        missed, sums, by_tilt = map(sum, zip(*parallel_map(play, jobs), strict=True))
        self._meter.charge(_MISSED_WORD * missed)
        self._sums[:rounds] += sums
        self._scored[:rounds] += self.vectors / self._waves
        self._shares = populations.shares_for(shares * by_tilt)


def _merge(tallies: list[Tally]) -> None:
    tallies[:] = [merged(tallies)]


def _worth_merging(tallies: list[Tally]) -> bool:
    later = sum(len(found.keys) for found in tallies[1:])
    return later > max(2 * len(tallies[0].keys), 2**14)
