"""The page says what was computed, keeps labels as text, and works offline in a browser."""

import html
import json
import re
import shlex
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import given

import dynamics
import topo
from dynamics.cli import main
from dynamics.reports import wording
from dynamics.reports.groups import LEAST_RATIO, watched_groups
from dynamics.results.probability import Probabilities
from tests.strategies import graphs

LABELS = ["<script>alert(1)</script>", "$\\frac{$", "{{ 7 * 7 }}", '"><img src=x>', "a\x01é"]
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def awkward():
    graph = topo.families.path(5).with_labels(LABELS)
    return dynamics.report(graph, "binary:2/3", name="<b>five</b>", budget=0.1)


def text_of(page, section):
    part = re.search(f'<section id="{section}">(.*?)</section>', page, re.S)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", part)).split())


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


def test_labels_stay_text_and_nothing_is_fetched(awkward):
    assert awkward.html.count("<script>") == 1
    assert "<b>five" not in awkward.html
    assert all(label in text_of(awkward.html, "agents") for label in LABELS)
    addresses = re.findall(r'<\w[^<>]* (?:src|href)="([^"]*)', awkward.html)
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
    assert "none for 50 edges" in text_of(page, "verdict")
    assert "245 of them are left out" in text_of(page, "agents")


def test_the_limit_is_bounded_as_tightly_as_the_rounds_allow():
    report = dynamics.report(topo.families.path(60), "binary:2/3", budget=0.01)
    best = report.by_round["bayes"].errors().log_high.min()
    assert report.limit.error().kind == "bounded"
    assert best <= report.limit.error().log_high < best + 1e-6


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
        assert group.audience >= LEAST_RATIO * max(len(members), len(observed))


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


def test_the_quoted_commands_repeat_the_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my net.txt").write_text("a b\nb c\nc a\nc d\nd c\n")
    arguments = ["report", "my net.txt", "--directed", "--signal", "binary:3/5", "--rounds", "3"]
    assert CliRunner().invoke(main, [*arguments, "--budget", "0.1"]).exit_code == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    commands = re.findall("<code>(dynamics learn .*--rounds.*?)</code>", page)
    for command in commands[:3]:
        result = CliRunner().invoke(main, [*shlex.split(html.unescape(command))[1:], "--json"])
        assert f"{json.loads(result.stdout)['mean_error']['value']:.3g}" in text_of(page, "curves")
    assert len(commands) == 4
    assert CliRunner().invoke(main, [*arguments, "-o", "my net.txt"]).exit_code == 2


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_table_sorts_in_a_browser(awkward, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    awkward.save(tmp_path / "page.html")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page, trouble = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
        for event in ("pageerror", "dialog", "requestfailed", "console"):
            page.on(event, lambda what: trouble.append(what))
        page.goto((tmp_path / "page.html").as_uri())
        column = page.locator(".sortable tbody td:nth-child(2)")
        page.get_by_role("button", name="Round 2").click()
        assert column.all_inner_texts() == ["0.259"] * 3 + ["0.333"] * 2
        page.get_by_role("button", name="Round 2").click()
        assert column.all_inner_texts() == ["0.333"] * 2 + ["0.259"] * 3
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert not trouble
