from fractions import Fraction
from itertools import product

import networkx as nx
import pytest
from hypothesis import given

import dynamics
import topo
from tests.dynamics.oracle import Literal
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import finite_signals, graphs, tie_rules


@given(graphs(max_n=4), finite_signals(), tie_rules)
def test_sets_follow_the_definition(graph, signal, ties):
    literal, found = Literal(graph, signal, ties), dynamics.agreement(graph, signal, ties=ties)

    def chance(event, *agents):
        total = Fraction(0)
        for (profile, beliefs), state in product(literal.beliefs[-1].items(), (0, 1)):
            right = [2 * (x if state else 1 - x) for x in beliefs]
            names = ["correct" if x > 1 else "wrong" if x < 1 else "indifferent" for x in right]
            total += literal.mass[profile][state] * event({names[u] for u in agents})
        return total

    everyone = range(graph.n)
    assert found.differ().fraction == chance(lambda sets: len(sets) > 1, *everyone)
    assert found.all_learn.fraction == chance({"correct"}.__eq__, *everyone)
    assert found.differ(0, graph.n - 1).fraction == chance(lambda sets: len(sets) > 1, 0, -1)
    for name, probability in found.sets(0).items():
        assert probability.fraction == chance({name}.__eq__, 0)
    for t, probability in enumerate(found.disagreement[: len(literal.actions)], 1):
        assert probability.fraction == literal.chance(lambda actions, _: len(set(actions)) > 1, t)


def test_non_atomic_beliefs_agree_although_actions_differ_in_every_round():
    found = dynamics.agreement(nx.path_graph("ab"), "linear:0.5")
    sets = found.sets("a")
    assert found.differ().value == found.differ("a", "b").value == sets["indifferent"].value == 0
    assert sets["wrong"].low <= 1 / 3 <= sets["wrong"].high
    assert found.disagreement[0].value == pytest.approx(15 / 32)
    assert 0 < found.disagreement[-1].value < 1e-3
    assert list(found.to_frame().agent) == list("aaabbb")
    assert len(found.to_frame("rounds")) == len(found.disagreement)
    assert "Theorem 1" in repr(found)


def test_refusals():
    with pytest.raises(topo.TooLarge, match="fewer agents"):
        dynamics.agreement(nx.path_graph(50), "binary:2/3")
    with pytest.raises(ValueError, match="strongly connected"):
        dynamics.agreement(nx.path_graph(3, nx.DiGraph), "gaussian:1")
    with pytest.raises(ValueError, match="unknown vertex"):
        dynamics.agreement(nx.path_graph(3), "binary:2/3").sets("x")


def test_agents_with_different_signals_and_a_prior():
    graph, signals = topo.families.path(3), {0: "binary:2/3", 1: None, 2: "binary:4/5"}
    truth = WiderLiteral(graph, signals, 6, prior="1/3")
    found = dynamics.agreement(graph, signals, prior="1/3")
    for u in graph:
        indifferent = sum(
            sum(masses)
            for (profile, history), masses in truth.worlds[-2].items()
            if 2 * truth.beliefs[-1][truth.view(u, profile, history)] == 1
        )
        sets = found.sets(u)
        assert sets["indifferent"].fraction == indifferent
        assert sets["wrong"].fraction + Fraction(indifferent, 2) == truth.error(u)
    assert found.signal[1] == dynamics.as_signal("none") and "prior 1/3" in repr(found)


@pytest.mark.parametrize(
    ("signal", "options", "cause"),
    [
        ("binary:2/3", {"ties": "random"}, "coins or trembles"),
        ("binary:2/3", {"tremble": "1/10"}, "coins or trembles"),
        ("gaussian:2", {"prior": "1/3"}, "even prior"),
        ({0: "gaussian:2", 1: None}, {}, "one signal"),
    ],
)
def test_models_whose_sets_no_finite_computation_gives(signal, options, cause):
    with pytest.raises(ValueError, match=cause):
        dynamics.agreement(nx.path_graph(2), signal, **options)
