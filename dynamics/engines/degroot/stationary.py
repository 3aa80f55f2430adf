"""Where averaging ends on a large graph: the stationary weights of each closed group.

A group is closed if it is strongly connected and observes nobody outside. It agrees on a weighted
mean of its own beliefs. Every other agent ends at the mean of the limits of those it observes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from topo.runtime.arrays import Floats

PRIME = 2**31 - 1
SOLVER_NOISE = 1e-9  # allowed for weights that come from a solver in floats
_FACTORED = 3000  # the most vertices, or arcs beyond one for each vertex, in a direct solve
_SMALL_DENOMINATORS = 720_720  # a multiple of 1 to 16


class Stationary:
    """The closed groups of a graph, and their weights.

    Attributes:
        closed: The vertices in closed groups.
        group: The group of each of those.
        others: The other vertices, each after those it observes unless they share a cycle.
        noise: How far each group's mean may be off.
        solver: Solves for the others at once, where they are few or sparse enough.
    """

    def __init__(self, graph: topo.Graph, work: float) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        matrix = graph.to_scipy()
        count, component = connected_components(matrix, connection="strong")
        leaks = np.zeros(count, bool)
        if graph.directed:
            tails = component[graph.tails]
            leaks[tails[tails != component[graph.indices]]] = True
        self.closed, others = np.flatnonzero(~leaks[component]), np.flatnonzero(leaks[component])
        self.others = others[np.argsort(component[others], kind="stable")]
        self.group = (np.cumsum(~leaks) - 1)[component[self.closed]]
        sizes = graph.degrees[self.closed] + 1
        weights, whole = sizes.astype(float), sizes
        self.noise = np.bincount(self.group, sizes) * 2.0**-50
        if graph.directed:
            inside = matrix[self.closed][:, self.closed]
            weights, whole, proved = _directed_weights(inside, self.group, work)
            self.noise[~proved] += SOLVER_NOISE
        places, shape = (self.group, self.closed), (len(self.noise), graph.n)
        self._shares = csr_array((_shares(weights, self.group), places), shape)
        self._whole = csr_array((whole, places), shape)
        self._inverses = inverses(self._whole.sum(axis=1))[:, None]
        self._exits = matrix[self.others][:, self.closed]
        self.solver = _factor(matrix[self.others][:, self.others], graph.degrees[self.others])

    def means(self, values: Floats) -> Floats:
        """Return each group's weighted mean of each column."""
        return np.asarray(self._shares @ values)

    def residues(self, residues: NDArray[np.uint32]) -> NDArray[np.int64]:
        """Return the same modulo `PRIME`; arbitrary where the weights are not known exactly."""
        return np.asarray((self._whole @ residues) % PRIME * self._inverses % PRIME)

    def solve(self, limits: Floats) -> Floats:
        """Return the limits of the others, given those of the closed vertices."""
        return np.asarray(self.solver.solve(self._exits @ limits))


def inverses(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Invert modulo `PRIME`. The inverse of 0 is 0."""
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array([pow(k, PRIME - 2, PRIME) for k in distinct.tolist()], np.int64)[which]


def _shares(weights: Floats, group: NDArray[np.int64]) -> Floats:
    return np.asarray(weights / np.bincount(group, weights)[group])


def _factor(matrix: Any, diagonal: NDArray[np.int64]) -> Any:
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    if not len(diagonal) or min(len(diagonal), matrix.nnz - len(diagonal)) > _FACTORED:
        return None
    return splu((diags_array(diagonal.astype(float)) - matrix).tocsc())


def _directed_weights(
    matrix: Any, group: NDArray[np.int64], work: float
) -> tuple[Floats, NDArray[np.int64], NDArray[np.bool_]]:
    """Weights in floats, the same as whole numbers, and the groups for which those are proved.

    A weight is (degree + 1)·x, where degree·x at a vertex is the sum of x over its observers.
    """
    degrees, groups = np.diff(matrix.indptr).astype(np.int64), group.max() + 1
    sizes = degrees + 1

    def balanced(x: NDArray[np.int64]) -> NDArray[np.bool_]:
        fits = np.bincount(group, x * sizes) < PRIME
        return np.asarray(fits & (np.bincount(group, matrix.T @ x != degrees * x) == 0))

    x = np.ones(len(group), np.int64)
    if (proved := balanced(x)).all():
        return sizes.astype(float), sizes, proved
    weights = _shares(sizes.astype(float), group)
    open_ = np.flatnonzero(~proved[group])
    renumbered = np.unique(group[open_], return_inverse=True)[1]
    weights[open_] = _solve_weights(matrix[open_][:, open_], renumbered, work)
    least, divisor = np.full(groups, np.inf), np.zeros(groups, np.int64)
    np.minimum.at(least, group, weights / sizes)
    ratios = weights / sizes / np.maximum(least, 1e-300)[group]
    x = np.rint(np.clip(ratios, 1, 1e4) * _SMALL_DENOMINATORS).astype(np.int64)
    np.gcd.at(divisor, group, x)
    x //= divisor[group]
    proved = balanced(x)
    # Scattered numbers stand in for the rest, so that their residues never claim a tie.
    scattered = np.random.default_rng(0).integers(1, PRIME // np.bincount(group)[group])
    whole = np.where(proved[group], x * sizes, scattered)
    return np.where(proved[group], whole, weights), whole, proved


def _solve_weights(matrix: Any, group: NDArray[np.int64], work: float) -> Floats:
    """Average until nothing moves, or solve directly once the heaviest vertices are plain."""
    degrees, observers = np.diff(matrix.indptr), matrix.T.tocsr()
    weights = _shares(degrees + 1.0, group)
    for step in range(int(work / (2000 + len(group) + matrix.nnz / 2))):
        x = weights / (degrees + 1)
        before, weights = weights, observers @ x + x
        if np.bincount(group, abs(weights - before)).max() < 1e-14:
            return np.asarray(weights)
        if step == 200:
            order = np.lexsort((-weights, group))
            free = np.ones(len(group), bool)
            free[order[np.searchsorted(group[order], np.arange(group.max() + 1))]] = False
            if solver := _factor(observers[free][:, free], degrees[free]):
                x[free] = solver.solve(observers[free][:, ~free] @ x[~free])
                return _shares(x * (degrees + 1), group)
    raise topo.TooLarge(
        "the stationary weights of this digraph do not settle within the budget: ask for a "
        "number of rounds, or raise the budget"
    )
