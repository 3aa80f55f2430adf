import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families, infinite, laws
from topo.cli import main

PATH = families.path(3)
DEGREES = {1: 1, 3: 2}
MODELS = {
    "poisson_tree(3)": (lambda n: families.erdos_renyi(n, 3 / n), laws.poisson_tree(3)),
    "regular_tree(3)": (families.random_regular, infinite.regular_tree(3)),
    "configuration_tree": (
        lambda n: families.configuration(n, DEGREES),
        laws.configuration_tree(DEGREES),
    ),
    "canopy_tree(2)": (lambda n: families.balanced_tree(2, n.bit_length()), laws.canopy_tree(2)),
    "polya_tree(2)": (families.scale_free, laws.polya_tree(2)),
}


@given(graphs(max_n=7), st.integers(0, 3))
def test_the_distance_by_its_definition(graph, radius):
    counts = topo.census(graph, radius).counts
    for law in laws.poisson_tree(1), laws.canopy_tree(2), laws.as_law(infinite.directed_ray()):
        chances = {form: law.probability(form, radius) for form in counts}
        seen = sum(abs(count / graph.n - chances[form]) for form, count in counts.items())
        found = topo.compare_censuses(graph, law, radius)
        assert found.distance == pytest.approx((seen + 1 - sum(chances.values())) / 2)
        assert found.kind == "exact"
        for ball, share, probability in found.differences:
            assert share == counts.get(topo.canonical_form(ball), 0) / graph.n
            assert probability == pytest.approx(law.probability(ball, radius))


@given(graphs(max_n=6), graphs(max_n=6), st.integers(0, 3))
def test_a_uniform_root_is_as_far_as_its_graph(first, second, radius):
    found = topo.compare_censuses(laws.uniform_root(second), topo.census(first, 1), radius)
    assert found.distance == pytest.approx(topo.compare_censuses(first, second, radius).distance)


@pytest.mark.parametrize("law", [laws.poisson_tree(1.5), laws.canopy_tree(2), laws.polya_tree(1)])
def test_the_null_distance_is_that_of_true_samples(law):
    rng, size, distances = np.random.default_rng(0), 200, []
    for _ in range(12):
        balls = [topo.ball(s := law.sample(rng), s.root, 2) for _ in range(size)]
        graph, roots = topo.laws.rooted.laid_out(balls)
        hierarchy = topo.censuses.hierarchy.classify(graph, None, 2, roots)
        sample = topo.Census(graph, 2, roots, hierarchy)
        found = topo.compare_censuses(sample, law, samples=3000, rng=rng)
        assert found.within_noise
        distances.append((found.distance, found.null_distance))
    seen, expected = np.mean(distances, axis=0)
    assert seen == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_tends_to_its_own_law_alone(name):
    family, law = MODELS[name]
    censuses = [topo.census(family(n), 2) for n in (300, 3000, 30_000)]
    limit = topo.weak_limit(censuses, 2, law, samples=30_000)
    assert limit.distances[-1] < 0.7 * limit.distances[0]
    assert limit.within_noise or name == "polya_tree(2)"  # whose hubs keep it further for long
    assert limit.best_match.name.startswith(name)
    for other in MODELS.keys() - {name}:
        found = topo.compare_censuses(censuses[-1], MODELS[other][1], samples=30_000)
        assert found.excess > 0.15
        assert not found.within_noise


@pytest.mark.parametrize("links", [1, 2])
def test_the_polya_tree_has_the_neighbours_degrees_of_scale_free_graphs(links):
    def shapes(graph, roots):
        return Counter(tuple(sorted(graph.degrees[graph.row(u)].tolist())) for u in roots)

    seen = shapes(families.scale_free(200_000, links), range(0, 200_000, 5))
    drawn = laws.polya_tree(links).balls(2, 40_000, max_vertices=300)
    expected = shapes(*drawn.side_by_side())
    for degrees, count in seen.most_common(20):
        assert abs(count - expected[degrees]) < 4 * np.sqrt(count + expected[degrees])


def test_attachment_is_more_than_its_degrees():
    small, graph = families.scale_free(1000, 1), families.scale_free(30_000, 1)
    before, own = (topo.compare_censuses(g, laws.polya_tree(1), 2).excess for g in (small, graph))
    assert own < 0.6 * before
    assert topo.compare_censuses(graph, laws.configuration_tree(graph.degrees), 2).excess > 3 * own


def test_a_law_without_a_closed_form_says_that_it_was_sampled():
    law = laws.from_sampler(lambda rng: (families.path(4), int(rng.integers(4))), "a short path")
    found = topo.compare_censuses(families.path(1000), law, 1, samples=400)
    assert [row["kind"] for row in found.rows] == ["exact", "estimated"]
    assert (found.kind, found.within_noise) == ("estimated", False)
    assert found.distance == pytest.approx(0.5, abs=0.1)
    assert "400 of its balls stand for it, against 400" in " ".join(found.verdict())


def test_a_missing_ball_is_among_those_that_differ_most():
    found = topo.compare_censuses(families.cycle(50), laws.poisson_tree(0.5), 1)
    assert [(d.ball.n, d.share) for d in found.differences[:3]] == [(3, 1), (1, 0), (2, 0)]


