"""Progress bars for work that takes a while, in a terminal or a notebook."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

_REFRESH = 0.25  # seconds
_BAR_WIDTH = 30


@dataclass(eq=False)
class _Task:
    description: str
    total: float | None
    done: float = 0.0
    start: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount


class ProgressBars:
    """A `Reporter` that shows the open tasks once the work has lasted `delay` seconds.

    It shows nothing where nobody watches, or if `TOPO_PROGRESS` is 0. A thread of its own does
    the drawing, so the clock runs on during a long step.
    """

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._lock = threading.Lock()
        self._tasks: list[_Task] = []
        self._finished = threading.Event()

    def compiling(self) -> None:
        """Compiling is part of whatever task is open."""

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        opened = _Task(description, total)
        if not _is_watched():
            yield opened.advance
            return
        with self._lock:
            if not self._tasks:
                self._finished = threading.Event()
                self._thread = threading.Thread(target=self._show, args=[self._finished])
                self._thread.daemon = True
                self._thread.start()
            self._tasks.append(opened)
        try:
            yield opened.advance
        finally:
            with self._lock:
                self._tasks.remove(opened)
                if not self._tasks:
                    self._finished.set()
                    self._thread.join()

    def _show(self, finished: threading.Event) -> None:
        if finished.wait(self._delay):
            return
        with _notebook_output() if _in_notebook() else _terminal_output() as show:
            while not finished.is_set():
                show(_table(self._tasks.copy()))
                finished.wait(_REFRESH)


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _is_watched() -> bool:
    if os.environ.get("TOPO_PROGRESS") == "0" or sys.stderr is None:
        return False
    if not (_in_notebook() or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())):
        return False
    import multiprocessing

    return multiprocessing.parent_process() is None  # workers would draw over one another


def _table(tasks: list[_Task]) -> Any:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 1))
    for task in tasks:
        bar = ProgressBar(task.total, task.done, _BAR_WIDTH) if task.total else ""
        share = f"{min(task.done / task.total, 1):4.0%}" if task.total else ""
        elapsed = timedelta(seconds=int(time.monotonic() - task.start))
        table.add_row(Text(task.description), bar, share, str(elapsed))
    return table


@contextmanager
def _terminal_output() -> Iterator[Callable[[Any], None]]:
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield lambda table: live.update(table, refresh=True)


@contextmanager
def _notebook_output() -> Iterator[Callable[[Any], None]]:
    """rich's own live display needs ipywidgets, and this needs only the notebook."""
    from IPython.display import display

    output = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield output.update
    finally:
        output.update({"text/plain": ""}, raw=True)
