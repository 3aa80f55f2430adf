"""Every option that names a file to write is checked before the command does anything."""

import os

import click
import pytest
from click.testing import CliRunner

import dynamics.cli
import topo.cli
from topo import console, runtime

BITS = "--signal binary:2/3"
LINES = {
    "topo": {
        "ball": "path:3 0 -r 1",
        "census": "path:3 -r 1",
        "distance": "path:3 0 1",
        "limit": "path --sizes 3..9",
    },
    "dynamics": {
        "learn": f"path:3 {BITS}",
        "report": f"path:3 {BITS}",
        "search": f"3 {BITS}",
    },
}
OPTIONS = [
    ("topo ball", "--write", ".graphml"),
    ("topo ball", "--plot", ".png"),
    ("topo census", "--save", ".census"),
    ("topo distance", "-o", ".json"),
    ("topo limit", "--plot", ".svg"),
    ("dynamics learn", "--write", ".graphml"),
    ("dynamics report", "-o", ".html"),
    ("dynamics search", "--checkpoint", ".json"),
]
MAINS = {"topo": topo.cli.main, "dynamics": dynamics.cli.main}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, *options):
    program, name = command.split()
    arguments = [name, *LINES[program][name].split(), *options]
    return CliRunner().invoke(MAINS[program], arguments, catch_exceptions=False)


def assert_refused_at_once(result, cause):
    assert (result.exit_code, result.stdout) == (2, "")
    (message,) = result.stderr.splitlines()  # not even the graph was read
    assert cause in message


@pytest.mark.parametrize(("command", "option", "suffix"), OPTIONS)
@pytest.mark.parametrize(
    ("stem", "cause"),
    [
        ("missing/out", "no folder missing"),
        ("folder", "is a folder"),
        ("x" * 256, "too long"),
        ("loop", "symbolic links"),
        ("dangling", "No such file"),
    ],
    ids=lambda text: text[:10],
)
def test_a_file_that_cannot_be_written_is_refused(command, option, suffix, stem, cause):
    os.mkdir(f"folder{suffix}")
    os.symlink(f"loop{suffix}", f"loop{suffix}")
    os.symlink("missing/out", f"dangling{suffix}")
    assert_refused_at_once(run(command, option, stem + suffix), cause)
    assert len(os.listdir()) == 3


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("topo ball", "--write ball.gml", "name a .graphml"),
        ("topo ball", "--plot ball.doc", "must end in .png or"),
        ("topo ball", "--plot .png", "must end in .png or"),
        ("topo ball", "-o new/", "no folder new"),
        ("topo ball", "-o a.csv --write ./a.csv", "--output and --write both name"),
        ("topo census", "--save a.json", "must end in .census"),
        ("dynamics learn", "--write a.csv", "must end in .graphml"),
    ],
)
def test_a_name_that_would_lose_the_result_is_refused(command, options, cause):
    assert_refused_at_once(run(command, *options.split()), cause)
    assert os.listdir() == []


def test_every_option_that_writes_has_the_checked_type():
    writers = {"--output", "--plot", "--write", "--save", "--checkpoint"}
    for main in MAINS.values():
        context = click.Context(main)
        for name in main.list_commands(context):
            for option in main.get_command(context, name).params:
                if writers & set(option.opts):
                    assert isinstance(option.type, console.OutputFile), (name, option.opts)


@pytest.mark.parametrize("name", ["x" * 250 + ".json", "é" * 125 + ".json", "a." + "b" * 253])
def test_the_longest_names_are_written(name):
    assert run("topo distance", "-o", name).exit_code == 0
    with runtime.replacing(name) as new:
        new.write_text("again")
    assert (os.listdir(), os.path.getsize(name)) == ([name], 5)


def test_a_dash_is_standard_output():
    assert run("topo distance", "-o", "-").stdout.startswith("D = ")
    assert os.listdir() == []


def test_a_pdf_embeds_no_type_3_font(tmp_path):
    picture = tmp_path / "ball.pdf"
    CliRunner().invoke(topo.cli.main, ["ball", "path:3", "0", "-r", "1", "--plot", str(picture)])
    assert b"/FontFile2" in picture.read_bytes()
    assert b"/Type3" not in picture.read_bytes()
