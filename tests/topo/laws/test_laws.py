import itertools
import math
import pickle
from collections import Counter, defaultdict
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families, infinite, laws


def thinned_tree(rng):
    """The cluster of the root when each edge of the 4-regular tree is kept with chance 0.6."""

    def neighbors(v):
        kept = [(*v, k) for k in range(3 if v else 4) if rng.random() < 0.6]
        return [v[:-1]] * bool(v) + kept

    return topo.LazyGraph(neighbors, (), undirected=True)


LAWS = {
    "poisson": laws.poisson_tree(1.5),
    "configuration": laws.configuration_tree({0: 1, 1: 3, 2: 1, 4: 2}),
    "canopy": laws.canopy_tree(2),
    "polya 1": laws.polya_tree(1),
    "polya 2": laws.polya_tree(2),
    "uniform": laws.uniform_root(nx.lollipop_graph(3, 4)),
    "sampler": laws.from_sampler(thinned_tree),
}


def ordered_trees(degrees, radius, is_root=True):
    """Yield every ordered tree, as nested tuples, with its chance by the literal definition."""
    if radius == 0:
        yield (), Fraction(1)
        return
    weights = degrees if is_root else {k - 1: k * w for k, w in degrees.items() if k}
    for count, weight in weights.items():
        below = list(ordered_trees(degrees, radius - 1, False)) if count else []
        for parts in itertools.product(below, repeat=count):
            chance = Fraction(weight, sum(weights.values())) * math.prod(p for _, p in parts)
            yield tuple(tree for tree, _ in parts), chance


@pytest.mark.parametrize(
    ("degrees", "radius"),
    [({0: 1, 1: 3, 2: 1, 4: 2}, 1), ({0: 1, 1: 3, 2: 1, 4: 2}, 2), ({1: 1, 3: 2}, 3), ({0: 1}, 2)],
)
def test_the_configuration_tree_against_its_definition(degrees, radius):
    chances = defaultdict(Fraction)
    for tree, chance in ordered_trees(degrees, radius):
        chances[topo.canonical_form((nx.from_nested_tuple(tree, True), 0))] += chance
    law = laws.configuration_tree(degrees)
    found = [law.probability(form, radius) for form in chances]
    assert found == pytest.approx(list(map(float, chances.values())), rel=1e-12)
    assert sum(found) == pytest.approx(1, rel=1e-12)


def test_poisson_probabilities():
    law = laws.poisson_tree(3)
    assert law.probability((families.empty(1), 0), 5) == pytest.approx(math.exp(-3), rel=1e-12)
    assert law.probability((families.path(4), 1), 2) == pytest.approx(27 * math.exp(-9), rel=1e-12)
    hub = math.exp(-3) * 3**150 / math.factorial(150)
    assert law.probability((families.star(151), 0), 1) == pytest.approx(hub, rel=1e-10, abs=0)
    assert law.probability((families.complete(3), 0), 0) == 1
    assert laws.poisson_tree(0).probability((families.empty(1), 0), 2) == 1


@given(graphs(max_n=6), st.integers(0, 3))
def test_only_undirected_trees_have_a_chance(graph, radius):
    for root in graph:
        ball = topo.ball(graph, root, radius)
        is_tree = not ball.directed and ball.m == ball.n - 1
        assert (LAWS["poisson"].probability((graph, root), radius) > 0) == is_tree


@given(graphs(max_n=6), st.integers(0, 3))
def test_a_uniform_root_has_the_shares_of_the_census(graph, radius):
    law = laws.uniform_root(graph)
    for form, count in topo.census(graph, radius).counts.items():
        assert law.probability(form, radius) == pytest.approx(count / graph.n)


@pytest.mark.parametrize(("branching", "height", "radius"), [(2, 14, 1), (2, 14, 3), (3, 9, 2)])
def test_the_canopy_tree_has_the_balls_of_a_tall_tree(branching, height, radius):
    tree, law = families.balanced_tree(branching, height), laws.canopy_tree(branching)
    counts = topo.census(tree, radius).counts
    chances = [law.probability(form, radius) for form in counts]
    assert chances == pytest.approx([count / tree.n for count in counts.values()], abs=1e-3)
    assert sum(chances) == pytest.approx(1)


def sampled_balls(law, radius, count):
    rng = np.random.default_rng(2)
    found = (topo.largest_ball(s := law.sample(rng), s.root, radius, 300) for _ in range(count))
    return [reach.ball for reach in found if reach.whole or reach.radius == radius]


@pytest.mark.parametrize("radius", [1, 2])
@pytest.mark.parametrize("name", LAWS)
def test_samples_have_the_frequencies_of_the_law(name, radius):
    """Without a closed form, single samples are held to those drawn in bulk."""
    law, count = LAWS[name], 1500
    seen = Counter(map(topo.canonical_form, sampled_balls(law, radius, count)))
    if law.has_closed_form(radius):
        chance = {form: law.probability(form, radius) for form in seen}
        assert min(chance.values()) > 0
    else:
        with pytest.raises(ValueError, match="no closed form"):
            law.probability(next(iter(seen)), radius)
        graph, roots = law.balls(radius, 3 * count, max_vertices=300).side_by_side()
        bulk = Counter(topo.canonical_form(topo.ball(graph, u, radius)) for u in roots)
        chance = {form: max(bulk[form], 1) / len(roots) for form in seen}
    for form, times in seen.most_common(10):
        assert abs(times - count * chance[form]) < 1 + 4.5 * math.sqrt(count * chance[form])


