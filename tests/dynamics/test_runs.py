import json
import math

import networkx
import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot

import dynamics
import topo
from dynamics.cli import main
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

families = topo.families


def with_bystanders(graph):
    """Isolated agents change nothing, but leave the graph to the light cones."""
    return topo.Graph.from_edges(graph.n + 70, graph.tails, graph.indices)


@settings(max_examples=25)
@given(graphs(max_n=4), finite_signals(), tie_rules, st.integers(0, 99))
def test_a_run_is_the_definition(graph, signal, ties, seed):
    literal = Literal(graph, signal, ties)
    run = dynamics.play(graph, signal, ties=ties, rng=seed)
    profile = tuple(run.signals.tolist())
    assert run.settled
    for t, (actions, beliefs) in enumerate(zip(literal.actions, literal.beliefs, strict=True), 1):
        assert [run.action(u, t) for u in graph] == actions[profile]
        found = [run.belief(u, t) for u in graph]
        assert found == pytest.approx(beliefs[profile], rel=1e-12)
        assert [x == 0.5 for x in found] == [x == 0.5 for x in beliefs[profile]]


@settings(max_examples=20)
@given(graphs(max_n=5), finite_signals() | st.just("gaussian:2"), tie_rules, st.integers(0, 99))
def test_both_engines_play_alike(graph, signal, ties, seed):
    large = dynamics.play(with_bystanders(graph), signal, rounds=4, ties=ties, rng=seed)
    small = dynamics.play(graph, signal, large.signals[: graph.n], rounds=4, ties=ties)
    assert (large.method, small.method) == ("light cones", "whole graph")
    assert (large.actions[:, : graph.n] == small.actions).all()
    assert large.Z[:, : graph.n] == pytest.approx(small.Z, abs=1e-9)


@pytest.mark.parametrize(
    ("graph", "signal", "rounds", "count"),
    [
        (families.path(7), "binary:2/3", None, 8000),
        (families.royal_family(6, royals=2), "finite:5,3,2:2,3,5", None, 8000),
        (families.cycle(4), "gaussian:2", 5, 8000),
        (families.star(4), "linear:0.5", 4, 8000),
        (families.cycle(300), "gaussian:2", 4, 25),
    ],
)
def test_runs_are_right_as_often_as_solve_says_and_calibrated(graph, signal, rounds, count):
    runs = dynamics.play_many(graph, signal, count, rounds=rounds, rng=1)
    solution = dynamics.solve(graph, signal, rounds=rounds, exact=True)
    states = np.array([run.state for run in runs])[:, None]

    def assert_mean_is_zero(by_run_and_agent):
        by_run = by_run_and_agent.mean(axis=1)
        assert abs(by_run.mean()) <= 4 * by_run.std() / math.sqrt(count) + 1e-3

    for t in range(1, runs[0].rounds + 1):
        wrong = np.array([run.actions[t - 1] for run in runs]) != states
        beliefs = np.array([run.beliefs[t - 1] for run in runs])
        assert_mean_is_zero(wrong - solution.mean_error(t).value)
        assert_mean_is_zero(np.minimum(beliefs, 1 - beliefs) - solution.mean_error(t).value)
        for fifth in range(5):
            assert_mean_is_zero((states - beliefs) * (np.floor(5 * beliefs) == fifth))


def test_signals_by_label_and_the_frame():
    graph = networkx.path_graph("bac")
    given_signals = {"a": 0, "c": 1, "b": 1}
    for signals in (given_signals, pandas.Series(given_signals), [True, False, True]):
        run = dynamics.play(graph, "binary:2/3", signals, rounds=6)
        assert run.state is None and run.signals.tolist() == [1, 0, 1]
    frame = run.to_frame()
    assert len(frame) == 18 and frame.attrs["signal"] == "binary:2/3"
    row = frame.iloc[4]
    assert (row.agent, row["round"], row.W, row.action) == ("a", 2, 0, 1)
    assert (row.Z1, row.Y) == run.split("a", 2) == pytest.approx((-math.log(2), math.log(4)))
    assert (row.Z, row.belief) == pytest.approx((math.log(2), 2 / 3))


def test_a_hubs_log_odds_outlast_its_belief():
    run = dynamics.play(families.star(2001), "binary:2/3", [0] * 2001, rounds=2)
    assert run.belief(0) == 0
    assert run.Z[1, 0] == pytest.approx(-2001 * math.log(2))


def test_the_state_and_the_seed():
    first, again, other = (
        dynamics.play(families.path(200), "binary:9/10", rounds=1, state=0, rng=k)
        for k in (1, 1, 2)
    )
    assert first.state == 0 and first.signals.mean() < 0.25
    assert first.signals.tolist() == again.signals.tolist() != other.signals.tolist()


