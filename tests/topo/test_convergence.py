import itertools
import json

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import topo
from tests.strategies import graphs
from topo import families, infinite
from topo.cli import main


@pytest.mark.parametrize(
    ("term", "match", "start", "bounded"),
    [
        (lambda n: families.path(n).rooted(n // 2), "line", 7, True),
        (lambda n: (nx.path_graph(n), 0), "ray", 4, True),
        (lambda n: (families.path(n), 1), "ray rooted at 1", 5, True),
        (lambda n: (families.cycle(n).to_igraph(), 0), "line", 8, True),
        (lambda n: (families.torus(n, n), 0), "lattice(2)", 8, True),
        (lambda n: (families.circular_ladder(2 * n), 0), "ladder", 8, True),
        (lambda n: (families.directed_cycle(n), 0), "directed ray", 5, False),
        (lambda n: (families.royal_family(n + 5), 0), None, 3, False),
    ],
)
def test_known_limits(term, match, start, bounded):
    sizes = range(3, 20)
    limit = topo.local_limit(map(term, sizes), 3)
    assert (limit.converged, limit.match, sizes[limit.constant_from[3]]) == (True, match, start)
    assert (limit.degrees_bounded, limit.locality_bounded) == (True, bounded)
    assert limit.ball == topo.ball(*topo.balls.graph_and_root(term(19)), 3)
    assert "evidence, not proof" in str(limit)
    assert "evidence, not proof" in repr(limit)


@given(st.lists(graphs(max_n=5), min_size=1, max_size=8), st.integers(0, 4))
def test_classes_agree_with_the_metric(sequence, radius):
    terms = [graph.rooted(0) for graph in sequence]
    limit = topo.local_limit(terms, radius)
    for i, j in itertools.combinations(range(len(terms)), 2):
        agreed = topo.distance(terms[i], terms[j]).radius
        same = limit.classes[i] == limit.classes[j]
        assert same.tolist() == [r <= agreed for r in range(radius + 1)]
    for r, start in enumerate(limit.constant_from):
        assert len(set(limit.classes[start:, r])) == 1
        assert start == 0 or limit.classes[start - 1, r] != limit.classes[start, r]


@pytest.mark.parametrize("run", [1, 2])
def test_a_sequence_with_two_limits(run):
    terms = [(families.path(n), 0 if n // run % 2 else n // 2) for n in range(8, 20)]
    limit = topo.local_limit(terms, 3)
    assert (limit.converged, limit.ball, limit.matches, limit.settled_radius) == (
        False,
        None,
        (),
        0,
    )
    assert [part.matches for part in limit.subsequences] == [("line",), ("ray",)]
    assert limit.subsequences[1].indices == tuple(k for k in range(12) if k // run % 2)
    assert len(limit.plot().lines) == 2


def test_stars_have_unbounded_degree_and_no_convergent_subsequence():
    limit = topo.local_limit([(families.star(n), 1) for n in range(3, 12)], 2)
    assert (limit.settled_radius, limit.subsequences, limit.degrees_bounded) == (1, (), False)


def test_one_term_shows_nothing():
    limit = topo.local_limit([(families.cycle(30), 0)], 2)
    assert (limit.converged, limit.degrees_bounded) == (False, None)


def test_two_equal_terms_are_too_few():
    cycles = [(families.cycle(n), 0) for n in (20, 30, 40)]
    limit = topo.local_limit(cycles[:2], 1)
    assert (limit.converged, limit.ball, limit.subsequences) == (False, None, ())
    assert "The last 2 terms agree, but it takes 3" in str(limit)
    assert topo.local_limit(cycles, 1).match == "line"
    assert topo.local_limit([(families.complete(4), 0)] * 3, 3).converged


def test_a_repeated_degree_needs_five_terms():
    leaves = [(families.star(n), 1) for n in range(4, 9)]
    assert [topo.local_limit(leaves[:k], 1).converged for k in (3, 4, 5)] == [False, False, True]


@pytest.mark.parametrize(("mean_degree", "radius"), [(3, 1), (1, 1), (1, 2)])
def test_random_balls_are_seldom_called_converged(mean_degree, radius):
    rng = np.random.default_rng(1)

    def converged():
        draws = (families.erdos_renyi(n, mean_degree / n, rng=rng) for n in range(100, 600, 100))
        return topo.local_limit(((graph, 0) for graph in draws), radius).converged

    assert sum(converged() for _ in range(100)) <= 3


def test_a_small_radius_may_match_several_graphs():
    limit = topo.local_limit([infinite.honeycomb()] * 3, 2)
    assert (limit.matches, limit.match) == (("honeycomb", "regular_tree(3)"), None)


def test_lazy_terms_and_a_graph_of_ones_own():
    def skipping(step):
        return topo.LazyGraph(lambda v: [v + 1, v + step], 0, name=f"steps 1 and {step}")

    limit = topo.local_limit(map(skipping, range(2, 12)), 2, known=[skipping(2), skipping(99)])
    assert (limit.match, limit.locality_bounded) == ("steps 1 and 99", None)


@pytest.mark.parametrize(
    ("sequence", "radius", "message"),
    [
        ([], 1, "no terms"),
        ([families.path(3)], 1, "has no root"),
        (families.path(3), 1, "must list"),
        ([infinite.line()], -1, "radius"),
        ([infinite.line()], 10**9, "radius 1,000"),
    ],
)
def test_bad_input(sequence, radius, message):
    with pytest.raises(ValueError, match=message):
        topo.local_limit(sequence, radius)


def test_the_command(tmp_path):
    def run(*options):
        result = CliRunner().invoke(main, ["limit", "directed-cycle", "--sizes", "3..9", *options])
        assert result.exit_code == 0, result.output
        return result.stdout

    data = json.loads(run("--json"))
    assert (data["matches"], data["locality_bounded"]) == (["directed ray"], False)
    assert topo.CanonicalForm.parse(data["ball"]).n == 4
    assert run("--csv").splitlines()[0].startswith("size,term,n,root,max_degree,locality,class_0")
    assert "L appears unbounded" in run("--plot", str(tmp_path / "limit.png"))
    assert (tmp_path / "limit.png").stat().st_size > 0


def test_a_plot_keeps_the_case_of_a_known_graphs_name():
    known = topo.LazyGraph(lambda v: [v - 1, v + 1], 0, name="The Integers")
    limit = topo.local_limit([(families.cycle(n), 0) for n in range(9, 15)], 2, known=[known])
    assert limit.plot().get_title().startswith("Settled at radius 2, matches The Integers or line")


def test_the_plot_of_a_sampled_census_names_its_intervals():
    sample = topo.sampled_census(families.grid(9, 9), 1, 30, confidence=0.9)
    assert sample.plot().get_title().endswith("estimated from 30 roots, with 90% intervals")
