"""Label a piece by individualisation and refinement, as nauty and BLISS do, where that is quick.

A *descent* singles out a vertex of a *target* cell and refines, level after level, until every cell
is one vertex. That orders the vertices, and the order is a *leaf* of the tree of all descents. The
canonical leaf is the one with the greatest trace (see `History`), and then the greatest record. Two
leaves with one record give an automorphism, which spares us the subtrees that it maps to earlier
ones (McKay, *Practical graph isomorphism*, 1981).

The tree is walked from the first leaf upwards. At each level of the first descent, we first try to
repeat its steps from another vertex of the target. If that always gives an automorphism, then *all
descents agree* and nothing has to be searched. That is so in grids, tori, cubes and most other
symmetric graphs that have a name.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from topo.canonical.answers import NO_ROOT, answer
from topo.canonical.colored import Colored, compare, write_record
from topo.canonical.disjoint_sets import find, join, join_all
from topo.canonical.refinement import (
    BothWays,
    History,
    Partition,
    Progress,
    Scratch,
    both_ways,
    by_color,
    new_scratch,
    propagate,
    single_out,
    undo,
)
from topo.runtime import kernel
from topo.runtime.arrays import Array, Int32s, Int64s, flag, unsigned, wide
from topo.runtime.sweeps import STINT

# Beyond the mean degree. A deeper descent means many local symmetries, each costing a full pass.
SPARE_LEVELS = 32
_MAX_AUTOMORPHISMS = 2.0**32  # where descents disagree; a larger group has many local symmetries
_KEPT_GENERATORS = 32
_NOBODY = -1


class Outcome(IntEnum):
    """Where a search stands."""

    SOLVED = 0
    PAUSED = 1  # it has done the work that it was allowed
    DESCENTS_DISAGREE = 2  # or are too deep; it can go on by backtracking
    FIRST_TARGET_IS_NO_ORBIT = 3
    TOO_MANY_AUTOMORPHISMS = 4


class Search:
    """The search of one piece, which can be paused.

    Two things depend only on the piece's isomorphism class: whether the first news is `SOLVED`, and
    whether a search that is left to run ends so. Other news may depend on the labels.

    Args:
        piece: An equitably coloured graph.
        largest: Below the first level, take the largest cell as the target and not the smallest.
            That makes for fewer levels, but a small cell is likelier to be an orbit.
    """

    def __init__(self, piece: Colored, *, largest: bool) -> None:
        self._tree = new_tree(piece, largest, True, SPARE_LEVELS)

    def run(self, work: float = math.inf) -> Outcome:
        """Go on until there is news, or until about this many more arcs have been read."""
        outcome = Outcome.PAUSED
        while outcome == Outcome.PAUSED and work > 0:
            outcome, work = advance(self._tree, int(min(work, STINT))), work - STINT
        return outcome

    def answer(self) -> bytes:
        """Return the answer for a piece that is solved."""
        return answer(self._tree.best.leaf, self._tree.orbit)


# A node of the tree, on the way from its top to where the search is.
_LEVEL = np.dtype(
    [
        ("cells", np.int64),  # how many there are at this node
        ("steps", np.int64),  # of refinement, from the top
        ("target", np.int64),
        ("child", np.int32),  # the vertex of the target that is singled out now
        ("first_child", np.int32),
        ("last_child", np.int32),  # of the others, which are taken in increasing order
        ("like_first", np.bool_),  # whether the trace so far is that of the first leaf
        ("versus_best", np.int8),  # the sign of the trace so far against that of the best leaf
    ],
    align=True,
)
_STATE = np.dtype(
    [
        ("depth", np.int64),  # of the node where the search is
        ("shared", np.int64),  # the depth to which its way there is that of the first descent
        ("cells", np.int64),  # in the partition now
        ("work", np.int64),
        ("generators", np.int64),  # how many have been found
        ("group_order", np.float64),  # of the automorphisms that fix the first `shared` + 1 choices
        ("deepest", np.int64),  # the most levels of descents that count as agreeing
        ("largest", np.bool_),
        ("canonical", np.bool_),  # whether the best leaf is wanted, or only the automorphisms
        ("has_leaf", np.bool_),
        ("agree", np.bool_),  # whether all descents have, so far
    ],
    align=True,
)


class _Descent(NamedTuple):
    """A copy of the way to one leaf."""

    levels: Array
    splitters: Int32s
    trace: Int64s
    leaf: Int32s


class _Refiner(NamedTuple):
    graph: BothWays
    partition: Partition
    scratch: Scratch
    history: History


class Tree(NamedTuple):
    """All that a search holds."""

    piece: Colored
    refiner: _Refiner
    state: Array  # one `_STATE`
    levels: Array  # a `_LEVEL` for each depth
    first: _Descent
    best: _Descent
    orbit: Int32s  # disjoint sets, joined by every automorphism found
    local_orbit: Int32s  # the same within one target, for those that fix the choices above it
    generators: Int32s  # the latest automorphisms, in a ring of rows with one to spare
    records: Int32s  # room for those of two leaves


@kernel
def new_tree(piece: Colored, largest: bool, canonical: bool, spare_levels: int) -> Tree:
    """Start a search. Unless it is `canonical`, it looks only for leaves like the first."""
    n = len(piece.colors)
    partition, room = by_color(piece.colors, wide(NO_ROOT)), 2 * n + 2  # for steps
    levels, splitters = np.empty((3, n + 1), _LEVEL), np.empty((3, room), np.int32)
    traces, vertices = np.empty((3, room), np.int64), np.empty((4, n), np.int32)
    history = History(splitters[0], traces[0], np.empty((n, 3), np.int32))
    tree = Tree(
        piece,
        _Refiner(both_ways(piece), partition, new_scratch(n), history),
        np.zeros(1, _STATE),
        levels[0],
        _Descent(levels[1], splitters[1], traces[1], vertices[0]),
        _Descent(levels[2], splitters[2], traces[2], vertices[1]),
        vertices[2],
        vertices[3],
        np.empty((_KEPT_GENERATORS, n), np.int32),
        np.empty((2, 2 * n + 2 + len(piece.indices)), np.int32),
    )
    state, top = tree.state[0], tree.levels[0]
    for v in range(n):
        tree.orbit[v] = v
        state.cells += partition.place[v] == partition.cell[v]
    state.shared, state.group_order, state.agree = -1, 1, True
    state.largest, state.canonical = largest, canonical
    state.deepest = spare_levels + len(piece.indices) // n
    top.cells, top.steps, top.like_first, top.versus_best = state.cells, 0, False, 1
    top.first_child = _NOBODY
    return tree


@kernel(borrows=True)
def advance(tree: Tree, work: int) -> Outcome:
    """Walk the tree, one child at a time, until there is news or this much work is done."""
    refiner, state, levels = tree.refiner, tree.state[0], tree.levels
    n, limit = len(tree.orbit), state.work + work
    while state.agree or state.group_order <= _MAX_AUTOMORPHISMS:
        if state.depth < 0:
            return Outcome.SOLVED
        if state.work > limit:
            return Outcome.PAUSED
        level = levels[state.depth]
        undo(refiner.partition, refiner.history, state.cells, level.cells)
        state.cells = level.cells
        if level.cells == n:
            _meet_leaf(tree)
        elif level.first_child == _NOBODY:
            if state.agree and state.depth >= state.deepest:
                state.agree = False
                return Outcome.DESCENTS_DISAGREE
            _choose_target(refiner.partition, levels, state)
            _enter_child(refiner, levels, state, tree.first.trace, tree.best.trace)
        elif not _choose_child(tree):
            _leave_level(tree)
        elif state.depth == state.shared and _repeat_first_descent(tree):
            continue
        elif state.agree:
            state.agree, level.last_child = False, level.child - 1  # to be taken again
            return Outcome.DESCENTS_DISAGREE if state.depth else Outcome.FIRST_TARGET_IS_NO_ORBIT
        else:
            undo(refiner.partition, refiner.history, state.cells, level.cells)
            _enter_child(refiner, levels, state, tree.first.trace, tree.best.trace)
    return Outcome.TOO_MANY_AUTOMORPHISMS


@kernel(borrows=True)
def _choose_target(partition: Partition, levels: Array, state: Any) -> None:
    """Choose the target of a new node, and its first child."""
    end, level = partition.end, levels[state.depth]
    # Far down, the first cell will do. Reading them all at each level would take quadratic time.
    start = levels[state.depth - 1].target if state.depth > state.deepest + 1 else 0
    while end[start] - start == 1:
        start = end[start]
    target, largest = start, state.largest and state.depth > 0
    while state.depth <= state.deepest and start < len(end):
        size, best = end[start] - start, end[target] - target
        if size > 1 and (size > best if largest else size < best):
            target = start
        start = end[start]
    state.work += start
    level.target, level.last_child = target, _NOBODY
    level.child = level.first_child = partition.order[end[target] - 1]


@kernel(borrows=True)
def _choose_child(tree: Tree) -> bool:
    """Take the next vertex of the target that is like none before it. Tell whether there is one."""
    state, partition = tree.state[0], tree.refiner.partition
    level, orbit = tree.levels[state.depth], tree.orbit
    target = partition.order[level.target : partition.end[level.target]]
    if state.depth > state.shared:
        orbit = tree.local_orbit
        for v in target:
            orbit[v] = v
        for age in range(min(state.generators, _KEPT_GENERATORS - 1)):
            image = tree.generators[(state.generators - 1 - age) % _KEPT_GENERATORS]
            if _fixes_choices(image, tree.levels[state.shared : state.depth]):
                for v in target:
                    join(orbit, v, image[v])
    child, done = len(orbit), find(orbit, level.first_child)
    for v in target:
        if level.last_child < v < child and orbit[v] == v and v != done:
            child = v
    state.work += len(target)
    level.child = level.last_child = child
    return child < len(orbit)


@kernel(borrows=True)
def _fixes_choices(image: Int32s, levels: Array) -> bool:
    depth = 0
    while depth < len(levels) and image[levels[depth].child] == levels[depth].child:
        depth += 1
    return depth == len(levels)


@kernel(borrows=True)
def _leave_level(tree: Tree) -> None:
    """Go up from a node whose children are all done."""
    state, partition = tree.state[0], tree.refiner.partition
    if state.depth == state.shared:
        level, size = tree.levels[state.depth], 0
        for v in partition.order[level.target : partition.end[level.target]]:
            size += tree.orbit[v] == tree.orbit[level.first_child]
        state.group_order *= size
        state.shared -= 1
    state.depth -= 1


@kernel(borrows=True)
def _enter_child(refiner: _Refiner, levels: Array, state: Any, first: Int64s, best: Int64s) -> None:
    """Single out the chosen child and refine, comparing the trace with the `first` and the `best`.

    The search moves down, unless the trace turns out unlike the one and less than the other.
    """
    graph, partition, scratch, history = refiner
    n, level, below = len(partition.order), levels[state.depth], levels[state.depth + 1]
    scratch.splitters[0] = single_out(partition, history, level.cells, level.child)
    progress = Progress(level.cells + 1, wide(1), level.steps, state.work)
    below.like_first, below.versus_best, below.first_child = (
        level.like_first,
        level.versus_best,
        _NOBODY,
    )
    equitable = False
    while not equitable and (below.like_first or below.versus_best >= 0):
        compared = progress.steps
        last_step = 2 * compared - level.steps + 1
        progress = propagate(graph, partition, scratch, progress, last_step, flag(True), history)
        below.cells, below.steps = progress.cells, progress.steps
        equitable = progress.waiting == 0 or progress.cells == n
        if equitable:  # one more entry marks the level's end
            history.trace[below.steps] = below.cells << 32
            below.steps += 1
        trace = history.trace[compared : below.steps]
        below.like_first = below.like_first and compare(trace, first[compared:]) == 0
        if below.versus_best == 0:
            below.versus_best = compare(trace, best[compared:])
    for splitter in scratch.splitters[: progress.waiting]:
        scratch.waiting[splitter] = 0
    state.cells, state.work = progress.cells, progress.work
    if below.like_first or below.versus_best >= 0:
        state.depth += 1


@kernel(borrows=True)
def _repeat_first_descent(tree: Tree) -> bool:
    """Descend from the chosen child by just the first descent's steps, to find an automorphism."""
    (graph, partition, scratch, history), state, first = tree.refiner, tree.state[0], tree.first
    depth, v = state.depth, tree.levels[state.depth].child
    while state.cells < len(tree.orbit):
        level, below = first.levels[depth], first.levels[depth + 1]
        if depth > state.depth:
            v = partition.order[level.target]
        if partition.end[partition.cell[v]] - partition.cell[v] == 1:
            return False
        single_out(partition, history, state.cells, v)
        state.cells += 1
        step = level.steps
        while step < below.steps - 1:
            last_step = min(2 * step - level.steps + 1, below.steps - 1)
            for k in range(last_step - step):
                scratch.splitters[k] = first.splitters[last_step - 1 - k]
            progress = Progress(state.cells, last_step - step, step, state.work)
            progress = propagate(
                graph, partition, scratch, progress, last_step, flag(False), history
            )
            state.cells, state.work = progress.cells, progress.work
            if progress.steps < last_step or compare(
                history.trace[step:last_step], first.trace[step:]
            ):
                return False
            step = last_step
        depth += 1
    return _found_automorphism(tree, first.leaf)


