import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs


@given(graphs())
def test_conversions_round_trip(graph):
    assert topo.as_graph(graph.to_scipy(), directed=True) == graph
    named = graph.with_labels([f"v{-u}" for u in range(graph.n)])
    named = named.with_attributes({"age": range(graph.n)})
    for copy in (named.to_networkx(), named.to_igraph(), pickle.loads(pickle.dumps(named))):
        back = topo.as_graph(copy)
        assert (back, back.labels, back.attributes) == (named, named.labels, named.attributes)


@given(graphs(max_n=30), st.data())
def test_subgraph_and_reverse_match_networkx(graph, data):
    kept = data.draw(st.lists(st.sampled_from(graph.labels)))
    theirs = graph.to_networkx().to_directed()
    assert graph.subgraph(kept) == topo.as_graph(theirs.subgraph(kept))
    assert graph.reverse() == topo.as_graph(theirs.reverse())
    assert graph.mutual() == topo.as_graph(theirs.to_undirected())


def test_both_arcs_are_an_undirected_edge():
    graph = topo.as_graph(nx.DiGraph([("b", "a"), ("a", "b")]))
    assert (graph.directed, graph.m, graph.labels) == (False, 1, ("b", "a"))
    assert {graph} == {topo.as_graph(nx.Graph([("a", "b")]))}
    assert graph != graph.rooted("a") != graph.rooted("b")


def test_cleaning_warns_at_the_callers_line():
    with pytest.warns(topo.GraphWarning) as caught:
        graph = topo.as_graph(nx.MultiGraph([(0, 0), (0, 1), (1, 0)]))
    assert [str(w.message) for w in caught] == ["dropped 1 loop", "merged 1 repeated edge"]
    assert (graph.m, caught[0].filename) == (1, __file__)


def test_matrices():
    stored_zero = scipy.sparse.coo_array(([1, 0], ([0, 1], [1, 0])), shape=(2, 2))
    with pytest.warns(topo.GraphWarning, match="asymmetric"):
        assert topo.as_graph(stored_zero).edges() == [(0, 1)]
    frame = pd.DataFrame([[1, 0], [0, 0]], index=["a", "b"], columns=["b", "a"])
    assert topo.as_graph(frame, directed=True, reverse=True).edges() == [("b", "a")]


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (np.array([[0, np.nan], [1, 0]]), "NaN"),
        (np.array([[0, -1], [1, 0]]), "negative"),
        (np.ma.masked_equal([[0, 9], [1, 0]], 9), "masked"),
        (pd.DataFrame([[0, None], [1, 0]], dtype="Int64"), "NaN"),
        (igraph.Graph(2, vertex_attrs={"name": [[1], [2]]}), "hashable"),
        (np.ones((2, 3)), "square"),
        (np.array([["a", "b"], ["c", "d"]]), "real numbers"),
        (pd.DataFrame({"source": [0, 1], "target": [1, 2]}), "directed=True"),
        (pd.DataFrame(np.eye(3), index=list("abc"), columns=list("xyz")), "index must match"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), "more than one vertex"),
        ("graph.txt", "read_graph"),
    ],
)
def test_bad_input_names_the_cause(thing, cause):
    with pytest.raises(ValueError, match=cause):
        topo.as_graph(thing)
    with pytest.raises(ValueError, match=cause):
        topo.ball(thing, 0, 2) if isinstance(thing, np.ndarray) else topo.canonical_form(thing)


def test_a_graph_is_immutable():
    graph = topo.as_graph(nx.path_graph(3))
    with pytest.raises(AttributeError):
        graph.n = 4
    with pytest.raises(AttributeError):
        del graph.n
    with pytest.raises(ValueError, match="read-only"):
        graph.indices[0] = 2
    with pytest.raises(ValueError, match="unknown vertex 3"):
        graph.neighbors(3)


def test_later_changes_to_the_callers_data_do_not_reach_the_graph():
    tails, heads, labels = np.array([0, 1], np.int32), np.array([1, 2], np.int32), np.arange(5, 8)
    graph = topo.Graph.from_edges(3, tails, heads, labels=labels, attributes={"c": labels})
    chosen = np.array([2, 1], np.int32)
    part = graph.subgraph(chosen)
    assert chosen.tolist() == [2, 1]
    tails[:] = heads[:] = labels[:] = chosen[:] = 0
    assert (graph.edges(), graph.attributes["c"]) == ([(5, 6), (6, 7)], (5, 6, 7))
    assert part.edges() == [(6, 7)]


@pytest.mark.parametrize("values", [{0: "a", 1: "b"}, {"a", "b"}, 2, "abc", np.arange(3)])
def test_labels_and_attributes_must_be_one_for_each_vertex_in_order(values):
    pair = topo.families.path(2)
    for call in (
        lambda: pair.with_labels(values),
        lambda: pair.with_attributes({"c": values}),
        lambda: topo.Graph.from_edges(2, [0], [1], labels=values),
        lambda: topo.Graph.from_edges(2, [0], [1], attributes={"c": values}),
    ):
        with pytest.raises(ValueError, match=r"vertex order|for 2 vertices"):
            call()


def test_dates_stay_dates():
    dates = np.array(["2020-01-01", "2020-01-02"], "M8[ns]")
    assert topo.families.path(2).with_labels(dates).neighbors(dates[0]) == [dates[1]]


def test_a_root_survives_changes_that_keep_the_vertices():
    rooted = topo.families.directed_path(3).rooted(1)
    assert rooted.with_attributes({"c": "xyz"}) == rooted.reverse().reverse() == rooted
    changed = topo.as_graph(rooted, directed=False, reverse=True, labels="abc")
    assert changed == topo.families.path(3).with_labels("abc").rooted("b")


def test_labels_that_compare_oddly():
    graph = topo.families.path(4).with_labels([np.int64(1), (1, 2), float("nan"), None])
    for u in graph:
        assert [graph.rooted(u) == graph.rooted(w) for w in graph] == [u is w for w in graph]
    assert topo.distance((graph, np.int64(1)), (graph, (1, 2))).radius == 0


def test_directed_is_a_truth_value():
    assert not topo.as_graph(topo.families.directed_path(3), directed=np.False_).directed
    with pytest.raises(ValueError, match="directed must be"):
        topo.as_graph(topo.families.path(3), directed="no")


def test_igraph_gets_both_the_labels_and_an_attribute_called_name():
    graph = topo.families.path(2).with_labels([7, 8]).with_attributes({"name": "ab", 5: "xy"})
    back = topo.as_graph(graph.to_igraph())
    assert (back.labels, dict(back.attributes)) == ((7, 8), {"name": ("a", "b"), "5": ("x", "y")})


@given(graphs())
def test_the_networkx_copy_is_as_if_built_edge_by_edge(graph):
    ours = graph.to_networkx()
    theirs = nx.empty_graph(graph.labels, type(ours))
    theirs.add_edges_from(graph.edges())
    for copy in ours, theirs:
        nx.set_edge_attributes(copy, {edge: k for k, edge in enumerate(graph.edges())}, "k")
    assert nx.utils.graphs_equal(ours, theirs)
    assert not graph.directed or ours.pred == theirs.pred


def test_the_centre_lies_in_the_largest_part():
    assert topo.center(nx.disjoint_union(nx.path_graph(2), nx.path_graph(5))) == 4
