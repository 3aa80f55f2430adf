"""nauty for small pieces and BLISS for large ones, each kept clear of its traps."""

from functools import lru_cache
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import numpy as np

from topo.canonical.answers import answer
from topo.canonical.colored import Colored
from topo.canonical.disjoint_sets import join_all
from topo.runtime import kernel
from topo.runtime.arrays import Int32s

# pynauty's nauty is dense and deaf to Ctrl-C, so it gets only what it finishes at once.
MAX_NAUTY_VERTICES = 64


@lru_cache(maxsize=4096)
def by_nauty(record: bytes, orbits: bool) -> bytes:
    """Solve a small piece. The same few come up again and again, hence the cache."""
    from pynauty import nautywrap

    piece = Colored.from_record(record)
    n, rows, colors = piece.n, piece.rows(), piece.colors.tolist()
    cells = [set(cell) for _, cell in groupby(range(n), colors.__getitem__)]
    if not _is_symmetric(*piece[:2]):
        # nauty can take exponential time on a digraph, so u → w becomes u, out(u), in(w), w.
        ports = [[n + v, 2 * n + v] for v in range(n)]
        rows = ports + [[2 * n + w for w in row] for row in rows]
        cells += [set(range(n, 2 * n)), set(range(2 * n, 3 * n))]
    # pynauty.Graph would spend most of the call on checking what is known.
    graph = SimpleNamespace(
        number_of_vertices=sum(map(len, cells)),
        directed=False,
        adjacency_dict=dict(enumerate(rows)),
        vertex_coloring=cells,
    )
    order = nautywrap.graph_canonlab(graph)[:n]
    return answer(order, nautywrap.graph_autgrp(graph)[3][:n] if orbits else range(n))


def by_bliss(piece: Colored, orbits: bool) -> bytes:
    """Solve a large piece."""
    graph, colors = to_igraph(piece), piece.colors.tolist()
    vertices = np.arange(piece.n, dtype=np.int32)
    orbit = vertices.copy()
    try:
        order = graph.canonical_permutation(sh="fsm", color=colors)  # order[new] = old since 1.0
        for image in graph.automorphism_group(sh="fsm", color=colors) if orbits else ():
            join_all(orbit, vertices, np.array(image, np.int32))
    except SystemError as error:  # how igraph reports Ctrl-C
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    return answer(order, orbit)


def to_igraph(piece: Colored) -> Any:
    import igraph

    tails, heads, directed = piece.tails, piece.indices, not _is_symmetric(*piece[:2])
    kept = slice(None) if directed else tails < heads
    edges = zip(tails[kept].tolist(), heads[kept].tolist(), strict=True)
    return igraph.Graph(piece.n, edges, directed)


@kernel
def _is_symmetric(indptr: Int32s, indices: Int32s) -> bool:
    """Test a piece. Its rows are sorted, so the reverses of the arcs come up in order."""
    unmatched = indptr.copy()
    for v in range(len(indptr) - 1):
        for w in indices[indptr[v] : indptr[v + 1]]:
            if unmatched[w] == indptr[w + 1] or indices[unmatched[w]] != v:
                return False
            unmatched[w] += 1
    return True
