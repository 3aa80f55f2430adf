"""The commands `topo info|ball|distance|locality` and `dynamics learn|sequence`."""

import csv
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest
from click.testing import CliRunner

import dynamics.cli
import topo.cli

BITS = "--signal binary:2/3"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0, stdin=None):
    name, *arguments = shlex.split(line)
    main = {"topo": topo.cli.main, "dynamics": dynamics.cli.main}[name]
    result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def data(line):
    return json.loads(run(f"{line} --json").stdout)


def rows(line):
    return list(csv.DictReader(io.StringIO(run(f"{line} --csv").stdout)))


def test_the_demo():
    result = run(f"dynamics learn florentine {BITS}")
    assert "462713/4782969" in result.stdout.splitlines()[0]
    assert "15 vertices" in result.stderr
    assert data(f"dynamics learn florentine {BITS}")["limit_error"]["fraction"] == "462713/4782969"


def test_a_bounded_limit_comes_with_the_first_rounds():
    found = data(f"dynamics learn line {BITS} --plot line.png")
    assert found["limit_error"]["kind"] == "bounded"
    assert found["by_round"][2]["mean_error"]["value"] == pytest.approx(59 / 243)
    assert Path("line.png").read_bytes().startswith(b"\x89PNG")


def test_json_holds_every_row_of_a_long_table():
    agents = data(f"dynamics learn path:25000 {BITS} --rounds 1")["agents"]
    assert [row["agent"] for row in agents] == list(range(25_000))


def test_labels_stay_text():
    Path("g.csv").write_text("source,target\n=1+1,[bold]x\n[bold]x,$\\a$\x1b\n")
    line = f"dynamics learn g.csv --undirected {BITS} --rounds 1"
    assert [row["agent"] for row in rows(line)][:2] == ["'=1+1", "[bold]x"]
    shown = run(f"{line} --plot g.svg").stdout
    assert "[bold]x" in shown
    assert "\x1b" not in shown


def test_many_graphs_give_one_row_each():
    assert [row["n"] for row in rows("topo info path:3 royal:9 karate")] == ["3", "9", "34"]
    five, _ = rows(f"dynamics learn path:5 cycle:4 {BITS} --summary")
    assert (five["mean_error_fraction"], five["exact_share"]) == ("59/243", "1.0")


def test_results_are_written_onto_the_graph():
    run(f"dynamics learn path:3 {BITS} --rounds 2 --write out.graphml")
    assert nx.read_graphml("out.graphml").nodes["1"]["error"] == pytest.approx(7 / 27)


def test_sequence():
    found = data(f"dynamics sequence path --sizes 3..9 {BITS} --plot chain.pdf")
    assert found["terms"][2]["error"]["fraction"] == "59/243"
    assert found["hypotheses"]["theorem_3"] is False
    assert "Example A.1" in run(f"dynamics sequence grid:2xn --sizes 2,3 {BITS} --rounds 2").stdout


def test_topology_commands():
    assert data("topo ball grid:3x3 4 --radius 1")["m"] == 4
    assert data("topo ball lattice:2 --radius 2")["n"] == 13
    assert data("topo distance line root cycle:12 0") == {
        "value": 1 / 32,
        "radius": 5,
        "exact": True,
    }
    assert data("topo locality directed-cycle:6")["locality"] == 5
    assert "6 edges break L = 2" in run("topo locality directed-cycle:6 -L 2").stdout
    assert "not strongly connected" in run("topo locality - --directed", stdin="0 1\n1 2\n").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("topo info nothing.txt", "no file"),
        ("topo info grid:3", "grid:ROWS,COLUMNS"),
        ("topo info path:x", "write numbers"),
        ("topo info line", "infinite"),
        ("topo info path:99999999999", "vertices"),
        ("topo info karate", "both a file and a dataset"),
        ("topo ball path:3 7 --radius 1", "unknown vertex"),
        ("topo ball path:3 0 --radius -1", "radius"),
        ("topo info path:3 -o missing/out.json", "no folder"),
        ("topo info path:3 -o /dev/full", "No space left"),
        ("dynamics learn path:3 --signal binary:1/2", "uninformative"),
        (f"dynamics learn grid:7x7 {BITS} --exact", "agents"),
        (f"dynamics sequence path --sizes 5..2 {BITS}", "cannot read the sizes"),
    ],
)
def test_bad_input_gives_one_message(line, cause):
    Path("karate").touch()
    result = run(line, status=2)
    assert (result.stdout, result.stderr.count("Error:")) == ("", 1)
    assert cause in result.stderr


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], text=True, **options)


@pytest.mark.parametrize("package", ["topo", "dynamics"])
def test_help_loads_nothing_heavy(package):
    code = (
        f"import sys, {package}.cli\n{package}.cli.main(['--help'], standalone_mode=False)\n"
        "sys.exit(bool({'numpy', 'numba', 'pandas'} & set(sys.modules)))"
    )
    assert python(code, stdout=subprocess.DEVNULL).wait() == 0


def test_a_closed_pipe_is_quiet():
    code = "import topo.cli; topo.cli.main('ball path:50000 0 -r 50000 --csv'.split())"
    with python(code, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141
