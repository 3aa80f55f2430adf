"""Redraw the pictures of the pages on sequences."""

from pathlib import Path

from matplotlib import pyplot

import dynamics
from topo import families


def save(name):
    pyplot.savefig(Path(__file__).with_name(name), dpi=100)
    pyplot.close()


dynamics.sequence(families.path, range(2, 21), "binary:2/3").plot()
save("chain.png")

ax = pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
ax.set_title("The limit error on paths")
for signal in ("binary:2/3", "linear:0.5", "gaussian:2"):
    paths = dynamics.sequence(families.path, [*range(2, 11), 14, 20], signal, tolerance=0.01)
    paths.plot(ax, label=signal)
save("theorem3.png")

ax = pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
ax.set_title("Proved limit errors of the royal family, with linear signals of strength 0.5")
ax.title.set_size("medium")
for label, family in {
    "one-way edges": families.royal_family,
    "mutual edges": lambda n: families.royal_family(n).to_networkx().to_undirected(),
}.items():
    sizes = [12, 20, 30, 50, 80, 120, 200, 300]
    royals = dynamics.sequence(family, sizes, "linear:0.5", estimate=False, budget=1e-3)
    royals.plot(ax, label=label)
save("royal.png")
