"""Herds at any size, through a set of *leaders* that everybody observes (Example 2.7).

Suppose that enough leaders play 1 in round 1 for every agent to play 1 in round 2, whatever its
signal and whatever else it saw. Everybody knows that this has happened, so no later action tells
anybody anything, and all play 1 for ever.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dynamics.engines.bounds import least_in_reach
from dynamics.engines.herds.herd import Herd
from dynamics.model import Model
from dynamics.model.first_actions import first_action
from dynamics.numerics.binomial import log_binomial
from dynamics.query.scope import Scope
from dynamics.results.probability import Probabilities
from topo.runtime.arrays import Flags, Floats, Int64s

_ROUNDING = 1e-9  # relative to the terms of an agent's log-odds
_RANGE_DOUBT = 1e-3  # the ends of a continuous signal's range may have been found numerically


class Following(NamedTuple):
    """Whom each vertex follows. Only a component that observes nobody outside has leaders.

    Attributes:
        leader: Whether all the others of its component observe it.
        source: The component whose leaders it observes, all of them and no others; or −1.
        leaders: How many leaders that component has.
        others: How many more agents the vertex observes.
    """

    leader: Flags
    source: Int64s
    leaders: Int64s
    others: Int64s


class PublicHerds(NamedTuple):
    """By action and vertex: the quorum that starts a herd, and the log of that herd's chance in
    the wrong state, or −inf where there is none."""

    following: Following
    quorum: Int64s
    log_chance: Floats


def find(scope: Scope, model: Model) -> PublicHerds | None:
    """Return the herd of each vertex, which takes in all that it can reach; or `None` if no
    vertex that observes anybody has one."""
    if not np.isfinite(model.signal.z_range).any():  # a strong enough signal resists any herd
        return None
    graph, following = scope.graph, _following(scope)
    quorum = np.array([_quorum(following, model, action) for action in (0, 1)])
    log_chance = np.full(quorum.shape, -np.inf)
    for action, row in enumerate(quorum):
        if not np.isfinite(row[graph.degrees > 0]).any():
            continue
        row[:] = -least_in_reach(graph, -row)
        herding = np.flatnonzero(np.isfinite(row) & (graph.degrees > 0))
        for leaders in np.unique(following.leaders[herding]).tolist():
            some = herding[following.leaders[herding] == leaders]
            log_chance[action, some] = _log_tails(model, action, leaders)[row[some].astype(int)]
    if np.isneginf(log_chance).all():
        return None
    return PublicHerds(following, np.where(quorum < np.inf, quorum, -1).astype(int), log_chance)


def describe(scope: Scope, model: Model, found: PublicHerds, action: int) -> Iterator[Herd]:
    """Yield the distinct herds of the agents asked about, the likeliest first."""
    graph, (leader, source, _, _) = scope.graph, found.following
    quorum, log_chance = found.quorum[action], found.log_chance[action]
    agents = scope.agents[log_chance[scope.agents] > -np.inf]
    agents = agents[
        np.unique(source[agents] * (graph.n + 1) + quorum[agents], return_index=True)[1]
    ]
    for u in agents[np.argsort(-log_chance[agents], kind="stable")]:
        members = np.flatnonzero((source == source[u]) & (quorum >= 0) & (quorum <= quorum[u]))
        yield Herd(
            action,
            2,
            tuple(graph.labels_at(members)),
            Probabilities.exact([log_chance[u]]).at(0),
            model,
            tuple(graph.labels_at(members[leader[members]])),
            int(quorum[u]),
        )


def _following(scope: Scope) -> Following:
    graph, component = scope.graph, scope.component.astype(np.int64)
    tails, heads, n = graph.tails, graph.indices, graph.n
    inner = component[tails] == component[heads]
    closed = np.bincount(component[tails[~inner]], minlength=n) == 0
    size = np.bincount(component, minlength=n)
    observers = np.bincount(heads[inner], minlength=n)
    leader = closed[component] & (observers == size[component] - 1)

    to_leader = leader[heads]
    source = np.where(leader, component, -1)
    source[tails[to_leader]] = component[heads[to_leader]]
    leaders = np.bincount(component[leader], minlength=n)[source]
    seen = np.bincount(tails[to_leader], minlength=n)
    strays = np.bincount(tails[source[tails] != source[heads]], minlength=n)
    follows = (source >= 0) & (seen + leader == leaders) & (strays == 0)
    return Following(leader, np.where(follows, source, -1), leaders, graph.degrees - seen)


def _quorum(following: Following, model: Model, action: int) -> Floats:
    """Return how many leaders make each vertex play the action in round 2, or infinity.

    Log-odds are counted in favour of the action. The worst case is the weakest signal, with all
    the others that the vertex observes playing against it.
    """
    leader, source, leaders, others = following
    chances, way = first_action(model), 2 * action - 1
    against, towards = way * (chances[1] - chances[0])[[1 - action, action]]
    weakest = way * model.signal.z_range[1 - action]
    weakest *= 1 + (_ROUNDING if model.atomic else _RANGE_DOUBT)
    towards, against = towards * (1 - _ROUNDING), against * (1 + _ROUNDING)
    if not (np.isfinite(weakest) and towards > 0):
        return np.full(len(leader), np.inf)

    def least_count(signal: float, seen: Int64s) -> Floats:
        """How many of the actions seen must be in favour, for the log-odds to be positive."""
        return np.asarray(np.floor(-(signal + seen * against) / (towards - against)) + 1)

    quorum = least_count(weakest, leaders - leader + others)
    # A leader is itself among those who play the action, as it must be when all of them do.
    stays = 1 + least_count(_least_support(model, action), leaders - 1 + others)
    quorum = np.where(leader, np.maximum(np.minimum(quorum, leaders), stays), quorum)
    return np.where((source >= 0) & (quorum <= leaders), quorum, np.inf)


def _least_support(model: Model, action: int) -> float:
    """The weakest signal that plays the action in round 1, as log-odds in its favour."""
    if (signal := model.finite) is None:
        return 0.0
    return abs(float(signal.z[model.first_one(signal) + action - 1])) * (1 - _ROUNDING)


@lru_cache(maxsize=256)
def _log_tails(model: Model, action: int, leaders: int) -> Floats:
    """The log of the chance that at least k leaders play the action when it is wrong, by k."""
    chances = first_action(model)[1 - action, [1 - action, action]]
    terms = log_binomial(leaders, np.arange(leaders + 1), chances)
    return np.asarray(np.logaddexp.accumulate(terms[::-1])[::-1])
