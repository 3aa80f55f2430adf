"""Solving classes of cones in one model: rules from messages, and messages from rules."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np

from dynamics.engines.cone import counts, halves, masses, ordering, rules
from dynamics.engines.cone.beliefs import Beliefs, Histories
from dynamics.engines.cone.contraction import contract
from dynamics.engines.cone.last_round import log_error
from dynamics.engines.cone.masses import REAL, Masses, Ring
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.rules import Inbox, Rule
from dynamics.engines.cone.shapes import (
    Cone,
    Factor,
    Leaves,
    Marginal,
    Message,
    Network,
    Support,
    Threshold,
)
from dynamics.engines.cone.tables import KEY_BITS, Table
from dynamics.model.signals import Finite
from dynamics.query.budget import OutOfBudget
from topo.runtime.arrays import Int32s, Int64s

T = TypeVar("T")

_OPTIMISM = 4  # try a plan that is forecast to pass the allowance by up to this factor
_SCREENED_ROWS, _SCREENING_OPTIMISM = 20_000, 1000  # for a first plan, from guessed sizes


class Solver:
    """Computes what is asked for and what that needs, keeping results in the meter's store."""

    def __init__(self, beliefs: Beliefs, meter: JobMeter) -> None:
        self.beliefs, self._meter = beliefs, meter
        self._orders: dict[Message, list[list[int]]] = {}
        self._screened: dict[Message, float] = {}
        self._needs: dict[Hashable, float] = {}

    def error(self, cone: Cone) -> float:
        """Return the log of the root's error."""
        if self.beliefs not in cone.errors:
            inbox = self.inbox(cone, cone.round)
            rule = self._rule(cone, cone.round - 2)
            cone.errors[self.beliefs] = log_error(rule, inbox, self.beliefs, self._meter)
        return cone.errors[self.beliefs]

    def inbox(self, cone: Cone, round: int, ring: Ring = REAL) -> Inbox:
        branches = dict.fromkeys(cone.branches)
        tables = self._tables([Message(branch, round) for branch in branches], ring)
        self._meter.reserve(2 * sum(table.nbytes for table in tables) if len(tables) > 1 else 0)
        self._meter.charge(STEP + 100 * len(cone.branches) + sum(map(len, tables)))
        return Inbox.of(cone, round, {b.number: t for b, t in zip(branches, tables, strict=True)})

    def leads(
        self, cone: Cone, inbox: Inbox, views: Int32s, rows: Int64s, levels: Int64s
    ) -> Int64s:
        """Return the exact signs of z + Y, where floats cannot tell them from 0.

        The difference of the two masses is an integer below total^agents. It counts as 0 if it
        vanishes modulo two primes. Otherwise it is rebuilt from enough residues.
        """
        signal, signs = self.beliefs.signal, np.zeros(len(rows), np.int64)
        assert isinstance(signal, Finite)
        agents = cone.agents if inbox.round > 2 else 1 + cone.degree
        bits = agents * math.log2(signal.total)
        if bits + math.log2(inbox.tolerance() + self.beliefs.slack) < -3:
            return signs  # a difference of 1 would have shown in the floats
        residues = self._differences(cone, inbox.round, views[rows], levels, masses.residue_ring(0))
        unequal = np.flatnonzero(residues.any(axis=1))
        if not len(unequal):
            return signs
        difference, modulus, index = np.zeros(len(unequal), object), 1, 0
        while math.log2(modulus) < bits + 2:
            ring = masses.residue_ring(index)
            self._meter.charge(len(unequal) * (100 + 2 * index))
            residues = self._differences(
                cone, inbox.round, views[rows[unequal]], levels[unequal], ring
            )
            for prime, column in zip(map(int, ring), residues.T.astype(object), strict=True):
                difference += (column - difference) * pow(modulus, -1, prime) % prime * modulus
                modulus *= prime
            index += 1
        signs[unequal] = np.where(2 * difference < modulus, 1, -1)
        return signs

    def _differences(
        self, cone: Cone, round: int, views: Int32s, levels: Int64s, ring: Ring
    ) -> Int64s:
        messages: Masses = self.inbox(cone, round, ring).table.masses
        self._meter.charge(STEP + 3 * views.size)
        product = self.beliefs.masses(
            Histories(levels, levels.astype(float), (levels + 1).astype(float)), ring
        )
        for column in views.T:
            product = masses.multiply(product, messages.take(column, 0), ring)
        return (product[:, 2:] - product[:, :2]).astype(np.int64)

    def _remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        meter = self._meter
        found: T | None = meter.store.get((self.beliefs, key))
        if found is None:
            meter.expect(self._needs.get(key, 0))
            before = meter.owed
            try:
                found = make()
            except OutOfBudget as refusal:
                self._needs[key] = refusal.need - before
                raise
            meter.store.put((self.beliefs, key), found)
        return found

    def _tables(self, factors: list[Factor], ring: Ring) -> list[Table]:
        tables, held = [], self._meter.held
        for factor in factors:
            tables.append(self._remembered((factor, ring), partial(self._table, factor, ring)))
            self._meter.held += tables[-1].nbytes
        self._meter.held = held
        return tables

    def _table(self, factor: Factor, ring: Ring) -> Table:
        match factor:
            case Leaves():
                return counts.leaves_table(factor, self.beliefs, ring, self._meter)
            case Threshold():
                return counts.threshold_table(factor, self.beliefs, ring, self._meter)
            case Marginal():
                return self._marginal(factor, ring)
            case Support(rule):
                keys = self._tables([rule], REAL)[0].keys
                return Table(keys, masses.ones(len(keys), ring), 0.0)
            case Message():
                return self._message(factor, ring)

    def _marginal(self, factor: Marginal, ring: Ring) -> Table:
        cone, beliefs, meter = factor.cone, self.beliefs, self._meter
        ports = sum(
            len(b.ports) for b, shown in zip(cone.branches, factor.exposed, strict=True) if shown
        )
        if (bits := cone.round + ports * (cone.round - 1)) > KEY_BITS:
            raise OutOfBudget
        inbox, parts = self.inbox(cone, cone.round, ring), None
        real = inbox if ring == REAL else self.inbox(cone, cone.round)
        if cone.round == 3 and beliefs.signal.atomic:
            parts = halves.parting(
                factor, dict(zip(cone.branches, real.first_views(), strict=True))
            )
        if parts:
            meeting = halves.Meeting(parts, real, beliefs, partial(self.leads, cone, real), meter)
            table = meeting.marginal(factor.exposed, inbox, ring)
        else:
            table = rules.marginal(
                self._rule(cone, cone.round), inbox, factor.exposed, beliefs, ring, meter
            )
        meter.reserve(3 * table.nbytes)
        return table.with_mirror(bits) if beliefs.symmetric else table

    def _message(self, message: Message, ring: Ring) -> Table:
        network, meter = message.branch.network(message.round), self._meter
        self._screen(message, network)
        tables = self._tables([factor for factor, _ in network.factors], ring)
        children = self._order(message, network, tables) if len(tables) > 2 else [[0, 1]]
        held = sum(table.nbytes for table in tables)
        meter.held += held
        table = contract(network, tables, children, self.beliefs.symmetric, ring, meter)
        meter.held -= held
        return table

    def _screen(self, message: Message, network: Network) -> None:
        """Turn down a hopeless network of counts before its tables are made."""
        rows = [f.rows for f, _ in network.factors if isinstance(f, Leaves | Threshold)]
        if len(rows) == len(network.factors) > 2 and sum(rows) > _SCREENED_ROWS:
            if message not in self._screened:
                self._screened[message] = ordering.best_order(
                    network, rows, {}, STEP, self._meter
                ).work
            self._meter.expect(self._screened[message] / _SCREENING_OPTIMISM)

    def _order(self, message: Message, network: Network, tables: list[Table]) -> list[list[int]]:
        if message not in self._orders:
            rows = [float(len(table)) for table in tables]
            order = ordering.best_order(
                network,
                rows,
                ordering.fitted_entropies(network, rows),
                self._meter.allowance,
                self._meter,
            )
            self._meter.expect(order.work / _OPTIMISM / (1 + self.beliefs.symmetric))
            self._orders[message] = order.children
        return self._orders[message]

    def _rule(self, cone: Cone, round: int) -> Rule:
        """Return the root's rule up to this round, with the symmetry of the whole cone."""
        if round == 1:
            return Rule.first(len(cone.branches), self.beliefs)
        return self._remembered((cone, round), partial(self._next_rule, cone, round))

    def _next_rule(self, cone: Cone, round: int) -> Rule:
        inbox, before = self.inbox(cone, round), self._rule(cone, round - 1)
        cells, views, y = rules.next_views(before, inbox, self._meter)
        leads = partial(self.leads, cone, inbox, views)
        histories = before.histories.take(cells)
        parents, histories = self.beliefs.split(histories, y, inbox.tolerance(), round, leads)
        return Rule(round, views.take(parents, 0), inbox.table.keys, histories)
