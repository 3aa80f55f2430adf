"""Isomorphism classes of light cones, which know of an agent's signal only a number: its *kind*.

Without its root a cone falls into *branches*. Given the root's own actions and S they are
independent, so each sends a *message*: the mass of each history of its *ports*, the agents that
the root observes. A class of branches holds the factors whose product is that message.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple


class Variable(NamedTuple):
    """An agent's action in a round. The root is agent 0.

    With round 0 it is a count: the ones among the first actions of the agents of horizon 1, and
    of this kind, that the agent shares with other observers.
    """

    agent: int
    round: int
    kind: int = 0


# A table's variables from the lowest bits up. An action maps to the number of factors that have
# brought it in, and a count to its largest value.
Scope = dict[Variable, int]

# Some agents, as pairs of a kind and how many are of it, in order of kind.
Crowd = tuple[tuple[int, int], ...]


def crowd_of(kinds: Iterable[int]) -> Crowd:
    return tuple(sorted(Counter(kinds).items()))


def crowd_size(crowd: Crowd) -> int:
    return sum(count for _, count in crowd)


@dataclass(frozen=True, slots=True)
class Leaves:
    """Agents of horizon 1 that the same `observers` see: a binomial count, once for each."""

    kind: int
    count: int
    observers: int

    @property
    def rows(self) -> float:
        return self.count + 1


@dataclass(frozen=True, slots=True)
class Threshold:
    """An agent of horizon 2, whose second action turns on counts of first actions.

    Attributes:
        observed: All the agents that it observes. Those in neither group below are summed out.
        named: The kinds of those whose first actions are variables.
        shared: Those whose first actions arrive as counts.
    """

    kind: int
    observed: Crowd
    named: tuple[int, ...]
    shared: Crowd

    @property
    def visible(self) -> Crowd:
        """The named and the shared agents together."""
        return tuple(sorted((Counter(self.named) + Counter(dict(self.shared))).items()))

    @property
    def private(self) -> Crowd:
        visible = dict(self.visible)
        return tuple((kind, count - visible.get(kind, 0)) for kind, count in self.observed)

    @property
    def rows(self) -> float:
        """About how many rows its table has."""
        return 3.0 * math.prod(count + 1 for _, count in self.shared) * 2.0 ** len(self.named)


@dataclass(frozen=True, slots=True)
class Marginal:
    """An agent of horizon 3 or more: its strategy, with the branches not `exposed` summed out."""

    cone: Cone
    exposed: tuple[bool, ...]


@dataclass(frozen=True, slots=True)
class Support:
    """The keys of the root's own factor, with mass 1: it drops histories that never occur."""

    factor: Marginal | Threshold


@dataclass(frozen=True, slots=True)
class Message:
    """A branch's message for the root's action in `round`, which may be before its own."""

    branch: Branch
    round: int


Factor = Leaves | Threshold | Marginal | Support | Message


class Network(NamedTuple):
    """Factors to multiply, and the variables to keep, from the lowest bit up."""

    factors: list[tuple[Factor, Scope]]
    output: list[Variable]


@dataclass(eq=False, slots=True)
class Branch:
    """A class of branches, together with what their agents see of the rest of the cone.

    Attributes:
        round: The root's round.
        ports: The agents that the root observes, in the order of a message's bits.
        kinds: The kind of each port.
        heard: How many of the root's actions the branch responds to.
        earlier: The branches into which it falls a round before, each with its ports here.
        colours: With the `edges`, the coloured graph whose automorphisms are the branch's.
    """

    number: int
    round: int
    ports: list[int]
    kinds: list[int]
    heard: int
    factors: list[tuple[Factor, Scope]]
    earlier: list[tuple[Branch, list[int]]]
    colours: Sequence[int] = ()
    edges: Sequence[tuple[int, int]] = ()

    def heard_by(self, round: int) -> int:
        return max(self.heard - (self.round - round), 0)

    def network(self, round: int) -> Network:
        """Return what makes the message for this round or an earlier one."""
        output = message_bits(self.ports, round, self.heard_by(round))
        if round == self.round:
            return Network(self.factors, output)
        factors: list[tuple[Factor, Scope]] = [
            (
                Message(part, round),
                dict.fromkeys(message_bits(ports, round, part.heard_by(round)), 1),
            )
            for part, ports in self.earlier
        ]
        return Network(factors, output)

    def __repr__(self) -> str:
        return f"<Branch {self.number}, to the kinds {self.kinds}>"


class LogError(NamedTuple):
    """The natural log of an error, and how far rounding may have moved it."""

    log: float
    doubt: float = 0.0


@dataclass(eq=False, slots=True)
class Cone:
    """A class of light cones: a multiset of branches, with equal ones side by side.

    Attributes:
        kind: The root's kind.
        observed: The agents that the root observes.
        agents: How many agents it holds.
    """

    number: int
    round: int
    kind: int
    observed: Crowd
    branches: tuple[Branch, ...]
    agents: int

    @property
    def degree(self) -> int:
        return crowd_size(self.observed)

    def __repr__(self) -> str:
        return f"<Cone {self.number}>"


def inputs_of(factor: Factor) -> list[Factor]:
    """Return the factors whose tables this one's is made from."""
    match factor:
        case Message(branch, round):
            return [inner for inner, _ in branch.network(round).factors]
        case Marginal(cone):
            return [Message(branch, cone.round) for branch in dict.fromkeys(cone.branches)]
        case Support(inner):
            return [inner]
    return []


@cache
def leaf_branch(kind: int) -> Branch:
    """Return the branch that a neighbour of this kind is for the root's second action."""
    return Branch(0, 2, [1], [kind], 0, [(Leaves(kind, 1, 1), {Variable(1, 1): 1})], [])


_action = cache(Variable)  # quicker than making each anew


def view_bits(agents: list[int], rounds: int) -> list[Variable]:
    """Lay out histories round by round, so that a shorter history is a prefix of the key."""
    return [_action(agent, round) for round in range(rounds, 0, -1) for agent in agents]


def message_bits(ports: list[int], round: int, heard: int) -> list[Variable]:
    return view_bits(ports, round - 1) + view_bits([0], heard)


def width(variable: Variable, amount: int) -> int:
    return 1 if variable.round else amount.bit_length()
