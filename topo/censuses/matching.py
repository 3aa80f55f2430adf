"""Prove balls isomorphic by relabelling them and comparing them arc by arc."""

from typing import NamedTuple

import numpy as np

from topo.censuses.extraction import Ball, Places, extract, room_for_ball
from topo.censuses.orderings import (
    Cells,
    Ordering,
    hash_shapes,
    order_by_refinement,
    order_by_search,
    room_for_cells,
    room_for_ordering,
)
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Int32s, Int64s, Rows, wide
from topo.runtime.bits import mix
from topo.runtime.sweeps import STINT, sweep

_SLOTS = 4096  # relabellings remembered for one bucket; one that is forgotten only delays a merge
_SPARE_STORE = 1 << 18
_REFINING_COST = 8  # in multiples of the work of extracting the ball


class Matches(NamedTuple):
    """What is learned about each root of a list."""

    same: Int32s  # an earlier position whose ball is isomorphic, or the root's own
    hashes: Int64s  # equal on isomorphic balls
    whole: Flags  # whether the ball stopped short of the radius


class _Question(NamedTuple):
    """The arguments of `match`, for its kernel."""

    rows: Rows
    colors: Int32s
    roots: Int32s
    buckets: Int32s
    radius: int
    directed: bool
    refine: bool
    mask: int


class _Memory(NamedTuple):
    """The relabelled balls of one bucket, indexed by hash. A new one may displace an old one."""

    store: Places  # the relabellings, one after another
    hashes: Int64s
    positions: Int64s  # of each one's root in the list, or −1
    offsets: Int64s  # of each one in the store


def match(
    rows: Rows,
    colors: Int32s,
    roots: Int32s,
    buckets: Int32s,
    radius: int,
    *,
    directed: bool,
    refine: bool,
    mask: int,
) -> Matches:
    """Compare the balls of the roots in each bucket. A bucket's roots are consecutive.

    `refine` orders each ball by refinement and not by search, and `mask` keeps some bits of each
    hash.
    """
    n, arcs, count = len(colors), len(rows[1]), len(roots)
    question = _Question(rows, colors, roots, buckets, radius, directed, refine, mask)
    found = Matches(np.empty(count, np.int32), np.empty(count, np.int64), np.empty(count, np.bool_))

    def step(start: int, stop: int) -> int:
        ball, ordering = room_for_ball(rows), room_for_ordering(n)
        cells = room_for_cells(n * refine, arcs * (refine and directed))
        store = np.empty(2 * (2 + 2 * n + arcs) + _SPARE_STORE, np.uint32)
        index = np.full((3, min(_SLOTS, 2 << (stop - start).bit_length())), -1, np.int64)
        room = ball, ordering, cells, _Memory(store, *index)
        return _match(question, start, stop, STINT, room, found)

    sweep(step, count, f"Balls of radius {radius}")
    return found


@kernel(borrows=True)
def _match(
    question: _Question,
    start: int,
    stop: int,
    stint: int,
    room: tuple[Ball, Ordering, Cells, _Memory],
    found: Matches,
) -> int:
    """Fill `found` from `start` until `stop` or the end of a stint, and return how far it got."""
    rows, colors, roots, buckets, radius, directed, refine, mask = question
    ball, ordering, cells, memory = room
    # Starting one early links this stretch to the last, where a bucket spans both.
    oldest = start - 1 if start and buckets[start - 1] == buckets[start] else start
    used = work = wide(0)
    for k in range(oldest, stop):
        if k > start and work > stint:
            return k
        size, cost = extract(rows, wide(roots[k]), radius, ball)
        work += cost * (_REFINING_COST if refine else 1)
        invariant = hash_shapes(ball, size, colors, ordering, mask)
        if refine:
            invariant += order_by_refinement(ball, size, directed, ordering, cells)
        else:
            order_by_search(ball, size, ordering)
        length = 2 + 2 * size + ball.starts[size]
        if buckets[k] != buckets[oldest] or used + length > len(memory.store):
            oldest, used = k, 0
        code = _write(ball, size, colors, ordering, memory.store, used) & mask
        slot, earlier = code & (len(memory.hashes) - 1), k
        known = memory.hashes[slot] == code and memory.positions[slot] >= oldest
        if known and _equal(memory.store, memory.offsets[slot], used, ordering.keys):
            earlier = memory.positions[slot]
        else:
            memory.hashes[slot], memory.positions[slot], memory.offsets[slot] = code, k, used
            used += length
        if k >= start:
            found.same[k], found.hashes[k] = earlier, invariant & mask
            found.whole[k] = ball.depths[size - 1] < radius
    return stop


@kernel(borrows=True)
def _write(
    ball: Ball, size: int, colors: Int32s, ordering: Ordering, store: Places, at: int
) -> int:
    """Store the size, the root, and each vertex's colour, degree and row. Return their hash."""
    members, _, starts, heads, _ = ball
    order, place, _, _ = ordering
    store[at], store[at + 1] = size, place[0]
    at, code = at + 2, 0
    for k in range(size):
        v = order[k]
        store[at], store[at + 1] = colors[members[v]], starts[v + 1] - starts[v]
        row = wide(store[at]) + (k << 32)
        at += 2
        for arc in range(starts[v], starts[v + 1]):
            head = place[heads[np.uint64(arc)]]
            store[np.uint64(at)] = head
            row += mix(wide(head))
            at += 1
        code += mix(row)
    return code


@kernel(borrows=True)
def _equal(store: Places, ours: int, theirs: int, seen: Int64s) -> bool:
    """Compare two stored relabellings exactly. Their rows are sets, in no particular order."""
    size = wide(store[ours])
    if size != store[theirs] or store[ours + 1] != store[theirs + 1]:
        return False
    for v in range(size):
        seen[v] = -1
    at = 2
    for v in range(size):
        degree = wide(store[ours + at + 1])
        if store[ours + at] != store[theirs + at] or degree != store[theirs + at + 1]:
            return False
        at += 2
        for k in range(at, at + degree):
            seen[store[np.uint64(ours + k)]] = v
        for k in range(at, at + degree):
            if seen[store[np.uint64(theirs + k)]] != v:
                return False
        at += degree
    return True
