"""The options that describe the model, which all the `dynamics` commands take."""

import functools
from typing import Any

import click

import dynamics
from topo.console import Command, notice


def model_options(command: Command) -> Command:
    """Add `--signal`, `--ties` and `--rounds`. `signal` is passed on as a `Signal`."""

    @click.option(
        "--signal",
        required=True,
        metavar="SPEC",
        help="binary:2/3, finite:7,3:4,6, gaussian:2 or linear:0.5.",
    )
    @click.option(
        "--ties",
        default="own",
        metavar="RULE",
        help="An indifferent agent plays: own (its first action; default), previous, zero or one.",
    )
    @click.option("--rounds", type=int, help="How many rounds to play. Default: to the limit.")
    @functools.wraps(command)
    def wrapped(signal: str, ties: str, **others: Any) -> None:
        model = dynamics.as_signal(signal)
        beliefs = ("atomic" if model.atomic else "non-atomic", "" if model.bounded else "un")
        notice("Signal: {} ({}, {}bounded beliefs), ties: {}".format(model, *beliefs, ties))
        command(signal=model, ties=ties, **others)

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


rule_option = click.option(
    "--rule", default="bayes", metavar="RULE", help="bayes (default), majority, degroot or pooled."
)
seed_option = click.option("--seed", type=int, help="The seed for whatever is sampled.")
