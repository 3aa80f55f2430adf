"""A signal for each agent, a prior, and probabilities for one state."""

import json
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import dynamics
import topo
from dynamics.engines import whole
from dynamics.engines.whole.finite import game as finite_game
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, tie_rules, wider_models
from topo import families

REFERENCE = json.loads((Path(__file__).parents[2] / "wider-model.json").read_text())
HUGE = 10**30


def case(data, rounds=5):
    graph = data.draw(graphs(max_n=5))
    options = data.draw(wider_models(graph)) | {"ties": data.draw(tie_rules), "tremble": 0}
    model = as_query(graph, **options).model
    return graph, model, WiderLiteral(graph, options.pop("signal"), rounds, **options)


def assert_literal(graph, model, truth, state=None, budget=None):
    rounds = len(truth.worlds)
    curves = whole.run(graph, model, rounds, budget or Budget(), state)
    assert curves.settled or len(curves.errors) == rounds
    for t in range(1, rounds + 1):
        row = min(t, len(curves.errors)) - 1
        right, wrong = truth.all_correct(t, state), truth.all_wrong(t, state)
        assert list(curves.errors.fraction[row]) == [truth.error(u, t, state) for u in graph]
        assert list(curves.events.fraction[row]) == [right, wrong, 1 - right - wrong]


@pytest.mark.parametrize("given", REFERENCE[:4])
def test_the_reference_values(given):
    arcs = [(u, v) for u, seen in enumerate(given["observes"]) for v in seen]
    graph = topo.Graph.from_edges(len(given["observes"]), *zip(*arcs, strict=True))
    options = {k: given[k] for k in ("rounds", "ties", "prior") if k in given}
    solution = dynamics.solve(graph, dict(enumerate(given["signals"])), method="whole", **options)
    assert [str(solution.error(u).fraction) for u in graph] == given["last_errors"]
    assert str(solution.all_correct().fraction) == given["last_all_correct"]


@given(st.sampled_from([None, 0, 1]), st.data())
def test_errors_and_events_follow_the_definition(state, data):
    graph, model, truth = case(data)
    assert_literal(graph, model, truth, state)
    with patch.object(finite_game, "_FEW_BOXES", 1):  # as large games do, which keep their cells
        assert_literal(graph, model, truth, state)


@pytest.mark.parametrize("prior", [Fraction(1, 3), Fraction(HUGE + 1, 3 * HUGE)])
def test_ties_are_exact_among_weights_of_very_different_sizes(prior):
    near = dynamics.Finite([4 * HUGE + 1, 2 * HUGE, HUGE], [HUGE, 2 * HUGE, 4 * HUGE + 1])
    signals = dict(enumerate([near, None, "binary:2/3", "finite:4,2,1:1,2,4", near]))
    graph = families.cycle(5)
    model = as_query(graph, signals, prior=prior).model
    truth = WiderLiteral(graph, signals, 5, prior=prior)
    assert_literal(graph, model, truth)
    with patch.object(finite_game, "_FEW_BOXES", 1):
        assert_literal(graph, model, truth)


@given(st.data())
def test_replays_follow_the_definition(data):
    graph, model, truth = case(data, 4)
    worlds = list(truth.worlds[-1])
    profiles = np.array([profile for profile, _ in worlds])
    actions, y, _ = whole.replay(graph, model, profiles, 4, Budget())
    beliefs = expit(model.first_log_odds(profiles)[:, None] + y)
    for run, (profile, history) in enumerate(worlds):
        for t in range(4):
            row = min(t, actions.shape[1] - 1)
            views = [truth.view(u, profile, history[:t]) for u in graph]
            assert tuple(actions[run, row]) == history[t]
            assert np.allclose(beliefs[run, row], [float(truth.beliefs[t][v]) for v in views])


@given(st.data())
def test_batches_follow_the_definition(data):
    graph, model, truth = case(data, 3)
    rows = [[sum(1 << v for v in graph.row(u).tolist()) for u in graph]] * 2
    found = whole.batch(rows, model, 3, exact=True)
    assert list(found.errors[1]) == [truth.error(u) for u in graph]
    assert found.not_all_correct[1] == 1 - truth.all_correct()


def test_a_few_informed_agents_in_a_large_graph():
    """Under the rule "zero", news of a 1 travels along the path for as long as it takes."""
    graph = families.path(100)
    signals = dict.fromkeys(graph) | {0: "binary:2/3"}
    solution = dynamics.solve(graph, signals, ties="zero", method="whole", exact=True)
    assert solution.error(99, 99).fraction == Fraction(1, 2)
    assert solution.error(99).fraction == solution.all_wrong().fraction == Fraction(1, 3)
    run = whole.replay(graph, solution.query.model, [1] + [0] * 99, None, Budget())
    assert run.settled and np.array_equal(run.actions[:100], np.tri(100))


@pytest.mark.parametrize("memory", [5e9, 1.2e6])
def test_cores_and_spare_memory_change_no_answer_and_cores_no_work(monkeypatch, memory):
    monkeypatch.setattr(finite_game, "_PARALLEL_BOXES", 1)
    monkeypatch.setattr(finite_game, "_FEW_BOXES", 1)
    monkeypatch.setattr(finite_game, "_PIECE", 2)
    graph, signal, found = families.cycle(7), "finite:5,3,2:2,3,5", []
    model = as_query(graph, signal).model
    for threads in "13":
        monkeypatch.setenv("TOPO_THREADS", threads)
        curves = whole.run(graph, model, None, Budget(memory=memory / 2))
        found.append((curves.work, curves.settled, list(curves.errors.fraction[-1])))
    masks = [[sum(1 << v for v in graph.row(u).tolist()) for u in graph]]
    assert found[0] == found[1]
    assert found[0][1:] == (True, list(whole.batch(masks, model, None, exact=True).errors[0]))
