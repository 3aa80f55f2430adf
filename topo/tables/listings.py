"""What every reader gives, and how that becomes a `Graph`."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from topo.errors import TooLarge, warn
from topo.graph import MAX_VERTICES, Attributes, Graph, Labels
from topo.tables.layout import Layout

ASYMMETRIC = "the matrix is asymmetric, so it is directed: A[i, j] means that i observes j"
MUTUAL = {"undirected": True, "mutual": True, "directed": False}  # by a file's word for an edge


@dataclass
class Listing:
    """The vertices and edges as a file lists them, before any cleaning.

    Attributes:
        labels: A label for each vertex.
        tails: The vertex number at which each edge starts.
        heads: The vertex number at which it ends.
        mutual: Whether the edges run both ways: one answer, one for each edge, or `None` if the
            file does not say.
        attributes: Vertex attributes.
        named: False if the labels are only row numbers.
        default_mutual: The format's own answer, if it has one, where the file does not say.
        matrix: Whether only the entries' asymmetry would make the graph directed.
        layout: How a table's rows became these edges.
    """

    labels: Labels
    tails: ArrayLike
    heads: ArrayLike
    mutual: ArrayLike | None
    attributes: Attributes = field(default_factory=dict)
    named: bool = True
    default_mutual: bool | None = None
    matrix: bool = False
    layout: Layout | None = None


Listings = dict[Hashable, Listing]  # for each value of `by`, or else the only one, under `None`


def build_graph(listing: Listing, directed: bool | None, labels: Labels | None) -> Graph:
    """Settle the direction, and apply the caller's labels."""
    directed = None if directed is None else bool(directed)
    if labels is not None and listing.named:
        listing = _in_order(listing, list(labels))
    tails, heads = np.asarray(listing.tails), np.asarray(listing.heads)
    stated = listing.mutual
    if stated is None and directed is None:
        stated = listing.default_mutual
    mutual = np.asarray(False if stated is None else stated, bool)
    if directed and mutual.all() and len(tails):
        warn("the file says that its edges are undirected, so they stay mutual")
    if directed is not False and mutual.any() and not mutual.all():
        warn("the file mixes arcs and undirected edges; each of the latter counts as two arcs")
        back = mutual & (tails != heads)
        tails, heads = np.concatenate([tails, heads[back]]), np.concatenate([heads, tails[back]])
    graph = Graph.from_edges(
        len(listing.labels),
        tails,
        heads,
        mutual=directed is False or bool(mutual.all()),
        labels=listing.labels,
        attributes=listing.attributes,
    )
    if directed is None and stated is None and graph.directed:
        raise ValueError(
            "the data does not say whether its edges are directed, and some have no reverse; "
            "pass --directed or --undirected (in Python, directed=True or directed=False)"
        )
    if directed is None and listing.matrix and graph.directed:
        warn(ASYMMETRIC)
    return graph if labels is None else graph.with_labels(labels)


def _in_order(listing: Listing, labels: list[Hashable]) -> Listing:
    """Renumber the vertices as `labels` has them. A file cannot tell 7 from "7", so nor do we."""
    place = {str(label): k for k, label in enumerate(labels)}
    try:
        places = np.array([place[str(label)] for label in listing.labels], np.int32)
    except KeyError as error:
        raise ValueError(f"the vertex {error} is not among the labels given") from None
    old = dict(zip(places.tolist(), range(len(places)), strict=True))
    attributes = {
        name: [values[old[k]] if k in old else None for k in range(len(labels))]
        for name, values in listing.attributes.items()
    }
    tails, heads = (places[np.asarray(ends, np.intp)] for ends in (listing.tails, listing.heads))
    return replace(listing, labels=labels, tails=tails, heads=heads, attributes=attributes)


def claimed_size(n: int) -> int:
    """Check the number of vertices in a header, before anything of that size is allocated."""
    if n > MAX_VERTICES:
        raise TooLarge(f"a graph may have {MAX_VERTICES:,} vertices, and the header claims {n:,}")
    return n


def note_ignored(what: str) -> None:
    warn(f"ignored {what}: each listed edge counts once, whatever its weight")
