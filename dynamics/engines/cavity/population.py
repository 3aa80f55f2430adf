"""Weighted signal vectors, and one round of play on all of them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cavity.polynomials import Singles
from dynamics.engines.cavity.tree import Arcs, Tree
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, unsigned

# A vector is kept for sure if its pooled log-odds are near 0, and with no less than this chance.
LEAST_CHANCE = 0.08
_BATCHES = 4

# The columns of `Round.sums`. A statement's *confidence* is |2b − 1| for the speaker's belief b.
# From CONFIDENCE on they are what the listener predicts; the last three are in the direction of
# the speaker's action, and describe the speaker's other neighbours.
COUNT, WEIGHT, SQUARE, CONFIDENCE, ROOT, FAR_ACTIONS, FAR_BELIEFS, FAR_NEWS = range(8)


class Population(NamedTuple):
    """Arrays with a row for each signal vector.

    Attributes:
        private: Each agent's log-odds from the prior and its own signal.
        weights: The vector's weight under S = 0 and under S = 1. Each has a mean of about 1.
        actions: Each agent's last action, as −1 or 1.
        histories: The number of each arc's history.
    """

    private: Singles
    weights: Floats
    actions: NDArray[np.int8]
    histories: Int32s


class Round(NamedTuple):
    """What one round showed.

    A *statement* is a history together with the speaker's next action. With the listener's next
    action as well, it is a history of the next round.

    Attributes:
        wrong: By state, the weight in which each agent erred, all did, and they disagreed.
        sums: The weighted sums over each statement's samples.
        origins: Twice each statement's history, plus 1 if the speaker changed its action.
        statements: The statement in each new history.
        opposites: The same history as the reverse arc has it.
    """

    wrong: Floats
    sums: Floats
    origins: Int32s
    statements: Int32s
    opposites: Int32s


def draw(tree: Tree, vectors: int, rng: np.random.Generator) -> Population:
    """Draw about this many vectors, favouring those that say little even when they are pooled."""
    model, n = tree.model, tree.graph.n
    numbers, half = model.signal_numbers(n), -(-vectors // (2 * _BATCHES))
    parts: list[tuple[Singles, Floats]] = []
    largest, count = 0.0, 0
    while count < vectors:
        z = np.empty((2, half, n), np.float32)
        for number, signal in enumerate(model.signals):
            own = np.flatnonzero(numbers == number)
            for state in range(2):
                z[state][:, own] = signal.log_ratio(signal.sample(state, (half, len(own)), rng))
        pooled = z.sum(axis=2, dtype=float).ravel()
        chances = np.clip(2 * np.exp(-abs(pooled + model.log_odds) / 3), LEAST_CHANCE, 1)
        largest = largest or chances.max()  # on a large graph no vector stands out, and all stay
        chances = np.minimum(chances / largest, 1)
        kept, lean = rng.random(len(chances)) < chances, np.tanh(pooled / 2)
        weights = np.column_stack([1 - lean, 1 + lean]) / chances[:, None]
        parts.append((z.reshape(-1, n)[kept], weights[kept]))
        count += len(parts[-1][1])
    z, weights = map(np.concatenate, zip(*parts, strict=True))
    private = z + np.float32(model.log_odds)
    actions = np.where(private > 0, np.int8(1), np.int8(-1))
    histories = np.empty((len(z), len(tree.arcs.speakers)), np.int32)
    return Population(private, weights / weights.mean(), actions, histories)


@kernel
def play(arcs: Arcs, population: Population, news: Floats, prior: Floats) -> Round:
    """Play a round in which a history adds its `news` to the listener's log-odds.

    Statements and new histories are numbered as they first occur. The rare ones then lie in the
    order in which they are read.
    """
    (indptr, speakers, reverse), (private, weights, actions, histories) = arcs, population
    n, most = private.shape[1], min(2 * len(news), histories.size)
    numbers, next_numbers = np.zeros(2 * len(news), np.int32), np.zeros(2 * most, np.int32)
    sums, origins = np.empty((most, FAR_NEWS + 1)), np.empty(most, np.int32)
    statements, opposites = np.empty((2, min(2 * most, histories.size)), np.int32)
    heard, changed, wrong = np.empty(len(speakers)), np.empty(n, np.int32), np.zeros((n + 2, 2))
    y, confidence, root, action_sums, belief_sums = np.empty((5, n))
    stated = grown = 0
    for vector in range(len(private)):
        history, action = histories[vector], actions[vector]
        weight = weights[vector, 0] * prior[0] + weights[vector, 1] * prior[1]
        for u in range(n):
            y[u] = 0.0
            for arc in range(indptr[u], indptr[u + 1]):
                heard[arc] = action[unsigned(speakers[arc])] * news[unsigned(history[arc])]
                y[u] += heard[arc]
        for u in range(n):
            log_odds = private[vector, u] + y[u]
            odds, sign = math.exp(-abs(log_odds)), 1 if log_odds > 0 else -1
            changed[u], action[u], confidence[u] = sign != action[u], sign, (1 - odds) / (1 + odds)
            root[u] = math.sqrt(confidence[u])
        _add_errors(action, weights[vector], wrong)
        for u in range(n):
            action_sums[u] = belief_sums[u] = 0.0
            for arc in range(indptr[u], indptr[u + 1]):
                v = unsigned(speakers[arc])
                action_sums[u] += action[v]
                belief_sums[u] += action[v] * root[v]
        for u in range(n):
            for arc in range(indptr[u], indptr[u + 1]):
                v = unsigned(speakers[arc])
                origin = unsigned(2 * history[arc] + changed[v])
                if not numbers[origin]:
                    origins[stated], sums[stated] = origin, 0.0
                    numbers[origin] = stated = stated + 1
                statement = unsigned(numbers[origin] - 1)
                far = weight * action[v] / max(indptr[v + 1] - indptr[v] - 1, 1)
                far_news = action[v] * (y[v] - heard[unsigned(reverse[arc])])
                sums[statement, COUNT] += 1
                sums[statement, WEIGHT] += weight
                sums[statement, SQUARE] += weight * confidence[v] ** 2
                sums[statement, CONFIDENCE] += weight * confidence[v]
                sums[statement, ROOT] += weight * root[v]
                sums[statement, FAR_ACTIONS] += far * (action_sums[v] - action[u])
                sums[statement, FAR_BELIEFS] += far * (belief_sums[v] - action[u] * root[u])
                sums[statement, FAR_NEWS] += weight * far_news / (2 + abs(far_news))
                child = unsigned(2 * statement + changed[u])
                if not next_numbers[child]:
                    statements[grown] = statement
                    next_numbers[child] = grown = grown + 1
                history[arc] = next_numbers[child] - 1
        for arc in range(len(speakers)):
            opposites[unsigned(history[arc])] = history[unsigned(reverse[arc])]
    return Round(wrong, sums[:stated], origins[:stated], statements[:grown], opposites[:grown])


@kernel(borrows=True)
def _add_errors(actions: NDArray[np.int8], weights: Floats, wrong: Floats) -> None:
    """Add one vector's two weights to `wrong`, which is laid out as in a `Round`."""
    n, ones = len(actions), 0
    for u in range(n):
        one = actions[u] > 0
        wrong[u, 0] += weights[0] * one
        wrong[u, 1] += weights[1] * (1 - one)
        ones += one
    for state in range(2):
        wrong[n, state] += weights[state] * (ones == n * (1 - state))
        wrong[n + 1, state] += weights[state] * (0 < ones < n)


@kernel
def first_errors(population: Population) -> Floats:
    """Return `Round.wrong` for a population that has played only round 1."""
    wrong = np.zeros((population.actions.shape[1] + 2, 2))
    for vector in range(len(population.actions)):
        _add_errors(population.actions[vector], population.weights[vector], wrong)
    return wrong
