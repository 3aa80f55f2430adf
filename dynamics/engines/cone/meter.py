"""Work and memory, counted before they are spent."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from dynamics.query.budget import Budget, Meter, OutOfBudget

STEP = 3_000  # the work of one step of the interpreter's part: a call to a few kernels
_ENTRY_BYTES = 1_000


class Store:
    """Tables that may be wanted again. Those used longest ago make room for new ones."""

    def __init__(self) -> None:
        self.bytes = 0
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable) -> Any:
        found = self._entries.get(key)
        if found is not None:
            self._entries.move_to_end(key)
        return found

    def put(self, key: Hashable, table: Any) -> None:
        self._entries[key] = table
        self.bytes += table.nbytes + _ENTRY_BYTES

    def shrink(self, size: float) -> None:
        while self._entries and self.bytes > size:
            self.bytes -= self._entries.popitem(last=False)[1].nbytes + _ENTRY_BYTES


class JobMeter(Meter):
    """What one call has spent, and what the job in hand may still spend."""

    def __init__(self, budget: Budget, store: Store) -> None:
        super().__init__(budget)
        self.store = store
        self.held = 0  # bytes that the callers of the present step are holding
        self.allow(self.work)

    @property
    def owed(self) -> float:
        """The work of the job in hand so far."""
        return self.spent - self._start

    @property
    def allowance(self) -> float:
        return self._limit - self._start

    @property
    def room(self) -> float:
        return self.memory - self.held

    def allow(self, work: float) -> None:
        """Begin a job that may take this much work."""
        self._start, self._limit = self.spent, min(self.spent + work, self.work)
        self.held = 0

    def expect(self, work: float) -> None:
        """Refuse the job if this much more work would not fit."""
        if self.spent + work > self._limit:
            raise OutOfBudget(self.owed + work)

    def reserve(self, size: float) -> None:
        """Make room for this many bytes, or refuse the job."""
        if size > self.room:
            raise OutOfBudget
        self.store.shrink(min(self.room - size, self.memory / 4))
