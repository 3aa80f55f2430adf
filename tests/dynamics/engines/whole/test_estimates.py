import math
from statistics import NormalDist

import networkx as nx
import numpy as np
import pytest

import dynamics
import topo
from dynamics.engines import whole
from dynamics.model import as_model
from dynamics.query.budget import Budget
from dynamics.results.probability import ESTIMATED


def estimate(graph, signal, rounds=None, tolerance=None, seed=0, work=2e9):
    graph, signal = topo.as_graph(graph), dynamics.as_signal(signal)
    rng = np.random.default_rng(seed)
    return whole.estimate(graph, as_model(signal), rounds, Budget(work), tolerance, rng)


@pytest.mark.parametrize(
    ("signal", "pooled"),
    [("gaussian:2", NormalDist().cdf(-math.sqrt(2) / 2)), ("linear:0.5", 1 / 3)],
)
def test_two_agents_reach_the_pooled_optimum(signal, pooled):
    curves = estimate(nx.path_graph(2), signal)
    error = curves.limit_errors.at(0)
    assert error.kind == "estimated" and error.low <= pooled <= error.high < error.low + 1e-3
    assert [curves.limit_events.at(k).value for k in range(3)] == pytest.approx(
        [1 - pooled, pooled, 0], abs=1e-3
    )


@pytest.mark.parametrize(
    ("graph6", "limit"), [(b"Bw", 0.20792), (b"Bg", 0.19706), (b"CV", 0.16657), (b"DF{", 0.14844)]
)
def test_reference_limits_lie_in_narrow_bars(graph6, limit):
    error = estimate(nx.from_graph6_bytes(graph6), "gaussian:2").limit_errors.at(0)
    assert error.low - 1e-4 <= limit <= error.high + 1e-4
    assert error.high - error.low < 1e-3


@pytest.mark.parametrize("signal", ["gaussian:2", "gaussian:0.3", "linear:0.5"])
def test_estimated_rounds_cover_the_exact_ones(signal):
    graph = topo.as_graph(nx.path_graph(4))
    exact = whole.run(graph, as_model(signal), 9, Budget()).errors.log
    errors = estimate(graph, signal, 9, 1e-2, work=2e8).errors
    assert errors.kind[-1, 0] == ESTIMATED
    assert (errors.log_low <= exact + 1e-12).all() and (exact <= errors.log_high + 1e-12).all()


def test_each_agent_has_its_own_limit_where_not_all_are_connected():
    curves = estimate(nx.disjoint_union(nx.path_graph(2), nx.complete_graph(3)), "gaussian:2")
    for agent, limit in ((0, 0.23975006), (4, 0.207918)):
        assert curves.limit_errors.at(agent).low <= limit <= curves.limit_errors.at(agent).high
    assert curves.limit_events is None


def test_the_seed_decides_the_estimate():
    graph = nx.path_graph(4)
    first, again, other = (
        estimate(graph, "linear:1", tolerance=0.1, seed=k, work=2e8).limit_errors.at(0)
        for k in (1, 1, 2)
    )
    assert first == again != other


def test_a_short_budget_widens_the_bar_and_then_withholds_it():
    assert (
        "not the 1e-09" in estimate(nx.path_graph(4), "gaussian:2", None, 1e-9, work=3e7).notes[0]
    )
    assert estimate(nx.path_graph(4), "gaussian:2", work=1e6) is None
    assert estimate(nx.path_graph(21), "gaussian:2") is None
    assert estimate(nx.path_graph(4), "gaussian:0.05") is None
