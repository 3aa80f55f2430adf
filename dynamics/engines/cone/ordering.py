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
from dynamics.engines.cone.shapes import Leaves, Marginal, Network, Threshold, Variable
from dynamics.engines.cone.tables import KEY_BITS, ROW_WORK
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int64s
from topo.runtime.bits import mix

SLICE_ROWS = 1 << 19
_PLANNING_SHARE = 0.03
_LEAST_ENTROPY = 0.2
_LEAST_PAYOFF = 10  # a network costs at least this many times its greedy plan, or near enough
_MAX_SWEEPS = 4096
_HOPELESS = 1e3  # times the stake: more annealing will not bring it within reach


class Order(NamedTuple):
    """Join k of n − 1 multiplies the two `children[k]`, and is node n + k. The last is the root.

    `rows` is the size of the largest table, and `output` that of the last.
    """

    children: list[list[int]]
    work: float
    rows: float
    output: float


class _Variables(NamedTuple):
    """For each variable: its `totals`, whether it is a count, and the bits that a match saves."""

    total: Int64s
    is_count: Flags
    bits: Floats


class _Nodes(NamedTuple):
    """The factors, then the joins, and last a spare node for trying out a join.

    Attributes:
        amounts: How much of each variable the node has gathered.
        joint: The log2 of its rows if no variable were summed out.
        size: The log2 of its rows.
        work: The work of its own join.
    """

    amounts: Int64s
    joint: Floats
    size: Floats
    work: Floats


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


def entropies(network: Network, decay: float | None) -> dict[Variable, float]:
    """Return the `entropy` of each action. Without a decay, each adds one bit."""
    actions = (variable for _, scope in network.factors for variable in scope if variable.round)
    return {action: entropy(decay or 1, action.round) for action in actions}


def fitted_decay(network: Network, rows: list[float]) -> float | None:
    """Return the decay under which the largest marginal of the longest horizon is dense."""
    marginals = [
        (factor.cone.round, size, k)
        for k, ((factor, _), size) in enumerate(zip(network.factors, rows, strict=True))
        if isinstance(factor, Marginal)
    ]
    if not marginals:
        return None
    _, size, k = max(marginals)
    rounds, decay = Counter(v.round for v in network.factors[k][1]), 0.75
    for step in (1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 128):
        bits = sum(count * entropy(decay, round) for round, count in rounds.items())
        decay += step if bits < math.log2(size) else -step
    return decay


def counted_order(network: Network, stake: float, meter: JobMeter) -> Order:
    """Order a network of counts, whose tables' sizes are known before they are made."""
    rows = [f.rows for f, _ in network.factors if isinstance(f, Leaves | Threshold)]
    return best_order(network, rows, {}, stake, meter)


