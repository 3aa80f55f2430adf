"""Tell a regular graph's vertices apart by their short cycles, which refinement cannot see."""

import numpy as np

from topo.canonical.pieces import Colored, Label, answer
from topo.canonical.primitives import LOW, Ints
from topo.runtime import chunks, kernel, parallel_map

_ARCS = 1_000  # read around each vertex


def by_surroundings(piece: Colored, label: Label) -> bytes | None:
    """Solve a piece after splitting its smallest cell, or return `None` if it does not split.

    A search of a random regular graph tries every vertex in turn. This is linear.
    """
    cell = piece.smallest_cell().astype(np.int32)

    def digests(span: tuple[int, int]) -> Ints:
        return _growth_digests(piece.indptr, piece.indices, cell[slice(*span)])

    found = np.concatenate(parallel_map(digests, chunks(len(cell), 20_000)))
    if (found == found[0]).all():
        return None
    keys = piece.colors.astype(np.int64) << 32
    keys[cell] += found
    result = label(Colored.of(piece.indptr, piece.indices, np.unique(keys, return_inverse=True)[1]))
    return answer(result.order, result.orbits)


@kernel
def _growth_digests(indptr: Ints, indices: Ints, roots: Ints) -> Ints:
    """Digest the sizes of the spheres round each root. A collision only loses a distinction."""
    digests, queue = np.empty(len(roots), np.int32), np.empty(_ARCS + 1, np.int32)
    seen_by = np.zeros(len(indptr), np.int32)
    for k in range(len(roots)):
        queue[0], seen_by[roots[k]] = roots[k], k + 1
        low, high, digest, arcs = 0, 1, 0, indptr[roots[k] + 1] - indptr[roots[k]]
        while low < high and arcs <= _ARCS:
            count = high
            for v in queue[low:high]:
                for w in indices[indptr[v] : indptr[v + 1]]:
                    if seen_by[w] != k + 1:
                        queue[count], seen_by[w] = w, k + 1
                        arcs += indptr[w + 1] - indptr[w]
                        count += 1
            low, high, digest = high, count, (digest * 1_009 + count) & (LOW >> 1)
        digests[k] = digest
    return digests