@pytest.mark.parametrize("name", LAWS)
def test_mass_transport(name):
    """What the root sends to vertices one or two steps away, it receives from them on average."""
    rng, count = np.random.default_rng(0), 4000
    gains = np.zeros((count, 2, 7, 7))
    for gain in gains:
        sample = LAWS[name].sample(rng)
        degree = sample._tree_degree if "polya" in name else lambda v, g=sample: len(g.neighbors(v))
        ends, own = [sample.root], degree(sample.root)
        for step in range(2 if own < 7 else 0):  # along walks whose vertices have degrees below 7
            ends = [w for v in ends for w in sample.neighbors(v) if degree(w) < 7]
            for w in ends:
                gain[step, degree(w), own] += 1
                gain[step, own, degree(w)] -= 1
    assert (abs(gains.mean(axis=0)) <= 4 * gains.std(axis=0) / math.sqrt(count)).all()


@pytest.mark.parametrize("name", LAWS)
def test_a_sample_is_the_same_at_every_reading(name):
    law = LAWS[name]
    for seed in range(10):
        sample, again = law.sample(seed), law.sample(seed)
        first = topo.ball(sample, sample.root, 2)
        assert topo.ball(sample, sample.root, 2) == first
        assert not first.directed
        last = first.labels[-1]
        assert sample.neighbors(last) == sample.neighbors(last)
        if name != "sampler":
            again = pickle.loads(pickle.dumps(again))
            assert topo.ball(again, last, 1) == topo.ball(sample, last, 1)
        assert topo.ball(again, again.root, 2) == first


def test_a_finite_sample_is_known_to_end():
    found = topo.largest_ball(laws.configuration_tree({1: 1}).sample(), (), 1, None)
    assert (found.ball.n, found.whole) == (2, True)


def test_large_balls_are_cut_short_and_not_dropped():
    balls = laws.poisson_tree(3).balls(3, 500, max_vertices=30)
    graph, roots = balls.side_by_side()
    reached = [topo.largest_ball(graph, u, None, None) for u in roots]
    assert len(balls) == 500
    assert max(found.ball.n for found in reached) <= 30
    assert all(found.radius == r for found, r in zip(reached, balls.radii, strict=True) if r < 3)
    assert 0.4 < np.mean(balls.radii < 3) < 0.7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: laws.configuration_tree({}), "empty"),
        (lambda: laws.configuration_tree([]), "empty"),
        (lambda: laws.configuration_tree({3: 0}), "empty"),
        (lambda: laws.configuration_tree({3: -1, 2: 4}), "not negative"),
        (lambda: laws.configuration_tree({3: math.nan}), "finite"),
        (lambda: laws.configuration_tree({-1: 1}), "a degree must be"),
        (lambda: laws.configuration_tree([0.5, 0.5]), "a degree must be"),
        (lambda: laws.configuration_tree(3), "must map each degree"),
        (lambda: laws.configuration_tree({10**30: 1}), "at most"),
        (lambda: families.configuration(10, {}), "empty"),
        (lambda: families.configuration(10, np.array([-1, 2])), "a degree must be"),
        (lambda: families.configuration(10**6, {1000: 1}), "at most"),
        (lambda: laws.poisson_tree(-1), "not negative"),
        (lambda: laws.poisson_tree(math.nan), "not negative"),
        (lambda: laws.poisson_tree(math.inf), "at most"),
        (lambda: topo.census(LAWS["poisson"], 1), "is a law"),
        (lambda: laws.canopy_tree(1), "at least 2"),
        (lambda: laws.polya_tree(0), "at least 1"),
        (lambda: laws.uniform_root(nx.Graph()), "without vertices"),
        (lambda: laws.from_sampler(lambda: infinite.line()), "one argument, rng"),
        (lambda: laws.from_sampler(lambda rng: families.path(3)).sample(), "has no root"),
        (lambda: LAWS["poisson"].probability(families.path(3), 1), "has no root"),
        (lambda: LAWS["poisson"].probability(infinite.line(), -1), "radius"),
        (lambda: LAWS["poisson"].sample().neighbors((10**6,)), "unknown vertex"),
        (lambda: LAWS["canopy"].sample().neighbors(3), "unknown vertex"),
        (lambda: topo.ball(laws.poisson_tree(900).sample(), (), 3, max_vertices=2000), "radius 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_configuration_model_keeps_its_degrees():
    graph = families.configuration(3001, {1: 1, 2: 1, 5: 2}, rng=3)
    assert np.bincount(graph.degrees) / 3001 == pytest.approx([0, 0.25, 0.25, 0, 0, 0.5], abs=0.03)
    assert graph == families.configuration(3001, {5: 2, 2: 1, 1: 1}, rng=3)
    degrees = families.scale_free(500).degrees
    assert families.configuration(500, degrees).degrees.tolist() == degrees.tolist()
    assert sorted(families.configuration(7, {3: 1}).degrees) == [2, 3, 3, 3, 3, 3, 3]
    with pytest.warns(topo.GraphWarning, match="dropped 24 edge ends"):
        assert families.configuration(4, {9: 1}) == families.complete(4)
