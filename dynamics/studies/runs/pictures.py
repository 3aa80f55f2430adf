"""A run on its graph, round by round."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

import topo
from dynamics.results import axes
from dynamics.results.names import names_on_graph
from topo.runtime.arrays import Floats

_MOST_PANELS = 8
_MOST_SHORTENED = 20  # agents
_SHADES = "RdBu"
_OUTLINES = np.array(["#a50f15", "#08306b"])  # of the actions 0 and 1
_MARGIN = 0.9  # inches, for the colour bar


class Played(NamedTuple):
    """What a picture needs of a `Run`."""

    graph: topo.Graph
    actions: NDArray[np.int8]
    beliefs: Floats
    settled: bool


def plot_run(run: Played, title: list[str], ax: Axes | None, positions: Any) -> Axes:
    """See `Run.plot`."""
    drawable = run.graph.n <= topo.drawing.MAX_DRAWN and run.graph.m <= topo.drawing.MAX_DRAWN_EDGES
    ax = _panels(run, ax, positions) if drawable else _curves(run, ax)
    axes.set_title(ax, title)
    return ax


def _panels(run: Played, ax: Axes | None, positions: Any) -> Axes:
    """The first rounds, the rounds in which actions change, and the last round."""
    still = np.append(False, (run.actions[1:] == run.actions[:-1]).all(axis=1))
    still[-1] = False
    earlier = np.argsort(still[:-1], kind="stable")[: _MOST_PANELS - 1]
    shown = [*sorted(earlier.tolist()), len(run.actions) - 1]
    positions = topo.drawing.layout(run.graph) if positions is None else positions
    labels = _labels(run.graph)
    spans = np.ptp(positions, axis=0) if isinstance(positions, np.ndarray) else (1, 1)
    flat = spans[1] < spans[0] / 5
    rows = len(shown) if flat else math.ceil(len(shown) / 4)
    columns = math.ceil(len(shown) / rows)
    across, down = (6.4, 0.9 * rows + 1.4) if flat else (2.7 * columns + 1.2, 2.7 * rows + 1)
    edges = {"left": 0.02, "right": 0.98, "top": 1 - 0.7 / down, "bottom": 0.45 / down}
    ax = ax or pyplot.subplots(figsize=(across, down), gridspec_kw=edges)[1]
    ax.set_axis_off()
    believes = not np.isnan(run.beliefs).any()  # agents who follow a majority hold no beliefs
    shades = run.beliefs if believes else 0.2 + 0.6 * run.actions
    margin = min(_MARGIN * ax.figure.dpi / ax.bbox.width, 0.4) * believes
    width, height = (1 - margin) / columns, 1 / rows
    for k, row in enumerate(shown):
        left, top = k % columns * width, 1 - k // columns * height
        panel = ax.inset_axes((left, top - height, width, 0.9 * height))
        options: dict[str, Any] = {"cmap": _SHADES, "limits": (0, 1), "labels": k == 0 and labels}
        topo.draw(run.graph, panel, values=shades[row], positions=positions, **options)
        vertices = panel.collections[-1]
        vertices.set(
            edgecolor=_OUTLINES[run.actions[row]], linewidth=1.8 if run.graph.n < 60 else 0.7
        )
        onwards = " on" if run.settled and row == shown[-1] else ""
        ax.text(
            left + 0.01,
            top - 0.02 * height,
            f"round {row + 1}{onwards}",
            va="top",
            transform=ax.transAxes,
        )
    if believes:
        bar = ax.inset_axes((1 - 0.85 * margin, 0.15, 0.15 * margin, 0.7))
        ax.figure.colorbar(vertices, cax=bar, ticks=[0, 0.5, 1], label="belief that S = 1")
    fills = ["white"] * 2 if believes else vertices.to_rgba(np.array([0.2, 0.8]))
    rings = [
        Line2D([], [], ls="", marker="o", mfc=fill, mec=outline, mew=1.8)
        for fill, outline in zip(fills, _OUTLINES, strict=True)
    ]
    ax.legend(
        rings,
        ["plays 0", "plays 1"],
        loc="upper center",
        bbox_to_anchor=(0.45, 0),
        ncols=2,
        frameon=False,
    )
    return ax


def _labels(graph: topo.Graph) -> list[str] | bool | None:
    """Return the `labels` for `topo.draw`. Names that are too long are shortened, or left out."""
    names = names_on_graph(graph.labels, crowded=True)
    if names == list(map(str, graph.labels)):
        return None
    return names if names and graph.n <= _MOST_SHORTENED else False


def _curves(run: Played, ax: Axes | None) -> Axes:
    ax = ax or axes.new_axes()
    rounds, beliefs = np.arange(1, len(run.actions) + 1), run.beliefs
    ax.plot(rounds, run.actions.mean(axis=1), marker="s", label="share of agents that play 1")
    if believes := not np.isnan(beliefs).any():
        low, middle, high = np.quantile(beliefs, [0.1, 0.5, 0.9], axis=1)
        (line,) = ax.plot(rounds, middle, marker="o", label="median belief that S = 1")
        look: dict[str, Any] = {"color": line.get_color(), "alpha": 0.18, "linewidth": 0}
        ax.fill_between(rounds, low, high, label="middle 80% of beliefs", **look)
    ax.set(xlabel="round", ylabel="share of agents" + ", or belief" * believes)
    ax.update_datalim([(1, 0), (1, 1)])
    ax.autoscale_view()
    axes.counting_axis(ax)
    axes.set_legend(ax)
    return ax
