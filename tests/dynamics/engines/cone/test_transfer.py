"""Round 3 by transfer matrices, judged by the definition and by joins."""

import math
from contextlib import contextmanager
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dynamics
import topo
from dynamics import Budget
from dynamics.engines import cone
from dynamics.engines.cone import transfer
from dynamics.engines.cone.transfer import planning, walk
from dynamics.model import as_model
from dynamics.numerics.rationals import log_fraction
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, tie_rules

FINITE = ["binary:2/3", "binary:2/3", "binary:4/5", "finite:7,3:4,6", "finite:5,3,2:2,3,5", None]
priors = st.sampled_from(["1/2", "1/2", "1/3", "4/5"])


def mixes(graph, specs):
    some = st.lists(st.sampled_from(specs), min_size=1, max_size=3)
    return some.flatmap(lambda s: st.fixed_dictionaries(dict.fromkeys(graph, st.sampled_from(s))))


@contextmanager
def transfers(least_ports):
    """Use transfer matrices from so many ports on, in small tiles and pieces. Yield their calls."""
    with (
        patch.object(planning, "_MANY_PORTS", least_ports),
        patch.multiple(walk, _TILE=4, _PIECE_WORK=100, _PIECE_PATHS=2),
        patch.object(transfer, "log_error", wraps=transfer.log_error) as calls,
    ):
        yield calls


def third_errors(graph, model, agents):
    return cone.errors(graph, agents, model, 3, Budget(), exact=True)[2, agents]


def neighbourhood(seed, ports, leaves, pendants):
    """Agent 0 observes ports that see each other and share leaves, and some lone neighbours."""
    rng = np.random.default_rng(seed)
    edges = [(0, port) for port in range(1, 1 + ports + pendants)]
    edges += [(a, b) for b in range(1, 1 + ports) for a in range(1, b) if rng.random() < 0.25]
    new = iter(range(1 + ports + pendants, 1000))
    for leaf, _ in zip(new, range(leaves), strict=False):
        edges += [(1 + port, leaf) for port in rng.choice(ports, rng.integers(1, 4), False)]
    edges += [(1 + ports + k, next(new)) for k in range(pendants) for _ in range(k + 2)]
    return topo.Graph.from_edges(next(new), *np.transpose(edges), mutual=True)


@settings(max_examples=30)
@given(graphs(min_n=3, max_n=6), tie_rules, priors, st.data())
def test_transfers_follow_the_definition(graph, ties, prior, data):
    signals = data.draw(mixes(graph, FINITE))
    literal = WiderLiteral(graph, signals, 3, ties, prior)
    expected = [log_fraction(Fraction(literal.error(u, 3))) for u in range(graph.n)]
    with transfers(1):
        model = as_model(signals, ties, prior=prior, labels=graph)
        found = third_errors(graph, model, np.arange(graph.n))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(0, 4), tie_rules, priors, st.data())
def test_transfers_agree_with_joins(seed, pendants, ties, prior, data):
    graph = neighbourhood(seed, 6, 12, pendants)
    specs = data.draw(st.sampled_from([FINITE, ["gaussian:2", "linear:0.5"]]))
    signals = data.draw(mixes(graph, specs))
    if specs is not FINITE:  # a root that nobody observes has no say in ties
        tails, heads = graph.tails, graph.indices
        graph = topo.Graph.from_edges(graph.n, tails[heads > 0], heads[heads > 0])
        signals[0] = "finite:5,3,2:2,3,5"
    model = as_model(signals, ties, prior=prior, labels=graph)
    with transfers(99):
        expected = third_errors(graph, model, [0])
    with transfers(1) as calls:
        np.testing.assert_allclose(third_errors(graph, model, [0]), expected, rtol=0, atol=1e-11)
    assert calls.called


def test_errors_too_small_for_plain_floats_go_to_joins():
    graph = neighbourhood(0, 4, 8, 0)
    model = as_model(dynamics.Finite([10**100, 1], [1, 10**100]))
    with transfers(99):
        [expected] = third_errors(graph, model, [0])
    with transfers(1) as calls:
        assert third_errors(graph, model, [0])[0] == expected < math.log(1e-308)
    assert calls.called


def test_a_clique_is_one_count():
    # In a clique everybody knows every bit by round 2.
    [log] = third_errors(topo.families.complete(25), as_model("binary:2/3"), [0])
    assert log == pytest.approx(stats.binom.logcdf(12, 25, 2 / 3), abs=1e-10)


def test_the_number_of_cores_changes_nothing(monkeypatch):
    graph, found = neighbourhood(1, 9, 20, 3), []
    for threads in "1", "3":
        monkeypatch.setenv("TOPO_THREADS", threads)
        with transfers(7) as calls:
            found.append(third_errors(graph, as_model("binary:2/3"), [0])[0])
        assert calls.called
    assert found[0] == found[1]
