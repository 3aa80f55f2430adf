"""The one kind of result that every engine returns."""

from dataclasses import dataclass, replace

import numpy as np

from dynamics.results.probability import Probabilities, Probability
from topo.runtime.arrays import Int64s

EVENTS = ("all_correct", "all_wrong", "disagreement")


@dataclass(frozen=True)
class Curves:
    """Probabilities by round. Row k is round k + 1, and what is not known is bounded by [0, 1].

    Attributes:
        errors: 1 − p_u(t), of shape (rounds, columns).
        events: The chances of `EVENTS` among all vertices, of shape (rounds, 3).
        vertices: The vertex of each column; by default all of the scope's, in order.
        last_change: For each column, a round after which its actions are proved never to change,
            or 0 if none is known. That round is among the rows.
        limit_errors: The limit for each column, where it is known other than by settling.
        limit_events: The chances of `EVENTS` in that limit.
        means: The mean error of the agents asked about, by round, where it has a bar of its own.
        limit_mean: The same in the limit.
        method: How they were computed, in a few words.
        notes: Sentences that a reader of the figures needs, such as that a rule oscillates.
        work: The steps that were spent.
    """

    errors: Probabilities
    events: Probabilities | None = None
    vertices: Int64s | None = None
    last_change: Int64s | None = None
    limit_errors: Probabilities | None = None
    limit_events: Probabilities | None = None
    means: Probabilities | None = None
    limit_mean: Probability | None = None
    method: str = ""
    notes: tuple[str, ...] = ()
    work: float = 0.0

    @staticmethod
    def nothing(*notes: str, work: float = 0.0) -> "Curves":
        """Return the result of an engine that found no figure."""
        none = np.zeros(0, np.int64)
        return Curves(Probabilities.unknown((0, 0)), vertices=none, notes=notes, work=work)

    @property
    def settled(self) -> bool:
        """Whether every later round is proved to repeat the last row, which is the limit."""
        return self.last_change is not None and bool(self.last_change.all())

    def columns(self, which: Int64s) -> "Curves":
        """Keep these columns, in this order."""
        place = as_index(which)
        return replace(
            self,
            errors=self.errors[:, place],
            vertices=which if self.vertices is None else self.vertices[which],
            last_change=None if self.last_change is None else self.last_change[place],
            limit_errors=None if self.limit_errors is None else self.limit_errors[place],
        )


def consensus_events(error: Probability) -> Probabilities:
    """Return the chances of `EVENTS` where all surely agree, and are wrong with this chance."""
    return Probabilities.of([error.complement(), error, Probability.exact(0.0)])


def as_index(columns: Int64s) -> Int64s | slice:
    """Return consecutive numbers as a slice, which indexes without copying."""
    if len(columns) and columns[0] >= 0 and (columns[1:] - columns[:-1] == 1).all():
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns
