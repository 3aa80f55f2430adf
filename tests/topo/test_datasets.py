"""The catalogue. Downloads are tried only against a server on loopback."""

import functools
import gzip
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from click.testing import CliRunner

import topo
from topo import datasets
from topo.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::topo.GraphWarning")

PUBLIC = [name for name, entry in datasets._entries().items() if "files" in entry]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A served folder, and a catalogue whose only entry, `toy`, points into it."""
    served = tmp_path / "site"
    served.mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=served)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        toy = {"title": "", "publisher": "", "citation": "", "directed": True, "n": 3, "m": 2}
        toy |= {"files": ["toy.gz"], "url": f"http://127.0.0.1:{server.server_port}/toy.gz"}
        monkeypatch.setattr(datasets, "_entries", lambda: {"toy": toy})
        monkeypatch.setenv("TOPO_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_the_classics_load_with_their_attributes():
    sizes = {name: datasets.load(name).n for name in datasets.names() if name not in PUBLIC}
    assert sizes.items() >= {"florentine": 15, "karate": 34, "les-miserables": 77}.items()
    assert datasets.load("karate").attributes["club"][0] == "Mr. Hi"
    with pytest.raises(ValueError, match=r"unknown dataset 'x'.*florentine"):
        datasets.load("x")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_catalogue_matches_the_public_networks(networks, name):
    copy = next(networks / f for f in datasets._entry(name)["files"] if (networks / f).exists())
    assert datasets.load(name, path=copy).n == datasets.describe(name)["n"]


def test_a_download_is_cached(site):
    (site / "toy.gz").write_bytes(gzip.compress(b"1 2\n2 3\n"))
    assert datasets.describe("toy")["status"] == "download"
    assert datasets.load("toy").edges() == [(1, 2), (2, 3)]
    (site / "toy.gz").unlink()
    assert datasets.load("toy").m == 2
    assert datasets.catalogue().status.tolist() == ["cached"]


@pytest.mark.parametrize(
    ("served", "cause"),
    [(None, "404"), (b"<html>Moved</html>", "looks like HTML"), (b"1 2\n", "but toy has 3 and 2")],
)
def test_a_bad_download_is_not_cached(site, served, cause):
    if served:
        (site / "toy.gz").write_bytes(served)
    with pytest.raises(ValueError, match=f"could not download.*{cause}.*--from FILE"):
        datasets.load("toy")
    assert not list(datasets.cache_folder().iterdir())


def test_the_command_checks_and_keeps_a_local_copy(site, tmp_path):
    copy = tmp_path / "mine.txt"
    copy.write_text("1 2\n")
    assert CliRunner().invoke(main, ["datasets", "toy", "--from", str(copy)]).exit_code == 2
    copy.write_text("1 2\n2 3\n")
    result = CliRunner().invoke(main, ["datasets", "toy", "--from", str(copy), "--json"])
    assert json.loads(result.stdout)["status"] == "cached"
    assert topo.datasets.load("toy").m == 2


def test_the_command_lists_every_name():
    listing = CliRunner().invoke(main, ["datasets"]).stdout
    assert all(name in listing for name in datasets.names())
