"""The page says what was computed, keeps labels as text, and quotes commands that repeat it."""

import html
import json
import os
import re
import shlex

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given

import dynamics
import topo
import topo.cli
from dynamics.cli import main
from dynamics.reports import wording
from dynamics.reports.groups import LEAST_RATIO, watched_groups
from dynamics.results.names import short_names
from dynamics.results.probability import Probabilities
from tests.strategies import graphs
from topo import families

BITS = "binary:2/3"
WITH_ISLANDS = nx.disjoint_union_all(map(nx.complete_graph, [41, 3, 2, 1]))
LABELS = ["<script>alert(1)</script>", "$\\frac{$", "{{ 7 * 7 }}", '"><img src=x>', "a\x01é"]


@pytest.fixture(scope="module")
def awkward():
    graph = topo.families.path(5).with_labels(LABELS)
    return dynamics.report(graph, "binary:2/3", name="<b>five</b>", budget=0.1)


def html_of(page, section):
    return re.search(f'<section id="{section}">(.*?)</section>', page, re.S)[1]


def text_of(page, section):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", html_of(page, section))).split())


def quoted(page, section):
    return list(map(html.unescape, re.findall("<pre><code>(.*?)</code>", html_of(page, section))))


def run(line, status=0):
    name, *arguments = shlex.split(line)
    result = CliRunner().invoke({"topo": topo.cli.main, "dynamics": main}[name], arguments)
    assert result.exit_code == status, result.output
    return result


def test_the_verdict_comes_first_and_is_the_solved_limit(awkward):
    assert (
        awkward.limit.error().fraction
        == dynamics.solve(awkward.graph, "binary:2/3").error().fraction
    )
    assert re.search('<section id="(.*?)"', awkward.html)[1] == "verdict"
    verdict = text_of(awkward.html, "verdict")
    assert "every agent is wrong with probability 0.243." in verdict  # 59/243
    assert "Non-atomic beliefs: no" in verdict
    assert "Strongly connected: yes" in verdict


def test_the_page_says_how_tree_like_the_network_is(awkward):
    text = text_of(awkward.html, "tree-likeness")
    assert "tree-like to radius 4 at least" in text
    assert f"{awkward.tree_likeness.rows[1]['distance']:.3f}" in text


def test_labels_stay_text_and_nothing_is_fetched(awkward):
    assert awkward.html.count("<script>") == 1
    assert "<b>five" not in awkward.html
    assert all(label in text_of(awkward.html, "agents") for label in LABELS)
    addresses = re.findall(r'<\w[^<>]* (?:src|href)="([^#"][^"]*)', awkward.html)
    assert addresses and all(address.startswith("data:") for address in addresses)


def test_a_directed_network_shows_its_royals_and_the_edge_that_sets_l():
    page = dynamics.report(topo.families.royal_family(24), "binary:2/3", rounds=2, budget=0.01).html
    assert "0, 1, 2, 3, 4 5 18 (75%) 1" in text_of(page, "groups")
    assert "L = 20, set by 4 edges" in text_of(page, "structure")
    assert "23 → 1 0, 5, 6, 7, 8, 9 and 13 more" in text_of(page, "structure")


def test_a_network_in_pieces_has_no_single_limit():
    graph = topo.Graph.from_edges(300, range(50), range(1, 51))
    page = dynamics.report(graph, "gaussian:2", rounds=2, budget=0.01).html
    assert "no single p(G)" in text_of(page, "verdict")
    assert "no way back for 50 edges" in text_of(page, "verdict")
    assert "244 of them are left out" in text_of(page, "agents")


def test_the_limit_is_bounded_as_tightly_as_the_rounds_allow_and_its_command_says_the_same():
    report = dynamics.report(
        families.grid(9, 9), BITS, rounds=3, budget=0.002, arguments=["grid:9x9"]
    )
    best = report.by_round["bayes"].errors().log_proved_high.min()
    assert report.limit.error().proved.log_high < best + 1e-3
    found = json.loads(run(quoted(report.html, "verdict")[0]).stdout)
    assert found["limit_error"] == report.limit.error().to_dict()


def test_a_small_network_takes_a_small_share_and_the_budget_buys_more():
    karate = topo.datasets.load("karate")
    less, more = (dynamics.report(karate, "binary:2/3", rounds=4, budget=b) for b in (0.01, 0.1))
    assert (less.multiples["bayes"], more.multiples["bayes"]) == (0.0001, 0.001)
    assert less.by_round["bayes"].exact_share(4) < more.by_round["bayes"].exact_share(4)


def test_one_agent():
    report = dynamics.report(topo.families.path(1), "binary:3/4", rounds=1)
    assert "wrong with probability 0.25." in text_of(report.html, "verdict")


