"""A signal made of any two scipy distributions with a strictly monotone likelihood ratio."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynamics.model.signals.base import NonAtomic
from topo.runtime.arrays import Floats

_LARGEST_LUMP = 1e-9  # the precision of an exact probability
_PRECISION = 1e-13  # of a mass, which is a difference of two of scipy's


class Continuous(NonAtomic):
    """Two continuous scipy distributions, for S = 0 and S = 1.

    Each is frozen, like `norm(1, 2)`, or of the newer kind, like `Normal(mu=1, sigma=2)`.
    They need one support and a strictly monotone likelihood ratio, which is checked at some
    thousands of points that reach far into both tails. Those points also bracket the search
    for a threshold; the signal itself is never rounded to them.
    """

    mass_work = 200.0  # the ends of an interval are found by a search

    def __init__(self, mu0: Any, mu1: Any) -> None:
        self.mu0, self.mu1 = mu0, mu1
        self._mu0, self._mu1 = _frozen(mu0, "mu0"), _frozen(mu1, "mu1")
        self._support = tuple(map(float, mu0.support()))
        if self._support != (other := tuple(map(float, mu1.support()))):
            raise ValueError(
                "the two measures are not mutually absolutely continuous: "
                f"their supports are {self._support} and {other}"
            )
        with np.errstate(all="ignore"):
            points, z = self._checked_probes()
            self.precision = max(_PRECISION, self._checked_resolution(points, z))
        self._ends = self._support if z[-1] > z[0] else self._support[::-1]
        order = slice(None, None, 1 if z[-1] > z[0] else -1)
        self._points, self._z = points[order], np.maximum.accumulate(z[order])
        self.z_range = (-_limit(-self._z[::-1]), _limit(self._z))
        self.bounded = bool(np.isfinite(self.z_range).all())

    def sample(self, state: int, size: int | tuple[int, ...], rng: np.random.Generator) -> Floats:
        return np.asarray((self._mu1 if state else self._mu0).rvs(size=size, random_state=rng))

    def log_ratio(self, values: ArrayLike) -> Floats:
        signals = self._inside(values, *self._support)
        with np.errstate(all="ignore"):
            z = self._ratio(signals)
        if np.isnan(z).any():
            raise ValueError(f"the private signal {signals[np.isnan(z)][0]} has no density")
        return z

    def _ratio(self, signals: Floats) -> Floats:
        return np.asarray(self._mu1.logpdf(signals) - self._mu0.logpdf(signals))

    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        thresholds, which = np.unique([low, high], return_inverse=True)
        left, right = np.sort(self._signal_at(thresholds)[which.reshape(2, -1)], axis=0)
        mass0, mass1 = (_log_interval(mu, left, right) for mu in (self._mu0, self._mu1))
        # An interval can be too thin to hold a float of the signal's own scale.
        thin = (high - low < 1e-9) & (np.isinf(mass0) | np.isinf(mass1) | (left == right))
        mass0[thin] = self.log_density(low[thin]) + np.log((high - low)[thin])
        mass1[thin] = mass0[thin] + low[thin]
        empty = ~(np.isfinite(mass0) & np.isfinite(mass1))
        return np.where(empty, -np.inf, mass0), np.where(empty, -np.inf, mass1)

    def log_density(self, z: Floats) -> Floats:
        rising = np.flatnonzero(np.diff(self._z) > 0)
        widths = np.log(abs(np.diff(self._points)[rising])) - np.log(np.diff(self._z)[rising])
        middles = (self._z[rising] + self._z[rising + 1]) / 2
        with np.errstate(all="ignore"):
            density = self._mu0.logpdf(np.interp(z, self._z, self._points))
        return np.asarray(density + np.interp(z, middles, widths))

    def _signal_at(self, z: Floats) -> Floats:
        from scipy.optimize.elementwise import find_root

        signals = np.where(z <= self._z[0], *self._ends)
        inner = (self._z[0] < z) & (z < self._z[-1])
        above = np.searchsorted(self._z, z[inner])
        left, right = np.sort([self._points[above - 1], self._points[above]], axis=0)
        found = find_root(lambda x, z: self._ratio(x) - z, (left, right), args=(z[inner],))
        # A bracket fails only where z is within rounding of the probe's own ratio.
        signals[inner] = np.where(found.success, found.x, self._points[above])
        return signals

    def _checked_probes(self) -> tuple[Floats, Floats]:
        tails = 1 / (1 + np.exp(np.linspace(0, 14, 700)))
        body = np.unique([f(tails) for mu in (self._mu0, self._mu1) for f in (mu.ppf, mu.isf)])
        if (np.isneginf(self._mu0.logpdf(body)) != np.isneginf(self._mu1.logpdf(body)))[
            (self._support[0] < body) & (body < self._support[1])
        ].any():
            raise ValueError(
                "the two measures are not mutually absolutely continuous: "
                "one density is zero, or too small to compute, where the other has mass"
            )
        steps = 2 ** np.arange(0, 1000, 0.25)
        far = [
            end + (start - end) / steps
            if math.isfinite(end)
            else start + way * np.ptp(body) * (steps - 1)
            for start, end, way in zip(body[[0, -1]], self._support, (-1, 1), strict=True)
        ]
        points = np.unique(np.concatenate([body, *far]))
        logs = np.array([self._mu0.logpdf(points), self._mu1.logpdf(points)])
        # Some densities pass through subnormal floats, and huge logs leave no digits for z.
        sound = ((abs(logs) < 1e8) & (abs(logs + 727) > 20)).all(axis=0)
        points, logs = points[sound], logs[:, sound]
        z, noise = logs[1] - logs[0], 1e-13 * (1 + abs(logs).sum(axis=0))
        if (abs(z) <= noise).all():
            raise ValueError("the signal is uninformative: its two measures are the same")
        rising = z * np.sign(z[-1] - z[0])
        if z[-1] == z[0] or (np.maximum.accumulate(rising - noise) > rising + noise).any():
            raise ValueError("the likelihood ratio of mu1 to mu0 is not monotone")
        # A ratio that levels off smoothly looks flat at last, but first rises faintly for longer.
        masses, rises = np.diff([self._mu0.cdf(points), self._mu1.cdf(points)]), np.diff(rising)
        flat, faint = (masses[:, rises <= x * noise[1:]].sum(axis=1) for x in (0.01, 1e4))
        if (flat > np.maximum(faint - flat, 1e-7)).any():
            raise ValueError(
                "the likelihood ratio of mu1 to mu0 is not strictly monotone: "
                "it is constant on an interval, which makes the beliefs atomic"
            )
        return points, z

    def _checked_resolution(self, points: Floats, z: Floats) -> float:
        """Thresholds are floats among the probes, so mass that those cannot divide acts as an atom.

        It moves an error by about the geometric mean of its two measures, unless z is level there.
        """
        gaps, places = np.spacing(abs(points)), np.r_[0, -1, : len(points)]
        zero, one = (
            np.append([mu.cdf(points[0]), mu.sf(points[-1])], np.exp(mu.logpdf(points)) * gaps)
            for mu in (self._mu0, self._mu1)
        )
        lumps = np.nan_to_num(np.sqrt(zero * one), posinf=0) * (abs(np.gradient(z)) > 1e-12)[places]
        if lumps.max() > _LARGEST_LUMP:
            where = points[places[lumps.argmax()]]
            raise ValueError(
                f"floats cannot tell apart the signals near {where:.6g}, which have a probability "
                f"of {lumps.max():.1g}; describe the same signal on another scale, such as its log"
            )
        return float(lumps.max())

    @cached_property
    def looks_symmetric(self) -> bool:  # type: ignore[override]
        z = self._ratio(self._mu0.ppf(np.linspace(0.01, 0.99, 99)))
        below, above = self.log_mass(-np.inf, z)[0], self.log_mass(-z, np.inf)[1]
        return bool((abs(below - above) <= self.precision).all())

    def _key(self) -> Hashable:
        return self.mu0, self.mu1

    def __str__(self) -> str:
        return f"continuous:{_describe(self.mu0)}:{_describe(self.mu1)}"


class _AsFrozen:
    """One of scipy's newer distribution objects, under the names of a frozen distribution."""

    def __init__(self, mu: Any) -> None:
        self._mu, self.logpdf, self.cdf = mu, mu.logpdf, mu.cdf
        self.sf, self.ppf, self.isf = mu.ccdf, mu.icdf, mu.iccdf

    def rvs(self, size: int | tuple[int, ...], random_state: np.random.Generator) -> Any:
        return self._mu.sample(size, rng=random_state)


