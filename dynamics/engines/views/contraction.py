"""Sums of products of dense tables whose variables are single actions."""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Floats, Int64s
from topo.runtime.bits import lowest_bit

Variables = tuple[Hashable, ...]  # variable k is bit k of a row's number

PRIME_BITS = 24  # so that a float holds the sum of 16 products of residues
_PIECE = 2**22  # products for one call of the kernel


class Join(NamedTuple):
    """Multiply two tables, and sum over the variables that nothing else has."""

    left: int
    right: int
    kept: Variables
    summed: Variables


class Order(NamedTuple):
    """How to multiply some tables. Each join's result is numbered after those before it.

    Attributes:
        inputs: The variables of each table. Table 0 is the constant 1.
        joins: The steps, of which the last gives the result.
        products: The multiplications for one column.
        largest: The rows of the largest table.
        slack: A bound on the result's relative rounding error, in floats.
    """

    inputs: list[Variables]
    joins: list[Join]
    products: float
    largest: float
    slack: float


def order_joins(factors: list[Variables], output: Variables) -> Order:
    """Choose the joins greedily. The result has those variables of `output` that occur."""
    from opt_einsum.paths import greedy

    inputs = [(), *factors]
    sizes = {variable: 2 for variables in factors for variable in variables}
    sets, wanted = list(map(frozenset, inputs)), frozenset(output).intersection(sizes)
    path = greedy(sets, wanted, sizes) if factors else []
    tables, waiting = list(inputs), list(range(len(inputs)))
    joins: list[Join] = []
    for places in path:
        left, *others = [waiting.pop(place) for place in sorted(places, reverse=True)]
        for done, right in enumerate(others, 1):
            needed = wanted.union(*(tables[k] for k in (*waiting, *others[done:])))
            both = dict.fromkeys(tables[left] + tables[right])
            last = len(joins) == len(factors) - 1
            kept = tuple(x for x in (output if last else both) if x in needed and x in both)
            joins.append(Join(left, right, kept, tuple(x for x in both if x not in needed)))
            tables.append(kept)
            left = len(tables) - 1
        waiting.append(left)
    products = sum(2.0 ** len(join.kept + join.summed) for join in joins)
    slack = 2.0**-52 * sum(2.0 ** len(join.summed) + 2 for join in joins)
    return Order(inputs, joins, products, 2.0 ** max(map(len, tables)), slack)


def contract(order: Order, factor: Callable[[int], Floats], moduli: Floats) -> Floats:
    """Run the joins. Tables are made only when needed, by `factor` from their place among them.

    Each column is worked modulo its entry of `moduli`, of at most `PRIME_BITS`, or in floats for 0.
    """
    variables = order.inputs + [join.kept for join in order.joins]
    tables = {0: np.ones((1, len(moduli)))}
    for number, join in enumerate(order.joins, len(order.inputs)):
        left, right = (tables.pop(k) if k in tables else factor(k - 1) for k in join[:2])
        places = [{x: 1 << bit for bit, x in enumerate(variables[k])} for k in join[:2]]
        strides = [[side.get(x, 0) for x in (*join.summed, *join.kept, None)] for side in places]
        tables[number] = _join(left, right, np.array(strides), len(join.summed), moduli)
    return tables.popitem()[1]


def _join(left: Floats, right: Floats, strides: Int64s, summed: int, moduli: Floats) -> Floats:
    result = np.zeros((1 << strides.shape[1] - 1 - summed, len(moduli)))
    parallel_map(
        lambda rows: _sum_products(left, right, strides, summed, moduli, *rows, result),
        chunks(len(result), math.ceil(_PIECE / (len(moduli) << summed))),
    )
    return result


@kernel
def _sum_products(
    left: Floats,
    right: Floats,
    strides: Int64s,
    summed: int,
    moduli: Floats,
    start: int,
    stop: int,
    result: Floats,
) -> None:
    """Count through all the variables, the summed ones lowest, and follow both tables' rows."""
    steps, i, j = strides.copy(), 0, 0
    for bit in range(strides.shape[1]):
        for lower in range(bit):  # setting a bit clears those below it
            steps[0, bit] -= strides[0, lower]
            steps[1, bit] -= strides[1, lower]
        if start << summed >> bit & 1:
            i, j = i + strides[0, bit], j + strides[1, bit]
    modular, last = moduli[0] > 0, (1 << summed) - 1
    for term in range(start << summed, stop << summed):
        row = term >> summed
        for column in range(len(moduli)):
            result[row, column] += left[i, column] * right[j, column]
        if modular and (term & last == last or term & 15 == 15):  # 16 products stay below 2⁵³
            for column in range(len(moduli)):
                result[row, column] -= moduli[column] * np.floor(
                    result[row, column] / moduli[column]
                )
        bit = lowest_bit(term + 1)
        i, j = i + steps[0, bit], j + steps[1, bit]
