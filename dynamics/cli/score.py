from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import agent_signals_option, budget_options, model_options, save_option
from topo import console


@click.command(context_settings={"default_map": {"ties": "random"}})
@click.argument("graph")
@click.argument("data")
@model_options
@agent_signals_option
@click.option("--rules", default="bayes,majority-self", show_default=True, help="The rules to try.")
@click.option("--column", "names", multiple=True, metavar="OURS=NAME", help="As in round=period.")
@click.option(
    "--codes", multiple=True, metavar="OURS=CODES", help="As in action=1,2 or agent=1..10."
)
@click.option("--keep", multiple=True, metavar="TEST", help="The rows of DATA, as in network=ER.")
@click.option("--trembles", metavar="X,X,...", help="The grid for the fit, or none to skip it.")
@budget_options
@console.graph_options
@save_option
@console.output_options(csv=True)
def command(
    graph: str,
    data: str,
    rules: str,
    names: tuple[str, ...],
    codes: tuple[str, ...],
    keep: tuple[str, ...],
    trembles: str | None,
    reading: console.Reading,
    output: console.Output,
    save: Path | None,
    **options: Any,
) -> None:
    """Score observed play against Bayes and against rules of thumb.

    DATA has a row for each decision, with the columns game, round, agent, signal and action.
    --csv lists every decision.

    \b
    dynamics score network.csv choices.csv --signal binary:7/10 --tremble 1/10 --rounds 4
    """
    scores = dynamics.score(
        console.load_graph(graph, reading),
        data=data,
        rules=[rule.strip() for rule in rules.split(",")],
        columns=dict(map(_pair, names)),
        codes={name: _codes(text) for name, text in map(_pair, codes)},
        where=console.Reading(where=keep).layout().where,
        encoding=reading.encoding,
        **options,
    )
    if save:
        scores.save(save)

    def summary() -> dynamics.ScoreSummary:
        if trembles is None:
            return scores.summary()
        return scores.summary([] if trembles == "none" else trembles.split(","))

    output.emit(
        text=lambda: _text(summary()),
        data=lambda: {"version": 1, "graph": graph, **scores.model(), **summary().to_dict()},
        frame=lambda: scores.to_frame().assign(**scores.model()),
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"cannot read {text!r}: write round=period or action=1,2")
    return name.strip(), value.strip()


def _codes(text: str) -> list[Any]:
    if ".." in text:
        return console.parse_sizes(text)
    items = [item.strip() for item in text.split(",")]
    return [int(x) for x in items] if all(x.lstrip("-").isdecimal() for x in items) else items


def _text(summary: dynamics.ScoreSummary) -> Iterator[str | console.Table]:
    def cell(value: object) -> object:
        if not isinstance(value, float):
            return value
        return None if value != value else f"{value:.3f}" if abs(value) <= 1 else f"{value:.1f}"

    for title, frame in summary.sections():
        yield f"{title}:"
        rows = frame.to_dict("records")
        yield console.Table.of([{name: cell(x) for name, x in row.items()} for row in rows])
        yield ""
    yield "--json adds the shares by subject, and --csv lists every decision."
