"""Shrink a large piece before a search, for which each local symmetry costs a pass over it all."""

import numpy as np

from topo.canonical.answers import Label, answer
from topo.canonical.colored import Colored
from topo.canonical.disjoint_sets import join_all
from topo.canonical.solvers import to_igraph
from topo.graph import Graph
from topo.runtime.arrays import Array, Flags


def without_twins(piece: Colored, label: Label) -> bytes | None:
    """Solve a piece through one vertex of each class of twins, or return `None` if it has none.

    Twins have the same colour and the same neighbours, apart from each other.
    """
    observers = Graph(piece.indptr, piece.indices).reverse()
    back = Colored.of(observers.indptr, observers.indices).rows()
    views = list(zip(piece.colors.tolist(), piece.rows(), back, strict=True))
    for adjacent in (0, 1):
        seen: dict[tuple[int, ...], int] = {}
        twin = np.empty(piece.n, np.int32)
        for v, (color, row, column) in enumerate(views):
            own = [v] * adjacent
            twin[v] = seen.setdefault((color, *sorted(row + own), -1, *sorted(column + own)), v)
        if len(seen) < piece.n:
            kinds = piece.colors.astype(np.int64) << 32 | np.bincount(twin, minlength=piece.n)
            return _expand(piece, twin, kinds, piece.colors, piece.colors, label)
    return None


def without_branches(piece: Colored, label: Label, label_with_orbits: Label) -> bytes | None:
    """Solve a piece through its one largest block, coloured by what hangs from each vertex.

    Returns `None` if nothing hangs from that block, or another is as large.
    """
    blocks = sorted(to_igraph(piece).biconnected_components(), key=len)
    if len(blocks) < 2 or len(blocks[-1]) == len(blocks[-2]):
        return None
    core = np.array(blocks[-1])
    in_core = np.isin(np.arange(piece.n), core)
    hanging = ~(in_core[piece.tails] & in_core[piece.indices])
    forest = Graph.from_edges(piece.n, piece.tails[hanging], piece.indices[hanging])
    found = label_with_orbits(Colored.of(forest.indptr, forest.indices, 2 * piece.colors + in_core))
    place = found.order.argsort()
    kinds = np.full(piece.n, piece.n)
    np.minimum.at(kinds, found.orbits, place)
    branch = _components(piece, hanging)
    foot = np.empty(piece.n, np.int32)
    foot[branch[core]] = core
    return _expand(piece, foot[branch], kinds[found.orbits], place, found.orbits, label)


def without_copies(piece: Colored, label: Label, label_with_orbits: Label) -> bytes | None:
    """Solve a piece through one of each set of equal components that its smallest cell separates.

    These are the pages of a book, whatever its spine. Returns `None` if no two are equal.
    """
    in_spine = piece.colors == piece.colors[piece.smallest_cell()[0]]
    page = _components(piece, ~in_spine[piece.tails] & ~in_spine[piece.indices])
    if np.count_nonzero(np.bincount(page[~in_spine])) < 2:
        return None
    # The numbering of the spine is arbitrary, but which pages are equal does not depend on it.
    fixed = np.where(in_spine, -1 - np.arange(piece.n), piece.colors)
    found = label_with_orbits(Colored.of(piece.indptr, piece.indices, fixed))
    least = np.full(piece.n, piece.n)
    np.minimum.at(least, page, found.orbits)
    model = least[page]
    if (model == page).all():
        return None
    by_page = found.order[page[found.order].argsort(kind="stable")]
    starts = page[by_page].searchsorted(np.arange(piece.n))
    original = by_page[by_page.argsort() - starts[page] + starts[model]]
    kinds = piece.colors.astype(np.int64) << 32 | np.bincount(original, minlength=piece.n)
    return _expand(piece, original, kinds, page, piece.colors, label)


def _components(piece: Colored, arcs: Flags) -> Array:
    """Return the least vertex in each vertex's component, using only the chosen arcs."""
    least = np.arange(piece.n, dtype=np.int32)
    join_all(least, piece.tails[arcs], piece.indices[arcs])
    return least


def _expand(
    piece: Colored, owner: Array, kinds: Array, ranks: Array, roles: Array, label: Label
) -> bytes:
    """Label the owners, coloured by kind, and list under each the vertices it owns, by rank.

    Two vertices share an orbit if they have one role and their owners share an orbit.
    """
    kept, owner = np.unique(owner, return_inverse=True)
    core = Graph(piece.indptr, piece.indices).subgraph(kept)
    colors = np.unique(kinds[kept], return_inverse=True)[1]
    found = label(Colored.of(core.indptr, core.indices, colors))
    order = np.lexsort((ranks, found.order.argsort()[owner]))
    pairs = found.orbits[owner].astype(np.int64) << 32 | roles
    _, first, orbit = np.unique(pairs, return_index=True, return_inverse=True)
    return answer(order, first[orbit])
