from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import dynamics
import topo
from dynamics.cli._options import (
    budget_options,
    latex_option,
    long_run_options,
    model_options,
    save_option,
    seed_option,
    tolerance_option,
)
from topo import console

_LISTED = 40


@click.command()
@click.argument("n", type=int)
@model_options
@click.option(
    "--graphs",
    default="connected",
    metavar="CLASS",
    help="connected (default), trees, regular, strong, or a graph6/digraph6 file (- is stdin).",
)
@click.option("--locality", type=int, metavar="L", help="Every arc has a way back in L steps.")
@click.option("--max-degree", type=int, metavar="D", help="Nobody observes more than D agents.")
@click.option("--degree", type=int, metavar="D", help="Of the regular graphs, those of degree D.")
@click.option(
    "--objective",
    default="limit",
    metavar="NAME",
    help="limit (default), all_correct, all_learn, worst_agent or mean_agent.",
)
@click.option("--best", is_flag=True, help="Find the graphs that learn best.")
@click.option("-k", "k", default=1, metavar="K", help="Rank the first K graphs.")
@click.option("--max-graphs", default=1000, metavar="M", help="Keep at most M graphs that tie.")
@click.option(
    "--method", default="pruned", metavar="NAME", help="pruned (default), exhaustion or heuristic."
)
@tolerance_option
@seed_option
@budget_options
@long_run_options
@save_option
@latex_option
@console.output_options(csv=True, plot=True)
def command(
    n: int,
    graphs: str,
    objective: str,
    seed: int | None,
    output: console.Output,
    save: Path | None,
    latex: Path | None,
    **options: Any,
) -> None:
    """Find the graphs on N agents that learn worst, and prove it."""
    objective = objective.replace("-", "_")
    result = dynamics.pessimal(n, graphs=_class(graphs), objective=objective, rng=seed, **options)
    for note in result.notes:
        console.notice(note)
    if save:
        result.save(save)
    if latex:
        result.to_latex(latex)
    output.emit(
        text=lambda: _text(result), data=result.to_dict, frame=result.to_frame, plot=result.plot
    )


def _class(spec: str) -> str | Iterator[topo.Graph]:
    from dynamics.search.classes import KINDS

    is_file = spec == "-" or (Path(spec).exists() and not Path(spec).is_dir())
    if is_file and spec in KINDS:
        raise ValueError(f"{spec} is both a class and a file: for the file, write ./{spec}")
    if not is_file and spec not in KINDS:
        raise ValueError(f"{spec} is neither a file nor a class: choose from {', '.join(KINDS)}")
    return topo.read_graphs(spec) if is_file else spec


def _text(result: dynamics.SearchResult) -> Iterator[str | console.Table]:
    rows = result.rows()
    count = f"{len(result.graphs):,}{'' if result.complete else ' or more'}"
    yield f"{result.headline}: {result.error}"
    yield f"Proved. Graphs that attain it: {count}" if result.proved else f"Candidates: {count}"
    yield ""
    yield console.Table.of(rows[:_LISTED])
    if len(rows) > _LISTED:
        yield f"... and {len(rows) - _LISTED:,} more, which --json and --csv list"
    if result.method != "heuristic":
        removed = ", ".join(f"{rule} {number:,}" for rule, number in result.removed.items())
        yield ""
        yield f"Removed by each rule: {removed}. Solved to the end: {result.solved:,}."
        if "estimate" in result.removed:
            proof, estimate = result.removed_by_proof, result.removed_by_estimate
            yield f"Removed by a proof: {proof:,}. By an estimate: {estimate:,}."