def _frozen(mu: Any, name: str) -> Any:
    """Check a distribution of either kind, and return it with the methods of a frozen one."""
    from scipy.stats import rv_continuous

    newer = hasattr(mu, "iccdf") and not isinstance(mu, type)
    if newer or isinstance(getattr(mu, "dist", None), rv_continuous):
        if np.ndim(mu.support()[0]) or np.isnan(mu.support()).any():
            raise ValueError(f"{name} has invalid parameters: {_describe(mu)}")
        if not newer:
            return mu
        if mu.pdf(mu.icdf(0.3)) < np.inf:  # as it is not at an atom
            return _AsFrozen(mu)
    raise ValueError(
        f"{name} must be a frozen continuous scipy distribution, "
        "like norm(0, 1) or Normal(mu=0, sigma=1)"
    )


def _limit(z: Floats) -> float:
    """The supremum of rising probes, whose last ones run geometrically into a tail."""
    return float(z[-1]) if z[-1] - z[-12] < 1e-4 * min(1, z[-1] - z[0]) else math.inf


def _log_interval(mu: Any, left: Floats, right: Floats) -> Floats:
    from scipy.integrate import tanhsinh

    below, above = mu.cdf(right), mu.sf(left)
    mass = np.where(below < above, below - mu.cdf(left), above - mu.sf(right))
    result: Floats = np.log(np.maximum(mass, 0))
    # Where the difference cancels or underflows, integrate the density in logs.
    lost = (left < right) & ~(mass > np.maximum(3e-3 * np.minimum(below, above), 1e-280))
    if lost.any():
        found = tanhsinh(mu.logpdf, left[lost], right[lost], log=True, maxlevel=7).integral.real
        result[lost] = np.where(np.isnan(found), -np.inf, found)
    return result


def _describe(mu: Any) -> str:
    if not hasattr(mu, "dist"):
        return " ".join(str(mu).split())
    parameters = [*map(str, mu.args), *(f"{name}={value}" for name, value in mu.kwds.items())]
    return f"{mu.dist.name}({', '.join(parameters)})"
