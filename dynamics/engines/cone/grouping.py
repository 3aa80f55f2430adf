"""A quick first sorting of agents, so that few of their cones need be classed one by one."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import topo
from dynamics.engines.cone import extraction
from dynamics.engines.cone.classing import Classifier
from dynamics.engines.cone.meter import JobMeter
from topo.censuses import twins
from topo.runtime.arrays import Int32s, Int64s

_AGENT_WORK = 50
_AGENTS_AT_ONCE = 1 << 14
_EDGES_AT_ONCE = 1 << 21
_TEXT_BYTES = 1 << 27
_MANY_AGENTS = 1000  # for fewer, a search of the whole graph for twins does not pay


class Group(NamedTuple):
    """Agents whose cones are isomorphic or all hopeless, and about how many edges one has."""

    edges: int
    agents: list[int]


def by_degree(graph: topo.Graph, agents: ArrayLike) -> Int64s:
    """Return the distinct agents, from the lowest degree up."""
    chosen = np.zeros(graph.n, bool)
    chosen[np.asarray(agents, np.int64)] = True
    numbers = np.flatnonzero(chosen)
    return numbers[np.argsort(graph.indptr[numbers + 1] - graph.indptr[numbers], kind="stable")]


def groups_of(
    classifier: Classifier, agents: Int64s, round: int, work: float, meter: JobMeter
) -> list[Group]:
    """Group the agents, from the first, until they have taken this much work."""
    graph, search = classifier.graph, classifier.search
    hopeless = extraction.crowded(graph.indptr, graph.indices, agents)
    groups = [Group(len(graph.indices), agents[hopeless].tolist())] if hopeless.any() else []
    leaders, followers = _without_twins(graph, search.kinds, agents[~hopeless])
    known: dict[bytes, list[int]] = {}
    size = 0
    for agent, edges, text in _transcripts(search, leaders, round, meter.spent + work, meter):
        alike = known.setdefault(text, [])
        if not alike:
            groups.append(Group(edges, alike))
            size += len(text)
        alike += agent, *followers.get(agent, ())
        if size > _TEXT_BYTES:
            known, size = {}, 0
    return groups


def _without_twins(
    graph: topo.Graph, kinds: Int32s, agents: Int64s
) -> tuple[Int64s, dict[int, list[int]]]:
    """Keep one of each set of twins of one kind, and list the others under it."""
    followers: dict[int, list[int]] = defaultdict(list)
    if len(agents) < max(_MANY_AGENTS, graph.n // 100):
        return agents, followers
    sets = twins(graph)[agents] + (graph.n * kinds[agents].astype(np.int64) if len(kinds) else 0)
    _, first, which = np.unique(sets, return_index=True, return_inverse=True)
    leaders = agents[first][which]
    led = leaders != agents
    for leader, agent in zip(leaders[led].tolist(), agents[led].tolist(), strict=True):
        followers[leader].append(agent)
    return agents[~led], followers


def _transcripts(
    search: extraction.Search, agents: Int64s, round: int, limit: float, meter: JobMeter
) -> Iterator[tuple[int, int, bytes]]:
    """Yield each agent, and the edges and the text of its cone, until the meter passes `limit`."""
    while len(agents) and meter.spent < limit:
        most = int(min(_EDGES_AT_ONCE, (limit - meter.spent) / extraction.EDGE_WORK + 1))
        text, ends, edges = extraction.transcribe(search, agents[:_AGENTS_AT_ONCE], round, most)
        meter.spent += extraction.EDGE_WORK * int(edges.sum()) + _AGENT_WORK * len(ends)
        data, cuts = text.tobytes(), [0, *(text.itemsize * ends).tolist()]
        texts = [data[start:stop] for start, stop in pairwise(cuts)]
        yield from zip(agents[: len(texts)].tolist(), edges.tolist(), texts, strict=True)
        agents = agents[len(texts) :]
