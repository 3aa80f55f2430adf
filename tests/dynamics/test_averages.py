import itertools
import json
import math
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner

import dynamics
from dynamics import sequence, solve
from dynamics.cli import main
from topo import families, infinite, laws

BITS = "binary:2/3"
POISSON = laws.poisson_tree(3)


def holds(p, value):
    return p.low <= float(value) <= p.high


def gnp(n, rng):
    return families.erdos_renyi(n, 3 / n, rng=rng)


def root_error(graph, root, t, signal=BITS, **options):
    return solve(graph, signal, rounds=t, agents=[root], **options).error(root).value


def test_round_two_is_an_exact_sum():
    def error(k):  # the majority of k + 1 bits, with ties halved
        counts = range(k + 2)
        chance = [math.comb(k + 1, j) * 2**j / 3 ** (k + 1) for j in counts]
        return sum(p * ((2 * j < k + 1) + (2 * j == k + 1) / 2) for j, p in enumerate(chance))

    found = solve(POISSON, BITS, rounds=2, exact=True)
    expected = sum(math.exp(-3) * 3**k / math.factorial(k) * error(k) for k in range(60))
    assert (found.mean_error(1).fraction, found.mean_error().kind) == (Fraction(1, 3), "exact")
    assert found.mean_error().value == pytest.approx(expected, rel=1e-10)
    expected = sum(12 / (k * (k + 1) * (k + 2)) * error(k) for k in range(2, 400))
    assert solve(laws.polya_tree(2), BITS, rounds=2, exact=True).mean_error().value == (
        pytest.approx(expected, rel=1e-9)
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "majority"},
        {"rule": "majority-self", "prior": "3/5", "state": 0},
        {"tremble": "1/10", "ties": "random"},
    ],
)
def test_paths_of_random_length_by_their_definition(options):
    """With degrees 1 and 2 in equal shares, each step away goes on with chance 2/3."""

    def arm(length):
        return 1 / 3 if length == 1 else 2 / 3

    ends = sum(arm(a) * root_error(families.path(a + 1), 0, 3, **options) for a in (1, 2))
    middles = sum(
        arm(a) * arm(b) * root_error(families.path(a + b + 1), a, 3, **options)
        for a, b in itertools.product((1, 2), repeat=2)
    )
    found = solve(laws.configuration_tree({1: 1, 2: 1}), BITS, rounds=3, **options).mean_error()
    assert (found.kind, found.value) == ("exact", pytest.approx((ends + middles) / 2, rel=1e-9))


def test_laws_that_list_their_balls():
    assert solve(laws.poisson_tree(0), BITS, rounds=5).mean_error().value == pytest.approx(1 / 3)
    tree = solve(laws.configuration_tree({3: 1}), BITS, rounds=4).mean_error()
    assert tree.value == pytest.approx(root_error(infinite.regular_tree(3), 0, 4), rel=1e-9)
    tall = solve(families.balanced_tree(2, 11), BITS, rounds=4).mean_error()
    canopy = solve(laws.canopy_tree(2), BITS, rounds=4, exact=True).mean_error()
    assert canopy.value == pytest.approx(tall.value, abs=1e-4)
    assert solve(laws.uniform_root(families.path(5)), BITS).mean_error().fraction == Fraction(
        59, 243
    )


@pytest.mark.parametrize("rule", ["bayes", "majority"])
def test_the_poisson_tree_agrees_with_a_large_random_graph(rule):
    graph = gnp(20_000, 1)
    agents = solve(graph, BITS, rounds=3, agents=range(3000), rule=rule, tolerance=0.04).errors()
    errors = np.exp(agents.log)
    found = solve(POISSON, BITS, rounds=3, rule=rule).mean_error()
    assert (found.kind, found.high - found.low <= 0.002) == ("estimated", True)
    assert found.value == pytest.approx(errors.mean(), abs=0.001 + 4 * errors.std() / 3000**0.5)
    assert holds(found.proved, found.value)


def test_the_bar_covers_the_mean_of_a_sampler():
    graph = families.random_tree(30)
    truth = solve(graph, BITS, rounds=3).mean_error()
    law = laws.from_sampler(lambda rng: (graph, int(rng.integers(30))))
    found = [solve(law, BITS, rounds=3, tolerance=0.05, rng=k).mean_error() for k in range(12)]
    assert {p.kind for p in found} == {"estimated"}
    assert sum(holds(p, truth) for p in found) >= 10


def test_balls_that_are_too_large_count_by_their_bounds():
    small, wide = families.path(2), infinite.regular_tree(50)
    law = laws.from_sampler(lambda rng: wide if rng.random() < 0.02 else (small, 0))
    found = solve(law, "binary:0.51", rounds=3, rule="majority", budget=0.002, tolerance=0.05)
    mean = found.mean_error()
    assert "count by their bounds" in " ".join(found.notes)
    assert mean.kind == "estimated"
    assert mean.low < 0.98 * 0.49 < 0.98 * 0.49 + 0.02 < mean.high


