"""The numbers that follow the name of a family or a law, as in `grid:4x5`."""

import re
from typing import Any


def parse_arguments(spec: str) -> list[Any]:
    """Read whole numbers, decimals and ratios. Pairs `degree=weight` become one last argument.

    >>> parse_arguments("erdos-renyi:100,3/100"), parse_arguments("configuration:50,1=1,3=2")
    ([100, 0.03], [50, {1: 1, 3: 2}])
    """
    text = spec.partition(":")[2]
    parts = [part.split("=") for part in re.split("[x,]", text)] if text else []
    try:
        arguments: list[Any] = [_number(part[0]) for part in parts if len(part) == 1]
        pairs = [part for part in parts if len(part) > 1]
        weights = {_number(degree): _number(weight) for degree, weight in pairs}
    except (ValueError, ArithmeticError):
        raise ValueError(
            f"cannot read {spec!r}: write numbers, as in path:12, grid:4x5, erdos-renyi:100,3/100 "
            "or configuration:100,1=1,3=2"
        ) from None
    if len(weights) < len(pairs):
        raise ValueError(f"{spec!r} gives a degree more than one weight")
    return [*arguments, weights] if weights else arguments


def _number(text: str) -> float:
    if "/" in text:
        top, bottom = map(float, text.split("/"))
        return top / bottom
    return float(text) if re.search("[.e]", text) else int(text)
