"""The question put to a rule, and the shape of its answer."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.bounds import round_two
from dynamics.budget import Budget
from dynamics.curves import EVENTS, Curves
from dynamics.probability import Probabilities, Probability
from dynamics.signals import Finite, Signal
from dynamics.ties import OWN

USUAL_SHARE = 0.01  # of the budget's work, unless the caller insists on exactness or a tolerance
LIMIT_ROUNDS = 20  # the most rounds that are reported on the way to a limit
_LIMIT_CELLS = 4_000_000
_CELL_BYTES = 100


@dataclass(frozen=True)
class Problem:
    """A network, the agents to report, the model, and `rounds`, which is `None` for the limit."""

    graph: topo.Graph
    agents: NDArray[np.intp]
    signal: Signal
    ties: int
    rounds: int | None
    budget: Budget

    def __post_init__(self) -> None:
        fitting = int(self.budget.memory / (_CELL_BYTES * (len(self.agents) + len(EVENTS))))
        if self.rows > fitting:
            raise topo.TooLarge(
                f"the memory budget holds {fitting:,} rounds of errors for {len(self.agents):,} "
                f"agents, not {self.rows:,}: ask for fewer rounds or agents"
            )

    @property
    def rows(self) -> int:
        """How many rounds are reported."""
        return self.rounds or max(2, min(LIMIT_ROUNDS, _LIMIT_CELLS // len(self.agents)))

    def curves(self, table: Probabilities, method: str, notes: tuple[str, ...]) -> Curves:
        """Cut a table into curves.

        Its columns are the agents and then `EVENTS`. The limit, if asked for, is its last row.
        """
        count, limit = len(self.agents), self.rounds is None
        rounds = table[:-1] if limit else table
        return Curves(
            rounds[:, :count],
            rounds[:, count:],
            limit_errors=table[-1, :count] if limit else None,
            limit_events=table[-1, count:] if limit else None,
            method=method,
            notes=notes,
        )


def first_error(signal: Signal) -> Probability:
    """Return the error in round 1, when every rule acts on the private belief alone."""
    if isinstance(signal, Finite):
        lesser = map(min, signal.weights0, signal.weights1)
        return Probability.exact(Fraction(sum(lesser), 2 * signal.total))
    return Probabilities.exact(round_two(signal, OWN, [0])).at(0)


def exact_table(fractions: NDArray[np.object_]) -> Probabilities:
    """Make exact probabilities from an array of `Fraction`s, in which many are equal."""
    places: dict[Fraction, int] = {}
    which = [places.setdefault(fraction, len(places)) for fraction in fractions.ravel().tolist()]
    return Probabilities.of(map(Probability.exact, places))[np.reshape(which, fractions.shape)]
