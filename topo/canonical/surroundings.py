"""Tell a regular graph's vertices apart by their short cycles, which refinement cannot see."""

from collections.abc import Callable
from functools import partial

import numpy as np

from topo.canonical.answers import Label, answer
from topo.canonical.colored import Colored
from topo.canonical.refinement import BothWays, both_ways
from topo.canonical.sorting import LOW_HALF
from topo.runtime import chunks, kernel, parallel_map
from topo.runtime.arrays import Int32s, unsigned, wide
from topo.runtime.bits import lowest_bit, popcount
from topo.runtime.hashing import scramble

# The arcs read around each vertex: enough to find its triangles, within these bounds.
_FEWEST_ARCS, _MOST_ARCS = 150, 10_000
_ARCS_IN_A_CHUNK = 5_000_000
_MAX_CLIQUE_DEGREE = 512


def by_spheres(piece: Colored, label: Label) -> bytes | None:
    """Solve a piece after cutting its cells by how small balls grow, or return `None` if none is.

    A search of a random regular graph tries every vertex in turn. This is linear.
    """
    graph = both_ways(piece)
    degree = int(graph.starts[-1]) // piece.n + 1
    arcs = min(max(degree**2, _FEWEST_ARCS), _MOST_ARCS)
    return _by_digests(piece, partial(_spheres, graph, piece.n, arcs), arcs, label)


def by_cliques(piece: Colored, label: Label) -> bytes | None:
    """Solve a piece after cutting its cells by the cliques of four, or return `None` if none is.

    In a strongly regular graph all balls grow alike. But the cliques of a Latin square's graph show
    its 2 × 2 subsquares, and those of a Steiner system's graph show its Pasch configurations.
    """
    if not may_be_strongly_regular(piece):
        return None
    return _by_digests(piece, partial(clique_digests, piece), _max_degree(piece) ** 2, label)


@kernel(borrows=True)
def may_be_strongly_regular(piece: Colored) -> bool:
    """Tell whether a piece is dense enough for that, and sparse enough to count its cliques."""
    n = len(piece.colors)
    return (len(piece.indices) / n) ** 2 >= n and _max_degree(piece) <= _MAX_CLIQUE_DEGREE


@kernel(borrows=True)
def _max_degree(piece: Colored) -> int:
    most = 0
    for v in range(len(piece.colors)):
        most = max(most, piece.indptr[v + 1] - piece.indptr[v])
    return most


def _by_digests(
    piece: Colored, digests: Callable[[int, int], Int32s], arcs: int, label: Label
) -> bytes | None:
    """Cut the cells by `digests(first, last)`, which reads this many arcs for each vertex.

    A collision of digests only loses a distinction.
    """
    spans = chunks(piece.n, _ARCS_IN_A_CHUNK // arcs)
    found = parallel_map(lambda span: digests(*span), spans)
    keys = piece.colors.astype(np.int64) << 32 | np.concatenate(found)
    kinds, colors = np.unique(keys, return_inverse=True)
    if np.diff(kinds >> 32).all():
        return None
    result = label(Colored.of(piece.indptr, piece.indices, colors))
    return answer(result.order, result.orbits)


@kernel
def _spheres(graph: BothWays, n: int, most: int, first: int, last: int) -> Int32s:
    """Digest the sizes of the spheres round each root, and the arcs that do not lead outwards.

    Directions are ignored, and no more than `most` arcs are read for one root.
    """
    starts, heads = graph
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
                        w = unsigned(heads[unsigned(arc)])
                        if sphere_of[w] < origin:
                            queue[count], sphere_of[w] = w, sphere
                            count += 1
                        inward += sphere_of[w] < sphere
            low, high = high, count
            digest = ((digest * 1_009 + count) * 1_009 + inward) & LOW_HALF >> 1
        digests[root - first] = digest
    return digests


@kernel
def clique_digests(piece: Colored, first: int, last: int) -> Int32s:
    """Digest, for each root, how many triangles each of its neighbours is in among the others."""
    (indptr, indices, _), degree = piece, _max_degree(piece)
    words = degree // 64 + 1
    digests, number = np.empty(last - first, np.int32), np.zeros(len(indptr), np.int32)
    for root in range(first, last):
        around = indices[indptr[root] : indptr[root + 1]]
        adjacent = np.zeros((degree + 1, words), np.int64)  # rows of bits
        for k, v in enumerate(around):
            number[v] = k + 1
        for k, v in enumerate(around):
            for arc in range(indptr[v], indptr[v + 1]):
                other = wide(number[unsigned(indices[unsigned(arc)])])
                adjacent[k + 1, other >> 6] |= wide(other > 0) << (other & 63)
        digest = 0
        for k in range(1, len(around) + 1):
            triangles = 0
            for word in range(words):
                others = adjacent[k, word]
                while others:
                    other, others = 64 * word + lowest_bit(others), others & (others - 1)
                    for shared in range(words):
                        triangles += popcount(adjacent[k, shared] & adjacent[other, shared])
            digest += scramble(triangles)
        for v in around:
            number[v] = 0
        digests[root - first] = digest & LOW_HALF >> 1
    return digests
