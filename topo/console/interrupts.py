"""Ctrl-C in compiled code. Ending the process there is safe: files are only ever replaced whole."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

_GRACE = 1.0  # seconds in which a command may stop by itself


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Make Ctrl-C end the process if it comes during a compilation or a long kernel."""
    finished, (reader, writer) = threading.Event(), os.pipe()
    os.set_blocking(writer, False)
    threading.Thread(target=_watch, args=(reader, finished), daemon=True).start()
    handler, wakeup = signal.signal(signal.SIGINT, _interrupt), signal.set_wakeup_fd(writer)
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(wakeup)
        signal.signal(signal.SIGINT, handler)
        os.close(writer)


def _watch(reader: int, finished: threading.Event) -> None:
    """Python handles a signal only when a kernel returns, but writes its number here at once."""
    with open(reader, "rb", buffering=0) as signals:
        while number := signals.read(1):
            if number[0] == signal.SIGINT and not finished.wait(_GRACE):
                _abort()


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    """An exception raised inside LLVM would be lost, or crash it."""
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    modules = (f.f_globals.get("__name__", "") for stack in stacks for f, _ in stack)
    if any(module.startswith(("numba.core", "llvmlite")) for module in modules):
        _abort()
    raise KeyboardInterrupt


def _abort() -> NoReturn:
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    os.write(2, show_cursor + b"Interrupted.\n")
    os._exit(130)
