"""DeGroot's exact limit on a connected undirected graph, for a finite signal.

Everybody ends at the mean of the private beliefs, each weighted by degree + 1. The law of that
sum is a product of polynomials with whole coefficients, which reaches far beyond listing profiles.
"""

import math
from fractions import Fraction

import numpy as np

import topo
from dynamics.probability import Probabilities
from dynamics.rules.degroot import Integers, leads, tie_note
from dynamics.rules.problem import Problem, exact_table
from dynamics.rules.words import tie_table
from dynamics.signals import Finite


def limit(problem: Problem, work: float) -> tuple[Probabilities, tuple[str, ...]] | None:
    """Return the limit's row of errors and events, and its notes; `None` if out of reach."""
    graph, signal = problem.graph, problem.signal
    if not isinstance(signal, Finite) or graph.directed:
        return None
    whole = leads(signal)
    unit, size = math.gcd(*(lead - whole[0] for lead in whole)), graph.n + len(graph.indices)
    steps = [(lead - whole[0]) // unit for lead in whole]
    length, bits = min(size * steps[-1], 2**62), graph.n * signal.total.bit_length()
    sizes, which, counts = np.unique(graph.degrees + 1, return_inverse=True, return_counts=True)
    if (
        graph.n * len(steps) * length * (8 + bits / 200) > work
        or (len(sizes) + 4) * length * (40 + bits / 8) > problem.budget.memory
        or not topo.is_strongly_connected(graph)
    ):
        return None
    balance = Fraction(-whole[0] * size, unit)
    tie_plays = (tie_table(problem.ties) != 0)[[3 * (lead > 0) for lead in whole]]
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
    table = exact_table(np.append(row, tied) * Fraction(1, total))
    notes = (tie_note(f"with probability {table.at(-1).text(3)}"),) if tied else ()
    return table[np.append(which[problem.agents], [-4, -3, -2])], notes


def _sum_law(
    steps: list[int], weights: tuple[int, ...], sizes: list[int], counts: list[int], tie: Fraction
) -> tuple[Integers, Integers]:
    """The mass of each sum, and that of the sum `tie` by one agent's size and level."""

    def add_agents(law: Integers, size: int, count: int) -> Integers:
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
