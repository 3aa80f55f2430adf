import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from dynamics import pessimal
from dynamics.jobs import checkpoints
from dynamics.search import exhaustive
from topo.runtime import reporting

STORED = Path(__file__).with_name("stored")
REQUEST = {"n": 7, "signal": "finite:7,3:4,6", "k": 3}
KILLED_RUN = f"""
import os, signal, sys
from tests.dynamics.search.test_long_runs import *

exhaustive.UNIT_WORK, checkpoints.SAVE_INTERVAL = 2e4, 0
with reporting(After(11, lambda: os.kill(os.getpid(), signal.SIGKILL))):
    pessimal(**{REQUEST}, checkpoint=sys.argv[1])
"""


class After:
    """A reporter that acts once, when so many units are done."""

    def __init__(self, units, act):
        self.left, self.act = units, act

    def compiling(self):
        pass

    @contextmanager
    def task(self, description, total):
        def advance(amount):
            if description == "Searching":
                self.left -= amount
                if amount and self.left == 0:
                    self.act()

        yield advance


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(exhaustive, "UNIT_WORK", 2e4)
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL", 0)


@pytest.fixture
def undisturbed():
    return pessimal(**REQUEST).to_dict()


def test_the_number_of_cores_changes_nothing(monkeypatch, undisturbed):
    for threads in "13":
        monkeypatch.setenv("TOPO_THREADS", threads)
        assert pessimal(**REQUEST).to_dict() == undisturbed


def test_a_killed_search_resumes(tmp_path, pytestconfig, undisturbed):
    path = tmp_path / "search.json"
    run = subprocess.run([sys.executable, "-c", KILLED_RUN, path], cwd=pytestconfig.rootpath)
    assert run.returncode == -signal.SIGKILL
    state = json.loads(path.read_text())["state"]
    assert 11 == len(state["finished"]) < state["units"]
    for _ in range(2):  # the second time, all is done already
        assert pessimal(**REQUEST, checkpoint=path).to_dict() == undisturbed


def test_an_interrupted_search_resumes(tmp_path, undisturbed):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), reporting(After(3, interrupt)):
        pessimal(**REQUEST, checkpoint=tmp_path / "c")
    assert pessimal(**REQUEST, checkpoint=tmp_path / "c").to_dict() == undisturbed


def test_a_checkpoint_refuses_other_problems_and_other_files_are_left_alone(tmp_path):
    path, request = tmp_path / "c", {"n": 4, "signal": "binary:2/3", "graphs": ["C~", "CF"]}
    pessimal(**request, checkpoint=path)
    saved = path.read_text()
    for change in [{"signal": "binary:3/4"}, {"ties": "zero"}, {"graphs": ["C~"]}, {"best": True}]:
        with pytest.raises(ValueError, match="different problem"):
            pessimal(**request | change, checkpoint=path)
    for text, message in [
        ("my notes", "not a search checkpoint"),
        (saved[:100], "not a search checkpoint"),
        (saved.replace('"version": 1', '"version": 2'), "version 2"),
        (saved.replace('"0x7"', '"0x8"'), "damaged"),
    ]:
        path.write_text(text)
        with pytest.raises(ValueError, match=message):
            pessimal(**request, checkpoint=path)
        assert path.read_text() == text


@pytest.mark.parametrize("interrupted_after", [2, 7])
def test_an_interrupted_race_resumes(tmp_path, monkeypatch, interrupted_after):
    def interrupt():
        raise KeyboardInterrupt

    request = {"n": 4, "signal": "gaussian:2", "budget": 0.05}
    with pytest.raises(KeyboardInterrupt), reporting(After(interrupted_after, interrupt)):
        pessimal(**request, checkpoint=tmp_path / "c")
    resumed = pessimal(**request, checkpoint=tmp_path / "c").to_dict()
    monkeypatch.setenv("TOPO_THREADS", "1")
    assert resumed == pessimal(**request).to_dict()


def test_a_half_done_checkpoint_of_the_first_release_resumes(tmp_path):
    path = shutil.copy(STORED / "finite-half-done.json", tmp_path)
    before = json.loads(Path(path).read_text())["state"]
    result, fresh = pessimal(**REQUEST, checkpoint=path), pessimal(**REQUEST)
    assert result.ranking == fresh.ranking and result.proved
    after = json.loads(Path(path).read_text())["state"]
    assert after["split"] == before["split"] and len(before["finished"]) < len(after["finished"])


@pytest.mark.parametrize(("name", "n", "edges"), [("half-done", 4, 4), ("done", 3, 3)])
def test_a_checkpoint_of_the_first_release_keeps_its_estimates(tmp_path, name, n, edges):
    path = shutil.copy(STORED / f"gaussian-{name}.json", tmp_path)
    ((stored, _),) = json.loads(Path(path).read_text())["state"]["tiers"]
    result = pessimal(n, "gaussian:2", checkpoint=path)
    assert result.proved and result.graphs[0].m == edges
    assert name == "half-done" or result.error.log == pytest.approx(stored[1], rel=1e-4)
    assert pessimal(n, "gaussian:2", checkpoint=path).to_dict() == result.to_dict()
