"""Results as JSON can hold them, and back.

A result is a *record*: a dataclass or named tuple of this toolkit, stored by the names of its
module, class and fields. Renaming those changes the format; a new field needs only a default.
A field with `metadata={"saved": False}` is left out, and comes back as its default.

Fields may hold records, graphs, signals, arrays, frames, and the plain values of `_SCALARS`, in
any of Python's containers. Records, graphs and arrays are *parts*: each is written once, however
often it is used, and others refer to it by its place in the list.
"""

from __future__ import annotations

import base64
import dataclasses
import datetime
import math
import pkgutil
import uuid
import zlib
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.model.signals import Continuous, NoSignal, Signal, as_signal
from topo.errors import warn

_PACKAGES = ("dynamics", "topo")
_LARGEST_PLAIN_INT = 2**53


def _iso(value: datetime.date | datetime.time) -> str:
    return value.isoformat()


def _timestamp(text: str) -> Any:
    import pandas

    return pandas.Timestamp(text)


# By the name of the type: how to write a value, and how to read it. Python limits the decimal
# digits of an integer, but not the hexadecimal ones.
_SCALARS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "int": (hex, lambda text: int(text, 16)),
    "float": (repr, float),
    "complex": (repr, complex),
    "Fraction": (
        lambda x: [hex(x.numerator), hex(x.denominator)],
        lambda pair: Fraction(int(pair[0], 16), int(pair[1], 16)),
    ),
    "Decimal": (str, Decimal),
    "bytes": (bytes.hex, bytes.fromhex),
    "range": (lambda x: [x.start, x.stop, x.step], lambda ends: range(*ends)),
    "date": (_iso, datetime.date.fromisoformat),
    "time": (_iso, datetime.time.fromisoformat),
    "datetime": (_iso, datetime.datetime.fromisoformat),
    "Timestamp": (_iso, _timestamp),
    "timedelta": (lambda x: [x.days, x.seconds, x.microseconds], lambda x: datetime.timedelta(*x)),
    "UUID": (str, uuid.UUID),
    "PosixPath": (str, Path),
}
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "set": set}


def encode(result: object) -> list[Any]:
    """Return the parts of a result, each after those that it refers to. The result is the last."""
    writer = _Writer()
    writer.write(result)
    return writer.parts


def decode(parts: list[Any]) -> Any:
    """Rebuild a result from its parts."""
    built: list[Any] = []
    for part in parts:
        built.append(_read(part, built))
    return built[-1]


class _Writer:
    """Writes each value as itself, as a list, or as `{its kind: its contents}`."""

    def __init__(self) -> None:
        self.parts: list[Any] = []
        self._places: dict[int, tuple[int, object]] = {}  # holding a value keeps its id its own

    def write(self, value: Any) -> Any:
        if _is_plain(value):
            return value
        if (name := type(value).__name__) in _SCALARS and not _is_record(type(value)):
            return {name: _SCALARS[name][0](value)}
        if isinstance(value, np.generic) and value.dtype.kind in "mM":
            return {"element": self.write(np.array(value))}
        if isinstance(value, np.generic):
            return self.write(value.item())
        if isinstance(value, list):
            return [x if _is_plain(x) else self.write(x) for x in value]
        if isinstance(value, Mapping):
            return {"dict": [self.write(list(value)), self.write(list(value.values()))]}
        for name, container in _CONTAINERS.items():
            if isinstance(value, container) and not _is_record(type(value)):
                return {name: self.write(list(value))}
        if id(value) not in self._places:
            self.parts.append(self._part(value))
            self._places[id(value)] = len(self.parts) - 1, value
        return {"part": self._places[id(value)][0]}

    def _part(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, topo.Graph):
            return {"graph": self._graph(value)}
        if isinstance(value, Signal):
            return {"signal": self._signal(value)}
        if isinstance(value, np.random.Generator):
            return {"generator": self.write(value.bit_generator.state)}
        if _is_record(kind := type(value)):
            fields = {name: self.write(getattr(value, name)) for name in _saved_fields(kind)}
            return {"record": [f"{kind.__module__}:{kind.__qualname__}", fields]}
        if kind.__name__ == "DataFrame":
            columns = {name: value[name].to_numpy() for name in value}
            return {"frame": self.write([columns, value.index.to_numpy(), value.attrs])}
        raise ValueError(
            f"cannot save {value!r}, of the type {kind.__name__}: labels may be numbers, text, "
            "bytes, dates, or tuples or sets of those"
        )

    def _array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype != object:
            data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
            return {"array": [array.dtype.str, array.shape, data]}
        # Such arrays repeat a few objects, most often None.
        items = array.ravel()
        identities = np.fromiter(map(id, items), np.uint64, len(items))
        _, firsts, which = np.unique(identities, return_index=True, return_inverse=True)
        order = np.argsort(firsts)  # so that the file does not depend on addresses in memory
        places = np.argsort(order)[which].astype(np.int32).reshape(array.shape)
        return {"objects": self.write([items[firsts[order]].tolist(), places])}

    def _graph(self, graph: topo.Graph) -> list[Any]:
        attributes = []
        for name, values in graph.attributes.items():
            try:
                attributes.append(self.write([name, list(values)]))
            except ValueError:
                warn(f"the vertex attribute {name!r} holds objects that cannot be saved")
        numbered = all(type(label) is int and label == k for k, label in enumerate(graph.labels))
        labels = None if numbered else self.write(list(graph.labels))
        root = graph.root_index if isinstance(graph, topo.RootedGraph) else None
        return [*self.write([graph.degrees, graph.indices, root]), labels, attributes]

    def _signal(self, signal: Signal) -> Any:
        if isinstance(signal, Continuous):
            return [self._distribution(mu) for mu in (signal.mu0, signal.mu1)]
        if isinstance(signal, NoSignal):
            return None
        if type(signal).__module__.partition(".")[0] not in _PACKAGES:
            raise ValueError(f"cannot save the signal {signal}, whose class is the caller's own")
        return str(signal)

    def _distribution(self, mu: Any) -> Any:
        import scipy.stats

        if isinstance(mu, scipy.stats.Normal):
            return self.write(["Normal", (), {"mu": float(mu.mu), "sigma": float(mu.sigma)}])
        name = getattr(getattr(mu, "dist", None), "name", "")
        if not name or type(getattr(scipy.stats, name, None)) is not type(mu.dist):
            raise ValueError(
                f"cannot save the distribution {mu!r}: only one of scipy.stats with its "
                "parameters, like norm(0, 1) or Normal(mu=0, sigma=1), can be saved"
            )
        return self.write([name, mu.args, mu.kwds])


