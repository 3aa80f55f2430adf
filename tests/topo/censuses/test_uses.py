"""Comparisons, the matrix of D, and local properties."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families
from topo.censuses import distances, rewired


@given(graphs(), graphs(), st.integers(0, 2), st.booleans())
def test_total_variation_is_that_of_the_counts(first, second, radius, colored):
    ours = topo.census(first, radius, colors=(lambda v: v % 2) if colored else None)
    theirs = topo.census(second, radius, colors=(lambda v: v % 3) if colored else None)
    gaps = [
        abs(ours.counts.get(form, 0) / first.n - theirs.counts.get(form, 0) / second.n)
        for form in ours.counts | theirs.counts
    ]
    found = topo.compare_censuses(ours, theirs)
    assert found.distance == pytest.approx(sum(gaps) / 2)
    assert found.singleton_shares == (ours.singletons / first.n, theirs.singletons / second.n)
    assert (found.kind, found.null_distance) == ("exact", None)


def test_the_null_model_shows_what_the_degrees_do_not_explain():
    found = topo.compare_censuses(families.small_world(400, 4, 0.05), radius=1)
    assert found.distance > 0.9 > 0.2 > found.null_distance > 0
    assert found.kind == "estimated"


@given(graphs(min_n=0, max_n=12))
def test_rewiring_keeps_the_degrees(graph):
    new = rewired(graph)
    assert new.degrees.tolist() == graph.degrees.tolist()
    assert new.reverse().degrees.tolist() == graph.reverse().degrees.tolist()


def test_rewiring_is_uniform():
    random = np.random.default_rng(0)
    seen = Counter(tuple(rewired(families.path(5), rng=random).edges()) for _ in range(700))
    assert len(seen) == 7  # six paths, and a triangle beside an edge
    assert 65 < min(seen.values()) <= max(seen.values()) < 135


def test_comparing_needs_one_radius():
    graph = families.path(4)
    for sides in [(graph, graph), (topo.census(graph, 1), topo.census(graph, 2))]:
        with pytest.raises(ValueError, match="give a radius"):
            topo.compare_censuses(*sides)


@settings(max_examples=25)
@given(graphs(max_n=6), st.sampled_from([None, 0, 1, 2]), st.booleans())
def test_the_matrix_holds_each_distance(graph, max_radius, colored):
    options = {"max_radius": max_radius, "colors": (lambda v: v == 1) if colored else None}
    roots = [*reversed(graph.labels), 0]
    matrix = topo.distance_matrix(graph, roots, **options)
    for (i, u), (j, v) in combinations(enumerate(roots), 2):
        expected = topo.distance((graph, u), (graph, v), **options)
        assert matrix[u, v] == expected
        assert (matrix.values[j, i], matrix.exact[i, j]) == (expected.value, expected.exact)
    for radius, classes in enumerate(matrix.tree):
        for (k, ours), (j, theirs) in product(enumerate(classes), repeat=2):
            assert (matrix[ours[0], theirs[-1]].radius >= radius) == (k == j)


def test_the_matrix_of_several_rooted_graphs():
    rooted = [topo.infinite.line(), (families.cycle(10), 0), families.path(30).rooted(15)]
    matrix = topo.distance_matrix(rooted, max_radius=6)
    assert matrix.radii.tolist() == [[np.inf, 4, 6], [4, np.inf, 4], [6, 4, np.inf]]
    assert matrix.exact[0].tolist() == [True, True, False]
    assert matrix.linkage()[:, 2].tolist() == [2**-6, 2**-4]
    assert topo.distance_matrix(rooted[1:])[0, 1].radius == 4
    with pytest.raises(ValueError, match="max_radius"):
        topo.distance_matrix(rooted)


def test_too_many_roots_still_have_a_tree(monkeypatch):
    monkeypatch.setattr(distances, "MAX_MATRIX_ROOTS", 3)
    matrix = topo.distance_matrix(families.path(4))
    assert matrix.tree == [[[0, 1, 2, 3]], [[0, 3], [1, 2]]]
    with pytest.raises(topo.TooLarge, match="3 roots"):
        matrix.to_frame()


@given(graphs(max_n=12), st.integers(0, 3), st.integers(1, 3))
def test_local_properties(graph, radius, reach):
    def odd(ball):
        asked.append(ball)
        return topo.ball(ball, ball.root, reach).n % 2

    asked = []
    found = topo.local_property(graph, odd, radius)
    assert len(asked) == len(found.census.sizes)
    balls = {v: topo.ball(graph, v, radius) for v in graph}
    assert found.vertices == [v for v in graph if odd(balls[v])]

    def decides(r):
        classes = topo.census(graph, r).classes.tolist()
        return len(set(zip(classes, found.holds.tolist(), strict=True))) == len(set(classes))

    assert found.deciding_radius == next(filter(decides, range(radius + 1)))
    covered = [u for v in found.witnesses for u in balls[v]]
    assert len(covered) == len(set(covered))
    assert set(found.witnesses) <= set(found.vertices)
    assert all(set(covered) & set(balls[v]) for v in found.vertices)
    assert found.to_frame().witness.sum() == len(found.witnesses)


def test_plots_show_the_results():
    from matplotlib import pyplot

    census = topo.census(families.star(2000), 1)
    assert [bar.get_height() for bar in census.plot().patches] == census.shares.tolist()
    ax = topo.census(families.path(2), 0, colors={0: "$a^$", 1: "_b"}).plot()
    ax.figure.canvas.draw()
    shown = [tuple(inset.collections[-1].get_facecolor()[0]) for inset in ax.child_axes]
    assert shown == [key.get_facecolor() for key in ax.get_legend().legend_handles]
    comparison = topo.compare_censuses(families.path(10), families.cycle(10), 2)
    assert list(comparison.plot().lines[0].get_ydata()) == [0, 0.2, 0.4]
    tree = topo.distance_matrix(families.directed_path(2).with_labels(["$a^$", "b"])).plot()
    tree.figure.canvas.draw()
    assert {text.get_text() for text in tree.get_yticklabels()} == {"$a^$", "b"}
    pyplot.close("all")
