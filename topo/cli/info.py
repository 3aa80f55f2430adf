from typing import Any

import click

import topo
from topo import console


@click.command()
@click.argument("graphs", metavar="GRAPH...", nargs=-1, required=True)
@console.graph_options
@console.output_options(csv=True)
def command(graphs: tuple[str, ...], reading: console.Reading, output: console.Output) -> None:
    """Show the size, degrees, components and L of each graph.

    Components are strongly connected. L is the longest way back along an edge: infinite
    (null in JSON) if some edge has none.
    """
    loaded = console.load_graphs(graphs, reading)
    rows = [{"graph": name, **topo.summary(graph)} for name, graph in loaded]
    output.emit(
        text=lambda: [_table(rows)],
        data=lambda: rows if len(rows) > 1 else rows[0],
        frame=lambda: console.to_frame(rows),
    )


def _table(rows: list[dict[str, Any]]) -> console.Table:
    if len(rows) > 1:
        return console.Table.of(rows)
    (_, name), *facts = rows[0].items()
    return console.Table(["graph", name], [(key.replace("_", " "), value) for key, value in facts])
