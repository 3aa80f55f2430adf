import json
import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import topo
from dynamics import Budget, play_many, score, solve
from dynamics.cli import main
from dynamics.studies.scoring.summary import _share_with_bar
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import graphs, wider_models
from topo import families

BITS = "binary:7/10"
REFERENCE = json.loads((Path(__file__).parent / "experiment.json").read_text())


def played(graph, signal, count, **options):
    runs = play_many(graph, signal, count, **options)
    frames = (run.to_frame().assign(game=k) for k, run in enumerate(runs))
    return pd.concat(frames).rename(columns={"W": "signal"})


def table(signals, actions):
    """The rows of some games, from their signals and their actions by round."""
    rows = [
        (game, t, u, signals[game][u], action)
        for game, history in enumerate(actions)
        for t, profile in enumerate(history, 1)
        for u, action in enumerate(profile)
    ]
    return pd.DataFrame(rows, columns=["game", "round", "agent", "signal", "action"])


def literal_belief(truth, u, signal, history):
    """Hold the agent's own actions fixed, by dividing out its chance of playing them."""
    t, watched = len(history), (u, *truth.observes[u])
    seen = tuple(past[v] for past in history for v in watched)
    views = [(x, p) for (v, x, view), p in truth.beliefs[t].items() if (v, view) == (u, seen)]
    if not views:
        return None
    (other, belief), law = views[0], truth.laws[u]
    odds = belief / (1 - belief) * law[other][0] / law[other][1] * law[signal][1] / law[signal][0]
    return odds / (1 + odds)


