"""The light-cone engine: rounds reached on infinite graphs, and exact agents on networks."""

import json
import math
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import dynamics
import topo
from tests.benchmarks.harness import NETWORKS, duration, header, row, timed
from topo import families, infinite

BITS, GAUSSIAN = "binary:2/3", "gaussian:2"
REFERENCE = Path(__file__).parents[1] / "dynamics" / "engines" / "cone" / "reference.json"
KNOWN = {(r["graph"], r["signal"]): r["errors"] for r in json.loads(REFERENCE.read_text())}
warnings.simplefilter("ignore")


def infinite_graph(name):
    family, *numbers = name.split(":")
    return getattr(infinite, family)(*map(int, numbers))


def curve(name, signal, rounds):
    """Solve exactly, and check the rounds that have a reference figure."""
    graph = infinite_graph(name)
    solution = dynamics.solve(graph, signal, rounds=rounds, exact=True)
    for t, known in enumerate(KNOWN.get((name, signal), [])[:rounds], 1):
        assert math.isclose(solution.error(graph.root, t).value, known, rel_tol=1e-9), (name, t)
    return solution


def forecast_ratio(graph, signal, rounds, solution):
    """The cones' forecast work over the work that was counted. It should lie in [1/3, 3]."""
    plan = dynamics.plan(graph, signal, rounds=rounds, method="cone")
    return f"{sum(step.work for step in plan.by_round) / solution.curves.work:.2f}"


def infinite_graphs():
    header(
        "Graph", "Signal", "Published round", "Round", "Error", "Time", "Target", "Forecast / work"
    )
    for name, signal, published, rounds in [
        ("regular_tree:3", BITS, 8, (10, 12)),
        ("regular_tree:5", BITS, 5, (7, 8)),
        ("regular_tree:7", BITS, 4, (6, 7)),
        ("line", BITS, "", (30,)),
        ("ladder", BITS, "", (12, 14)),
        ("honeycomb", BITS, "", (6, 7)),
        ("lattice:2", BITS, "", (5,)),
        ("line", GAUSSIAN, "", (12, 14)),
        ("honeycomb", GAUSSIAN, "", (5,)),
    ]:
        for t in rounds:
            seconds, solution = timed(lambda a=(name, signal, t): curve(*a), 3, 1)
            ratio = forecast_ratio(infinite_graph(name), signal, t, solution)
            target = "13.5 s" if (name, t) == ("honeycomb", 7) else ""
            error = solution.mean_error().text(10)
            row(name, signal, published, t, error, duration(seconds), target, ratio)


def limits():
    header("Limit", "Mean error", "Settles in round", "Time", "Target")
    for family in families.path, families.directed_cycle:
        seconds, solution = timed(lambda f=family: dynamics.solve(f(100), BITS, exact=True), 1)
        error, settles = solution.mean_error().text(10), solution.settling_round()
        row(f"{family.__name__}(100)", error, settles, duration(seconds), "30 s")


def networks():
    header("Network", "Agents", "Round", "Exact", "Time", "Target", "Forecast / work")
    karate = topo.datasets.load("karate")
    cases = [("karate club", karate, BITS, 3, ""), ("karate club", karate, BITS, 8, "64 s")]
    if NETWORKS.is_dir():
        for name, file, signal, rounds, target in [
            ("village", "karnataka-village-1.csv.gz", BITS, 3, "95% in 22 s"),
            ("power grid", "power-grid.txt", BITS, 4, "99% in 1 min"),
            ("ER-40", "../experiment/ER-40.csv", "binary:7/10", 4, "100% in 1 min"),
        ]:
            graph = topo.read_graph(NETWORKS / file, directed=False)
            cases.append((name, graph, signal, rounds, target))
    cases.append(("royal family", families.royal_family(1000), BITS, 5, ""))
    cases.append(("star", families.star(10**6), "finite:5,3,2:2,3,5", 3, "100%"))
    ends = np.random.default_rng(0).integers(10**6, size=(2, 3 * 10**6))
    random = topo.Graph.from_edges(10**6, *ends, mutual=True)
    cases.append(("random, mean degree 6", random, BITS, 3, "90% in 5 min"))
    for name, graph, signal, rounds, target in cases:
        solve = partial(dynamics.solve, graph, signal, rounds=rounds, estimate=False)
        seconds, solution = timed(solve, 1)
        exact = f"{solution.exact_share():.4%}"
        ratio = forecast_ratio(graph, signal, rounds, solution)
        row(name, f"{graph.n:,}", rounds, exact, duration(seconds), target, ratio)


for graph, signal in KNOWN:  # this also compiles the kernels
    curve(graph, signal, len(KNOWN[graph, signal]))
for part in (infinite_graphs, limits, networks):
    if part.__name__ in (sys.argv[1:] or [part.__name__]):
        part()
