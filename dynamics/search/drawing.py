"""Small graphs in a grid, each above its caption."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

import topo

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PLOTTED = 24


def draw_side_by_side(captioned: list[tuple[topo.Graph, str]], ax: Axes | None) -> Axes:
    """Draw small graphs in a grid on one pair of axes."""
    from matplotlib import pyplot

    columns = len(captioned) if len(captioned) <= 4 else math.ceil(math.sqrt(1.5 * len(captioned)))
    size = max(2.2 * columns, 6), 2.4 * math.ceil(len(captioned) / columns) + 0.6
    ax = ax or pyplot.subplots(figsize=size, layout="constrained")[1]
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
        ax.update_datalim([(x - 0.6, y - 0.75), (x + 0.6, y + 0.55)])
    union = topo.Graph.from_edges(total, np.concatenate(tails), np.concatenate(heads))
    return topo.draw(union, ax, positions=np.concatenate(positions), labels=False, size=40)
