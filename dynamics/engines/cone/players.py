"""An agent's own part: the intervals of its signal, their masses, and where evidence cuts them.

By Claim 3.44 an agent plays 1 where z + Y + the prior's log-odds is positive, so the values of z
behind a history form an interval. For a finite signal its ends are level numbers, the upper one
excluded.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from dynamics.model import Model
from dynamics.model.signals import Finite
from dynamics.model.ties import action
from dynamics.numerics import masses
from dynamics.numerics.masses import EPSILON, REAL, Masses, Ring
from dynamics.numerics.rationals import log_fraction
from dynamics.query.budget import OutOfBudget
from topo.runtime import kernel
from topo.runtime.arrays import Flags, Floats, Int64s
from topo.runtime.hashing import group

_NEGLIGIBLE = -1e12  # stands for the log of a mass that a signal reports as 0
_NARROW = 1e-3  # an interval this much narrower than its ends are large needs its own width
_WINDOW = 1e-7  # the density of z is taken to be constant over this share of its spread


class UndecidedTie(OutOfBudget):
    """An agent with a finite signal may be indifferent, and its odds are not rational."""


class Evidence(Protocol):
    """What an agent has seen of the others, in each of some cases."""

    def total(self) -> tuple[Floats, float]:
        """Return Y, and a bound on its rounding error."""

    def change(self) -> tuple[Floats, Floats]:
        """Return the change of Y since the round before, and its rounding error."""

    def signs(self, cases: Int64s, levels: Int64s) -> Int64s:
        """Return the exact sign of the log-odds in these cases, given a level for each."""


class Margins(NamedTuple):
    """Where continuous intervals lie from the agent's threshold.

    A threshold can move by less than a float of its size shows. These differences keep such
    moves, and the very narrow intervals that they cut off.
    """

    threshold: Floats
    to_low: Floats
    to_high: Floats
    width: Floats


class Histories(NamedTuple):
    """An agent's own actions, the first in the highest bit, and the interval that plays them."""

    own: Int64s
    low: Floats
    high: Floats
    margins: Margins | None = None

    def take(self, rows: Int64s | slice) -> "Histories":
        margins = self.margins and Margins(*(column[rows] for column in self.margins))
        return Histories(self.own[rows], self.low[rows], self.high[rows], margins)

    @property
    def nbytes(self) -> int:
        return (56 if self.margins else 24) * len(self.own)


class Player(ABC):
    """An agent of one kind: its signal, the prior and the tie rule.

    Attributes:
        first: The histories of one round. There is only one if the signal cannot beat the prior.
        first_logs: `masses.to_logs` of those.
        first_z: The log-likelihood ratio of the first actions 0 and 1.
        slack: A bound on the relative rounding error of an interval's mass.
    """

    first: Histories
    slack: float

    def __init__(self, model: Model) -> None:
        self.model, self.signal = model, model.signal

    def _start(self, first: Histories) -> None:
        self.first, self._first_masses = first, self.masses(first, REAL)
        self.first_logs = masses.to_logs(self._first_masses)
        self.first_z = self.first_logs[:, 1].copy() if self.reveals else np.zeros(2)
        if self.signal.symmetric and not self.model.log_odds and not self.signal.atomic:
            self.first_z[0] = -self.first_z[1]

    @property
    def reveals(self) -> bool:
        """Whether the first action depends on the signal."""
        return len(self.first.own) == 2

    def first_counts(self, count: int, ring: Ring) -> tuple[Int64s, Masses]:
        """Return each number of ones that so many such agents can play first, and its mass."""
        if not (self.reveals and count):
            return count * self.first.own[:1], masses.ones(1, ring)
        chances = self._first_masses if ring == REAL else self.masses(self.first, ring)
        return np.arange(count + 1), masses.binomial(count, chances, ring)

    def mass_work(self, intervals: float) -> float:
        """Return the work of a call of `masses`."""
        return self.signal.mass_work * (intervals + 500)

    @abstractmethod
    def masses(self, histories: Histories, ring: Ring) -> Masses:
        """Return the mass of each interval. Residues are of the integer weights."""

    @abstractmethod
    def split(
        self, histories: Histories, evidence: Evidence, round: int
    ) -> tuple[Int64s, Histories]:
        """Play a round. Return the new histories, and the one that each continues."""

    @abstractmethod
    def play(self, own: Int64s, private: Floats, evidence: Evidence, round: int) -> Int64s:
        """Return the actions of agents whose signals have these coordinates."""


