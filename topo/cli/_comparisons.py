"""The text of a comparison with a law, which `census` and `limit` share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import topo
from topo import console

LAW_COLUMNS = ("radius", "distance", "null_distance", "noise", "kind")


def rounded_table(
    records: list[dict[str, Any]], columns: Sequence[str] | None = None
) -> console.Table:
    """Make a table of these columns, or all, with four digits for each figure."""

    def cell(name: str, value: Any) -> Any:
        return f"{value:.4g}" if isinstance(value, float) and name != "representative" else value

    return console.Table.of([{k: cell(k, row[k]) for k in columns or row} for row in records])


def difference_lines(found: topo.CensusComparison) -> Iterator[str | console.Table]:
    """List the balls whose share is furthest from the law's probability."""
    records = [
        {
            "vertices": ball.n,
            "edges": ball.m,
            "root_degree": int(ball.degrees[ball.root_index]),
            "degrees_in_ball": _neighbor_degrees(ball),
            "share": share,
            "probability": probability,
        }
        for ball, share, probability in found.differences[:5]
    ]
    if records:
        yield from ("", "The balls that differ most, with the degrees of the root's neighbours:")
        yield rounded_table(records)


def _neighbor_degrees(ball: topo.RootedGraph) -> str:
    degrees = sorted(ball.degrees[ball.row(ball.root_index)].tolist(), reverse=True)
    return " ".join(map(str, degrees[:10])) + " …" * (len(degrees) > 10)
