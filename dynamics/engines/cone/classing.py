"""From an agent of a graph to the class of its light cone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.cone import extraction
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.shapes import (
    Branch,
    Cone,
    Crowd,
    Factor,
    Leaves,
    Marginal,
    Scope,
    Support,
    Threshold,
    Variable,
    crowd_of,
    leaf_branch,
    view_bits,
)
from dynamics.engines.cone.tables import KEY_BITS, MAX_ROUNDS, ROW_BYTES
from dynamics.query.budget import OutOfBudget
from topo.canonical import canonize
from topo.runtime.arrays import Int64s

_BLOCK_EDGE_WORK = 30  # to follow an edge in the interpreter
_AGENT_WORK, _LONE_WORK, _FORM_WORK = 150, 30, 15_000

Vertices = tuple[int, ...]


@dataclass
class Classes:
    """The classes met so far, in any graph. Keys are compared whole, never by a hash alone."""

    cones: dict[tuple[int, int, tuple[Branch, ...]], Cone] = field(default_factory=dict)
    branches: dict[Hashable, Branch] = field(default_factory=dict)
    orders: dict[Hashable, list[int]] = field(default_factory=dict)


class Placed(NamedTuple):
    """An agent's class, and the vertices that are the ports of each of its branches."""

    cone: Cone
    ports: list[Vertices]


class _Colour(NamedTuple):
    """All that matters of a node of a block, apart from its edges there.

    Attributes:
        depth: Its distance from the root.
        crowd: The agents that it observes; or, if the node is a group of leaves, those leaves.
        cone: From horizon 3 on, the class of its own cone.
        outside: The classes of the branches of that cone which stay out of the block.
    """

    depth: int
    kind: int
    crowd: Crowd = ()
    cone: int = 0
    outside: tuple[int, ...] = ()


class _Block(NamedTuple):
    """A biconnected part of a cone around its root.

    Its nodes are the root, the other `vertices` of horizon 2 or more, and then groups of leaves:
    agents of horizon 1 and of one kind, that have the same observers.
    """

    vertices: list[int]
    colours: list[_Colour]
    edges: list[tuple[int, int]]


