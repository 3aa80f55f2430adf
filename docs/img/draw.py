"""Redraw the pictures of the pages on sequences."""

from pathlib import Path

from matplotlib import pyplot

import dynamics
from topo import families


def save(name):
    pyplot.savefig(Path(__file__).with_name(name), dpi=100)
    pyplot.close()


def mutual_royal_family(n):
    return families.royal_family(n).mutual(), 0


dynamics.sequence(families.path, range(2, 21), "binary:2/3").plot()
save("chain.png")

ax = pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
ax.set_title("The limit error on paths")
for signal in ("binary:2/3", "linear:0.5", "gaussian:2"):
    paths = dynamics.sequence(families.path, [*range(2, 11), 14, 20], signal, tolerance=0.01)
    paths.plot(ax, label=signal)
save("theorem3.png")

axes = pyplot.subplots(1, 2, figsize=(9.6, 4), layout="constrained")[1]
sizes = [6, 8, 12, 20, 50, 200, 1000]
for ax, signal, floor in zip(axes, ("binary:9/10", "linear:0.5"), (1e-5, 0.375**5), strict=True):
    ax.plot([6, 1000], [floor] * 2, "k:", label="all royals start wrong")
    one_way = dynamics.sequence(families.royal_family, sizes, signal, rounds=4, root_only=True)
    one_way.plot(ax, label="one-way, round 4")
    mutual = dynamics.sequence(mutual_royal_family, sizes, signal, rounds=2, root_only=True)
    mutual.plot(ax, label="mutual, round 2")
    ax.set(xscale="log", ylim=(floor / 1e4, 0.5))
save("royal.png")
