"""The catalogue of named networks."""

import tomllib
from functools import cache
from typing import Any

from topo.convert import as_graph
from topo.graph import Graph
from topo.runtime import data_path


def names() -> list[str]:
    """Return the names that `load` takes."""
    return list(_entries())


def load(name: str) -> Graph:
    """Return a network of the catalogue."""
    if name not in names():
        raise ValueError(f"unknown dataset {name!r}; the datasets are {', '.join(names())}")
    import networkx

    return as_graph(getattr(networkx, _entries()[name]["networkx"])())


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return dict(tomllib.loads(data_path("catalogue.toml").read_text("utf-8"))["networks"])
