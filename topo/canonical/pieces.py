"""The labelling of a graph from the labellings of its pieces."""

from itertools import pairwise

import numpy as np

from topo.canonical.answers import NO_ROOT, ROOTED, Labelling, Solver
from topo.canonical.colored import Colored
from topo.canonical.small import solve_small
from topo.canonical.splitting import Parts, assemble, split
from topo.runtime import kernel
from topo.runtime.arrays import Int32s

MAX_SMALL = 20_000  # the total length of the records that `solve_small` takes, with no pause


def label(graph: Colored, solve: Solver, root: int = NO_ROOT) -> Labelling:
    """Label a graph, leaving to `solve` the pieces that take more than a short search."""
    order, record, orbits = _labelled(graph, solve, root, True)
    return Labelling(order, record.tobytes() + (b"" if root == NO_ROOT else ROOTED), orbits)


def label_orbits(graph: Colored, solve: Solver, root: int) -> Int32s:
    """Return the orbits that `label` would, without the cost of a canonical order."""
    return _labelled(graph, solve, root, False)[2]


def _labelled(
    graph: Colored, solve: Solver, root: int, canonical: bool
) -> tuple[Int32s, Int32s, Int32s]:
    """Return the order, the record if it is to be `canonical`, and the orbits."""
    arguments = *graph, root, canonical
    # The search is slow to compile, so that waits for the first graph that has pieces.
    compiled = getattr(_label_if_easy, "overloads", None)
    if not compiled and (found := _label_unless_pieces(*arguments)):
        return found
    order, record, orbits, unsolved = _label_if_easy(*arguments, MAX_SMALL)
    if unsolved:
        parts, records, ends = unsolved
        answers = [solve(records[low:high].tobytes()) for low, high in pairwise(ends.tolist())]
        solved = np.frombuffer(bytearray().join(answers), np.int32)
        record, orbits = assemble(graph, parts, solved, canonical)
    return order, record, orbits


@kernel
def _label_unless_pieces(
    indptr: Int32s, indices: Int32s, colors: Int32s, root: int, canonical: bool
) -> tuple[Int32s, Int32s, Int32s] | None:
    graph = Colored(indptr, indices, colors)
    parts, records, _ = split(graph, root)
    if len(records):
        return None
    record, orbits = assemble(graph, parts, records, canonical)
    return parts.order, record, orbits


@kernel
def _label_if_easy(
    indptr: Int32s, indices: Int32s, colors: Int32s, root: int, canonical: bool, max_small: int
) -> tuple[Int32s, Int32s, Int32s, tuple[Parts, Int32s, Int32s] | None]:
    """Return what `_labelled` does; or, if a piece is large or hard, what `split` gives.

    It is one kernel because, for a small graph, the calls from Python are most of the cost.
    """
    graph = Colored(indptr, indices, colors)
    parts, records, ends = split(graph, root)
    # Only their canonical orders can show that two pieces are equal.
    ordered, solved = canonical or len(ends) > 2, np.empty(2 * len(colors), np.int32)
    filled = solve_small(records, ends, ordered, solved) if len(records) <= max_small else -1
    if filled < 0:
        return parts.order, records[:0], records[:0], (parts, records, ends)
    record, orbits = assemble(graph, parts, solved[:filled], canonical)
    return parts.order, record, orbits, None