def test_the_result_in_every_form():
    limit = topo.weak_limit((families.grid(n, n) for n in (10, 20, 40)), 2)
    assert (limit.law.name, limit.sizes, limit.within_noise) == (
        "lattice(2)",
        [100, 400, 1600],
        False,
    )
    assert limit.distances == pytest.approx([1 - ((n - 4) / n) ** 2 for n in (10, 20, 40)])
    assert "more than noise" in str(limit)
    assert limit.to_frame()[["n", "radius"]].values.tolist()[-2:] == [[1600, 1], [1600, 2]]
    data = json.loads(json.dumps(limit.to_dict()))
    assert topo.CanonicalForm.parse(data["differences"][0]["ball"]).n == 13
    legend = [text.get_text() for text in limit.plot().get_legend().texts]
    assert legend == ["radius 1", "radius 2", "a true sample"]


def test_unique_balls_are_no_evidence():
    found = topo.compare_censuses(families.torus(9, 9), laws.poisson_tree(4), 3)
    assert not found.within_noise
    found = topo.compare_censuses(families.erdos_renyi(2000, 3 / 2000), laws.poisson_tree(3), 4)
    assert "says little" in found.verdict()[-1]


def test_tree_likeness():
    graph = nx.karate_club_graph()
    found = topo.tree_likeness(graph)
    trees = Counter(nx.is_tree(nx.ego_graph(graph, u)) for u in graph)
    assert (found.radius, found.rows[0]["trees"]) == (0, trees[True] / 34)
    assert "not tree-like" in str(found)
    assert len(found.plot().lines) == 3
    found = topo.tree_likeness(families.balanced_tree(2, 9), 3, samples=500)
    assert (found.radius, found.fit_radius, found.kind) == (3, 1, "estimated")
    assert "At radius 2 it differs" in str(found)
    found = topo.tree_likeness(families.directed_cycle(12), 9)
    assert (found.radius, found.fit_radius, len(found.rows), found.directed) == (5, 5, 6, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: topo.weak_limit([], 1), "no terms"),
        (lambda: topo.weak_limit(families.path(3), 1), "must list graphs"),
        (lambda: topo.weak_limit([families.path(3)], 1, "poisson"), "is no law"),
        (lambda: topo.weak_limit([nx.Graph()], 1), "without vertices"),
        (lambda: topo.compare_censuses(laws.poisson_tree(1), infinite.line(), 1), "finite graph"),
        (lambda: topo.compare_censuses(PATH, infinite.line()), "give a radius"),
        (lambda: topo.compare_censuses(PATH, infinite.line(), 10**9), "at most 1,000"),
        (
            lambda: topo.compare_censuses(PATH, infinite.line(), 1, colors=abs),
            "colours",
        ),
        (
            lambda: topo.compare_censuses(PATH, laws.poisson_tree(30), 9),
            "radius 3 fits",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def run(line, status=0):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    ("spec", "law"),
    [
        ("poisson-tree:3/2", laws.poisson_tree(1.5)),
        ("configuration-tree:1=1,2=0.5", laws.configuration_tree({1: 2, 2: 1})),
        ("canopy-tree", laws.canopy_tree()),
        ("line", infinite.line()),
        ("uniform-root:path:4", laws.uniform_root(families.path(4))),
    ],
)
def test_the_census_command_takes_a_law(spec, law):
    data = json.loads(run(f"census path:9 -r 2 --compare {spec} --json"))
    assert data["distance"] == pytest.approx(
        topo.compare_censuses(families.path(9), law, 2).distance
    )
    assert "A true sample of that size" in run(f"census path:9 -r 2 --compare {spec}")


def test_the_other_commands(tmp_path):
    text = run(
        f"limit erdos-renyi:n,3/n --sizes 500,5000 --radius 1 --weak --plot {tmp_path}/p.png"
    )
    assert "best match among the known laws is poisson_tree(3)" in text
    line = "limit configuration:n,1=1,3=2 --sizes 50,99 --radius 1 --law polya-tree:1 --csv"
    assert run(line).startswith("n,radius,distance,null_distance")
    assert run(line) != run(f"{line} --seed 1")
    assert "tree-like to radius 3:" in run("treelike cycle:8 -r 9")
    assert "2^-1" in run("distance configuration-tree:2=1 root cycle:4 0")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("census poisson-tree:3 -r 1", "is a law, and this command needs a finite graph"),
        ("census path:3 -r 1 --compare poisson-tree", "write poisson-tree:MEAN_DEGREE"),
        ("census path:3 -r 1 --compare poisson-tree:1/0", "cannot read"),
        ("census path:3 -r 1 --compare configuration-tree:1=1,1=2", "more than one weight"),
        ("census path:3 -r 1 --compare configuration-tree:1=-1", "not negative"),
        ("limit path --sizes 3 --law path:3", "is no law"),
        ("limit path --sizes 3 --samples 9", "needs --weak"),
    ],
)
def test_bad_commands(line, message):
    assert message in run(line, 2)


def test_a_distance_matrix_shows_the_names_that_it_was_given():
    rooted = [infinite.line(), infinite.ray(), (PATH, 0), (infinite.ray(), 1)]
    matrix = topo.distance_matrix(rooted, max_radius=3)
    assert list(matrix.to_frame().index) == ["line", "ray [1]", 2, "ray [3]"]
    assert matrix["line", "ray [3]"] == matrix[0, 3] == topo.Distance(1, True)
    matrix = topo.distance_matrix({"end": (PATH, 0), "middle": (PATH, 1)})
    assert {label.get_text() for label in matrix.plot().get_yticklabels()} == {"end", "middle"}