def best_order(
    network: Network,
    rows: list[float],
    added_bits: Mapping[Variable, float],
    stake: float,
    meter: JobMeter,
) -> Order:
    """Anneal for longer and longer, until planning has cost a small share of the plan.

    Args:
        rows: The size of each factor.
        added_bits: The bits that an action adds to a table, where that is not 1.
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
    bits = [added_bits.get(v, 1) if v.round else math.log2(n / 2 + 1) for v, n in total.items()]
    is_count = np.array([not variable.round for variable in total])
    variables = _Variables(np.array(list(total.values())), is_count, np.array(bits))
    nodes = _Nodes(amounts, *np.zeros((3, 2 * count)))
    nodes.joint[:count] = nodes.size[:count] = np.log2(rows, dtype=float)
    best, spent, sweeps = Order([], math.inf, math.inf, math.inf), 0.0, 4
    while spent < _PLANNING_SHARE * min(best.work, stake) and sweeps <= _MAX_SWEEPS:
        work = STEP + (sweeps + count / 2) * sweep_work
        meter.charge(work)
        children = _anneal(nodes, variables, sweeps)
        sizes = (2 ** nodes.size[:-1]).tolist()
        order = Order(children.tolist(), float(nodes.work[:-1].sum()), max(sizes), sizes[-1])
        best, spent, sweeps = min(best, order, key=lambda o: o.work), spent + work, 2 * sweeps
        if sweeps > 32 and best.work > _HOPELESS * stake:
            break
    return best


@kernel
def _anneal(nodes: _Nodes, variables: _Variables, sweeps: int) -> Int64s:
    """Rotate the tree at random, from a greedy one. The seed is the number of sweeps."""
    count, spare, work = len(nodes.size) // 2, len(nodes.size) - 1, nodes.work
    children, random = _greedy(nodes, variables, sweeps), sweeps
    for sweep in range(sweeps):
        heat = 0.5 * (1 - (sweep + 1) / sweeps) ** 2
        for k in range(count - 1):
            random = mix(random)
            side, turn = random & 1, (random >> 1) & 1
            side = side if children[k, side] >= count else 1 - side
            child, aunt, node = children[k, side], children[k, 1 - side], count + k
            if child < count:
                continue
            stays, leaves = children[child - count, turn], children[child - count, 1 - turn]
            before = work[node]
            _estimate(nodes, variables, stays, aunt, spare)
            _estimate(nodes, variables, spare, leaves, node)
            ratio = (work[spare] + work[node]) / (work[child] + before)
            if ratio * _uniform(random) ** heat <= 1:
                children[child - count, 1 - turn], children[k, 1 - side] = aunt, leaves
                _estimate(nodes, variables, stays, aunt, child)
            else:
                work[node] = before
    return children


@kernel
def _greedy(nodes: _Nodes, variables: _Variables, random: int) -> Int64s:
    """Always join the two tables that shrink most, give or take some noise."""
    count, spare, size = len(nodes.size) // 2, len(nodes.size) - 1, nodes.size
    children, scores = np.empty((count - 1, 2), np.int64), np.empty((2 * count, 2 * count))
    waiting, random = np.arange(count), mix(-random)
    thrift, noise = 0.5 + _uniform(random) / 2, _uniform(mix(random)) ** 2
    for k in range(count - 1):
        best, first, second = np.inf, 0, 1
        for j in range(count - k):
            for i in range(j):
                a, b = waiting[i], waiting[j]
                if k == 0 or b == count + k - 1:
                    linked, random = _estimate(nodes, variables, a, b, spare), mix(random)
                    inputs = math.log2(math.exp2(size[a]) + math.exp2(size[b]))
                    scores[a, b] = size[spare] - thrift * inputs + noise * _uniform(random)
                    scores[a, b] += 0 if linked else 1000
                if scores[a, b] < best:
                    best, first, second = scores[a, b], i, j
        children[k, 0], children[k, 1] = waiting[first], waiting[second]
        _estimate(nodes, variables, waiting[first], waiting[second], count + k)
        for j in range(first, count - k - 2):
            waiting[j] = waiting[j + 1 + (j + 1 >= second)]
        waiting[count - k - 2] = count + k
    return children


@kernel
def _uniform(random: int) -> float:
    return ((random >> 30) & 0xFFFFFF) / 0xFFFFFF


@kernel(borrows=True)
def _estimate(nodes: _Nodes, variables: _Variables, a: int, b: int, node: int) -> bool:
    """Make `node` the join of `a` and `b`. Return whether they share a variable."""
    (amounts, joint, sizes, work), (total, is_count, weights) = nodes, variables
    matched, values, counts, bits, linked = 0.0, 0.0, 1.0, 0, False
    for v in range(len(total)):
        amounts[node, v] = amount = amounts[a, v] + amounts[b, v]
        both, stays = amounts[a, v] * amounts[b, v] > 0, 0 < amount < total[v]
        linked |= both
        if not is_count[v]:
            matched += both * weights[v]
            values += stays * weights[v]
            bits += stays
        elif stays:
            counts *= amount + 1
            while amount:
                bits, amount = bits + 1, amount >> 1
        else:
            matched += both * weights[v]
    joint[node] = joint[a] + joint[b] - matched
    size = min(joint[node], values + math.log2(counts))
    sizes[node] = size = min(size if bits <= KEY_BITS else bits, 400)
    pairs = math.exp2(max(sizes[a] + sizes[b] - matched, size))
    left, right = math.exp2(sizes[a]), math.exp2(sizes[b])
    rows = left + right + min(left, right) + math.exp2(size)
    work[node] = STEP + PAIR_WORK * pairs + ROW_WORK * rows
    return linked
