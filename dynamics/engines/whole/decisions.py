"""Kernels that find each cell's threshold: from rough masses where they prove it, else exactly."""

from dynamics.engines.whole.board import Board, Desk, Weights
from dynamics.engines.whole.words import carry, compare, multiply, popcount
from dynamics.model.ties import action
from topo.runtime import kernel
from topo.runtime.arrays import Floats

_Habits = tuple[int, int, int]  # the tie rule, and the agent's first and previous actions

SPLIT, DOUBT = 2, 4  # a verdict is an action, SPLIT, or DOUBT plus the previous action
_ROUNDING = 1e-11  # exceeds the relative error of a float sum over the most levels allowed


@kernel(borrows=True)
def decide(board: Board, weights: Weights, desk: Desk, u: int, ties: int) -> tuple[bool, int]:
    """Give a verdict on each stamped cell of u.

    Returns:
        Whether any action changes, and how many boxes must split.
    """
    cells, verdict, span, chances = desk.cells, desk.verdict, board.span, weights.chances
    changes, splits, doubts = False, 0, False
    for exactly in range(2):
        if exactly:
            if not doubts:
                break
            _list_doubtful_boxes(board, desk, u)
        for c in range(board.cell_count[u]):
            entry = cells[c]
            if entry.stamp == 0:
                continue
            if len(span):
                low, high = int(span[entry.sample, u, 0]), int(span[entry.sample, u, 1])
            else:
                low = entry.sample >> u & 1
                high = low + 1
            first, previous = int(low >= weights.first_one), verdict[c] & 1
            slack = entry.boxes if weights.shift else 0  # each rough mass is short by under 1
            if exactly:
                cut = _exact_cut(board, weights, desk, u, c, low, high, (ties, first, previous))
            elif high - low == 1:
                lead = entry.mass1 - entry.mass0
                cut = high - action(lead, ties, first, previous) if abs(lead) >= slack else -1
            else:
                cut = _rough_cut(chances, entry.mass0, entry.mass1, slack, low, high)
                board.work[u] += 3 * (high - low)
            if cut < 0:
                verdict[c], entry.mark, doubts = DOUBT + previous, -1, True
                continue
            verdict[c] = 1 if cut == low else 0 if cut == high else SPLIT
            entry.mark, entry.stamp = cut, 0
            changes |= verdict[c] != previous
            splits += entry.boxes if verdict[c] == SPLIT else 0
    return changes, splits


@kernel(inline=True)
def _rough_cut(chances: Floats, mass0: int, mass1: int, slack: int, low: int, high: int) -> int:
    """Return the least level that plays 1, or −1 if floats and the slack leave any doubt."""
    whole0 = whole1 = 0.0
    for level in range(low, high):
        whole0, whole1 = whole0 + chances[0, level], whole1 + chances[1, level]
    for level in range(low, high):
        part0 = mass0 * (chances[0, level] / whole0)
        part1 = mass1 * (chances[1, level] / whole1)
        doubt = slack + _ROUNDING * (part0 + part1)
        if not part0 - part1 > doubt:
            return level if part1 - part0 > doubt else -1
    return high


@kernel(borrows=True)
def _list_doubtful_boxes(board: Board, desk: Desk, u: int) -> None:
    cells, verdict, link, cell = desk.cells, desk.verdict, desk.link, board.cell[u]
    for box in range(board.count[0]):
        if verdict[cell[box]] >= DOUBT:
            link[box], cells[cell[box]].mark = cells[cell[box]].mark, box
    board.work[u] += 2 * board.count[0]


@kernel(inline=True)
def _exact_cut(
    board: Board, weights: Weights, desk: Desk, u: int, c: int, low: int, high: int, habits: _Habits
) -> int:
    """Return the least level that plays 1 in a cell whose boxes have been listed."""
    ties, first, previous = habits
    numbers, exact, width = desk.numbers, board.exact, desk.numbers.shape[1]
    for k in range(width):
        numbers[0, k] = numbers[1, k] = 0
    box = desk.cells[c].mark
    while box >= 0:
        row = box if len(board.span) else popcount(box)
        for state in range(2):
            for k in range(exact.shape[2]):
                numbers[state, k] += exact[row, state, k]
        box = desk.link[box]
    board.work[u] += desk.cells[c].boxes * (8 + width // 4) + 4 * width
    for state in range(2):
        carry(numbers, state)
    if high - low == 1:
        return high - action(compare(numbers, 1, 0), ties, first, previous)
    # A level's mass is the cell's, times its share of the interval. Cross-multiply the shares.
    for state in range(2):
        multiply(numbers, state, width, weights.below, 1 - state, low, high)
    while low < high:
        level = (low + high) // 2
        for state in range(2):
            for k in range(width):
                numbers[2 + state, k] = numbers[state, k]
            multiply(numbers, 2 + state, width, weights.below, state, level, level + 1)
        board.work[u] += 4 * width * weights.below.shape[2]
        plays = action(compare(numbers, 3, 2), ties, first, previous)
        low, high = (low, level) if plays else (level + 1, high)
    return low
