"""An agent's factor: the chance of its own actions, given the thresholds that it faced.

That is Σ_x μ_s(x) ∏_t P[action t | x, threshold t], for each state s.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from dynamics.model import Model
from topo.runtime.arrays import Array, Floats, Int64s
from topo.runtime.hashing import group

REAL = (0,)  # in place of primes: work in floats
_SLIVER = 1e-11  # thresholds of a non-atomic signal that are this close differ by rounding


class OwnPast(Protocol):
    """The factor of the agents who have one signal."""

    def masses(
        self, thresholds: Sequence[Floats], actions: Sequence[Array], primes: tuple[int, ...] = REAL
    ) -> Floats:
        """Return the factor by case, prime and state, from an array of cases for each round."""


def own_pasts(model: Model) -> list[OwnPast]:
    """Return one for each of the model's signals."""
    return [
        FinitePast(alone) if alone.finite else _NonAtomicPast(alone) for alone in model.each_alone()
    ]


def denominator(model: Model) -> int:
    """Return a common denominator of the chances of an action."""
    return math.lcm(*(model.played(chance).denominator for chance in (0, *model.ties.plays)))


class _Record(NamedTuple):
    """All that matters of a past. `weights` is its chance by level, over denominator ** rounds."""

    rounds: int
    first: int
    previous: int
    weights: tuple[int, ...]


class FinitePast:
    """Exact integers. Pasts that are alike share a record, and record 0 is the empty past."""

    def __init__(self, model: Model) -> None:
        assert model.finite
        self._model, self._signal, self._denominator = model, model.finite, denominator(model)
        self._records = [_Record(0, 0, 0, (1,) * len(model.finite.z))]
        self._numbers: dict[_Record, int] = {}
        self._next: dict[int, int] = {}
        self._integers = [(self._signal.total,) * 2]
        self._tables: dict[tuple[int, ...], Floats] = {}

    def extended(self, records: Int64s, thresholds: Floats, actions: Array | int) -> Int64s:
        """Return the record of each past after one more round."""
        span = 2 * len(self._signal.z) + 1
        keys = (records * span + (2 * thresholds + 1).astype(np.int64)) * 2 + actions
        _, distinct, which = group(keys)
        for key in distinct.tolist():
            if key not in self._next:
                record, doubled = divmod(key // 2, span)
                self._next[key] = self._add(self._records[record], (doubled - 1) / 2, key % 2)
        return np.array([self._next[key] for key in distinct.tolist()], np.int64)[which]

    def integers(self) -> Array:
        """Return each record's factor by state, over total · denominator ** rounds."""
        return np.array(self._integers, object)

    def masses(
        self, thresholds: Sequence[Floats], actions: Sequence[Array], primes: tuple[int, ...] = REAL
    ) -> Floats:
        records = np.zeros(len(actions[0]), np.int64)
        for faced, played in zip(thresholds, actions, strict=True):
            records = self.extended(records, faced, played)
        if len(self._tables.get(primes, ())) < len(self._records):
            integers = self.integers()
            scales = [[self._signal.total * self._denominator**r.rounds] for r in self._records]
            columns = [integers % p if p else integers / np.array(scales, object) for p in primes]
            self._tables[primes] = np.stack(columns, axis=1).astype(float)
        return self._tables[primes].take(records, axis=0)

    def _add(self, before: _Record, threshold: float, action: int) -> int:
        at_tie = self._model.ties.plays[2 * before.first + before.previous]
        below, on, above = (
            int(self._denominator * self._model.played(abs(1 - action - Fraction(one))))
            for one in (0, at_tie, 1)
        )
        weights = tuple(
            weight * (below if level < threshold else above if level > threshold else on)
            for level, weight in enumerate(before.weights)
        )
        record = _Record(
            before.rounds + 1, before.first if before.rounds else action, action, weights
        )
        if record not in self._numbers:
            self._numbers[record] = len(self._records)
            self._records.append(record)
            zero, one = (
                sum(map(int.__mul__, by_level, weights))
                for by_level in (self._signal.weights0, self._signal.weights1)
            )
            self._integers.append((zero, one))
        return self._numbers[record]


class _NonAtomicPast:
    """Floats only. The thresholds cut the range of z into pieces that act alike."""

    def __init__(self, model: Model) -> None:
        self._signal, self._tremble = model.signal, float(model.tremble)

    def masses(
        self, thresholds: Sequence[Floats], actions: Sequence[Array], primes: tuple[int, ...] = REAL
    ) -> Floats:
        least, most = self._signal.z_range
        cuts = np.clip(thresholds, least, most)
        ends = [np.full(cuts.shape[1], least), *np.sort(cuts, axis=0), np.full(cuts.shape[1], most)]
        total = np.zeros((cuts.shape[1], 2))
        for low, high in pairwise(ends):
            intended = (cuts <= low) == np.asarray(actions, bool)
            chance = np.where(intended, 1 - self._tremble, self._tremble).prod(axis=0)
            some = (chance > 0) & (high - low > _SLIVER * (1 + np.minimum(abs(low), abs(high))))
            masses = np.exp(self._signal.log_mass(low[some], high[some]))
            total[some] += (chance[some] * masses).T
        return total[:, None]