class Classifier:
    """Classes the cones of one graph, whose vertices have these kinds, or else all kind 0."""

    def __init__(
        self, graph: topo.Graph, kinds: Sequence[int], classes: Classes, meter: JobMeter
    ) -> None:
        self.graph, self._kinds, self._classes, self._meter = graph, kinds, classes, meter
        self._degrees, self._directed = graph.degrees, graph.directed
        self.search = extraction.search_in(graph, kinds)
        self._placed: dict[tuple[int, int], Placed | None] = {}
        self._lone: dict[Hashable, Branch] = {}

    def kind(self, agent: int) -> int:
        return self._kinds[agent] if self._kinds else 0

    def observed(self, agent: int) -> Crowd:
        if self._kinds:
            return crowd_of(self._kinds[w] for w in self.graph.row(agent).tolist())
        return ((0, degree),) if (degree := self._degrees.item(agent)) else ()

    def place(self, agent: int, round: int) -> Placed:
        """Class an agent's cone for round 3 or later. Refuse one whose messages cannot fit."""
        if (agent, round) not in self._placed:
            try:
                self._placed[agent, round] = self._place(agent, round)
            except OutOfBudget as refusal:
                if refusal.need < np.inf:
                    raise
                self._placed[agent, round] = None
        if (placed := self._placed[agent, round]) is None:
            raise OutOfBudget
        return placed

    def _place(self, root: int, round: int) -> Placed:
        meter, search = self._meter, self.search
        if round > MAX_ROUNDS or extraction.is_crowded(search.indptr, search.indices, root):
            raise OutOfBudget
        lone, found, ports, agents, edges = extraction.core(search, root, round)
        meter.charge(STEP + extraction.EDGE_WORK * edges)
        # The ports' first actions are free, so a message has a row for each choice of them.
        if ports * (round - 1) + round - 2 > KEY_BITS or 2 * ROW_BYTES << ports > meter.memory:
            raise OutOfBudget
        meter.expect(4 << ports)
        meter.charge(_AGENT_WORK * len(found))
        kind, observed = self.kind(root), self.observed(root)
        ports_of = self._lone_branches(root, lone) if len(lone) else defaultdict(list)
        blocks: dict[int, dict[int, int]] = defaultdict(dict)
        for vertex, horizon, block in found.tolist():
            blocks[block][vertex] = horizon
        # All that a branch's agents can know of the other branches is in this earlier cone.
        context = self.place(root, round - 2).cone if round > 4 else observed if round == 4 else ()
        for horizons in blocks.values():
            branch, seen = self._branch(root, round, context, horizons)
            ports_of[branch].append(seen)
        classes = sorted(ports_of, key=lambda branch: branch.number)
        branches = tuple(chain.from_iterable([b] * len(ports_of[b]) for b in classes))
        cones = self._classes.cones
        cone = Cone(len(cones), round, kind, observed, branches, agents)
        cone = cones.setdefault((round, kind, branches), cone)
        return Placed(cone, list(chain.from_iterable(map(ports_of.__getitem__, classes))))

    def _lone_branches(self, root: int, ports: Int64s) -> dict[Branch, list[Vertices]]:
        """Class the neighbours that are branches by themselves in round 3: most, in a large graph.

        Only their kinds matter, and whom they observe.
        """
        self._meter.charge(_LONE_WORK * len(ports))
        vertices, alike = ports.tolist(), defaultdict(list)
        looks = self._degrees[ports].tolist()
        if self._kinds or self._directed:
            self._meter.charge(_AGENT_WORK * len(ports))
            looks = [(self.kind(v), self.observed(v), self._sees(v, root)) for v in vertices]
        for look, vertex in zip(looks, vertices, strict=True):
            alike[look].append(vertex)
        ports_of: dict[Branch, list[Vertices]] = defaultdict(list)
        for look, vertices in alike.items():
            if (key := (self.kind(root), look)) not in self._lone:
                self._lone[key], _ = self._branch(root, 3, (), {vertices[0]: 2})
            ports_of[self._lone[key]] += zip(vertices)
        return ports_of

    def _sees(self, agent: int, other: int) -> bool:
        return not self._directed or other in self.graph.row(agent)

    def _branch(
        self, root: int, round: int, context: Hashable, horizons: dict[int, int]
    ) -> tuple[Branch, Vertices]:
        block = self._block(root, round, horizons)
        if len(block.colours) > 2:
            block = self._canonical(block)
        key = round, context, tuple(block.colours), tuple(block.edges)
        branches = self._classes.branches
        if key not in branches:
            branch = self._build(block, round)
            branch.number = len(branches) + 1
            branches[key] = branch
        branch = branches[key]
        return branch, tuple(block.vertices[port] for port in branch.ports)

    def _block(self, root: int, round: int, horizons: dict[int, int]) -> _Block:
        """Describe a block, given the horizon of each of its agents."""
        vertices = [root, *(vertex for vertex, horizon in horizons.items() if horizon > 1)]
        numbers = dict(zip(vertices, range(len(vertices)), strict=True))
        colours = [_Colour(0, self.kind(root))]
        edges: list[tuple[int, int]] = []
        observers: dict[int, list[int]] = defaultdict(list)
        for number, vertex in enumerate(vertices[1:], 1):
            row, horizon = self.graph.row(vertex).tolist(), horizons[vertex]
            self._meter.charge(
                300 + (len(row) if len(vertices) == 2 else _BLOCK_EDGE_WORK * len(row))
            )
            if horizon == round - 1:
                edges.append((0, number))
            for head in row:
                if head in numbers:
                    edges.append((number, numbers[head]))
                elif head in horizons:
                    observers[head].append(number)
            colour = _Colour(round - horizon, self.kind(vertex), self.observed(vertex))
            if horizon > 2:
                cone, ports = self.place(vertex, horizon)
                pairs = zip(cone.branches, ports, strict=True)
                outside = tuple(b.number for b, seen in pairs if seen[0] not in numbers)
                colour = colour._replace(cone=cone.number, outside=outside)
            colours.append(colour)
        if observers:
            groups = Counter((self.kind(leaf), tuple(seen)) for leaf, seen in observers.items())
            for (kind, seen_by), count in groups.items():
                for number in seen_by:  # both ways, so that an undirected block stays so
                    edges += (number, len(colours)), (len(colours), number)
                colours.append(_Colour(round - 1, kind, ((kind, count),)))
        return _Block(vertices, colours, edges)

    def _canonical(self, block: _Block) -> _Block:
        """Renumber a block, by colour first, so that isomorphic blocks become equal."""
        block = _renumber(block, sorted(range(len(block.colours)), key=block.colours.__getitem__))
        ranks = _ranks(block.colours)
        if ranks[-1] == len(ranks) - 1:
            return block
        key, orders = (ranks, tuple(block.edges)), self._classes.orders
        if key not in orders:
            self._meter.charge(_FORM_WORK + 3 * _BLOCK_EDGE_WORK * len(block.edges))
            tails, heads = np.array(block.edges).T
            indptr = tails.searchsorted(np.arange(len(ranks) + 1))
            orders[key] = canonize(indptr, heads, np.array(ranks)).order.tolist()
        return _renumber(block, orders[key])

    def _build(self, block: _Block, round: int) -> Branch:
        self._meter.charge(STEP + 200 * len(block.colours))
        vertices, colours = block.vertices, block.colours
        numbers = dict(zip(vertices, range(len(vertices)), strict=True))
        rows: list[list[int]] = [[] for _ in colours]
        for tail, head in block.edges:
            rows[tail].append(head)
        factors: list[tuple[Factor, Scope]] = []
        for number, (colour, row) in enumerate(zip(colours, rows, strict=True)):
            horizon = round - colour.depth
            if horizon == 1:
                [(kind, count)] = colour.crowd
                scope = {Variable(observer, 0, kind): count for observer in row}
                factors.append((Leaves(kind, count, len(row)), scope))
            elif horizon == 2:
                factors.append(_threshold(block, number, row, colour.crowd))
            elif number:
                factors.append(self._marginal(vertices[number], horizon, numbers))
        root, ports = vertices[0], rows[0]
        depths = [colour.depth for colour, row in zip(colours, rows, strict=True) if 0 in row]
        heard = round - min(depths) - 1 if depths else 0
        if round > 4 and heard == round - 2 and len(ports) > 1:
            marginal, scope = self._marginal(root, round - 2, numbers)
            factors.append((Support(marginal), scope))
        elif round == 4 and heard == 2 and len(ports) > 2:
            threshold, scope = _threshold(block, 0, ports, self.observed(root))
            factors.append((Support(threshold), scope))
        kinds = [colours[port].kind for port in ports]
        earlier = [(leaf_branch(kind), [port]) for kind, port in zip(kinds, ports, strict=True)]
        if round > 3:
            pairs = zip(
                (before := self.place(root, round - 1)).cone.branches, before.ports, strict=True
            )
            earlier = [(b, [numbers[v] for v in seen]) for b, seen in pairs if seen[0] in numbers]
        return Branch(0, round, ports, kinds, heard, factors, earlier, _ranks(colours), block.edges)

    def _marginal(
        self, vertex: int, horizon: int, numbers: dict[int, int]
    ) -> tuple[Marginal, Scope]:
        """Return an agent's factor, exposing the branches that reach the numbered vertices."""
        cone, ports = self.place(vertex, horizon)
        # Equal branches are interchangeable, so the exposed ones may as well come first.
        branches = sorted(
            (branch.number, seen[0] not in numbers, seen)
            for branch, seen in zip(cone.branches, ports, strict=True)
        )
        bits = [
            bit
            for _, private, seen in branches
            if not private
            for bit in view_bits([numbers[v] for v in seen], horizon - 1)
        ]
        bits += view_bits([numbers[vertex]], horizon)
        return Marginal(cone, tuple(not private for _, private, _ in branches)), dict.fromkeys(
            bits, 1
        )


