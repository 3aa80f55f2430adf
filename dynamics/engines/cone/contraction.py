"""Variable elimination: multiply a network's tables in a given order.

Where a product would be too large to hold, some actions are fixed, and the rest of the
elimination runs once for each of their values: a *slice* at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.joins import Overflow, Wiring, join
from dynamics.engines.cone.masses import EPSILON, Integers, Masses, Ring
from dynamics.engines.cone.meter import STEP, Meter, Refused
from dynamics.engines.cone.ordering import SLICE_ROWS, totals
from dynamics.engines.cone.shapes import Network, Scope, Variable, width
from dynamics.engines.cone.tables import (
    KEY_BITS,
    ROW_BYTES,
    ROW_WORK,
    Table,
    collect,
    gather,
    remap,
)

_TABLES_AT_ONCE = 14  # about how many of the largest size a sliced elimination holds


class _Operand(NamedTuple):
    table: Table
    scope: Scope

    def read(self, variables: list[Variable]) -> Integers:
        """Return each row's values of these actions as the bits of a number, 0 where absent."""
        wires = [
            1 << variables.index(variable) if variable in variables else 0
            for variable, amount in self.scope.items()
            for _ in range(width(variable, amount))
        ]
        return remap(self.table.keys, np.array(wires, np.int64))


def contract(
    network: Network, tables: list[Table], children: list[list[int]], ring: Ring, meter: Meter
) -> Table:
    """Return the product of the tables, summed over all but the output, and sorted by key."""
    elimination = _Elimination(network, ring, meter)
    operands = [_Operand(t, scope) for t, (_, scope) in zip(tables, network.factors, strict=True)]
    joins = dict(enumerate(children[: len(tables) - 1], len(tables)))
    held = meter.held
    elimination.run(dict(enumerate(operands)), joins, [], 1.0)
    meter.held = held
    table = elimination.result()
    meter.reserve(2.5 * table.nbytes)
    meter.charge(STEP + 2 * ROW_WORK * len(table))
    order = table.keys.argsort()
    return Table(table.keys[order], table.masses.take(order, 0), table.slack)


