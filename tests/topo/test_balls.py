import itertools
import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families, infinite
from topo.balls import ball_sizes

pytestmark = pytest.mark.filterwarnings("ignore:the matrix is asymmetric")

KINDS = {
    "topo": lambda graph: graph,
    "networkx": topo.Graph.to_networkx,
    "igraph": topo.Graph.to_igraph,
    "csr": topo.Graph.to_scipy,
    "coo": lambda graph: graph.to_scipy().tocoo(),
    "dense": lambda graph: graph.to_scipy().toarray(),
    "frame": lambda graph: pd.DataFrame(graph.to_scipy().toarray()),
    "lazy": lambda graph: topo.LazyGraph(graph.neighbors, 0),
}


def literal_ball(graph, root, radius):
    return topo.as_graph(nx.ego_graph(graph.to_networkx(), root, radius)).rooted(root)


@given(graphs(max_n=12), st.integers(0, 11), st.integers(0, 4))
def test_definition_3_7(graph, root, radius):
    root %= graph.n
    expected = literal_ball(graph, root, radius)
    for kind, convert in KINDS.items():
        ball = topo.ball(convert(graph), root, radius)
        assert ball == expected
        assert ball.directed == expected.directed
        assert kind == "lazy" or list(ball.labels) == sorted(ball.labels)


@pytest.mark.parametrize("kind", ["topo", "networkx", "igraph", "csr", "lazy"])
def test_small_and_large_balls_of_a_large_graph_with_a_hub(kind):
    wheel = families.wheel(5_000)
    spokes = (wheel.tails != 0) | (wheel.indices % 50 == 1)
    directed = topo.Graph.from_edges(wheel.n, wheel.tails[spokes], wheel.indices[spokes])
    for graph in wheel, directed:
        converted, plain = KINDS[kind](graph), graph.to_networkx()
        for radius in 1, 2, 3:
            members = nx.single_source_shortest_path_length(plain, 70, radius)
            assert topo.ball(converted, 70, radius) == graph.subgraph(list(members)).rooted(70)


@pytest.mark.parametrize("kind", ["topo", "networkx", "igraph"])
def test_labels_attributes_and_colours_are_kept(kind):
    named = families.path(4).with_labels("dcba").with_attributes({"x": [None, None, 1, 2]})
    graph = KINDS[kind](named)
    ball = topo.ball(graph, "b", 1)
    assert (ball.labels, ball.root, ball.attributes["x"]) == (tuple("cba"), "b", (None, 1, 2))
    expected = topo.canonical_form(ball, colors="x")
    assert expected != topo.canonical_form(ball)
    for colors in "x", {"c": None, "b": 1, "a": 2}, [None, None, 1, 2]:
        colored = pickle.loads(pickle.dumps(topo.ball(graph, "b", 1, colors=colors)))
        assert topo.canonical_form(colored) == expected
    assert topo.ball(graph, "d", 1, colors="x").n == 2
    with pytest.raises(ValueError, match="no vertex attribute 'y'"):
        topo.ball(graph, "d", 1, colors="y")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "lazy"])
def test_bad_input(kind):
    graph = KINDS[kind](families.path(30))
    for root in 30, -1, "0", [0]:
        with pytest.raises(ValueError, match="unknown vertex"):
            topo.ball(graph, root, 1)
    for radius in -1, 1.5, None:
        with pytest.raises(ValueError, match="radius"):
            topo.ball(graph, 0, radius)
    with pytest.raises(topo.TooLarge, match="radius 4 is the last"):
        topo.ball(graph, 15, 9, max_vertices=10)
    assert topo.ball(graph, 0, 10**30, max_vertices=30).n == 30


def test_loops_and_repeats_are_cleaned_with_a_warning():
    edges = [(0, 1), (0, 1), (1, 1), (1, 2)]
    lazy = topo.LazyGraph({0: [1, 1], 1: [0, 1, 2], 2: [1]}.get, 0)
    for graph in nx.MultiGraph(edges), igraph.Graph(edges), lazy:
        with pytest.warns(topo.GraphWarning) as caught:
            assert topo.ball(graph, 0, 1) == families.path(2).rooted(0)
        assert sorted(str(warning.message).split()[0] for warning in caught) == [
            "dropped",
            "merged",
        ]


