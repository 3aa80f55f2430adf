"""Every result comes back whole, and any other file gets one clear error."""

import datetime
import json
import uuid
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from scipy import stats

import dynamics
import topo
from dynamics import Budget, Probability, solve
from dynamics.cli import main
from dynamics.results import encoding, storage
from topo import families

BITS = "binary:2/3"
PATH = families.path(4)
RESULTS = {
    "limit": lambda: solve(PATH, BITS, cache=dynamics.ConeCache()),
    "bounded": lambda: solve(families.grid(6, 6), BITS, rounds=4, budget=Budget(1)),
    "estimated": lambda: solve(
        families.grid(6, 6), BITS, rounds=4, rule="majority", rng=np.random.default_rng(1)
    ),
    "one agent": lambda: solve(families.path(99), "linear:1/3", rounds=2, agents=[50]),
    "infinite": lambda: solve(topo.infinite.line(), BITS, rounds=3),
    "infinite limit": lambda: solve(topo.infinite.ladder(), "gaussian:2", budget=1e-4),
    "wider": lambda: solve(
        PATH,
        {0: None, 1: BITS, 2: "finite:7,3:4,6", 3: BITS},
        rounds=2,
        ties="random",
        prior=0.3,
        tremble="1/10",
        state=1,
    ),
    "continuous": lambda: solve(
        PATH, dynamics.Continuous(stats.norm(0, 1), stats.norm(1, scale=1)), rounds=1
    ),
    "newer distributions": lambda: solve(
        PATH,
        dynamics.Continuous(stats.Normal(mu=0, sigma=1), stats.Normal(mu=1, sigma=1)),
        rounds=1,
    ),
    "sequence": lambda: dynamics.sequence(families.path, [2, 3], BITS),
    "law": lambda: solve(topo.laws.poisson_tree(2), BITS, rounds=2, budget=0.001),
    "random sequence": lambda: dynamics.sequence(
        lambda n, rng: families.erdos_renyi(n, 0.5, rng=rng), [4], BITS, samples=3, rounds=2
    ),
    "sequence with a limit": lambda: dynamics.sequence(
        lambda n, rng: families.cycle(n), [6], BITS, samples=2, rounds=2, law=topo.infinite.line()
    ),
    "run": lambda: dynamics.play(PATH, BITS, rng=1),
    "agreement": lambda: dynamics.agreement(PATH, BITS),
    "scores": lambda: dynamics.score(PATH, BITS, choices()),
    "search": lambda: dynamics.pessimal(4, BITS, k=2),
}
LABELS = [
    *(None, True, -7, 10**30, 2.5, float("inf"), 1j, Fraction(1, 3), Decimal("1.10"), np.int64(9)),
    *("7", "王\ud800\n", b"\xff", (1, ("a", 2)), frozenset([1, "b"]), uuid.UUID(int=5)),
    *(datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3), pandas.Timestamp(1)),
]


def choices():
    runs = [dynamics.play(PATH, BITS, rounds=2, rng=game).to_frame() for game in range(3)]
    frames = [run.assign(game=f"g{game}") for game, run in enumerate(runs)]
    return pandas.concat(frames).rename(columns={"W": "signal"})


@pytest.fixture
def file(tmp_path):
    return tmp_path / "result.json"


def reloaded(result, file):
    result.save(file)
    return dynamics.load(file)


@pytest.mark.filterwarnings("ignore:.*only bounded")
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_whole(name, file):
    result = RESULTS[name]()
    back = reloaded(result, file)
    assert (type(back), repr(back)) == (type(result), repr(result))
    pandas.testing.assert_frame_equal(back.to_frame(), result.to_frame(), check_exact=True)
    assert back.to_frame().attrs == result.to_frame().attrs
    if isinstance(result, dynamics.Solution):
        assert back.mean_errors() == result.mean_errors()
        assert (back.events(), back.notes) == (result.events(), result.notes)


