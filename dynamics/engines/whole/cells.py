"""Kernels for what one agent knows: its partition of the boxes, and the mass of each cell."""

from dynamics.engines.whole.board import Board, Desk, Weights
from dynamics.engines.whole.words import lowest, popcount
from topo.runtime import kernel

ACTIONS = 2  # the row of `Board.bits`


@kernel
def deal_boxes(board: Board, weights: Weights) -> None:
    """Lay out the boxes of round 1."""
    n, levels, cut = len(board.watch), weights.chances.shape[1], weights.first_one
    span, exact, rough = board.span, board.exact, board.rough
    board.count[0] = 1 << n
    for box in range(1 << n if levels > 2 else 0):
        board.origin[box], ones = box, popcount(box)
        for u in range(n):
            span[box, u, 0] = cut if box >> u & 1 else 0
            span[box, u, 1] = levels if box >> u & 1 else cut
        for state in range(2):
            rough[box, state] = weights.rough[ones, state]
            for k in range(exact.shape[2]):
                exact[box, state, k] = weights.exact[ones, state, k]


@kernel
def deal_agent(board: Board, u: int, sees: int) -> None:
    """Give u its first actions, and the cells that tell apart those of itself and of `sees`."""
    n, cell, bits = len(board.watch), board.cell[u], board.bits
    cell[0], cells = 0, 1
    for v in range(n):
        step, upper = cells * ((sees | 1 << u) >> v & 1), cell[1 << v :]
        for box in range(1 << v):
            upper[box] = cell[box] + step
        cells += step
    board.cell_count[u] = cells
    pattern = 0
    for box in range(min(1 << n, 64)):
        pattern |= (box >> u & 1) << box
    for word in range(bits.shape[2]):
        ones = pattern if u < 6 else -(word >> u - 6 & 1)
        bits[ACTIONS, u, word] = ones if word << 6 < 1 << n else 0
        bits[0, u, word] = bits[1, u, word] = 0


@kernel
def survey(board: Board, desk: Desk, u: int) -> None:
    """Describe all of u's cells afresh, from their boxes."""
    cells, cell, rough, fixed = desk.cells, board.cell[u], board.rough, len(board.span) == 0
    for c in range(board.cell_count[u]):
        entry = cells[c]
        entry.mass0 = entry.mass1 = entry.boxes = entry.sample = 0
        entry.stamp = -1
    for box in range(board.count[0]):
        entry, row = cells[cell[box]], popcount(box) if fixed else box
        entry.mass0 += rough[row, 0]
        entry.mass1 += rough[row, 1]
        entry.boxes += 1
        entry.sample = box
    verdict, actions = desk.verdict, board.bits[ACTIONS, u]
    for c in range(board.cell_count[u]):
        verdict[c] = actions[cells[c].sample >> 6] >> (cells[c].sample & 63) & 1
    board.work[u] += 2 * board.count[0] + 4 * board.cell_count[u]


@kernel
def observe(board: Board, desk: Desk, u: int, parity: int) -> None:
    """Refine u's cells by the last round's actions.

    A cell's boxes agree on every earlier action that u saw, so only those in which a neighbour
    changed its action have to move. Emptied cells are reused, so cells never outnumber boxes
    by more than one.
    """
    cells, verdict, cell, rough = desk.cells, desk.verdict, board.cell[u], board.rough
    used, free, moves, fixed = board.cell_count[u], -1, 0, len(board.span) == 0
    for c in range(used):
        if cells[c].boxes == 0:
            cells[c].mark, free = free, c
    for v in range(len(board.watch)):
        changed = board.bits[parity, v]
        for word in range((board.count[0] + 63 >> 6) * (board.watch[u] >> v & 1)):
            left = changed[word]
            moves += popcount(left)
            while left:
                box = word << 6 | lowest(left)
                left &= left - 1
                old = cells[cell[box]]
                if old.stamp != v + 1:
                    if old.boxes == 1:
                        continue
                    if free < 0:
                        old.mark, used = used, used + 1
                    else:
                        old.mark, free = free, cells[free].mark
                    new = cells[old.mark]
                    new.mass0 = new.mass1 = new.boxes = 0
                    new.sample, new.stamp, old.stamp = box, -1, v + 1
                    verdict[old.mark] = verdict[cell[box]]
                target, row = old.mark, popcount(box) if fixed else box
                new, mass0, mass1 = cells[target], rough[row, 0], rough[row, 1]
                new.mass0, old.mass0 = new.mass0 + mass0, old.mass0 - mass0
                new.mass1, old.mass1 = new.mass1 + mass1, old.mass1 - mass1
                new.boxes, old.boxes = new.boxes + 1, old.boxes - 1
                if old.boxes == 0:
                    old.mark, free = free, cell[box]
                cell[box] = target
    board.cell_count[u] = used
    board.work[u] += 5 * moves + 2 * used
