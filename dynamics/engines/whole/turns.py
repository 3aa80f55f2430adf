"""Kernels for one agent's turn in a round, and for the exact mass of what was played."""

import numpy as np

from dynamics.engines.whole.board import Board, Desk, Weights
from dynamics.engines.whole.cells import ACTIONS, observe, survey
from dynamics.engines.whole.decisions import SPLIT, decide
from dynamics.engines.whole.words import carry, index, leading, lowest, multiply, popcount
from topo.runtime import kernel
from topo.runtime.arrays import Int64s

# The places in a word whose numbers have k ones.
_PLACES = np.array(
    [sum(1 << place for place in range(64) if place.bit_count() == k) for k in range(7)], np.uint64
).view(np.int64)


@kernel(borrows=True)
def turn(
    board: Board,
    weights: Weights,
    desk: Desk,
    u: int,
    parity: int,
    ties: int,
    surveyed: bool,
    observing: bool,
) -> int:
    """Let u act in a round of this parity.

    Args:
        board: The boxes.
        weights: The signal.
        desk: Room for u's cells.
        u: The agent.
        parity: The round, modulo 2.
        ties: The tie rule.
        surveyed: Whether the desk holds u's cells as its last turn left them.
        observing: Whether u has yet to see the last round. It then thinks again only where it
            sees news, and otherwise in every cell. Cells are dealt with round 1 already seen.

    Returns:
        1 if u changed its action in some box, and else 0. If the board is too small, minus the
        capacity needed; u has then observed but not acted.
    """
    if not surveyed:
        survey(board, desk, u, observing)
    if observing:
        observe(board, desk, u, 1 - parity)
    changes, splits = decide(board, weights, desk, u, ties)
    if board.count[0] + splits > board.cell.shape[1]:
        return int(-board.count[0] - splits)
    if splits:
        _split(board, weights, desk, u)
    if changes:
        _act(board, desk, u, parity)
    else:
        rest(board, u, parity)
    return 1 if changes else 0


@kernel(borrows=True)
def rest(board: Board, u: int, parity: int) -> None:
    """Record that u changed no action in this round."""
    changed = board.bits[parity, u]
    for word in range(board.count[0] + 63 >> 6):
        changed[word] = 0


@kernel(borrows=True)
def _act(board: Board, desk: Desk, u: int, parity: int) -> None:
    count, cell, verdict = board.count[0], board.cell[u], desk.verdict
    actions, changed = board.bits[ACTIONS, u], board.bits[parity, u]
    for word in range(count + 63 >> 6):
        ones, start = 0, np.uint64(word << 6)
        if count - (word << 6) >= 64:  # a fixed length, and unsigned indices, let this unroll
            for place in range(64):
                ones |= int(verdict[index(cell[start + np.uint64(place)])]) << place
        else:
            for place in range(count & 63):
                ones |= int(verdict[cell[word << 6 | place]]) << place
        changed[word], actions[word] = actions[word] ^ ones, ones
    board.work[u] += count // 2


@kernel(borrows=True)
def _split(board: Board, weights: Weights, desk: Desk, u: int) -> None:
    """Cut each box at u's threshold, if that is inside it. The upper part becomes a new box."""
    cells, verdict, numbers, below = desk.cells, desk.verdict, desk.numbers, weights.below
    cell, span, bits, exact, rough = board.cell, board.span, board.bits, board.exact, board.rough
    n, width, new, used = len(board.watch), exact.shape[2], board.count[0], board.cell_count[u]
    for c in range(board.cell_count[u]):
        cells[c].sample = 0
        if verdict[c] == SPLIT:
            cells[c].sample, verdict[c], verdict[used], used = used, 0, 1, used + 1
    for box in range(board.count[0]):
        entry = cells[cell[u, box]]
        if entry.sample == 0:
            continue
        for v in range(n):
            cell[v, new] = cell[v, box]
            span[new, v, 0], span[new, v, 1] = span[box, v, 0], span[box, v, 1]
            for row in range(3):
                bits[row, v, new >> 6] |= (bits[row, v, box >> 6] >> (box & 63) & 1) << (new & 63)
        cell[u, new], board.origin[new] = entry.sample, box
        span[box, u, 1] = span[new, u, 0] = entry.mark
        for state in range(2):
            for k in range(width):
                numbers[state, k] = k == 0
            for v in range(n):
                low, high = int(span[box, v, 0]), int(span[box, v, 1])
                multiply(numbers, state, width, below, state, low, high)
            for k in range(width):
                numbers[2 + state, k] = exact[box, state, k] - numbers[state, k]
            carry(numbers, 2 + state)
            for k in range(width):
                exact[box, state, k] = numbers[state, k]
                exact[new, state, k] = numbers[2 + state, k]
            rough[box, state] = leading(numbers, state, width, weights.shift)
            rough[new, state] = leading(numbers, 2 + state, width, weights.shift)
        new += 1
    board.work[u] += board.count[0] + (new - board.count[0]) * n * (16 + 3 * width * below.shape[2])
    board.count[0], board.cell_count[u] = new, used


@kernel
def weigh(board: Board, ones: Int64s, more_ones: Int64s, total: Int64s) -> None:
    """Set the limbs of `total` to the mass inside `ones` if S = 0 plus outside `more_ones` if 1."""
    count, exact, fixed = board.count[0], board.exact, len(board.span) == 0
    tally = np.zeros(len(board.watch) + 7, np.int64)
    for k in range(len(total)):
        total[k] = 0
    for state in range(2):
        for word in range(count + 63 >> 6):
            left = ~more_ones[word] if state else ones[word]
            if word == count >> 6:
                left &= (1 << (count & 63)) - 1
            if fixed:
                for k in range(7):
                    tally[popcount(word) + k] += popcount(left & _PLACES[k])
                continue
            while left:
                box = word << 6 | lowest(left)
                left &= left - 1
                for k in range(len(total)):
                    total[k] += exact[index(box), state, k]
        for row in range(len(exact) if fixed else 0):
            for k in range(len(total)):
                total[k] += tally[row] * exact[row, state, k]
            tally[row] = 0


@kernel
def weigh_events(board: Board, torn: int, totals: Int64s) -> None:
    """Weigh that not all are right, and that all are wrong, as two rows of limbs.

    Unless `torn` is −1, it names the row of `bits` that marks indifference, which is not right.
    """
    words, bits = board.count[0] + 63 >> 6, board.bits
    some, every = np.zeros(words, np.int64), np.zeros(words, np.int64)
    for word in range(words):
        every[word] = -1
        for u in range(len(board.watch)):
            some[word] |= bits[ACTIONS, u, word]
            every[word] &= bits[ACTIONS, u, word] & ~(bits[torn, u, word] if torn >= 0 else 0)
    weigh(board, some, every, totals[0])
    weigh(board, every, some, totals[1])
