import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import topo
from dynamics import proof
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

families = topo.families
ZERO, ONE, BOTH = frozenset({0}), frozenset({1}), frozenset({0, 1})


def literal_optimal_set(literal, u):
    beliefs = literal.beliefs[-1]
    return {p: BOTH if x[u] == 0.5 else ONE if x[u] > 0.5 else ZERO for p, x in beliefs.items()}


def literal_guess(literal, u, t):
    """K_u(t) in each profile."""

    def view(p):
        return p[u], tuple(
            past[p][v] for past in literal.actions[: t - 1] for v in literal.observes[u]
        )

    posterior = defaultdict(Counter)
    for p, optimal in literal_optimal_set(literal, u).items():
        posterior[view(p)][optimal] += sum(literal.mass[p])
    played = {p: frozenset({actions[u]}) for p, actions in literal.actions[t - 1].items()}
    return {
        p: max([a, BOTH, BOTH - a], key=posterior[view(p)].__getitem__) for p, a in played.items()
    }


def literal_delta(literal, choices, state):
    """Each variable gives, for a profile, the values that it picks from uniformly."""
    joint, margins = Counter(), [Counter() for _ in choices]
    for p, mass in literal.mass.items():
        outcomes = list(product(*(choice[p] for choice in choices)))
        for outcome in outcomes:
            joint[outcome] += (share := 2 * mass[state] / len(outcomes))
            for margin, value in zip(margins, outcome, strict=True):
                margin[value] += share
    gaps = (
        joint[outcome] - math.prod(m[x] for m, x in zip(margins, outcome, strict=True))
        for outcome in product(*margins)
    )
    return sum(map(abs, gaps)) / 2


@given(graphs(max_n=4), finite_signals(), tie_rules, st.data())
def test_the_variables_are_their_definitions(graph, signal, ties, data):
    literal, process = Literal(graph, signal, ties), proof.Process(graph, signal, ties=ties)
    places = st.tuples(st.integers(0, graph.n - 1), st.integers(1, len(literal.actions)))
    (u, s), (v, t), (w, r) = (data.draw(places) for _ in range(3))
    guess, optimal = literal_guess(literal, v, t), literal_optimal_set(literal, v)
    right = sum(sum(mass) for p, mass in literal.mass.items() if guess[p] == optimal[p])
    assert process.K(v, t).equals(process.A(v)).fraction == right
    assert process.A(u, s).accuracy().fraction == 1 - literal.error(u, s)
    variables = [process.A(u, s), process.C(v, t), process.K(w, r), process.A(w)]
    choices = [
        {p: [actions[u]] for p, actions in literal.actions[s - 1].items()},
        guess,
        {p: [x] for p, x in literal_guess(literal, w, r).items()},
        {p: [x] for p, x in literal_optimal_set(literal, w).items()},
    ]
    expected = [literal_delta(literal, choices, state) for state in (0, 1)]
    assert [proof.delta_independence(*variables, state=k).fraction for k in (0, 1)] == expected
    assert proof.delta_independence(*variables).fraction == max(expected)


def test_a_coin_is_tossed_once_and_seen_by_its_owner_alone():
    pair = proof.Process(families.path(2), "binary:2/3")
    assert pair.K(0, 2).distribution()[BOTH].fraction == Fraction(4, 9)
    assert pair.C(0, 2).equals(pair.C(0, 2)).fraction == 1
    assert pair.C(0, 2).equals(pair.C(1, 2)).fraction == Fraction(7, 9)
    assert pair.known_from(0, pair.C(0, 7)) == 7
    assert pair.known_from(1, pair.C(0, 7)) is None


def test_what_an_agent_knows():
    chain = proof.Process(families.path(5), "binary:2/3")
    assert chain.known_from(0, chain.W(0), chain.A(0, 1)) == 1
    assert chain.known_from(0, chain.A(1, 2)) == 3
    assert chain.known_from(0, chain.W(4)) is None


