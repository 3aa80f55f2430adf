"""A checked question, apart from its graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dynamics.budget import Budget
from dynamics.signals import Signal

if TYPE_CHECKING:
    from dynamics.engines.cone import ConeCache


@dataclass(frozen=True)
class Request:
    """The arguments of `solve`, with the tie rule as its code."""

    signal: Signal
    ties: int
    rounds: int | None
    exact: bool
    budget: Budget
    method: str
    tolerance: float | None
    rng: np.random.Generator
    cache: ConeCache | None

    def share(self, fraction: float) -> Budget:
        """Return this part of the budget's work, with all of its memory."""
        return Budget(self.budget.work * fraction, self.budget.memory)
