"""Canonical forms as values that can be compared and stored, and what follows from them."""

from __future__ import annotations

import json
from collections.abc import Hashable
from functools import total_ordering
from typing import Any

import numpy as np

from topo.canonical.answers import NO_ROOT, ROOTED, Labelling
from topo.canonical.colored import Colored
from topo.canonical.labelling import canonize, find_orbits
from topo.colors import BALL_COLOR, Palette, color_codes, color_pair, stored_color
from topo.convert import as_graph
from topo.graph import Graph, RootedGraph, size_in_words
from topo.runtime.arrays import Int32s

_PREFIX = "topo-form:1:"


@total_ordering
class CanonicalForm:
    """The isomorphism class of a graph, with its root and colours. See `canonical_form`.

    Forms are hashable, and equal exactly when their graphs are isomorphic. They can be sorted.
    `str(form)` is one line of text that holds the graph itself. `parse` and unpickling label that
    graph afresh, so stored forms compare correctly on any machine and release. Compare forms, not
    their text.
    """

    __slots__ = ("_key", "_palette")

    def __init__(self, key: bytes, palette: Palette) -> None:
        self._key, self._palette = key, palette

    @property
    def n(self) -> int:
        """The number of vertices."""
        return int(np.frombuffer(self._key, np.int32, 1)[0])

    @property
    def m(self) -> int:
        """The number of arcs if the graph is directed, and otherwise of pairs."""
        return self._plain_graph().m

    @property
    def directed(self) -> bool:
        """Whether some edge is one-way."""
        return self._plain_graph().directed

    @property
    def rooted(self) -> bool:
        """Whether the graph has a root."""
        return self._key.endswith(ROOTED)

    def to_graph(self) -> Graph:
        """Return the class's graph on 0 to n − 1, with any root at 0, and keeping any colours."""
        graph = self._plain_graph()
        if self._palette:
            graph = _with_colors(graph, list(map(json.loads, self._palette)), self._codes())
        return RootedGraph(graph, 0) if self.rooted else graph

    @staticmethod
    def parse(text: str) -> CanonicalForm:
        """Read what `str(form)` wrote.

        >>> CanonicalForm.parse('topo-form:1:{"root":0,"observes":[[1,2],[],[]]}')
        <CanonicalForm: 3 vertices, 2 arcs, rooted>
        """
        if not isinstance(text, str) or not (text := text.strip()).startswith("topo-form:"):
            raise ValueError(f"a stored form begins with {_PREFIX!r}, and this does not")
        if not text.startswith(_PREFIX):
            raise ValueError(f"this release reads only forms that begin with {_PREFIX!r}")
        try:
            return canonical_form(_stored_graph(**json.loads(text.removeprefix(_PREFIX))))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError(f"the stored form is damaged: {error}") from None

    def _plain_graph(self) -> Graph:
        observers = Colored.from_record(self._key)
        return Graph(observers.indptr, observers.indices).reverse()

    def _codes(self) -> list[int]:
        return list(Colored.from_record(self._key).colors.tolist())

    def __str__(self) -> str:
        graph = self._plain_graph()
        data: dict[str, Any] = {"root": 0} if self.rooted else {}
        data["observes"] = Colored.of(graph.indptr, graph.indices).rows()
        if self._palette:
            data |= {"palette": list(map(json.loads, self._palette)), "colors": self._codes()}
        return _PREFIX + json.dumps(data, separators=(",", ":"))

    def __repr__(self) -> str:
        size = size_in_words(self._plain_graph())
        colors = f", colours {', '.join(self._palette[:5])}" * bool(self._palette)
        more = ", …" * (len(self._palette) > 5)
        return f"<CanonicalForm: {size}{', rooted' * self.rooted}{colors}{more}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CanonicalForm):
            return NotImplemented
        return self._key == other._key and self._palette == other._palette

    def __lt__(self, other: CanonicalForm) -> bool:
        if not isinstance(other, CanonicalForm):
            return NotImplemented
        return (self.n, self._key, self._palette) < (other.n, other._key, other._palette)

    def __hash__(self) -> int:
        return hash((self._key, self._palette))

    def __reduce__(self) -> tuple[Any, ...]:
        return CanonicalForm.parse, (str(self),)


