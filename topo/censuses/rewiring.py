"""The null model: a random graph with the same degrees."""

from typing import Any

from topo.arcs import pack, unpack
from topo.convert import as_graph
from topo.errors import whole_number
from topo.graph import Graph
from topo.runtime import Seed, chunks, generator, kernel, task
from topo.runtime.arrays import Int32s, Int64s
from topo.runtime.hashing import find_slot, new_slots, remove

_BATCH = 500_000


def rewired(graph: Any, *, swaps: int = 10, rng: Seed = None) -> Graph:
    """Return a random simple graph in which every vertex keeps its degrees, label and attributes.

    Pairs of edges exchange their ends, in `swaps` attempts for each edge. A digraph keeps both
    its in-degrees and its out-degrees, but not its share of mutual edges.

    >>> import topo
    >>> rewired(topo.families.grid(3, 3)).degrees.tolist()
    [2, 3, 2, 3, 4, 3, 2, 3, 2]
    """
    graph, random = as_graph(graph), generator(rng)
    edges = pack(*graph.edge_numbers())
    slots = new_slots(2 * len(edges))  # a sparse table spares most reads of the edges
    _insert_all(slots, edges)
    attempts = whole_number(swaps, "swaps") * len(edges)
    with task("Rewiring", attempts) as advance:
        for start, stop in chunks(attempts, _BATCH):
            draws = random.integers(2 * len(edges), size=(stop - start, 2))
            _swap_ends(slots, edges, draws, graph.directed)
            advance(stop - start)
    return Graph.from_edges(
        graph.n,
        *unpack(edges),
        mutual=not graph.directed,
        labels=graph.labels,
        attributes=graph.attributes,
    )


@kernel
def _insert_all(slots: Int32s, edges: Int64s) -> None:
    for edge, key in enumerate(edges):
        slots[find_slot(slots, edges, key)] = edge + 1


@kernel
def _swap_ends(slots: Int32s, edges: Int64s, draws: Int64s, directed: bool) -> None:
    """Try each swap. A draw is twice an edge's number, plus one to turn a mutual edge round."""
    for k in range(len(draws)):
        first, second = draws[k, 0] >> 1, draws[k, 1] >> 1
        a, b = edges[first] >> 32, edges[first] & 0xFFFFFFFF
        c, d = edges[second] >> 32, edges[second] & 0xFFFFFFFF
        if draws[k, 1] & 1 and not directed:
            c, d = d, c
        one = a << 32 | d if directed or a < d else d << 32 | a
        other = c << 32 | b if directed or c < b else b << 32 | c
        if a == d or c == b:
            continue
        if slots[find_slot(slots, edges, one)] or slots[find_slot(slots, edges, other)]:
            continue
        for edge, key in ((first, one), (second, other)):
            remove(slots, edges, edges[edge])
            edges[edge] = key
            slots[find_slot(slots, edges, key)] = edge + 1
