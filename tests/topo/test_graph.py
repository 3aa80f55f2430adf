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
        (np.ones((2, 3)), "square"),
        (np.array([["a", "b"], ["c", "d"]]), "real numbers"),
        (pd.DataFrame({"source": [0, 1], "target": [1, 2]}), "index must match"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), "more than one vertex"),
        ("graph.txt", "read_graph"),
    ],
)
def test_bad_input_names_the_cause(thing, cause):
    with pytest.raises(ValueError, match=cause):
        topo.as_graph(thing)


def test_a_graph_is_immutable():
    graph = topo.as_graph(nx.path_graph(3))
    with pytest.raises(AttributeError):
        graph.n = 4
    with pytest.raises(ValueError, match="read-only"):
        graph.indices[0] = 2
    with pytest.raises(ValueError, match="unknown vertex 3"):
        graph.neighbors(3)
