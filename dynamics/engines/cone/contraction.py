"""Variable elimination: multiply a network's tables in a given order.

Where a product would be too large to hold, some actions are fixed, and the rest of the
elimination runs once for each of their values: a *slice* at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cone.joins import Overflow, Wiring, join
from dynamics.engines.cone.meter import STEP, JobMeter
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
from dynamics.numerics.masses import EPSILON, Masses, Ring
from dynamics.query.budget import OutOfBudget
from topo.runtime.arrays import Int64s

_ACTIONS_AT_ONCE = 6
_TABLES_AT_ONCE = 14  # about how many of the largest size a sliced elimination holds


class _Operand(NamedTuple):
    table: Table
    scope: Scope

    def read(self, variables: list[Variable]) -> Int64s:
        """Return each row's values of these actions as the bits of a number, 0 where absent."""
        wires = [
            1 << variables.index(variable) if variable in variables else 0
            for variable, amount in self.scope.items()
            for _ in range(width(variable, amount))
        ]
        return remap(self.table.keys, np.array(wires, np.int64))

    def where(self, wanted: NDArray[np.bool_]) -> "_Operand":
        table, rows = self.table, np.flatnonzero(wanted)
        return _Operand(
            Table(table.keys[rows], table.masses.take(rows, 0), table.slack), self.scope
        )


_Live = dict[int, _Operand]


def contract(
    network: Network,
    tables: list[Table],
    children: list[list[int]],
    symmetric: bool,
    ring: Ring,
    meter: JobMeter,
) -> Table:
    """Return the product of the tables, summed over all but the output, and sorted by key.

    In a `symmetric` model only the rows whose highest bit is 0 are computed. If that bit is the
    root's first action, the others are left out, as they are from the root's strategy.
    """
    operands = [_Operand(t, scope) for t, (_, scope) in zip(tables, network.factors, strict=True)]
    fixed = network.output[-1:] if symmetric and len(tables) > 1 else []
    for k, operand in enumerate(operands):
        if fixed and fixed[0] in operand.scope:
            operands[k] = operand.where(operand.read(fixed) == 0)
    joins = dict(enumerate(children[: len(tables) - 1], len(tables)))
    elimination = _Elimination(network, ring, meter)
    elimination.run(dict(enumerate(operands)), joins, fixed, 1.0)
    table = elimination.result()
    mirror = bool(fixed) and fixed[0].agent != 0
    meter.reserve((4 if mirror else 2.5) * table.nbytes)
    meter.charge(STEP + 2 * ROW_WORK * len(table))
    order = table.keys.argsort()
    table = Table(table.keys[order], table.masses.take(order, 0), table.slack)
    return table.with_mirror(len(network.output)) if mirror else table


