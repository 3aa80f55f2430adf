"""In which order to multiply a network's tables: a tree of joins, found by annealing.

Sizes are estimated as a database would, in bits. A join of two tables has as many products as
their rows make pairs, less the bits that must match, and keeps no more rows than its variables
have values.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.joins import PAIR_WORK
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.shapes import Marginal, Network, Variable
from dynamics.engines.cone.tables import KEY_BITS, ROW_WORK
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int64s

SLICE_ROWS = 1 << 19
_PLANNING_SHARE = 0.03
_LEAST_ENTROPY = 0.2
_LEAST_PAYOFF = 10  # a network costs at least this many times its greedy plan, or near enough
_MAX_SWEEPS = 4096
_HOPELESS = 1e3  # times the stake: more annealing will not bring it within reach
_JOINT, _SIZE, _WORK = range(3)


class Order(NamedTuple):
    """Join k of n − 1 multiplies the two `children[k]`, and is node n + k. The last is the root.

    `rows` is the size of the largest table, and `output` that of the last.
    """

    children: list[list[int]]
    work: float
    rows: float
    output: float


def totals(network: Network) -> dict[Variable, int]:
    """A variable is summed out when a table's amount of it reaches this total."""
    amounts = dict.fromkeys(network.output, 1)
    for _, scope in network.factors:
        for variable, amount in scope.items():
            amounts[variable] = amounts.get(variable, 0) + amount
    return amounts


def entropy(decay: float, round: int) -> float:
    """The bits that an action adds to a table. Fewer and fewer of the longer histories occur."""
    return max(decay ** (round - 1), _LEAST_ENTROPY)


def fitted_entropies(network: Network, rows: list[float]) -> dict[Variable, float]:
    """Return the entropies under which the largest marginal of the longest horizon is dense."""
    marginals = [
        (factor.cone.round, size, k)
        for k, ((factor, _), size) in enumerate(zip(network.factors, rows, strict=True))
        if isinstance(factor, Marginal)
    ]
    if not marginals:
        return {}
    _, size, k = max(marginals)
    rounds, decay = Counter(v.round for v in network.factors[k][1]), 0.75
    for step in (1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 128):
        bits = sum(count * entropy(decay, round) for round, count in rounds.items())
        decay += step if bits < math.log2(size) else -step
    return {v: entropy(decay, v.round) for _, scope in network.factors for v in scope if v.round}


def best_order(
    network: Network,
    rows: list[float],
    entropies: Mapping[Variable, float],
    stake: float,
    meter: JobMeter,
) -> Order:
    """Anneal for longer and longer, until planning has cost a small share of the plan.

    Args:
        rows: The size of each factor.
        entropies: The bits that an action adds to a table, where that is not 1.
        stake: The most work that the plan will be allowed.
    """
    count, total = len(rows), totals(network)
    sweep_work = count * (10 + len(total) / 2)
    meter.expect(_LEAST_PAYOFF * sweep_work * count / 2)
    meter.charge(STEP + 100 * count)
    columns = dict(zip(total, range(len(total)), strict=True))
    amounts = np.zeros((2 * count, len(total)), np.int64)
    for k, (_, scope) in enumerate(network.factors):
        amounts[k, [columns[variable] for variable in scope]] = list(scope.values())
    # A count has a negative weight: the bits that must match when it is complete.
    weights = [
        entropies.get(v, 1.0) if v.round else -math.log2(n / 2 + 1) for v, n in total.items()
    ]
    problem = amounts, np.array(list(total.values())), np.array(weights), np.log2(rows, dtype=float)
    best, spent, sweeps = Order([], math.inf, math.inf, math.inf), 0.0, 4
    while spent < _PLANNING_SHARE * min(best.work, stake) and sweeps <= _MAX_SWEEPS:
        work = STEP + (sweeps + count / 2) * sweep_work
        meter.charge(work)
        children, costs = _anneal(*problem, sweeps)
        sizes = (2 ** costs[:, _SIZE]).tolist()
        order = Order(children.tolist(), float(costs[:, _WORK].sum()), max(sizes), sizes[-1])
        best, spent, sweeps = min(best, order, key=lambda o: o.work), spent + work, 2 * sweeps
        if sweeps > 32 and best.work > _HOPELESS * stake:
            break
    return best


