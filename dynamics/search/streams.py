"""The caller's own graphs, checked and packed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

import topo
from dynamics.search.classes import BATCH, GraphClass
from dynamics.search.masks import Code, Rows, to_masks
from topo.runtime import task

MAX_STREAM_ROWS = 150_000_000  # graphs times agents; a row takes 8 bytes


@dataclass(frozen=True)
class Stream:
    """The graphs that were given.

    Attributes:
        rows: Those within the bounds on degree and locality.
        labelled: Those that the masks alone would not give back.
    """

    rows: Rows
    labelled: dict[Code, topo.Graph]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.rows.data).hexdigest()


def read_stream(source: Any, bounds: GraphClass) -> Stream:
    """Read an iterable of graphs or graph6 texts, an open graph6 stream, or a path to one."""
    if isinstance(source, os.PathLike) or hasattr(source, "read"):
        source = topo.read_graphs(source)
    if not isinstance(source, Iterable) or isinstance(source, topo.Graph):
        raise ValueError(
            f"graphs must be the name of a class or an iterable of graphs, not {source!r}"
        )
    items, any_graph = iter(source), GraphClass(bounds.n, "strong")
    parts: list[Rows] = []
    labelled: dict[Code, topo.Graph] = {}
    count, numbers = 0, tuple(range(bounds.n))
    with task("Reading graphs") as advance:
        while graphs := [_graph(item) for item in islice(items, BATCH)]:
            for number, graph in enumerate(graphs, count + 1):
                if graph.n != bounds.n:
                    raise ValueError(f"graph {number} has {graph.n} vertices, and n is {bounds.n}")
            batch = to_masks(graphs)
            if not (connected := any_graph.contains(batch)).all():
                number = count + 1 + int(connected.argmin())
                raise ValueError(f"graph {number} is not strongly connected")
            count += len(batch)
            if count * bounds.n > MAX_STREAM_ROWS:
                most = MAX_STREAM_ROWS // bounds.n
                raise topo.TooLarge(f"a search may be given {most:,} graphs of this size")
            parts.append(batch[bounds.contains(batch)])
            for graph, rows in zip(graphs, batch, strict=True):
                if graph.attributes or graph.labels != numbers:
                    labelled.setdefault(tuple(rows.tolist()), graph)
            advance(len(batch))
    if not count:
        raise ValueError("there are no graphs to search: give at least one")
    if not sum(map(len, parts)):
        raise ValueError(f"none of the {count:,} graphs is among the {bounds}: loosen the bounds")
    return Stream(np.concatenate(parts), labelled)


def _graph(item: Any) -> topo.Graph:
    return topo.from_graph6(item) if isinstance(item, str | bytes) else topo.as_graph(item)
