from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import (
    agent_signals_option,
    budget_options,
    estimate_option,
    model_options,
    rule_option,
    save_option,
    seed_option,
)
from topo import console

_LISTED_AGENTS = 40
_LISTED_ROUNDS = 12


@click.command()
@click.argument("graph")
@model_options
@agent_signals_option
@rule_option
@estimate_option
@click.option("--signals", metavar="W,W,...", help="The private signals, in the graph's order.")
@click.option("--state", type=click.IntRange(0, 1), help="Fix the state S.")
@click.option("--agent", help="Show this agent's Z = Z(1) + Y, round by round.")
@seed_option
@budget_options
@console.graph_options
@save_option
@console.output_options(csv=True, plot=True)
def command(
    graph: str,
    signals: str | None,
    agent: str | None,
    seed: int | None,
    reading: console.Reading,
    output: console.Output,
    save: Path | None,
    **options: Any,
) -> None:
    """Play one run, and show each agent's actions and beliefs.

    \b
    dynamics play florentine --signal binary:2/3 --seed 3 --plot run.png
    dynamics play path:4 --signal gaussian:2 --signals=-0.5,1.2,0.1,-2 --agent 1
    """
    network = console.load_graph(graph, reading)
    label = None if agent is None else console.find_vertex(network, agent)
    values = None if signals is None else [_number(text) for text in signals.split(",")]
    run = dynamics.play(network, signals=values, rng=seed, **options)
    if save:
        run.save(save)

    def rows() -> Any:
        frame = run.to_frame()
        return frame if label is None else frame[network.index(label) :: network.n]

    facts = {"state": run.state, **run.model()}
    progress = {
        "rounds": run.rounds,
        "settled": run.settled,
        "estimated": run.estimated,
        "notes": run.notes,
    }
    output.emit(
        text=lambda: _text(run, label),
        data=lambda: {"version": 1, "graph": graph, **facts, **progress, "agents": rows()},
        frame=lambda: rows().assign(**facts),
        plot=run.plot,
    )
    warned = options["rounds"] not in (None, run.rounds)  # of the first note
    for note in run.notes[warned:]:
        console.notice(f"Note: {note}")


def _number(text: str) -> float:
    try:
        return int(text) if text.strip().isdecimal() and len(text) < 18 else float(text)
    except ValueError:
        raise ValueError(f"--signals takes numbers separated by commas, not {text!r}") from None


def _text(run: dynamics.Run, agent: Any) -> Iterator[str | console.Table]:
    yield f"State: {'not given' if run.state is None else run.state}"
    yield f"Rounds: {run.rounds}{', after which nothing changes' * run.settled}"
    yield f"Method: {run.method}"
    yield ""
    times = list(range(1, run.rounds + 1))
    if agent is not None:
        yield console.Table.of([_agent_round(run, agent, t) for t in times])
        return
    if len(times) > _LISTED_ROUNDS:
        times = times[: _LISTED_ROUNDS - 1] + times[-1:]
    if run.graph.n > _LISTED_AGENTS:
        ones, beliefs = run.actions.sum(axis=1), run.beliefs.mean(axis=1)
        rows = [(t, f"{ones[t - 1]:,}", _figure(beliefs[t - 1], ".4f")) for t in times]
        yield console.Table(["round", "agents that play 1", "mean belief"], rows)
        yield "--csv lists every agent."
        return
    yield "Each round shows the action, then the belief that S = 1."
    yield console.Table(
        ["agent", "signal", *(f"round {t}" for t in times)],
        [
            (
                u,
                f"{w:.4g}",
                *(f"{run.action(u, t)} {_figure(run.belief(u, t), '.3f')}".strip() for t in times),
            )
            for u, w in zip(run.agents, run.signals, strict=True)
        ],
    )


def _figure(value: float, spec: str) -> str:
    """Agents who follow a majority hold no beliefs, and get a blank."""
    return "" if math.isnan(value) else format(value, spec)


def _agent_round(run: dynamics.Run, agent: Any, t: int) -> dict[str, object]:
    private, social = run.split(agent, t)
    ratios = {"Z": private + social, "Z(1)": private, "Y": social}
    figures = {name: _figure(value, "+z.4f") for name, value in ratios.items()}
    return {
        "round": t,
        "action": run.action(agent, t),
        "belief": _figure(run.belief(agent, t), ".6f"),
        **figures,
    }
