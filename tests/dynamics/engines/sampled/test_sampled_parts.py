"""The pieces of the sampling engine, each against its definition."""

import networkx as nx
import numpy as np
import pytest

import topo
from dynamics.engines.extrapolation.bars import Record, bends, extrapolate
from dynamics.engines.extrapolation.figures import MEAN, by_round
from dynamics.engines.sampled import populations
from dynamics.engines.sampled.classes import Classifier
from dynamics.engines.sampled.game import Game
from dynamics.engines.sampled.scores import score
from dynamics.model import as_model
from topo import families


def classes_of(graph, rounds, signals=None, work=1e9):
    signals = np.zeros(graph.n, np.int32) if signals is None else np.array(signals, np.int32)
    return Classifier(graph, signals, work).by_round(np.full(graph.n, rounds), 3)


def marked_ball(graph, row, radius):
    ball = nx.ego_graph(graph.to_networkx(), int(row[0]), radius)
    nx.set_node_attributes(ball, {int(u): k for k, u in enumerate(row)}, "column")
    return ball


def same(first, second):
    return nx.is_isomorphic(first, second, lambda a, b: a.get("column") == b.get("column"))


@pytest.mark.parametrize(
    "graph",
    [
        families.grid(4, 5),
        families.random_regular(12, 3, rng=1),
        families.royal_family(12, 2),
        families.random_tree(14, rng=2),
    ],
)
def test_a_class_has_isomorphic_balls_and_its_roles_can_be_swapped(graph):
    for t, classes in classes_of(graph, 4).items():
        assert sorted(u for each in classes for u in each.watched[:, 0]) == list(range(graph.n))
        for watched, roles in classes:
            model = marked_ball(graph, watched[0], t - 1)
            assert all(same(model, marked_ball(graph, row, t - 1)) for row in watched[1:])
            for j, k in np.argwhere(np.triu(roles[:, None] == roles, 1)):
                swapped = watched[0].copy()
                swapped[[j, k]] = swapped[[k, j]]
                assert same(model, marked_ball(graph, swapped, t - 1))


def test_only_equal_signals_share_a_rule_and_only_while_work_is_left():
    cycle = families.cycle(8)
    ((watched, roles),) = classes_of(cycle, 3)[3]
    assert len(watched) == 8
    assert roles[1] == roles[2] != roles[0]
    assert len(classes_of(cycle, 3, [1, 0, 0, 0, 0, 0, 0, 0])[3]) == 4
    assert len(classes_of(cycle, 3, work=-1)[3]) == 8


def test_weights_turn_the_mixture_into_either_state():
    signals = dict(enumerate(["binary:4/5", "gaussian:2", None, "finite:5,3,2:1,3,6"] * 5))
    graph = topo.as_graph(nx.path_graph(20))
    model = as_model(signals, labels=graph)
    game, block = Game(graph, model, np.full(20, 3), 0), populations.Block.empty(20, 100_000)
    populations.draw(game, np.array([0.3, 0.1, 0.2, 0.1, 0.3]), np.random.default_rng(0), block)
    for state, weights in enumerate(block.weights[[0, -1]]):
        expected = [np.exp(signal.log_mass(0.0, np.inf)[state]) for signal in model.signals] * 5
        assert weights.mean() == pytest.approx(1, abs=0.01)
        assert (block.z > 0) @ weights / len(weights) == pytest.approx(expected, abs=0.012)


def test_scores_are_the_weights_of_the_errors_and_the_events():
    rng, rounds = np.random.default_rng(0), 11
    words, weights = rng.integers(2**rounds, size=(3, 50)), rng.random((5, 50))
    sums, _ = score(words, weights, rounds, np.ones(3, bool))
    actions = words >> np.arange(rounds)[:, None, None] & 1
    for state, weight in enumerate(weights[[0, -1]]):
        wrong = actions != state
        events = [wrong.all(axis=1), wrong.any(axis=1) & ~wrong.all(axis=1)]
        expected = np.concatenate([wrong, np.stack(events, axis=1)], axis=1) @ weight
        assert sums[:, :, state] == pytest.approx(expected)


def ladder_of(figure, shortfalls=(0.6, 0.4, 0.2)):
    sizes = [(100, shortfalls[0])] * 4 + [(400, shortfalls[1])] * 4 + [(1600, shortfalls[2])] * 2
    return [
        Record(n, np.array([shortfall]), np.array([figure(n, shortfall)])) for n, shortfall in sizes
    ]


def test_a_bias_in_proportion_to_the_shortfall_is_removed():
    bars = extrapolate(ladder_of(lambda n, shortfall: [0.1 + 0.05 * shortfall]), ties=False)
    assert [bars.value.item(), bars.correction.item()] == pytest.approx([0.1, 0.01])
    assert bars.sound.all()


def test_the_noise_is_covered_at_the_stated_rate():
    rng = np.random.default_rng(0)
    records = ladder_of(lambda n, shortfall: rng.normal(shortfall, n ** (-1 / 3), 4000))
    for ties, truth in ((False, 0), (True, rng.normal(0, 1600 ** (-1 / 3), 4000))):
        bars = extrapolate(records, ties=ties)
        assert np.mean(abs(bars.value - truth) <= bars.noise) == pytest.approx(0.95, abs=0.015)


def test_a_shortfall_that_does_not_fall_gives_no_line():
    assert not extrapolate(
        ladder_of(lambda n, shortfall: [0.1], (0.99, 0.98, 0.97)), ties=False
    ).sound.any()


def test_a_bend_is_told_from_noise():
    rng = np.random.default_rng(0)
    for power, bent in ((1, False), (3, True)):
        records = ladder_of(lambda n, shortfall, k=power: [rng.normal(shortfall**k, 1e-3)])
        assert bends(records, 0).item() is bent


@pytest.mark.parametrize(("simpler", "value"), [(0.08, 0.12), (0.12, 0.1)])
def test_the_line_is_followed_only_while_simpler_rules_err_less(simpler, value):
    errors, shortfalls = (simpler, 0.1), (0.4, 0.2)
    records = [
        Record(n, np.array([shortfalls[kind]]), np.full((1, 5), errors[kind]), kind=kind)
        for n in (100, 100, 400, 400, 1600)
        for kind in (0, 1)
    ]
    found = by_round(records, np.zeros((1, 2)), ties=False)
    assert found.value[0, MEAN] == pytest.approx(value)
    assert found.half_width[0, MEAN] >= 0.02 - 1e-9
