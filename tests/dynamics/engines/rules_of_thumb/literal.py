"""The two rules of thumb, one profile at a time, in fractions."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np

import dynamics

HALF = Fraction(1, 2)


def run(rule, graph, signal, ties="own", rounds=None, **options):
    return dynamics.solve(graph, signal, rule=rule, ties=ties, rounds=rounds, **options).curves


def decide(shares, ties, history):
    """Act on each share, given the actions so far."""
    first, last = (history[0], history[-1]) if history else [[0] * len(shares)] * 2
    tie = {"own": first, "previous": last, "zero": [0] * len(shares), "one": [1] * len(shares)}
    return [tie[ties][u] if x == HALF else int(x > HALF) for u, x in enumerate(shares)]


def majority(observes, beliefs, ties, rounds):
    """The actions by round, and one cycle of the limit."""
    history = [decide(beliefs, ties, [])]
    while len(history) < rounds or history[-1] not in history[:-1]:
        votes = [[history[-1][v] for v in row] for row in observes]
        history.append(
            decide([Fraction(sum(v), len(v)) if v else HALF for v in votes], ties, history)
        )
    last = max(t for t, actions in enumerate(history[:-1]) if actions == history[-1])
    return history[:rounds], history[last:-1]


def degroot(observes, beliefs, ties, rounds, limit):
    history = [decide(beliefs, ties, [])]
    final = decide(
        [sum(w * x for w, x in zip(row, beliefs, strict=True)) for row in limit], ties, history
    )
    while len(history) < rounds:
        beliefs = [
            (beliefs[u] + sum(beliefs[v] for v in row)) / (len(row) + 1)
            for u, row in enumerate(observes)
        ]
        history.append(decide(beliefs, ties, history))
    return history, [final]


def limit_weights(graph):
    """A huge power of the averaging matrix, whose entries are fractions with small denominators."""
    matrix = graph.to_scipy().toarray() + np.eye(graph.n)
    power = np.linalg.matrix_power(matrix / matrix.sum(axis=1, keepdims=True), 2048)
    return [[Fraction(x).limit_denominator(10**5) for x in row] for row in power]


def table(rule, graph, signal, ties, rounds):
    """Rows for the rounds and then the limit; columns for the agents and then the three events."""
    observes = [graph.row(u).tolist() for u in range(graph.n)]
    extra = [limit_weights(graph)] if rule == "degroot" else []
    play = degroot if rule == "degroot" else majority
    result = np.zeros((rounds + 1, graph.n + 3), object)
    for profile in product(range(len(signal.mu0)), repeat=graph.n):
        beliefs = [signal.mu1[w] / (signal.mu0[w] + signal.mu1[w]) for w in profile]
        history, cycle = play(observes, beliefs, ties, rounds, *extra)
        for state, mu in enumerate((signal.mu0, signal.mu1)):
            mass = prod(mu[w] for w in profile) / 2
            wrong = np.array(history + cycle) != state
            some, every = wrong.any(axis=1), wrong.all(axis=1)
            counts = (
                np.column_stack([wrong, ~some, every, some & ~every]).astype(int).astype(object)
            )
            result[:-1] += counts[:rounds] * mass
            result[-1] += counts[rounds:].sum(axis=0) * mass / len(cycle)
    return result
