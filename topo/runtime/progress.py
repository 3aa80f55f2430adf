"""Computing code tells its progress here. By default it is shown after two seconds, if anybody
watches; `reporting` sends it elsewhere.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import ParamSpec, Protocol, TypeVar

from topo.runtime.bars import ProgressBars

P = ParamSpec("P")
R = TypeVar("R")
Advance = Callable[[float], None]


class Reporter(Protocol):
    """Whatever displays progress, such as the commands' progress bars."""

    def task(self, description: str, total: float | None) -> AbstractContextManager[Advance]: ...

    def compiling(self) -> None: ...


_DEFAULT = ProgressBars(delay=2)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=_DEFAULT)


@contextmanager
def reporting(reporter: Reporter | None) -> Iterator[None]:
    """Send the progress of the calls inside this block to `reporter`, or to nobody."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a stretch of work: `with task("Census", n) as advance: ... advance(done)`."""
    reporter = _reporter.get()
    return reporter.task(description, total) if reporter else nullcontext(lambda amount: None)


def as_task(description: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a whole call one task, so that it is shown even if none of its steps is long."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def wrapped(*arguments: P.args, **options: P.kwargs) -> R:
            with task(description):
                return function(*arguments, **options)

        return wrapped

    return decorate


def announce_compiling() -> None:
    if reporter := _reporter.get():
        reporter.compiling()
