"""The result of `play`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.model import Model
from dynamics.model.signals import Signal
from dynamics.results.storage import Saved
from dynamics.results.tables import label_column
from dynamics.results.words import model_phrases
from topo.errors import whole_number
from topo.runtime.arrays import Floats

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Run(Saved):
    """One run. In the arrays, row k is round k + 1 and the columns follow `agents`.

    Attributes:
        graph: The network.
        rules: The model that was played: the signals' laws, the tie rule and so on.
        state: S, or `None` if the signals were given without it.
        signals: Each agent's private signal W_u.
        Z1: Z_u(1), each agent's log-odds from its signal and the prior.
        actions: A_u(t).
        Y: Y_u(t) = Z_u(t) − Z_u(1), what the actions seen have added (Claim 3.44). Agents who
            follow a majority hold no beliefs after round 1, and get NaN.
        settled: Whether every later round repeats the last, which then holds the limit.
        method: The engine that was used.
        notes: Why the run stops early, if it does.
        estimated: Whether the agents played estimates of their Bayesian rules.
    """

    graph: topo.Graph
    rules: Model
    state: int | None
    signals: NDArray[Any]
    Z1: Floats
    actions: NDArray[np.int8]
    Y: Floats
    settled: bool
    method: str
    notes: tuple[str, ...]
    estimated: bool = False

    @property
    def signal(self) -> Signal | dict[Hashable, Signal]:
        """The law of the private signals; or where agents differ, each one's."""
        return self.rules.signal_by_label(self.graph)

    @property
    def ties(self) -> str:
        """The tie rule."""
        return self.rules.ties.name

    @property
    def agents(self) -> tuple[Hashable, ...]:
        """The agents' labels, in the caller's order."""
        return self.graph.labels

    @property
    def rounds(self) -> int:
        """How many rounds are held."""
        return len(self.actions)

    @property
    def Z(self) -> Floats:
        """Z_u(t), the log-odds of S = 1 (Definition 3.1). It holds where a belief rounds to 1."""
        return self.Z1 + self.Y

    @property
    def beliefs(self) -> Floats:
        """X_u(t), the probability that each agent gives to S = 1."""
        return _belief(self.Z)

    def action(self, agent: Hashable, t: int | None = None) -> int:
        """Return A_u(t), by default in the last round."""
        return int(self.actions[self._place(agent, t)])

    def belief(self, agent: Hashable, t: int | None = None) -> float:
        """Return X_u(t), by default in the last round."""
        return float(_belief(sum(self.split(agent, t))))

    def split(self, agent: Hashable, t: int | None = None) -> tuple[float, float]:
        """Return Z_u(1) and Y_u(t), whose sum is Z_u(t) (Claim 3.44)."""
        place = self._place(agent, t)
        return float(self.Z1[place[1]]), float(self.Y[place])

    def model(self) -> dict[str, str]:
        """Return the model and the method, as saved results hold them."""
        facts = self.rules.to_dict() | {"method": self.method}
        return {name: fact for name, fact in facts.items() if (name, fact) != ("rule", "bayes")}

    def to_frame(self) -> pandas.DataFrame:
        """Return a row for each round and agent: `W`, `action`, `belief`, `Z`, `Z1` and `Y`."""
        import pandas

        frame = pandas.DataFrame(
            {
                "agent": label_column(self.agents, self.rounds),
                "round": np.arange(1, self.rounds + 1).repeat(self.graph.n),
                "W": np.tile(self.signals, self.rounds),
                "action": self.actions.ravel(),
                "belief": self.beliefs.ravel(),
                "Z": self.Z.ravel(),
                "Z1": np.tile(self.Z1, self.rounds),
                "Y": self.Y.ravel(),
            }
        )
        frame.attrs = {**self.model(), "state": self.state}
        return frame

    def plot(self, ax: Axes | None = None, *, positions: Any = None) -> Axes:
        """Draw the graph round by round, with beliefs as colours and actions as outlines.

        `positions` is as in `topo.draw`. A graph too large to draw gets curves instead: the share
        of agents that play 1, and the spread of the beliefs.
        """
        from dynamics.studies.runs.pictures import Played, plot_run

        state = [] if self.state is None else [f"S = {self.state}"]
        title = model_phrases(self.rules) + state + ["estimated rules"] * self.estimated
        played = Played(self.graph, self.actions, self.beliefs, self.settled)
        return plot_run(played, title, ax, positions)

    def _place(self, agent: Hashable, t: int | None) -> tuple[int, int]:
        t = self.rounds if t is None else whole_number(t, "the round", 1)
        if t > self.rounds and not self.settled:
            raise ValueError(f"round {t} was not played: the run ends at {self.rounds}")
        return min(t, self.rounds) - 1, self.graph.index(agent)

    def __repr__(self) -> str:
        state = "" if self.state is None else f", S = {self.state}"
        return (
            f"<Run: {self.actions[-1].sum():,} of {self.graph.n:,} agents play 1 in round "
            f"{self.rounds}{' and ever after' * self.settled}{state}; "
            f"{self.rules}{' (estimated)' * self.estimated}>"
        )


def _belief(z: Floats | float) -> Floats:
    odds = np.exp(-np.abs(z))
    return np.asarray(np.where(np.greater(z, 0), 1, odds) / (1 + odds))
