"""The pieces of the cavity engine, each against its definition."""

from collections import defaultdict

import numpy as np
import pytest

import dynamics
from dynamics.engines.cavity import histories, polynomials, population
from dynamics.engines.cavity.tree import Tree, cones_are_trees, tree_for
from dynamics.model import as_model
from dynamics.query.query import as_query
from topo import families, infinite


def played_rounds(graph, model, rounds, vectors):
    """Yield the population and its histories after each round from the first."""
    tree = Tree(graph, model, rounds + 1)
    drawn = population.draw(tree, vectors, np.random.default_rng(0))
    known, sources = histories.first_histories(tree, drawn, histories.PREDICTED), tree.sources()
    yield tree, drawn, known
    for _ in range(rounds - 1):
        played = population.play(tree.arcs, drawn, known.news, np.array(model.weights(), float))
        found, _ = histories.predictions_for(known, played, next(sources), 1.0)
        known = histories.next_histories(known, played, found, symmetric=model.symmetric)
        yield tree, drawn, known


@pytest.mark.parametrize("prior", ["1/2", "1/3"])
def test_arcs_share_a_number_exactly_when_they_share_a_history(prior):
    graph, model, past = families.random_tree(9, rng=1), as_model("gaussian:2", prior=prior), []
    for tree, drawn, known in played_rounds(graph, model, 6, 300):
        past.append(drawn.actions.copy())
        actions, numbers = np.stack(past, axis=2), defaultdict(set)
        for (vector, arc), number in np.ndenumerate(drawn.histories):
            pair = actions[vector, [graph.indices[arc], graph.tails[arc]]]
            mirror = pair[0, -1] if model.symmetric else 1
            numbers[tree.arc_classes[arc], (pair * mirror).tobytes()].add(number)
        assert {len(each) for each in numbers.values()} == {1}
        assert len(set.union(*numbers.values())) == len(numbers)
        reverse = drawn.histories[:, tree.arcs.reverse]
        assert np.array_equal(known.opposites[drawn.histories], reverse)


@pytest.mark.parametrize("prior", ["1/2", "1/4"])
def test_the_news_adds_up_to_the_exact_belief(prior):
    graph, model = families.path(4), as_model("gaussian:2", prior=prior)
    *_, (_, drawn, known) = played_rounds(graph, model, 3, 60_000)
    heard = known.news[drawn.histories[:40]] * drawn.actions[:40, graph.indices]
    log_odds = drawn.private[:40] + np.add.reduceat(heard, graph.indptr[:-1], axis=1)
    signals = (drawn.private[:40] - model.log_odds) * 2  # z = 2x / sigma²
    runs = [dynamics.play(graph, "gaussian:2", row, rounds=4, prior=prior) for row in signals]
    exact = [[run.belief(u, 4) for u in graph] for run in runs]
    assert abs(1 / (1 + np.exp(-log_odds)) - exact).mean() < 0.004


def test_weights_turn_the_population_into_either_state():
    graph = families.path(12)
    model = as_model({u: ["gaussian:2", "linear:0.7"][u % 2] for u in graph}, labels=graph)
    drawn = population.draw(Tree(graph, model, 3), 60_000, np.random.default_rng(0))
    for state, weights in enumerate(drawn.weights.T):
        expected = [np.exp(signal.log_mass(0.0, np.inf)[state]) for signal in model.signals] * 6
        assert weights @ (drawn.private > 0) / len(weights) == pytest.approx(expected, abs=0.015)


def test_the_regression_finds_a_quadratic_and_leaves_noise_alone():
    rng = np.random.default_rng(0)
    x, y, z = features = rng.uniform(-1, 1, (3, 6000))
    truth = np.array([1 / (1 + np.exp(x * y - z)), x**2 - y, 0 * x])
    targets, guesses = truth + rng.normal(0, [[0], [0.1], [1]], truth.shape), 0 * truth
    guesses[0] = 0.5
    fitted = polynomials.predict(features.astype(np.float32), targets, np.ones(6000), guesses)
    assert (abs(fitted - truth).mean(axis=1) < [0.003, 0.01, 0.02]).all()


@pytest.mark.parametrize(
    ("graph", "rounds", "expected"),
    [
        (families.random_tree(9, rng=0), None, True),
        (families.cycle(9), 5, True),
        (families.cycle(8), 5, False),
        (families.cycle(9), None, False),
        (families.directed_cycle(9), 3, False),
        (families.ladder(6), 3, False),
    ],
)
def test_which_graphs_have_trees_for_cones(graph, rounds, expected):
    assert cones_are_trees(as_query(graph, "gaussian:2", rounds=rounds)) is expected


def test_only_a_ball_with_many_copies_is_widened():
    for graph, widened in ((infinite.line(), True), (infinite.ray(), False)):
        query = as_query(graph, "gaussian:2", rounds=8)
        assert (tree_for(query, 8)[0].graph.n > query.graph.n) is widened
