"""Redraw the picture of the tutorial on random graphs."""

from pathlib import Path

from matplotlib import pyplot

import dynamics
from topo import families, laws

BITS, SIZES = "binary:2/3", [10, 30, 100, 300, 1000]


def gnp(n, rng):
    return families.erdos_renyi(n, 3 / n, rng=rng)


by_size, by_round = pyplot.subplots(1, 2, figsize=(10.4, 4.6), layout="constrained")[1]
by_size.set(xscale="log", title="Round 3 on G(n, 3/n)", ylabel="mean probability of error")
by_round.set(title="By round on the Poisson tree")
for name, rule, color in (("Bayes", "bayes", "C0"), ("Majority", "majority", "C1")):
    on_tree = dynamics.solve(laws.poisson_tree(3), BITS, rounds=4, rule=rule)
    on_graphs = dynamics.sequence(gnp, SIZES, BITS, rounds=3, samples=20, rule=rule, tolerance=0.02)
    level = on_tree.mean_error(3).value
    by_size.axhline(level, color=color, ls="--", linewidth=1, label=f"{name}, Poisson tree")
    on_graphs.plot(by_size, label=name)
    on_tree.plot(by_round, label=name)
pyplot.savefig(Path(__file__).with_name("random-graphs.png"), dpi=100)
