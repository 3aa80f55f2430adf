"""Errors on a log scale, with bounds and error bars as bands."""

from __future__ import annotations

from collections.abc import Sequence as Rows
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatterSciNotation, MaxNLocator

from dynamics.probability import EXACT, Probabilities, Probability

if TYPE_CHECKING:
    from dynamics.sequences import Sequence
    from dynamics.solution import Solution

_MOST_CURVES = 6
_BAND_DECADES = 3  # how far below everything else a band may reach before the axis cuts it
_TINY = 1e-300


def plot_solution(solution: Solution, ax: Axes | None, label: str | None) -> Axes:
    """See `Solution.plot`."""
    ax = _axes(ax, "round", solution, label)
    rounds = range(1, solution.rounds_computed + 1)
    curves: dict[str, list[Probability]]
    if label is None and len(solution.agents) <= _MOST_CURVES:
        curves = {f"agent {u}": [solution.error(u, t) for t in rounds] for u in solution.agents}
    else:
        curves = {label or "mean": [solution.mean_error(t) for t in rounds]}
        if label is None:
            curves["worst agent"] = [solution.errors(t).largest() for t in rounds]
    for name, errors in curves.items():
        _curve(ax, rounds, errors, name)
    if solution.rounds is None and label is None:
        limit = [solution.mean_error()] * 2
        name = "limit" if solution.shares_limit or len(solution.agents) == 1 else "mean limit"
        _curve(ax, [1, max(rounds[-1], 2)], limit, name, color="0.3", ls="--", marker="")
    return _finish(ax)


def plot_sequence(sequence: Sequence, ax: Axes | None, label: str | None) -> Axes:
    """See `Sequence.plot`."""
    ax = _axes(ax, "n", sequence.solutions[0], label)
    when = f"round {sequence.rounds}" if sequence.rounds else "limit"
    _curve(ax, sequence.sizes, sequence.errors(), label or f"{when} error of the root")
    if label is None:
        known = {n: p for n, p in zip(sequence.sizes, sequence.all_wrong(), strict=True) if p}
        if known:
            _curve(ax, list(known), list(known.values()), "all wrong", marker="s")
        if limit := sequence.local_limit:
            last, ends = limit.rounds_computed, [min(sequence.sizes), max(sequence.sizes)]
            name = f"local limit, round {last}"
            _curve(ax, ends, [limit.mean_error(last)] * 2, name, color="0.3", ls="--", marker="")
    return _finish(ax)


def _axes(ax: Axes | None, xlabel: str, solution: Solution, label: str | None) -> Axes:
    ax = ax or pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel="probability of error", yscale="log")
    if not ax.get_title():
        # Labelled curves may differ in their rule, so the title leaves it to the labels.
        title = f"{solution.signal}, ties {solution.ties}" if label else solution.caption()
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
