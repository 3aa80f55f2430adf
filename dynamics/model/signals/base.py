"""What the engines need of a signal."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topo.runtime.arrays import Floats


class Signal(ABC):
    """A pair of measures μ0 and μ1 for an agent's private signal. `str` gives its spec.

    Attributes:
        atomic: Whether some private belief has positive probability (Definition 2.4 fails).
        bounded: Whether private beliefs stay away from both 0 and 1.
        z_range: The ends of the range of the log-likelihood ratio z, infinite if it has none.
        levels: How many distinct likelihood ratios it has; infinite if it is non-atomic.
        symmetric: Whether z under S = 1 is known to be distributed as −z under S = 0.
        mass_work: The steps that the mass of one interval takes, in a budget's units.
        precision: The relative error of `log_mass`, beyond the rounding of its result.
    """

    atomic: bool
    bounded: bool
    z_range: tuple[float, float]
    levels: float = math.inf
    symmetric = False
    mass_work = 15.0
    precision = 0.0

    @abstractmethod
    def log_mass(self, low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
        """Return the natural logs of μ0 and μ1 of low < z ≤ high, elementwise.

        The relative precision holds in far tails and on narrow intervals. The ends may be
        infinite. An empty interval gives −inf. Being floats, these must never decide a tie.
        """

    @abstractmethod
    def sample(self, state: int, size: int | tuple[int, ...], rng: np.random.Generator) -> Any:
        """Draw an array of private signals from μ_state."""

    @abstractmethod
    def log_ratio(self, values: ArrayLike) -> Floats:
        """Return z = log dμ1/dμ0 at these signals. An impossible value raises `ValueError`."""

    def coordinates(self, values: ArrayLike) -> NDArray[Any]:
        """Return the numbers by which engines order these signals: z, or the level if finite."""
        return self.log_ratio(values)

    def exact_pooled_error(self, count: int) -> float | None:
        """Return the log of the error from `count` signals at even odds, if a formula gives it."""
        return None

    def _key(self) -> Hashable:
        return str(self)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Signal) and self._key() == other._key())

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Of numbers alone, so that it still holds when a signal is sent to another process."""
        return hash((self.levels, self.z_range))

    def __repr__(self) -> str:
        return f"<Signal {self}>"


class NonAtomic(Signal):
    """A signal whose log-likelihood ratio z has no atoms, so that ties have probability 0.

    Attributes:
        looks_symmetric: Whether it was measured to be symmetric, to within its `precision`.
    """

    atomic = False
    looks_symmetric = False

    def log_density(self, z: Floats) -> Floats:
        """Return the log of the density of z under S = 0, to a per cent. Under S = 1, add z."""
        step = 1e-4 * min(1, self.z_range[1] - self.z_range[0])
        low, high = np.clip([z - step, z + step], *self.z_range)
        return np.asarray(self.log_mass(low, high)[0] - np.log(high - low))

    def log_mass(self, low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
        low, high = np.broadcast_arrays(np.clip(low, *self.z_range), np.clip(high, *self.z_range))
        masses = np.full((2, *low.shape), -np.inf)
        proper = low < high
        if proper.any():
            with np.errstate(all="ignore"):
                masses[:, proper] = self._log_mass(low[proper], high[proper])
        return masses[0], masses[1]

    @abstractmethod
    def _log_mass(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """As `log_mass`, for flat arrays of non-empty intervals inside `z_range`."""

    @staticmethod
    def _inside(values: ArrayLike, low: float, high: float) -> Floats:
        signals = np.asarray(values, float)
        outside = ~(np.isfinite(signals) & (low <= signals) & (signals <= high))
        if outside.any():
            value = signals[outside][0]
            wanted = f"lie between {low:g} and {high:g}" if np.isfinite(value) else "be finite"
            raise ValueError(f"a private signal must {wanted}, not {value}")
        return signals
