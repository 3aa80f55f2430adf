"""Errors on a log scale. Every line and band is in the legend, named for what it is."""

from __future__ import annotations

from collections.abc import Sequence as Rows
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from dynamics.model import Model
from dynamics.results import axes
from dynamics.results.probability import BOUNDED, ESTIMATED, EXACT, Probabilities, Probability
from dynamics.results.words import model_phrases
from topo.runtime.arrays import Flags, Floats

_DEPTH = 1e-3  # a lower end is kept in view down to this share of the curve's least upper end
_TINY = 1e-280  # matplotlib takes an axis much below this for one of no length
MARKERS = "osDx+*P<>Xphd8"  # so that curves can be told apart in black and white
_DASHES = ("-", "-.")  # for when the colours start again
_MOST_MARKERS = 30


class Curve(NamedTuple):
    """Probabilities against x, with their name in the legend and any options of `Axes.plot`."""

    name: str
    x: Rows[int]
    errors: list[Probability]
    style: dict[str, Any] | None = None

    @staticmethod
    def level(name: str, ends: Rows[int], error: Probability) -> Curve:
        """Make a dashed horizontal line."""
        return Curve(name, ends, [error] * 2, {"color": "0.3", "linestyle": "--", "marker": ""})

    @property
    def is_level(self) -> bool:
        """Whether it was made by `level`."""
        return (self.style or {}).get("marker") == ""


def plot_errors(
    curves: list[Curve],
    ax: Axes | None,
    xlabel: str,
    model: Model,
    *,
    compared: bool,
    state: int | None = None,
) -> Axes:
    """Draw the curves. Those `compared` on one axes may differ in their rule.

    The limits are left to matplotlib, so that they take in the data of axes that share them.
    """
    sizes = np.unique([x for curve in curves if not curve.is_level for x in curve.x])
    geometric = len(sizes) > 2 and sizes[0] > 0 and 5 * np.median(sizes) < sizes[-1]
    log = ax is None and bool(geometric)
    ax = ax or axes.new_axes()
    ax.set(xlabel=ax.get_xlabel() or xlabel, ylabel=ax.get_ylabel() or "probability of error")
    axes.counting_axis(ax, log=log)
    axes.log_probability_axis(ax)
    axes.set_title(ax, model_phrases(model, state)[compared:])
    for curve in curves:
        _draw(ax, curve)
    ax.autoscale_view()
    axes.set_legend(ax)
    return ax


def _draw(ax: Axes, curve: Curve) -> None:
    """A line through the values. A bounded point has no value, so the line leaves it out."""
    order = np.argsort(curve.x, kind="stable")
    x, errors = np.asarray(curve.x, float)[order], Probabilities.of(curve.errors)[order]
    zero = errors.log_high == -np.inf  # a log scale has no place for it
    value, low, high = (
        np.where(zero, np.nan, np.maximum(np.exp(log), _TINY))
        for log in (errors.log, errors.log_low, errors.log_high)
    )
    value[errors.log == -np.inf] = np.nan
    # matplotlib would read $ as mathematics, and leave out a name that starts with _.
    name = curve.name.replace("$", r"\$")
    name = f" {name}" if name.startswith("_") else name
    earlier = sum(line.get_marker() in set(MARKERS) for line in ax.lines)
    style: dict[str, Any] = {
        "marker": MARKERS[earlier % len(MARKERS)],
        "linestyle": _DASHES[earlier // len(rcParams["axes.prop_cycle"]) % len(_DASHES)],
        "markersize": 5,
        "markerfacecolor": "none",  # curves often coincide, and each must show through
        "markevery": (every := len(x) // _MOST_MARKERS | 1),  # odd, as errors may alternate
        **(curve.style or {}),
        **({"linestyle": "", "marker": ""} if zero.all() else {}),
    }
    (line,) = ax.plot(x, value, label=name + _caveat(errors), **style)
    line.sticky_edges.y.extend([_TINY, 1])
    color, bounded = line.get_color(), errors.kind == BOUNDED
    if np.isnan(value).all() and not zero.all():
        line.remove()
    if not (errors.kind != EXACT).any():
        return
    floor = _DEPTH * np.nanmin(high)
    look: dict[str, Any]
    if (estimated := errors.kind == ESTIMATED).any():
        look = {"facecolor": to_rgba(color, 0.35), "linewidth": 0}
        _band(ax, x, low, high, estimated, floor, label=f"{name}: {axes.BAR}", **look)
    if bounded.any() and (low[bounded] > floor).any() and not curve.is_level:
        look = {"facecolor": to_rgba(color, 0.1), "edgecolor": color, "linestyle": ":"}
        _band(ax, x, low, high, bounded, floor, label=f"{name}: proved interval", **look)
    elif bounded.any():
        look = {"color": color, "linestyle": ":", "markerfacecolor": "white", "markevery": every}
        for end, y, marker in (("upper", high, "v"), ("lower", low, "^")):
            if (y[bounded] > floor).any():
                label = f"{name}: {end} bound"
                (bound,) = ax.plot(x, np.where(bounded, y, np.nan), marker, label=label, **look)
                bound.sticky_edges.y.extend([_TINY, 1])


def _caveat(errors: Probabilities) -> str:
    zero = errors.log == -np.inf
    if zero.all():
        return ": 0"
    tiny = (errors.log[~zero] < np.log(_TINY)).any()
    return " (not drawn where 0)" * bool(zero.any()) + (
        f" (drawn at {_TINY:g} where below it)" if tiny else ""
    )


def _band(
    ax: Axes, x: Floats, low: Floats, high: Floats, where: Flags, floor: float, **look: Any
) -> None:
    """Shade each stretch of `where`, from the point before it, so that it joins the line.

    The band keeps its true lower ends, and runs off the axes where they are below `floor`.
    """
    changes = np.flatnonzero(np.diff(where, prepend=False, append=False))
    shapes = []
    for start, stop in changes.reshape(-1, 2).tolist():
        part = np.arange(max(start - 1, 0), stop)
        part = part[~np.isnan(high[part])]
        across = x[part]
        if len(part) == 1:  # a single point would have no width
            part, across = part.repeat(2), across * [0.98, 1.02]
        shapes.append(np.r_[np.c_[across, high[part]], np.c_[across, low[part]][::-1]])
    band = PolyCollection(shapes, **look)
    band.sticky_edges.y.extend([_TINY, 1])
    ax.add_collection(band, autolim=False)
    ax.update_datalim(np.maximum(np.concatenate(shapes), (-np.inf, floor)))
