"""What two neighbours know of each other, from the actions that both have played.

An arc's history holds every action of its speaker and its listener. Both know it. Given the history
and the speaker's next action, the chance of S = 1 is the mean of the speaker's own belief. So a
rule is learned by predicting that belief, which takes far fewer samples than predicting S.

Every signed number here is in the direction of the speaker's last action. In a symmetric model a
history and its mirror image are then one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynamics.engines.cavity import polynomials
from dynamics.engines.cavity.polynomials import Singles
from dynamics.engines.cavity.population import (
    CONFIDENCE,
    COUNT,
    FAR_NEWS,
    SQUARE,
    WEIGHT,
    Population,
    Round,
)
from dynamics.engines.cavity.tree import Tree
from dynamics.model.first_actions import first_news
from topo.runtime.arrays import Array, Floats, Int32s, Int64s

COMMON = 16  # samples from which a statement's own means are used, and not the regression
PREDICTED = FAR_NEWS + 1 - CONFIDENCE
_POWERS = np.array([0.5, 0.5, 0, 0.5, 1], np.float32)  # of the unit, in each of the predictions
_LEAST_LEAN = 0.15
_MOST_COUNTED = 4  # of one statement's samples in the regression, which serves the rare ones

# The bits of a history's context. Each context has a regression of its own.
_DISAGREE, _SPEAKER_CHANGED, _LISTENER_CHANGED, _LEAF, _PLAYED_ONE = 1, 2, 4, 8, 16


class Histories(NamedTuple):
    """The histories that occur in a population.

    Attributes:
        news: The term of the listener's Y that comes from the speaker's side of the tree.
        log_odds: Those on S of an onlooker who knows only the history.
        predictions: What that onlooker expects of the speaker's side, in the rows of `Round.sums`
            from `CONFIDENCE` on. The regression knows a history by these.
        contexts: The last actions, as bits.
        arcs: An arc on which the history may occur.
        opposites: The same history as the reverse arc has it.
    """

    news: Floats
    log_odds: Floats
    predictions: Singles
    contexts: NDArray[np.uint8]
    arcs: Int64s
    opposites: Int32s


def first_histories(tree: Tree, population: Population, predicted: int) -> Histories:
    """Return the histories of round 1, and write their numbers into the population."""
    graph, model, actions = tree.graph, tree.model, population.actions
    either = 1 - model.symmetric  # whether the speaker's own action tells histories apart
    spoken = actions[:, graph.indices]
    disagree = spoken != actions[:, graph.tails]
    population.histories[:] = 4 * tree.arc_classes + 2 * either * (spoken > 0) + disagree
    classes, one, disagree = np.indices((len(tree.examples), 2, 2)).reshape(3, -1)
    arcs, sign = tree.examples[classes], 2 * one - 1
    by_action = first_news(model)[model.signal_numbers(graph.n)]
    news = sign * by_action[graph.indices[arcs], one]
    log_odds = news + sign * (model.log_odds + by_action[graph.tails[arcs], one ^ disagree])
    leaf = graph.degrees[graph.indices[arcs]] == 1
    contexts = _DISAGREE * disagree + _LEAF * leaf + _PLAYED_ONE * one
    reverse = tree.arc_classes[tree.arcs.reverse[arcs]]
    opposites = 4 * reverse + 2 * either * (one ^ disagree) + disagree
    unknown = np.zeros((predicted, len(arcs)), np.float32)
    return Histories(
        news, log_odds, unknown, contexts.astype(np.uint8), arcs, opposites.astype(np.int32)
    )


def predictions_for(
    histories: Histories, played: Round, sources: Floats, unit: float
) -> tuple[Floats, float]:
    """Predict the speaker's side in each statement. Also return the shortfall of those predictions.

    Args:
        histories: The histories before the round.
        played: The round.
        sources: How many signals can be behind the action on each arc.
        unit: The scale of beliefs.
    """
    sums, before, changed = played.sums, played.origins >> 1, played.origins & 1
    rows = slice(CONFIDENCE, CONFIDENCE + len(histories.predictions))
    means = np.divide(sums.T[rows], sums[:, WEIGHT], order="C")
    weights = sums[:, WEIGHT] * np.minimum(_MOST_COUNTED / sums[:, COUNT], 1)
    # If nothing were learned, the speaker would be as confident as the onlooker was.
    guesses = histories.predictions.take(before, 1).astype(float)
    guesses[0] = _confidence((1 - 2 * changed) * histories.log_odds[before], unit)
    features, fitted = _features(histories, sources, unit), np.empty(means.shape)
    contexts = 2 * histories.contexts[before] + changed.astype(np.uint8)
    order = np.argsort(contexts, kind="stable")
    for part in np.split(order, np.bincount(contexts).cumsum()[:-1]):
        if len(part):
            known = features.take(before[part], 1), means.take(part, 1), weights[part]
            fitted[:, part] = polynomials.predict(*known, guesses.take(part, 1))
    common = sums[:, COUNT] >= COMMON
    shortfall = _shortfall(sums, means[0] - fitted[0], common)
    return np.where(common, means, fitted), shortfall


def next_histories(
    histories: Histories, played: Round, predictions: Floats, *, symmetric: bool
) -> Histories:
    """Extend the histories by both actions of the round."""
    statements, opposites = played.statements, played.opposites
    origins = played.origins[statements]
    before, changed = origins >> 1, (origins & 1).astype(np.uint8)
    contexts, turn = histories.contexts[before], 1.0 - 2 * changed
    disagree = contexts & _DISAGREE ^ changed ^ changed[opposites]
    lasting = contexts & (_LEAF | _PLAYED_ONE) ^ np.uint8(_PLAYED_ONE * (not symmetric)) * changed
    contexts = (
        lasting | disagree | _SPEAKER_CHANGED * changed | _LISTENER_CHANGED * changed[opposites]
    )
    confidence = predictions[0].clip(1e-12, 1 - 1e-9)
    # The two actions are independent given the history and S, so what each shows adds up.
    shown = 2 * np.arctanh(confidence)[statements] - turn * histories.log_odds[before]
    news = turn * histories.news[before] + shown
    log_odds = turn * histories.log_odds[before] + shown + (1.0 - 2 * disagree) * shown[opposites]
    kept = predictions.astype(np.float32)
    kept[0] = np.sqrt(confidence)  # the root spreads out the beliefs near 1/2, which matter most
    return Histories(
        news, log_odds, kept.take(statements, 1), contexts, histories.arcs[before], opposites
    )


def _features(histories: Histories, sources: Floats, unit: float) -> Singles:
    """Describe each history by numbers whose spread does not depend on the signals' strength."""
    log_odds, predictions = histories.log_odds.astype(np.float32) / unit, histories.predictions
    lean = np.tanh(log_odds / 2)
    onlooker = [lean, np.copysign(np.sqrt(abs(lean)), lean), np.log(_positive(log_odds))]
    predictions = predictions / np.float32(unit) ** _POWERS[: len(predictions), None]
    fewness = (sources**-0.5).astype(np.float32)[histories.arcs]
    return np.vstack([*onlooker, predictions, predictions.take(histories.opposites, 1), fewness])


