"""What the comments at the top of an edge list say: SNAP's, KONECT's and our own."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from topo.errors import warn
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import lines

OURS = "topo edge list, version 1"

_DIRECTION = re.compile(r"^[#%]\s*(un)?directed(?: graph\b| network\b|\s*$)", re.I | re.M)
_SNAP_SIZE = re.compile(r"^#\s*Nodes: *([0-9]{1,30})\s+Edges: *([0-9]{1,30})", re.M)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b.*(?:\n%\s*([0-9]{1,30})((?:[ \t]+[0-9]{1,30}){2})?)?")


@dataclass(frozen=True)
class Banner:
    """Each field is `None` or empty where the comments are silent.

    Attributes:
        mutual: Whether the edges are undirected.
        edges: How many edges are promised.
        vertices: How many vertices are promised.
        numbered: KONECT's vertices are 1 to this number; a bipartite file gives one for each side.
        bipartite: Whether the two columns number their vertices separately.
        ours: Whether `write_graph` wrote the file, which then has tabs and no header.
    """

    mutual: bool | None = None
    edges: int | None = None
    vertices: int | None = None
    numbered: tuple[int, ...] = ()
    bipartite: bool = False
    ours: bool = False


def read_banner(text: bytes) -> Banner:
    bare = filter(None, (line.strip() for _, line in lines(text)))
    comments = "\n".join(takewhile(lambda line: line[0] in "#%", bare))
    if konect := _KONECT.match(comments):
        kind, edges, sides = konect.groups()
        sizes = tuple(claimed_size(int(size)) for size in (sides or "").split())
        return Banner(kind != "asym", int(edges) if edges else None, None, sizes, kind == "bip")
    direction, size = _DIRECTION.search(comments), _SNAP_SIZE.search(comments)
    if (version := re.search(r"topo edge list, version \w+", comments)) and version[0] != OURS:
        raise ValueError(f"this is a {version[0]}, which needs a newer release")
    return Banner(
        mutual=bool(direction[1]) if direction else None,
        edges=int(size[2]) if size else None,
        vertices=claimed_size(int(size[1])) if size else None,
        ours=bool(version),
    )


def as_promised(listing: Listing, banner: Banner) -> Listing:
    """Check the banner's counts, and apply what else it says."""
    n, m = len(listing.labels), np.size(listing.tails)
    if banner.edges is not None and m < banner.edges:
        raise ValueError(
            f"the banner promises {banner.edges:,} edges and the file has {m:,}, so it looks "
            "truncated; if the edges were removed on purpose, remove the banner's counts too"
        )
    if banner.vertices is not None and n < banner.vertices:
        warn(f"the banner counts {banner.vertices:,} vertices and {n:,} appear")
    if banner.bipartite:
        return _two_sides(listing, banner.numbered or (0, 0))
    labels = listing.labels
    if banner.numbered and 0 < n < banner.numbered[0] and not isinstance(labels[0], str):
        absent = np.setdiff1d(np.arange(1, banner.numbered[0] + 1), np.asarray(labels))
        labels = np.concatenate([labels, absent]).astype(int)
    mutual = banner.mutual if listing.mutual is None else listing.mutual
    return replace(listing, labels=labels, mutual=mutual)


def _two_sides(listing: Listing, sizes: tuple[int, ...]) -> Listing:
    """KONECT numbers each side of a bipartite graph from 1."""
    warn("the graph is bipartite, so its two columns' vertices are kept apart as L1, … and R1, …")
    names = np.array([str(label) for label in listing.labels], object)
    declared = (
        f"{side}{k + 1}" for side, size in zip("LR", sizes, strict=True) for k in range(size)
    )
    number = {name: k for k, name in enumerate(declared)}
    tails, heads = (
        [number.setdefault(f"{side}{name}", len(number)) for name in names[np.asarray(ends)]]
        for side, ends in (("L", listing.tails), ("R", listing.heads))
    )
    return replace(listing, labels=list(number), tails=tails, heads=heads, mutual=True)
