"""The frame of a plot: its ticks, its title and its legend."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import pyplot, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch

from dynamics.results.words import sentence

BAR = "95% bar"

_MOST_ENTRIES_INSIDE, _WIDEST_INSIDE = 3, 0.7  # of the axes; a larger legend would cover data
_MOST_NAMED_BARS = 2
_LETTER = 0.56  # the mean width of a letter, as a share of the font's size
_LEGEND_KEY = 7  # the width of a legend's key and gaps, in letters
_NARROW = 40  # letters
# The ticks within each decade, while the top of the axis is less than so many times its foot.
_SUBS = {8: (1, 1.5, 2, 3, 5, 7), 40: (1, 2, 3, 5), 1000: (1, 2, 5)}
_titles: WeakKeyDictionary[Axes, tuple[str, list[str]]] = WeakKeyDictionary()


def new_axes(height: float = 4.4) -> Axes:
    """Make a figure that is as wide as a page's text."""
    ax: Axes = pyplot.subplots(figsize=(6.4, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def log_probability_axis(ax: Axes) -> None:
    """Put y on a log scale whose ticks can be read, however many decades come to be shown."""
    if ax.get_yscale() != "log":
        ax.set_yscale("log")
    ax.yaxis.set_major_locator(_Ticks())
    ax.yaxis.set_major_formatter(_TickLabels())
    ax.yaxis.set_minor_locator(ticker.NullLocator())
    ax.grid(alpha=0.25)


def counting_axis(ax: Axes, *, log: bool = False) -> None:
    """Give x whole numbers for ticks."""
    if log:
        ax.set_xscale("log")
    if ax.get_xscale() == "linear":
        steps = [1, 2, 5, 10]
        ax.xaxis.set_major_locator(
            ticker.MaxNLocator("auto", integer=True, steps=steps, min_n_ticks=1)
        )
    ax.xaxis.set_major_formatter("{x:,.0f}")


def set_title(ax: Axes, phrases: list[str]) -> None:
    """Title the axes with what is true of all that was drawn on them. A caller's title stays."""
    text, earlier = _titles.get(ax, ("", phrases))
    if ax.get_title() == text:
        shared = [phrase for phrase in earlier if phrase in phrases]
        size = "medium" if _letters_across(ax, "medium") > _NARROW else "small"
        width = _letters_across(ax, size)
        words = shared
        if len(shared) < min(2, len(phrases)):  # a tie rule alone would be no title
            words = [f"{ax.get_ylabel()} by {ax.get_xlabel()}", *shared]
        # A phrase is broken only if it does not fit on a line.
        glued = [x.replace(" ", "\0") if len(x) < width else x for x in words]
        text = textwrap.fill(sentence(glued), width).replace("\0", " ")
        ax.set_title(text, parse_math=False, fontsize=size)
        _titles[ax] = text, shared


def set_legend(ax: Axes, entries: list[tuple[Artist, str]] | None = None) -> None:
    """Name everything drawn, or show these keys with their names.

    A large legend goes below the axes, if the figure will make room. Long names are wrapped.
    """
    entries = entries or list(zip(*ax.get_legend_handles_labels(), strict=True))
    unbarred = [entry for entry in entries if not entry[1].endswith(f": {BAR}")]
    if len(entries) - len(unbarred) > _MOST_NAMED_BARS:  # each has the colour of a named line
        entries = [*unbarred, (Patch(color="0.3", alpha=0.35, linewidth=0), f"{BAR}s")]
    room = _letters_across(ax, "small")
    keys = [key for key, _ in entries]
    labels = [textwrap.fill(name, max(room - _LEGEND_KEY, _NARROW // 2)) for _, name in entries]
    widths = np.array([max(map(len, label.split("\n"))) for label in labels]) + _LEGEND_KEY
    narrow = widths.max() <= max(_WIDEST_INSIDE * room, _NARROW // 2)
    if (narrow and len(labels) <= _MOST_ENTRIES_INSIDE) or ax.figure.get_layout_engine() is None:
        ax.legend(keys, labels, fontsize="small", edgecolor="none")
        return
    fitting = (
        columns
        for columns in range(len(labels) // 2, 1, -1)
        if sum(map(max, np.array_split(widths, columns))) <= room
    )
    ax.legend(
        keys,
        labels,
        fontsize="small",
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2,
        ncols=next(fitting, 1),
    )


def _letters_across(ax: Axes, size: str) -> int:
    points = ax.bbox.width * 72 / ax.figure.dpi
    return max(12, int(1.1 * points / (_LETTER * FontProperties(size=size).get_size_in_points())))


class _Ticks(ticker.Locator):
    """Even steps over a short range, round numbers over a few decades, and then powers of ten."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        if vmax < 4 * vmin:
            return ticker.MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(vmin, vmax)
        subs = next((subs for ratio, subs in _SUBS.items() if vmax < ratio * vmin), (1,))
        return ticker.LogLocator(subs=subs, numticks=9).tick_values(vmin, vmax)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        low, high = sorted((v0, v1))
        if not 0 < low <= high < float("inf"):
            return 0.01, 1.0
        # A level curve would otherwise be magnified until its rounding showed.
        return (low / 1.05, high * 1.05) if high < 1.001 * low else (v0, v1)


class _TickLabels(ticker.Formatter):
    """Decimals where all are short, and otherwise powers of ten."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis is not None
        if min(self.axis.get_view_interval()) > 2e-5:
            return f"{x:.8f}".rstrip("0").rstrip(".")
        mantissa, _, exponent = f"{x:.5e}".partition("e")
        factor = "" if float(mantissa) == 1 else rf"{float(mantissa):g}\times"
        return rf"$\mathdefault{{{factor}10^{{{int(exponent)}}}}}$"
