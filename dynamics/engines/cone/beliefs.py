"""The private signal's part: intervals of z, their masses, and where a threshold cuts them.

By Claim 3.44 an agent plays 1 where z + Y > 0, so the values of z behind a history form an
interval. For a finite signal its ends are level numbers, the upper one excluded.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone import masses
from dynamics.engines.cone.masses import EPSILON, REAL, Masses, Ring
from dynamics.engines.cone.tables import group
from dynamics.model import Model
from dynamics.model.signals import Finite, NonAtomic
from dynamics.model.ties import action
from dynamics.numerics.rationals import log_fraction
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int64s

# Given some rows and a level for each, the exact signs of z + Y.
Leads = Callable[[Int64s, Int64s], Int64s]

_SLIVER = 1e-13  # a narrower piece of a continuous interval is rounding, not a new history
_NEGLIGIBLE = -1e12  # stands for the log of a mass that a signal reports as 0


class Histories(NamedTuple):
    """An agent's own actions, the first in the highest bit, and the interval that plays them."""

    own: Int64s
    low: Floats
    high: Floats

    def take(self, rows: Int64s | slice) -> "Histories":
        return Histories(self.own[rows], self.low[rows], self.high[rows])


class Beliefs:
    """A signal and a tie rule.

    Attributes:
        first: The two histories of one round.
        first_z: The log-likelihood ratio of each.
        level_logs: `masses.to_logs` of each level, and no rows if the signal is not finite.
        symmetric: Whether reversing the state and every action leaves all masses as they are.
        slack: A bound on the relative rounding error of an interval's mass.
    """

    def __init__(self, model: Model) -> None:
        self.signal = signal = model.signal
        self.ties, self.symmetric = model.ties.code, model.symmetric
        self.level_logs, self.slack, self._largest_z = np.empty((0, 2)), 0.0, 0.0
        self._intervals: dict[tuple[int, Ring], list[float]] = {}
        if isinstance(signal, Finite):
            self._sums = [[0, *accumulate(w)] for w in (signal.weights0, signal.weights1)]
            logs = [log_fraction(Fraction(w, signal.total)) for w in signal.weights0]
            self.level_logs = np.column_stack([logs, signal.z])
            self._largest_z = float(np.abs(signal.z).max())
            self.slack = 4 * EPSILON * (1 + self._largest_z - min(logs))
            low, high = 0.0, float(len(logs))
        else:
            low, high = signal.z_range
        start = Histories(np.zeros(1, np.int64), np.array([low]), np.array([high]))
        _, self.first = self.split(start, np.zeros(1), 0.0, 1, self._first_leads)
        self._first_masses = self.masses(self.first, REAL)
        self.first_z = masses.to_logs(self._first_masses)[:, 1]

    def first_masses(self, ring: Ring) -> Masses:
        return self._first_masses if ring == REAL else self.masses(self.first, ring)

    def mass_work(self, intervals: float) -> float:
        """Return the work of a call of `masses`."""
        return self.signal.mass_work * (intervals + 500)

    def masses(self, histories: Histories, ring: Ring) -> Masses:
        """Return the mass of each interval. Residues are of the integer weights."""
        if isinstance(self.signal, NonAtomic):
            logs = self.signal.log_mass(histories.low, histories.high)
            return masses.from_logs(*np.maximum(logs, _NEGLIGIBLE))
        codes = histories.low * len(self._sums[0]) + histories.high
        _, distinct, places = group(codes.astype(np.int64))
        rows = [self._interval(code, ring) for code in distinct.tolist()]
        return np.array(rows).reshape(-1, 4).take(places, 0)

    def split(
        self, histories: Histories, y: Floats, tolerance: float, round: int, leads: Leads
    ) -> tuple[Int64s, Histories]:
        """Play a round, where `y` is within `tolerance` of Y. Return each new history's parent."""
        own, low, high = histories
        cuts = self.cuts(histories, y, tolerance, round, leads)
        zeros, ones = np.flatnonzero(low < cuts), np.flatnonzero(cuts < high)
        return np.concatenate([zeros, ones]), Histories(
            np.concatenate([2 * own[zeros], 2 * own[ones] + 1]),
            np.concatenate([low[zeros], cuts[ones]]),
            np.concatenate([cuts[zeros], high[ones]]),
        )

    def cuts(
        self, histories: Histories, y: Floats, tolerance: float, round: int, leads: Leads
    ) -> Floats:
        """Return the point of each interval from which the action is 1."""
        own, low, high = histories
        if not isinstance(self.signal, Finite):
            margin = _SLIVER * (1 + np.abs(y))
            return np.where(-y < low + margin, low, np.where(-y > high - margin, high, -y))
        z, tolerance = self.signal.z, tolerance + 4 * EPSILON * self._largest_z
        cuts = np.minimum(np.maximum(z.searchsorted(-y - tolerance), low), high)
        sure = np.minimum(z.searchsorted(tolerance - y, "right"), high)
        rows = np.flatnonzero(cuts < sure)
        while len(rows):
            signs = leads(rows, cuts[rows].astype(np.int64))
            rows = rows[_actions(signs, self.ties, own[rows], round) == 0]
            cuts[rows] += 1
            rows = rows[cuts[rows] < sure[rows]]
        return np.asarray(cuts)

    def play(
        self, own: Int64s, private: Floats, y: Floats, tolerance: float, round: int, leads: Leads
    ) -> Int64s:
        """Return the actions of agents who hold these levels, or these z if it is not atomic."""
        if isinstance(self.signal, NonAtomic):
            signs = np.sign(private + y) * (np.abs(private + y) > _SLIVER * np.abs(y))
            return _actions(signs.astype(np.int64), self.ties, own, round)
        cuts = self.cuts(Histories(own, private, private + 1), y, tolerance, round, leads)
        return np.asarray(cuts == private, np.int64)

    def after_counts(self, degrees: Int64s, ones: Int64s) -> tuple[Floats, float, Leads]:
        """Return Y, its tolerance and its exact signs, having seen these first actions."""
        y = ones * self.first_z[1] + (degrees - ones) * self.first_z[0]
        each = 2 * self.slack + 8 * EPSILON * (1 + np.abs(self.first_z).max())

        def leads(rows: Int64s, levels: Int64s) -> Int64s:
            cases = list(
                zip(degrees[rows].tolist(), ones[rows].tolist(), levels.tolist(), strict=True)
            )
            signs = {case: self._count_lead(*case) for case in set(cases)}
            return np.array([signs[case] for case in cases], np.int64)

        return y, float(each * degrees.max(initial=0)), leads

    def _count_lead(self, degree: int, ones: int, level: int) -> int:
        cut = int(self.first.high[0])
        zero, one = (
            (sums[level + 1] - sums[level])
            * sums[cut] ** (degree - ones)
            * (sums[-1] - sums[cut]) ** ones
            for sums in self._sums
        )
        return int(one > zero) - int(one < zero)

    def _first_leads(self, rows: Int64s, levels: Int64s) -> Int64s:
        gaps = [self.weights(k, k + 1) for k in levels.tolist()]
        return np.array([(one > zero) - (one < zero) for zero, one in gaps], np.int64)

    def weights(self, low: int, high: int) -> tuple[int, int]:
        """Return the integer weights of a run of levels under each state."""
        zero, one = (sums[high] - sums[low] for sums in self._sums)
        return zero, one

    def _interval(self, code: int, ring: Ring) -> list[float]:
        if (code, ring) not in self._intervals:
            weights = self.weights(*divmod(code, len(self._sums[0])))
            if ring == REAL:
                logs = [[log_fraction(Fraction(w, self._sums[0][-1]))] for w in weights]
                self._intervals[code, ring] = masses.from_logs(*np.array(logs))[0].tolist()
            else:
                self._intervals[code, ring] = masses.residues([weights], ring)[0].tolist()
        return self._intervals[code, ring]


@kernel
def _actions(signs: Int64s, ties: int, own: Int64s, round: int) -> Int64s:
    actions = np.empty_like(signs)
    for row in range(len(signs)):
        actions[row] = action(signs[row], ties, own[row] >> max(round - 2, 0), own[row] & 1)
    return actions
