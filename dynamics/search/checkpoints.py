"""The state of a search, and the file that keeps it: versioned JSON, replaced whole."""

from __future__ import annotations

import hashlib
import json
import time
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from dynamics.engines.bounds import round_two
from dynamics.results.probability import Probability
from dynamics.search.problem import Problem
from dynamics.search.standings import Standings
from topo.runtime import replacing

FORMAT = "topo-dynamics search checkpoint"
VERSION = 1
SAVE_INTERVAL = 1.0  # seconds


@dataclass
class State:
    """How far a search has come.

    Attributes:
        standings: The outcome of the finished units.
        units: How many units of work there are.
        bars: The bar with which the units were cut, then the one for each wave that has begun.
        split: A digest of the units, which shows that a resumed search cut the same ones.
        finished: The numbers of the units that are done.
    """

    standings: Standings
    units: int
    bars: list[Probability | None]
    split: str | None = None
    finished: set[int] = field(default_factory=set)


@dataclass
class Checkpoint:
    """A file for the state of one problem. With no path, it keeps nothing."""

    path: Path | None
    problem: Problem
    _saved: float = 0.0

    def load(self) -> State | None:
        """Return the saved state, or `None` if there is none. Any other file is refused."""
        if self.path is None or not self.path.exists() or not self.path.stat().st_size:
            return None
        saved = self._read(self.path)
        for name, ours in self._identity().items():
            if (theirs := saved["problem"][name]) != ours:
                raise ValueError(
                    f"the checkpoint {self.path} belongs to a different problem: "
                    f"its {name} is {theirs!r}, not {ours!r}"
                )
        standings = Standings(self.problem, repeats=bool(self.problem.stream))
        standings.counts = Counter(saved["counts"])
        standings.add((_score(score), list(map(tuple, codes))) for score, codes in saved["tiers"])
        bars = [None if bar is None else _score(bar) for bar in saved["bars"]]
        return State(standings, saved["units"], bars, saved["split"], set(saved["finished"]))

    def save(self, state: State, *, now: bool = False) -> None:
        """Write the state, unless it was written a moment ago."""
        if self.path is None or not (now or time.monotonic() > self._saved + SAVE_INTERVAL):
            return
        body = {
            "problem": self._identity(),
            "units": state.units,
            "split": state.split,
            "bars": [None if bar is None else _fields(bar) for bar in state.bars],
            "finished": sorted(state.finished),
            "counts": state.standings.counts,
            "tiers": [(_fields(score), codes) for score, codes in state.standings.tiers.items()],
        }
        document = {"format": FORMAT, "version": VERSION, "sha256": _digest(body), "state": body}
        with replacing(self.path) as scratch:
            scratch.write_text(json.dumps(document), encoding="utf-8")
        self._saved = time.monotonic()

    def _identity(self) -> dict[str, Any]:
        identity = self.problem.to_dict()
        signal, budget = self.problem.signal, self.problem.budget
        if not signal.atomic:
            identity["budget"] = [budget.work, budget.memory]  # it sets the error bars
            identity["tolerance"] = self.problem.query.tolerance
            # Two distributions of a user's own can print alike.
            identity["signal's error in round 2"] = f"{round_two(self.problem.model, [2])[0]:.8g}"
        return identity

    @staticmethod
    def _read(path: Path) -> Any:
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f"{path} is not a search checkpoint: name a new file")
        if (version := document.get("version")) != VERSION:
            raise ValueError(f"the checkpoint {path} has version {version!r}, not {VERSION}")
        if document.get("sha256") != _digest(document.get("state")):
            raise ValueError(f"the checkpoint {path} is damaged: delete it to start again")
        return document["state"]


def _digest(body: Any) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()


def _fields(score: Probability) -> list[Any]:
    """Fractions are in hexadecimal, because Python limits the length of a decimal integer."""
    ratio = None if score.fraction is None else list(map(hex, score.fraction.as_integer_ratio()))
    return [score.kind, score.log, score.log_low, score.log_high, ratio]


def _score(fields: list[Any]) -> Probability:
    kind, log, low, high, ratio = fields
    return Probability(kind, log, low, high, ratio and Fraction(*(int(x, 16) for x in ratio)))
