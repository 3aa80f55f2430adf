"""Sums of numbers that are held as natural logs, since they can be far below the least float."""

import math

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int32s


def log_sum(logs: Floats) -> float:
    """Return the log of a sum of exponentials."""
    top = float(logs.max())
    return top if top == -math.inf else top + math.log(np.exp(logs - top).sum())


@kernel(inline=True)
def log_add(a: float, b: float) -> float:
    """In a kernel, return the log of e^a + e^b."""
    high, low = max(a, b), min(a, b)
    return float(high + np.log1p(np.exp(low - high))) if low > high - 40 else high


@kernel(inline=True)
def add_scaled(top: float, total: float, log: float) -> tuple[float, float]:
    """In a kernel, add e^log to the sum total · e^top, which starts as 0 · e^−inf."""
    if log > top:
        return log, total * np.exp(top - log) + 1 if total else 1.0
    return top, total + np.exp(log - top) if log > top - 60 else total


@kernel
def log_sums(groups: Int32s, logs: Floats, wanted: Flags) -> Floats:
    """Sum the columns of `logs`, which has two rows, by group. Groups not `wanted` get −inf."""
    tops, sums = np.full((2, len(wanted)), -np.inf), np.zeros((2, len(wanted)))
    for column, group in enumerate(groups):
        if wanted[group]:
            for row in range(2):
                place = row, group
                tops[place], sums[place] = add_scaled(tops[place], sums[place], logs[row, column])
    for row in range(2):
        for group in range(len(wanted)):
            if sums[row, group] > 1:
                tops[row, group] += np.log(sums[row, group])
    return tops
