"""The saved census: a numpy archive of plain arrays, one of which is a JSON header."""

import json
import numbers
import os
import zipfile
import zlib
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from topo.censuses.hierarchy import Hierarchy
from topo.colors import BALL_COLOR, color_codes, stored_color
from topo.errors import whole_number
from topo.graph import Graph
from topo.runtime import replacing
from topo.runtime.arrays import Int32s

FORMAT, VERSION = "topo-census", 1

_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class Stored(NamedTuple):
    graph: Graph
    radius: int
    roots: Int32s
    hierarchy: Hierarchy
    confidence: float | None


def write(path: str | os.PathLike[str], stored: Stored) -> None:
    """Write the file whole, or leave what was there."""
    graph = stored.graph
    codes, palette = color_codes(graph, None)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "radius": stored.radius,
        "confidence": stored.confidence,
        "labels": list(map(_encoded, graph.labels)),
        "palette": palette,
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            degrees=graph.degrees.astype(np.int32),
            heads=graph.indices,
            colors=np.empty(0, np.int32) if codes is None else codes,
            roots=stored.roots,
            born=stored.hierarchy.born,
            parent=stored.hierarchy.parent,
        )


def read(path: str | os.PathLike[str]) -> Stored:
    """Read a file, checking everything that a kernel or a table will rely on."""
    with open(path, "rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if (version := header["version"]) == VERSION:
                return _stored(header, arrays)
        except (*_DAMAGE, OSError):
            raise ValueError(f"{path} is not a saved census, or is damaged") from None
    raise ValueError(f"{path} has census format {version!r}, and this release reads {VERSION}")


def _stored(header: dict[str, Any], arrays: Any) -> Stored:
    degrees, heads, codes, roots, born, parent = (
        arrays[name].astype(np.int32, casting="equiv")
        for name in ("degrees", "heads", "colors", "roots", "born", "parent")
    )
    labels = list(map(_decoded, header["labels"]))
    n, confidence = len(labels), header["confidence"]
    own = np.arange(len(roots))
    if not (
        degrees.sum() == len(heads)
        and roots.shape == born.shape == parent.shape == own.shape
        and (np.diff(roots, prepend=-1, append=n) > 0).all()
        and ((parent >= 0) & np.where(born > 0, parent < own, parent == own)).all()
        and (len(roots) == n if confidence is None else 0 < confidence < 1)
    ):
        raise ValueError("the arrays disagree")
    graph = Graph.from_edges(n, np.repeat(np.arange(n), degrees), heads).with_labels(labels)
    if palette := [stored_color(json.loads(text)) for text in header["palette"]]:
        graph = graph.with_attributes({BALL_COLOR: [palette[code] for code in codes.tolist()]})
    radius = whole_number(header["radius"], "radius")
    return Stored(graph, radius, roots, Hierarchy(born, parent), confidence)


def _encoded(label: Hashable) -> Any:
    if label is None or isinstance(label, str | int | float):
        return label
    if isinstance(label, tuple):
        return list(map(_encoded, label))
    if isinstance(label, frozenset):
        return {"set": list(map(_encoded, label))}
    if isinstance(label, bytes):
        return {"bytes": label.hex()}
    if isinstance(label, np.generic) and isinstance(label.item(), numbers.Real):
        return label.item()
    raise ValueError(
        f"cannot save the label {label!r}: use numbers, text, bytes, or tuples or sets of those"
    )


def _decoded(data: Any) -> Hashable:
    if isinstance(data, list):
        return tuple(map(_decoded, data))
    if isinstance(data, dict):
        return (
            frozenset(map(_decoded, data["set"])) if "set" in data else bytes.fromhex(data["bytes"])
        )
    label: Hashable = data
    return label
