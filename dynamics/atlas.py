"""The atlas: worst graphs and values that have been searched for already. No search reads it."""

from __future__ import annotations

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import topo
from dynamics.model.signals import Signal, as_signal
from dynamics.results.differences import fraction_text
from dynamics.results.probability import Probabilities, Probability
from dynamics.results.words import signal_phrase
from dynamics.search.drawing import MAX_PLOTTED, Series, draw_series, draw_side_by_side
from topo.runtime import data_path, replacing

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from dynamics.search import SearchResult

VERSION = 1

_DEFAULTS = {
    "graphs": "connected",
    "locality": None,
    "max_degree": None,
    "degree": None,
    "objective": "limit",
    "rounds": None,
    "ties": "own",
}


@dataclass(frozen=True, repr=False, eq=False)
class Entry:
    """One row. `error`, `graphs`, `complete` and `proved` are those of a `SearchResult`.

    Attributes:
        arguments: The arguments of `pessimal` that give the row.
        command: The command that gives it.
    """

    arguments: dict[str, Any]
    error: Probability
    graphs: list[topo.Graph]
    complete: bool
    proved: bool
    command: str

    def __repr__(self) -> str:
        return f"<atlas.Entry: {self.command}: {self.error}>"


def entries() -> list[Entry]:
    """Return every row."""
    path = data_path("atlas.json")
    document = json.loads(path.read_text(encoding="utf-8"))
    if document["version"] != VERSION:
        raise ValueError(f"{path} has version {document['version']!r}, not {VERSION}")
    return [_entry(row) for row in document["rows"]]


def load() -> pandas.DataFrame:
    """Return the atlas as a frame. The column `minimisers` holds lists of graph6 or digraph6."""
    import pandas

    rows = entries()
    frame = pandas.DataFrame([entry.arguments for entry in rows]).convert_dtypes()
    return frame.assign(
        **Probabilities.of(entry.error for entry in rows).columns("error"),
        minimisers=[list(map(topo.to_graph6, entry.graphs)) for entry in rows],
        complete=[entry.complete for entry in rows],
        proved=[entry.proved for entry in rows],
        command=[entry.command for entry in rows],
    )


def lookup(n: int, signal: Signal | str, **options: Any) -> Entry:
    """Return the row for these arguments of `pessimal`.

    >>> lookup(20, "binary:2/3").error.fraction
    Fraction(276729067, 1162261467)
    """
    if unknown := options.keys() - _DEFAULTS.keys():
        raise ValueError(f"the atlas has no column {min(unknown)!r}: use {', '.join(_DEFAULTS)}")
    model, wanted = as_signal(signal), (_DEFAULTS | options).items()
    series = {
        entry.arguments["n"]: entry
        for entry in entries()
        if as_signal(entry.arguments["signal"]) == model
        and all(entry.arguments[name] == value for name, value in wanted)
    }
    if n not in series:
        held = f"only n = {', '.join(map(str, series))}" if series else "no rows"
        raise ValueError(f"the atlas has {held} for that search: run dynamics.pessimal")
    return series[n]


def q(n: int, signal: Signal | str, **options: Any) -> Probability:
    """Return q(n) of Theorem 2: the least chance, over the class, that every agent learns S.

    The options are those of `lookup`, but for the objective. With non-atomic beliefs all agents
    agree (Theorem 1), so it is 1 less the worst limit error.

    >>> q(3, "gaussian:2").text(5)
    '0.79208 [0.79208, 0.79209]'
    """
    objective = "all_learn" if as_signal(signal).atomic else "limit"
    return lookup(n, signal, objective=objective, **options).error.complement()


def plot(rows: Iterable[Entry] | None = None, ax: Axes | None = None) -> Axes:
    """Draw the worst value against n, with a line for each series of these rows.

    By default these are the limit errors under the tie rule `"own"`, for whole classes. Each
    signal has a colour, and each variant of the search a marker. A line is dashed if some of its
    graphs are only candidates.
    """
    if rows is None:
        plain = [(name, _DEFAULTS[name]) for name in ("max_degree", "objective", "ties")]
        rows = [row for row in entries() if all(row.arguments[k] == v for k, v in plain)]
    groups, ordered = defaultdict(list), sorted(rows, key=lambda row: row.arguments["n"])
    if not ordered:
        raise ValueError("there are no rows to plot")
    for row in ordered:
        groups[signal_phrase(as_signal(row.arguments["signal"])), _variant(row.arguments)].append(
            row
        )
    series = [
        Series(
            *names, {row.arguments["n"]: row.error for row in own}, all(row.proved for row in own)
        )
        for names, own in groups.items()
    ]
    limits = all(row.arguments["objective"] == "limit" for row in ordered)
    return draw_series(series, "limit error" if limits else "failure probability", ax)


