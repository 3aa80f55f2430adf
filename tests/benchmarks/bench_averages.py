"""Learning on the Poisson tree: the time, a check on G(10⁶, 3/n), and the coverage of the bars."""

import math
from functools import partial

import numpy as np

import dynamics
from tests.benchmarks.harness import duration, header, row, timed
from topo import families, laws

BITS, LAW, N = "binary:2/3", laws.poisson_tree(3), 10**6


def against_a_graph(agents=4000):
    dynamics.solve(LAW, BITS, rounds=4, tolerance=0.05)
    seconds, found = timed(partial(dynamics.solve, LAW, BITS, rounds=4, tolerance=0.002), repeats=1)
    chosen = np.random.default_rng(1).choice(N, agents, replace=False).tolist()
    graph = dynamics.solve(families.erdos_renyi(N, 3 / N), BITS, rounds=4, agents=chosen)
    header("round", "poisson_tree(3)", f"{agents:,} agents of G(10⁶, 3/n)", "exact agents")
    for t in (2, 3, 4):
        errors = np.exp(graph.errors(t).log)
        bar = 1.96 * errors.std() / agents**0.5
        row(t, found.mean_error(t), f"{errors.mean():.4f} ± {bar:.4f}", graph.exact_share(t))
    print(f"\nAll three rounds took {duration(seconds)}; the target is ±0.001 in 60 s.")


def coverage():
    """The mean of all the runs stands for the truth."""
    header("law", "rule", "round", "tolerance", "runs", "covered")
    for law, rule, t, tolerance, runs in [
        (LAW, "bayes", 3, 0.002, 150),
        (LAW, "bayes", 4, 0.01, 60),
        (LAW, "majority", 3, 0.005, 60),
        (laws.polya_tree(1), "majority", 3, 0.02, 40),
    ]:
        options = {"rule": rule, "tolerance": tolerance, "cache": dynamics.ConeCache()}
        solve = partial(dynamics.solve, law, BITS, rounds=t, **options)
        found = [solve(rng=seed).mean_error() for seed in range(runs)]
        truth = np.mean([p.value for p in found])
        row(law.name, rule, t, tolerance, runs, sum(p.low <= truth <= p.high for p in found))
    # In G(30, 1/10) a degree is binomial, and round 2 depends on nothing else.
    binomial = laws.configuration_tree({k: math.comb(29, k) / 9**k for k in range(30)})
    truth = dynamics.solve(binomial, BITS, rounds=2).mean_error().value
    family = partial(families.erdos_renyi, p=0.1)
    sequence = partial(dynamics.sequence, family, [30], BITS, rounds=2, samples=5)
    found = [sequence(rng=seed).errors()[0] for seed in range(100)]
    row("5 draws of G(30, 1/10)", "bayes", 2, "", 100, sum(p.low <= truth <= p.high for p in found))


def main():
    against_a_graph()
    coverage()


if __name__ == "__main__":
    main()