@settings(max_examples=10)
@given(graphs(max_n=5), st.integers(0, 4))
def test_a_continuous_signals_first_actions_are_bits(graph, agent):
    process, agent = proof.Process(graph, "linear:1", rounds=2), agent % graph.n
    first = [process.A(u, 1) for u in graph]
    bits = proof.Process(graph, "binary:3/4", rounds=1)
    expected = proof.best_accuracy(*(bits.A(u, 1) for u in graph))
    assert proof.best_accuracy(*first).value == pytest.approx(expected.value, rel=1e-12)
    independent = proof.delta_independence(*first)
    assert independent.kind == "bounded" and independent.low == 0 and independent.high < 1e-8
    twice = proof.delta_independence(first[agent], first[agent])
    assert twice.low <= 3 / 8 <= twice.high < twice.low + 1e-8


def test_only_the_balls_of_an_infinite_graph_count():
    line = proof.Process(topo.infinite.line(), "binary:2/3", rounds=3, agents=[0, 2])
    ring = proof.Process(families.cycle(12), "binary:2/3", rounds=3)
    ours, theirs = (proof.delta_independence(x.A(0, 3), x.A(2, 3), x.A(3, 2)) for x in (line, ring))
    assert ours.fraction == theirs.fraction > 0
    with pytest.raises(ValueError, match="up to round 2, not 3"):
        line.A(3, 3)


def test_each_condition_of_good_estimators():
    star = proof.Process(families.star(4), "binary:2/3")
    first, copies = [star.A(leaf, 1) for leaf in (1, 2, 3)], [star.A(1, 1)] * 2

    def good(agent, estimators, p="2/3", delta=0, epsilon="1/100"):
        return proof.good_estimators(star, agent, estimators, p=p, delta=delta, epsilon=epsilon)

    assert good(0, first) and good(0, first).round == 2
    assert not good(0, first, epsilon=0)
    assert not good(1, first) and good(1, first).round is None
    assert good(0, copies, delta="4/9") and not good(0, copies, delta=0.44)


def test_good_estimators_may_be_undecided():
    star = proof.Process(families.star(4), "gaussian:2", rounds=2)

    def good(t, delta):
        estimators = [star.A(leaf, t) for leaf in (1, 2)]
        return proof.good_estimators(star, 0, estimators, p=0.6, delta=delta, epsilon=0)

    assert [good(1, 0.01).holds, good(1, 0).holds, good(2, 1).holds] == [True, None, None]
    with pytest.raises(ValueError, match="undecided"):
        bool(good(1, 0))


def test_refusals():
    path = families.path(3)
    bits, normal = proof.Process(path, "binary:2/3"), proof.Process(path, "gaussian:2", rounds=2)
    for call, message in [
        (lambda: proof.Process(path, "gaussian:2"), "give a number of rounds"),
        (lambda: proof.Process(families.path(40), "binary:2/3"), "21 agents fit"),
        (lambda: proof.Process(path, "binary:2/3", rounds=2).K(0, 1), "rounds=None"),
        (lambda: normal.K(0, 1), "non-atomic"),
        (lambda: normal.A(0, 3), "up to round 2"),
        (lambda: bits.A(9, 1), "unknown vertex"),
        (lambda: bits.A(0, 1).distribution(2), "state must be"),
        (lambda: proof.delta_independence(), "one or more variables"),
        (lambda: proof.delta_independence(bits.A(0, 1), normal.A(0, 1)), "one Process"),
        (lambda: proof.delta_independence(*[bits.A(0, 1)] * 21), "outcomes"),
        (lambda: proof.combine(max, bits.C(0, 1), bits.A(0, 1)), "coin"),
        (lambda: proof.good_estimators(bits, 0, [bits.A(0)], p=1, delta=1, epsilon=1), "no estim"),
        (lambda: proof.good_estimators(bits, 0, [bits.A(0, 1)], p=2, delta=1, epsilon=1), "p must"),
        (lambda: proof.three_bit_gain(0.5), "strictly between"),
        (lambda: proof.three_bit_accuracy(0.6, 0.6), "three bits"),
        (lambda: proof.three_bit_accuracy(0.6, 0.6, (1, 2)), "a pair of probabilities"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
