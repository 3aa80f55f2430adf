"""Kernels for what one agent knows: its partition of the boxes, and the mass of each cell."""

from dynamics.engines.whole.finite.tables import (
    CUT,
    HIGH,
    LOW,
    PLAYS_ONE,
    BoxTable,
    CellTable,
    Scratch,
    Weights,
)
from dynamics.numerics.memory import prefetch
from topo.runtime import kernel
from topo.runtime.arrays import unsigned
from topo.runtime.bits import lowest_bit, popcount


@kernel(borrows=True)
def start_with_one_box(boxes: BoxTable, weights: Weights) -> None:
    """Put all profiles in one box, as if everybody had played 0 in a round 0."""
    boxes.size[0], boxes.origin[0] = 1, 0
    for state in range(2):
        boxes.rough[0, state] = weights.rough[0, state]
        for k in range(boxes.exact.shape[2]):
            boxes.exact[0, state, k] = weights.exact[0, state, k]
    for u in range(len(boxes.cell)):
        boxes.cell[u, 0], boxes.cell_count[u] = 0, 1
        boxes.levels[u, 0, LOW] = boxes.levels[u, 0, CUT] = 0
        boxes.levels[u, 0, HIGH] = weights.levels[weights.kinds[u]]
        for row in range(len(boxes.sets)):
            boxes.sets[row, u, 0] = 0


@kernel(borrows=True)
def start_with_two_levels(boxes: BoxTable, u: int, observing: bool) -> None:
    """Give u its first actions, and if it is `observing`, the cells that it has on seeing them."""
    n, cell, sets, sees = len(boxes.cell), boxes.cell[u], boxes.sets, 1 << u
    for arc in range(boxes.indptr[u], boxes.indptr[u + 1]):
        sees |= int(observing) << boxes.observed[arc]
    boxes.size[0], cell[0], cells = 1 << n, 0, 1
    for v in range(n):
        step, upper = cells * (sees >> v & 1), cell[1 << v :]
        for box in range(1 << v):
            upper[box] = cell[box] + step
        cells += step
    boxes.cell_count[u] = cells
    pattern = 0
    for box in range(min(1 << n, 64)):
        pattern |= (box >> u & 1) << box
    for word in range(sets.shape[2]):
        sets[PLAYS_ONE, u, word] = pattern if u < 6 else -(word >> u - 6 & 1)
        sets[0, u, word] = sets[1, u, word] = 0


@kernel(borrows=True)
def weigh_cells(boxes: BoxTable, cells: CellTable, u: int, decided: bool) -> None:
    """Describe all of u's cells afresh, from their boxes. All hold news unless `decided`."""
    records, cell, rough = cells.records, boxes.cell[u], boxes.rough
    two_levels = boxes.two_levels
    for c in range(boxes.cell_count[u]):
        entry = records[c]
        entry.mass0 = entry.mass1 = entry.boxes = 0
        entry.news = 0 if decided else -1
    for box in range(boxes.size[0]):
        entry, row = records[unsigned(cell[box])], popcount(box) if two_levels else box
        entry.mass0 += rough[row, 0]
        entry.mass1 += rough[row, 1]
        entry.boxes += 1
        entry.sample = box
    choice, ones = cells.choice, boxes.sets[PLAYS_ONE, u]
    for c in range(boxes.cell_count[u]):
        choice[c] = ones[records[c].sample >> 6] >> (records[c].sample & 63) & 1
    boxes.steps[u] += 2 * boxes.size[0] + 4 * boxes.cell_count[u]


@kernel(borrows=True)
def observe(boxes: BoxTable, cells: CellTable, scratch: Scratch, u: int, parity: int) -> None:
    """Refine u's cells by the actions of the last round, which had this parity.

    A cell's boxes agree on every earlier action that u saw. So, one neighbour at a time, only the
    boxes in which it changed its action have to leave, and not even those if they are all of them.
    """
    records, choice, movers, leaving = cells.records, cells.choice, scratch.boxes, scratch.leaving
    cell, rough, levels = boxes.cell[u], boxes.rough, boxes.levels
    used, steps, two_levels = boxes.cell_count[u], 0, boxes.two_levels
    for arc in range(boxes.indptr[u], boxes.indptr[u + 1]):
        v, count = boxes.observed[arc], 0
        for word in range(boxes.size[0] + 63 >> 6):
            left = boxes.sets[parity, v, word]
            while left:
                movers[unsigned(count)] = word << 6 | lowest_bit(left)
                left, count = left & left - 1, count + 1
        for k in range(count):
            if k + 48 < count:
                prefetch(cell, movers[k + 48])
            leaving[unsigned(cell[unsigned(movers[k])])] += 1
        for k in range(count):
            if k + 48 < count:
                prefetch(cell, movers[k + 48])
                prefetch(records, cell[unsigned(movers[k + 16])])
            box = unsigned(movers[k])
            c = unsigned(cell[box])
            old = records[c]
            if leaving[c] == 0 or leaving[c] == old.boxes:
                leaving[c] = 0
                continue
            if old.news != v + 1:
                new = records[used]
                new.mass0 = new.mass1 = new.boxes = 0
                new.sample, new.news, old.news = box, -1, v + 1
                for column in range(0 if two_levels else 3):
                    levels[u, used, column] = levels[u, c, column]
                old.link, choice[used], used = used, choice[c], used + 1
            cell[box], new, leaving[c] = old.link, records[unsigned(old.link)], leaving[c] - 1
            row = popcount(box) if two_levels else box
            mass0, mass1 = rough[row, 0], rough[row, 1]
            new.mass0, new.mass1, new.boxes = new.mass0 + mass0, new.mass1 + mass1, new.boxes + 1
            old.mass0, old.mass1, old.boxes = old.mass0 - mass0, old.mass1 - mass1, old.boxes - 1
        steps += 6 * count
    boxes.cell_count[u] = used
    boxes.steps[u] += steps
