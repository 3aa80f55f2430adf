"""Budgets, plans and the cache."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest

import dynamics
import topo
from dynamics import Budget, ConeCache, as_signal
from dynamics.engines import cone
from dynamics.engines.cone import contraction, joins
from dynamics.model import as_model

BINARY = as_signal("binary:2/3")
AMPLE = Budget()


def errors(graph, rounds, budget=AMPLE, signal=BINARY, ties="own", **options):
    return cone.errors(graph, np.arange(graph.n), as_model(signal, ties), rounds, budget, **options)


def lattice(radius):
    graph = topo.infinite.lattice(2)
    return topo.ball(graph, graph.root, radius)


@pytest.mark.parametrize("budget", [Budget(1), Budget(3e5), Budget(3e6), Budget(memory=2e5)])
def test_a_small_budget_leaves_gaps_and_no_wrong_value(budget):
    graph = topo.families.small_world(24, 4, 0.2)
    full, part = errors(graph, 4)[2:], errors(graph, 4, budget)[2:]
    known = ~np.isnan(part)
    assert not known.all()
    assert (known[0] >= known[1]).all()
    np.testing.assert_allclose(part[known], full[known], rtol=1e-12)


def test_exact_names_the_last_round_that_fits():
    ball = lattice(5)
    arguments = ball, [ball.root_index], as_model(BINARY), 6, Budget(2e7)
    assert np.isfinite(cone.errors(*arguments)[:, ball.root_index]).tolist() == [0, 0, 1, 1, 0, 0]
    with pytest.raises(topo.TooLarge, match="up to round 4"):
        cone.errors(*arguments, exact=True)


def test_exact_never_leaves_a_gap():
    with pytest.raises(topo.TooLarge, match="round 2"):
        errors(topo.families.path(9), 3, Budget(1), exact=True)


def test_the_last_hard_cone_may_pass_its_share_to_complete_the_answer():
    tails, heads = topo.families.wheel(15).edge_numbers()
    leaves = np.arange(15, 15 + 4 * 14)  # four for each agent of the rim
    graph = topo.Graph.from_edges(300, [*tails, *leaves], [*heads, *1 + leaves % 14], mutual=True)
    options = {"rounds": 3, "method": "cone", "estimate": False}
    budget = Budget(5 * dynamics.solve(graph, BINARY, **options).curves.work)
    assert np.isfinite(errors(graph, 3, budget)[2]).all()
    assert not np.isfinite(errors(graph, 4, budget)[2]).all()


def test_a_poor_guess_from_the_first_slices_does_not_give_a_cone_up(monkeypatch):
    def run(self, live, joins, fixed, share):
        whole(self, live, joins, fixed, share * (1e-6 if fixed else 1))

    whole, ball = contraction._Elimination.run, lattice(4)
    arguments = ball, [ball.root_index], as_model(BINARY), 5, Budget(1e10, 1e18)
    expected = cone.errors(*arguments)
    monkeypatch.setattr(contraction._Elimination, "run", run)
    np.testing.assert_allclose(cone.errors(*arguments), expected, rtol=1e-12)


def test_hopeless_cones_are_refused_and_their_neighbours_served():
    clique = topo.families.complete(40)
    tails, heads = clique.edge_numbers()
    graph = topo.Graph.from_edges(41, [*tails, 0], [*heads, 40], mutual=True)
    assert np.flatnonzero(np.isfinite(errors(graph, 50)).any(axis=0)).tolist() == [40]
    with pytest.raises(topo.TooLarge):
        errors(graph, 3, exact=True)


def test_memory_stays_within_the_budget():
    ball = lattice(3)
    arguments = ball, [ball.root_index], as_model("gaussian:2"), 4
    expected = cone.errors(*arguments, AMPLE)
    tracemalloc.start()
    logs = cone.errors(*arguments, Budget(memory=2e7), exact=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    np.testing.assert_allclose(logs, expected, rtol=1e-12)


def test_the_number_of_cores_changes_nothing(monkeypatch):
    square, results = topo.infinite.lattice(2), []
    monkeypatch.setattr(joins, "_PAIRS_IN_TASK", 500)
    monkeypatch.setattr(joins, "_CHUNK", 500)
    for threads in "1", "3":
        monkeypatch.setenv("TOPO_THREADS", threads)
        solution = dynamics.solve(square, "finite:5,3,2:2,3,5", rounds=4, method="cone")
        results.append((solution.error(square.root).log, solution.curves.work))
    assert results[0] == results[1]
    assert results[0][1] > 1e5


@pytest.mark.parametrize(("name", "rounds"), [("ladder", 9), ("honeycomb", 6), ("line", 20)])
def test_the_forecast_is_within_a_factor_of_three(name, rounds):
    arguments, options = (
        (getattr(topo.infinite, name)(), BINARY),
        {"rounds": rounds, "method": "cone"},
    )
    work = dynamics.solve(*arguments, **options).curves.work
    assert work / 3 < dynamics.plan(*arguments, **options).work < 3 * work


def test_trials_show_how_few_histories_a_close_knit_group_has():
    arguments, options = (topo.families.royal_family(60), BINARY), {"rounds": 5, "method": "cone"}
    work = dynamics.solve(*arguments, **options).curves.work
    assert work / 3 < dynamics.plan(*arguments, **options).work < 3 * work


def test_a_quick_plan_stops_at_the_first_cone_that_does_not_fit():
    tails, heads = topo.families.complete(40).edge_numbers()
    graph = topo.Graph.from_edges(60, tails, heads, mutual=True)
    arguments = graph, np.arange(60), as_model(BINARY), 5, AMPLE
    assert [row.agents for row in cone.plan(*arguments).by_round] == [20, 20, 20]
    assert [row.agents for row in cone.plan(*arguments, quick=True).by_round] == [0]
    assert cone.plan(graph, np.arange(40, 60), *arguments[2:], quick=True).complete


def test_a_cache_solves_isomorphic_cones_once():
    cache, graph = ConeCache(), topo.families.grid(3, 7)
    first = errors(graph, 4, cache=cache)
    solved, order = len(cache), np.random.default_rng(0).permutation(graph.n)
    shuffled = topo.Graph.from_edges(graph.n, order[graph.tails], order[graph.indices])
    np.testing.assert_array_equal(errors(shuffled, 4, cache=cache)[:, order], first)
    assert len(cache) == solved < graph.n
    assert len(pickle.loads(pickle.dumps(cache))) == 0


def test_a_cache_keeps_graphs_signals_and_tie_rules_apart():
    cache = ConeCache()
    for seed in range(6):
        graph = (
            topo.families.random_tree(12, rng=seed)
            if seed % 2
            else topo.families.random_digraph(9, 0.2, rng=seed)
        )
        for signal, ties in (BINARY, "own"), (BINARY, "zero"), ("binary:3/5", "own"):
            shared = errors(graph, 5, signal=signal, ties=ties, cache=cache)
            np.testing.assert_allclose(
                shared, errors(graph, 5, signal=signal, ties=ties), rtol=1e-12
            )


def test_a_plan_counts_cones_and_stops_where_nothing_fits():
    path = cone.plan(topo.families.path(50), np.arange(50), as_model(BINARY), 4, AMPLE)
    assert path.to_frame()[["round", "agents", "cones"]].values.tolist() == [[3, 50, 3], [4, 50, 4]]
    assert path.complete
    assert 0 < path.work < 1e7
    assert 0 < path.memory < 1e7
    ball = lattice(8)
    square = cone.plan(ball, [ball.root_index], as_model(BINARY), 9, AMPLE)
    assert [row.agents for row in square.by_round] == [1, 1, 1, 0]
    assert square.work == math.inf
    assert "agents that fit" in str(square)
