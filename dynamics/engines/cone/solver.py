"""Solving classes of cones in one model: strategies from messages, and messages from those."""

import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from itertools import compress
from typing import TypeVar

import numpy as np

from dynamics.engines.cone import (
    counts,
    crowds,
    hubs,
    last_round,
    ordering,
    strategies,
    symmetries,
    transfer,
)
from dynamics.engines.cone.contraction import Method, contract
from dynamics.engines.cone.inbox import Inbox, Views
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Evidence, Players, players_of
from dynamics.engines.cone.shapes import (
    Branch,
    Cone,
    Factor,
    Leaves,
    LogError,
    Marginal,
    Message,
    Network,
    Support,
    Threshold,
    inputs_of,
)
from dynamics.engines.cone.strategies import Strategy
from dynamics.engines.cone.tables import KEY_BITS, Table
from dynamics.numerics import masses
from dynamics.numerics.logs import log_sum
from dynamics.numerics.masses import EPSILON, REAL, Masses, Ring
from dynamics.query.budget import OutOfBudget
from dynamics.results.probability import EXACT_PRECISION
from topo.runtime.arrays import Int32s, Int64s

T = TypeVar("T")

_OPTIMISM = 4  # try a plan that is forecast to pass the allowance by up to this factor
_SCREENED_ROWS, _SCREENING_OPTIMISM = 20_000, 1000  # for a first plan, from guessed sizes


