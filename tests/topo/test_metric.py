import math

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families, infinite


def literal_radius(first, second):
    def ball(graph, radius):
        result = nx.DiGraph(nx.ego_graph(graph.to_networkx(), 0, radius))
        result.nodes[0]["root"] = True
        return result

    for radius in range(max(first.n, second.n) + 1):
        if not nx.is_isomorphic(ball(first, radius), ball(second, radius), dict.__eq__):
            return radius - 1
    return math.inf


@given(graphs(max_n=9), st.integers(0, 80), st.integers(0, 4))
def test_against_the_definition(graph, dropped, max_radius):
    kept = [k for k in range(len(graph.indices)) if k != dropped % (len(graph.indices) + 1)]
    other = topo.Graph.from_edges(graph.n, graph.tails[kept], graph.indices[kept])
    radius = literal_radius(graph, other)
    found = topo.distance((graph.to_igraph(), 0), (other.to_networkx(), 0))
    assert (found.value, found.radius, found.exact) == (2**-radius, radius, True)
    cut = topo.distance(graph.rooted(0), other.rooted(0), max_radius=max_radius)
    assert cut.radius == (radius if cut.exact else max_radius) <= radius
    assert cut.exact or radius >= max_radius


@pytest.mark.parametrize(
    ("first", "second", "radius"),
    [
        ((families.cycle(101), 0), infinite.line(), 49),
        ((families.path(20_000), 0), (families.path(20_001), 0), 19_999),
        ((families.path(300), 0), (families.path(300), 299), math.inf),
        ((families.torus(30, 30), 0), infinite.lattice(2), 14),
        ((families.directed_cycle(50), 0), infinite.directed_ray(), 48),
        ((families.star(5_000), 1), infinite.ray(), 1),
        ((families.rook(4, 4), 0), (families.shrikhande(), 0), 0),
        (infinite.honeycomb(), infinite.regular_tree(3), 2),
        ((infinite.ray(), 70), infinite.line(), 70),
    ],
)
def test_known_distances(first, second, radius):
    assert topo.distance(first, second) == topo.distance(second, first)
    assert topo.distance(first, second) == topo.Distance(radius, exact=True)


def test_colours_that_differ_where_the_counts_do_not():
    line = infinite.line()
    assert topo.distance(line, line, colors=(lambda v: v == 77, lambda v: False)).radius == 76
    assert topo.distance(line, (line, 1), colors=lambda v: v % 2).value == 2


def test_a_search_that_cannot_end_is_marked_inexact():
    line, lattice = infinite.line(), infinite.lattice(1)
    assert topo.distance(line, lattice, max_radius=7) == topo.Distance(7, exact=False)
    assert topo.distance(line, lattice, max_vertices=100) == topo.Distance(49, exact=False)
    assert not topo.distance(infinite.regular_tree(30), infinite.regular_tree(30)).exact
    assert topo.distance(line, line) == topo.Distance(math.inf, exact=True)


def test_bad_input():
    line = infinite.line()
    with pytest.raises(ValueError, match="has no root"):
        topo.distance(families.path(2), line)
    with pytest.raises(ValueError, match="unknown vertex"):
        topo.distance((line, "x"), (line, "x"))
    with pytest.raises(ValueError, match="max_radius"):
        topo.distance(line, line, max_radius=-1)
