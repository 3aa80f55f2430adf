from itertools import combinations, islice, permutations, product

import networkx as nx
import pytest

import dynamics
import topo
from dynamics.search.classes import GraphClass

COUNTS = {  # OEIS A001349, A000055 and A035512
    "connected": [1, 1, 2, 6, 21, 112, 853, 11117, 261080],
    "trees": [1, 1, 1, 2, 3, 6, 11, 23, 47, 106, 235, 551, 1301, 3159, 7741],
    "strong": [1, 1, 5, 83, 5048, 1047008],
}


def count(n, kind, locality=None, max_degree=None):
    graphs = GraphClass.checked(n, kind, locality, max_degree)
    return sum(map(len, graphs.grow(graphs.start, 0)))


def least_relabelling(n, arcs):
    return min(tuple(sorted((p[u], p[w]) for u, w in arcs)) for p in permutations(range(n)))


def longest_return(graph):
    digraph = graph.to_networkx().to_directed()
    return max(nx.shortest_path_length(digraph, w, u) for u, w in digraph.edges)


@pytest.mark.parametrize("kind", COUNTS)
def test_counts_match_the_published_ones(kind):
    assert [count(n, kind) for n in range(1, len(COUNTS[kind]) + 1)] == COUNTS[kind]


def test_counts_with_a_degree_bound():  # subcubic graphs, and alkanes
    assert [count(n, "connected", None, 3) for n in range(8, 12)] == [194, 531, 1733, 5524]
    assert count(16, "trees", None, 4) == 10359
    assert count(62, "connected", None, 2) == 2


@pytest.mark.parametrize(("kind", "n"), [("connected", 5), ("trees", 5), ("strong", 3)])
def test_each_class_appears_exactly_once(kind, n):
    pairs = list((permutations if kind == "strong" else combinations)(range(n), 2))
    expected = set()
    for present in product([False, True], repeat=len(pairs)):
        graph = nx.empty_graph(n, nx.DiGraph if kind == "strong" else nx.Graph)
        graph.add_edges_from(pair for pair, here in zip(pairs, present, strict=True) if here)
        digraph = graph.to_directed()
        if nx.is_strongly_connected(digraph) and (kind != "trees" or nx.is_tree(graph)):
            expected.add(least_relabelling(n, digraph.edges))
    found = [
        least_relabelling(n, graph.to_networkx().to_directed().edges)
        for graph in dynamics.generate(n, kind)
    ]
    assert sorted(found) == sorted(expected)


def test_bounds_act_as_filters():
    facts = [(g, longest_return(g), g.degrees.max()) for g in dynamics.generate(4, "strong")]
    for locality, degree in product([1, 2, 3, 9], [2, 3]):
        expected = [g for g, most, top in facts if most <= locality and top <= degree]
        found = dynamics.generate(4, "strong", locality=locality, max_degree=degree)
        assert list(found) == expected
    assert count(7, "strong", 1) == COUNTS["connected"][6]


def test_a_vast_class_starts_at_once():
    for kind in COUNTS:
        assert [g.n for g in islice(dynamics.generate(24, kind), 3)] == [24] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n must be"),
        ({"n": 4, "graphs": "planar"}, "unknown class"),
        ({"n": 4, "locality": 2}, "undirected"),
        ({"n": 4, "max_degree": 1}, "max_degree of at least 2"),
        ({"n": 5, "graphs": "strong", "max_degree": 1, "locality": 3}, "locality of at least 4"),
        ({"n": 2, "graphs": "strong", "locality": 0}, "locality of at least 1"),
    ],
)
def test_bad_classes_are_refused_before_the_first_graph(arguments, message):
    with pytest.raises(ValueError, match=message):
        dynamics.generate(**arguments)


def test_too_many_vertices():
    with pytest.raises(topo.TooLarge, match="at most 62"):
        dynamics.generate(63)
