"""Continuous signals, judged by the definition in hundreds of digits."""

import numpy as np
import pytest

import dynamics
import topo
from dynamics import Budget
from dynamics.engines import cone
from dynamics.engines.cone import schedule
from dynamics.model import as_model
from tests.dynamics.continuous_oracle import ContinuousLiteral

OBSERVES = [[5], [0, 3, 4], [0, 1, 3, 4, 5], [0, 1, 2], [1, 3], [0, 1, 3]]
DIGRAPH = topo.Graph.from_edges(
    6, [u for u, row in enumerate(OBSERVES) for _ in row], np.concatenate(OBSERVES)
)


@pytest.mark.parametrize(
    ("sigma", "error"),
    [(0.1, 1.60938584427e-92), (0.103, 1.63745194837e-87), (0.093, 3.99647202814e-106)],
)
def test_strong_signals_keep_their_narrowest_intervals(sigma, error):
    found = dynamics.solve(DIGRAPH, f"gaussian:{sigma}", rounds=4, method="cone", agents=[5]).error(
        5
    )
    assert found.kind == "exact"
    assert found.value == pytest.approx(error, rel=1e-10, abs=0)


def test_floats_alone_give_an_interval_that_holds_the_error(monkeypatch):
    monkeypatch.setattr(schedule, "_PRECISE_AGENTS", 0)
    options = {"rounds": 4, "method": "cone", "agents": [5]}
    found = dynamics.solve(DIGRAPH, "gaussian:0.093", **options).error(5)
    assert found.kind == "bounded"
    assert found.low <= 3.99647202814e-106 <= found.high < 1.00001 * found.low


@pytest.mark.parametrize(
    ("spec", "digits"),
    [("gaussian:0.12", 250), ("gaussian:0.5", 80), ("gaussian:1e5", 60), ("linear:0.999", 60)],
)
@pytest.mark.parametrize("seed", range(2))
def test_random_digraphs_follow_the_definition(spec, digits, seed):
    graph = topo.families.random_digraph(4, 0.5, rng=seed)
    literal = ContinuousLiteral(graph, spec, 4, digits=digits)
    expected = [[float(literal.mp.log(literal.error(u, t))) for u in range(4)] for t in (3, 4)]
    logs = cone.errors(graph, range(4), as_model(spec), 4, Budget(), exact=True)
    np.testing.assert_allclose(logs[2:], expected, rtol=0, atol=1e-10)


def test_an_error_that_floats_cannot_hold_is_only_bounded():
    star, options = topo.families.star(30), {"rounds": 3, "method": "cone", "estimate": False}
    solution = dynamics.solve(star, "gaussian:0.01", **options)
    assert solution.error(1).kind == "bounded"
    assert solution.error(1).log_high - solution.error(1).log_low < 1e-7
    assert any("precisely" in note for note in solution.notes)
    with pytest.raises(topo.TooLarge, match="precisely"):
        dynamics.solve(star, "gaussian:0.01", exact=True, **options)
