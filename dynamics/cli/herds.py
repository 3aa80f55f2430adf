from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

import dynamics
from dynamics.cli._options import budget_options
from topo import console

_LISTED = 20


@click.command()
@click.argument("graph")
@click.option("--signal", required=True, metavar="SPEC", help="Such as binary:2/3 or linear:0.5.")
@click.option("--ties", default="own", metavar="RULE", help="own (default), previous, zero or one.")
@click.option("--agent", help="Keep to the part of the graph that this agent can reach.")
@budget_options
@console.graph_options
@console.output_options()
def command(
    graph: str, agent: str | None, reading: console.Reading, output: console.Output, **options: Any
) -> None:
    """Show signals on which agents are proved to herd, right or wrong.

    \b
    dynamics herds royal:1000 --signal linear:0.5
    """
    network = console.load_graph(graph, reading)
    label = None if agent is None else console.find_vertex(network, agent)
    found = dynamics.herds(network, agent=label, **options)
    output.emit(
        text=lambda: _text(found), data=lambda: {"version": 1, "graph": graph, "herds": found}
    )


def _text(found: list[dynamics.Herd]) -> Iterator[str]:
    yield from map(str, found[:_LISTED])
    if len(found) > _LISTED:
        yield f"... and {len(found) - _LISTED:,} more, which --json lists"
    if not found:
        yield "No herd was found. That does not show that the agents learn."
