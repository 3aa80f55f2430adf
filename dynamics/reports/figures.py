"""The report's pictures, as SVG in data addresses, where no label can act as markup."""

import base64
import io
import warnings

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import topo
from dynamics.results.names import names_on_graph
from dynamics.results.probability import BOUNDED
from dynamics.solver.solution import Solution

MAX_SHOWN_VERTICES = 150
MAX_SHOWN_EDGES = 1_500
MAX_NAMED_VERTICES = 40
RULE_NAMES = {"bayes": "Bayesian", "majority": "Majority", "degroot": "DeGroot"}

_MOST_UNCROWDED = 20  # agents
_COLOUR_BAR = 0.65  # inches


def curves(by_round: dict[str, Solution]) -> str:
    """The mean error by round under each rule."""
    figure = Figure((5.4, 4.2), layout="constrained")
    ax = figure.subplots()
    for rule, solution in by_round.items():
        solution.plot(ax, label=RULE_NAMES[rule])
    ax.set(title="", ylabel="mean probability of error")
    ax.spines[["top", "right"]].set_visible(False)
    return _address(figure)


def ball(graph: topo.Graph) -> str | None:
    if not _fits(graph):
        return None
    figure = Figure((1.7, 1.5))
    topo.draw(graph, figure.add_axes((0, 0, 1, 1)), labels=False, size=None if graph.n > 12 else 70)
    return _address(figure)


def network(graph: topo.Graph, solution: Solution, t: int) -> tuple[str, bool] | None:
    """Shade a small network by its errors in round t.

    Return too whether the agents go by their ranks, because their names are too long and alike.
    """
    if not _fits(graph):
        return None
    found, positions = solution.errors(t), topo.drawing.layout(graph)
    bounded = (found.kind == BOUNDED).any()
    errors = np.exp(found.log_proved_high if bounded else found.log)
    kind = "upper bound on the " if bounded else "estimated " if found.kind.any() else ""
    across, down = np.ptp(positions, axis=0) + 0.25 * np.ptp(positions) + 0.5
    height = _COLOUR_BAR + min(4.2, 5 * down / across)
    figure, bar = Figure((5.4, height)), _COLOUR_BAR / height
    ax = figure.add_axes((0.04, bar, 0.92, 1 - bar))
    names = names_on_graph(graph.labels, crowded=graph.n > _MOST_UNCROWDED)
    labels = names or (np.argsort(solution.ranking(t)) + 1).tolist()
    named = graph.n <= MAX_NAMED_VERTICES
    alike = np.allclose(errors, errors[0], atol=0)
    limits = (0, 2 * errors[0] or 1) if alike else None
    topo.draw(
        graph,
        ax,
        values=errors,
        positions=positions,
        labels=named and labels,
        cmap="coolwarm",
        limits=limits,
    )
    figure.colorbar(
        ax.collections[-1],
        figure.add_axes((0.2, 0.75 * bar, 0.6, 0.18 * bar)),
        orientation="horizontal",
        ticks=MaxNLocator(4),
        format="{x:.4g}",
        label=f"{kind}error in round {t}",
    )
    return _address(figure), named and not names


def _fits(graph: topo.Graph) -> bool:
    return graph.n <= MAX_SHOWN_VERTICES and graph.m <= MAX_SHOWN_EDGES


def _address(figure: Figure) -> str:
    svg = io.BytesIO()
    # The same study gives the same page. The browser sets the text, since it has every script.
    style = {"svg.hashsalt": "report", "svg.fonttype": "none"}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
