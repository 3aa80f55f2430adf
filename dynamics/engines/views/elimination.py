"""What a view says about the state, summed over the agent's light cone.

In round t the view of u holds the actions of u and of those it observes in rounds 1 to t − 1. Its
*message* is the chance of what u saw given what u played, under each state: the product of the
other agents' factors, summed over all the actions that u did not see.
"""

import math
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.views.contraction import PRIME_BITS, Order, Variables, contract, order_joins
from dynamics.engines.views.judging import Reading
from dynamics.engines.views.own_past import REAL, denominator, own_pasts
from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.numerics.residues import primes_below, signs_from_residues
from dynamics.query.budget import Budget, Meter, OutOfBudget
from topo.runtime import chunks
from topo.runtime.arrays import Array, Floats, Int64s

_CALL_WORK, _ROW_WORK, _PRODUCT_WORK = 12_000, 2.0, 0.15  # a factor; its row in a round; a product
_VIEW_WORK, _VIEW_BYTES, _ROW_BYTES = 8, 200, 120
_BATCH_ROWS = 2**21  # in the largest table of a batch of views
_MOST_AGENTS = 2000  # in one cone
_FINGERPRINT = 4  # primes, modulo which equal masses count as a tie
_EXACT_SLACK = 1e-10
_SMALLEST = 1e-270  # a mass below this may have lost its precision to underflow


class _Cone(NamedTuple):
    """The other agents that matter to a view, and how many of the actions of each do."""

    view: Variables
    horizons: list[tuple[int, int]]