def _threshold(
    block: _Block, number: int, row: list[int], observed: Crowd
) -> tuple[Threshold, Scope]:
    """Return the factor of a node's first two actions, given the nodes that it observes."""
    colours, named = block.colours, [k for k in row if k < len(block.vertices)]
    counts: dict[int, int] = {}
    for k in row[len(named) :]:
        [(kind, count)] = colours[k].crowd
        counts[kind] = counts.get(kind, 0) + count
    shared = tuple(sorted(counts.items()))
    scope = dict.fromkeys(view_bits(named, 1) + view_bits([number], 2), 1)
    scope |= {Variable(number, 0, kind): count for kind, count in shared}
    kinds = tuple(colours[k].kind for k in named)
    return Threshold(colours[number].kind, observed, kinds, shared), scope


def _ranks(colours: list[_Colour]) -> tuple[int, ...]:
    """Number the distinct colours as they come."""
    numbers: dict[_Colour, int] = {}
    return tuple([numbers.setdefault(colour, len(numbers)) for colour in colours])


def _renumber(block: _Block, order: list[int]) -> _Block:
    new = dict(zip(order, range(len(order)), strict=True))
    return _Block(
        [block.vertices[old] for old in order[: len(block.vertices)]],
        [block.colours[old] for old in order],
        sorted([(new[tail], new[head]) for tail, head in block.edges]),
    )