@kernel(borrows=True)
def _meet_leaf(tree: Tree) -> None:
    """Compare a leaf with the first and the best, and go up to the next node that is unfinished."""
    state, levels, (_, partition, _, history) = tree.state[0], tree.levels, tree.refiner
    level = levels[state.depth]
    now = _Descent(levels[: state.depth + 1], history.splitters, history.trace, partition.order)
    if level.like_first and _found_automorphism(tree, tree.first.leaf):
        state.depth = state.shared
        return
    if level.versus_best == 0:
        if _found_automorphism(tree, tree.best.leaf):
            state.depth = state.shared
            while levels[state.depth].child == tree.best.levels[state.depth].child:
                state.depth += 1
            return
        level.versus_best = _versus_best_record(tree)
    if level.versus_best > 0:
        _copy(now, tree.best)
        for depth in range(state.depth):
            levels[depth].versus_best = 0 if state.canonical else -1
    if not state.has_leaf:
        _copy(now, tree.first)
        for depth in range(state.depth):
            levels[depth].like_first = True
        state.has_leaf, state.shared = True, state.depth - 1
    state.depth -= 1


@kernel(inline=True)
def _versus_best_record(tree: Tree) -> int:
    """Return the sign of the present leaf's record against that of the best leaf."""
    (order, place, _, _), best = tree.refiner.partition, tree.best.leaf
    n, best_place = len(best), tree.refiner.scratch.touched
    for k in range(n):
        best_place[best[k]] = k
    write_record(tree.piece, order, place, wide(0), n, tree.records[0])
    write_record(tree.piece, best, best_place, wide(0), n, tree.records[1])
    return compare(tree.records[0], tree.records[1])


