"""Label a piece with no backtracking, if its symmetries are just what refinement suggests.

A *descent* singles out a vertex of some cell and refines, level after level, until every cell is
a single vertex. If each of those cells is one orbit of the automorphisms that fix the
earlier choices, all descents give the same labelled graph, which is therefore canonical. That is
so in grids, tori, cubes and most other symmetric graphs that have a name.

It is checked from the last level up, by descending from other vertices of the cell. Where it
holds, each such descent gives an automorphism, so the outcome does not depend on the labels.
"""

import numpy as np

from topo.canonical.pieces import Colored, answer
from topo.canonical.primitives import Ints, Longs, join_all
from topo.canonical.refinement import both_ways, by_color, propagate, work_space
from topo.runtime import kernel

# Beyond the mean degree. A deeper descent means many local symmetries, each costing a full pass.
_SPARE_LEVELS = 32


def by_descent(piece: Colored) -> bytes | None:
    """Solve a piece, or return `None` if its descents differ or are too deep."""
    starts, heads = both_ways(piece.indptr, piece.indices)
    partition, space = by_color(piece.colors, -1), work_space(piece.n)
    most = _SPARE_LEVELS + len(piece.indices) // piece.n
    levels, born, log = _descend(starts, heads, partition, *space, most)
    if len(levels) > most:
        return None
    leaf, orbit = partition[0].copy(), np.arange(piece.n, dtype=np.int32)
    for level, (low, high, _, _) in reversed(list(enumerate(levels.tolist()))):
        apart = leaf[low:high]
        while len(apart := apart[orbit[apart] != orbit[leaf[high - 1]]]):
            # A choice far from the first one tends to join more orbits.
            other = int(apart[len(apart) * 3 // 8])
            _rewind(partition, leaf, born, level)
            _replay(starts, heads, partition, *space, levels[level:], log, other)
            if not _is_automorphism(starts, heads, leaf, partition[0]):
                return None
            join_all(orbit, leaf, partition[0])
    return answer(leaf, orbit)


@kernel
def _descend(
    starts: Ints, heads: Ints, partition: Ints, work: Ints, sorting: Longs, most: int
) -> tuple[Ints, Ints, Ints]:
    """Descend, for one level more than `most` at the worst.

    Returns for each level the two ends of its cell and of its part of the log; the first level at
    which a cell starts at each place; and the log, each part ready to serve as a stack.
    """
    order, end, n = partition[0], partition[3], partition.shape[1]
    levels, born = np.empty((most + 1, 4), np.int32), np.empty(n, np.int32)
    stack, log, depth, used = np.empty(n, np.int32), np.empty(n, np.int32), 0, 0
    for k in range(n):
        born[k] = n
    while depth <= most:
        start, low, cells = 0, 0, np.int64(0)
        while start < n:
            born[start] = min(born[start], depth)
            # The smallest cell is likeliest to be an orbit. Later, the largest saves levels.
            size, best = end[start] - start, end[low] - low
            if size > 1 and (best == 1 or (size > best if depth else size < best)):
                low = start
            start, cells = end[start], cells + 1
        if cells == n:
            break
        levels[depth, 0], levels[depth, 1], levels[depth, 2] = low, end[low], used
        stack[0] = _single_out(partition, order[end[low] - 1])
        logged = propagate(
            starts, heads, partition, work, sorting, stack, np.int64(1), cells + 1, log[used:]
        )[1]
        for k in range(logged // 2):
            last = used + logged - 1 - k
            log[used + k], log[last] = log[last], log[used + k]
        levels[depth, 3] = used = used + logged
        depth += 1
    return levels[:depth], born, log


@kernel(borrows=True)
def _single_out(partition: Ints, v: int) -> int:
    """Make a new cell of v, at the back of its old one, and name it."""
    order, place, cell, end = partition[0], partition[1], partition[2], partition[3]
    back = end[cell[v]] - 1
    order[place[v]], place[order[back]] = order[back], place[v]
    end[cell[v]], end[back] = back, back + 1
    order[back], place[v], cell[v] = v, back, back
    return int(back)


@kernel(borrows=True)
def _rewind(partition: Ints, leaf: Ints, born: Ints, level: int) -> None:
    """Restore the partition that the first descent met at this level."""
    order, place, cell, end, start = partition[0], partition[1], partition[2], partition[3], 0
    for k in range(len(leaf)):
        if born[k] <= level:
            start = k
        order[k], place[leaf[k]], cell[leaf[k]], end[start] = leaf[k], k, start, k + 1


@kernel(borrows=True)
def _replay(
    starts: Ints,
    heads: Ints,
    partition: Ints,
    work: Ints,
    sorting: Longs,
    levels: Ints,
    log: Ints,
    first: int,
) -> None:
    """Descend from another vertex, taking only the steps that cut something the first time."""
    for level in range(len(levels)):
        v = partition[0, levels[level, 0]] if level else first
        _single_out(partition, v)
        steps = log[levels[level, 2] : levels[level, 3]]
        propagate(starts, heads, partition, work, sorting, steps, len(steps), np.int64(0), log[:0])


@kernel
def _is_automorphism(starts: Ints, heads: Ints, old: Ints, new: Ints) -> bool:
    """Whether taking each `old[k]` to `new[k]` keeps the arcs. Only moved vertices are read."""
    n = len(old)
    image, mark = np.empty(n, np.int32), np.zeros(n, np.int32)
    for k in range(n):
        image[old[k]] = new[k]
    for side in range(0, len(starts) - 1, n):
        for v in range(n):
            row, target = side + v, side + image[v]
            if row != target:
                for arc in range(starts[target], starts[target + 1]):
                    mark[heads[arc]] = row + 1
                for arc in range(starts[row], starts[row + 1]):
                    if mark[image[heads[arc]]] != row + 1:
                        return False
    return True
