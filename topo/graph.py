"""The one graph type: a simple digraph in compressed rows, with the caller's labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topo.arcs import (
    distinct,
    neighbors_of,
    pack,
    row_starts,
    rows,
    simple_rows,
    vertex_numbers,
)
from topo.errors import TooLarge, plural, whole_number
from topo.runtime.arrays import Rows

if TYPE_CHECKING:
    import igraph
    import networkx
    import scipy.sparse

MAX_VERTICES = 100_000_000

Labels = Sequence[Hashable] | NDArray[Any]
Attributes = Mapping[str, Sequence[Any]]


class Graph:
    """An immutable simple digraph. An undirected graph is the digraph with both arcs.

    Vertex `i` has the label `labels[i]` and observes `indices[indptr[i]:indptr[i + 1]]`, which
    increase and never include `i`. The constructor trusts that, and that the arrays will never
    change. To build a graph from anything else, use `as_graph`, `read_graph` or
    `Graph.from_edges`.

    Attributes:
        indptr: Row starts, a read-only int64 array of length n + 1.
        indices: Row contents, a read-only int32 array.
        n: The number of vertices.
        attributes: Vertex attributes: name → one value for each vertex, `None` where missing.
    """

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    n: int
    attributes: Attributes
    _labels: Labels

    def __init__(
        self,
        indptr: ArrayLike,
        indices: ArrayLike,
        labels: Labels | None = None,
        attributes: Attributes | None = None,
        *,
        directed: bool | None = None,
    ) -> None:
        starts = _frozen(indptr, np.int64)
        n = len(starts) - 1
        if labels is None:
            labels = range(n)
        vars(self).update(
            indptr=starts,
            indices=_frozen(indices, np.int32),
            n=n,
            attributes=MappingProxyType({k: tuple(v) for k, v in (attributes or {}).items()}),
            _labels=labels if isinstance(labels, range | np.ndarray) else tuple(labels),
        )
        if directed is not None:
            vars(self)["directed"] = directed

    @staticmethod
    def from_edges(
        n: int,
        tails: ArrayLike,
        heads: ArrayLike,
        *,
        mutual: bool = False,
        labels: Labels | None = None,
        attributes: Attributes | None = None,
    ) -> Graph:
        """Build the graph in which vertex number `tails[k]` observes number `heads[k]`.

        Loops are dropped and repeats merged, with a warning. `mutual` adds each reverse arc.
        The labels must be distinct; `with_labels` checks that.

        >>> Graph.from_edges(3, [0, 1], [1, 2], mutual=True)
        <Graph: 3 vertices, 2 edges>
        """
        if (n := whole_number(n, "n")) > MAX_VERTICES:
            raise TooLarge(f"a graph may have {MAX_VERTICES:,} vertices, and this one has {n:,}")
        if isinstance(labels, np.ndarray) and labels.shape == (n,) and labels.dtype.kind in "iu":
            labels = labels.copy()
        elif labels is not None and not (isinstance(labels, range) and len(labels) == n):
            labels = one_each(labels, n, "labels")
        columns = {k: one_each(v, n, f"values of {k!r}") for k, v in (attributes or {}).items()}
        directed = False if mutual else None
        return Graph(
            *simple_rows(n, tails, heads, bool(mutual)), labels, columns, directed=directed
        )

    @cached_property
    def labels(self) -> tuple[Hashable, ...]:
        """The caller's name for each vertex, in the caller's order."""
        labels = self._labels
        return tuple(labels.tolist() if isinstance(labels, np.ndarray) else labels)

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        """How many vertices each vertex observes."""
        return _frozen(np.diff(self.indptr), np.int64)

    @property
    def tails(self) -> NDArray[np.int32]:
        """The observer of each arc: arc `k` runs from `tails[k]` to `indices[k]`."""
        return np.repeat(np.arange(self.n, dtype=np.int32), self.degrees)

    @cached_property
    def directed(self) -> bool:
        """Whether some edge is one-way."""
        if not np.array_equal(np.bincount(self.indices, minlength=self.n), self.degrees):
            return True
        return not np.array_equal(self._transposed[1], self.indices)

    @property
    def m(self) -> int:
        """The number of arcs if the graph is directed, and otherwise of pairs."""
        return len(self.indices) if self.directed else len(self.indices) // 2

    def index(self, label: Hashable) -> int:
        """Return the number of the vertex with this label."""
        try:
            if isinstance(self._labels, range) and isinstance(label, int | np.integer):
                return self._labels.index(int(label))
            return self._numbers[label]
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"unknown vertex {label!r}") from None

    def labels_at(self, vertices: ArrayLike) -> list[Hashable]:
        """Return the labels of these vertex numbers, at a cost that does not depend on n."""
        numbers, labels = np.asarray(vertices, np.intp), self._labels
        if isinstance(labels, np.ndarray):
            return list(labels[numbers].tolist())
        if numbers.size > 100 and self._numbered:
            return list(vertex_numbers(numbers, self.n).tolist())
        return [labels[i] for i in numbers.tolist()]

    def row(self, vertex: int) -> NDArray[np.int32]:
        """Return the numbers of the vertices that this vertex number observes."""
        return self.indices[self.indptr[vertex] : self.indptr[vertex + 1]]

    def neighbors(self, label: Hashable) -> list[Hashable]:
        """Return the labels of the vertices that `label` observes."""
        return self.labels_at(self.row(self.index(label)))

    def edge_numbers(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the two ends of each of the `m` edges, as vertex numbers."""
        tails, heads = self.tails, self.indices
        if self.directed:
            return tails, heads
        upward = np.flatnonzero(tails < heads)
        return tails[upward], heads[upward]

    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """Return the `m` edges as pairs of labels."""
        tails, heads = self.edge_numbers()
        return list(zip(self.labels_at(tails), self.labels_at(heads), strict=True))

    def reverse(self) -> Self:
        """Return the graph with every arrow turned round. Its rows list each vertex's observers."""
        if not self.directed:
            return self
        return self._like(Graph(*self._transposed, self._labels, self.attributes, directed=True))

    def mutual(self) -> Self:
        """Return the graph with every edge made mutual."""
        both = simple_rows(self.n, self.tails, self.indices, mutual=True)
        return self._like(Graph(*both, self._labels, self.attributes, directed=False))

    def subgraph(self, vertices: ArrayLike) -> Graph:
        """Return the unrooted subgraph induced on these vertex numbers, in the graph's order."""
        kept = distinct(vertex_numbers(vertices, self.n).copy())
        bounds = row_starts(self.indptr[kept + 1] - self.indptr[kept])
        heads = neighbors_of(self.indptr, self.indices, kept)
        if len(heads) * 8 > self.n:
            renumber = np.full(self.n, -1, np.int32)
            renumber[kept] = np.arange(len(kept))
            places = renumber.take(heads)
            inside = places >= 0
        else:  # a small part of a large graph must not pay for a table of size n
            places = np.searchsorted(kept, heads).astype(np.int32)
            inside = kept.take(places, mode="clip") == heads
        attributes = {k: [v[i] for i in kept.tolist()] for k, v in self.attributes.items()}
        labels = kept if self._numbered else self.labels_at(kept)
        return Graph(row_starts(inside)[bounds], places.compress(inside), labels, attributes)

    def with_labels(self, labels: Labels) -> Self:
        """Return the same graph with these labels, given in vertex order."""
        names = one_each(labels, self.n, "labels")
        try:
            different = len(set(names))
        except TypeError as error:
            raise ValueError(f"a label must be hashable, as a tuple is: {error}") from None
        if different < self.n:
            repeated = Counter(names).most_common(1)[0][0]
            raise ValueError(f"the label {repeated!r} names more than one vertex")
        return self._like(Graph(self.indptr, self.indices, names, self.attributes))

    def with_attributes(self, attributes: Attributes) -> Self:
        """Return the same graph with these vertex attributes added, each in vertex order."""
        added = {k: one_each(v, self.n, f"values of {k!r}") for k, v in attributes.items()}
        columns = {**self.attributes, **added}
        return self._like(Graph(self.indptr, self.indices, self._labels, columns))

    def rooted(self, root: Hashable) -> RootedGraph:
        """Return the whole graph, rooted at this label."""
        return RootedGraph(self, self.index(root))

    def to_networkx(self) -> networkx.Graph:
        """Return a new `networkx.Graph`, or a `DiGraph` if some edge is one-way."""
        import networkx

        graph = networkx.DiGraph() if self.directed else networkx.Graph()
        graph.add_nodes_from((label, {}) for label in self.labels)
        for name, values in self.attributes.items():
            pairs = zip(self.labels, values, strict=True)
            networkx.set_node_attributes(graph, {u: x for u, x in pairs if x is not None}, name)
        # add_edges_from would look each end up several times, which doubles the cost.
        labels, observed = self.labels, list(graph._adj.values())
        observers = list(graph._pred.values()) if self.directed else observed
        for u, w in zip(*(ends.tolist() for ends in self.edge_numbers()), strict=True):
            observed[u][labels[w]] = observers[w][labels[u]] = {}
        return graph

    def to_igraph(self) -> igraph.Graph:
        """Return a new `igraph.Graph`. Labels other than 0 to n − 1 become the attribute `name`.

        If that attribute is taken they become `_nx_name`, as in igraph's own `from_networkx`.
        """
        import igraph

        tails, heads = self.edge_numbers()
        edges = zip(tails.tolist(), heads.tolist(), strict=True)
        graph = igraph.Graph(n=self.n, edges=edges, directed=self.directed)
        for name, values in self.attributes.items():
            graph.vs[str(name)] = list(values)
        if self.attributes.keys() & {"name", "_nx_name"}:
            graph.vs["_nx_name"] = list(self.labels)
        elif not self._numbered and self.labels != tuple(range(self.n)):
            graph.vs["name"] = list(self.labels)
        return graph

    def to_scipy(self) -> scipy.sparse.csr_array:
        """Return a new sparse adjacency matrix: A[i, j] = 1 when i observes j."""
        import scipy.sparse

        arrays = np.ones(len(self.indices), np.int64), self.indices, self.indptr
        return scipy.sparse.csr_array(arrays, shape=(self.n, self.n), copy=True)

    def _like(self, graph: Graph) -> Self:
        """Give a graph on the same vertices this one's root, if it has one."""
        like = RootedGraph(graph, self.root_index) if isinstance(self, RootedGraph) else graph
        return cast(Self, like)

    @property
    def _numbered(self) -> bool:
        """Whether the labels are known to be the vertex numbers."""
        return isinstance(self._labels, range) and self._labels == range(self.n)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return dict(zip(self.labels, range(self.n), strict=True))

    @cached_property
    def _transposed(self) -> Rows:
        return rows(np.sort(pack(self.indices, self.tails)), self.n)

    def __len__(self) -> int:
        return self.n

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.labels)

    def __contains__(self, label: Hashable) -> bool:
        try:
            self.index(label)
        except ValueError:
            return False
        return True

    def __eq__(self, other: object) -> bool:
        """Compare labels, edges and the root if any. Vertex order and attributes do not count."""
        if not isinstance(other, Graph):
            return NotImplemented
        if type(self) is not type(other) or self._numbers.keys() != other._numbers.keys():
            return False
        if {getattr(self, "root", None)} != {getattr(other, "root", None)}:  # as dict keys compare
            return False
        ours = np.array([self._numbers[label] for label in other.labels], np.int32)
        theirs = np.sort(pack(ours[other.tails], ours[other.indices]))
        return np.array_equal(pack(self.tails, self.indices), theirs)

    def __hash__(self) -> int:
        return hash(frozenset(zip(self.labels, self.degrees.tolist(), strict=True)))

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError("a topo.Graph is immutable")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.indptr, self.indices, self._labels, dict(self.attributes))

    def __repr__(self) -> str:
        root = f", root {self.root!r}" if isinstance(self, RootedGraph) else ""
        return f"<{type(self).__name__}: {size_in_words(self)}{root}>"


