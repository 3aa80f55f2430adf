"""Sums of numbers that are held as natural logs, since they can be far below the least float."""

import math

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Floats


def log_sum(logs: Floats) -> float:
    """Return the log of a sum of exponentials."""
    top = float(logs.max())
    return top if top == -math.inf else top + math.log(np.exp(logs - top).sum())


@kernel(inline=True)
def log_add(a: float, b: float) -> float:
    """In a kernel, return the log of e^a + e^b."""
    high, low = max(a, b), min(a, b)
    return float(high + np.log1p(np.exp(low - high))) if low > high - 40 else high
