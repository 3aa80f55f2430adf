from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import dynamics
import topo
from dynamics.cli._options import (
    agent_signals_option,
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
from dynamics.results.tables import percent
from topo import console
from topo.runtime import task

if TYPE_CHECKING:
    import pandas

_LISTED_AGENTS = 40
_QUICK_WORK = 1e8


@click.command()
@click.argument("graphs", metavar="GRAPH...", nargs=-1, required=True)
@model_options
@agent_signals_option
@click.option("--state", type=click.IntRange(0, 1), help="Give the errors when S has this value.")
@click.option("--agent", "agents", multiple=True, help="Solve only this agent. May be repeated.")
@exact_option
@estimate_option
@rule_option
@click.option("--method", default="auto", help="auto (default), whole, cone or sampled.")
@budget_options
@tolerance_option
@seed_option
@long_run_options
@click.option("--plan", is_flag=True, help="Show the steps and what they would cost, and stop.")
@click.option("--summary", is_flag=True, help="Give one row for each GRAPH.")
@click.option("--last", is_flag=True, help="In CSV and JSON, give one row for each agent.")
@click.option(
    "--write",
    type=console.OutputFile(".graphml", ".graphml.gz"),
    help="Save the graph with its results, as GraphML.",
)
@console.graph_options
@save_option
@latex_option
@console.output_options(csv=True, plot=True)
def command(
    graphs: tuple[str, ...],
    agents: tuple[str, ...],
    seed: int | None,
    plan: bool,
    summary: bool,
    last: bool,
    write: Path | None,
    reading: console.Reading,
    output: console.Output,
    save: Path | None,
    latex: Path | None,
    **options: Any,
) -> None:
    """Compute each agent's probability of error, by round and in the limit.

    \b
    dynamics learn florentine --signal binary:2/3
    dynamics learn regular-tree:3 --signal binary:17/20 --rounds 7
    dynamics learn poisson-tree:3 --signal binary:2/3 --rounds 4
    dynamics learn villages/*.csv --signal binary:2/3 --rounds 3 --summary
    """
    if summary and (agents or plan or write or output.plot):
        raise ValueError("--summary does not go with --agent, --plan, --write or --plot")
    if (summary or plan) and (save or latex):
        raise ValueError("--save and --latex do not go with --summary or --plan")
    if summary:
        return _summarise(graphs, reading, output, rng=seed, **options)
    if len(graphs) > 1:
        raise ValueError("for several graphs, add --summary")
    graph: Any
    if console.is_law(graphs[0]):
        if agents or write:
            raise ValueError("a law has a random root, so it does not go with --agent or --write")
        graph = console.load_law(graphs[0], reading)
    else:
        graph = console.load_graph(graphs[0], reading, infinite=not write)
    labels = [console.find_vertex(graph, text) for text in agents] or None
    if plan:
        return _show_plan(dynamics.plan(graph, agents=labels, **options), output)
    if write and labels:
        raise ValueError("--write needs all agents, so it does not go with --agent")
    solution = dynamics.solve(graph, agents=labels, rng=seed, **options)
    if save:
        solution.save(save)
    if latex:
        solution.to_latex(latex)
    output.emit(
        text=lambda: _text(solution),
        data=lambda: _data(graphs[0], solution, last),
        frame=lambda: _rows(solution, last).assign(**solution.model()),
        plot=solution.plot,
    )
    for note in solution.notes:
        console.notice(f"Note: {note}")
    if write:
        topo.write_graph(solution.to_graph(), write)


def _summarise(
    specs: tuple[str, ...], reading: console.Reading, output: console.Output, **options: Any
) -> None:
    from dynamics.solver.calls import solve_each

    # Read every file first, so that a bad one is found before any long computation.
    graphs = console.load_graphs(specs, reading)
    rows, brief = [], []
    solutions = solve_each([graph for _, graph in graphs], **options)
    with task("Graphs", len(graphs)) as advance, closing(solutions):
        for (spec, graph), solution in zip(graphs, solutions, strict=True):
            facts = topo.summary(graph)
            mean, share = solution.mean_error(), solution.exact_share()
            when = {"round": solution.rounds or "limit", **mean.columns("mean_error")}
            rows.append({"graph": spec, **facts, **when, "exact_share": share, **solution.model()})
            shown = {key: facts[key] for key in ("n", "m", "components")}
            result = {"L": facts["locality"], "mean error": mean.text(), "kind": mean.kind}
            brief.append({"graph": spec, **shown, **result, "exact agents": percent(share)})
            advance(1)
    output.emit(
        text=lambda: [console.Table.of(brief)],
        data=lambda: rows,
        frame=lambda: console.to_frame(rows),
    )


def _show_plan(plan: dynamics.Plan, output: console.Output) -> None:
    output.emit(text=lambda: str(plan).splitlines(), data=plan.to_frame, frame=plan.to_frame)


def _text(solution: dynamics.Solution) -> Iterator[str | console.Table]:
    count, shared = len(solution.agents), solution.shares_limit
    when = f"round {solution.rounds}" if solution.rounds else "the limit"
    bayesian = solution.rule == "bayes"
    if not bayesian:
        yield f"Rule: {solution.rule}"
    if shared:
        yield f"Limit error{', 1 − p(G)' * bayesian}: {solution.error()}"
    else:
        yield f"{'Mean error' if count > 1 else 'Error'} in {when}: {solution.mean_error()}"
    for state, given in _by_state(solution).items():
        yield f"Mean error if S = {state}: {given}"
    for name, chance in solution.events().items():
        yield f"{name.replace('_', ' ').capitalize()}: {chance}"
    yield f"Method: {solution.method}"
    yield ""
    yield console.Table.of(solution.table())
    if count > 1 and not (shared and solution.exact_share() == 1):
        # Agents that share a limit differ only on the way to it.
        yield from _agents(
            solution, min(3, solution.rounds_computed) if shared else solution.rounds
        )


def _by_state(solution: dynamics.Solution) -> dict[int, dynamics.Probability]:
    """The mean error under each state, where only the tie rule parts them and that is quick."""
    query = solution.query
    shown = query.model.ties_break_symmetry and query.state is None and solution.rule == "bayes"
    if not shown or solution.curves.work > _QUICK_WORK:
        return {}
    return {state: solution.given(state).mean_error() for state in (0, 1)}


def _agents(solution: dynamics.Solution, t: int | None) -> Iterator[str | console.Table]:
    errors, listed = solution.errors(t), range(len(solution.agents))
    yield ""
    if len(listed) > _LISTED_AGENTS:
        listed = solution.ranking(t)[:10].tolist()
        yield "The ten worst placed agents (--csv lists them all):"
    yield console.Table(
        ["agent", f"error in round {t}" if t else "limit error", "kind"],
        [(solution.agents[k], errors.at(k).text(), errors.at(k).kind) for k in listed],
    )


def _data(graph: str, solution: dynamics.Solution, last: bool) -> dict[str, object]:
    def figures(t: int | None) -> dict[str, object]:
        means = {"mean_error": solution.mean_error(t), "exact_share": solution.exact_share(t)}
        return {"round": t or "limit", **means, **solution.events(t)}

    return {
        "version": 1,
        "graph": graph,
        **solution.model(),
        "limit_error": solution.error() if solution.shares_limit else None,
        **figures(solution.rounds),
        "by_round": [figures(t) for t in solution.times()],
        "agents": _rows(solution, last),
        "notes": solution.notes,
    }


def _rows(solution: dynamics.Solution, last: bool) -> pandas.DataFrame:
    if last:
        return solution.to_frame(solution.rounds)
    return solution.to_frame(None if solution.exact_share() == 1 else "all")
