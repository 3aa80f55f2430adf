"""A herd, as the user sees it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynamics.model import Model
from dynamics.results.probability import Probability
from dynamics.results.storage import Saved
from topo.errors import plural
from topo.runtime.arrays import Flags, Floats

_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Herd(Saved):
    """Signal vectors on which some agents are proved to play one action for ever.

    It is a union of disjoint boxes; or, if it has `leaders`, the vectors on which at least
    `quorum` of those play the action in round 1.

    Attributes:
        action: What the agents play.
        round: The round from which they all do.
        agents: Their labels.
        chance: The chance of the herd in the state in which its action is wrong. Half of it is a
            lower bound on these agents' errors in every round. The bounds of the two actions add.
        leaders: Agents whom all of these observe.
        quorum: How many of the leaders start the herd.
        low: By box and agent, the log-likelihood ratio z lies in (low, high]. The boxes that
            carry the most of `chance` come first.
        high: The other ends.
        model: The model in which it holds.
    """

    action: int
    round: int
    agents: tuple[Hashable, ...]
    chance: Probability
    model: Model
    leaders: tuple[Hashable, ...] = ()
    quorum: int = 0
    low: Floats | None = None
    high: Floats | None = None

    def contains(self, signals: ArrayLike) -> Flags:
        """Tell which rows of private signals, with a column for each of `agents`, are inside."""
        rows = np.asarray(signals)
        if rows.shape[-1:] != (len(self.agents),):
            raise ValueError(f"give {plural(len(self.agents), 'signal')} in each row")
        z = self.model.signal.log_ratio(rows)
        if self.low is None or self.high is None:
            first = np.where(z == 0, int(self.model.ties.plays[0]), z > 0)
            leading = [self.agents.index(leader) for leader in self.leaders]
            return np.asarray((first[..., leading] == self.action).sum(axis=-1) >= self.quorum)
        inside = [
            ((self.low < row) & (row <= self.high)).all(axis=1).any()
            for row in z.reshape(-1, len(self.agents))
        ]
        return np.array(inside, bool).reshape(z.shape[:-1])

    def to_dict(self) -> dict[str, Any]:
        """Return the herd as JSON can hold it, with only the number of agents and of boxes."""
        return {
            "action": self.action,
            "round": self.round,
            "agents": len(self.agents),
            "chance": self.chance.to_dict(),
            "leaders": list(self.leaders),
            "quorum": self.quorum,
            "boxes": 0 if self.low is None else len(self.low),
        }

    def condition(self) -> str:
        """Say in words which signal vectors belong."""
        if self.low is not None:
            boxes = f"one of {len(self.low):,} boxes" if len(self.low) > 1 else "a certain box"
            return f"the signals lie in {boxes}"
        names = ", ".join(map(str, self.leaders[:_NAMED]))
        names += f" and {len(self.leaders) - _NAMED:,} more" * (len(self.leaders) > _NAMED)
        who = "all" if self.quorum == len(self.leaders) else f"at least {self.quorum:,}"
        return f"{who} of the agents {names} play {self.action} in round 1"

    def __str__(self) -> str:
        who = f"{len(self.agents):,} agents play" if len(self.agents) > 1 else "the agent plays"
        return (
            f"If {self.condition()}, {who} {self.action} from round {self.round} on. "
            f"When S = {1 - self.action} that has the chance {self.chance.text()}."
        )

    def __repr__(self) -> str:
        return f"<Herd: {self}>"
