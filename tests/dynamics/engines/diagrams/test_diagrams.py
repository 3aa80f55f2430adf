"""Exact limits from decision diagrams."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics.engines.diagrams import DIAGRAMS
from dynamics.numerics.rationals import log_fraction
from dynamics.query.query import as_query
from dynamics.solver.ledger import Ledger
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, tie_rules

BITS = "binary:2/3"
NEAR_TIES = dynamics.Finite([2 * 10**17 + 1, 10**17], [10**17, 2 * 10**17])
SIGNALS = st.sampled_from([BITS, BITS, "finite:7,3:4,6", "finite:5,3,2:2,3,5", NEAR_TIES, None])


def run(graph, signal, **options):
    query = as_query(graph, signal, **options)
    return DIAGRAMS.run(query, Ledger(query).known())


@settings(max_examples=30)
@given(graphs(max_n=5), tie_rules, st.sampled_from(["1/2", "1/3"]), st.data())
def test_limits_and_settling_follow_the_definition(graph, ties, prior, data):
    signals = data.draw(st.fixed_dictionaries(dict.fromkeys(graph, SIGNALS)))
    state = data.draw(st.sampled_from([None, 0, 1]))
    found = run(graph, signals, ties=ties, prior=prior, state=state)
    rounds = len(found.errors)
    literal = WiderLiteral(graph, signals, rounds + 2, ties, prior)
    for u in range(graph.n):
        errors = [log_fraction(Fraction(literal.error(u, t + 1, state))) for t in range(rounds)]
        np.testing.assert_allclose(found.errors.log[:, u], errors, rtol=0, atol=1e-11)
        histories = [history for _, history in literal.worlds[-1]]
        changes = [t + 1 for h in histories for t in range(1, len(h)) if h[t][u] != h[t - 1][u]]
        assert found.last_change[u] == max(changes, default=1)


@pytest.mark.parametrize("exact", [False, True])
def test_a_long_path_and_a_directed_cycle_settle(exact):
    path = dynamics.solve(topo.families.path(45), BITS, exact=exact)
    assert path.exact_share() == 1
    assert path.settling_round() > 32
    assert path.mean_error().value == pytest.approx(5 / 21, rel=1e-9)
    cycle = dynamics.solve(topo.families.directed_cycle(100), BITS, exact=exact)
    assert cycle.mean_error().kind == "exact"
    assert cycle.mean_error().value == pytest.approx(1 / 3, rel=1e-12)


def test_equal_errors_are_not_taken_for_a_limit():
    found = run(topo.families.directed_cycle(12), BITS, ties="zero")
    assert np.exp(found.errors.log[:4, 0]) == pytest.approx([1 / 3, 1 / 3, 8 / 27, 7 / 27])


def test_rounds_past_those_of_light_cones():
    line = dynamics.solve(topo.infinite.line(), BITS, rounds=34, exact=True)
    cones = dynamics.solve(topo.infinite.line(), BITS, rounds=9, method="cone")
    assert line.error(0, 9).value == pytest.approx(cones.error(0).value, rel=1e-12)
    assert line.error(0).value == pytest.approx(5 / 21, rel=1e-9)
    assert line.settling_round() is None


def test_many_histories_are_given_up_early_and_spoil_only_those_who_hear_of_them():
    grid = topo.families.grid(10, 10)
    tails, heads = [*grid.tails, 100, 101, 102, 102], [*grid.indices, 101, 100, 100, 0]
    found = run(topo.Graph.from_edges(103, tails, heads), BITS, budget=0.1)
    assert found.vertices.tolist() == [100, 101]
    assert found.work < 2e7
