"""The error of the root's last action, which needs neither its strategy nor any tie.

The error is the sum, over all that the root can know, of the smaller of the two masses, each
weighted by the prior. Within a cell of its strategy for two rounds before, the branches are
independent, so only the distribution of the product of their likelihood ratios matters. It is
built in two parts, with equal ratios merged, and the parts meet through a sort.

An *item* is a row (log of the mass under S = 0, log-likelihood ratio).
"""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.inbox import Inbox
from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.players import ContinuousPlayer, FinitePlayer, Histories, Player
from dynamics.engines.cone.strategies import Strategy, pieces
from dynamics.numerics.logs import add_scaled, log_add, log_sum
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import OutOfBudget
from topo.runtime import kernel, parallel_map
from topo.runtime.arrays import Floats, Int32s, Int64s, wide

MAX_CELL_WORK = 4e8  # one cell is one call of a kernel, which Ctrl-C must wait for
ITEM_WORK = 3.0
_PIECE_WORK = 1e6
_FEW_ITEMS = 16  # that are not worth sorting for equal ratios
_SAME_RATIO = 4e-15  # merging within this moves the error by as little, tie or no tie


class _Cells(NamedTuple):
    """Cells of a strategy, with what can follow each of them.

    Attributes:
        spans: For each cell and branch, the run of `items` that continue its view.
        order: The branches, from the longest runs down.
        weights: The log of the number of views that each cell stands for.
        low: Where each cell's interval starts.
        high: Where it ends.
    """

    spans: Int32s
    order: Int64s
    items: Floats
    weights: Floats
    low: Floats
    high: Floats


def log_error(strategy: Strategy, inbox: Inbox, player: Player, meter: JobMeter) -> float:
    """Return the log of the cells' error in the inbox's round, two after the strategy's."""
    spans, layout = strategy.spans(inbox, meter), inbox.layout
    order = np.argsort((layout.start - layout.stop) >> layout.heard, kind="stable")
    held = strategy.nbytes + spans.nbytes + 2 * inbox.table.nbytes
    work = _afford(spans, order, strategy.histories, player, held, meter)
    meter.charge(2 * len(inbox.table))
    items = inbox.table.logs

    def solve(piece: slice) -> float:
        weights = _log_multiplicities(strategy.rows[piece], layout.start)
        histories = strategy.histories.take(piece)
        cells = _Cells(spans[piece], order, items, weights, histories.low, histories.high)
        return _error(cells, histories, player)

    return log_sum(np.array(parallel_map(solve, pieces(work, _PIECE_WORK))))


def cell_log_error(
    factors: list[tuple[Floats, int]], history: Histories, player: Player, meter: JobMeter
) -> float:
    """Return the log error in one cell, from the items of each class of branches and its size."""
    lists, copies = zip(*sorted(factors, key=lambda factor: -len(factor[0])), strict=True)
    ends, items = np.cumsum([0, *map(len, lists)]), np.concatenate(lists)
    spans = np.column_stack([ends[:-1], ends[1:]]).repeat(copies, axis=0)[None].astype(np.int32)
    order = np.arange(spans.shape[1])
    _afford(spans, order, history, player, items.nbytes, meter)
    cells = _Cells(spans, order, items, np.zeros(1), history.low, history.high)
    return _error(cells, history, player)


def all_items(
    strategy: Strategy, inbox: Inbox, player: FinitePlayer, most: float, meter: JobMeter
) -> dict[int, Floats] | None:
    """List the sorted items of each first action in round 3, if that takes at most `most` work."""
    spans, (own, low, high, _) = strategy.spans(inbox, meter), strategy.histories
    order = np.arange(inbox.branches)
    sizes = _forecast(spans, order, low, high, ITEM_WORK) * player.signal.levels
    if sizes.max() > most:
        return None
    meter.reserve(32 * sizes.max())
    meter.charge(STEP + sizes.sum())
    cells = _Cells(spans, order, inbox.table.logs, np.zeros(len(own)), low, high)
    return {int(own[cell]): _all_items(cells, cell, player.level_logs) for cell in range(len(own))}