def test_a_bad_entry_in_a_row_that_is_read():
    with pytest.raises(ValueError, match="NaN"):
        topo.ball(np.array([[0, np.nan], [1, 0]]), 0, 1)


def test_only_the_ball_is_read():
    asked = []
    topo.ball(topo.LazyGraph(lambda v: asked.append(v) or [v - 1, v + 1], 0), 0, 2)
    assert sorted(asked) == [-2, -1, 0, 1, 2]


def test_a_ball_that_outgrows_its_budget():
    with pytest.raises(topo.TooLarge, match="radius 5 is the last"):
        topo.ball(infinite.regular_tree(3), 0, 1000, max_vertices=100)
    assert topo.largest_ball(infinite.regular_tree(3), 0, 1000, 100).radius == 5


@pytest.mark.parametrize(
    ("neighbors", "message"),
    [
        (itertools.count, "never end"),
        (itertools.repeat, "never end"),
        (lambda v: None, "must list vertices"),
        (lambda v: [[v]], "not hashable"),
    ],
)
def test_bad_neighbour_functions(neighbors, message):
    with pytest.raises(ValueError, match=message):
        topo.ball(topo.LazyGraph(neighbors, 0), 0, 2)


@pytest.mark.parametrize(
    ("graph", "finite", "root"),
    [
        (infinite.line(), nx.cycle_graph(20), 0),
        (infinite.ray(), nx.path_graph(20), 0),
        (infinite.directed_ray(), nx.cycle_graph(20, nx.DiGraph), 0),
        (infinite.ladder(), nx.circular_ladder_graph(20), 0),
        (infinite.lattice(3), nx.grid_graph([9, 9, 9]), (4, 4, 4)),
        (infinite.honeycomb(), nx.hexagonal_lattice_graph(8, 8, periodic=True), (0, 0)),
        (infinite.regular_tree(2), nx.cycle_graph(20), 0),
    ],
)
def test_infinite_graphs_look_like_their_finite_relatives(graph, finite, root):
    ball = topo.ball(pickle.loads(pickle.dumps(graph)), graph.root, 4)
    assert topo.isomorphism(ball, topo.ball(finite, root, 4))
    assert (ball.directed, ball.degrees.max()) == (not graph.undirected, graph.max_degree)
    with pytest.raises(ValueError, match="unknown vertex"):
        topo.ball(graph, "x", 1)


def test_the_regular_tree_is_the_same_from_every_vertex():
    tree = infinite.regular_tree(4)
    (form,) = {topo.canonical_form(topo.ball(tree, v, 3)) for v in range(20)}
    assert (form.n, form.m, form.directed) == (53, 52, False)


def test_numpy_integers_do_not_wrap_round_in_infinite_graphs():
    assert set(topo.ball(topo.infinite.ray(), np.uint8(255), 1)) == {254, 255, 256}
    assert (-1, 0) in topo.ball(topo.infinite.lattice(2), (np.uint8(0), 0), 1)


def test_a_loop_in_an_igraph_ball_is_counted_once():
    graph = topo.families.path(2).to_igraph()
    graph.add_edge(1, 1)
    with pytest.warns(topo.GraphWarning, match="dropped 1 loop"):
        assert topo.ball(graph, 0, 1).edges() == [(0, 1)]


def test_igraph_names_of_mixed_types():
    graph = topo.families.path(3).with_labels([np.int64(1), (1, 2), ()])
    for root in graph:
        assert topo.ball(graph.to_igraph(), root, 1) == topo.ball(graph, root, 1)


@given(graphs(max_n=9), st.integers(0, 30))
def test_ball_sizes_are_those_of_the_balls_within_the_limit(graph, max_arcs):
    def size(root, radius):
        inner = topo.ball(graph, root, radius - 1).labels if radius else []
        followed = graph.degrees[list(inner)].sum()
        return topo.ball(graph, root, radius).n if followed <= max_arcs else -1

    radii = [0, 1, 1, 3, 50]
    expected = [[size(root, radius) for radius in radii] for root in graph]
    assert ball_sizes(graph, range(graph.n), radii, max_arcs).tolist() == expected
    assert ball_sizes(graph, [0], [50]).tolist() == [[topo.ball(graph, 0, 50).n]]
