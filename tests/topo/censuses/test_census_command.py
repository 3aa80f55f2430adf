import json

import pytest
from click.testing import CliRunner

from topo.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, ["census", *line.split()])


def test_each_form_of_output(run, tmp_path):
    assert "radius 2: 3, with 0 of a single vertex (exact)" in run("path:7 -r 2").stdout
    data = json.loads(run("path:7 -r 2 --json --plot a.png").stdout)
    assert (data["classes"], data["sizes"], data["class_of"]["3"]) == (3, [3, 2, 2], 0)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert run("path:3 -r 1 --csv").stdout.split() == [
        "vertex,class,size",
        "0,0,2",
        "1,1,1",
        "2,0,2",
    ]
    assert json.loads(run("karate -r 0 --colors club --json").stdout)["sizes"] == [17, 17]


def test_a_sample_says_so(run):
    assert "Estimated from 20 of 100" in run("path:100 -r 1 --sample 20").stdout
    assert "low,high,kind" in run("path:100 -r 1 --sample 20 --csv").stdout


def test_saving_and_comparing(run):
    first = run("path:10 -r 2 --save a.census --json").stdout
    assert run("a.census --json").stdout == first
    assert json.loads(run("a.census --compare cycle:10 --json").stdout)["distance"] == 0.4
    assert json.loads(run("cycle:10 -r 1 --compare a.census --json").stdout)["distance"] == 0.2
    assert "Between two such random graphs" in run("a.census --null").stdout
    assert "reaches radius 2" in run("a.census -r 3").stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("path:3", "--radius"),
        ("path:3 -r -1", "radius must be"),
        ("line -r 1", "infinite"),
        ("path:3 -r 1 --save a.txt", ".census"),
        ("path:3 -r 1 --null --compare path:4", "choose one"),
        ("missing.census", "missing.census"),
        ("missing.census --colors club", "do not apply"),
    ],
)
def test_bad_input(run, line, cause):
    result = run(line)
    assert result.exit_code == 2
    assert cause in result.stderr
