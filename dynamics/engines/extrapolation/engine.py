"""An estimating engine as the planner sees it."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

import topo
from dynamics.engines.extrapolation.figures import AGENTS, EVENTS, MEAN, Figures
from dynamics.engines.extrapolation.goals import Goal
from dynamics.engines.extrapolation.ladder import Ladder, Sampler, first_work
from dynamics.engines.protocol import Cost, Engine
from dynamics.query.budget import Meter
from dynamics.query.query import Query
from dynamics.results.curves import Curves

MAX_LIMIT_AGENTS = 2000
_LIMIT_ROUNDS = 12  # the fewest from which a limit is estimated


class Estimator(Engine):
    """Estimates from the runs of a `Sampler`.

    Attributes:
        max_rounds: The most rounds that it plays.
        crossings: A limit needs at least this many times the diameter in rounds.
    """

    gives = "estimated"
    max_rounds: int
    crossings: float

    @abstractmethod
    def sampler(self, query: Query, rounds: int) -> Sampler:
        """Prepare to play up to this many rounds."""

    def rounds_in_reach(self, query: Query, rounds: int) -> int:
        """Return the most of these rounds that may fit, where `sampler` is too costly to ask."""
        return rounds

    def obstacle(self, query: Query) -> str | None:
        if query.rounds:
            return None
        if not query.scope.entire:
            return "it cannot vouch for the limit on an infinite graph; ask for a number of rounds"
        if query.model.tremble:
            return "with trembles, learning may never end; ask for a number of rounds"
        if query.graph.n > MAX_LIMIT_AGENTS:
            return f"it gives limits for at most {MAX_LIMIT_AGENTS:,} agents; ask for some rounds"
        return None

    def forecast(self, query: Query) -> Cost:
        return Cost(query.budget.work)

    def run(self, query: Query, known: Curves) -> Curves:
        goal, meter = Goal(query, known), Meter(query.budget)
        if not goal.means.any():
            return Curves.nothing()
        if query.rounds:
            least, most = max(3, int(goal.means.argmax()) + 1), len(known.errors)
        else:
            least = max(_LIMIT_ROUNDS, int(self.crossings * _diameter(query.graph)))
            most = self.max_rounds
        if (most := self.rounds_in_reach(query, min(most, self.max_rounds))) >= least:
            sampler = self.sampler(query, most)
            meter.spent += sampler.prepared
            while most >= least and first_work(sampler, most) > meter.left:
                most -= 1
        if most < least:
            return self._declined("the rounds that it would have to play do not fit", meter)
        ladder = Ladder(query, sampler, most if query.rounds else least, most, meter)
        ladder.climb(goal)
        if ladder.figures is None:
            return self._declined("its smallest runs do not fit the budget", meter)
        notes = self._notes(query, ladder.figures, goal, ladder.vectors)
        found = _curves(query, ladder.figures)
        return replace(found, method=self.name, notes=notes, work=meter.spent)

    def _declined(self, reason: str, meter: Meter) -> Curves:
        return Curves.nothing(f"No estimate was made by {self.name}: {reason}.", work=meter.spent)

    def _notes(self, query: Query, figures: Figures, goal: Goal, vectors: int) -> tuple[str, ...]:
        """Say which figures are missing or wider than was asked, and why."""
        vouched, notes = figures.vouched[:, MEAN], []
        basis, played = f"With {vectors:,} signal vectors a round", len(vouched)
        if query.rounds is None and not vouched[-1] and vouched[-2]:
            notes.append(
                f"No limit was estimated: the errors were still falling in round {played - 1}."
            )
        elif not vouched[-1]:
            last = np.flatnonzero(np.append(True, vouched))[-1]
            notes.append(
                f"{basis}, no bar could be vouched for from round {last + 1} on: too few "
                "errors or too few repeated views were sampled. A larger budget may give one."
            )
        elif goal.excess(figures) > 1:
            notes.append(
                f"{basis}, some bars are wider than the tolerance. A larger budget narrows them."
            )
        if played < min(query.rounds or 0, query.scope.horizon or self.max_rounds + 1):
            at_most = played == self.max_rounds
            why = "the most that are sampled" if at_most else "all that fit the budget"
            notes.append(f"Estimates end after {played} rounds, which are {why}.")
        return tuple(notes)


def _diameter(graph: topo.Graph) -> int:
    """Return the most steps that news needs to reach an agent that it reaches at all."""
    from scipy.sparse.csgraph import shortest_path

    distances = shortest_path(graph.to_scipy(), unweighted=True)
    return int(distances[np.isfinite(distances)].max())


def _curves(query: Query, figures: Figures) -> Curves:
    table = figures.probabilities()
    rounds = table[: query.rounds or -1]
    events = rounds[:, EVENTS] if query.scope.entire else None
    curves = Curves(rounds[:, AGENTS], events, vertices=query.agents, means=rounds[:, MEAN])
    if query.rounds:
        return curves
    limit = table[-1]
    return replace(
        curves, limit_errors=limit[AGENTS], limit_events=limit[EVENTS], limit_mean=limit.at(MEAN)
    )
