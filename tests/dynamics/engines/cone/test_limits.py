"""Upper bounds on the limit, and how far infinite graphs are read."""

import pytest

import dynamics
import topo
from dynamics.engines.cone import CONES
from dynamics.query.query import as_query
from dynamics.solver.ledger import Ledger

BITS = "binary:2/3"


def test_the_limit_is_bounded_at_least_as_well_as_a_cheap_round():
    cycle = topo.families.cycle(9)
    seventh = dynamics.solve(cycle, "gaussian:0.6", rounds=7, method="cone").error(0)
    limit = dynamics.solve(cycle, "gaussian:0.6", budget=0.02).error(0)
    assert limit.proved.high <= seventh.value * (1 + 1e-9) < 2.3e-5


def test_an_infinite_graph_is_followed_past_ten_rounds():
    line = topo.infinite.line()
    limit = dynamics.solve(line, "finite:5,3,2:2,3,5", estimate=False, budget=0.05).error(0)
    assert limit.high < dynamics.solve(line, "finite:5,3,2:2,3,5", rounds=11).error(0).value


def test_the_best_agent_in_reach_bounds_the_one_asked_about():
    tail = [(u, u + 1) for u in range(30)]
    clique = [(u, w) for u in range(30, 36) for w in range(30, u)]
    graph = topo.Graph.from_edges(36, *zip(*tail, *clique, strict=True), mutual=True)
    best = dynamics.solve(graph, "gaussian:1", rounds=3, agents=[30]).error(30)
    limit = dynamics.solve(graph, "gaussian:1", agents=[0], estimate=False, budget=0.002).error(0)
    assert limit.high <= best.value * (1 + 1e-9)


def test_rounds_that_gain_nothing_get_little_work():
    query = as_query(topo.families.complete(3), "linear:0.5")
    assert 0 < CONES.run(query, Ledger(query).known()).work < query.budget.work / 1000


def test_the_rim_of_a_ball_need_not_be_read():
    degree = 3200
    tree = topo.LazyGraph(lambda v: range(degree * v + 1, degree * (v + 1) + 1), 0)
    expected = dynamics.solve(topo.families.star(degree + 1), BITS, rounds=2).error(0).log
    for graph in tree, topo.infinite.regular_tree(degree):
        error = dynamics.solve(graph, BITS, rounds=2, exact=True).error(graph.root)
        assert error.log == pytest.approx(expected, rel=1e-12)
