"""Disjoint sets of vertices, as an array of parents. A set is named by its least member."""

from topo.runtime import kernel
from topo.runtime.arrays import Int32s


@kernel(borrows=True)
def find(parent: Int32s, v: int) -> int:
    """Return the least member of the set that holds v."""
    while parent[v] != v:
        parent[v] = parent[parent[v]]
        v = parent[v]
    return v


@kernel(borrows=True)
def join(parent: Int32s, u: int, v: int) -> bool:
    """Unite the sets of u and v, and tell whether they were apart."""
    u, v = find(parent, u), find(parent, v)
    parent[max(u, v)] = min(u, v)
    return u != v


@kernel(borrows=True)
def join_all(parent: Int32s, first: Int32s, second: Int32s) -> None:
    """Join the two arrays' members in pairs, then point each vertex at its set's least member."""
    for k in range(len(first)):
        if first[k] != second[k]:
            join(parent, first[k], second[k])
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]