def _afford(
    spans: Int32s, order: Int64s, histories: Histories, player: Player, held: float, meter: JobMeter
) -> Floats:
    """Charge for some cells, beside so many bytes held, and return the work of each."""
    cut_work = 0.0 if player.signal.atomic else float(player.signal.mass_work)
    work = _forecast(spans, order, histories.low, histories.high, cut_work)
    if (largest := work.max()) > MAX_CELL_WORK:
        raise OutOfBudget
    meter.reserve(held + 32 * largest)
    meter.charge(STEP + 1000 * cut_work + work.sum())
    return work


def _error(cells: _Cells, histories: Histories, player: Player) -> float:
    if isinstance(player, FinitePlayer):
        return _finite_error(cells, player.level_logs)
    assert isinstance(player, ContinuousPlayer)
    return _continuous_error(cells, player, histories)


def _continuous_error(cells: _Cells, player: ContinuousPlayer, histories: Histories) -> float:
    cut, wrong = _cut_items(cells, player.model.log_odds)
    assert histories.margins
    log0, z, which = cut[:, 0], cut[:, 1], cut[:, 2].astype(np.int64)
    low, high, width = cells.low[which], cells.high[which], histories.margins.width
    wrong += player.log_masses(cells.low, cells.high, width)
    wrong_ones = log0 + player.signal.log_mass(-z, high)[0]
    wrong_zeros = log0 + z + player.signal.log_mass(low, -z)[1]
    if len(k := np.flatnonzero(player.is_narrow(cells.low, width)[which])):
        width = width[which[k]]
        below = np.minimum(-z[k] - low[k], width)
        wrong_ones[k] = log0[k] + player.log_masses(-z[k], high[k], width - below)[0]
        wrong_zeros[k] = log0[k] + z[k] + player.log_masses(low[k], -z[k], below)[1]
    terms = np.concatenate([wrong_ones, wrong_zeros, *wrong])
    return log_sum(terms) + log_fraction(1 - player.model.prior)


@kernel
def _forecast(spans: Int32s, order: Int64s, low: Floats, high: Floats, cut_work: float) -> Floats:
    """Estimate each cell's work, merging only the ratios that equal branches share.

    `cut_work` is for the masses beside one threshold, and 0 for a finite signal.
    """
    work, finite = np.empty(len(spans)), cut_work == 0
    for cell in range(len(spans)):
        size, other = 1.0, high[cell] - low[cell] if finite else np.inf
        run, other_run, before, total = 0, 0, -1, 0.0
        for branch in order:
            first, length = spans[cell, branch, 0], spans[cell, branch, 1] - spans[cell, branch, 0]
            if first != before:
                run, other_run, before = 0, 0, first
            if other < size:
                size, other, run, other_run = other, size, other_run, run
            total += 10 + size * length * (1 + math.log2(length + 1) / 2 * (size > 1))
            size, run = size * (length + run) / (run + 1), run + 1
        work[cell] = total + (ITEM_WORK * (size + other) if finite else cut_work * size)
    return work


@kernel
def _log_multiplicities(rows: Int32s, starts: Int64s) -> Floats:
    """How many views each multiset stands for."""
    logs = np.zeros(len(rows))
    for cell in range(len(rows)):
        alike = run = 1
        for branch in range(1, len(starts)):
            same = starts[branch] == starts[branch - 1]
            alike = alike + 1 if same else 1
            run = run + 1 if same and rows[cell, branch] == rows[cell, branch - 1] else 1
            if alike > run:
                logs[cell] += math.log(alike / run)
    return logs


@kernel
def _finite_error(cells: _Cells, levels: Floats) -> float:
    spans, order, logs, weights, low, high = cells
    total = -np.inf
    for cell in range(len(spans)):
        # Each part is a list of items in sorted runs. The own signal starts the second.
        probes, probe_run = np.zeros((1, 2)), wide(1)
        items, run = levels[int(low[cell]) : int(high[cell])], wide(len(levels))
        for branch in order:
            factor = logs[spans[cell, branch, 0] : spans[cell, branch, 1]]
            if len(probes) <= len(items):
                probes, probe_run = _product(_merged(probes, probe_run), factor)
            else:
                items, run = _product(_merged(items, run), factor)
        total = log_add(total, weights[cell] + _meet(probes, _merged(items, run)))
    return total


@kernel
def _all_items(cells: _Cells, cell: int, levels: Floats) -> Floats:
    """Return the sorted items of a cell's levels and all its branches together."""
    items, run = levels[int(cells.low[cell]) : int(cells.high[cell])], wide(len(levels))
    for branch in cells.order:
        factor = cells.items[cells.spans[cell, branch, 0] : cells.spans[cell, branch, 1]]
        items, run = _product(_merged(items, run), factor)
    return _merged(items, run)


