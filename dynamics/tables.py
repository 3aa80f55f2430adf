"""Results as short tables of text, for the terminal and for notebooks."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dynamics.solution import Solution

Rows = list[dict[str, object]]

_LISTED_ROUNDS = 30


def by_round(solution: Solution) -> Rows:
    """Return a row for each round. A long run keeps its first rounds and its last two."""
    times = solution.times()
    if len(times) > _LISTED_ROUNDS:
        times = times[: _LISTED_ROUNDS - 2] + times[-2:]
    return [_round(solution, t) for t in times]


def percent(share: float) -> str:
    """Write a share rounded down, so that 100% means all."""
    return f"{int(share * 1000) / 10:g}%"


def as_html(result: object, rows: Rows) -> str:
    """Put a result's repr above its rows. Every cell is escaped."""
    import pandas

    caption = html.escape(repr(result).strip("<>"))
    return f"<p>{caption}</p>{pandas.DataFrame(rows).to_html(index=False, max_rows=60)}"


def _round(solution: Solution, t: int | None) -> dict[str, object]:
    mean = solution.mean_error(t)
    if len(solution.agents) == 1:
        return {"round": t or "limit", "error": mean.text(), "kind": mean.kind}
    return {
        "round": t or "limit",
        "mean error": mean.text(),
        "kind": mean.kind,
        "worst error": solution.errors(t).largest().text(),
        "exact agents": percent(solution.exact_share(t)),
    }
