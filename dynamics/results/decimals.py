"""Decimals with an unlimited exponent, as an error can be far below the smallest float."""

from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)

NEAREST, DOWN, UP = (
    Context(prec=30, rounding=way, Emin=MIN_EMIN, Emax=MAX_EMAX)
    for way in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING)
)
_LEAST_PLAIN_EXPONENT = -4  # smaller numbers are written with a power of ten


def plain(number: Decimal, digits: int, way: Context) -> str:
    """Write a number as text."""
    short = _rounded(number, digits, way)
    if not short:
        return "0"
    return f"{short:f}" if short.adjusted() >= _LEAST_PLAIN_EXPONENT else f"{short:e}"


def latex_number(number: Decimal, digits: int, way: Context) -> str:
    """Write a number for LaTeX's math mode, with its trailing zeros."""
    if not number:
        return "0"
    short = _rounded(number, digits, way)
    power, unit = _scale(short, digits)
    return f"{way.quantize(way.scaleb(short, -power), unit):f}{_power(power)}"


def latex_estimate(value: Decimal, low: Decimal, high: Decimal, digits: int) -> str:
    """Write an estimate with its bar, for LaTeX's math mode."""
    # The margins are measured from the value as it is shown, so that they cover the whole bar.
    size = _rounded(max(value.copy_abs(), UP.subtract(high, low)), digits, NEAREST)
    power, unit = _scale(size, digits)
    shown = NEAREST.quantize(NEAREST.scaleb(value, -power), unit)
    below, above = (
        UP.quantize(max(Decimal(0), gap), unit)
        for gap in (
            UP.subtract(shown, DOWN.scaleb(low, -power)),
            UP.subtract(UP.scaleb(high, -power), shown),
        )
    )
    lopsided = max(below, above) > 2 * min(below, above) + unit
    margins = rf"^{{+{above:f}}}_{{-{below:f}}}" if lopsided else rf" \pm {max(below, above):f}"
    text = f"{shown if shown else abs(shown):f}{margins}"
    return rf"({text}){_power(power)}" if power else text


def _rounded(number: Decimal, digits: int, way: Context) -> Decimal:
    """Keep so many significant digits, rounding `NEAREST`, `DOWN` or `UP`."""
    return Context(prec=digits, rounding=way.rounding, Emin=MIN_EMIN).normalize(number)


def _scale(number: Decimal, digits: int) -> tuple[int, Decimal]:
    """Return the power of ten to take out of a rounded number, and the last place to show."""
    exponent = number.adjusted() if number else 0
    power = exponent if exponent < _LEAST_PLAIN_EXPONENT else 0
    return power, Decimal(1).scaleb(min(exponent - power - digits + 1, 0))


def _power(power: int) -> str:
    return rf" \times 10^{{{power}}}" if power else ""
