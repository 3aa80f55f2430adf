"""Kernels for one agent's turn in a round. It writes only to that agent's rows of the tables."""

from typing import NamedTuple

import numpy as np

from dynamics.engines.whole.finite.cells import observe, weigh_cells
from dynamics.engines.whole.finite.decisions import decide
from dynamics.engines.whole.finite.tables import (
    PLAYS_ONE,
    STRADDLES,
    BoxTable,
    CellTable,
    Scratch,
    Weights,
)
from topo.runtime import kernel
from topo.runtime.arrays import Array, Flags, Int32s, unsigned


class Turn(NamedTuple):
    """What an agent is to do.

    Attributes:
        agent: Who acts.
        parity: The round, modulo 2.
        ties: The code of the tie rule.
        weighed: Whether the table of cells is the agent's own, and up to date.
        observing: Whether the agent has yet to see the last round. It then thinks again only
            where it sees news, and otherwise in every cell.
    """

    agent: int
    parity: int
    ties: int
    weighed: bool
    observing: bool


@kernel(borrows=True)
def take_turn(
    boxes: BoxTable, weights: Weights, cells: CellTable, scratch: Scratch, turn: Turn
) -> tuple[bool, int]:
    """Let an agent act. In a box that its threshold cuts, it plays 0 until the box is split.

    Returns:
        Whether it changes its action anywhere, and in how many cells it plays both.
    """
    u, count = turn.agent, boxes.size[0]
    if not turn.weighed:
        weigh_cells(boxes, cells, u, turn.observing)
    if turn.observing:
        observe(boxes, cells, scratch, u, 1 - turn.parity)
    changes, cuts = decide(boxes, weights, cells, scratch, u, turn.ties)
    if not changes:
        keep_actions(boxes, u, turn.parity)
        return changes, cuts
    cell, ones, changed = boxes.cell[u], boxes.sets[PLAYS_ONE, u], boxes.sets[turn.parity, u]
    for word in range(count + 63 >> 6):
        now = _choices(cells.choice, cell, word, count, 0)
        changed[word], ones[word] = ones[word] ^ now, now
    for word in range(count + 63 >> 6 if cuts else 0):
        boxes.sets[STRADDLES, u, word] = _choices(cells.choice, cell, word, count, 1)
    boxes.steps[u] += count if cuts else count // 2
    return changes, cuts


@kernel(borrows=True)
def take_turns(
    boxes: BoxTable, weights: Weights, cells: CellTable, scratch: Scratch, turn: Turn, active: Flags
) -> bool:
    """Give a like turn to each `active` agent, and leave active those who change their action.

    Returns:
        Whether any of them plays both actions in some cell.
    """
    any_cut = False
    for u in range(len(active)):
        if active[u]:
            own = Turn(u, turn.parity, turn.ties, turn.weighed, turn.observing)
            active[u], cuts = take_turn(boxes, weights, cells, scratch, own)
            any_cut |= cuts > 0
        else:
            keep_actions(boxes, u, turn.parity)
    return any_cut


@kernel(borrows=True)
def keep_actions(boxes: BoxTable, u: int, parity: int) -> None:
    """Record that u changed no action in a round of this parity."""
    changed = boxes.sets[parity, u]
    for word in range(boxes.size[0] + 63 >> 6):
        changed[word] = 0


@kernel(inline=True)
def _choices(choice: Array, cell: Int32s, word: int, count: int, bit: int) -> int:
    """Gather one bit of the choices in the 64 boxes of a word, of `count` boxes in all."""
    bits, start = 0, np.uint64(word << 6)
    if count - (word << 6) >= 64:  # a fixed length, and unsigned indices, let this unroll
        for place in range(64):
            bits |= int(choice[unsigned(cell[start + np.uint64(place)])] >> bit & 1) << place
    else:
        for place in range(count & 63):
            bits |= int(choice[cell[word << 6 | place]] >> bit & 1) << place
    return bits
