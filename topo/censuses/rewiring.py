"""The null model: a random graph with the same degrees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.censuses.hashing import Hashes, mix
from topo.convert import as_graph
from topo.errors import whole_number
from topo.graph import Graph
from topo.runtime import Seed, chunks, generator, kernel, task

_BATCH = 500_000
_EMPTY = 0  # the key of a loop at vertex 0, which no edge has


def rewired(graph: Any, *, swaps: int = 10, rng: Seed = None) -> Graph:
    """Return a random simple graph in which every vertex keeps its degrees, label and attributes.

    Pairs of edges exchange their ends, in `swaps` attempts for each edge. A digraph keeps both
    its in-degrees and its out-degrees, but not its share of mutual edges.

    >>> import topo
    >>> rewired(topo.families.grid(3, 3)).degrees.tolist()
    [2, 3, 2, 3, 4, 3, 2, 3, 2]
    """
    graph, random = as_graph(graph), generator(rng)
    tails, heads = graph.edge_numbers()
    edges = tails.astype(np.int64) << 32 | heads
    table = np.full(2 << len(edges).bit_length(), _EMPTY, np.int64)
    _insert_all(table, edges)
    attempts = whole_number(swaps, "swaps") * len(edges)
    with task("Rewiring", attempts) as advance:
        for start, stop in chunks(attempts, _BATCH):
            draws = random.integers(2 * len(edges), size=(stop - start, 2))
            _swap_ends(table, edges, draws, graph.directed)
            advance(stop - start)
    return Graph.from_edges(
        graph.n,
        edges >> 32,
        edges & 0xFFFFFFFF,
        mutual=not graph.directed,
        labels=graph.labels,
        attributes=graph.attributes,
    )


@kernel
def _insert_all(table: Hashes, edges: Hashes) -> None:
    for key in edges:
        table[_slot(table, key)] = key


@kernel
def _swap_ends(table: Hashes, edges: Hashes, draws: NDArray[np.int64], directed: bool) -> None:
    """Try each swap. A draw is twice an edge's number, plus one to turn a mutual edge round."""
    for k in range(len(draws)):
        first, second = draws[k, 0] >> 1, draws[k, 1] >> 1
        a, b = edges[first] >> 32, edges[first] & 0xFFFFFFFF
        c, d = edges[second] >> 32, edges[second] & 0xFFFFFFFF
        if draws[k, 1] & 1 and not directed:
            c, d = d, c
        one = a << 32 | d if directed or a < d else d << 32 | a
        other = c << 32 | b if directed or c < b else b << 32 | c
        if (
            a == d
            or c == b
            or table[_slot(table, one)] == one
            or table[_slot(table, other)] == other
        ):
            continue
        for edge, key in ((first, one), (second, other)):
            _remove(table, edges[edge])
            edges[edge] = table[_slot(table, key)] = key


@kernel
def _slot(table: Hashes, key: int) -> int:
    slot = mix(key) & (len(table) - 1)
    while table[slot] != _EMPTY and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _remove(table: Hashes, key: int) -> None:
    """Empty a key's slot, and insert again the keys whose probes may have passed over it."""
    slot = _slot(table, key)
    table[slot] = _EMPTY
    while table[(slot + 1) & (len(table) - 1)] != _EMPTY:
        slot = (slot + 1) & (len(table) - 1)
        moved, table[slot] = table[slot], _EMPTY
        table[_slot(table, moved)] = moved
