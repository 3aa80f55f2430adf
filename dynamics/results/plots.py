"""Errors on a log scale, with bounds and error bars as bands."""

from __future__ import annotations

from collections.abc import Sequence as Rows
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatterSciNotation, MaxNLocator

from dynamics.model import Model
from dynamics.results.probability import EXACT, Probabilities, Probability

_BAND_DECADES = 3  # how far below everything else a band may reach before the axis cuts it
_TINY = 1e-300


class Curve(NamedTuple):
    """Probabilities against x, with their name in the legend and any options of `Axes.plot`."""

    name: str
    x: Rows[int]
    errors: list[Probability]
    style: dict[str, Any] | None = None

    @staticmethod
    def level(name: str, ends: Rows[int], error: Probability) -> Curve:
        """Make a dashed horizontal line."""
        return Curve(name, ends, [error] * 2, {"color": "0.3", "ls": "--", "marker": ""})


def plot_errors(
    curves: list[Curve], ax: Axes | None, xlabel: str, model: Model, *, compared: bool
) -> Axes:
    """Draw the curves. Those `compared` on one axes may differ in their rule."""
    ax = _axes(ax, xlabel, str(replace(model, rule="bayes") if compared else model))
    for curve in curves:
        _curve(ax, curve.x, curve.errors, curve.name, **curve.style or {})
    return _finish(ax)


def _axes(ax: Axes | None, xlabel: str, title: str) -> Axes:
    ax = ax or pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel="probability of error", yscale="log")
    if not ax.get_title():
        ax.set_title(title[:80], parse_math=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_minor_formatter(LogFormatterSciNotation(minor_thresholds=(1.5, 0.5)))
    ax.grid(alpha=0.25)
    return ax


def _curve(ax: Axes, x: Rows[int], ps: list[Probability], label: str, **style: Any) -> None:
    """A line through the values. A bounded point has no value, so it is only in the band."""
    errors = Probabilities.of(ps)
    value, low, high = (
        np.maximum(np.exp(log), _TINY) for log in (errors.log, errors.log_low, errors.log_high)
    )
    if (zero := errors.log_high == -np.inf).any():  # a log scale has no place for it
        value[zero] = low[zero] = high[zero] = np.nan
        label += ": 0" if zero.all() else " (not drawn where 0)"
    if (errors.log_high[~zero] < np.log(_TINY)).any():
        label += f" (drawn at {_TINY:g} where below it)"
    style = {"marker": "o", "markersize": 3.5, **style}
    (line,) = ax.plot(x, value, label=label.replace("$", r"\$"), **style)
    loose = errors.kind != EXACT
    if loose.any():
        color = line.get_color()
        near = np.convolve(loose, [1, 1, 1])[1:-1] > 0
        ax.fill_between(x, low, high, where=near.tolist(), color=color, alpha=0.18, linewidth=0)
        ax.plot(x, np.where(near, high, np.nan), color=color, linewidth=0.7)
        ax.vlines(np.array(x)[loose], low[loose], high[loose], color=color, alpha=0.3, lw=0.7)


def _finish(ax: Axes) -> Axes:
    drawn = np.concatenate([np.asarray(line.get_ydata(), float) for line in ax.lines])
    least, most = np.nanmin(drawn), np.nanmax(drawn)
    bottom = max(ax.dataLim.minposy, least / 10**_BAND_DECADES)
    margin = max((most / bottom) ** 0.05, 1.02)
    ax.set_ylim(max(bottom / margin, _TINY / 1e5), min(most * margin, 1))
    ax.legend(frameon=False)
    return ax
