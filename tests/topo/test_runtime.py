import io
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dynamics
import topo
from topo import runtime


def work(size):
    classes = len(topo.census(topo.families.grid(size, 40), 2).sizes)
    return classes, dynamics.solve(topo.families.path(size), "binary:2/3").error().fraction


def test_calls_from_threads_and_forked_workers_agree():
    sizes = [15, 16, 17]
    alone = [work(size) for size in sizes]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, sizes)) == alone
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map_async(work, sizes).get(timeout=200) == alone


def test_an_error_in_one_item_stops_the_rest():
    started = []

    def fail(item):
        started.append(item)
        raise KeyError(item)

    with pytest.raises(KeyError):
        runtime.parallel_map(fail, range(1000))
    assert len(started) <= runtime.cores()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with pytest.raises(OSError, match=r"No space.*result\.csv"), runtime.replacing(target) as new:
        new.write_text("half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_csv_guards_formulas_but_not_numbers():
    texts, stream = ["=A1", "@x", "-3", "-x", "'=y", "it's"], io.StringIO()
    runtime.write_csv(pd.DataFrame({"name": texts}), stream)
    written = stream.getvalue().split()[1:]
    assert written == ["'=A1", "'@x", "-3", "'-x", "''=y", "it's"]
    assert list(map(runtime.unguarded, written)) == texts


class Kernels:
    """A package whose kernel calls one in another file."""

    def __init__(self, folder):
        self.folder = folder
        header = "from topo.runtime import kernel\nfrom inner import inner\n"
        (folder / "outer.py").write_text(f"{header}@kernel\ndef outer(x): return inner(x)")
        self.set_callee("x + 1")

    def set_callee(self, body):
        source = f"from topo.runtime import kernel\n@kernel\ndef inner(x): return {body}"
        (self.folder / "inner.py").write_text(source)

    def start(self, argument="1", **environment):
        code = f"from outer import outer; print(outer({argument}), len(outer.stats.cache_hits))"
        options = {"cwd": self.folder, "env": os.environ | environment, "text": True}
        return subprocess.Popen([sys.executable, "-Bc", code], stdout=subprocess.PIPE, **options)

    def run(self, argument="1", **environment):
        return self.start(argument, **environment).communicate()[0].split()


def test_the_kernel_cache_is_shared_safely_and_follows_callees(tmp_path):
    kernels = Kernels(tmp_path)
    together = [kernels.start("1"), kernels.start("1.5")]
    assert [process.communicate()[0].split()[0] for process in together] == ["2", "2.5"]
    assert kernels.run("1.5") == ["2.5", "1"]
    kernels.set_callee("x + 5")
    assert kernels.run() == ["6", "0"]


class Packages:
    """A copy of topo's runtime, and a package whose kernel reads a constant from each."""

    def __init__(self, folder):
        self.folder, source = folder, Path(topo.__file__).parent
        only_source = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source / "runtime", folder / "topo" / "runtime", ignore=only_source)
        (folder / "user" / "deep").mkdir(parents=True)
        for name in ("topo/__init__.py", "user/__init__.py", "user/deep/__init__.py"):
            (folder / name).touch()
        (folder / "user" / "sums.py").write_text(
            "from topo.runtime import kernel\nfrom topo.tens import N as TENS\n"
            "from user.deep.ones import N as ONES\n@kernel\ndef total(): return 10 * TENS + ONES"
        )
        self.set("topo/tens.py", 1)
        self.set("user/deep/ones.py", 1)

    def set(self, name, value):
        (self.folder / name).write_text(f"N = {value}")

    def run(self, meanwhile="pass"):
        """Return the kernel's value, and whether it came from the cache."""
        code = f"from user.sums import total as f; {meanwhile}; print(f(), len(f.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.folder / "cache")}
        output = subprocess.check_output(
            [sys.executable, "-Bc", code], cwd=self.folder, env=environment
        )
        return tuple(map(int, output.split()))

    def cached(self):
        return sorted((self.folder / "cache").rglob("*.nb?"))


def test_the_kernel_cache_follows_constants_in_both_packages_and_does_not_grow(tmp_path):
    packages = Packages(tmp_path)
    assert (packages.run(), packages.run()) == ((11, 0), (11, 1))
    first = packages.cached()
    foreign = first[0].with_name("other.f-1.py311.nbi")
    foreign.touch()
    first[0].with_name("gone.f-1.py311.0123456789abcdef.1.nbc").touch()  # as version 0.1.0 names it
    packages.set("user/deep/ones.py", 2)
    assert packages.run() == (12, 0)
    packages.set("topo/tens.py", 3)
    assert packages.run() == (32, 0)
    assert foreign.exists()
    assert len(packages.cached()) == len(first) + 1


def test_a_program_that_outlives_its_source_caches_nothing(tmp_path):
    packages = Packages(tmp_path)
    assert packages.run("open('topo/tens.py', 'w').write('N = 5')") == (11, 0)
    assert packages.cached() == []
    assert packages.run() == (51, 0)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    kernels, blocked = Kernels(tmp_path), tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert kernels.run(**homes) == ["2", "0"]


@pytest.mark.parametrize("moment", ["Graph:", "Compiling"])
def test_ctrl_c_ends_a_long_command_without_a_traceback(moment, tmp_path):
    code = f"import dynamics.cli as c; c.main({['learn', 'cycle:24', '--signal', 'binary:2/3']})"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, **options) as run:
        while not run.stderr.readline().startswith(moment):
            assert run.poll() is None
        run.send_signal(signal.SIGINT)
        assert run.stderr.read().splitlines()[-1:] == ["Interrupted."]
    assert run.returncode == 130


def test_ctrl_c_ends_a_command_that_does_not_return_to_python():
    code = (
        "import hashlib\nfrom topo.console.interrupts import prompt_interrupts\n"
        "with prompt_interrupts(): print(flush=True); hashlib.pbkdf2_hmac('sha1', b'', b'', 10**9)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        time.sleep(1)  # let it enter the long call
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130


def test_clopper_pearson_is_the_exact_binomial_interval():
    from scipy.stats import binomtest

    hits = np.array([[0, 3, 40], [17, 3, 39]])
    low, high = runtime.clopper_pearson(hits, 40, 0.9)
    for k, ends in zip(hits.flat, zip(low.flat, high.flat, strict=True), strict=True):
        assert ends == pytest.approx(tuple(binomtest(k, 40).proportion_ci(0.9)), abs=1e-9)
    assert runtime.clopper_pearson(2.5, 2.5) == pytest.approx((0.025 ** (1 / 2.5), 1))
