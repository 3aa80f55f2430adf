"""The pictures of searches: small graphs in a grid, and the worst values against n."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import topo
from dynamics.results.probability import Probability

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PLOTTED = 24
_TITLE_LETTERS = 15  # to the inch


class Series(NamedTuple):
    """The worst values by n, for one signal and one variant of the search."""

    signal: str
    variant: str
    errors: dict[int, Probability]
    proved: bool


def draw_side_by_side(
    captioned: list[tuple[topo.Graph, str]], ax: Axes | None, *title: str
) -> Axes:
    """Draw small graphs in a grid on one pair of axes, under the lines of a title."""
    from matplotlib import pyplot

    columns = len(captioned) if len(captioned) <= 4 else math.ceil(math.sqrt(1.5 * len(captioned)))
    size = max(2.2 * columns, 6), 2.4 * math.ceil(len(captioned) / columns) + 0.6
    ax = ax or pyplot.subplots(figsize=size, layout="constrained")[1]
    if title:
        letters = max(int(_TITLE_LETTERS * ax.bbox.width / ax.figure.dpi), 20)
        lines = (textwrap.fill(line, letters) for line in title)
        ax.set_title("\n".join(lines), parse_math=False, fontsize=10)
    tails, heads, positions, total = [], [], [], 0
    for place, (graph, caption) in enumerate(captioned):
        x, y = 1.4 * (place % columns), -1.5 * (place // columns)
        points = topo.drawing.layout(graph)
        points = points - (points.min(axis=0) + points.max(axis=0)) / 2
        positions.append(points / (np.ptp(points, axis=0).max() or 1) + (x, y))
        tails.append(graph.tails + total)
        heads.append(graph.indices + total)
        total += graph.n
        ax.text(x, y - 0.62, caption, ha="center", va="top", fontsize=8, parse_math=False)
        ax.update_datalim([(x - 0.6, y - 0.75 - 0.1 * caption.count("\n")), (x + 0.6, y + 0.55)])
    union = topo.Graph.from_edges(total, np.concatenate(tails), np.concatenate(heads))
    return topo.draw(union, ax, positions=np.concatenate(positions), labels=False, size=40)


def draw_series(series: list[Series], quantity: str, ax: Axes | None) -> Axes:
    """Draw a line for each series, with a colour for each signal and a marker for each variant."""
    from matplotlib.lines import Line2D

    from dynamics.results import axes
    from dynamics.results.plots import MARKERS

    signals = dict.fromkeys(one.signal for one in series)
    variants = dict.fromkeys(one.variant for one in series)
    colors = {name: f"C{k}" for k, name in enumerate(signals)}
    markers = {name: MARKERS[k % len(MARKERS)] for k, name in enumerate(variants)}
    ax = ax or axes.new_axes(height=4.2 + 0.11 * (len(signals) + len(variants)))
    look: dict[str, Any] = {"markersize": 5, "markerfacecolor": "none"}
    for one in series:
        sizes, errors, color = list(one.errors), one.errors.values(), colors[one.signal]
        values = [math.nan if p.value is None else p.value for p in errors]
        style = markers[one.variant] + ("-" if one.proved else "--")
        ax.plot(
            sizes,
            values,
            style,
            color=color,
            linewidth=1,
            label=f"{one.signal}, {one.variant}",
            **look,
        )
        ax.vlines(sizes, [p.low for p in errors], [p.high for p in errors], color)
    keys: dict[str, dict[str, Any]] = {name: {"color": color} for name, color in colors.items()}
    keys |= {name: {"marker": marker, "linestyle": "", **look} for name, marker in markers.items()}
    if not all(one.proved for one in series):
        keys["some graphs are only candidates"] = {"linestyle": "--", "linewidth": 1}
    kinds = {p.kind for one in series for p in one.errors.values()}
    for kind, name in (("estimated", axes.BAR), ("bounded", "proved interval")):
        if kind in kinds:
            keys[name] = {"marker": "|", "linestyle": "", "markersize": 9, "markeredgewidth": 1.5}
    ax.set(xlabel="agents, n", ylabel=quantity)
    ax.grid(alpha=0.25)
    axes.counting_axis(ax)
    axes.set_title(ax, ["the worst graphs on n agents"])
    axes.set_legend(
        ax, [(Line2D([], [], **{"color": "0.3", **key}), name) for name, key in keys.items()]
    )
    return ax
