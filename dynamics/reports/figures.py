"""The report's pictures, as SVG in data addresses, where no label can act as markup."""

import base64
import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

import topo
from dynamics.results.probability import EXACT
from dynamics.solver.solution import Solution

MAX_SHOWN_VERTICES = 150
MAX_SHOWN_EDGES = 1_500
RULE_NAMES = {"bayes": "Bayesian", "majority": "majority", "degroot": "DeGroot"}

_LABEL_LENGTH = 16
# Curves often coincide, and each must still show through the others.
_STYLES: dict[str, dict[str, Any]] = {
    "bayes": {"linewidth": 2.2, "zorder": 3},
    "majority": {},
    "degroot": {"linestyle": "--"},
}


def curves(by_round: dict[str, Solution]) -> str:
    """The mean error by round under each rule."""
    figure = Figure((5.4, 3.7), layout="constrained")
    ax = figure.subplots()
    for rule, solution in by_round.items():
        drawn = len(ax.lines)
        solution.plot(ax, label=RULE_NAMES[rule])
        for line in ax.lines[drawn:]:
            line.set(**_STYLES[rule])
    ax.legend(frameon=False)
    low, high = ax.get_ylim()
    if high < 100 * low:
        ax.yaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5)) if high > 8 * low else MaxNLocator(6, steps=[1, 2, 5, 10])
        )
        ax.yaxis.set_major_formatter("{x:.3g}")
        ax.yaxis.set_minor_formatter("")
    ax.set(title="", ylabel="mean probability of error")
    ax.spines[["top", "right"]].set_visible(False)
    return _address(figure)


def ball(graph: topo.Graph) -> str | None:
    if not _fits(graph):
        return None
    figure = Figure((1.7, 1.5))
    topo.draw(graph, figure.add_axes((0, 0, 1, 1)), labels=False, size=None if graph.n > 12 else 70)
    return _address(figure)


def network(graph: topo.Graph, solution: Solution) -> tuple[str, int] | None:
    """Shade a small network by its errors in an early exact round. Return that round too."""
    if not _fits(graph):
        return None
    t = max(t for t in (1, 2, 3)[: solution.rounds] if (solution.errors(t).kind == EXACT).all())
    figure = Figure((5.4, 4), layout="constrained")
    ax, errors = figure.subplots(), np.exp(solution.errors(t).log)
    labels = {label: _short(label) for label in graph.labels} if graph.n <= 40 else False
    alike = np.allclose(errors, errors[0], atol=0)
    limits = (0, 2 * errors[0] or 1) if alike else None
    topo.draw(graph, ax, values=errors, labels=labels, cmap="coolwarm", limits=limits)
    figure.colorbar(ax.collections[-1], shrink=0.6, label=f"probability of error in round {t}")
    return _address(figure), t


def _fits(graph: topo.Graph) -> bool:
    return graph.n <= MAX_SHOWN_VERTICES and graph.m <= MAX_SHOWN_EDGES


def _short(label: object) -> str:
    text = "".join(character if character.isprintable() else " " for character in str(label))
    return text if len(text) <= _LABEL_LENGTH else text[: _LABEL_LENGTH - 1] + "…"


def _address(figure: Figure) -> str:
    svg = io.BytesIO()
    # The same study gives the same page. The browser sets the text, since it has every script.
    style = {"svg.hashsalt": "report", "svg.fonttype": "none"}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
