"""From an agent of a graph to the class of its light cone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.cone import extraction
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.shapes import (
    LEAF,
    Branch,
    Cone,
    Factor,
    Leaves,
    Marginal,
    Scope,
    Support,
    Threshold,
    view_bits,
)
from dynamics.engines.cone.tables import KEY_BITS, ROW_BYTES
from dynamics.query.budget import OutOfBudget
from topo.canonical import canonize

MAX_ROUNDS = KEY_BITS // 2 + 1  # a key holds the history of the root and of one neighbour
_BLOCK_EDGE_WORK = 30  # to follow an edge in the interpreter
_FORM_WORK = 15_000


@dataclass
class Classes:
    """The classes met so far, in any graph. Keys are compared whole, never by a hash alone."""

    cones: dict[tuple[int, tuple[Branch, ...]], Cone] = field(default_factory=dict)
    branches: dict[Hashable, Branch] = field(default_factory=dict)
    orders: dict[Hashable, list[int]] = field(default_factory=dict)


class Placed(NamedTuple):
    """An agent's class, and the vertices that are the ports of each of its branches."""

    cone: Cone
    ports: list[list[int]]


class _Block(NamedTuple):
    """The root, the agents of horizon 2 or more in one block, and then its kinds of leaves."""

    vertices: list[int]
    colours: list[tuple[int, ...]]
    edges: list[tuple[int, int]]


