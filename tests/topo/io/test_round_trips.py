"""What we write reads back, here and elsewhere; and what other libraries write reads here."""

import io

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

AWKWARD = ["source", "Target", "NA", "007", "=1+1", "'=x", "# x", "#x", "%", "{'a': 1}", "*Arcs"]
awkward_labels = st.sampled_from(AWKWARD) | st.text(
    " \t\r\n\"',;|#<&é\xa0x=", min_size=1, max_size=4
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")


@pytest.mark.parametrize("name", ["g.txt", "g.csv", "g.tsv", "g.graphml", "g.edges.gz"])
@given(graph=graphs(), data=st.data())
def test_any_labels_read_back(folder, name, graph, data):
    labels = data.draw(st.lists(awkward_labels, min_size=graph.n, max_size=graph.n, unique=True))
    for written in (graph, graph.with_labels(labels)):
        topo.write_graph(written, folder / name)
        assert topo.read_graph(folder / name) == written


@pytest.mark.parametrize("name", ["g.txt", "g.csv"])
@pytest.mark.parametrize("last", ["-0", "7 ", "007", "+7", "0x7", "7.0", "NA"])
def test_a_large_file_keeps_a_late_label_that_is_no_integer(folder, name, last, monkeypatch):
    monkeypatch.setattr("topo.tables.text.LARGE_BYTES", 0)
    written = topo.families.path(151).with_labels([*map(str, range(150)), last])
    topo.write_graph(written, folder / name)
    assert topo.read_graph(folder / name) == written


def test_graphml_attributes_reach_other_readers(tmp_path):
    columns = {
        "error": [np.float64(0.25), float("nan"), 1e-300],
        "degree": np.array([1, 2, 1]),
        "exact": [True, False, None],
        "kind": ["<a>", "b & c", None],
    }
    topo.write_graph(topo.from_graph6("Bg").with_attributes(columns), tmp_path / "g.graphml")
    theirs = nx.read_graphml(tmp_path / "g.graphml")
    assert theirs.nodes["0"] == {"error": 0.25, "degree": 1, "exact": True, "kind": "<a>"}
    assert topo.read_graph(tmp_path / "g.graphml").attributes["error"] == (0.25, None, 1e-300)


def test_csv_keeps_formulas_from_a_spreadsheet(tmp_path):
    topo.write_graph(nx.Graph([("=cmd()", "b")]), tmp_path / "g.csv")
    assert (tmp_path / "g.csv").read_text() == "Source,Target,Type\n'=cmd(),b,Undirected\n"


def test_a_refused_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "g.graphml"
    path.write_text("old")
    with pytest.raises(ValueError, match="both be written as '1'"):
        topo.write_graph(nx.Graph([(1, "1")]), path)
    with pytest.raises(ValueError, match="cannot write"):
        topo.write_graph(nx.path_graph(2), tmp_path / "g.gml")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(graphs(min_n=3))
def test_files_that_other_libraries_write(folder, graph):
    graph = graph.with_labels([f"v{k} é" for k in range(graph.n)])
    other = graph.to_networkx()
    writers = {
        "nx.gml": lambda path: nx.write_gml(other, path),
        "nx.graphml": lambda path: nx.write_graphml(other, path),
        "nx.gexf": lambda path: nx.write_gexf(other, path),
        "nx.net": lambda path: nx.write_pajek(other, path),
        "igraph.gml": graph.to_igraph().write_gml,
        "igraph.graphml": graph.to_igraph().write_graphml,
        "pandas.csv": nx.to_pandas_adjacency(other).to_csv,
    }
    for name, write in writers.items():
        write(str(folder / name))
        assert topo.read_graph(folder / name) == graph
    scipy.io.mmwrite(folder / "scipy.mtx", graph.to_scipy())
    np.savetxt(folder / "numpy.txt", graph.to_scipy().toarray())
    for name in ("scipy.mtx", "numpy.txt"):
        assert topo.read_graph(folder / name, labels=graph.labels) == graph


@given(st.lists(graphs(min_n=0, max_n=9), max_size=6))
def test_graph6_streams(some):
    text = "".join(f"{topo.to_graph6(graph)}\n" * 2 for graph in some)
    assert list(topo.read_graphs(io.StringIO(text))) == [g for g in some for _ in range(2)]


@pytest.mark.parametrize("n", [1, 2, 4, 8, 16, 17, 62, 63, 64])
def test_graph6_and_sparse6_agree_with_networkx(n):
    for seed in range(4):
        other = nx.gnp_random_graph(n, 2 / n, seed=seed)
        graph = topo.as_graph(other)
        assert topo.to_graph6(graph).encode() == nx.to_graph6_bytes(other, header=False).strip()
        assert topo.from_graph6(nx.to_graph6_bytes(other)) == graph
        assert topo.from_graph6(nx.to_sparse6_bytes(other)) == graph


def test_a_bad_line_in_a_stream_is_named():
    with pytest.raises(ValueError, match="line 3: too few bytes"):
        list(topo.read_graphs(io.StringIO("Ch\n\nIh?\n")))
