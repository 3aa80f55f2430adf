"""Redraw the picture of the tutorial on random graphs."""

from pathlib import Path

from matplotlib import pyplot

import dynamics
from topo import families, laws

BITS, SIZES = "binary:2/3", [10, 30, 100, 300, 1000]


def gnp(n, rng):
    return families.erdos_renyi(n, 3 / n, rng=rng)


by_size, by_round = pyplot.subplots(1, 2, figsize=(10.4, 4.4), layout="constrained")[1]
for rule in ("bayes", "majority"):
    on_tree = dynamics.solve(laws.poisson_tree(3), BITS, rounds=4, rule=rule)
    on_graphs = dynamics.sequence(gnp, SIZES, BITS, rounds=3, samples=20, rule=rule, tolerance=0.02)
    on_graphs.plot(by_size, label=f"{rule}, round 3")
    level, color = on_tree.mean_error(3).value, by_size.lines[-1].get_color()
    by_size.axhline(level, color=color, linestyle="--", linewidth=1)
    on_tree.plot(by_round, label=f"{rule}, Poisson tree")
by_size.plot([], [], "--", color="0.3", linewidth=1, label="on the Poisson tree")
for ax, place in ((by_size, (0.5, 0.25)), (by_round, (0.03, 0.03))):
    lines = [line for line in ax.lines if not line.get_label().startswith("_")]
    ax.legend(handles=lines, frameon=False, loc=place)
by_size.set_xscale("log")
pyplot.savefig(Path(__file__).with_name("random-graphs.png"), dpi=100)
