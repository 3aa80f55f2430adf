"""Subtracting and comparing probabilities, with the label carried through."""

from __future__ import annotations

import math
import numbers
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from dynamics.numerics.rationals import rational
from dynamics.results.decimals import DOWN, NEAREST, UP, latex_estimate, latex_number, plain
from topo.errors import whole_number

_PRECISION = Decimal("1e-9")  # of an exact value that is not a fraction, relative to it
_SHOWN_PRECISION = Decimal("1e-6")  # what the six digits that are printed need
_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Ends(NamedTuple):
    """An interval."""

    low: Decimal
    high: Decimal

    def minus(self, other: Ends) -> Ends:
        return Ends(DOWN.subtract(self.low, other.high), UP.subtract(self.high, other.low))


class Labelled(ABC):
    """A number that says how it is known. It can be subtracted, compared and written."""

    kind: str
    fraction: Fraction | None

    @abstractmethod
    def signed(self) -> Difference:
        """Return the number as its difference from 0."""

    def figures(self, digits: int = 6) -> tuple[str | None, str, str]:
        """Write the value, if there is one, and the two ends, which round outwards."""
        number, digits = self.signed(), whole_number(digits, "digits", 1)
        value = None if number.middle is None else plain(number.middle, digits, NEAREST)
        if value is not None and self.kind == "exact":
            return value, value, value
        return value, plain(number.ends.low, digits, DOWN), plain(number.ends.high, digits, UP)

    def text(self, digits: int = 6) -> str:
        """Write the number, the interval, or the estimate with its bar. Ends round outwards."""
        value, low, high = self.figures(digits)
        if value is None:
            return f"[{low}, {high}]"
        return value if self.kind == "exact" else f"{value} [{low}, {high}]"

    def latex(self, digits: int = 3) -> str:
        """Write the same for LaTeX, with an estimate's bar as ± and a proved interval in []."""
        number, digits = self.signed(), whole_number(digits, "digits", 1)
        low, high = number.ends
        if number.middle is None:
            return rf"$[{latex_number(low, digits, DOWN)},\, {latex_number(high, digits, UP)}]$"
        if self.kind == "exact":
            return f"${latex_number(number.middle, digits, NEAREST)}$"
        return f"${latex_estimate(number.middle, low, high, digits)}$"

    @property
    @abstractmethod
    def value(self) -> float | None:
        """The value, or `None` where it is only bounded."""

    def __float__(self) -> float:
        if (value := self.value) is None:
            noun = type(self).__name__.lower()
            raise ValueError(f"this {noun} is only bounded, in {self.text()}: use .low and .high")
        return value

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __str__(self) -> str:
        if self.fraction is not None and 1 < self.fraction.denominator < 10**24:
            return f"{self.fraction} ≈ {self.text()} (exact)"
        return f"{self.text()} ({self.kind})"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def __sub__(self, other: Labelled | float | Fraction) -> Difference:
        return _subtract(self.signed(), _signed(other)) if _is_number(other) else NotImplemented

    def __rsub__(self, other: float | Fraction) -> Difference:
        return _subtract(_signed(other), self.signed()) if _is_number(other) else NotImplemented

    def __lt__(self, other: Labelled | float | Fraction) -> Comparison:
        return _compare(self, "<", other) if _is_number(other) else NotImplemented

    def __le__(self, other: Labelled | float | Fraction) -> Comparison:
        return _compare(self, "<=", other) if _is_number(other) else NotImplemented

    def __gt__(self, other: Labelled | float | Fraction) -> Comparison:
        return _compare(self, ">", other) if _is_number(other) else NotImplemented

    def __ge__(self, other: Labelled | float | Fraction) -> Comparison:
        return _compare(self, ">=", other) if _is_number(other) else NotImplemented


