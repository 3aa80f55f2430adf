import io
import json
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics import generate, pessimal
from dynamics.model import as_model
from dynamics.search import pruning
from dynamics.search.masks import to_masks
from dynamics.search.problem import OBJECTIVES
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, graphs, tie_rules

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
SKEWED = "finite:7,3:4,6"
REGULAR_COUNTS = [1, 1, 1, 2, 2, 5, 4, 17, 22, 167]  # OEIS A005177
CLASSES = [
    {"n": 6},
    {"n": 8, "graphs": "trees"},
    {"n": 7, "max_degree": 3},
    {"n": 4, "graphs": "strong"},
    {"n": 8, "graphs": "regular"},
    {"n": 5, "graphs": "strong", "locality": 2, "max_degree": 2},
]


def forms(found):
    return sorted(topo.canonical_form(topo.from_graph6(g) if type(g) is str else g) for g in found)


def answer(result):
    return result.error, result.graphs, result.ranking, result.complete, result.proved


def literal_value(graph, signal, ties, objective, rounds):
    model = Literal(graph, signal, ties, rounds)
    errors = [model.error(u) for u in model.agents]
    learn = sum(
        masses[state]
        for profile, masses in model.mass.items()
        for state, side in enumerate([-1, 1])
        if all(side * (2 * belief - 1) > 0 for belief in model.beliefs[-1][profile])
    )
    return {
        "limit": errors[0],
        "all_correct": 1 - model.all_correct(),
        "all_learn": 1 - learn,
        "worst_agent": max(errors),
        "mean_agent": sum(errors) / graph.n,
    }[objective]


@st.composite
def goals(draw, objective):
    choices = [None] if objective == "limit" else [1, 2, 3, 4] + [None] * 4 * ("all" in objective)
    return {
        "objective": objective,
        "rounds": draw(st.sampled_from(choices)),
        "ties": draw(tie_rules),
        "k": draw(st.sampled_from([1, 1, 3])),
    }


@pytest.mark.parametrize("row", REFERENCE["finite_signals"], ids=lambda row: row["minimisers"][0])
def test_reference_values_and_minimisers(row):
    signal = dynamics.Finite(row["mu0"], row["mu1"])
    result = pessimal(row["n"], signal, graphs=row["graphs"], locality=row.get("locality"))
    assert result.error.fraction == Fraction(row["worst_limit_error"])
    assert forms(result.graphs) == forms(row["minimisers"])
    assert result.proved and result.complete


def test_the_objectives_and_tie_rules_pick_different_graphs():
    for objective, edges in [("limit", 6), ("all_correct", 4), ("all_learn", 4)]:
        (graph,) = pessimal(4, "finite:5,3,2:2,3,5", objective=objective).graphs
        assert (graph.m, graph.degrees.max()) == (edges, 2 if objective == "all_learn" else 3)
    net = pessimal(6, "binary:2/3", ties="zero")
    assert net.error.fraction == Fraction(19, 81)
    assert [sorted(graph.degrees) for graph in net.graphs] == [[1, 1, 1, 3, 3, 3]]


def test_cones_leave_only_the_path_and_the_cycle():
    result = pessimal(14, "binary:2/3")
    assert forms(result.graphs) == forms([topo.families.path(14), topo.families.cycle(14)])
    assert result.proved and result.solved == 2
    assert result.removed["degree"] == 10 and result.removed["cone"] > 0


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=6)
@given(data=st.data(), signal=finite_signals(2), best=st.booleans())
def test_search_agrees_with_the_definition(objective, data, signal, best):
    n, kind = data.draw(st.sampled_from([(4, "connected"), (3, "strong"), (1, "trees")]))
    goal = data.draw(goals(objective))
    members = list(generate(n, kind))
    values = [literal_value(g, signal, goal["ties"], objective, goal["rounds"]) for g in members]
    order = sorted(values, reverse=not best)
    result = pessimal(n, signal, graphs=kind, best=best, **goal)
    assert result.error.fraction == order[0] and result.proved
    assert set(result.graphs) == {g for g, v in zip(members, values, strict=True) if v == order[0]}
    assert [p.fraction for _, p in result.ranking] == [v for v in order if v in order[: goal["k"]]]


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("members", CLASSES, ids=str)
@settings(max_examples=3)
@given(data=st.data(), signal=finite_signals(2) | st.just("binary:19/20"))
def test_pruning_changes_nothing(members, objective, data, signal):
    request = {"signal": signal, **members, **data.draw(goals(objective))}
    plain = pessimal(**request, method="exhaustion")
    assert answer(pessimal(**request)) == answer(plain)
    assert not any(plain.removed.values())


