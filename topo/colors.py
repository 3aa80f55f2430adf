"""Vertex colours: where they come from, and when two are the same."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import json
import math
import numbers
import sys
from collections.abc import Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.convert import comes_from
from topo.graph import Graph, one_each

BALL_COLOR = "ball_color"  # the attribute in which a ball keeps the colours it was taken with

Palette = tuple[str, ...]


def color_values(graph: Graph, colors: Any) -> Sequence[Any] | None:
    """Return each vertex's colour, in vertex order, or `None` if there are no colours.

    Args:
        graph: The graph.
        colors: The name of a vertex attribute, a mapping or function on the labels, or a sequence
            in vertex order. `None` means the colours that a ball was taken with, if any.
    """
    if colors is None:
        return graph.attributes.get(BALL_COLOR)
    if isinstance(colors, str):
        if colors not in graph.attributes and graph.n:
            raise ValueError(f"the graph has no vertex attribute {colors!r}")
        return graph.attributes.get(colors)
    if in_vertex_order(colors):
        return one_each(colors, graph.n, "colours")
    return [_look_up(colors, label) for label in graph.labels]


def in_vertex_order(colors: Any) -> bool:
    """Whether the colours go by vertex number, and not by label."""
    if colors is None:
        return False
    # A pandas Index or Categorical is an array, and a Series goes by its keys.
    array = hasattr(colors, "__array__") and not hasattr(colors, "keys")
    return isinstance(colors, list | tuple | range) or (array and np.ndim(colors) > 0)


def colors_at(colors: Any, n: int, vertices: list[int]) -> list[Any]:
    """Pick the colours of some vertices from a sequence that must have n of them."""
    if len(colors) != n:
        raise ValueError(f"there are {len(colors):,} colours for {n:,} vertices")
    if isinstance(colors, np.ndarray):
        return one_each(colors[vertices], len(vertices), "colours")
    return [colors[v] for v in vertices]


def color_pair(colors: Any) -> tuple[Any, Any]:
    """Read the colours of two graphs: one choice for both, or a tuple of two."""
    if isinstance(colors, tuple) and len(colors) == 2:
        return colors[0], colors[1]
    return colors, colors


def color_codes(graph: Graph, colors: Any) -> tuple[NDArray[np.int32] | None, Palette]:
    """Number the colours in a way that depends only on their values.

    Values are the same if Python says so: 1, 1.0 and True are one colour, and "1" is another.
    `None` and NaN are the absence of a colour.

    Returns:
        Each vertex's place in the palette, or `None` if no vertex has a colour; and the palette,
        which holds each colour as JSON, with the integers first and in order.

    >>> import topo
    >>> color_codes(topo.families.path(3), ["1", 1, 1.0])
    (array([1, 0, 0], dtype=int32), ('1', '"1"'))
    """
    values = color_values(graph, colors)
    if values is None:
        return None, ()
    try:
        plain = {value: _plain(value) for value in set(values)}
    except TypeError:  # lists and sets
        values = [_Stored(_text(_plain(value))) for value in values]
        plain = {value: _plain(value) for value in set(values)}
    texts = {value: _text(data) for value, data in plain.items()}
    keys = {(0, x, texts[v]) if type(x) is int else (1, 0, texts[v]) for v, x in plain.items()}
    palette = tuple(text for _, _, text in sorted(keys))
    if palette in ((), ("null",)):
        return None, ()
    place = {text: k for k, text in enumerate(palette)}
    code = {value: place[text] for value, text in texts.items()}
    return np.fromiter(map(code.__getitem__, values), np.int32, graph.n), palette


def stored_color(data: Any) -> Hashable:
    """Turn a palette's parsed JSON into a value that is the same colour as the original."""
    if isinstance(data, list):
        return tuple(map(stored_color, data))
    value: Hashable = _Stored(_text(data)) if isinstance(data, dict) else data
    return value


@dataclasses.dataclass(frozen=True)
class _Stored:
    """A colour that is known only by its JSON."""

    text: str


def _look_up(colors: Any, label: Hashable) -> Any:
    if not hasattr(colors, "keys"):
        if not callable(colors):
            raise ValueError(f"colors must be a mapping or an attribute's name, not {colors!r}")
        return colors(label)
    try:
        return colors[label]
    except KeyError:
        raise ValueError(f"no colour or value is given for vertex {label!r}") from None


def _text(data: Any) -> str:
    return str(data) if type(data) is int else json.dumps(data, separators=(",", ":"))


def _plain(value: Any) -> Any:
    """Return data for JSON that is the same exactly when the colours are."""
    if value is None or type(value) in (int, str):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _plain(_python_time(value))
    if isinstance(value, numbers.Real | Decimal):
        return _plain_number(value)
    if isinstance(value, np.bool_):
        return int(value)
    if isinstance(value, np.ndarray):
        return _plain(list(value) if value.ndim else value[()])
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return {"set": sorted(map(_plain, value), key=_text)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, _Stored):
        return json.loads(value.text)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if isinstance(value, datetime.date | datetime.timedelta):
        return _plain_time(value)
    return _plain_record(value)


def _plain_record(value: Any) -> Any:
    kind = f"{type(value).__module__}.{type(value).__qualname__}"
    if isinstance(value, enum.Enum):
        return {"enum": f"{kind}.{value.name}"}
    if comes_from(value, "pandas", "Interval"):
        return {"interval": _plain([value.left, value.right, value.closed])}
    if comes_from(value, "pandas", "Period"):
        return {"period": [value.freqstr, str(value)]}
    if dataclasses.is_dataclass(value) and type(value).__eq__ is not object.__eq__:
        parts = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
        return {"object": _plain([kind, *parts])}
    raise ValueError(
        f"cannot use a value of type {type(value).__name__} as a colour: use numbers, text, dates, "
        "enum members, or tuples, sets or dataclasses of those"
    )


def _python_time(value: Any) -> Any:
    if not isinstance(value.item(), int):
        return value.item()
    import pandas  # Python's own types stop at microseconds

    return (pandas.Timestamp if isinstance(value, np.datetime64) else pandas.Timedelta)(value)


def _plain_time(value: Any) -> Any:
    if isinstance(value, datetime.timedelta):
        nanoseconds = 1000 * value.microseconds + getattr(value, "nanoseconds", 0)
        return {"duration": [value.days, value.seconds, nanoseconds]}
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC)
    return {"date": value.isoformat()}


def _plain_number(value: Any) -> Any:
    if isinstance(value, numbers.Integral):
        return int(value)
    if value != value:
        return None
    if value in (math.inf, -math.inf):
        return {"number": str(float(value))}
    exact = Fraction(*value.as_integer_ratio())
    if exact.denominator == 1:
        return exact.numerator
    is_float = abs(exact) < sys.float_info.max and float(exact) == exact
    return float(exact) if is_float else {"number": str(exact)}
