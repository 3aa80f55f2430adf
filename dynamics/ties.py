"""The step from a belief to an action (Definition 2.2), which every engine shares."""

from dynamics.signals import Finite
from topo.runtime import kernel

RULES = ("own", "previous", "zero", "one")
OWN, PREVIOUS, ZERO, ONE = range(4)


def tie_code(ties: str) -> int:
    """Check the name of a tie rule, and return the number by which kernels know it."""
    if ties not in RULES:
        raise ValueError(f"unknown tie rule {ties!r}: choose from {', '.join(RULES)}")
    return RULES.index(ties)


@kernel(inline=True)
def action(lead: int, rule: int, first: int, previous: int) -> int:
    """Return the action of an agent whose odds on S = 1, less 1, have the sign of `lead`.

    That sign must be exact. `first` and `previous` are the agent's own earlier actions; in
    round 1, pass 0 for both.
    """
    if lead != 0:
        return 1 if lead > 0 else 0
    if rule == OWN:
        return 1 if first else 0
    if rule == PREVIOUS:
        return 1 if previous else 0
    return 1 if rule == ONE else 0


def first_one(signal: Finite, ties: int) -> int:
    """Return the lowest level on which an agent plays 1 in round 1."""
    pairs = zip(signal.weights0, signal.weights1, strict=True)
    return [action((w1 > w0) - (w1 < w0), ties, 0, 0) for w0, w1 in pairs].index(1)
