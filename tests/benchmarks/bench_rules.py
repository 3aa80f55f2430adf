"""Majority dynamics and DeGroot averaging beside a plain scipy simulation, and `play`."""

import re
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse

import dynamics
import topo
from dynamics.engines.degroot import simulation as averaging
from dynamics.engines.majority import simulation as voting
from dynamics.engines.simulation.sampling import simulate
from dynamics.query.query import as_query
from tests.benchmarks.harness import duration, header, row, timed

BIT = dynamics.Binary("2/3")


def plain_simulation(graph, rule, rounds, runs):
    """The mean error in the last round, from sparse products on a batch of runs in float32.

    By symmetry S = 1 throughout. Floats decide DeGroot's ties, as they would for anybody.
    """
    matrix = graph.to_scipy().astype(np.float32)
    if rule == "degroot":
        matrix = matrix + scipy.sparse.eye_array(graph.n, dtype=np.float32)
        matrix = (matrix / matrix.sum(axis=1)[:, None]).tocsr()
    first = np.random.default_rng(0).random((graph.n, runs), np.float32) < 2 / 3
    state, actions, wrong = 2 * first.astype(np.float32) - 1, first, []
    for _ in range(rounds - 1):
        state = matrix @ state
        actions = (state > 0) | ((state == 0) & first)
        if rule == "majority":
            state = 2 * actions.astype(np.float32) - 1
        wrong.append(runs - actions.sum(axis=1))
    return wrong[-1].mean() / runs


def simulations():
    header(
        "rule", "graph", "rounds", "runs", "time", "a run", "scipy, a run", "speed-up (target 2)"
    )
    cases = [
        ("karate club", topo.datasets.load("karate"), 10, 20_000),
        ("grid 100 × 100", topo.families.grid(100, 100), 10, 256),
        ("scale-free, 100,000", topo.families.scale_free(10**5, 3), 10, 64),
        ("random, 1,000,000", topo.families.erdos_renyi(10**6, 6e-6), 10, 32),
    ]
    for name, graph, rounds, batch in cases:
        for rule in ("majority", "degroot"):
            ours, found = timed(partial(dynamics.solve, graph, BIT, rounds=rounds, rule=rule), 2)
            theirs, mean = timed(partial(plain_simulation, graph, rule, rounds, batch), 2)
            assert abs(found.mean_error().value - mean) < 0.01, (name, rule)
            runs = int(re.search(r"([\d,]+) runs", found.method)[1].replace(",", ""))
            each = [ours / runs, theirs / batch]
            times = map(duration, [ours, *each])
            row(rule, name, rounds, f"{runs:,}", *times, f"{each[1] / each[0]:.1f}")


def exact_answers():
    header("rule", "exact question", "time")
    families, tree = topo.families, topo.infinite.regular_tree
    cases = [
        ("majority", "Florentine families, limit", topo.datasets.load("florentine"), None),
        ("majority", "grid 4 × 6, limit", families.grid(4, 6), None),
        ("majority", "3-regular tree, round 8", tree(3), 8),
        ("majority", "7-regular tree, round 6", tree(7), 6),
        ("degroot", "Florentine families, limit", topo.datasets.load("florentine"), None),
        ("degroot", "grid 4 × 5, round 10", families.grid(4, 5), 10),
        ("degroot", "grid 20 × 20, limit", families.grid(20, 20), None),
    ]
    for rule, name, graph, rounds in cases:
        options = {"rule": rule, "rounds": rounds, "exact": True}
        row(rule, name, duration(timed(partial(dynamics.solve, graph, BIT, **options), 3)[0]))


def coverage(seeds=300):
    """Simulate graphs small enough to solve, and count the bars that hold the exact limit."""
    header("rule", "graph", "agents' bars (target 95%)", "the mean's bar (target 95%)")
    graphs = {"path 12": topo.families.path(12), "clique 15": topo.families.complete(15)}
    for rule, module in (("majority", voting), ("degroot", averaging)):
        for name, graph in graphs.items():
            for signal in (BIT, dynamics.Binary("9/10")):
                truth = np.exp(dynamics.solve(graph, signal, rule=rule).errors().log)
                query = as_query(graph, signal, rule=rule, tolerance=0.5)
                simulator, agents, means = module.simulator(query), [], []
                for seed in range(seeds):
                    found = simulate(replace(query, rng=seed), simulator)
                    bars, mean = found.limit_errors, found.limit_mean
                    agents.append(
                        (np.exp(bars.log_low) <= truth) & (truth <= np.exp(bars.log_high))
                    )
                    means.append(mean.low <= truth.mean() <= mean.high)
                row(rule, f"{name}, {signal}", f"{np.mean(agents):.1%}", f"{np.mean(means):.1%}")


def runs():
    header("play", "rounds played", "time")
    families, florentine = topo.families, topo.datasets.load("florentine")
    cases = [
        ("path 7, binary:2/3, limit", families.path(7), BIT, None),
        ("Florentine families, binary:2/3, limit", florentine, BIT, None),
        ("cycle 6, gaussian:2", families.cycle(6), "gaussian:2", 5),
        ("cycle 1,000, binary:2/3", families.cycle(1000), BIT, 8),
        ("grid 40 × 40, gaussian:2", families.grid(40, 40), "gaussian:2", 3),
        ("random, 1,000,000, binary:2/3", families.erdos_renyi(10**6, 6e-6), BIT, 2),
    ]
    for name, graph, signal, rounds in cases:
        seconds, run = timed(partial(dynamics.play, graph, signal, rounds=rounds), 3)
        row(name, run.rounds, duration(seconds))
    seconds, many = timed(partial(dynamics.play_many, florentine, BIT, 10_000), 3)
    row("Florentine families, 10,000 runs", many[0].rounds, duration(seconds))


def calibration(count=100_000):
    """Set many runs beside `solve`, and their beliefs beside the states."""
    header(
        "runs of", "wrong", "solve", "gap in standard errors", "worst tenth of beliefs, the same"
    )
    cases = [
        ("Florentine families", topo.datasets.load("florentine"), "binary:2/3", 8),
        ("path 5", topo.families.path(5), "gaussian:2", 5),
        ("cycle 4", topo.families.cycle(4), "linear:0.5", 5),
    ]
    for name, graph, signal, rounds in cases:
        many = dynamics.play_many(graph, signal, count, rounds=rounds)
        states = np.array([run.state for run in many])
        wrong = np.mean([run.actions[-1, 0] for run in many] != states)
        beliefs = np.array([run.beliefs[-1, 0] for run in many])
        error = dynamics.solve(graph, signal, rounds=rounds).error(graph.labels[0]).value
        tenth = np.unique(np.floor(10 * beliefs), return_inverse=True)[1]
        gaps = np.bincount(tenth, states - beliefs) / np.sqrt(
            np.bincount(tenth, beliefs * (1 - beliefs))
        )
        gap = abs(wrong - error) / np.sqrt(error * (1 - error) / count)
        row(
            f"{name}, {signal}",
            f"{wrong:.4f}",
            f"{error:.4f}",
            f"{gap:.1f}",
            f"{abs(gaps).max():.1f}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    simulations()
    exact_answers()
    coverage()
    runs()
    calibration()
