"""Infinite graphs by name. Each is a `LazyGraph` with a `.root`."""

import math
from collections.abc import Callable
from functools import partial
from operator import index
from typing import Any

from topo.errors import TooLarge, whole_number
from topo.lazy import LazyGraph, proved

__all__ = ["directed_ray", "honeycomb", "ladder", "lattice", "line", "ray", "regular_tree"]

MAX_DIMENSION = 100
MAX_TREE_DEGREE = 100_000

Point = tuple[int, ...]


def line() -> LazyGraph:
    """Return the integers, each joined to the next, rooted at 0.

    >>> line().neighbors(0)
    [-1, 1]
    """
    return _regular(_line, 0, "line", 2)


def ray() -> LazyGraph:
    """Return the half-line 0, 1, 2, …, rooted at its end."""
    return proved(LazyGraph(_ray, 0, name="ray", infinite=True, undirected=True, max_degree=2))


def directed_ray() -> LazyGraph:
    """Return the half-line on which i observes i + 1: the limit of the directed cycles."""
    graph = LazyGraph(
        _directed_ray,
        0,
        name="directed ray",
        infinite=True,
        undirected=False,
        max_degree=1,
        locality=math.inf,
    )
    return proved(graph)


def ladder() -> LazyGraph:
    """Return two lines joined by rungs. A vertex is (position, side), with side 0 or 1."""
    return _regular(_ladder, (0, 0), "ladder", 3)


def lattice(dim: int = 2) -> LazyGraph:
    """Return the lattice Z^dim, whose vertices are tuples of integers, rooted at the origin."""
    dim = whole_number(dim, "dim", 1)
    if dim > MAX_DIMENSION:
        raise TooLarge(f"a lattice may have at most {MAX_DIMENSION} dimensions")
    return _regular(partial(_lattice, dim), (0,) * dim, f"lattice({dim})", 2 * dim)


def honeycomb() -> LazyGraph:
    """Return the hexagonal lattice, as a brick wall on the pairs of integers."""
    return _regular(_honeycomb, (0, 0), "honeycomb", 3)


def regular_tree(degree: int = 3) -> LazyGraph:
    """Return the tree in which every vertex has this degree, numbered outwards from the root 0."""
    degree = whole_number(degree, "degree", 2)
    if degree > MAX_TREE_DEGREE:
        raise TooLarge(f"a regular tree may have a degree of at most {MAX_TREE_DEGREE:,}")
    tree = _regular(partial(_tree, degree), 0, f"regular_tree({degree})", degree)
    return proved(tree, tree_degree=partial(_tree_degree, degree))


def _regular(neighbors: Callable[[Any], list[Any]], root: Any, name: str, degree: int) -> LazyGraph:
    return proved(
        LazyGraph(neighbors, root, name=name, infinite=True, undirected=True, max_degree=degree)
    )


# The rules are module-level functions so that the graphs can be pickled.


def _line(v: int) -> list[int]:
    v = _integer(v)
    return [v - 1, v + 1]


def _ray(v: int) -> list[int]:
    v = _integer(v, 0)
    return [v - 1, v + 1] if v else [1]


def _directed_ray(v: int) -> list[int]:
    return [_integer(v, 0) + 1]


def _ladder(v: Point) -> list[Point]:
    x, side = _point(v, 2)
    if side not in (0, 1):
        raise _unknown(v)
    return [(x - 1, side), (x + 1, side), (x, 1 - side)]


def _lattice(dim: int, v: Point) -> list[Point]:
    point, found = _point(v, dim), []
    for axis, x in enumerate(point):
        for point[axis] in (x - 1, x + 1):
            found.append(tuple(point))
        point[axis] = x
    return found


def _honeycomb(v: Point) -> list[Point]:
    x, y = _point(v, 2)
    return [(x - 1, y), (x + 1, y), (x, y - 1 if (x + y) % 2 else y + 1)]


def _tree(degree: int, v: int) -> list[int]:
    if (v := _integer(v, 0)) == 0:
        return list(range(1, degree + 1))
    first_child = v * (degree - 1) + 2
    return [max(v - 2, 0) // (degree - 1), *range(first_child, first_child + degree - 1)]


def _tree_degree(degree: int, v: int) -> int:
    _integer(v, 0)
    return degree


def _integer(v: Any, least: float = -math.inf) -> int:
    """Return a vertex as a Python integer, since numpy's would wrap round."""
    try:
        if index(v) >= least:
            return index(v)
    except TypeError:
        pass
    raise _unknown(v)


def _point(v: Any, dim: int) -> list[int]:
    try:
        if isinstance(v, tuple) and len(v) == dim:
            return list(map(index, v))
    except TypeError:
        pass
    raise _unknown(v)


def _unknown(v: object) -> ValueError:
    return ValueError(f"unknown vertex {v!r}")
