"""Searches on Dask clusters that the tests start on the loopback address."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import dynamics
from dynamics import pessimal
from dynamics.jobs import checkpoints, cluster
from dynamics.search import exhaustive
from tests.dynamics.search.test_long_runs import REQUEST, After
from topo.runtime import reporting

dask, distributed = map(pytest.importorskip, ["dask", "distributed"])
ROOT = Path(dynamics.__file__).parents[1]


class Cluster:
    """A scheduler in this process, and workers that can be killed."""

    def __init__(self, stack, folder):
        options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
        self.local = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))
        self.address, self.stack, self.folder = self.local.scheduler_address, stack, folder

    def hire(self, source=ROOT):
        command = [sys.executable, "-m", "dask", "worker", self.address, "--host", "127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--nthreads", "1"]
        command += ["--local-directory", self.folder]
        paths = [str(source), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        worker = subprocess.Popen(command, cwd=source, env=environment, stderr=subprocess.DEVNULL)
        self.stack.callback(worker.wait)
        self.stack.callback(worker.kill)
        return worker

    def wait_for(self, count):
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)


@pytest.fixture
def local(tmp_path, monkeypatch):
    monkeypatch.setattr(exhaustive, "UNIT_WORK", 2e4)
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL", 1000)  # so only a failure saves
    with ExitStack() as stack:
        # Otherwise the scheduler may wait half a minute for a result that a dead worker held.
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "3s"}))
        yield Cluster(stack, tmp_path)


def assert_ends_and_resumes(local, message, act):
    path = local.folder / "search.json"
    with pytest.raises(ValueError, match=message) as ending, reporting(After(3, act)):
        pessimal(**REQUEST, scheduler=local.address, checkpoint=path)
    assert f"saved in {path}: run the same search again" in str(ending.value)
    assert len(json.loads(path.read_text())["state"]["finished"]) >= 3
    assert pessimal(**REQUEST, checkpoint=path).to_dict() == pessimal(**REQUEST).to_dict()


def test_a_lost_worker_changes_nothing(local):
    worker, _ = local.hire(), local.hire()
    local.wait_for(2)
    with reporting(After(10, worker.kill)):
        result = pessimal(**REQUEST, scheduler=local.address)
    assert worker.wait() == -signal.SIGKILL and result.to_dict() == pessimal(**REQUEST).to_dict()
    for request in [{"signal": "gaussian:2"}, {"signal": "binary:2/3", "objective": lambda s: 1}]:
        there = pessimal(3, **request, scheduler=local.address)
        assert there.to_dict() == pessimal(3, **request).to_dict()


def test_losing_all_the_workers(local, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_FOR_REPLACEMENTS", 1)
    assert_ends_and_resumes(local, "all the Dask workers were lost", local.hire().kill)


def test_losing_more_workers_than_dask_allows(local):
    local.local.scheduler.allowed_failures = 0
    local.hire()
    with pytest.raises(ValueError, match=r"lost several workers.*with a checkpoint"):
        pessimal(3, "binary:2/3", objective=lambda s: os._exit(1), scheduler=local.address)


def test_losing_the_scheduler(local):
    local.hire()
    assert_ends_and_resumes(local, "scheduler was lost", local.local.close)


def test_a_worker_that_joins_later_with_other_code(local):
    other = local.folder / "other"
    for package in ("topo", "dynamics"):
        shutil.copytree(ROOT / package, other / package, ignore=shutil.ignore_patterns("*.nb?"))
    with (other / "dynamics" / "search" / "pruning.py").open("a") as file:
        file.write("CONE_PROFILES = 64\n")
    first = local.hire()

    def replace_the_worker():
        first.kill()
        local.hire(other)

    assert_ends_and_resumes(local, "does not run the same code", replace_the_worker)


def test_install_advice_names_dask_itself(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"pip install distributed$"):
        pessimal(3, "binary:2/3", scheduler="tcp://127.0.0.1:1")