@given(graphs(min_n=8, max_n=16, directed=True))
def test_groups_are_counted_by_the_definition(graph):
    tails = [*graph.tails, *range(3, graph.n)]
    heads = [*graph.indices, *[0] * (graph.n - 3)]
    graph = topo.Graph.from_edges(graph.n, *zip(*{*zip(tails, heads, strict=True)}, strict=True))
    for group in watched_groups(graph):
        members = set(group.members)
        observed = {w for u in members for w in graph.neighbors(u)} - members
        watchers = {u for u in graph if members & set(graph.neighbors(u))} - members
        assert (group.audience, group.observed) == (len(watchers - observed), len(observed))
        arcs = [(u, w) for u in watchers - observed for w in graph.neighbors(u) if w in members]
        assert group.attention == len(arcs)
        assert group.audience >= LEAST_RATIO * len(observed)
        assert group.audience >= LEAST_RATIO * len(members) or group.is_royal_family(graph.n)


def test_words_never_claim_more_than_is_known():
    assert wording.in_words(Probabilities.bounded([-2], [-1]).at(0)) == "between 0.135 and 0.368"
    assert wording.in_words(Probabilities.bounded([-9999], [-2000]).at(0)) == "at most 2.58e-869"
    estimate = Probabilities.estimated([0.2], [0.1234], [0.2341]).at(0)
    assert wording.in_words(estimate) == "about 0.2 (95% error bar 0.123 to 0.235)"
    assert [wording.percent(x) for x in (0, 1e-9, 0.99999, 1)] == [
        "0%",
        "< 0.1%",
        "> 99.9%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("graph", "signal", "answer", "reason"),
    [
        (families.complete(41), BITS, "yes", "between any two of the 41 agents"),
        (families.path(1), BITS, "no", "Nobody observes anybody"),
        (families.directed_cycle(4), BITS, "no", "starts at 0.333 and ends at 0.333"),
        (families.path(5), BITS, "partly", "even with all 5 signals, it would be 0.21."),
        (families.path(12), "binary:4/5", "no", "The guesses hide what the agents know"),
        (families.royal_family(12), BITS, "no", "A royal family of 5 (0, 1, 2, 3, 4)"),
        (WITH_ISLANDS, BITS, "partly", "41 of the 47 agents learn. The other 6 are cut off"),
    ],
)
def test_the_page_leads_with_a_plain_answer_and_its_reason(graph, signal, answer, reason):
    report = dynamics.report(graph, signal, rounds=2, budget=0.02)
    assert report.judgement.answer == answer
    lead = text_of(report.html, "verdict").partition("Each agent guesses")[0]
    assert lead.startswith(f"Will this network learn? {answer.capitalize()}. ") and reason in lead


def test_no_theorem_is_claimed_for_one_network_and_the_terms_are_defined():
    report = dynamics.report(families.royal_family(60), "linear:0.5", rounds=2, budget=0.001)
    verdict = text_of(report.html, "verdict")
    assert report.judgement.answer != "yes" and "A royal family of 5" in report.judgement.reason
    assert (
        "if 0, 1, 2, 3, 4 first guess" in verdict and "probability 0.00742." in verdict
    )  # (3/8)^5
    assert (
        "0.00741577" in run(quoted(report.html, "verdict")[-1].replace("GRAPH", "royal:60")).stdout
    )
    assert not re.search("applies|tends to 0|learn well", verdict)
    assert all(text in verdict for text in ("called p(G)", "Non-atomic means", "L is the most"))


def test_nothing_called_proved_rests_on_an_estimate():
    village = nx.disjoint_union(nx.star_graph(70), nx.path_graph(2))
    report = dynamics.report(village, "gaussian:2", rounds=2, budget=0.05)
    parts, mean = report.limit.errors().tolist(), report.limit.mean_error()
    ends = np.mean([(p.proved.low, p.proved.high) for p in parts], axis=0)
    assert (mean.proved.low, mean.proved.high) == pytest.approx(ends)
    assert "estimated" in {p.kind for p in parts}
    assert f"{mean.text(3)} ({mean.kind})" in text_of(report.html, "verdict")
    assert ("95% error bar" in report.verdict) == (mean.kind == "estimated")


def test_islands_stand_apart_and_each_agent_has_a_reason():
    page = dynamics.report(WITH_ISLANDS, BITS, rounds=2, budget=0.02).html
    islands, rest = text_of(page, "agents").split("In the rest of the network")
    assert "6 agents are alone or on small islands" in islands
    assert "46 0.333 0.333 3 4 (1) 0 0 observes nobody" in islands
    assert "41 0.259 0.259 4 2 (3) 2 2 on an island of 3" in islands
    assert "island" not in rest and "1 (41) 40 40 observes 40" in rest


