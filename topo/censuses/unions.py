"""Several graphs side by side, so that one census compares the balls of all."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from topo.colors import BALL_COLOR
from topo.graph import Graph


def side_by_side(graphs: Sequence[Graph]) -> tuple[Graph, NDArray[np.int64]]:
    """Return the disjoint union with its colours, and the number of each graph's first vertex."""
    offsets = np.cumsum([0, *(graph.n for graph in graphs)])[:-1]
    indptr = np.cumsum(np.concatenate([[0], *(graph.degrees for graph in graphs)]))
    indices = [graph.indices + np.int32(at) for graph, at in zip(graphs, offsets, strict=True)]
    attributes = {}
    if any(BALL_COLOR in graph.attributes for graph in graphs):
        colors = (graph.attributes.get(BALL_COLOR, [None] * graph.n) for graph in graphs)
        attributes[BALL_COLOR] = list(chain.from_iterable(colors))
    directed = any(graph.directed for graph in graphs)
    return Graph(indptr, np.concatenate(indices), None, attributes, directed=directed), offsets
