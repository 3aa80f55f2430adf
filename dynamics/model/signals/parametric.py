"""Non-atomic signals whose interval masses have closed forms."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dynamics.model.signals.base import NonAtomic
from dynamics.numerics.rationals import Number, rational
from topo.runtime.arrays import Floats


class Gaussian(NonAtomic):
    """N(−1, sigma²) when S = 0 against N(+1, sigma²) when S = 1. Beliefs are unbounded."""

    bounded = False
    symmetric = True
    z_range = (-math.inf, math.inf)

    def __init__(self, sigma: Number) -> None:
        exact = rational(sigma, "sigma")
        if exact <= 0:
            raise ValueError(f"sigma must be positive, not {sigma}")
        if not 1 <= 100 * exact <= 10**8:
            raise ValueError(f"sigma must lie between 0.01 and 1e6, not {sigma}")
        self.sigma = float(exact)

    def sample(self, state: int, size: int | tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.normal(1 if state else -1, self.sigma, size)

    def log_ratio(self, values: ArrayLike) -> Floats:
        return 2 * self._inside(values, -math.inf, math.inf) / self.sigma**2

    def exact_pooled_error(self, count: int) -> float:
        from scipy.special import log_ndtr

        return float(log_ndtr(-math.sqrt(count) / self.sigma))

    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        scale, shift = self.sigma / 2, 1 / self.sigma
        low, high, width = low * scale, high * scale, (high - low) * scale
        return (
            _log_normal_mass(low + shift, high + shift, width),
            _log_normal_mass(low - shift, high - shift, width),
        )

    def __str__(self) -> str:
        return f"gaussian:{repr(self.sigma).removesuffix('.0')}"


class Linear(NonAtomic):
    """The densities 1 ∓ strength·(2w − 1) on [0, 1]. Beliefs are bounded below strength 1."""

    symmetric = True

    def __init__(self, strength: Number) -> None:
        exact = rational(strength, "the strength of a linear signal")
        if exact == 0:
            raise ValueError("a linear signal of strength 0 is uninformative")
        if not 0 < exact <= 1 or float(exact) < 1e-6:
            raise ValueError(
                f"the strength of a linear signal must lie between 1e-6 and 1, not {strength}"
            )
        self.strength = float(exact)
        self.bounded = self.strength < 1
        end = 2 * math.atanh(self.strength) if self.bounded else math.inf
        self.z_range = (-end, end)

    def sample(self, state: int, size: int | tuple[int, ...], rng: np.random.Generator) -> Floats:
        # μ1 mixes the uniform density with 2w, which is that of the root of a uniform draw.
        uniform = rng.random(size)
        draws = np.where(rng.random(size) < self.strength, np.sqrt(uniform), uniform)
        return draws if state else 1 - draws

    def log_ratio(self, values: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return 2 * np.arctanh(self.strength * (2 * self._inside(values, 0, 1) - 1))

    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        # In the belief p = 1 − q, μ1 = (p_high − p_low)(p_high + p_low)/strength; μ0 has q's sum.
        p_low, p_high, q_low, q_high = (-np.logaddexp(0, z) for z in (-low, -high, low, high))
        width = p_high + q_low + np.log(-np.expm1(low - high) / self.strength)
        return width + np.logaddexp(q_low, q_high), width + np.logaddexp(p_low, p_high)

    def __str__(self) -> str:
        return f"linear:{repr(self.strength).removesuffix('.0')}"


def _log_normal_mass(low: Floats, high: Floats, width: Floats) -> Floats:
    from scipy.special import log_ndtr

    # Mirror into the lower tail, where the distribution function keeps its precision.
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    result: Floats = near + np.log(-np.expm1(far - near))
    middle = (low + high) / 2
    narrow = width * (1 + abs(middle)) < 3e-3  # the difference above would cancel
    x, w = middle[narrow], width[narrow]
    result[narrow] = np.log(w * (1 + (x * x - 1) * w * w / 24) / math.sqrt(math.tau)) - x * x / 2
    return result
