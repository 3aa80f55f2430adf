"""Definition 2.2 for continuous signals, literally and slowly, in mpmath.

Agents may have different signals, finite ones and none among them, and the prior may be uneven.
"""

from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import mpmath

import dynamics
from tests.dynamics.oracle import Figures


class ContinuousLiteral(Figures):
    """Every history of actions, with the interval of each agent's z that leads to it.

    `worlds[t - 1]` maps the actions of rounds 1 to t to those intervals, each (low, high].
    `y[t - 1]` maps (u, the actions that it has played and seen) to Y_u(t), without the prior.
    Numbers that agree in two thirds of the `digits` are taken for equal, so give about twice as
    many digits as the smallest probability has leading zeros. Results are mpmath numbers.
    """

    def __init__(self, graph, signals, rounds, ties="own", prior="1/2", digits=60):
        if not isinstance(signals, dict):
            signals = dict.fromkeys(graph.labels, signals)
        self.mp = mp = mpmath.mp.clone()
        mp.dps = digits
        self.tiny = mp.mpf(10) ** (-2 * digits // 3)
        self.observes = [graph.row(u).tolist() for u in range(graph.n)]
        self.ties, self.prior = ties, [_number(mp, 1 - Fraction(prior)), _number(mp, prior)]
        laws = {signal: _law(mp, signal) for signal in set(signals.values())}
        self.laws = [laws[signals[label]] for label in graph.labels]
        worlds = {(): [(-mp.inf, mp.inf)] * graph.n}
        self.worlds, self.y, self._outcomes = [], [], []
        for _ in range(rounds):
            worlds = self._play_round(worlds)
            self.worlds.append(worlds)
            self._outcomes.append(self._weigh(worlds))

    def view(self, u, history):
        return u, tuple(past[v] for past in history for v in (u, *self.observes[u]))

    def _masses(self, box, state):
        return [law(state, *ends) for law, ends in zip(self.laws, box, strict=True)]

    def _play_round(self, worlds):
        mp, agents = self.mp, range(len(self.observes))
        others = defaultdict(lambda: [0, 0])
        for (history, box), state in product(worlds.items(), (0, 1)):
            masses = self._masses(box, state)
            whole = mp.fprod(masses)
            for u in agents:
                others[self.view(u, history)][state] += whole / masses[u]
        self.y.append({view: mp.log(one / zero) for view, (zero, one) in others.items()})
        later, parts = {}, {}
        for history, box in worlds.items():
            for u in agents:
                if self.view(u, history) not in parts:
                    parts[self.view(u, history)] = self._parts(u, history, *box[u])
            for choice in product(*(parts[self.view(u, history)] for u in agents)):
                actions, intervals = zip(*choice, strict=True)
                later[*history, actions] = intervals
        return later

    def _parts(self, u, history, low, high):
        """Return each action that u may play now, with the interval of z in which it does."""
        cut = self.mp.log(self.prior[0] / self.prior[1]) - self.y[-1][self.view(u, history)]
        own = [past[u] for past in history] or [0]
        if self.laws[u].atomic:
            tie = {"own": own[0], "previous": own[-1], "zero": 0, "one": 1}[self.ties]
            cut += -self.tiny if tie else self.tiny
        elif not low + self.tiny < cut < high - self.tiny:
            cut = low if cut <= low + self.tiny else high
        cut = min(max(cut, low), high)
        sides = enumerate([(low, cut), (cut, high)])
        return [(action, ends) for action, ends in sides if self.laws[u](0, *ends) > 0]

    def _weigh(self, worlds):
        outcomes = defaultdict(int)
        for (history, box), state in product(worlds.items(), (0, 1)):
            outcomes[history[-1], state] += self.mp.fprod(self._masses(box, state))
        return outcomes

    def chance(self, event, t=None, state=None):
        """P[event(actions, S)] in round t or the last, given S = state if that is not `None`."""
        weights = self.prior if state is None else [1 - state, state]
        outcomes = self._outcomes[-1 if t is None else t - 1].items()
        return self.mp.fsum(weights[s] * mass for (a, s), mass in outcomes if event(a, s))


def _number(mp, value):
    return mp.mpf(Fraction(value).numerator) / Fraction(value).denominator


def _law(mp, signal):
    """Return the function (state, low, high) -> the chance that low < z ≤ high."""
    signal = dynamics.as_signal(signal) if signal else None
    atomic = signal is None or signal.atomic
    if atomic:
        pairs = zip(signal.mu0, signal.mu1, strict=True) if signal else [(1, 1)]
        atoms = [[_number(mp, p) for p in pair] for pair in pairs if pair[0]]

        def mass(state, low, high):
            return mp.fsum(p[state] for p in atoms if low < mp.log(p[1] / p[0]) <= high)

    elif isinstance(signal, dynamics.Gaussian):
        sigma = mp.mpf(repr(signal.sigma))
        below = cache(mp.ncdf)

        def mass(state, low, high):
            left, right = ((z * sigma**2 / 2 - (2 * state - 1)) / sigma for z in (low, high))
            return below(right) - below(left) if left < 0 else below(-left) - below(-right)

    else:
        strength = mp.mpf(repr(signal.strength))

        def mass(state, low, high):
            # With x = 2w − 1 in [−1, 1], z = 2 atanh(strength · x).
            left, right = (min(max(mp.tanh(z / 2) / strength, -1), 1) for z in (low, high))
            return (right - left) / 2 * (1 + (2 * state - 1) * strength * (left + right) / 2)

    law = cache(mass)
    law.atomic = atomic
    return law
