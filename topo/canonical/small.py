"""The search of pieces that are so small that it need never pause for Ctrl-C."""

from topo.canonical.answers import NO_ROOT
from topo.canonical.colored import Colored
from topo.canonical.refinement import by_color, refine
from topo.canonical.search import SPARE_LEVELS, Outcome, Tree, advance, new_tree
from topo.canonical.surroundings import clique_digests, may_be_strongly_regular
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, flag, wide

MAX_TINY = 64  # vertices; backtracking through so few always ends soon
_ORBIT_PASSES = 32  # over all the arcs, that backtracking for the orbits alone may take
_ENDLESS = 1 << 60


@kernel(inline=True)
def solve_small(records: Int32s, ends: Int32s, canonical: bool, answers: Int32s) -> int:
    """Write the pieces' answers end to end. Return their length, or −1 if a piece is too hard.

    Unless the orders are to be `canonical`, only the orbits are of use. If they are, success
    depends only on the pieces' isomorphism classes.
    """
    filled = 0
    for start in ends[:-1]:
        n = records[start]
        indptr, indices = records[start + n + 1 :][: n + 1], records[start + 2 * n + 2 :]
        piece = Colored(indptr, indices[: indptr[n]], records[start + 1 :][:n])
        tree, outcome = _search(piece, canonical)
        if outcome != Outcome.SOLVED:
            return -1
        for k in range(n):
            answers[filled + k], answers[filled + n + k] = tree.best.leaf[k], tree.orbit[k]
        filled += 2 * n
    return filled


@kernel(inline=True)
def _search(piece: Colored, canonical: bool) -> tuple[Tree, Outcome]:
    """Hope that all descents agree; then cut the cells by their cliques; then backtrack."""
    tiny, spare, endless = len(piece.colors) <= MAX_TINY, wide(SPARE_LEVELS), wide(_ENDLESS)
    backtrack = tiny or not canonical  # a limit on the work would make success depend on labels
    largest, smallest = not backtrack, flag(False)
    tree = new_tree(piece, largest, canonical, spare)
    outcome = advance(tree, endless)
    if outcome == Outcome.DESCENTS_DISAGREE and largest:
        tree = new_tree(piece, smallest, canonical, spare)
        outcome = advance(tree, endless)
    if outcome != Outcome.SOLVED and may_be_strongly_regular(piece):
        colors, cut = _colors_by_cliques(piece)
        if cut:
            cells = refine(Colored(piece.indptr, piece.indices, colors), wide(NO_ROOT)).cell
            finer = Colored(piece.indptr, piece.indices, cells)
            tree = new_tree(finer, largest, canonical, spare)
            outcome = advance(tree, endless)
    if outcome != Outcome.SOLVED and backtrack:
        outcome = advance(tree, endless if tiny else _ORBIT_PASSES * len(piece.indices))
    return tree, outcome


@kernel(inline=True)
def _colors_by_cliques(piece: Colored) -> tuple[Int32s, bool]:
    """Add each vertex's cliques of four to its colour, and tell whether that cuts any cell."""
    n, colors, cut = len(piece.colors), by_color(piece.colors, wide(NO_ROOT)).cell, False
    digests = clique_digests(piece, wide(0), n)
    for v in range(n):
        cut |= digests[v] != digests[colors[v]]  # a piece lists its vertices cell by cell
        colors[v] = colors[v] << 16 | digests[v] & 0xFFFF
    return colors, cut
