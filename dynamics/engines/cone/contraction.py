"""Variable elimination: multiply a network's tables in a given order.

Where a product would be too large to hold, some actions are fixed, and the rest of the
elimination runs once for each of their values: a *slice* at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cone import symmetries
from dynamics.engines.cone.joins import INDEXED_ROW_BYTES, Indexed, Overflow, join
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.ordering import SLICE_ROWS, totals
from dynamics.engines.cone.shapes import Network, Scope, Variable
from dynamics.engines.cone.tables import ROW_BYTES, ROW_WORK, Table, collect, gather, remap
from dynamics.engines.cone.wiring import Wiring, wires_of, wiring_of
from dynamics.numerics.masses import EPSILON, Masses, Ring
from topo.runtime.arrays import Int64s

_ACTIONS_AT_ONCE = 6
_LOPSIDED = 2  # a shared table is indexed if it has this many times the rows of its partner
_FAIR_TRIAL = 0.05  # of a job's work: the first slices also pay for what all slices share
_TABLES_AT_ONCE = 14  # about how many of the largest size a sliced elimination holds


class _Operand(NamedTuple):
    """A table and its variables. It is `shared` if other slices will use the very same table."""

    table: Table
    scope: Scope
    shared: bool = False

    def read(self, variables: list[Variable]) -> Int64s:
        """Return each row's values of these actions as the bits of a number, 0 where absent."""
        wires = wires_of(self.scope, {variable: 1 << k for k, variable in enumerate(variables)})
        return remap(self.table.keys, np.array(wires, np.int64))

    def where(self, wanted: NDArray[np.bool_]) -> "_Operand":
        table, rows = self.table, np.flatnonzero(wanted)
        return _Operand(
            Table(table.keys[rows], table.masses.take(rows, 0), table.slack), self.scope
        )


_Live = dict[int, _Operand]  # the operands that wait for a join, by their node in the order
_Fixed = dict[Variable, int]  # the actions that a slice fixes, with their values


class Method(NamedTuple):
    """How to multiply a network: the `children` of an `Order`, and symmetries of its output."""

    children: list[list[int]]
    permutations: list[symmetries.Permutation]


def contract(
    network: Network,
    tables: list[Table],
    method: Method,
    symmetric: bool,
    ring: Ring,
    meter: JobMeter,
) -> Table:
    """Return the product of the tables, summed over all but the output, and sorted by key.

    In a `symmetric` model only the rows whose highest bit is 0 are computed, and the rest are
    their mirror image. If that bit is the root's first action they are left out, as they are from
    the root's strategy.
    """
    held = sum(table.nbytes for table in tables)
    meter.held += held
    elimination = _Elimination(network, method.permutations, ring, meter)
    fixed = dict.fromkeys(network.output[-1:] if symmetric and len(tables) > 1 else [], 0)
    live = {}
    for node, (table, (_, scope)) in enumerate(zip(tables, network.factors, strict=True)):
        operand = _Operand(table, scope)
        if not scope.keys().isdisjoint(fixed):
            operand = operand.where(operand.read(list(fixed)) == 0)
        live[node] = elimination.pruned(operand, elimination.comparisons(scope))
    elimination.run(
        live, dict(enumerate(method.children[: len(tables) - 1], len(tables))), fixed, 1.0
    )
    meter.held -= held
    table, images = _whole(elimination.pieces(), meter), len(method.permutations)
    mirror = bool(fixed) and network.output[-1].agent != 0
    meter.reserve((4 if mirror else 2.5) * (1 + images) * table.nbytes)
    meter.charge(STEP + 2 * ROW_WORK * (1 + images) * len(table))
    table = symmetries.with_images(table, network.output, method.permutations)
    meter.charge(ROW_WORK * images * len(table))
    return table.with_mirror(len(network.output)) if mirror else table


def _whole(pieces: list[Table], meter: JobMeter) -> Table:
    """Join the pieces into one table, and empty the list."""
    meter.reserve(2 * sum(piece.nbytes for piece in pieces))
    table = gather([(piece.keys, piece.masses) for piece in pieces], pieces[0].slack)
    pieces.clear()
    return table


