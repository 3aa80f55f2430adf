"""Groups that many observe and that observe few in return, like Example 2.7's royal family."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

import topo

MAX_MEMBERS = 40
LEAST_RATIO = 3  # of the audience to the group, and to those that the group observes

_STARTS = 20
_MOST_OBSERVED = 200  # a group that observes more than this is grown no further


@dataclass(frozen=True)
class Group:
    """A set of agents and its two boundaries.

    Attributes:
        members: The agents' labels.
        audience: How many outsiders observe a member and are observed by none.
        observed: How many outsiders some member observes.
        attention: How many edges run from the audience to the members.
    """

    members: tuple[Hashable, ...]
    audience: int
    observed: int
    attention: int

    @property
    def imbalance(self) -> float:
        """The attention for each outsider observed, with one added so that it is finite."""
        return self.attention / (self.observed + 1)

    def is_royal_family(self, n: int) -> bool:
        """Whether its audience outnumbers it, and is at least half of the rest of n agents."""
        size = len(self.members)
        return self.audience > size and 2 * self.audience >= n - size


def watched_groups(graph: topo.Graph, most: int = 5) -> list[Group]:
    """Find disjoint groups of large imbalance. The search is greedy, so it may miss some.

    >>> watched_groups(topo.families.royal_family(30))[0]
    Group(members=(0, 1, 2, 3, 4), audience=24, observed=1, attention=120)
    """
    if not graph.directed:
        return []
    observers = graph.reverse()
    surplus = observers.degrees - graph.degrees
    rankings = surplus, observers.degrees / (graph.degrees + 1)
    starts = {v for rank in rankings for v in np.argsort(-rank, kind="stable")[:_STARTS].tolist()}
    grown = filter(None, (_grow(graph, observers, start) for start in sorted(starts)))
    groups: list[Group] = []
    for group in sorted(grown, key=lambda group: -group.imbalance):
        if all(set(group.members).isdisjoint(other.members) for other in groups):
            groups.append(group)
    return groups[:most]


def _grow(graph: topo.Graph, observers: topo.Graph, start: int) -> Group | None:
    """Keep adding the observed outsider who observes the fewest new agents; keep the best stage."""
    members: list[int] = []
    seen = {start}  # the members, and those that they observe
    rows: dict[int, set[int]] = {}
    watching = np.zeros(graph.n, np.int32)  # how many members each vertex observes
    watchers = edges = 0
    best, newcomer = None, start
    while len(members) < MAX_MEMBERS and graph.degrees[newcomer] <= _MOST_OBSERVED:
        members.append(newcomer)
        seen.update(graph.row(newcomer).tolist())
        watchers += int(np.count_nonzero(watching[observers.row(newcomer)] == 0))
        watching[observers.row(newcomer)] += 1
        edges += int(observers.degrees[newcomer])
        outside = sorted(seen.difference(members))
        audience = watchers - int(np.count_nonzero(watching[list(seen)]))
        attention = edges - int(watching[list(seen)].sum())
        group = Group(tuple(graph.labels_at(sorted(members))), audience, len(outside), attention)
        large = audience >= LEAST_RATIO * len(members) or group.is_royal_family(graph.n)
        stands_out = large and audience >= LEAST_RATIO * max(len(outside), 1)
        if stands_out and (best is None or group.imbalance > best.imbalance):
            best = group
        if not 0 < len(outside) <= _MOST_OBSERVED:
            break
        for vertex in set(outside).difference(rows):
            rows[vertex] = set(graph.row(vertex)[: 2 * _MOST_OBSERVED].tolist())
        newcomer = min(outside, key=lambda vertex: len(rows[vertex] - seen))
    return best
