"""The labelling of a graph from the labellings of its pieces."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from topo.canonical.colored import Colored
from topo.canonical.splitting import Parts, assemble, split
from topo.runtime import kernel
from topo.runtime.arrays import Int32s

NO_ROOT = -1
ROOTED = b"\xff" * 4  # ends the key of a rooted graph; no record can end in −1


class Labelling(NamedTuple):
    """A canonical order of a graph's vertices.

    Attributes:
        order: `order[new] = old`. The root comes first, and then the colours ascend.
        key: The relabelled graph. Keys are equal exactly when the graphs are isomorphic. They
            may differ between machines and releases; store a `CanonicalForm` instead.
        orbits: For each vertex, the least vertex to which an automorphism is known to take it.
    """

    order: Int32s
    key: bytes
    orbits: Int32s


Solver = Callable[[bytes], bytes]  # from a piece's record to its `answer`
Label = Callable[[Colored], Labelling]


def answer(order: ArrayLike, orbits: ArrayLike) -> bytes:
    """Pack a piece's canonical order and its orbits, as a `Solver` returns them."""
    return np.array([order, orbits], np.int32).tobytes()


def label(graph: Colored, solve: Solver, root: int = NO_ROOT, with_key: bool = True) -> Labelling:
    """Label a graph, leaving to `solve` the pieces that refinement and splitting cannot."""
    order, record, orbits, unsolved = _label_unless_pieces(*graph, root, with_key)
    if unsolved:
        parts, records, ends = unsolved
        answers = [solve(records[low:high].tobytes()) for low, high in pairwise(ends.tolist())]
        solved = np.frombuffer(bytearray().join(answers), np.int32)
        record, orbits = assemble(graph, parts, solved, with_key)
    return Labelling(order, record.tobytes() + (b"" if root == NO_ROOT else ROOTED), orbits)


@kernel
def _label_unless_pieces(
    indptr: Int32s, indices: Int32s, colors: Int32s, root: int, with_key: bool
) -> tuple[Int32s, Int32s, Int32s, tuple[Parts, Int32s, Int32s] | None]:
    """Return the order, the record and the orbits; or, if there are pieces, what `split` gives.

    Most graphs have no pieces, and for a small one the calls from Python are most of the cost.
    """
    graph = Colored(indptr, indices, colors)
    parts, records, ends = split(graph, root)
    if len(records):
        return parts.order, records[:0], records[:0], (parts, records, ends)
    record, orbits = assemble(graph, parts, records, with_key)
    return parts.order, record, orbits, None
