"""Computing code tells its progress here. By default it is shown after two seconds, if anybody
watches; `reporting` sends it elsewhere.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

from topo.runtime.bars import ProgressBars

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


def announce_compiling() -> None:
    if reporter := _reporter.get():
        reporter.compiling()
