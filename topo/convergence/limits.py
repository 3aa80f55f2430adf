"""Read a sequence once, class its balls, and name the graphs that they match."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo import infinite
from topo.balls import ball, graph_and_root, largest_ball
from topo.canonical import CanonicalForm, canonical_form
from topo.connectivity import locality
from topo.convergence.result import LONG_RUN, SHORT_RUN, LocalLimit, Subsequence, Term, settled
from topo.convert import as_graph
from topo.errors import TooLarge, whole_number
from topo.graph import Graph, RootedGraph
from topo.lazy import LazyGraph
from topo.runtime import task

MAX_TERMS = 10_000
MAX_RADIUS = 1_000
MAX_MATCHED_DEGREE = 200

_NEARBY = 10_000  # vertices read beyond a radius of 0 or 1, to judge a short run of equal terms


def local_limit(
    sequence: Iterable[Any], radius: int, *, colors: Any = None, known: Iterable[LazyGraph] = ()
) -> LocalLimit:
    """Look for the local limit of a sequence of rooted graphs, out to a radius.

    A sequence converges (Definition 3.8) if each of its balls is eventually constant. Every
    comparison here is exact, but finitely many terms are evidence of convergence, never proof.

    Args:
        sequence: Pairs (graph, root), `RootedGraph`s or `LazyGraph`s. It may be a generator:
            only the distinct balls are kept.
        radius: The greatest radius to compare.
        colors: As in `ball`, for every term.
        known: More graphs to match the limit against, beside those of `topo.infinite`.

    >>> import topo
    >>> limit = local_limit([(topo.families.cycle(n), 0) for n in range(3, 13)], radius=3)
    >>> limit.converged, limit.match, limit.constant_from
    (True, 'line', (0, 1, 3, 5))
    """
    if (radius := whole_number(radius, "the radius")) > MAX_RADIUS:
        raise TooLarge(f"a local limit may be taken out to radius {MAX_RADIUS:,}")
    known = tuple(known)
    if not all(isinstance(graph, LazyGraph) for graph in known):
        raise ValueError("known must list LazyGraphs")
    terms, outermost, balls, least_run = _read(sequence, radius, colors)
    classes = _classes(balls, radius)[outermost]
    groups = _recurring(outermost, least_run)
    subsequences = tuple(
        Subsequence(indices, balls[k], _matches(balls[k], radius, known)) for k, indices in groups
    )
    last_ball = balls[outermost[-1]]
    return LocalLimit(radius, tuple(terms), classes, last_ball, subsequences, least_run)


def check_terms(count: int) -> None:
    if count > MAX_TERMS:
        raise TooLarge(f"a sequence may have at most {MAX_TERMS:,} terms")


def _read(
    sequence: Iterable[Any], radius: int, colors: Any
) -> tuple[list[Term], list[int], list[RootedGraph], int]:
    """Return the terms' facts, their balls' classes, each class's latest ball, and `least_run`."""
    if isinstance(sequence, Graph) or not isinstance(sequence, Iterable):
        raise ValueError("the sequence must list rooted graphs")
    terms: list[Term] = []
    classes, balls, numbers = [], {}, dict[CanonicalForm, int]()
    latest: deque[tuple[Any, Hashable]] = deque(maxlen=SHORT_RUN)
    with task("Terms", len(sequence) if isinstance(sequence, Sized) else None) as advance:
        for item in sequence:
            check_terms(len(terms) + 1)
            graph, root = graph_and_root(item)
            graph = graph if isinstance(graph, LazyGraph) else as_graph(graph)
            found = ball(graph, root, radius, colors=colors)
            classes.append(numbers.setdefault(canonical_form(found), len(numbers)))
            balls[classes[-1]] = found
            terms.append(_term(graph, root))
            latest.append((graph if radius < 2 else found, root))
            advance(1)
    if not terms:
        raise ValueError("the sequence has no terms")
    return terms, classes, list(balls.values()), _least_run(latest, terms[-1].n, radius)


def _least_run(latest: Iterable[tuple[Any, Hashable]], n: int | None, radius: int) -> int:
    """Trust a short run only if its terms share a ball that is two steps deep, or is all of one."""
    size = _NEARBY if radius < 2 else None
    found = [largest_ball(graph, root, 2, size) for graph, root in latest]
    telling = found[-1].radius == 2 or found[-1].ball.n == n
    alike = len({canonical_form(reach.ball) for reach in found}) == 1
    return SHORT_RUN if telling and alike else LONG_RUN


def _term(graph: Graph | LazyGraph, root: Hashable) -> Term:
    if isinstance(graph, LazyGraph):
        return Term(None, root, graph.max_degree, graph.locality)
    return Term(graph.n, root, int(graph.degrees.max()), locality(graph))


def _classes(balls: Sequence[RootedGraph], radius: int) -> NDArray[np.int32]:
    """Class the distinct outer balls at each radius, numbering by first appearance."""
    classes = np.zeros((len(balls), radius + 1), np.int32)
    classes[:, radius] = np.arange(len(balls))
    growths = [largest_ball(b, b.root, None, None).growth().cumsum(axis=0) for b in balls]
    leaders = list(range(len(balls)))
    for r in reversed(range(radius)):
        # Classes only merge as the radius falls, and only those of one size can.
        sizes = [growths[k][: r + 1][-1].tobytes() for k in leaders]
        shared = Counter(sizes)
        numbers: dict[Hashable, int] = {}
        merged = []
        for k, size in zip(leaders, sizes, strict=True):
            key = canonical_form(ball(balls[k], balls[k].root, r)) if shared[size] > 1 else size
            merged.append(numbers.setdefault(key, len(numbers)))
        classes[:, r] = np.take(merged, classes[:, r + 1])
        leaders = [leaders[k] for k in np.unique(merged, return_index=True)[1]]
    return classes


def _recurring(classes: list[int], least_run: int) -> list[tuple[int, tuple[int, ...]]]:
    """Return the classes that look as if they go on appearing, each with its terms."""
    indices: dict[int, list[int]] = {}
    for index, k in enumerate(classes):
        indices.setdefault(k, []).append(index)
    if settled(classes, least_run):
        return [(classes[-1], tuple(indices[classes[-1]]))]
    returning = ((k, found) for k, found in indices.items() if found[-1] - found[0] >= len(found))
    return [(k, tuple(found)) for k, found in returning if 2 * found[-1] >= len(classes) - 1]


def _matches(limit: RootedGraph, radius: int, known: Sequence[LazyGraph]) -> tuple[str, ...]:
    form, names = canonical_form(limit), []
    for graph in [*known, *named_graphs_like(limit, radius)]:
        found = largest_ball(graph, graph.root, radius, limit.n)
        if (found.whole or found.radius == radius) and canonical_form(found.ball) == form:
            names.append(graph.name or repr(graph))
    return tuple(names)


def named_graphs_like(limit: RootedGraph, radius: int) -> Iterator[LazyGraph]:
    """List the named graphs whose root has the degree of this ball's."""
    degree = int(limit.degrees[limit.root_index])
    if degree == 1:
        yield from (infinite.ray(), infinite.directed_ray())
    if not limit.degrees.max() == degree <= MAX_MATCHED_DEGREE:
        return
    if degree == 2:
        yield infinite.line()
        if 0 < (start := limit.n - radius - 1) < radius:
            yield replace(infinite.ray(), root=start, name=f"ray rooted at {start}")
    if degree == 3:
        yield from (infinite.ladder(), infinite.honeycomb())
    if degree >= 4 and degree % 2 == 0:
        yield infinite.lattice(degree // 2)
    if degree >= 3:
        yield infinite.regular_tree(degree)
