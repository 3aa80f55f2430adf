import json
import shlex
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib import pyplot

import dynamics
import topo
from dynamics import atlas
from dynamics.cli import main


def test_small_rows_come_back_from_their_commands():
    rows = [row for row in atlas.entries() if row.arguments["n"] == 5 and row.error.fraction]
    assert len(rows) > 10
    for row in rows:
        run = CliRunner().invoke(main, [*shlex.split(row.command)[1:], "--json"])
        found = json.loads(run.stdout)
        assert found["error"] == row.error.to_dict()
        assert list(map(topo.from_graph6, found["graphs"])) == row.graphs


def test_each_limit_is_the_value_of_its_graph():
    for row in atlas.entries():
        request = row.arguments
        if request["objective"] == "limit" and row.error.fraction and request["n"] <= 11:
            solution = dynamics.solve(row.graphs[-1], request["signal"], ties=request["ties"])
            assert solution.error().fraction == row.error.fraction


def test_lookup_and_frame():
    assert atlas.lookup(5, dynamics.Finite([2, 1], [1, 2])).error.text(4) == "0.2428"
    with pytest.raises(ValueError, match="only n = 3, 4"):
        atlas.lookup(99, "binary:2/3")
    with pytest.raises(ValueError, match="no column 'colour'"):
        atlas.lookup(5, "binary:2/3", colour="red")
    frame = atlas.load()
    assert frame.command.is_unique and frame.proved[frame.kind == "exact"].all()
    assert (frame.proved_low <= frame.low).all() and (frame.high <= frame.proved_high).all()


def test_a_written_atlas_reads_back(tmp_path, monkeypatch):
    result = dynamics.pessimal(4, "finite:7,3:4,6", graphs="trees", ties="one")
    atlas.write([result], tmp_path / "atlas.json")
    monkeypatch.setattr(atlas, "data_path", tmp_path.joinpath)
    (entry,) = atlas.entries()
    assert (entry.error, entry.graphs) == (result.error, result.graphs)
    atlas.rebuild(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "atlas.json").read_text()
    (tmp_path / "atlas.json").write_text('{"version": 2}')
    with pytest.raises(ValueError, match="version 2"):
        atlas.entries()


def test_the_atlas_of_the_first_release_opens(monkeypatch):
    monkeypatch.setattr(atlas, "data_path", Path(__file__).with_name("stored").joinpath)
    assert atlas.lookup(5, "binary:2/3").error.fraction == Fraction(59, 243)
    assert len(atlas.lookup(6, "binary:2/3", graphs="strong", locality=2).graphs) > 0
    paw = atlas.lookup(4, "gaussian:2")
    assert paw.error.text(4) == "0.1666 [0.1663, 0.1666]" and paw.error.proved.low == 0
    assert len(atlas.load()) == 3


def test_q_is_the_least_chance_that_all_learn():
    worst = dynamics.pessimal(4, "binary:2/3", objective="all_learn").error
    assert atlas.q(4, "binary:2/3").fraction == 1 - worst.fraction
    assert atlas.q(4, "gaussian:2").value == pytest.approx(1 - 0.16657, abs=1e-4)


def test_plots():
    rows = [atlas.lookup(n, "binary:2/3") for n in (5, 6)]
    (line,) = atlas.plot(rows).lines
    assert line.get_ydata() == pytest.approx([59 / 243] * 2)
    assert len(atlas.plot_graphs(rows).texts) == 4
    pyplot.close("all")


def test_no_two_series_look_alike_and_the_legend_has_every_colour_and_marker():
    ax = atlas.plot(atlas.entries())
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines}) == len(ax.lines) > 20
    keys = ax.get_legend().legend_handles
    assert {x.get_color() for x in ax.lines} <= {x.get_color() for x in keys}
    assert {x.get_marker() for x in ax.lines} <= {x.get_marker() for x in keys}
    pyplot.close("all")
