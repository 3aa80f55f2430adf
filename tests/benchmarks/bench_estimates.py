"""Estimated limits for non-atomic signals: the width of their bars, and how often they hold.

The calibration compares bars from many seeds with the value from one run whose bar is five
times narrower, or as narrow as half the default budget allows. That run has a seed of its own.
"""

import networkx as nx

import dynamics
from tests.benchmarks.harness import duration, header, row, timed

SEEDS = 8
NARROWER = 5
SMALL = {"method": "whole", "budget": 0.05}
LARGE = {"method": "whole", "budget": 0.5}

CALIBRATED = [
    ("3-path", nx.path_graph(3), "gaussian:1", None, 1e-3),
    ("4-star", nx.star_graph(3), "linear:0.5", None, 1e-3),
    ("4-path", nx.path_graph(4), "gaussian:0.5", None, 1e-6),
    ("directed 4-cycle", nx.cycle_graph(4, nx.DiGraph), "gaussian:2", None, 1e-3),
    ("5-path", nx.path_graph(5), "gaussian:2", None, 2e-3),
    ("5-clique", nx.complete_graph(5), "linear:1", None, 1e-3),
    ("house", nx.house_graph(), "gaussian:4", None, 2e-3),
    ("6-cycle, round 14", nx.cycle_graph(6), "gaussian:2", 14, 4e-3),
    ("7-tree", nx.balanced_tree(2, 2), "linear:0.5", None, 4e-3),
    ("8-path", nx.path_graph(8), "gaussian:2", None, 1e-2),
    ("Petersen", nx.petersen_graph(), "gaussian:2", None, 1e-2),
]


def estimate(graph, signal, rounds=None, **options):
    return dynamics.solve(graph, signal, rounds=rounds, **options).error(0)


def widths():
    header("Limit", "Signal", "Graphs", "Widest bar", "Longest time", "Target")
    small = [graph for graph in nx.graph_atlas_g()[3:53] if nx.is_connected(graph)]
    eight = [nx.path_graph(8), nx.cycle_graph(8), nx.star_graph(7), nx.complete_graph(8)]
    for name, graphs, target in [
        ("all connected, 2 to 5 agents", small, "1e-3, a few seconds"),
        ("path, cycle, star, clique of 8", eight, "1e-2, a minute"),
    ]:
        for signal in ("gaussian:2", "linear:0.5"):
            runs = [timed(lambda g=graph, s=signal: estimate(g, s), 1) for graph in graphs]
            assert {error.kind for _, error in runs} <= {"estimated", "exact"}
            widest = max(error.high - error.low for _, error in runs)
            longest = duration(max(seconds for seconds, _ in runs))
            row(name, signal, len(graphs), f"{widest:.1e}", longest, target)


def calibration():
    header("Graph", "Signal", "Larger run", "Its bar", "Mean bar", "Covered")
    covered = 0
    for name, graph, signal, rounds, tolerance in CALIBRATED:
        bars = [
            estimate(graph, signal, rounds, tolerance=tolerance, rng=seed + 1, **SMALL)
            for seed in range(SEEDS)
        ]
        assert {bar.kind for bar in bars} == {"estimated"}
        width = sum(bar.high - bar.low for bar in bars) / SEEDS
        truth = estimate(graph, signal, rounds, tolerance=width / NARROWER, **LARGE)
        hits = sum(bar.low <= truth.value <= bar.high for bar in bars)
        covered += hits
        narrow = f"{truth.high - truth.low:.1e}"
        row(name, signal, f"{truth.value:.6g}", narrow, f"{width:.1e}", f"{hits}/{SEEDS}")
    row("all", "", "", "", "", f"{covered}/{SEEDS * len(CALIBRATED)} (target 95%)")


if __name__ == "__main__":
    estimate(nx.path_graph(2), "gaussian:2")
    widths()
    calibration()
