"""Named networks: the classics that networkx ships, and public ones that are fetched once."""

from __future__ import annotations

import os
import shutil
import tomllib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import topo
from topo.runtime import data_path, replacing

if TYPE_CHECKING:
    import pandas

__all__ = ["cache_folder", "catalogue", "describe", "load", "names"]

_TIMEOUT_SECONDS = 30
_FACTS = ("title", "directed", "n", "m", "publisher", "citation")


def names() -> list[str]:
    """Return the names that `load` takes."""
    return list(_entries())


def load(
    name: str, *, path: str | os.PathLike[str] | None = None, keep: bool = False
) -> topo.Graph:
    """Return a network of the catalogue, after checking its numbers of vertices and edges.

    A public network is downloaded from its publisher into `cache_folder()` on first use.

    Args:
        name: One of `names()`.
        path: A local copy to read, in place of the cache and the download.
        keep: Put that copy in the cache, so that the name alone finds it from then on.

    >>> load("florentine")
    <Graph: 15 vertices, 20 edges>
    """
    entry = _entry(name)
    if "networkx" in entry:
        if path is not None:
            raise ValueError(f"{name} is bundled and takes no file; read yours with read_graph")
        import networkx

        return _checked(topo.as_graph(getattr(networkx, entry["networkx"])()), name)
    if path is None:
        cached = _cached(entry)
        return _read(cached, name) if cached else _download(name)
    graph = _read(Path(path), name)
    if keep:
        with replacing(_cache_place(entry)) as scratch:
            shutil.copyfile(path, scratch)
    return graph


def describe(name: str) -> dict[str, Any]:
    """Return a network's entry. Its `status` is bundled, cached, download or local copy needed.

    >>> describe("karate")["citation"]
    'Zachary 1977'
    """
    entry = _entry(name)
    if "networkx" in entry:
        status = "bundled"
    else:
        status = (
            "cached" if _cached(entry) else "download" if "url" in entry else "local copy needed"
        )
    facts = {fact: entry[fact] for fact in _FACTS}
    return {"name": name, **facts, "status": status, "url": entry.get("url")}


def catalogue() -> pandas.DataFrame:
    """Return what `describe` says of each network, as a table."""
    import pandas

    return pandas.DataFrame(map(describe, names()))


def cache_folder() -> Path:
    """Return the folder for public networks: `TOPO_DATA`, or one in the user's cache."""
    if chosen := os.environ.get("TOPO_DATA"):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("topo-dynamics")) / "networks"


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return dict(tomllib.loads(data_path("catalogue.toml").read_text("utf-8"))["networks"])


def _entry(name: str) -> dict[str, Any]:
    if name not in names():
        raise ValueError(f"unknown dataset {name!r}; the datasets are {', '.join(names())}")
    return _entries()[name]


def _cached(entry: dict[str, Any]) -> Path | None:
    return next(filter(Path.is_file, (cache_folder() / file for file in entry["files"])), None)


def _cache_place(entry: dict[str, Any]) -> Path:
    cache_folder().mkdir(parents=True, exist_ok=True)
    return cache_folder() / str(entry["files"][0])


def _download(name: str) -> topo.Graph:
    """Fetch a network. It enters the cache only once it has passed the check."""
    entry = _entry(name)
    advice = f"get {entry['files'][0]} and run `topo datasets {name} --from FILE`"
    if "url" not in entry:
        raise ValueError(f"the catalogue has no address for {name} ({entry['citation']}): {advice}")
    import pooch

    with replacing(_cache_place(entry)) as scratch:
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(entry["url"], str(scratch), None)
            return _read(scratch, name)
        except (OSError, ValueError) as error:
            cause = str(error).replace(str(scratch), "the file")
            raise ValueError(f"could not download {entry['url']} ({cause}); {advice}") from None


def _read(path: Path, name: str) -> topo.Graph:
    return _checked(topo.read_graph(path, directed=_entry(name)["directed"]), name, path)


def _checked(graph: topo.Graph, name: str, path: Path | None = None) -> topo.Graph:
    entry = _entry(name)
    if (graph.n, graph.m, graph.directed) != (entry["n"], entry["m"], entry["directed"]):
        raise ValueError(
            f"{path or 'networkx'} gives {graph.n:,} vertices and {graph.m:,} edges, but {name} "
            f"has {entry['n']:,} and {entry['m']:,}{', directed' * entry['directed']}"
        )
    return graph
