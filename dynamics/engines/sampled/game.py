"""What all runs of one question share: who plays in each round, and the model in plain numbers."""

from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines.sampled.classes import AgentClass, Classifier
from dynamics.model import Model
from dynamics.model.first_actions import belief_unit, first_news
from dynamics.model.signals import Finite
from topo.runtime.arrays import Floats, Int32s, Int64s

FIRST_LEARNED = 3  # the rules of rounds 1 and 2 have closed forms
MAX_ROUNDS = 62  # an agent's actions are the bits of one word


class Habits(NamedTuple):
    """How a belief becomes an action.

    Attributes:
        log_odds: The prior's log-odds on S = 1.
        ties: The chance of intending 1 at a tie, as in `TieRule.plays`.
        tremble: The chance that an action comes out as the opposite.
        random: Whether either of those needs random numbers.
        mirror: 1 if a view and its mirror image share a rule, and otherwise 0.
    """

    log_odds: float
    ties: Floats
    tremble: float
    random: bool
    mirror: int


class Lineup(NamedTuple):
    """The classes of one round in flat arrays. Class k has the slices from `starts[k]` on."""

    watched: Int32s
    roles: Int64s
    starts: Int64s

    @staticmethod
    def of(classes: list[AgentClass]) -> "Lineup":
        sizes = [(0, 0), *((each.watched.size, each.roles.size) for each in classes)]
        watched = np.concatenate([each.watched.ravel() for each in classes])
        roles = np.concatenate([each.roles for each in classes])
        return Lineup(watched, roles, np.cumsum(sizes, axis=0))


class Game:
    """A model on a graph in which each vertex plays up to its horizon.

    Attributes:
        classes: The classes of agents in each learned round.
        lineups: The same, flattened.
        first_news: What each action in round 1 tells, by vertex and action.
        unit: The scale of beliefs.
        known_views: For each class of round 3, the hashes of views whose Y is exact, and that Y.
        work: What it cost to find the classes.
    """

    def __init__(self, graph: topo.Graph, model: Model, horizons: Int64s, work: float) -> None:
        self.graph, self.model, self.horizons = graph, model, horizons
        self.signal_numbers = model.signal_numbers(graph.n)
        classifier = Classifier(graph, self.signal_numbers, work)
        self.classes = classifier.by_round(horizons, FIRST_LEARNED)
        self.lineups = {t: Lineup.of(classes) for t, classes in self.classes.items()}
        self.work = classifier.spent
        self.known_views: list[tuple[Int64s, Floats]] = []
        ties, tremble = np.array(model.ties.plays, float), float(model.tremble)
        self.habits = Habits(model.log_odds, ties, tremble, model.random, int(model.symmetric))
        self.first_news = first_news(model)[self.signal_numbers]
        self.unit = belief_unit(model)

    def tie_points(self, signal_number: int) -> Floats:
        """Return the values of Y at which some private signal leaves an agent indifferent."""
        signal = self.model.signals[signal_number]
        return -self.model.log_odds - signal.z[::-1] if isinstance(signal, Finite) else np.zeros(0)
