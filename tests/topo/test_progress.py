"""Long work shows its progress to a person, and to nobody else."""

import io
import sys
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from topo.runtime import as_task, progress, reporting, task


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Cell(io.StringIO):
    __module__ = "ipykernel.iostream"


def work(monkeypatch, stream, delay=0, until=lambda: False, patience=0.3):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress._DEFAULT, "_delay", delay)
    monkeypatch.setenv("TERM", "xterm")
    end = time.monotonic() + patience
    with task("Graphs [b]", 4) as advance, task("Solving"):
        advance(1)
        while not until() and time.monotonic() < end:
            time.sleep(0.01)
    assert sys.stderr is stream
    return stream.getvalue()


def test_a_terminal_shows_every_open_task_without_waiting_for_a_step(monkeypatch):
    screen = Terminal()
    shown = work(monkeypatch, screen, until=lambda: "25%" in screen.getvalue(), patience=30)
    assert all(text in shown for text in ("Graphs [b]", "25%", "Solving"))


def test_a_notebook_shows_it_in_one_output_that_ends_empty(monkeypatch):
    updates = []
    output = SimpleNamespace(update=lambda shown, **_: updates.append(shown))
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: output)
    )
    assert work(monkeypatch, Cell(), until=lambda: len(updates) > 1, patience=30) == ""
    assert "25%" in updates[1]._repr_mimebundle_([], [])["text/plain"]
    assert updates[-1] == {"text/plain": ""}


@pytest.mark.parametrize(("stream", "delay"), [(io.StringIO, 0), (Terminal, 60)])
def test_scripts_and_short_work_stay_quiet(monkeypatch, stream, delay):
    assert work(monkeypatch, stream(), delay) == ""


def test_a_whole_call_can_be_a_task():
    opened = []
    reporter = SimpleNamespace(task=lambda *task: opened.append(task) or nullcontext())
    with reporting(reporter):
        assert as_task("Adding")(sum)([1, 2], start=3) == 6
    assert opened == [("Adding", None)]


def test_it_can_be_turned_off(monkeypatch):
    with reporting(None):
        assert work(monkeypatch, Terminal()) == ""
    monkeypatch.setenv("TOPO_PROGRESS", "0")
    assert work(monkeypatch, Terminal()) == ""
