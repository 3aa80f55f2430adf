"""Redraw the picture of the tutorial on random graphs."""

from pathlib import Path

from matplotlib import pyplot

import dynamics
from topo import families, laws

SIZES = [10, 20, 50, 150, 500]


def gnp(n, rng):
    return families.erdos_renyi(n, 3 / n, rng=rng)


by_size, by_round = pyplot.subplots(1, 2, figsize=(10.4, 4.4), layout="constrained")[1]
for rule in ("bayes", "majority"):
    options = {"rounds": 4, "rule": rule, "samples": 12, "law": laws.poisson_tree(3)}
    found = dynamics.sequence(gnp, SIZES, "binary:2/3", tolerance=0.004, **options)
    found.plot(by_size, label=f"{rule}, round 4")
    level = found.local_limit.mean_error().value
    by_size.axhline(level, color=by_size.lines[-1].get_color(), linestyle="--", linewidth=1)
    found.local_limit.plot(by_round, label=f"{rule}, Poisson tree")
    found.solutions[1].plot(by_round, label=f"{rule}, n = {SIZES[1]}")
by_size.plot([], [], "--", color="0.3", linewidth=1, label="on the Poisson tree")
by_size.legend(frameon=False, fontsize="small")
by_size.set_xscale("log")
pyplot.savefig(Path(__file__).with_name("random-graphs.png"), dpi=100)
