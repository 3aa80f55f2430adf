"""Each way of saving a graph gives that graph, or a refusal that names the cause."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile

import pytest

import topo

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

ABC = [("a", "b"), ("b", "c")]
NUMBERS = [(1, 2), (2, 3)]
FROM_ZERO = [(0, 1), (1, 2)]
NAMES = [("Old Pier", "Mill"), ("Mill", "North Gate")]
GRAPHML = '<graphml>{}<graph edgedefault="directed">{}</graph></graphml>'


def read(text, directed=True, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return topo.read_graph(io.BytesIO(data), directed=directed, **options)


READABLE = [
    ("a b\rb c\r", ABC),
    ("a, b\nb , c \n", ABC),
    ('"a" , "b"\n"b", "c" \n', ABC),
    ("sep=;\na;b\nb;c\n", ABC),
    ("[red]z,(a)b\n(a)b,c\n", [("[red]z", "(a)b"), ("(a)b", "c")]),
    ("a|b\nb|c\n", ABC),
    ("a;b;\nb;c;\n", ABC),
    ("a b 0,5\nb c 1,5\n", ABC),
    ("a\t\tb\nb\t\tc\n", ABC),
    ("a\tb\nb c\n", ABC),
    ("a b # first, of two\nb c\n", ABC),
    ("a,b,friend\nb,c,kin\n", ABC),
    ("a,b,1\nb,c,\n", ABC),
    ("a,b,{'w': 1, 'k': \"it's\"}\nb,c,{}\n", ABC),
    ("sep=;\nsource;target\na;b\nb;c\n", ABC),
    ("Links, as of May\nMade by hand\n\nsource\ttarget\na\tb\nb\tc\n", ABC),
    ("My little network\nsource target\na b\nb c\n", ABC),
    ("Target,Source\nb,a\nc,b\n", ABC),
    ("id,from_id,to_id\n1,a,b\n2,b,c\n", ABC),
    ("# id,source,target\n1,a,b\n2,b,c\n", ABC),
    ("u,v,valid_from,valid_to\na,b,1990,1995\nb,c,1991,1999\n", ABC),
    ("source,target,tags\na,b,x;y;z\nb,c,x;y\n", ABC),
    ("source,target\na,b\nsource,target\nb,c\n", ABC),
    ("source,target\n# a note\na,b\nb,c\n", ABC),
    (",,\n,source,target\n,a,b\n,b,c\n", ABC),
    ("person,friend\na,b\nb,c\n", ABC),
    ("Character A,Character B\na,b\nb,c\n", ABC),
    ("exporter,importer,tonnes\na,b,1\nb,c,2\n", ABC),
    ("u,v\na,b\nb,c\n", ABC),
    ('"","V1","V2"\n"1","a","b"\n"2","b","c"\n', ABC),
    ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', ABC),
    (",0,1\n0,a,b\n1,b,c\n", ABC),
    ("0,1\na,b\nb,c\n", ABC),
    (",0,1\n0,0,1\n1,1,2\n2,1,2\n", FROM_ZERO),
    ("0,1,0\n0,NA,1\n0,0,0\n", FROM_ZERO),
    (",1,0\n0,,1\n0,0,\n", FROM_ZERO),
    (",a,b,c\na,,1,0\nb,0,-,1\nc,0,0,\n", ABC),
    (",c,a,b\na,0,NA,1\nb,1,0,NA\nc,NA,0,0\n", ABC),
    (",a,b,c\na,,1,\nb,,,2\nc,,,\n", ABC),
    ("c,b,a,\n0,1,0,a\n1,0,0,b\n0,0,0,c\n", ABC),
    (",#a,#b\n#a,0,1\n#b,0,0\n", [("#a", "#b")]),
    ("i j\nj k\n", [("i", "j"), ("j", "k")]),
    ("a b\nc d\ni j\n", [("a", "b"), ("c", "d"), ("i", "j")]),
    ("ego_age,alter_age,ego,alter\n30,40,a,b\n40,30,b,c\n", ABC),
    (",V1,V2\n3,a,b\n8,b,c\n", ABC),
    ('"V1" "V2"\n"1" 1 2\n"2" 2 3\n', NUMBERS),
    ('"V1" "V2" "V3"\n"4" "a" "b" 2\n"9" "b" "c" 5\n', ABC),
    ("from\tto\n1\ta\tb\n2\tb\tc\n", ABC),
    ("V1,V2\nv1,v2\nv2,v3\n", [("v1", "v2"), ("v2", "v3")]),
    ("name,friend\na,b\nb,c\n", ABC),
    ("row,col,data\na,b,1\nb,c,1\n", ABC),
    ("1,2,3\n0,0.5,0\n0,0,2\n0,0,0\n", NUMBERS),
    ("1 2 1 100 5\n" * 6 + "2 3 1 101 6\n", NUMBERS),
    ("#-c\n# GMT Mon Jan  4 10:00:00 2021\n# \na b\nb c\nc\n", ABC),
    ("%%MatrixMarket matrix coordinate unsigned-integer general\n3 3 2\n1 2 1\n2 3 1\n", NUMBERS),
    ("node1,node2\nnode3,node4\n", [("node1", "node2"), ("node3", "node4")]),
    (
        "source a\na target\nsource target\n",
        [("source", "a"), ("source", "target"), ("a", "target")],
    ),
    ("Old Pier,Mill\nMill,North Gate\n", NAMES),
    ("Old Pier;Mill;0,5\nMill;North Gate;1\n", NAMES),
    ('"Old Pier"\t Mill\n  Mill   "North Gate" \n', NAMES),
    ("Roe, A;Doe, B\nDoe, B;Poe, C\n", [("Roe, A", "Doe, B"), ("Doe, B", "Poe, C")]),
    ("Roe, A\tDoe, B\n", [("Roe, A", "Doe, B")]),
    ("Ferry links of 2020\n\n1 2\n2 3\n", NUMBERS),
    ("Ferry links\nsurveyed in early May\nego friend\n1 2\n2 3\n", NUMBERS),
    ("1 2\t1 1234\n2 3\t1 1235\n", NUMBERS),
    ("1\t2\t2020-01-01 10:00\n2\t3\t2020-01-01 11:00\n", NUMBERS),
    ("1 2 1\n2 3 1\n3 1 1\n", [*NUMBERS, (3, 1)]),
    ("0 1 0.5\n1 2 0.5\n2 0 2.5\n", [*FROM_ZERO, (2, 0)]),
    ("p,q,weight\n0,1,4\n1,2,5\n2,0,1\n", [*FROM_ZERO, (2, 0)]),
    ("0 1 0\n0 0 1\n0 0 0\n", FROM_ZERO),
    ("0.0e+00 1.0e+00 0\n0 0 1.0\n0 0 0\n", FROM_ZERO),
    ("0;0,5;0\n0;0;0,25\n0;0;0\n", FROM_ZERO),
    ("FALSE,TRUE,FALSE\nFALSE,FALSE,TRUE\nFALSE,FALSE,FALSE\n", FROM_ZERO),
    ("Village 1,,\n,,\n0,1,0\n0,0,1\n0,0,0\n", FROM_ZERO),
    ("0,1,2\n0,1,0\n0,0,1\n0,0,0\n", FROM_ZERO),
    (",0,1,2\n0,0,1,0\n1,0,0,1\n2,0,0,0\n", FROM_ZERO),
    ("a,b,c\n0,1,0\n0,0,1\n0,0,0\n", ABC),
    ("a,0,1,0\nb,0,0,1\nc,0,0,0\n", ABC),
    ("id,a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n", ABC),
    ("id,1,2,3\n1,0,1,0\n2,0,0,1\n3,0,0,0\n", NUMBERS),
    (",c,a,b\na,0,0,1\nb,1,0,0\nc,0,0,0\n", ABC),
    ("  a b c\na 0 1 0\nb 0 0 1\nc 0 0 0\n", ABC),
    ("\ta\tb\tc\na\t0\t2\t0\nb\t0\t0\t3\nc\t0\t0\t0\n", ABC),
    ("Who asks whom,,,\n,a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n,,,\n", ABC),
    ('"","X1","X2","X3"\n"1",0,1,0\n"2",0,0,1\n"3",0,0,0\n', NUMBERS),
    ('"V1" "V2" "V3"\n"1" 0 1 0\n"2" 0 0 1\n"3" 0 0 0\n', NUMBERS),
    (",a,b\na,0,1\nb,0,0\n", ABC[:1]),
    ("% asym unweighted\n% 2 3 3\n1 2\n2 3\n", NUMBERS),
    ("*vertices 3\n*Arcslist\n1 2\n2 3\n", NUMBERS),
    ("*Network x\n*Vertices 3\n1 a 0.1 0.2\n2 b\n3 c\n*Matrix\n0 1 0\n0 0 1\n0 0 0\n", ABC),
    ("*Vertices 3\n*Arcs\n1: 1 2\n2: 2 3\n*Partition p\n*Vertices 3\n1\n1\n2\n", NUMBERS),
    ("%%MatrixMarket matrix array real general\n3 3\n0\n0\n0\n1\n0\n0\n0\n1\n0\n", NUMBERS),
    ("%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n", [(1, 2)]),
    ("%%MatrixMarket matrix coordinate integer general\r3 3 2\r1 2 5\r\r2 3 1", NUMBERS),
    (
        '# note\nCreator "x [y]"\ngraph\n[directed 1 edge[source 1 target 2]\n'
        'node[id 1 name "a" graphics[x 1]] node[id 2 name "b"]]',
        ABC[:1],
    ),
    (
        GRAPHML.format(
            '<key id="v" for="node" attr.name="name"/>',
            '<node id="n0"><data key="v">a</data></node><node id="n1"><data key="v">b</data></node>'
            '<edge source="n0" target="n1"/>',
        ),
        ABC[:1],
    ),
    (
        (
            '<?xml version="1.0" encoding="ISO-8859-1"?>'
            '<gexf><graph defaultedgetype="directed"><nodes>'
            '<node id="0" label="é"/><node id="1" label="b"/></nodes><edges>'
            '<edge source="0" target="1"/></edges></graph></gexf>'
        ).encode("latin-1"),
        [("é", "b")],
    ),
    ("Bg\n", FROM_ZERO),
    (">>sparse6<<:Bd\n", FROM_ZERO),
]

REFUSED = [
    ("café bar\n".encode("latin-1"), "line 1: this is not UTF-8"),
    ("Old Pier Mill\nMill North Gate\n", "Quote names"),
    ("a knows b\nb knows c\n", "unclear which are the ends.*--columns 0,2"),
    ("a,knows,b\nb,knows,c\n", "unclear which are the ends.*--columns 0,2"),
    ("1 -> 2\n2 -> 3\n", "unclear which are the ends"),
    ("(0, 0) (0, 1) {}\n", "put labels in quotes"),
    ("1 2 3\n2 3\n3\n", "adjlist"),
    ("1 2\n2 3 4\n", "adjlist"),
    ("source,target\nMill, North,Pier\n", "line 2: .*Quote any name"),
    ("a,b\nMill, North,b\n", "Quote names"),
    ("village,hh1,hh2\n1,a,b\n1,b,c\n", "--columns hh1,hh2"),
    ("ego,alter,from,to\na,b,1990,1995\n", "several pairs"),
    ("id,best,other\n1,2,3\n2,1,3\n3,4,\n4,3,1\n", "--columns id,best,other"),
    ("id,age,q1,q2\n1,30,1,2\n2,41,1,3\n3,52,2,1\n", "--columns id,q1,q2"),
    ("source;target\n1001;1.002\n1002;1003\n", "1002 is also written '1.002'"),
    ("```\nsource,target\na,b\n```\n", "line 4: .*footer"),
    ("id,age\n1,2\n2,2\n3,1\n", "node table"),
    ("a,b\nb,c\nc;d\n", "line 3: .*another separator"),
    ("1 2\n2 3\nend\n", "line 3: .*a note"),
    ("#red,blue\nblue,green\n", "line 1: .*comment or an edge"),
    ("giver,taker\nann,bob\nbob,cy\n", "line 1: .*header or an edge"),
    ("a,b\nsource,target\nb,c\n", "line 2: .*edges above"),
    ("4 3\n0 1\n1 2\n2 3\n", "line 1: .*counts"),
    ("4\n0 1\n1 2\n2 3\n", "line 1: .*count"),
    ("year,exporter,importer\n1990,a,b\n1991,b,c\n", "--columns exporter,importer"),
    ("source,target,weight\na,b,1\nTotal,,1\n", "line 3: .*totals"),
    ("Ferry links\nOld Pier\tMill\nMill\tGate\n", "line 1: .*a note.*--skip"),
    ("target,weight\na,1\nb,2\n", "no source and target columns"),
    ("target,weight\na,1\nb,2\na,3\n", "second column holds weights"),
    ("b,a,,c\n1,0,a,0\n0,1,b,1\n1,0,c,0\n", "--columns"),
    ("p edge 3 2\ne 1 2\ne 2 3\n", "unclear which are the ends"),
    ("0: 1\n1: 2\n", "drop the colons"),
    ("x?y=1,2 b\nb c\n", "line 1: .*header or an edge"),
    ("id,name\n1,ann\n2,bob\n", "node table"),
    ("ego,alter1,alter2\n1,2,3\n2,1,3\n3,1,4\n4,1,2\n", "several edges each"),
    ("name,friend1,friend2\nann,bob,cy\nbob,ann,cy\n", "several edges each"),
    ("edge,p,q\n1,5,2\n2,2,3\n3,3,4\n4,2,4\n5,1,2\n", "--columns"),
    ("Nodes: 3\nEdges: 2\n1 2\n2 3\n", "line 1: start a note with #"),
    ("source,target\n1,2\n\nNote: from a survey\n", "line 4: .*footer"),
    ("#-c\n# GMT Mon Jan  4 10:00:00 2021\n# \n1 1\n2 {}\n2 0\n", "a multiline"),
    ("ann\nbob\ncy\n", "no row has two cells"),
    ("Source,Target,Type\na,b,Directed\nb,c,Dir", "line 3: the type 'Dir'"),
    ("0 1 2\n1 0 3\n2 4 0\n", "--format matrix"),
    ("0,1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", "--format matrix"),
    ("0,1,1,0\n1,0,0,0\n1,0,0,1\n", "3 by 4, not square"),
    ("0,1,1,0\n1,0,0,0\n1,0,0,1\n0,0", "line 4: .*truncated"),
    ("0,1,\n1,0,1\n1,1,0\n", "line 1: an entry is empty"),
    ("0,1,0\n1,0,NA\n0,1,0\n", "line 2: 'NA' is not a number"),
    (",a,b,c\na,0,1,\nb,1,0,1\nc,0,1,0\n", "line 2: an entry is empty"),
    ("0,1,0\n1,0,-1\n0,1,0\n", "line 2: .*negative.*--where"),
    (",a,b\nc,0,1\nd,1,0\n", "row and column labels differ"),
    (",a,a\na,0,1\na,1,0\n", "'a' names two vertices"),
    ("% sym unweighted\n% 3 4 4\n1 2\n", "promises 3 edges"),
    ("# Directed graph: topo edge list, version 9\n", "newer release"),
    ('{"nodes": [], "links": []}', "JSON"),
    ("[[0, 1], [1, 0]]", "JSON"),
    ("digraph G {\na -> b\n}\n", "DOT"),
    ('<?xml version="1.0"?><svg/>', "neither GraphML nor GEXF"),
    (b"\x07\x00\x00\x01\x00\x00\x05\x00", "binary|not UTF-8"),
    ("graph [ node [ id 1 ] node [ id 1 ] ]", "two nodes have the id"),
    ("graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 2: .*no node has that id"),
    ("graph [ node [ id 1 ] ]\ngraph [ ]", "line 2: a second graph"),
    ("graph [ node [ id 1\nnode [ id 2 ] ] ]", "line 2: .*is missing"),
    (GRAPHML.format("", "<hyperedge/>"), "hyperedges"),
    ('<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
    ('*Vertices 3\n1 "a"\n2 "b"\n', "truncated"),
    ("*Vertices 3\n*Edges\n1 2\n2", "line 4: .*truncated"),
    ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "promises 2 entries"),
    ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3", "line 4: expected 3"),
    ("%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 nan\n", "line 3: .*NaN"),
    ("%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 -1\n", "line 3: .*negative"),
]


@pytest.mark.parametrize(("text", "edges"), READABLE)
def test_a_dialect_gives_the_right_graph(text, edges):
    graph = read(text)
    assert graph.edges() == edges
    assert graph.labels == tuple(dict.fromkeys(end for edge in edges for end in edge))


@pytest.mark.parametrize(("text", "cause"), REFUSED)
def test_a_doubtful_file_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 1000000000\n*Edges\n",
        "%%MatrixMarket matrix coordinate pattern general\n1000000000 1000000000 1\n1 2\n",
        "# Nodes: 1000000000 Edges: 1\n1 2\n",
        "% sym unweighted\n% 1 1000000000 1000000000\n1 2\n",
        ":~~?zekg?\n",
    ],
)
def test_a_header_that_claims_a_billion_vertices(text):
    with pytest.raises(topo.TooLarge, match="header claims"):
        read(text)


def test_format_settles_a_doubt():
    square = "0 1 2\n1 0 3\n2 4 0\n"
    assert read(square, format="matrix").m == 3
    assert read(square, columns=(0, 1)).edges() == [(0, 1), (1, 0), (2, 4)]
    assert read("0 1 1\n1 0 1\n", format="edgelist").m == 1
    assert read("1 2 3\n2 3\n4\n", format="adjlist").edges() == [(1, 2), (1, 3), (2, 3)]
    assert read("a b kin\nb c\n", format="edgelist").edges() == ABC
    with pytest.raises(ValueError, match="unknown format 'dot'"):
        read(square, format="dot")


def test_direction():
    assert not read("a b\nb a\n", None).directed
    assert read("# directed\na b\n", None).directed
    assert read("# Directed graph\na b\n", False).neighbors("b") == ["a"]
    assert read("a b\n", reverse=True).edges() == [("b", "a")]
    with pytest.warns(topo.GraphWarning, match="stay mutual"):
        assert not read("# Undirected graph\na b\n").directed
    with pytest.warns(topo.GraphWarning, match="asymmetric"):
        read("0 1 0\n0 0 1\n0 0 0\n", None)
    with pytest.raises(ValueError, match="--directed"):
        read(
            '<graphml><graph><node id="a"/><node id="b"/>'
            '<edge source="a" target="b"/></graph></graphml>',
            None,
        )


def test_labels_that_only_look_alike_are_reported():
    with pytest.warns(topo.GraphWarning, match="look like 'Old Pier'"):
        assert read("Old Pier,a\nOld\xa0Pier,a\n").n == 3
    with pytest.warns(topo.GraphWarning, match=r"look like 'Cy'.*'CY.'"):
        assert read("Cy,a\nCY.,a\n").n == 3


def test_konect_keeps_the_vertices_that_it_counts():
    assert read("% sym unweighted\n% 1 4 4\n3 1\n").labels == (3, 1, 2, 4)


def test_labels_name_rows_or_give_the_order():
    assert read("0 1 0\n0 0 1\n0 0 0\n", labels=["a", "b", "c"]).edges() == ABC
    graph = read(
        "graph [ node [ id 1 age 7 ] node [ id 2 ] edge [ source 1 target 2 ] ]", labels=[3, 2, 1]
    )
    assert (graph.labels, graph.edges()) == ((3, 2, 1), [(1, 2)])
    assert graph.attributes["age"] == (None, None, 7)
    with pytest.raises(ValueError, match="'c' is not among the labels"):
        read("a b\nb c\n", labels=["a", "b"])
    with pytest.raises(ValueError, match="2 labels for 3 vertices"):
        read("0 1 0\n0 0 1\n0 0 0\n", labels=["a", "b"])
    with pytest.raises(ValueError, match="more than one vertex"):
        read("a b\n", labels=["a", "b", "a"])


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("key.txt", "\ufeff1001\r\n1002\r\n\r\n", [1001, 1002]),
        ("key.txt", 'Roe, Ann\n007\n"#red"\n', ["Roe, Ann", "007", "#red"]),
        ("key.csv", '"","x"\n"1","ann"\n"2","bo"\n', ["ann", "bo"]),
        ("key.csv", ",name,age\n0,ann,30\n1,bo,41\n", ["ann", "bo"]),
        ("key.csv", ",age\n0,30\n1,41\n", [0, 1]),
        ("key.csv", "0\nann\nbo\n", ["ann", "bo"]),
        ("key.csv", "caste_id,age\n5,30\n3,41\n", [5, 3]),
        ("key.csv", 'name,age\n"Roe, A",30\n\'=x,41\n', ["Roe, A", "=x"]),
    ],
)
def test_read_labels(tmp_path, name, text, labels):
    (tmp_path / name).write_bytes(text.encode())
    assert topo.read_labels(tmp_path / name) == labels


def test_xml_attributes_keep_their_types_and_defaults():
    keys = '<key id="k" for="node" attr.name="age" attr.type="int"><default>5</default></key>'
    nodes = '<node id="a"><data key="k">7</data></node><node id="b"/>'
    assert read(GRAPHML.format(keys, nodes)).attributes == {"age": (7, 5)}
    gexf = (
        '<gexf><graph><attributes class="node"><attribute id="0" title="rich" type="boolean"/>'
        '</attributes><attributes class="edge"><attribute id="0" title="kind"/></attributes>'
        '<nodes><node id="a"><attvalues><attvalue for="0" value="true"/></attvalues></node>'
        '<node id="b"/></nodes></graph></gexf>'
    )
    assert read(gexf).attributes == {"rich": (True, None)}


def archive(kind, files):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w")
        if kind == "zip"
        else tarfile.open(None, "w:bz2", packed) as out
    ):
        for name, data in files.items():
            if kind == "zip":
                out.writestr(name, data)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(data)
                out.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: archive("zip", {"README.txt": b"x", "g.txt": data}),
        lambda data: archive("tar", {"g/meta.g": b"x", "g/out.g": data}),
    ],
)
def test_compressed_files_whole_and_cut(pack, monkeypatch):
    packed = pack(b"a b\nb c\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(packed))))
    assert topo.read_graph("-", directed=True).edges() == ABC
    with pytest.raises(ValueError, match="truncated"):
        read(packed[:-12])


def test_the_contents_and_not_the_name_say_whether_a_file_is_compressed(tmp_path):
    for name, data in {"a.txt.gz": b"a b\nb c\n", "a.txt": gzip.compress(b"a b\nb c\n")}.items():
        (tmp_path / name).write_bytes(data)
        assert topo.read_graph(tmp_path / name, directed=True).edges() == ABC
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"a b\nb c\n"))
    for mode in ("rb", "rt"):
        with gzip.open(tmp_path / "b.gz", mode) as unpacked:
            assert topo.read_graph(unpacked, directed=True).edges() == ABC


def test_paths_that_hold_no_graph(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"absent\.txt: no such file"):
        topo.read_graph(tmp_path / "absent.txt")
    with pytest.raises(ValueError, match="directory"):
        topo.read_graph(tmp_path)
    with pytest.raises(ValueError, match="save the sheet as CSV"):
        read(archive("zip", {"[Content_Types].xml": b""}))
    monkeypatch.setattr("topo.io.sources.MAX_FILE_BYTES", 100)
    with pytest.raises(topo.TooLarge, match="once decompressed"):
        read(gzip.compress(b"1 2\n" * 100))
