"""The weight of the vectors in which each agent is wrong, and of those in which all are."""

import numpy as np

from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int64s, unsigned

_BYTE = 8  # rounds are scored this many at a time


def score(actions: Int64s, weights: Floats, rounds: int, playing: Flags) -> tuple[Floats, Floats]:
    """Score a block.

    Returns:
        Sums by round, column and state. The columns are each vertex's error, and then the events
        that all are wrong and that they disagree. Also the last round's errors of those who are
        `playing`, weighted by each tilt.
    """
    sums, patterns = np.zeros((len(actions) + 3, rounds, 2)), np.empty((1 << _BYTE, 2))
    some, every = np.bitwise_or.reduce(actions), np.bitwise_and.reduce(actions)
    _add_weights(actions, weights, patterns, 0, sums[:-3])
    _add_weights(np.stack([some, every]), weights, patterns, 0, sums[-3:-1])
    sums[-3, :, 0] = sums[-2, :, 0]  # all are wrong if every action is 1, or under S = 1 none
    _add_weights((some ^ every)[None], weights, patterns, 1, sums[-1:])
    ones = _ones(actions, rounds - 1, playing)
    errors = weights[0] * ones + weights[-1] * (np.count_nonzero(playing) - ones)
    return np.delete(sums, -2, axis=0).swapaxes(0, 1), (weights * errors).sum(axis=1)


@kernel
def _ones(actions: Int64s, bit: int, playing: Flags) -> Int64s:
    ones = np.zeros(actions.shape[1], np.int64)
    for u in range(len(actions)):
        if playing[u]:
            for b in range(len(ones)):
                ones[b] += (actions[u, b] >> bit) & 1
    return ones


@kernel(borrows=True)
def _add_weights(words: Int64s, weights: Floats, patterns: Floats, bit: int, sums: Floats) -> None:
    """Add to `sums[row, k]` the weight under S = 0 of the row's words whose bit k is 1, and the
    weight under S = 1 of those in which it is `bit`. `patterns` is scratch space.
    """
    for row in range(len(words)):
        for start in range(0, sums.shape[1], _BYTE):
            bits = min(sums.shape[1] - start, _BYTE)
            patterns[: 1 << bits] = 0.0
            for b in range(words.shape[1]):
                pattern = unsigned((words[row, b] >> start) & ((1 << bits) - 1))
                patterns[pattern, 0] += weights[0, b]
                patterns[pattern, 1] += weights[-1, b]
            for k in range(bits - 1, -1, -1):  # take out the highest bit, and fold the rest
                for low in range(1 << k):
                    high = low + (1 << k)
                    sums[row, start + k, 0] += patterns[high, 0]
                    sums[row, start + k, 1] += patterns[high if bit else low, 1]
                    patterns[low, 0] += patterns[high, 0]
                    patterns[low, 1] += patterns[high, 1]
