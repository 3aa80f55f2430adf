"""All cores for kernels, in a way that survives forks, threads and Ctrl-C."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


def cores() -> int:
    """Return how many threads to use: `TOPO_THREADS`, or the cores this process may run on."""
    if setting := os.environ.get("TOPO_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"TOPO_THREADS must be a positive whole number, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) pieces of at most `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `function` to each item on all cores, and return the results in order.

    An error or Ctrl-C waits only for the items in hand, so keep each well under a second.
    A single item, and a call from inside another `parallel_map`, runs in the calling thread.
    """
    work = list(items)
    count = min(cores(), len(work)) if len(work) > 1 else 1
    if count <= 1 or getattr(_worker, "busy", False):
        return [function(item) for item in work]
    results: dict[int, R] = {}
    queue, stop = iter(range(len(work))), threading.Event()

    def drain() -> None:
        _worker.busy = True
        try:
            while not stop.is_set() and (k := next(queue, None)) is not None:
                results[k] = function(work[k])
        finally:
            _worker.busy = False
            stop.set()

    helpers = [_pool().submit(copy_context().run, drain) for _ in range(count - 1)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results[k] for k in range(len(work))]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="topo")


os.register_at_fork(after_in_child=_pool.cache_clear)
