from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import agent_signals_option, budget_options, model_options, seed_option
from topo import console


@click.command()
@click.argument("graph")
@model_options
@agent_signals_option
@click.option("-r", "--radius", default=1, help="The radius of the neighbourhoods drawn.")
@budget_options
@seed_option
@click.option("--title", help="The page's title. Default: the graph's name.")
@click.option(
    "-o",
    "--output",
    type=console.OutputFile(allow_dash=True),
    help="The page to write. Default: report.html. NAME.json gets the data for dynamics.load.",
)
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print the main findings as JSON, and write no page unless -o names one.",
)
@console.graph_options
def command(
    graph: str,
    seed: int | None,
    title: str | None,
    output: Path | None,
    as_json: bool,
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
    output = output or (None if as_json else Path("report.html"))
    if as_json and output == Path("-"):
        raise ValueError("standard output cannot take both the page and --json")
    typed = click.get_current_context().params
    signals = ["--signal", typed["signal"]]
    if table := typed["agent_signals"]:
        signals += ["--agent-signals", table]
    if output:
        _check_output(output, [graph.removeprefix("file:"), reading.labels, table])
    report = dynamics.report(
        console.load_graph(graph, reading),
        rng=seed,
        name=title or ("Standard input" if graph == "-" else Path(graph).name),
        arguments=[graph, *reading.arguments()],
        signal_arguments=signals,
        **options,
    )
    if output == Path("-"):
        return click.echo(report.html)
    if output:
        report.save(output)
        console.notice(f"Wrote {output}")
    answer = f"Will it learn? {report.judgement.answer.capitalize()}. {report.judgement.reason}"
    console.Output(json=as_json).emit(text=lambda: [answer, report.verdict], data=report.to_dict)


def _check_output(output: Path, inputs: list[str | None]) -> None:
    from dynamics.reports.study import check_name

    check_name(output)
    existing = [name for name in inputs if name and Path(name).exists()]
    if output.exists() and any(map(output.samefile, existing)):
        raise ValueError(f"the page would replace its own input, {output}")
