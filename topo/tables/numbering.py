"""Number the vertices in the order in which the rows name them, and list the edges."""

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Flags, Int32s, unsigned


def numbered_edges(
    ends: list[Int32s], count: int, named: Flags, ties: Flags
) -> tuple[Int32s, Int32s, Int32s]:
    """Return each vertex's id, and the tails and heads of the edges, row by row.

    Args:
        ends: The ids in the source's column and in the targets'. Nobody is −1.
        count: A bound on the ids.
        named: The rows whose ids are vertices.
        ties: Those of them that give edges.
    """
    sources, *others = ends
    targets = np.stack(others) if others[1:] else others[0][None]
    ids, vertex = np.empty(count, np.int32), np.full(count, -1, np.int32)
    tails, heads = np.empty((2, np.count_nonzero(ties) * len(others)), np.int32)
    n, m = _number(sources, targets, named, ties, vertex, ids, tails, heads)
    return ids[:n], tails[:m], heads[:m]


@kernel(borrows=True)
def _number(
    sources: Int32s,
    targets: Int32s,
    named: Flags,
    ties: Flags,
    vertex: Int32s,
    ids: Int32s,
    tails: Int32s,
    heads: Int32s,
) -> tuple[int, int]:
    n = m = 0
    for row in range(len(sources)):
        if not named[row]:
            continue
        source = sources[row]
        if source >= 0 and vertex[unsigned(source)] < 0:
            vertex[source], ids[n], n = n, source, n + 1
        for column in range(len(targets)):
            target = targets[column, row]
            if target >= 0 and vertex[unsigned(target)] < 0:
                vertex[target], ids[n], n = n, target, n + 1
            if ties[row] and source >= 0 and target >= 0:
                tails[m], heads[m] = vertex[unsigned(source)], vertex[unsigned(target)]
                m += 1
    return n, m
