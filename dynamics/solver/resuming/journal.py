"""Jobs whose outcomes are kept in a checkpoint, by the order in which they were asked for.

A call is deterministic, so a resumed one asks for the same jobs and stages in the same order.
Another version of the code may not, and takes over only the stages that have names.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from dynamics.jobs import workers
from dynamics.jobs.batches import Jobs
from dynamics.jobs.checkpoints import SOLVE, Checkpoint, FileName
from dynamics.jobs.source import LOADED_SOURCE
from dynamics.jobs.workers import Finish, Job, Runner
from dynamics.results.encoding import decode, encode
from topo.errors import warn
from topo.runtime import task

T = TypeVar("T")

# For each stage or batch by its name and number, and for each job of a batch by its number: the
# encoded outcome, which is a list; or until that is known, the same for what lies inside.
Outcomes = dict[str, Any]
_OWN = "outcome"  # of a finished stage that is gone through again, beside what lies inside it
_NAMED_DEPTH = 2  # answers and their steps. Deeper steps are about graphs that the code chose.


@contextmanager
def journal_for(
    problem: Callable[[], dict[str, Any]], checkpoint: FileName | None, scheduler: Any
) -> Iterator[Jobs]:
    """Yield the `Jobs` for a call with these arguments, and keep the file up to date meanwhile."""
    with task("Opening the checkpoint"):
        file = Checkpoint.at(checkpoint, "solve", problem)
        saved = file.load()
    outcomes = saved.state["outcomes"] if saved else {}
    if saved and saved.state["code"] != LOADED_SOURCE:
        outcomes = _named(outcomes, _NAMED_DEPTH)
        warn(
            f"the checkpoint {file.path} was made by another version of this toolkit: its finished "
            "answers and steps are kept, and any step in hand begins again",
            UserWarning,
        )
    with workers.runner(scheduler, file) as run:
        journal = _Journal(file, outcomes, None if scheduler is None else run)
        with journal.kept():
            yield journal


class _Outcome(NamedTuple):
    """`encode` takes a record."""

    value: Any


class _Journal(Jobs):
    """Outside the block of `kept`, and inside a job, it acts as plain `Jobs` do."""

    def __init__(self, file: Checkpoint, outcomes: Outcomes, cluster: Runner | None) -> None:
        self._file, self._cluster = file, cluster
        self._all = self._current = outcomes
        self._numbers = Counter[str]()  # of the stages and batches inside the current one, by name
        self._lock = threading.Lock()
        self._active = self._changed = False
        self._saver: Future[None] = Future()

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Save from a thread, so that nothing finished waits in memory while a long job runs."""
        closing = threading.Event()

        def save_until_closed(interval: float) -> None:
            while not closing.wait(interval):
                interval = self._save() if self._changed else interval

        with ThreadPoolExecutor(1, "checkpoint") as thread:
            self._saver, self._active = thread.submit(save_until_closed, self._save()), True
            try:
                yield
            finally:
                self._active = False
                closing.set()
                self._saver.exception()
                self._save()
                self._all = self._current = {}

    def stage(
        self, compute: Callable[[], T], name: str = "", replays: Callable[[], bool] = lambda: False
    ) -> T:
        if not self._active or self._file.path is None:
            return compute()
        outer, numbers = self._current, self._numbers
        key, inside = self._next(name)
        if isinstance(inside, list):
            found: T = decode(inside).value
            return found
        self._current, self._numbers = inside, Counter()
        try:
            found = compute()
        finally:
            self._current, self._numbers = outer, numbers
        if not replays():
            self._record(outer, key, found)
        elif name and _OWN not in inside:
            self._record(inside, _OWN, found)
        return found

    def _run(self, jobs: Mapping[int, Job[Any]], finish: Finish, one_at_a_time: bool) -> None:
        if not self._active:
            return super()._run(jobs, finish, one_at_a_time)
        _, done = self._next("")
        for number, outcome in done.items():
            finish(int(number), decode(outcome).value)
        waiting = {number: job for number, job in jobs.items() if str(number) not in done}

        def record(number: int, outcome: Any) -> None:
            self._record(done, str(number), outcome)
            finish(number, outcome)

        self._active = False
        try:
            if self._cluster:
                self._cluster(waiting, record)
            else:
                super()._run(waiting, record, one_at_a_time)
        finally:
            self._active = True

    def _next(self, name: str) -> tuple[str, Any]:
        """Return the key of the next stage or batch of this name, and what is known of it."""
        self._numbers[name] += 1
        key = f"{name} #{self._numbers[name]}".lstrip()
        with self._lock:
            return key, self._current.setdefault(key, {})

    def _record(self, outcomes: Outcomes, key: str, value: Any) -> None:
        if self._saver.done():
            self._saver.result()  # raises what ended it, such as a full disk
        if self._file.path is not None:
            encoded = encode(_Outcome(value))
            with self._lock:
                outcomes[key], self._changed = encoded, True

    def _save(self) -> float:
        with self._lock:
            outcomes, self._changed = _copy(self._all), False
        return self._file.write(SOLVE, {"code": LOADED_SOURCE, "outcomes": outcomes})


def _copy(outcomes: Outcomes) -> Outcomes:
    return {k: _copy(x) if isinstance(x, dict) else x for k, x in outcomes.items()}


def _named(outcomes: Outcomes, depth: int) -> Outcomes:
    """Keep the stages that mean the same in every version."""
    return {
        key: x if isinstance(x, list) else x.get(_OWN) or _named(x, depth - 1)
        for key, x in outcomes.items()
        if depth and " #" in key
    }
