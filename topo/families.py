"""Finite graphs by name. Labels are the integers from 0, and n counts all vertices."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topo.arcs import row_starts
from topo.degrees import Degrees, degree_law, degree_list
from topo.errors import TooLarge, warn, whole_number
from topo.graph import Graph
from topo.runtime import Seed, generator

__all__ = [
    "balanced_tree",
    "circular_ladder",
    "complete",
    "complete_bipartite",
    "configuration",
    "cycle",
    "directed_cycle",
    "directed_path",
    "empty",
    "erdos_renyi",
    "grid",
    "hypercube",
    "ladder",
    "path",
    "petersen",
    "random_digraph",
    "random_regular",
    "random_tree",
    "rook",
    "royal_family",
    "scale_free",
    "shrikhande",
    "small_world",
    "star",
    "torus",
    "wheel",
    "windmill",
]

MAX_SIZE = 50_000_000  # vertices, and also edges
MAX_PROCESS_SIZE = 5_000_000  # the same, for the random families that are drawn edge by edge

Edges = tuple[ArrayLike, ArrayLike]


def empty(n: int) -> Graph:
    """Return n vertices and no edges."""
    return _graph(_vertices(n))


def path(n: int) -> Graph:
    """Return the chain 0, 1, …, n − 1.

    >>> path(3).edges()
    [(0, 1), (1, 2)]
    """
    return _lattice(_vertices(n), closed=False)


def directed_path(n: int) -> Graph:
    """Return the chain in which i observes i + 1."""
    v = _vertices(n)
    return Graph(np.append(v, v[-1]), v[1:])


def cycle(n: int) -> Graph:
    """Return the ring of n vertices. Below 3 vertices it is the path."""
    return _lattice(_vertices(n), closed=True)


def directed_cycle(n: int) -> Graph:
    """Return the ring in which i observes i + 1, and the last observes 0."""
    v = _vertices(n)
    return Graph(np.arange(v.size + 1), np.roll(v, -1)) if n > 1 else _graph(v)


def star(n: int) -> Graph:
    """Return the hub 0 with n − 1 leaves."""
    v = _vertices(n)
    return _tree(v, v.size - 1)


def wheel(n: int) -> Graph:
    """Return the hub 0 joined to a ring of n − 1 vertices."""
    v = _vertices(n, degree=4)
    return _graph(v, (0, v[1:]), _ring(v[1:]))


def complete(n: int) -> Graph:
    """Return the clique on n vertices."""
    v = _vertices(n, degree=whole_number(n, "n", 1) - 1)
    return _graph(v, _cliques(v))


def complete_bipartite(left: int, right: int) -> Graph:
    """Return the graph that joins each of the first `left` vertices to each of the others."""
    left, right = whole_number(left, "left", 1), whole_number(right, "right", 1)
    _check_size(left + right, left * right)
    v = _vertices(left + right)
    return _graph(v, (v[:left, None], v[left:]))


def royal_family(n: int, royals: int = 5) -> Graph:
    """Return the strongly connected digraph of Example 2.7, on which learning fails.

    The royals, 0 to royals − 1, observe each other. The public is an undirected chain in label
    order, all of whom observe the royals. Royal 0 observes the chain's first member.

    >>> royal_family(8, royals=2).neighbors(3)
    [0, 1, 2, 4]
    """
    royals = whole_number(royals, "royals", 1)
    v = _vertices(whole_number(n, f"n, with {royals} royals,", royals + 1), degree=2 * royals + 4)
    public, (low, high) = v[royals:], _cliques(v[:royals])
    court = (low, high), (high, low), (0, royals)
    public_chain = (public[:-1], public[1:]), (public[1:], public[:-1])
    return _graph(v, *court, *public_chain, (public[:, None], v[:royals]), mutual=False)


def grid(rows: int, columns: int) -> Graph:
    """Return the rectangular grid, numbered row by row."""
    return _lattice(_table(rows, columns), closed=False)


def torus(rows: int, columns: int) -> Graph:
    """Return the grid whose rows and columns close into rings."""
    return _lattice(_table(rows, columns), closed=True)


def ladder(n: int) -> Graph:
    """Return the ladder on an even number of vertices. Its rungs are (0, 1), (2, 3), …."""
    return grid(_rungs(n), 2)


def circular_ladder(n: int) -> Graph:
    """Return the ladder on an even number of vertices, closed into a ring: the prism."""
    return torus(_rungs(n), 2)


def rook(rows: int, columns: int) -> Graph:
    """Return the board on which two squares are joined if they share a row or a column."""
    v = _table(rows, columns)
    _check_size(v.size, v.size * (sum(v.shape) - 2) // 2)
    return _graph(v, _cliques(v), _cliques(v.T))


def shrikhande() -> Graph:
    """Return the Shrikhande graph, which colour refinement cannot tell from `rook(4, 4)`."""
    v = _table(4, 4)
    return _graph(v, _ring(v), _ring(v.T), (v, np.roll(v, (1, 1), (0, 1))))


def petersen() -> Graph:
    """Return the Petersen graph."""
    v = _table(2, 5)
    return _graph(v, _ring(v[0]), (v[0], v[1]), (v[1], np.roll(v[1], 2)))


def hypercube(dim: int) -> Graph:
    """Return the cube on 2**dim vertices, which are joined if they differ in one bit."""
    dim = whole_number(dim, "dim")
    v = _vertices(2 ** min(dim, 64), degree=dim)
    halves = (v.reshape(-1, 2, 1 << bit) for bit in range(dim))
    return _graph(v, *((half[:, 0], half[:, 1]) for half in halves))


def balanced_tree(branching: int, height: int) -> Graph:
    """Return the tree in which each vertex above depth `height` has `branching` children."""
    branching, height = whole_number(branching, "branching", 1), whole_number(height, "height")
    if branching == 1:
        return path(height + 1)
    v = _vertices((branching ** (min(height, 64) + 1) - 1) // (branching - 1))
    return _tree(v, branching)


def windmill(cliques: int, size: int) -> Graph:
    """Return `cliques` cliques of `size` vertices each, which all share the vertex 0."""
    cliques, size = whole_number(cliques, "cliques", 1), whole_number(size, "size", 2)
    v = _vertices(1 + cliques * (size - 1), degree=size)
    return _graph(v, (0, v[1:]), _cliques(v[1:].reshape(cliques, -1)))


def erdos_renyi(n: int, p: float, *, rng: Seed = None) -> Graph:
    """Return G(n, p), in which each pair is joined with probability p."""
    n = whole_number(n, "n", 1)
    pairs = _random_subset(n, n * (n - 1) // 2, p, rng)
    # Pair k joins vertex k mod n to one that is 1 + k // n further round the ring.
    steps, tails = np.divmod(pairs, n)
    return Graph.from_edges(n, tails, (tails + steps + 1) % n, mutual=True)


def random_digraph(n: int, p: float, *, rng: Seed = None) -> Graph:
    """Return the digraph in which each vertex observes each other with probability p."""
    n = whole_number(n, "n", 1)
    tails, heads = np.divmod(_random_subset(n, n * (n - 1), p, rng), max(n - 1, 1))
    return _graph(np.arange(n), (tails, heads + (heads >= tails)), mutual=False)


def random_regular(n: int, degree: int = 3, *, rng: Seed = None) -> Graph:
    """Return a random regular graph, by Steger and Wormald's asymptotically uniform method."""
    from topo.random_edges import regular

    n, degree = whole_number(n, "n", 1), whole_number(degree, "degree")
    if degree >= n or n * degree % 2:
        raise ValueError(f"no graph on {n} vertices has degree {degree} throughout")
    _check_size(n, n * degree // 2, MAX_PROCESS_SIZE)
    sparse = min(degree, n - 1 - degree)  # the method stalls on dense graphs
    tails, heads = regular(n, sparse, generator(rng))
    if sparse < degree:
        absent = np.tri(n, dtype=bool)
        absent[tails, heads] = True
        return _graph(np.arange(n), np.divmod(np.flatnonzero(~absent), n))
    return Graph.from_edges(n, tails, heads, mutual=True)


def configuration(n: int, degrees: Degrees, *, rng: Seed = None) -> Graph:
    """Return a configuration model: each vertex draws a degree, and edge ends pair at random.

    Ends that would make a loop or a repeated edge are paired again. If the drawn degrees have an
    odd sum, one vertex draws again, or else loses an end. If no way to pair all the ends is found,
    the rest are dropped with a warning.

    Args:
        n: The number of vertices.
        degrees: A mapping from degrees to weights; or a list, which is each vertex's own degree if
            there are n, and is otherwise drawn from.
        rng: The seed.

    >>> sorted(set(configuration(100, {1: 1, 3: 2}).degrees.tolist()))
    [1, 3]
    """
    from topo.random_edges import paired

    n, random = whole_number(n, "n", 1), generator(rng)
    _check_size(n, 0, MAX_PROCESS_SIZE)
    listed = None if hasattr(degrees, "items") else degree_list(degrees)
    law = degree_law(degrees if listed is None else listed)
    wanted = listed if listed is not None and len(listed) == n else law.draw_even(n, random)
    _check_size(n, np.minimum(wanted, n - 1).sum() // 2, MAX_PROCESS_SIZE)
    tails, heads = paired(np.minimum(wanted, n - 1), random)
    if (dropped := int(wanted.sum()) - 2 * len(tails)) > 1:
        warn(f"dropped {dropped:,} edge ends that could not be paired without loops or repeats")
    return Graph.from_edges(n, tails, heads, mutual=True)


def random_tree(n: int, *, rng: Seed = None) -> Graph:
    """Return a uniformly random labelled tree."""
    from topo.random_edges import pruefer_tree

    n = whole_number(n, "n", 1)
    _check_size(n, n - 1, MAX_PROCESS_SIZE)
    code = generator(rng).integers(n, size=n - 1, dtype=np.int32)
    code[-1:] = n - 1
    return Graph.from_edges(n, *pruefer_tree(code), mutual=True)


def small_world(n: int, degree: int = 4, p: float = 0.1, *, rng: Seed = None) -> Graph:
    """Return a Watts–Strogatz graph: a ring of even `degree`, each edge rewired with chance p."""
    from topo.random_edges import rewired_ring

    n, degree = whole_number(n, "n", 1), whole_number(degree, "degree")
    if degree % 2 or degree >= n:
        raise ValueError(f"degree must be even and less than n = {n}, not {degree}")
    _check_size(n, n * degree // 2, MAX_PROCESS_SIZE)
    p, strangers = _chance(p), n - 1 - degree
    # An edge takes about n / strangers draws to find a new end.
    if strangers and n * degree / 2 * p * n / strangers > 2 * MAX_PROCESS_SIZE:
        raise TooLarge("so dense a ring takes too long to rewire: lower n, the degree or p")
    return Graph.from_edges(n, *rewired_ring(n, degree // 2, p, generator(rng)), mutual=True)


def scale_free(n: int, links: int = 2, *, rng: Seed = None) -> Graph:
    """Return a Barabási–Albert graph: each newcomer picks `links` vertices by their degree."""
    from topo.random_edges import preferential

    links = whole_number(links, "links", 1)
    n = whole_number(n, f"n, with {links} links,", links + 1)
    _check_size(n, n * links, MAX_PROCESS_SIZE)
    return Graph.from_edges(n, *preferential(n, links, generator(rng)), mutual=True)


def _check_size(vertices: int, edges: float, limit: int = MAX_SIZE) -> None:
    if max(vertices, edges) > limit:
        what = "vertices" if vertices > limit else "edges"
        raise TooLarge(f"a graph of this family may have at most {limit:,} {what}")


def _vertices(n: int, degree: int = 2) -> NDArray[np.int32]:
    """Number the vertices, once it is clear that a graph of this mean degree fits."""
    n = whole_number(n, "n", 1)
    _check_size(n, n * degree // 2)
    return np.arange(n, dtype=np.int32)


def _table(rows: int, columns: int) -> NDArray[np.int32]:
    shape = whole_number(rows, "rows", 1), whole_number(columns, "columns", 1)
    return _vertices(math.prod(shape), degree=4).reshape(shape)


def _rungs(n: int) -> int:
    if whole_number(n, "n", 2) % 2:
        raise ValueError(f"n counts all vertices, so for a ladder it must be even, not {n}")
    return n // 2


def _ring(v: NDArray[np.int32]) -> Edges:
    """Close each row into a ring, with no loop or repeated edge if it is short."""
    return (v, np.roll(v, -1, -1)) if v.shape[-1] > 2 else (v[..., :-1], v[..., 1:])


def _cliques(v: NDArray[np.int32]) -> Edges:
    """Join all the pairs in each row."""
    low, high = np.triu_indices(v.shape[-1], 1)
    return v[..., low], v[..., high]


def _graph(vertices: NDArray[np.integer], *parts: Edges, mutual: bool = True) -> Graph:
    """Assemble a graph from pairs of tails and heads, which are broadcast against each other."""
    ends = [np.reshape(np.broadcast_arrays(*part), (2, -1)) for part in parts]
    tails, heads = np.concatenate([np.empty((2, 0), np.int32), *ends], axis=1, dtype=np.int32)
    return Graph.from_edges(vertices.size, tails, heads, mutual=mutual)


def _lattice(v: NDArray[np.int32], *, closed: bool) -> Graph:
    """Join each vertex of an array to the next along each axis, with no need to sort the arcs."""
    v = v.squeeze()
    near, degrees = np.empty((*v.shape, 2 * v.ndim), np.int32), np.full(v.shape, 2 * v.ndim)
    for axis in range(v.ndim):
        near[..., axis], near[..., -1 - axis] = np.roll(v, 1, axis), np.roll(v, -1, axis)
        if not closed or v.shape[axis] == 2:
            layers = near.swapaxes(0, axis)
            layers[0, ..., axis] = layers[-1, ..., -1 - axis] = -1
            degrees.swapaxes(0, axis)[[0, -1]] -= 1
    for axis in range(v.ndim if closed else 0):  # only rows that wrap round are out of order
        near.swapaxes(0, axis)[:: v.shape[axis] - 1].sort()
    return Graph(row_starts(degrees), near[near >= 0], directed=False)


def _tree(v: NDArray[np.int32], branching: int) -> Graph:
    """Give each vertex in turn the next `branching` as its children, until none is left."""
    if v.size == 1:
        return _graph(v)
    children = v[1:].reshape(-1, branching)
    inner, parents = len(children), v[: len(children)].repeat(branching)
    inner_rows = np.column_stack([np.roll(parents[:inner], 1), children]).ravel()[1:]
    degrees = np.ones(v.size, np.int64)
    degrees[0], degrees[1:inner] = branching, branching + 1
    indices = np.concatenate([inner_rows, parents[inner - 1 :]])
    return Graph(row_starts(degrees), indices, directed=False)


def _chance(p: float) -> float:
    if not isinstance(p, numbers.Real) or not 0 <= p <= 1:
        raise ValueError(f"p must be a probability, not {p!r}")
    return float(p)


def _random_subset(n: int, pairs: int, p: float, rng: Seed) -> NDArray[np.int64]:
    """Keep each of range(pairs) with chance p, at a cost in proportion to the number kept."""
    _check_size(n, 0)
    _check_size(n, pairs * _chance(p))
    random = generator(rng)
    return random.choice(pairs, random.binomial(pairs, float(p)), replace=False, shuffle=False)
