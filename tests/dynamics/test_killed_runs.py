"""`dynamics learn` and `sequence`: killed and resumed, and on Dask workers on this machine."""

import json
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

import topo
from dynamics import sequence, solve
from dynamics.cli import main
from dynamics.engines.cone import attempts
from dynamics.engines.sampled.runs import Run
from dynamics.jobs import cluster
from tests.dynamics.search.test_cluster import local  # noqa: F401
from tests.dynamics.test_resuming import BITS, everything, interrupted_after, scattered
from topo.runtime import reporting

LEARN = f"learn small-world:30,6,0.3 --signal {BITS} --rounds 5 --budget 0.01 --json".split()
# The run hangs in its fourth sampled run, so that the moment of the kill is no matter of timing.
HANGING_RUN = """
import itertools, time
from dynamics.cli import main
from dynamics.engines.sampled.runs import Run

score, runs = Run.score, itertools.count()
Run.score = lambda run: score(run) if next(runs) < 3 else print(flush=True) or time.sleep(600)
main()
"""


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def finished(path):
    def count(outcomes):
        return sum(count(x) if isinstance(x, dict) else 1 for x in outcomes.values())

    return count(json.loads(path.read_text())["state"]["outcomes"])


class Watcher:
    """A reporter that adds up the progress of each task, and can act at the first of one."""

    def __init__(self, acts_in=None, act=None):
        self.done, self.totals, self.acts_in, self.act = Counter(), Counter(), acts_in, act

    def compiling(self):
        pass

    @contextmanager
    def task(self, description, total):
        def advance(amount):
            if description == self.acts_in and not self.done[description]:
                self.act()
            self.done[description] += amount

        self.totals[description] += total or 0
        yield advance


@contextmanager
def sent_away():
    """Yield the kinds of the jobs whose outcomes came back from a cluster."""
    outcomes, kinds = cluster.outcomes, Counter()

    def watched(client, jobs, checkpoint):
        for number, outcome in outcomes(client, jobs, checkpoint):
            kinds["cones" if isinstance(jobs[number], attempts._Job) else "runs"] += 1
            yield number, outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster, "outcomes", watched)
        yield kinds


@pytest.fixture(scope="module")
def undisturbed():
    answer = run(*LEARN)
    assert {row["kind"] for row in json.loads(answer)["agents"]} >= {"exact", "estimated"}
    return answer


def test_a_killed_run_resumes_and_redoes_nothing_finished(tmp_path, monkeypatch, undisturbed):
    path, scored, score = tmp_path / "progress.json", [], Run.score
    monkeypatch.setattr(Run, "score", lambda run: scored.append(score(run)))
    assert run(*LEARN, "--checkpoint", tmp_path / "unbroken.json") == undisturbed
    all_runs = len(scored)

    command = [sys.executable, "-c", HANGING_RUN, *LEARN, "--checkpoint", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == b"\n"
        for _ in range(600):  # the file follows within about a second
            if path.read_text().count("bars:Record") == 3:
                break
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -signal.SIGKILL

    monkeypatch.setattr(attempts, "Solver", None)  # no cone can be solved again
    scored.clear()
    assert run(*LEARN, "--checkpoint", path) == undisturbed
    assert len(scored) == all_runs - 3


def test_two_workers_of_which_one_is_killed(local, monkeypatch, undisturbed):  # noqa: F811
    worker, _ = local.hire(), local.hire()
    local.wait_for(2)
    outcomes = cluster._results

    def killing(client, waiting):
        for result in outcomes(client, waiting):
            if len(waiting) > 4:
                worker.kill()
            yield result

    with pytest.MonkeyPatch.context() as patch, sent_away() as kinds:
        patch.setattr(cluster, "_results", killing)
        options = "--scheduler", local.address, "--checkpoint", local.folder / "progress.json"
        assert run(*LEARN, *options) == undisturbed
    assert worker.wait(10) == -signal.SIGKILL and kinds["runs"] >= 10

    monkeypatch.setattr(attempts, "_LEAST_WORK", 100)  # so that small cones make many jobs
    options = {"rounds": 4, "samples": 2, "estimate": False, "budget": 0.01}
    here, there = Watcher(), Watcher()
    with reporting(here):
        expected = sequence(scattered, [60], BITS, **options)
    with reporting(there), sent_away() as kinds:
        found = sequence(scattered, [60], BITS, **options, scheduler=local.address)
    assert everything(found) == everything(expected) and kinds["cones"]
    assert (
        there.done == here.done
        and there.done["Light cones, round 4"] == there.totals["Light cones, round 4"] > 0
    )


def test_a_lost_scheduler_leaves_the_checkpoint(local):  # noqa: F811
    local.hire()
    path, question = local.folder / "progress.json", (topo.families.cycle(30), BITS)
    options = {"rounds": 4, "method": "sampled", "budget": 0.002}
    with (
        pytest.raises(ValueError, match=r"scheduler was lost.*run the same call again"),
        reporting(Watcher("Estimating", local.local.close)),
    ):
        solve(*question, **options, scheduler=local.address, checkpoint=path)
    assert "bars:Record" in path.read_text()
    resumed = solve(*question, **options, checkpoint=path)
    assert everything(resumed) == everything(solve(*question, **options))


@pytest.mark.parametrize(
    "line",
    ["learn path:30 cycle:30 grid:3x9 --summary", "sequence path --sizes 30,40,50"],
)
def test_one_file_serves_several_graphs(tmp_path, line):
    arguments = *line.split(), "--signal", BITS, "--rounds", 4, "--csv"
    with interrupted_after(4):
        stopped = CliRunner().invoke(main, [*map(str, arguments), "--checkpoint", tmp_path / "c"])
    assert stopped.exit_code == 130 and finished(tmp_path / "c")
    assert run(*arguments, "--checkpoint", tmp_path / "c") == run(*arguments)
