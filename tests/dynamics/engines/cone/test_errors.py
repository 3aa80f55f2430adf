"""The light-cone engine's errors, judged by the oracle, the other engine and reference figures."""

import json
import math
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dynamics
import topo
from dynamics import Budget, as_signal
from dynamics.engines import cone, whole
from dynamics.engines.cone import contraction, hubs, joins, last_round, strategies, symmetries
from dynamics.model import as_model
from dynamics.numerics.rationals import log_fraction
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
BINARY = as_signal("binary:2/3")
AMPLE = Budget()


def errors(graph, signal, ties, rounds, budget=AMPLE):
    agents = np.arange(graph.n)
    return cone.errors(graph, agents, as_model(signal, ties), rounds, budget, exact=True)[2:]


def assert_literal(graph, signal, ties, rounds):
    literal = Literal(graph, signal, ties, rounds)
    logs = [
        [log_fraction(literal.error(u, t)) for u in range(graph.n)] for t in range(3, rounds + 1)
    ]
    np.testing.assert_allclose(errors(graph, signal, ties, rounds), logs, rtol=0, atol=1e-10)


def assert_whole(graph, signal, ties, rounds, budget=AMPLE):
    logs = whole.run(graph, as_model(signal, ties), rounds, AMPLE).errors.log
    logs = logs[np.minimum(np.arange(2, rounds), len(logs) - 1)]
    np.testing.assert_allclose(
        errors(graph, signal, ties, rounds, budget), logs, rtol=0, atol=1e-10
    )


@settings(max_examples=25)
@given(graphs(max_n=5), finite_signals(), tie_rules)
def test_finite_signals_follow_the_definition(graph, signal, ties):
    assert_literal(graph, signal, ties, 5)


@settings(max_examples=20)
@given(graphs(min_n=7, max_n=10, connected=True), finite_signals(2), tie_rules)
def test_the_engines_agree_on_graphs_with_cycles(graph, signal, ties):
    assert_whole(graph, signal, ties, 4)


@settings(max_examples=15)
@given(graphs(max_n=6), st.sampled_from(["gaussian:2", "gaussian:0.3", "linear:0.5", "linear:1"]))
def test_the_engines_agree_on_continuous_signals(graph, spec):
    assert_whole(graph, as_signal(spec), "own", 4)


def test_a_continuous_signal_without_symmetry():
    signal = dynamics.Continuous(stats.expon(scale=1), stats.expon(scale=2))
    assert_whole(topo.families.cycle(4), signal, "own", 4)


@pytest.mark.parametrize("ties", ["own", "previous", "zero", "one"])
@pytest.mark.parametrize(
    "graph",
    [
        topo.families.balanced_tree(3, 2),
        topo.families.windmill(3, 3),
        topo.families.complete_bipartite(2, 5),
        topo.families.royal_family(9),
    ],
    ids=["tree", "windmill", "bipartite", "royal"],
)
def test_interchangeable_branches(graph, ties):
    assert_whole(graph, BINARY, ties, 5)


@pytest.mark.parametrize("big", [10**17, 2**61 - 1, 10**200], ids=["1e17", "prime", "1e200"])
@pytest.mark.parametrize("ties", ["own", "one"])
def test_near_ties_and_underflow_are_not_ties(big, ties):
    graph = topo.Graph.from_edges(5, [0, 1, 2, 3, 3], [1, 2, 3, 0, 4], mutual=True)
    for mu0, mu1 in [
        ([2 * big + 1, big], [big, 2 * big]),
        ([2 * big, big], [big, 2 * big + 1]),
        ([big, 1], [1, big]),
        ([big, 1], [1, big + 1]),
        ([big + 1, big], [big, big + 1]),
    ]:
        assert_literal(graph, dynamics.Finite(mu0, mu1), ties, 4)


@pytest.mark.parametrize("spec", ["binary:2/3", "finite:7,3:4,6"])
def test_slices_and_pieces_change_nothing(monkeypatch, spec):
    monkeypatch.setattr(contraction, "SLICE_ROWS", 300)
    monkeypatch.setattr(joins, "_PAIRS_IN_TASK", 64)
    monkeypatch.setattr(joins, "_CHUNK", 200)
    monkeypatch.setattr(strategies, "_PIECE", 16)
    monkeypatch.setattr(last_round, "_PIECE_WORK", 500)
    assert_whole(topo.families.grid(3, 4), as_signal(spec), "own", 4)


@pytest.mark.parametrize("spec", ["binary:2/3", "finite:7,3:4,6"])
@pytest.mark.parametrize(
    "graph",
    [
        topo.families.wheel(7),
        topo.families.complete(5),
        topo.families.complete_bipartite(3, 4),
        topo.families.royal_family(8),
        topo.families.grid(3, 3),
    ],
    ids=["wheel", "clique", "bipartite", "royal", "grid"],
)
def test_automorphisms_change_nothing(monkeypatch, graph, spec):
    monkeypatch.setattr(symmetries, "_LEAST_WORK", 0)
    monkeypatch.setattr(symmetries, "_WORK_PER_IMAGE", 0)
    monkeypatch.setattr(contraction, "SLICE_ROWS", 300)
    assert_whole(graph, as_signal(spec), "own", 4)


@settings(max_examples=15)
@given(graphs(min_n=5, max_n=8, connected=True), finite_signals(), tie_rules)
def test_a_hub_split_in_two(graph, signal, ties):
    with patch.multiple(hubs, _LEAST_VIEWS=0, _LEAST_SUMMED=2):
        assert_whole(graph, signal, ties, 5 if graph.m < 10 else 4)


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: f"{row['graph']}-{row['signal']}")
def test_reference_figures_of_infinite_graphs(row):
    name, *numbers = row["graph"].split(":")
    rounds = len(row["errors"])
    ball = topo.ball(
        graph := getattr(topo.infinite, name)(*map(int, numbers)), graph.root, rounds - 1
    )
    signal, root = as_signal(row["signal"]), ball.root_index
    logs = cone.errors(ball, [root], as_model(signal), rounds, AMPLE, exact=True)
    np.testing.assert_allclose(np.exp(logs[2:, root]), row["errors"][2:], rtol=1e-9)


def test_errors_far_below_the_smallest_float():
    # The centre of a star knows every signal by round 2, and its leaves copy it in round 3.
    n, signal = 1201, as_signal("binary:19/20")
    wrong = sum(math.comb(n, k) * 19**k for k in range(n // 2 + 1))
    expected = math.log(wrong) - n * math.log(20)
    assert expected < -900
    logs = errors(topo.families.star(n), signal, "own", 3)
    np.testing.assert_allclose(logs, expected, rtol=0, atol=1e-9)


def test_agents_who_share_hundreds_of_neighbours():
    # Two hubs see the same agents. One of those learns what a hub knew, less its own signal.
    graph = topo.families.complete_bipartite(2, 301)
    leaf = int(graph.degrees.argmin())
    log = cone.errors(graph, [leaf], as_model(BINARY), 3, AMPLE, exact=True)[2, leaf]
    pooled = [stats.binom.logcdf(n // 2, n, 2 / 3) for n in (303, 301)]
    assert pooled[0] - 1e-9 <= log < pooled[1]
