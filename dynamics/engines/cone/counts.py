"""The factors of agents of horizon 1 and 2, in which only counts of first actions matter."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Players, UndecidedTie
from dynamics.engines.cone.shapes import Crowd, Leaves, Threshold, crowd_of
from dynamics.engines.cone.tables import KEY_BITS, ROW_WORK, Table, collect, ranges
from dynamics.numerics import masses
from dynamics.numerics.masses import EPSILON, REAL, Ring
from dynamics.query.budget import OutOfBudget
from topo.runtime.arrays import Floats, Int64s


class FirstActions(NamedTuple):
    """The `Evidence` of round 2 for an agent of this kind.

    Attributes:
        ones: For each case, how many of each kind in the `observed` crowd played 1.
    """

    players: Players
    kind: int
    observed: Crowd
    ones: Int64s

    def total(self) -> tuple[Floats, float]:
        tolerance = 0.0
        for kind, count in self.observed:
            player = self.players[kind]
            rounding = EPSILON * (7 + len(self.observed)) * (1 + np.abs(player.first_z).max())
            tolerance += count * (2 * player.slack + rounding)
        return self.change()[0], tolerance

    def change(self) -> tuple[Floats, Floats]:
        y, error = np.zeros((2, len(self.ones)))
        for (kind, count), ones in zip(self.observed, self.ones.T, strict=True):
            player = self.players[kind]
            zero, one = player.first_z
            terms = np.abs(2 * ones - count) if zero == -one else count  # mirror images cancel
            y += (2 * ones - count) * one if zero == -one else ones * one + (count - ones) * zero
            error += terms * player.reveals * EPSILON * (32 + 4 * np.abs(player.first_logs).max())
        return y, error

    def signs(self, cases: Int64s, levels: Int64s) -> Int64s:
        rows = list(zip(levels.tolist(), *self.ones[cases].T.tolist(), strict=True))
        signs = {row: self._sign(*row) for row in set(rows)}
        return np.array([signs[row] for row in rows], np.int64)

    def _sign(self, level: int, *ones: int) -> int:
        """Compare the two masses as whole integers, without the factors that they share."""
        me = self.players.finite(self.kind)
        assert me
        factors = [(me.prior_weights, 1), (me.weights(level, level + 1), 1)]
        for (kind, count), played in zip(self.observed, ones, strict=True):
            first = self.players[kind].first
            if not self.players[kind].reveals:
                continue
            if seen := self.players.finite(kind):
                runs = map(seen.weights, map(int, first.low), map(int, first.high))
                factors += zip(runs, (count - played, played), strict=True)
            elif 2 * played != count or not self.players[kind].model.symmetric:
                raise UndecidedTie
        powers: Counter[int] = Counter()
        for (zero, one), power in factors:
            powers[one] += power
            powers[zero] -= power
        one, zero = (math.prod(w**k for w, k in side.items()) for side in (+powers, -powers))
        return (one > zero) - (one < zero)


def leaves_table(leaves: Leaves, players: Players, ring: Ring, meter: JobMeter) -> Table:
    """Key: the number of ones, once for each observer."""
    player, count, bits = players[leaves.kind], leaves.count, leaves.count.bit_length()
    if bits * leaves.observers > KEY_BITS:
        raise OutOfBudget
    _afford(count, meter)
    ones, weights = player.first_counts(count, ring)
    keys = ones * sum(1 << bits * k for k in range(leaves.observers))
    return Table(keys, weights, count * (player.slack + 4 * EPSILON))


def threshold_table(agent: Threshold, players: Players, ring: Ring, meter: JobMeter) -> Table:
    """Key: the named first actions, the agent's own two, and the shared agents' zeros by kind.

    Those zeros and the ones that the `Leaves` count must add up to the number that are shared.
    """
    tallies, groups = Tallies(agent.observed, players), [(kind, 1) for kind in agent.named]
    groups += agent.shared
    if 2 + sum(count.bit_length() for _, count in groups) > KEY_BITS:
        raise OutOfBudget
    _afford(4 * tallies.count(groups), meter)
    table = _by_tally(agent, tallies, players, ring, meter)

    # Spell out each way for the visible agents to reach each tally.
    spelled, bits = np.zeros(1, np.int64), len(agent.named) + 2
    for k, kind in enumerate(agent.named):
        spelled = _sums(spelled, tallies.possible(kind, 1) << k)
    for kind, count in agent.shared:
        spelled = _sums(spelled, count - tallies.possible(kind, count) << bits)
        bits += count.bit_length()
    cases, rows = _matches(table.keys >> 2, tallies.all_of(groups))
    keys = spelled[cases] | (table.keys[rows] & 3) << len(agent.named)
    return Table(keys, table.masses.take(rows, 0), table.slack)


def second_actions(agent: Threshold, players: Players, meter: JobMeter) -> Floats:
    """Return the log chance of an agent's second action, given the first actions that are visible.

    It is indexed by the agent's own first action, the `Tallies` of the named and of the shared
    agents, the second action, and S. A first action that is constant has the index 0.
    """
    player, tallies = players[agent.kind], Tallies(agent.observed, players)
    named, shared = crowd_of(agent.named)[::-1], agent.shared[::-1]
    _afford(4 * tallies.count([*named, *shared]), meter)
    table, visible = (
        _by_tally(agent, tallies, players, REAL, meter),
        tallies.all_of([*named, *shared]),
    )
    cases, rows = _matches(table.keys >> 2, visible)
    first, second = (table.keys[rows] >> 1) & player.reveals, table.keys[rows] & 1
    logs = np.full((2, len(visible), 2, 2), -np.inf)
    logs[first, cases, second] = (table.logs[rows] - player.first_logs[first]).cumsum(axis=1)
    return logs.reshape(2, tallies.count(named), -1, 2, 2)


def _by_tally(
    agent: Threshold, tallies: "Tallies", players: Players, ring: Ring, meter: JobMeter
) -> Table:
    """Key, in order: the agent's own two actions, and the tally of the named and shared agents."""
    player, visible, private = players[agent.kind], agent.visible, agent.private
    _afford(4 * tallies.count([*visible, *private]), meter)
    meter.charge(player.mass_work(3 * tallies.size))

    # The agent's first two actions, after each tally of all that it observes.
    tally, first = np.divmod(np.arange(tallies.size * len(player.first.own)), len(player.first.own))
    evidence = FirstActions(players, agent.kind, agent.observed, tallies.ones(tally))
    parents, histories = player.split(player.first.take(first), evidence, 2)
    order = np.argsort(parents, kind="stable")
    tally, histories = tally[parents[order]], histories.take(order)

    # Sum out the private agents, for each tally of the visible ones.
    hidden, weights = np.zeros(1, np.int64), masses.ones(1, ring)
    for kind, count in private:
        if count:
            ones, chances = players[kind].first_counts(count, ring)
            pairs = weights.repeat(len(ones), axis=0), np.tile(chances, (len(weights), 1))
            hidden = _sums(hidden, ones * tallies.step[kind])
            weights = masses.multiply(*pairs, ring)
    shown = tallies.all_of(visible)
    cases, rows = _matches(tally, _sums(shown, hidden))
    terms = masses.multiply(
        player.masses(histories, ring)[rows], weights[cases % len(hidden)], ring
    )
    keys, sums = collect(shown[cases // len(hidden)] << 2 | histories.own[rows], terms, ring)
    order = keys.argsort()
    slack = player.slack + sum(count * (players[k].slack + 6 * EPSILON) for k, count in private)
    return Table(keys[order], sums.take(order, 0), slack + (len(hidden) + 6) * EPSILON)


class Tallies:
    """Writes how many of each kind in a crowd played 1 as one number, in a mixed radix.

    The tally of a crowd is the sum of the tallies of its parts. A kind whose first action is
    constant adds nothing.
    """

    def __init__(self, crowd: Crowd, players: Players) -> None:
        self._crowd, self._players, self.size = crowd, players, 1
        self.step: dict[int, int] = {}
        for kind, count in crowd:
            self.step[kind] = self.size * players[kind].reveals
            self.size += self.step[kind] * count

    def possible(self, kind: int, count: int) -> Int64s:
        """Return the numbers of ones that so many agents of a kind can play."""
        return np.arange(count + 1) if self.step[kind] else count * self._players[kind].first.own

    def count(self, groups: Iterable[tuple[int, int]]) -> int:
        return math.prod(count + 1 for kind, count in groups if self.step[kind])

    def all_of(self, groups: Iterable[tuple[int, int]]) -> Int64s:
        """Return the tally of each choice of a number of ones for each group."""
        tallies = np.zeros(1, np.int64)
        for kind, count in groups:
            tallies = _sums(tallies, self.possible(kind, count) * self.step[kind])
        return tallies

    def ones(self, tallies: Int64s) -> Int64s:
        ones = np.zeros((len(tallies), len(self._crowd)), np.int64)
        for column, (kind, count) in enumerate(self._crowd):
            if self.step[kind]:
                ones[:, column] = tallies // self.step[kind] % (count + 1)
        return ones


def _sums(first: Int64s, second: Int64s) -> Int64s:
    """Return the sum of each pair, with the second varying fastest."""
    return (first[:, None] + second).ravel()


def _matches(ordered: Int64s, wanted: Int64s) -> tuple[Int64s, Int64s]:
    """Pair each wanted number with each place that holds it among the ordered ones."""
    return ranges(ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right"))


def _afford(rows: int, meter: JobMeter) -> None:
    meter.reserve(160 * rows)
    meter.charge(2.5 * STEP + 2 * ROW_WORK * rows)