class _Elimination:
    def __init__(self, network: Network, ring: Ring, meter: Meter) -> None:
        self._output, self._totals = network.output, totals(network)
        self._ring, self._meter = ring, meter
        self._rows = min(SLICE_ROWS, max(meter.room / ROW_BYTES / _TABLES_AT_ONCE, 16))
        self._pieces: list[tuple[Integers, Masses]] = []
        self._slack, self._slices = 0.0, 0
        self._done = self._sliced_at = 0.0  # the share of the slices finished, and since when

    def run(
        self,
        live: dict[int, _Operand],
        joins: dict[int, list[int]],
        fixed: list[Variable],
        share: float,
    ) -> None:
        """Do the joins that fit, and slice for the rest. `share` is this slice's part of all."""
        meter, held = self._meter, self._meter.held
        blocked: dict[int, tuple[float, list[Variable]]] = {}
        while ready := [
            n for n, (a, b) in joins.items() if a in live and b in live and n not in blocked
        ]:
            for node in ready:
                meter.held = held + sum(operand.table.nbytes for operand in live.values())
                left, right = sorted((live[k] for k in joins[node]), key=lambda o: -len(o.table))
                wiring, scope = _wire(left.scope, right.scope, self._totals)
                free = [variable for variable in scope if variable[1] and variable not in fixed]
                most = self._rows if free else math.inf
                try:
                    table = join(left.table, right.table, wiring, most, self._ring, meter)
                except Overflow as overflow:
                    blocked[node] = overflow.rows, free
                    continue
                live[node] = _Operand(table, scope)
                for child in joins.pop(node):
                    del live[child]
                del left, right, table
        meter.held = held + sum(operand.table.nbytes for operand in live.values())
        if blocked:
            self._slice(live, joins, fixed, share, *max(blocked.values()))
        else:
            self._keep(live.popitem()[1], fixed, share)
        meter.held = held

    def result(self) -> Table:
        self._meter.reserve(2 * ROW_BYTES * sum(len(keys) for keys, _ in self._pieces))
        table, self._pieces = gather(self._pieces, self._slack + self._slices * EPSILON), []
        return table

    def _slice(
        self, live: dict[int, _Operand], joins: dict[int, list[int]], fixed: list[Variable],
        share: float, rows: float, free: list[Variable],
    ) -> None:  # fmt: skip
        def merit(variable: Variable) -> tuple[bool, int, int]:
            # A table without the variable is read again by every slice.
            rows = sum(len(table) for table, scope in live.values() if variable in scope)
            return variable in self._output, rows, -variable[1]

        count = min(math.ceil(math.log2(rows / self._rows)) + 1, 6)
        chosen = sorted(free, key=merit, reverse=True)[:count]
        self._sliced_at = self._sliced_at or self._meter.spent
        size = sum(len(operand.table) for operand in live.values())
        self._meter.charge(size * (1 + 2 ** len(chosen) / 16))
        self._meter.held += size
        values = np.arange(1 << len(chosen))
        codes, masks, weights = {}, {}, np.ones(len(values))
        for node, operand in live.items():
            masks[node] = sum(1 << k for k, v in enumerate(chosen) if v in operand.scope)
            codes[node] = operand.read(chosen).astype(np.uint8)
            weights *= np.bincount(codes[node], minlength=len(values))[values & masks[node]]
            weights /= weights.sum() or 1
        for value in np.flatnonzero(weights).tolist():
            part = {
                node: _restricted(operand, codes[node] == value & masks[node])
                if masks[node]
                else operand
                for node, operand in live.items()
            }
            self.run(part, dict(joins), fixed + chosen, share * weights[value])

    def _keep(self, operand: _Operand, fixed: list[Variable], share: float) -> None:
        meter, table = self._meter, operand.table
        self._pieces.append((operand.read(self._output), table.masses))
        self._slack, self._slices = max(self._slack, table.slack), self._slices + 1
        if not fixed:
            return
        if not set(fixed) <= set(self._output):
            table = self.result()
            meter.charge(2 * ROW_WORK * len(table))
            self._pieces = [collect(table.keys, table.masses, self._ring)]
        # The slices so far tell, early, whether the rest can fit.
        self._done += share
        rest = max(1 / self._done - 1, 0) / 4
        size = ROW_BYTES * sum(len(keys) for keys, _ in self._pieces)
        meter.reserve(size * (1 + rest))
        meter.expect((meter.spent - self._sliced_at) * rest)


def _restricted(operand: _Operand, wanted: np.ndarray) -> _Operand:
    table, rows = operand.table, np.flatnonzero(wanted)
    return _Operand(Table(table.keys[rows], table.masses.take(rows, 0), table.slack), operand.scope)


def _wire(left: Scope, right: Scope, total: dict[Variable, int]) -> tuple[Wiring, Scope]:
    """Lay out a join. Shared actions must agree; shared counts add, and match once complete."""
    scope: Scope = {}
    match: dict[Variable, int] = {}
    output: dict[Variable, int] = {}
    match_bits = bits = offset = 0
    for variable in left | right:
        amount = left.get(variable, 0) + right.get(variable, 0)
        stays = amount < total[variable]
        if stays:
            scope[variable], output[variable] = amount, 1 << bits
            bits += width(variable, amount)
        if variable in left and variable in right and (variable[1] or not stays):
            match[variable] = 1 << match_bits
            offset += 0 if variable[1] else amount // 2 << match_bits
            match_bits += width(variable, amount // 2)
    if max(bits, match_bits + 1) > KEY_BITS:
        raise Refused
    lefts: list[tuple[int, int, int]] = []
    rights: list[tuple[int, int]] = []
    for variable, amount in left.items():
        matched, kept = match.get(variable, 0), output.get(variable, 0)
        fixed = kept if variable[1] or variable not in right else 0
        lefts += [(matched << k, kept << k, fixed << k) for k in range(width(variable, amount))]
    for variable, amount in right.items():
        matched = match.get(variable, 0) * (1 if variable[1] else -1)
        kept = 0 if variable[1] and variable in left else output.get(variable, 0)
        rights += [(matched << k, kept << k) for k in range(width(variable, amount))]
    wires = (np.array(side, np.int64).T.copy() for side in (lefts, rights))
    adds = any(not v[1] and v in left and v in right for v in scope)
    return Wiring(next(wires), next(wires), offset, adds), scope
