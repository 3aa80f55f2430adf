"""What the comments at the top of an edge list say: SNAP's, KONECT's and our own."""

import re
from dataclasses import dataclass
from itertools import takewhile

from topo.io.listings import claimed_size
from topo.io.sources import lines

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
