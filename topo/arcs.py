"""Arrays of arcs, and their way into compressed rows."""

import numpy as np
from numpy.typing import ArrayLike

from topo.errors import plural, warn
from topo.runtime.arrays import Array, Int32s, Int64s, Rows


def simple_rows(n: int, tails: ArrayLike, heads: ArrayLike, mutual: bool) -> Rows:
    """Return the rows of these arcs, with a warning if that drops loops or repeats."""
    tails, heads = vertex_numbers(tails, n), vertex_numbers(heads, n)
    if len(tails) != len(heads):
        raise ValueError(f"there are {len(tails)} tails and {len(heads)} heads")
    if len(loops := np.flatnonzero(tails == heads)):
        warn(f"dropped {plural(len(loops), 'loop')}")
    keys, proper = pack(tails, heads), len(tails) - len(loops)
    if mutual:
        kept = _proper_arcs(np.stack([keys, pack(heads, tails)]), loops)
        # An edge that is given both ways is no repeat, so any repeats must be counted apart.
        once = proper if len(kept) == 2 * proper else len(_proper_arcs(keys, loops))
    else:
        kept = _proper_arcs(keys, loops)
        once = len(kept)
    if repeats := proper - once:
        warn(f"merged {plural(repeats, 'repeated edge')}")
    return rows(kept, n)


def _proper_arcs(keys: Int64s, loops: Array) -> Int64s:
    """Return the distinct keys but those at `loops`, which sort to the front to spare a copy."""
    keys[..., loops] = -1
    return distinct(keys.ravel())[min(len(loops), 1) :]


def vertex_numbers(values: ArrayLike, n: int) -> Int32s:
    """Check that these are vertex numbers of a graph of size n."""
    numbers = np.asarray(values)
    if numbers.size == 0:
        return np.empty(0, np.int32)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise ValueError("vertex numbers must be a flat sequence of integers")
    if numbers.min() < 0 or numbers.max() >= n:
        raise ValueError(f"vertex numbers must lie between 0 and {n - 1}")
    return numbers.astype(np.int32, copy=False)


def pack(tails: Int32s, heads: Int32s) -> Int64s:
    """Return one integer for each arc, so that a plain sort puts arcs in row order."""
    keys = tails.astype(np.int64)
    keys <<= 32
    keys |= heads
    return keys


def unpack(keys: Int64s) -> tuple[Int32s, Int32s]:
    """Return the tails and heads that `pack` was given."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def distinct(keys: Array) -> Array:
    """Sort in place, and return each value once."""
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    return np.delete(keys, repeats) if len(repeats) else keys


def rows(keys: Int64s, n: int) -> Rows:
    """Unpack sorted keys."""
    if len(keys) < 8 * n:  # short rows are quicker to count than to search for
        return row_starts(np.bincount(keys >> 32, minlength=n)), keys.astype(np.int32)
    return keys.searchsorted(np.arange(n + 1, dtype=np.int64) << 32), keys.astype(np.int32)


def row_starts(degrees: Array) -> Int64s:
    """Return where each row starts, and where the last one ends."""
    starts = np.zeros(degrees.size + 1, np.int64)
    degrees.cumsum(out=starts[1:])
    return starts


def neighbors_of(indptr: Int64s, indices: Int32s, vertices: Array) -> Int32s:
    """Return the rows of these vertices, end to end."""
    starts = indptr[vertices]
    degrees = indptr[vertices + 1] - starts
    bounds = row_starts(degrees)
    arcs: Int64s = np.repeat(starts - bounds[:-1], degrees) + np.arange(bounds[-1])
    return indices[arcs]
