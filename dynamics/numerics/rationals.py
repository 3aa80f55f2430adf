"""Numbers as users give them, read as exact fractions."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np

Number = int | float | str | Fraction | Decimal


def rational(value: object, name: str) -> Fraction:
    """Read a number or its text exactly. A float is the simplest fraction that rounds to it.

    >>> rational(2 / 3, "p"), rational(0.667, "p")
    (Fraction(2, 3), Fraction(667, 1000))
    """
    if isinstance(value, float | np.floating) and math.isfinite(value):
        if value == int(value):
            return Fraction(int(value))
        here, below, above = (
            Fraction(*x.as_integer_ratio())
            for x in (value, np.nextafter(value, value - 1), np.nextafter(value, value + 1))
        )
        return _simplest_between((below + here) / 2, (here + above) / 2)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    # Fraction("1e999999999") would build the whole integer.
    if isinstance(value, str | Decimal) and not re.search(r"[eE][-+]?[\d_]{4}", str(value)):
        try:
            return Fraction(str(value))
        except (ValueError, ZeroDivisionError):
            pass
    raise ValueError(f"{name} must be a number such as 2/3 or 0.7, not {value!r}")


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    whole = math.ceil(low)
    if whole <= high:
        return Fraction(whole)
    whole -= 1
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def log_fraction(value: Fraction) -> float:
    """Return the natural log to full relative precision, even near 1 or below 1e-308."""
    above, below = value.as_integer_ratio()
    if not above:
        return -math.inf
    if below < 2 * above < 4 * below:
        return math.log1p((above - below) / below)
    shift = above.bit_length() - below.bit_length()
    return math.log((above << max(-shift, 0)) / (below << max(shift, 0))) + shift * math.log(2)
