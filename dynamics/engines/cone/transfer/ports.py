"""A branch of round 3, as ports whose second actions turn on tallies of first actions."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import counts
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import Players
from dynamics.engines.cone.shapes import Branch, Crowd, Leaves, Threshold, crowd_of
from dynamics.numerics.masses import REAL, to_logs
from topo.runtime.arrays import Flags, Floats, Int64s

_DIGITS = 12  # rules that agree to so many are one, which moves the error by as little


class Rules(NamedTuple):
    """The ways in which a port's second action can depend on the leaves that it shares.

    Attributes:
        chosen: The rule for each own first action and then each tally of the named agents.
        chances: By rule, tally of the shared leaves, second action and state of the world.
        splits: Whether both second actions occur. A forced one is filed as 0, as it tells nothing.
    """

    chosen: Int64s
    chances: Floats
    splits: Flags

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


class Group(NamedTuple):
    """Agents of one kind, of whose first actions only the number of ones matters.

    Attributes:
        strides: What each of those ones adds to the tally of each port.
        masses: For each number of ones, its chance under S = 0 and S = 1.
    """

    strides: tuple[int, ...]
    masses: Floats


class Ports(NamedTuple):
    """The ports whose second actions may tell something, and the first actions that they see.

    Attributes:
        seen: The groups that the root sees too. Their tallies index `Rules.chosen`.
        root: What a first action 1 of the root adds to those tallies.
        hidden: The groups of shared leaves. Their tallies index `Rules.chances`.
    """

    rules: list[Rules]
    seen: list[Group]
    root: tuple[int, ...]
    hidden: list[Group]

    @property
    def cases(self) -> int:
        """The number of ways in which the seen groups can play."""
        return math.prod(len(group.masses) for group in self.seen)

    @property
    def states(self) -> int:
        """A bound on the number of states."""
        return math.prod(rules.chances.shape[1] for rules in self.rules)


def rules_of(port: Threshold, players: Players, meter: JobMeter) -> Rules:
    logs = counts.second_actions(port, players, meter)
    meter.charge(3 * STEP + 10 * logs.size)
    logs = logs.reshape(-1, *logs.shape[2:])
    splits = np.isfinite(logs.max(axis=(1, 3)).min(axis=1))
    logs[~splits, :, 0], logs[~splits, :, 1] = 0, -np.inf
    numbers: dict[bytes, int] = {}
    chosen = [numbers.setdefault(rule.tobytes(), len(numbers)) for rule in logs.round(_DIGITS) + 0]
    firsts = np.unique(chosen, return_index=True)[1]
    return Rules(np.array(chosen), np.exp(logs[firsts]), splits[firsts])


def ports_of(branch: Branch, players: Players, rules_for: Callable[[Threshold], Rules]) -> Ports:
    """Read the factors of a branch of round 3."""
    rules: list[Rules] = []
    seen: dict[int, dict[int, int]] = defaultdict(dict)  # by agent and port, the stride
    shared: dict[int, tuple[int, dict[int, int]]] = {}  # by agent, its port and strides by kind
    for factor, scope in branch.factors:
        if isinstance(factor, Threshold) and (own := rules_for(factor)).splits.any():
            *named, agent = [variable.agent for variable in scope if variable.round == 1]
            port, strides = len(rules), _strides(crowd_of(factor.named), players)
            for other, kind in zip(named, factor.named, strict=True):
                seen[other][port] = strides[kind]
            seen[agent][port] = len(own.chosen) // 2 * players[factor.kind].reveals
            shared[agent] = port, _strides(factor.shared, players)
            rules.append(own)

    def in_order(strides: dict[int, int]) -> tuple[int, ...]:
        return tuple(strides.get(port, 0) for port in range(len(rules)))

    def groups(sizes: Counter[tuple[int, tuple[int, ...]]]) -> list[Group]:
        return [
            Group(strides, _chances(players, kind, count))
            for (kind, strides), count in sizes.items()
            if players[kind].reveals
        ]

    hidden: Counter[tuple[int, tuple[int, ...]]] = Counter()
    for factor, scope in branch.factors:
        if isinstance(factor, Leaves):
            observers = [shared[variable.agent] for variable in scope if variable.agent in shared]
            if observers:
                strides = {port: by_kind[factor.kind] for port, by_kind in observers}
                hidden[factor.kind, in_order(strides)] += factor.count
    pairs = zip(branch.kinds, branch.ports, strict=True)
    visible = Counter((kind, in_order(seen[agent])) for kind, agent in pairs)
    return Ports(rules, groups(visible), in_order(seen[0]), groups(hidden))


def _strides(crowd: Crowd, players: Players) -> dict[int, int]:
    return counts.Tallies(crowd, players).step


def _chances(players: Players, kind: int, count: int) -> Floats:
    logs = to_logs(players[kind].first_counts(count, REAL)[1])
    return np.asarray(np.exp(logs.cumsum(axis=1)))