def canonical_form(graph: Any, *, colors: Any = None) -> CanonicalForm:
    """Return a value that is equal for two graphs exactly when they are isomorphic.

    An isomorphism (Definition 3.6) keeps arrows, colours and the root of a `RootedGraph`. A rooted
    graph never equals an unrooted one.

    Args:
        graph: Any finite graph, or a pair (graph, root).
        colors: A mapping or function on the labels, the name of a vertex attribute, or a sequence
            in vertex order. Colours are compared by value. By default a ball has the colours
            that it was taken with.

    >>> from topo import ball, families
    >>> canonical_form(ball(families.cycle(9), 0, 3)) == canonical_form(families.path(7).rooted(3))
    True
    """
    found, palette = _label(graph, colors)
    return CanonicalForm(found.key, palette)


def canonical_order(graph: Any, *, colors: Any = None) -> Int32s:
    """Return the vertex numbers in the order of `canonical_form`: `order[new] = old`.

    The root comes first, and integer colours ascend.

    >>> import topo
    >>> canonical_order(topo.families.path(3).rooted(1), colors=[7, 9, 2])
    array([1, 2, 0], dtype=int32)
    """
    return _label(graph, colors)[0].order


def orbits(graph: Any, *, colors: Any = None) -> Int32s:
    """Return, for each vertex, the least vertex number to which an automorphism takes it.

    >>> import topo
    >>> orbits(topo.families.path(5))
    array([0, 1, 2, 1, 0], dtype=int32)
    """
    graph = _finite(graph)
    return find_orbits(graph.indptr, graph.indices, color_codes(graph, colors)[0], _root(graph))


def isomorphism(first: Any, second: Any, *, colors: Any = None) -> dict[Hashable, Hashable] | None:
    """Return an isomorphism from the first graph's labels to the second's, or `None`.

    It keeps arrows, roots and colours. `colors` is as in `canonical_form`, and applies to both
    graphs unless it is a pair that holds one choice for each.

    >>> import topo
    >>> isomorphism(topo.families.path(3).rooted(0), topo.families.path(3).rooted(2))
    {0: 2, 1: 1, 2: 0}
    """
    first, second = _finite(first), _finite(second)
    (our_codes, our_palette), (their_codes, their_palette) = map(
        color_codes, (first, second), color_pair(colors)
    )
    if our_palette != their_palette or not _same_degrees(first, second):
        return None
    ours, theirs = _canonize(first, our_codes), _canonize(second, their_codes)
    if ours.key != theirs.key:
        return None
    image = np.empty(first.n, np.int32)
    image[ours.order] = theirs.order
    return dict(zip(first.labels, second.labels_at(image), strict=True))


def _same_degrees(first: Graph, second: Graph) -> bool:
    if (first.n, len(first.indices)) != (second.n, len(second.indices)):
        return False
    return first.n < 100 or np.array_equal(np.bincount(first.degrees), np.bincount(second.degrees))


def _finite(graph: Any) -> Graph:
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, tuple) and len(graph) == 2:
        return as_graph(graph[0]).rooted(graph[1])
    return as_graph(graph)


def _label(graph: Any, colors: Any) -> tuple[Labelling, Palette]:
    graph = _finite(graph)
    codes, palette = color_codes(graph, colors)
    return _canonize(graph, codes), palette


def _canonize(graph: Graph, codes: Int32s | None) -> Labelling:
    return canonize(graph.indptr, graph.indices, codes, _root(graph))


def _root(graph: Graph) -> int:
    return int(graph.root_index) if isinstance(graph, RootedGraph) else NO_ROOT


def _with_colors(graph: Graph, palette: list[Any], codes: list[int]) -> Graph:
    values = list(map(stored_color, palette))
    return graph.with_attributes({BALL_COLOR: [values[code] for code in codes]})


def _stored_graph(
    observes: Any = None, root: Any = None, palette: Any = None, colors: Any = None, **others: Any
) -> Graph:
    if others or not isinstance(observes, list):
        raise ValueError("it must have the field observes, and may have root, palette and colors")
    n = len(observes)
    for v, row in enumerate(observes):
        if v in _numbers(row, n) or len(set(row)) < len(row):
            raise ValueError(f"vertex {v} has a loop or a repeated edge")
    tails = np.arange(n).repeat([len(row) for row in observes])
    graph = Graph.from_edges(n, tails, [w for row in observes for w in row])
    if palette is not None or colors is not None:
        if not isinstance(palette, list):
            raise ValueError("the palette must be a list")
        graph = _with_colors(graph, palette, _numbers(colors, len(palette)))
    return graph if root is None else RootedGraph(graph, _numbers([root], n)[0])


def _numbers(values: Any, limit: int) -> list[int]:
    if not isinstance(values, list) or not all(type(v) is int and 0 <= v < limit for v in values):
        raise ValueError(f"a list must hold whole numbers below {limit}")
    return values