class _Elimination:
    """Does a network's joins, slice by slice where it must, and collects the rows of the output."""

    def __init__(
        self,
        network: Network,
        permutations: list[symmetries.Permutation],
        ring: Ring,
        meter: JobMeter,
    ) -> None:
        self._permutations, self._rounds = permutations, network.output[0].round
        self._output, self._totals = network.output, totals(network)
        self._ring, self._meter = ring, meter
        self._most_rows = max(meter.room / ROW_BYTES / _TABLES_AT_ONCE, 16)
        self._index_room = meter.room / 5
        self._most_indexed = self._index_room / INDEXED_ROW_BYTES / 2
        self._slice_rows = min(SLICE_ROWS, self._most_rows)
        self._pieces: list[tuple[Int64s, Masses]] = []
        self._slack, self._slices = 0.0, 0
        self._wirings: dict[tuple[int, int], tuple[Wiring, Scope, set[symmetries.Comparison]]] = {}
        self._indexed: dict[int, Indexed] = {}  # the operands that several slices share
        self._done = self._sliced_at = 0.0  # the share of the slices finished, and since when

    def run(self, live: _Live, joins: dict[int, list[int]], fixed: _Fixed, share: float) -> None:
        """Do the joins that fit, and slice for the rest. `share` is this slice's part of all."""
        held = self._meter.held
        blocked: dict[int, tuple[float, list[Variable]]] = {}
        limits = dict.fromkeys(joins, self._slice_rows)
        while joins:
            ready = [
                n for n, (a, b) in joins.items() if a in live and b in live and n not in blocked
            ]
            for node in ready:
                self._meter.held = held + self._indexed_bytes + _own_bytes(live)
                if overflow := self._join(live, joins, node, fixed, limits[node]):
                    blocked[node] = overflow
            if ready:
                continue
            self._meter.held = held + _own_bytes(live)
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

    @property
    def _indexed_bytes(self) -> int:
        return sum(indexed.nbytes for indexed in self._indexed.values())

    def comparisons(self, scope: Scope) -> set[symmetries.Comparison]:
        if not self._permutations:
            return set()
        return symmetries.comparisons(self._permutations, self._rounds, scope)

    def pruned(self, operand: _Operand, tests: set[symmetries.Comparison]) -> _Operand:
        """Drop the rows that these comparisons show to be images of others."""
        if not tests:
            return operand
        self._meter.charge(len(operand.table) * (1 + len(tests) / 2))
        return operand.where(symmetries.least_rows(operand.table.keys, operand.scope, tests))

    def pieces(self) -> list[Table]:
        """Hand over the rows found so far."""
        pieces, self._pieces = self._pieces, []
        return [Table(*piece, self._slack + self._slices * EPSILON) for piece in pieces]

    def _join(
        self,
        live: _Live,
        joins: dict[int, list[int]],
        node: int,
        fixed: _Fixed,
        most: float,
    ) -> tuple[float, list[Variable]] | None:
        """Replace two operands by their product, or return its size and the actions to slice."""
        # The smaller table is indexed, unless the other's index can serve every slice.
        left, right = sorted(joins[node], key=lambda k: -len(live[k].table))
        large, small = len(live[left].table), len(live[right].table)
        if live[left].shared and _LOPSIDED * small < large < self._most_indexed:
            left, right = right, left
        if (left, right) not in self._wirings:
            self._wirings[left, right] = self._lay_out(live[left].scope, live[right].scope)
        wiring, scope, tests = self._wirings[left, right]
        free = [variable for variable in scope if variable.round and variable not in fixed]
        indexed = self._indexed.pop(right, None)
        self._meter.held -= indexed.nbytes if indexed else 0
        if not indexed or indexed.table is not live[right].table:
            indexed = Indexed(live[right].table, wiring, self._ring, self._meter)
        if live[right].shared and self._indexed_bytes + indexed.nbytes < self._index_room:
            self._indexed[right] = indexed
        try:
            most = most if free else math.inf
            table = join(live[left].table, indexed, most, self._ring, self._meter)
        except Overflow as overflow:
            return overflow.rows, free
        live[node] = self.pruned(_Operand(table, scope), tests)
        for child in joins.pop(node):
            del live[child]
        return None

    def _lay_out(
        self, left: Scope, right: Scope
    ) -> tuple[Wiring, Scope, set[symmetries.Comparison]]:
        """Return a join's wiring and scope, and the comparisons that it first makes possible."""
        wiring, scope = wiring_of(left, right, self._totals)
        return (
            wiring,
            scope,
            self.comparisons(scope) - self.comparisons(left) - self.comparisons(right),
        )

    def _choose(self, live: _Live, rows: float, free: list[Variable]) -> list[Variable]:
        """Choose enough of the free actions to fix, for a product of so many rows to fit."""

        def merit(variable: Variable) -> tuple[bool, int, int]:
            # A table without the variable is read again by every slice.
            rows = sum(len(table) for table, scope, _ in live.values() if variable in scope)
            return variable in self._output, rows, -variable.round

        count = min(math.ceil(math.log2(rows / self._slice_rows)) + 1, _ACTIONS_AT_ONCE)
        return sorted(free, key=merit, reverse=True)[:count]

    def _slice(
        self,
        live: _Live,
        joins: dict[int, list[int]],
        fixed: _Fixed,
        chosen: list[Variable],
        share: float,
    ) -> None:
        """Run the remaining joins once for each value of the chosen actions that can occur."""
        meter, values = self._meter, np.arange(1 << len(chosen))
        self._sliced_at = self._sliced_at or meter.spent
        size = sum(len(operand.table) for operand in live.values())
        meter.charge(size * (1 + len(values) / 16))
        meter.held += size
        scope, before = dict.fromkeys([*chosen, *fixed], 1), enumerate(fixed.values(), len(chosen))
        keys = values + sum(bit << place for place, bit in before)
        # A value's weight is its guessed share of the work, from the rows that agree with it.
        weights = symmetries.least_rows(keys, scope, self.comparisons(scope)).astype(float)
        codes, masks = {}, {}
        for node, operand in live.items():
            masks[node] = sum(1 << k for k, v in enumerate(chosen) if v in operand.scope)
            codes[node] = operand.read(chosen).astype(np.uint8)
            weights *= np.bincount(codes[node], minlength=len(values))[values & masks[node]]
            weights /= weights.sum() or 1
        for value in np.flatnonzero(weights).tolist():
            part = {
                k: live[k].where(codes[k] == value & masks[k])
                if masks[k]
                else live[k]._replace(shared=True)
                for k in live
            }
            bits = {variable: value >> k & 1 for k, variable in enumerate(chosen)}
            self.run(part, dict(joins), fixed | bits, share * weights[value])

    def _keep(self, operand: _Operand, fixed: _Fixed, share: float) -> None:
        """Add a finished slice to the output."""
        meter, table = self._meter, operand.table
        self._pieces.append((operand.read(self._output), table.masses))
        self._slack, self._slices = max(self._slack, table.slack), self._slices + 1
        if not self._sliced_at:
            return
        if not set(fixed) <= set(self._output):
            table = _whole(self.pieces(), meter)
            meter.charge(2 * ROW_WORK * len(table))
            self._pieces = [collect(table.keys, table.masses, self._ring)]
        # The slices so far tell, early, whether the rest can fit.
        self._done += share
        rest = max(1 / self._done - 1, 0) * min(0.3 + 3 * self._done, 0.8)
        meter.reserve(ROW_BYTES * sum(len(keys) for keys, _ in self._pieces) * (2 + rest))
        if (work := meter.spent - self._sliced_at) > _FAIR_TRIAL * meter.allowance:
            # So short a trial cannot vouch for a far larger need, which would forgo a longer one.
            meter.expect(work * min(rest, 1 / _FAIR_TRIAL))


def _own_bytes(live: _Live) -> int:
    """Count the bytes of the operands that no enclosing slice has counted."""
    return sum(operand.table.nbytes for operand in live.values() if not operand.shared)
