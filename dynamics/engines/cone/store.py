"""The tables that have been paid for, and may be wanted again.

Which cones fit the budget depends on the store's *entries*, which are a few numbers for each table,
and never on whether the table itself is at hand. So a checkpoint and a cluster's worker need only
the entries: a table that is paid for but absent is made again, free of charge.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from topo.runtime.arrays import Floats, Int64s

ABSENT = object()
_ENTRY_BYTES = 1_000  # beside a table's arrays
_SHRUNK = 0.8  # a full store is cut to this share, so that it is seldom sorted


def _number_of(key: Hashable) -> int:
    """Number a table alike in every process. Only costs rest on this: tables go by their keys."""
    digest = hashlib.blake2b(repr(key).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


class Entry(NamedTuple):
    """A table's bytes, the work that it took, and its rank. The lowest ranks are dropped first."""

    size: float
    work: float
    rank: float


_DROPPED = Entry(0.0, 0.0, 0.0)


class Changes(NamedTuple):
    """What a job did to its draft of the store, as plain data."""

    numbers: Int64s
    entries: Floats
    needs: dict[int, float]
    floor: float


class Store:
    """Tables by number, or a draft of another store, which that one does not see until `merge`.

    A table's rank is its work for each byte, plus the highest rank that had been dropped when it
    was last used. So large cheap tables go first, and unused ones in the end (the GreedyDual-Size
    rule of Cao and Irani).

    Attributes:
        number_of: Gives the number of a table's key.
        bytes: The size of all tables that have entries.
        added: The part of that which this draft added.
    """

    def __init__(self, original: Store | None = None) -> None:
        self._original = original
        self._entries: dict[int, Entry] = {}
        self._needs: dict[int, float] = {}
        self._tables: dict[int, tuple[Hashable, Any]] = original._tables if original else {}
        self.number_of: Callable[[Hashable], int] = (
            original.number_of if original else cache(_number_of)
        )
        self._floor: float = original._floor if original else 0.0
        self.bytes: float = original.bytes if original else 0.0
        self.added = 0.0

    def entry(self, number: int) -> Entry | None:
        """Return the entry of a table that is paid for."""
        if (entry := self._entries.get(number)) is None:
            return self._original.entry(number) if self._original else None
        return entry if entry.size else None

    def table(self, number: int, key: Hashable) -> Any:
        """Return the table if it is at hand, and otherwise `ABSENT`."""
        held, table = self._tables.get(number, (None, None))
        return table if held == key else ABSENT

    def keep(self, number: int, key: Hashable, table: Any, work: float) -> None:
        """Enter a table that was just made, or just used."""
        size = getattr(table, "nbytes", 0) + _ENTRY_BYTES
        self._enter(number, Entry(size, work, self._floor + work / size))
        self._tables[number] = key, table

    def shrink(self, size: float) -> None:
        """Drop tables until at most this many bytes are left."""
        if self.bytes > size:
            self._floor = max(self._floor, self._drop(self._all(), self.bytes - _SHRUNK * size))

    def shrink_added(self, size: float) -> None:
        """The same for the tables that this draft added."""
        if self.added > size:
            self._drop(self._new(), self.added - size)

    def need(self, number: int) -> float:
        """Return the work that a table is known to need, from tries that were given up."""
        if number in self._needs or self._original is None:
            return self._needs.get(number, 0.0)
        return self._original.need(number)

    @property
    def has_needs(self) -> bool:
        return bool(self._needs) or (self._original is not None and self._original.has_needs)

    def note_need(self, number: int, work: float) -> None:
        self._needs[number] = work

    def end_call(self, size: float) -> None:
        """Keep this many bytes of tables for later calls. Needs hold for one budget only."""
        self._needs.clear()
        self.number_of = cache(_number_of)
        self.shrink(size)

    def changes(self) -> Changes:
        """Describe what this store holds beyond any original."""
        numbers = np.fromiter(self._entries, np.int64, len(self._entries))
        entries = np.fromiter(chain.from_iterable(self._entries.values()), float).reshape(-1, 3)
        return Changes(numbers, entries, self._needs, self._floor)

    def merge(self, changes: Changes) -> None:
        """Take over what was done in a draft."""
        for number, entry in zip(changes.numbers.tolist(), changes.entries.tolist(), strict=True):
            self._enter(number, Entry(*entry))
        for number, need in changes.needs.items():
            self._needs[number] = need
            if not need:
                del self._needs[number]
        self._floor = max(self._floor, changes.floor)

    def discard(self) -> None:
        """Let go of the tables that this draft added."""
        for number in self._new():
            self._tables.pop(number, None)

    def _drop(self, entries: dict[int, Entry], size: float) -> float:
        """Drop at least this many bytes of these tables, and return the highest rank among them."""
        rank = 0.0
        for number, entry in sorted(entries.items(), key=lambda item: (item[1].rank, item[0])):
            if size <= 0:
                break
            self._enter(number, _DROPPED)
            size, rank = size - entry.size, entry.rank
        return rank

    def _enter(self, number: int, entry: Entry) -> None:
        growth = entry.size - (self.entry(number) or _DROPPED).size
        self.bytes += growth
        self._entries[number] = entry
        if self._original and not self._original.entry(number):
            self.added += growth
        if not entry.size:
            self._tables.pop(number, None)
            if self._original is None:
                del self._entries[number]

    def _all(self) -> dict[int, Entry]:
        return (self._original._all() if self._original else {}) | self._entries

    def _new(self) -> dict[int, Entry]:
        assert self._original
        return {k: entry for k, entry in self._entries.items() if not self._original.entry(k)}

    def __reduce__(self) -> tuple[Any, ...]:
        assert self._original is None
        return Store, (), self.changes()  # a copy has the entries, and no table

    __setstate__ = merge
