"""The rules and options that turn rows into edges, for files of every kind and for DataFrames."""

import io
import itertools
import json
import shlex
import warnings
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from click.testing import CliRunner

import dynamics.cli
import topo
import topo.cli
from topo.io import Layout, read_rows

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

HERE = Path(__file__).parent
SURVEYS = json.loads((HERE / "surveys" / "expected.json").read_text("utf-8"))
VERSION_1 = json.loads((HERE / "version1" / "expected.json").read_text("utf-8"))
VILLAGES = "village,ego,alter,tie\n1,1,2,1\n1,2,3,0\n2,1,3,1\n2,3,4,1\n2,5,1,0\n"
ABC = [("a", "b"), ("b", "c")]


def read(text, directed=True, **options):
    return topo.read_graph(io.StringIO(text), directed=directed, **options)


def notices(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call()
    return result, " ".join(str(notice.message) for notice in caught)


def dyads(pairs, yes="1", no="0"):
    rows = (f"{u},{w},{yes if w == u + 1 else no}\n" for u, w in pairs)
    return "ego,alter,tie\n" + "".join(rows)


@pytest.mark.parametrize("name", SURVEYS)
def test_a_survey_file_behaves_as_expected(name):
    expected, path = SURVEYS[name], HERE / "surveys" / name
    options = expected.get("options", {})

    def is_right(graph):
        labels = expected.get("labels", list(graph.labels))
        return (graph.n, graph.m, list(graph.labels)) == (expected["n"], expected["m"], labels)

    try:
        graph, said = notices(lambda: topo.read_graph(path, **expected["call"]))
        behaviour = "right" if is_right(graph) else "warned"
    except ValueError as error:
        behaviour, said = "refused", str(error)
    assert behaviour in expected["plain"]
    if behaviour != "right" and options:
        assert any(f"--{option}" in said for option in options)
    if options:
        assert is_right(topo.read_graph(path, **expected["call"], **options))


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", VERSION_1)
def test_files_that_the_first_release_wrote_read_as_they_did(name, large, monkeypatch):
    monkeypatch.setattr("topo.tables.text.LARGE_BYTES", 0 if large else 10**9)
    graph, expected = topo.read_graph(HERE / "version1" / name), VERSION_1[name]
    assert list(graph.labels) == expected["labels"]
    assert (list(map(list, graph.edges())), graph.directed) == (
        expected["edges"],
        expected["directed"],
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "dta", "parquet", "frame"])
def test_every_kind_of_table_takes_the_same_path(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "village": ["A", "A", "B", "B", "B"],
            "id": [1, 2, 1, 2, 3],
            "first": [2, np.nan, 3, -99, 1],
            "second": ["", "1", "2", "3", ""],
        }
    )
    path = tmp_path / f"survey.{suffix}"
    if suffix == "dta":
        frame.to_stata(path, write_index=False)
    elif suffix != "frame":
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    source, load = (frame, topo.as_graph) if suffix == "frame" else (path, topo.read_graph)
    options = {"columns": ("id", ["first", "second"]), "directed": True}
    with pytest.raises(ValueError, match=r"--columns(.|\n)*village +id +first +second\n +A +1 +2"):
        load(source, directed=True)
    with pytest.raises(ValueError, match="--missing=-99"):
        load(source, **options)
    graph = load(source, where={"village": "B"}, missing=[-99], **options)
    assert (graph.labels, graph.edges()) == ((1, 3, 2), [(1, 3), (1, 2), (3, 1), (2, 3)])
    assert {type(label) for label in graph} == {int}
    assert read_rows(source, ["id", "first"], where={"village": "B"}, missing=[-99]) == [
        {"id": 1, "first": 3},
        {"id": 2, "first": None},
        {"id": 3, "first": 1},
    ]
    if suffix != "frame":
        graphs = topo.read_graphs(path, by="village", missing=[-99], **options)
        assert list(graphs) == ["A", "B"] and graphs["B"] == graph and graphs["A"].m == 1


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("giver,taker\nann,bo\n", {"header": True}, [("ann", "bo")]),
        ("giver,taker\nann,bo\n", {"columns": ("taker", "giver")}, [("bo", "ann")]),
        ("ID,Best Friend\na,b\nb,c\n", {"columns": ("id", "best_friend")}, ABC),
        ("from,to\nann,bo\n", {"header": False}, [("from", "to"), ("ann", "bo")]),
        ("A title, of two cells\na,b\nb,c\n", {"skip": 1}, ABC),
        ("Ferry links\ngiver,taker\na,b\nb,c\n", {"columns": ("giver", "taker")}, ABC),
        ("a^b\nb^c\n", {"delimiter": "^"}, ABC),
        ('"a"]b\nb]c\n', {"delimiter": "]"}, ABC),
        ("7 a b\n8 b c\n", {"columns": (1, 2), "where": {0: lambda t: t > 7}}, ABC[1:]),
        ("source,target,ok\na,b,TRUE\nb,c,FALSE\n", {"where": {"ok": True}}, ABC[:1]),
        ("source,target,w\na,b,2.0\nb,c,NA\n", {"where": {"w": lambda w: w > 0}}, ABC[:1]),
        ("source,target,w\na,b,2\nb,c,\n", {"where": {"w": None}}, ABC[1:]),
        ("source,target\na,b\nb,NA\n", {"missing": "NA"}, ABC[:1]),
        ("1 2\n2 -1\n", {"missing": []}, [(1, 2), (2, -1)]),
        ("1 2\n2 99.0\n", {"missing": ["99"]}, [(1, 2)]),
        ("name,friend1,friend2\na,b,\nb,,c\n", {"format": "adjlist"}, ABC),
        ("0,1,0\n-1,0,1\n0,0,0\n", {"where": {"value": lambda x: x > 0}}, [(0, 1), (1, 2)]),
        (",a,b,c\na,0,1,NA\nb,0,0,1\nc,9,0,0\n", {"missing": ["NA", 9]}, ABC),
    ],
)
def test_each_option_overrules_the_rules(text, options, edges):
    assert read(text, **options).edges() == edges


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n", {"columns": "ab"}, r"columns must be \(source, target\)"),
        ("a,b\n", {"columns": (0, 0)}, "one column twice"),
        ("a,b\n", {"columns": (0, 5)}, "no column 5"),
        ("from,to\na,b\n", {"columns": ("from", "too")}, "no column 'too'.*'from', 'to'"),
        ("a,b\n", {"where": "a=1"}, "where must map"),
        (VILLAGES, {"where": {"village": 3}}, "no row passes.*'1', '2'"),
        ("from,to,x\na,b,p\n", {"where": {"x": lambda x: x > 0}}, "condition on 'x'"),
        ("a,b\n", {"header": 0}, "True or False"),
        ("a,b\n", {"delimiter": "::"}, "one ASCII character"),
        ("graph [ node [ id 1 ] ]", {"columns": (0, 1)}, "`columns` does not apply"),
    ],
)
def test_a_bad_option_is_named(text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("from,to\n1,2.0\n2e0,3\n3,.\n4,NA\n5,nan\n", (1, 2, 3, 4, 5)),
        ("from,to\n1,2.0\n2,03\n", ("1", "2.0", "2", "03")),
        ("from,to\n9007199254740993.0,9007199254740992\n", (2**53 + 1, 2**53)),
        ('"from","to"\n"US","NA"\n"ZA",NA\n"FR",.\n', ("US", "NA", "ZA", "FR")),
        ('"from" "to"\n"1" "US" NA\n"2" "FR" "US"\n', ("US", "FR")),
        ("from,to\nUS,NA\n,ZA\n", ("US", "NA", "ZA")),
    ],
)
def test_missing_is_nobody_and_whole_numbers_are_integers(text, labels):
    assert read(text).labels == labels


