"""Small changes to a graph that keep it in its class."""

import numpy as np
from numpy.typing import NDArray

from dynamics.search.classes import GraphClass
from dynamics.search.masks import Rows

_PROPOSALS = 4  # drawn for each chain, because some leave the class

# What each move does around an agent u that observes v, and a stranger w that observes x:
#         cut uv, cut wx, isolate u, join uw, join vx, join two random agents
_MOVES = np.array(
    [
        [1, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 0, 0],
        [1, 0, 0, 1, 0, 0],
        [1, 0, 0, 0, 0, 1],
        [1, 1, 0, 1, 1, 0],
        [0, 0, 1, 1, 0, 0],
    ],
    bool,
)


def propose(graphs: GraphClass, current: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Return the chains that found a move inside the class, and where it leads."""
    origin = np.repeat(np.arange(len(current)), _PROPOSALS)
    batch = _move(current[origin], graphs.directed, rng)
    valid = np.flatnonzero(graphs.contains(batch) & (batch != current[origin]).any(axis=1))
    moved, first = np.unique(origin[valid], return_index=True)
    return moved, batch[valid[first]]


def _move(batch: Rows, directed: bool, rng: np.random.Generator) -> Rows:
    count, n = batch.shape
    each = np.arange(count)
    mutual = rng.random(count) < (0.4 if directed else 1)

    def one_of(masks: Rows) -> Rows:
        return np.asarray(
            ((masks[:, None] >> np.arange(n) & 1) * rng.random((count, n))).argmax(axis=1)
        )

    def edit(where: NDArray[np.bool_], tails: Rows, heads: Rows, present: bool) -> None:
        for a, b, active in ((tails, heads, where), (heads, tails, where & mutual)):
            bit = (active & (a != b)).astype(np.int64) << b
            batch[each, a] = batch[each, a] | bit if present else batch[each, a] & ~bit

    u, y, z = rng.integers(n, size=(3, count))
    v, w = one_of(batch[each, u]), one_of(~(batch[each, u] | 1 << u))
    x = one_of(batch[each, w])
    cut_uv, cut_wx, isolate, join_uw, join_vx, join_yz = rng.choice(_MOVES, count).T
    edit(cut_uv, u, v, False)
    edit(cut_wx, w, x, False)
    batch[each[isolate], u[isolate]] = 0
    batch &= ~((isolate & mutual).astype(np.int64) << u)[:, None]
    edit(join_uw, u, w, True)
    edit(join_vx, v, x, True)
    edit(join_yz, y, z, True)
    return batch


def enlarge(graphs: GraphClass, smaller: Rows) -> Rows:
    """Return the members that these graphs give with one more agent: a leaf, or inside an edge."""
    new, grown = graphs.n - 1, []
    for rows in np.pad(smaller, ((0, 0), (0, 1))):
        for u in range(new):
            grown.append(leaf := rows.copy())
            leaf[u] |= 1 << new
            leaf[new] = 1 << u
            for w in (w for w in range(new) if rows[u] >> w & 1):
                grown.append(longer := rows.copy())
                for a, b in [(u, w), (w, u)][: 1 + (rows[w] >> u & 1)]:
                    longer[a] ^= 1 << b | 1 << new
                    longer[new] |= 1 << b
    batch = np.array(grown, np.int64).reshape(-1, graphs.n)
    return np.asarray(batch[graphs.contains(batch)])
