"""Forecasts, early stops, and advice that works when it is followed."""

import re

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics.engines import whole
from dynamics.engines.whole import WHOLE
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.solver.planner import steps_for
from tests.strategies import graphs, tie_rules
from topo import families

THREE = "finite:5,3,2:2,3,5"
finite = st.sampled_from(["binary:2/3", "binary:667/1000", THREE, "finite:5,4,3,2,1:1,2,3,4,5"])
signals = finite | st.sampled_from(["gaussian:2", "linear:0.5"])
budgets = st.builds(Budget, st.sampled_from([1e4, 1e5, 1e6, 1e7]), st.sampled_from([1e5, 1e6, 1e9]))


@pytest.mark.parametrize(
    ("graph", "signal", "rounds"),
    [
        (families.grid(3, 4), "binary:2/3", None),
        (families.complete(12), "binary:2/3", 3),
        (nx.petersen_graph(), THREE, None),
        (families.cycle(6), "gaussian:2", 5),
        (nx.path_graph(6, nx.DiGraph), "gaussian:2", 50),
    ],
)
def test_forecasts_are_within_a_factor_of_three(graph, signal, rounds):
    query = as_query(graph, signal, rounds=rounds)
    cost, curves = WHOLE.forecast(query), WHOLE.run(query, None)
    assert cost.complete and (curves.settled or len(curves.errors) == rounds)
    assert curves.work / 3 < cost.work < curves.work * 3


def test_little_is_spent_on_rounds_that_cannot_lead_to_the_last():
    query = as_query(families.path(3), "gaussian:2", rounds=50, budget=Budget(1e8))
    assert not WHOLE.forecast(query).complete
    assert not WHOLE.forecast(as_query(families.path(3), "gaussian:2", rounds=50)).complete
    curves = WHOLE.run(query, None)
    assert len(curves.errors) > 10 and curves.work < 1e7


def test_fifty_rounds_on_three_agents_take_a_small_part_of_the_budget():
    query = as_query(families.path(3), "gaussian:2", rounds=50)
    steps = [
        step for step in steps_for(query) if step.engine.name in ("whole graph", "light cones")
    ]
    assert WHOLE.run(steps[0].query, None).work < 3e7 and steps[1].query.budget.work < 1e8


def test_an_exact_answer_is_tried_for_where_the_forecast_is_too_high():
    options = {"rounds": 30, "exact": True, "method": "whole"}
    assert dynamics.solve(families.path(3), "linear:0.5", **options).error(0).kind == "exact"


def test_a_last_round_that_only_just_fits_is_reached():
    graph = families.cycle(6)
    needed = WHOLE.run(as_query(graph, "gaussian:2", rounds=6), None).work
    query = as_query(graph, "gaussian:2", rounds=6, budget=Budget(1.01 * needed))
    assert len(WHOLE.run(query, None).errors) == 6


@given(signals, tie_rules, budgets, st.sampled_from([None, None, 2, 4, 9]), st.data())
def test_every_graph_of_the_size_advised_fits(signal, ties, budget, rounds, data):
    options = {"ties": ties, "budget": budget, "rounds": rounds}
    if (n := whole.sure_agents(as_query(families.path(2), signal, **options))) < 2:
        return
    hard = [families.path(n), families.complete(n), nx.cycle_graph(n, nx.DiGraph)]
    for graph in [*hard, data.draw(graphs(min_n=n, max_n=n))]:
        query = as_query(graph, signal, **options)
        curves = WHOLE.run(query, None)
        assert WHOLE.forecast(query).complete
        assert curves.settled or len(curves.errors) == rounds


def test_the_size_advised_for_three_levels_is_neither_too_large_nor_useless():
    with pytest.raises(topo.TooLarge, match=r"holds 1[2-4] agents for sure"):
        dynamics.solve(families.grid(6, 6), THREE, exact=True, method="whole")


@settings(max_examples=25)
@given(graphs(min_n=3, max_n=9), signals, budgets, st.sampled_from([None, 4, 30]))
def test_the_rounds_advised_by_a_refusal_are_exact(graph, signal, budget, rounds):
    try:
        dynamics.solve(graph, signal, rounds=rounds, exact=True, budget=budget)
    except topo.TooLarge as refusal:
        if advised := re.search(r"With rounds=(\d+) it can", str(refusal)):
            k = int(advised[1])
            found = dynamics.solve(graph, signal, rounds=k, exact=True, budget=budget)
            assert found.mean_error().kind == "exact" and k != rounds


@settings(max_examples=25)
@given(graphs(min_n=3, max_n=12), signals, budgets, st.sampled_from([None, 2, 3]))
def test_the_advice_on_missing_events_works(graph, signal, budget, rounds):
    options = {"rounds": rounds, "budget": budget, "estimate": False}
    solution = dynamics.solve(graph, signal, method="cone", **options)
    try:
        solution.all_correct()
    except ValueError as refusal:
        if "method='whole'" in str(refusal):
            assert dynamics.solve(graph, signal, method="whole", **options).all_correct().high > 0
        elif reached := re.search(r"reached round (\d+)", str(refusal)):
            assert solution.all_correct(int(reached[1])).high > 0


def test_forty_agents_are_not_sent_to_the_whole_graph():
    with pytest.raises(ValueError, match="agents for sure") as refusal:
        dynamics.solve(families.cycle(40), "binary:2/3", rounds=3).all_correct()
    assert "method='whole'" not in str(refusal.value)