@pytest.mark.parametrize("nobody", [None, np.nan, pd.NA, pd.NaT, ""])
def test_missing_cells_of_a_frame(nobody):
    frame = pd.DataFrame({"from": [(0, 1), "b", "c"], "to": ["b", nobody, nobody]}, dtype=object)
    graph = topo.as_graph(frame, directed=True)
    assert (graph.labels, graph.m) == (((0, 1), "b", "c"), 1)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a b 1\nb c 0\n", {}),
        ("a b {'weight': 2}\nb c {'weight': -1}\n", {}),
        ("% asym signed\n1 2 1\n2 3 -1\n", {}),
        ("source,target,weight\na,b,0\nb,c,1\nc,d,2\n", {}),
        ("source,target,tie\na,b,yes\nb,c,no\n", {}),
        (VILLAGES, {"where": {"village": 2}}),
        ("village,ego,alter,tie\n0,1,2,1\n0,2,3,0\n", {"where": {"village": 0}}),
        ("source,target,sign\na,b,+\nb,c,-\n", {}),
        (dyads(itertools.permutations(range(1, 5), 2)), {"columns": (0, 1)}),
        (dyads(itertools.combinations(range(1, 5), 2), no=""), {"columns": (0, 1)}),
        (dyads(itertools.product([1, 2], [2, 7, 8]), "TRUE", "FALSE"), {"columns": (0, 1)}),
        (
            dyads(p for ids in ([1, 2, 3], [5, 6, 7]) for p in itertools.combinations(ids, 2)),
            {"columns": (0, 1)},
        ),
        ("i,j,weight,tie\n1,2,3,1\n1,3,2,0\n2,3,1,1\n", {}),
    ],
)
def test_a_row_that_may_say_no_tie_is_asked_about(text, options):
    with pytest.raises(ValueError, match=r"may not be ties.*--where"):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,female\na,b,0\nb,c,1\n", {"columns": ("source", "target")}),
        ("source,target,female,Weight\na,b,0,2\nb,c,1,0.5\n", {}),
        (",source,target\n0,a,b\n5,b,c\n", {}),
        ("Source,Target,Id\na,b,0\nb,c,1\n", {}),
        ("source,target,female,tie\na,b,0,1\nb,c,1,1\nc,a,0,0\n", {"where": {"tie": 1}}),
    ],
)
def test_other_zeros_are_let_through(text, options):
    assert read(text, **options).edges() == ABC