class FinitePlayer(Player):
    """A player who can be indifferent, and so must know the exact sign of its log-odds.

    Attributes:
        level_logs: `masses.to_logs` of each level together with the prior.
        prior_weights: Integers in proportion to the chances of the two states.
        total: The sum of the signal's integer weights, under either state.
    """

    def __init__(self, model: Model, signal: Finite) -> None:
        super().__init__(model)
        self._sums = [[0, *accumulate(w)] for w in (signal.weights0, signal.weights1)]
        one, both = model.prior.as_integer_ratio()
        self.prior_weights, self.total = (both - one, one), signal.total
        logs = [log_fraction(Fraction(w, signal.total)) for w in signal.weights0]
        self.level_logs = np.column_stack([logs, signal.z])
        self.level_logs += log_fraction(1 - model.prior), model.log_odds
        self._largest_z = float(np.abs(signal.z).max()) + abs(model.log_odds)
        self.slack = 4 * EPSILON * (1 + self._largest_z - min(logs))
        self._intervals: dict[tuple[int, Ring], list[float]] = {}
        everything = Histories(np.zeros(1, np.int64), np.zeros(1), np.full(1, float(len(logs))))
        self._start(_cut(everything, np.full(1, float(model.first_one(signal))))[1])

    def weights(self, low: int, high: int) -> tuple[int, int]:
        """Return the integer weights of a run of levels under each state."""
        zero, one = (sums[high] - sums[low] for sums in self._sums)
        return zero, one

    def masses(self, histories: Histories, ring: Ring) -> Masses:
        codes = histories.low * len(self._sums[0]) + histories.high
        _, distinct, places = group(codes.astype(np.int64))
        rows = [self._interval(code, ring) for code in distinct.tolist()]
        return np.array(rows).reshape(-1, 4).take(places, 0)

    def level_masses(self, levels: Int64s, ring: Ring) -> Masses:
        return self.masses(
            Histories(levels, levels.astype(float), (levels + 1).astype(float)), ring
        )

    def with_prior(self, residues: Masses, ring: Ring) -> Masses:
        """Multiply residues by the prior's integer weights."""
        prior = masses.residues([self.prior_weights], ring).repeat(len(residues), axis=0)
        return masses.multiply(residues, prior, ring)

    def split(
        self, histories: Histories, evidence: Evidence, round: int
    ) -> tuple[Int64s, Histories]:
        return _cut(histories, self._first_ones(histories, evidence, round))

    def play(self, own: Int64s, private: Floats, evidence: Evidence, round: int) -> Int64s:
        cuts = self._first_ones(Histories(own, private, private + 1), evidence, round)
        return np.asarray(cuts == private, np.int64)

    def _first_ones(self, histories: Histories, evidence: Evidence, round: int) -> Floats:
        """Return the level of each interval from which the action is 1."""
        own, low, high, _ = histories
        (y, tolerance), z = evidence.total(), self.level_logs[:, 1]
        tolerance += 4 * EPSILON * self._largest_z
        cuts = np.minimum(np.maximum(z.searchsorted(-y - tolerance), low), high)
        sure = np.minimum(z.searchsorted(tolerance - y, "right"), high)
        close = np.flatnonzero(cuts < sure)
        while len(close):
            signs = evidence.signs(close, cuts[close].astype(np.int64))
            close = close[actions(signs, self.model.ties.code, own[close], round) == 0]
            cuts[close] += 1
            close = close[cuts[close] < sure[close]]
        return np.asarray(cuts)

    def _interval(self, code: int, ring: Ring) -> list[float]:
        if (code, ring) not in self._intervals:
            weights = self.weights(*divmod(code, len(self._sums[0])))
            if ring == REAL:
                logs = [[log_fraction(Fraction(w, self.total))] for w in weights]
                self._intervals[code, ring] = masses.from_logs(*np.array(logs))[0].tolist()
            else:
                self._intervals[code, ring] = masses.residues([weights], ring)[0].tolist()
        return self._intervals[code, ring]


