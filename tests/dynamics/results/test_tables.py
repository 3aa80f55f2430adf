"""Frames by round, tables for LaTeX, and arrays that can be read."""

import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas
import pytest

from dynamics import Budget, Probabilities, Probability, sequence, solve, to_latex
from topo import families

BITS = "binary:2/3"
FIGURES = {
    "$0.250$": Probability.exact(0.25),
    "$1.00$": Probability.exact(0.99999),
    "$0$": Probability.exact(0.0),
    r"$3.00 \times 10^{-5000}$": Probability.exact(Fraction(3, 10**5000)),
    r"$[0.333,\, 0.334]$": Probabilities.bounded(np.log([1 / 3]), np.log([1 / 3])).at(0),
    r"$[0,\, 0.0498]$": Probabilities.bounded([-np.inf], [-3]).at(0),
    r"$0.200 \pm 0.013$": Probabilities.estimated([0.2004], [0.19], [0.2121]).at(0),
    r"$(2.00 \pm 0.11) \times 10^{-7}$": Probabilities.estimated([2e-7], [1.9e-7], [2.101e-7]).at(
        0
    ),
    r"$0.00000^{+0.00124}_{-0.00000}$": Probabilities.estimated([0], [0], [0.001234]).at(0),
    r"$1.04 \times 10^{-4342945}$": Probabilities.exact(-(10**7) - 0.3785).at(),
    "$-0.0833$": Probability.exact(Fraction(1, 4)) - Fraction(1, 3),
}


def test_by_round_holds_the_mean_and_the_events():
    solution = solve(families.path(5), BITS)
    frame = solution.by_round().set_index("round")
    assert list(frame.index) == [*range(1, solution.rounds_computed + 1), "limit"]
    assert frame.loc["limit", "mean_error"] == 59 / 243
    assert frame.loc[1, ["all_wrong", "all_wrong_low", "all_wrong_kind"]].tolist() == [
        1 / 243,
        1 / 243,
        "exact",
    ]
    assert frame.eval("all_correct + all_wrong + disagreement").tolist() == pytest.approx(
        [1] * len(frame)
    )
    assert solution.by_round(iter([0, 4])).mean_error[1] == 1 / 3


def test_by_round_gives_no_value_for_what_is_only_bounded():
    solution = solve(families.grid(6, 6), BITS, rounds=4, budget=Budget(1), estimate=False)
    last = solution.by_round().iloc[-1]
    assert np.isnan(last.mean_error) and last.mean_error_high == solution.mean_error().high
    assert (last.all_wrong_kind, last.all_wrong_low, last.all_wrong_high) == ("bounded", 0, 1)


def test_an_array_shows_its_probabilities():
    errors = solve(families.path(3), BITS, rounds=2).errors()
    assert repr(errors) == "<Probabilities (3 exact): [0.3333, 0.2593, 0.3333]>"
    assert len(repr(Probabilities.unknown((10**5,)))) < 120


@pytest.mark.parametrize("text", FIGURES)
def test_each_kind_has_its_own_form(text):
    assert FIGURES[text].latex() == text


def test_the_key_names_the_kinds_that_appear():
    assert "proved interval" not in solve(families.path(3), BITS).to_latex()
    table = to_latex({"p": FIGURES.values()})
    assert "proved interval" in table and r"95\% bar" in table


@pytest.mark.parametrize("columns", [{}, [], {"p": 3}, {"p": "text"}])
def test_bad_columns(columns):
    with pytest.raises(ValueError, match="column"):
        to_latex(columns)


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs TeX")
def test_the_table_compiles_with_its_digits_aligned_and_its_text_as_text(tmp_path):
    awkward = r"[x] 50% & $a_b^c$ #1 {~} \bad <|>"
    columns = {("net", "p"): FIGURES.values(), (awkward, "q"): {awkward: 7, 2: "n/a", 3: None}}
    to_latex(columns, tmp_path / "table.tex", caption=awkward, label="tab:p")
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "text": True}
    subprocess.run(["pdflatex", "-halt-on-error", "main"], **options)
    words = subprocess.run(["pdftotext", "-bbox", "main.pdf", "-"], **options).stdout
    starts = re.findall(r'xMin="([\d.]+)"[^>]*>(?:0\.250|1\.00|3\.00|0\.200)<', words)
    assert len(starts) == 4 and len({round(float(x), 1) for x in starts}) == 1
    assert "50%" in words


def test_a_sequence_has_a_row_for_each_size():
    table = sequence(families.path, [3, 5], BITS).to_latex()
    assert "3 & $0$ & $.259$ & $0$ & $.259$" in table and "5 & $0$ & $.243$" in table


def test_the_manuals_script_makes_a_table_and_a_figure(tmp_path, monkeypatch):
    page = Path(__file__).parents[3] / "docs" / "learning" / "results.md"
    script, names = re.search("```python\n(.*?)```", page.read_text("utf-8"), re.S)[1], {}
    assert len(script.splitlines()) < 40
    monkeypatch.chdir(tmp_path)
    exec(script, names)
    names["pyplot"].close("all")
    assert Path("errors.pdf").read_bytes().startswith(b"%PDF")
    assert "1" + " & $0$ & $.300$" * 6 in Path("errors.tex").read_text()
    assert names["columns"]["Grid", "Bayes"][8] < names["columns"]["Grid", "Naive"][8]


def test_truth_values_are_text_and_missing_cells_are_empty():
    cells = [True, pandas.NA, float("nan"), None]
    rows = to_latex({"proved": cells}).splitlines()[4:8]
    assert rows == [r"1 & \multicolumn{2}{c}{True} \\", *(rf"{k} & & \\" for k in (2, 3, 4))]


def test_a_bar_with_two_margins_has_a_key_and_room_below_it():
    bars = Probabilities.estimated([0.2, 0.2], [0.19, 0.19], [0.21, 0.3]).tolist()
    assert "x^{+a}" not in to_latex({"^{+": bars[:1]})
    table = to_latex({"error": bars})
    assert table.count(r"\\[2pt]") == 1 and "runs from $x - b$ to $x + a$" in table