@kernel(borrows=True)
def _copy(descent: _Descent, copy: _Descent) -> None:
    for depth in range(len(descent.levels)):
        copy.levels[depth] = descent.levels[depth]
    for step in range(descent.levels[-1].steps):
        copy.splitters[step], copy.trace[step] = descent.splitters[step], descent.trace[step]
    for k in range(len(descent.leaf)):
        copy.leaf[k] = descent.leaf[k]


@kernel(borrows=True)
def _found_automorphism(tree: Tree, leaf: Int32s) -> bool:
    """Tell whether an automorphism takes an earlier leaf to the present one, and if so keep it."""
    state, (starts, heads), order = tree.state[0], tree.refiner.graph, tree.refiner.partition.order
    n, image = len(leaf), tree.generators[state.generators % _KEPT_GENERATORS]
    mark = tree.refiner.scratch.touched  # for each vertex, 1 + the last row that held it
    for k in range(n):
        image[unsigned(leaf[k])] = order[k]
        mark[k] = 0
    state.work += starts[-1]
    for side in range(0, len(starts) - 1, n):
        for v in range(n):
            row, mapped = side + v, side + image[v]
            if row != mapped:  # an arc between two vertices that stay needs no check
                for arc in range(starts[mapped], starts[mapped + 1]):
                    mark[unsigned(heads[unsigned(arc)])] = row + 1
                for arc in range(starts[row], starts[row + 1]):
                    if mark[unsigned(image[unsigned(heads[unsigned(arc)])])] != row + 1:
                        return False
    state.generators += 1
    join_all(tree.orbit, leaf, order)
    return True
