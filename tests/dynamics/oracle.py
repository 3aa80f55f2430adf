"""Definition 2.2, literally and slowly, for finite signals."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import prod


class Figures:
    """The errors and events of an oracle that has `chance(event, t, state)`."""

    def error(self, u, t=None, state=None):
        return self.chance(lambda actions, s: actions[u] != s, t, state)

    def all_correct(self, t=None, state=None):
        return self.chance(lambda actions, s: set(actions) == {s}, t, state)

    def all_wrong(self, t=None, state=None):
        return self.chance(lambda actions, s: set(actions) == {1 - s}, t, state)

    def disagreement(self, t=None, state=None):
        return self.chance(lambda actions, _: len(set(actions)) > 1, t, state)


class Literal:
    """Every signal profile and each agent's actions and beliefs in it, round by round.

    `actions[t - 1][profile][u]` is A_u(t) and `beliefs[t - 1][profile][u]` is X_u(t). With
    `rounds=None` it runs until nobody can learn any more, and the last round is the limit.
    """

    def __init__(self, graph, signal, ties="own", rounds=None):
        self.agents = range(graph.n)
        self.observes = [graph.row(u).tolist() for u in self.agents]
        values = [k for k, p in enumerate(signal.mu0) if p]
        self.mass = {
            profile: [prod(mu[w] for w in profile) / 2 for mu in (signal.mu0, signal.mu1)]
            for profile in product(values, repeat=graph.n)
        }
        self.actions, self.beliefs = [], []
        before = None
        while len(self.actions) != rounds:
            cells = self._play_round(ties)
            if rounds is None and cells == before:
                break
            before = cells

    def _play_round(self, ties):
        actions, beliefs = ({profile: [] for profile in self.mass} for _ in range(2))
        count = 0
        for u in self.agents:
            cells = defaultdict(list)
            for profile in self.mass:
                seen = tuple(past[profile][v] for past in self.actions for v in self.observes[u])
                cells[profile[u], seen].append(profile)
            count += len(cells)
            for cell in cells.values():
                zero, one = (sum(self.mass[profile][s] for profile in cell) for s in (0, 1))
                belief = one / (zero + one)
                own = [past[cell[0]][u] for past in self.actions] or [0]
                tie = {"own": own[0], "previous": own[-1], "zero": 0, "one": 1}[ties]
                for profile in cell:
                    actions[profile].append(tie if zero == one else int(one > zero))
                    beliefs[profile].append(belief)
        self.actions.append(actions)
        self.beliefs.append(beliefs)
        return count

    def chance(self, event, t=None):
        """P[event(actions, S)] in round t, or in the last round."""
        actions = self.actions[-1 if t is None else t - 1]
        masses = (m[s] for p, m in self.mass.items() for s in (0, 1) if event(actions[p], s))
        return sum(masses, Fraction(0))

    def error(self, u, t=None):
        return self.chance(lambda actions, state: actions[u] != state, t)

    def all_correct(self, t=None):
        return self.chance(lambda actions, state: set(actions) == {state}, t)

    def all_wrong(self, t=None):
        return self.chance(lambda actions, state: set(actions) == {1 - state}, t)