def _is_plain(value: object) -> bool:
    """Whether JSON holds the value as it is, and any reader of JSON gets it back."""
    if isinstance(value, int):
        return abs(value) <= _LARGEST_PLAIN_INT
    return (
        value is None or isinstance(value, str) or (type(value) is float and math.isfinite(value))
    )


def _is_record(kind: object) -> bool:
    ours = isinstance(kind, type) and kind.__module__.partition(".")[0] in _PACKAGES
    return ours and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


def _saved_fields(kind: Any) -> list[str]:
    if not dataclasses.is_dataclass(kind):
        return list(kind._fields)
    return [x.name for x in dataclasses.fields(kind) if x.init and x.metadata.get("saved", True)]


def _read(data: Any, parts: list[Any]) -> Any:
    if isinstance(data, list):
        return [_read(x, parts) if isinstance(x, list | dict) else x for x in data]
    if not isinstance(data, dict):
        return data
    ((kind, contents),) = data.items()
    if kind == "part":
        return parts[contents]
    if kind == "record":
        name, fields = contents
        return _record_type(name)(**{key: _read(x, parts) for key, x in fields.items()})
    contents = _read(contents, parts)
    if kind in _SCALARS:
        return _SCALARS[kind][1](contents)
    return (_CONTAINERS.get(kind) or _READERS[kind])(contents)


def _record_type(name: str) -> Any:
    if name.partition(".")[0] not in _PACKAGES or not _is_record(
        kind := pkgutil.resolve_name(name)
    ):
        raise ValueError(f"{name} is not a part of any result")
    return kind


def _array(contents: list[Any]) -> NDArray[Any]:
    dtype, shape, data = contents
    return np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype).reshape(shape).copy()


def _objects(contents: list[Any]) -> NDArray[np.object_]:
    items, places = contents
    found: NDArray[np.object_] = np.fromiter(items, object, len(items))[places.ravel()]
    return found.reshape(places.shape)


def _graph(contents: list[Any]) -> topo.Graph:
    degrees, heads, root, labels, attributes = contents
    tails = np.repeat(np.arange(len(degrees)), degrees)
    graph = topo.Graph.from_edges(len(degrees), tails, heads, attributes=dict(attributes))
    graph = graph if labels is None else graph.with_labels(labels)
    return graph if root is None else topo.RootedGraph(graph, root)


def _signal(contents: Any) -> Signal:
    if not isinstance(contents, list):
        return NoSignal() if contents is None else as_signal(contents)
    import scipy.stats

    known = {k: x for k, x in vars(scipy.stats).items() if isinstance(x, scipy.stats.rv_continuous)}
    known["Normal"] = scipy.stats.Normal
    return Continuous(*(known[name](*args, **named) for name, args, named in contents))


def _generator(state: dict[str, Any]) -> np.random.Generator:
    known = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
    bits = known[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


def _frame(contents: list[Any]) -> Any:
    import pandas

    frame = pandas.DataFrame(contents[0], index=contents[1])
    frame.attrs = contents[2]
    return frame


_READERS: dict[str, Callable[[Any], Any]] = {
    "dict": lambda pair: dict(zip(*pair, strict=True)),
    "element": lambda array: array[()],
    "array": _array,
    "objects": _objects,
    "graph": _graph,
    "signal": _signal,
    "generator": _generator,
    "frame": _frame,
}
