"""DeGroot's exact limit on a connected undirected graph, for a finite signal.

Everybody ends at the mean of the private beliefs, each weighted by degree + 1. The law of that
sum is a product of polynomials with whole coefficients, which reaches far beyond listing profiles.
"""

import math
from fractions import Fraction

import numpy as np

from dynamics.engines.degroot.listing import BigInts, leads, tie_note
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.tables import to_curves
from dynamics.engines.simulation.words import tie_table
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities


class _Consensus(Engine):
    name = "the limit from the stationary weights"

    def obstacle(self, query: Query) -> str | None:
        if query.rounds or not query.model.finite or query.graph.directed:
            return "it gives the limit of a finite signal on an undirected graph"
        if not query.scope.strongly_connected:
            return "it needs a connected graph"
        return super().obstacle(query)

    def forecast(self, query: Query) -> Cost:
        graph, signal = query.graph, query.model.finite
        assert signal
        steps = _steps(leads(signal))[1]
        length = min((graph.n + len(graph.indices)) * steps[-1], 2**62)
        bits = graph.n * signal.total.bit_length()
        work = graph.n * len(steps) * length * (8 + bits / 200)
        memory = (len(np.unique(graph.degrees)) + 4) * length * (40 + bits / 8)
        return Cost(work, memory, work <= query.budget.work and memory <= query.budget.memory)

    def run(self, query: Query, known: Curves) -> Curves:
        if not self.forecast(query).complete:
            return Curves.nothing()
        row, notes = limit(query)
        return to_curves(query, row[None], self.name, notes)


CONSENSUS = _Consensus()


def _steps(whole: list[int]) -> tuple[int, list[int]]:
    """Return the largest unit of the gaps between the levels' leads, and their places in it."""
    unit = math.gcd(*(lead - whole[0] for lead in whole))
    return unit, [(lead - whole[0]) // unit for lead in whole]


def limit(query: Query) -> tuple[Probabilities, tuple[str, ...]]:
    """Return the limit's row of errors and events, and its notes."""
    graph, signal = query.graph, query.model.finite
    assert signal
    whole, size = leads(signal), graph.n + len(graph.indices)
    unit, steps = _steps(whole)
    sizes, which, counts = np.unique(graph.degrees + 1, return_inverse=True, return_counts=True)
    balance = Fraction(-whole[0] * size, unit)
    tie_plays = (tie_table(query.model.ties) != 0)[[3 * (lead > 0) for lead in whole]]
    row, tied = np.zeros(len(sizes) + 3, object), 0
    for state, weights in enumerate((signal.weights0, signal.weights1)):
        law, ties = _sum_law(steps, weights, sizes.tolist(), counts.tolist(), balance)
        sides = law[: math.ceil(balance)].sum(), law[math.floor(balance) + 1 :].sum()
        row[:-3] += sides[1 - state] + ties[:, tie_plays != state].sum(axis=1)
        tie = ties[0].sum()
        tied += tie
        row[-3:-1] += [sides[state], sides[1 - state]]
        if len(set(tie_plays)) == 1:
            row[-2 if tie_plays[0] != state else -3] += tie
        elif 0 in whole:  # first actions agree in a tie only if every signal says nothing
            row[-2 if state else -3] += weights[whole.index(0)] ** graph.n
    total = 2 * signal.total**graph.n
    row[-1] = total - row[-2] - row[-3]
    table = Probabilities.ratios(np.append(row, tied), total)
    notes = (tie_note(f"with probability {table.at(-1).text(3)}"),) if tied else ()
    return table[np.append(which[query.agents], [-4, -3, -2])], notes


def _sum_law(
    steps: list[int], weights: tuple[int, ...], sizes: list[int], counts: list[int], tie: Fraction
) -> tuple[BigInts, BigInts]:
    """The mass of each sum, and that of the sum `tie` by one agent's size and level."""

    def add_agents(law: BigInts, size: int, count: int) -> BigInts:
        for _ in range(count):
            law, before = np.zeros(len(law) + size * steps[-1], object), law
            for step, weight in zip(steps, weights, strict=True):
                law[size * step : size * step + len(before)] += weight * before
        return law

    law, all_but_one = np.ones(1, object), []
    for size, count in zip(sizes, counts, strict=True):
        all_but_one.append(add_agents(law, size, count - 1))
        law = add_agents(all_but_one[-1], size, 1)
    ties, larger = np.zeros((len(sizes), len(steps)), object), np.ones(1, object)
    if tie.denominator == 1 and law[int(tie)]:
        for k in reversed(range(len(sizes))):
            for level, step in enumerate(steps):
                rest = int(tie) - sizes[k] * step - np.arange(len(larger))
                fits = (rest >= 0) & (rest < len(all_but_one[k]))
                ties[k, level] = weights[level] * (larger[fits] * all_but_one[k][rest[fits]]).sum()
            larger = add_agents(larger, sizes[k], counts[k] if k else 0)
    return law, ties
