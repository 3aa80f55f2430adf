"""Pictures of small graphs and balls."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import NDArray

from topo.colors import color_codes, color_values
from topo.convert import as_graph
from topo.errors import TooLarge
from topo.graph import Graph, RootedGraph

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DRAWN = 1_000
MAX_DRAWN_EDGES = 20_000

_MAX_LABELLED = 20
_FONT_SIZE = 8
# Where a label may stand beside its vertex, the best first.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1)])
_FILL, _INK, _EDGE, _ROOT = "#cfe0f1", "#22303c", "#7d8893", "#d1382f"

Points = NDArray[np.float64]


def draw(
    graph: Any,
    ax: Axes | None = None,
    *,
    colors: Any = None,
    values: Any = None,
    positions: Any = None,
    labels: Any = None,
    title: str | None = None,
    cmap: str = "viridis",
    limits: tuple[float, float] | None = None,
    size: float | None = None,
) -> Axes:
    """Draw a small graph. A root is ringed, and a one-way edge points at the vertex observed.

    Args:
        graph: Any finite graph of up to `MAX_DRAWN` vertices and `MAX_DRAWN_EDGES` edges.
        ax: The matplotlib axes; new ones by default.
        colors: Categories, as in `canonical_form`. A ball shows those that it was taken with.
        values: Numbers to shade the vertices by instead, given in the same ways. NaN is grey.
            `ax.collections[-1]` then serves for a colour bar.
        positions: Each vertex's (x, y), by label or in vertex order. The default is `layout`.
        labels: Whether to write the labels, or the text to write, by label. By default they are
            written if there is room.
        title: Plain text to write above.
        cmap: The colour map for `values`.
        limits: The values at the two ends of the colour map.
        size: A vertex's area in square points. The default suits the axes and the layout.

    >>> import topo
    >>> draw(topo.ball(topo.infinite.honeycomb(), (0, 0), 3), title="Radius 3").get_title()
    'Radius 3'
    """
    from matplotlib import pyplot

    if size is not None and not size > 0:
        raise ValueError(f"size must be positive, not {size!r}")
    graph = _drawable(graph)
    points = layout(graph) if positions is None else _numbers(graph, positions, "positions", 2)
    shading = _shading(graph, colors, values, cmap, limits)
    if ax is None:
        ax = pyplot.subplots(figsize=(5, 5))[1]
    scale = _frame(ax, points)
    width = math.sqrt(size) if size else min(18, max(2, 0.5 * scale * _spacing(points)))
    _draw_edges(ax, graph, points, width, scale)
    if isinstance(graph, RootedGraph):
        ring = (1.2 * width + 3) ** 2
        x, y = points[graph.root_index]
        ax.scatter(x, y, ring, "white", edgecolors=_ROOT, lw=1.5, zorder=2)
    ax.scatter(points[:, 0], points[:, 1], width**2, edgecolors=_INK, lw=0.6, zorder=3, **shading)
    if labels is None:
        labels = graph.n <= _MAX_LABELLED or width >= 15
    _draw_labels(ax, _texts(graph, labels), points, width, scale)
    if title is not None:
        ax.set_title(title, parse_math=False)
    return ax


def layout(graph: Any) -> Points:
    """Place the vertices so that distances in the plane follow those in the graph.

    Returns an n × 2 array, in which an edge is about 1 long. A graph always gets the same places.

    >>> import topo
    >>> layout(topo.families.cycle(5)).shape
    (5, 2)
    """
    from scipy.sparse.csgraph import shortest_path

    graph = _drawable(graph)
    if graph.n < 2:
        return np.zeros((graph.n, 2))
    distances = shortest_path(graph.to_scipy(), directed=False, unweighted=True)
    apart = np.isinf(distances)
    distances[apart] = max(0.75 * distances[~apart].max() + 1, math.sqrt(graph.n) / 2)
    root = graph.root_index if isinstance(graph, RootedGraph) else int(distances.max(0).argmin())
    starts = _scaled_start(distances), _radial_start(graph, distances[root], root)
    points = min((_relax(start, distances) for start in starts), key=lambda found: found[0])[1]
    points -= points.mean(axis=0)
    spreads, axes = np.linalg.eigh(points.T @ points)
    if spreads[1] > 1.1 * spreads[0]:  # lay a long graph on its side
        points = points @ axes[:, ::-1]
    return np.where(points[0] > 0, -points, points)


def _drawable(graph: Any) -> Graph:
    result = as_graph(graph)
    if result.n > MAX_DRAWN or result.m > MAX_DRAWN_EDGES:
        raise TooLarge(
            f"a drawing may have {MAX_DRAWN:,} vertices and {MAX_DRAWN_EDGES:,} edges, and this "
            f"graph has {result.n:,} and {result.m:,}; draw a smaller ball"
        )
    return result


def _scaled_start(distances: Points) -> Points:
    """Classical multidimensional scaling, which suits grids and rings."""
    squares = distances**2
    squares -= squares.mean(axis=0)
    spreads, axes = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    return np.asarray(axes[:, -2:] * np.sqrt(np.abs(spreads[-2:]) / 2))


def _radial_start(graph: Graph, depths: Points, root: int) -> Points:
    """Rings round the root, in depth-first order, which keeps a tree's branches apart."""
    from scipy.sparse.csgraph import breadth_first_tree, depth_first_order

    tree = breadth_first_tree(graph.to_scipy(), root, directed=False)
    order = depth_first_order(tree, root, return_predecessors=False)
    turns = np.arange(graph.n) / graph.n
    turns[order] = np.arange(len(order)) / len(order)
    return np.column_stack([depths * np.cos(math.tau * turns), depths * np.sin(math.tau * turns)])


