"""Probabilities that say how they are known: exact, bounded or estimated.

They are held as natural logs, because a hub's error can be far below the smallest float.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynamics.numerics.logs import log_sum
from dynamics.numerics.rationals import log_fraction
from dynamics.results.decimals import NEAREST
from dynamics.results.differences import Difference, Ends, Labelled, fraction_text

KINDS = ("exact", "estimated", "bounded")
EXACT, ESTIMATED, BOUNDED = range(3)
_LN10 = math.log(10)
_is_given = np.frompyfunc(partial(operator.is_not, None), 1, 1)
_SHOWN = 12  # entries in the repr of an array
# An engine calls a float exact only if rounding moved it by less than this share, and proved bounds
# move outwards by as much.
EXACT_PRECISION = 1e-10


@dataclass(frozen=True, repr=False)
class Probability(Labelled):
    """One probability.

    `p - q` is a `Difference`, and `p < q` is a `Comparison`; a plain number may stand for either.
    `p == q` says whether the two are the same record, label and ends included.

    Attributes:
        kind: `"exact"`: the model's value, to a relative 1e-9. `"bounded"`: proved to lie
            between `low` and `high`. `"estimated"`: `low` and `high` are a 95% error bar.
        fraction: The exact value as a `Fraction`, where the method gives one.
        log_proved: For an estimate, the logs of the ends of the interval that `proved` gives.
    """

    kind: str
    log: float | None
    log_low: float
    log_high: float
    fraction: Fraction | None = None
    log_proved: tuple[float, float] = (-math.inf, 0.0)

    @staticmethod
    def exact(value: Fraction | float) -> Probability:
        """Make an exact probability from a `Fraction` or a float."""
        if not 0 <= value <= 1:
            raise ValueError(f"a probability must lie between 0 and 1, not {value}")
        log = log_fraction(Fraction(value))
        return Probability("exact", log, log, log, value if isinstance(value, Fraction) else None)

    @property
    def proved(self) -> Probability:
        """What is proved: the probability itself, or for an estimate the bounds around its bar."""
        return Probability("bounded", None, *self.log_proved) if self.kind == "estimated" else self

    @property
    def value(self) -> float | None:
        """The value, or `None` where it is only bounded."""
        if self.fraction is not None:
            return float(self.fraction)
        return None if self.log is None else math.exp(self.log)

    @property
    def low(self) -> float:
        """The lower end."""
        return float(self) if self.kind == "exact" else float(_outwards(self.log_low, 0))

    @property
    def high(self) -> float:
        """The upper end."""
        return float(self) if self.kind == "exact" else float(_outwards(self.log_high, 1))

    @property
    def log10(self) -> float | None:
        """The decimal log of the value, which holds where `value` underflows."""
        return None if self.log is None else self.log / _LN10

    @property
    def log10_low(self) -> float:
        """The decimal log of the lower end."""
        return self.log_low / _LN10

    @property
    def log10_high(self) -> float:
        """The decimal log of the upper end."""
        return self.log_high / _LN10

    def complement(self) -> Probability:
        """Return 1 − p, known in the same way."""
        if self.fraction is not None:
            return Probability.exact(1 - self.fraction)
        log = None if self.log is None else _log_complement(self.log)
        low, high = _log_complement(self.log_high), _log_complement(self.log_low)
        floor, ceiling = map(_log_complement, self.log_proved[::-1])
        return Probability(self.kind, log, low, high, None, (floor, ceiling))

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON can hold them. The log of 0 is `None`."""
        logs = {"log10": self.log10, "log10_low": self.log10_low, "log10_high": self.log10_high}
        return {
            "kind": self.kind,
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "fraction": None if self.fraction is None else fraction_text(self.fraction),
            **{name: None if log == -math.inf else log for name, log in logs.items()},
            "proved_low": self.proved.low,
            "proved_high": self.proved.high,
        }

    def columns(self, name: str, prefix: str | None = None) -> dict[str, Any]:
        """Return cells for a row of a frame: `name`, then `name_kind`, `name_low` and so on."""
        cells, prefix = self.to_dict(), f"{name}_" if prefix is None else prefix
        return {name: cells.pop("value")} | {prefix + key: cell for key, cell in cells.items()}

    def signed(self) -> Difference:
        if self.fraction is not None:
            return Difference.exact(self.fraction)
        value = None if self.log is None else _exp(self.log)
        if value is not None and self.kind == "exact":
            return Difference.exact(value)
        ends, proved = (Ends(_exp(p.log_low), _exp(p.log_high)) for p in (self, self.proved))
        return Difference(self.kind, value, ends, proved)


