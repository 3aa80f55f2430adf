"""The first rounds of a small game again, with as many digits as its smallest figure needs.

With strong signals, an error of 1e-90 can depend on a sliver of z that is 1e-14 wide, which floats
cannot measure. Here a threshold is moved to an end of its interval only if it is so close that all
the mass so moved is a vanishing share of every figure.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from dynamics.engines.whole.nonatomic.game import NonAtomicGame
from dynamics.model.signals.parametric import Parametric
from dynamics.results.probability import EXACT, Probabilities

Real = Any  # an mpmath number

_GUARD_DIGITS = 30  # between the smallest figure and the widest sliver that is dropped
_SPARE_DIGITS = 15  # between that sliver and the rounding
_BOX_WORK, _CUT_WORK = 1500, 10_000  # for each agent, and for each cut; both at few digits
_BOX_BYTES = 600  # for each agent
_EVENTS_WORK = 3e6  # the most that is spent where every error is exact already


class _Interval(NamedTuple):
    """Where an agent's z lies, and the chances of that by state."""

    low: Real
    high: Real
    masses: tuple[Real, Real]


# A box gives each agent's cell, as a number, and its interval.
_Box = list[tuple[int, _Interval]]


def sharpened(game: NonAtomicGame, rows: Probabilities) -> Probabilities:
    """Return the game's rows, made exact for as many rounds as the rest of its budget allows."""
    loose = rows.kind != EXACT
    if not loose.any() or not all(isinstance(s, Parametric) for s in game.model.signals):
        return rows
    for rounds in range(len(rows), int(loose.any(axis=1).argmax()), -1):
        logs = np.hstack([game.log_errors[:rounds], game.log_events[:rounds]])
        least = logs[np.isfinite(logs)].min()
        digits = math.ceil(-least / math.log(10)) + _GUARD_DIGITS + _SPARE_DIGITS
        boxes, cuts, _, _ = np.sum(game.sizes[:rounds], axis=0).tolist()
        work = boxes * game.n * _BOX_WORK * (1 + digits / 1000)
        work += cuts * _CUT_WORK * (1 + (digits / 150) ** 2)
        allowed = game.meter.left / 2 if loose[:rounds, : game.n].any() else _EVENTS_WORK
        memory = boxes * game.n * (_BOX_BYTES + digits)
        if work <= min(allowed, game.meter.left) and memory <= game.meter.memory:
            game.meter.charge(work)
            found = np.array(list(_PreciseGame(game, digits).play(rounds)))
            sure = loose[:rounds] & (found > least - 5 * math.log(10))
            rows[np.nonzero(sure)] = Probabilities.exact(found[sure])
            break
    return rows


class _PreciseGame:
    """The same game as another, in mpmath."""

    def __init__(self, game: NonAtomicGame, digits: int) -> None:
        import mpmath

        self.mp = mp = mpmath.mp.clone()
        mp.dps = digits
        model, self.sees = game.model, [mask | 1 << u for u, mask in enumerate(game.watch)]
        self.thinnest = mp.mpf(10) ** (_SPARE_DIGITS - digits)
        self.prior, self.weights = (
            [mp.mpf(w.numerator) / w.denominator for w in model.weights(state)]
            for state in (None, game.state)
        )
        laws = [s.precise_law(mp) for s in model.signals if isinstance(s, Parametric)]
        laws = [law._replace(tails=cache(law.tails)) for law in laws]
        self.laws = [laws[kind] for kind in model.signal_numbers(game.n)]

    def play(self, rounds: int) -> Iterator[list[float]]:
        """Yield the logs of the n errors and the three events, for each round."""
        boxes: list[_Box] = [[(0, _Interval(-law.end, law.end, (1, 1))) for law in self.laws]]
        for t in range(1, rounds + 1):
            masses = [[math.prod(own.masses[s] for _, own in box) for s in (0, 1)] for box in boxes]
            sides, errors = zip(
                *(self._act(u, boxes, masses) for u in range(len(self.laws))), strict=True
            )
            choices = [[sides[u][cell] for u, (cell, _) in enumerate(box)] for box in boxes]
            yield [float(self.mp.log(x)) for x in (*errors, *self._events(choices))]
            if t < rounds:
                boxes = self._split(boxes, choices)

    def _act(
        self, u: int, boxes: list[_Box], masses: list[list[Real]]
    ) -> tuple[dict[int, dict[int, _Interval]], Real]:
        """Return u's interval for each action that it plays in each cell, and its error."""
        members = defaultdict(list)
        for box, mass in zip(boxes, masses, strict=True):
            members[box[u][0]].append((box[u][1], mass))
        sides, error = {}, 0
        for cell, inside in members.items():
            own = inside[0][0]
            others = [self.mp.fsum(mass[s] for _, mass in inside) / own.masses[s] for s in (0, 1)]
            cut = self.mp.log(self.prior[0] * others[0] / (self.prior[1] * others[1]))
            if own.low + self.thinnest < cut < own.high - self.thinnest:
                sides[cell] = {
                    0: self._interval(u, own.low, cut),
                    1: self._interval(u, cut, own.high),
                }
            else:
                sides[cell] = {int(cut <= own.low + self.thinnest): own}
            for action, side in sides[cell].items():
                error += self.weights[1 - action] * others[1 - action] * side.masses[1 - action]
        return sides, error

    def _interval(self, u: int, low: Real, high: Real) -> _Interval:
        def mass(state: int) -> Real:
            (under_low, over_low), (under_high, over_high) = (
                self.laws[u].tails(z, state) for z in (low, high)
            )
            return under_high - under_low if under_high < over_low else over_low - over_high

        return _Interval(low, high, (mass(0), mass(1)))

    def _events(self, choices: list[list[dict[int, _Interval]]]) -> tuple[Real, Real, Real]:
        right, wrong = (
            self.mp.fsum(
                self.weights[s] * math.prod(sides[s ^ erring].masses[s] for sides in box)
                for box, s in product(choices, (0, 1))
                if all(s ^ erring in sides for sides in box)
            )
            for erring in (0, 1)
        )
        return right, wrong, max(1 - right - wrong, 0)

    def _split(self, boxes: list[_Box], choices: list[list[dict[int, _Interval]]]) -> list[_Box]:
        numbers: dict[tuple[int, int, int], int] = {}
        parts = []
        for box, options in zip(boxes, choices, strict=True):
            for actions in product(*options):
                played = sum(action << u for u, action in enumerate(actions))
                keys = ((u, cell, played & self.sees[u]) for u, (cell, _) in enumerate(box))
                cells = [numbers.setdefault(key, len(numbers)) for key in keys]
                parts.append([(cells[u], options[u][a]) for u, a in enumerate(actions)])
        return parts
