"""What the labelling of a graph, and that of one of its pieces, gives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from topo.canonical.colored import Colored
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
