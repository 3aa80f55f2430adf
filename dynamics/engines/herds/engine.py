"""The two kinds of herd as the planner sees them."""

import math
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.herds import boxes, public
from dynamics.engines.herds.herd import Herd
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.whole.game import Game
from dynamics.engines.whole.rounds import new_game
from dynamics.model import Model
from dynamics.query.budget import Budget, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves, consensus_events
from dynamics.results.probability import Probabilities, Probability

_BOX_WORK, _BOX_BYTES = 15, 200  # for each agent; the bytes include the game's own
_WEIGHED = 0.3  # intervals whose masses are computed, for each agent and box
_GROWTH_BETWEEN_TRIES = 4  # in the number of boxes
_NARROW_ENOUGH = 1e-7  # of the error
_LOG_HALF = -math.log(2)
_NOTE = "Herds bound the limit error from below: dynamics.herds shows them."


class _PublicHerds(Engine):
    name, gives = "herds", "bounded"

    def obstacle(self, query: Query) -> str | None:
        if not query.scope.entire:
            return "it needs all of a finite graph"
        return super().obstacle(query)

    def run(self, query: Query, known: Curves) -> Curves:
        if (found := public.find(query.scope, query.model)) is None:
            return Curves.nothing()
        low = np.logaddexp(*found.log_chance) + _LOG_HALF
        assert known.limit_errors is not None
        if not (low > known.limit_errors.log_proved_low)[query.agents].any():
            return Curves.nothing()
        action = int(found.log_chance[:, query.agents].max(axis=1).argmax())
        likeliest = next(public.describe(query.scope, query.model, found, action))
        note = (
            f"A herd bounds the error from below: if {likeliest.condition()}, those who follow "
            "them keep to that for ever. dynamics.herds shows it."
        )
        no_rounds, limits = Probabilities.unknown((0, len(low))), Probabilities.bounded(low, 0.0)
        return Curves(no_rounds, limit_errors=limits, method=self.name, notes=(note,))

    def herds(self, query: Query) -> list[Herd]:
        """Return the herds of the agents asked about."""
        if (found := public.find(query.scope, query.model)) is None:
            return []
        return [x for k in (0, 1) for x in public.describe(query.scope, query.model, found, k)]


class _BoxHerds(Engine):
    name, gives = "herds on boxes", "bounded"

    def obstacle(self, query: Query) -> str | None:
        if not query.scope.entire:
            return "it needs all of a finite graph"
        if not _fits(query.graph.n, query.budget):
            return "the boxes of round 1 do not fit the budget"
        if (signal := query.model.finite) and not np.diff(signal.z).all():
            return "two of the signal's likelihood ratios round to one float"
        return super().obstacle(query)

    def forecast(self, query: Query) -> Cost:
        return Cost(query.budget.work)

    def run(self, query: Query, known: Curves) -> Curves:
        played = _play(query.graph, query.model, query.budget)
        n, shared = query.graph.n, query.scope.strongly_connected
        game, rows, certificate = played
        error = played.interval(shared)
        agree = shared and not query.model.atomic  # by Theorem 1
        return Curves(
            rows[:, :n],
            rows[:, n:],
            last_change=np.full(n, game.round - 1) if game.settled else None,
            limit_errors=Probabilities.of([error] * n),
            limit_events=consensus_events(error) if agree else None,
            method="herds",
            notes=(_NOTE,) if certificate and len(certificate.boxes) and not game.settled else (),
            work=game.meter.spent,
        )

    def herds(self, query: Query) -> list[Herd]:
        """Return the herds that give the best bound within the budget."""
        certificate = _play(query.graph, query.model, query.budget).certificate
        return certificate.herds(query.model, tuple(query.graph)) if certificate else []


PUBLIC_HERDS, BOX_HERDS = _PublicHerds(), _BoxHerds()


def bound_limit(
    graph: topo.Graph, model: Model, budget: Budget, *, target: float, herds: bool
) -> Probability:
    """Return a proved interval for the limit error of a small, strongly connected graph.

    The work stops once the error is proved to be below the `target`. Without `herds`, it all goes
    to the upper end.
    """
    return _play(graph, model, budget, target, herds).interval(shared=True)


class _Played(NamedTuple):
    """A game, the errors and events of its rounds, and the best herds among their boxes."""

    game: Game
    rows: Probabilities
    certificate: boxes.Certificate | None

    def interval(self, shared: bool) -> Probability:
        """Bound every agent's limit error. If all share it, any agent's last round is above it."""
        error = self.certificate.error if self.certificate else 0.0
        high = self.rows.log_proved_high[:, : self.game.n].min(initial=0.0) if shared else 0.0
        return Probabilities.bounded([math.log(error) if error > 0 else -math.inf], [high]).at(0)


def _fits(n: int, budget: Budget) -> bool:
    """Whether there is room for the boxes of round 1."""
    return n < 32 and n * 2**n <= min(budget.work / (2 * _BOX_WORK), budget.memory / _BOX_BYTES)


def _play(
    graph: topo.Graph, model: Model, budget: Budget, target: float = 0.0, herds: bool = True
) -> _Played:
    """Play as many rounds as fit. Look for herds whenever the boxes have multiplied, and in any
    round that may be the last in which that can be afforded."""
    game = new_game(graph, model, None, budget)
    best: boxes.Certificate | None = None
    count, tried = 1, 0
    for _ in game.play(None):
        high = math.exp(game.rows().log_proved_high[-1, : graph.n].min())
        if high < target or (best and high - best.error <= _NARROW_ENOUGH * high):
            break
        if not herds:
            continue
        try:
            count, before = len(game.origins()), count
        except OutOfBudget:
            break
        work = graph.n * count * (_BOX_WORK + _WEIGHED * model.signal.mass_work)
        size = graph.n * count * _BOX_BYTES
        growth = 2 * count / before
        last = game.idle or game.meter.left < work * (1 + growth) or budget.memory < size * growth
        if (last or count >= _GROWTH_BETWEEN_TRIES * tried) and (
            work <= game.meter.left and size <= budget.memory
        ):
            game.meter.charge(work)
            found, tried = boxes.certify(game, model, count), count
            best = found if best is None or found.error > best.error else best
    return _Played(game, game.rows(), best)
