"""BLISS, through igraph, for the pieces that nothing else solves."""

from typing import Any

import numpy as np

from topo.canonical.answers import answer
from topo.canonical.colored import Colored
from topo.canonical.disjoint_sets import join_all


def by_bliss(piece: Colored, orbits: bool) -> bytes:
    """Solve any piece."""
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

    tails, heads, directed = piece.tails, piece.indices, not _is_symmetric(piece)
    kept = slice(None) if directed else tails < heads
    edges = zip(tails[kept].tolist(), heads[kept].tolist(), strict=True)
    return igraph.Graph(piece.n, edges, directed)


def _is_symmetric(piece: Colored) -> bool:
    """Test a piece, whose rows are sorted."""
    return bool((piece.tails[piece.indices.argsort(kind="stable")] == piece.indices).all())
