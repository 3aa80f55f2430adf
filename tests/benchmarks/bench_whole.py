"""The whole-graph engine against every signal profile at once in numpy, and at its largest."""

import resource
import sys
from fractions import Fraction

import networkx as nx
import numpy as np

import dynamics
import topo
from dynamics.engines import whole
from dynamics.model import as_model
from dynamics.query.query import as_query
from tests.benchmarks.baselines.limit_numpy import limit_errors
from tests.benchmarks.harness import duration, header, row, timed

BITS = dynamics.Binary("2/3")


def solve(graph, signal=BITS):
    return dynamics.solve(graph, signal, exact=True)


def against_the_baseline():
    header("Limit, 20 agents, binary:2/3", "Rounds", "Ours", "numpy", "Ratio", "Target")
    digraphs = (nx.gnp_random_graph(20, 0.15, seed, directed=True) for seed in range(1000))
    for name, graph in {
        "4×5 grid": nx.grid_2d_graph(4, 5),
        "small world": nx.connected_watts_strogatz_graph(20, 4, 0.2, seed=1),
        "random digraph": next(filter(nx.is_strongly_connected, digraphs)),
    }.items():
        graph = topo.as_graph(graph)
        observes = [graph.row(u).tolist() for u in range(graph.n)]
        ours, solution = timed(lambda graph=graph: solve(graph))
        theirs, errors = timed(lambda rows=observes: limit_errors(rows, [2, 1], [1, 2]), 1)
        assert list(solution.errors().fraction) == errors
        ratio = f"{theirs / ours:.0f}×"
        row(name, solution.rounds_computed, duration(ours), duration(theirs), ratio, "25×")


def other_sizes_and_signals():
    header("Limit", "Signal", "Rounds", "Time", "Peak memory so far", "Target")
    grid, huge, minute = nx.grid_2d_graph(4, 5), 10**30, "about 1 min, 8 GiB"
    for name, graph, label, signal, target in [
        ("5-path", nx.path_graph(5), None, BITS, ""),
        ("4×5 grid", grid, None, dynamics.Binary("667/1000"), ""),
        ("4×5 grid", grid, "30 digits", dynamics.Binary(Fraction(2 * huge + 1, 3 * huge)), ""),
        ("6-cycle", nx.cycle_graph(6), "20 levels", levels(20), ""),
        ("Florentine", nx.florentine_families_graph(), None, levels(3), ""),
        ("Florentine", nx.florentine_families_graph(), None, "finite:5,3,2:2,3,5", "3 s"),
        ("4×6 grid", nx.grid_2d_graph(4, 6), None, BITS, minute),
        ("G(24, 0.85)", nx.gnp_random_graph(24, 0.85, seed=1), None, BITS, minute),
    ]:
        seconds, solution = timed(lambda g=graph, s=signal: solve(g, s), patience=1)
        row(name, label or signal, solution.rounds_computed, duration(seconds), peak(), target)


def forecasts():
    header("Forecast", "Signal", "Rounds", "Work foreseen", "Work counted", "Ratio", "Target")
    grid, florentine = nx.grid_2d_graph(4, 5), nx.florentine_families_graph()
    for name, graph, label, signal, rounds in [
        ("4×5 grid", grid, None, BITS, None),
        ("4×5 grid", grid, None, "binary:667/1000", None),
        ("small world", nx.connected_watts_strogatz_graph(20, 4, 0.2, seed=1), None, BITS, None),
        ("G(20, 0.85)", nx.gnp_random_graph(20, 0.85, seed=1), None, BITS, None),
        ("6-cycle", nx.cycle_graph(6), "20 levels", levels(20), None),
        ("Florentine", florentine, None, levels(3), None),
        ("Florentine", florentine, None, "finite:5,3,2:2,3,5", None),
        ("6-cycle", nx.cycle_graph(6), None, "gaussian:2", 7),
        ("4-clique", nx.complete_graph(4), None, "linear:0.5", 7),
        ("Petersen", nx.petersen_graph(), None, "gaussian:2", 4),
    ]:
        query = as_query(graph, signal, rounds=rounds)
        foreseen, counted = whole.WHOLE.forecast(query).work, whole.WHOLE.run(query, None).work
        works = f"{foreseen:.2g}", f"{counted:.2g}", f"{foreseen / counted:.2f}"
        row(name, label or signal, rounds or "limit", *works, "1/3 to 3")


def levels(count):
    return dynamics.Finite(range(count, 0, -1), range(1, count + 1))


def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30:.1f} GiB"


def batches():
    header("Random graphs on 9 agents, one core", "Time for each")
    upper = np.triu(np.random.default_rng(0).random((2000, 9, 9)) < 0.4, 1)
    rows = (upper | upper.transpose(0, 2, 1)) @ (1 << np.arange(9))
    path = solve(nx.path_graph(9)).error().value
    for name, rounds, floor, agents in [
        ("to the limit", None, None, None),
        ("until some agent beats the path's limit", None, path, None),
        ("one agent at round 3", 3, None, 1),
    ]:
        seconds, _ = timed(
            lambda t=rounds, f=floor, k=agents: whole.batch(rows, as_model(BITS), t, f, agents=k)
        )
        row(name, duration(seconds / len(rows)))


if __name__ == "__main__":
    solve(nx.path_graph(4))
    against_the_baseline()
    batches()
    forecasts()
    other_sizes_and_signals()