def _confidence(log_odds: Floats, unit: float) -> Floats:
    return np.asarray(np.tanh(unit * _positive(log_odds / unit) / 2))


def _positive(values: Array) -> Array:
    """A strictly positive form of max(values, 0)."""
    values = np.maximum(values, 0)
    return np.asarray(values + _LEAST_LEAN * np.exp(-values / _LEAST_LEAN))


def _shortfall(sums: Floats, misses: Floats, common: NDArray[np.bool_]) -> float:
    """Estimate the mean squared distance of the predicted confidence from its true expectation.

    Two samples of one statement miss the regression in the same direction only as far as the
    regression is wrong. That share of the squared misses is measured on the rare statements that
    occur again, and taken to hold for all the rare ones. Common ones have the noise of a mean.
    """
    count, weight = sums[:, COUNT], sums[:, WEIGHT]
    scatter = np.maximum(sums[:, SQUARE] - sums[:, CONFIDENCE] ** 2 / weight, 0)
    shared, again = weight * misses**2, ~common & (count > 1)
    wrong = (shared[again] - scatter[again] / (count[again] - 1)).sum()
    share = max(wrong, 0) / ((shared + scatter)[again].sum() + 1e-300)
    total = share * (shared + scatter)[~common].sum() + (scatter / count)[common].sum()
    return float(total / weight.sum())
