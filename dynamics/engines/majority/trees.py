"""Majority dynamics on large graphs, exactly: round 2 always, and later where cones are trees.

A subtree tells its parent the chance of each sequence of its root's actions, given the parent's
own sequence. This is the dynamic cavity method. Bit k of a sequence is the action in round k + 1.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.majority.ballots import counts_itself
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.tables import reported_rounds
from dynamics.engines.simulation.words import tie_table
from dynamics.model.first_actions import as_played, first_action
from dynamics.numerics.binomial import log_binomial
from dynamics.numerics.logs import log_sum
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import Meter, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Floats

_VISIT_WORK = 200
_CALL_WORK = 2500
_SMALLEST = 1e-250  # below this, underflow could have cost an error its precision

Shape = tuple[int, bool, tuple[int, ...]]  # rounds, whether the parent is observed, the children


class _Trees(Engine):
    name = "messages on tree-shaped cones"

    def obstacle(self, query: Query) -> str | None:
        return "it needs one signal for all agents" if query.model.assignment else None

    def forecast(self, query: Query) -> Cost:
        work = 0.0 if query.model.random else _least_work(query)
        later = not query.model.random and work <= query.budget.work and _cones_seem_trees(query)
        complete = query.rounds is not None and (query.rounds <= 2 or later)
        return Cost(min(work, query.budget.work), complete=complete)

    def run(self, query: Query, known: Curves) -> Curves:
        later = Probabilities.exact(exact_rounds(query))
        errors = Probabilities.concatenate([Probabilities.unknown((1, len(query.agents))), later])
        method = self.name if len(errors) > 2 else "closed form"
        return Curves(errors, vertices=query.agents, method=method)


TREES = _Trees()


def exact_rounds(query: Query) -> Floats:
    """Return the logs of the agents' errors from round 2 on, for as long as all can be found."""
    degrees, which = np.unique(query.graph.degrees[query.agents], return_inverse=True)
    rows = [np.array([_round_two(query, degree) for degree in degrees.tolist()])[which]]
    if query.model.random:
        return np.array(rows)[: reported_rounds(query) - 1]
    cavity = _Cavity(query)
    try:
        for t in range(3, reported_rounds(query) + 1):
            cavity.spend(_VISIT_WORK * (len(which) + degrees[which].sum()))
            rows.append(np.array([cavity.log_error(agent, t) for agent in query.agents.tolist()]))
    except OutOfBudget:
        pass
    return np.array(rows)[: reported_rounds(query) - 1]


