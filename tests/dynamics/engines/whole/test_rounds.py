import json
import math
import tracemalloc
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynamics
import topo
from dynamics.engines import whole
from dynamics.engines.bounds import round_two
from dynamics.model import as_model
from dynamics.query.budget import Budget
from dynamics.results.probability import EXACT
from tests.benchmarks.baselines.limit_numpy import limit_errors
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
BITS = dynamics.Binary("2/3")
HUGE = 10**30
AWKWARD = [
    dynamics.Binary("667/1000"),
    dynamics.Binary(Fraction(2 * HUGE + 1, 3 * HUGE)),
    dynamics.Binary(Fraction(HUGE + 1, 2 * HUGE)),
    dynamics.Binary(Fraction(HUGE - 1, HUGE)),
    dynamics.Finite([2 * HUGE + 1, HUGE - 1], [HUGE, 2 * HUGE]),
    dynamics.Finite([4 * HUGE + 1, 2 * HUGE, HUGE], [HUGE, 2 * HUGE, 4 * HUGE + 1]),
    dynamics.Finite([4 * HUGE + 1, 2 * HUGE, HUGE - 1], [HUGE, 2 * HUGE, 4 * HUGE]),
    dynamics.Finite([HUGE**12, 2, 1], [1, 2, HUGE**12]),
]
signals = finite_signals() | st.sampled_from(["gaussian:2", "linear:0.5"]).map(dynamics.as_signal)


def graph_of(entry):
    edges = [map(int, edge.split("-")) for edge in entry["edges"].split()]
    return topo.Graph.from_edges(
        entry["n"], *zip(*edges, strict=True), mutual=not entry["directed"]
    )


def run(graph, signal, rounds=None, ties="own", **budget):
    graph, signal = topo.as_graph(graph), dynamics.as_signal(signal)
    return whole.run(graph, as_model(signal, ties), rounds, Budget(**budget))


def assert_literal(graph, signal, ties, rounds=None):
    curves, literal = run(graph, signal, rounds, ties), Literal(graph, signal, ties, rounds)
    assert curves.settled or len(curves.errors) == rounds
    for t in range(1, len(literal.actions) + 1):
        row = min(t, len(curves.errors)) - 1
        right, wrong = literal.all_correct(t), literal.all_wrong(t)
        assert list(curves.errors.fraction[row]) == [literal.error(u, t) for u in range(graph.n)]
        assert list(curves.events.fraction[row]) == [right, wrong, 1 - right - wrong]


@given(graphs(max_n=7), finite_signals(2), tie_rules)
def test_two_levels_follow_the_definition(graph, signal, ties):
    assert_literal(graph, signal, ties)


@given(graphs(max_n=4), finite_signals(4), tie_rules, st.sampled_from([None, None, 1, 2, 3]))
def test_boxes_that_split_follow_the_definition(graph, signal, ties, rounds):
    assert_literal(graph, signal, ties, rounds)


@given(graphs(min_n=6, max_n=7), finite_signals())
def test_larger_graphs_agree_with_a_table_of_all_profiles(graph, signal):
    observes = [graph.row(u).tolist() for u in range(graph.n)]
    expected = limit_errors(observes, signal.weights0, signal.weights1)
    assert list(run(graph, signal).errors.fraction[-1]) == expected


@pytest.mark.parametrize("signal", AWKWARD, ids=range(len(AWKWARD)))
def test_ties_and_near_ties_are_exact_at_any_size_of_weight(signal):
    graph = nx.lollipop_graph(3, 4) if len(signal.z) == 2 else nx.path_graph(3)
    for ties in ("own", "zero"):
        assert_literal(topo.as_graph(graph), signal, ties)


def test_twenty_levels_on_six_agents():
    signal = dynamics.Finite(range(20, 0, -1), range(1, 21))
    assert_literal(topo.as_graph(nx.path_graph(2)), signal, "own")
    curves = run(nx.star_graph(5), signal)
    assert curves.settled
    assert len(set(curves.errors.fraction[-1])) == 1


@pytest.mark.parametrize("entry", REFERENCE["finite_signal_limits"], ids=lambda e: e["name"])
def test_reference_limits(entry):
    curves = run(graph_of(entry), dynamics.Finite(entry["mu0"], entry["mu1"]), ties=entry["ties"])
    assert curves.settled
    assert set(curves.errors.fraction[-1]) == {Fraction(entry["limit_error"])}
    events = [Fraction(entry[name]) for name in ("all_correct", "all_wrong")]
    assert list(curves.events.fraction[-1, :2]) == events


@pytest.mark.parametrize("entry", REFERENCE["continuous_signals"], ids=lambda e: e["name"])
def test_reference_rounds_with_continuous_signals(entry):
    expected = entry["error_by_round"]
    curves = run(graph_of(entry), entry["signal"], len(expected))
    assert np.exp(curves.errors.log[:, entry["agent"]]) == pytest.approx(expected, abs=2e-12)
    assert np.exp(curves.events.log).sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert (curves.errors.kind == EXACT).all() and not curves.settled


