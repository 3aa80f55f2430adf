"""The page in a real browser: on a screen, on a phone, and printed to A4."""

import base64
import re
import shutil
import subprocess

import pytest

import dynamics
import topo
from topo import families

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
SCRIPTS = ["王小明", "प्रिया", "김민수"]
# Everything whose box runs past the window, or past a box that would scroll it sideways.
CUT_OFF = """[...document.querySelectorAll("td, th, td span, td bdi, p, li, img, pre")]
    .filter(x => {
        const box = x.getBoundingClientRect(), frame = x.closest(".scroll") ?? document.body;
        return box.right > Math.min(frame.getBoundingClientRect().right, innerWidth) + 1;
    }).map(x => x.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture(scope="module")
def small():
    labels = [*SCRIPTS, "<script>alert(1)</script>", "$\\frac{$"]
    return dynamics.report(families.path(5).with_labels(labels), "binary:2/3", rounds=2, budget=0.1)


@pytest.fixture(scope="module")
def large():
    """Long names, wide intervals, a histogram, an island, and a table of several pages."""
    royal = families.royal_family(130)
    graph = topo.Graph.from_edges(132, [*royal.tails, 130, 131], [*royal.indices, 131, 130])
    names = [f"Household_number_{k}_of_the_long_northern_street" for k in range(132)]
    return dynamics.report(graph.with_labels(names), "binary:9/10", rounds=4, budget=0.001)


@pytest.fixture
def opened(browser, tmp_path):
    trouble = []

    def open_page(report, width):
        report.save(tmp_path / "page.html")
        page = browser.new_page(viewport={"width": width, "height": 700}, offline=True)
        for event in ("pageerror", "dialog", "requestfailed", "console"):
            page.on(event, lambda what: trouble.append(what))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    assert not trouble


@pytest.mark.parametrize("width", [375, 1200])
def test_the_table_sorts(opened, small, width):
    page = opened(small, width)
    column = page.locator(".sortable tbody td:nth-child(2)")
    page.get_by_role("button", name="Round 2").click()
    assert column.all_inner_texts() == ["0.259"] * 3 + ["0.333"] * 2
    page.get_by_role("button", name="Round 2").click()
    assert column.all_inner_texts() == ["0.333"] * 2 + ["0.259"] * 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.parametrize("width", [320, 375, 900])
def test_the_answer_is_on_the_first_screen_and_nothing_is_cut_off(opened, large, width):
    page = opened(large, width)
    assert page.locator(".headline b").bounding_box()["y"] < 400
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_browser_sets_the_names_in_a_figure(opened, small):
    address = opened(small, 1200).locator("#agents img").get_attribute("src")
    svg = base64.b64decode(address.partition(",")[2]).decode()
    assert all(f">{name}</text>" in svg for name in SCRIPTS)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_printing_keeps_every_column_the_headings_the_bars_and_the_commands(
    opened, large, tmp_path
):
    pdf = tmp_path / "page.pdf"
    opened(large, 1200).pdf(path=pdf, format="A4")

    def read(*command):
        return subprocess.run(command, check=True, capture_output=True).stdout

    sheets = read("pdftotext", "-layout", pdf, "-").decode().split("\f")
    tables = [sheet for sheet in sheets if re.search(r"\(130\)", sheet)]
    assert len(tables) > 2
    assert all(re.search(r"Agent\b.*Limit.*Rank.*Component.*Why", sheet) for sheet in tables)
    assert sum(sheet.count("(130)") for sheet in tables) == 130
    assert "dynamics learn GRAPH" in sheets[0] + sheets[1]
    number = next(str(k) for k, sheet in enumerate(sheets, 1) if "Return length" in sheet)
    pixels = read("pdftoppm", "-r", "50", "-f", number, "-l", number, pdf)
    assert bytes.fromhex("1f5f99") * 30 in pixels  # the longest bar, in the accent colour


@pytest.mark.parametrize("width", [375, 1200])
def test_the_page_names_the_royal_family_and_shows_the_islands_apart(opened, large, width):
    page = opened(large, width)
    assert "A royal family of 5" in page.locator(".headline").inner_text()
    reasons = page.locator("#islands tbody td:last-child")
    assert reasons.all_inner_texts() == ["on an island of 2"] * 2 and reasons.first.is_visible()


def test_long_names_stay_distinct_in_a_crowded_figure_and_islands_are_in_the_answer(opened):
    grid = families.grid(5, 7)
    graph = topo.Graph.from_edges(37, [*grid.tails, 35, 36], [*grid.indices, 36, 35])
    names = [f"Household number {k} of the north street" for k in range(37)]
    page = opened(dynamics.report(graph.with_labels(names), "binary:2/3", budget=0.001), 1200)
    address = page.locator("#agents img").get_attribute("src")
    svg = base64.b64decode(address.partition(",")[2]).decode()
    assert all(f">…{k}…</text>" in svg for k in range(37))
    assert "2 are cut off, on islands of at most 2" in page.locator(".headline").inner_text()
