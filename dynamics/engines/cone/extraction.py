"""Kernels that cut light cones out of a graph.

The cone of u for round t holds the agents within distance t − 1, and the edges that leave those
within distance t − 2. An agent at distance k has the *horizon* t − k: its later actions cannot
reach u in time.
"""

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cone.tables import KEY_BITS
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s, wide

EDGE_WORK = 1.5
_PLACE, _VERTEX, _DEPTH, _PARENT, _BLOCK = range(5)
_SORTED_DEGREE = 64


def scratch_for(n: int) -> Int32s:
    """Return working space, whose pages cost nothing until a cone touches them."""
    return np.zeros((5, n + 1), np.int32)


@kernel
def crowded(indptr: Int64s, indices: Int32s, roots: Int64s) -> NDArray[np.bool_]:
    """Find at a glance some roots with more ports in one branch than a key can hold."""
    found = np.zeros(len(roots), np.bool_)
    for k in range(len(roots)):
        start, stop = indptr[roots[k]], indptr[roots[k] + 1]
        for arc in range(
            start, stop if stop - start > KEY_BITS // 2 else start, (stop - start) // 8 + 1
        ):
            ours, theirs, common = start, indptr[indices[arc]], 0
            while ours < stop and theirs < indptr[indices[arc] + 1]:
                a, b = indices[ours], indices[theirs]
                ours, theirs, common = ours + (a <= b), theirs + (b <= a), common + (a == b)
            found[k] |= common >= KEY_BITS // 2
    return found


@kernel
def _explore(
    indptr: Int64s, indices: Int32s, root: int, rounds: int, scratch: Int32s
) -> tuple[int, int, int]:
    """Search breadth first. Return the numbers of agents, of those that observe, and of edges.

    `_PLACE` holds 1 + each vertex's place in the search, and the caller clears it.
    """
    scratch[_PLACE, root], scratch[_VERTEX, 0], scratch[_DEPTH, 0] = 1, root, 0
    size, done, edges = 1, 0, 0
    while done < size and scratch[_DEPTH, done] < rounds - 1:
        vertex = scratch[_VERTEX, done]
        edges += indptr[vertex + 1] - indptr[vertex]
        for arc in range(indptr[vertex], indptr[vertex + 1]):
            head = indices[arc]
            if not scratch[_PLACE, head]:
                scratch[_VERTEX, size], scratch[_PARENT, size] = head, done
                scratch[_DEPTH, size] = scratch[_DEPTH, done] + 1
                size += 1
                scratch[_PLACE, head] = size
        if done == 0 and size <= _SORTED_DEGREE:
            _sort_by_degree(indptr, scratch, size)
        done += 1
    return size, done, edges


@kernel
def _sort_by_degree(indptr: Int64s, scratch: Int32s, size: int) -> None:
    """Order the root's neighbours, so that isomorphic trees of depth 2 are searched alike."""
    for k in range(2, size):
        vertex, place = scratch[_VERTEX, k], k
        while place > 1:
            before = scratch[_VERTEX, place - 1]
            if indptr[before + 1] - indptr[before] <= indptr[vertex + 1] - indptr[vertex]:
                break
            scratch[_VERTEX, place], scratch[_PLACE, before] = before, place + 1
            place -= 1
        scratch[_VERTEX, place], scratch[_PLACE, vertex] = vertex, place + 1


@kernel
def transcribe(
    indptr: Int64s, indices: Int32s, roots: Int64s, rounds: int, scratch: Int32s, most: int
) -> tuple[Int32s, Int64s, Int64s]:
    """Write down the cones of the first roots, until they have had `most` edges in all.

    Cones with the same text are isomorphic. For each agent that observes, the text lists the
    known agents that it sees other than the root, and then how many new ones and whether the root.

    Returns:
        The texts end to end, where each ends, and the number of edges of each cone.
    """
    text, ends, sizes = np.empty(64, np.int32), np.zeros(len(roots), np.int64), np.zeros_like(roots)
    length = count = 0
    while count < len(roots) and most > 0:
        size, observers, edges = _explore(indptr, indices, roots[count], rounds, scratch)
        if length + observers + edges > len(text):
            old, text = text, np.empty(2 * (length + observers + edges), np.int32)
            for k in range(length):
                text[k] = old[k]
        for k in range(observers):
            vertex, summary = scratch[_VERTEX, k], 0
            for arc in range(indptr[vertex], indptr[vertex + 1]):
                place = scratch[_PLACE, indices[arc]] - 1
                if place == 0 or scratch[_PARENT, place] == k:
                    summary += 2 if place else 1
                else:
                    text[length] = place
                    length += 1
            text[length] = -summary
            length += 1
        for k in range(size):
            scratch[_PLACE, scratch[_VERTEX, k]] = 0
        ends[count], sizes[count] = length, edges
        count, most = count + 1, most - edges - 1
    return text[:length], ends[:count], sizes[:count]


@kernel
def core(
    indptr: Int64s, indices: Int32s, root: int, rounds: int, scratch: Int32s
) -> tuple[Int64s, int, int]:
    """Find the agents that no single other agent cuts off from the root.

    They fall into *blocks*, which meet only at the root.

    Returns:
        A row for each: its vertex, horizon and block. Then the cone's agents and edges.
    """
    size, observers, edges = _explore(indptr, indices, root, rounds, scratch)
    for k in range(size):
        scratch[_BLOCK, k] = k
    for k in range(1, observers):
        vertex = scratch[_VERTEX, k]
        for arc in range(indptr[vertex], indptr[vertex + 1]):
            _close_cycle(scratch, k, wide(scratch[_PLACE, indices[arc]] - 1))
    found, count = np.empty((size, 3), np.int64), 0
    for k in range(1, size):
        block = _leader(scratch, k)
        if scratch[_DEPTH, block] == 1:
            found[count, 0], found[count, 1] = scratch[_VERTEX, k], rounds - scratch[_DEPTH, k]
            found[count, 2] = block
            count += 1
    for k in range(size):
        scratch[_PLACE, scratch[_VERTEX, k]] = 0
    return found[:count], size, edges


@kernel
def _close_cycle(scratch: Int32s, a: int, b: int) -> None:
    """Unite the edges of the search tree between two agents, each named by its lower end."""
    leader = _leader(scratch, max(a, b))
    while a != b:
        a, b = max(a, b), min(a, b)
        other = _leader(scratch, a)
        scratch[_BLOCK, max(leader, other)] = min(leader, other)
        leader, a = min(leader, other), wide(scratch[_PARENT, a])


@kernel
def _leader(scratch: Int32s, k: int) -> int:
    while scratch[_BLOCK, k] != k:
        scratch[_BLOCK, k] = scratch[_BLOCK, scratch[_BLOCK, k]]
        k = wide(scratch[_BLOCK, k])
    return k
