"""Small graphs as bit masks: bit w of `rows[u]` says that u observes w.

A *partial graph* has its first `done` rows complete. The other vertices are *open*, and their
rows are zero.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import topo
from topo.runtime import kernel

MAX_AGENTS = 62

Rows = NDArray[np.int64]
Code = tuple[int, ...]


@kernel(borrows=True)
def reaching(rows: Rows, done: int, targets: int, steps: int) -> int:
    """Return the vertices with a way to `targets` in `steps`, if open ones observe everybody."""
    reached, still_open = targets, (1 << len(rows)) - (1 << done)
    for _ in range(steps):
        wider = reached | still_open
        for u in range(done):
            wider |= int((rows[u] & reached) != 0) << u
        if wider == reached:
            break
        reached = wider
    return reached


@kernel(borrows=True)
def may_return(rows: Rows, done: int, steps: int) -> bool:
    """Whether every arc can still have a way back in `steps` (Definition 3.48)."""
    u = 0
    while u < done and not rows[u] & ~reaching(rows, done, 1 << u, steps):
        u += 1
    return u == done


def to_masks(graphs: Sequence[topo.Graph]) -> Rows:
    """Pack graphs of one size into a batch."""
    starts: Rows = np.array([graph.indptr for graph in graphs])
    degrees = starts[:, 1:] - starts[:, :-1]
    heads = np.concatenate([graph.indices for graph in graphs]).astype(np.int64)
    rows = np.zeros(degrees.size, np.int64)
    np.bitwise_or.at(rows, np.repeat(np.arange(rows.size), degrees.ravel()), 1 << heads)
    return rows.reshape(degrees.shape)


def to_matrices(rows: Rows) -> NDArray[np.bool_]:
    """Return the adjacency matrix of a graph, or of each of a batch."""
    return np.asarray(rows[..., None] & (1 << np.arange(rows.shape[-1])) != 0)


def to_graphs(batch: Rows) -> list[topo.Graph]:
    matrices = to_matrices(batch)
    starts = np.zeros((len(batch), batch.shape[1] + 1), np.int64)
    np.cumsum(matrices.sum(axis=2), axis=1, out=starts[:, 1:])
    heads = np.split(np.nonzero(matrices)[2].astype(np.int32), np.cumsum(starts[:, -1]))
    return [topo.Graph(*arrays) for arrays in zip(starts, heads, strict=False)]


def to_graph(rows: Rows | Code) -> topo.Graph:
    return to_graphs(np.array([rows], np.int64))[0]