def test_a_run_that_stops_early_says_so():
    with pytest.warns(UserWarning, match="round 30 does not fit"):
        run = dynamics.play(families.grid(9, 9), "binary:2/3", rounds=30, budget=1e-4)
    assert 2 <= run.rounds < 30 and not run.settled
    with pytest.raises(ValueError, match="was not played"):
        run.action(run.agents[0], 30)
    endless = dynamics.play(families.path(3), "gaussian:2")
    assert endless.settled or "endless rounds" in endless.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signals": [0, 1]}, "each of the 3 agents"),
        ({"signals": [0, 1, 2]}, "must be one of"),
        ({"signals": [0, 1, 0.5]}, "must be one of"),
        ({"signals": ["a", "b", "c"]}, "ints or floats"),
        ({"signals": {0: 1, 1: 0}}, "no private signal is given for 2"),
        ({"signals": {0: 1, 1: 0, 7: 1}}, "unknown vertex 7"),
        ({"state": 2}, "state must be 0 or 1"),
        ({"rounds": 0}, "rounds must be"),
        ({"rounds": 10**9}, "rounds fit"),
        ({"ties": "coin"}, "unknown tie rule"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        dynamics.play(families.path(3), "binary:2/3", **options)


def test_an_infinite_graph_is_refused():
    with pytest.raises(ValueError, match="needs a finite graph"):
        dynamics.play(topo.infinite.line(), "binary:2/3", rounds=3)


def test_a_majority_run_is_shaded_by_its_actions():
    run = dynamics.play(families.cycle(5), "binary:2/3", rounds=3, rule="majority")
    shades = np.array([panel.collections[-1].get_array() for panel in run.plot().child_axes])
    assert np.array_equal(shades > 0.5, run.actions)
    pyplot.close("all")


def test_plots():
    run = dynamics.play(families.cycle(5), "binary:2/3", rounds=3)
    panels = run.plot().child_axes[:-1]
    shades = [panel.collections[-1].get_array() for panel in panels]
    assert np.array(shades) == pytest.approx(run.beliefs)
    large = dynamics.play(families.cycle(1200), "binary:2/3", rounds=2)
    assert large.plot().lines[0].get_ydata() == pytest.approx(large.actions.mean(axis=1))
    pyplot.close("all")


def test_the_command():
    def invoke(*options):
        return CliRunner().invoke(main, ["play", "path:3", "--signal", "binary:2/3", *options])

    assert "1 0.667" in invoke("--signals", "1,0,1").stdout
    assert "+1.3863" in invoke("--signals", "1,0,1", "--agent", "1").stdout
    data = json.loads(invoke("--state", "1", "--rounds", "2", "--json").stdout)
    assert (data["state"], len(data["agents"])) == (1, 6)
    lines = invoke(
        "--signals", "1,0,1", "--rounds", "2", "--agent", "1", "--csv"
    ).stdout.splitlines()
    assert [line[:7] for line in lines[1:]] == ["1,1,0,0", "1,2,0,1"]
    refused = invoke("--signals", "1,x,1")
    assert refused.exit_code == 2 and "numbers separated by commas" in refused.stderr


@pytest.mark.parametrize(("signal", "tie"), [("gaussian:2", 0.0), ("linear:0.5", 0.5)])
@pytest.mark.parametrize(("ties", "action"), [("own", 0), ("zero", 0), ("one", 1)])
def test_a_given_signal_that_says_nothing_follows_the_tie_rule(signal, tie, ties, action):
    run = dynamics.play(topo.families.path(2), signal, [tie, tie], rounds=1, ties=ties)
    assert (run.action(0, 1), run.belief(0, 1)) == (action, 0.5)


@pytest.mark.parametrize("asked", ["grid:7x7", "path:3", "path:3 --agent 1"])
def test_the_shell_leaves_blank_the_beliefs_of_those_who_follow_a_majority(asked):
    line = f"play {asked} --signal binary:2/3 --rule majority --rounds 2"
    shown = CliRunner().invoke(main, line.split())
    assert shown.exit_code == 0 and "nan" not in shown.output


def test_an_unknown_option_and_an_endless_signal_are_named():
    with pytest.raises(TypeError, match="a run takes no argument 'round'"):
        dynamics.play_many(topo.families.path(3), "binary:2/3", 2, round=3)
    with pytest.raises(ValueError, match="must be finite, not inf"):
        dynamics.play(topo.families.path(2), "gaussian:1", [0, float("inf")])
