"""The paper's numbered results, on cases small enough to compute, and its slips."""

import math
import re
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics import proof
from dynamics.engines.bounds import round_two
from dynamics.model import as_model
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

families, delta = topo.families, proof.delta_independence
BIT = dynamics.Binary("2/3")
few = settings(max_examples=20)
networks = graphs(min_n=2, max_n=6, connected=True)
accuracies = st.fractions(Fraction(51, 100), Fraction(99, 100), max_denominator=100)


@st.composite
def processes(draw, count):
    """A process, and some of its actions."""
    graph = draw(networks)
    process = proof.Process(graph, draw(finite_signals()), ties=draw(tie_rules))
    agents, rounds = st.integers(0, graph.n - 1), st.integers(1, 4)
    return process, [process.A(draw(agents), draw(rounds)) for _ in range(count)]


def test_the_page_covers_every_number_and_names_real_tests():
    tests = Path(__file__).parents[1]
    page = (tests.parent / "docs" / "paper.md").read_text(encoding="utf-8")
    numbers = re.findall(r"^\| [A-Z][a-z]+ ([\dA.]+),", page, re.MULTILINE)
    expected = [f"2.{k}" for k in range(1, 8)] + [f"3.{k}" for k in range(1, 50)]
    assert sorted(numbers) == sorted([*expected, "1", "2", "3", "A.1", "A.2"])
    for file, name in re.findall(r"`(?:(test_\w+\.py)::)?(test_\w+)`", page):
        sources = (
            path.read_text(encoding="utf-8") for path in tests.rglob(file or "test_paper.py")
        )
        assert any(f"def {name}(" in source for source in sources), name


def test_theorem_1():
    """Disagreement fades with non-atomic beliefs, and lasts with bits."""
    normal = dynamics.solve(families.path(4), "gaussian:2", rounds=12, method="whole", exact=True)
    chances = [normal.disagreement(t).value for t in (1, 4, 8, 12)]
    assert chances == sorted(chances, reverse=True) and chances[-1] < 0.05
    assert dynamics.solve(families.path(4), BIT).disagreement().fraction == Fraction(16, 81)


@pytest.mark.parametrize("signal", ["gaussian:2", "linear:0.5"])
def test_theorem_3(signal):
    """A long path does better in six rounds than three agents could by pooling their signals."""
    long = dynamics.solve(families.path(11), signal, rounds=6, agents=[5], method="cone").error(5)
    assert long.high < dynamics.solve(families.path(3), signal, rule="pooled").error().low


def test_example_2_7():
    """Wrong royals mislead everybody for good, even a public whose signals are all right."""
    for n in (7, 10, 13):
        graph = families.royal_family(n)
        run = dynamics.play(graph, BIT, [0] * 5 + [1] * (n - 5))
        assert run.settled and not run.actions[1:].any()
        assert dynamics.solve(graph, BIT).all_wrong().fraction > Fraction(1, 3**5)
        assert topo.locality(graph) == n - 4


@few
@given(graphs(max_n=7), finite_signals(), st.integers(1, 3), st.integers(0, 99))
def test_claim_3_14(graph, signal, t, seed):
    """Radius t − 1 is already enough."""
    run, other = dynamics.play_many(graph, signal, 2, rounds=t, rng=seed)
    near = np.isin(graph.labels, topo.ball(graph, 0, t - 1).labels)
    mixed = dynamics.play(graph, signal, np.where(near, run.signals, other.signals), rounds=t)
    assert (mixed.actions[: t - 1, graph.row(0)] == run.actions[: t - 1, graph.row(0)]).all()
    assert mixed.action(0, t) == run.action(0, t)


@few
@given(graphs(max_n=7), finite_signals(), tie_rules, st.integers(1, 3))
def test_lemma_3_15_and_corollary_3_16(graph, signal, ties, t):
    def laws(network):
        process = proof.Process(network, signal, rounds=t, ties=ties)
        seen = [process.A(w, k) for w in network.neighbors(0) for k in range(1, t)]
        known = proof.combine(lambda *all_: all_, process.W(0), process.A(0, t), *seen)
        return [known.distribution(state) for state in (0, 1)], process.A(0, t).accuracy()

    assert laws(graph) == laws(topo.ball(graph, 0, t))


@few
@given(processes(3), st.integers(0, 1))
def test_claims_3_18_to_3_20(drawn, state):
    _, (a, b, c) = drawn

    def distance(*variables):
        return delta(*variables, state=state).fraction

    agree = proof.combine(lambda x, y: x == y, a, b).distribution(state)
    differ = agree[False].fraction if False in agree else 0
    assert distance(a, c) <= 2 * differ + distance(b, c)
    pair = proof.combine(lambda *both: both, a, b)
    assert distance(proof.combine(max, a, b), c) <= distance(pair, c)
    assert distance(a, b, c) <= distance(a, b) + distance(pair, c)


