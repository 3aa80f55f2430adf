"""Multiplying out the transfer matrices, depth first through the tree of first actions.

Each node has a block of masses. So that blocks stay in the processor's cache, a node's children
are computed from one *tile* of its columns after another.
"""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.strategies import pieces
from dynamics.engines.cone.transfer.matrices import (
    Block,
    Matrices,
    Terms,
    matrices_of,
    multiply,
    steps_of,
)
from dynamics.engines.cone.transfer.order import ROW_COLUMNS, step_work
from dynamics.engines.cone.transfer.outside import Outside, Sums, meet, meeting_work, outside_of
from dynamics.engines.cone.transfer.planning import Plan
from dynamics.engines.cone.transfer.tree import Tree, tree_of
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Floats, Int64s

_TILE, _LEAST_TILE, _TILE_MASSES = 256, 32, 1 << 19  # columns, and fewer if the states are many
_LINE = 8  # floats in a line of the cache. Rows are padded by one, or they would evict each other
_PIECE_WORK, _PIECE_PATHS = 3e6, 20  # a piece repeats the work of one path from the root
_LONGEST_PIECE = 2e8  # which Ctrl-C must wait for
_SPACE_SHARE = 0.25  # of the memory, for the pieces that run side by side
_LEAST_ERROR = 1e-250  # beside this, all the masses that underflow are nothing


class _Space(NamedTuple):
    """Working space: where the block of each depth starts in `masses`, and its tiles' columns."""

    masses: Floats
    starts: Int64s
    tiles: Int64s
    terms: Terms


class _Path(NamedTuple):
    """For each depth: the node in hand, its columns, where its tile starts, and its next child."""

    node: Int64s
    columns: Int64s
    column: Int64s
    child: Int64s


def log_error(plan: Plan, items: dict[int, Floats], meter: JobMeter) -> float | None:
    """Sum the smaller mass over all views of the branch, and all that the root knows beside it.

    Args:
        items: For each first action of the root, what `outside_of` takes.

    Returns:
        The log of the sum, unless that is too small for plain floats.
    """
    meter.expect(len(items) * plan.order.work / 2)
    held, error = meter.held, 0.0
    steps = steps_of(plan.ports, plan.order.ports, meter)
    matrices, with_steps = matrices_of(steps), meter.held
    for done, (action, outside) in enumerate(items.items()):
        tree = tree_of(plan.ports, steps, action, meter)
        work, path = _work(matrices, tree, meeting_work(len(outside)))
        runs = pieces(work, min(max(_PIECE_WORK, _PIECE_PATHS * path), _LONGEST_PIECE))
        meter.expect((len(items) - done) * work.sum())
        meter.charge(STEP * (10 + len(runs)) + path * (len(runs) - 1) + work.sum())
        error += _error(matrices, tree, outside_of(outside), runs, meter)
        meter.held = with_steps
    meter.held = held
    return math.log(error) if error > _LEAST_ERROR else None


def _error(
    matrices: Matrices, tree: Tree, outside: Outside, runs: list[slice], meter: JobMeter
) -> float:
    """Return the error, from one walk for each run of cases."""
    tiles, starts, width = [1], [0, 4 * _LINE], 1
    for step, states in enumerate(np.diff(matrices.states).tolist()):
        width = tiles[-1] << int(tree.splits[slice(*tree.depths[step + 1 : step + 3])].any())
        tiles.append(min(width, _TILE, max(_TILE_MASSES >> states.bit_length(), _LEAST_TILE)))
        starts.append(starts[-1] + 2 * states * (max(width, _LINE) + _LINE))
    longest = int(np.diff(matrices.starts).max()) + 4
    at_once = max(int(_SPACE_SHARE * meter.room / (8 * starts[-1])), 1)
    meter.reserve(8 * starts[-1] * min(at_once, len(runs)))

    def walk(run: slice) -> float:
        terms = Terms(np.empty(longest, np.uint64), np.empty(longest))
        space = _Space(np.empty(starts[-1]), np.array(starts), np.array(tiles), terms)
        path, sums = _Path(*np.zeros((4, len(tiles)), np.int64)), Sums.of(width)
        _walk(matrices, tree, _ancestors(tree, run.start, run.stop), outside, space, path, sums)
        return float(sums.errors.sum())

    waves = (runs[start:stop] for start, stop in chunks(len(runs), at_once))
    return math.fsum(error for wave in waves for error in parallel_map(walk, wave))


@kernel
def _work(matrices: Matrices, tree: Tree, meeting: float) -> tuple[Floats, float]:
    """Return the work of each case, and of the costliest path from the root.

    A node's work is put down to its first child.
    """
    states, starts, depths, parents = matrices.states, matrices.starts, tree.depths, tree.parents
    work, views, path = np.zeros(len(parents)), np.ones(len(parents)), 0.0
    for step in range(len(states)):
        cost, most = meeting, 0.0
        if step + 1 < len(states):
            terms = starts[states[step + 1]] - starts[states[step]]
            cost = step_work(float(terms), float(states[step + 1] - states[step]))
        for node in range(depths[step + 1], depths[step + 2]):
            parent, actions = parents[node], 1 + (node < len(tree.splits) and tree.splits[node])
            views[node] = views[parent] * actions
            own = cost * actions * (views[parent] + ROW_COLUMNS)
            work[node], most = own + work[parent] * (node == tree.children[parent]), max(most, own)
        path += most
    return work[depths[-2] :], path


@kernel
def _ancestors(tree: Tree, first: int, stop: int) -> Int64s:
    """Return the range of nodes at each depth that lead to this range of cases."""
    ranges = np.empty((len(tree.depths) - 1, 2), np.int64)
    first, last = tree.depths[-2] + first, tree.depths[-2] + stop - 1
    for depth in range(len(ranges) - 1, -1, -1):
        ranges[depth, 0], ranges[depth, 1] = first, last + 1
        first, last = tree.parents[first], tree.parents[last]
    return ranges


@kernel(borrows=True)
def _walk(
    matrices: Matrices,
    tree: Tree,
    ranges: Int64s,
    outside: Outside,
    space: _Space,
    path: _Path,
    sums: Sums,
) -> None:
    """Add the error of the cases that these ranges of nodes lead to."""
    (masses, starts, tiles, terms), (node, columns, column, child) = space, path
    children, cases = tree.children, tree.depths[-2]
    masses[0] = masses[1 + _LINE] = 1
    depth, columns[0], child[0] = 0, 1, ranges[1, 0]
    while depth >= 0:
        stop = min(children[node[depth] + 1], ranges[depth + 1, 1])
        start, width = starts[depth] + column[depth], columns[depth]
        if depth == len(tiles) - 1:
            zeros, ones = masses[start : start + width], masses[start + width + _LINE :]
            for case in range(child[depth], stop):
                meet(zeros, ones, tree.masses[case - cases], outside, sums)
            depth -= 1
        elif child[depth] < stop:
            below, old = child[depth], Block(start, width + _LINE, min(width, tiles[depth]))
            width = old.columns << tree.splits[below]
            new = Block(starts[depth + 1], width + _LINE, width)
            multiply(matrices, depth, tree.rules[below], masses, old, new, terms)
            child[depth], depth = below + 1, depth + 1
            node[depth], columns[depth], column[depth] = below, width, 0
            child[depth] = max(children[below], ranges[depth + 1, 0])
        else:
            column[depth] += tiles[depth]
            child[depth] = max(children[node[depth]], ranges[depth + 1, 0])
            depth -= column[depth] >= width