class Classifier:
    """Classes the cones of one graph."""

    def __init__(self, graph: topo.Graph, classes: Classes, meter: JobMeter) -> None:
        self.graph, self._classes, self._meter = graph, classes, meter
        self._scratch = extraction.scratch_for(graph.n)
        self._placed: dict[tuple[int, int], Placed | None] = {}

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
        graph = self.graph
        if (
            round > MAX_ROUNDS
            or extraction.crowded(graph.indptr, graph.indices, np.array([root]))[0]
        ):
            raise OutOfBudget
        found, agents, edges = extraction.core(
            graph.indptr, graph.indices, root, round, self._scratch
        )
        self._meter.charge(STEP + extraction.EDGE_WORK * edges)
        if len(found):
            # The ports' first actions are free, so a message has a row for each choice of them.
            ports = int(np.bincount(found[found[:, 1] == round - 1, 2]).max())
            if (
                ports * (round - 1) + round - 2 > KEY_BITS
                or 2 * ROW_BYTES << ports > self._meter.memory
            ):
                raise OutOfBudget
            self._meter.expect(4 << ports)
        self._meter.charge(_BLOCK_EDGE_WORK * len(found))
        blocks: dict[int, dict[int, int]] = defaultdict(dict)
        for vertex, horizon, block in found.tolist():
            blocks[block][vertex] = horizon
        # All that a branch's agents can know of the other branches is in this earlier cone.
        context = (
            self.place(root, round - 2).cone if round > 4 else len(graph.row(root)) * (round - 3)
        )
        slots = [self._branch(root, round, context, horizons) for horizons in blocks.values()]
        slots.sort(key=lambda slot: slot[0].number)
        branches, cones = tuple(branch for branch, _ in slots), self._classes.cones
        if (round, branches) not in cones:
            cones[round, branches] = Cone(len(cones), round, branches, agents)
        return Placed(cones[round, branches], [ports for _, ports in slots])

    def _branch(
        self, root: int, round: int, context: Hashable, horizons: dict[int, int]
    ) -> tuple[Branch, list[int]]:
        block = self._block(root, round, horizons)
        if len(block.colours) > 2:
            block = self._canonical(block)
        key, branches = (context, tuple(block.colours), tuple(block.edges)), self._classes.branches
        if key not in branches:
            branch = self._build(block, round)
            branch.number = len(branches) + 1
            branches[key] = branch
        branch = branches[key]
        return branch, [block.vertices[port] for port in branch.ports]

    def _block(self, root: int, round: int, horizons: dict[int, int]) -> _Block:
        """Describe a block. An agent's colour holds its horizon and all that hangs from it."""
        vertices = [root, *(vertex for vertex, horizon in horizons.items() if horizon > 1)]
        numbers = dict(zip(vertices, range(len(vertices)), strict=True))
        colours: list[tuple[int, ...]] = [(-round,)]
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
            colour: tuple[int, ...] = (-horizon, len(row))
            if horizon > 2:
                cone, ports = self.place(vertex, horizon)
                slots = zip(cone.branches, ports, strict=True)
                colour += (cone.number, *(b.number for b, seen in slots if seen[0] not in numbers))
            colours.append(colour)
        for seen_by, count in Counter(map(tuple, observers.values())).items() if observers else ():
            for number in seen_by:  # both ways, so that an undirected block stays so
                edges += (number, len(colours)), (len(colours), number)
            colours.append((-1, count))
        return _Block(vertices, colours, edges)

    def _canonical(self, block: _Block) -> _Block:
        """Renumber a block, by colour first, so that isomorphic blocks become equal."""
        block = _renumber(block, sorted(range(len(block.colours)), key=block.colours.__getitem__))
        colours = block.colours
        ranks = tuple(
            map({c: k for k, c in enumerate(dict.fromkeys(colours))}.__getitem__, colours)
        )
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
            if colour[0] == -1:
                factors.append((Leaves(colour[1], len(row)), {(k, 0): colour[1] for k in row}))
            elif colour[0] == -2:
                named = [k for k in row if k < len(vertices)]
                shared = sum(colours[k][1] for k in row if k >= len(vertices))
                scope = dict.fromkeys(view_bits(named, 1) + view_bits([number], 2), 1)
                scope |= {(number, 0): shared} if shared else {}
                factors.append((Threshold(colour[1], len(named), shared), scope))
            elif number:
                factors.append(self._marginal(vertices[number], -colour[0], numbers))
        heard = max((-colours[k][0] - 1 for k, row in enumerate(rows) if 0 in row), default=0)
        if round > 4 and heard == round - 2 and len(rows[0]) > 1:
            marginal, scope = self._marginal(vertices[0], round - 2, numbers)
            factors.append((Support(marginal), scope))
        elif round == 4 and heard == 2 and len(rows[0]) > 2:
            rule = Threshold(len(self.graph.row(vertices[0])), len(rows[0]), 0)
            factors.append(
                (Support(rule), dict.fromkeys(view_bits(rows[0], 1) + view_bits([0], 2), 1))
            )
        earlier = [(LEAF, [port]) for port in rows[0]]
        if round > 3:
            cone, ports = self.place(vertices[0], round - 1)
            slots = zip(cone.branches, ports, strict=True)
            earlier = [(b, [numbers[v] for v in seen]) for b, seen in slots if seen[0] in numbers]
        return Branch(0, round, rows[0], heard, factors, earlier)

    def _marginal(
        self, vertex: int, horizon: int, numbers: dict[int, int]
    ) -> tuple[Marginal, Scope]:
        """Return an agent's factor, exposing the branches that reach the numbered vertices."""
        cone, ports = self.place(vertex, horizon)
        # Equal branches are interchangeable, so the exposed ones may as well come first.
        slots = sorted(
            (branch.number, seen[0] not in numbers, seen)
            for branch, seen in zip(cone.branches, ports, strict=True)
        )
        bits = [
            bit
            for _, private, seen in slots
            if not private
            for bit in view_bits([numbers[v] for v in seen], horizon - 1)
        ]
        bits += view_bits([numbers[vertex]], horizon)
        return Marginal(cone, tuple(not private for _, private, _ in slots)), dict.fromkeys(bits, 1)


def _renumber(block: _Block, order: list[int]) -> _Block:
    new = dict(zip(order, range(len(order)), strict=True))
    return _Block(
        [block.vertices[old] for old in order[: len(block.vertices)]],
        [block.colours[old] for old in order],
        sorted([(new[tail], new[head]) for tail, head in block.edges]),
    )
