"""Damaged files never crash a parser, and large files read just as small ones do."""

import dis
import io
import os
import random
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse

import topo
from topo.tables import arrow

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

TRIALS = int(os.environ.get("TOPO_FUZZ_TRIALS", 3000))
# MATLAB files each start an interpreter, which is too slow for so many trials.
SAMPLES = sorted(
    p for p in Path(__file__).parent.glob("s*s/*") if p.suffix not in (".json", ".mat")
)
RAISES = (dis.opmap["RAISE_VARARGS"], dis.opmap["RERAISE"])
PIECES = [*(bytes([c]) for c in b' \t\r\n,;|"#%[]<>*-.01&~\0\xff'), b"NA", b"1e999", b"9" * 12]


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 0, 1, 1, 4, 20, len(data)])
        copied = data[rng.randint(0, len(data)) :][: rng.randint(0, 30)]
        data = data[:start] + rng.choice([b"", copied, rng.choice(PIECES)]) + data[stop:]
    return data


def outcome(data, name="", **options):
    stream = io.StringIO(data) if isinstance(data, str) else io.BytesIO(data)
    stream.name = name
    try:
        graph = topo.read_graph(stream, **options)
    except ValueError as error:
        # A library's own ValueError would be wrapped too, and would not name a cause.
        origin = error.__context__.__traceback__
        while origin.tb_next:
            origin = origin.tb_next
        assert origin.tb_frame.f_globals["__name__"].startswith("topo."), (data, error)
        assert origin.tb_frame.f_code.co_code[origin.tb_lasti] in RAISES, (data, error)
        return str(error)
    return graph.labels, graph.edges()


def test_a_damaged_file_gives_a_graph_or_a_message(monkeypatch):
    monkeypatch.setattr("topo.tables.listings.MAX_VERTICES", 10_000)
    rng, graphs = random.Random(0), 0
    contents = [(path.name, path.read_bytes()) for path in SAMPLES]
    for _ in range(TRIALS):
        name, data = rng.choice(contents)
        format = rng.choice([None] * 6 + ["matrix", "edgelist", "adjlist", "pajek", "gml"])
        result = outcome(damaged(data, rng), name, directed=True, format=format)
        assert not isinstance(result, str) or result.startswith(name)
        graphs += isinstance(result, tuple)
    assert TRIALS / 10 < graphs < TRIALS


def test_a_damaged_matlab_file_gives_a_message():
    whole = io.BytesIO()
    scipy.io.savemat(whole, {"A": scipy.sparse.eye_array(3, k=1, format="csc")})
    data = whole.getvalue()
    assert outcome(data) == ((0, 1, 2), [(0, 1), (1, 2)])
    # The type of the row indices is at byte 176, and the first of them at byte 184.
    for broken in (data[:-9], data[:176] + b"\x63" + data[177:], data[:184] + b"\x63" + data[185:]):
        assert "MATLAB file is damaged" in outcome(broken)


def random_table(rng):
    delimiter = rng.choice([",", "\t", " ", ";", ", ", "  "])
    labels = rng.choice(
        [
            "0 1 2 3 40 5",
            "0 7 007 -7 +7 0x7",
            'a b "a" é NA "c,d"',
            "1 2 99999999999",
            '1 2.0 NA . "3"',
        ]
    )
    header, extra = rng.choice(
        [
            ([], [[]]),
            ([], [["1"], ["0.5"]]),
            ([], [[""]]),
            ([], [["{}"], ["{'a': 1, 'b': 2}"]]),
            (["source", "target"], [[]]),
            (["to", "from", "Type"], [["Directed"], ["undirected"]]),
        ]
    )
    rows = [header] + [rng.choices(labels.split(), k=2) + rng.choice(extra) for _ in range(8)]
    if rng.random() < 0.3:
        rows[-1][1] = ""
    text = rng.choice(["", "# note\n"]) + rng.choice(["\n", "\r\n"]).join(map(delimiter.join, rows))
    return damaged(text.encode(), rng) if rng.random() < 0.3 else text.encode()


def test_pyarrow_cuts_a_table_as_the_csv_module_does(monkeypatch):
    rng, cuts, cut = random.Random(0), [], arrow.regular_columns
    monkeypatch.setattr(arrow, "regular_columns", lambda *a: cuts.append(cut(*a)) or cuts[-1])
    for _ in range(TRIALS // 6):
        data, results = random_table(rng), []
        for threshold in (10**9, 0):
            monkeypatch.setattr("topo.tables.text.LARGE_BYTES", threshold)
            results.append(outcome(data, directed=True))
        assert results[0] == results[1], data
    assert sum(found is not None for found in cuts) > TRIALS / 18
