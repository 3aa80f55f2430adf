"""Kernels that cut the boxes at the agents' thresholds."""

from typing import NamedTuple

import numpy as np

from dynamics.engines.whole.nonatomic.cells import is_cut
from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats, Int32s, Int64s


class Boxes(NamedTuple):
    """The boxes after a round.

    Attributes:
        origin: The box of the round before in which each lies.
        played: The actions in that round, with a bit for each agent.
        logs: The log of each box's mass, by box and state.
    """

    origin: Int32s
    played: Int32s
    logs: Floats


class Partitions(NamedTuple):
    """What all agents know in a round, about the boxes of the round before.

    Attributes:
        cell: By agent and box, the number of the cell among that agent's.
        cells: The `CELL` records of one agent after another.
        starts: Where each agent's begin, and where the last one's end.
    """

    cell: Int32s
    cells: Array
    starts: Int64s


@kernel(borrows=True)
def count_parts(known: Partitions, start: int, stop: int) -> int:
    """Return how many boxes those from `start` to `stop` are cut into."""
    count = 0
    for box in range(start, stop):
        cuts = 0
        for u in range(len(known.cell)):
            cuts += is_cut(known.cells[known.starts[u] + known.cell[u, box]])
        count += 1 << cuts
    return count


@kernel
def split(
    known: Partitions, logs: Floats, piece: tuple[int, int], floor: float, phases: Floats, most: int
) -> tuple[Boxes, bool]:
    """Cut one `piece` of the boxes, whose masses are in `logs`, by one agent at a time.

    A part whose log masses are both under `floor` is kept with a chance in proportion, and is
    then scaled up to the floor, so that every expected mass is unchanged. The draw is systematic,
    from one uniform phase for each agent, which keeps the weight of related boxes steady.

    Returns:
        The parts, and whether they are finished. They are not if there would be over `most`.
    """
    start, stop = piece
    origin = np.arange(start, stop).astype(np.int32)
    parts = Boxes(origin, np.zeros(stop - start, np.int32), logs[start:stop].copy())
    for u in range(len(known.cell) - 1, -1, -1):
        cells, cell = known.cells[known.starts[u] :], known.cell[u]
        room = len(parts.origin)
        for box in parts.origin:
            room += is_cut(cells[cell[box]])
        if room > most:
            return parts, False
        parts = _split_by_agent(cells, cell, u, parts, room, floor, phases[u])
    return parts, True


@kernel
def _split_by_agent(
    cells: Array, cell: Int32s, u: int, boxes: Boxes, room: int, floor: float, phase: float
) -> Boxes:
    origin, played, logs = np.empty(room, np.int32), np.empty(room, np.int32), np.empty((room, 2))
    count = 0
    for box in range(len(boxes.origin)):
        entry = cells[cell[boxes.origin[box]]]
        for action in range(2):
            if entry.ends[action] == entry.ends[action + 1]:
                continue
            log0 = boxes.logs[box, 0] + entry.share[action, 0]
            log1 = boxes.logs[box, 1] + entry.share[action, 1]
            lack = floor - max(log0, log1)
            if lack > 1e-9:
                phase += np.exp(-lack)
                if phase < 1:
                    continue
                phase, log0, log1 = phase - 1, log0 + lack, log1 + lack
            origin[count], played[count] = boxes.origin[box], boxes.played[box] | action << u
            logs[count, 0], logs[count, 1] = log0, log1
            count += 1
    return Boxes(origin[:count], played[:count], logs[:count])