class Elimination:
    """Reads views on a graph of any size. Tables of thresholds are kept for later rounds."""

    def __init__(self, graph: topo.Graph, model: Model, budget: Budget) -> None:
        self._graph, self._model, self.meter = graph, model, Meter(budget)
        self._kinds, self._pasts = model.signal_numbers(graph.n), own_pasts(model)
        self._tables: dict[tuple[int, int], Floats] = {}
        self._held = 0

    def read(self, u: int, history: Array) -> Reading:
        """Read u's view of each game, from the actions by game, round and agent."""
        seen = history[:, :, self._members(u)].reshape(len(history), -1)
        views, which = np.unique(seen, axis=0, return_inverse=True)
        y, thresholds, _ = self._decide(u, history.shape[1] + 1, views.astype(np.int64))
        return Reading(y[which.ravel()], thresholds[which.ravel()])

    def errors(self, u: int, t: int) -> Floats:
        """Return the chance that u is wrong in round t, under each state."""
        _, thresholds, message = self._decide(u, t, None)
        self._keep(u, t, thresholds)
        views, errors = np.arange(len(message)), np.empty(2)
        for state in (0, 1):
            wrong = self._factor(u, t, views + (1 - state) * len(views), REAL)
            errors[state] = (wrong[:, state] * message[:, state]).sum()
            if errors[state] < _SMALLEST and wrong[message[:, state] > 0, state].any():
                raise OutOfBudget
        return errors

    def forecast(self, u: int, t: int) -> tuple[float, float]:
        """Return the work and the bytes of `errors`, once the earlier rounds are solved."""
        cone = self._cone(u, t)
        self._afford_table(len(cone.view))
        order, views = self._order(cone, whole=True), 2.0 ** len(cone.view)
        # The thresholds of those it observes, and the test of ties, cost about as much again each.
        work = 3 * self._work(cone, order, 1, 2) + views * (_VIEW_WORK + 2 * t * _ROW_WORK)
        return work, max(views * _VIEW_BYTES, order.largest * _ROW_BYTES)

    def _members(self, u: int) -> list[int]:
        return [u, *self._graph.row(u).tolist()]

    def _view(self, u: int, t: int) -> Variables:
        """An action is known by a number, and a view lists them round by round."""
        members = self._members(u)
        return tuple(k * self._graph.n + v for k in range(t - 1) for v in members)

    def _cone(self, u: int, t: int) -> _Cone:
        horizons, waiting = {u: t}, [u]
        for v in waiting:
            if horizons[v] > 1:
                new = [w for w in self._graph.row(v).tolist() if w not in horizons]
                horizons |= dict.fromkeys(new, horizons[v] - 1)
                waiting += new
            if len(waiting) > _MOST_AGENTS:
                raise OutOfBudget
        for v in waiting[1:]:  # turn a hopeless cone down before any of its tables is made
            self._afford_table((1 + int(self._graph.degrees[v])) * (horizons[v] - 1))
        return _Cone(self._view(u, t), [(v, horizons[v]) for v in waiting[1:]])

    def _afford_table(self, bits: int) -> None:
        self.meter.reserve(self._held + 2.0 ** min(bits, 99) * _VIEW_BYTES)

    def _variables(self, v: int, horizon: int) -> Variables:
        """Those of v's factor: its last view, and its last action."""
        return (*self._view(v, horizon), (horizon - 1) * self._graph.n + v)

    def _order(self, cone: _Cone, *, whole: bool) -> Order:
        """Plan for all views at once, or for given views, whose actions are then no variables."""
        self.meter.charge(_CALL_WORK * len(cone.horizons))
        fixed = set() if whole else set(cone.view)
        factors = [self._variables(*pair) for pair in cone.horizons]
        return order_joins([tuple(x for x in xs if x not in fixed) for xs in factors], cone.view)

    @staticmethod
    def _work(cone: _Cone, order: Order, views: int, columns: int) -> float:
        pairs = zip(cone.horizons, order.inputs[1:], strict=True)
        rows = sum(horizon * 2.0 ** min(len(xs), 99) for (_, horizon), xs in pairs)
        each = rows * _ROW_WORK + order.products * (columns + 2) * _PRODUCT_WORK
        return _CALL_WORK * (len(cone.horizons) + 1) + views * each

    def _thresholds(self, v: int, t: int) -> Floats:
        """v's threshold for every view of round t."""
        if (v, t) not in self._tables:
            self._keep(v, t, self._decide(v, t, None)[1])
        return self._tables[v, t]

    def _keep(self, v: int, t: int, thresholds: Floats) -> None:
        self._tables[v, t] = thresholds
        self._held += thresholds.nbytes

    def _factor(self, v: int, horizon: int, rows: Int64s, primes: tuple[int, ...]) -> Floats:
        """v's factor at these values of `_variables`, with a column for each prime and state."""
        width, rounds = 1 + int(self._graph.degrees[v]), range(horizon)
        thresholds = [self._thresholds(v, k + 1)[rows & (1 << k * width) - 1] for k in rounds]
        actions = [rows >> k * width & 1 for k in rounds]
        masses = self._pasts[self._kinds[v]].masses(thresholds, actions, primes)
        return np.reshape(masses, (len(rows), -1))

    def _message(
        self, cone: _Cone, views: Int64s | None, primes: tuple[int, ...]
    ) -> tuple[Floats, float]:
        """The message by view, prime and state, and a bound on its rounding error.

        `views` has a row of actions for each view. With `None`, all are taken in order.
        """
        order = self._order(cone, whole=views is None)
        self.meter.reserve(self._held + order.largest * len(primes) * _ROW_BYTES)
        self.meter.charge(
            self._work(cone, order, 1 if views is None else len(views), 2 * len(primes))
        )
        places = {x: place for place, x in enumerate(cone.view)}

        def for_batch(batch: Int64s | None) -> Floats:
            size = 1 if batch is None else len(batch)

            def factor(k: int) -> Floats:
                bits = {x: 1 << bit for bit, x in enumerate(self._variables(*cone.horizons[k]))}
                rows = _subset_sums([bits.pop(x) for x in order.inputs[k + 1]])[:, None]
                if batch is not None:
                    rows = rows + batch[:, [places[x] for x in bits]] @ np.array(
                        [*bits.values()], int
                    )
                table = self._factor(*cone.horizons[k], rows.ravel(), primes)
                return table.reshape(len(rows), -1)

            moduli = np.tile(np.repeat(np.array(primes, float), 2), size)
            return contract(order, factor, moduli).reshape(-1, len(primes), 2)

        if views is None:
            kept = order.joins[-1].kept if order.joins else ()
            strides = [1 << kept.index(x) if x in kept else 0 for x in cone.view]
            return for_batch(None)[_subset_sums(strides)], order.slack
        pieces = chunks(len(views), math.ceil(_BATCH_ROWS / order.largest / len(primes)))
        return np.concatenate([for_batch(views[slice(*piece)]) for piece in pieces]), order.slack

    def _decide(self, u: int, t: int, views: Int64s | None) -> tuple[Floats, Floats, Floats]:
        """Return Y, which is NaN where the message is 0, the threshold, and the message."""
        cone, signal = self._cone(u, t), self._model.signals[self._kinds[u]]
        if views is None:
            self._afford_table(len(cone.view))
            self.meter.charge(_VIEW_WORK << len(cone.view))
        message, slack = self._message(cone, views, REAL)
        message, possible = message[:, 0], message[:, 0].max(axis=1) > 0
        if slack > _EXACT_SLACK or self._may_underflow(cone, message, possible):
            raise OutOfBudget
        with np.errstate(invalid="ignore"):
            y = np.log(message[:, 1] / message[:, 0])
        cuts = -np.nan_to_num(y) - self._model.log_odds
        if not isinstance(signal, Finite):
            return y, cuts, message
        margin = 4 * slack + 1e-13 * (1 + abs(cuts) + abs(self._model.log_odds))
        levels, sure = signal.z.searchsorted(cuts - margin), signal.z.searchsorted(cuts + margin)
        thresholds, close = levels - 0.5, np.flatnonzero((levels < sure) & possible)
        while len(close):
            signs = self._exact_signs(cone, signal, views, close, levels[close])
            thresholds[close] += (1 - signs) / 2
            levels[close] += 1
            close = close[(signs < 0) & (levels[close] < sure[close])]
        return y, thresholds, message

    def _may_underflow(self, cone: _Cone, message: Floats, possible: Array) -> bool:
        """Whether a mass is tiny, or a zero could be a tiny mass."""
        if (message[possible] < _SMALLEST).any():
            return True
        if possible.all():
            return False
        rarest = (self._model.signals[self._kinds[v]] for v, _ in cone.horizons)
        bits = sum(math.log2(s.total) for s in rarest if isinstance(s, Finite))
        bits += math.log2(denominator(self._model)) * sum(horizon for _, horizon in cone.horizons)
        return bool(self._model.tremble) or 2.0**-bits < _SMALLEST

    def _exact_signs(
        self, cone: _Cone, signal: Finite, views: Int64s | None, rows: Int64s, levels: Int64s
    ) -> Int64s:
        """The signs of the log-odds at these views and levels, which floats cannot tell from 0.

        The difference of the two masses is an integer, which `signs_from_residues` judges. Where a
        non-atomic signal is in the cone there are no integers, and it counts as 0.
        """
        model = self._model
        others = [model.signals[self._kinds[v]] for v, _ in cone.horizons]
        totals = [other.total for other in (signal, *others) if isinstance(other, Finite)]
        if len(totals) <= len(others):
            return np.zeros(len(rows), np.int64)
        actions = sum(horizon for _, horizon in cone.horizons)
        bits = math.log2(
            math.prod(totals) * denominator(model) ** actions * model.prior.denominator
        )
        zero, one = model.whole_weights
        weights = np.array([signal.weights0, signal.weights1], object).T * [-zero, one]

        def residues(some: Int64s, primes: tuple[int, ...]) -> Int64s:
            if views is None and len(some) << 6 > 1 << len(cone.view):
                message = self._message(cone, None, primes)[0][rows[some]]
            elif views is None:
                chosen = rows[some, None] >> np.arange(len(cone.view)) & 1
                message = self._message(cone, chosen, primes)[0]
            else:
                message = self._message(cone, views[rows[some]], primes)[0]
            own = np.stack([weights % prime for prime in primes], axis=1).astype(np.int64)
            return np.asarray((message.astype(np.int64) * own[levels[some]]).sum(axis=2) % primes)

        at_once = min(_FINGERPRINT, math.ceil((bits + 2) / (PRIME_BITS - 1)))
        return signs_from_residues(residues, len(rows), bits, primes_below(2**PRIME_BITS), at_once)


def _subset_sums(strides: list[int]) -> Int64s:
    """Return for each number the sum of the strides of its set bits."""
    sums = np.zeros(1 << len(strides), np.int64)
    for bit, stride in enumerate(strides):
        np.add(sums[: 1 << bit], stride, out=sums[1 << bit : 2 << bit])
    return sums
