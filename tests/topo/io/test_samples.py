"""Small files as people save them, and the public networks."""

import json
from pathlib import Path

import pytest

import topo

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
CAUSES = {
    "snap_truncated.txt": "promises 5 edges and the file has 2",
    "truncated.txt.gz": "compressed data ends early",
    "empty.txt": "holds no vertices or edges",
    "web_page.txt": "looks like HTML, not a graph",
    "matrix_not_square.csv": "2 by 3.*row and column labels differ",
    "unclosed_quote.csv": "line 3: .*unclosed quote",
    "gephi_nodes_table.csv": "node table.*no source and target columns",
    "truncated.gml": "line 7: the file ends inside a block",
    "truncated.graphml": "line 5: the XML ends early",
    "vertex_out_of_range.net": "line 7: vertex 9 exceeds the declared 4",
    "rectangular.mtx": "2 by 3, not square",
    "zero_based.mtx": "line 3: .*index 0; indices start at 1",
    "several.g6": "holds 2 graphs; choose one",
    "truncated.g6": "too few bytes for 10 vertices",
    "illegal_byte.g6": "outside the graph6 range",
}


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" not in EXPECTED[name]])
def test_a_sample_gives_its_graph(name):
    expected = EXPECTED[name]
    if expected["directed"] is None:
        with pytest.raises(ValueError, match="--directed or --undirected"):
            topo.read_graph(SAMPLES / name)
    graph = topo.read_graph(
        SAMPLES / name, directed=False if expected["directed"] is None else None
    )
    assert (graph.n, graph.m) == (expected["n"], expected["m"])
    assert graph.directed == bool(expected["directed"])
    if "labels" in expected:
        assert list(map(str, graph.labels)) == expected["labels"]


@pytest.mark.parametrize("directed", [None, False])
@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" in EXPECTED[name]])
def test_a_bad_sample_is_refused_by_name(name, directed):
    with pytest.raises(ValueError, match=f"{name}.*{CAUSES[name]}"):
        topo.read_graph(SAMPLES / name, directed=directed)


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("loops_duplicates.txt", "dropped 1 loop"),
        ("loops_duplicates.txt", "merged 1 repeated edge"),
        ("weights_3col.txt", "ignored the weights"),
        ("gephi_directed.csv", "ignored the columns 'Id', 'Label', 'Weight'"),
        ("isolated_row.txt", "1 row without a target"),
        ("empty_target.csv", "2 rows without a target"),
        ("explicit_zero.mtx", "1 stored zero"),
        ("title_row.csv", "1 title row"),
    ],
)
def test_cleaning_is_reported(name, notice):
    with pytest.warns(topo.GraphWarning, match=notice):
        topo.read_graph(SAMPLES / name, directed=False)


@pytest.mark.parametrize(
    ("name", "directed", "n", "m"),
    [
        ("power-grid.txt", False, 4941, 6594),
        ("ca-GrQc.txt.gz", None, 5242, 14484),
        ("facebook_combined.txt.gz", False, 4039, 88234),
        ("email-Eu-core.txt", True, 1005, 24929),
        ("polblogs.gml", None, 1490, 19022),
        ("p2p-Gnutella31.txt.gz", None, 62586, 147892),
        ("karnataka-village-1.csv.gz", None, 843, 3398),
    ],
)
def test_public_networks(networks, name, directed, n, m):
    graph = topo.read_graph(networks / name, directed=directed)
    assert (graph.n, graph.m) == (n, m)