def _relax(start: Points, distances: Points) -> tuple[float, Points]:
    """Lower the stress by majorisation. Return it and the places."""
    from scipy.spatial.distance import cdist

    n = len(start)
    points = start + np.random.default_rng(0).normal(0, 0.05, (n, 2))  # twins start at one place
    weights = (1 - np.eye(n)) / np.maximum(distances, 1) ** 2
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / n)
    pulls = weights * distances
    for _ in range(300 if n < 200 else 50):
        forces = pulls / np.maximum(cdist(points, points), 1e-9)
        points, before = inverse @ (forces.sum(axis=1)[:, None] * points - forces @ points), points
        if np.abs(points - before).max() < 1e-4:
            break
    return float((weights * (cdist(points, points) - distances) ** 2).sum()), points


def _numbers(graph: Graph, given: Any, name: str, *shape: int) -> Points:
    entries = color_values(graph, given)
    try:
        return np.array(entries, float).reshape(graph.n, *shape)
    except (TypeError, ValueError):
        each = "two numbers" if shape else "a number"
        raise ValueError(f"{name} must hold {each} for each vertex") from None


def _shading(
    graph: Graph, colors: Any, values: Any, cmap: str, limits: tuple[float, float] | None
) -> dict[str, Any]:
    """Return the arguments of `scatter` that fill the vertices."""
    from matplotlib import colormaps

    if values is not None:
        low, high = limits or (None, None)
        shades = colormaps.get_cmap(cmap).with_extremes(bad="lightgrey")
        numbers = _numbers(graph, values, "values")
        return {"c": numbers, "cmap": shades, "vmin": low, "vmax": high, "plotnonfinite": True}
    codes, palette = color_codes(graph, colors)
    if codes is None:
        return {"color": _FILL}
    if len(palette) <= 10:
        return {"color": colormaps["tab10"](codes)}
    return {"color": colormaps["turbo"](codes / (len(palette) - 1))}


def _frame(ax: Axes, points: Points) -> float:
    """Fit the axes round the places, and return how many points a unit of length takes."""
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    margin = 0.1 * (high - low).max() + 0.25 * _spacing(points)
    ax.set_xlim(low[0] - margin, high[0] + margin)
    ax.set_ylim(low[1] - margin, high[1] + margin)
    ax.set_axis_off()
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure).size
    ax.set_aspect("equal")
    return float((np.array(room) * 72 / ax.figure.dpi / (high - low + 2 * margin)).min())


def _spacing(points: Points) -> float:
    """Return the usual distance from a vertex to the nearest other one."""
    from scipy.spatial import KDTree

    nearest = KDTree(points).query(points, 2)[0][:, 1] if len(points) > 1 else [1]
    return float(np.median(nearest)) or 1.0