def test_ids_in_rows_that_fail_are_dropped_or_kept():
    where = {"village": [2], "tie": 1}
    graph, said = notices(lambda: read(VILLAGES, where=where))
    assert graph.labels == (1, 3, 4) and "dropped 2 ids" in said and "isolates=True" in said
    assert read(VILLAGES, where=where, labels=[5, 4, 3, 1]).n == 4
    graphs = topo.read_graphs(
        io.StringIO(VILLAGES), by="village", where={"tie": 1}, isolates=True, directed=True
    )
    assert {name: (g.labels, g.m) for name, g in graphs.items()} == {
        1: ((1, 2, 3), 1),
        2: ((1, 3, 4, 5), 2),
    }


def test_the_columns_taken_and_any_union_are_told():
    _, said = notices(lambda: read("wave,to,from\n1,a,b\n1,b,c\n2,a,c\n"))
    assert "from column 'from' to 'to'" in said and "--where wave=1" in said
    assert notices(lambda: read("source,target\na,b\n"))[1] == ""
    assert str(Layout(columns=(1, 2), header=False)) == "edges from column 1 to 2, no header"


@pytest.mark.parametrize(
    "text",
    [
        "dl n=3\nlabels:\na,b,c\ndata:\n0 1 0 0 0 1 0 0 0",
        "DL N=3 FORMAT=FULLMATRIX\nLABELS EMBEDDED\nDATA:\n a b c\na 0 1 0\nb 0 0 1\nc 0 0 0\n",
        'DL\r\nN=3 NM=1\r\nDIAGONAL ABSENT\r\nROW LABELS:\r\n"a" "b" "c"\r\nDATA:\r\n1 0\n0 2\n0 0',
        "dl n = 3, format = edgelist1\nlabels embedded:\ndata:\na b 2\nb c\nc a 0\n",
        "DL n=3\nlabels:\na b c\nformat=nodelist1\ndata:\n1 2\n2 3\n3\n",
        "DL NR=3 NC=3\nROW LABELS:\na b c\nCOLUMN LABELS:\nc a b\nDATA:\n0 0 1\n1 0 0\n0 0 0\n",
    ],
)
def test_ucinet_dialects(text):
    assert read(text).edges() == ABC


