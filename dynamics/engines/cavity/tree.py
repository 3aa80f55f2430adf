"""The graph on which the runs are played, and which of its agents and arcs are alike."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import topo
from dynamics.model import Model
from dynamics.query.query import Query
from topo.censuses import refined_colors
from topo.runtime.arrays import Floats, Int32s, Int64s

_WIDER = 25  # a ball of an infinite graph is widened to this many times its vertices


class Arcs(NamedTuple):
    """Each edge in both directions. Those in an agent's row of `indptr` are the ones that it hears.

    Attributes:
        indptr: Where the arcs of each listener start.
        speakers: The agent that is heard on each arc.
        reverse: The arc on which that agent hears the listener.
    """

    indptr: Int64s
    speakers: Int32s
    reverse: Int32s


class Tree:
    """A graph whose cones are trees up to the last round, with a model on it.

    Attributes:
        agent_classes: Agents of one class have isomorphic cones in every round.
        arc_classes: Arcs of one class join the same two classes of agents.
        examples: An arc of each class.
    """

    def __init__(self, graph: topo.Graph, model: Model, rounds: int) -> None:
        self.graph, self.model, listeners = graph, model, graph.tails
        reverse = np.lexsort((listeners, graph.indices)).astype(np.int32)
        self.arcs = Arcs(graph.indptr, graph.indices, reverse)
        colors = model.signal_numbers(graph.n).astype(np.int64)
        for _ in range(min(rounds - 1, graph.n)):
            colors = refined_colors(graph, colors)
        self.agent_classes: Int64s = np.unique(colors, return_inverse=True)[1]
        ends = self.agent_classes[listeners] * graph.n + self.agent_classes[graph.indices]
        _, self.examples, self.arc_classes = np.unique(ends, True, True)

    def sources(self) -> Iterator[Floats]:
        """Yield, from round 2 on, how many signals can be behind the action on each arc."""
        graph, counts = self.graph, np.ones(len(self.arcs.speakers))
        while True:
            heard = np.bincount(graph.tails, counts, graph.n)
            yield (counts := 1 + heard[graph.indices] - counts[self.arcs.reverse])


def cones_are_trees(query: Query) -> bool:
    """Whether the graph is a forest, or a cycle that no news can go round in time."""
    graph = query.graph
    if graph.directed:
        return False
    parts = int(query.scope.component.max()) + 1
    cycle = parts == 1 and (graph.degrees == 2).all()
    return graph.m == graph.n - parts or bool(cycle and graph.n >= 2 * (query.rounds or np.inf) - 1)


def tree_for(query: Query, rounds: int) -> tuple[Tree, Int64s]:
    """Return the tree, and its vertices that are asked about.

    On an infinite graph a wider ball is taken, if that holds many copies of the agent's own.
    """
    graph, model, source = query.graph, query.model, query.scope.source
    if source is not None and len(query.agents) == len(model.signals) == 1:
        label = graph.labels[query.agents[0]]
        ball = topo.largest_ball(source, label, None, _WIDER * graph.n).ball
        if not ball.directed and ball.m == ball.n - 1:
            wide = Tree(topo.Graph(ball.indptr, ball.indices), model, rounds)
            twins = np.count_nonzero(wide.agent_classes == wide.agent_classes[ball.root_index])
            if twins * graph.n >= 2 * ball.n:
                return wide, np.array([ball.root_index])
    return Tree(graph, model, rounds), query.agents
