"""The wider model, literally and slowly: a finite signal or none for each agent, a prior, coins,
trembles, and the majority rules."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import prod

import dynamics
from tests.dynamics.oracle import Figures

HALF = Fraction(1, 2)


class WiderLiteral(Figures):
    """The chance, with each state, of every signal profile together with every history.

    `worlds[t - 1]` maps (signals, actions by round) to those two chances after round t, and
    `beliefs[t - 1]` maps (u, its signal, the actions that it has played and seen) to X_u(t).
    """

    def __init__(self, graph, signals, rounds, ties="own", prior=HALF, tremble=0, rule="bayes"):
        if not isinstance(signals, dict):
            signals = dict.fromkeys(graph.labels, signals)
        self.signals = signals
        self.laws = laws = [_law(signals[label]) for label in graph.labels]
        self.observes = [graph.row(u).tolist() for u in range(graph.n)]
        self.ties, self.tremble, self.rule = ties, Fraction(tremble), rule
        self.prior = 1 - Fraction(prior), Fraction(prior)
        worlds = {
            (profile, ()): [
                self.prior[s] * prod(law[w][s] for law, w in zip(laws, profile, strict=True))
                for s in (0, 1)
            ]
            for profile in product(*laws)
        }
        self.worlds, self.beliefs = [], []
        for _ in range(rounds):
            worlds = self._play_round(worlds)
            self.worlds.append(worlds)

    def view(self, u, profile, history):
        return u, profile[u], tuple(past[v] for past in history for v in (u, *self.observes[u]))

    def _play_round(self, worlds):
        agents, cells = range(len(self.observes)), defaultdict(lambda: [0, 0])
        for world, masses in worlds.items():
            for u, s in product(agents, (0, 1)):
                cells[self.view(u, *world)][s] += masses[s]
        self.beliefs.append({view: one / (zero + one) for view, (zero, one) in cells.items()})
        later = {}
        for (profile, history), masses in worlds.items():
            ones = [self._plays_one(u, profile, history) for u in agents]
            options = [[(a, p) for a, p in ((0, 1 - one), (1, one)) if p] for one in ones]
            for choice in product(*options):
                actions, chances = zip(*choice, strict=True)
                later[profile, (*history, actions)] = [mass * prod(chances) for mass in masses]
        return later

    def _plays_one(self, u, profile, history):
        share = self.beliefs[-1][self.view(u, profile, history)]
        if history and self.rule != "bayes":
            voters = self.observes[u] + [u] * (self.rule == "majority-self")
            share = Fraction(sum(history[-1][v] for v in voters), len(voters)) if voters else HALF
        own = [past[u] for past in history] or [0]
        tie = {"own": own[0], "previous": own[-1], "zero": 0, "one": 1, "random": HALF}[self.ties]
        intends = tie if share == HALF else int(share > HALF)
        return self.tremble + (1 - 2 * self.tremble) * intends

    def chance(self, event, t=None, state=None):
        """P[event(actions, S)] in round t or the last, given S = state if that is not `None`."""
        worlds = self.worlds[-1 if t is None else t - 1].items()
        states = (0, 1) if state is None else (state,)
        mass = sum(m[s] for (_, history), m in worlds for s in states if event(history[-1], s))
        return mass / sum(self.prior[s] for s in states)


def _law(signal):
    if signal is None:
        return {0: (1, 1)}
    signal = dynamics.as_signal(signal)
    return {w: pair for w, pair in enumerate(zip(signal.mu0, signal.mu1, strict=True)) if pair[0]}