@dataclass(frozen=True, repr=False, eq=False)
class Probabilities:
    """An array of probabilities, in columns of one shape, so that a million agents stay cheap.

    `kind` indexes `KINDS`, `log` is NaN where bounded, and `fraction` holds `None` where absent.
    `log_proved_low` and `log_proved_high` hold an estimate's proved bounds, or those that met.
    Indexing gives a smaller array; `at` gives one `Probability`.
    """

    kind: NDArray[np.int8]
    log: NDArray[np.float64]
    log_low: NDArray[np.float64]
    log_high: NDArray[np.float64]
    fraction: NDArray[np.object_]
    log_proved_low: NDArray[np.float64]
    log_proved_high: NDArray[np.float64]

    @staticmethod
    def exact(log: ArrayLike) -> Probabilities:
        """Make exact probabilities from their natural logs."""
        logs = np.array(np.minimum(log, 0.0))
        kind, fraction = np.zeros(logs.shape, np.int8), np.empty(logs.shape, object)
        return Probabilities(
            kind, logs, logs.copy(), logs.copy(), fraction, logs.copy(), logs.copy()
        )

    @staticmethod
    def exact_where_known(log: NDArray[np.float64]) -> Probabilities:
        """The same, where NaN stands for a probability of which nothing is known."""
        found = Probabilities.exact(log)
        found[np.isnan(log)] = Probabilities.unknown(())
        return found

    @staticmethod
    def bounded(log_low: ArrayLike, log_high: ArrayLike) -> Probabilities:
        """Make proved intervals from the natural logs of their ends, allowing for rounding."""
        low, high = np.asarray(log_low, float), np.asarray(log_high, float)
        low, high = low * (1 + 1e-14) - EXACT_PRECISION, high * (1 - 1e-14) + EXACT_PRECISION
        return Probabilities.between(low, high)

    @staticmethod
    def between(log_low: ArrayLike, log_high: ArrayLike) -> Probabilities:
        """Make proved intervals from ends that have been rounded outwards already."""
        return Probabilities._of_kind(BOUNDED, np.nan, log_low, log_high)

    @staticmethod
    def unknown(shape: tuple[int, ...]) -> Probabilities:
        """Make probabilities of which nothing is known: each is bounded by [0, 1]."""
        kind, log, low = (np.full(shape, cell) for cell in (np.int8(BOUNDED), np.nan, -np.inf))
        high, fraction = np.zeros(shape), np.empty(shape, object)
        return Probabilities(kind, log, low, high, fraction, low.copy(), np.zeros(shape))

    @staticmethod
    def estimated(value: ArrayLike, low: ArrayLike, high: ArrayLike) -> Probabilities:
        """Make estimates with their 95% bars, from plain probabilities."""
        with np.errstate(divide="ignore"):
            logs = [np.log(np.clip(x, 0, 1)) for x in (value, low, high)]
        estimates = Probabilities._of_kind(ESTIMATED, *logs)
        estimates.log_proved_low[...], estimates.log_proved_high[...] = -np.inf, 0.0
        return estimates

    @staticmethod
    def of(items: Iterable[Probability], shape: tuple[int, ...] = (-1,)) -> Probabilities:
        """Gather single probabilities, in row order."""
        ps = list(items)
        return Probabilities(
            np.array([KINDS.index(p.kind) for p in ps], np.int8).reshape(shape),
            np.array([p.log for p in ps], float).reshape(shape),
            np.array([p.log_low for p in ps], float).reshape(shape),
            np.array([p.log_high for p in ps], float).reshape(shape),
            np.array([p.fraction for p in ps], object).reshape(shape),
            np.array([p.proved.log_low for p in ps], float).reshape(shape),
            np.array([p.proved.log_high for p in ps], float).reshape(shape),
        )

    @staticmethod
    def ratios(numerators: ArrayLike, denominator: int = 1) -> Probabilities:
        """Make exact fractions from integers or `Fraction`s, of which many may be equal."""
        table, places = np.asarray(numerators, object), dict[Any, int]()
        which = [places.setdefault(x, len(places)) for x in table.ravel().tolist()]
        fractions = np.array([Fraction(x, denominator) for x in places], object)
        index = np.array(which, np.intp).reshape(table.shape)
        found = Probabilities.exact(np.array([log_fraction(x) for x in fractions])[index])
        found.fraction[...] = fractions[index]
        return found

    @staticmethod
    def concatenate(parts: Iterable[Probabilities]) -> Probabilities:
        """Join along the first axis."""
        return Probabilities(*map(np.concatenate, zip(*(p._columns for p in parts), strict=True)))

    @staticmethod
    def _of_kind(kind: int, log: ArrayLike, low: ArrayLike, high: ArrayLike) -> Probabilities:
        value, low, high = (
            np.array(np.minimum(x, 0.0)) for x in np.broadcast_arrays(log, low, high)
        )
        kinds = np.full(value.shape, kind, np.int8)
        return Probabilities(
            kinds, value, low, high, np.empty(value.shape, object), low.copy(), high.copy()
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.kind.shape

    @property
    def _columns(self) -> tuple[NDArray[Any], ...]:
        proved = self.log_proved_low, self.log_proved_high
        return self.kind, self.log, self.log_low, self.log_high, self.fraction, *proved

    @property
    def proved(self) -> Probabilities:
        """The same, with each estimate replaced by its proved bounds."""
        if not (estimated := self.kind == ESTIMATED).any():
            return self
        proved = self.copy()
        ends = self.log_proved_low[estimated], self.log_proved_high[estimated]
        proved[estimated] = Probabilities.between(*ends)
        return proved

    def copy(self) -> Probabilities:
        """Return arrays that can be changed without changing these."""
        return Probabilities(*(column.copy() for column in self._columns))

    def broadcast(self, shape: tuple[int, ...]) -> Probabilities:
        """Repeat the entries to this shape, as numpy does, for reading only."""
        if shape == self.shape:
            return self
        return Probabilities(*(np.broadcast_to(column, shape) for column in self._columns))

    def is_unknown(self) -> NDArray[np.bool_]:
        """Return which entries are only bounded by [0, 1]."""
        return np.asarray((self.kind == BOUNDED) & (self.log_low == -np.inf) & (self.log_high == 0))

    def has_fraction(self) -> NDArray[np.bool_]:
        """Return which entries are known as fractions."""
        if not np.count_nonzero(self.fraction) and not (self.log_high == -np.inf).any():
            return np.zeros(self.shape, bool)  # found far sooner, and usual for large arrays
        return np.asarray(_is_given(self.fraction), bool)

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, index: Any) -> Probabilities:
        return Probabilities(*(column[index] for column in self._columns))

    def __setitem__(self, index: Any, other: Probabilities) -> None:
        for ours, theirs in zip(self._columns, other._columns, strict=True):
            ours[index] = theirs

    def tolist(self) -> list[Probability]:
        """Return every entry, in row order."""
        return [self.at(*index) for index in np.ndindex(self.shape)]

    def __repr__(self) -> str:
        counts = np.bincount(self.kind.ravel(), minlength=len(KINDS)).tolist()
        kinds = ", ".join(f"{n:,} {kind}" for n, kind in zip(counts, KINDS, strict=True) if n)

        def entry(place: Any) -> str:
            return self.at(*map(int, np.unravel_index(place, self.shape))).text(4)

        entries = np.array2string(
            np.arange(self.kind.size).reshape(self.shape),
            separator=", ",
            threshold=_SHOWN,
            formatter={"int": entry},
        )
        gap = "\n" if "\n" in entries else " "
        return f"<Probabilities ({kinds or 'none'}):{gap}{entries}>"

    def at(self, *index: int) -> Probability:
        """Return one entry."""
        kind, log, low, high, fraction, *proved = (x.item(index) for x in self._columns)
        if kind == ESTIMATED:
            return Probability("estimated", log, low, high, None, (proved[0], proved[1]))
        return Probability(KINDS[kind], None if kind == BOUNDED else log, low, high, fraction)

    def mean(self) -> Probability:
        """Average a flat array. The mean is known only as well as its worst-known entry."""
        if self.fraction[0] is not None and self.has_fraction().all():
            return Probability.exact(self.fraction.sum() / len(self))
        return self._reduced(_log_mean)

    def largest(self) -> Probability:
        """Return the largest entry of a flat array, or its range where that is not settled."""
        top = int(self.log_proved_low.argmax())
        if self.kind[top] == EXACT and self.log_proved_high.max() <= self.log[top]:
            return self.at(top)
        return self._reduced(lambda logs: float(logs.max()))

    def _reduced(self, reduce: Callable[[NDArray[np.float64]], float]) -> Probability:
        """Apply a function that rises with each entry. Bounds rest on proved bounds alone."""
        kind = int(self.kind.max())
        if kind == EXACT:
            log = reduce(self.log)
            return Probability("exact", log, log, log)
        proved = reduce(self.log_proved_low), reduce(self.log_proved_high)
        if kind == BOUNDED:
            return Probability("bounded", None, *proved)
        log, low, high = map(reduce, (self.log, self.log_low, self.log_high))
        return Probability("estimated", log, low, high, None, proved)

    def columns(self, name: str) -> dict[str, Any]:
        """Return a frame's columns, flattened, with the values under `name`."""
        kind, log, low, high, fraction, floor, ceiling = (x.ravel() for x in self._columns)
        value, exact = np.exp(log), kind == EXACT
        known = np.flatnonzero(self.has_fraction())
        value[known] = fraction[known].astype(float)
        return {
            name: value,
            "kind": np.array(KINDS, object)[kind],
            "low": np.where(exact, value, _outwards(low, 0)),
            "high": np.where(exact, value, _outwards(high, 1)),
            "log10": log / _LN10,
            "log10_low": low / _LN10,
            "log10_high": high / _LN10,
            "fraction": fraction,
            "proved_low": np.where(exact, value, _outwards(floor, 0)),
            "proved_high": np.where(exact, value, _outwards(ceiling, 1)),
        }


def _outwards(log: Any, towards: int) -> Any:
    """An end of an interval as a float that is still a bound after rounding or underflow."""
    return np.where(log == -np.inf, 0.0, np.nextafter(np.exp(log), towards))


def _log_complement(log: float) -> float:
    if log > -math.log(2):
        return math.log(-math.expm1(log)) if log else -math.inf
    return math.log1p(-math.exp(log))


def _log_mean(logs: NDArray[np.float64]) -> float:
    return min(log_sum(logs) - math.log(len(logs)), 0.0)


def _exp(log: float) -> Decimal:
    return NEAREST.exp(Decimal(log))
