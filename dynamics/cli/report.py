from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import budget_options, model_options, seed_option
from topo import console


@click.command()
@click.argument("graph")
@model_options
@click.option("-r", "--radius", default=1, help="The radius of the neighbourhoods drawn.")
@budget_options
@seed_option
@click.option("--title", help="The page's title. Default: the graph's name.")
@click.option(
    "-o",
    "--output",
    default="report.html",
    type=console.OutputFile(allow_dash=True),
    help="The page to write. Default: report.html.",
)
@console.graph_options
def command(
    graph: str,
    seed: int | None,
    title: str | None,
    output: Path,
    reading: console.Reading,
    **options: Any,
) -> None:
    """Write one HTML page on whether a network learns, and who in it learns badly.

    The page opens offline. It always covers the limit, and its curves show 6 rounds unless
    --rounds says otherwise.

    \b
    dynamics report florentine --signal binary:2/3
    dynamics report email-Eu-core.txt --directed --signal gaussian:2 -o email.html
    """
    inputs = [Path(name) for name in (graph.removeprefix("file:"), reading.labels) if name]
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"the page would replace its own input, {output}")
    report = dynamics.report(
        console.load_graph(graph, reading),
        rng=seed,
        name=title or ("Standard input" if graph == "-" else Path(graph).name),
        arguments=[graph, *reading.arguments()],
        **options,
    )
    if output == Path("-"):
        click.echo(report.html)
    else:
        report.save(output)
        click.echo(report.verdict)
        console.notice(f"Wrote {output}")