class ContinuousPlayer(Player):
    """A player with a non-atomic signal, whose thresholds are real numbers.

    A threshold that lands within its rounding error of an end of the interval is taken to be that
    end. A `perturbed` player instead moves every threshold by that error, away from the nearer
    end: a second solution with such players shows what rounding and snapping can cost.

    Attributes:
        spread: About how widely z varies, or 2 if that is less.
    """

    slack = 1e-12

    def __init__(self, model: Model, perturbed: bool) -> None:
        super().__init__(model)
        self._perturbed = perturbed
        zero, one = self.signal.log_mass(0, np.inf)
        self.spread = min(2 * float(one - zero), 2)
        low, high, cut = (np.full(1, z) for z in (*self.signal.z_range, -model.log_odds))
        margins = Margins(cut, cut - low, high - cut, high - low)
        self._start(self._cut(Histories(np.zeros(1, np.int64), low, high), margins)[1])

    def masses(self, histories: Histories, ring: Ring) -> Masses:
        if ring != REAL:
            raise UndecidedTie
        assert histories.margins
        logs = self.log_masses(histories.low, histories.high, histories.margins.width)
        return masses.from_logs(*np.maximum(logs, _NEGLIGIBLE))

    def is_narrow(self, low: Floats, width: Floats) -> Flags:
        """Mark the intervals whose ends, as floats, do not give their widths well enough."""
        return width < _WINDOW * self.spread + _NARROW * np.abs(low)

    def log_masses(self, low: Floats, high: Floats, width: Floats) -> tuple[Floats, Floats]:
        """As `Signal.log_mass`, for intervals whose widths are known better than their ends."""
        window = _WINDOW * self.spread
        narrow = np.flatnonzero((width > 0) & self.is_narrow(low, width))
        if not len(narrow):
            return self.signal.log_mass(low, high)
        middle, width = low[narrow] + width[narrow] / 2, width[narrow]
        half = np.maximum(width, window + 64 * EPSILON * np.abs(middle)) / 2
        low, high = low.copy(), high.copy()
        low[narrow], high[narrow] = np.clip([middle - half, middle + half], *self.signal.z_range)
        zero, one = self.signal.log_mass(low, high)
        share = np.log(width / (high[narrow] - low[narrow]))
        zero[narrow] += share
        one[narrow] += share
        return zero, one

    def split(
        self, histories: Histories, evidence: Evidence, round: int
    ) -> tuple[Int64s, Histories]:
        assert histories.margins
        threshold, to_low, to_high, width = histories.margins
        change, error = evidence.change()
        threshold, to_low, to_high = threshold - change, to_low - change, to_high + change
        if self._perturbed:
            move = np.where(np.abs(to_low) <= np.abs(to_high), error, -error)
            threshold, to_low, to_high = threshold + move, to_low + move, to_high - move
        else:
            to_low[np.abs(to_low) <= error] = 0
            to_high[np.abs(to_high) <= error] = 0
        return self._cut(histories, Margins(threshold, to_low, to_high, width))

    def play(self, own: Int64s, private: Floats, evidence: Evidence, round: int) -> Int64s:
        y = evidence.total()[0] + self.model.log_odds
        signs = np.sign(private + y) * (np.abs(private + y) > 1e-13 * np.abs(y))
        return actions(signs.astype(np.int64), self.model.ties.code, own, round)

    @staticmethod
    def _cut(histories: Histories, margins: Margins) -> tuple[Int64s, Histories]:
        plays_zero = margins.to_low > 0
        plays_one = ~plays_zero | (margins.to_high > 0)
        zeros, ones = np.flatnonzero(plays_zero), np.flatnonzero(plays_one)
        parents = np.concatenate([zeros, ones])
        own, low, high, new = histories._replace(margins=margins).take(parents)
        assert new
        own *= 2
        own[len(zeros) :] += 1
        below = np.flatnonzero(plays_one[zeros])
        above = len(zeros) + np.flatnonzero(plays_zero[ones])
        high[below], new.width[below] = new.threshold[below], new.to_low[below]
        low[above], new.width[above] = new.threshold[above], new.to_high[above]
        new.to_high[below] = new.to_low[above] = 0
        return parents, Histories(own, low, high, new)


class Players:
    """The player of each kind in a model. Solved cones and tables are filed under this object.

    Attributes:
        symmetric: Whether reversing the state and every action leaves all masses as they are.
        continuous: The players with non-atomic signals.
    """

    def __init__(self, model: Model, perturbed: bool) -> None:
        self.model, self.symmetric = model, model.symmetric
        self._name = f"<Players: {model}{', perturbed' * perturbed}>"
        self._players = [_player(model.alone(k), perturbed) for k in range(len(model.signals))]
        self.continuous = [p for p in self._players if isinstance(p, ContinuousPlayer)]
        self._finite = {k: p for k, p in enumerate(self._players) if isinstance(p, FinitePlayer)}

    def __getitem__(self, kind: int) -> Player:
        return self._players[kind]

    def __repr__(self) -> str:
        return self._name

    def finite(self, kind: int) -> FinitePlayer | None:
        """Return the player of this kind if its signal is finite."""
        return self._finite.get(kind)

    def bits(self, agents: int) -> float:
        """Bound the bits of the integer mass of any event about so many finite signals."""
        largest = max(player.total for player in self._finite.values())
        return agents * math.log2(largest) + math.log2(self.model.prior.denominator)


def players_of(model: Model, *, perturbed: bool = False) -> Players:
    """Return the same object for all models that differ only in who has which signal."""
    return _players(Model(model.signals, model.ties, model.prior), perturbed)


_players = lru_cache(maxsize=256)(Players)


@lru_cache(maxsize=1024)
def _player(model: Model, perturbed: bool) -> Player:
    return FinitePlayer(model, model.finite) if model.finite else ContinuousPlayer(model, perturbed)


def _cut(histories: Histories, cuts: Floats) -> tuple[Int64s, Histories]:
    own, low, high, _ = histories
    zeros, ones = np.flatnonzero(low < cuts), np.flatnonzero(cuts < high)
    return np.concatenate([zeros, ones]), Histories(
        np.concatenate([2 * own[zeros], 2 * own[ones] + 1]),
        np.concatenate([low[zeros], cuts[ones]]),
        np.concatenate([cuts[zeros], high[ones]]),
    )


@kernel
def actions(signs: Int64s, ties: int, own: Int64s, round: int) -> Int64s:
    """Return the action for each sign of the log-odds, after each own history."""
    played = np.empty_like(signs)
    for row in range(len(signs)):
        played[row] = action(signs[row], ties, own[row] >> max(round - 2, 0), own[row] & 1)
    return played
