"""The options that describe the model, which all the `dynamics` commands take."""

import functools
from collections import Counter, defaultdict
from typing import Any

import click

import dynamics
from topo.console import Command, OutputFile, notice


def model_options(command: Command) -> Command:
    """Add `--signal`, `--ties`, `--prior`, `--tremble` and `--rounds`.

    `signal` is passed on as a `Signal`, and `prior` and `tremble` only if they are given.
    """

    @click.option(
        "--signal",
        required=True,
        metavar="SPEC",
        help="binary:2/3, finite:7,3:4,6, gaussian:2 or linear:0.5.",
    )
    @click.option(
        "--ties",
        default="own",
        show_default=True,
        metavar="RULE",
        help="An indifferent agent plays: own (its first action), previous, zero, one or random.",
    )
    @click.option("--prior", metavar="P", help="The chance that S = 1. Default: 1/2.")
    @click.option("--tremble", metavar="P", help="The chance that an action comes out reversed.")
    @click.option("--rounds", type=int, help="How many rounds to play. Default: to the limit.")
    @functools.wraps(command)
    def wrapped(
        signal: str, ties: str, prior: str | None, tremble: str | None, **others: Any
    ) -> None:
        law = dynamics.as_signal(signal)
        given = {name: x for name, x in (("prior", prior), ("tremble", tremble)) if x is not None}
        beliefs = ("atomic" if law.atomic else "non-atomic", "" if law.bounded else "un")
        rest = "".join(f", {name}: {x}" for name, x in {"ties": ties, **given}.items())
        notice("Signal: {} ({}, {}bounded beliefs){}".format(law, *beliefs, rest))
        command(signal=law, ties=ties, **given, **others)

    return wrapped


def agent_signals_option(command: Command) -> Command:
    """Add `--agent-signals`, below `model_options`. It turns `signal` into a mapping."""

    @click.option(
        "--agent-signals",
        metavar="FILE",
        help="A table of agent and signal (a spec, or none). The others get --signal, or none.",
    )
    @functools.wraps(command)
    def wrapped(signal: Any, agent_signals: str | None, **others: Any) -> None:
        if agent_signals is None:
            return command(signal=signal, **others)
        from topo.io import read_rows

        rows = read_rows(agent_signals, ["agent", "signal"], ids=["agent"])
        listed = defaultdict(lambda: signal, {row["agent"]: row["signal"] for row in rows})
        if len(listed) < len(rows):
            twice = Counter(row["agent"] for row in rows).most_common(1)[0][0]
            raise ValueError(f"{agent_signals} lists the agent {twice!r} twice: keep one row")
        notice(f"Signals of their own: {len(listed):,} agents, from {agent_signals}")
        command(signal=listed, **others)

    return wrapped


def budget_options(command: Command) -> Command:
    """Add `--budget` and `--memory`, and pass them on as one `budget`."""

    @click.option("--budget", default=1.0, metavar="X", help="Allow X times the default work.")
    @click.option("--memory", type=float, metavar="GIB", help="Allow this much memory for tables.")
    @functools.wraps(command)
    def wrapped(budget: float, memory: float | None, **others: Any) -> None:
        from dynamics.query.budget import GIB, Budget, as_budget

        allowed = as_budget(budget)
        command(budget=allowed if memory is None else Budget(allowed.work, memory * GIB), **others)

    return wrapped


def long_run_options(command: Command) -> Command:
    """Add `--checkpoint` and `--scheduler`."""
    checkpoint = click.option(
        "--checkpoint", type=OutputFile(), help="Keep the progress here, and resume from it."
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."
    )
    return checkpoint(scheduler(command))


rule_option = click.option(
    "--rule",
    default="bayes",
    metavar="RULE",
    help="bayes (default), majority, majority-self, degroot or pooled.",
)
estimate_option = click.option(
    "--estimate/--no-estimate", default=True, help="Whether to estimate where exact answers end."
)
exact_option = click.option("--exact", is_flag=True, help="Refuse rather than bound or estimate.")
tolerance_option = click.option(
    "--tolerance", type=float, help="How wide the bar of an estimate may be."
)
seed_option = click.option("--seed", type=int, help="The seed for whatever is sampled.")
save_option = click.option(
    "--save", type=OutputFile(), help="Keep the result, for `dynamics show` or dynamics.load."
)
latex_option = click.option("--latex", type=OutputFile(), help="Write a LaTeX table to this file.")
