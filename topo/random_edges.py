"""The processes behind the random families. Each returns the two ends of every edge."""

import math

import numpy as np

from topo.arcs import pack, unpack
from topo.runtime import kernel
from topo.runtime.arrays import Int32s, Int64s

_ATTEMPTS = (12, 100)  # the least and most tries to pair given degrees
_ATTEMPTED_STUBS = 200_000


def regular(n: int, degree: int, random: np.random.Generator) -> tuple[Int32s, Int32s]:
    """Pair the stubs at random, and pair again those of loops and repeats (Steger and Wormald)."""
    stubs = np.arange(n, dtype=np.int32).repeat(degree)
    while 2 * len(keys := _pairing(n, stubs, random)) < len(stubs):
        pass
    return unpack(keys)


def paired(degrees: Int64s, random: np.random.Generator) -> tuple[Int32s, Int32s]:
    """Do the same for any degrees. They may have no graph, so keep the best of a few attempts."""
    stubs = np.arange(len(degrees), dtype=np.int32).repeat(degrees)
    if len(stubs) % 2:
        stubs = np.delete(stubs, random.integers(len(stubs)))
    best = np.empty(0, np.int64)
    for _ in range(np.clip(_ATTEMPTED_STUBS // (len(stubs) + 1), *_ATTEMPTS)):
        if 2 * len(best := max(best, _pairing(len(degrees), stubs, random), key=len)) == len(stubs):
            break
    return unpack(best)


def _pairing(n: int, stubs: Int32s, random: np.random.Generator) -> Int64s:
    """Return the edges, which leave out the last stubs if those cannot be paired."""
    found = [np.empty(0, np.int64)]
    taken = found[0]  # the edges between vertices that still have stubs
    while len(stubs):
        tails, heads = random.permutation(stubs).reshape(2, -1)
        keys = np.sort(pack(np.minimum(tails, heads), np.maximum(tails, heads)))
        tails, heads = unpack(keys)
        is_taken = np.append(taken, -1)[taken.searchsorted(keys)] == keys
        fresh = (tails != heads) & ~is_taken & (np.diff(keys, prepend=-1) > 0)
        stubs = np.concatenate([tails[~fresh], heads[~fresh]])
        found.append(keys[fresh])
        unfinished = np.zeros(n, bool)
        unfinished[stubs] = True
        taken = np.concatenate([taken, found[-1]])
        low, high = unpack(taken)
        taken = np.sort(taken[unfinished[low] & unfinished[high]], kind="stable")
        if len(stubs) and len(taken) == math.comb(np.count_nonzero(unfinished), 2):
            break
    return np.concatenate(found)


@kernel
def pruefer_tree(code: Int32s) -> tuple[Int32s, Int32s]:
    """Decode a Prüfer sequence that has the last vertex, n − 1, appended to it."""
    children, leaves = np.zeros(len(code) + 1, np.int32), np.empty(len(code), np.int32)
    for parent in code:
        children[parent] += 1
    passed = -1
    for k in range(len(code)):
        if k and children[code[k - 1]] == 0 and code[k - 1] < passed:
            leaves[k] = code[k - 1]
        else:
            passed += 1
            while children[passed]:
                passed += 1
            leaves[k] = passed
        children[code[k]] -= 1
    return leaves, code


@kernel
def rewired_ring(n: int, laps: int, p: float, random: np.random.Generator) -> tuple[Int32s, Int32s]:
    """Go round the ring once for each length of edge, moving far ends to strangers."""
    tails, heads = np.empty(laps * n, np.int32), np.empty(laps * n, np.int32)
    gained, added = np.zeros(n, np.int32), {-1}
    for edge in range(laps * n):
        tails[edge], heads[edge] = edge % n, (edge + edge // n + 1) % n
    for edge in range(laps * n):
        u = w = edge % n
        if random.random() < p and 2 * laps + gained[u] < n - 1:
            while u == w or _on_ring(heads, n, u, w) or min(u, w) * n + max(u, w) in added:
                w = int(random.random() * n)
            added.add(min(u, w) * n + max(u, w))
            gained[heads[edge]] -= 1
            gained[w] += 1
            heads[edge] = w
    return tails, heads


@kernel
def _on_ring(heads: Int32s, n: int, u: int, w: int) -> bool:
    """Whether the ring had an edge between these two, and has it still."""
    if (w - u) % n > (u - w) % n:
        u, w = w, u
    edge = ((w - u) % n - 1) * n + u
    return bool(edge < len(heads) and heads[edge] == w)


@kernel
def preferential(n: int, links: int, random: np.random.Generator) -> tuple[Int32s, Int32s]:
    """Grow a star on `links` + 1 vertices. To pick by degree is to pick an end of an edge."""
    ends, picked_by = np.zeros(2 * links * (n - links), np.int32), np.zeros(n, np.int32)
    for leaf in range(links):
        ends[2 * leaf] = leaf + 1
    filled = 2 * links
    for newcomer in range(links + 1, n):
        earlier = filled
        while filled < earlier + 2 * links:
            w = ends[int(random.random() * earlier)]
            if picked_by[w] != newcomer:
                ends[filled], ends[filled + 1], picked_by[w] = newcomer, w, newcomer
                filled += 2
    return ends[::2], ends[1::2]