def test_a_tie_rule_that_splits_the_states_gets_a_table(awkward):
    page = dynamics.report(families.path(3), "finite:7,5,3:3,5,7", rounds=2, budget=0.02).html
    assert "If the state is 1 1 0.2 0.533 2 " in text_of(page, "states")
    assert 'id="states"' not in awkward.html


def test_the_wider_model_leaves_out_degroot_and_quotes_calls_that_run():
    graph, signal = families.path(3), {0: None, 1: BITS, 2: "binary:3/4"}
    model = {"prior": 0.3, "tremble": "1/10", "ties": "random"}
    report = dynamics.report(graph, signal, rounds=3, budget=0.01, **model)
    expected = dynamics.solve(graph, signal, rounds=3, **model).mean_error()
    assert report.by_round["bayes"].mean_error().value == pytest.approx(expected.value)
    assert list(report.by_round) == ["bayes", "majority"]
    assert "are left out" in text_of(report.html, "curves")
    assert "no signal; observes only 1" in text_of(report.html, "agents")
    frame = eval(quoted(report.html, "curves")[0])
    assert frame.mean_error.iloc[-1] == pytest.approx(expected.value)


@pytest.mark.parametrize(
    "options",
    [
        "--signal binary:3/5 --rounds 4 --budget 0.001",
        "--signal finite:7,5,3:3,5,7 --rounds 2 --budget 0.001 --seed 5 --memory 1",
        "--signal binary:2/3 --agent-signals who.csv --prior 0.3 --rounds 2 --budget 0.001",
    ],
)
def test_each_quoted_command_gives_the_pages_figures_and_writes_nothing(
    options, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    edges = [*families.royal_family(45).edges(), (50, 51), (51, 50)]
    (tmp_path / "my net.txt").write_text("".join(f"v{u} v{w}\n" for u, w in edges))
    (tmp_path / "who.csv").write_text("agent,signal\nv7,none\n")
    run(f"dynamics report 'my net.txt' --directed {options} --title Mine")
    page, files = (tmp_path / "report.html").read_text("utf-8"), sorted(os.listdir())
    for section in re.findall('<section id="(.*?)"', page):
        given = set()
        for command in quoted(page, section):
            if not command.startswith(("dynamics learn", "dynamics report")):
                assert run(command).stdout
                continue
            whole = command.startswith("dynamics report")
            run(f"{command} {'-o' if whole else '--save'} saved.json")
            solution = dynamics.load("saved.json").limit if whole else dynamics.load("saved.json")
            os.remove("saved.json")
            for t in solution.times():
                given |= {p.text(3) for p in [solution.mean_error(t), *solution.errors(t).tolist()]}
        figures = re.findall(r'title="\w+">(.*?</span>)</span>', html_of(page, section))
        assert {re.sub("<[^>]*>|≈ ", "", figure) for figure in figures} <= given
        assert figures or section not in ("verdict", "curves", "agents", "states")
    assert (tmp_path / "report.html").read_text("utf-8") == page and sorted(os.listdir()) == files
    found = json.loads(run(quoted(page, "groups")[0]).stdout)
    assert found["groups"][0]["audience"] == 39 and found["reason"] in text_of(page, "verdict")

    t = re.search(r"ranked by their probability of error in round (\d+)", page)[1]
    ranking = quoted(page, "agents")[0]
    assert f"shaded by its error in round {t}" in page and f"--rounds {t} " in ranking
    ranks = re.findall(
        r'"agent">(\w+)</bdi></td>.*?"Rank" data-value="(\d+)"', html_of(page, "agents"), re.S
    )
    worst = [line.split()[0] for line in run(ranking).stdout.splitlines()[-10:]]
    assert worst == [name for name, _ in sorted(ranks, key=lambda pair: int(pair[1]))[:10]]


def test_the_page_takes_no_name_of_an_input_or_of_another_format(awkward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.txt").write_text("a b\n")
    line = f"dynamics report net.txt --undirected --signal {BITS} -o"
    assert "its own input" in run(f"{line} net.txt", 2).stderr
    assert "print the page from a browser" in run(f"{line} x.PDF", 2).stderr
    with pytest.raises(ValueError, match=r"end the name in \.html"):
        awkward.save("x.pdf")
    assert os.listdir() == ["net.txt"]


def test_a_saved_report_gives_the_same_page(awkward, tmp_path):
    awkward.save(tmp_path / "data.json")
    assert dynamics.load(tmp_path / "data.json").html == awkward.html


def test_long_names_can_still_be_told_apart():
    homes = [f"Household number {k}" for k in (1, 2, 17)]
    assert short_names(["Bo", *homes], 16) == ["Bo", "…number 1", "…number 2", "…number 17"]
    alike = [f"{start} household {k} in the street" for start in ("North", "South") for k in "12"]
    assert len(set(short_names(alike, 16))) == 4
    assert short_names([f"{a * 20}{k}{a * 20}" for a in "xy" for k in "12"], 16) is None