@given(graphs(max_n=4), st.booleans(), st.randoms(use_true_random=True), st.data())
def test_beliefs_are_those_of_the_definition(graph, listed, random, data):
    model = data.draw(wider_models(graph))
    rounds = min(4, 8 // graph.n) if model["tremble"] else 4
    truth = WiderLiteral(graph, model.pop("signal"), rounds, **model)
    histories = [list(map(list, h)) for _, h in random.choices(list(truth.worlds[-1]), k=6)]
    for history in histories[2:]:
        history[random.randrange(rounds)][random.randrange(graph.n)] ^= 1
    signals = [[random.choice(list(law)) for law in truth.laws] for _ in histories]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dynamics.engines.views.enumeration.MOST_AGENTS", 22 * listed)
        found = score(graph, truth.signals, table(signals, histories), rules=["bayes"], **model)
    for row in found.to_frame().itertuples():
        history, u = histories[row.game][: row.round - 1], row.agent
        belief = literal_belief(truth, u, signals[row.game][u], history)
        assert row.status == ("impossible" if belief is None else "scored")
        if belief is not None:
            own = [past[u] for past in history] or [0]
            tie = {"own": own[0], "previous": own[-1], "zero": 0, "one": 1, "random": 0.5}
            assert row.belief == pytest.approx(float(belief), rel=1e-10)
            assert row.prediction == (tie[model["ties"]] if belief == 0.5 else belief > 0.5)


@pytest.mark.parametrize("signal", ["gaussian:2", "linear:0.5"])
def test_a_continuous_signal_is_scored_as_it_is_played(signal):
    graph = families.royal_family(5, royals=2)
    data = played(graph, signal, 20, rounds=4)
    frame = score(graph, signal, data, rules=["bayes"]).to_frame()
    assert frame["belief"].tolist() == pytest.approx(data["belief"].tolist(), abs=1e-9)
    assert (frame["prediction"] == frame["action"]).all()


def test_changing_without_news_is_impossible_for_a_continuous_signal():
    data = table([[0.3, -0.4]], [[(1, 0), (0, 0), (1, 0), (1, 0)]])
    frame = score(families.directed_path(2), "gaussian:2", data, rules="bayes").to_frame()
    assert frame.query("agent == 0")["status"].tolist() == ["scored"] * 3 + ["impossible"]


def test_a_missing_action_touches_only_the_views_that_hold_it():
    graph = families.path(4)
    data = played(graph, BITS, 2, rounds=3, tremble=0.1)
    full = score(graph, BITS, data, tremble=0.1).to_frame()
    lost = (data["game"] == 1) & (data["round"] == 2) & (data["agent"] == 0)
    for gapped in (data[~lost], data.assign(action=data["action"].where(~lost))):
        frame = score(graph, BITS, gapped, tremble=0.1).to_frame()
        missing = frame["status"] == "missing"
        places = frame.loc[missing, ["game", "round", "agent"]].drop_duplicates()
        assert places.to_numpy().tolist() == [[1, 2, 0], [1, 3, 0], [1, 3, 1]]
        assert frame.loc[missing, ["belief", "prediction"]].isna().all(axis=None)
        pd.testing.assert_frame_equal(frame[~missing], full[~missing])


def test_what_is_past_the_budget_is_counted_and_not_dropped():
    graph = families.complete(12)
    data = played(graph, BITS, 3, rounds=5, rule="majority-self", tremble=0.1)
    summary = score(graph, BITS, data, tremble=0.1, budget=Budget(memory=1e8)).summary([])
    by_round = summary.by_round.query("decisions == 'all' and rule == 'bayes'")
    assert by_round["out_of_reach"].tolist() == [0, 0, 0, 36, 36]
    assert "out_of_reach" in repr(summary) and "impossible" in repr(summary)


@pytest.mark.parametrize("rule", ["bayes", "majority-self"])
def test_the_fit_recovers_the_tremble_and_the_rule(rule):
    graph = families.cycle(6)
    data = played(graph, BITS, 150, rounds=4, rule=rule, ties="random", tremble="1/10")
    summary = score(graph, BITS, data, tremble="1/4").summary(["1/20", "1/10", "3/20"])
    assert summary.fit.set_index("rule").loc[rule, "tremble"] == "1/10"
    assert summary.comparison["better"].tolist() == [rule]
    assert len(summary.likelihoods) == 8


def test_subjects_are_followed_across_places():
    data = table([[1, 0], [0, 1]], [[(1, 1)], [(1, 1)]]).assign(who=list("abba"))
    summary = score(
        families.path(2), BITS, data, rules="bayes", columns={"subject": "who"}
    ).summary()
    assert summary.by_subject[["subject", "share"]].to_numpy().tolist() == [["a", 1], ["b", 0]]


@pytest.mark.parametrize(("games", "mean", "spread"), list(product([5, 24], [0.6, 0.97], [5, 500])))
def test_bars_clustered_by_game_cover_the_share(games, mean, spread):
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        chances = random.beta(mean * spread, (1 - mean) * spread, games)
        _, low, high = _share_with_bar(random.binomial(10, chances), np.full(games, 10))
        covered += low <= mean <= high
    assert covered >= 372


GOOD = table([[1, 0]], [[(1, 0), (1, 1)]])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (GOOD.assign(action=GOOD["action"] + 1), {}, r"row 1 .*action is 2.*codes=\{'action'"),
        (GOOD.assign(signal=GOOD["signal"] + 1), {}, r"row 1 .*codes=\{'signal'"),
        (GOOD.assign(agent=GOOD["agent"] + 1), {}, r"row 2 .*no such agent.*range\(1, 3\)"),
        (GOOD.assign(round=GOOD["round"] - 1), {}, r"row 1 .*from 1"),
        (pd.concat([GOOD, GOOD[1:2]]), {}, r"row 5 .*in row 2 too"),
        (GOOD.assign(signal=[1, 0, 0, 0]), {}, r"row 3 .*another signal"),
        (GOOD.assign(signal=[1, None, 1, None]), {}, r"row 2: .*signal of agent 1"),
        (GOOD.assign(game=[0, None, 0, 0]), {}, r"row 2 .*game is empty"),
        (GOOD.rename(columns={"round": "period"}), {}, r"no column 'round'.*columns="),
        (GOOD[:0], {}, "no decisions"),
        (GOOD, {"codes": {"action": [1, 2]}}, r"row 2 .*not among its codes"),
        (GOOD, {"codes": {"choice": [1, 2]}}, "keys are among"),
        (GOOD, {"rules": ["degroot"]}, "majority-self"),
    ],
)
def test_bad_tables_name_the_row_and_the_fix(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        score(families.path(2), BITS, data, **options)


def test_the_command_reads_other_names_and_codes(tmp_path):
    coded = GOOD.assign(action=GOOD["action"].map({0: "red", 1: "blue"}), agent=GOOD["agent"] + 1)
    coded.rename(columns={"round": "period"}).to_csv(tmp_path / "choices.csv", sep=";")
    line = f"score path:2 {tmp_path / 'choices.csv'} --signal {BITS} --column round=period"
    line += " --codes action=red,blue --codes agent=1..2 --keep game=0 --tremble 0.1"
    found = json.loads(CliRunner().invoke(main, [*line.split(), "--json"]).stdout)
    assert (found["ties"], found["overall"][0]["matches"]) == ("random", 3)
    assert "best tremble" in CliRunner().invoke(main, line.split()).stdout


@pytest.fixture
def experiment(networks):
    folder = networks.parent / "experiment"
    choices = pd.read_csv(folder / "choices.csv.gz", dtype={"treatment": str})

    def scored(name, n, **options):
        return score(
            topo.read_graph(folder / f"{name}-{n}.csv"),
            BITS,
            choices,
            columns={"round": "period", "agent": "id_grp", "signal": "sig", "action": "choice"},
            codes={"agent": range(1, n + 1), "signal": (1, 2), "action": (1, 2)},
            where={"network": name, "treatment": str(n)},
            **options,
        )

    return scored


@pytest.mark.filterwarnings("ignore::topo.GraphWarning")
@pytest.mark.parametrize("name", ["ER", "SB", "RF"])
def test_the_published_experiment(experiment, name):
    naive = experiment(name, 40, rules=["majority-self"]).summary().by_round[1:]
    expected = REFERENCE["majority_self_40_agents_rounds_2_to_12"][name]
    assert (naive["scored"].sum(), naive["matches"].sum()) == (10560, expected["matches"])
    assert round(naive["matches"].sum() / 10560, 3) == expected["published_share"]
    for tremble, rows in zip((0, "1/10"), REFERENCE["bayes_10_agents"][name].values(), strict=True):
        scores = experiment(name, 10, rules=["bayes"], tremble=tremble, rounds=len(rows))
        found, beliefs = scores.summary([]).by_round, scores.to_frame().groupby("round")["belief"]
        errors = solve(scores.query.graph, BITS, ties="random", tremble=tremble, rounds=len(rows))
        for row, ours, total in zip(rows, found.to_dict("records"), beliefs.sum(), strict=True):
            assert (ours["scored"], ours["matches"]) == (row["possible"], row["matches"])
            assert total == pytest.approx(row["sum_of_beliefs"], abs=1e-7)
            assert errors.mean_error(row["round"]).value == pytest.approx(row["mean_error"], 1e-9)
            likelihood = pytest.approx(row.get("log_likelihood", math.nan), nan_ok=True)
            assert ours.get("log_likelihood", math.nan) == likelihood
