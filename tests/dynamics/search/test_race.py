"""The search for the limit of a non-atomic signal."""

import math

import numpy as np
import pytest

import dynamics
import topo
from dynamics import pessimal
from dynamics.results.probability import Probability
from dynamics.search import rough, verdict
from dynamics.search.masks import to_masks
from dynamics.search.standings import Standings
from tests.dynamics.search.test_pessimal import REFERENCE, forms


def estimate(value, bar, proved):
    ends = [math.log(x) for x in (value, value - bar, value + bar)]
    return Probability("estimated", *ends, None, tuple(map(math.log, proved)))


@pytest.fixture(scope="module")
def paw():
    return pessimal(4, "gaussian:2", budget=0.05)


@pytest.mark.parametrize("row", REFERENCE["continuous_signals"], ids=lambda row: row["minimiser"])
def test_herds_prove_the_worst_graph(row):
    result = pessimal(row["n"], row["signal"])
    assert result.proved and forms(result.graphs) == forms([row["minimiser"]])
    proved = result.error.proved
    assert round(proved.low, 5) <= row["worst_limit_error_about"] <= round(proved.high, 5)
    assert proved.low > row["runner_up_about"]
    assert (result.removed_by_proof, result.removed_by_estimate) == (
        {3: 1, 4: 5, 5: 20}[row["n"]],
        0,
    )


def test_with_bounded_beliefs_the_path_is_worse_than_the_paw():
    result = pessimal(4, "linear:0.5", k=2, budget=0.1)
    assert result.proved and [graph.m for graph, _ in result.ranking] == [3, 4]
    assert result.ranking[1][1].proved.high < result.error.proved.low


def test_every_way_of_asking_finds_the_paw(paw):
    twice = [*dynamics.generate(4), *dynamics.generate(4)]
    for options in [{"method": "exhaustion"}, {"objective": "all_learn"}, {"graphs": twice}]:
        result = pessimal(4, "gaussian:2", budget=0.05, **options)
        assert result.graphs == paw.graphs and result.proved
        assert result.removed_by_proof == 5 and (result.solved == 6) == ("method" in options)


def test_the_best_graph_is_proved_too():
    result = pessimal(4, "gaussian:2", best=True, budget=0.05)
    assert result.proved and forms(result.graphs) == forms([topo.families.cycle(4)])


def test_where_no_proof_closes_estimates_remove_the_rest():
    result = pessimal(5, "gaussian:2", budget=0.02)
    assert not result.proved and result.removed_by_estimate > 0 and result.solved < 10
    assert result.removed_by_proof + result.removed_by_estimate + len(result.graphs) == 21
    assert result.error.proved.low < 0.14844 < result.error.proved.high < 0.23
    assert set(forms(["DF{"])) <= set(forms(result.graphs))


def test_a_budget_too_small_to_estimate_gives_bounds():
    result = pessimal(4, "gaussian:2", graphs=dynamics.generate(4), budget=1e-5)
    assert result.error.kind == "bounded" and result.error.low < 0.16657 < result.error.high
    assert not result.proved and not result.removed_by_estimate


def test_error_bars_never_become_proved_bounds(paw):
    codes = list(map(tuple, to_masks(list(dynamics.generate(4))).tolist()))
    bounded = Probability("bounded", None, math.log(0.1), math.log(0.31))
    scores = [estimate(0.3, 0.01, (0.2, 0.35)), bounded, estimate(0.2, 0.01, (0.15, 0.4))]
    standings = Standings(paw.problem)
    standings.add((score, [code]) for score, code in zip(scores, codes, strict=False))
    result = verdict.result(standings, "pruned", {})
    assert result.error.kind == "bounded" and result.removed_by_estimate == 1
    assert [result.error.low, result.error.high] == pytest.approx([0.2, 0.4])


def test_a_difference_as_the_objective_keeps_its_proved_ends():
    def gain(solution):
        return solution.mean_error(2) - solution.error()

    result = pessimal(3, "gaussian:2", graphs=dynamics.generate(3), objective=gain, budget=1e-5)
    gains = [gain(dynamics.solve(g, "gaussian:2", budget=1e-5)) for g in dynamics.generate(3)]
    assert result.error.kind == "bounded"
    assert (result.error.low, result.error.high) == tuple(
        max(getattr(x, end) for x in gains) for end in ("low", "high")
    )


def test_a_round_out_of_reach_is_refused():
    with pytest.raises(topo.TooLarge, match="fewer rounds"):
        pessimal(4, "gaussian:2", objective="mean_agent", rounds=40, budget=1e-4)


def test_rough_estimates_are_above_the_proved_limit(paw):
    for rows in to_masks(list(dynamics.generate(4))):
        code = tuple(rows.tolist())
        graph = topo.Graph.from_edges(4, *np.nonzero(rows[:, None] >> np.arange(4) & 1))
        proved = dynamics.solve(graph, "gaussian:2", estimate=False, budget=0.01, method="whole")
        for level in range(len(rough.FLOORS)):
            assert proved.error().low < rough.rough_limit(paw.problem, code, level).high < 0.18


def test_the_heuristic_finds_bad_learners_and_not_slow_ones():
    result = pessimal(6, "gaussian:2", method="heuristic", budget=0.2)
    assert result.error.value > 0.125 and result.graphs[0].m >= 9 and not result.proved
