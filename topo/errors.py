"""What the toolkit raises and warns."""

import numbers
import sys
import warnings


class TooLarge(ValueError):
    """An exact answer would pass the budget or a stated limit. The message says what would fit."""


class GraphWarning(UserWarning):
    """The input was cleaned or interpreted on its way to a simple graph."""


def warn(message: str, category: type[Warning] = GraphWarning) -> None:
    """Issue a warning that points at the caller's line, however deep the toolkit is."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def whole_number(value: object, name: str, least: int = 0) -> int:
    """Return `value` as an int, or raise a `ValueError` that names the argument."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def plural(count: int, noun: str) -> str:
    """Write a count and its noun."""
    return f"{count:,} {noun if count == 1 else 'vertices' if noun == 'vertex' else noun + 's'}"


_PACKAGES = ("topo", "dynamics")
