"""Results as short tables of text, for the terminal and for notebooks."""

from __future__ import annotations

import html
from collections.abc import Hashable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy

Rows = list[dict[str, object]]


def percent(share: float) -> str:
    """Write a share rounded down, so that 100% means all."""
    return f"{int(share * 1000) / 10:g}%"


def as_html(result: object, rows: Rows) -> str:
    """Put a result's repr above its rows. Every cell is escaped."""
    import pandas

    caption = html.escape(repr(result).strip("<>"))
    return f"<p>{caption}</p>{pandas.DataFrame(rows).to_html(index=False, max_rows=60)}"


def label_column(labels: tuple[Hashable, ...], repeats: int) -> numpy.ndarray:
    """Repeat labels for a frame. Tuples stay whole, and labels of mixed types keep them."""
    import numpy
    import pandas

    column = pandas.Series(list(labels), dtype=None if len(set(map(type, labels))) == 1 else object)
    return numpy.tile(column.to_numpy(), repeats)
