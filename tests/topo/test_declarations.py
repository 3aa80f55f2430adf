import dataclasses
import functools
import math
import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynamics
import topo
from tests.strategies import graphs
from topo import LazyGraph, infinite

TAME = {"infinite": True, "max_degree": 2}


@pytest.mark.parametrize(
    ("neighbors", "facts", "message"),
    [
        (lambda v: [v + 1], {"undirected": True}, "undirected, but 0 observes 1"),
        (lambda v: [v + 1], {"locality": 3}, "no way back within 3 steps"),
        (lambda v: [v - 2, v - 1, v + 1, v + 2], {"undirected": True}, "max_degree=2"),
        (lambda v: [(v - 1) % 7, (v + 1) % 7], {"undirected": True}, "only 6 others"),
    ],
)
def test_a_refuted_declaration_proves_no_limit(neighbors, facts, message):
    graph = LazyGraph(neighbors, 0, **TAME, **facts)
    with pytest.raises(ValueError, match=message):
        dynamics.solve(graph, "gaussian:2", budget=1e-5)
    with pytest.raises(ValueError, match=message):
        topo.ball(graph, 0, 0)


@given(graphs(max_n=6), st.integers(0, 3), st.integers(0, 4), st.booleans(), st.booleans())
def test_refuted_exactly_when_the_rows_read_show_it(graph, degree, locality, undirected, endless):
    """Each reading sees one row, so all refutations but the degree's span several readings."""

    def refuted(read, facts):
        known = nx.DiGraph([(u, w) for u in read for w in graph.neighbors(u)])
        known.add_nodes_from(graph)
        hopeful = nx.DiGraph(
            [*known.edges, *((u, w) for u in graph for w in graph if u not in read)]
        )
        hopeful.add_nodes_from(graph)
        far = dict(nx.all_pairs_shortest_path_length(hopeful))
        longest = max((far[w].get(u, math.inf) for u, w in known.edges), default=0)
        return (
            max(known.out_degree(u) for u in read) > facts.get("max_degree", math.inf)
            or longest > facts.get("locality", 1 if facts.get("undirected") else math.inf)
            or (facts.get("infinite") and {0, *nx.descendants(known, 0)} <= set(read))
        )

    declared = {"max_degree": degree, "locality": locality}
    for name, value in (declared | {"undirected": undirected, "infinite": endless}).items():
        lazy = LazyGraph(graph.neighbors, 0, **{name: value})
        for v in graph:
            if refuted(range(v + 1), {name: value}):
                with pytest.raises(ValueError, match="declared"):
                    topo.ball(lazy, v, 0)
            else:
                assert topo.ball(lazy, v, 0).n == 1


@pytest.mark.parametrize("name", infinite.__all__)
def test_the_named_graphs_keep_their_declarations(name):
    graph = getattr(infinite, name)()
    checked = dataclasses.replace(graph)
    for radius in range(5):
        ours, theirs = (topo.largest_ball(g, g.root, radius, None) for g in (graph, checked))
        assert ours == theirs


def test_a_true_locality_is_accepted():
    def steps(locality):
        return LazyGraph(lambda v: [v + 1, v - 2], 0, locality=locality, **TAME)

    assert dynamics.solve(steps(2), "gaussian:2", budget=1e-5).error(0).value == 0
    with pytest.raises(ValueError, match="locality=1"):
        topo.ball(steps(1), 0, 2)


def test_a_function_that_draws_at_random():
    draw = random.Random(0)

    def neighbors(v):
        return [draw.randrange(10**6) for _ in range(2)]

    forgetful, steady = LazyGraph(neighbors, 0), LazyGraph(functools.cache(neighbors), 0)
    topo.ball(forgetful, 0, 2)
    with pytest.raises(ValueError, match="different vertices at two readings"):
        topo.ball(forgetful, 0, 2)
    assert topo.ball(steady, 0, 2) == topo.ball(steady, 0, 2)


def test_the_order_of_a_row_may_change():
    draw = random.Random(0)
    graph = LazyGraph(lambda v: draw.sample([v - 1, v + 1], 2), 0, undirected=True)
    assert topo.ball(graph, 0, 9) == topo.ball(graph, 0, 9)


@pytest.mark.parametrize(
    "facts", [{"undirected": "no"}, {"max_degree": -1}, {"locality": "2"}, {"locality": math.nan}]
)
def test_bad_declarations(facts):
    with pytest.raises(ValueError, match=next(iter(facts))):
        LazyGraph(lambda v: [], 0, **facts)


def test_a_wide_tree_is_read_without_listing_its_rim():
    assert topo.ball(infinite.regular_tree(5000), 7, 1).m == 5000
