"""The file that keeps the state of a search: versioned JSON, replaced whole."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from dynamics.engines.bounds import round_two
from dynamics.results.probability import Probability
from dynamics.search.problem import Problem
from dynamics.search.scores import Score
from topo.runtime import replacing

SEARCH, RACE = "topo-dynamics search checkpoint", "topo-dynamics race checkpoint"  # the formats
VERSION = 1
SAVE_INTERVAL = 1.0  # seconds
_QUICK_SAVE = 0.02  # seconds; a save that takes longer lengthens the interval in proportion


class Saved(NamedTuple):
    format: str
    state: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """A file for the state of one problem. With no path, it keeps nothing."""

    path: Path | None
    problem: Problem

    def load(self) -> Saved | None:
        """Return what was saved, or `None` if nothing was. Any other file is refused."""
        if self.path is None or not self.path.exists() or not self.path.stat().st_size:
            return None
        saved = _read(self.path)
        for name, ours in self._identity().items():
            if (theirs := saved.state["problem"].get(name)) != ours:
                raise ValueError(
                    f"the checkpoint {self.path} belongs to a different problem: "
                    f"its {name} is {theirs!r}, not {ours!r}"
                )
        return saved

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
            if self.path is None or not (now or time.monotonic() >= due):
                return
            start, body = time.monotonic(), {"problem": self._identity(), **state()}
            document = {"format": form, "version": VERSION, "sha256": _digest(body), "state": body}
            with replacing(self.path) as scratch:
                scratch.write_text(json.dumps(document), encoding="utf-8")
            due = start + SAVE_INTERVAL * max(1, (time.monotonic() - start) / _QUICK_SAVE)

        save(now=True)
        try:
            yield save
        except Exception:
            save(now=True)
            raise
        save(now=True)

    def _identity(self) -> dict[str, Any]:
        identity, budget = self.problem.to_dict(), self.problem.budget
        if not self.problem.model.atomic:
            identity["budget"] = [budget.work, budget.memory]  # it sets the error bars
            identity["tolerance"] = self.problem.query.tolerance
            # Two distributions of a user's own can print alike.
            identity["signal's error in round 2"] = f"{round_two(self.problem.model, [2])[0]:.8g}"
        return identity


def score_fields(score: Score) -> list[Any]:
    """Fractions are in hexadecimal, because Python limits the length of a decimal integer."""
    assert isinstance(score, Probability)  # a search for plain numbers keeps no checkpoint
    ratio = None if score.fraction is None else list(map(hex, score.fraction.as_integer_ratio()))
    proved = score.log_proved if score.kind == "estimated" else ()
    return [score.kind, score.log, score.log_low, score.log_high, ratio, *proved]


def read_score(fields: list[Any]) -> Probability:
    """Undo `score_fields`. Of an estimate that has no proved ends, nothing is proved."""
    kind, log, low, high, ratio, *proved = fields
    fraction = ratio and Fraction(*(int(x, 16) for x in ratio))
    return Probability(kind, log, low, high, fraction, tuple(proved) or Probability.log_proved)


def _read(path: Path) -> Saved:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") not in (SEARCH, RACE):
        raise ValueError(f"{path} is not a search checkpoint: name a new file")
    if (version := document.get("version")) != VERSION:
        raise ValueError(f"the checkpoint {path} has version {version!r}, not {VERSION}")
    if document.get("sha256") != _digest(document.get("state")):
        raise ValueError(f"the checkpoint {path} is damaged: delete it to start again")
    return Saved(document["format"], document["state"])


def _digest(body: Any) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()
