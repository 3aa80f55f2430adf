"""Every label and claim is true."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynamics import Budget, Probabilities, hypotheses, solve
from dynamics.results.combining import best_of
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, wider_models
from topo import LazyGraph, families


def estimate(value, low, high, floor, ceiling):
    proved = Probabilities.bounded(np.log([floor]), np.log([ceiling]))
    return best_of(proved, Probabilities.estimated([value], [low], [high]))[0]


def ends(p):
    return pytest.approx((p.low, p.high))


def test_an_estimate_keeps_its_proved_bounds():
    p = estimate(0.2, 0.19, 0.21, 0.1, 0.4).at(0)
    assert (p.kind, p.proved.kind, p.proved.proved) == ("estimated", "bounded", p.proved)
    assert ends(p.proved) == (0.1, 0.4)
    assert ends(p.complement().proved) == (0.6, 0.9)


def test_a_bounded_mean_rests_on_proved_bounds_alone():
    bounded = Probabilities.bounded(np.log([0.2]), np.log([0.3]))
    both = Probabilities.concatenate([estimate(0.35, 0.34, 0.36, 0.1, 0.4), bounded])
    assert (both.mean().kind, both.largest().kind) == ("bounded", "bounded")
    assert ends(both.mean()) == (0.15, 0.35)
    assert ends(both.largest()) == (0.2, 0.4)


def test_an_exact_value_is_the_largest_only_if_that_is_proved():
    exact = Probabilities.exact(np.log([0.3]))
    both = Probabilities.concatenate([estimate(0.2, 0.19, 0.21, 0.1, 0.4), exact])
    assert both.largest().kind == "estimated"
    assert ends(both.mean().proved) == (0.2, 0.35)


def test_clipping_an_estimate_fakes_no_precision():
    p = estimate(0.5, 0.45, 0.55, 0.1, 0.4).at(0)
    assert (p.value, p.low, p.high) == pytest.approx((0.4, 0.35, 0.4))


def test_a_mean_over_small_and_large_components_is_proved_by_its_parts():
    graph = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(70))
    solution = solve(graph, "gaussian:2", budget=0.05, method="whole")
    parts = [solution.error(u) for u in graph]
    mean = solution.mean_error().proved
    assert ends(mean) == tuple(np.mean([(p.proved.low, p.proved.high) for p in parts], axis=0))
    assert parts[0].proved.low <= 0.2079194 and parts[0].proved.high >= 0.2079193


def test_no_estimate_is_given_when_they_are_turned_off():
    for rule in ("bayes", "majority", "degroot"):
        graph = families.complete(3) if rule == "bayes" else families.grid(9, 9)
        solution = solve(graph, "gaussian:2", rule=rule, estimate=False, budget=0.001)
        assert "estimated" not in {solution.mean_error(t).kind for t in solution.times()}


def test_one_graph_gets_no_claim_from_a_theorem_about_sequences():
    royal = hypotheses(families.royal_family(1000), "linear:0.5")
    assert (royal.theorem_3, royal.theorem_3_49, royal.bounded_locality) == (False, None, None)
    assert f"L = {royal.locality}" in royal.sentences()[1]
    for found in (royal, hypotheses(families.path(5), "gaussian:2")):
        assert not any("applies" in text or "tends to 0" in text for text in found.sentences())
    assert not hypotheses(families.path(5), "gaussian:2", tremble="1/10").theorem_3


def test_a_tie_rule_that_splits_the_states_is_shown():
    solution = solve(families.path(3), "finite:7,5,3:3,5,7", rounds=1)
    by_state = [solution.given(state).mean_error().fraction for state in (0, 1)]
    assert by_state == [Fraction(1, 5), Fraction(8, 15)]
    assert "tie rule alone" in solution.notes[0] and "0.533 if S = 1" in solution.notes[0]
    assert "favours" in solve(families.path(3), "binary:2/3", ties="zero").notes[0]
    for options in ({"signal": "binary:2/3"}, {"signal": "finite:7,5,3:3,5,7", "ties": "random"}):
        solution = solve(families.path(3), rounds=2, **options)
        assert not solution.notes and solution.given(1).mean_error() == solution.mean_error()


@given(graphs(max_n=4), st.sampled_from([None, 0, 1]), st.data())
def test_closed_forms_and_bounds_hold_for_the_wider_model(graph, state, data):
    model = data.draw(wider_models(graph))
    rounds = 2 if model["tremble"] and graph.n > 3 else 3
    truth = WiderLiteral(graph, model.pop("signal"), rounds, **model)
    options = {"state": state, "estimate": False, "budget": Budget(1e6), "method": "cone"}
    solution = solve(graph, truth.signals, rounds=rounds, **options, **model)
    for t in solution.times():
        for u in graph:
            p, expected = solution.error(u, t), truth.error(u, t, state)
            assert p.kind == "exact" or t > 2
            assert p.low * (1 - 1e-9) <= expected <= p.high * (1 + 1e-9)


def test_only_those_who_reach_the_root_share_its_declarations():
    def neighbors(v):
        return (
            [v - 1, v + 1] if isinstance(v, int) else [((v[0] + step) % 999,) for step in (-1, 1)]
        )

    graph = LazyGraph(neighbors, 0, infinite=True, undirected=True, max_degree=2)
    options = {"budget": 1e-5, "estimate": False}
    assert solve(graph, "gaussian:2", agents=[(0,)], **options).mean_error().kind == "bounded"
