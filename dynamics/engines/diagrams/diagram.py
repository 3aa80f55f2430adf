"""Functions of the private signals, as ordered decision diagrams (Bryant, 1986).

A diagram reads some agents' signal levels in a fixed order, one in each *layer*, and moves from
node to node. Two beginnings lead to the same node if no ending can tell them apart. The node after
the last layer is the function's value.
"""

from typing import NamedTuple

import numpy as np

from dynamics.numerics.masses import Masses, Ring, load, plus, store, times, unit
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, wide
from topo.runtime.hashing import group


class Diagram(NamedTuple):
    """A function with the values 0 to `values` − 1.

    Attributes:
        reads: For each layer, the place in the fixed order of the signal that it reads.
        starts: Where each layer begins in `arcs`, and where the last ends.
        arcs: For each layer, node and level in turn: the node of the next layer.
    """

    reads: Int64s
    starts: Int64s
    arcs: Int32s
    values: int


class Signals(NamedTuple):
    """For each place in the order: its signal's number of levels, and its first row of masses."""

    levels: Int64s
    first_row: Int64s


def own_level(place: int, levels: int) -> Diagram:
    """Return the function that is the level of one signal."""
    arcs = np.arange(levels, dtype=np.int32)
    return Diagram(np.array([place]), np.array([0, levels]), arcs, levels)


@kernel
def pair(a: Diagram, b: Diagram, levels: Int64s, most: int) -> tuple[Diagram, Int64s]:
    """Number the pairs of values that two functions take together.

    Returns:
        That function, which has no values if it would pass `most` arcs, and each pair's first.
    """
    reads = np.empty(len(a.reads) + len(b.reads), np.int64)
    starts, arcs = np.zeros(len(reads) + 1, np.int64), np.empty(2 * len(a.arcs) + 64, np.int32)
    nodes, layer, i, j = np.zeros(1, np.int64), 0, 0, 0  # a's node in the high half of a word
    while i < len(a.reads) or j < len(b.reads):
        in_a = i < len(a.reads) and (j == len(b.reads) or a.reads[i] <= b.reads[j])
        in_b = j < len(b.reads) and (i == len(a.reads) or b.reads[j] <= a.reads[i])
        reads[layer] = a.reads[i] if in_a else b.reads[j]
        count = levels[reads[layer]]
        following = np.empty(len(nodes) * count, np.int64)
        for k in range(len(nodes)):
            left, right = nodes[k] >> 32, nodes[k] & 0xFFFFFFFF
            for level in range(count):
                high = wide(a.arcs[a.starts[i] + left * count + level]) if in_a else left
                low = wide(b.arcs[b.starts[j] + right * count + level]) if in_b else right
                following[k * count + level] = high << 32 | low
        starts[layer + 1] = stop = starts[layer] + len(following)
        if stop > most:
            return Diagram(reads, starts, arcs, wide(0)), nodes
        if stop > len(arcs):
            arcs = _extended(arcs, 2 * stop)
        _, nodes, numbers = group(following)
        for k in range(len(numbers)):
            arcs[starts[layer] + k] = numbers[k]
        layer, i, j = layer + 1, i + in_a, j + in_b
    paired = Diagram(reads[:layer], starts[: layer + 1], arcs[: starts[layer]], len(nodes))
    return paired, nodes >> 32


@kernel
def relabelled(diagram: Diagram, labels: Int32s, levels: Int64s) -> Diagram:
    """Replace each value by its label, 0 or 1. Merge equal nodes, and drop idle layers.

    The labels must not be constant.
    """
    reads, starts = np.empty_like(diagram.reads), np.empty_like(diagram.starts)
    arcs, below, kept = np.empty_like(diagram.arcs), labels, len(reads)
    starts[kept] = len(arcs)
    for layer in range(len(reads) - 1, -1, -1):
        count, old = levels[diagram.reads[layer]], diagram.arcs[diagram.starts[layer] :]
        size = (diagram.starts[layer + 1] - diagram.starts[layer]) // count
        numbers, keys, idle = np.empty(size, np.int32), np.empty(size, np.int64), True
        for node in range(size):
            numbers[node] = below[old[node * count]]
        for level in range(1, count):
            for node in range(size):
                keys[node] = wide(numbers[node]) << 32 | below[old[node * count + level]]
                idle &= below[old[node * count + level]] == below[old[node * count]]
            _, distinct, numbers = group(keys)
        if idle:
            for node in range(size):
                numbers[node] = below[old[node * count]]
        else:
            kept -= 1
            reads[kept] = diagram.reads[layer]
            starts[kept] = starts[kept + 1] - len(distinct) * count
            for node in range(size):
                for level in range(count):
                    arc = starts[kept] + numbers[node] * count + level
                    arcs[arc] = below[old[node * count + level]]
        below = numbers
    first = starts[kept]
    return Diagram(reads[kept:].copy(), starts[kept:] - first, arcs[first:].copy(), wide(2))


@kernel
def weigh(diagram: Diagram, signals: Signals, chances: Masses, ring: Ring) -> Masses:
    """Return the mass of each value, given the mass of each level of each signal.

    This relies on `pair`, which numbers nodes in the order in which the arcs first reach them.
    """
    reads, starts, arcs, _ = diagram
    nodes = np.empty((1, 4))
    store(nodes, wide(0), unit(ring))
    for layer in range(len(reads)):
        count, first = signals.levels[reads[layer]], signals.first_row[reads[layer]]
        following, size = np.empty((len(nodes) * count, 4)), wide(0)
        for node in range(len(nodes)):
            for level in range(count):
                mass = times(load(nodes, node), load(chances, first + level), ring)
                head = wide(arcs[starts[layer] + node * count + level])
                if head < size:
                    mass = plus(load(following, head), mass, ring)
                store(following, head, mass)
                size += head == size
        nodes = following[:size]
    return nodes


@kernel
def _extended(arcs: Int32s, length: int) -> Int32s:
    longer = np.empty(length, np.int32)
    for k in range(len(arcs)):
        longer[k] = arcs[k]
    return longer
