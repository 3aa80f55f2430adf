"""Non-atomic signals against many digits: every label is true, whatever rounding does."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dynamics
import topo
from dynamics.engines import whole
from dynamics.engines.whole.nonatomic import NonAtomicGame
from dynamics.engines.whole.nonatomic import game as nonatomic_game
from dynamics.query.budget import Budget
from dynamics.query.query import as_query
from dynamics.results.probability import BOUNDED, EXACT
from tests.dynamics.continuous_oracle import ContinuousLiteral
from tests.strategies import graphs, tie_rules
from topo import families

OBSERVES = [[5], [0, 3, 4], [0, 1, 3, 4, 5], [0, 1, 2], [1, 3], [0, 1, 3]]
STRONG = topo.Graph.from_edges(
    6, *zip(*[(u, v) for u, seen in enumerate(OBSERVES) for v in seen], strict=True)
)
# Agent 5's error in round 4, from arithmetic with 300 digits.
STRONG_ERRORS = {0.1: 1.60938584427e-92, 0.103: 1.63745194837e-87, 0.093: 3.99647202814e-106}
MIXES = [
    ["gaussian:0.15"],
    ["gaussian:2"],
    ["linear:0.00001"],
    ["linear:1", "linear:0.5"],
    ["gaussian:0.2", "gaussian:3"],
    ["gaussian:1", None],
    ["linear:0.5", "binary:2/3", "finite:5,3,2:2,3,5", None],
]


def in_floats(graph, model, rounds, state=None):
    game = NonAtomicGame(graph, model, Budget(), state=state)
    list(game.play(rounds))
    return game.rows()


def true_logs(truth, state=None):
    events = truth.all_correct, truth.all_wrong, truth.disagreement
    return np.array(
        [
            [float(truth.mp.log(truth.error(u, t, state))) for u in range(len(truth.observes))]
            + [float(truth.mp.log(event(t, state))) for event in events]
            for t in range(1, len(truth.worlds) + 1)
        ]
    )


def assert_true(rows, logs):
    margin = np.where(rows.kind == EXACT, 1e-10, 0)
    assert ((rows.log_low - margin <= logs) & (logs <= rows.log_high + margin)).all()


def test_strong_signals_are_exact():
    error = dynamics.solve(STRONG, "gaussian:0.093", rounds=4, method="whole").error(5)
    assert error.kind == "exact"
    assert error.value == pytest.approx(STRONG_ERRORS[0.093], rel=1e-11, abs=0)


@pytest.mark.parametrize("sigma", STRONG_ERRORS)
def test_floats_alone_bound_what_a_sliver_can_do(sigma):
    rows = in_floats(STRONG, as_query(STRONG, dynamics.Gaussian(sigma)).model, 4)
    error = rows.at(3, 5)
    assert error.kind == "bounded" and error.low < STRONG_ERRORS[sigma] < error.high
    assert error.high < 1.01 * error.low and (rows.kind[:3, :6] == EXACT).all()


@settings(max_examples=25)
@given(graphs(max_n=3), st.sampled_from(MIXES), tie_rules, st.data())
def test_every_label_is_true(graph, mix, ties, data):
    signals = {u: data.draw(st.sampled_from(mix)) if u else mix[0] for u in graph}
    prior, state = data.draw(
        st.sampled_from([("1/2", None), ("3/10", None), ("1/2", 0), ("3/5", 1)])
    )
    model = as_query(graph, signals, ties=ties, prior=prior).model
    logs = true_logs(ContinuousLiteral(graph, signals, 4, ties, prior, digits=100), state)
    rows = in_floats(graph, model, 4, state)
    assert_true(rows[np.minimum(np.arange(4), len(rows) - 1)], logs)
    curves = whole.run(graph, model, 4, Budget(), state)
    assert (curves.errors.kind == EXACT).all()
    assert_true(curves.errors, logs[: len(rows), : graph.n])
    assert_true(curves.events, logs[: len(rows), graph.n :])


@pytest.mark.parametrize("ties", ["own", "previous", "zero", "one"])
def test_an_uninformed_agent_between_two_gaussian_ones_ties_exactly(ties):
    graph, signals = families.path(3), {0: "gaussian:1", 1: None, 2: "gaussian:1"}
    rows = in_floats(graph, as_query(graph, signals, ties=ties).model, 5, 1)
    assert len(rows) == 5 and (rows.kind == EXACT).all()
    assert_true(rows, true_logs(ContinuousLiteral(graph, signals, 5, ties), 1))


def test_a_tie_that_cannot_be_told_from_a_near_tie_ends_the_exact_rounds():
    signals = {0: "gaussian:1", 1: None, 2: "gaussian:1.0000000000000002"}
    solution = dynamics.solve(families.path(3), signals, rounds=4, method="whole", estimate=False)
    truth = ContinuousLiteral(families.path(3), signals, 4)
    assert solution.error(0).kind == "bounded"
    assert solution.error(0).low <= truth.error(0) <= solution.error(0).high
    assert "could not be told" in " ".join(solution.notes)


@pytest.mark.parametrize("spec", ["gaussian:2", "gaussian:0.5", "linear:0.5"])
def test_ordinary_signals_stay_exact_in_floats(spec):
    for graph, rounds in (families.path(3), 14), (families.cycle(6), 5):
        rows = in_floats(graph, as_query(graph, spec).model, rounds)
        assert (rows.kind[:, :-1] == EXACT).all() and (rows.kind[:6] == EXACT).all()


def test_rounds_beyond_the_reach_of_floats_are_not_copies_of_the_last():
    graph = families.path(3)
    curves = whole.run(graph, as_query(graph, "linear:0.5").model, 500, Budget(1e7))
    assert 40 < len(curves.errors) < 500 and not curves.settled
    assert (curves.errors.kind[:40] == EXACT).all() and curves.events.kind[-1, 2] == BOUNDED


def test_any_number_of_cores_gives_the_same_floats(monkeypatch):
    monkeypatch.setattr(nonatomic_game, "_PARALLEL_BOXES", 1)
    graph, found = families.cycle(5), []
    for threads in "13":
        monkeypatch.setenv("TOPO_THREADS", threads)
        curves = whole.run(graph, as_query(graph, "gaussian:2").model, 4, Budget())
        found.append((curves.work, curves.errors.log.tolist(), curves.events.log.tolist()))
    assert found[0] == found[1]


def test_mixed_replays_act_on_their_beliefs():
    graph, rng = families.cycle(4), np.random.default_rng(0)
    signals = {0: "gaussian:1", 1: None, 2: "linear:0.8", 3: "finite:5,3,2:2,3,5"}
    model = as_query(graph, signals, prior="2/5").model
    drawn = [model.signals[kind].sample(1, 5000, rng) for kind in model.assignment]
    actions, y, _ = whole.replay(graph, model, np.transpose(drawn), 4, Budget())
    assert np.array_equal(actions, model.first_log_odds(np.transpose(drawn))[:, None] + y > 0)
    errors = np.exp(whole.run(graph, model, 4, Budget(), 1).errors.log)
    assert 1 - actions.mean(axis=0) == pytest.approx(errors, abs=0.025)


def test_scipys_newer_distributions_are_signals():
    signal = dynamics.Continuous(stats.Normal(mu=-1, sigma=2), stats.Normal(mu=1, sigma=2))
    graph = families.path(3)
    found, closed = (in_floats(graph, as_query(graph, s).model, 6) for s in (signal, "gaussian:2"))
    assert (found.kind[:, :3] == EXACT).all()
    assert_true(found, closed.log)
    draws = signal.sample(1, (50, 40), np.random.default_rng(0))
    assert draws.shape == (50, 40) and abs(draws.mean() - 1) < 0.2
    assert signal.log_ratio([3]) == pytest.approx([1.5]) and "Normal(mu=-1" in str(signal)
    for bad in stats.Normal, stats.Normal(mu=[0, 1], sigma=1), stats.Normal(mu=0, sigma=-1):
        with pytest.raises(ValueError, match="mu0"):
            dynamics.Continuous(bad, stats.Normal())


@pytest.mark.parametrize(
    "signal",
    [
        dynamics.Gaussian(0.3),
        dynamics.Linear(0.9),
        dynamics.Continuous(stats.expon(), stats.expon(scale=3)),
    ],
    ids=["gaussian", "linear", "exponential"],
)
def test_the_density_of_z_is_that_of_its_masses(signal):
    z = np.linspace(-1, 2.5, 8)
    masses = signal.log_mass(z - 1e-4, z + 1e-4)[0] - math.log(2e-4)
    assert signal.log_density(z) == pytest.approx(masses, abs=0.01)
