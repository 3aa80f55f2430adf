"""Graphs, families, vertices and sizes as the command line names them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import topo
from topo.console.arguments import parse_arguments
from topo.console.output import Command, notice
from topo.console.reading import Reading
from topo.runtime import takes

LAWS = ("canopy_tree", "configuration_tree", "poisson_tree", "polya_tree")

_ALIASES = {"royal": "royal_family"}
_ROOTS = ("center", "first", "middle", "last")


def family_options(command: Command) -> Command:
    """Add `--sizes`, `--root` and `--undirected`, the arguments of `parse_sizes`, `load_family`."""
    for option in (
        click.option("--undirected", is_flag=True, help="Make every edge mutual."),
        click.option("--root", default="center", help=f"{', '.join(_ROOTS)}, or a label."),
        click.option("--sizes", required=True, help="Such as 2..20, 10..100..10 or 8,16,32."),
    ):
        command = option(command)
    return command


def load_graph(spec: str, reading: Reading, *, infinite: bool = False) -> Any:
    """Load a file, `-`, a dataset or a family, and say on standard error what it is.

    Returns a `Graph`, or a `LazyGraph` if `infinite` allows one.
    """
    (_, graph), *others = _load(spec, reading, infinite)
    if others:
        raise ValueError(
            f"--by gives {len(others) + 1:,} graphs, and this command takes one; choose it with "
            f"--where {reading.by}=VALUE (`topo info` and `dynamics learn --summary` take several)"
        )
    return graph


def load_graphs(specs: Iterable[str], reading: Reading) -> list[tuple[str, topo.Graph]]:
    """Load every finite graph that these arguments and `--by` name, each with its name."""
    return [named for spec in specs for named in _load(spec, reading, False)]


def _load(spec: str, reading: Reading, infinite: bool) -> list[tuple[str, Any]]:
    kind, name = _classify(spec)
    labels = None
    if reading.labels is not None:
        labels = topo.read_labels(reading.labels, encoding=reading.encoding)
    how: dict[str, Any] = {"directed": reading.directed, "reverse": reading.reverse}
    found: Mapping[Hashable, tuple[Any, str]]
    if kind == "file":
        found = topo.io.read_networks(
            name, reading.layout(), labels=labels, format=reading.format, **how
        )
    else:
        if replace(reading, directed=None, reverse=False, labels=None, format=None) != Reading():
            raise ValueError(f"the options for reading a table do not apply to the {kind} {name}")
        graph = topo.datasets.load(name) if kind == "dataset" else build(name)
        if hasattr(graph, "sample"):
            if not infinite:
                raise ValueError(f"{name} is a law, and this command needs a finite graph")
            graph, kind = graph.sample(), "one sample of a law"
        if isinstance(graph, topo.Graph):
            graph = topo.as_graph(graph, labels=labels, **how)
        elif not infinite:
            raise ValueError(f"{name} is an infinite graph, and this command needs a finite one")
        elif reading != Reading():
            raise ValueError(f"the options for reading a graph do not apply to the infinite {name}")
        numbered = kind == "dataset" and graph.labels == tuple(range(graph.n))
        found = {None: (graph, "numbered from 0" * numbered)}
    loaded = []
    for value, (graph, remark) in found.items():
        part = "" if value is None else f" {reading.by}={value}"
        notice(f"Graph: {name}{part} ({kind}), {describe(graph)}{'; ' * bool(remark)}{remark}")
        loaded.append((spec + part, graph))
    return loaded


def load_family(spec: str, root: str | None, undirected: bool) -> Callable[..., Any]:
    """Read a family such as `path` or `grid:3xn`, where n stands for the size.

    The function that it returns takes `rng` too if the family is random.
    """
    name, _, arguments = spec.partition(":")
    if not (makers := [f for f in _makers(name) if f.__module__ == topo.families.__name__]):
        raise ValueError(f"unknown family {name!r}: choose from {_names(topo.families)}")
    if not arguments:
        parameters = inspect.signature(makers[0]).parameters.values()
        arguments = ",".join("n" for p in parameters if p.default is p.empty)
    if "n" not in arguments:
        raise ValueError(f"{spec} has no size: write n for it, as in path or grid:3xn")

    def term(n: int, **seed: Any) -> topo.Graph:
        graph = build(f"{name}:{arguments.replace('n', str(n))}", **seed)
        graph = topo.as_graph(graph, directed=False if undirected else None)
        if root is None:
            return graph
        if root == "center":
            return graph.rooted(topo.center(graph))
        places = {"first": 0, "middle": graph.n // 2, "last": graph.n - 1}
        if root in places:
            return topo.RootedGraph(graph, places[root])
        return graph.rooted(find_vertex(graph, root))

    mutual = ", every edge mutual" if undirected else ""
    notice(f"Family: {name}:{arguments}{mutual}{f', root {root}' * bool(root)}")
    return term if "rng" in inspect.signature(makers[0]).parameters else lambda n: term(n)


def parse_sizes(text: str) -> list[int]:
    """Read sizes such as `2..20`, `10..100..10` or `8,16,32`.

    >>> parse_sizes("2..4,10..30..10")
    [2, 3, 4, 10, 20, 30]
    """
    from topo.convergence.limits import check_terms

    sizes: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"(\d{1,12})(?:\.\.(\d{1,12})(?:\.\.([1-9]\d*))?)?", part.strip())
        span = found and range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
        if not span:
            raise ValueError(f"cannot read the sizes {text!r}: write 2..20, 10..100..10 or 8,16,32")
        check_terms(len(sizes) + len(span))
        sizes += span
    return sizes


def find_vertex(graph: Any, text: str | None) -> Hashable:
    """Return the label that prints as `text`. An infinite graph is named by its root alone."""
    if isinstance(graph, topo.LazyGraph):
        if text not in (None, "root", str(graph.root)):
            raise ValueError(f"of an infinite graph only `root` can be named here, not {text!r}")
        return graph.root
    if text is None:
        raise ValueError("name a vertex of the graph")
    if re.fullmatch(r"0|-?[1-9]\d{0,99}", text) and int(text) in graph:
        return int(text)
    graph.index(text)
    return text


def describe(graph: Any) -> str:
    """Say in a few words what a graph is."""
    if isinstance(graph, topo.LazyGraph):
        return f"{'infinite' if graph.infinite else 'perhaps infinite'}, root {graph.root}"
    from topo.graph import size_in_words  # which loads numpy

    return f"{'directed' if graph.directed else 'undirected'}, {size_in_words(graph)}"


def _classify(spec: str) -> tuple[str, str]:
    prefix, _, rest = spec.partition(":")
    if prefix in ("file", "dataset", "family") and rest:
        return prefix, rest
    possible = {
        "file": spec == "-" or (Path(spec).exists() and not Path(spec).is_dir()),
        "dataset": spec in topo.datasets.names(),
        "family": bool(_makers(prefix)),
    }
    match [kind for kind, fits in possible.items() if fits]:
        case [kind]:
            return kind, spec
        case [one, other, *_]:
            raise ValueError(
                f"{spec!r} is both a {one} and a {other}: write {one}:{spec} or {other}:{spec}"
            )
    if Path(spec).is_dir():
        raise ValueError(f"{spec} is a folder; name the files in it")
    raise ValueError(
        f"{spec!r} is no file, no dataset (see `topo datasets`) and no family "
        f"({_names(topo.families)}; infinite: {_names(topo.infinite)}; "
        f"laws: {', '.join(LAWS).replace('_', '-')})"
    )


def build(spec: str, **keywords: Any) -> Any:
    """Call the family, infinite graph or law that `spec` names."""
    name, arguments = spec.partition(":")[0], parse_arguments(spec)
    usages = []
    for make in _makers(name):
        if takes(make, *arguments):
            break
        signature = inspect.signature(make)
        names = [p.name for p in signature.parameters.values() if p.kind != p.KEYWORD_ONLY]
        usages.append(f"{name}:{','.join(names).upper()}".rstrip(":"))
    else:
        raise ValueError(f"cannot read {spec!r}: write {' or '.join(usages) or 'a known family'}")
    return make(*arguments, **keywords)


def _makers(name: str) -> list[Callable[..., Any]]:
    name = _ALIASES.get(name, name.replace("-", "_"))
    if name in LAWS:
        return [getattr(topo.laws, name)]
    return [getattr(m, name) for m in (topo.families, topo.infinite) if name in m.__all__]


def _names(module: Any) -> str:
    return ", ".join(module.__all__).replace("_", "-")
