import pytest
from click.testing import CliRunner

from dynamics.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, **options: CliRunner().invoke(
        main, ["search", "--signal", "binary:2/3", *line.split()], **options
    )


def test_table_and_plot(run, tmp_path):
    result = run("5 --plot worst.png")
    assert "59/243" in result.stdout and "Proved. Graphs that attain it: 2" in result.stdout
    assert (tmp_path / "worst.png").stat().st_size > 1000


def test_graphs_from_standard_input_as_csv(run):
    header, row = run("4 --graphs - --csv", input="C~\nC~\n").stdout.splitlines()
    assert dict(zip(header.split(","), row.split(","), strict=True))["fraction"] == "7/27"


def test_the_heuristic_says_that_it_proves_nothing(run):
    result = run("5 --method heuristic --budget 0.01")
    assert "Candidates" in result.stdout and "Proved" not in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("5 --graphs planar", "neither a file nor a class"),
        ("5 --max-degree 1", "there are no connected graphs"),
        ("50", "would fit"),
        ("5 --checkpoint missing/file.json", "missing/file.json"),
    ],
)
def test_bad_input(run, line, message):
    result = run(line)
    assert result.exit_code == 2 and message in result.stderr
