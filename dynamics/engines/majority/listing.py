"""Majority dynamics on a small graph, over every profile of first actions."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np

from dynamics.engines.majority.voting import Election, oscillation_notes, round_work, vote
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.sampling import Spend, in_blocks
from dynamics.engines.simulation.tables import reported_rounds, to_curves
from dynamics.engines.simulation.words import ALL, NONE
from dynamics.model.first_actions import first_action, first_fractions
from dynamics.numerics.binomial import log_binomial
from dynamics.numerics.rationals import log_fraction
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime import cores, task
from topo.runtime.arrays import Int64s, Words

_BLOCK_AGENTS = 16  # an exact block holds every profile of this many agents


class _Listing(Engine):
    name = "every profile of first actions"

    def obstacle(self, query: Query) -> str | None:
        if query.model.assignment or query.model.random:
            return "it needs one signal for all agents, and no coins or trembles"
        return None

    def forecast(self, query: Query) -> Cost:
        work = math.inf if self.obstacle(query) else _listing_work(query)
        return Cost(work, complete=work <= query.budget.work)

    def run(self, query: Query, known: Curves) -> Curves:
        return list_profiles(query)


LISTING = _Listing()


def _listing_work(query: Query) -> float:
    """Foresee the work of playing every profile of first actions."""
    n = query.graph.n
    if n > 60:
        return math.inf
    inner = min(n, _BLOCK_AGENTS)
    rounds = min(query.rounds or math.inf, n + 2) + reported_rounds(query) / 20
    return 2.0 ** (n - inner) * rounds * round_work(query, 2**inner // 64 + inner)


def list_profiles(query: Query) -> Curves:
    """Play all 2^n profiles of first actions. The chance of each depends on its count of ones."""
    n = query.graph.n
    inner = min(n, _BLOCK_AGENTS)
    profiles, runs, groups = _profiles(inner)
    election = Election.of(query, runs, groups)
    blocks, rows = range(2 ** (n - inner)), reported_rounds(query) + (query.rounds is None)

    def play(block: int, spend: Spend) -> tuple[Int64s, Int64s, int, int]:
        first = np.empty((n, len(runs)), np.uint64)
        first[:inner] = profiles
        first[inner:] = np.where(block >> np.arange(n - inner) & 1, ALL, NONE)[:, None]
        votes = vote(election, first, np.zeros_like(runs), spend)
        restless = np.add.reduceat(np.bitwise_count(votes.restless & runs), groups[:-1], dtype=int)
        return np.stack(votes.counts, axis=1), restless, votes.period, votes.entry

    by_period: dict[int, Int64s] = defaultdict(
        lambda: np.zeros((n + 1, rows, len(query.agents) + 3), np.int64)
    )
    restless, entry = np.zeros(n + 1, np.int64), 1
    with task("Majority dynamics", len(blocks)) as advance:
        results = in_blocks(play, blocks, query.budget.work / len(blocks), 8 * cores())
        for block, ((counts, moving, period, start), _) in enumerate(results):
            ones = slice(block.bit_count(), block.bit_count() + inner + 1)
            by_period[period][ones] += counts
            restless[ones] += moving
            entry = max(entry, start)
            advance(1)
    settled = set(by_period) == {1} and entry <= reported_rounds(query) and query.rounds is None
    table = _table(query, by_period)
    if settled:
        count = len(query.agents)
        errors, events = table[:entry, :count], table[:entry, count:]
        return Curves(errors, events, query.agents, np.full(count, entry), method=LISTING.name)
    words = None
    if restless.any():
        counts = restless[:, None].astype(object)
        words = f"with probability {_weigh(query, counts, counts).at(0).text(3)}"
    return to_curves(query, table, LISTING.name, oscillation_notes(query, words))


@cache
def _profiles(agents: int) -> tuple[Words, Words, Int64s]:
    """Pack every profile of a few agents, in groups of words by the number of ones."""
    numbers = np.arange(2**agents, dtype=np.uint32)
    parts = [numbers[np.bitwise_count(numbers) == ones] | 1 << agents for ones in range(agents + 1)]
    padded = [np.pad(part, (0, -len(part) % 64)) for part in parts]
    bits = np.concatenate(padded) & (1 << np.arange(agents + 1, dtype=np.uint32))[:, None]
    words = np.packbits(bits != 0, axis=1).view(np.uint64)
    return words[:-1], words[-1], np.cumsum([0] + [len(part) // 64 for part in padded])


def _table(query: Query, by_period: dict[int, Int64s]) -> Probabilities:
    """Turn the counts of ones, by the number of first ones, into errors and events."""
    n, count = query.graph.n, len(query.agents)
    ones = np.sum(list(by_period.values()), axis=0).astype(object)
    if query.rounds is None:
        ones[:, -1] = sum(
            counts[:, -1].astype(object) * (Fraction(1, period) if period > 1 else 1)
            for period, counts in by_period.items()
        )
    profiles = np.array([math.comb(n, k) for k in range(n + 1)], object)[:, None, None]
    zeros = np.concatenate([profiles - ones[..., :count], ones[..., [-2, -3, -1]]], axis=2)
    return _weigh(query, ones, zeros)


def _weigh(query: Query, when_zero: np.ndarray, when_one: np.ndarray) -> Probabilities:
    """Sum counts of profiles, whose first axis is the number of ones, under each state."""
    n = query.graph.n
    counts, ones = np.concatenate([when_zero, when_one]), np.arange(n + 1)
    if chances := first_fractions(query.model):
        total = math.lcm(*(chance.denominator for chance in chances))
        pairs = [
            (int(x * query.model.prior.denominator), int(p * total))
            for x, p in zip(query.weights, chances, strict=True)
        ]
        masses = [x * w**k * (total - w) ** (n - k) for x, w in pairs for k in range(n + 1)]
        sums = np.tensordot(np.array(masses, object), counts, 1)
        return Probabilities.ratios(sums, query.model.prior.denominator * total**n)
    logs = [
        log_binomial(n, ones, chances)
        - [math.log(math.comb(n, k)) for k in ones]
        + log_fraction(weight)
        for chances, weight in zip(first_action(query.model), query.weights, strict=True)
    ]
    with np.errstate(divide="ignore"):
        terms = np.log(counts.astype(float)).T + np.concatenate(logs)
    return Probabilities.exact(np.logaddexp.reduce(terms, axis=-1).T)