@pytest.mark.parametrize("sigma", [0.05, 0.01])
def test_tiny_errors_keep_their_relative_precision(sigma):
    from scipy.special import log_ndtr

    signal = dynamics.Gaussian(sigma)
    curves = run(nx.star_graph(3), signal, 3)
    second = round_two(as_model(signal), [3, 1, 1, 1])
    assert curves.errors.log[1] == pytest.approx(second, abs=1e-9, rel=0)
    first = log_ndtr(-1 / sigma)
    assert curves.events.log[0] == pytest.approx([0, 4 * first, first + math.log(4)], abs=1e-9)


def test_rare_disagreement_is_precise_or_says_that_it_is_not():
    t = np.arange(1, 13)
    events = run(nx.path_graph(2), "linear:0.5", 12).events
    assert np.exp(events.log[:, 2]) == pytest.approx((11 + 0.25**t) / 12 / 2**t, rel=1e-10)
    assert (events.kind == EXACT).all()
    weak = run(nx.path_graph(2), "linear:0.000001", 12, work=1e7).events.at(11, 2)
    assert weak.kind == "bounded" and weak.low < 2**-12 < weak.high


def test_a_continuous_game_settles_where_nobody_is_answered():
    curves = run(nx.path_graph(4, nx.DiGraph), "gaussian:1")
    assert curves.settled
    assert (np.diff(curves.errors.log[-1]) > 0).all()


def test_any_scipy_pair_agrees_with_its_closed_form():
    from scipy.stats import norm

    general = run(nx.path_graph(3), dynamics.Continuous(norm(1, 2), norm(-1, 2)), 4)
    closed = run(nx.path_graph(3), "gaussian:2", 4)
    assert general.errors.log == pytest.approx(closed.errors.log, abs=1e-9)


@given(graphs(max_n=5), signals, tie_rules)
def test_errors_fall_from_below_one_half(graph, signal, ties):
    """Claims 3.27 and 3.30, and the step of Claim 3.28."""
    logs = run(graph, signal, 4, ties).errors.log
    assert (logs[0] < -math.log(2)).all()
    assert (logs[1:] <= logs[:-1] + 1e-12).all()
    assert (logs[1:, graph.tails] <= logs[:-1, graph.indices] + 1e-12).all()


@given(graphs(max_n=8, connected=True), finite_signals(), tie_rules)
def test_all_share_one_limit(graph, signal, ties):
    """Claim 3.28."""
    assert len(set(run(graph, signal, ties=ties).errors.fraction[-1])) == 1


@given(graphs(max_n=7), signals, tie_rules, st.integers(1, 3))
def test_an_error_depends_only_on_the_ball(graph, signal, ties, t):
    """Corollary 3.16."""
    ball = nx.ego_graph(graph.to_networkx(), 0, t)
    inside = run(ball, signal, t, ties).errors.log[-1, list(ball).index(0)]
    assert run(graph, signal, t, ties).errors.log[-1, 0] == pytest.approx(inside, abs=1e-11)


@pytest.mark.parametrize("signal", ["binary:2/3", "finite:5,3,2:2,3,5", "gaussian:2"])
def test_a_short_budget_keeps_the_finished_rounds(signal):
    graph = nx.cycle_graph(9)
    full, counts = run(graph, signal, 3).errors.log, set()
    for budget in [{"work": 10.0**k} for k in range(7)] + [{"memory": 10.0**k} for k in range(8)]:
        curves = run(graph, signal, 3, **budget)
        assert not curves.settled
        assert np.array_equal(curves.errors.log, full[: len(curves.errors)])
        counts.add(len(curves.errors))
    assert len(counts) > 2


@pytest.mark.parametrize(
    ("n", "signal"), [(16, "binary:2/3"), (12, "finite:5,3,2:2,3,5"), (7, "gaussian:2")]
)
def test_memory_stays_inside_the_budget(n, signal):
    graph = topo.as_graph(nx.circulant_graph(n, [1, 2]))
    run(graph, signal, 2)
    tracemalloc.start()
    curves = run(graph, signal, 6, memory=1e7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(curves.errors) and peak < 1.05e7


@pytest.mark.parametrize("signal", [BITS, dynamics.Gaussian(2)])
def test_a_huge_graph_is_turned_down_at_once(signal):
    graph = topo.Graph.from_edges(10**5, range(10**5 - 1), range(1, 10**5))
    assert whole.graph_cost(graph, as_model(signal), 3) == (math.inf, math.inf)
    assert len(run(graph, signal, 3).errors) == 0


def test_the_default_budget_holds_24_agents():
    work, memory = whole.graph_cost(topo.as_graph(nx.complete_graph(24)), as_model(BITS), None)
    assert work < Budget().work and memory < Budget().memory
