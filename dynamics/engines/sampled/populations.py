"""Weighted samples of signal vectors, which favour the vectors on which agents go wrong.

A vector has a *tilt* θ, and each of its signals comes from (1 − θ) μ0 + θ μ1. The tilts 0 and 1
are the two states. Its weight under a state is its chance there over its chance in the mixture of
all tilts, so weighted sums are unbiased.
"""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.sampled.game import Game
from dynamics.model.signals import Finite
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int64s
from topo.runtime.bits import mix

TILTS = np.linspace(0, 1, 5)
LEAST_SHARES = np.array([0.05, 0.01, 0.01, 0.01, 0.05])  # of a population, for each tilt
_FAINTEST = 1e-15  # a private belief is kept this far from 0 and 1 in the weights
_FACTORS = 16  # so this many beliefs can be multiplied without underflow


class Block(NamedTuple):
    """A part of a population. The first four arrays are indexed by vertex and vector.

    Attributes:
        z: The private log-likelihood ratios.
        beliefs: The same as probabilities of S = 1, under an even prior.
        actions: Bit k is the action in round k + 1.
        y: Y in the last round played.
        weights: By tilt and vector. The first and the last row are those of the two states.
    """

    z: Floats
    beliefs: Floats
    actions: Int64s
    y: Floats
    weights: Floats

    @staticmethod
    def empty(n: int, size: int) -> "Block":
        z, beliefs, y = np.empty((3, n, size))
        return Block(z, beliefs, np.empty((n, size), np.int64), y, np.empty((len(TILTS), size)))


def draw(game: Game, shares: Floats, rng: np.random.Generator, block: Block) -> None:
    """Fill the block with new vectors, of which each tilt has its share."""
    size = block.z.shape[1]
    tilts = TILTS[np.searchsorted(shares.cumsum()[:-1], (np.arange(size) + rng.random()) / size)]
    for number, signal in enumerate(game.model.signals):
        vertices = np.flatnonzero(game.signal_numbers == number)
        if isinstance(signal, Finite):
            masses = [[w / signal.total for w in ws] for ws in (signal.weights0, signal.weights1)]
            seed = int(rng.integers(2**62))
            _draw_levels(signal.z, np.cumsum(masses, axis=1), vertices, tilts, seed, block)
            continue
        ones = rng.random((len(vertices), size)) < tilts
        z = np.empty(ones.shape)
        for state, where in enumerate((~ones, ones)):
            z[where] = signal.log_ratio(signal.sample(state, int(np.count_nonzero(where)), rng))
        block.z[vertices], block.beliefs[vertices] = z, 0.5 + 0.5 * np.tanh(z / 2)
    _weigh(block.beliefs, shares, block.weights)


def shares_for(errors: Floats) -> Floats:
    """Share out the next population in proportion to the errors that each tilt has just found."""
    found = errors / errors.sum() if errors.any() else np.full(len(TILTS), 1 / len(TILTS))
    return np.asarray(LEAST_SHARES + (1 - LEAST_SHARES.sum()) * found)


@kernel(inline=True)
def uniform(counter: int) -> float:
    """Return a number in [0, 1). Different counters give independent ones."""
    return (mix(counter) & (2**53 - 1)) * 2.0**-53


@kernel(borrows=True)
def _draw_levels(
    z: Floats, below: Floats, vertices: Int64s, tilts: Floats, seed: int, block: Block
) -> None:
    """Draw a finite signal, whose levels up to k have the mass `below[state, k]`."""
    size = len(tilts)
    for u in vertices:
        ratios, beliefs = block.z[u], block.beliefs[u]
        ratios[:], beliefs[:] = z[0], 1 / (1 + math.exp(-z[0]))
        for k in range(len(z) - 1):
            start, slope = below[0, k], below[1, k] - below[0, k]
            ratio, belief = z[k + 1], 1 / (1 + math.exp(-z[k + 1]))
            for b in range(size):
                above = uniform(seed + u * size + b) >= start + slope * tilts[b]
                ratios[b] = ratio if above else ratios[b]
                beliefs[b] = belief if above else beliefs[b]


@kernel
def _weigh(beliefs: Floats, shares: Floats, weights: Floats) -> None:
    """A signal with belief p has the density (1 − θ)(1 − p) + θp against μ0 + μ1."""
    n, size = beliefs.shape
    logs, product = np.zeros(weights.shape), np.ones(weights.shape)
    for u in range(n):
        for k in range(len(TILTS)):
            start, slope = 1 - TILTS[k], 2 * TILTS[k] - 1
            for b in range(size):
                product[k, b] *= max(start + slope * beliefs[u, b], _FAINTEST)
        if u % _FACTORS == _FACTORS - 1 or u == n - 1:
            for k in range(len(TILTS)):
                for b in range(size):
                    logs[k, b], product[k, b] = logs[k, b] + math.log(product[k, b]), 1.0
    for b in range(size):
        top, mixture = logs[:, b].max(), 0.0
        for k in range(len(TILTS)):
            weights[k, b] = math.exp(logs[k, b] - top)
            mixture += shares[k] * weights[k, b]
        for k in range(len(TILTS)):
            weights[k, b] /= mixture
