"""Whole searches in one kernel, for graphs so small that calls from Python would be their cost.

They end so soon that they need no pause for Ctrl-C. Each gives an empty array if it gives up.
"""

import numpy as np

from topo.canonical.answers import NO_ROOT
from topo.canonical.colored import Colored
from topo.canonical.refinement import by_color, refine
from topo.canonical.search import SPARE_LEVELS, Outcome, advance, new_tree
from topo.canonical.splitting import assemble, split
from topo.canonical.surroundings import clique_digests, may_be_strongly_regular
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, flag, wide

MAX_SMALL = 20_000  # vertices and arcs
_PASSES = 32  # over all the arcs, that backtracking for the orbits may take
_SPARE_WORK = 50_000  # and as many arcs more as take the time of another method's first steps
_ENDLESS = 1 << 60


@kernel
def by_descents(record: Int32s) -> Int32s:
    """Return a piece's `answer` if all descents agree, into the largest cells or the smallest."""
    piece, answer = _piece(record), np.empty(2 * record[0], np.int32)
    for attempt in range(2):
        tree = new_tree(piece, attempt == 0, flag(True), wide(SPARE_LEVELS))
        outcome = advance(tree, wide(_ENDLESS))
        if outcome == Outcome.SOLVED:
            for k in range(record[0]):
                answer[k], answer[record[0] + k] = tree.best.leaf[k], tree.orbit[k]
            return answer
        if outcome != Outcome.DESCENTS_DISAGREE:
            break
    return answer[:0]


@kernel
def small_orbits(indptr: Int32s, indices: Int32s, colors: Int32s, root: int) -> Int32s:
    """Return the orbits of a graph with at most one piece, whose order then does not matter."""
    graph = Colored(indptr, indices, colors)
    parts, record, ends = split(graph, root)
    answer = _automorphisms(_piece(record)) if len(ends) == 2 else record[:0]
    if len(record) and not len(answer):
        return answer
    return assemble(graph, parts, answer, flag(False))[1]


@kernel(inline=True)
def _automorphisms(piece: Colored) -> Int32s:
    """Return an `answer` with complete orbits and an arbitrary order.

    If the descents disagree, cut the cells by their cliques where that may help, and backtrack.
    """
    n = len(piece.colors)
    for attempt in range(2):
        tree = new_tree(piece, flag(False), flag(False), wide(SPARE_LEVELS))
        outcome = advance(tree, wide(_ENDLESS))
        if outcome == Outcome.SOLVED or attempt or not may_be_strongly_regular(piece):
            break
        colors, cut = _colors_by_cliques(piece)
        if not cut:
            break
        cells = refine(Colored(piece.indptr, piece.indices, colors), wide(NO_ROOT)).cell
        piece = Colored(piece.indptr, piece.indices, cells)
    if outcome != Outcome.SOLVED:
        outcome = advance(tree, _PASSES * len(piece.indices) + _SPARE_WORK)
    answer = np.empty(2 * n, np.int32)
    for v in range(n):
        answer[v], answer[n + v] = v, tree.orbit[v]
    return answer if outcome == Outcome.SOLVED else answer[:0]


@kernel(inline=True)
def _piece(record: Int32s) -> Colored:
    n = record[0]
    return Colored(record[n + 1 : 2 * n + 2], record[2 * n + 2 :], record[1 : n + 1])


@kernel(inline=True)
def _colors_by_cliques(piece: Colored) -> tuple[Int32s, bool]:
    """Add each vertex's cliques of four to its colour, and tell whether that cuts any cell."""
    n, colors, cut = len(piece.colors), by_color(piece.colors, wide(NO_ROOT)).cell, False
    digests = clique_digests(piece, wide(0), n)
    for v in range(n):
        cut |= digests[v] != digests[colors[v]]  # a piece lists its vertices cell by cell
        colors[v] = colors[v] << 16 | digests[v] & 0xFFFF
    return colors, cut
