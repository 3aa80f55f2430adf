"""Majority dynamics played on many runs at once, until the actions repeat."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.majority.ballots import voters
from dynamics.engines.simulation.sampling import Spend
from dynamics.engines.simulation.tables import reported_rounds
from dynamics.engines.simulation.words import ALL, NONE, random_words, tally, tie_table, tie_word
from dynamics.model.ties import OWN
from dynamics.numerics.memory import AHEAD, aligned, prefetch
from dynamics.query.query import Query
from topo.runtime import Seed, generator, kernel
from topo.runtime.arrays import Int32s, Int64s, Words

_ROUND_WORK = 4000  # the interpreter's share
_CARRY = 32  # the row of `planes` that holds a carry, after those of the digits


class Election(NamedTuple):
    """What all blocks of runs share.

    Attributes:
        query: The question.
        starts: Where each agent's voters start.
        voters: The voters of one agent after another.
        runs: The bits of each word of a block that hold a run.
        groups: Where each group of words that is tallied apart starts, and where the last ends.
    """

    query: Query
    starts: Int64s
    voters: Int32s
    runs: Words
    groups: Int64s

    @staticmethod
    def of(query: Query, runs: Words, groups: Int64s) -> "Election":
        return Election(query, *voters(query.graph, query.model), runs, groups)


@dataclass
class Votes:
    """The tallies of a block of runs, as `tally` gives them.

    Attributes:
        counts: By round, with the sum over one cycle last if the limit was asked for.
        totals: The same for each word.
        period: The length of the cycle that all the runs share, or 0 if none was found.
        entry: A round from which they are in that cycle.
        restless: The runs that are seen to oscillate.
    """

    restless: Words
    counts: list[Int64s] = field(default_factory=list)
    totals: list[Int64s] = field(default_factory=list)
    period: int = 0
    entry: int = 0


def round_work(query: Query, words: int) -> float:
    """The work of one round. A block too large for the cache waits on memory for each edge."""
    graph = query.graph
    per_word = 0.03 if graph.n * words < 2**18 else 0.08
    draws = 20 * (bool(query.model.tremble) + query.model.ties.random)
    return _ROUND_WORK + (len(graph.indices) + (4 + draws) * graph.n) * (0.5 + per_word * words)


def vote(election: Election, first: Words, target: Words, spend: Spend, rng: Seed = None) -> Votes:
    """Play from these first actions, with coins and trembles from `rng`, and `tally` them."""
    query, runs, groups = election.query, election.runs, election.groups
    votes, rounds = Votes(np.zeros_like(runs)), _rounds(election, first, spend, rng)
    recent: list[Words] = []
    anchor, anchor_round = first, 1  # Brent's method finds a longer cycle, as on a digraph
    for t, actions in enumerate(rounds, 1):
        recent = [actions, *recent[:2]]
        lags = [*enumerate(recent[1:], 1), (t - anchor_round, anchor)]
        if not query.model.random:
            votes.period = next((lag for lag, past in lags if lag and _same(past, actions)), 0)
        if votes.period:
            votes.entry = t - votes.period
            break
        if query.rounds and t > query.rounds:
            if t > 2 and not query.model.random:
                votes.restless = _changed(actions, recent[1]) & ~_changed(actions, recent[2])
            return votes
        if t <= reported_rounds(query):
            counts, totals = tally(actions, target, runs, query.agents, groups)
            votes.counts.append(counts)
            votes.totals.append(totals)
        if t == 2 * anchor_round:
            anchor, anchor_round = actions, t
    while len(votes.counts) < reported_rounds(query):
        votes.counts.append(votes.counts[-votes.period])
        votes.totals.append(votes.totals[-votes.period])
    cycle = [np.zeros_like(votes.counts[0]), np.zeros_like(votes.totals[0])]
    for _ in range(votes.period):
        later = next(rounds) if votes.period > 1 else actions
        votes.restless |= _changed(later, actions)
        if query.rounds is None:
            tallies = tally(later, target, runs, query.agents, groups)
            cycle = [so_far + more for so_far, more in zip(cycle, tallies, strict=True)]
    if query.rounds is None:
        votes.counts.append(cycle[0])
        votes.totals.append(cycle[1])
    return votes


def _rounds(election: Election, first: Words, spend: Spend, rng: Seed) -> Iterator[Words]:
    model, words, actions = election.query.model, first.shape[1], first
    # Where the tie rule tosses coins, they take the place of the first actions that `OWN` repeats.
    table = tuple(tie_table(OWN if model.ties.random else model.ties))
    work = round_work(election.query, words)
    planes = np.empty((_CARRY + 1, words), np.uint64)
    for _ in count():
        yield actions
        spend(work)
        before, actions = actions, aligned(first.shape, np.uint64)
        at_ties = first
        if model.ties.random:
            (chance,) = set(model.ties.plays)
            at_ties = random_words(float(chance), first.shape, generator(rng))
        _majority(election.starts, election.voters, table, at_ties, before, planes, actions)
        if model.tremble:
            actions ^= random_words(float(model.tremble), first.shape, generator(rng))


def _same(ours: Words, theirs: Words) -> bool:
    return np.array_equal(ours[:64], theirs[:64]) and np.array_equal(ours, theirs)


@kernel
def _changed(ours: Words, theirs: Words) -> Words:
    runs = np.zeros(ours.shape[1], np.uint64)
    for u in range(len(ours)):
        for w in range(len(runs)):
            runs[w] |= ours[u, w] ^ theirs[u, w]
    return runs


@kernel
def _majority(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    table: tuple[np.uint64, ...],
    first: Words,
    before: Words,
    planes: Words,
    after: Words,
) -> None:
    """Count each agent's votes in binary, with digit b of every run's count in `planes[b]`.

    Where the degree is even, the tie rule casts one more vote.
    """
    words, fetched = before.shape[1], 0
    for u in range(len(before)):
        start, stop = indptr[u], indptr[u + 1]
        while words <= 32 and fetched < min(stop + AHEAD, len(indices)):
            prefetch(before, indices[fetched] * words)
            prefetch(before, indices[fetched] * words + 8)
            fetched += 1
        if (stop - start) % 2:
            v, start = np.uint32(indices[start]), start + 1
            for w in range(words):
                planes[0, w] = before[v, w]
        else:
            for w in range(words):
                planes[0, w] = tie_word(table, first[u, w], before[u, w])
        pairs, digits = (stop - start) // 2, 1
        for pair in range(pairs):
            v, x = np.uint32(indices[start + 2 * pair]), np.uint32(indices[start + 2 * pair + 1])
            grows = pair & (pair + 1) == 0
            carry = digits if grows else _CARRY
            for w in range(words):
                odd = before[v, w] ^ before[x, w]
                planes[carry, w] = (before[v, w] & before[x, w]) | (odd & planes[0, w])
                planes[0, w] ^= odd
            for digit in range(1, digits):
                for w in range(words):
                    held = planes[digit, w]
                    planes[digit, w] = held ^ planes[carry, w]
                    planes[carry, w] &= held
            digits += grows
        # Whether the count reaches pairs + 1, from the lowest digit up.
        for digit in range(digits):
            needed = ALL if (pairs + 1) >> digit & 1 else NONE
            for w in range(words):
                enough = after[u, w] if digit else ALL
                after[u, w] = (planes[digit, w] & enough) | (~needed & (planes[digit, w] | enough))


def oscillation_notes(query: Query, how_often: str | None) -> tuple[str, ...]:
    """Say that some actions never settle, and how often, unless that is `None`."""
    # At a given round, the agents asked for may be the middle of a ball whose rim is an artefact.
    if how_often is None or (query.rounds and len(query.agents) < query.graph.n):
        return ()
    if query.rounds:
        return (f"Majority dynamics oscillates here: some actions are in a cycle {how_often}.",)
    return (
        f"Majority dynamics oscillates here: {how_often}, some actions never settle. "
        "The limit is therefore the long-run average over rounds.",
    )
