"""Signals that differ, priors, coins and trembles, judged by the literal definition."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from dynamics import solve
from dynamics.engines.majority import simulation, trees
from dynamics.engines.simulation.sampling import simulate
from dynamics.engines.views import ELIMINATION, ENUMERATION
from dynamics.query.query import as_query
from dynamics.solver.ledger import Ledger
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, wider_models
from topo import families

REFERENCE = json.loads((Path(__file__).parent / "wider-model.json").read_text())
states = st.sampled_from([None, None, 0, 1])
majorities = st.sampled_from(["majority", "majority-self"])


def case(data, max_n=4, rule="bayes"):
    """A graph, the arguments of `solve`, and the truth, for as many rounds as that is quick."""
    graph = data.draw(graphs(max_n=max_n))
    model = data.draw(wider_models(graph)) | {"rule": rule}
    rounds = min(4, 8 // graph.n) if model["tremble"] else 4
    truth = WiderLiteral(graph, model.pop("signal"), rounds, **model)
    return graph, model | {"signal": truth.signals, "rounds": rounds}, truth


def table(graph, truth, state):
    rounds = range(1, len(truth.worlds) + 1)
    return np.array([[truth.error(u, t, state) for u in graph] for t in rounds])


def run(engine, query):
    return engine.run(query, Ledger(query).known())


@pytest.mark.parametrize("given", REFERENCE)
def test_the_reference_values(given):
    arcs = [(u, v) for u, seen in enumerate(given["observes"]) for v in seen]
    graph = topo.Graph.from_edges(len(given["observes"]), *zip(*arcs, strict=True))
    options = {k: given[k] for k in ("rounds", "ties", "prior", "tremble", "rule") if k in given}
    signals = dict(enumerate(given["signals"]))
    whole = solve(graph, signals, **options)
    assert [str(whole.error(u).fraction) for u in graph] == given["last_errors"]
    assert str(whole.all_correct().fraction) == given["last_all_correct"]
    by_cones = solve(graph, signals, method="cone", exact=True, **options)
    expected = [float(Fraction(error)) for error in given["last_errors"]]
    assert [by_cones.error(u).value for u in graph] == pytest.approx(expected, rel=1e-10)


@given(states, st.data())
def test_listing_histories_matches_the_definition(state, data):
    graph, options, truth = case(data)
    found = run(ENUMERATION, as_query(graph, state=state, **options))
    rounds = len(found.errors)
    assert rounds == options["rounds"] or found.settled
    rows = np.minimum(np.arange(options["rounds"]), rounds - 1)
    assert (found.errors.fraction[rows] == table(graph, truth, state)).all()
    events = [truth.all_correct(None, state), truth.all_wrong(None, state)]
    assert found.events.fraction[-1, :2].tolist() == events


@given(states, st.data())
def test_dense_cones_match_the_definition(state, data):
    graph, options, truth = case(data)
    found = run(ELIMINATION, as_query(graph, state=state, **options))
    assert np.exp(found.errors.log) == pytest.approx(table(graph, truth, state).astype(float))


@given(graphs(min_n=4, max_n=5), st.data())
def test_the_two_engines_agree_past_the_oracle(graph, data):
    model = data.draw(wider_models(graph))
    query = as_query(graph, rounds=3 if model["tremble"] else 4, **model)
    listed, dense = run(ENUMERATION, query).errors.log, run(ELIMINATION, query).errors.log
    assert dense[: len(listed)] == pytest.approx(listed, abs=1e-11)


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_lead_below_rounding_is_no_tie(sign):
    prior = Fraction(1, 2) + Fraction(sign, 10**30)
    options = {"rounds": 3, "ties": "random", "prior": prior, "tremble": "1/10"}
    query = as_query(families.path(3), "binary:2/3", state=1, **options)
    assert run(ELIMINATION, query).errors.log == pytest.approx(run(ENUMERATION, query).errors.log)
    pair = as_query(families.path(2), "binary:2/3", rounds=3, ties="random", prior=prior, state=1)
    expected = Fraction(1, 9) if sign > 0 else Fraction(5, 9)
    assert np.exp(run(ELIMINATION, pair).errors.log[1]) == pytest.approx([float(expected)] * 2)


def test_coins_on_a_large_graph_are_exact_as_on_its_ball():
    options = {"rounds": 4, "ties": "random", "tremble": "1/20"}
    line = solve(topo.infinite.line(), "binary:2/3", **options).mean_error()
    cycle = solve(families.cycle(30), "binary:2/3", **options).mean_error()
    assert (line.kind, cycle.kind, cycle.value) == ("exact", "exact", pytest.approx(line.value))


def test_coins_that_are_never_tossed_leave_the_limit_exact():
    graph, signal = families.path(4), "finite:7,3:4,6"
    assert solve(graph, signal, ties="random").error() == solve(graph, signal).error()
    tossed = solve(families.path(2), "binary:2/3", ties="random", estimate=False, budget=0.01)
    assert tossed.settling_round() is None


@given(majorities, states, st.data())
def test_majority_matches_the_definition(rule, state, data):
    graph, options, truth = case(data, rule=rule)
    found = solve(graph, state=state, exact=True, **options)
    assert [found.errors(t).fraction.tolist() for t in found.times()] == table(
        graph, truth, state
    ).tolist()
    assert found.all_wrong().fraction == truth.all_wrong(None, state)


@given(majorities, states, graphs(max_n=7), st.data())
def test_the_other_majority_engines_agree(rule, state, graph, data):
    options = data.draw(wider_models(graph)) | {"rule": rule, "rounds": 4, "state": state}
    exact = np.exp(solve(graph, exact=True, **options).curves.errors.log)
    query = as_query(graph, tolerance=0.02, **options)
    estimate = np.exp(simulate(query, simulation.simulator(query)).errors.log)
    assert estimate[: len(exact)] == pytest.approx(exact, abs=0.015)
    if not trees.TREES.obstacle(query):
        found = np.exp(trees.exact_rounds(query))[: len(exact) - 1]
        assert found == pytest.approx(exact[1 : len(found) + 1])


def test_majority_with_coins_is_exact_for_a_continuous_signal():
    options = {"rounds": 4, "rule": "majority-self", "ties": "random", "tremble": "1/10"}
    smooth, bits = (solve(families.path(5), s, **options) for s in ("linear:1", "binary:3/4"))
    assert smooth.errors().log == pytest.approx(bits.errors().log, abs=1e-12)
    assert smooth.error(0).fraction is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"signal": {0: "binary:2/3", 2: None}}, "no signal is given for the agent 1"),
        ({"signal": dict.fromkeys(range(4), "binary:2/3")}, "unknown vertex 3"),
        ({"signal": {0: "binary:2/3", 1: "bits", 2: None}}, "agent 1: cannot read"),
        ({"prior": 0}, "strictly between"),
        ({"prior": "1"}, "strictly between"),
        ({"tremble": "1/2"}, "below 1/2"),
        ({"tremble": -0.1}, "at least 0"),
        ({"state": 2}, "0 or 1"),
        ({"rule": "degroot", "prior": 0.3}, "even prior"),
        ({"rule": "pooled", "tremble": 0.1}, "trembles"),
        ({"rule": "majority", "ties": "random"}, "number of rounds"),
    ],
)
def test_bad_models_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        solve(families.path(3), **{"signal": "binary:2/3"} | options)


def test_only_agents_with_the_same_signals_around_them_are_merged():
    graph = families.cycle(30)
    signals = {u: None if u % 5 == 0 else "binary:2/3" for u in graph}
    options = {"rounds": 3, "ties": "random", "exact": True}
    together = solve(graph, signals, **options)
    for u in range(5, 10):
        alone = solve(graph, signals, agents=[u], **options)
        assert together.error(u).value == pytest.approx(alone.error(u).value)
    assert together.error(5).value != pytest.approx(together.error(7).value)
