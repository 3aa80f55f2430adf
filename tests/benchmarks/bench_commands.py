"""Every command from start to finish, on a small and a large input, with its peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import duration, header, row

BITS = "--signal binary:2/3"
SMALL = [
    "topo info karate",
    "topo ball karate 0 -r 2",
    "topo distance karate 0 33",
    "topo locality royal:12",
    "topo census karate --radius 2",
    "topo limit cycle --sizes 3..20 --radius 3",
    "topo datasets",
    f"dynamics learn florentine {BITS}",
    f"dynamics learn karate {BITS} --rounds 3",
    f"dynamics sequence path --sizes 2..12 {BITS}",
    f"dynamics play florentine {BITS}",
    f"dynamics search 6 {BITS}",
    f"dynamics report florentine {BITS} -o report.html",
]
LARGE = [
    ("topo info 1000000.txt --directed", ""),
    ("topo ball 1000000.txt 0 -r 4 --undirected --json", ""),
    ("topo distance path:1000000 500000 cycle:1000000 0", ""),
    ("topo locality 100000.txt --directed", ""),
    ("topo limit torus --sizes 10..300..10 --radius 5", ""),
    ("topo census 100000.txt --undirected --radius 2", ""),
    ("topo census 1000000.txt --undirected --radius 2", "30 s, and 15× the row above"),
    (f"dynamics play 1000000.txt --undirected {BITS} --rounds 2", ""),
    (f"dynamics learn 1000000.txt --undirected {BITS} --rounds 2 --csv -o rows.csv", ""),
    (f"dynamics learn 1000000.txt --undirected {BITS} --rounds 2 --json -o rows.json", ""),
    (f"dynamics sequence path --sizes 100..10000..100 {BITS} --rounds 10", ""),
    (f"dynamics learn 100000.txt --undirected {BITS} --rounds 3 --summary --json", ""),
    (f"dynamics learn 1000000.txt --undirected {BITS} --rounds 3 --summary --json", "300 s, 90%"),
]


def run(line, **environment):
    """Return the seconds, the peak memory and the output of one command."""
    name, *arguments = line.split()
    command, start = [Path(sys.executable).with_name(name), *arguments], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, line
    return duration(time.perf_counter() - start), f"{usage.ru_maxrss / 1024:,.0f} MiB", output


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    header("Command", "First run (target 30 s)", "Cached (target 2 s)", "Peak memory")
    for k, line in enumerate(["dynamics --help", *SMALL]):
        first, cached = (run(line, NUMBA_CACHE_DIR=f"{folder}/{k}") for _ in range(2))
        row(f"`{line}`", first[0], *cached[:2])

    for n in (100_000, 1_000_000):
        ends = np.random.default_rng(0).integers(n, size=(3 * n, 2))
        pd.DataFrame(ends).to_csv(f"{n}.txt", sep=" ", header=False, index=False)
    for line in SMALL:
        run(line)  # fill the ordinary cache
    header("Command", "Time", "Peak memory", "Target")
    for line, target in LARGE:
        seconds, memory, output = run(line)
        share = f", {json.loads(output)[0]['exact_share']:.1%} exact" if "--summary" in line else ""
        row(f"`{line}`", seconds + share, memory, target)