@given(accuracies, st.lists(st.fractions(-1, 1, max_denominator=50), min_size=3, max_size=3))
def test_lemma_3_22(p, tilts):
    bits = [(p - tilt * (1 - p), p + tilt * (1 - p)) for tilt in tilts]
    assert proof.three_bit_accuracy(*bits).fraction >= p + proof.three_bit_gain(p)
    assert proof.three_bit_accuracy(p, p, p).fraction == 3 * p**2 - 2 * p**3


@given(accuracies)
def test_lemma_3_21(p):
    """Coupling to independent bits loses at most δ of Lemma 3.22's gain."""
    slack, eta = proof.three_bit_slack(p)
    assert slack > 0 and eta > 0
    assert p - eta + proof.three_bit_gain(p - eta) - slack > p


@few
@given(networks, finite_signals(), tie_rules)
def test_lemma_3_23_and_claim_3_26(graph, signal, ties):
    process = proof.Process(graph, signal, ties=ties)
    hits = [process.K(0, t).equals(process.A(0)).fraction for t in (1, 2, 3, 1000)]
    assert hits == sorted(hits) and hits[-1] == 1
    limit = dynamics.solve(graph, signal, ties=ties).accuracy()
    assert process.C(0, 1000).accuracy().fraction == limit.fraction


@few
@given(networks, finite_signals(), tie_rules)
def test_claims_3_27_3_28_and_3_30(graph, signal, ties):
    solution = dynamics.solve(graph, signal, ties=ties)
    variation = sum(abs(a - b) for a, b in zip(signal.mu0, signal.mu1, strict=True)) / 2
    for u in graph:
        right = [solution.accuracy(u, t).fraction for t in solution.times()]
        assert right == sorted(right)
        assert right[0] == (1 + variation) / 2 > 0.5
        assert right[-1] == solution.accuracy().fraction


@given(
    finite_signals(5)
    | st.sampled_from(["gaussian:2", "gaussian:0.05", "gaussian:1e6", "linear:0.5"]),
    tie_rules,
)
def test_lemma_3_31(signal, ties):
    signal, degrees = dynamics.as_signal(signal), np.array([*range(12), 101, 5000])
    c1, c2 = proof.degree_constants(signal, ties=ties)
    errors = round_two(as_model(signal, ties), degrees)
    assert c2 > 0
    assert (errors <= math.log(c1) - c2 * degrees).all()
    assert -errors[-1] / 5000 == pytest.approx(c2, rel=0.01, abs=0.002)


@few
@given(networks, finite_signals())
def test_claim_3_32(graph, signal):
    c1, c2 = proof.degree_constants(signal)
    assert dynamics.solve(graph, signal).error().value <= c1 * math.exp(-c2 * graph.degrees.max())


def test_lemma_3_33():
    """The step of its proof: a cycle matches the line while they look alike, and then improves."""
    line = dynamics.solve(topo.infinite.line(), BIT, rounds=5)
    for r in range(2, 6):
        cycle = dynamics.solve(families.cycle(2 * r + 2), BIT)
        assert cycle.error(0, r).value == pytest.approx(line.error(0, r).value, rel=1e-9)
        assert cycle.error().value < line.error(0, r).value


def test_lemma_3_37():
    """Far signals are independent of K_u(r), and so nearly independent of A_u."""
    chain = proof.Process(families.path(10), BIT)
    far = proof.combine(lambda *signals: signals, *map(chain.W, (7, 8, 9)))
    guess, limit = chain.K(0, 4), chain.A(0)
    assert delta(guess, far).fraction == 0
    assert 0 < delta(limit, far).fraction <= 2 * (1 - guess.equals(limit).fraction)


def test_claim_3_39():
    def verdict(graph, u):
        process = proof.Process(graph, BIT, rounds=3)
        estimators = [process.A(w, 2) for w in graph.neighbors(u)]
        return proof.good_estimators(process, u, estimators, p=0.75, delta=0.1, epsilon=0.02)

    assert verdict(families.path(7), 3) == verdict(families.cycle(9), 0)
    assert verdict(families.path(7), 3).holds


@few
@given(networks, finite_signals(), tie_rules)
def test_theorem_3_42(graph, signal, ties):
    """An agent who ends up playing otherwise than one it observes is indifferent."""
    process = proof.Process(graph, signal, ties=ties)
    for w in graph.neighbors(0):
        variables = process.A(0, 1000), process.A(w, 1000), process.A(0)
        holds = proof.combine(
            lambda ours, theirs, best: ours == theirs or len(best) == 2, *variables
        )
        assert holds.values == (True,)


