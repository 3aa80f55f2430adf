import math
from fractions import Fraction

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics.engines.degroot import consensus
from dynamics.engines.degroot import simulation as averaging
from dynamics.engines.majority import simulation as voting
from dynamics.engines.majority import trees
from dynamics.engines.simulation.sampling import simulate
from dynamics.query.query import as_query
from tests.dynamics.engines.rules_of_thumb import literal
from tests.dynamics.engines.rules_of_thumb.literal import run
from tests.strategies import finite_signals, graphs, tie_rules

BIT = dynamics.Binary("2/3")
RULES = pytest.mark.parametrize("rule", ["majority", "degroot"])


def problem(graph, signal, ties, rounds, **options):
    return as_query(graph, signal, ties=ties, rounds=rounds, **options)


def simulated(rule, graph, signal, ties="own", rounds=None, tolerance=0.02, rng=0):
    query = problem(graph, signal, ties, rounds, rule=rule, tolerance=tolerance, rng=rng)
    return simulate(query, (voting if rule == "majority" else averaging).simulator(query))


def limit_of(curves):
    if curves.settled:
        return curves.errors[-1], curves.events[-1]
    return curves.limit_errors, curves.limit_events


def width(probabilities):
    return np.exp(probabilities.log_high) - np.exp(probabilities.log_low)


def assert_near(estimate, truth):
    """Within about five standard errors."""
    assert (abs(np.exp(estimate.log) - np.exp(truth.log)) <= 1.4 * width(estimate)).all()


def from_networkx(make, *arguments, **options):
    return topo.as_graph(make(*arguments, **options))


@RULES
@settings(max_examples=25)
@given(graphs(max_n=4), finite_signals(), tie_rules)
def test_small_graphs_match_the_definition(rule, graph, signal, ties):
    expected = literal.table(rule, graph, signal, ties, 4)
    curves = run(rule, graph, signal, ties, 4, exact=True)
    assert (np.hstack([curves.errors.fraction, curves.events.fraction]) == expected[:-1]).all()
    limit = limit_of(run(rule, graph, signal, ties, exact=True))
    assert (np.hstack([part.fraction for part in limit]) == expected[-1]).all()


@settings(max_examples=8)
@given(graphs(min_n=7, max_n=8), tie_rules)
def test_majority_counts_the_votes_of_high_degrees(graph, ties):
    expected = literal.table("majority", graph, BIT, ties, 3)
    assert (run("majority", graph, BIT, ties, 3).errors.fraction == expected[:-1, :-3]).all()
    assert (limit_of(run("majority", graph, BIT, ties))[0].fraction == expected[-1, :-3]).all()


@RULES
@settings(max_examples=25)
@given(graphs(max_n=7), finite_signals(), tie_rules)
def test_simulation_agrees_with_listing(rule, graph, signal, ties):
    estimate, truth = simulated(rule, graph, signal, ties), run(rule, graph, signal, ties)
    rounds = min(len(truth.errors), 8)
    assert_near(estimate.errors[:rounds], truth.errors[:rounds])
    assert_near(estimate.events[:rounds], truth.events[:rounds])
    for ours, theirs in zip(limit_of(estimate), limit_of(truth), strict=True):
        assert_near(ours, theirs)
    mean = estimate.limit_mean
    assert abs(mean.value - limit_of(truth)[0].mean().value) <= 1.4 * (mean.high - mean.low)


@settings(max_examples=25)
@given(st.integers(2, 18), st.randoms(use_true_random=True), finite_signals(), tie_rules)
def test_messages_on_trees_agree_with_listing(n, random, signal, ties):
    arcs = []
    for child in range(1, n):
        down, up = (parent := random.randrange(child), child), (child, parent)
        arcs += random.choice([[down, up], [down, up], [down], [up]])
    graph = topo.Graph.from_edges(n, *zip(*arcs, strict=True))
    found = trees.exact_rounds(problem(graph, signal, ties, 5))
    assert found == pytest.approx(run("majority", graph, signal, ties, 5).errors.log[1:], abs=1e-11)


@given(graphs(min_n=5, max_n=10), tie_rules)
def test_messages_stop_where_a_cone_has_a_cycle(graph, ties):
    found = trees.exact_rounds(problem(graph, BIT, ties, 5))
    listed = run("majority", graph, BIT, ties, 5).errors.log
    assert found == pytest.approx(listed[1 : len(found) + 1], abs=1e-11)


