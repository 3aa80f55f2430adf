"""Runs read off the light cones."""

import math

import numpy as np
from hypothesis import given, settings

import topo
from dynamics import Budget, as_signal
from dynamics.engines import cone, whole
from dynamics.model import as_model
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules


@settings(max_examples=20)
@given(graphs(max_n=5), finite_signals(), tie_rules)
def test_every_run_follows_the_definition(graph, signal, ties):
    literal = Literal(graph, signal, ties, 5)
    profiles = list(literal.mass)
    actions, y = cone.replay(graph, as_model(signal, ties), profiles, 5, Budget())
    assert actions.tolist() == [[played[p] for played in literal.actions] for p in profiles]
    odds = [
        [[math.log(x / (1 - x)) for x in held[p]] for held in literal.beliefs] for p in profiles
    ]
    np.testing.assert_allclose(y + signal.log_ratio(profiles)[:, None], odds, atol=1e-10)


def test_the_engines_play_the_same_continuous_run():
    graph, signal = topo.families.wheel(5), as_signal("gaussian:2")
    signals = signal.sample(1, graph.n, np.random.default_rng(3))
    actions, y = cone.replay(graph, as_model(signal), signals, 4, Budget())
    expected_actions, expected_y, _ = whole.replay(graph, as_model(signal), signals, 4, Budget())
    np.testing.assert_array_equal(actions, expected_actions)
    np.testing.assert_allclose(y, expected_y, atol=1e-9)


def test_two_rounds_always_fit():
    signals = np.arange(201) % 2
    actions, y = cone.replay(
        topo.families.complete(201), as_model("binary:2/3"), signals, 9, Budget(1)
    )
    assert actions.tolist() == [signals.tolist(), [0] * 201]
    np.testing.assert_allclose(y[1], -2 * math.log(2) * signals, atol=1e-12)
