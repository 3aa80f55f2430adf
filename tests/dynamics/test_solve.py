import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from dynamics import Binary, Budget, Gaussian, Linear, plan, solve
from dynamics.engines import bounds
from dynamics.model import as_model
from dynamics.query.scope import MAX_BALL
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules
from topo import families, infinite

BITS = Binary("2/3")


def holds(p, truth):
    if p.kind == "exact":
        return p.value == pytest.approx(float(truth), rel=1e-9)
    return p.kind == "bounded" and p.low <= truth <= p.high


def test_the_demo():
    solution = solve(nx.florentine_families_graph(), BITS)
    assert solution.error().fraction == Fraction(462713, 4782969)
    assert solution.accuracy("Medici").fraction == 1 - Fraction(462713, 4782969)
    assert solution.all_correct().fraction == Fraction(478208, 531441)
    assert solution.error("Medici", 1000) == solution.error()
    assert solution.agents == tuple(nx.florentine_families_graph())


@given(
    graphs(max_n=5),
    finite_signals(),
    tie_rules,
    st.sampled_from([None, 1, 2, 3, 5]),
    st.sampled_from([1, 300, 3e4, 3e5, 1e9]),
    st.sampled_from(["auto", "auto", "whole", "cone"]),
    st.data(),
)
def test_every_answer_holds_under_any_budget(graph, signal, ties, rounds, work, method, data):
    agents = data.draw(st.none() | st.lists(st.sampled_from(graph.labels), min_size=1, unique=True))
    options = {"rounds": rounds, "agents": agents, "ties": ties, "method": method}
    solution = solve(graph, signal, budget=Budget(work), **options)
    truth = Literal(graph, signal, ties, rounds)
    for t in [*solution.times(), *([] if rounds else [30])]:
        played = t and min(t, len(truth.actions))
        assert all(holds(solution.error(u, t), truth.error(u, played)) for u in solution.agents)
        if events := solution.events(t):
            assert holds(events["all_wrong"], truth.all_wrong(played))
    try:
        exact = solve(graph, signal, budget=Budget(work), exact=True, **options)
    except topo.TooLarge:
        assert work < 1e9 or (method == "cone" and rounds is None)
    else:
        assert exact.exact_share() == 1


@pytest.mark.parametrize("signal", [Gaussian(2), Linear(0.5), Linear(1)])
def test_bounds_hold_for_non_atomic_signals(signal):
    graph = families.royal_family(5, royals=2)
    exact = solve(graph, signal, rounds=4, exact=True)
    bounded = solve(graph, signal, rounds=4, budget=Budget(1))
    assert bounded.mean_error().kind == "bounded"
    assert all(
        holds(bounded.error(u, t), exact.error(u, t).value) for u in graph for t in (2, 3, 4)
    )


def test_bounds_that_meet_are_exact():
    majority_wrong = sum(math.comb(41, k) * 2**k for k in range(21)) / 3**41
    solution = solve(families.star(41), BITS, budget=Budget(1), exact=True)
    assert holds(solution.error(), majority_wrong)
    assert solution.error(1, 3).value == pytest.approx(majority_wrong, rel=1e-9)


def test_bounds_use_the_best_neighbour_and_the_ball():
    solution = solve(families.balanced_tree(4, 3), BITS, rounds=3, budget=Budget(1))
    root, child = solution.error(0, 3), solution.error(1, 2)
    pooled = sum(math.comb(21, k) * 2**k for k in range(11)) / 3**21
    assert (root.low, root.high) == pytest.approx((pooled, child.value))


