"""In which order to multiply a network's tables: a tree of joins, found by annealing.

Sizes are estimated as a database would, in bits. A join of two tables has as many products as
their rows make pairs, less the bits that must match, and keeps no more rows than its variables
have values.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.masses import Floats, Integers
from dynamics.engines.cone.meter import STEP, Meter
from dynamics.engines.cone.shapes import Network, Variable
from dynamics.engines.cone.tables import KEY_BITS, PAIR_WORK, ROW_WORK
from topo.runtime import kernel

_PLANNING_SHARE = 0.03
_MAX_SWEEPS = 4096
_HOPELESS = 1e4  # times the budget: more annealing will not bring it within reach
_JOINT, _SIZE, _WORK = range(3)


class Order(NamedTuple):
    """Join k of n − 1 multiplies the two `children[k]`, and is node n + k. The last is the root."""

    children: list[list[int]]
    work: float
    rows: float


def totals(network: Network) -> dict[Variable, int]:
    """A variable is summed out when a table's amount of it reaches this total."""
    amounts = dict.fromkeys(network.output, 1)
    for _, scope in network.factors:
        for variable, amount in scope.items():
            amounts[variable] = amounts.get(variable, 0) + amount
    return amounts


def best_order(
    network: Network, rows: list[float], entropies: Mapping[Variable, float], meter: Meter
) -> Order:
    """Anneal for longer and longer, until planning has cost a small share of the plan.

    Args:
        rows: The size of each factor.
        entropies: The bits that an action adds to a table, where that is not 1.
    """
    count, total = len(rows), totals(network)
    meter.charge(STEP + 100 * count)
    columns = dict(zip(total, range(len(total)), strict=True))
    amounts = np.zeros((2 * count, len(total)), np.int64)
    for k, (_, scope) in enumerate(network.factors):
        amounts[k, [columns[variable] for variable in scope]] = list(scope.values())
    # A count has a negative weight: the bits that must match when it is complete.
    weights = [entropies.get(v, 1.0) if v[1] else -math.log2(n / 2 + 1) for v, n in total.items()]
    problem = amounts, np.array(list(total.values())), np.array(weights), np.log2(rows, dtype=float)
    best, spent, sweeps = Order([], math.inf, math.inf), 0.0, 4
    while spent < _PLANNING_SHARE * best.work and sweeps <= _MAX_SWEEPS:
        work = sweeps * count * (10 + len(total) / 2)
        meter.charge(work)
        children, costs = _anneal(*problem, sweeps)
        order = Order(children.tolist(), costs[:, _WORK].sum(), 2 ** costs[:, _SIZE].max())
        best, spent, sweeps = min(best, order, key=lambda o: o.work), spent + work, 2 * sweeps
        if sweeps > 32 and best.work > _HOPELESS * meter.work:
            break
    return best


@kernel
def _anneal(
    amounts: Integers, total: Integers, weights: Floats, sizes: Floats, sweeps: int
) -> tuple[Integers, Floats]:
    """Rotate the tree at random, from a chain that starts with the outermost factors."""
    count, spare = len(sizes), 2 * len(sizes) - 1
    children, costs = np.empty((count - 1, 2), np.int64), np.zeros((2 * count, 3))
    for k in range(count):
        costs[k, _JOINT] = costs[k, _SIZE] = sizes[k]
    for k in range(count - 1):
        children[k, 0], children[k, 1] = count + k - 1, count - k - 2
        _estimate(amounts, costs, children[k, 0], children[k, 1], count + k, total, weights)
    random = sweeps
    for sweep in range(sweeps):
        heat = 0.5 * (1 - (sweep + 1) / sweeps) ** 2
        for k in range(count - 1):
            random = random * 6364136223846793005 + 1442695040888963407
            side, turn = (random >> 62) & 1, (random >> 61) & 1
            side = side if children[k, side] >= count else 1 - side
            child, aunt, node = children[k, side], children[k, 1 - side], count + k
            if child < count:
                continue
            stays, leaves = children[child - count, turn], children[child - count, 1 - turn]
            kept = costs[node, _WORK]
            _estimate(amounts, costs, stays, aunt, spare, total, weights)
            _estimate(amounts, costs, spare, leaves, node, total, weights)
            ratio = (costs[spare, _WORK] + costs[node, _WORK]) / (costs[child, _WORK] + kept)
            if ratio * (((random >> 30) & 0xFFFFFF) / 0xFFFFFF) ** heat <= 1:
                children[child - count, 1 - turn], children[k, 1 - side] = aunt, leaves
                _estimate(amounts, costs, stays, aunt, child, total, weights)
            else:
                costs[node, _WORK] = kept
    return children, costs[:spare]


@kernel
def _estimate(
    amounts: Integers, costs: Floats, a: int, b: int, node: int, total: Integers, weights: Floats
) -> None:
    """Make `node` the join of `a` and `b`."""
    matched, values, counts, bits = 0.0, 0.0, 1.0, 0
    for v in range(len(total)):
        amounts[node, v] = amount = amounts[a, v] + amounts[b, v]
        both, stays = amounts[a, v] * amounts[b, v] > 0, 0 < amount < total[v]
        if weights[v] >= 0:
            matched += both * weights[v]
            values += stays * weights[v]
            bits += stays
        elif stays:
            counts *= amount + 1
            while amount:
                bits, amount = bits + 1, amount >> 1
        else:
            matched -= both * weights[v]
    costs[node, _JOINT] = costs[a, _JOINT] + costs[b, _JOINT] - matched
    size = min(costs[node, _JOINT], values + math.log2(counts))
    costs[node, _SIZE] = size = min(size if bits <= KEY_BITS else bits, 400)
    pairs = math.exp2(max(costs[a, _SIZE] + costs[b, _SIZE] - matched, size))
    rows = math.exp2(costs[a, _SIZE]) + math.exp2(costs[b, _SIZE]) + math.exp2(size)
    costs[node, _WORK] = STEP + PAIR_WORK * pairs + ROW_WORK * rows