def _cones_seem_trees(query: Query) -> bool:
    """Look at the last round's cones of a few agents."""
    cavity, rounds = _Cavity(query), reported_rounds(query)
    try:
        for agent in query.agents[:: 1 + len(query.agents) // 8].tolist():
            cavity.subtree(agent, -1, rounds, {agent})
    except OutOfBudget:
        return False
    return True


def _least_work(query: Query) -> float:
    """Bound from below the work of the last round, by the counts that its largest degree needs."""
    degrees, heard = query.graph.degrees[query.agents], min(reported_rounds(query), 30) - 1
    most = int(degrees.max())
    counting = 2.0 ** (heard - 1) * (_CALL_WORK + most * (most + 1.0) ** heard)
    return float(counting + _VISIT_WORK * (len(degrees) + degrees.sum()))


def _round_two(query: Query, degree: int) -> float:
    """Sum over the state, the agent's own first action, and the ones among those it observes."""
    model, ones, terms = query.model, np.arange(degree + 1), []
    for state, logs in enumerate(first_action(model)):
        seen = log_fraction(query.weights[state]) + log_binomial(degree, ones, logs)
        for own in (0, 1):
            lead = 2 * ones - degree + (2 * own - 1) * counts_itself(model)
            wrong_at_tie = log_fraction(abs(state - Fraction(model.ties.plays[3 * own])))
            wrong = np.where(lead == 0, wrong_at_tie, np.where((lead > 0) != state, 0, -np.inf))
            terms.append(logs[own] + seen + wrong)
    return float(as_played(model, np.array(log_sum(np.concatenate(terms)))))


class _Cavity:
    """The messages of the subtrees met so far. Subtrees of one shape share theirs."""

    def __init__(self, query: Query) -> None:
        self.graph, self.meter = query.graph, Meter(query.budget)
        self.held = query.budget.memory / 2  # half is kept for scratch; messages add to it
        self.itself, self.weights = counts_itself(query.model), np.array(query.weights, float)
        self.tie_plays = (tie_table(query.model.ties) != 0).astype(np.int64)
        self.prior = np.exp(first_action(query.model))
        self.shapes: list[Shape] = []
        self.numbers: dict[Shape, int] = {}
        self.messages = [self.prior[:, None, :]]  # by state, parent's sequence and own sequence
        self.errors: dict[int, float] = {}

    def spend(self, work: float, memory: float = 0) -> None:
        self.meter.charge(work)
        self.meter.reserve(self.held + memory)

    def log_error(self, agent: int, rounds: int) -> float:
        number = self.subtree(agent, -1, rounds, {agent})
        for shape in self.shapes[len(self.messages) - 1 :]:
            self.messages.append(self._message(*shape))
        if number not in self.errors:
            by_last_action = self.messages[number].reshape(2, 2, -1).sum(axis=2)
            if (error := self.weights @ by_last_action[[0, 1], [1, 0]]) < _SMALLEST:
                raise OutOfBudget
            self.errors[number] = math.log(error)
        return self.errors[number]

    def subtree(self, vertex: int, parent: int, rounds: int, seen: set[int]) -> int:
        """Return the number of a subtree's shape. Those of its parts are lower."""
        observed = self.graph.row(vertex).tolist()
        children = [child for child in observed if child != parent]
        self.spend(_VISIT_WORK + 10 * len(observed))
        if not seen.isdisjoint(children):  # the cone has a cycle, so no budget would do
            raise OutOfBudget
        seen.update(children)
        below = [self.subtree(c, vertex, rounds - 1, seen) if rounds > 2 else 0 for c in children]
        shape = (rounds, len(children) < len(observed), tuple(sorted(below)))
        if shape not in self.numbers:
            self.shapes.append(shape)
            self.numbers[shape] = len(self.shapes)
        return self.numbers[shape]

    def _message(self, rounds: int, sees_parent: bool, children: tuple[int, ...]) -> Floats:
        """The children's actions depend on all but the last two of this vertex's own."""
        base, heard = len(children) + 1, rounds - 1
        shape = (2, 2**heard if sees_parent else 1, 2**rounds)
        prefixes, size = 2 ** max(rounds - 2, 1), math.prod(shape)
        steps = len(children) * (_CALL_WORK + min(base**heard, 2**62)) + rounds * _CALL_WORK
        self.spend(prefixes * (steps + size / 4), 8 * size)
        self.held += 8 * size
        message = np.zeros(shape)
        for prefix in range(prefixes):
            tallies, masses = self._tallies(children, prefix, heard)
            entry, parent, own = self._follow(tallies, base, sees_parent, prefix, heard)
            for state in (0, 1):
                sums = np.bincount(parent << rounds | own, masses[state, entry], size // 2)
                message[state] += sums.reshape(shape[1:])
        return message

    def _tallies(
        self, children: tuple[int, ...], prefix: int, heard: int
    ) -> tuple[NDArray[np.int64], Floats]:
        """The possible counts of the children's ones, a digit for each round, with their masses."""
        base = len(children) + 1
        bits = np.arange(2**heard)[:, None] >> np.arange(heard) & 1
        digits = bits @ base ** np.arange(heard)
        tallies, masses = np.zeros(1, np.int64), self.prior[:, prefix & 1, None]
        for child in children:
            message = self.messages[child]
            chances = message[:, prefix % message.shape[1]]
            possible = np.flatnonzero(chances.any(axis=0))
            self.spend(pairs := len(tallies) * len(possible), 24 * (pairs + base**heard))
            sums = np.add.outer(tallies, digits[possible]).ravel()
            products = (np.outer(masses[s], chances[s, possible]).ravel() for s in (0, 1))
            masses = np.array([np.bincount(sums, product) for product in products])
            tallies = np.flatnonzero(masses.any(axis=0))
            masses = masses[:, tallies]
        return tallies, masses

    def _follow(
        self, tallies: NDArray[np.int64], base: int, sees_parent: bool, prefix: int, heard: int
    ) -> tuple[NDArray[np.int64], ...]:
        """Play each tally against each sequence of the parent, while it agrees with `prefix`."""
        entry = np.arange(len(tallies))
        parent, own = np.zeros_like(entry), np.full_like(entry, prefix & 1)
        for k in range(heard):
            self.spend(4 * len(entry), 128 * len(entry))
            if sees_parent:
                entry, own = np.tile(entry, 2), np.tile(own, 2)
                parent = np.concatenate([parent, parent | 1 << k])
            ones = tallies[entry] // base**k % base + (parent >> k)
            lead = 2 * ones - (base - 1 + sees_parent) + (2 * (own >> k) - 1) * self.itself
            at_tie = self.tie_plays[2 * (prefix & 1) + (own >> k)]
            own |= np.where(lead == 0, at_tie, lead > 0) << k + 1
            if k < heard - 2:
                agrees = own == prefix % 2 ** (k + 2)
                entry, parent, own = entry[agrees], parent[agrees], own[agrees]
        return entry, parent, own
