"""Files that hold several networks: Pajek projects, relations, sheets and MATLAB variables."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from topo.errors import warn
from topo.tables.layout import Layout, passing
from topo.tables.listings import Listings
from topo.tables.table import Column, objects
from topo.tables.ties import how_to_choose


@dataclass
class Part:
    """One network of a file.

    Attributes:
        tags: For each key that `where` and `by` may use, the part's name and then its aliases.
        read: Parses the part, under the rest of the layout.
    """

    tags: dict[str, tuple[Hashable, ...]]
    read: Callable[[Layout], Listings]


def read_parts(parts: list[Part], layout: Layout) -> Listings:
    """Read the parts that `where` selects: as one network, or as one for each value of `by`."""
    where, by = dict(layout.where or {}), layout.by
    chosen = [key for key in parts[0].tags if key in where]
    for key in chosen:
        test, names = where.pop(key), _names(parts, key)
        depth = 1 if callable(test) else None
        parts = [p for p in parts if passing(Column(objects(p.tags[key][:depth])), key, test).any()]
        if not parts:
            raise ValueError(f"no {key} passes `where`; the file has {names}")
    if by not in parts[0].tags:
        return _as_one(parts, replace(layout, where=where), chosen)
    groups: dict[Hashable, list[Part]] = {}
    for part in parts:
        groups.setdefault(part.tags[str(by)][0], []).append(part)
    rest = replace(layout, where=where, by=None)
    return {name: _as_one(group, rest, chosen)[None] for name, group in groups.items()}


def _as_one(parts: list[Part], layout: Layout, chosen: list[str]) -> Listings:
    """Relations on the same vertices are united, and other networks never are."""
    for key, (first, *_) in parts[0].tags.items():
        if (count := len({part.tags[key] for part in parts})) > 1:
            advice = how_to_choose(key, first)
            if key != "relation":
                raise ValueError(f"the file holds {count} {key}s: {_names(parts, key)}; {advice}")
            if key not in chosen:
                warn(f"united the relations {_names(parts, key)}; {advice}")
    if len(parts) == 1:
        return parts[0].read(layout)
    pieces = [part.read(layout)[None] for part in parts]
    tails = np.concatenate([np.asarray(piece.tails, np.int64) for piece in pieces])
    heads = np.concatenate([np.asarray(piece.heads, np.int64) for piece in pieces])
    mutual = np.concatenate([np.full(np.shape(x.tails), x.mutual, bool) for x in pieces])
    return {None: replace(pieces[0], tails=tails, heads=heads, mutual=mutual)}


def _names(parts: list[Part], key: str) -> str:
    return ", ".join(map(repr, list(dict.fromkeys(part.tags[key][0] for part in parts))[:20]))
