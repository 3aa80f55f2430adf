"""Kernels that cut the boxes at the agents' thresholds, once all have taken their turns.

A box that k agents cut has 2**k parts. In part j, the i-th of those agents plays bit i of j. Part 0
keeps the box's number, and the others become new boxes, in order.
"""

from dynamics.engines.whole.finite.limbs import LIMB, leading, multiply, multiply_by_limb
from dynamics.engines.whole.finite.tables import (
    CUT,
    HIGH,
    LOW,
    PLAYS_ONE,
    STRADDLES,
    BoxTable,
    CellTable,
    Scratch,
    Weights,
)
from topo.runtime import kernel
from topo.runtime.arrays import Int64s, unsigned, wide
from topo.runtime.bits import lowest_bit

_MOST_CUTS = 32  # of one box: no table holds so many parts, and counting more could overflow


@kernel(borrows=True)
def split(
    boxes: BoxTable, weights: Weights, cells: CellTable, scratch: Scratch, parity: int
) -> int:
    """Cut all the boxes in one call, where no agent keeps a table of cells.

    Returns:
        0; or if the table has no room, and so nothing was cut, the capacity that it needs.
    """
    count = boxes.size[0]
    start, stop = wide(0), count + 63 >> 6
    needed: int = count + count_new_boxes(boxes, start, stop)
    if needed > boxes.cell.shape[1]:
        return needed
    cut_boxes(boxes, weights, scratch.numbers, start, stop, count)
    boxes.size[0], none = needed, CellTable(cells.records[:0], cells.choice[:0])
    for u in range(len(boxes.cell)):
        adopt_parts(boxes, none, scratch, u, parity, count)
    return 0


@kernel(inline=True)
def _straddling(boxes: BoxTable, word: int) -> int:
    """Return the set of the boxes in a word that some agent cuts."""
    bits = 0
    for u in range(len(boxes.cell)):
        bits |= boxes.sets[STRADDLES, u, word]
    return bits


@kernel(borrows=True)
def count_new_boxes(boxes: BoxTable, start: int, stop: int) -> int:
    """Return how many new boxes are cut from those in the words from `start` to `stop`."""
    count = 0
    for word in range(start, stop):
        left = _straddling(boxes, word)
        while left:
            place, cuts = lowest_bit(left), 0
            for u in range(len(boxes.cell)):
                cuts += boxes.sets[STRADDLES, u, word] >> place & 1
            left, count = left & left - 1, count + (1 << min(cuts, _MOST_CUTS)) - 1
    return count


@kernel(borrows=True)
def cut_boxes(
    boxes: BoxTable, weights: Weights, numbers: Int64s, start: int, stop: int, new: int
) -> None:
    """Cut the boxes in the words from `start` to `stop`, and number the new ones from `new`.

    A part gets its box's cells, but with the bits inverted for an agent that cuts it and plays 1.
    """
    exact, rough, cell, levels = boxes.exact, boxes.rough, boxes.cell, boxes.levels
    width = exact.shape[2]
    for word in range(start, stop):
        left = _straddling(boxes, word)
        while left:
            box, left, parts = word << 6 | lowest_bit(left), left & left - 1, 1
            _weigh_uncut_agents(boxes, weights, numbers, box)
            for u in range(len(cell)):
                c = unsigned(cell[u, box])
                if not levels[u, c, CUT]:
                    continue
                low, high = wide(levels[u, c, LOW]), wide(levels[u, c, HIGH])
                cut = wide(levels[u, c, CUT])
                for part in range(parts):
                    lower, upper = new + part - 1 if part else box, new + parts + part - 1
                    for state in range(2):
                        below = weights.below[weights.kinds[u], state]
                        for k in range(width):
                            numbers[0, k] = numbers[1, k] = exact[lower, state, k]
                        multiply(numbers, wide(0), width, below, low, cut)
                        multiply(numbers, wide(1), width, below, cut, high)
                        for k in range(width):
                            exact[lower, state, k] = numbers[0, k]
                            exact[upper, state, k] = numbers[1, k]
                parts *= 2
            for part in range(new, new + parts - 1):
                boxes.origin[part] = box
                for state in range(2):  # the rough masses keep their sum, and so do the cells'
                    rough[part, state] = leading(exact[part], state, width, weights.shift)
                    rough[box, state] -= rough[part, state]
            bit = 1
            for u in range(len(cell)):
                own = cell[u, box]
                mask = bit if boxes.sets[STRADDLES, u, word] >> (box & 63) & 1 else 0
                for part in range(1, parts):
                    cell[u, new + part - 1] = ~own if part & mask else own
                bit += mask
            new += parts - 1


