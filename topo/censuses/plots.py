"""Pictures of censuses and of trees of classes."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from topo.colors import Palette, color_codes
from topo.drawing import MAX_DRAWN, MAX_DRAWN_EDGES, draw
from topo.graph import Graph, RootedGraph
from topo.runtime.arrays import Int32s

BLUE, ORANGE = "#3b6ea5", "#d9822b"
_BARS = 0.5  # of the height; the balls are drawn above
_MAX_NAMED = 60


class _Census(Protocol):
    """What a picture reads of a `Census`."""

    graph: Graph
    radius: int
    roots: Int32s

    @property
    def kind(self) -> str: ...
    @property
    def sizes(self) -> list[int]: ...
    def commonest(self, top: int) -> list[dict[str, Any]]: ...
    def representative(self, k: int) -> RootedGraph: ...


def plot_census(census: _Census, ax: Axes | None, top: int) -> Axes:
    """Draw a bar for each of the largest classes, with its ball above."""
    rows = census.commonest(top)
    if not rows:
        raise ValueError("a graph without vertices has no balls to draw")
    ax = plain_axes(ax, max(4.5, 1.45 * len(rows)), 3.8)
    shares = np.array([row["share"] for row in rows])
    low, high = (np.array([row.get(end, row["share"]) for row in rows]) for end in ("low", "high"))
    errors = None if census.kind == "exact" else [shares - low, high - shares]
    ax.bar(range(len(rows)), shares, 0.6, color=BLUE, yerr=errors, capsize=4)
    codes, palette = color_codes(census.graph, None)
    shading = _shading(ax, palette)
    for k, row in enumerate(rows):
        ax.annotate(
            f"{row['size']:,}", (k, high[k]), (0, 2), textcoords="offset points", ha="center"
        )
        inset = ax.inset_axes((k / len(rows), _BARS + 0.08, 1 / len(rows), 0.9 - _BARS))
        if row["ball_vertices"] <= MAX_DRAWN and row["ball_edges"] <= MAX_DRAWN_EDGES:
            ball = census.representative(k)
            values = None if codes is None else codes[list(map(census.graph.index, ball))]
            draw(ball, inset, labels=False, values=values, **shading)
        else:
            size = f"{row['ball_vertices']:,} vertices\n{row['ball_edges']:,} edges"
            inset.text(0.5, 0.5, size, ha="center", va="center", fontsize="small")
            inset.set_axis_off()
    ax.set(xlim=(-0.5, len(rows) - 0.5), ylim=(0, high.max() / _BARS), xlabel="class")
    ax.set_xticks(range(len(rows)))
    ax.set_yticks([y for y in MaxNLocator(4).tick_values(0, high.max()) if y <= 1.05 * high.max()])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines.left.set_bounds(0, high.max())
    ax.set_ylabel("share of vertices", y=_BARS / 2)
    title = f"Commonest balls of radius {census.radius} ({len(census.sizes):,} classes)"
    if errors is not None:
        level = 100 * getattr(census, "confidence", np.nan)
        title += f"\nestimated from {len(census.roots):,} roots, with {level:g}% intervals"
    ax.set_title(title)
    return ax


def _shading(ax: Axes, palette: Palette) -> dict[str, Any]:
    """Give each colour one shade in all the balls, with a legend if there are few."""
    shades = colormaps["tab10"]
    if len(palette) > shades.N:
        return {"cmap": "turbo", "limits": (0, len(palette) - 1)}
    if palette:
        keys = [
            Patch(color=shades(k), label=f" {json.loads(text)}") for k, text in enumerate(palette)
        ]
        legend = ax.legend(handles=keys, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        pyplot.setp(legend.get_texts(), parse_math=False)
    return {"cmap": shades.name, "limits": (-0.5, shades.N - 0.5)}


def plot_tree(labels: list[Hashable], splits: NDArray[np.float64], ax: Axes | None) -> Axes:
    """Draw a tree, given its leaves in order and the radius at which each parts from the next."""
    named = len(labels) <= _MAX_NAMED
    ax = plain_axes(ax, 6, 1.2 + 0.2 * len(labels) if named else 6)
    last = int(splits.max(initial=0, where=np.isfinite(splits)))
    lines: list[Any] = []
    # Each subtree still open at the left is its first row and the radius at which it forked.
    forks, open_branches = np.minimum(splits - 0.5, last + 0.5).tolist(), [(0, -1.0)]
    for row, fork in enumerate(forks, 1):
        while open_branches[-1][1] > fork:
            open_branches.pop()
        lines.append([(fork, open_branches[-1][0]), (fork, row), (last + 0.5, row)])
        open_branches.append((row, fork))
    ax.add_collection(LineCollection([[(-0.5, 0), (last + 0.5, 0)], *lines], colors=BLUE))
    ax.set(xlim=(-0.6, last + 0.6), ylim=(len(labels), -1), xlabel="radius")
    ax.set_title("Classes of balls by radius")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    shown = labels if named else []
    ax.set_yticks(range(len(shown)), map(str, shown), parse_math=False)
    ax.yaxis.tick_right()
    ax.spines.left.set_visible(False)
    return ax


def plain_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Take the frame off these axes, or off new ones of this size."""
    ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    return ax
