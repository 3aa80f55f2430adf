"""Automorphisms of a branch, which spare computing rows of its message that are equal.

An automorphism permutes the ports, and so the keys of the message, without changing any mass. Of
each orbit of keys only the least is needed, where keys are compared port by port and round by
round. A row is dropped as soon as its table holds enough actions to show that it is not the least.
"""

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.ordering import Order
from dynamics.engines.cone.shapes import Branch, Message, Scope, Variable, width
from dynamics.engines.cone.tables import Table, remap
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Flags, Int64s

_MOST_LISTED, _MOST_USED = 200, 16
_LEAST_WORK, _WORK_PER_IMAGE = 5e6, 60  # of a message that gains, in all and for each row
_CHUNK = 1 << 16

# Maps each port that it moves to its image.
Permutation = dict[int, int]

# Pairs of actions. A row is dropped if, in the first pair that differs, the first action is 1.
Comparison = tuple[tuple[Variable, Variable], ...]


def worth_using(message: Message, order: Order, meter: JobMeter) -> list[Permutation]:
    """Return permutations of the ports, if a message that is made in this order gains by them."""
    branch = message.branch
    # Without the root's actions, the mirror image fixes a port's, which must then stay put.
    if message.round < branch.round or not branch.heard:
        return []
    if order.work <= max(_LEAST_WORK, _WORK_PER_IMAGE * order.output):
        return []
    meter.charge(30 * STEP)
    return _port_permutations(branch)


def _port_permutations(branch: Branch) -> list[Permutation]:
    """Return some of the ways in which automorphisms move the ports, those moving fewest first."""
    import igraph

    block = igraph.Graph(len(branch.colours), branch.edges, directed=True)
    generators = block.automorphism_group(color=branch.colours)
    found = [tuple(branch.ports)]
    for images in found:
        if len(found) < _MOST_LISTED:
            products = dict.fromkeys(tuple(g[port] for port in images) for g in generators)
            found += [product for product in products if product not in found]
    moves = [
        {a: b for a, b in zip(branch.ports, images, strict=True) if a != b} for images in found
    ]
    return sorted(moves[1:], key=len)[:_MOST_USED]


def comparisons(permutations: list[Permutation], rounds: int, scope: Scope) -> set[Comparison]:
    """Compare a key with each of its images, as far as a table of this scope can."""
    found = set()
    for permutation in permutations:
        pairs = []
        for port, image in sorted(permutation.items()):
            history = [(Variable(port, r), Variable(image, r)) for r in range(1, rounds + 1)]
            held = [a in scope and b in scope for a, b in history]
            pairs += history[: [*held, False].index(False)]
            if not all(held):
                break
        found.add(tuple(pairs))
    return found - {()}


def least_rows(keys: Int64s, scope: Scope, tests: set[Comparison]) -> Flags:
    """Mark the rows that pass the comparisons."""
    bits = [variable for variable, amount in scope.items() for _ in range(width(variable, amount))]
    wires = np.zeros((len(tests), 2, len(bits)), np.int64)
    for test, pairs in zip(wires, tests, strict=True):
        for place, (a, b) in enumerate(reversed(pairs)):
            test[0, bits.index(a)] = test[1, bits.index(b)] = 1 << place
    pieces = [keys[start:stop] for start, stop in chunks(len(keys), _CHUNK)] or [keys]
    return np.concatenate(parallel_map(lambda piece: _passing(piece, wires), pieces))


def with_images(table: Table, output: list[Variable], permutations: list[Permutation]) -> Table:
    """Add the rest of the orbit of each row, and sort by key."""
    places = {variable: 1 << bit for bit, variable in enumerate(output if permutations else ())}
    wires = [
        np.array([places[v._replace(agent=moved.get(v.agent, v.agent))] for v in output])
        for moved in permutations
    ]
    rows = table.keys.argsort()
    keys = table.keys[rows]
    new_keys, new_rows = keys, rows
    while wires and len(new_keys):
        images = np.concatenate([remap(new_keys, wire) for wire in wires])
        images, firsts = np.unique(images, return_index=True)
        at = keys.searchsorted(images)
        new = keys.take(at, mode="clip") != images
        new_keys, new_rows = images[new], new_rows[firsts[new] % len(new_rows)]
        keys, rows = np.insert(keys, at[new], new_keys), np.insert(rows, at[new], new_rows)
    return Table(keys, table.masses.take(rows, 0), table.slack)


@kernel
def _passing(keys: Int64s, wires: Int64s) -> Flags:
    passed = np.ones(len(keys), np.bool_)
    for test in range(len(wires)):
        own, image = remap(keys, wires[test, 0]), remap(keys, wires[test, 1])
        for row in range(len(keys)):
            passed[row] &= own[row] <= image[row]
    return passed
