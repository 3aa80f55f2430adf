"""The tree in which first actions choose the ports' rules.

A *case* is one way in which the groups that the root sees play first. A node at depth k stands for
the cases that choose the same rules in the first k steps, and so share those products.
"""

from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.tables import sort_groups
from dynamics.engines.cone.transfer.matrices import Step
from dynamics.engines.cone.transfer.order import CASE_WORK
from dynamics.engines.cone.transfer.ports import Ports
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int32s, Int64s

CASE_BYTES, NODE_BYTES = 80, 60


class Tree(NamedTuple):
    """Nodes depth by depth, from the root, and then the cases as children of the last nodes.

    Attributes:
        depths: Where each depth starts.
        children: Where each node's children start.
        rules: The rule of each node's own step.
        splits: Whether that rule leaves both second actions open.
        masses: The chance of each case, under S = 0 and S = 1.
    """

    depths: Int64s
    parents: Int32s
    children: Int64s
    rules: Int32s
    splits: Flags
    masses: Floats


def tree_of(ports: Ports, steps: list[Step], root_action: int, meter: JobMeter) -> Tree:
    meter.charge(STEP * len(steps) + CASE_WORK * ports.cases * (1 + len(ports.rules)))
    meter.reserve(CASE_BYTES * ports.cases)
    sizes = np.array([len(group.masses) for group in ports.seen], np.int64)
    depths, parents, rules = [0, 1], [np.full(1, -1, np.int32)], [np.zeros(1, np.int32)]
    splits, nodes = [np.zeros(1, np.bool_)], np.zeros(ports.cases, np.int32)
    for step in steps:
        count, choices = len(rules[-1]), len(step.rules.splits)
        meter.reserve(CASE_BYTES * ports.cases + 4 * count * choices)
        if step.port is None:
            above, chosen = np.arange(count, dtype=np.int32), np.zeros(count, np.int32)
        else:
            strides = np.array([group.strides[step.port] for group in ports.seen], np.int64)
            tallies = _tallies(root_action * ports.root[step.port], sizes, strides)
            above, chosen = _refine(nodes, count, step.rules.chosen[tallies], choices)
        meter.held += NODE_BYTES * len(above)
        parents.append(above + depths[-2])
        depths.append(depths[-1] + len(above))
        rules.append(chosen)
        splits.append(step.rules.splits[chosen])
    masses = np.ones((1, 2))
    for group in ports.seen:
        masses = (group.masses[:, None] * masses).reshape(-1, 2)
    _, cases = sort_groups(nodes, len(rules[-1]))
    links = np.concatenate([*parents, nodes[cases] + depths[-2]])
    return Tree(
        np.array([*depths, len(links)]),
        links,
        np.bincount(links + 1).cumsum(),
        np.concatenate(rules),
        np.concatenate(splits),
        masses.take(cases, 0),
    )


@kernel
def _tallies(start: int, sizes: Int64s, strides: Int64s) -> Int64s:
    """Return a port's tally in each case. The first group varies fastest."""
    tallies, count = np.full(sizes.prod(), start), 1
    for group in range(len(sizes)):
        old, new = tallies, tallies[count:]
        for case in range(count * (sizes[group] - 1)):
            new[case] = old[case] + strides[group]
        count *= sizes[group]
    return tallies


@kernel
def _refine(nodes: Int32s, count: int, rules: Int64s, choices: int) -> tuple[Int32s, Int32s]:
    """Move each case from its node to a child for its rule. Return their parents and rules."""
    children = np.zeros((count, choices), np.int32)
    for case in range(len(nodes)):
        children[nodes[case], rules[case]] = 1
    parents, chosen, size = (
        np.empty(len(nodes) + 1, np.int32),
        np.empty(len(nodes) + 1, np.int32),
        0,
    )
    for node in range(count):
        for rule in range(choices):
            parents[size], chosen[size] = node, rule
            children[node, rule], size = size, size + children[node, rule]
    for case in range(len(nodes)):
        nodes[case] = children[nodes[case], rules[case]]
    return parents[:size], chosen[:size].copy()
