import math
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo.connectivity import dissection, returns, strong


def digraph(graph):
    return nx.DiGraph(graph.to_networkx())


def literal_lengths(graph):
    arcs = digraph(graph)
    distances = dict(nx.all_pairs_shortest_path_length(arcs))
    return {(u, w): distances[w].get(u, math.inf) for u, w in arcs.edges}


def ring(n, steps=(1,)):
    tails = np.tile(np.arange(n), len(steps))
    return topo.Graph.from_edges(n, tails, (tails + np.repeat(steps, n)) % n)


@given(graphs(min_n=0, max_n=12))
def test_components_are_those_of_networkx_largest_first(graph):
    expected = map(sorted, nx.strongly_connected_components(digraph(graph)))
    expected = sorted(expected, key=lambda members: (-len(members), members))
    assert topo.components(graph) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strong, "_SMALL", 0)
        assert topo.components(graph) == expected
    assert topo.is_strongly_connected(graph) == (len(expected) == 1)
    assert topo.largest_component(graph) == graph.subgraph(expected[0] if expected else [])


@given(graphs(min_n=0, max_n=14), st.integers(0, 4))
def test_every_answer_follows_the_definition(graph, bound):
    graph = graph.with_labels([f"v{u}" for u in graph])
    expected = literal_lengths(graph)
    found = topo.return_lengths(graph)
    assert dict(found) == dict(found.items()) == expected
    assert found.to_frame().return_length.tolist() == list(found.values())
    assert sum(found.histogram().values()) == len(expected)
    assert topo.locality(graph) == max(expected.values(), default=0)
    long = {edge for edge, length in expected.items() if length > bound}
    assert topo.is_locally_strongly_connected(graph, bound) == (not long)
    core = topo.local_core(graph, bound)
    assert core.labels == graph.labels
    assert set(digraph(core).edges) == expected.keys() - long
    assert topo.is_locally_strongly_connected(core, bound)
    broken = topo.breaking_edges(graph, bound)
    assert {edge for edge in expected if edge in broken} == set(broken) == long
    assert broken.to_frame().way_back.tolist() == list(broken.values())
    for (u, w), way in broken.items():
        if way is None:
            assert expected[u, w] == math.inf
        else:
            assert (way[0], way[-1], len(way) - 1) == (w, u, expected[u, w])
            assert all(step in expected for step in pairwise(way))


@given(graphs(min_n=5, max_n=24, directed=True), st.integers(1, 5))
def test_cutting_gives_the_same_lengths(graph, bound):
    expected = literal_lengths(graph)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dissection, "_SMALL_COMPONENT", 2)
        patch.setattr(dissection, "_CUT_COST", 1e-9)
        patch.setattr(dissection, "STINT", 10)
        assert topo.return_lengths(graph) == expected
        holds = max(expected.values(), default=0) <= bound
        assert topo.is_locally_strongly_connected(graph, bound) == holds


@given(graphs(min_n=5, max_n=24, directed=True, connected=True), st.sampled_from([1e-9, 0.3, 8]))
def test_skipping_short_ways_back_keeps_the_longest(graph, cut_cost):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"_SMALL_COMPONENT": 2, "_HUBS": 1, "_FIRST_TRIED": 1}.items():
            patch.setattr(dissection, name, value)
        patch.setattr(dissection, "_CUT_COST", cut_cost)
        assert topo.locality(graph) == max(literal_lengths(graph).values())


def test_long_cycles_and_royal_families():
    assert topo.return_lengths(ring(100_000)).histogram() == {99_999: 100_000}
    assert topo.return_lengths(ring(20_000, (1, 2))).histogram() == {9_999: 20_000, 10_000: 20_000}
    assert topo.locality(topo.families.royal_family(20_000)) == 20_000 - 4
    assert not topo.is_locally_strongly_connected(ring(100_000), 99_998)
    assert topo.is_locally_strongly_connected(ring(100_000), 10**30)


def test_a_missing_arc_is_a_key_error():
    lengths = topo.return_lengths(ring(3))
    for key in [(1, 0), (0, 7), 0, (0, 1, 2), (2, 2)]:
        with pytest.raises(KeyError):
            lengths[key]


def test_bad_bounds_and_long_listings_are_refused(monkeypatch):
    for bound in (-1, 1.5, "2"):
        with pytest.raises(ValueError, match="L must be"):
            topo.local_core(ring(3), bound)
    monkeypatch.setattr(returns, "MAX_WAY_VERTICES", 25)
    broken = topo.breaking_edges(ring(10), 3)
    with pytest.raises(topo.TooLarge, match="first 2 would fit"):
        broken.to_frame()
    assert len(broken.to_frame(limit=2)) == 2


def test_a_small_graph_with_too_many_components_to_peel():
    pairs = np.arange(600)
    graph = topo.Graph.from_edges(600, [*pairs, *pairs[1:-1:2]], [*pairs ^ 1, *pairs[2::2]])
    assert topo.components(graph) == pairs.reshape(-1, 2).tolist()