def test_ucinet_halves_modes_and_relations():
    assert read("dl n=3 format=lowerhalf diagonal=absent\ndata:\n1\n0 1\n", None).edges() == [
        (1, 2),
        (2, 3),
    ]
    two_mode = "dl nr=1 nc=2\nrow labels:\nb\ncol labels:\na c\ndata:\n1 1\n"
    assert read(two_mode, None) == topo.as_graph(nx.Graph(ABC))
    levels = "DL\nN=2 NM=2\nLEVEL LABELS:\nkin\ntrade\nDATA:\n0 1\n0 0\n0 0\n1 0\n"
    assert read(levels, where={"relation": "trade"}).edges() == [(2, 1)]
    assert "united the relations 'kin', 'trade'" in notices(lambda: read(levels))[1]
    for cut, cause in ((levels[:-4], "truncated"), (levels + "1\n", "goes on")):
        with pytest.raises(ValueError, match=cause):
            read(cut)


def test_ucinet_relations_share_their_embedded_labels():
    text = "dl n=3 nm=2 format=edgelist1\nlabels embedded\ndata:\na b\n!\nb c\n"
    assert read(text).edges() == ABC
    assert read(text, where={"relation": 2}).labels == ("a", "b", "c")
    with pytest.raises(ValueError, match="correct NR"):
        read("dl nr=3 nc=3 format=edgelist2\nlabels embedded\ndata:\na x\nb y\nb z\n")


def test_files_of_many_networks(tmp_path):
    path, ring = np.eye(3, k=1), np.roll(np.eye(4), 1, 1)
    cells = np.array([path, scipy.sparse.csc_array(ring)], object)
    scipy.io.savemat(tmp_path / "x.mat", {"X": cells, "n": 2, "key": np.arange(3)})
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        pd.DataFrame(path).to_excel(book, sheet_name="path")
        pd.DataFrame(np.argwhere(ring), columns=["i", "j"]).to_excel(book, sheet_name="ring")
    (tmp_path / "x.paj").write_text(
        "*Network path\n*Vertices 3\n*Arcs\n1 2\n2 3\n*Vector v\n*Vertices 3\n1\n2\n3\n"
        "*Network ring\n*Vertices 4\n*Arcslist\n1 2\n2 3\n3 4\n4 1\n"
    )
    for name, key, parts in (
        ("x.mat", "variable", ["X{1}", "X{2}"]),
        ("x.xlsx", "sheet", ["path", "ring"]),
        ("x.paj", "network", ["path", "ring"]),
    ):
        with pytest.raises(ValueError, match=f"2 {key}s.*--where.*--by {key}"):
            topo.read_graph(tmp_path / name, directed=True)
        graphs = topo.read_graphs(tmp_path / name, by=key, directed=True)
        assert [(x, g.n, g.m) for x, g in graphs.items()] == [(parts[0], 3, 2), (parts[1], 4, 4)]
        second = topo.read_graph(tmp_path / name, where={key: parts[1]}, directed=True)
        assert second == graphs[parts[1]]


def test_pajek_relations_and_signs():
    text = '*Vertices 3\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "fears"\n*Edges\n2: 2 3\n'
    assert read(text, where={"relation": 2}, isolates=True).edges() == [(2, 3)]
    graphs = topo.read_graphs(io.StringIO(text), by="relation")
    assert {name: (g.n, g.m) for name, g in graphs.items()} == {"likes": (3, 1), "fears": (3, 1)}
    signed = "*Vertices 3\n*Arcs\n1 2 1\n2 3 -1\n"
    with pytest.raises(ValueError, match=r"line 4: .*negative.*--where 'value>0'"):
        read(signed)
    assert read(signed, where={"value": lambda x: x > 0}).edges() == [(1, 2)]


def test_a_frame_that_holds_a_matrix(tmp_path):
    blanks = pd.read_csv(HERE / "surveys" / "matrix_blank_zeros.csv", index_col=0)
    diagonal = pd.read_csv(HERE / "surveys" / "matrix_na_diagonal.csv")
    assert topo.as_graph(blanks).edges() == topo.as_graph(diagonal).edges() == ABC
    edges = pd.DataFrame({"source": [0, 1, 0], "target": [1, 0, 0], "weight": 1})
    assert topo.as_graph(edges).edges() == [(0, 1)]
    pd.DataFrame(np.eye(3, k=1), columns=["v1", "v2", "v3"]).to_stata(
        tmp_path / "m.dta", write_index=False
    )
    assert topo.read_graph(tmp_path / "m.dta").edges() == [(0, 1), (1, 2)]


