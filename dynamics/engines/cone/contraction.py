"""Variable elimination: multiply a network's tables in a given order."""

import numpy as np

from dynamics.engines.cone.masses import Ring
from dynamics.engines.cone.meter import STEP, Meter, Refused
from dynamics.engines.cone.ordering import totals
from dynamics.engines.cone.shapes import Network, Scope, Variable, width
from dynamics.engines.cone.tables import KEY_BITS, ROW_WORK, Table, Wiring, join, remap


def contract(
    network: Network, tables: list[Table], children: list[list[int]], ring: Ring, meter: Meter
) -> Table:
    """Return the product of the tables, summed over all but the output, and sorted by key."""
    total = totals(network)

    def product(node: int) -> tuple[Table, Scope]:
        if node < len(tables):
            return tables[node], network.factors[node][1]
        first = product(children[node - len(tables)][0])
        meter.held += first[0].nbytes
        second = product(children[node - len(tables)][1])
        meter.held -= first[0].nbytes
        if len(first[0]) < len(second[0]):
            first, second = second, first
        wiring, scope = _wire(first[1], second[1], total)
        return join(first[0], second[0], wiring, ring, meter), scope

    table, scope = product(2 * len(tables) - 2)
    meter.reserve(2.5 * table.nbytes)
    meter.charge(STEP + 2 * ROW_WORK * len(table))
    places = dict(zip(network.output, range(len(network.output)), strict=True))
    keys = remap(table.keys, np.array([1 << places[variable] for variable in scope], np.int64))
    order = keys.argsort()
    return Table(keys[order], table.masses.take(order, 0), table.slack)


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
    return Wiring(next(wires), next(wires), offset, bits), scope