def plot_graphs(rows: Iterable[Entry], ax: Axes | None = None) -> Axes:
    """Draw the minimisers of these rows side by side."""
    captioned = [
        (graph, f"n = {graph.n}{' (candidate)' * (not row.proved)}\n{row.error.text(4)}")
        for row in rows
        for graph in row.graphs
    ]
    if not 0 < len(captioned) <= MAX_PLOTTED:
        raise ValueError(f"choose rows with 1 to {MAX_PLOTTED} graphs, not {len(captioned)}")
    return draw_side_by_side(captioned, ax)


def write(results: Iterable[SearchResult], path: str | os.PathLike[str]) -> None:
    """Write these searches of named classes for their worst graphs as an atlas, a row a line."""
    lines = ",\n".join(json.dumps(_row(result)) for result in results)
    with replacing(path) as scratch:
        scratch.write_text(f'{{"version": {VERSION}, "rows": [\n{lines}\n]}}\n', encoding="utf-8")


def rebuild(path: str | os.PathLike[str]) -> None:
    """Run the search of every row again, and write the atlas to `path`."""
    from dynamics.search import pessimal

    write((pessimal(**entry.arguments) for entry in entries()), path)


def _variant(arguments: dict[str, Any]) -> str:
    """Say in words how a search differs from the default one."""
    words = {
        "locality": "L ≤ {}",
        "max_degree": "degree ≤ {}",
        "degree": "degree {}",
        "objective": arguments["objective"].replace("_", " "),
        "rounds": "round {}",
        "ties": "ties {}",
    }
    kind = {"connected": "graphs", "regular": "regular graphs", "strong": "digraphs"}
    changes = [words[name].format(arguments[name]) for name in _changed(arguments) if name in words]
    return ", ".join([kind.get(arguments["graphs"], arguments["graphs"]), *changes])


def _changed(arguments: dict[str, Any]) -> list[str]:
    return [name for name, default in _DEFAULTS.items() if arguments[name] != default]


def _flags(arguments: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')} {arguments[name]}" for name in _changed(arguments)]


def _row(result: SearchResult) -> dict[str, Any]:
    facts, error = result.to_dict(), result.error
    if facts["stream"] or facts["best"] or result.method == "heuristic" or result.problem.custom:
        raise ValueError(
            "the atlas holds only full searches for the worst graphs, "
            "of named classes and by named objectives"
        )
    assert isinstance(error, Probability)
    facts["graphs"], minimisers = facts["class"], facts["graphs"]
    arguments = {name: facts[name] for name in ("n", "signal", *_DEFAULTS)}
    value: dict[str, Any] = {"kind": error.kind}
    if error.fraction is None:
        value["logs"] = [error.log, error.log_low, error.log_high]
        if error.kind == "estimated" and error.log_proved[0] > -math.inf:
            value["proved_logs"] = error.log_proved
    else:
        value["fraction"] = fraction_text(error.fraction)
    command = f"dynamics search {result.n} --signal {result.signal}"
    return {
        "command": " ".join([command, *_flags(arguments)]),
        "error": value,
        "minimisers": minimisers,
        "complete": result.complete,
        "proved": result.proved,
        "arguments": arguments,
    }


def _entry(row: dict[str, Any]) -> Entry:
    value = row["error"]
    if "fraction" in value:
        error = Probability.exact(Fraction(value["fraction"]))
    else:
        error = Probability(value["kind"], *value["logs"])
        error = replace(error, log_proved=tuple(value.get("proved_logs", error.log_proved)))
    graphs = list(map(topo.from_graph6, row["minimisers"]))
    arguments = dict.fromkeys(("n", "signal")) | _DEFAULTS | row["arguments"]
    return Entry(arguments, error, graphs, row["complete"], row["proved"], row["command"])
