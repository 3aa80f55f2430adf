import json
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from dynamics import pessimal
from dynamics.search import checkpoints, exhaustive
from topo.runtime import reporting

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


def test_a_cluster_that_loses_a_worker(tmp_path, undisturbed):
    dask, distributed = map(pytest.importorskip, ["dask", "distributed"])
    with ExitStack() as stack:
        # Otherwise the scheduler may wait half a minute for a result that the dead worker held.
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "3s"}))
        options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads", "1"]
        command += ["--local-directory", tmp_path]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        with distributed.Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        with reporting(After(10, workers[0].kill)):
            result = pessimal(**REQUEST, scheduler=cluster.scheduler_address)
        assert workers[0].wait() == -signal.SIGKILL
    assert result.to_dict() == undisturbed
