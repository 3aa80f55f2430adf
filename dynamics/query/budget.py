"""How much a call may compute. Counting work, not seconds, makes answers repeatable."""

import math
import numbers
from dataclasses import dataclass

GIB = 2**30
DEFAULT_WORK = 2e10
DEFAULT_MEMORY = 5 * GIB


@dataclass(frozen=True)
class Budget:
    """Caps on the work and the memory of one call.

    Attributes:
        work: Elementary steps, each about 10 ns of one core.
        memory: Bytes held in the engines' tables at one time.
    """

    work: float = DEFAULT_WORK
    memory: float = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        _check(self.work, "the budget's work")
        _check(self.memory, "the budget's memory")


def as_budget(budget: Budget | float | None) -> Budget:
    """Read a `budget` argument. A plain number multiplies the default work, not the memory."""
    if isinstance(budget, Budget):
        return budget
    return Budget() if budget is None else Budget(DEFAULT_WORK * _check(budget, "the budget"))


def _check(value: object, name: str) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 < float(value) < math.inf
    ):
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


class OutOfBudget(Exception):
    """A step would not fit. `need` is the work that might see the job through, or infinite."""

    def __init__(self, need: float = math.inf) -> None:
        self.need = need


class Meter:
    """Counts an engine's work against its budget, before that work is done."""

    def __init__(self, budget: Budget) -> None:
        self.work, self.memory, self.spent = budget.work, budget.memory, 0.0

    @property
    def left(self) -> float:
        """The work that may still be spent."""
        return self.work - self.spent

    def expect(self, work: float) -> None:
        """Raise `OutOfBudget` if this much more work would not fit."""
        if work > self.left:
            raise OutOfBudget(self.spent + work)

    def charge(self, work: float) -> None:
        """Spend this much work, if it fits."""
        self.expect(work)
        self.spent += work

    def reserve(self, size: float) -> None:
        """Raise `OutOfBudget` unless this many bytes can be held at once."""
        if size > self.memory:
            raise OutOfBudget