def test_a_hubs_error_survives_underflow():
    degree = 2001
    wrong = sum(math.comb(degree, k) * 9**k for k in range(degree // 2 + 1))
    error = solve(families.star(degree), Binary("9/10"), rounds=2, exact=True).error(0)
    assert (error.kind, error.value) == ("exact", 0)
    assert error.log10 == pytest.approx(math.log10(wrong) - degree, abs=1e-10)


def test_small_components_of_a_large_graph_get_exact_limits():
    graph = nx.disjoint_union_all([nx.path_graph(5), nx.cycle_graph(60), nx.empty_graph(1)] * 2)
    solution = solve(graph, BITS, budget=1e-3, estimate=False)
    assert solution.error(70).fraction == Fraction(59, 243)
    assert solution.error(65).value == pytest.approx(1 / 3)
    assert holds(solution.error(5), 5 / 21)
    assert solution.mean_error().kind == "bounded"
    with pytest.raises(ValueError, match="strongly connected"):
        solution.error()


def test_who_observes_only_the_uninformed_stops_at_round_two():
    solution = solve(families.directed_path(50), Gaussian(2), agents=[48, 49], exact=True)
    assert solution.error(48).value == pytest.approx(0.257579911539)
    assert solution.error(49).value == pytest.approx(0.308537538726)


def test_infinite_graphs():
    line = solve(infinite.line(), BITS)
    assert (line.error().kind, line.error().low) == ("bounded", 0)
    assert line.error().high == pytest.approx(0.238095363958)
    assert solve(infinite.line(), Gaussian(2), budget=0.001).error().value == 0
    assert solve(infinite.directed_ray(), Gaussian(2), budget=0.001).mean_error().kind == "bounded"
    tree = solve(infinite.regular_tree(60), BITS, rounds=50, budget=1e-4)
    assert 0 == tree.mean_error().low < tree.mean_error().high < tree.mean_error(2).value * 1.001


def test_a_local_question_reads_only_its_ball():
    graph = nx.path_graph(1000)
    graph.add_edge(999, 999)  # reading this would warn
    solution = solve(graph, BITS, rounds=3, agents=[500, 0])
    assert (solution.agents, solution.scope.graph.n) == ((500, 0), 8)
    assert solution.error(500).value == pytest.approx(59 / 243)
    with pytest.raises(ValueError, match="whole graph"):
        solution.all_wrong()


@given(graphs(max_n=6), finite_signals())
def test_pooling_is_the_complete_information_benchmark(graph, signal):
    solution = solve(graph, signal, rule="pooled")
    for t in solution.times():
        heard = topo.ball(graph, 0, t - 1 if t else graph.n).n
        masses = Literal(families.empty(heard), signal, rounds=1).mass.values()
        assert holds(solution.error(0, t), sum(map(min, masses)))


def test_frames_and_attributes():
    graph = nx.relabel_nodes(nx.path_graph(3), dict(enumerate("cab")))
    solution = solve(graph, BITS, rounds=2)
    frame = solution.to_frame()
    assert frame[["agent", "round"]].to_numpy().tolist() == [[u, t] for t in (1, 2) for u in "cab"]
    assert frame["error"].tolist() == frame["low"].tolist() == [1 / 3] * 4 + [7 / 27, 1 / 3]
    assert frame.attrs["signal"] == "binary:2/3"
    assert solution.annotate(graph).nodes["a"]["error"] == 7 / 27
    assert solution.to_graph().attributes["error_kind"] == ("exact",) * 3
    with pytest.warns(UserWarning, match="gaps"):
        frame = solve(families.cycle(40), BITS, budget=1e-4).to_frame()
    assert frame["error"].isna().all()
    assert (frame["low"] < frame["high"]).all()


def test_the_plot_draws_bounds_as_bands():
    ax = solve(families.grid(6, 6), BITS, rounds=5, budget=Budget(1)).plot()
    assert (ax.get_yscale(), len(ax.collections) > 0) == ("log", True)
    assert np.isnan(ax.lines[0].get_ydata()[2:]).all()


def test_a_plan_tells_what_fits():
    assert plan(infinite.line(), BITS, rounds=5).complete
    assert not plan(infinite.lattice(2), BITS, rounds=9).complete


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rounds": 0}, "at least 1"),
        ({"rounds": 2.5}, "whole number"),
        ({"rounds": 10**9}, "10,000 rounds"),
        ({"agents": [7]}, "unknown vertex 7"),
        ({"agents": [7], "rounds": 2}, "unknown vertex 7"),
        ({"agents": 1}, "list of labels"),
        ({"agents": [1, 1]}, "more than once"),
        ({"ties": "coin"}, "unknown tie rule"),
        ({"rule": "vote"}, "unknown rule"),
        ({"budget": -1}, "positive"),
        ({"tolerance": 0}, "tolerance"),
        ({"cache": {}}, "ConeCache"),
    ],
)
def test_bad_arguments_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        solve(families.path(3), BITS, **options)


