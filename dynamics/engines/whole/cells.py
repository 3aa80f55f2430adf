"""Kernels for what one agent knows: its partition of the boxes, and the mass of each cell."""

from dynamics.engines.simulation.memory import prefetch
from dynamics.engines.whole.board import Board, Desk, Weights
from dynamics.engines.whole.words import index, lowest, popcount
from topo.runtime import kernel

ACTIONS = 2  # the row of `Board.bits`


@kernel(borrows=True)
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


@kernel(borrows=True)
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


@kernel(borrows=True)
def survey(board: Board, desk: Desk, u: int, decided: bool) -> None:
    """Describe all of u's cells afresh, from their boxes. Stamp them unless `decided`."""
    cells, cell, rough, fixed = desk.cells, board.cell[u], board.rough, len(board.span) == 0
    for c in range(board.cell_count[u]):
        entry = cells[c]
        entry.mass0 = entry.mass1 = entry.boxes = 0
        entry.stamp = 0 if decided else -1
    for box in range(board.count[0]):
        entry, row = cells[index(cell[box])], popcount(box) if fixed else box
        entry.mass0 += rough[row, 0]
        entry.mass1 += rough[row, 1]
        entry.boxes += 1
        entry.sample = box
    verdict, actions = desk.verdict, board.bits[ACTIONS, u]
    for c in range(board.cell_count[u]):
        verdict[c] = actions[cells[c].sample >> 6] >> (cells[c].sample & 63) & 1
    board.work[u] += 2 * board.count[0] + 4 * board.cell_count[u]


@kernel(borrows=True)
def observe(board: Board, desk: Desk, u: int, parity: int) -> None:
    """Refine u's cells by the last round's actions.

    A cell's boxes agree on every earlier action that u saw. So, one neighbour at a time, only the
    boxes in which it changed its action have to leave, and not even those if they are all of them.
    """
    cells, verdict, movers, leaving = desk.cells, desk.verdict, desk.link, desk.leaving
    cell, rough, bits, fixed = board.cell[u], board.rough, board.bits, len(board.span) == 0
    used, steps = board.cell_count[u], 0
    for v in range(len(board.watch)):
        count = 0
        for word in range((board.count[0] + 63 >> 6) * (board.watch[u] >> v & 1)):
            left = bits[parity, v, word]
            while left:
                movers[index(count)] = word << 6 | lowest(left)
                left, count = left & left - 1, count + 1
        for k in range(count):
            if k + 48 < count:
                prefetch(cell, movers[k + 48])
            leaving[index(cell[index(movers[k])])] += 1
        for k in range(count):
            if k + 48 < count:
                prefetch(cell, movers[k + 48])
                prefetch(cells, cell[index(movers[k + 16])])
            box = index(movers[k])
            c = index(cell[box])
            old = cells[c]
            if leaving[c] == 0 or leaving[c] == old.boxes:
                leaving[c] = 0
                continue
            if old.stamp != v + 1:
                new = cells[used]
                new.mass0 = new.mass1 = new.boxes = 0
                new.sample, new.stamp, old.stamp = box, -1, v + 1
                old.mark, verdict[used], used = used, verdict[c], used + 1
            cell[box], new, leaving[c] = old.mark, cells[index(old.mark)], leaving[c] - 1
            row = popcount(box) if fixed else box
            mass0, mass1 = rough[row, 0], rough[row, 1]
            new.mass0, new.mass1, new.boxes = new.mass0 + mass0, new.mass1 + mass1, new.boxes + 1
            old.mass0, old.mass1, old.boxes = old.mass0 - mass0, old.mass1 - mass1, old.boxes - 1
        steps += 6 * count
    board.cell_count[u] = used
    board.work[u] += steps
