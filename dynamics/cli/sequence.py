from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import (
    budget_options,
    estimate_option,
    exact_option,
    latex_option,
    long_run_options,
    model_options,
    rule_option,
    save_option,
    seed_option,
    tolerance_option,
)
from topo import console
from topo.runtime import takes

_LISTED_ROUNDS = 4


@click.command()
@click.argument("family")
@console.family_options
@click.option("--samples", type=int, metavar="K", help="Average over K graphs and all agents.")
@click.option("--law", metavar="LAW", help="With --samples, the limit to show beside them.")
@model_options
@exact_option
@estimate_option
@rule_option
@budget_options
@tolerance_option
@seed_option
@long_run_options
@save_option
@latex_option
@console.output_options(csv=True, plot=True)
def command(
    family: str,
    sizes: str,
    root: str,
    undirected: bool,
    samples: int | None,
    law: str | None,
    seed: int | None,
    output: console.Output,
    save: Path | None,
    latex: Path | None,
    **options: Any,
) -> None:
    """Follow the error along a family of growing graphs.

    FAMILY is a name such as path or royal, or a pattern such as grid:3xn.

    \b
    dynamics sequence path --sizes 2..20 --signal binary:2/3 --plot chain.pdf
    dynamics sequence royal --sizes 6..20 --signal binary:9/10
    dynamics sequence erdos-renyi:n,3/n --sizes 30,300 --samples 10 --signal binary:2/3 --rounds 3
    """
    averaged = samples is not None
    if averaged and root != "center":
        raise ValueError("--samples averages over all agents, so it does not go with --root")
    terms = console.load_family(family, None if averaged else root, undirected)
    if takes(terms, 0, rng=None) and not averaged:
        console.notice("Note: each size is one random graph with one root; --samples averages.")
    if averaged and not takes(terms, 0, rng=None):
        raise ValueError(f"--samples needs a random family, and {family} takes no rng")
    found = dynamics.sequence(
        terms,
        console.parse_sizes(sizes),
        samples=samples,
        law=None if law is None else console.load_law(law, console.Reading()),
        root_only=not averaged,
        rng=seed,
        **options,
    )
    if save:
        found.save(save)
    if latex:
        found.to_latex(latex)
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
    headings = [f"round {t}" if t else "limit" for t in times]
    rows: list[dict[str, object]] = [
        {"n": graph.n, "root": root}
        | {heading: p.text() for heading, p in zip(headings, errors, strict=True)}
        | {"kind": errors[-1].kind, "all wrong": wrong and wrong.text()}
        for graph, root, wrong, *errors in zip(
            found.graphs, found.roots, found.all_wrong(), *columns, strict=True
        )
    ]
    rule = found.solutions[0].rule
    if isinstance(found, dynamics.RandomSequence):
        rows = [{key: row[key] for key in ("n", *headings, "kind")} for row in rows]
        yield f"The mean error over all agents of {found.samples:,} graphs, under the rule {rule}."
    elif rule == "bayes":
        yield "The root's error; in the limit on a strongly connected graph, that is 1 − p(G_n)."
    else:
        yield f"The root's error under the rule {rule}, of which the paper's theorems say nothing."
    yield console.Table.of(rows)
    yield ""
    if limit := found.local_limit:
        name = found.limit_name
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
    columns = zip(found.sizes, found.graphs, found.roots, found.solutions, strict=True)
    averaged = isinstance(found, dynamics.RandomSequence)
    return {
        "version": 1,
        "family": family,
        **{name: value for name, value in model.items() if name != "method"},
        "samples": getattr(found, "samples", None),
        "round": found.rounds or "limit",
        "terms": [
            {
                "size": size,
                "n": graph.n,
                "root": root,
                "method": solution.method,
                "error": solution.error(root),
                **solution.events(),
                "by_round": [solution.error(root, t) for t in solution.times() if t],
            }
            for size, graph, root, solution in columns
        ],
        "local_limit": limit
        and {
            "matches": [getattr(limit, "about", None)] if averaged else found.convergence.matches,
            "by_round": [limit.mean_error(t) for t in limit.times()],
        },
        "hypotheses": found.hypotheses,
    }
