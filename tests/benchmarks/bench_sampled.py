"""Estimates from sampled signals where no exact answer is known: their bars and their times.

Each case takes up to two minutes. Name some to run only those.
"""

import sys
import time

import numpy as np

import dynamics
import topo
from tests.benchmarks.harness import NETWORKS, duration, header, row
from topo import families, infinite


def laboratory(name):
    matrix = np.loadtxt(NETWORKS.parent / "experiment" / f"{name}.csv", delimiter=",")
    np.fill_diagonal(matrix, 0)
    return matrix


def village():
    return topo.read_graph(NETWORKS / "karnataka-village-1.csv.gz")


# graph, signal, rounds, tolerance, and the target for the half-width
LABORATORY = "binary:7/10", 12, None, "10% or 0.001; events 0.02"
SHARED = {
    "ER-40": (lambda: laboratory("ER-40"), *LABORATORY),
    "SB-40": (lambda: laboratory("SB-40"), *LABORATORY),
    "RF-40": (lambda: laboratory("RF-40"), *LABORATORY),
    "village": (village, "binary:3/5", 6, 0.006, "0.003"),
}
CASES = (SHARED if NETWORKS.is_dir() else {}) | {
    "lattice": (lambda: infinite.lattice(2), "binary:2/3", 10, None, "10%"),
    "ladder": (infinite.ladder, "binary:2/3", 25, None, "10%"),
    "line": (infinite.line, "gaussian:2", 30, None, "15%"),
    "path-20": (lambda: families.path(20), "gaussian:2", None, None, "5%"),
    "path-30": (lambda: families.path(30), "gaussian:2", None, None, "15%"),
}


def half_width(p):
    return (p.high - p.low) / 2


def measure(name):
    build, signal, rounds, tolerance, target = CASES[name]
    graph, start = build(), time.perf_counter()
    found = dynamics.solve(graph, signal, rounds=rounds, tolerance=tolerance)
    seconds, times = time.perf_counter() - start, range(1, rounds + 1) if rounds else [None]
    means = [found.mean_error(t) for t in times]
    events = [half_width(p) for t in times for p in found.events(t).values()]
    row(
        name,
        signal,
        rounds or "limit",
        means[-1],
        f"{max(map(half_width, means)):.2g}",
        f"{max(half_width(p) / (p.value or p.high) for p in means):.1%}",
        f"{max(events):.2g}" if events else "",
        target,
        duration(seconds),
    )


if __name__ == "__main__":
    dynamics.solve(families.path(5), "binary:2/3", rounds=3, method="sampled")
    widest = "Widest half-width", "As a share", "Of an event"
    header("Graph", "Signal", "Round", "Mean error", *widest, "Target", "Time")
    for name in sys.argv[1:] or CASES:
        measure(name)