@pytest.mark.parametrize("n", [5, 3000])
def test_ball_refuses_what_as_graph_refuses(n):
    named = igraph.Graph.Ring(n, circular=False)
    named.vs["name"] = ["a", *map(str, range(1, n - 1)), "a"]
    signed = scipy.sparse.eye_array(n, k=1, format="csr")
    signed.data[-1] = -1
    for graph, root, cause in ((named, "a", "more than one"), (signed, 0, "negative")) * 2:
        with pytest.raises(ValueError, match=cause):
            topo.as_graph(graph)
        with pytest.raises(ValueError, match=cause):
            topo.ball(graph, root, 1)


@pytest.mark.parametrize("nobody", [np.nan, pd.NA])
def test_ball_and_as_graph_drop_the_same_missing_nodes(nobody):
    graph = nx.DiGraph([("a", nobody), (nobody, "z"), ("a", "b"), ("b", float("nan"))])
    whole = topo.as_graph(graph)
    assert (whole.labels, whole.edges()) == (("a", "z", "b"), ABC[:1])
    assert topo.ball(graph, "a", 2, max_vertices=2) == topo.ball(whole, "a", 2)
    with pytest.raises(ValueError, match="unknown vertex"):
        topo.ball(graph, nobody, 1)
    matrix = np.array([[np.nan, 1], [1, np.nan]])
    assert topo.ball(matrix, 0, 1) == topo.as_graph(matrix).rooted(0)


def run(line, status=0):
    program, *words = shlex.split(line)
    result = CliRunner().invoke({"topo": topo.cli, "dynamics": dynamics.cli}[program].main, words)
    assert result.exit_code == status, result.output
    return result


def test_the_options_in_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.txt").write_bytes(f"Enquête\n{VILLAGES}2,4,-9,1\n".replace(",", ":").encode("cp1252"))
    how = "v.txt --directed --encoding cp1252 --delimiter : --skip 1 --header --missing -9,99"
    result = run(f"topo info {how} --columns 1,alter --where 'tie>0' --where village=2 --json")
    assert json.loads(result.stdout)["m"] == 2 and "column 'ego' to 'alter'" in result.stderr
    rows = json.loads(run(f"topo info {how} --where tie!=0 --by village --isolates --json").stdout)
    assert [(x["graph"], x["n"]) for x in rows] == [("v.txt village=1", 3), ("v.txt village=2", 4)]
    assert "takes one" in run(f"topo locality {how} --where tie=1 --by village", 2).stderr
    assert "cannot read --where" in run(f"topo info {how} --where tie", 2).stderr
    assert "do not apply" in run("topo info karate --columns 0,1", 2).stderr
    matrix = HERE / "samples" / "matrix_unlabelled.csv"
    assert "numbered from 0" in run(f"topo info '{matrix}'").stderr
    for command in ("topo ball", "topo census", "topo distance", "dynamics learn", "dynamics play"):
        assert "--columns" in run(f"{command} --help").stdout


@pytest.mark.parametrize("large", [False, True])
def test_a_hashtag_in_the_first_row_is_not_dropped_as_a_comment(large, monkeypatch):
    monkeypatch.setattr("topo.tables.text.LARGE_BYTES", 0 if large else 10**9)
    with pytest.raises(ValueError, match="a comment or an edge from '#red'"):
        topo.read_graph(io.StringIO("#red\tann\nann\tbo\nbo\tcy\n"), directed=True)


def test_a_condition_on_an_empty_column_says_that_it_is_empty():
    with pytest.raises(ValueError, match="the column 'tie' is empty"):
        topo.read_graph(io.StringIO("i,j,tie\n1,2,\n2,3,\n"), where={"tie": 1})


@pytest.mark.parametrize("cell", ["007", "+7", "0x7", "-0", " 07", '"07"', "-07"])
@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize("column", range(2))
def test_a_large_table_keeps_a_padded_number_apart(cell, row, column, monkeypatch):
    rows = [["7", "0"], ["0", "-7"], ["-7", "7"]]
    rows[row][column] = cell
    text, found = "\n".join(map(",".join, rows)), []
    for threshold in (10**9, 0):
        monkeypatch.setattr("topo.tables.text.LARGE_BYTES", threshold)
        found.append(topo.read_graph(io.StringIO(text), directed=True, header=False, missing=[]))
    assert found[0] == found[1]
    assert found[0].n == 4 - (cell == "-0")
