"""DeGroot averaging on a small graph, over every profile of a finite signal, in integers.

An agent's belief less 1/2 is a weighted sum of the private beliefs less 1/2. Split it between two
halves of the agents and rank the halves' sums exactly; comparing two ranks then gives its sign.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.engines.degroot.runs import exact_leads
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.tables import reported_rounds, to_curves
from dynamics.engines.simulation.words import tie_table
from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities, Probability
from topo.runtime import parallel_map, task
from topo.runtime.arrays import Flags

BigInts = NDArray[np.object_]


def leads(signal: Finite) -> list[int]:
    """Return each level's private belief less 1/2, scaled to whole numbers."""
    exact = exact_leads(Model((signal,)), signal)
    scale = math.lcm(*(lead.denominator for lead in exact))
    return [int(lead * scale) for lead in exact]


def tie_note(how_often: str) -> str:
    """Say what the limit means where a belief tends to 1/2."""
    return (
        f"Some belief tends to exactly 1/2 {how_often}. The limit then applies the tie rule, with "
        "the first action as the previous one; on the way, the actions may oscillate forever."
    )


class _Listing(Engine):
    name = "every profile of signals"

    def forecast(self, query: Query) -> Cost:
        work = math.inf if self.obstacle(query) else _listing_work(query)
        return Cost(work, complete=work <= query.budget.work)

    def run(self, query: Query, known: Curves) -> Curves:
        assert query.model.finite
        return list_profiles(query, query.model.finite)


LISTING = _Listing()


def _listing_work(query: Query) -> float:
    """Foresee the work of `list_profiles`, which is infinite if it cannot be done."""
    n, signal, rows = query.graph.n, query.model.finite, reported_rounds(query) + 1
    if signal is None or n > 40:
        return math.inf
    levels, half = len(signal.z), (n + 1) // 2
    if levels**n * (2 * n + 24) > query.budget.memory:
        return math.inf
    scale = math.lcm(*(query.graph.degrees + 1).tolist())
    length = 1 + (rows * scale.bit_length() + max(map(abs, leads(signal))).bit_length()) / 2000
    integers = 100 * levels**half + 10 * math.comb(half + levels - 1, half) ** 2 + 5 * n * n
    return float(rows * (n + 2) * (0.2 * levels**n + length * integers + 8000))


def list_profiles(query: Query, signal: Finite) -> Curves:
    """Play every profile of signals."""
    n, tie_plays = query.graph.n, tie_table(query.model.ties) != 0
    left, right = _Half(signal, n // 2), _Half(signal, n - n // 2)
    first = previous = np.zeros((n, len(left.order), len(right.order)), bool)
    tied = np.zeros(first.shape[1:], bool)

    def masses(event: Flags) -> BigInts:
        by_left = np.add.reduceat(event.view(np.uint8), left.starts, dtype=np.int32)
        counts = np.add.reduceat(by_left, right.starts, axis=1).astype(object)
        return np.asarray((left.masses @ counts * right.masses).sum(axis=1))

    def play(weights: BigInts, first: Flags, previous: Flags) -> tuple[Flags, list[int]]:
        actions, tied[:] = np.empty_like(first), False

        def act(u: int) -> int:
            sums = [left.sums(weights[u, : n // 2]), -right.sums(weights[u, n // 2 :])]
            ranks = np.unique(np.concatenate(sums), return_inverse=True)[1].astype(np.int32)
            ours, theirs = ranks[: len(left.order), None], ranks[len(left.order) :]
            np.greater(ours, theirs, out=actions[u])
            ties = np.flatnonzero(ours == theirs)
            actions[u].put(ties, tie_plays[2 * first[u].take(ties) + previous[u].take(ties)])
            tied.put(ties, True)
            zero, one = masses(actions[u])
            return int(zero + total - one)

        errors = parallel_map(act, range(n)) if tied.size > 2**16 else list(map(act, range(n)))
        ones = masses(np.asarray(actions.all(axis=0)))
        zeros = masses(~np.asarray(actions.any(axis=0)))
        correct, wrong = zeros[0] + ones[1], ones[0] + zeros[1]
        events = correct, wrong, 2 * total - correct - wrong
        return actions, [*(errors[u] for u in query.agents), *events]

    total, rows, notes = signal.total**n, [], []
    with task("DeGroot averaging", reported_rounds(query)) as advance:
        for t, weights in enumerate(islice(_round_weights(query.graph), reported_rounds(query))):
            previous, row = play(weights, first, previous)
            first = first if t else previous
            rows.append(row)
            advance(1)
    if query.rounds is None:
        rows.append(play(_limit_weights(query.graph), first, first)[1])
        if tied.any():
            chance = Probability.exact(Fraction(masses(tied).sum(), 2 * total))
            notes.append(tie_note(f"with probability {chance.text(3)}"))
    table = Probabilities.ratios(rows, 2 * total)
    return to_curves(query, table, LISTING.name, tuple(notes))


class _Half:
    """The profiles of some agents, sorted into runs of equal mass that begin at `starts`."""

    def __init__(self, signal: Finite, agents: int) -> None:
        levels = len(signal.z)
        profiles = np.indices((levels,) * agents).reshape(agents, levels**agents).T
        kinds, kind = np.unique(np.sort(profiles), axis=0, return_inverse=True)
        self.order = np.argsort(kind.ravel(), kind="stable")
        self.starts = np.searchsorted(kind.ravel()[self.order], np.arange(len(kinds)))
        self.masses = np.array([signal.weights0, signal.weights1], object)[:, kinds].prod(axis=2)
        self.leads = np.array(leads(signal), object)

    def sums(self, weights: BigInts) -> BigInts:
        terms = (weight * self.leads for weight in weights)
        return np.asarray(reduce(np.add.outer, terms, np.zeros(1, object)).ravel()[self.order])


def _step(graph: topo.Graph) -> tuple[BigInts, int]:
    """One round's averaging matrix, as whole numbers over a common denominator."""
    sizes = (graph.degrees + 1).tolist()
    scale, heard = math.lcm(*sizes), np.eye(graph.n, dtype=object)
    heard[graph.tails, graph.indices] = 1
    return heard * np.array([[scale // size] for size in sizes], object), scale


def _round_weights(graph: topo.Graph) -> Iterator[BigInts]:
    step, weights = _step(graph)[0], np.eye(graph.n, dtype=object)
    while True:
        yield weights
        weights = step @ weights


def _limit_weights(graph: topo.Graph) -> BigInts:
    """A positive multiple of the limit of the averaging matrix's powers, on any digraph.

    By the Markov chain tree theorem it counts the largest spanning forests, and the
    Faddeev–LeVerrier recurrence counts forests of each size in turn.
    """
    step, scale = _step(graph)
    forests = identity = np.eye(graph.n, dtype=object)
    laplacian = scale * identity - step
    for arcs in range(1, graph.n):
        product = laplacian @ forests
        if not (count := product.trace() // arcs):
            break
        forests = count * identity - product
    return forests