@kernel(inline=True)
def _weigh_uncut_agents(boxes: BoxTable, weights: Weights, numbers: Int64s, box: int) -> None:
    """Replace a box's masses by their factors from the prior and the agents that do not cut it."""
    width, levels, below = boxes.exact.shape[2], boxes.levels, weights.below
    for state in range(2):
        for k in range(width):
            numbers[state, k] = weights.prior[state, k]
        factor = 1  # small weights are gathered here, while they fit in a limb
        for u in range(len(boxes.cell)):
            c, kind = unsigned(boxes.cell[u, box]), unsigned(weights.kinds[u])
            if levels[u, c, CUT]:
                continue
            low, high = unsigned(levels[u, c, LOW]), unsigned(levels[u, c, HIGH])
            if below.shape[3] > 1:
                multiply(numbers, state, width, below[kind, state], wide(low), wide(high))
                continue
            weight = below[kind, state, high, 0] - below[kind, state, low, 0]
            if factor * weight >> LIMB:
                multiply_by_limb(numbers, state, width, factor)
                factor = 1
            factor *= weight
        multiply_by_limb(numbers, state, width, factor)
        for k in range(width):
            boxes.exact[box, state, k] = numbers[state, k]


@kernel(borrows=True)
def adopt_parts(
    boxes: BoxTable, cells: CellTable, scratch: Scratch, u: int, parity: int, first_new: int
) -> None:
    """Give u its cells and actions in the new boxes. Its table of `cells` may be empty."""
    records, levels, upper_cell = cells.records, boxes.levels[u], scratch.boxes
    used, straddled = boxes.cell_count[u], 0
    for word in range(first_new + 63 >> 6):
        straddled |= boxes.sets[STRADDLES, u, word]
    for word in range(boxes.size[0] + 63 >> 6):
        boxes.sets[STRADDLES, u, word] = 0
    for c in range(boxes.cell_count[u] if straddled else 0):
        cut = levels[c, CUT]
        if cut:
            levels[used, LOW], levels[used, HIGH], levels[used, CUT] = cut, levels[c, HIGH], 0
            levels[c, HIGH], levels[c, CUT], upper_cell[c] = cut, 0, used
            if len(records):
                cells.choice[c], cells.choice[used], upper = 0, 1, records[used]
                upper.mass0 = upper.mass1 = upper.boxes = upper.news = 0
            used += 1
    boxes.cell_count[u] = used
    cell, ones, changed = boxes.cell[u], boxes.sets[PLAYS_ONE, u], boxes.sets[parity, u]
    for box in range(first_new, boxes.size[0]):
        origin, is_upper, word, place = boxes.origin[box], cell[box] < 0, box >> 6, box & 63
        if place == 0:
            ones[word] = changed[word] = 0
        ones[word] |= ((ones[origin >> 6] >> (origin & 63) & 1) ^ is_upper) << place
        changed[word] |= ((changed[origin >> 6] >> (origin & 63) & 1) ^ is_upper) << place
        if is_upper:
            lower = ~cell[box]
            cell[box] = upper_cell[lower]
            if len(records):
                old, new = records[lower], records[cell[box]]
                mass0, mass1 = boxes.rough[box, 0], boxes.rough[box, 1]
                old.mass0, old.mass1 = old.mass0 - mass0, old.mass1 - mass1
                new.mass0, new.mass1 = new.mass0 + mass0, new.mass1 + mass1
        if len(records):
            entry = records[unsigned(cell[box])]
            entry.boxes += 1
    boxes.steps[u] += (boxes.size[0] - first_new) * (16 + boxes.exact.shape[2])
