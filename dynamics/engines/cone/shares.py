"""Which cones of a round are tried next, and with how much of the work."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Container, Mapping

from dynamics.engines.cone.attempts import Attempt
from dynamics.engines.cone.classing import Classifier
from dynamics.engines.cone.forecast import Forecast, work_of
from dynamics.engines.cone.grouping import Group
from dynamics.engines.cone.meter import JobMeter
from dynamics.engines.cone.shapes import Cone, Factor, Marginal
from dynamics.query.budget import Budget, OutOfBudget

AGENT_SHARE = 1e-6  # of the budget's work, added for each agent
CONE_SHARE = 1 / 1000  # of the work, which a cone may take however few of the agents have it
HARD_CONE_SHARE, HARD_CONES_UNTIL = 1 / 100, 0.16  # or that share, until this one is spent
COMPLETING_SHARE = 0.3  # of the work left, for cones that would make the whole answer exact
FIRST_TRY = 1e6  # the least work that a cone is allowed
_OVERRUN = 2  # a cone may take this many times its share, rather than waste what it has done
_PATIENCE = 8  # and this many times what it is known to need, before it queues again
_STRATEGY_COST = 2  # an agent's strategy takes at least this many times the work of its error
_COSTLY = 5e7  # work beside which a forecast costs nothing

_MOST_TRIED = 256  # cones in one batch
_BATCH_SHARE = 0.25  # of the work that is left, for all their allowances
_SPREAD = 4  # the largest of their needs, over the smallest

Share = Callable[[int, float], float]


def widened(budget: Budget, agents: int) -> Budget:
    """Add the work that a call gets for its number of agents."""
    return Budget(budget.work * (1 + AGENT_SHARE * agents), budget.memory)


def fair_share(meter: JobMeter, served: int, agents: int, planned: float = 0.0) -> float:
    """The most that a cone may need, so that a few hard agents do not burn the budget.

    `planned` is the work of the cones that come before it and have not been charged yet.
    """
    spent = meter.spent + planned
    spare = min(HARD_CONE_SHARE * meter.work, HARD_CONES_UNTIL * meter.work - spent)
    return max(meter.work * max(served / agents, CONE_SHARE), spare)


class Experience:
    """What costly cones have taken so far, by which to judge the forecasts of others.

    A forecast can be far too high, but it ranks similar cones well. So once a round has wasted
    much work on a cone, a forecast is trusted, scaled as far down as any costly cone has proved.
    And a cone is judged by those given up whose roots' strategies it needs.

    Args:
        forecast: Makes the forecasts.
        meter: Is charged for them.
        unpaid: Lists the factors whose tables a cone lacks.
        spent: The work spent on each cone, which the caller keeps up to date.
    """

    def __init__(
        self,
        forecast: Forecast,
        meter: JobMeter,
        unpaid: Callable[[Cone], list[Factor]],
        spent: Mapping[Cone, float],
    ) -> None:
        self._forecast, self._meter, self._spent = forecast, meter, spent
        self._forecasts: dict[Cone, float] = {}
        self._took: dict[Cone, float] = {}
        self._unpaid, self._given_up = unpaid, dict[Cone, float]()
        self._wasteful_round = 0

    def solved(self, cone: Cone) -> None:
        if self._spent.get(cone, 0) >= _COSTLY:
            self._took[cone] = self._spent[cone]

    def gave_up(self, cone: Cone, need: float, share: float) -> None:
        self._given_up[cone] = need
        if self._spent.get(cone, 0) >= max(_COSTLY, share / 2) and need < math.inf:
            self._took[cone], self._wasteful_round = need, cone.round

    def skipped(self, cone: Cone, likely_need: float) -> None:
        self._given_up[cone] = likely_need

    def likely_need(self, cone: Cone) -> float:
        """Return the least work that the cone is likely to need; 0 if nothing speaks against it."""
        inner = [factor.cone for factor in self._unpaid(cone) if isinstance(factor, Marginal)]
        inherited = max((self._given_up.get(other, 0.0) for other in inner), default=0.0)
        return max(_STRATEGY_COST * inherited, self._scaled_forecast(cone))

    def _scaled_forecast(self, cone: Cone) -> float:
        if cone.round != self._wasteful_round:
            return 0.0
        try:
            return self._work(cone) * min(took / self._work(c) for c, took in self._took.items())
        except OutOfBudget:
            return 0.0

    def _work(self, cone: Cone) -> float:
        if cone not in self._forecasts:
            self._meter.allow(_COSTLY)
            self._forecasts[cone] = work_of(self._forecast.steps(cone, {}))
        return self._forecasts[cone]


class Queue:
    """The groups of agents of one round, by the work that their cones are known to need.

    Args:
        groups: The groups. At first each is taken to need a step for each edge of its cone.
        round: Their round.
        classifier: Classes a group's cone, when it first comes up.
        meter: Is charged for that.
        share: The most that a cone may need, given how many agents have it and the work that is
            planned before it.
        experience: Spares trying a cone that is likely to need more than that.

    Attributes:
        left_out: The groups that proved to need more, each after the work that it needs.
    """

    def __init__(
        self,
        groups: list[Group],
        round: int,
        classifier: Classifier,
        meter: JobMeter,
        share: Share,
        experience: Experience,
    ) -> None:
        self._groups, self._round, self._share = groups, round, share
        self._classifier, self._meter = classifier, meter
        self._experience = experience
        self._waiting = sorted((float(group.edges), k) for k, group in enumerate(groups))  # a heap
        self._taken: list[tuple[float, int]] = []
        self._cones: dict[int, Cone] = {}
        self._served: Counter[Cone] = Counter()  # several groups may turn out to share a cone
        self.left_out: list[tuple[float, list[int]]] = []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self, solved: Container[Cone]) -> list[Attempt]:
        """Take out the cheapest groups, and return an attempt for each of their open cones."""
        meter, waiting = self._meter, self._waiting
        largest = _SPREAD * max(waiting[0][0], FIRST_TRY / _PATIENCE)
        attempts: dict[Cone, Attempt] = {}
        planned = promised = 0.0  # the sums of their needs and of their allowances
        while waiting and waiting[0][0] <= largest and len(attempts) < _MOST_TRIED:
            need, k = heapq.heappop(waiting)
            allowance = self._allowance(need, k, planned)
            if attempts and not 0 < allowance <= _BATCH_SHARE * meter.left - promised:
                heapq.heappush(waiting, (need, k))
                break
            if not allowance:
                self.left_out.append((need, self._groups[k].agents))
                continue
            try:
                cone = self._cone(k, allowance)
            except OutOfBudget as refusal:
                self._put_back(need, k, refusal)
                continue
            self._taken.append((need, k))
            if cone not in solved and cone not in attempts:
                attempts[cone] = Attempt(cone, need, min(allowance, meter.left - promised))
                planned, promised = planned + need, promised + allowance
        return list(attempts.values())

    def settle(
        self, solved: Container[Cone], refusals: Mapping[Cone, OutOfBudget]
    ) -> list[tuple[Cone, list[int]]]:
        """Return the cone and the agents of each group taken that is solved. Put the rest back."""
        taken, self._taken, done = self._taken, [], []
        for need, k in taken:
            if (cone := self._cones[k]) in solved:
                self._experience.solved(cone)
                done.append((cone, self._groups[k].agents))
            elif cone in refusals:
                self._put_back(need, k, refusals[cone])
            else:  # it was not tried
                heapq.heappush(self._waiting, (need, k))
        return done

    def _share_of(self, k: int, planned: float = 0.0) -> float:
        served = self._served[self._cones[k]] if k in self._cones else len(self._groups[k].agents)
        return min(self._share(served, planned), self._meter.left)

    def _allowance(self, need: float, k: int, planned: float) -> float:
        """Return the work that a group may take now, which is 0 if it needs more than its share."""
        if need > (share := self._share_of(k, planned)):
            return 0.0
        allowance = max(min(_PATIENCE * need, _OVERRUN * share), FIRST_TRY)
        costly = allowance >= _COSTLY and k in self._cones
        if costly and (likely := self._experience.likely_need(self._cones[k])) > _OVERRUN * share:
            self._experience.skipped(self._cones[k], likely)
            return 0.0
        return min(allowance, self._meter.left)

    def _cone(self, k: int, allowance: float) -> Cone:
        if k not in self._cones:
            agents = self._groups[k].agents
            self._meter.allow(allowance)
            self._cones[k] = self._classifier.place(agents[0], self._round).cone
            self._served[self._cones[k]] += len(agents)
        return self._cones[k]

    def _put_back(self, need: float, k: int, refusal: OutOfBudget) -> None:
        """A refusal that names no more than was known will never be lifted."""
        need = refusal.need if need < refusal.need else math.inf
        if need > (share := self._share_of(k)) and k in self._cones:
            self._experience.gave_up(self._cones[k], need, share)
        if need > self._meter.left:
            self.left_out.append((need, self._groups[k].agents))
        else:
            heapq.heappush(self._waiting, (need, k))
