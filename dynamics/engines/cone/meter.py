"""Work and memory, counted before they are spent."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from dynamics.engines.cone.store import ABSENT, Store
from dynamics.query.budget import Budget, Meter, OutOfBudget

T = TypeVar("T")

STEP = 3_000  # the work of one step of the interpreter's part: a call to a few kernels
STORE_SHARE = 0.6  # of the memory, for tables that may be wanted again


class Cramped(Exception):
    """A cone needs more memory than is left for it beside the other jobs that are running."""


class JobMeter(Meter):
    """What has been spent, what the cone in hand may still spend, and the tables paid for.

    Args:
        budget: The work and the memory.
        store: The tables that are paid for.
        part: The part of the memory that is this job's, where several run side by side.
        stop: Once this is set, everything is refused.

    Attributes:
        held: The bytes that the callers of the present step hold, for the table in the making.
    """

    def __init__(
        self,
        budget: Budget,
        store: Store,
        part: float = math.inf,
        stop: threading.Event | None = None,
    ) -> None:
        super().__init__(budget)
        self.store, self._part, self._stop = store, part, stop or threading.Event()
        self._used: dict[Hashable, Any] = {}  # tables whose entries are up to date
        self._paid = False  # whether the table in the making is, so that nothing may refuse it
        self.allow(self.work)

    @property
    def owed(self) -> float:
        """The work of the cone in hand so far."""
        return self.spent - self._start

    @property
    def allowance(self) -> float:
        """The most work that the cone in hand may take. No table's values may depend on it."""
        return self._limit - self._start

    @property
    def room(self) -> float:
        """The bytes left for the table in the making, whichever cone it is made for."""
        return self.memory - self.held

    def allow(self, work: float) -> None:
        """Begin a cone that may take this much work."""
        self._start, self._limit = self.spent, min(self.spent + work, self.work)
        self.held = 0
        self._held_outside = 0.0  # for the tables that wait for the one in the making

    def expect(self, work: float) -> None:
        """Refuse the cone if this much more work would not fit."""
        if self.spent + work > self._limit or self._stop.is_set():
            raise OutOfBudget(self.owed + work)

    def reserve(self, size: float) -> None:
        """Make room for this many bytes, or refuse the cone."""
        left = self.room - self._held_outside - size
        if size > self.room or (left < 0 and not self._paid):
            raise OutOfBudget
        if self.memory - left + self.store.added > self._part * self.memory:
            raise Cramped
        if self.store.bytes > (size := min(left, STORE_SHARE * self.memory)):
            self._used.clear()
            self.store.shrink(size)

    def has_paid(self, key: Hashable) -> bool:
        return self.store.entry(self.store.number_of(key)) is not None

    def known_need(self, key: Hashable) -> float:
        """Return the work that a table is known to need, from tries that were given up."""
        return self.store.need(self.store.number_of(key))

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return a table, which is charged for unless the store shows it as paid.

        `make` must give the very same table whenever it succeeds, and `repr(key)` must be the same
        in every process.
        """
        table: T = self._used.get(key, ABSENT)
        if table is not ABSENT:
            return table
        number, store = self.store.number_of(key), self.store
        if entry := store.entry(number):
            table, work = store.table(number, key), entry.work
            table = self._made_again(make) if table is ABSENT else table
        else:
            self.expect(store.need(number))
            before = self.owed
            try:
                table = self._made(make)
            except OutOfBudget as refusal:
                store.note_need(number, refusal.need - before)
                raise
            if store.need(number):
                store.note_need(number, 0.0)
            work = self.owed - before
        store.keep(number, key, table, work)
        self._used[key] = table
        return table

    def _made(self, make: Callable[[], T]) -> T:
        held, outside = self.held, self._held_outside
        self.held, self._held_outside = 0, outside + held
        try:
            return make()
        finally:
            self.held, self._held_outside = held, outside

    def _made_again(self, make: Callable[[], T]) -> T:
        """Make a table that was paid for elsewhere, leaving no trace in the counts."""
        state = dict(vars(self))
        self.store, self.work, self._part = Store(self.store), math.inf, math.inf
        self._paid = True
        self._used.clear()  # so that a table which is dropped meanwhile is let go
        self._used = {}
        try:
            self.allow(math.inf)
            return make()
        finally:
            self.store.discard()
            vars(self).update(state)
