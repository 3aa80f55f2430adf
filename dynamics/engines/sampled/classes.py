"""Which agents share a rule in each round: those whose balls are isomorphic (Corollary 3.16)."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

import topo
from topo.censuses import refined_colors
from topo.runtime.arrays import Int32s, Int64s

LABELLING_WORK, VERTEX_WORK = 4e4, 300  # of one canonical labelling, and of each vertex in it
_MOST_SWAPPED = 8  # the largest degree at which interchangeable neighbours are looked for


class AgentClass(NamedTuple):
    """Agents that follow one rule in one round.

    Attributes:
        watched: A row for each agent: itself, then those it observes. An isomorphism of two
            agents' balls takes one row to the other.
        roles: A number for each column. Columns with the same number can trade places.
    """

    watched: Int32s
    roles: Int64s


class Classifier:
    """Sorts agents into classes. Once its work is spent, agents that are left get their own rules.

    Args:
        graph: The network.
        signals: The number of each vertex's signal.
        work: The most that is spent on canonical labellings.
    """

    def __init__(self, graph: topo.Graph, signals: Int32s, work: float) -> None:
        self._graph, self._signals = topo.Graph(graph.indptr, graph.indices), signals
        self._left, self.spent = work, 0.0

    def by_round(self, horizons: Int64s, first: int) -> dict[int, list[AgentClass]]:
        """Class the agents in each round from `first` on. Each plays up to its horizon.

        Balls that are isomorphic stay so as they shrink, so the rounds are taken backwards, and
        one agent then stands for its class.
        """
        graph, last = self._graph, int(horizons.max())
        colors = [self._signals.astype(np.int64)]
        for _ in range(last - 1):
            colors.append(refined_colors(graph, colors[-1]))
        found: dict[int, list[AgentClass]] = {}
        classes: list[AgentClass] = []
        for t in range(last, first - 1, -1):
            for u in np.flatnonzero(horizons == t).tolist():
                row = np.array([[u, *graph.row(u)]], np.int32)
                classes.append(AgentClass(row, np.arange(row.size)))
            alike = defaultdict(list)
            for each in classes:
                alike[colors[t - 1][each.watched[0, 0]]].append(each)
            merged = [each for part in alike.values() for each in self._merged(part, t - 1)]
            classes = [self._with_roles(each, t - 1, colors[t - 2]) for each in merged]
            found[t] = sorted(classes, key=lambda each: len(each.roles))
        return found

    def _merged(self, classes: list[AgentClass], radius: int) -> list[AgentClass]:
        """Join the classes whose balls are isomorphic, with their columns in canonical order."""
        if len(classes) == 1:
            return classes
        by_form, alone = defaultdict(list), []
        for each in classes:
            if self.spent > self._left:
                alone.append(each)
                continue
            form, places = self._labelled(each.watched[0], radius, marked=False)
            order = places.argsort()
            by_form[form].append(AgentClass(each.watched[:, order], each.roles[order]))
        joined = [
            AgentClass(np.concatenate([each.watched for each in same]), same[0].roles)
            for same in by_form.values()
        ]
        return joined + alone

    def _with_roles(self, agents: AgentClass, radius: int, colors: Int64s) -> AgentClass:
        """Give one role to two neighbours if an automorphism swaps them and fixes the others."""
        row, roles = agents.watched[0], agents.roles.copy()
        if len(agents.watched) == 1 or len(row) > 1 + _MOST_SWAPPED:
            return agents
        form = None
        for j, k in zip(*np.triu_indices(len(row), 1), strict=True):
            alike = j and roles[j] != roles[k] and colors[row[j]] == colors[row[k]]
            if alike and self.spent <= self._left:
                form = form or self._labelled(row, radius, marked=True)[0]
                swapped = row.copy()
                swapped[[j, k]] = row[[k, j]]
                if self._labelled(swapped, radius, marked=True)[0] == form:
                    roles[roles == roles[k]] = roles[j]
        return AgentClass(agents.watched, roles)

    def _labelled(self, row: Int32s, radius: int, *, marked: bool) -> tuple[bytes, Int64s]:
        """Return the canonical form of the ball around `row[0]`, and the row's places in it.

        If the row is `marked`, an isomorphism must also keep its order.
        """
        ball = topo.ball(self._graph, int(row[0]), radius)
        self.spent += LABELLING_WORK + VERTEX_WORK * ball.n
        inside = [ball.index(u) for u in row.tolist()]
        colors = self._signals[np.array(list(ball))].astype(np.int64) * len(row)
        if marked:
            colors[inside] += np.arange(len(row))
        order = topo.canonical_order(ball, colors=colors)
        places = order.argsort()
        arcs = np.sort(places[ball.tails] * ball.n + places[ball.indices])
        return np.concatenate([[ball.n], colors[order], arcs]).tobytes(), places[inside]
