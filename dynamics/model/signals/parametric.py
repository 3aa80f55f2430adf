"""Non-atomic signals whose interval masses have closed forms."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dynamics.model.signals.base import NonAtomic
from dynamics.numerics.rationals import Number, rational
from topo.runtime import kernel
from topo.runtime.arrays import Floats


class PreciseLaw(NamedTuple):
    """The law of z in mpmath numbers.

    Attributes:
        end: z lies between −end and end.
        tails: Takes z and the state, and returns the chances below and above z.
    """

    end: Any
    tails: Callable[[Any, int], tuple[Any, Any]]


class Parametric(NonAtomic):
    """A symmetric signal whose law is a formula, and so can be had to any precision."""

    symmetric = True

    @abstractmethod
    def precise_law(self, mp: Any) -> PreciseLaw:
        """Return the law of z in this mpmath context."""


class Gaussian(Parametric):
    """N(−1, sigma²) when S = 0 against N(+1, sigma²) when S = 1. Beliefs are unbounded."""

    bounded = False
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

    def log_density(self, z: Floats) -> Floats:
        scale = self.sigma / 2
        return math.log(scale / math.sqrt(math.tau)) - (z * scale + 1 / self.sigma) ** 2 / 2

    def precise_law(self, mp: Any) -> PreciseLaw:
        sigma = mp.mpf(repr(self.sigma))

        def tails(z: Any, state: int) -> tuple[Any, Any]:
            score = z * sigma / 2 + (1 - 2 * state) / sigma
            far = mp.ncdf(-abs(score))
            return (far, 1 - far) if score < 0 else (1 - far, far)

        return PreciseLaw(mp.inf, tails)

    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        scale, shifts = self.sigma / 2, np.array([[1], [-1]]) / self.sigma
        masses = _log_normal_mass(low * scale + shifts, high * scale + shifts, (high - low) * scale)
        return masses[0], masses[1]

    def __str__(self) -> str:
        return f"gaussian:{repr(self.sigma).removesuffix('.0')}"


class Linear(Parametric):
    """The densities 1 ∓ strength·(2w − 1) on [0, 1]. Beliefs are bounded below strength 1."""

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

    def log_density(self, z: Floats) -> Floats:
        # That is 2pq²/strength, in the belief p = 1 − q.
        return np.asarray(math.log(2 / self.strength) + z + 3 * _log_belief(-z))

    def precise_law(self, mp: Any) -> PreciseLaw:
        strength = mp.mpf(repr(self.strength))

        def tails(z: Any, state: int) -> tuple[Any, Any]:
            x, slope = mp.tanh(z / 2) / strength, (2 * state - 1) * strength  # x = 2w − 1
            return (1 + x) * (2 + slope * (x - 1)) / 4, (1 - x) * (2 + slope * (x + 1)) / 4

        return PreciseLaw(2 * mp.atanh(strength), tails)

    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        # In the belief p = 1 − q, μ1 = (p_high − p_low)(p_high + p_low)/strength; μ0 has q's sum.
        p_low, p_high = _log_belief(low), _log_belief(high)
        q_low, q_high = _log_belief(-low), _log_belief(-high)
        width = p_high + q_low + np.log(-np.expm1(low - high) / self.strength)
        sum0, sum1 = np.log1p(np.exp(q_high - q_low)), np.log1p(np.exp(p_low - p_high))
        return width + (q_low + sum0), width + (p_high + sum1)

    def __str__(self) -> str:
        return f"linear:{repr(self.strength).removesuffix('.0')}"


def _log_belief(z: Floats) -> Floats:
    """That is −logaddexp(0, −z), which numpy computes several times more slowly."""
    return np.asarray(np.minimum(z, 0) - np.log1p(np.exp(-abs(z))))


def _log_normal_mass(low: Floats, high: Floats, width: Floats) -> Floats:
    from scipy.special import log_ndtr

    # Mirror into the lower tail, where the distribution function keeps its precision.
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    masses: Floats = near + np.log(-np.expm1(far - near))
    _mend_narrow_masses(masses, low, width)
    return masses


@kernel(borrows=True)
def _mend_narrow_masses(masses: Floats, low: Floats, width: Floats) -> None:
    """Where a difference of two tails cancels, integrate the density's series about the middle."""
    for state in range(2):
        for k in range(len(width)):
            half = width[k] / 2
            middle = low[state, k] + half
            if not half * (1 + abs(middle)) < 0.125:
                continue
            # The terms are He_j(middle) half^j / j!, with Hermite's polynomials He.
            total, even, odd = 1.0, 1.0, middle * half
            for j in range(2, 14, 2):
                even = half * (middle * odd - half * even) * (1 / j)
                odd = half * (middle * even - half * odd) * (1 / (j + 1))
                total += even * (1 / (j + 1))
            masses[state, k] = np.log(total * width[k] / math.sqrt(math.tau)) - middle * middle / 2
