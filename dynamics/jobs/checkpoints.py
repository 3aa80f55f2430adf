"""The file that keeps the progress of a long call: versioned JSON, replaced whole."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from topo.runtime import check_writable, replacing

SEARCH = "topo-dynamics search checkpoint"
RACE = "topo-dynamics race checkpoint"
SOLVE = "topo-dynamics solve checkpoint"
_CALLS = {SEARCH: "search", RACE: "search", SOLVE: "solve"}  # what writes each format
VERSION = 1
SAVE_INTERVAL = 1.0  # seconds
_QUICK_SAVE = 0.02  # seconds; a save that takes longer lengthens the interval in proportion

FileName = str | os.PathLike[str]


class Saved(NamedTuple):
    format: str
    state: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """A file for the state of one problem. With no path, it keeps nothing.

    Attributes:
        call: `"search"` or `"solve"`.
        problem: All that sets the answer, by name, in values that JSON holds as they are.
    """

    path: Path | None
    call: str
    problem: dict[str, Any]

    @staticmethod
    def at(name: FileName | None, call: str, problem: Callable[[], dict[str, Any]]) -> Checkpoint:
        """Check a caller's argument. The problem is described only if there is a file."""
        if name is None:
            return Checkpoint(None, call, {})
        if not isinstance(name, str | os.PathLike):
            raise ValueError(f"the checkpoint must be the name of a file, not {name!r}")
        check_writable(name)
        return Checkpoint(Path(name), call, problem())

    def load(self) -> Saved | None:
        """Return what was saved, or `None` if nothing was. Any other file is refused."""
        if self.path is None or not self.path.exists() or not self.path.stat().st_size:
            return None
        saved = _read(self.path, self.call)
        for name, ours in self.problem.items():
            if (theirs := saved.state["problem"].get(name)) != ours:
                raise ValueError(
                    f"the checkpoint {self.path} belongs to a different problem: "
                    f"its {name} is {theirs!r}, not {ours!r}. Name a new file"
                )
        return saved

    def write(self, form: str, state: dict[str, Any]) -> float:
        """Replace the file, and return how many seconds should pass before the next time."""
        start, body = time.monotonic(), {"problem": self.problem, **state}
        if self.path is not None:
            document = {"format": form, "version": VERSION, "sha256": _digest(body), "state": body}
            with replacing(self.path) as scratch:
                scratch.write_text(json.dumps(document), encoding="utf-8")
        return SAVE_INTERVAL * max(1, (time.monotonic() - start) / _QUICK_SAVE)

    @contextmanager
    def keeping(
        self, form: str, state: Callable[[], dict[str, Any]]
    ) -> Iterator[Callable[[], None]]:
        """Yield a function that saves the state, unless it was saved a moment ago.

        The state is also saved on entering, and on leaving unless that is by an interrupt, which
        may have come in the middle of a change.
        """
        due = 0.0

        def save(*, now: bool = False) -> None:
            nonlocal due
            if self.path is not None and (now or time.monotonic() >= due):
                due = time.monotonic() + self.write(form, state())

        save(now=True)
        try:
            yield save
        except Exception:
            save(now=True)
            raise
        save(now=True)


def _read(path: Path, call: str) -> Saved:
    with path.open("rb") as file:
        start = file.read(4096)  # so that a large file of another kind is not read
        if not any(form.encode() in start for form in _CALLS if _CALLS[form] == call):
            raise ValueError(f"{path} is not a {call} checkpoint: name a new file")
        text = start + file.read()
    try:
        document = json.loads(text)
        form, version = document["format"], document["version"]
    except (ValueError, RecursionError, TypeError, KeyError):
        form = version = None
    if not isinstance(form, str) or _CALLS.get(form) != call:
        raise ValueError(f"{path} is not a {call} checkpoint, or is damaged: name a new file")
    if version != VERSION:
        raise ValueError(f"the checkpoint {path} has version {version!r}, not {VERSION}")
    if document.get("sha256") != _digest(document.get("state")):
        raise ValueError(f"the checkpoint {path} is damaged: delete it to start again")
    return Saved(form, document["state"])


def _digest(body: Any) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()
