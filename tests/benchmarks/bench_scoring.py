"""Coins and trembles: scoring a published experiment, and exact errors beside their forecasts."""

import warnings
from functools import partial

import dynamics
import topo
from tests.benchmarks.harness import NETWORKS, duration, header, row, timed

BITS = "binary:7/10"
EXPERIMENT = NETWORKS.parent / "experiment"


def scored(name, n, **options):
    return dynamics.score(
        topo.read_graph(EXPERIMENT / f"{name}-{n}.csv"),
        BITS,
        EXPERIMENT / "choices.csv.gz",
        columns={"round": "period", "agent": "id_grp", "signal": "sig", "action": "choice"},
        codes={"agent": range(1, n + 1), "signal": (1, 2), "action": (1, 2)},
        where={"network": name, "treatment": n},
        **options,
    )


def experiment():
    header("24 games on", "model", "rounds", "out of reach", "time", "target")
    cases = [
        (10, {"tremble": "1/10"}, 5, "2 min"),
        (40, {"tremble": "1/10"}, 4, "2 min"),
        (10, {"ties": "previous"}, 12, "5 s"),
        (10, {"ties": "random"}, 12, ""),
    ]
    scored("RF", 10, tremble="1/10", rounds=3)
    for n, model, rounds, target in cases:
        for name in ("ER", "SB", "RF"):
            seconds, scores = timed(partial(scored, name, n, rounds=rounds, **model), 1)
            unreached = (scores.to_frame()["status"] == "out of reach").sum()
            words = ", ".join(f"{option} {value}" for option, value in model.items())
            row(f"{name}-{n}", words, rounds, unreached, duration(seconds), target)


def exact_errors():
    header("exact errors", "round", "method", "time", "work", "forecast")
    families, florentine = topo.families, topo.datasets.load("florentine")
    cases = [
        ("path 8, coins", families.path(8), {"ties": "random"}, 6),
        ("cycle 5, tremble", families.cycle(5), {"tremble": "1/10", "method": "whole"}, 4),
        ("Florentine families, tremble", florentine, {"tremble": "1/10"}, 4),
        ("grid 20 × 20, coins", families.grid(20, 20), {"ties": "random"}, 3),
        ("line, tremble", topo.infinite.line(), {"tremble": "1/10"}, 7),
    ]
    for name, graph, model, rounds in cases:
        options = {"rounds": rounds, "exact": True, **model}
        seconds, solution = timed(partial(dynamics.solve, graph, BITS, **options), 1)
        work = solution.curves.work, dynamics.plan(graph, BITS, **options).work
        row(name, rounds, solution.method, duration(seconds), *(f"{x:.1e}" for x in work))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if EXPERIMENT.is_dir():
        experiment()
    exact_errors()
