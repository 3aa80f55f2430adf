"""Redraw the pictures of the page on sequences: all, or those named, as in `draw.py theorem3`."""

import sys
from pathlib import Path

import dynamics
from topo import families


def chain():
    return dynamics.sequence(families.path, range(2, 21), "binary:2/3").plot()


def theorem3():
    ax = None
    for name, signal in {
        "bits of accuracy 2/3": "binary:2/3",
        "linear, strength 0.5": "linear:0.5",
        "Gaussian, σ = 2": "gaussian:2",
    }.items():
        paths = dynamics.sequence(families.path, [*range(2, 11), 14, 20], signal, tolerance=0.01)
        ax = paths.plot(ax, label=name)
    ax.set_title("The limit error on paths", fontsize="medium")
    return ax


def royal():
    ax = None
    for name, family in {
        "one-way edges": families.royal_family,
        "mutual edges": lambda n: families.royal_family(n).to_networkx().to_undirected(),
    }.items():
        sizes = [12, 20, 30, 50, 80, 120, 200, 300]
        royals = dynamics.sequence(family, sizes, "linear:0.5", estimate=False, budget=1e-3)
        ax = royals.plot(ax, label=name)
    title = "Proved limit errors of the royal family, with linear signals of strength 0.5"
    ax.set_title(title, fontsize="medium")
    return ax


pictures = {picture.__name__: picture for picture in (chain, theorem3, royal)}
for name in sys.argv[1:] or pictures:
    pictures[name]().figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=100)