class _Elimination:
    def __init__(self, network: Network, ring: Ring, meter: JobMeter) -> None:
        self._output, self._totals = network.output, totals(network)
        self._ring, self._meter = ring, meter
        self._most_rows = max(meter.room / ROW_BYTES / _TABLES_AT_ONCE, 16)
        self._slice_rows = min(SLICE_ROWS, self._most_rows)
        self._pieces: list[tuple[Int64s, Masses]] = []
        self._slack, self._slices = 0.0, 0
        self._done = self._sliced_at = 0.0  # the share of the slices finished, and since when

    def run(
        self, live: _Live, joins: dict[int, list[int]], fixed: list[Variable], share: float
    ) -> None:
        """Do the joins that fit, and slice for the rest. `share` is this slice's part of all."""
        held = self._meter.held
        blocked: dict[int, tuple[float, list[Variable]]] = {}
        limits = dict.fromkeys(joins, self._slice_rows)
        while joins:
            ready = [
                n for n, (a, b) in joins.items() if a in live and b in live and n not in blocked
            ]
            for node in ready:
                self._meter.held = held + sum(operand.table.nbytes for operand in live.values())
                if overflow := self._join(live, joins, node, fixed, limits[node]):
                    blocked[node] = overflow
            if ready:
                continue
            chosen = self._choose(live, *max(blocked.values()))
            # Every slice would repeat a join that lacks the chosen actions. Do it now if it fits.
            common = [
                n
                for n, (rows, free) in blocked.items()
                if set(free).isdisjoint(chosen) and max(rows, limits[n]) < self._most_rows
            ]
            if not common:
                self._slice(live, joins, fixed, chosen, share)
                break
            for node in common:
                limits[node] = self._most_rows
                del blocked[node]
        else:
            self._keep(live.popitem()[1], fixed, share)
        self._meter.held = held

    def result(self) -> Table:
        self._meter.reserve(2 * ROW_BYTES * sum(len(keys) for keys, _ in self._pieces))
        table, self._pieces = gather(self._pieces, self._slack + self._slices * EPSILON), []
        return table

    def _join(
        self,
        live: _Live,
        joins: dict[int, list[int]],
        node: int,
        fixed: list[Variable],
        most: float,
    ) -> tuple[float, list[Variable]] | None:
        """Replace two operands by their product, or return its size and the actions to slice."""
        left, right = sorted((live[k] for k in joins[node]), key=lambda o: -len(o.table))
        wiring, scope = _wire(left.scope, right.scope, self._totals)
        free = [variable for variable in scope if variable.round and variable not in fixed]
        try:
            table = join(
                left.table, right.table, wiring, most if free else math.inf, self._ring, self._meter
            )
        except Overflow as overflow:
            return overflow.rows, free
        live[node] = _Operand(table, scope)
        for child in joins.pop(node):
            del live[child]
        return None

    def _choose(self, live: _Live, rows: float, free: list[Variable]) -> list[Variable]:
        def merit(variable: Variable) -> tuple[bool, int, int]:
            # A table without the variable is read again by every slice.
            rows = sum(len(table) for table, scope in live.values() if variable in scope)
            return variable in self._output, rows, -variable.round

        count = min(math.ceil(math.log2(rows / self._slice_rows)) + 1, _ACTIONS_AT_ONCE)
        return sorted(free, key=merit, reverse=True)[:count]

    def _slice(
        self,
        live: _Live,
        joins: dict[int, list[int]],
        fixed: list[Variable],
        chosen: list[Variable],
        share: float,
    ) -> None:
        meter, values = self._meter, np.arange(1 << len(chosen))
        self._sliced_at = self._sliced_at or meter.spent
        size = sum(len(operand.table) for operand in live.values())
        meter.charge(size * (1 + len(values) / 16))
        meter.held += size
        codes, masks, weights = {}, {}, np.ones(len(values))
        for node, operand in live.items():
            masks[node] = sum(1 << k for k, v in enumerate(chosen) if v in operand.scope)
            codes[node] = operand.read(chosen).astype(np.uint8)
            weights *= np.bincount(codes[node], minlength=len(values))[values & masks[node]]
            weights /= weights.sum() or 1
        for value in np.flatnonzero(weights).tolist():
            part = {
                k: live[k].where(codes[k] == value & masks[k]) if masks[k] else live[k]
                for k in live
            }
            self.run(part, dict(joins), fixed + chosen, share * weights[value])

    def _keep(self, operand: _Operand, fixed: list[Variable], share: float) -> None:
        meter, table = self._meter, operand.table
        self._pieces.append((operand.read(self._output), table.masses))
        self._slack, self._slices = max(self._slack, table.slack), self._slices + 1
        if not self._sliced_at:
            return
        if not set(fixed) <= set(self._output):
            table = self.result()
            meter.charge(2 * ROW_WORK * len(table))
            self._pieces = [collect(table.keys, table.masses, self._ring)]
        # The slices so far tell, early, whether the rest can fit.
        self._done += share
        rest = max(1 / self._done - 1, 0) * min(0.3 + 3 * self._done, 0.8)
        meter.reserve(ROW_BYTES * sum(len(keys) for keys, _ in self._pieces) * (2 + rest))
        meter.expect((meter.spent - self._sliced_at) * rest)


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
        if variable in left and variable in right and (variable.round or not stays):
            match[variable] = 1 << match_bits
            offset += 0 if variable.round else amount // 2 << match_bits
            match_bits += width(variable, amount // 2)
    if max(bits, match_bits + 1) > KEY_BITS:
        raise OutOfBudget
    lefts: list[tuple[int, int, int]] = []
    rights: list[tuple[int, int]] = []
    for variable, amount in left.items():
        matched, kept = match.get(variable, 0), output.get(variable, 0)
        fixed = kept if variable.round or variable not in right else 0
        lefts += [(matched << k, kept << k, fixed << k) for k in range(width(variable, amount))]
    for variable, amount in right.items():
        matched = match.get(variable, 0) * (1 if variable.round else -1)
        kept = 0 if variable.round and variable in left else output.get(variable, 0)
        rights += [(matched << k, kept << k) for k in range(width(variable, amount))]
    wires = (np.array(side, np.int64).T.copy() for side in (lefts, rights))
    adds = any(not v.round and v in left and v in right for v in scope)
    return Wiring(next(wires), next(wires), offset, adds), scope