@given(graphs(3, 6, connected=True), finite_signals(), tie_rules, st.data())
def test_a_partial_cone_bounds_the_error_from_above(graph, signal, ties, data):
    done = data.draw(st.integers(1, graph.n))
    partial = to_masks([graph]) * (np.arange(graph.n) < done)
    solution = dynamics.solve(graph, signal, rounds=3, ties=ties, method="whole")
    for agent in range(done):
        (bound,) = pruning.cone_errors(as_model(signal, ties), partial, agent, (1 << done) - 1)
        assert bound >= solution.error(agent).value * (1 - 1e-12)


@pytest.mark.parametrize(
    "signal", ["finite:700001,300000:400000,600003", f"binary:{10**90}/{10**90 + 1}"]
)
def test_weights_past_machine_integers_and_errors_past_floats(signal):
    values = [dynamics.solve(graph, signal).error().fraction for graph in generate(5)]
    assert pessimal(5, signal).error.fraction == max(values)
    assert pessimal(5, signal, best=True).error.fraction == min(values)


def test_max_graphs_cuts_the_list_and_says_so():
    assert pessimal(4, "binary:2/3", max_graphs=6).complete
    cut = pessimal(4, "binary:2/3", max_graphs=5)
    assert (len(cut.graphs), cut.complete, cut.proved) == (5, False, True)


def test_given_graphs_keep_their_labels_and_lose_their_repeats(tmp_path):
    named = nx.path_graph("edcba")
    result = pessimal(
        5, "binary:2/3", graphs=[named, nx.star_graph(4), nx.path_graph("edcba")], k=2
    )
    assert [graph.labels for graph in result.graphs] == [tuple("edcba")]
    assert len(result.ranking) == 2
    text = "".join(topo.to_graph6(graph) + "\n" for graph in [*generate(6), *generate(6)])
    (path := tmp_path / "six.g6").write_text(text)
    for source in (path, io.StringIO(text), text.split()):
        found = pessimal(6, SKEWED, graphs=source, max_degree=3, k=4)
        assert found.ranking == pessimal(6, SKEWED, max_degree=3, k=4).ranking


def test_continuous_rounds_are_proved_only_where_the_values_differ():
    errors = [dynamics.solve(g, "gaussian:2", rounds=3).mean_error().value for g in generate(4)]
    mean = pessimal(4, "gaussian:2", objective="mean_agent", rounds=3)
    assert mean.proved and mean.error.value == pytest.approx(max(errors), rel=1e-9)
    leaves = pessimal(4, "gaussian:2", objective="worst_agent", rounds=2)
    assert [graph.degrees.min() for graph in leaves.graphs] == [1, 1, 1] and not leaves.proved


@pytest.mark.parametrize("members", CLASSES, ids=str)
def test_heuristic_finds_the_optimum_inside_the_class(members):
    request = {"signal": SKEWED, **members}
    found, proved = pessimal(**request, method="heuristic", budget=0.1, rng=1), pessimal(**request)
    assert found.error == proved.error and set(forms(found.graphs)) <= set(forms(proved.graphs))
    assert not found.proved and not found.complete


def test_heuristic_is_seeded_and_bounds_what_it_cannot_solve():
    first, again = (pessimal(8, SKEWED, method="heuristic", budget=0.005, rng=3) for _ in range(2))
    assert answer(first) == answer(again)
    large = pessimal(40, "binary:2/3", max_degree=2, method="heuristic", budget=0.002)
    assert large.error.proved.high < 0.34 and large.graphs[0].n == 40 and not large.proved


def test_where_graphs_are_costly_the_heuristic_still_ranks_by_the_limit():
    """These budgets make 9 agents as costly as the default makes 21, and 25."""
    exact, coarse = (
        pessimal(9, SKEWED, method="heuristic", budget=dynamics.Budget(work)).error
        for work in (3e6, 1.5e5)
    )
    assert exact.fraction == Fraction(81213581, 400000000)  # the worst of all; a path is slower
    for graph in (topo.families.path(9), topo.families.cycle(9), topo.families.complete(9)):
        assert coarse.fraction >= dynamics.solve(graph, SKEWED).error().fraction


