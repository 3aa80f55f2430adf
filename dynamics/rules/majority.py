"""Majority dynamics: from round 2 on, play what most of those you observe played last."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np

from dynamics.bounds.first_rounds import first_action
from dynamics.curves import Curves
from dynamics.probability import Probabilities
from dynamics.rules.problem import Problem, exact_table
from dynamics.rules.sampling import Sample, Simulator, Spend, in_blocks
from dynamics.rules.voting import round_work, vote
from dynamics.rules.words import ALL, NONE, STATES, Counts, Words, random_words
from dynamics.signals import Finite
from dynamics.ties import first_one
from topo.runtime import cores, task

_BLOCK_AGENTS = 16  # an exact block holds every profile of this many agents
_BLOCK_WORDS = 2**16  # over all the agents of a simulated block, so that it stays in the cache


def listing_work(problem: Problem) -> float:
    """Foresee the work of playing every profile of first actions."""
    n = problem.graph.n
    if n > 60:
        return math.inf
    inner = min(n, _BLOCK_AGENTS)
    rounds = min(problem.rounds or math.inf, n + 2) + problem.rows / 20
    return 2.0 ** (n - inner) * rounds * round_work(problem, 2**inner // 64 + inner)


def list_profiles(problem: Problem) -> Curves:
    """Play all 2^n profiles of first actions. The chance of each depends on its count of ones."""
    n = problem.graph.n
    inner = min(n, _BLOCK_AGENTS)
    profiles, runs, groups = _profiles(inner)
    blocks, rows = range(2 ** (n - inner)), problem.rows + (problem.rounds is None)

    def play(block: int, spend: Spend) -> tuple[Counts, Counts, int, int]:
        first = np.empty((n, len(runs)), np.uint64)
        first[:inner] = profiles
        first[inner:] = np.where(block >> np.arange(n - inner) & 1, ALL, NONE)[:, None]
        votes = vote(problem, first, NONE, runs, groups, spend)
        restless = np.add.reduceat(np.bitwise_count(votes.restless & runs), groups[:-1], dtype=int)
        return np.stack(votes.counts, axis=1), restless, votes.period, votes.entry

    by_period: dict[int, Counts] = defaultdict(
        lambda: np.zeros((n + 1, rows, len(problem.agents) + 3), np.int64)
    )
    restless, entry = np.zeros(n + 1, np.int64), 1
    with task("Majority dynamics", len(blocks)) as advance:
        results = in_blocks(play, blocks, problem.budget.work / len(blocks), 8 * cores())
        for block, ((counts, moving, period, start), _) in enumerate(results):
            ones = slice(block.bit_count(), block.bit_count() + inner + 1)
            by_period[period][ones] += counts
            restless[ones] += moving
            entry = max(entry, start)
            advance(1)
    settled = set(by_period) == {1} and entry <= problem.rows and problem.rounds is None
    table = _table(problem, by_period)
    method = "every profile of first actions"
    if settled:
        count = len(problem.agents)
        return Curves(table[:entry, :count], table[:entry, count:], True, method=method)
    chance = _weigh(problem, *[restless[:, None].astype(object)] * 2).at(0)
    words = f"with probability {chance.text(3)}" if restless.any() else None
    return problem.curves(table, method, _notes(problem, words))


@cache
def _profiles(agents: int) -> tuple[Words, Words, Counts]:
    """Pack every profile of a few agents, in groups of words by the number of ones."""
    numbers = np.arange(2**agents, dtype=np.uint32)
    parts = [numbers[np.bitwise_count(numbers) == ones] | 1 << agents for ones in range(agents + 1)]
    padded = [np.pad(part, (0, -len(part) % 64)) for part in parts]
    bits = np.concatenate(padded) & (1 << np.arange(agents + 1, dtype=np.uint32))[:, None]
    words = np.packbits(bits != 0, axis=1).view(np.uint64)
    return words[:-1], words[-1], np.cumsum([0] + [len(part) // 64 for part in padded])


def _table(problem: Problem, by_period: dict[int, Counts]) -> Probabilities:
    """Turn the counts of ones, by the number of first ones, into errors and events."""
    n, count = problem.graph.n, len(problem.agents)
    ones = np.sum(list(by_period.values()), axis=0).astype(object)
    if problem.rounds is None:
        ones[:, -1] = sum(
            counts[:, -1].astype(object) * (Fraction(1, period) if period > 1 else 1)
            for period, counts in by_period.items()
        )
    profiles = np.array([math.comb(n, k) for k in range(n + 1)], object)[:, None, None]
    zeros = np.concatenate([profiles - ones[..., :count], ones[..., [-2, -3, -1]]], axis=2)
    return _weigh(problem, ones, zeros)


def _weigh(problem: Problem, when_zero: np.ndarray, when_one: np.ndarray) -> Probabilities:
    """Sum counts of profiles, whose first axis is the number of ones, under each state."""
    n, signal = problem.graph.n, problem.signal
    counts, ones = np.concatenate([when_zero, when_one]), np.arange(n + 1)
    if isinstance(signal, Finite):
        total, cut = signal.total, first_one(signal, problem.ties)
        weights = sum(signal.weights0[cut:]), sum(signal.weights1[cut:])
        masses = np.array(
            [w**k * (total - w) ** (n - k) for w in weights for k in range(n + 1)], object
        )
        return exact_table(np.tensordot(masses, counts, 1) * Fraction(1, 2 * total**n))
    logs = [ones * one + (n - ones) * zero for zero, one in first_action(signal, problem.ties)]
    with np.errstate(divide="ignore"):
        terms = np.log(counts.astype(float)).T + np.concatenate(logs)
    return Probabilities.exact(np.logaddexp.reduce(terms, axis=-1).T - math.log(2))


def simulator(problem: Problem) -> Simulator:
    """Play 64 runs to a word."""
    n = problem.graph.n
    words = min(max(_BLOCK_WORDS // n // 16 * 16, 16), 1024)
    zero, one = (math.exp(logs[1]) for logs in first_action(problem.signal, problem.ties))
    runs, groups = np.full(words, ALL), np.array([0, words])

    def play(rng: np.random.Generator, spend: Spend) -> Sample:
        spend(1.5 * n * words)
        votes = vote(
            problem, random_words((zero, one), (n, words), rng), STATES, runs, groups, spend
        )
        counts, totals = np.vstack(votes.counts, dtype=float), np.array(votes.totals, float)
        if problem.rounds is None:
            counts[-1] /= votes.period
            totals[-1] /= votes.period
        return Sample(counts, totals, restless=int(np.bitwise_count(votes.restless).sum()))

    def notes(share: float) -> tuple[str, ...]:
        return _notes(problem, f"in {100 * share:.3g}% of the runs" if share else None)

    work = 1.5 * n * words + (problem.rounds or 2) * round_work(problem, words)
    return Simulator(play, words, 64, work, 56 * n * words, notes)


def _notes(problem: Problem, how_often: str | None) -> tuple[str, ...]:
    # At a given round, the agents asked for may be the middle of a ball whose rim is an artefact.
    if how_often is None or (problem.rounds and len(problem.agents) < problem.graph.n):
        return ()
    if problem.rounds:
        return (f"Majority dynamics oscillates here: some actions are in a cycle {how_often}.",)
    return (
        f"Majority dynamics oscillates here: {how_often}, some actions never settle. "
        "The limit is therefore the long-run average over rounds.",
    )
