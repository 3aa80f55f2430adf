import io

import numpy as np
import pytest
from matplotlib import pyplot

import topo
from topo import families
from topo.drawing import layout


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("graph", [families.star(9), families.empty(4), families.grid(4, 4)])
def test_the_layout_is_repeatable_and_keeps_vertices_apart(graph):
    points = layout(graph)
    assert np.array_equal(points, layout(graph.to_networkx()))
    gaps = np.linalg.norm(points[:, None] - points, axis=2)
    assert gaps[np.triu_indices(graph.n, 1)].min() > 0.3


def test_the_root_is_ringed_and_only_one_way_edges_have_arrows():
    graph = topo.Graph.from_edges(3, [0, 1, 1], [1, 0, 2]).rooted(1)
    ax = topo.draw(graph, positions={0: (0, 0), 1: (1, 0), 2: (1, 1)}, values=[0, 1, np.nan])
    edges, arrows, ring, vertices = ax.collections
    assert (len(edges.get_paths()), len(arrows.get_paths())) == (2, 1)
    assert ring.get_offsets().tolist() == [[1, 0]]
    assert vertices.get_offsets().tolist() == [[0, 0], [1, 0], [1, 1]]


def test_labels_stay_text():
    ax = topo.draw(families.path(2).with_labels([r"$\bad$", "b"]), title=r"$\bad$")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == [r"$\bad$", "b"]


def test_bad_input():
    with pytest.raises(topo.TooLarge, match="1,000 vertices"):
        topo.draw(families.path(1001))
    with pytest.raises(ValueError, match="two numbers"):
        topo.draw(families.path(2), positions=[1, 2])


def test_only_some_vertices_may_be_labelled():
    ax = topo.draw(topo.families.path(3), labels={1: "hub"})
    assert [text.get_text() for text in ax.texts] == ["hub"]


def test_labels_do_not_cover_one_another():
    ax = topo.draw(topo.datasets.load("florentine"), pyplot.subplots(figsize=(3.5, 3.5))[1])
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent().padded(-1) for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 15


@pytest.mark.filterwarnings("ignore:Glyph")
def test_an_svg_keeps_labels_as_text():
    names, svg = ["王小明", "प्रिया", "김민수"], io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        topo.draw(families.path(3).with_labels(names)).figure.savefig(svg, format="svg")
    assert all(f">{name}</text>" in svg.getvalue() for name in names)
