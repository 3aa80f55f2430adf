"""Estimates on trees, against exact and proved answers."""

import networkx as nx
import pytest

import dynamics
from tests.dynamics.engines.sampled.test_sampled_answers import assert_close
from topo import families, infinite

SMALL = {"method": "sampled", "budget": 0.02}
METHOD = "sampled signals on a tree"
MIXED = dict(enumerate(["gaussian:1", "linear:1", "gaussian:3"] * 2))
FOREST = nx.disjoint_union_all([nx.path_graph(4), nx.empty_graph(1), nx.star_graph(3)])


@pytest.mark.parametrize(
    ("graph", "signal", "options"),
    [
        (families.path(5), "gaussian:2", {}),
        (families.path(5), "gaussian:50", {}),
        (FOREST, "linear:0.5", {}),
        (families.path(6), MIXED, {"prior": "1/5"}),
        (families.star(4), "gaussian:2", {"prior": "2/3", "state": 0}),
    ],
)
def test_bars_hold_the_exact_errors_and_events(graph, signal, options):
    exact = dynamics.solve(graph, signal, rounds=5, exact=True, method="whole", **options)
    found = dynamics.solve(graph, signal, rounds=5, **SMALL, **options)
    assert METHOD in found.method
    for t in (4, 5):
        assert_close(found.mean_error(t), exact.mean_error(t), 0.01)
        assert_close(found.error(1, t), exact.error(1, t), 0.01)
        for name, chance in exact.events(t).items():
            assert_close(found.events(t)[name], chance, 0.02)


@pytest.mark.parametrize("graph", [infinite.line(), families.cycle(23)])
def test_the_line_in_round_12(graph):
    found = dynamics.solve(graph, "gaussian:2", rounds=12, **SMALL)
    assert METHOD in found.method
    assert_close(found.mean_error(), dynamics.Probability.exact(0.061405), 0.004)


def test_the_limit_lies_in_its_proved_interval():
    found = dynamics.solve(families.path(3), "gaussian:2", **SMALL).error()
    assert found.kind == "estimated"
    assert_close(found, dynamics.Probability.exact(0.1970635), 0.005)


def test_a_limit_on_a_long_path_is_planned_for_this_engine():
    for n, engine in ((8, "resampling the whole graph"), (30, METHOD)):
        steps = dynamics.plan(families.path(n), "gaussian:2").steps
        assert [step.engine for step in steps if step.gives == "estimated"] == [engine]


def test_the_answer_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    def mean(threads, rng):
        monkeypatch.setenv("TOPO_THREADS", threads)
        options = {"rounds": 8, "rng": rng, **SMALL}
        return dynamics.solve(families.path(14), "gaussian:2", **options).mean_error()

    assert mean("1", 1) == mean("3", 1) != mean("1", 2)


@pytest.mark.parametrize(
    ("graph", "budget", "reason"),
    [
        (families.path(150), 1, "do not fit"),
        (families.path(20), dynamics.Budget(1e10, 1e5), "smallest runs"),
    ],
)
def test_a_limit_out_of_reach_stays_bounded_and_says_why(graph, budget, reason):
    found = dynamics.solve(graph, "gaussian:2", method="sampled", budget=budget)
    assert found.mean_error().kind == "bounded"
    assert any(reason in note for note in found.notes)
