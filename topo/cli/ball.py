from pathlib import Path

import click

import topo
from topo import console


@click.command()
@click.argument("graph")
@click.argument("vertex", required=False)
@click.option("--root", metavar="VERTEX", help="The same as VERTEX.")
@click.option("-r", "--radius", type=int, required=True, help="How many steps to follow.")
@click.option("--colors", metavar="ATTRIBUTE", help="A vertex attribute to keep in the form.")
@click.option("--write", type=console.OutputGraph(), help="Save the ball as a graph file.")
@console.graph_options
@console.output_options(csv=True, plot=True)
def command(
    graph: str,
    vertex: str | None,
    root: str | None,
    radius: int,
    colors: str | None,
    write: Path | None,
    reading: console.Reading,
    output: console.Output,
) -> None:
    """Show the ball around VERTEX, and its canonical form.

    An infinite graph needs no VERTEX. --csv lists the ball's edges.
    """
    if vertex is not None and root not in (None, vertex):
        raise ValueError(f"the root is given twice, as {vertex} and as --root {root}")
    loaded = console.load_graph(graph, reading, infinite=True)
    center = console.find_vertex(loaded, root if vertex is None else vertex)
    ball = topo.ball(loaded, center, radius, colors=colors)
    facts = {"root": ball.root, "radius": radius, "n": ball.n, "m": ball.m}
    output.emit(
        text=lambda: [
            f"The ball of radius {radius} around {ball.root}: {console.describe(ball)}",
            console.Table(
                ["vertex", "observes, within the ball"],
                ((u, ", ".join(map(str, ball.neighbors(u)))) for u in ball),
            ),
            f"Canonical form: {topo.canonical_form(ball)}",
        ],
        data=lambda: {
            **facts,
            "directed": ball.directed,
            "vertices": ball.labels,
            "edges": ball.edges(),
            "canonical_form": str(topo.canonical_form(ball)),
        },
        frame=lambda: console.to_frame(ball.edges(), ["source", "target"]),
        plot=lambda: topo.draw(ball),
    )
    if write:
        topo.write_graph(ball, write)