@kernel
def _wrong_masses(items: Floats) -> Floats:
    """For each place among sorted items: the log mass of S = 0 from it on, and of S = 1 before."""
    count = len(items)
    wrong = np.full((count + 1, 2), -np.inf)
    for k in range(count):
        wrong[count - k - 1, 0] = log_add(wrong[count - k, 0], items[count - k - 1, 0])
        wrong[k + 1, 1] = log_add(wrong[k, 1], items[k, 0] + items[k, 1])
    return wrong


@kernel
def _meet(probes: Floats, items: Floats) -> float:
    """Sum the smaller mass over all pairs of a probe and one of the sorted items."""
    count, wrong = len(items), _wrong_masses(items)
    scale, total = -np.inf, 0.0
    for k in range(len(probes)):
        cut, size = 0, count
        while size:
            half = (size + 1) // 2
            cut += half * (items[cut + half - 1, 1] + probes[k, 1] < 0)
            size //= 2
        for state in range(2):
            term = probes[k, 0] + state * probes[k, 1] + wrong[cut, state]
            scale, total = add_scaled(scale, total, term)
    return scale + math.log(total)


@kernel
def _cut_items(cells: _Cells, log_odds: float) -> tuple[Floats, Floats]:
    """List the items whose thresholds cut their cell's interval, each with that cell.

    Returns:
        Those, and for each state and cell the log mass of the other items that err in that state.
    """
    spans, order, logs, weights, low, high = cells
    found, size, wrong = np.empty((64, 3)), 0, np.empty((2, len(spans)))
    nothing = np.zeros((1, 2))
    for cell in range(len(spans)):
        items, run = nothing, wide(1)
        for branch in order:
            items, run = _product(items, logs[spans[cell, branch, 0] : spans[cell, branch, 1]])
            if len(items) > _FEW_ITEMS and len(order) > 1:  # so only long runs are sorted
                items = _merged(items, run if run > _FEW_ITEMS else wide(1))
        if size + len(items) > len(found):
            found = np.concatenate((found[:size], np.empty((size + len(items), 3))))
        zero = one = -np.inf, 0.0
        for k in range(len(items)):
            log0, z = items[k, 0] + weights[cell], items[k, 1] + log_odds
            if -z <= low[cell]:
                zero = add_scaled(zero[0], zero[1], log0)
            elif -z >= high[cell]:
                one = add_scaled(one[0], one[1], log0 + z)
            else:
                found[size, 0], found[size, 1], found[size, 2] = log0, z, cell
                size += 1
        wrong[0, cell], wrong[1, cell] = zero[0] + np.log(zero[1]), one[0] + np.log(one[1])
    return found[:size], wrong


@kernel
def _product(items: Floats, factor: Floats) -> tuple[Floats, int]:
    """Multiply sorted items by each item of `factor`. Return the runs, and their length."""
    count = len(items)
    product = np.empty((count * len(factor), 2))
    for j in range(len(factor)):
        for k in range(count):
            product[j * count + k, 0] = items[k, 0] + factor[j, 0]
            product[j * count + k, 1] = items[k, 1] + factor[j, 1]
    return product, count


@kernel
def _merged(items: Floats, run: int) -> Floats:
    """Sort runs of items by ratio, in place or not, and pool those of equal ratio."""
    count = len(items)
    if run >= count:
        return items
    spare = np.empty((count, 2))
    while run < count:
        for start in range(0, count, 2 * run):
            a, b, middle, stop = start, start + run, start + run, min(start + 2 * run, count)
            for k in range(start, stop):
                left = b >= stop or (a < middle and items[a, 1] <= items[b, 1])
                source = a if left else b
                spare[k, 0], spare[k, 1] = items[source, 0], items[source, 1]
                a, b = a + left, b + 1 - left
        items, spare, run = spare, items, 2 * run
    size, margin = 1, _SAME_RATIO * (8 + items[count - 1, 1] - items[0, 1])
    for k in range(1, count):
        if items[k, 1] - items[size - 1, 1] <= margin:
            items[size - 1, 0] = log_add(items[size - 1, 0], items[k, 0])
        else:
            items[size, 0], items[size, 1] = items[k, 0], items[k, 1]
            size += 1
    return items[:size]
