"""Estimates from sampled signals, against exact answers, and their place in `solve` and `play`."""

import numpy as np
import pytest

import dynamics
from dynamics import Budget
from topo import families, infinite

SMALL = {"method": "sampled", "budget": 0.008}
LONGER = {"method": "sampled", "budget": 0.05}
MIXED = dict(enumerate(["binary:3/4", None, "finite:5,3,2:2,3,5", None, "binary:3/5"]))


def assert_close(estimate, exact, widest=0.03):
    """A 95% bar may miss, but not by its own width again."""
    half_width = (estimate.high - estimate.low) / 2
    assert abs(estimate.value - exact.value) <= 2 * half_width + 1e-12
    assert half_width <= widest


@pytest.mark.parametrize(
    ("graph", "signal", "options"),
    [
        (families.petersen(), "binary:2/3", {}),
        (families.random_digraph(9, 0.3, rng=1), "finite:7,3:4,6", {"ties": "previous"}),
        (families.scale_free(11, 2, rng=1), "binary:3/5", {"ties": "one"}),
        (families.path(5), "gaussian:2", {}),
        (families.path(6), "binary:2/3", {"ties": "random"}),
        (families.path(3), "binary:7/10", {"tremble": "1/10", "prior": "2/5", "state": 1}),
        (families.path(5), MIXED, {"ties": "random", "prior": "2/5"}),
    ],
)
def test_bars_hold_the_exact_errors_and_events(graph, signal, options):
    exact = dynamics.solve(graph, signal, rounds=4, exact=True, method="whole", **options)
    found = dynamics.solve(graph, signal, rounds=4, **SMALL, **options)
    assert [found.mean_error(t).kind for t in (2, 3)] == ["exact", "estimated"]
    for t in (3, 4):
        assert_close(found.mean_error(t), exact.mean_error(t))
        assert_close(found.error(1, t), exact.error(1, t))
        for name, chance in exact.events(t).items():
            assert_close(found.events(t)[name], chance, 0.04)


def test_noise_does_not_break_the_ties_of_the_line():
    """Coins at these ties would halve the error."""
    found = dynamics.solve(infinite.line(), "binary:2/3", rounds=12, **LONGER).mean_error()
    assert found.kind == "estimated"
    assert found.value == pytest.approx(5 / 21, rel=0.04)


def test_a_limit_is_estimated_once_the_errors_stop_falling():
    graph = families.petersen()
    exact, found = (dynamics.solve(graph, "binary:2/3", **options) for options in ({}, LONGER))
    assert found.mean_error().kind == "estimated"
    assert_close(found.mean_error(), exact.mean_error())
    assert_close(found.all_wrong(), exact.all_wrong())


@pytest.mark.parametrize(
    ("graph", "options", "reason"),
    [
        (families.path(200), {}, "do not fit"),
        (families.path(30), {"tremble": "1/10"}, "learning may never end"),
        (infinite.ladder(), {}, "infinite graph"),
        (families.grid(9, 9), {"rounds": 6, "budget": 1e-6}, "do not fit"),
        (families.grid(9, 9), {"rounds": 6, "budget": Budget(1e9, 1000)}, "smallest runs"),
    ],
)
def test_without_a_bar_the_answer_stays_bounded_and_says_why(graph, options, reason):
    found = dynamics.solve(graph, "binary:2/3", **(SMALL | options))
    assert found.mean_error().kind == "bounded"
    assert any(reason in note for note in found.notes)


def test_errors_too_rare_to_be_sampled_are_not_estimated():
    graph = families.random_regular(200, 6, rng=0)
    found = dynamics.solve(graph, "binary:999/1000", rounds=3, method="sampled", budget=0.03)
    assert found.mean_error().kind == "bounded"


def test_the_answer_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    def mean(threads, rng):
        monkeypatch.setenv("TOPO_THREADS", threads)
        return dynamics.solve(
            families.grid(3, 4), "gaussian:2", rounds=4, rng=rng, **SMALL
        ).mean_error()

    assert mean("1", 1) == mean("3", 1) != mean("1", 2)


def test_by_default_only_wide_bounds_get_an_estimate():
    graph, options = families.random_regular(30, 4, rng=0), {"rounds": 6, "budget": 0.016}
    found = dynamics.solve(graph, "binary:3/5", **options)
    assert [found.mean_error(t).kind for t in (2, 6)] == ["exact", "estimated"]
    mean, proved = found.mean_error(), found.mean_error().proved
    assert proved.kind == "bounded"
    assert proved.low <= mean.low < mean.high <= proved.high
    for refusal in ({"estimate": False}, {"tolerance": 0.5}):
        assert (
            dynamics.solve(graph, "binary:3/5", **options, **refusal).mean_error().kind == "bounded"
        )


def test_a_loose_tolerance_costs_less():
    def work(tolerance):
        options = {"rounds": 4, "method": "sampled", "tolerance": tolerance}
        found = dynamics.solve(families.cycle(12), "gaussian:2", **options)
        assert found.mean_error().high - found.mean_error().low <= tolerance
        return found.curves.work

    assert 3 * work(0.2) < work(0.01) < Budget().work / 30


def test_consensus_is_estimated_beside_exact_errors():
    found = dynamics.solve(families.path(30), "binary:2/3", rounds=8)
    assert (found.mean_error().kind, found.all_correct().kind) == ("exact", "estimated")
    assert sum(chance.value for chance in found.events().values()) == pytest.approx(1, abs=0.01)
    assert found.all_correct().high - found.all_correct().low <= 0.04


def test_sampling_cannot_be_forced_and_turned_off():
    with pytest.raises(ValueError, match="turned off"):
        dynamics.solve(families.path(3), "binary:2/3", method="sampled", estimate=False)


def test_a_run_past_the_cones_is_estimated_and_says_so():
    graph = families.random_regular(30, 4, rng=0)
    run = dynamics.play(graph, "binary:3/5", rounds=7, budget=0.016, rng=1)
    assert (run.estimated, len(run.actions)) == (True, 7)
    exact = dynamics.play(graph, "binary:3/5", run.signals, rounds=3)
    assert not exact.estimated
    assert np.array_equal(run.actions[:2], exact.actions[:2])
    beliefs = np.array([[each.belief(u, 3) for u in graph] for each in (run, exact)])
    assert abs(beliefs[0] - beliefs[1]).mean() < 0.05


def test_a_lazy_graph_without_symmetry_is_played_on_its_own_ball():
    found = dynamics.solve(infinite.ray(), "gaussian:2", rounds=5, **SMALL)
    exact = dynamics.solve(infinite.ray(), "gaussian:2", rounds=5, exact=True)
    assert_close(found.mean_error(), exact.mean_error())
