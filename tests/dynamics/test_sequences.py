from fractions import Fraction

import pytest
from click.testing import CliRunner

from dynamics import hypotheses, sequence, solve
from dynamics.cli import main
from dynamics.studies import sequences
from topo import TooLarge, families, infinite


def test_paths_with_bits_stall_above_the_line():
    found = sequence(families.path, range(2, 15), "binary:2/3")
    assert found.sizes == list(range(2, 15))
    assert found.solutions[3].error().fraction == Fraction(59, 243)
    assert all(error.value > 5 / 21 for error in found.errors())
    assert found.local_limit.mean_error(4).value == pytest.approx(0.239140374943)
    assert not found.hypotheses.theorem_3
    assert len(found.plot().get_legend().texts) == 3
    assert found.to_frame().query("round == 'limit'")["fraction"].iloc[3] == "59/243"


def test_a_family_may_name_its_root():
    found = sequence(lambda n: (families.path(n), 0), [30, 40], "binary:2/3", rounds=2)
    assert found.roots == [0, 0]
    assert [error.value for error in found.errors()] == pytest.approx([1 / 3, 1 / 3])


@pytest.mark.parametrize(("signal", "floor"), [("binary:9/10", 1e-5), ("linear:0.5", 0.375**5)])
def test_example_2_7(signal, floor):
    royal = sequence(families.royal_family, [7, 8, 9], signal, rounds=3)
    assert all(s.error(u).low > floor for s in royal.solutions for u in range(5))
    assert royal.hypotheses.bounded_locality is False
    assert not royal.hypotheses.theorem_3_49
    mutual = sequence(lambda n: families.royal_family(n).mutual(), [1000], signal, budget=1e-4)
    assert mutual.solutions[0].error().high < floor


def test_hypotheses_of_one_graph():
    cycle = hypotheses(families.directed_cycle(4), "linear:0.5")
    assert (cycle.theorem_3, cycle.theorem_3_49, cycle.locality) == (False, None, 3)
    assert "Neither" in hypotheses(families.directed_path(4), "gaussian:1").sentences()[-1]


@pytest.mark.parametrize("rule", ["pooled", "majority", "degroot"])
def test_the_command_claims_no_theorem_for_a_comparison(rule):
    arguments = f"sequence path --sizes 2..4 --signal binary:2/3 --rule {rule}"
    result = CliRunner().invoke(main, arguments.split())
    assert (result.exit_code, f"under the rule {rule}" in result.stdout) == (0, True)
    assert "Theorem 3" not in result.stdout


def test_a_notebook_shows_tables_with_labels_as_text():
    found = sequence(lambda n: families.path(n).with_labels(["a", "<b>", "c"]), [3], "binary:2/3")
    assert "<td>&lt;b&gt;</td>" in found._repr_html_()
    assert "<td>0.259259</td>" in found.solutions[0]._repr_html_()


def test_an_exact_size_that_cannot_fit_is_refused_before_the_others_are_solved(monkeypatch):
    tried, solved = [], sequences.Solution.of

    def watched(query, name):
        tried.append(query.graph.n)
        return solved(query, name)

    monkeypatch.setattr(sequences.Solution, "of", watched)
    with pytest.raises(TooLarge, match="at size 9"):
        sequence(lambda n: families.grid(n, n), [2, 3, 9], "binary:2/3", exact=True)
    assert tried == [81]
    found = sequence(families.path, [3, 5], "binary:2/3", exact=True)
    assert [p.fraction for p in found.errors()] == [Fraction(7, 27), Fraction(59, 243)]


def test_the_local_limit_has_the_same_model():
    model = {"prior": "3/5", "tremble": "1/10", "rounds": 3, "estimate": False}
    found = sequence(families.cycle, [8, 9, 10], "binary:2/3", **model)
    on_line = solve(infinite.line(), "binary:2/3", **model).mean_error().value
    assert found.local_limit.mean_error().value == pytest.approx(on_line)
    assert found.errors()[-1].value == pytest.approx(on_line)
    assert not found.hypotheses.papers_model
