"""What one rule would intend on each subject's own view."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

import topo
from dynamics.engines import majority, views
from dynamics.query.query import Query
from dynamics.solver.planner import judging_steps_for
from dynamics.studies.scoring.games import ABSENT, Games
from topo.runtime import task
from topo.runtime.arrays import Array, Flags, Floats

STATUSES = {
    views.SCORED: "scored",
    views.IMPOSSIBLE: "impossible",
    views.MISSING: "missing",
    views.OUT_OF_REACH: "out of reach",
}


class Predictions(NamedTuple):
    """By game, round and agent. The floats are NaN unless the decision is scored.

    Attributes:
        log_odds: The Bayesian's log-odds of S = 1.
        intention: The chance that the rule intends 1.
        status: A key of `STATUSES`.
    """

    log_odds: Floats
    intention: Floats
    status: Array


def predict(query: Query, games: Games, rule: str, wanted: Flags | None = None) -> Predictions:
    """Apply a rule to every decision, or to those `wanted`, which must be closed under the past."""
    query = replace(query, model=replace(query.model, rule=rule))
    whole = _lacks_nothing(query.graph, games.actions) if wanted is None else wanted
    if rule == "bayes":
        return _bayesian(query, games, whole)
    model, actions = query.model, games.actions
    rounds = [model.ties.intentions(model.first_leads(games.signals), actions[:, :0])]
    rounds += [
        majority.intentions(query.graph, model, actions[:, :t]) for t in range(1, actions.shape[1])
    ]
    intention = np.where(whole, np.stack(rounds, axis=1), np.nan)
    status = np.where(whole, views.SCORED, views.MISSING)
    return Predictions(np.full(whole.shape, np.nan), intention, status)


def _lacks_nothing(graph: topo.Graph, actions: Array) -> Flags:
    """Whether a decision is there, and with it every earlier action of the agent and those seen."""
    absent = actions == ABSENT
    unseen = (graph.to_scipy() @ absent.reshape(-1, graph.n).T.astype(float)).T.reshape(
        absent.shape
    )
    earlier = np.logical_or.accumulate(absent | (unseen > 0), axis=1)
    absent[:, 1:] |= earlier[:, :-1]
    return np.asarray(~absent)


def _bayesian(query: Query, games: Games, wanted: Flags) -> Predictions:
    engines = ((step.engine, step.query) for step in judging_steps_for(query))
    readers = [e.reader(asked) for e, asked in engines if isinstance(e, views.ViewEngine)]
    judge = views.Judge(query, list(filter(None, readers)), query.model.coordinates(games.signals))
    rounds = []
    with task("Bayesian beliefs", wanted.shape[1]) as advance:
        for t in range(wanted.shape[1]):
            rounds.append(judge.next_round(games.actions[:, :t], wanted[:, t]))
            advance(1)
    y, intention, status = (np.stack(part, axis=1) for part in zip(*rounds, strict=True))
    log_odds = y + query.model.first_log_odds(games.signals)[:, None]
    # A tie was found exactly, and should not show rounding in the belief.
    return Predictions(np.where(abs(log_odds) < 1e-13, 0, log_odds), intention, status)
