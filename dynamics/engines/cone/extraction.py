"""Kernels that cut light cones out of a graph.

The cone of u for round t holds the agents within distance t − 1, and the edges that leave those
within distance t − 2. An agent at distance k has the *horizon* t − k: its later actions cannot
reach u in time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.cone.tables import KEY_BITS
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Int32s, Int64s, wide

EDGE_WORK = 1.5
_SORTED_DEGREE = 64


class Search(NamedTuple):
    """A graph, and the working space of a breadth-first search in it.

    Attributes:
        kinds: The kind of each vertex, or no entries if all are of kind 0.
        place: 1 + each vertex's place in the search, and 0 between searches.
        vertex: The vertex at each place. Its `depth`, and the places of its `parent` and of an
            earlier agent of its `block`, are indexed in the same way.
    """

    indptr: Int64s
    indices: Int32s
    kinds: Int32s
    place: Int32s
    vertex: Int32s
    depth: Int32s
    parent: Int32s
    block: Int32s


def search_in(graph: topo.Graph, kinds: Sequence[int]) -> Search:
    """Make working space, whose pages cost nothing until a cone touches them."""
    space = np.zeros((5, graph.n + 1), np.int32)
    return Search(graph.indptr, graph.indices, np.array(kinds, np.int32), *space)


@kernel
def crowded(indptr: Int64s, indices: Int32s, roots: Int64s) -> Flags:
    """Mark the roots for which `is_crowded` holds."""
    found = np.empty(len(roots), np.bool_)
    for k in range(len(roots)):
        found[k] = is_crowded(indptr, indices, roots[k])
    return found


@kernel(borrows=True)
def is_crowded(indptr: Int64s, indices: Int32s, root: int) -> bool:
    """Whether a few of a root's neighbours show that a branch has more ports than a key holds."""
    start, stop = indptr[root], indptr[root + 1]
    if stop - start <= KEY_BITS // 2:
        return False
    for arc in range(start, stop, (stop - start) // 8 + 1):
        ours, theirs, common = start, indptr[indices[arc]], 0
        while ours < stop and theirs < indptr[indices[arc] + 1]:
            a, b = indices[ours], indices[theirs]
            ours, theirs, common = ours + (a <= b), theirs + (b <= a), common + (a == b)
        if common >= KEY_BITS // 2:
            return True
    return False


@kernel(borrows=True)
def _explore(search: Search, root: int, rounds: int) -> tuple[int, int, int]:
    """Search breadth first. Return the numbers of agents, of those that observe, and of edges.

    The caller clears `search.place`.
    """
    search.place[root], search.vertex[0], search.depth[0] = 1, root, 0
    size, done, edges = 1, 0, 0
    while done < size and search.depth[done] < rounds - 1:
        vertex = search.vertex[done]
        edges += search.indptr[vertex + 1] - search.indptr[vertex]
        for arc in range(search.indptr[vertex], search.indptr[vertex + 1]):
            head = search.indices[arc]
            if not search.place[head]:
                search.vertex[size], search.parent[size] = head, done
                search.depth[size] = search.depth[done] + 1
                size += 1
                search.place[head] = size
        if done == 0 and size <= _SORTED_DEGREE:
            _sort_by_degree(search, size)
        done += 1
    return size, done, edges


@kernel(borrows=True)
def _sort_by_degree(search: Search, size: int) -> None:
    """Order the root's neighbours, so that isomorphic trees of depth 2 are searched alike."""
    for k in range(2, size):
        vertex, place = search.vertex[k], k
        while place > 1:
            before = search.vertex[place - 1]
            if (
                search.indptr[before + 1] - search.indptr[before]
                <= search.indptr[vertex + 1] - search.indptr[vertex]
            ):
                break
            search.vertex[place], search.place[before] = before, place + 1
            place -= 1
        search.vertex[place], search.place[vertex] = vertex, place + 1


@kernel
def transcribe(
    search: Search, roots: Int64s, rounds: int, most: int
) -> tuple[Int32s, Int64s, Int64s]:
    """Write down the cones of the first roots, until they have had `most` edges in all.

    Cones with the same text are isomorphic. For each agent that observes, the text lists the
    known agents that it sees other than the root, and then how many new ones and whether the root.
    The kinds of all the agents follow.

    Returns:
        The texts end to end, where each ends, and the number of edges of each cone.
    """
    text, ends, sizes = np.empty(64, np.int32), np.zeros(len(roots), np.int64), np.zeros_like(roots)
    length = count = 0
    while count < len(roots) and most > 0:
        size, observers, edges = _explore(search, roots[count], rounds)
        if length + 2 * size + edges > len(text):
            old, text = text, np.empty(2 * (length + 2 * size + edges), np.int32)
            for k in range(length):
                text[k] = old[k]
        for k in range(observers):
            vertex, summary = search.vertex[k], 0
            for arc in range(search.indptr[vertex], search.indptr[vertex + 1]):
                place = search.place[search.indices[arc]] - 1
                if place == 0 or search.parent[place] == k:
                    summary += 2 if place else 1
                else:
                    text[length] = place
                    length += 1
            text[length] = -summary
            length += 1
        for k in range(size):
            search.place[search.vertex[k]] = 0
            if len(search.kinds):
                text[length] = search.kinds[search.vertex[k]]
                length += 1
        ends[count], sizes[count] = length, edges
        count, most = count + 1, most - edges - 1
    return text[:length], ends[:count], sizes[:count]


@kernel
def core(search: Search, root: int, rounds: int) -> tuple[Int64s, Int64s, int, int, int]:
    """Find the agents that no single other agent cuts off from the root.

    They fall into *blocks*, which meet only at the root.

    Returns:
        The neighbours that are blocks by themselves, if this is round 3. A row for each of the
        others: its vertex, horizon and block. The most neighbours in one block. The numbers of the
        cone's agents and edges.
    """
    size, observers, edges = _explore(search, root, rounds)
    for k in range(size):
        search.block[k] = k
    for k in range(1, observers):
        vertex = search.vertex[k]
        for arc in range(search.indptr[vertex], search.indptr[vertex + 1]):
            _close_cycle(
                search.block, search.parent, k, wide(search.place[search.indices[arc]] - 1)
            )
    members, ports = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for k in range(1, size):
        members[_leader(search.block, k)] += 1
        ports[_leader(search.block, k)] += search.depth[k] == 1
    found, count, lone, alone = np.empty((size, 3), np.int64), 0, np.empty(size, np.int64), 0
    for k in range(1, size):
        block = _leader(search.block, k)
        if ports[block] == members[block] == 1 and rounds == 3:
            lone[alone], alone = search.vertex[k], alone + 1
        elif ports[block]:
            found[count, 0], found[count, 1] = search.vertex[k], rounds - search.depth[k]
            found[count, 2] = block
            count += 1
    for k in range(size):
        search.place[search.vertex[k]] = 0
    return lone[:alone], found[:count], ports.max(), size, edges


@kernel(borrows=True)
def _close_cycle(blocks: Int32s, parents: Int32s, a: int, b: int) -> None:
    """Unite the edges of the search tree between two agents, each named by its lower end."""
    leader = _leader(blocks, max(a, b))
    while a != b:
        a, b = max(a, b), min(a, b)
        other = _leader(blocks, a)
        blocks[max(leader, other)] = min(leader, other)
        leader, a = min(leader, other), wide(parents[a])


@kernel(borrows=True)
def _leader(blocks: Int32s, k: int) -> int:
    while blocks[k] != k:
        blocks[k] = blocks[blocks[k]]
        k = wide(blocks[k])
    return k
