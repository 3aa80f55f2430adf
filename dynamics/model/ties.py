"""The step from a belief to an action (Definition 2.2), which every engine shares."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats


@dataclass(frozen=True)
class TieRule:
    """What an indifferent agent plays.

    Attributes:
        name: The value of the `ties` argument.
        plays: The chance that it plays 1, at the index 2·first + previous of its own first and
            previous actions. Round 1 uses index 0.
    """

    name: str
    plays: tuple[Fraction | int, ...]

    @cached_property
    def code(self) -> int:
        """The rule as the four bits that `action` reads. A coin reads as 0."""
        return sum(int(play) << index for index, play in enumerate(self.plays))

    @cached_property
    def random(self) -> bool:
        """Whether the rule ever tosses a coin."""
        return any(0 < play < 1 for play in self.plays)

    @property
    def constant(self) -> bool:
        """Whether all indifferent agents take one and the same action."""
        return len(set(self.plays)) == 1 and not self.random

    def intentions(self, leads: Array, history: Array) -> Floats:
        """Return the chance of intending 1 by run and agent, where `leads` has its sign.

        `history` holds the earlier actions by run, round and agent.
        """
        own = 2 * history[:, 0] + history[:, -1] if history.shape[1] else 0
        return np.where(leads == 0, np.array(self.plays, float)[own & 3], leads > 0)

    def __str__(self) -> str:
        return self.name


OWN = TieRule("own", (0, 0, 1, 1))
PREVIOUS = TieRule("previous", (0, 1, 0, 1))
ZERO = TieRule("zero", (0, 0, 0, 0))
ONE = TieRule("one", (1, 1, 1, 1))
RANDOM = TieRule("random", (Fraction(1, 2),) * 4)
TIE_RULES = {rule.name: rule for rule in (OWN, PREVIOUS, ZERO, ONE, RANDOM)}


def as_tie_rule(ties: str) -> TieRule:
    """Find a tie rule by its name."""
    if not isinstance(ties, str) or ties not in TIE_RULES:
        raise ValueError(f"unknown tie rule {ties!r}: choose from {', '.join(TIE_RULES)}")
    return TIE_RULES[ties]


@kernel(inline=True)
def action(lead: float, code: int, first: int, previous: int) -> int:
    """Return the action of an agent whose odds on S = 1, less 1, have the sign of `lead`.

    That sign must be exact. `code` is the tie rule's, and `first` and `previous` are the agent's
    own earlier actions; in round 1, pass 0 for both.
    """
    if lead != 0:
        return 1 if lead > 0 else 0
    return code >> ((2 if first else 0) + (1 if previous else 0)) & 1
