"""Pictures of the distances between distributions of balls. They take plain rows."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from topo.censuses.plots import BLUE, ORANGE, plain_axes

Records = list[dict[str, Any]]

_MOST_RADII = 8


def plot_by_radius(rows: Records, title: str, ax: Axes | None) -> Axes:
    """Draw each column of a comparison against the radius."""
    ax = plain_axes(ax, 6, 4)
    if "noise" in rows[0]:
        null, first, second = "of a true sample", "the graph", "a true sample"
    elif "null_distance" in rows[0]:
        null, first, second = "between two rewirings", "the graph", "a rewiring"
    else:
        null, first, second = "", "the first graph", "the second graph"
    curves = {
        "trees": ("balls that are trees", "#3f8f4f", "^-"),
        "distance": ("distance", BLUE, "o-"),
        "null_distance": (f"distance {null}", ORANGE, "s--"),
        "first_singletons": (f"unique balls in {first}", BLUE, ":"),
        "second_singletons": (f"unique balls in {second}", ORANGE, ":"),
    }
    for key, (label, color, style) in curves.items():
        if key in rows[0]:
            values = [row[key] for row in rows]
            ax.plot([row["radius"] for row in rows], values, style, color=color, label=label)
    ax.set(xlabel="radius", ylabel="total variation, or share of vertices", ylim=(-0.03, 1.03))
    ax.set_title(title, parse_math=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(frameon=False)
    return ax


def plot_by_size(rows: Records, title: str, ax: Axes | None) -> Axes:
    """Draw the distance against n, in one colour for each radius, and a true sample's dashed."""
    ax = plain_axes(ax, 6.4, 4.2)
    radii = sorted({row["radius"] for row in rows})
    shown = radii[:: -math.ceil(len(radii) / _MOST_RADII)][::-1]  # evenly spaced, with the last
    for radius in shown:
        n, distance, null = (
            [row[key] for row in rows if row["radius"] == radius]
            for key in ("n", "distance", "null_distance")
        )
        (line,) = ax.plot(n, distance, "o-", markersize=4, label=f"radius {radius}")
        ax.plot(n, null, "--", color=line.get_color(), linewidth=1, marker="_")
    positive = [row[key] for row in rows for key in ("distance", "null_distance") if row[key] > 0]
    ax.set(xscale="log", xlabel="vertices", ylabel="total variation distance")
    if len(positive) == 2 * len(rows):
        ax.set_yscale("log")
    else:  # a distance of 0 must show too
        least = 10.0 ** math.floor(math.log10(min(positive, default=1)))
        ax.set_yscale("symlog", linthresh=least, linscale=0.4)
        ax.autoscale_view()
    true_sample = Line2D([], [], color="grey", linestyle="--", linewidth=1, label="a true sample")
    ax.legend(handles=[*ax.get_legend_handles_labels()[0], true_sample], frameon=False)
    ax.set_title(title, parse_math=False)
    return ax