def test_without_estimates_a_mean_is_proved():
    estimated = solve(POISSON, BITS, rounds=3).mean_error()
    proved = solve(POISSON, BITS, rounds=3, estimate=False).mean_error()
    assert (proved.kind, holds(proved, estimated), proved.high - proved.low < 0.06) == (
        "bounded",
        True,
        True,
    )
    starved = solve(POISSON, BITS, rounds=6, budget=1e-5)
    assert (starved.mean_error().kind, starved.mean_error().high < 0.26) == ("bounded", True)


def test_the_result_in_every_form(tmp_path):
    law = laws.configuration_tree({1: 1, 2: 1})
    found = solve(law, BITS, rounds=3, ties="zero", rule="majority")
    assert "mean error on configuration_tree" in repr(found)
    assert found.by_round().mean_error.tolist() == [found.mean_error(t).value for t in (1, 2, 3)]
    assert found.plot().get_legend().texts[0].get_text() == law.name
    both = [found.given(state).mean_error().value for state in (0, 1)]
    assert (both[0] < both[1], np.mean(both)) == (True, pytest.approx(found.mean_error().value))
    found.save(tmp_path / "law.json")
    assert repr(dynamics.load(tmp_path / "law.json")) == repr(found)


@pytest.mark.parametrize("rule", ["bayes", "majority"])
def test_a_sequence_averages_over_graphs_and_agents(rule, tmp_path):
    drawn = {}

    def family(n, *, rng):
        graph = gnp(n, rng)
        drawn.setdefault(n, {})[graph] = None
        return graph

    found = sequence(family, [12, 400], BITS, rounds=2, samples=6, rule=rule, rng=4)
    for n, error in zip(found.sizes, found.errors(), strict=True):
        means = [solve(graph, BITS, rounds=2, rule=rule).mean_error().value for graph in drawn[n]]
        assert (len(means), error.kind) == (6, "estimated")
        assert error.value == pytest.approx(np.mean(means))
        assert error.high - error.value == pytest.approx(2.570582 * np.std(means, ddof=1) / 6**0.5)
    assert found.errors(1)[0].fraction == Fraction(1, 3)
    assert found.limit_name == "poisson_tree(3), the best match"
    assert found.errors()[-1].value == pytest.approx(
        found.local_limit.mean_error().value, abs=0.005
    )
    assert any("poisson_tree(3)" in text.get_text() for text in found.plot().get_legend().texts)
    assert len(found.to_frame()) == 4
    found.save(tmp_path / "sequence.json")
    assert dynamics.load(tmp_path / "sequence.json").errors() == found.errors()


def test_a_mean_of_limits():
    found = sequence(families.random_tree, [3], BITS, samples=3, law=infinite.line())
    assert found.errors()[0].value == pytest.approx(7 / 27)
    assert found.local_limit.mean_error().value == pytest.approx(0.239140374943)


def test_graphs_that_are_only_bounded_are_not_dropped():
    found = sequence(
        families.scale_free, [300], BITS, rounds=5, samples=2, budget=1e-5, estimate=False
    )
    assert found.errors()[0].kind == "bounded"
    assert "Round 5 is only bounded" in " ".join(found.solutions[0].notes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve(POISSON, BITS), "ask for a number of rounds"),
        (lambda: solve(POISSON, BITS, rounds=3, exact=True), "exact only up to round 2"),
        (lambda: solve(POISSON, BITS, rounds=2, agents=[0]), "no agents to choose"),
        (lambda: solve(POISSON, {0: BITS}, rounds=2), "the same signal"),
        (lambda: solve(POISSON, BITS, rounds=0), "rounds must be"),
        (lambda: solve(laws.canopy_tree(900), BITS, rounds=9), "more than 500,000 vertices"),
        (lambda: dynamics.plan(POISSON, BITS, rounds=2), "no plan"),
        (lambda: sequence(families.path, [3], BITS, samples=2), "takes no rng"),
        (lambda: sequence(gnp, [9], BITS), "needs an rng: give samples"),
        (lambda: sequence(gnp, [9], BITS, samples=1), "at least 2"),
        (lambda: sequence(gnp, [9], BITS, samples=2, law="poisson"), "is no law"),
        (lambda: sequence(families.path, [3], BITS, law=POISSON), "give samples too"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def run(line, status=0):
    result = CliRunner().invoke(main, f"{line} --signal {BITS}".split())
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_the_commands():
    mean = solve(POISSON, BITS, rounds=2).mean_error()
    assert json.loads(run("learn poisson-tree:3 --rounds 2 --json"))["mean_error"] == mean.to_dict()
    assert mean.text() in run("learn poisson-tree:3 --rounds 2")
    line = "sequence erdos-renyi:n,3/n --sizes 20,50 --samples 3 --rounds 2 --law poisson-tree:3"
    assert mean.text() in run(line)
    data = json.loads(run(f"{line} --rule majority --json"))
    assert (data["samples"], data["local_limit"]["matches"]) == (3, ["poisson_tree(3)"])
    assert "takes no rng" in run("sequence path --sizes 3 --samples 2", 2)
    assert "--agent" in run("learn poisson-tree:3 --rounds 2 --agent 0", 2)