class Solver:
    """Computes what is asked for and what that needs, keeping results in the meter's store."""

    def __init__(self, players: Players, meter: JobMeter) -> None:
        self.players, self._meter = players, meter

    def error(self, cone: Cone, state: int | None = None) -> LogError:
        """Return the root's error, averaged under the prior or given the state."""
        state = None if self.players.symmetric else state
        self._meter.expect(self._known_need(cone))
        log = self._log_error(cone, state)
        return LogError(log, self._doubt(cone, state, log) + crowds.doubt(cone, self.players))

    def _known_need(self, cone: Cone) -> float:
        """The most work that a missing table behind the cone is known to need, from earlier tries.

        Asking first spares computing the other tables of a cone that cannot finish.
        """
        unpaid = self.unpaid(cone) if self._meter.store.has_needs else []
        self._meter.spent += 100 * len(unpaid)
        needs = (self._meter.known_need((self.players, (factor, REAL))) for factor in unpaid)
        return max(needs, default=0.0)

    def unpaid(self, cone: Cone) -> list[Factor]:
        """Return the factors whose tables would have to be made for the cone's last round."""
        pending: list[Factor] = [Message(branch, cone.round) for branch in set(cone.branches)]
        seen, found = set(pending), []
        while pending:
            factor = pending.pop()
            if not self._meter.has_paid((self.players, (factor, REAL))):
                found.append(factor)
                inputs = set(inputs_of(factor)) - seen
                seen |= inputs
                pending += inputs
        return found

    def _log_error(self, cone: Cone, state: int | None) -> float:
        if state is None:
            return self._averaged_log_error(cone) + math.log(2) * self.players.symmetric
        # Given the state it matters how the last ties go, so the last round is played in full.
        [own] = self.tables([Marginal(cone, (False,) * len(cone.branches))], REAL)
        wrong = own.logs[own.keys & 1 != state]
        return log_sum(np.append(wrong[:, 0] + state * wrong[:, 1], -np.inf))

    def _averaged_log_error(self, cone: Cone) -> float:
        """Return the log error in the cells of the root's strategy, which symmetry may halve."""
        messages = partial(self._messages, round=cone.round, ring=REAL)
        if (log := crowds.log_error(cone, messages, self.players, self._meter)) is not None:
            return log
        if (log := self._transferred_log_error(cone)) is not None:
            return log
        inbox, strategy = self.inbox(cone, cone.round), self._strategy(cone, cone.round - 2)
        return last_round.log_error(strategy, inbox, self.players[cone.kind], self._meter)

    def _transferred_log_error(self, cone: Cone) -> float | None:
        """Return the same by transfer matrices, if they suit the cone."""
        player, meter = self.players.finite(cone.kind), self._meter
        if not (player and (plan := transfer.plan_of(cone, self.players, meter))):
            return None
        inbox, strategy = self.inbox(plan.rest, 3), self._strategy(plan.rest, 1)
        items = last_round.all_items(strategy, inbox, player, plan.join_work, meter)
        return transfer.log_error(plan, items, meter) if items else None

    def _doubt(self, cone: Cone, state: int | None, log: float) -> float:
        """Return how far the rounding of continuous thresholds may have moved a log error.

        Where a rough count of the thresholds cannot show that this is negligible, the cone is
        solved again with each threshold moved by many times its usual rounding error.
        """
        players = self.players
        if not players.continuous or log == -math.inf:
            return 0.0
        doubt = 8 * EPSILON * abs(log)
        if cone.round == 3 and players.symmetric and len(players.model.signals) == 1:
            return doubt  # the second thresholds are whole multiples of one number
        spread = min(player.spread for player in players.continuous)
        if math.log(64 * EPSILON * cone.agents * cone.round / spread / EXACT_PRECISION) < log:
            return doubt
        return max(doubt, abs(self._perturbed._log_error(cone, state) - log))

    @cached_property
    def _perturbed(self) -> "Solver":
        return Solver(players_of(self.players.model, perturbed=True), self._meter)

    def inbox(self, cone: Cone, round: int, ring: Ring = REAL) -> Inbox:
        """Return the messages behind the root's action in this round."""
        branches = list(dict.fromkeys(cone.branches))
        tables = self._messages(branches, round, ring)
        self._meter.reserve(2 * sum(table.nbytes for table in tables) if len(tables) > 1 else 0)
        self._meter.charge(STEP + 100 * len(cone.branches) + sum(map(len, tables)))
        return Inbox.of(cone, round, {b.number: t for b, t in zip(branches, tables, strict=True)})

    def exact_signs(self, cone: Cone, inbox: Inbox, views: Int32s, levels: Int64s) -> Int64s:
        """Return the signs of the root's log-odds, where floats cannot tell them from 0."""
        player = self.players.finite(cone.kind)
        assert player

        def residues(cases: Int64s, ring: Ring) -> Masses:
            messages = self.inbox(cone, inbox.round, ring).table.masses
            first = ring == masses.residue_ring(0)
            self._meter.charge(STEP + len(cases) * (3 * inbox.branches + 100 * (not first)))
            product = player.with_prior(player.level_masses(levels[cases], ring), ring)
            for column in views[cases].T:
                product = masses.multiply(product, messages.take(column, 0), ring)
            return product

        bits = self.players.bits(cone.agents if inbox.round > 2 else 1 + cone.degree)
        # Beside continuous signals, floats cannot show that the masses are integers at all.
        tolerance = math.inf if self.players.continuous else inbox.tolerance() + player.slack
        return masses.exact_signs(residues, len(views), bits, tolerance)

    def _remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._meter.remembered((self.players, key), make)

    def _messages(self, branches: list[Branch], round: int, ring: Ring) -> list[Table]:
        return self.tables([Message(branch, round) for branch in branches], ring)

    def tables(self, factors: list[Factor], ring: Ring) -> list[Table]:
        """Return each factor's table, counting those in hand as held while the next is made."""
        tables, held = [], self._meter.held
        for factor in factors:
            tables.append(self._remembered((factor, ring), partial(self._table, factor, ring)))
            self._meter.held += tables[-1].nbytes
        self._meter.held = held
        return tables

    def _table(self, factor: Factor, ring: Ring) -> Table:
        match factor:
            case Leaves():
                return counts.leaves_table(factor, self.players, ring, self._meter)
            case Threshold():
                return counts.threshold_table(factor, self.players, ring, self._meter)
            case Marginal():
                return self._marginal(factor, ring)
            case Support(inner):
                keys = self.tables([inner], REAL)[0].keys
                return Table(keys, masses.ones(len(keys), ring), 0.0)
            case Message():
                return self._message(factor, ring)

    def _marginal(self, factor: Marginal, ring: Ring) -> Table:
        cone, players, meter = factor.cone, self.players, self._meter
        ports = sum(len(branch.ports) for branch in compress(cone.branches, factor.exposed))
        if (bits := cone.round + ports * (cone.round - 1)) > KEY_BITS:
            raise OutOfBudget
        inbox, split = self.inbox(cone, cone.round, ring), None
        real = inbox if ring == REAL else self.inbox(cone, cone.round)
        if cone.round == 3 and players.finite(cone.kind):
            split = hubs.split_of(factor, dict(zip(cone.branches, real.first_views(), strict=True)))
        if split:
            signs = partial(self.exact_signs, cone, real)
            table = hubs.Hub(factor, split, real, players, signs, meter).marginal(inbox, ring)
        else:
            strategy, player = self._strategy(cone, cone.round), players[cone.kind]
            table = strategies.marginal(strategy, inbox, factor.exposed, player, ring, meter)
        meter.reserve(3 * table.nbytes)
        return table.with_mirror(bits) if players.symmetric else table

    def _message(self, message: Message, ring: Ring) -> Table:
        meter, network = self._meter, message.branch.network(message.round)
        self._screen(message, network)
        tables = self.tables([factor for factor, _ in network.factors], ring)
        method = self._method(message, network, tables) if len(tables) > 2 else Method([[0, 1]], [])
        return contract(network, tables, method, self.players.symmetric, ring, meter)

    def _screen(self, message: Message, network: Network) -> None:
        """Turn down a hopeless network of counts before its tables are made."""
        rows = [f.rows for f, _ in network.factors if isinstance(f, Leaves | Threshold)]
        if len(rows) == len(network.factors) > 2 and sum(rows) > _SCREENED_ROWS:
            plan = partial(ordering.counted_order, network, STEP, self._meter)
            order = self._remembered(("screened", message), plan)
            self._meter.expect(order.work / _SCREENING_OPTIMISM)

    def _method(self, message: Message, network: Network, tables: list[Table]) -> Method:
        return self._remembered(("method", message), partial(self._plan, message, network, tables))

    def _plan(self, message: Message, network: Network, tables: list[Table]) -> Method:
        """Refuse, or return the same method whatever the allowance is."""
        meter, rows = self._meter, [float(len(table)) for table in tables]
        entropies = ordering.entropies(network, ordering.fitted_decay(network, rows))
        for stake in meter.allowance, math.inf:
            order = ordering.best_order(network, rows, entropies, stake, meter)
            permutations = symmetries.worth_using(message, order, meter)
            saving = (1 + self.players.symmetric) * (1 + bool(permutations))
            meter.expect(order.work / _OPTIMISM / saving)
            if order.work <= stake:  # then the stake did not cut the search short
                break
        return Method(order.children, permutations)

    def _strategy(self, cone: Cone, round: int) -> Strategy:
        """Return the root's strategy up to this round, with the symmetry of the whole cone."""
        if round == 1:
            player = self.players[cone.kind]
            return Strategy.first(len(cone.branches), player, self.players.symmetric)
        return self._remembered((cone, round), partial(self._next_strategy, cone, round))

    def _next_strategy(self, cone: Cone, round: int) -> Strategy:
        inbox, before = self.inbox(cone, round), self._strategy(cone, round - 1)
        cells, rows = strategies.next_views(before, inbox, self._meter)
        evidence: Evidence = Views(inbox, rows, partial(self.exact_signs, cone, inbox))
        if round == 2 and self.players.continuous:  # counts show which first actions cancel
            evidence = counts.FirstActions(
                self.players, cone.kind, cone.observed, _ones(cone, inbox, rows)
            )
        parents, histories = self.players[cone.kind].split(
            before.histories.take(cells), evidence, round
        )
        return Strategy(round, rows.take(parents, 0), inbox.table.keys, histories)


def _ones(cone: Cone, inbox: Inbox, views: Int32s) -> Int64s:
    """Count the ones that each kind of neighbour played, in views of round 2."""
    columns = {kind: column for column, (kind, _) in enumerate(cone.observed)}
    ones = np.zeros((len(views), len(columns)), np.int64)
    for branch, rows in zip(cone.branches, views.T, strict=True):
        for port, kind in enumerate(branch.kinds):
            ones[:, columns[kind]] += inbox.table.keys[rows] >> port & 1
    return ones
