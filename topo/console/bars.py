"""Progress bars on standard error."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from topo.console.output import notice

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBars:
    """A `topo.runtime.Reporter` for a terminal. Elsewhere it only says when it compiles."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._display: Progress | None = None
        self._said_compiling = False

    def compiling(self) -> None:
        if not self._said_compiling:
            self._said_compiling = True
            notice("Compiling kernels; later runs will find them cached.")

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        with self._lock:
            display = self._display = self._display or _start_display()
            bar = display.add_task(description, total=total)
        try:
            yield lambda amount: display.advance(bar, amount)
        finally:
            with self._lock:
                display.remove_task(bar)
                if not display.task_ids:
                    display.stop()
                    self._display = None


def _start_display() -> Progress:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display
