"""What an engine or a rule of thumb hands to a `Solution`."""

from dataclasses import dataclass

from dynamics.probability import Probabilities, Probability

EVENTS = ("all_correct", "all_wrong", "disagreement")


@dataclass(frozen=True)
class Curves:
    """Probabilities by round. Row k is round k + 1.

    Attributes:
        errors: 1 − p_u(t), of shape (rounds, agents).
        events: The chances of `EVENTS`, of shape (rounds, 3), where the whole graph was solved.
        settled: Whether every later round is proved to repeat the last row, which is the limit.
        limit_errors: The limit for each agent, where it is known other than by settling.
        limit_events: The chances of `EVENTS` in that limit.
        means: The mean error by round, where a simulation gives it a bar of its own.
        limit_mean: The same in the limit.
        method: How they were computed, in a few words.
        notes: Sentences that a reader of the figures needs, such as that a rule oscillates.
    """

    errors: Probabilities
    events: Probabilities | None = None
    settled: bool = False
    limit_errors: Probabilities | None = None
    limit_events: Probabilities | None = None
    means: Probabilities | None = None
    limit_mean: Probability | None = None
    method: str = ""
    notes: tuple[str, ...] = ()