def _draw_edges(ax: Axes, graph: Graph, points: Points, width: float, scale: float) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    tails, heads = graph.tails, graph.indices
    one_way = ~np.isin(heads * graph.n + tails, tails * graph.n + heads)
    lines = np.stack([points[tails], points[heads]], axis=1)[one_way | (tails < heads)]
    thickness = min(1.1, 0.25 + width / 14)
    ax.add_collection(LineCollection(list(lines), colors=_EDGE, linewidths=thickness, zorder=1))
    # Arrowheads are one collection of triangles, as thousands of patches would draw slowly.
    along = points[heads[one_way]] - points[tails[one_way]]
    along /= np.maximum(np.hypot(*along.T), 1e-12)[:, None] * scale
    at_root = heads[one_way, None] == getattr(graph, "root_index", -1)
    tips = points[heads[one_way]] - along * np.where(at_root, 0.6 * width + 2, width / 2)
    back, side = along * (2 + width / 3), along[:, ::-1] * (1, -1) * (0.8 + width / 9)
    arrows = np.stack([tips, tips - back + side, tips - back - side], axis=1)
    ax.add_collection(PolyCollection(list(arrows), facecolors=_INK, linewidths=0, zorder=2))


def _texts(graph: Graph, labels: Any) -> list[str]:
    if isinstance(labels, bool | np.bool_):
        labels = graph.labels if labels else [""] * graph.n
    elif isinstance(labels, Mapping):
        labels = [labels.get(label, "") for label in graph]
    return list(map(str, color_values(graph, labels) or ()))


def _draw_labels(ax: Axes, texts: list[str], points: Points, width: float, scale: float) -> None:
    """Write plain text, with no outline, so that an SVG leaves the choice of font to its reader."""
    sizes = np.array([_text_size(text) for text in texts]).reshape(-1, 2)
    inside = width >= 12 and all(len(text) <= 2 for text in texts)
    offsets = np.zeros_like(points) if inside else _label_offsets(points * scale, sizes, width)
    backing = {"boxstyle": "round,pad=0.08", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    vertices = ax.collections[-1]
    vertices.update_scalarmappable()
    brightness = np.reshape(vertices.get_facecolor(), (-1, 4)) @ (0.3, 0.59, 0.11, 0)
    on_dark = np.resize(brightness < 0.5, len(points)) & inside
    for text, point, offset, dark in zip(texts, points, offsets, on_dark, strict=True):
        if text:
            ax.annotate(
                text,
                point,
                offset,
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize=_FONT_SIZE,
                color="white" if dark else _INK,
                parse_math=False,
                bbox=None if inside else backing,
                zorder=4,
            )


def _text_size(text: str) -> tuple[float, float]:
    """Guess the width and height in points. Chinese, Japanese and Korean letters are square."""
    lines = text.splitlines()
    ems = [sum(1 if east_asian_width(c) in "WF" else 0.58 for c in line) for line in lines]
    return _FONT_SIZE * max(ems, default=0), 1.2 * _FONT_SIZE * len(lines)


def _label_offsets(places: Points, sizes: Points, width: float) -> Points:
    """Put each label on the side of its vertex where it covers least. All is in points."""
    n = len(places)
    # The boxes of the vertices, and then of the labels, which have no size until they are placed.
    centres = np.r_[places, places]
    halves = np.r_[np.full((n, 2), width / 2), np.zeros((n, 2))]
    reach = np.ptp(places, axis=0) / 2 + 2 * width + _FONT_SIZE if n else 0
    for k in [*np.flatnonzero(sizes[:, 0])] * 3:  # later passes mend the first one's early choices
        half, halves[n + k] = sizes[k] / 2, 0
        options = places[k] + _SIDES * (half + 0.6 * width + 1)
        low = np.maximum(options[:, None] - half, centres - halves)
        high = np.minimum(options[:, None] + half, centres + halves)
        covered = np.maximum(high - low, 0).prod(axis=2).sum(axis=1)
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        outside = np.maximum(abs(options - middle) + half - reach, 0).sum(axis=1)
        centres[n + k], halves[n + k] = options[(covered + outside).argmin()], half
    return np.asarray(centres[n:] - places)