def test_a_summary_of_scores_comes_back_whole(file):
    summary = RESULTS["scores"]().summary(["1/10"])
    for ours, theirs in zip(summary.sections(), reloaded(summary, file).sections(), strict=True):
        pandas.testing.assert_frame_equal(ours[1], theirs[1], check_exact=True)


def test_the_shell_saves_and_shows(file, monkeypatch):
    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    monkeypatch.chdir(file.parent)
    run(f"learn path:5 --signal {BITS} --save s.json --latex first.tex")
    assert "59/243" in run("show s.json --latex again.tex --plot s.svg").stdout
    assert Path("first.tex").read_text() == Path("again.tex").read_text()
    assert Path("s.svg").exists() and "59/243" in run("show s.json --csv").stdout
    assert "its own input" in run("show s.json -o s.json").stderr
    run(f"search 4 --signal {BITS} -k 2 --save w.json --latex w.tex")
    assert Path("w.tex").read_text() == dynamics.load("w.json").to_latex()
    assert "$.259$" in Path("w.tex").read_text()
    run(f"play path:5 --signal {BITS} --save r.json")
    assert "does not apply to a saved Run" in run("show r.json --latex r.tex").stderr


def test_a_file_of_version_1_still_opens():
    """If this fails, a stored class or field was renamed: that needs a version and a migration."""
    solution = dynamics.load(Path(__file__).with_name("solution-1.json"))
    assert solution.error("b").fraction == Fraction(7, 27)
    assert solution.caption() == "binary:2/3, ties own"


def test_a_loaded_solution_can_be_asked_more(file):
    solution = solve(PATH, BITS, ties="zero")
    assert reloaded(solution, file).given(1).error(0) == solution.given(1).error(0)


def test_labels_keep_their_values_and_types(file):
    graph = families.path(len(LABELS)).with_labels(LABELS)
    agents = reloaded(solve(graph, BITS, rounds=1), file).agents
    assert agents == tuple(LABELS)
    assert [type(x) for x in agents] == [int if type(x) is np.int64 else type(x) for x in LABELS]
    json.loads(file.read_text(), parse_constant=pytest.fail)


def test_huge_fractions_and_frames_are_kept():
    p = Probability.exact(Fraction(3, 10**5000))
    assert encoding.decode(json.loads(json.dumps(encoding.encode(p)))) == p
    frame = pandas.DataFrame({"a": [1, 2], "b": ["x", "y"], "c": [(1, 2), None]})
    pandas.testing.assert_frame_equal(encoding.decode(encoding.encode(frame)), frame)


def test_what_cannot_be_saved_is_named_and_the_old_file_stays(file):
    @dataclass(frozen=True)
    class Household:
        number: int

    file.write_text("old")
    with pytest.raises(ValueError, match=r"cannot save .*Household"):
        solve(PATH.with_labels(list(map(Household, range(4)))), BITS).save(file)
    assert file.read_text() == "old"
    graph = PATH.with_attributes({"age": [1, 2, None, 4], "home": [Household(1)] * 4})
    with pytest.warns(UserWarning, match="'home'"):
        back = reloaded(solve(graph, BITS), file)
    assert dict(back.scope.graph.attributes) == {"age": (1, 2, None, 4)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "not a result"),
        (lambda text: '{"version": 1, "graph": "path:4"}', "not a result"),
        (lambda text: "<!DOCTYPE html><html>", "ends in .json"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace("binary:2/3", "binary:2/5"), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format 2, and this release"),
    ],
)
def test_other_files_get_one_clear_error(change, message, file):
    solve(PATH, BITS).save(file)
    file.write_text(change(file.read_text()))
    with pytest.raises(ValueError, match=message):
        dynamics.load(file)


@pytest.mark.parametrize("name", ["builtins:dict", "dynamics:solve", "dynamics.no_such:Thing"])
def test_only_the_toolkits_records_are_built(name, file):
    parts = [{"record": [name, {}]}]
    header = {"format": storage.FORMAT, "version": 1, "crc32": storage._checksum(parts)}
    file.write_text(json.dumps(header | {"parts": parts}))
    with pytest.raises(ValueError, match="damaged"):
        dynamics.load(file)
