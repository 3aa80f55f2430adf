"""A table of choices, checked and turned into arrays."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import topo
from dynamics.model import Model
from dynamics.query.query import MAX_FIGURES, MAX_ROUNDS
from topo.io import read_rows
from topo.runtime.arrays import Array, Floats, Int64s

COLUMNS = ("game", "round", "agent", "signal", "action")
ABSENT = -1  # in place of an action


@dataclass(frozen=True, eq=False)
class Games:
    """What was played. The agents are the graph's vertices, in order.

    Attributes:
        names: Each game's name.
        lengths: Each game's last round.
        signals: By game and agent. An agent that never acts has a stand-in, which nothing uses.
        actions: By game, round and agent: 0, 1 or `ABSENT`.
        subjects: Who sat in each place of each game, if the table says.
    """

    names: tuple[Hashable, ...]
    lengths: Int64s
    signals: Floats
    actions: Array
    subjects: Array | None


def read_games(
    graph: topo.Graph,
    model: Model,
    data: Any,
    rounds: int | None,
    columns: Mapping[str, Hashable],
    codes: Mapping[str, Iterable[Any]],
    **reading: Any,
) -> Games:
    """Read one decision from each row. See `score` for the arguments."""
    for option, given, known in (
        ("columns", columns, (*COLUMNS, "subject")),
        ("codes", codes, COLUMNS[1:]),
    ):
        if not isinstance(given, Mapping) or not given.keys() <= set(known):
            raise ValueError(f"{option} must be a mapping whose keys are among {', '.join(known)}")
    names = {name: name for name in COLUMNS} | dict(columns)
    try:
        rows = read_rows(data, list(names.values()), ids=[names["game"], names["agent"]], **reading)
    except ValueError as error:
        if "there is no column" not in str(error):
            raise
        raise ValueError(
            f"{error}. Name other columns as in columns={{'round': 'period'}}"
        ) from None
    if not rows:
        raise ValueError("the table holds no decisions")
    table = _Table(graph, model, codes)
    for number, row in enumerate(rows, 1):
        cells = {name: row[column] for name, column in names.items()}
        try:
            table.add(cells, number)
        except ValueError as error:
            place = ", ".join(f"{name} {cells[name]!r}" for name in COLUMNS[:3])
            raise ValueError(f"row {number} ({place}): {error}") from None
    return table.games(rounds, has_subjects="subject" in names)


class _Table:
    """The decisions so far, by the numbers of their games and vertices."""

    def __init__(self, graph: topo.Graph, model: Model, codes: Mapping[str, Iterable[Any]]) -> None:
        self._graph, self._model = graph, model
        self._codes = {name: _numbered(name, listed) for name, listed in codes.items()}
        self._kinds = model.signal_numbers(graph.n).tolist()
        self._games: dict[Hashable, int] = {}
        self._decisions: dict[tuple[int, int, int], tuple[int, int]] = {}  # the action, and its row
        self._signals: dict[tuple[int, int], float] = {}
        self._subjects: dict[tuple[int, int], Hashable] = {}
        self._checked: set[tuple[int, Any]] = set()

    def add(self, cells: dict[str, Any], row: int) -> None:
        if blank := [name for name in COLUMNS[:3] if cells[name] is None]:
            raise ValueError(f"the {blank[0]} is empty: fill it in, or drop the row")
        game = self._games.setdefault(cells["game"], len(self._games))
        t, u = self._round(cells["round"]), self._vertex(cells["agent"])
        if earlier := self._decisions.get((game, t, u)):
            raise ValueError(
                f"this decision is in row {earlier[1]} too: keep one, or if the rows are from "
                "different games, give those different names or choose some with `where`"
            )
        self._decisions[game, t, u] = self._action(cells["action"]), row
        if cells["signal"] is not None and self._model.signals[self._kinds[u]].levels > 1:
            value = self._signal(u, cells["signal"])
            if self._signals.setdefault((game, u), value) != value:
                raise ValueError("an earlier row gives this agent another signal in this game")
        if cells.get("subject") is not None:
            self._subjects[game, u] = cells["subject"]

    def _decoded(self, name: str, cell: Any) -> Any:
        if name not in self._codes:
            return cell
        if cell not in self._codes[name]:
            raise ValueError(f"the {name} {cell!r} is not among its codes: add it to `codes`")
        return self._codes[name][cell] + (name == "round")

    def _round(self, cell: Any) -> int:
        t = self._decoded("round", cell)
        if not isinstance(t, numbers.Integral) or not 1 <= int(t) <= MAX_ROUNDS:
            raise ValueError(
                f"rounds are whole numbers from 1 to {MAX_ROUNDS:,}: "
                "list others in order, as in codes={'round': range(12)}"
            )
        return int(t)

    def _vertex(self, cell: Any) -> int:
        if "agent" in self._codes:
            if len(self._codes["agent"]) != self._graph.n:
                raise ValueError(f"`codes` must list the graph's {self._graph.n:,} agents")
            return int(self._decoded("agent", cell))
        if cell not in self._graph and str(cell) not in self._graph:
            raise ValueError(
                f"the graph has no such agent; its labels start with {self._graph.labels[0]!r}. "
                "List the table's names for its vertices in order, as in "
                f"codes={{'agent': range(1, {self._graph.n + 1})}}"
            )
        return self._graph.index(cell if cell in self._graph else str(cell))

    def _action(self, cell: Any) -> int:
        if cell is None:
            return ABSENT
        if (action := self._decoded("action", cell)) not in (0, 1):
            raise ValueError(
                f"the action is {cell!r}, but actions are 0 and 1: "
                "say what stands for those, as in codes={'action': (1, 2)}"
            )
        return int(action)

    def _signal(self, u: int, cell: Any) -> float:
        value, kind = self._decoded("signal", cell), self._kinds[u]
        if (kind, value) not in self._checked:
            try:
                self._model.signals[kind].log_ratio([value])
            except ValueError as error:
                raise ValueError(
                    f"{error}: say what stands for 0, 1, …, as in codes={{'signal': (1, 2)}}"
                ) from None
            self._checked.add((kind, value))
        return float(value)

    def games(self, rounds: int | None, has_subjects: bool) -> Games:
        game, t, u = np.array(list(self._decisions)).T
        lengths = np.zeros(len(self._games), np.int64)
        np.maximum.at(lengths, game, np.minimum(t, rounds or MAX_ROUNDS))
        shape = len(lengths), int(lengths.max()), self._graph.n
        if math.prod(shape) > MAX_FIGURES:
            raise topo.TooLarge(f"at most {MAX_FIGURES:,} games × rounds × agents fit: take fewer")
        actions, kept = np.full(shape, ABSENT, np.int8), t <= shape[1]
        played = np.array([action for action, _ in self._decisions.values()])
        actions[game[kept], t[kept] - 1, u[kept]] = played[kept]
        stand_ins = [s.sample(0, 1, np.random.default_rng(0))[0] for s in self._model.signals]
        signals = np.tile(np.array(stand_ins, float)[self._kinds], (shape[0], 1))
        for (k, _, v), (action, row) in self._decisions.items():
            informed = self._model.signals[self._kinds[v]].levels > 1
            if informed and action != ABSENT and (k, v) not in self._signals:
                raise ValueError(
                    f"row {row}: no row of this game gives the signal of agent "
                    f"{self._graph.labels[v]!r}: fill it in, or map the agent to None in `signal`"
                )
        for place, value in self._signals.items():
            signals[place] = value
        subjects = np.full(signals.shape, None) if has_subjects else None
        for place, subject in self._subjects.items():
            assert subjects is not None
            subjects[place] = subject
        return Games(tuple(self._games), lengths, signals, actions, subjects)


def _numbered(name: str, listed: Iterable[Any]) -> dict[Any, int]:
    codes = [] if isinstance(listed, str) or not isinstance(listed, Iterable) else list(listed)
    if not codes or len(set(codes)) < len(codes) or (name == "action" and len(codes) != 2):
        raise ValueError(
            f"the codes of the {name} must be a list with one for each value: {listed}"
        )
    return {code: number for number, code in enumerate(codes)}
