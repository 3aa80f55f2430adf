from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import dynamics
import topo
from dynamics.engines import whole
from dynamics.model import as_model
from dynamics.query.budget import Budget
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

some_rounds = st.sampled_from([None, None, 1, 2, 3])


def optimal_set(belief):
    return 2 if 2 * belief == 1 else int(2 * belief > 1)


@given(graphs(max_n=4), finite_signals(), tie_rules, some_rounds)
def test_boxes_and_replays_follow_the_definition(graph, signal, ties, rounds):
    literal, model = Literal(graph, signal, ties, rounds), as_model(signal, ties)
    profiles = list(literal.mass)
    boxes = whole.boxes(graph, model, rounds, Budget())
    replay = whole.replay(graph, model, profiles, rounds, Budget())
    mass = np.zeros(boxes.mass.shape, object)
    for run, profile in enumerate(profiles):
        levels, z = signal.level(profile)[:, None], signal.log_ratio(profile)
        (box,) = np.flatnonzero(((boxes.low < levels) & (levels <= boxes.high)).all(axis=0))
        mass[:, box] += literal.mass[profile]
        assert list(boxes.optimal[:, box]) == list(map(optimal_set, literal.beliefs[-1][profile]))
        for t, beliefs in enumerate(literal.beliefs):
            row = min(t, len(boxes.y) - 1)
            assert list(boxes.actions[row, :, box]) == literal.actions[t][profile]
            assert np.allclose(expit(z + boxes.y[row, :, box]), np.array(beliefs[profile], float))
        assert np.array_equal(replay.actions[run], boxes.actions[:, :, box])
        assert np.allclose(replay.y[run], boxes.y[:, :, box])
    assert (2 * mass * signal.total**graph.n == boxes.mass).all()
    assert np.allclose(np.exp(boxes.log_mass), 2 * mass.astype(float))


@given(graphs(max_n=4), finite_signals() | st.just(dynamics.Gaussian(2)))
def test_cells_are_the_local_histories(graph, signal):
    boxes = whole.boxes(graph, as_model(signal), 3, Budget())
    for t, u in np.ndindex(boxes.cells.shape[:2]):
        seen = boxes.actions[:t, graph.row(u)].reshape(-1, boxes.actions.shape[2])
        histories = list(map(bytes, np.vstack([seen, boxes.actions[: t + 1, u]]).T))
        cells = boxes.cells[t, u].tolist()
        assert len(set(histories)) == len(set(cells)) == len({*zip(histories, cells, strict=True)})


@pytest.mark.parametrize("spec", ["gaussian:2", "linear:0.5"])
def test_continuous_replays_act_on_calibrated_beliefs(spec):
    graph, signal = topo.as_graph(nx.lollipop_graph(3, 1)), dynamics.as_signal(spec)
    signals = signal.sample(1, (20_000, 4), np.random.default_rng(0))
    actions, y, _ = whole.replay(graph, as_model(signal), signals, 5, Budget())
    z = signal.log_ratio(signals)[:, None] + y
    assert np.array_equal(actions, z > 0)
    errors = np.exp(whole.run(graph, as_model(signal), 5, Budget()).errors.log)
    assert 1 - actions.mean(axis=0) == pytest.approx(errors, abs=0.012)
    assert expit(-abs(z)).mean(axis=0) == pytest.approx(errors, abs=0.005)
    alone = whole.replay(graph, as_model(signal), signals[7], 5, Budget())
    assert np.allclose(alone.y, y[7])


def test_y_holds_the_agents_own_actions_fixed():
    graph = topo.as_graph(nx.path_graph(3))
    y = whole.replay(graph, as_model(dynamics.Binary("2/3")), [0, 0, 0], 3, Budget()).y
    assert np.exp(y[-1, 1]) == pytest.approx(1 / 4)


def test_histories_past_the_budget():
    graph, signal = topo.as_graph(nx.cycle_graph(6)), dynamics.Gaussian(2)
    with pytest.raises(topo.TooLarge, match="2 rounds fit"):
        whole.boxes(graph, as_model(signal), 9, Budget(memory=1e6))
    assert 2 <= len(whole.replay(graph, as_model(signal), [1] * 6, 9, Budget(memory=1e6)).y) < 9


@given(graphs(max_n=4), finite_signals(), tie_rules, some_rounds)
def test_batches_follow_the_definition(graph, signal, ties, rounds):
    pair = graph, graph.reverse()
    rows = [[sum(1 << v for v in g.row(u).tolist()) for u in range(g.n)] for g in pair]
    exact = whole.batch(rows, as_model(signal, ties), rounds, exact=True)
    for k, literal in enumerate(Literal(g, signal, ties, rounds) for g in pair):
        learn = sum(
            literal.mass[profile][state]
            for profile, beliefs in literal.beliefs[-1].items()
            for state in (0, 1)
            if set(map(optimal_set, beliefs)) == {state}
        )
        assert list(exact.errors[k]) == [literal.error(u) for u in range(graph.n)]
        assert exact.not_all_correct[k] == 1 - literal.all_correct()
        assert exact.not_all_learn[k] == 1 - learn
    first = whole.batch(rows, as_model(signal, ties), rounds, agents=1)
    assert first.errors == pytest.approx(exact.errors[:, :1].astype(float), rel=1e-14)


def test_a_batch_cuts_below_the_floor_and_grows_its_board():
    signal = dynamics.Finite([9, 7, 5, 3, 1], [1, 3, 5, 7, 9 * 10**9 + 1])
    graph = topo.as_graph(nx.cycle_graph(7))
    limit = whole.run(graph, as_model(signal), None, Budget()).errors.fraction[-1, 0]
    rows = [[sum(1 << v for v in graph.row(u).tolist()) for u in range(7)]] * 2
    floors = [float(limit * (1 + Fraction(k, 10**9))) for k in (1, -1)]
    found = whole.batch(rows, as_model(signal), None, floors, exact=True)
    assert found.cut.tolist() == [True, False]
    assert set(found.errors[1]) == {limit}
    with pytest.raises(topo.TooLarge):
        whole.batch(np.zeros((1, 40)), as_model(signal), None)
