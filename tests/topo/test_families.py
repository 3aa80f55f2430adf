import inspect
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest

import topo
from topo import families, random_edges

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (families.empty(3), nx.empty_graph(3)),
        (families.path(1), nx.path_graph(1)),
        (families.path(6), nx.path_graph(6)),
        (families.directed_path(4), nx.path_graph(4, nx.DiGraph)),
        (families.cycle(2), nx.path_graph(2)),
        (families.cycle(6), nx.cycle_graph(6)),
        (families.directed_cycle(1), nx.path_graph(1)),
        (families.directed_cycle(5), nx.cycle_graph(5, nx.DiGraph)),
        (families.star(6), nx.star_graph(5)),
        (families.wheel(6), nx.wheel_graph(6)),
        (families.complete(5), nx.complete_graph(5)),
        (families.complete_bipartite(2, 3), nx.complete_bipartite_graph(2, 3)),
        (families.grid(3, 4), nx.grid_2d_graph(3, 4)),
        (families.torus(2, 5), nx.grid_2d_graph(2, 5, periodic=True)),
        (families.torus(4, 5), nx.grid_2d_graph(4, 5, periodic=True)),
        (families.ladder(8), nx.ladder_graph(4)),
        (families.circular_ladder(10), nx.circular_ladder_graph(5)),
        (families.rook(3, 4), nx.line_graph(nx.complete_bipartite_graph(3, 4))),
        (families.petersen(), nx.petersen_graph()),
        (families.hypercube(4), nx.hypercube_graph(4)),
        (families.balanced_tree(3, 2), nx.balanced_tree(3, 2)),
        (families.windmill(3, 4), nx.windmill_graph(3, 4)),
        (families.erdos_renyi(6, 1), nx.complete_graph(6)),
        (families.random_digraph(6, 1), nx.complete_graph(6)),
    ],
)
def test_against_networkx(graph, expected):
    assert graph.labels == tuple(range(len(expected)))
    assert nx.is_isomorphic(graph.to_networkx(), expected)


def same_rows(graph, theirs):
    expected = topo.as_graph(nx.convert_node_labels_to_integers(theirs))
    return all(
        map(np.array_equal, (graph.indptr, graph.indices), (expected.indptr, expected.indices))
    )


@pytest.mark.parametrize(("a", "b"), list(product(range(1, 5), repeat=2)))
def test_rows_that_are_written_directly(a, b):
    assert same_rows(families.grid(a, b), nx.grid_2d_graph(a, b))
    assert same_rows(families.torus(a, b), nx.grid_2d_graph(a, b, periodic=True))
    assert same_rows(families.balanced_tree(a, b - 1), nx.balanced_tree(a, b - 1))
    assert same_rows(families.star(a), nx.star_graph(a - 1))
    assert same_rows(families.directed_path(a), nx.path_graph(a, nx.DiGraph))
    assert families.erdos_renyi(a + b - 1, 1) == families.complete(a + b - 1)


def test_pruefer_sequences_decode_as_in_networkx():
    for code in product(range(5), repeat=3):
        ends = random_edges.pruefer_tree(np.array([*code, 4], np.int32))
        assert same_rows(
            topo.Graph.from_edges(5, *ends, mutual=True), nx.from_prufer_sequence(code)
        )


@pytest.mark.parametrize("n", range(1, 11))
def test_random_families_are_simple_at_every_density(n):
    assert nx.is_tree(families.random_tree(n).to_networkx())
    for degree in range(n):
        if n * degree % 2 == 0:
            assert set(families.random_regular(n, degree).degrees) == {degree}
        if degree % 2 == 0:
            assert families.small_world(n, degree, 1).m == n * degree // 2
        if degree:
            assert families.scale_free(n, degree).m == degree * (n - degree)


@pytest.mark.parametrize(
    ("ours", "theirs", "arguments"),
    [
        (families.small_world, nx.watts_strogatz_graph, (4, 2, 0.4)),
        (families.scale_free, nx.barabasi_albert_graph, (5, 2)),
        (families.random_regular, lambda n, d, seed: nx.random_regular_graph(d, n, seed), (5, 2)),
    ],
)
def test_random_families_follow_the_laws_of_networkx(ours, theirs, arguments):
    draws, counts = 1500, (Counter(), Counter())
    for seed in range(draws):
        pair = ours(*arguments, rng=seed).edges(), theirs(*arguments, seed=seed).edges
        for count, edges in zip(counts, pair, strict=True):
            count[frozenset(map(frozenset, edges))] += 1
    for graph in counts[0] | counts[1]:
        a, b = (count[graph] for count in counts)
        assert (a - b) ** 2 < 16 * (a + b)


def test_the_royal_family_of_example_2_7():
    graph = families.royal_family(5, royals=2)
    assert [graph.neighbors(v) for v in graph] == [[1, 2], [0], [0, 1, 3], [0, 1, 2, 4], [0, 1, 3]]


def test_shrikhande_is_strongly_regular():
    assert nx.intersection_array(families.shrikhande().to_networkx()) == ([6, 3], [1, 2])


@pytest.mark.parametrize(
    ("make", "arguments", "edges"),
    [
        (families.erdos_renyi, [0.1], pytest.approx(1990, rel=0.1)),
        (families.random_digraph, [0.1], pytest.approx(3980, rel=0.1)),
        (families.random_regular, [3], 300),
        (families.random_regular, [196], 19_600),
        (families.random_tree, [], 199),
        (families.small_world, [4], 400),
        (families.scale_free, [2], 396),
    ],
)
def test_random_families_are_seeded(make, arguments, edges):
    graph = make(200, *arguments)
    assert (graph.n, graph.m) == (200, edges)
    assert graph == make(200, *arguments) != make(200, *arguments, rng=1)


@pytest.mark.parametrize("name", sorted(set(families.__all__) - {"petersen", "shrikhande"}))
def test_absurd_sizes_are_refused(name):
    make = getattr(families, name)
    needed = [p.name for p in inspect.signature(make).parameters.values() if p.default is p.empty]
    for size, error in (10**30, topo.TooLarge), (-1, ValueError), (2.5, ValueError):
        with pytest.raises(error):
            make(*(0.5 if parameter == "p" else size for parameter in needed))


def test_a_ring_too_dense_to_rewire_is_refused():
    with pytest.raises(topo.TooLarge, match="dense"):
        families.small_world(3000, 2998, 1)
