import click

import topo
from topo import console


@click.command()
@click.argument("family")
@console.family_options
@click.option("--radius", default=3, show_default=True, help="The greatest radius to compare.")
@console.output_options(csv=True, plot=True)
def command(
    family: str, sizes: str, root: str, undirected: bool, radius: int, output: console.Output
) -> None:
    """Look for the local limit of a FAMILY, such as path, torus or grid:3xn.

    Says from which term each ball is constant, which infinite graph the limit matches, and whether
    the degrees and L appear bounded. Finitely many terms are evidence, not proof.
    """
    numbers = console.parse_sizes(sizes)
    limit = topo.local_limit(map(console.load_family(family, root, undirected), numbers), radius)
    rows = [{"size": size, **row} for size, row in zip(numbers, limit.records(), strict=True)]
    settling = [
        (r, *((start, numbers[start]) if r <= limit.settled_radius else ("not settled", None)))
        for r, start in enumerate(limit.constant_from)
    ]
    table = console.Table(["radius", "constant from term", "size"], settling)
    output.emit(
        text=lambda: [table, "", *limit.sentences()],
        data=lambda: {"family": family, **limit.to_dict(), "terms": rows},
        frame=lambda: console.to_frame(rows),
        plot=limit.plot,
    )
