"""What one cell means: nothing, a number, or an id."""

import re
from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
NOT_AVAILABLE = ("na", ".", "-", "nan", "n/a", "#n/a", "<na>", "none", "null")  # among numbers

_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]*|,0)?([eE][+-]?[0-9]{1,2})?")
_PUNCTUATION = re.compile(r"[\W_]")
_TRUTH = {"true": True, "false": False}


def plain(name: Hashable) -> str:
    """Write a column's name without case or punctuation, so that From_ID is fromid."""
    return _PUNCTUATION.sub("", str(name).lower())


def is_missing(cell: Any) -> bool:
    """Whether this is None, NaN, or pandas' NA or NaT."""
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_blank(cell: Any) -> bool:
    """Whether a cell among numbers holds nothing."""
    return (not cell or cell.lower() in NOT_AVAILABLE) if isinstance(cell, str) else cell is None


def is_word(cell: str) -> bool:
    """Whether this text is neither a number nor a way to leave one out."""
    return not NUMBER.fullmatch(cell) and not is_blank(cell)


def whole(cell: Any) -> int | None:
    """Return the integer that 2, "2", "2.0" or "2e0" stands for. "02" stands for none."""
    if isinstance(cell, str):
        if INTEGER.fullmatch(cell):
            return int(cell)
        cell = Decimal(cell.replace(",", ".")) if _DECIMAL.fullmatch(cell) else None
    finite = isinstance(cell, int | np.integer | Decimal) or (
        isinstance(cell, float | np.floating) and np.isfinite(cell)
    )
    return int(cell) if finite and cell == int(cell) else None


def number(cell: Any) -> float | None:
    """Return the number in a cell, which may have a decimal comma or be true or false."""
    if isinstance(cell, str):
        return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else _TRUTH.get(cell.lower())
    return float(cell) if isinstance(cell, int | float | Decimal | np.number | np.bool_) else None


def value(cell: Any) -> Any:
    """Return a cell as an int or a float if it is one, so that "2.0" equals 2."""
    return next((found for found in (whole(cell), number(cell)) if found is not None), cell)


def as_values(cells: Sequence[Any]) -> list[Any]:
    """Return numbers if all the cells that hold something do. `None` is an empty cell."""
    if all(is_blank(cell) or number(cell) is not None for cell in cells):
        return [None if is_blank(cell) else value(cell) for cell in cells]
    return [None if cell == "" else cell for cell in cells]


def as_ids(cells: Sequence[Any], missing: Collection[Any], na_is_name: bool = False) -> list[Any]:
    """Return ints if every id is a whole number, and otherwise the cells. `None` is nobody."""
    ids = list(cells)
    if missing or "" in ids:
        ids = [None if cell == "" or is_code(cell, missing) else cell for cell in ids]
    if ids and all(type(x) is str and INTEGER.fullmatch(x) for x in ids):  # the usual case, quickly
        return list(map(int, ids))
    others = (x for x in ids if x is not None and whole(x) is None)
    if all(is_blank(x) and not na_is_name for x in others):
        integers = list(map(whole, ids))
        if integers.count(None) < len(ids):
            return integers
    return ids


def is_code(cell: Any, missing: Collection[Any]) -> bool:
    """Whether the cell is one of these codes, however a whole number is spelled."""
    return bool(missing) and (cell in missing or whole(cell) in missing)


def typed(texts: Sequence[str]) -> list[Hashable]:
    """Return ints if every text is exactly how an int prints, so that 007 and 7 stay apart."""
    return list(map(int, texts)) if all(map(INTEGER.fullmatch, texts)) else list(texts)
