"""How the bits of keys move when tables are joined.

A key packs a table's variables into one integer. A new key is always a sum over the set bits of an
old one, and what a bit adds is its *wire*.
"""

from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.shapes import Scope, Variable
from dynamics.engines.cone.tables import KEY_BITS
from dynamics.query.budget import OutOfBudget
from topo.runtime.arrays import Int64s


class Wiring(NamedTuple):
    """How a join reads keys. Each row of an array holds the wires of a key's bits.

    Attributes:
        left: Two rows for the left table: its match key, and its share of the output key.
        right: The same for the right table.
        own_bits: The bits of the left share that the right table cannot alter.
        offset: Added to the right match key.
        adds: Whether both tables add to some count, so that different shares may have one sum.
    """

    left: Int64s
    right: Int64s
    own_bits: int
    offset: int
    adds: bool


def wiring_of(left: Scope, right: Scope, total: dict[Variable, int]) -> tuple[Wiring, Scope]:
    """Lay out a join. Shared actions must agree; shared counts add, and match once complete.

    The product's variables are sorted, so that it reads the same whichever table is on the left.
    """
    scope: Scope = {}
    match: dict[Variable, int] = {}
    output: dict[Variable, int] = {}
    match_bits = bits = own_bits = offset = 0
    adds = False
    for variable in sorted(left | right):
        in_left, in_right, is_action = left.get(variable, 0), right.get(variable, 0), variable.round
        amount = in_left + in_right
        if stays := amount < total[variable]:
            scope[variable], output[variable] = amount, 1 << bits
            bits += 1 if is_action else amount.bit_length()
            if in_left and (is_action or not in_right):
                own_bits += (1 << bits) - output[variable]
        if not (in_left and in_right):
            continue
        if is_action:
            match[variable] = 1 << match_bits
            match_bits += 1
        elif stays:
            adds = True
        else:
            match[variable] = 1 << match_bits
            offset += amount // 2 << match_bits
            match_bits += (amount // 2).bit_length()
    if max(bits, match_bits + 1) > KEY_BITS:
        raise OutOfBudget
    lefts = [wires_of(left, match), wires_of(left, output)]
    # A complete count matches where left = total − right. A shared action is output only once.
    match = {variable: bit if variable.round else -bit for variable, bit in match.items()}
    output = {v: bit for v, bit in output.items() if not (v.round and v in left)}
    rights = [wires_of(right, match), wires_of(right, output)]
    wiring = Wiring(np.array(lefts, np.int64), np.array(rights, np.int64), own_bits, offset, adds)
    return wiring, scope


def wires_of(scope: Scope, places: dict[Variable, int]) -> list[int]:
    """Return what each bit of a key adds to a new key, whose variables start at these places."""
    wires = []
    for variable, amount in scope.items():
        if variable.round:
            wires.append(places.get(variable, 0))
        else:
            wires += [places.get(variable, 0) << k for k in range(amount.bit_length())]
    return wires
