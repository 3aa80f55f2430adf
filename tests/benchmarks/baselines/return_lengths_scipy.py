"""The fastest return lengths found with stock libraries: meet in the middle by sparse products."""

from collections import Counter

import numpy as np
import scipy.sparse as sp

BLOCK = 256


def histogram(adjacency: sp.csr_array) -> Counter[int]:
    """Count the edges of a strongly connected digraph by the length of their shortest way back."""
    forward = sp.csr_array(adjacency, dtype=bool)
    backward = forward.T.tocsr()
    n = forward.shape[0]
    marked = np.zeros(BLOCK * n, bool)
    counts: Counter[int] = Counter()

    def unit_rows(columns: np.ndarray) -> sp.csr_array:
        size = len(columns)
        return sp.csr_array((np.ones(size, bool), columns, np.arange(size + 1)), shape=(size, n))

    for start in range(0, n, BLOCK):
        heads = np.arange(start, min(start + BLOCK, n))
        arcs = backward[heads]
        head_of = np.repeat(np.arange(len(heads)), np.diff(arcs.indptr))
        ahead, behind, length = unit_rows(heads), unit_rows(arcs.indices), 0
        while len(head_of):
            length += 1
            if ahead.nnz <= behind.nnz:
                ahead = ahead @ forward
            else:
                behind = behind @ backward
            reached = (
                np.repeat(np.arange(ahead.shape[0]) * n, np.diff(ahead.indptr)) + ahead.indices
            )
            marked[reached] = True
            probes = np.repeat(head_of * n, np.diff(behind.indptr)) + behind.indices
            met = np.logical_or.reduceat(marked[probes], behind.indptr[:-1])
            marked[reached] = False
            if met.any():
                counts[length] += int(met.sum())
                behind = behind[~met]
                open_heads, head_of = np.unique(head_of[~met], return_inverse=True)
                ahead = ahead[open_heads]
    return counts