@dataclass(frozen=True, repr=False)
class Difference(Labelled):
    """One probability less another. It reads as a `Probability` does, and may be negative.

    It is bounded if either term is, and then rests on proved bounds alone. Otherwise it is
    estimated if either term is: the two bars add, which is safe even if both come from the same
    runs. Exact terms give an exact difference, to 1e-9 of the terms; but terms that are not
    fractions and that nearly cancel leave only a narrow proved interval.

    Attributes:
        kind: `"exact"`, `"bounded"` or `"estimated"`.
        fraction: The exact value, where both terms have one.
    """

    kind: str
    middle: Decimal | None
    ends: Ends
    proved_ends: Ends
    fraction: Fraction | None = None

    @staticmethod
    def exact(value: Fraction | Decimal) -> Difference:
        """Make the number from a fraction, or from a decimal that is good to 1e-9."""
        if isinstance(value, Decimal):
            slack = UP.multiply(value.copy_abs(), _PRECISION)
            ends = Ends(DOWN.subtract(value, slack), UP.add(value, slack))
            return Difference("exact", value, ends, ends)
        parts = Decimal(value.numerator), Decimal(value.denominator)
        ends = Ends(DOWN.divide(*parts), UP.divide(*parts))
        return Difference("exact", NEAREST.divide(*parts), ends, ends, value)

    def signed(self) -> Difference:
        return self

    @property
    def value(self) -> float | None:
        """The value, or `None` where it is only bounded."""
        return None if self.middle is None else float(self.middle)

    @property
    def low(self) -> float:
        """The lower end."""
        return self._end(self.ends.low, -math.inf)

    @property
    def high(self) -> float:
        """The upper end."""
        return self._end(self.ends.high, math.inf)

    @property
    def proved(self) -> Difference:
        """What is proved: the difference itself, or for an estimate the bounds around its bar."""
        if self.kind != "estimated":
            return self
        return Difference("bounded", None, self.proved_ends, self.proved_ends)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON can hold them."""
        ends = {"low": self.low, "high": self.high}
        proved = {"proved_low": self.proved.low, "proved_high": self.proved.high}
        fraction = None if self.fraction is None else fraction_text(self.fraction)
        return {"kind": self.kind, "value": self.value, **ends, "fraction": fraction, **proved}

    def _end(self, end: Decimal, outwards: float) -> float:
        if self.kind == "exact":
            return float(self)
        return math.nextafter(float(end), outwards) if end else 0.0

    def __neg__(self) -> Difference:
        return 0 - self


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `p < q` and its like give. In an `if` it is true or false, or raises `ValueError`.

    Exact values that are not fractions count as equal if they agree to their precision of 1e-9.

    Attributes:
        holds: Whether the relation holds; `None` if the intervals cannot decide it.
        kind: What decides it: `"exact"` values, proved intervals (`"bounded"`), or 95% bars
            (`"estimated"`). If nothing does, `"undecided"`.
        statement: The relation, with its two sides.
        within_precision: Whether the sides were counted as equal in that way.
    """

    holds: bool | None
    kind: str
    statement: str
    within_precision: bool = False

    def __bool__(self) -> bool:
        if self.holds is None:
            raise ValueError(
                f"the intervals overlap, and cannot decide whether {self.statement}; "
                "use .holds, which is then None, or solve with a larger budget"
            )
        return self.holds

    def __str__(self) -> str:
        if self.holds is None:
            return "undecided (the intervals overlap)"
        if self.within_precision:
            return f"{self.holds} (equal to within 1e-9)"
        grounds = {"exact": "exact", "bounded": "proved by bounds", "estimated": "by 95% bars"}
        return f"{self.holds} ({grounds[self.kind]})"

    def __repr__(self) -> str:
        return f"<Comparison {self.statement}: {self}>"


def fraction_text(fraction: Fraction) -> str:
    """Write a fraction of any size; `str` refuses integers of over 4,300 digits."""
    return f"{Decimal(fraction.numerator)}/{Decimal(fraction.denominator)}".removesuffix("/1")


def _is_number(other: object) -> bool:
    return isinstance(other, Labelled | numbers.Real | Decimal)


def _signed(number: Labelled | float | Fraction) -> Difference:
    if isinstance(number, Labelled):
        return number.signed()
    return Difference.exact(rational(number, "what a probability is set against"))


def _subtract(one: Difference, other: Difference) -> Difference:
    if one.fraction is not None and other.fraction is not None:
        return Difference.exact(one.fraction - other.fraction)
    proved = one.proved_ends.minus(other.proved_ends)
    if one.middle is not None and other.middle is not None:
        middle = NEAREST.subtract(one.middle, other.middle)
        if not one.kind == other.kind == "exact":
            return Difference("estimated", middle, one.ends.minus(other.ends), proved)
        if UP.subtract(proved.high, middle) <= UP.multiply(middle.copy_abs(), _SHOWN_PRECISION):
            return Difference("exact", middle, proved, proved)
    return Difference("bounded", None, proved, proved)


def _compare(left: Labelled, symbol: str, right: Labelled | float | Fraction) -> Comparison:
    one, other, relation = left.signed(), _signed(right), _RELATIONS[symbol]
    statement = f"{one.text()} {symbol} {other.text()}"
    if one.fraction is not None and other.fraction is not None:
        return Comparison(relation(one.fraction, other.fraction), "exact", statement)
    exact = one.kind == other.kind == "exact"
    for kind, gap in (
        ("exact" if exact else "bounded", one.proved_ends.minus(other.proved_ends)),
        ("estimated", one.ends.minus(other.ends)),
    ):
        if (holds := relation(gap.low, 0)) == relation(gap.high, 0):
            return Comparison(holds, kind, statement)
    if exact:
        return Comparison(relation(0, 0), "exact", statement, within_precision=True)
    return Comparison(None, "undecided", statement)
