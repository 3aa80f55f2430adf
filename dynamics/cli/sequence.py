from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

import dynamics
from dynamics.cli._options import budget_options, model_options, rule_option, seed_option
from topo import console

_LISTED_ROUNDS = 4


@click.command()
@click.argument("family")
@console.family_options
@model_options
@click.option("--exact", is_flag=True, help="Refuse rather than bound or estimate.")
@rule_option
@budget_options
@click.option("--tolerance", type=float, help="How wide the bar of an estimate may be.")
@seed_option
@console.output_options(csv=True, plot=True)
def command(
    family: str,
    sizes: str,
    root: str,
    undirected: bool,
    seed: int | None,
    output: console.Output,
    **options: Any,
) -> None:
    """Follow the error along a family of growing graphs.

    FAMILY is a name such as path or royal, or a pattern such as grid:3xn.

    \b
    dynamics sequence path --sizes 2..20 --signal binary:2/3 --plot chain.pdf
    dynamics sequence royal --sizes 6..20 --signal binary:9/10
    """
    terms = console.load_family(family, root, undirected)
    found = dynamics.sequence(
        terms, console.parse_sizes(sizes), root_only=True, rng=seed, **options
    )
    output.emit(
        text=lambda: _text(found),
        data=lambda: _data(family, found),
        frame=found.to_frame,
        plot=found.plot,
    )
    for note in dict.fromkeys(note for solution in found.solutions for note in solution.notes):
        console.notice(f"Note: {note}")


def _text(found: dynamics.Sequence) -> Iterator[str | console.Table]:
    last = found.rounds or 3
    times: list[int | None] = [*range(max(1, last - _LISTED_ROUNDS + 1), last + 1)]
    times = times if found.rounds else [*times[1:], None]
    columns = [found.errors(t) for t in times]
    rows: list[list[object]] = [
        [graph.n, graph.root, *(p.text() for p in errors), errors[-1].kind, wrong and wrong.text()]
        for graph, wrong, *errors in zip(found.graphs, found.all_wrong(), *columns, strict=True)
    ]
    headings = [f"round {t}" if t else "limit" for t in times]
    rule = found.solutions[0].rule
    if rule == "bayes":
        yield "The root's error; in the limit on a strongly connected graph, that is 1 − p(G_n)."
    else:
        yield f"The root's error under the rule {rule}, of which the paper's theorems say nothing."
    yield console.Table(["n", "root", *headings, "kind", "all wrong"], rows)
    yield ""
    if limit := found.local_limit:
        name = found.convergence.match
        yield f"The root's error in the local limit{f' ({name})' if name else ''}:"
        errors = {t: limit.mean_error(t) for t in limit.times()}
        yield console.Table(
            ["round", "error", "kind"], [(t, p.text(), p.kind) for t, p in errors.items()]
        )
        yield ""
    if rule == "bayes":
        yield from found.hypotheses.sentences()
    yield "Finitely many terms are evidence, not proof."


def _data(family: str, found: dynamics.Sequence) -> dict[str, object]:
    limit, model = found.local_limit, found.solutions[0].model()
    columns = zip(found.sizes, found.graphs, found.solutions, found.errors(), strict=True)
    return {
        "version": 1,
        "family": family,
        **{name: model[name] for name in ("signal", "ties", "rule")},
        "round": found.rounds or "limit",
        "terms": [
            {
                "size": size,
                "n": graph.n,
                "root": graph.root,
                "method": solution.method,
                "error": error,
                **solution.events(),
                "by_round": [solution.error(graph.root, t) for t in solution.times() if t],
            }
            for size, graph, solution, error in columns
        ],
        "local_limit": limit
        and {
            "matches": found.convergence.matches,
            "by_round": [limit.mean_error(t) for t in limit.times()],
        },
        "hypotheses": found.hypotheses,
    }
