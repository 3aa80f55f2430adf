"""The pessimal search: the references, the proofs at size, and the heuristic's record."""

import json
import time
from fractions import Fraction
from pathlib import Path

import numpy as np

import dynamics
import topo
from dynamics.query.query import as_query
from dynamics.search import forecast, pruning, rough, scoring, standings
from dynamics.search.classes import GraphClass
from dynamics.search.masks import to_graphs
from dynamics.search.problem import Problem
from tests.benchmarks.baselines.limit_numpy import limit_errors
from tests.benchmarks.harness import duration, header, row

REFERENCE = Path(__file__).parents[1] / "dynamics" / "search" / "reference.json"
BINARY, SKEWED, GAUSSIAN = "binary:2/3", "finite:7,3:4,6", "gaussian:2"
SEEDS = 10


def once(n, signal, **options):
    """Time one search from nothing: it would otherwise reuse the cones and bars of the last."""
    forecast._start.cache_clear()
    forecast._quickly_annealed.cache_clear()
    pruning._memory.cache_clear()
    standings.form_of.cache_clear()
    start = time.perf_counter()
    result = dynamics.pessimal(n, signal, **options)
    return time.perf_counter() - start, result


def forms(graphs):
    return {topo.canonical_form(topo.from_graph6(g) if type(g) is str else g) for g in graphs}


def references():
    reference, start = json.loads(REFERENCE.read_text()), time.perf_counter()
    for case in reference["finite_signals"]:
        signal = dynamics.Finite(case["mu0"], case["mu1"])
        found = dynamics.pessimal(
            case["n"], signal, graphs=case["graphs"], locality=case.get("locality")
        )
        assert found.proved and found.error.fraction == Fraction(case["worst_limit_error"])
        assert forms(found.graphs) == forms(case["minimisers"])
    for case in reference["continuous_signals"]:
        found = dynamics.pessimal(case["n"], case["signal"])
        assert forms([case["minimiser"]]) <= forms(found.graphs)
    count = sum(map(len, reference.values()))
    row(f"all {count} reference searches", duration(time.perf_counter() - start), "reproduced")


def generated(n, kind, count):
    graphs, start = GraphClass(n, kind), time.perf_counter()
    rows = np.concatenate(list(graphs.grow(graphs.start, 0)))
    assert len(rows) == count
    row(f"generate the {count:,} {graphs}", duration(time.perf_counter() - start), "")
    return rows


def against_the_baseline():
    rows = generated(9, "connected", 261_080)
    sample = to_graphs(np.random.default_rng(0).choice(rows, 500))
    lists = [[graph.row(u).tolist() for u in range(9)] for graph in sample]
    start = time.perf_counter()
    errors = [limit_errors(observes, [7, 3], [4, 6])[0] for observes in lists]
    baseline = (time.perf_counter() - start) / len(sample) * len(rows)
    seconds, result = once(9, SKEWED)
    assert result.proved and max(errors) <= result.error.fraction == Fraction(81213581, 400000000)
    ratio = f"{baseline / seconds:,.0f}× the baseline's {duration(baseline)} (projected)"
    row(f"prove n = 9, {SKEWED}", f"{duration(seconds)}, {ratio}", "50×")


def proofs():
    seconds, result = once(20, BINARY)
    assert result.proved and result.error.fraction == Fraction(276729067, 1162261467)
    assert forms(result.graphs) == forms([topo.families.path(20), topo.families.cycle(20)])
    row(f"prove n = 20, {BINARY}", duration(seconds), "2 min")
    for n, signal, options, name, target in [
        (10, SKEWED, {}, "", "10 min"),
        (8, BINARY, {"graphs": "strong", "locality": 2}, ", digraphs with L = 2", "within reach"),
    ]:
        seconds, result = once(n, signal, **options)
        assert result.proved
        row(f"prove n = {n}, {signal}{name}", duration(seconds), target)


def heuristic():
    for n, signal, options in [
        (8, SKEWED, {}),
        (9, SKEWED, {}),
        (8, BINARY, {"ties": "zero"}),
        (6, SKEWED, {"graphs": "strong", "locality": 2}),
    ]:
        optimum = dynamics.pessimal(n, signal, **options).error
        runs = [once(n, signal, method="heuristic", rng=seed, **options) for seed in range(SEEDS)]
        hits = sum(result.error == optimum for _, result in runs)
        name = ", ".join([f"n = {n}", signal, *(f"{k} {v}" for k, v in options.items())])
        each = duration(np.mean([seconds for seconds, _ in runs]))
        row(f"heuristic, {name}", f"optimum in {hits} of {SEEDS} seeds, {each} each", "9 of 10")


def races():
    """Non-atomic limits. The last full search is the yardstick of the heuristic."""
    for n, signal, options, target in [
        (3, GAUSSIAN, {}, "proved"),
        (4, GAUSSIAN, {}, "proved"),
        (4, "linear:0.5", {}, ""),
        (5, GAUSSIAN, {}, ""),
        (6, GAUSSIAN, {"tolerance": 1e-3}, "2 candidates, 10 min"),
        (5, GAUSSIAN, {"graphs": "strong"}, "10 min"),
        (7, GAUSSIAN, {}, "5 min"),
        (8, GAUSSIAN, {}, "1 hour"),
    ]:
        seconds, result = once(n, signal, **options)
        outcome = "proved" if result.proved else f"{len(result.graphs)} candidates"
        removed = f"{result.removed_by_proof} by proof, {result.removed_by_estimate} by estimate"
        name = ", ".join([f"race, n = {n}", signal, *(f"{k} {v}" for k, v in options.items())])
        row(name, f"{duration(seconds)}, {outcome}; removed {removed}", target)
    runs = [once(8, GAUSSIAN, method="heuristic", rng=seed) for seed in range(SEEDS)]
    hits = sum(found.ranking[0][1].high >= result.ranking[0][1].low for _, found in runs)
    each = duration(np.mean([seconds for seconds, _ in runs]))
    measured = f"the leader's bar in {hits} of {SEEDS} seeds, {each} each"
    row(f"heuristic, n = 8, {GAUSSIAN}", measured, "8 of 10, 2 min")


def rough_estimates():
    """How often the upper end of a rough estimate is above the value that `solve` estimates."""
    above = []
    for n, kind, signal in [
        (8, "connected", GAUSSIAN),
        (5, "strong", "linear:0.5"),
        (6, "connected", "gaussian:0.7"),
        (7, "trees", GAUSSIAN),
    ]:
        graphs, query = GraphClass(n, kind), as_query(topo.families.path(1), signal)
        problem = Problem(graphs, query, "limit", False, 1, 1, True)
        rows = np.concatenate(list(graphs.grow(graphs.start, 0)))
        for code in map(tuple, np.random.default_rng(0).permutation(rows)[:6].tolist()):
            value = scoring.probability(problem, code).value
            levels = range(len(rough.FLOORS))
            above += [rough.rough_limit(problem, code, level).high >= value for level in levels]
    row("rough upper ends above the full estimate", f"{sum(above)} of {len(above)}", "97.5%")


def main():
    dynamics.pessimal(8, SKEWED)  # loads the kernels
    header("Search", "Measured", "Target")
    references()
    generated(6, "strong", 1_047_008)
    against_the_baseline()
    proofs()
    heuristic()
    rough_estimates()
    races()


if __name__ == "__main__":
    main()
