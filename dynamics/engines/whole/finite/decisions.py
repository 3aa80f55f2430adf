"""Kernels that find each cell's threshold: from rough masses where they prove it, else exactly."""

from typing import NamedTuple

from dynamics.engines.whole.finite.limbs import carry, compare, multiply
from dynamics.engines.whole.finite.tables import (
    CUT,
    HIGH,
    LOW,
    BoxTable,
    CellTable,
    Scratch,
    Weights,
)
from dynamics.model.ties import action
from topo.runtime import kernel
from topo.runtime.arrays import Array, Floats, Int64s, wide
from topo.runtime.bits import popcount

# A cell's choice is an action, or BOTH. While it waits for exact masses, it has UNSURE added.
BOTH, UNSURE = 2, 4
_IN_DOUBT = -1  # in place of a cut
_ROUNDING = 1e-11  # exceeds the relative error of a float sum over the most levels allowed


class _Own(NamedTuple):
    """An agent in one cell: its levels low ≤ k < high, and what decides its ties."""

    low: int
    high: int
    ties: int
    first: int
    previous: int


@kernel(borrows=True)
def decide(
    boxes: BoxTable, weights: Weights, cells: CellTable, scratch: Scratch, u: int, ties: int
) -> tuple[bool, int]:
    """Choose again in each cell of u that holds news.

    Returns:
        Whether any action changes, and in how many cells u plays both.
    """
    records, choice, levels, kind = cells.records, cells.choice, boxes.levels, weights.kinds[u]
    chances, below, first_one = weights.chances[kind], weights.below[kind], weights.first_one[kind]
    two_levels, changes, cuts, any_unsure = weights.two_levels, False, 0, False
    # A rough mass is off by under 1 for its box, and under 1 for each that was cut from it.
    for_cuts = 0 if two_levels else 4 * boxes.size[0]
    for exactly in range(2):
        if exactly:
            if not any_unsure:
                break
            _list_unsure_boxes(boxes, cells, scratch, u)
        for c in range(boxes.cell_count[u]):
            entry = records[c]
            if entry.news == 0:
                continue
            if two_levels:
                low = entry.sample >> u & 1
                high = low + 1
            else:
                low, high = wide(levels[u, c, LOW]), wide(levels[u, c, HIGH])
            own = _Own(low, high, ties, wide(low >= first_one), wide(choice[c] & 1))
            slack = entry.boxes + for_cuts if weights.shift else 0
            if exactly:
                _add_listed_masses(boxes, scratch, entry.link)
                cut = _exact_cut(scratch.numbers, below, own)
                width = scratch.numbers.shape[1]
                boxes.steps[u] += entry.boxes * (8 + width // 4) + 4 * width * (high - low)
            elif high - low == 1:
                lead = entry.mass1 - entry.mass0
                sure = abs(lead) >= slack
                cut = high - action(lead, ties, own.first, own.previous) if sure else _IN_DOUBT
            else:
                cut = _rough_cut(chances, entry, slack, low, high)
                boxes.steps[u] += 3 * (high - low)
            if cut == _IN_DOUBT:
                choice[c], entry.link, any_unsure = UNSURE + own.previous, -1, True
                continue
            choice[c], entry.news = 1 if cut == low else 0 if cut == high else BOTH, 0
            changes |= choice[c] != own.previous
            if choice[c] == BOTH:
                levels[u, c, CUT], cuts = cut, cuts + 1
    return changes, cuts


@kernel(inline=True)
def _rough_cut(chances: Floats, entry: Array, slack: int, low: int, high: int) -> int:
    """Return the least level that plays 1, or `_IN_DOUBT` if floats and slack leave it open."""
    whole0 = whole1 = 0.0
    for level in range(low, high):
        whole0, whole1 = whole0 + chances[0, level], whole1 + chances[1, level]
    for level in range(low, high):
        part0 = entry["mass0"] * (chances[0, level] / whole0)
        part1 = entry["mass1"] * (chances[1, level] / whole1)
        doubt = slack + _ROUNDING * (part0 + part1)
        if not part0 - part1 > doubt:
            return level if part1 - part0 > doubt else _IN_DOUBT
    return high


@kernel(borrows=True)
def _list_unsure_boxes(boxes: BoxTable, cells: CellTable, scratch: Scratch, u: int) -> None:
    """Chain the boxes of each unsure cell: its `link` is the first, the scratch has the next."""
    records, choice, following, cell = cells.records, cells.choice, scratch.boxes, boxes.cell[u]
    for box in range(boxes.size[0]):
        if choice[cell[box]] >= UNSURE:
            following[box], records[cell[box]].link = records[cell[box]].link, box
    boxes.steps[u] += 2 * boxes.size[0]


@kernel(inline=True)
def _add_listed_masses(boxes: BoxTable, scratch: Scratch, first: int) -> None:
    """Put the exact masses of a chain of boxes in the first two rows of the scratch numbers."""
    numbers, exact, box = scratch.numbers, boxes.exact, first
    for k in range(numbers.shape[1]):
        numbers[0, k] = numbers[1, k] = 0
    while box >= 0:
        row = popcount(box) if boxes.two_levels else box
        for state in range(2):
            for k in range(exact.shape[2]):
                numbers[state, k] += exact[row, state, k]
        box = scratch.boxes[box]
    for state in range(2):
        carry(numbers, state)


@kernel(inline=True)
def _exact_cut(numbers: Int64s, below: Int64s, own: _Own) -> int:
    """Return the least level that plays 1, in a cell whose masses are the first two `numbers`."""
    low, high, ties, first, previous = own
    width = numbers.shape[1]
    if high - low == 1:
        return high - action(compare(numbers, 1, 0), ties, first, previous)
    # A level's mass is the cell's, times its share of the interval. Cross-multiply the shares.
    for state in range(2):
        multiply(numbers, state, width, below[1 - state], low, high)
    while low < high:
        level = (low + high) // 2
        for state in range(2):
            for k in range(width):
                numbers[2 + state, k] = numbers[state, k]
            multiply(numbers, 2 + state, width, below[state], level, level + 1)
        plays = action(compare(numbers, 3, 2), ties, first, previous)
        low, high = (low, level) if plays else (level + 1, high)
    return low
