import click

import topo
from topo import console
from topo.cli._comparisons import rounded_table


@click.command()
@click.argument("graph")
@click.option("-r", "--radius", default=4, show_default=True, help="The greatest radius to try.")
@click.option("--sample", type=int, metavar="N", help="Look at only N random roots.")
@click.option("--seed", type=int, help="The seed of --sample and of the null distance.")
@console.graph_options
@console.output_options(csv=True, plot=True)
def command(
    graph: str,
    radius: int,
    sample: int | None,
    seed: int | None,
    reading: console.Reading,
    output: console.Output,
) -> None:
    """Say how tree-like a network is, and to what radius.

    Gives the share of balls that are trees, and their distance from those of a random tree with
    the same degrees. The null distance is what a true sample of that tree would show.

    \b
    topo treelike florentine
    topo treelike random-regular:10000,3 --radius 6 --plot cubic.png
    """
    found = topo.tree_likeness(console.load_graph(graph, reading), radius, samples=sample, rng=seed)
    output.emit(
        text=lambda: [rounded_table(found.rows), "", *found.sentences()],
        data=found.to_dict,
        frame=found.to_frame,
        plot=found.plot,
    )