@pytest.mark.parametrize(
    ("graph", "signal", "cause"),
    [
        (families.grid(7, 7), BITS, r"2\d agents for sure"),
        (families.path(3), Gaussian(1), "non-atomic"),
        (infinite.line(), BITS, "infinite graph"),
    ],
)
def test_an_exact_limit_out_of_reach_is_refused(graph, signal, cause):
    with pytest.raises(topo.TooLarge, match=cause):
        solve(graph, signal, exact=True)


def test_a_hub_too_large_to_read_is_bounded():
    hub = topo.LazyGraph(lambda v: [0] if v else range(1, MAX_BALL + 2), 0)
    error = solve(hub, "binary:0.501", rounds=2).error(0)
    assert error.kind == "bounded"
    assert holds(error, math.exp(bounds.round_two(as_model("binary:0.501"), [MAX_BALL + 1])[0]))


def test_an_agent_outside_the_infinite_component_does_not_learn_surely():
    facts = {"infinite": True, "undirected": True, "max_degree": 2}
    graph = topo.LazyGraph(lambda v: [] if v == "alone" else [v - 1, v + 1], 0, **facts)
    solution = solve(graph, Gaussian(2), agents=[0, "alone"], budget=1e-5)
    assert holds(solution.error("alone"), solution.error("alone", 1).value)


def test_a_small_lazy_graph_is_read_to_its_end():
    chain = topo.LazyGraph(lambda v: [w for w in (v - 1, v + 1) if 0 <= w < 12], 0)
    assert solve(chain, BITS, exact=True).error() == solve(families.path(12), BITS).error()


def test_rounds_past_those_held_are_exact_once_the_limit_is_reached():
    graph = nx.disjoint_union(nx.path_graph(5), nx.cycle_graph(60))
    solution = solve(graph, BITS, budget=1e-3)
    assert solution.error(0, 500).fraction == Fraction(59, 243)
    assert solution.error(5, 500).kind == "bounded"


def test_a_limit_of_zero_leaves_the_plot_readable():
    ax = solve(infinite.line(), Gaussian(2), budget=1e-5).plot()
    assert ax.get_ylim()[0] > 1e-5
    assert ax.get_legend().get_texts()[-1].get_text() == "limit: 0"


def test_a_comparison_names_its_rule():
    solution = solve(families.path(3), BITS, rule="pooled")
    assert "rule pooled" in repr(solution)
    assert solution.plot().get_title().startswith("Pooling of signals")
    assert f"{solution.error():.3f}" == "0.259"


@pytest.mark.parametrize("estimate", [True, False])
def test_sampling_is_advised_for_missing_events_only_where_it_is_allowed(estimate):
    solution = solve(families.path(40), BITS, rounds=3, estimate=estimate)
    with pytest.raises(ValueError, match="agents for sure") as refusal:
        solution.all_correct()
    assert ("method='sampled'" in str(refusal.value)) is estimate


def test_a_refusal_gives_the_engines_own_cause():
    signals = dict(enumerate(["gaussian:1", "linear:0.6", "gaussian:3"] * 2))
    with pytest.raises(topo.TooLarge, match="could not be told from indifference"):
        solve(families.path(6), signals, rounds=5, prior="1/5", exact=True, method="whole")
