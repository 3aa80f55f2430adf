"""The labelling of a graph from the labellings of its pieces."""

from itertools import pairwise

import numpy as np

from topo.canonical.answers import NO_ROOT, ROOTED, Labelling, Solver
from topo.canonical.colored import Colored
from topo.canonical.splitting import Parts, assemble, split
from topo.runtime import kernel
from topo.runtime.arrays import Int32s


def label(graph: Colored, solve: Solver, root: int = NO_ROOT, with_key: bool = True) -> Labelling:
    """Label a graph, leaving to `solve` the pieces that refinement and splitting cannot."""
    order, record, orbits, unsolved = _label_unless_pieces(*graph, root, with_key)
    if unsolved:
        parts, records, ends = unsolved
        answers = [solve(records[low:high].tobytes()) for low, high in pairwise(ends.tolist())]
        solved = np.frombuffer(bytearray().join(answers), np.int32)
        record, orbits = assemble(graph, parts, solved, with_key)
    return Labelling(order, record.tobytes() + (b"" if root == NO_ROOT else ROOTED), orbits)


@kernel
def _label_unless_pieces(
    indptr: Int32s, indices: Int32s, colors: Int32s, root: int, with_key: bool
) -> tuple[Int32s, Int32s, Int32s, tuple[Parts, Int32s, Int32s] | None]:
    """Return the order, the record and the orbits; or, if there are pieces, what `split` gives.

    Most graphs have no pieces, and for a small one the calls from Python are most of the cost.
    """
    graph = Colored(indptr, indices, colors)
    parts, records, ends = split(graph, root)
    if len(records):
        return parts.order, records[:0], records[:0], (parts, records, ends)
    record, orbits = assemble(graph, parts, records, with_key)
    return parts.order, record, orbits, None
