"""The light-cone engine: rounds reached on infinite graphs, and exact agents on networks."""

import json
import math
import sys
import warnings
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
    """Solve exactly, check the rounds that have a reference figure, and return the last error."""
    graph = infinite_graph(name)
    solution = dynamics.solve(graph, signal, rounds=rounds, exact=True)
    for t, known in enumerate(KNOWN.get((name, signal), [])[:rounds], 1):
        assert math.isclose(solution.error(graph.root, t).value, known, rel_tol=1e-9), (name, t)
    return solution.error(graph.root)


def infinite_graphs():
    header("Graph", "Signal", "Published round", "Target", "Round", "Error", "Time")
    for name, signal, published, target, rounds in [
        ("regular_tree:3", BITS, 8, 10, (10, 12)),
        ("regular_tree:5", BITS, 5, 7, (7, 8)),
        ("regular_tree:7", BITS, 4, 6, (6, 7)),
        ("line", BITS, "", "", (30,)),
        ("ladder", BITS, "", 12, (12,)),
        ("honeycomb", BITS, "", 7, (6, 7)),
        ("lattice:2", BITS, "", 5, (5,)),
        ("line", GAUSSIAN, "", 12, (12, 14)),
        ("honeycomb", GAUSSIAN, "", 5, (5,)),
    ]:
        for t in rounds:
            seconds, error = timed(lambda a=(name, signal, t): curve(*a), 3, 1)
            row(name, signal, published, target, t, error.text(10), duration(seconds))


def networks():
    header("Network", "Agents", "Round", "Exact", "Time", "Target")
    cases = [("karate club", topo.datasets.load("karate"), 3, "100% in 1 min")]
    if NETWORKS.is_dir():
        for name, file, rounds, target in [
            ("village", "karnataka-village-1.csv.gz", 3, "70% in 1 min"),
            ("power grid", "power-grid.txt", 4, "99% in 1 min"),
        ]:
            cases.append((name, topo.read_graph(NETWORKS / file, directed=False), rounds, target))
    cases.append(("royal family", families.royal_family(1000), 5, ""))
    ends = np.random.default_rng(0).integers(10**6, size=(2, 3 * 10**6))
    random = topo.Graph.from_edges(10**6, *ends, mutual=True)
    cases.append(("random, mean degree 6", random, 3, "90% in 5 min"))
    for name, graph, rounds, target in cases:
        seconds, solution = timed(lambda g=graph, t=rounds: dynamics.solve(g, BITS, rounds=t), 1)
        row(
            name, f"{graph.n:,}", rounds, f"{solution.exact_share():.2%}", duration(seconds), target
        )


for graph, signal in KNOWN:  # this also compiles the kernels
    curve(graph, signal, len(KNOWN[graph, signal]))
for part in (infinite_graphs, networks):
    if part.__name__ in (sys.argv[1:] or [part.__name__]):
        part()