@given(graphs(max_n=7, directed=False, connected=True), finite_signals(), tie_rules)
def test_the_consensus_agrees_with_listing(graph, signal, ties):
    row, notes = consensus.limit(problem(graph, signal, ties, None))
    listed = run("degroot", graph, signal, ties)
    assert (row.fraction == np.hstack([part.fraction for part in limit_of(listed)])).all()
    assert notes == tuple(note for note in listed.notes if "tie rule alone" not in note)


def test_the_consensus_of_a_long_cycle_is_a_majority_of_all():
    wrong = sum(math.comb(101, right) * 2**right for right in range(51))
    for options in ({"exact": True}, {"tolerance": 0.1}):
        curves = run("degroot", from_networkx(networkx.cycle_graph, 101), BIT, **options)
        assert curves.limit_errors.at(7).fraction == Fraction(wrong, 3**101)


def test_majority_is_exact_for_a_continuous_signal():
    graph = from_networkx(networkx.petersen_graph)
    found = run("majority", graph, dynamics.Linear(1), rounds=4, exact=True)
    bits = run("majority", graph, dynamics.Binary("3/4"), rounds=4)
    assert found.errors.log == pytest.approx(bits.errors.log, abs=1e-12)
    assert found.events.log == pytest.approx(bits.events.log, abs=1e-12)