@kernel
def _anneal(
    amounts: Int64s,
    total: Int64s,
    weights: Floats,
    sizes: Floats,
    sweeps: int,
) -> tuple[Int64s, Floats]:
    """Rotate the tree at random, from a greedy one. The seed is the number of sweeps."""
    count, spare = len(sizes), 2 * len(sizes) - 1
    children, costs = np.empty((count - 1, 2), np.int64), np.zeros((2 * count, 3))
    for k in range(count):
        costs[k, _JOINT] = costs[k, _SIZE] = sizes[k]
    _greedy(amounts, costs, children, total, weights, sweeps)
    random = sweeps
    for sweep in range(sweeps):
        heat = 0.5 * (1 - (sweep + 1) / sweeps) ** 2
        for k in range(count - 1):
            random = _next(random)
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
            if ratio * _uniform(random) ** heat <= 1:
                children[child - count, 1 - turn], children[k, 1 - side] = aunt, leaves
                _estimate(amounts, costs, stays, aunt, child, total, weights)
            else:
                costs[node, _WORK] = kept
    return children, costs[:spare]


@kernel
def _greedy(
    amounts: Int64s,
    costs: Floats,
    children: Int64s,
    total: Int64s,
    weights: Floats,
    random: int,
) -> None:
    """Always join the two tables that shrink most, give or take some noise."""
    count = len(children) + 1
    spare, nodes, scores = 2 * count - 1, np.arange(count), np.empty((2 * count, 2 * count))
    random = _next(_next(random))
    thrift, noise = 0.5 + _uniform(random) / 2, _uniform(_next(random)) ** 2
    for k in range(count - 1):
        best, first, second = np.inf, 0, 1
        for j in range(count - k):
            for i in range(j):
                a, b = nodes[i], nodes[j]
                if k == 0 or b == count + k - 1:
                    linked = _estimate(amounts, costs, a, b, spare, total, weights)
                    inputs = math.log2(math.exp2(costs[a, _SIZE]) + math.exp2(costs[b, _SIZE]))
                    random = _next(random)
                    scores[a, b] = costs[spare, _SIZE] - thrift * inputs + noise * _uniform(random)
                    scores[a, b] += 0 if linked else 1000
                if scores[a, b] < best:
                    best, first, second = scores[a, b], i, j
        children[k, 0], children[k, 1] = nodes[first], nodes[second]
        _estimate(amounts, costs, nodes[first], nodes[second], count + k, total, weights)
        for j in range(first, count - k - 2):
            nodes[j] = nodes[j + 1 + (j + 1 >= second)]
        nodes[count - k - 2] = count + k


@kernel
def _next(random: int) -> int:
    return random * 6364136223846793005 + 1442695040888963407


@kernel
def _uniform(random: int) -> float:
    return ((random >> 30) & 0xFFFFFF) / 0xFFFFFF


@kernel
def _estimate(
    amounts: Int64s, costs: Floats, a: int, b: int, node: int, total: Int64s, weights: Floats
) -> bool:
    """Make `node` the join of `a` and `b`. Return whether they share a variable."""
    matched, values, counts, bits, linked = 0.0, 0.0, 1.0, 0, False
    for v in range(len(total)):
        amounts[node, v] = amount = amounts[a, v] + amounts[b, v]
        both, stays = amounts[a, v] * amounts[b, v] > 0, 0 < amount < total[v]
        linked |= both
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
    left, right = math.exp2(costs[a, _SIZE]), math.exp2(costs[b, _SIZE])
    rows = left + right + min(left, right) + math.exp2(size)
    costs[node, _WORK] = STEP + PAIR_WORK * pairs + ROW_WORK * rows
    return linked