def test_regular_graphs():
    assert [sum(1 for _ in generate(n, "regular")) for n in range(1, 11)] == REGULAR_COUNTS
    cubic = list(generate(10, "regular", degree=3))
    assert len(cubic) == 19 and all((graph.degrees == 3).all() for graph in cubic)
    result = pessimal(10, SKEWED, graphs="regular", degree=3)
    assert answer(result) == answer(pessimal(10, SKEWED, graphs=cubic)) and result.proved
    with pytest.raises(topo.TooLarge, match=r"n = \d*[02468] would fit"):
        pessimal(40, SKEWED, graphs="regular", degree=3, budget=1e-4)


@pytest.mark.parametrize(
    "objective",
    [
        lambda s: s.disagreement(),
        lambda s: s.error() - s.mean_error(2),
        lambda s: s.settling_round(),
        lambda s: s.mean_error(3).fraction,
    ],
)
@pytest.mark.parametrize("best", [False, True])
def test_a_function_of_the_solution_as_the_objective(objective, best, tmp_path):
    members = list(generate(5))
    values = [objective(dynamics.solve(graph, SKEWED)) for graph in members]
    values = [getattr(value, "fraction", value) for value in values]
    first = (min if best else max)(values)
    result = pessimal(5, SKEWED, objective=objective, best=best)
    assert set(result.graphs) == {g for g, v in zip(members, values, strict=True) if v == first}
    assert result.error.fraction == first and result.proved and result.solved == 21
    assert result.to_frame().error[0] == float(first) and json.dumps(result.to_dict())
    result.save(tmp_path / "result.json")
    assert dynamics.load(tmp_path / "result.json").error == result.error
    found = pessimal(5, SKEWED, objective=objective, best=best, method="heuristic", budget=0.1)
    assert found.error.fraction == first


def test_plain_numbers_from_estimates_prove_nothing():
    result = pessimal(3, "gaussian:2", objective=lambda s: float(s.error()), budget=0.05)
    assert result.graphs[0].m == 3 and not result.proved and "no error bars" in result.notes[-1]
    assert pessimal(3, "gaussian:2", objective=lambda s: s.error(), budget=0.05).proved


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"objective": "median"}, "unknown objective"),
        ({"objective": "mean_agent"}, "needs rounds"),
        ({"rounds": 3}, "takes no rounds"),
        ({"objective": "worst_agent", "rounds": 0}, "rounds must be"),
        ({"ties": "coin"}, "unknown tie rule"),
        ({"method": "guess"}, "unknown method"),
        ({"k": 0}, "k must be"),
        ({"max_graphs": 0}, "max_graphs must be"),
        ({"locality": 2}, "undirected"),
        ({"graphs": 7}, "iterable of graphs"),
        ({"graphs": []}, "no graphs"),
        ({"graphs": ["C~", "Bw"]}, "graph 2 has 3 vertices"),
        ({"graphs": ["C~", "C?"]}, "graph 2 is not strongly connected"),
        ({"graphs": ["C~"], "max_degree": 2}, "loosen"),
        ({"method": "heuristic", "checkpoint": "x"}, "no checkpoint"),
        ({"scheduler": 8786}, "address"),
        ({"ties": "random"}, "paper's model"),
        ({"prior": "1/3"}, "paper's model"),
        ({"tremble": 0.1}, "paper's model"),
        ({"degree": 2}, "class 'regular'"),
        ({"graphs": "regular", "degree": 4}, "a degree from 2 to 3"),
        ({"objective": str}, "must return a probability"),
        ({"objective": lambda s: s.error(), "checkpoint": "x"}, "takes no checkpoint"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(ValueError, match=message):
        pessimal(4, SKEWED, **arguments)


def test_out_of_reach_names_a_size_that_fits():
    with pytest.raises(topo.TooLarge, match=r"n = (\d+) would fit") as refusal:
        pessimal(30, SKEWED, budget=1e-4)
    fits = int(str(refusal.value).split("n = ")[1].split()[0])
    assert fits >= 6 and pessimal(fits, SKEWED, budget=1e-4).proved
    with pytest.raises(topo.TooLarge):
        pessimal(fits + 1, SKEWED, budget=1e-4)