def test_a_hubs_second_error_survives_underflow():
    degree = 6000
    star = from_networkx(networkx.star_graph, degree)
    error = run("majority", star, dynamics.Binary("3/4"), "zero", 2, agents=[0]).errors.at(1, 0)
    term, total = 1, Fraction(0)
    for right in range(degree // 2 + 1):
        total += term if 2 * right < degree else Fraction(term, 2)
        term = term * 3 * (degree - right) // (right + 1)
    assert error.log == pytest.approx(dynamics.Probability.exact(total / 4**degree).log, abs=1e-10)
    assert error.log10 < -350


def test_oscillation_is_reported_and_averaged():
    pair = from_networkx(networkx.path_graph, 2)
    curves = run("majority", pair, BIT)
    assert not curves.settled
    assert "oscillates" in curves.notes[0] and "0.444" in curves.notes[0]
    assert "oscillates" in run("majority", pair, BIT, rounds=2).notes[0]
    assert "oscillates" in simulated("majority", pair, BIT).notes[0]
    clique = run("majority", from_networkx(networkx.complete_graph, 5), BIT)
    assert clique.settled and not clique.notes


def test_a_long_cycle_is_averaged():
    """A follower of three neighbours on a directed 7-cycle sees a majority of three bits."""
    graph = topo.Graph.from_edges(8, [*range(7), 7, 7, 7], [1, 2, 3, 4, 5, 6, 0, 0, 1, 2])
    limit = run("majority", graph, BIT).limit_errors.fraction
    assert limit.tolist() == [Fraction(1, 3)] * 7 + [Fraction(7, 27)]


def test_simulated_ties_are_exact_where_floats_are_not():
    """The beliefs less 1/2 are −0.3, 0.1 and 0.2, whose sum is not 0 in floats."""
    signal = dynamics.Finite([8, 4, 3], [2, 6, 7])
    triangle = from_networkx(networkx.complete_graph, 3)
    for ties in ("zero", "one"):
        estimate = simulated("degroot", triangle, signal, ties, tolerance=0.005)
        truth = run("degroot", triangle, signal, ties)
        assert_near(estimate.events, truth.events)
        assert_near(estimate.limit_errors, truth.limit_errors)
        assert width(estimate.limit_errors).max() < 0.005
        assert "exactly 1/2" in truth.notes[0] and "exactly 1/2" in estimate.notes[0]


def test_beliefs_too_close_to_call_widen_the_bars():
    square = from_networkx(networkx.cycle_graph, 4)
    estimate = simulated("degroot", square, BIT, rounds=60)
    truth = run("degroot", square, BIT, rounds=60)
    assert "too close" in estimate.notes[0]
    assert estimate.events.at(59, 2).high > truth.events.at(59, 2).value > 0.25


def test_degroot_limit_of_a_pair_is_the_pooled_optimum():
    curves = run(
        "degroot", from_networkx(networkx.path_graph, 2), dynamics.Gaussian(2), tolerance=0.005
    )
    limit = curves.limit_errors.at(0)
    assert limit.kind == "estimated" and limit.high - limit.low < 0.005
    assert limit.value == pytest.approx(math.erfc(0.5) / 2, abs=0.005)
    assert curves.errors.at(0, 0).kind == "exact"


@pytest.mark.parametrize("factored", [0, 3000])
@pytest.mark.parametrize("density", [0.03, 0.05, 0.12])
def test_degroot_limit_on_digraphs_is_that_of_the_rounds(monkeypatch, factored, density):
    monkeypatch.setattr("dynamics.engines.degroot.stationary._FACTORED", factored)
    graph = from_networkx(networkx.gnp_random_graph, 40, density, seed=2, directed=True)
    signal = dynamics.Linear("1/2")
    late = simulated("degroot", graph, signal, rounds=400, tolerance=0.1).errors.log[-1]
    assert simulated("degroot", graph, signal, tolerance=0.1).limit_errors.log == pytest.approx(
        late, abs=0.02
    )


@RULES
def test_no_error_seen_still_has_a_bar(rule):
    curves = run(rule, from_networkx(networkx.complete_graph, 301), BIT, rounds=3, tolerance=0.05)
    for probability in (curves.errors.at(2, 0), curves.means.at(2)):
        assert probability.kind == "estimated"
        assert probability.value == 0 == probability.low < probability.high < 0.01


@RULES
def test_the_seed_decides_and_the_cores_do_not(monkeypatch, rule):
    graph, results = from_networkx(networkx.gnm_random_graph, 300, 700, seed=1), []
    for threads, seed in (("1", 5), ("3", 5), ("3", 6)):
        monkeypatch.setenv("TOPO_THREADS", threads)
        results.append(run(rule, graph, BIT, tolerance=0.05, rng=seed).limit_errors.log.tolist())
    assert results[0] == results[1] != results[2]


@RULES
def test_refusals(rule):
    grid = from_networkx(networkx.grid_2d_graph, 10, 10)
    with pytest.raises(topo.TooLarge, match=r"With rounds=[12] it can"):
        run(rule, grid, BIT, rounds=5, exact=True)
    with pytest.raises(topo.TooLarge, match="smallest simulation"):
        run(rule, grid, BIT, rounds=5, budget=dynamics.Budget(1e4))
    with pytest.raises(topo.TooLarge, match="memory budget holds"):
        run(rule, grid, BIT, rounds=10**4, budget=dynamics.Budget(memory=1e7))
    short = run(rule, grid, BIT, rounds=5, budget=dynamics.Budget(1e7), tolerance=1e-5)
    assert "over the tolerance" in short.notes[-1]


def test_a_cycle_too_long_to_follow_is_refused():
    ring = topo.Graph.from_edges(500, range(500), [*range(1, 500), 0])
    with pytest.raises(topo.TooLarge, match="does not reach its limit"):
        run("majority", ring, BIT, budget=dynamics.Budget(2e6))


@pytest.mark.parametrize(
    ("degree", "accuracy", "published"),
    [
        (3, "17/20", [0.15, 0.06075, 0.0295136, 0.0159849, 0.00915458, 0.00546501, 0.00335117]),
        (3, "7/10", [0.3, 0.216, 0.170489, 0.14601, 0.13007, 0.119647, 0.112267, 0.107006]),
        (5, "7/10", [0.3, 0.16308, 0.0733673, 0.0215952, 0.00261093]),
        (7, "7/10", [0.3, 0.126036, 0.0232861, 0.000299165]),
    ],
)
def test_majority_on_regular_trees_is_as_kanoria_and_tamuz_published(degree, accuracy, published):
    tree, rounds = topo.infinite.regular_tree(degree), len(published)
    solution = dynamics.solve(tree, dynamics.Binary(accuracy), rounds=rounds, rule="majority")
    errors = [solution.error(tree.root, t) for t in range(1, rounds + 1)]
    assert {error.kind for error in errors} == {"exact"}
    assert [float(error.text(6)) for error in errors] == published
