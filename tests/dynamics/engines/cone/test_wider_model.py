"""A signal for each agent, a prior, and errors given the state."""

import json
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics import Budget, ConeCache
from dynamics.engines import cone
from dynamics.engines.cone import grouping, hubs
from dynamics.engines.cone.transfer import planning
from dynamics.model import as_model
from dynamics.numerics.rationals import log_fraction
from tests.dynamics.continuous_oracle import ContinuousLiteral
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, tie_rules

CASES = json.loads((Path(__file__).parents[2] / "wider-model.json").read_text())
FINITE = ["binary:2/3", "binary:2/3", "binary:4/5", "finite:7,3:4,6", "finite:5,3,2:2,3,5", None]
priors, states = st.sampled_from(["1/2", "1/2", "1/3", "4/5"]), st.sampled_from([None, 0, 1])


def mixes(graph, specs):
    some = st.lists(st.sampled_from(specs), min_size=1, max_size=3)
    return some.flatmap(lambda s: st.fixed_dictionaries(dict.fromkeys(graph, st.sampled_from(s))))


def errors(graph, signals, rounds, ties="own", prior="1/2", **options):
    model = as_model(signals, ties, prior=prior, labels=graph)
    return cone.errors(graph, range(graph.n), model, rounds, Budget(), **options)[2:]


def literal_logs(literal, n, rounds, state=None):
    rows = [[literal.error(u, t, state) for u in range(n)] for t in range(3, rounds + 1)]
    return [[log_fraction(Fraction(error)) for error in row] for row in rows]


@pytest.mark.parametrize(
    "case", [c for c in CASES if c.get("ties") != "random" and "tremble" not in c]
)
def test_reference_figures(case):
    rows = case["observes"]
    tails = [u for u, row in enumerate(rows) for _ in row]
    graph = topo.Graph.from_edges(len(rows), tails, np.concatenate(rows))
    options = {name: case[name] for name in ("rounds", "ties", "prior") if name in case}
    solution = dynamics.solve(graph, dict(enumerate(case["signals"])), method="cone", **options)
    assert "light cone" in solution.method
    for u, error in enumerate(case["last_errors"]):
        assert solution.error(u).kind == "exact"
        assert solution.error(u).value == pytest.approx(float(Fraction(error)), rel=1e-10)


@settings(max_examples=30)
@given(graphs(max_n=5), tie_rules, priors, states, st.booleans(), st.data())
def test_finite_mixes_follow_the_definition(graph, ties, prior, state, shortcuts, data):
    signals = data.draw(mixes(graph, FINITE))
    expected = literal_logs(WiderLiteral(graph, signals, 5, ties, prior), graph.n, 5, state)
    with (
        patch.multiple(hubs, _LEAST_VIEWS=0 if shortcuts else 1000, _LEAST_SUMMED=2),
        patch.object(planning, "_MANY_PORTS", 2 if shortcuts else 7),
        patch.object(grouping, "_MANY_AGENTS", 0 if shortcuts else 1000),
    ):
        logs = errors(graph, signals, 5, ties, prior, state=state, exact=True)
    np.testing.assert_allclose(logs, expected, rtol=0, atol=1e-10)


@settings(max_examples=25)
@given(graphs(max_n=5), tie_rules, priors, st.data())
def test_every_run_follows_the_definition(graph, ties, prior, data):
    signals = data.draw(mixes(graph, FINITE))
    profiles, histories = zip(*WiderLiteral(graph, signals, 5, ties, prior).worlds[-1], strict=True)
    model = as_model(signals, ties, prior=prior, labels=graph)
    np.testing.assert_array_equal(cone.replay(graph, model, profiles, 5, Budget())[0], histories)


@settings(max_examples=25)
@given(graphs(max_n=4), tie_rules, priors, states, st.data())
def test_continuous_mixes_are_right_wherever_they_answer(graph, ties, prior, state, data):
    specs = ["gaussian:2", "gaussian:0.7", "linear:0.5", "binary:2/3", None]
    signals = data.draw(mixes(graph, specs))
    literal = ContinuousLiteral(graph, signals, 4, ties, prior, digits=45)
    expected = [[float(literal.error(u, t, state)) for u in range(graph.n)] for t in (3, 4)]
    found = np.exp(errors(graph, signals, 4, ties, prior, state=state))
    known = ~np.isnan(found)
    assert known.all() or {None, "binary:2/3"} & set(signals.values())
    np.testing.assert_allclose(found[known], np.array(expected)[known], rtol=1e-10)


def test_a_tie_between_continuous_masses_is_decided_only_by_symmetry():
    path, signals = topo.families.path(3), {0: "gaussian:2", 1: None, 2: "gaussian:2"}
    literal = ContinuousLiteral(path, signals, 3)
    solution = dynamics.solve(path, signals, rounds=5, method="cone", estimate=False)
    assert solution.error(0, 3).value == pytest.approx(float(literal.error(0)), rel=1e-10)
    assert any("indifferent" in note for note in solution.notes)


def test_the_tie_rule_alone_can_part_the_two_states():
    cycle, signal = topo.families.cycle(400), "finite:5,3,2:2,3,5"
    literal = WiderLiteral(topo.families.path(5), signal, 3)
    found = [dynamics.solve(cycle, signal, rounds=3, state=s).error(0).value for s in (0, 1)]
    assert found == pytest.approx([float(literal.error(2, 3, s)) for s in (0, 1)], rel=1e-10)
    assert found[0] < found[1]


def test_a_cache_keeps_assignments_priors_and_states_apart():
    cache, graph, rng = ConeCache(), topo.families.grid(2, 4), np.random.default_rng(0)
    for prior, state in [("1/2", None), ("1/3", None), ("1/3", 1)] * 2:
        signals = {u: FINITE[rng.choice([0, 3, 5])] for u in graph}
        np.testing.assert_allclose(
            errors(graph, signals, 4, prior=prior, state=state, cache=cache),
            errors(graph, signals, 4, prior=prior, state=state),
            rtol=1e-12,
        )
