"""The options that say how to read a graph."""

from __future__ import annotations

import csv
import functools
import inspect
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import click

import topo
from topo.console.output import Command

_COMPARISONS = {
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(r"\s*(.+?)\s*(!=|>=|<=|==?|>|<)\s*(.*?)\s*")
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
_VALUE_OPTIONS = {
    "labels": ("FILE", "The vertices' names in order, one a line."),
    "format": ("NAME", "The file's format, if it cannot be told."),
    "columns": ("SOURCE,TARGET...", "A table's columns, by name or by position from 0."),
    "where": ("TEST", "The rows that are edges, as in village=2,3 or 'tie>0'. May be repeated."),
    "missing": ("CODES", "Further codes for nobody, as in -99,0. May be repeated."),
    "by": ("COLUMN", "Read one graph for each value, in a command that takes several."),
    "skip": ("N", "How many lines of titles come before the table."),
    "delimiter": ("MARK", "The character between cells, or tab or space."),
    "encoding": ("NAME", "The file's encoding, such as cp1252, if it is not UTF-8."),
}


@dataclass(frozen=True)
class Reading:
    """The options that say how to understand a graph, as they were typed."""

    directed: bool | None = None
    reverse: bool = False
    labels: str | None = None
    format: str | None = None
    columns: str | None = None
    where: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    isolates: bool = False
    by: str | None = None
    header: bool | None = None
    skip: int | None = None
    delimiter: str | None = None
    encoding: str | None = None

    def arguments(self) -> list[str]:
        """Write the options as they are typed.

        >>> Reading(directed=True, where=("village=2", "tie>0")).arguments()
        ['--directed', '--where', 'village=2', '--where', 'tie>0']
        """
        words = {None: [], True: ["--directed"], False: ["--undirected"]}[self.directed]
        words += {None: [], True: ["--header"], False: ["--no-header"]}[self.header]
        words += ["--reverse"] * self.reverse + ["--isolates"] * self.isolates
        for name in _VALUE_OPTIONS:
            given = getattr(self, name)
            for value in given if isinstance(given, tuple) else [given] * (given is not None):
                words += [f"--{name}", str(value)]
        return words

    def layout(self) -> topo.io.Layout:
        """Translate the options for tables into the arguments of `topo.read_graph`."""
        columns = None
        if self.columns is not None:
            source, *targets = _items(self.columns)
            if not targets:
                raise ValueError("--columns needs a source and a target, as in --columns ego,alter")
            columns = source, targets
        missing = [code for text in self.missing for code in _items(text)] or None
        delimiter = _DELIMITERS.get(self.delimiter or "", self.delimiter)
        rows = _conditions(self.where), missing, self.isolates, self.by
        return topo.io.Layout(columns, *rows, self.header, self.skip, delimiter, self.encoding)


def graph_options(command: Command) -> Command:
    """Add the options of `Reading`, and pass them on as `reading`.

    A command that has a `--by` of its own keeps it.
    """
    own = inspect.signature(command).parameters.keys() & {"by"}
    names = [field.name for field in fields(Reading) if field.name not in own]

    @functools.wraps(command)
    def wrapped(directed: bool, undirected: bool, **others: Any) -> None:
        if directed and undirected:
            raise ValueError("choose one of --directed and --undirected")
        others["directed"] = directed if directed or undirected else None
        command(reading=Reading(**{name: others.pop(name) for name in names}), **others)

    options = [
        click.option("--directed", is_flag=True, help="An edge u w means that u observes w."),
        click.option("--undirected", is_flag=True, help="Make every edge mutual."),
        click.option("--reverse", is_flag=True, help="The arrows mean 'informs': turn them round."),
        *(
            click.option(
                f"--{name}",
                metavar=metavar,
                type=click.IntRange(0) if name == "skip" else str,
                multiple=name in ("where", "missing"),
                help=help,
            )
            for name, (metavar, help) in _VALUE_OPTIONS.items()
            if name not in own
        ),
        click.option("--header/--no-header", default=None, help="Whether the columns have names."),
        click.option("--isolates", is_flag=True, help="Keep the ids of rows that fail --where."),
    ]
    return functools.reduce(lambda inner, option: option(inner), reversed(options), wrapped)


def _items(text: str) -> list[str]:
    """Split at commas. An item that holds one goes in double quotes."""
    return next(csv.reader([text], skipinitialspace=True)) or [""]


def _conditions(texts: Iterable[str]) -> dict[str, Any]:
    """Read each `--where`. A row must pass all, but `a=1` with `a=2` means `a=1,2`."""
    allowed: dict[str, list[str]] = {}
    compared: dict[str, list[tuple[str, str]]] = {}
    for text in texts:
        if not (found := _CONDITION.fullmatch(text)):
            raise ValueError(
                f"cannot read --where {text!r}: write village=2 or 'tie>0', in quotes so that the "
                "shell leaves > alone"
            )
        key, sign, operand = found.groups()
        if sign in _COMPARISONS:
            operands = _items(operand) if sign == "!=" else [operand]
            compared.setdefault(key, []).extend((sign, operand) for operand in operands)
        else:
            allowed.setdefault(key, []).extend(_items(operand))
    tests = {key: functools.partial(_passes, allowed.get(key), compared[key]) for key in compared}
    return {**allowed, **tests}


def _passes(allowed: list[str] | None, comparisons: list[tuple[str, str]], cell: Any) -> bool:
    from topo.tables.cells import value  # which loads numpy

    if allowed is not None and value(cell) not in map(value, allowed):
        return False
    return all(_COMPARISONS[sign](value(cell), value(operand)) for sign, operand in comparisons)