class RootedGraph(Graph):
    """A graph with one distinguished vertex (Definition 3.5). See `ball` and `Graph.rooted`.

    Reversing it, making it mutual, and giving it labels or attributes all keep the root.

    Attributes:
        root: The root's label.
        root_index: The root's vertex number.
    """

    root: Hashable
    root_index: int

    def __init__(self, graph: Graph, root_index: int) -> None:
        vars(self).update(vars(graph), root_index=root_index, root=graph.labels_at([root_index])[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return RootedGraph, (Graph(*super().__reduce__()[1]), self.root_index)


def size_in_words(graph: Graph) -> str:
    """Count the vertices, and the edges or arcs."""
    return f"{plural(graph.n, 'vertex')}, {plural(graph.m, 'arc' if graph.directed else 'edge')}"


def rows_of(graph: Graph) -> Rows:
    """Return a graph's arrays as the kernels take them."""
    return graph.indptr, graph.indices


def one_each(values: Any, n: int, what: str) -> list[Any]:
    """Copy what must be one value for each vertex, in vertex order."""
    if isinstance(values, dict | set | frozenset) or not np.iterable(values):
        raise ValueError(f"the {what} must be in vertex order, not in a {type(values).__name__}")
    if isinstance(values, np.ndarray) and values.dtype.kind not in "mM":
        values = values.tolist()  # which would turn the finest dates into integers
    listed = list(values)
    if len(listed) != n:
        raise ValueError(f"there are {len(listed):,} {what} for {n:,} vertices")
    return listed


def _frozen(values: ArrayLike, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array
