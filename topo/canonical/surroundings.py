"""Tell a regular graph's vertices apart by their short cycles, which refinement cannot see."""

import numpy as np

from topo.canonical.pieces import Colored, Label, answer
from topo.canonical.primitives import LOW, Ints
from topo.canonical.refinement import both_ways
from topo.runtime import chunks, kernel, parallel_map

# The arcs read around each vertex: enough to find its triangles, within these bounds.
_FEWEST_ARCS, _MOST_ARCS = 150, 10_000
_ARCS_IN_A_CHUNK = 5_000_000


def by_surroundings(piece: Colored, label: Label) -> bytes | None:
    """Solve a piece after splitting its cells, or return `None` if none splits.

    A search of a random regular graph tries every vertex in turn. This is linear.
    """
    starts, heads = both_ways(piece.indptr, piece.indices)
    degree = int(starts[-1]) // piece.n + 1
    arcs = min(max(degree**2, _FEWEST_ARCS), _MOST_ARCS)
    spans = chunks(piece.n, _ARCS_IN_A_CHUNK // arcs)
    found = parallel_map(lambda span: _digests(starts, heads, piece.n, *span, arcs), spans)
    keys = piece.colors.astype(np.int64) << 32 | np.concatenate(found)
    kinds, colors = np.unique(keys, return_inverse=True)
    if np.diff(kinds >> 32).all():
        return None
    result = label(Colored.of(piece.indptr, piece.indices, colors))
    return answer(result.order, result.orbits)


@kernel
def _digests(starts: Ints, heads: Ints, n: int, first: int, last: int, most: int) -> Ints:
    """Digest the sizes of the spheres round each root, and the arcs that do not lead outwards.

    Directions are ignored. A collision only loses a distinction.
    """
    digests, queue = np.empty(last - first, np.int32), np.empty(most + 1, np.int32)
    sphere_of, sphere = np.zeros(n, np.int32), 0  # spheres are numbered on from root to root
    for root in range(first, last):
        low, high, digest, arcs, origin = 0, 1, 0, 0, sphere + 1
        queue[0], sphere_of[root], sphere = root, origin, origin
        while low < high:
            for side in range(0, len(starts) - 1, n):
                for k in range(low, high):
                    arcs += starts[side + queue[k] + 1] - starts[side + queue[k]]
            if arcs > most:
                break
            count, inward, sphere = high, 0, sphere + 1
            for side in range(0, len(starts) - 1, n):
                for k in range(low, high):
                    for arc in range(starts[side + queue[k]], starts[side + queue[k] + 1]):
                        w = heads[arc]
                        if sphere_of[w] < origin:
                            queue[count], sphere_of[w] = w, sphere
                            count += 1
                        inward += sphere_of[w] < sphere
            low, high, digest = high, count, ((digest * 1_009 + count) * 1_009 + inward) & LOW >> 1
        digests[root - first] = digest
    return digests