@pytest.mark.parametrize("signal", ["finite:5,3,2:2,3,5", "gaussian:2"])
def test_claims_3_44_and_3_45(signal):
    """Y is a function of the actions played and seen, whatever the private signal."""
    by_history, views = {}, set()
    for run in dynamics.play_many(families.path(4), signal, 400, rounds=4):
        history = run.actions[:-1, :3].tobytes()
        assert run.Y[-1, 1] == pytest.approx(
            by_history.setdefault(history, run.Y[-1, 1]), abs=1e-10
        )
        views.add((history, run.signals[1]))
    assert len(views) > len(by_history) > 8


def test_theorem_3_46_needs_non_atomic_beliefs():
    run = dynamics.play(families.path(2), BIT, [0, 1])
    assert run.settled and run.belief(0) == run.belief(1) == 0.5
    assert (run.actions == [0, 1]).all()


def test_claim_a_2():
    for n in range(2, 12):
        chain = proof.Process(families.path(n), BIT)
        last = dynamics.solve(families.path(n), BIT).rounds_computed
        for pair in pairwise(range(n)):
            actions = [chain.A(u, t) for u, t in product(pair, range(1, last + 1))]
            for action in actions:
                variables = action, *map(chain.W, pair)
                assert proof.combine(lambda a, v, w: v != w or a == v, *variables).values == (True,)


def test_example_a_1():
    for n in (4, 8, 12):
        assert dynamics.solve(families.path(n), BIT).error().fraction > Fraction(5, 27)


def test_slip_y_is_not_conditioned_on_own_actions():
    literal = Literal(families.path(3), BIT, rounds=2)

    def chance_of_zeros(agents, state):
        return sum(
            mass[state]
            for profile, mass in literal.mass.items()
            if not any(actions[profile][u] for actions in literal.actions for u in agents)
        )

    zero, one = (chance_of_zeros((0, 1, 2), s) / chance_of_zeros((1,), s) for s in (0, 1))
    assert one / zero == Fraction(2, 5)
    run = dynamics.play(families.path(3), BIT, [0, 0, 0], rounds=3)
    assert math.exp(run.Y[2, 1]) == pytest.approx(1 / 4)


def test_slip_theorem_3_41_needs_agreement():
    assert dynamics.solve(topo.infinite.line(), BIT, rounds=7).error(0).low > 5 / 27


def test_slip_theorem_3_49_needs_strong_connectedness():
    pairs = topo.Graph.from_edges(40, range(0, 40, 2), range(1, 40, 2), mutual=True)
    assert topo.is_locally_strongly_connected(pairs, 1)
    error = dynamics.solve(pairs, "gaussian:2", rounds=6, agents=[0]).error(0).value
    assert error >= math.erfc(0.5) / 2


def test_slip_directed_cycles_tend_to_a_ray():
    ray = topo.infinite.directed_ray()
    for n in (5, 10, 20):
        assert topo.distance((families.directed_cycle(n), 0), (ray, ray.root)).radius == n - 2
    assert not topo.is_strongly_connected(topo.ball(ray, ray.root, 20))


def test_slip_distance_sees_only_what_the_root_reaches():
    assert topo.distance((families.directed_path(5), 3), (families.directed_path(2), 0)).value == 0


def test_slip_far_agents_of_a_digraph_need_not_be_independent():
    graph = families.royal_family(10, royals=2)
    assert 9 not in topo.ball(graph, 2, 4)
    process = proof.Process(graph, BIT, rounds=2)
    assert delta(process.A(2, 2), process.A(9, 2)).fraction > 0


def test_slip_claim_3_19_needs_independence_of_the_pair():
    fair = proof.Process(families.empty(2), "finite:1,1:1,3")
    x, y = fair.W(0), fair.W(1)
    b = proof.combine(lambda x, y: x ^ y, x, y)
    assert [delta(*pair, state=0).fraction for pair in ((x, y), (b, x), (b, y))] == [0, 0, 0]
    assert delta(x, proof.combine(lambda y, b: y ^ b, y, b), state=0).fraction == Fraction(1, 2)


def test_slip_the_product_of_two_bits_gains_half_of_what_is_written():
    p, tilt = Fraction(2, 3), Fraction(1, 10)
    signal = dynamics.Finite([p - tilt, 1 - p + tilt], [1 - p - tilt, p + tilt])
    bits = proof.Process(families.empty(2), signal)
    gain = proof.combine(min, bits.W(0), bits.W(1)).accuracy().fraction - p
    assert gain == (2 * p - 1) * (tilt + tilt) / 2
